//! Runs part of a test in a child process, where it may abort or have other environment variables.

use std::{
    env, fs,
    os::unix::process::ExitStatusExt,
    process::{self, Command, Output},
    thread,
};

/// Names the file that holds the child's input. Only a child has it.
const INPUT_SETTING: &str = "EMULATOR_TEST_INPUT";

pub struct Outcome(Output);

/// Starts the current test again with `settings`. There it runs `body` on the bytes that `input`
/// gave here, which saves the child a compilation. A test can call this once.
pub fn in_child(
    settings: &[(&str, &str)],
    input: impl FnOnce() -> Vec<u8>,
    body: impl FnOnce(Vec<u8>),
) -> Outcome {
    if let Some(path) = env::var_os(INPUT_SETTING) {
        let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit is a valid structure, and the alarm only ends a child that hangs.
        unsafe { (libc::setrlimit(libc::RLIMIT_CORE, &no_core_file), libc::alarm(120)) };
        body(fs::read(path).unwrap());
        process::exit(0);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input()).unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    Outcome(child.env(INPUT_SETTING, file.path()).envs(settings.iter().copied()).output().unwrap())
}

impl Outcome {
    pub fn errors(&self) -> &str {
        str::from_utf8(&self.0.stderr).unwrap()
    }

    pub fn succeeded(self) -> Self {
        assert!(self.0.status.success(), "{}\n{}", self.0.status, self.errors());
        self
    }

    pub fn died_of(self, signal: i32) -> Self {
        assert_eq!(self.0.status.signal(), Some(signal), "{}\n{}", self.0.status, self.errors());
        self
    }

    /// Checks that one of the emulator's lines has all of `parts`.
    pub fn said(&self, parts: &[&str]) {
        let mut lines = self.errors().lines().filter(|line| line.starts_with("carmine emulator: "));
        let found = lines.any(|line| parts.iter().all(|part| line.contains(part)));
        assert!(found, "no line has {parts:?} in:\n{}", self.errors());
    }
}
