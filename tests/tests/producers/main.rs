//! Tests PTX from compilers other than nvcc 13: nvcc 12, clang, GCC, Rust and LDC. The real compilers
//! build the kernels. They are large downloads, so these tests run only in `cargo xtask
//! conformance`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::{Gpu, Program, execute, source, without_our_cargo};
use toolchain::{CUDA_12, PRODUCERS};

const KERNELS: [&str; 5] = ["memory", "calls", "warps", "waits", "heap"];

fn producer(name: &str) -> Command {
    Command::new(PRODUCERS.prefix().join("bin").join(name))
}

fn run_kernels(compiler: impl Fn() -> Command) {
    for name in KERNELS {
        let file = source(&format!("tests/kernels/{name}.cu"));
        Program::build(compiler().arg(file)).run().passed();
    }
}

fn nvcc_12(options: &[&str]) {
    run_kernels(|| {
        let mut nvcc = Command::new(CUDA_12.prefix().join("bin/nvcc"));
        nvcc.args(["-arch=compute_86", "-w"]).args(options);
        nvcc
    });
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn nvcc_12_optimising() {
    nvcc_12(&[]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn nvcc_12_debug() {
    nvcc_12(&["-G"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn nvcc_12_fast_math() {
    nvcc_12(&["--use_fast_math", "-DTOLERANCE=400"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn clang() {
    // clang's headers include this one of cuRAND's, and use nothing of it.
    let stubs = tempfile::tempdir().unwrap();
    fs::write(stubs.path().join("curand_mtgp32_kernel.h"), "").unwrap();
    let toolkit = CUDA_12.prefix().join("targets/x86_64-linux");
    run_kernels(|| {
        let mut clang = producer("clang-22");
        clang.args([
            "--driver-mode=g++",
            "-O2",
            "-w",
            "--target=x86_64-linux-gnu",
            "--no-offload-new-driver",
        ]);
        clang.args(["--cuda-gpu-arch=sm_86", "--cuda-include-ptx=all"]);
        clang.arg(format!("--cuda-path={}", toolkit.display())).arg("-I").arg(stubs.path());
        // `ptxas` and `fatbinary` are not in the folder of the headers.
        clang.arg("-B").arg(CUDA_12.prefix().join("bin"));
        clang.arg("-L").arg(toolkit.join("lib")).args(["-Wl,-u,cudaMalloc", "-lcudart_static"]);
        clang
    });
}

/// GCC links its OpenMP runtime into the PTX, where a warp stands for one thread.
#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn gcc_openmp() {
    let mut gcc = Command::new("gcc");
    gcc.arg(source("tests/producers/openmp.c")).args(["-O2", "-fopenmp", "-foffload=nvptx-none"]);
    gcc.arg("-foffload-options=nvptx-none=-misa=sm_80 -latomic");
    // Distributions turn these on for the host, and the compiler for the device has none of them.
    gcc.args(["-fcf-protection=none", "-fno-stack-protector", "-no-pie"]);
    Program::build(&mut gcc).run().passed();
}

/// The text of the file in a folder whose name starts with `stem` and has this extension.
fn read_output(folder: &Path, stem: &str, extension: &str) -> String {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == extension)
            && path.file_name().unwrap().to_string_lossy().starts_with(stem)
    };
    fs::read_to_string(paths.find(is_wanted).unwrap()).unwrap()
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn rust() {
    let folder = tempfile::tempdir().unwrap();
    let mut cargo = producer("cargo");
    without_our_cargo(&mut cargo);
    cargo.args(["rustc", "--release", "-Zbuild-std=core", "--target=nvptx64-nvidia-cuda"]);
    cargo.args(["--", "--emit=asm"]).current_dir(folder.path());
    cargo.env("RUSTC", producer("rustc").get_program()).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("RUSTFLAGS", "-Ctarget-cpu=sm_75");
    let manifest = "package = { name = 'mirror', edition = '2024' }\nlib.path = 'mirror.rs'";
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(source("tests/producers/mirror.rs"), folder.path().join("mirror.rs")).unwrap();
    execute(&mut cargo).success();

    let ptx =
        read_output(&folder.path().join("target/nvptx64-nvidia-cuda/release/deps"), "mirror", "s");
    let stdout =
        Program::with_driver_api("tests/producers/launch.cpp").run_with(ptx).success().stdout;
    let mut lines: Vec<_> = stdout.lines().collect();
    lines.sort_unstable();
    let expected = (0..64).map(|n| format!("thread {n:02} sees {}", (63 - n) * (63 - n)));
    assert_eq!(lines, expected.collect::<Vec<_>>());
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn d() {
    const WIDTH: usize = 37;
    const HEIGHT: usize = 21;
    let folder = tempfile::tempdir().unwrap();
    let mut ldc = producer("ldc2");
    ldc.args(["-c", "-O2", "-betterC", "-mdcompute-targets=cuda-350", "-conf=", "-I"]);
    ldc.arg(PRODUCERS.prefix().join("include/d")).arg(source("tests/producers/sobel.d"));
    execute(ldc.current_dir(folder.path())).success();
    let ptx = read_output(folder.path(), "kernels", "ptx");
    let kernel = ptx.split_once(".entry ").unwrap().1.split_once('(').unwrap().0;

    let mut random = fastrand::Rng::with_seed(1);
    let picture: Vec<_> = (0..WIDTH * HEIGHT).map(|_| random.u8(..96)).collect();
    let gpu = Gpu::get();
    let [input, edges] = [(); 2].map(|()| gpu.buffer(&picture));
    let arguments = [input.address(), edges.address(), WIDTH as u64, HEIGHT as u64];
    gpu.load(&*ptx).unwrap().launch(kernel, [3, 3, 1], [16, 8, 1], &arguments).unwrap();

    let expected = (0..WIDTH * HEIGHT).map(|index| {
        let at = |dx, dy| {
            let x = (index % WIDTH).saturating_add_signed(dx).min(WIDTH - 1);
            let y = (index / WIDTH).saturating_add_signed(dy).min(HEIGHT - 1);
            f32::from(picture[y * WIDTH + x])
        };
        let weights = [(-1, 1.0), (0, 2.0), (1, 1.0)];
        let across: f32 = weights.iter().map(|&(y, w)| w * (at(1, y) - at(-1, y))).sum();
        let down: f32 = weights.iter().map(|&(x, w)| w * (at(x, 1) - at(x, -1))).sum();
        (across * across + down * down).sqrt() as u8
    });
    assert_eq!(edges.read::<u8>(), expected.collect::<Vec<_>>());
}
