//! cuDNN, cuFFT, cuRAND, cuSOLVER and cuSPARSE, through NVIDIA's headers and link stubs. The C++ programs here check
//! their own results, on seeded random cases.
//!
//! CI tries each kind of case in every type on the default GPU, and in one type on gfx942.
//! `cargo xtask conformance math` tries many on all.

#[cfg(driver = "emulator")]
mod page;

use carmine_tests::{
    Program, dist, emulated_gpu,
    libraries::{self, rounds, run_part},
    source, sweep, toolkit,
};

fn build(file: &str) -> Program {
    let reference = format!("-DREFERENCE={:?}", source("tests/math/random.txt"));
    let cccl = format!("-I{}", toolkit("targets/x86_64-linux/include/cccl").display());
    // cuDNN has no link stub.
    let cudnn = dist().join("libcudnn.so.9").display().to_string();
    let options = "-Wno-deprecated-declarations -lcublas -lcufft -lcurand -lcusolver -lcusparse";
    libraries::program(
        &format!("tests/math/{file}"),
        &Vec::from_iter(options.split(' ').chain(libraries::model_options()).chain([
            &*reference,
            &cccl,
            &cudnn,
        ])),
    )
}

/// Runs each part of a program on each GPU. Zero rounds ask the program for only a sample of its cases.
fn on_each_gpu(file: &str, parts: &[&str]) {
    let is_whole =
        |gpu: &str| rounds() > 1 || gpu == emulated_gpu() || cfg!(not(driver = "emulator"));
    libraries::on_gpus(&build(file), &sweep::some_gpus(), parts, |gpu| {
        if is_whole(gpu) { rounds().min(4) } else { 0 }
    });
}

#[test]
fn transforms_agree_with_the_model() {
    on_each_gpu("fft.cpp", &["short_lines", "long_lines", "typed"]);
}

#[test]
fn random_numbers_are_nvidias_and_have_their_distributions() {
    on_each_gpu("random.cpp", &["sequences", "distributions", "others"]);
}

#[test]
fn dense_solvers_leave_small_residuals() {
    on_each_gpu("solver.cpp", &["factors", "orthogonal", "spectra", "large", "others"]);
}

#[test]
fn sparse_routines_agree_with_the_model() {
    on_each_gpu("sparse.cpp", &["multiplying", "arranging", "solving"]);
}

#[test]
fn convolutions_agree_with_their_definition() {
    on_each_gpu("convolution.cpp", &["older", "graphs"]);
}

#[test]
fn other_layers_and_their_gradients_agree_with_the_manual() {
    on_each_gpu("layers.cpp", &["simple", "normalising"]);
    on_each_gpu("sequences.cpp", &["recurring", "classifying"]);
}

#[test]
fn calls_keep_to_their_streams() {
    run_part(&build("streams.cpp"), &format!("{0},{0}", emulated_gpu()), "streams", 0, 1).passed();
}
