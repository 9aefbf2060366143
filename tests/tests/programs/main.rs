//! Tests of whole programs, from their start to their exit. This file runs a program in each of the
//! ways in which it can reach the driver: through the static runtime, the shared runtime, or the
//! driver API alone.

mod cases;
mod cold_start;
mod commands;
mod exports;
mod other_programs;
mod settings;
mod start;
#[cfg(driver = "emulator")]
mod upgrade;

use carmine_tests::{Program, execute, toolkit};

const SCALED: &str = "2.5 5 -7.5\n";

fn runtime(options: &[&str]) -> Program {
    Program::nvcc(&["tests/programs/runtime.cu"], options)
}

fn ptx_text() -> Program {
    Program::with_driver_api("tests/programs/ptx_text.cpp")
}

/// It also sets a `__device__` variable in one kernel and reads it in another.
#[test]
fn the_static_runtime() {
    runtime(&[]).run().passed();
}

#[test]
fn the_shared_runtime_with_a_default_stream_for_each_thread() {
    let program = runtime(&["--cudart=shared", "--default-stream=per-thread"]);
    let libraries = toolkit("targets/x86_64-linux/lib");
    execute(program.command().env("LD_LIBRARY_PATH", libraries)).passed();
}

#[test]
fn the_driver_api_loads_ptx_text() {
    assert!(ptx_text().run().success().stdout.starts_with(SCALED));
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's compiler is no process")]
fn a_second_run_starts_no_compiler() {
    let program = ptx_text();
    let starts_one = || {
        let outcome = execute(program.command().env("CARMINE_LOG", "info")).success();
        outcome.stderr.contains("started compiler worker")
    };
    assert_eq!([starts_one(), starts_one()], [true, false]);
}
