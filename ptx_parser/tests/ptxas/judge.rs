//! Runs NVIDIA's `ptxas` on a list of instructions, and works out from its messages which of them
//! it refuses. An instruction counts as valid if any of several targets accepts it.

use std::{env, process::Command};

use ptx_parser::samples::{FIRST_LINE, module};

/// The newest ISA that this `ptxas` reads.
pub const VERSION: &str = "9.2";

/// The versions and targets that together have every instruction.
const TARGETS: [(&str, &str); 9] = [
    (VERSION, "sm_89"),
    (VERSION, "sm_103a"),
    (VERSION, "sm_120a"),
    (VERSION, "sm_90a"),
    (VERSION, "sm_100a"),
    (VERSION, "sm_110a"),
    (VERSION, "sm_89, texmode_independent"),
    ("6.4", "sm_75"),
    ("6.2", "sm_70"),
];

/// Whether to try everything rather than a sample.
pub fn is_long() -> bool {
    env::var("CARMINE_TEST_SWEEP").is_ok_and(|it| it == "long")
}

/// The errors in a module, each with its line if it has one.
pub fn errors(text: &str, target: &str) -> Vec<(Option<usize>, String)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ptx"), text).unwrap();
    // A virtual architecture stops `ptxas` before it generates code. It has none below sm_75.
    let target = target.split(',').next().unwrap();
    let is_old = target.len() == 5 && target < "sm_75";
    let architecture = if is_old { "sm_75" } else { target }.replace("sm", "compute");
    let output = Command::new(toolchain::CUDA.prefix().join("bin/ptxas"))
        .args(["-w", "-c", "-arch", &architecture, "a.ptx"])
        .current_dir(&folder)
        .output()
        .expect("`cargo xtask setup` fetches ptxas");
    let report = String::from_utf8_lossy(&output.stderr);
    let errors = report.lines().filter_map(|line| {
        let (place, message) = line.split_once(" error   : ").or(line.split_once(" fatal   : "))?;
        let number =
            place.split_once("line ").and_then(|(_, it)| it.trim_end_matches(';').parse().ok());
        (message != "Ptx assembly aborted due to errors").then(|| (number, message.to_owned()))
    });
    let mut errors: Vec<_> = errors.collect();
    if !output.status.success() && !report.contains("aborted due to errors") {
        errors.push((None, format!("ptxas failed: {}", output.status)));
    }
    errors
}

/// Why each instruction is refused, unless one of the versions and targets takes it.
pub fn refusals(instructions: &[String]) -> Vec<Option<String>> {
    on_any(&instructions.iter().map(String::as_str).collect::<Vec<_>>(), &TARGETS)
}

fn on_any(instructions: &[&str], targets: &[(&str, &str)]) -> Vec<Option<String>> {
    let [(version, target), others @ ..] = targets else { panic!("no target") };
    let mut verdicts: Vec<_> =
        instructions.chunks(2000).flat_map(|it| on_target(it, version, target)).collect();
    let depends_on_target = |why: &String| {
        ["target", "ISA", "architecture", ".aligned", "tex", "tld4"]
            .iter()
            .any(|it| why.contains(it))
    };
    let again =
        (0..verdicts.len()).filter(|&it| verdicts[it].as_ref().is_some_and(depends_on_target));
    let again: Vec<usize> = again.collect();
    if !others.is_empty() && !again.is_empty() {
        let instructions: Vec<_> = again.iter().map(|&it| instructions[it]).collect();
        for (index, verdict) in again.into_iter().zip(on_any(&instructions, others)) {
            if !verdict.as_ref().is_some_and(depends_on_target) {
                verdicts[index] = verdict;
            }
        }
    }
    verdicts
}

/// `ptxas` stops at some errors and finds others only in a later phase. So it runs again on the
/// remaining instructions until it reports nothing.
pub fn on_target(instructions: &[&str], version: &str, target: &str) -> Vec<Option<String>> {
    let mut verdicts: Vec<Option<String>> = vec![None; instructions.len()];
    loop {
        let left: Vec<usize> = (0..verdicts.len()).filter(|&it| verdicts[it].is_none()).collect();
        let lines: Vec<&str> = left.iter().map(|&it| instructions[it]).collect();
        let mut errors = errors(&module(version, target, &lines), target);
        // Old versions lack some of what the module declares.
        errors.retain(|(line, _)| line.is_none_or(|line| line >= FIRST_LINE));
        for (line, message) in &errors {
            if let Some(&index) = line
                .and_then(|line| left.get(line - FIRST_LINE))
                .or(left.first().filter(|_| left.len() == 1))
            {
                *verdicts[index].get_or_insert_default() += &format!("{message}. ");
            }
        }
        if errors.is_empty() || verdicts.iter().all(Option::is_some) {
            return verdicts;
        } else if left.iter().all(|&it| verdicts[it].is_none()) {
            // The error has no place, or `ptxas` crashed.
            let halves = lines.chunks(lines.len().div_ceil(2));
            let found = halves.flat_map(|half| on_target(half, version, target));
            left.iter().zip(found).for_each(|(&index, verdict)| verdicts[index] = verdict);
            return verdicts;
        }
    }
}
