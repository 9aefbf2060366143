//! Builds the CUDA C++ programs in this folder with nvcc, in optimised, debug and fast-math modes,
//! and runs them. Each program checks its kernels' results against the host.

mod ptx_files;
mod runtime;

use carmine_tests::{Program, execute};

fn build(file: &str, options: &[&str]) -> Program {
    let options = [&["-arch=compute_86", "-w"], options].concat();
    Program::nvcc(&[&format!("tests/kernels/{file}.cu")], &options)
}

macro_rules! tests {
    ($($name:ident: $file:literal $($option:literal)*,)*) => {
        $(#[test] fn $name() { build($file, &[$($option),*]).run().passed() })*
    };
}

tests! {
    memory: "memory",
    memory_debug: "memory" "-G",
    calls: "calls",
    calls_debug: "calls" "-G",
    calls_fast_math: "calls" "--use_fast_math" "-DTOLERANCE=400",
    warps: "warps",
    warps_debug: "warps" "-G",
    heap: "heap",
    scale: "scale",
    tiles_wider_than_a_warp: "tiles",
}

#[test]
fn separately_compiled_units_are_linked() {
    let units = ["tests/kernels/linked/main.cu", "tests/kernels/linked/library.cu"];
    Program::nvcc(&units, &["-rdc=true"]).run().passed();
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it needs a GPU with wide waves")]
fn a_block_that_is_too_large_for_a_warp_a_wave_is_refused_by_name() {
    let outcome = execute(build("warps", &[]).command_on("gfx942").arg("large")).success();
    assert_eq!(outcome.stdout, "cudaErrorLaunchOutOfResources\n");
    assert!(outcome.stderr.contains("warp_relay") && outcome.stderr.contains("512"), "{outcome:?}");
}
