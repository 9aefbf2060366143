//! Tests the driver API through C++ programs that are built against NVIDIA's `cuda.h`.
//!
//! Each program checks its own expectations and prints `passed`. `listing` checks that these programs
//! between them call every function that the driver serves.

mod calls;
mod host_process;
mod listing;
mod opengl;
mod page;

use std::{process::Command, sync::LazyLock};

use carmine_tests::{
    Outcome, Program, assert_holds, emulated_gpu, execute, on_driver, source, toolkit,
};

use calls::Calls;

fn build(name: &str, options: &[&str]) -> Program {
    let on_nvidia = cfg!(driver = "nvidia").then_some("-DON_NVIDIA");
    let options: Vec<_> = options.iter().copied().chain(on_nvidia).collect();
    Program::with_driver_api_and(&format!("tests/driver/{name}.cpp"), &options)
}

/// Like `Outcome::passed`, for a program that provokes messages on standard error.
#[track_caller]
fn passed_loudly(outcome: Outcome) {
    Outcome { stderr: String::new(), ..outcome.success() }.passed();
}

/// Defines tests whose calls are recorded, and `recorded_calls`, which gives the calls of them all.
/// Each body runs once, for whichever asks first.
macro_rules! recorded_tests {
    ($($(#[$attribute:meta])* $name:ident: $body:expr,)*) => {
        #[allow(non_upper_case_globals)]
        mod recorded {
            use super::*;

            $(pub static $name: LazyLock<Calls> = LazyLock::new(|| Calls::made_by($body));)*
        }

        $(
            #[test]
            $(#[$attribute])*
            fn $name() {
                LazyLock::force(&recorded::$name);
            }
        )*

        fn recorded_calls() -> Vec<&'static Calls> {
            vec![$(&recorded::$name),*]
        }
    };
}

const PER_THREAD: &[&str] = &["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"];

recorded_tests! {
    memory: |calls| run(calls, "memory", &[]).passed(),
    memory_per_thread: |calls| run(calls, "memory", PER_THREAD).passed(),
    sharing: |calls| run(calls, "sharing", &[]).passed(),
    streams: |calls| run(calls, "streams", &[]).passed(),
    streams_per_thread: |calls| run(calls, "streams", PER_THREAD).passed(),
    graphs: |calls| run(calls, "graphs", &[]).passed(),
    capture: |calls| run(calls, "capture", &[]).passed(),
    calls_and_streams_that_must_not_wait: |calls| run(calls, "asynchrony", &["-w"]).passed(),
    pools: |calls| assert_eq!(run(calls, "pools", &[]).success().stdout, "passed\npassed\n"),
    green_contexts: |calls| run(calls, "green_contexts", &[]).passed(),
    conditional_nodes_and_launches_from_the_device: check_from_the_device,
    contexts: |calls| passed_loudly(run(calls, "contexts", &[])),
    images_as_arrays_objects_and_references: |calls| passed_loudly(run(calls, "arrays", &["-w"])),
    opengl_buffers: |calls| opengl::check_buffers(calls, &[]),
    opengl_buffers_per_thread: |calls| opengl::check_buffers(calls, PER_THREAD),
    opengl_images: opengl::check_images,
    modules: check_modules,
    #[cfg_attr(not(driver = "emulator"), ignore = "it needs two GPUs")]
    two_devices: check_two_devices,
}

fn run(calls: &mut Calls, name: &str, options: &[&str]) -> Outcome {
    calls.execute(&mut build(name, options).command())
}

fn check_modules(calls: &mut Calls) {
    let folder = tempfile::tempdir().unwrap();
    let kinds = [
        "-fatbin -rdc=true -arch=compute_75",
        "-cubin -arch=sm_86 -lineinfo",
        "-cubin -arch=sm_86",
    ];
    let files = kinds.map(|options| {
        let (mut nvcc, path) = (Command::new(toolkit("bin/nvcc")), folder.path().join(options));
        execute(
            nvcc.args(options.split(' ')).arg(source("tests/driver/unit.cu")).arg("-o").arg(&path),
        )
        .success();
        path
    });
    passed_loudly(
        calls.execute(
            build("modules", &[])
                .command()
                .args(files)
                .arg(toolkit("targets/x86_64-linux/lib/libcudadevrt.a")),
        ),
    );
}

fn check_two_devices(calls: &mut Calls) {
    let program = build("peers", &[]);
    let on_two = || program.command_on("gfx1100,gfx1100");
    calls.execute(&mut on_two()).passed();

    let visible =
        |list| execute(on_two().env("CUDA_VISIBLE_DEVICES", list).arg("list")).success().stdout;
    let both = visible("0,1");
    let (first, second) = both.split_at(both.len() / 2);
    assert_ne!(first, second);
    assert_eq!(
        [visible("1,0"), visible("1,5,0"), visible("")],
        [&format!("{second}{first}"), second, ""]
    );
}

fn check_from_the_device(calls: &mut Calls) {
    let program = Program::nvcc(
        &["tests/driver/from_the_device.cu"],
        &["-arch=compute_86", "-w", "-rdc=true"],
    );
    calls.execute(&mut program.command()).passed();
    if cfg!(not(driver = "nvidia")) {
        let outcome = program.run_with("too large").success();
        assert_holds(
            &(outcome.stdout + &outcome.stderr),
            &["cudaErrorLaunchFailure", "cannot be launched from the device"],
        );
    }
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it turns HMM on")]
fn no_call_waits_where_managed_memory_can_move_either() {
    execute(build("asynchrony", &["-w"]).command().env("CARMINE_EMULATOR_HMM", "1")).passed();
}

#[test]
fn large_graphs() {
    build("large_graphs", &[]).run().passed();
}

fn soak(seconds: u32) {
    let (program, mut command) = (build("soak", &[]), on_driver(&emulated_gpu(), "30m"));
    command.env("CARMINE_CACHE_DIR", program.path().with_extension("cache"));
    let outcome = execute(command.arg(program.path()).arg(seconds.to_string()));
    print!("{}", outcome.stderr);
    passed_loudly(outcome);
}

#[test]
fn a_short_soak() {
    soak(10);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_soak_of_ten_minutes() {
    soak(600);
}

fn launches() -> Program {
    Program::nvcc(&["tests/driver/launches.cu"], &["-arch=compute_86", "-w", "-rdc=true"])
}

#[test]
fn cooperative_launches_large_parameters_and_managed_variables() {
    launches().run().passed();
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_grid_of_more_threads_than_a_dispatch_counts() {
    launches().run_with("wide").passed();
}

#[test]
fn a_block_can_opt_in_to_more_shared_memory_than_lds_holds() {
    Program::nvcc(&["tests/driver/large_shared.cu"], &["-arch=compute_86", "-w"]).run().passed();
}

#[test]
fn caches_clocks_and_occupancy_are_as_reported() {
    Program::nvcc(&["tests/driver/hardware.cu"], &["-arch=compute_86", "-w"]).run().passed();
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it turns HMM on and off")]
fn managed_memory_is_reported_as_it_is_and_prefetched_where_it_can_move() {
    let program = build("beside_hip", &[]);
    for has_hmm in ["0", "1"] {
        let outcome =
            execute(program.command().arg("managed").env("CARMINE_EMULATOR_HMM", has_hmm));
        assert_eq!(outcome.success().stdout, format!("concurrent {has_hmm}\npassed\n"));
    }
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it needs two GPUs")]
fn devices_are_hidden_only_once_if_the_program_has_started_hip() {
    let program = build("beside_hip", &[]);
    let mut command = program.command_on("gfx1100,gfx1100");
    let outcome = execute(command.arg("visible").env("CUDA_VISIBLE_DEVICES", "1"));
    assert_eq!(outcome.success().stdout, "1 device(s)\n");
}

#[test]
fn strain_exhaustion_and_the_end_of_the_process() {
    let program = build("endurance", &[]);
    ["threads", "flat", "exhausted"].into_iter().for_each(|part| program.run_with(part).passed());
    assert_eq!(program.run_with("exit").success().stdout, "passed\n71 711 late late ");
}
