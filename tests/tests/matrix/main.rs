//! Tests the matrix instructions, `cp.async` and `mbarrier` against models written from the PTX
//! manual. Most tests generate small PTX kernels, and some build CUDA programs.

mod barriers;
mod case;
mod copies;
mod fragments;
mod mma;
mod model;
mod moves;
mod wmma;

use carmine_tests::Program;
use case::check;

#[test]
fn dense_mma() {
    check(mma::dense_cases());
}

#[test]
fn sparse_mma() {
    check(mma::sparse_cases());
}

#[test]
fn mma_of_extreme_values() {
    check(mma::edge_cases());
}

#[test]
fn wmma() {
    check(wmma::cases());
}

#[test]
fn moves_of_matrices() {
    check(moves::cases());
}

#[test]
fn asynchronous_copies() {
    check(copies::cases());
}

#[test]
fn mbarrier() {
    check(barriers::cases());
}

#[test]
fn a_tiled_product_in_cuda() {
    let program =
        Program::nvcc(&["tests/matrix/tiles.cu"], &["-gencode=arch=compute_80,code=compute_80"]);
    assert_eq!(program.run().success().stdout, "cudaSuccess, 0 wrong\n".repeat(3));
}

#[test]
fn accumulators_through_loops_and_branches() {
    Program::nvcc(&["tests/matrix/chains.cu"], &["-arch=compute_80", "-w"]).run().passed();
}

#[test]
fn copies_in_flight_through_loops() {
    Program::nvcc(&["tests/matrix/pipelines.cu"], &["-arch=compute_80"]).run().passed();
}
