//! Runs AMD's rocBLAS on the emulator, with every check on. Most of its matrix products are assembly that no
//! compiler has scheduled, so they test the emulator on machine code unlike ours.

use std::{collections::BTreeSet, fs, process::Command};

use carmine_tests::{Program, execute, source};

/// Whole tiles, ragged edges, and an even remainder of the depth.
const SIZES: [&str; 3] = ["256,256,128", "129,67,93", "512,32,200"];

/// Returns how many kernels in assembly `sgemm`, `hgemm` and `gemm_ex` have used.
fn multiply(gpu: &str, sizes: &[&str]) -> [usize; 3] {
    let mut compiler = Command::new("g++");
    let program = Program::build(compiler.arg(source("tests/rocblas/products.cpp")).arg("-O2"));
    let (mut command, counts) = (program.command_on(gpu), tempfile::NamedTempFile::new().unwrap());
    execute(command.args(sizes).env("CARMINE_EMULATOR_COUNTS", counts.path())).passed();

    // A kernel's name has its types, and the GPU if it is in assembly.
    let (counts, isa) = (fs::read_to_string(counts).unwrap(), format!("_ISA{}_", &gpu[3..]));
    let kernels: BTreeSet<_> = counts.lines().filter_map(|it| it.split('\t').next()).collect();
    let in_assembly = kernels.iter().filter(|it| it.contains(&isa));
    let found = ["_SB_", "_HB_", "_HHS_"]
        .map(|types| in_assembly.clone().filter(|it| it.contains(types)).count());
    println!("{gpu}: {found:?} kernels in assembly");
    found
}

/// gfx803 is left out, because its `sgemm` is wrong by the manual too: it computes a workgroup's place in `v0`
/// and `v1`, which still hold the thread's offsets.
#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn its_products_are_exact_and_no_check_objects() {
    for gpu in ["gfx942", "gfx1030", "gfx1100"] {
        assert!(!multiply(gpu, &SIZES).contains(&0));
    }
    // For the last size, `hgemm` needs 16-bit loads that clear the other half. They do that only with
    // `sramecc`, which the emulated gfx906 has turned off.
    assert!(!multiply("gfx906", &SIZES[..2]).contains(&0));
    // rocBLAS has only compiled kernels for this GPU.
    multiply("gfx1201", &SIZES);
}
