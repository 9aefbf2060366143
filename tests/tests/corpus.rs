//! Compiles every kernel of llama.cpp and GROMACS, and a sample of them for each supported GPU.
//! Nothing is executed. `cargo xtask conformance corpus` runs these tests.
//!
//! Finished kernels are kept in a cache, so a run that is interrupted resumes when it is repeated.

use std::{
    env, fs,
    sync::Mutex,
    time::{Duration, Instant},
};

use abi::Variant;
use carmine_tests::{dist, progress, source};
use compile_service::{Cache, Compiler, Module};
use rayon::prelude::*;

/// A fatbin may hold PTX for an old GPU and for a new one. These two select both.
const COMPUTE_CAPABILITIES: [u32; 2] = [86, 120];

const LLAMA_CPP: &str = "lib/libggml-cuda.so";

fn modules(library: &str) -> Vec<Module> {
    let file = fs::read(toolchain::CORPUS.prefix().join(library)).unwrap();
    let mut modules = Vec::new();
    for image in fatbin::images(&file).unwrap() {
        let mut texts = COMPUTE_CAPABILITIES.map(|it| image.select(it).unwrap()).to_vec();
        texts.dedup();
        modules.extend(texts.into_iter().map(|ptx| Module::new(ptx.into_owned())));
    }
    modules
}

/// Checks that the library has `kernel_count` kernels, and compiles up to `most`, evenly spaced.
fn compile(library: &str, kernel_count: usize, most: usize, gpu: &str) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock();
    let compiler =
        Compiler::with_cache(dist().join("carmine"), Some(Cache::new(progress(), 4 << 30)));
    let modules = modules(library);
    let kernels_of = |module| {
        let summary = compiler.summarise(module).unwrap_or_else(|error| panic!("{error}"));
        summary.kernels.into_iter().map(move |kernel| (module, kernel))
    };
    let kernels: Vec<_> = modules.par_iter().flat_map_iter(kernels_of).collect();
    assert_eq!(kernels.len(), kernel_count);

    let sample = env::var("CARMINE_TEST_SAMPLE").map_or(kernel_count, |it| it.parse().unwrap());
    let sample = sample.min(most);
    let chosen = (0..sample).map(|index| (index + 1, &kernels[index * kernel_count / sample]));
    let compile_one = |(number, (module, kernel)): (usize, &(&Module, abi::Kernel))| {
        let (name, start) = (&kernel.name, Instant::now());
        let variant = Variant::plain(kernel.block.max_threads());
        let result = compiler.compile(module, name, gpu, variant).map(drop);
        if number % 100 == 0 || start.elapsed() > Duration::from_secs(10) {
            println!("{library}: {number} of {sample}, {:.1?} for {name}", start.elapsed());
        }
        result.unwrap_or_else(|error| panic!("{name}: {error}"));
    };
    chosen.par_bridge().for_each(compile_one);
    println!("{library}: {sample} kernels compiled for {gpu}");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn llama_cpp() {
    compile(LLAMA_CPP, 4432, 4432, "gfx1100");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn gromacs() {
    compile("lib.AVX2_256/libgromacs.so", 754, 754, "gfx1100");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_sample_for_each_gpu() {
    // The GPUs are the names in the first column of the page's table.
    let page = fs::read_to_string(source("../docs/gpus.md")).unwrap();
    let cells = page.lines().filter_map(|line| line.split('|').nth(1));
    let gpus: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert!(gpus.len() > 20, "the table of GPUs has only {gpus:?}");
    gpus.into_iter().for_each(|gpu| compile(LLAMA_CPP, 4432, 200, gpu));
}
