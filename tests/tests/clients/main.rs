//! Runs other people's CUDA libraries and test suites on Carmine, unmodified. These tests need
//! large downloads, so only `cargo xtask conformance clients pytorch optix` runs them. CI runs just the
//! tests of how their results are judged.

mod gromacs;
mod optix;
mod python;
mod pytorch;
mod verdicts;

use std::{fs, process::Command};

use carmine_tests::{
    Program, execute, on_driver, progress,
    python::{wheel, with_blender},
    source, toolkit, without_our_cargo,
};
use python::pytest;
use verdicts::{Verdict, Verdicts, known_failures};

const KNOWN_FAILURES: &str = include_str!("known_failures.txt");
const NUMBA_CUDA: &str = "numba-cuda";
const CUPY: &str = "CuPy";
const CUPY_FOLDERS: [&str; 4] = ["CuPy linalg", "CuPy fft", "CuPy random", "CuPy sparse"];
/// The option of `outcomes.py` that runs only a sample, for the folders that would take the emulator too long.
const SAMPLE: &str = "--sample=500";
const WARP: &str = "Warp";

/// Runs our own tests of a client, which must all pass.
fn all_pass(module: &str, count: usize) {
    pytest("gfx1100", &["--pyargs", module]).assert_all_passed(count);
}

/// Runs a client's own suite, and judges the outcome.
fn suite(name: &str, gpus: &str, arguments: &[&str]) -> Verdicts {
    judged(name, pytest(gpus, arguments))
}

/// Nine tenths of a suite must pass, and the tests that fail must be exactly those in `known_failures.txt`.
fn judged(name: &str, tests: Verdicts) -> Verdicts {
    println!("{name}: {tests}");
    fs::write(progress().join(format!("{name}.txt")), format!("{tests:#?}")).unwrap();

    let differences = tests.differences_from(&known_failures(KNOWN_FAILURES)[name]);
    assert!(differences.is_empty(), "known_failures.txt is wrong:\n{}", differences.join("\n"));
    let passed = tests.count(Verdict::Passed);
    assert!(passed > 0 && 10 * passed >= 9 * tests.total(), "{tests}");
    tests
}

/// An entry under any other heading would never be compared with a run.
#[test]
fn the_known_failures_are_of_the_suites_that_run() {
    let mut suites = [&[CUPY, WARP, NUMBA_CUDA, pytorch::OPERATORS][..], &CUPY_FOLDERS].concat();
    suites.sort_unstable();
    assert_eq!(Vec::from_iter(known_failures(KNOWN_FAILURES).into_keys()), suites);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cuda_python_pycuda_and_cupy() {
    all_pass("test_clients", 9);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cupy_products() {
    let files = ["math_tests/test_matmul.py", "test_cublas.py"]
        .map(|file| python::cupy_tests().join("cupy_tests").join(file).display().to_string());
    // These take the emulator minutes each. The second kind uses only CuPy's own kernel for integers.
    let options = ["-m", "not slow", "-k", "not IntegralLargeBatch"].into_iter();
    suite(CUPY, "gfx1100", &options.chain(files.iter().map(|it| &**it)).collect::<Vec<_>>());
}

/// Runs a folder of CuPy's tests. At least 97% of those that CuPy does not skip, or expect to fail, must pass.
fn cupy_folder(name: &str, folder: &str, sample: Option<&str>) {
    let tests = python::cupy_tests();
    // Carmine refuses cuFFT's callbacks, and its transforms over several GPUs.
    let callbacks = tests.join("cupy_tests/fft_tests/test_callback.py");
    let paths = [callbacks, tests.join(folder)].map(|it| it.display().to_string());
    let options = ["-m", "not slow and not multi_gpu", "--ignore", &paths[0], &paths[1]];
    let arguments = Vec::from_iter(options.into_iter().chain(sample));
    suite(name, "gfx1100", &arguments).assert_share_passed(97);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cupy_linalg() {
    cupy_folder(CUPY_FOLDERS[0], "cupy_tests/linalg_tests", None);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cupy_fft() {
    cupy_folder(CUPY_FOLDERS[1], "cupy_tests/fft_tests", None);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cupy_random() {
    cupy_folder(CUPY_FOLDERS[2], "cupy_tests/random_tests", Some(SAMPLE));
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cupy_sparse() {
    cupy_folder(CUPY_FOLDERS[3], "cupyx_tests/scipy_tests/sparse_tests", Some(SAMPLE));
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn openmm() {
    all_pass("test_openmm", 2);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn triton() {
    all_pass("test_triton", 4);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn jax_and_blender() {
    python::first_run(&with_blender(), "test_jax", "test_jax");
    python::first_run(&with_blender(), "test_blender", "CUDA");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn numba_cuda() {
    suite(NUMBA_CUDA, "gfx1100,gfx1100", &["--pyargs", "numba.cuda.tests"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn warp() {
    let modules = ["array", "arithmetic", "atomic", "atomic_bitwise", "atomic_cas", "codegen"]
        .map(|name| format!("warp.tests.test_{name}"));
    // The other tests run on the CPU.
    let options = ["-k", "cuda", "--pyargs"].into_iter();
    suite(WARP, "gfx1100", &options.chain(modules.iter().map(|it| &**it)).collect::<Vec<_>>());
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn thrust_and_cub() {
    Program::nvcc(&["tests/clients/thrust.cu"], &["-arch=compute_86"]).run().passed();
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn cudarc() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "package = {{ name = 'client', edition = '2024' }}
         bin = [{{ name = 'client', path = {:?} }}]
         dependencies.cudarc = {{ version = '=0.19.10', features = ['cuda-13020'] }}",
        source("tests/clients/cudarc.rs")
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    execute(without_our_cargo(&mut cargo).arg("build").current_dir(&folder)).success();

    let nvrtc = wheel("nvidia-cuda-nvrtc==13.5.79", &[]).join("nvidia/cu13/lib");
    let mut client = on_driver("gfx1100", "2m");
    client.arg(folder.path().join("target/debug/client")).env("LD_LIBRARY_PATH", nvrtc);
    execute(client.env("CUDA_CACHE_DISABLE", "1")).passed();
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn each_runtime_starts_and_launches() {
    const VERSIONS: &str = "11.8.89 12.0.146 12.1.105 12.2.140 12.3.101 12.4.127 12.5.82 12.6.77 \
                            12.8.90 12.9.79 13.0.96 13.1.80 13.2.86 13.3.29 13.4.92 13.5.76";
    let program = Program::with_driver_api("tests/clients/runtimes.cpp");
    let fatbin = program.path().with_extension("fatbin");
    let mut nvcc = Command::new(toolkit("bin/nvcc"));
    nvcc.args(["-fatbin", "-arch=compute_75"]).arg(source("tests/driver/unit.cu"));
    execute(nvcc.arg("-o").arg(&fatbin)).success();

    for version in VERSIONS.split(' ') {
        let (package, library) = match &version[..2] {
            "11" => ("-cu11", "cuda_runtime/lib/libcudart.so.11.0"),
            "12" => ("-cu12", "cuda_runtime/lib/libcudart.so.12"),
            _ => ("", "cu13/lib/libcudart.so.13"),
        };
        let folder = wheel(&format!("nvidia-cuda-runtime{package}=={version}"), &[]);
        let run = execute(program.command().arg(folder.join("nvidia").join(library)).arg(&fatbin));
        assert_eq!(run.success().stdout, format!("{} gives 50\n", &version[..4]));
    }
}
