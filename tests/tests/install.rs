//! Follows each way in which a user gets Carmine, on an account with no root and no Rust. `cargo
//! xtask conformance install` runs these tests. Those that start from a git URL see only what is
//! committed.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::Path,
    process::Command,
};

use carmine_tests::{Outcome, Program, dist, execute, source, without_our_cargo};
use tempfile::TempDir;

const NOBODY: u32 = 65534;

fn folder() -> TempDir {
    let folder = TempDir::with_prefix("a folder ").unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    folder
}

fn cargo(words: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    without_our_cargo(&mut cargo).args(words);
    cargo
}

fn url() -> String {
    format!("file://{}", source("..").canonicalize().unwrap().display())
}

/// Runs a script on an account that has no root, no Rust and no settings.
fn as_a_new_user(home: &Path, script: &str) -> Outcome {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-ec", script]).current_dir(home).env_clear().env("HOME", home);
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        shell.uid(NOBODY).gid(NOBODY);
    }
    execute(shell.env("PATH", "/usr/bin:/bin"))
}

/// Follows the README, with the archives in `packages` as the user's downloads.
fn install_and_run(packages: &Path) {
    let (home, program) = (folder(), Program::nvcc(&["../demo/demo.cu"], &[]));
    let downloads = fs::read_dir(packages).unwrap().map(|entry| entry.unwrap().path());
    for file in downloads.chain([program.path()]) {
        fs::copy(&file, home.path().join(file.file_name().unwrap())).unwrap();
    }
    let readme = fs::read_to_string(source("../README.md")).unwrap();
    let blocks = readme.split("```sh\n").filter_map(|rest| rest.split("```").next());
    let steps: String = blocks.filter(|block| block.contains("SHA256SUMS")).collect();
    let run = as_a_new_user(home.path(), &steps).success();
    assert!(
        run.stdout.contains("Carmine is ready") && run.stdout.contains("CUDA device:"),
        "{run:?}"
    );

    let files =
        as_a_new_user(home.path(), "cd carmine-*/; find . -type f -size +0").success().stdout;
    for part in [
        "completions/_carmine",
        "./licences/llvmdev-",
        "./licences/clap-",
        "emulator/licences/hip-",
    ] {
        assert!(files.contains(part), "{part} is not in {files}");
    }
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_archives_run_a_program() {
    let target = dist().join("..");
    execute(
        cargo(&["xtask", "package"]).current_dir(source("..")).env("CARGO_TARGET_DIR", &target),
    )
    .success();
    install_and_run(&target.join("package"));
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn so_do_those_of_a_clone() {
    let clone = folder();
    execute(Command::new("git").args(["clone", &url()]).arg(clone.path())).success();
    execute(cargo(&["xtask", "package"]).current_dir(&clone)).success();
    install_and_run(&clone.path().join("target/package"));
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cargo_install_fetches_llvm_and_gives_the_compiler() {
    let home = folder();
    let mut install = cargo(&["install", "--locked", "--git", &url(), "carmine", "--root"]);
    execute(install.arg(home.path()).env("XDG_CACHE_HOME", home.path())).success();
    fs::copy(source("cases/old_barrier.ptx"), home.path().join("a.ptx")).unwrap();
    let script =
        "bin/carmine check a.ptx; bin/carmine compile a.ptx --arch gfx1100 --emit asm -o -";
    assert!(as_a_new_user(home.path(), script).success().stdout.contains("s_endpgm"));
    let run = as_a_new_user(home.path(), "bin/carmine run -- true");
    assert!(run.code == Some(1) && run.stderr.contains("cargo xtask build"), "{run:?}");
}
