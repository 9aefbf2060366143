//! Reads what Carmine logs to standard error under `CARMINE_LOG=info`.

/// The seconds that each compile took, of those whose description starts with `job`. An empty `job` selects all.
pub fn compile_seconds(log: &str, job: &str) -> Vec<f64> {
    let start = format!("compiled {job}");
    let lines = log.lines().filter(|line| line.contains(&start));
    lines.filter_map(|line| line.rsplit(' ').next()?.trim_end_matches('s').parse().ok()).collect()
}

/// The sum of those seconds. It is 0 if there are none, where `Iterator::sum` would give a zero that prints as -0.
pub fn total_compile_seconds(log: &str, job: &str) -> f64 {
    compile_seconds(log, job).iter().fold(0.0, |sum, seconds| sum + seconds)
}
