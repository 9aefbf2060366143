//! Runs calls of a library on the emulator, which presents the whole card, and reads their estimated times.

use std::{path::Path, process::Command};

use carmine_tests::{Program, execute, log::total_compile_seconds, on_driver};

/// From AMD's data sheets, for the cards of docs/estimates.md.
pub struct Card {
    pub gpu: &'static str,
    pub f16_teraflops: f64,
    pub gigabytes_per_second: f64,
}

pub const CARDS: [Card; 4] = [
    Card { gpu: "gfx1030", f16_teraflops: 46.08, gigabytes_per_second: 512.0 },
    Card { gpu: "gfx1100", f16_teraflops: 122.88, gigabytes_per_second: 960.0 },
    Card { gpu: "gfx1201", f16_teraflops: 194.64, gigabytes_per_second: 640.0 },
    Card { gpu: "gfx942", f16_teraflops: 1307.44, gigabytes_per_second: 5300.0 },
];

/// One call of a library, or one operation.
#[derive(Clone)]
pub struct Outcome {
    /// The sums over its launches.
    pub microseconds: f64,
    pub scratch_accesses: u64,
    /// The kernel that takes longest, and the unit that bounds it.
    pub kernel: String,
    pub bound: String,
    /// The seconds spent compiling.
    pub compiling: f64,
    pub log: String,
}

/// Runs a program on `gpu` with a first argument and then the cases, and gives their [`outcomes`].
pub fn run(
    program: &Program,
    (gpu, sample): (&str, u32),
    first: &str,
    cases: &[String],
    cache: &Path,
) -> Vec<Outcome> {
    let mut command = on_driver(gpu, "1h");
    command.arg(program.path()).arg(first).args(cases).env("CARMINE_CACHE_DIR", cache);
    outcomes(&mut command, sample)
}

/// Runs a command that writes a line `done` to standard error after each case, and gives an outcome for each. What
/// a case does before a line `ready` does not count. Only `sample` workgroups of each launch run.
pub fn outcomes(command: &mut Command, sample: u32) -> Vec<Outcome> {
    command
        .env("CARMINE_LOG", "debug")
        .env("CARMINE_EMULATOR_ESTIMATES", "-")
        .env("CARMINE_EMULATOR_SAMPLE", sample.to_string())
        .env("CARMINE_EMULATOR_WHOLE_CARD", "1");
    let log = execute(command).success().stderr;
    let cases = log.split("done\n").take(log.matches("done\n").count());
    cases.map(|it| outcome(it.rsplit("ready\n").next().unwrap())).collect()
}

/// The emulator prints six fields for a launch: the kernel, cycles, microseconds, bound, card and scratch accesses.
fn outcome(log: &str) -> Outcome {
    let launches = log.lines().map(|line| Vec::from_iter(line.split('\t')));
    let launches = Vec::from_iter(launches.filter(|fields| fields.len() == 6));
    let microseconds = |fields: &Vec<&str>| fields[2].parse::<f64>().unwrap();
    let longest =
        launches.iter().max_by(|a, b| microseconds(a).total_cmp(&microseconds(b))).unwrap();
    Outcome {
        microseconds: launches.iter().map(microseconds).sum(),
        scratch_accesses: launches.iter().map(|it| it[5].parse::<u64>().unwrap()).sum(),
        kernel: longest[0].into(),
        bound: longest[3].into(),
        compiling: total_compile_seconds(log, ""),
        log: log.into(),
    }
}

/// The geometric mean of some ratios, and the largest.
pub fn mean_and_worst(ratios: &[f64]) -> (f64, f64) {
    let mean = (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp();
    (mean, ratios.iter().copied().fold(0.0, f64::max))
}

pub fn summarise(ratios: &[f64]) {
    let (mean, worst) = mean_and_worst(ratios);
    println!("Geometric mean {mean:.2}, worst {worst:.2}");
}
