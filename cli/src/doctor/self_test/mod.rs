//! `carmine doctor --self-test`: a trial of each thing that Carmine assumes of a GPU, and that an emulator
//! cannot prove.
//!
//! Each trial runs in a process of its own, so one that hangs or crashes does not stop the others. Such a
//! process prints one line, and does not free what it has allocated.

mod arithmetic;
mod execution;
mod fixture;
mod memory;
mod textures;

use std::{
    env,
    process::{Command, ExitCode, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result, anyhow};

use self::fixture::Fixture;

/// A trial takes a few seconds, even on the emulator.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A trial that passes returns one line on what it has checked.
type Trial = fn(&Fixture) -> Result<String>;

const TRIALS: [(&str, Trial); 12] = [
    ("Instructions", arithmetic::instructions),
    ("Matrix cores", arithmetic::matrix_cores),
    ("Mailbox", memory::mailbox),
    ("Printing", execution::printing),
    ("Traps", execution::trap),
    ("Host atomics", memory::host_atomics),
    ("Managed", memory::managed_atomics),
    ("Fences", memory::fences),
    ("Mapping", memory::growing_mapping),
    ("Clocks", execution::clocks),
    ("Scratch", execution::scratch),
    ("Textures", textures::sampling),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    TRIALS.iter().map(|it| it.0)
}

/// How a trial has ended.
pub struct Verdict {
    /// This is our own text, which has no path in it.
    pub outcome: Result<String>,
    /// What the driver and HIP have printed.
    pub messages: String,
}

/// Runs a trial in a new process.
pub fn run(name: &str, device: i32) -> Verdict {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    command.args(["doctor", "--trial", name, "--device", &device.to_string()]).stdin(Stdio::null());
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => return Verdict { outcome: Err(error.into()), messages: String::new() },
    };
    let [printed, messages] =
        [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let outcome = match printed.trim().lines().next() {
        Some(line) if output.status.success() => Ok(line.to_owned()),
        Some(line) => Err(anyhow!("{line}")),
        None => Err(anyhow!("it printed nothing, and ended with {}", output.status)),
    };
    Verdict { outcome, messages: messages.trim().into() }
}

/// The process that [`run`] starts.
pub fn run_here(name: &str, device: i32) -> Result<ExitCode> {
    let (_, trial) = TRIALS.iter().find(|it| it.0 == name).context("there is no such trial")?;
    thread::spawn(|| {
        thread::sleep(TIME_LIMIT);
        println!("it has not ended in {TIME_LIMIT:?}");
        // SAFETY: this only ends the process. `exit` would let HIP wait for the GPU.
        unsafe { libc::_exit(1) }
    });
    let outcome = trial(&Fixture::new(device)?);
    let failed = outcome.is_err();
    println!("{}", outcome.unwrap_or_else(|error| format!("{error:#}")));
    Ok(ExitCode::from(u8::from(failed)))
}
