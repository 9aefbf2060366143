//! Builds the CUDA C++ programs in this folder with nvcc, in optimised, debug and fast-math modes,
//! and runs them. Each program checks its kernels' results against the host.

mod ptx_files;
mod runtime;

use std::fs;

use carmine_tests::Program;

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
    waits: "waits",
    waits_debug: "waits" "-G",
    primitives: "primitives",
    primitives_debug: "primitives" "-G",
    heap: "heap",
    stack: "stack",
    scale: "scale",
    tiles_wider_than_a_warp: "tiles",
}

/// nvcc 13 has no target before sm_75, so this renames the target in the executable's PTX.
#[test]
#[cfg_attr(driver = "nvidia", ignore = "it needs a GPU on which a warp runs in lockstep")]
fn waits_before_volta() {
    let program = build("old_waits", &["-no-compress"]);
    let (mut bytes, [new, old]) =
        (fs::read(program.path()).unwrap(), [b".target sm_86", b".target sm_60"]);
    let start = bytes.windows(new.len()).position(|it| it == new).unwrap();
    bytes[start..][..old.len()].copy_from_slice(old);
    fs::write(program.path(), bytes).unwrap();
    program.run().passed();
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's GPUs report the overflow in other ways too")]
fn a_waiting_thread_that_overflows_its_stack_says_so() {
    let outcome = build("waits", &[]).run_with("overflow").success();
    assert_eq!(outcome.stdout, "cudaErrorHardwareStackError\n");
    assert!(outcome.stderr.contains("overflowed its stack"), "{}", outcome.stderr);
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's GPUs report the overflow in other ways too")]
fn each_way_to_overflow_a_stack_is_an_error_that_names_the_limit() {
    let program = build("stack", &[]);
    for way in ["direct", "mutual", "indirect", "alloca", "restore"] {
        let outcome = program.run_with(way).success();
        assert_eq!(outcome.stdout, "cudaErrorHardwareStackError\n", "{way}");
        assert!(outcome.stderr.contains("raise CU_LIMIT_STACK_SIZE"), "{}", outcome.stderr);
    }
}

#[test]
fn separately_compiled_units_are_linked() {
    let units = ["tests/kernels/linked/main.cu", "tests/kernels/linked/library.cu"];
    Program::nvcc(&units, &["-rdc=true"]).run().passed();
}
