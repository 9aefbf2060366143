//! `cargo xtask bench`: fetches or builds the baselines of the chosen benchmarks, and runs those.

use std::env;

use anyhow::{Result, ensure};
use toolchain::{Bundle, CORPUS, EMBREE, HIP_CLANG, LLAMA_CPP, MICROMAMBA};

use crate::{
    debian, demo, dist, ggml,
    platform::Platform,
    release, setup,
    shell::{run, target, tests},
};

/// The parts that need more than the tests do.
const BUNDLES: [(&str, &[Bundle]); 4] = [
    ("optix", &[EMBREE]),
    ("llama", &[LLAMA_CPP, HIP_CLANG]),
    ("release", &[LLAMA_CPP]),
    ("blender", &[MICROMAMBA]),
];

pub fn run_parts(parts: &[String]) -> Result<()> {
    let is_named = |name: &str| parts.iter().any(|part| part == name);
    // Each comes with a HIP of its own, and a process can load only one.
    ensure!(
        !(is_named("blas") && is_named("fft")),
        "`blas` and `fft` each need a run of their own"
    );

    let extra = BUNDLES.iter().filter(|(part, _)| is_named(part)).flat_map(|it| it.1);
    setup::ensure(&Vec::from_iter(setup::FOR_TESTS.iter().chain([&CORPUS]).chain(extra).copied()))?;
    dist::build(Platform::Host)?;

    let mut command = tests();
    command.args(["--bench", "speed", "--"]).args(parts);
    command.env("CARMINE_TEST_PROGRESS", target().join("conformance"));
    for (part, package) in [("blas", debian::ROCBLAS), ("fft", debian::ROCFFT)] {
        if is_named(part) {
            command.env("CARMINE_TEST_HIP", package.fetch()?);
        }
    }
    if is_named("llama") {
        command.env("CARMINE_TEST_GGML", ggml::fetch()?);
    }
    if ["release", "blender", "growth"].into_iter().any(is_named) {
        command.env("CARMINE_TEST_RELEASE", release::build()?);
    }
    if demo::has_amd_gpu() && env::var_os("CARMINE_TEST_DRIVER").is_none() {
        command.env("CARMINE_TEST_DRIVER", "amd");
    }
    run(&mut command)
}
