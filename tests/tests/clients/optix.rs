//! The renderers that use OptiX.

use carmine_tests::{
    dist, on_driver,
    python::{environment, with_blender},
};

use crate::python;

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn mitsuba() {
    let environment = environment("mitsuba", "tests/clients/mitsuba_requirements.txt");
    // One GPU has the hardware's test of boxes, and the other has neither that nor waves of 32 lanes.
    for gpu in ["gfx1100", "gfx906"] {
        let mut command = on_driver(gpu, "2h");
        // The variant for the CPU needs an LLVM.
        command.env("DRJIT_LIBLLVM_PATH", dist().join("emulator/libLLVM.so.19.1"));
        let (tests, run) = python::pytest_in(
            &environment,
            command,
            &["--pyargs", "test_mitsuba", "-s", "--timeout=0"],
        );
        tests.assert_all_passed(6);
        run.stdout
            .lines()
            .filter_map(|it| it.split_once("result: "))
            .for_each(|(_, it)| println!("{gpu}: {it}"));
    }
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn blender() {
    python::first_run(&with_blender(), "test_blender", "OPTIX");
}
