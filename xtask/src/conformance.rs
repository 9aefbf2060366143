//! `cargo xtask conformance`: the checks that take too long for CI or need a large download. Most
//! parts run tests that are marked `#[ignore]`, after fetching the bundles that they need.

use anyhow::{Result, ensure};
use toolchain::{
    Bundle, CORPUS, CUDA_12, GROMACS, LLAMA_CPP, MICROMAMBA, PRODUCERS, PYTHON_FOR_WINDOWS,
};

use crate::{
    debian::{self, Package},
    dist, gpus,
    platform::Platform,
    release, setup,
    shell::{run, target, tests},
};

struct Part {
    name: &'static str,
    bundles: &'static [Bundle],
    check: Check,
}

enum Check {
    /// Runs `cargo test` with these arguments.
    Tests(&'static str),
    /// The same, on each of these emulated GPUs.
    TestsOn(&'static [&'static str], &'static str),
    /// Runs `cargo test` with each of these lines of arguments, on the HIP of each package.
    TestsWith(&'static [Package], &'static [&'static str]),
    /// Runs `cargo test` with these arguments, after building the last release for it.
    TestsBesideRelease(&'static str),
    OtherGpus,
}

const LLAMA: &str = "--test llama -- --ignored --nocapture";

const PARTS: &[Part] = &[
    Part {
        name: "producers",
        bundles: &[CUDA_12, PRODUCERS],
        check: Check::Tests("--test producers -- --ignored"),
    },
    Part {
        name: "sweep",
        bundles: &[],
        check: Check::Tests(
            "--test instructions --test matrix --test random_kernels --test ptxas --lib \
             -- --skip waits::",
        ),
    },
    Part {
        name: "waits",
        bundles: &[],
        check: Check::TestsOn(&["gfx1100", "gfx942"], "--test random_kernels waits::"),
    },
    Part { name: "gpus", bundles: &[], check: Check::OtherGpus },
    Part {
        name: "clients",
        bundles: &[GROMACS, MICROMAMBA],
        check: Check::Tests(
            "--test clients --test driver -- --ignored --nocapture --test-threads=1 --skip pytorch:: --skip optix:: --skip soak",
        ),
    },
    Part {
        name: "pytorch",
        bundles: &[MICROMAMBA],
        check: Check::Tests("--test clients -- --ignored --nocapture --test-threads=1 pytorch::"),
    },
    Part {
        name: "optix",
        bundles: &[MICROMAMBA],
        check: Check::Tests(
            "--test optix --test clients -- --include-ignored --nocapture --test-threads=1 optix:: every_gpu",
        ),
    },
    Part {
        name: "nccl",
        bundles: &[],
        check: Check::TestsWith(&[debian::RCCL], &["--test nccl -- --ignored"]),
    },
    Part {
        name: "soak",
        bundles: &[],
        check: Check::Tests("--test driver soak -- --ignored --nocapture"),
    },
    Part { name: "blas", bundles: &[], check: Check::Tests("--test blas -- --include-ignored") },
    Part { name: "math", bundles: &[], check: Check::Tests("--test math") },
    Part { name: "nvml", bundles: &[MICROMAMBA], check: Check::Tests("--test nvml -- --ignored") },
    Part { name: "llama", bundles: &[LLAMA_CPP], check: Check::Tests(LLAMA) },
    Part {
        name: "hip",
        bundles: &[LLAMA_CPP],
        check: Check::TestsWith(
            &[debian::HIP_7, debian::HIP_6_4],
            &["--test driver --test kernels --test textures", LLAMA],
        ),
    },
    Part {
        name: "rocblas",
        bundles: &[],
        check: Check::TestsWith(&[debian::ROCBLAS], &["--test rocblas -- --ignored --nocapture"]),
    },
    Part {
        name: "install",
        bundles: &[],
        check: Check::Tests("--test install -- --ignored --test-threads=1"),
    },
    Part {
        name: "upgrade",
        bundles: &[],
        check: Check::TestsBesideRelease("--test programs upgrade:: -- --ignored"),
    },
    Part {
        name: "windows",
        bundles: &[PYTHON_FOR_WINDOWS],
        check: Check::Tests("--test windows -- --ignored --nocapture --test-threads=1"),
    },
    Part {
        name: "corpus",
        bundles: &[CORPUS],
        check: Check::Tests("--test corpus -- --ignored --nocapture"),
    },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PARTS.iter().map(|part| part.name)
}

/// Runs the named parts in the order given, or all of them. One that fails does not stop the rest.
pub fn run_parts(names: &[String], sample: Option<usize>) -> Result<()> {
    let named = names.iter().flat_map(|name| PARTS.iter().filter(move |part| part.name == name));
    let parts: Vec<_> = if names.is_empty() { PARTS.iter().collect() } else { named.collect() };

    let bundles = parts.iter().flat_map(|part| part.bundles);
    setup::ensure(&setup::FOR_TESTS.iter().chain(bundles).copied().collect::<Vec<_>>())?;
    dist::build(Platform::Host)?;
    let mut failed = Vec::new();
    for part in parts {
        if let Err(error) = run_check(&part.check, sample) {
            eprintln!("error: {error:#}");
            failed.push(part.name);
        }
    }
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    Ok(())
}

fn run_check(check: &Check, sample: Option<usize>) -> Result<()> {
    let command = |arguments: &str| {
        let mut test = tests();
        test.arg("--no-fail-fast").args(arguments.split(' ')).env("CARMINE_TEST_SWEEP", "long");
        test.env("CARMINE_TEST_PROGRESS", target().join("conformance"));
        test.envs(sample.map(|count| ("CARMINE_TEST_SAMPLE", count.to_string())));
        test
    };
    match *check {
        Check::Tests(arguments) => run(&mut command(arguments)),
        Check::TestsOn(gpus, arguments) => gpus
            .iter()
            .try_for_each(|gpu| run(command(arguments).env("CARMINE_EMULATOR_GPUS", gpu))),
        Check::TestsWith(packages, lines) => packages.iter().try_for_each(|package| {
            let hip = package.fetch()?;
            lines.iter().try_for_each(|line| run(command(line).env("CARMINE_TEST_HIP", &hip)))
        }),
        Check::TestsBesideRelease(arguments) => {
            run(command(arguments).env("CARMINE_TEST_RELEASE", release::build()?))
        }
        Check::OtherGpus => gpus::test_all(),
    }
}
