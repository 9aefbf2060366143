//! Compares the kernels that language models spend their time in with their native builds, in estimated cycles:
//! llama.cpp's with its own HIP port, and Triton's with what its AMD back end compiles.
//!
//! Both sides see the whole card, and only a sample of each launch's workgroups runs.

mod ggml;
pub mod triton;

use std::path::Path;

use carmine_tests::Program;
use rayon::prelude::*;

use crate::estimated::{self, CARDS, Outcome};

/// Each kernel, and the case of `operations.cpp` that launches it.
const CASES: [(&str, &str); 11] = [
    ("`mul_mat_q`, Q4_K", "product q4_K 512"),
    ("`mul_mat_q`, Q6_K", "product q6_K 512"),
    ("`mul_mat_q`, Q8_0", "product q8_0 512"),
    ("`mul_mat_vec_q`, Q4_K", "product q4_K 1"),
    ("`mul_mat_vec_q`, Q6_K", "product q6_K 1"),
    ("`mul_mat_vec_q`, Q8_0", "product q8_0 1"),
    ("Attention, a prompt", "attention f16 512"),
    ("Attention, one token", "attention f16 1"),
    ("RMS norm", "norm f32 512"),
    ("RoPE", "rope f32 512"),
    ("Softmax", "softmax f32 512"),
];

const SAMPLE: u32 = 3;

fn lanes(gpu: &str) -> u32 {
    if gpu == "gfx942" { 64 } else { 32 }
}

pub fn report() {
    let (cuda, cache) = (ggml::for_cuda(), tempfile::tempdir().unwrap());
    for gpu in CARDS.map(|it| it.gpu) {
        let programs = [&cuda, &ggml::for_hip(gpu)];
        let sides: Vec<_> = programs.par_iter().map(|it| measure(it, gpu, cache.path())).collect();
        println!("\nOn an emulated {gpu}, by estimate. Each pair is Carmine / native.\n");
        println!(
            "| Kernel | Microseconds | Ratio | Bound | Scratch accesses |\n|---|---|---|---|---|"
        );
        let of_ggml = CASES.iter().zip(sides[0].iter().zip(&sides[1]));
        let mut ratios: Vec<_> = of_ggml.map(|(case, both)| row(case.0, both.into())).collect();
        if gpu == "gfx1030" {
            println!("\nTriton's own back end does not support this GPU.");
        } else {
            ratios
                .extend(triton::measure(gpu).iter().map(|(name, both)| row(name, both.each_ref())));
        }
        estimated::summarise(&ratios);
    }
}

/// A sample leaves most results unwritten. So each case first runs whole at a smaller size, where its result is
/// checked, and that run must have used the kernel that is measured.
fn measure(program: &Program, gpu: &str, cache: &Path) -> Vec<Outcome> {
    let cases = CASES.map(|it| it.1.to_owned());
    let checked = estimated::run(program, (gpu, u32::MAX), "check", &cases, cache);
    let sampled = estimated::run(program, (gpu, SAMPLE), "estimate", &cases, cache);
    for (checked, Outcome { kernel, .. }) in checked.iter().zip(&sampled) {
        assert!(checked.log.contains(kernel), "{kernel} has not been checked");
    }
    sampled
}

fn row(name: &str, both: [&Outcome; 2]) -> f64 {
    let pair = |cell: fn(&Outcome) -> String| both.map(cell).join(" / ");
    let ratio = both[0].microseconds / both[1].microseconds;
    println!(
        "| {name} | {} | {ratio:.2} | {} | {} |",
        pair(|it| format!("{:.1}", it.microseconds)),
        pair(|it| it.bound.clone()),
        pair(|it| it.scratch_accesses.to_string()),
    );
    ratio
}
