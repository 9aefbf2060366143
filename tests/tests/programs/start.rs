//! Tests of how a program finds Carmine's driver, and of what the driver says when HIP, a GPU or
//! the program's PTX is missing.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use carmine_tests::{Outcome, Program, dist, execute, source};

use crate::{SCALED, ptx_text, runtime};

fn without_launcher(program: &Program) -> Command {
    let mut command = Command::new(program.path());
    command.env("LD_LIBRARY_PATH", dist()).env("CUDA_CACHE_DISABLE", "1");
    command
}

#[track_caller]
fn assert_no_device(outcome: Outcome, reason: &str) {
    let Outcome { code, stdout, stderr } = outcome;
    assert_eq!((code, &*stdout), (Some(1), "CUDA_ERROR_NO_DEVICE\n"), "{stderr}");
    assert!(stderr.lines().count() == 1 && stderr.contains(reason), "{stderr}");
}

#[test]
fn one_line_says_that_hip_is_missing() {
    let program = ptx_text();
    let outcome = execute(without_launcher(&program).env("CARMINE_HIP_LIBRARY", "/no/such/hip.so"));
    assert_no_device(outcome, "HIP 6 or 7 is missing");
}

/// With AMD's own HSA runtime, told to show none of the GPUs that the machine may have.
#[test]
fn one_line_says_that_there_is_no_gpu() {
    let (program, libraries) = (ptx_text(), toolchain::HIP.prefix().join("lib"));
    let mut command = without_launcher(&program);
    command.env("CARMINE_HIP_LIBRARY", libraries.join("libamdhip64.so.6"));
    command.env("LD_PRELOAD", libraries.join("libstdc++.so.6")).env("ROCR_VISIBLE_DEVICES", "");
    assert_no_device(execute(&mut command), "finds no AMD GPU");
}

/// Builds a HIP that sees no GPU, under this name.
fn add_blind_hip(folder: &Path, name: &str) {
    let mut compiler = Command::new("cc");
    compiler.arg("-shared").arg(source("tests/programs/blind_hip.c"));
    execute(compiler.arg("-o").arg(folder.join(name))).success();
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "the machine may have a newer HIP")]
fn one_line_says_that_hip_5_is_too_old_and_where_to_get_another() {
    let (program, rocm) = (ptx_text(), tempfile::tempdir().unwrap());
    let folder = rocm.path().join("lib");
    fs::create_dir(&folder).unwrap();
    add_blind_hip(&folder, "libamdhip64.so.5");
    let reason = "version 5 or older, and Carmine needs 6 or 7: Debian 12";
    assert_no_device(execute(without_launcher(&program).env("ROCM_PATH", rocm.path())), reason);
    let chosen = folder.join("libamdhip64.so.5");
    assert_no_device(
        execute(without_launcher(&program).env("CARMINE_HIP_LIBRARY", chosen)),
        reason,
    );
}

#[test]
fn a_hip_that_sees_no_gpu_is_passed_over() {
    let (program, rocm) = (ptx_text(), tempfile::tempdir().unwrap());
    let emulator = dist().join("emulator");
    symlink(&emulator, rocm.path().join("lib")).unwrap();
    add_blind_hip(rocm.path(), "libamdhip64.so.7");
    let list = |paths: [_; 2]| std::env::join_paths(paths).unwrap();
    let mut command = without_launcher(&program);
    command
        .env("ROCM_PATH", rocm.path())
        .env("LD_LIBRARY_PATH", list([dist(), rocm.path().into()]));
    command.env(
        "LD_PRELOAD",
        list(["libstdc++.so.6", "libhsa-runtime64.so.1"].map(|it| emulator.join(it))),
    );
    assert!(execute(&mut command).success().stdout.starts_with(SCALED));
}

#[test]
fn the_emulator_runs_under_the_hip_that_the_user_names() {
    let program = ptx_text();
    let mut command = Command::new(dist().join("carmine"));
    command.args(["run", "--emulate", "--"]).arg(program.path());
    assert_no_device(
        execute(command.env("CARMINE_HIP_LIBRARY", "/no/such/hip.so")),
        "/no/such/hip.so",
    );
}

#[test]
fn a_copy_of_the_folder_works_in_a_path_with_spaces() {
    let (program, parent) = (ptx_text(), tempfile::tempdir_in(dist().join("..")).unwrap());
    let copy = parent.path().join("a folder with spaces");
    execute(Command::new("cp").arg("-al").arg(dist()).arg(&copy)).success();
    let mut command = Command::new(copy.join("carmine"));
    command.args(["run", "--emulate", "--"]).arg(program.path());
    let outcome = execute(
        command.env("CARMINE_CACHE_DIR", copy.join("a cache")).env_remove("CUDA_CACHE_DISABLE"),
    )
    .success();
    assert!(outcome.stdout.starts_with(SCALED));
    assert!(fs::read_dir(copy.join("a cache")).unwrap().next().is_some());
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's driver runs machine code")]
fn a_program_without_ptx_is_told_how_to_rebuild() {
    let outcome = runtime(&["-gencode=arch=compute_86,code=sm_86"]).run();
    assert_ne!(outcome.code, Some(0));
    assert!(outcome.stderr.contains("machine code for sm_86 but no PTX"), "{outcome:?}");
}
