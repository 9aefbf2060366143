//! Cross-builds `nvcuda.dll` and the launcher, and runs a Windows program with NVIDIA's runtime on
//! them under wine. `cargo xtask conformance windows` runs it.
//!
//! Two parts are stand-ins. `relay.c` forwards HIP's calls to the Linux HIP on the emulator. There
//! is no Windows build of the compiler, so the kernel comes from a cache that the Linux build fills
//! first.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::{dist, execute, progress, python, source, toolkit, without_our_cargo};
use toolchain::RUST_FOR_WINDOWS;

const TARGET: &str = "x86_64-pc-windows-gnu";
const COMPILERS: [&str; 2] = ["x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-g++"];

fn here(file: &str) -> PathBuf {
    source("tests/windows").join(file)
}

/// Builds a package for Windows, with Rust's standard library, and returns the output folder.
fn cross_build(manifest: &Path, package: &str) -> PathBuf {
    let (target, mut cargo) = (progress().join("windows"), Command::new(env!("CARGO")));
    let sources = RUST_FOR_WINDOWS.prefix().join("lib/rustlib/src/rust/library");
    without_our_cargo(&mut cargo).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", sources).env("CARGO_TARGET_DIR", &target);
    cargo.args(["build", "-Zbuild-std", "--target", TARGET, "--package", package]);
    execute(cargo.arg("--manifest-path").arg(manifest)).success();
    target.join(TARGET).join("debug")
}

fn build_carmine(folder: &Path) {
    let built = cross_build(&source("../Cargo.toml"), "zluda_driver");
    fs::copy(built.join("zluda_driver.dll"), folder.join("nvcuda.dll")).unwrap();

    let ours = fs::read_to_string(source("../cli/Cargo.toml")).unwrap();
    let (_, for_windows) = ours.split_once("[target.'cfg(windows)'.dependencies]").unwrap();
    let manifest = format!(
        "package = {{ name = 'launcher', edition = '2024' }}
         bin = [{{ name = 'launcher', path = {:?} }}]
         [dependencies]
         anyhow = '1'{}",
        here("launcher.rs"),
        for_windows.split("\n\n").next().unwrap()
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    let built = cross_build(&folder.join("Cargo.toml"), "launcher");
    fs::copy(built.join("launcher.exe"), folder.join("launcher.exe")).unwrap();
    // With a warm cache the driver only reads this file's build id.
    symlink(dist().join("carmine"), folder.join("carmine.exe")).unwrap();
}

fn build_stand_ins(folder: &Path) {
    let library = |compiler: &str, file: &str, name: &str, option: &str| {
        let mut command = Command::new(compiler);
        command.args(["-shared", "-fPIC"]).arg(here(file)).arg(option);
        execute(command.arg("-o").arg(folder.join(name))).success();
    };
    let bindings = fs::read_to_string(source("../ext/hip-runtime-sys/src/generated.rs")).unwrap();
    let names = bindings.split(".get(b\"").skip(1).map(|rest| rest.split('\\').next().unwrap());
    let relays: String = names.map(|name| format!("RELAY({name})")).collect();
    library(COMPILERS[0], "relay.c", "amdhip64_6.dll", &format!("-DFUNCTIONS={relays}"));
    library(COMPILERS[0], "random.c", "bcryptprimitives.dll", "-ladvapi32");
    let hip = dist().join("emulator/libamdhip64.so.6");
    library("cc", "bridge.c", "bridge.so", &format!("-DHIP={hip:?}"));
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_program_runs_under_wine() {
    for tool in COMPILERS.iter().chain(&["wine"]) {
        let found = Command::new(tool).arg("--version").output().is_ok();
        assert!(found, "there is no {tool}: install wine, wine64 and g++-mingw-w64-x86-64-win32");
    }
    let root = tempfile::tempdir().unwrap();
    let (root, ours) = (root.path(), root.path().join("our folder"));
    fs::create_dir(&ours).unwrap();
    build_carmine(&ours);
    build_stand_ins(root);
    fs::copy(root.join("bcryptprimitives.dll"), ours.join("bcryptprimitives.dll")).unwrap();

    let run = |program: &Path, words: &[&str], last: &Path| {
        let mut command = Command::new(program);
        command.args(words).arg(last).current_dir(root).env("CARMINE_CACHE_DIR", "cache");
        execute(command.env_remove("CUDA_CACHE_DISABLE")).success()
    };
    let program = source("tests/clients/runtimes.cpp");
    run(COMPILERS[1].as_ref(), &["-static", "-o", "program.exe"], &program);
    let unit = source("tests/driver/unit.cu");
    run(&toolkit("bin/nvcc"), &["-fatbin", "-arch=compute_75", "-o", "unit.fatbin"], &unit);
    run(&dist().join("carmine"), &["precompile", "--arch=gfx1100"], "unit.fatbin".as_ref());
    let for_windows = ["--only-binary=:all:", "--platform=win_amd64"];
    let wheel = python::wheel("nvidia-cuda-runtime-cu12==12.9.79", &for_windows);
    symlink(wheel.join("nvidia/cuda_runtime/bin/cudart64_12.dll"), root.join("cudart64_12.dll"))
        .unwrap();

    let wine = |words: &[&str]| {
        let emulator =
            ["libstdc++.so.6", "libhsa-runtime64.so.1"].map(|it| dist().join("emulator").join(it));
        let preloads = emulator.into_iter().chain([root.join("bridge.so")]);
        let mut wine = Command::new("timeout");
        wine.args(["5m", "wine"]).args(words).current_dir(root);
        wine.env("WINEPREFIX", root.join("wine")).env("WINEDLLOVERRIDES", "mscoree=;mshtml=");
        wine.env("LD_PRELOAD", std::env::join_paths(preloads).unwrap());
        wine.env("CARMINE_CACHE_DIR", "cache").env_remove("CUDA_CACHE_DISABLE");
        execute(wine.env("CARMINE_EMULATOR_GPUS", "gfx1100").env("CARMINE_LOG", "info"))
    };
    let command = ["our folder/launcher.exe", "./program.exe", "cudart64_12.dll", "unit.fatbin"];
    // Without the launcher the runtime finds no driver, which is its error 35.
    assert_eq!(wine(&command[1..]).code, Some(35));
    assert_eq!(wine(&command).success().stdout, "12.9 gives 50\r\n");
}
