//! Tests that the driver does no harm to the process that it is in.

use std::process::Command;

use carmine_tests::{Outcome, Program, assert_holds, emulated_gpu, execute, on_driver, source};

fn program() -> Program {
    crate::build("host_process", &[])
}

#[test]
fn exit_is_clean_whatever_kernels_and_threads_are_doing() {
    let program = program();
    ["spinning", "waiting"]
        .into_iter()
        .chain(["working"; 6])
        .for_each(|part| program.run_with(part).passed());
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "the handlers are HIP's")]
fn exit_waits_for_hips_signal_handlers() {
    let (program, mut compiler) = (program(), Command::new("g++"));
    compiler.args(["-xc", "-shared", "-fPIC"]).arg(source("tests/driver/late_handlers.c"));
    let library = Program::build(&mut compiler);
    for part in ["spinning", "working"].repeat(3) {
        let mut command = program.command();
        command.arg(part).env("LD_PRELOAD", library.path()).env("MALLOC_PERTURB_", "165");
        execute(&mut command).passed();
    }
}

#[test]
fn exit_is_clean_on_a_thread_that_has_worked_but_did_not_make_the_first_call() {
    // With this, the C library overwrites what is freed.
    execute(program().command().arg("started elsewhere").env("MALLOC_PERTURB_", "165")).passed();
}

#[test]
fn a_thread_with_a_small_stack_can_make_the_first_call() {
    program().run_with("small stack").passed();
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "a GPU's own driver needs its descriptors")]
fn workers_are_invisible() {
    let program = program();
    for part in ["children", "descriptors"] {
        execute(program.command().arg(part).env("CUDA_CACHE_DISABLE", "1")).passed();
    }
}

#[test]
fn host_functions_in_a_row_leave_nothing_behind() {
    program().run_with("host functions").passed();
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "the messages are Carmine's")]
fn a_refused_export_table_or_slot_is_named() {
    let stderr = program().run_with("tables").success().stderr;
    assert_holds(
        &stderr,
        &["export table 01020300", "function 1 of the export table CONTEXT_CHECK"],
    );
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "what is enough depends on the GPU")]
fn a_limit_of_the_process_is_no_obstacle_or_is_named() {
    let program = program();
    for (limit, cause) in [
        ("export TMPDIR=/no/such/folder", "TMPDIR"),
        ("ulimit -f 0", "ulimit -f"),
        ("ulimit -f 1000", "ulimit -f"),
        ("ulimit -f 10000", "ulimit -f"),
        ("ulimit -v 200000", "ulimit -v"),
        ("ulimit -v 4000000", "ulimit -v"),
    ] {
        let (mut shell, cache) = (on_driver(&emulated_gpu(), "5m"), tempfile::tempdir().unwrap());
        shell.env("CARMINE_CACHE_DIR", cache.path());
        shell.args(["sh", "-c", &format!("{limit}; exec $0 plain")]).arg(program.path());
        let Outcome { code, stdout, stderr } = execute(&mut shell);
        let is_named = code == Some(1) && stderr.contains(cause);
        assert!(is_named || stdout == "passed\n", "{limit}: {code:?} {stdout} {stderr}");
    }
}
