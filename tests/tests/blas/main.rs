//! cuBLAS and cuBLASLt, through NVIDIA's headers and link stubs. The C++ programs here check their own
//! results against `model.h`, on seeded random cases.
//!
//! CI tries one case of each kind: of the matrix products on all emulated GPUs, and of the rest on two. Each GPU
//! has another seed. `cargo xtask conformance blas` tries many cases, on all.

#[cfg(driver = "emulator")]
mod loading;
mod netlib;

use carmine_tests::{
    Outcome, Program, emulated_gpu,
    libraries::{self, rounds, run_part},
    sweep::{all_gpus, some_gpus},
};

fn build(file: &str) -> Program {
    let options = [libraries::model_options(), ["-lcublas", "-lcublasLt"]].concat();
    libraries::program(&format!("tests/blas/{file}"), &options)
}

fn run(program: &Program, gpus: &str, part: &str) -> Outcome {
    run_part(program, gpus, part, 0, rounds())
}

fn on_gpus(program: &Program, gpus: &[&str], parts: &[&str]) {
    libraries::on_gpus(program, gpus, parts, |_| rounds());
}

#[test]
fn levels_1_and_2_agree_with_the_model() {
    on_gpus(&build("vectors.cpp"), &some_gpus(), &["level1", "level2"]);
}

#[test]
fn level_3_and_the_extensions_agree_with_the_model() {
    let program = build("matrices.cpp");
    on_gpus(&program, all_gpus(), &["products", "narrow_products", "other_products"]);
    on_gpus(&program, &some_gpus(), &["structured", "factors"]);
}

#[test]
fn lt_agrees_with_the_model() {
    on_gpus(&build("lt.cpp"), all_gpus(), &["products", "epilogues"]);
}

#[test]
fn calls_keep_their_other_promises() {
    let program = build("behaviour.cpp");
    on_gpus(&program, &some_gpus(), &["far_offsets"]);
    for part in ["asynchronous", "capture", "threads", "reset", "copies"] {
        run(&program, &format!("{},gfx942", emulated_gpu()), part).passed();
    }
    let Outcome { stderr, .. } = run(&program, &emulated_gpu(), "errors").success();
    if cfg!(not(driver = "nvidia")) {
        assert_eq!(
            stderr.matches("carmine: cublasUint8gemmBias is not supported\n").count(),
            1,
            "{stderr}"
        );
        assert!(
            stderr.contains("carmine: cuBLAS was given a leading dimension that is less"),
            "{stderr}"
        );
    }
}
