//! Builds test programs with nvcc or g++, runs them on the driver under test, and checks how they end.

use std::{
    env,
    ffi::OsStr,
    fs::File,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{dist, emulated_gpu, source, toolkit};

/// A kernel that hangs must not hang the tests. `timeout` then exits with 124.
const TIME_LIMIT: &str = "120s";

/// An executable, in a folder that also holds its own kernel cache.
pub struct Program {
    folder: TempDir,
}

/// How a process ended, and what it wrote.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    /// Runs a compiler, telling it where to put the executable.
    pub fn build(compiler: &mut Command) -> Self {
        let program = Self { folder: tempfile::tempdir().unwrap() };
        // Another HIP needs the C library beside it, and that library's own loader.
        if let Some(folder) = other_hip().as_ref().and_then(|it| it.parent()) {
            let folder = folder.display();
            let options = [
                format!("--dynamic-linker={folder}/ld-linux-x86-64.so.2"),
                format!("-rpath={folder}"),
                "--disable-new-dtags".into(),
            ];
            compiler.args(options.iter().flat_map(|it| ["-Xlinker", it]));
        }
        execute(compiler.arg("-o").arg(program.path())).success();
        program
    }

    /// Like [`Self::build`], for sources that stay the same while the tests run. `cargo xtask test` runs suites
    /// again on other GPUs, and names a folder in which the first run leaves its executables for those.
    fn build_once(compiler: &mut Command) -> Self {
        let Some(folder) = env::var_os("CARMINE_TEST_PROGRAMS") else {
            return Self::build(compiler);
        };
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(format!("{compiler:?}"));
        let kept = Path::new(&folder).join(format!("{key:x}"));
        // Another process copies, lest a child that this one starts meanwhile inherit the open executable.
        let copy = |from: &Path, to: &Path| execute(Command::new("cp").args([from, to])).success();
        let lock = File::create(kept.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        let program = if kept.exists() {
            let program = Self { folder: tempfile::tempdir().unwrap() };
            copy(&kept, &program.path());
            program
        } else {
            let program = Self::build(compiler);
            copy(&program.path(), &kept);
            program
        };
        lock.unlock().unwrap();
        program
    }

    /// Builds files under `tests/` with nvcc.
    pub fn nvcc(sources: &[&str], options: &[&str]) -> Self {
        let mut nvcc = Command::new(toolkit("bin/nvcc"));
        Self::build_once(nvcc.args(sources.iter().map(|path| source(path))).args(options))
    }

    /// Builds a C++ file under `tests/` against the toolkit's `cuda.h` and link stub.
    pub fn with_driver_api(path: &str) -> Self {
        Self::with_driver_api_and(path, &[])
    }

    pub fn with_driver_api_and(path: &str, options: &[&str]) -> Self {
        let mut compiler = Command::new("g++");
        compiler.arg(source(path)).args(["-std=c++17", "-pthread", "-lcuda", "-ldl"]).args(options);
        compiler.arg("-I").arg(toolkit("targets/x86_64-linux/include"));
        Self::build_once(compiler.arg("-L").arg(toolkit("targets/x86_64-linux/lib/stubs")))
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    /// A command that starts the program as a user of the driver under test would.
    pub fn command(&self) -> Command {
        self.command_on(&emulated_gpu())
    }

    /// Like [`Self::command`], with `gpus` as the list of emulated GPUs.
    pub fn command_on(&self, gpus: &str) -> Command {
        let mut command = on_driver(gpus, TIME_LIMIT);
        command.arg(self.path()).env("CARMINE_CACHE_DIR", self.folder.path().join("cache"));
        command
    }

    pub fn run(&self) -> Outcome {
        execute(&mut self.command())
    }

    pub fn run_with(&self, argument: impl AsRef<OsStr>) -> Outcome {
        execute(self.command().arg(argument))
    }
}

/// The HIP that programs run on, if it is not the usual one.
fn other_hip() -> Option<PathBuf> {
    env::var_os("CARMINE_TEST_HIP").map(PathBuf::from)
}

/// A command that runs a program on the driver under test. The caller appends the program.
pub fn on_driver(gpus: &str, time_limit: &str) -> Command {
    let mut command = Command::new("timeout");
    command.arg(time_limit);
    if cfg!(not(driver = "nvidia")) {
        command.arg(dist().join("carmine")).arg("run");
        command.args(cfg!(driver = "emulator").then(|| format!("--emulate={gpus}"))).arg("--");
    }
    command.envs(other_hip().map(|it| ("CARMINE_HIP_LIBRARY", it)));
    command.env_remove("CARMINE_LOG").env_remove("CUDA_CACHE_DISABLE");
    command
}

/// Removes the variables that cargo has set for this test, which would confuse a nested cargo.
pub fn without_our_cargo(command: &mut Command) -> &mut Command {
    let is_set_by_cargo = |name: &str| {
        ["CARGO", "RUST", "LD_LIBRARY_PATH"].iter().any(|it| name.starts_with(it))
            && !["CARGO_HOME", "CARGO_REGISTR", "CARGO_HTTP", "RUSTUP"]
                .iter()
                .any(|it| name.starts_with(it))
    };
    command.env_clear().envs(env::vars().filter(|(name, _)| !is_set_by_cargo(name)))
}

pub fn execute(command: &mut Command) -> Outcome {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    Outcome { code: output.status.code(), stdout, stderr }
}

impl Outcome {
    /// Asserts that the exit code is zero.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.code == Some(0), "exit code {:?}\n{}{}", self.code, self.stdout, self.stderr);
        self
    }

    /// Asserts that a program that uses `check.h` ran to its end, and that nothing complained.
    #[track_caller]
    pub fn passed(self) {
        let Self { stdout, stderr, .. } = self.success();
        assert!(stdout.ends_with("passed\n") && stderr.is_empty(), "{stdout}{stderr}");
    }
}
