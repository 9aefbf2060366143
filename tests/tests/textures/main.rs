//! Builds and runs the CUDA programs that test textures and surfaces. They compare each result with
//! a model on the host that follows CUDA's programming guide.

use carmine_tests::{Program, execute};

fn build(file: &str) -> Program {
    Program::nvcc(&[&format!("tests/textures/{file}.cu")], &["-arch=compute_86", "-w"])
}

#[test]
fn images_of_each_geometry_format_and_mode() {
    build("fetches").run().passed();
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it needs a GPU without the hardware")]
fn linear_memory_needs_no_special_hardware() {
    let outcome = execute(build("fetches").command_on("gfx942").arg("linear")).success();
    assert!(outcome.stderr.contains("gfx942") && outcome.stderr.contains("no image hardware"));
}

#[test]
fn images_as_surfaces() {
    let program = build("surfaces");
    program.run().passed();

    let outside = program.run_with("outside").success();
    assert_eq!(outside.stdout, "cudaErrorIllegalAddress\n");
    if cfg!(not(driver = "nvidia")) {
        assert!(outside.stderr.contains("outside a surface"), "{outside:?}");
        let part = program.run_with("part").success();
        assert_eq!(part.stdout, "cudaErrorNotSupported\n");
        assert!(part.stderr.contains("part of a surface's texel"), "{part:?}");
    }
}
