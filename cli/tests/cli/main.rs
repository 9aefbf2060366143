//! Tests that run the `carmine` executable as users and the driver do. They need no driver and no
//! GPU. This file has the helpers that they share.

mod ahead;
mod check;
mod compile;
mod compressed;
mod host;
mod limits;
mod run;
mod service;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::assert_holds;
use tempfile::TempDir;

const CARMINE: &str = env!("CARGO_BIN_EXE_carmine");

/// A command that runs in this package's folder, so that diagnostics have short paths.
fn command(program: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments.split_whitespace());
    command
}

fn carmine(arguments: &str) -> Command {
    command(CARMINE, arguments)
}

/// A `carmine` command that uses this cache, whatever the user has set.
fn carmine_with_cache(arguments: &str, cache: &Path) -> Command {
    let mut command = carmine(arguments);
    command.env("CARMINE_CACHE_DIR", cache).env_remove("CUDA_CACHE_DISABLE");
    command
}

fn nvcc(arguments: &str, output: &Path) {
    let nvcc = toolchain::CUDA.prefix().join("bin/nvcc");
    expect(0, command(nvcc, arguments).arg("-o").arg(output));
}

/// Runs a command that must exit with `code`, and gives its standard output and then its errors.
#[track_caller]
fn expect(code: i32, command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{text}");
    text
}

/// A folder with a space in its name and its own link to `carmine`. That path tells its workers from
/// those of other tests.
struct Installation {
    folder: TempDir,
    carmine: PathBuf,
}

impl Installation {
    fn new() -> Self {
        let parent = Path::new(env!("CARGO_TARGET_TMPDIR")).canonicalize().unwrap();
        let folder = TempDir::with_prefix_in("my dist ", parent).unwrap();
        let carmine = folder.path().join("carmine");
        fs::hard_link(CARMINE, &carmine).unwrap();
        Self { folder, carmine }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn workers(&self) -> Vec<PathBuf> {
        processes_of(&self.carmine)
    }
}

/// The folder in /proc of each live process that runs `program`.
fn processes_of(program: &Path) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes
        .filter(|process| fs::read_link(process.join("exe")).is_ok_and(|it| it == program))
        .collect()
}
