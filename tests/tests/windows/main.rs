//! Runs the Windows archive under wine. `cargo xtask conformance windows` runs these tests.
//!
//! Carmine and each program lie in folders with spaces and letters beyond ASCII, and each test starts with an
//! empty cache.

mod launcher;
mod suites;
mod wine;

use std::{fs, path::PathBuf, process::Command};

use carmine_tests::{assert_holds, dist, execute, python, source, toolkit};
use object::{Object, read::pe::PeFile64};

use wine::{Folder, ours, package, run};

/// A file in one of NVIDIA's wheels for Windows.
fn from_wheel(requirement: &str, file: &str) -> PathBuf {
    python::wheel(requirement, &["--only-binary=:all:", "--platform=win_amd64"])
        .join("nvidia")
        .join(file)
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_archive_is_small_and_needs_only_windows_itself() {
    const SYSTEM: &str = "advapi32 bcrypt bcryptprimitives dbghelp kernel32 msvcrt ntdll ole32 oleaut32 psapi \
        shell32 user32 userenv ws2_32 combase";
    let files = fs::read_dir(ours("")).unwrap().map(|file| file.unwrap().path());
    for file in files.filter(|it| it.extension().is_some_and(|it| it == "dll" || it == "exe")) {
        let bytes = fs::read(&file).unwrap();
        for import in PeFile64::parse(&*bytes).unwrap().imports().unwrap() {
            let name = String::from_utf8_lossy(import.unwrap().library()).to_lowercase();
            let is_listed = SYSTEM.split(' ').any(|it| name == format!("{it}.dll"));
            assert!(is_listed || name.starts_with("api-ms-win-core-"), "{file:?} imports {name}");
        }
    }
    assert!(package("windows.zip").metadata().unwrap().len() < 60_000_000);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn check_gives_what_it_does_on_linux() {
    let folder = Folder::new();
    folder.add(&source("../cli/tests/inputs/shared_fault.ptx"));
    for words in ["check shared_fault.ptx", "check --json shared_fault.ptx"] {
        let mut linux = Command::new(dist().join("carmine"));
        let expected = execute(linux.args(words.split(' ')).current_dir(folder.join("")));
        let found = run(&mut folder.carmine(words));
        assert_holds(
            &(found.stdout.clone() + &found.stderr),
            &["`missing` is called but not defined"],
        );
        assert_eq!(
            (found.code, found.stdout, found.stderr),
            (Some(1), expected.stdout, expected.stderr)
        );
    }
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_doctor_and_its_self_test_find_no_fault() {
    let report = run(&mut Folder::new().carmine("doctor --self-test")).success().stdout;
    assert_holds(
        &report,
        &["amdhip64_6.dll", "ran, with the right results", "Textures", "Carmine is ready"],
    );
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_worker_compiles_the_kernel_of_a_program_with_nvidias_runtime() {
    let folder = Folder::new();
    folder.build("tests/clients/runtimes.cpp", &[], &[]);
    let mut nvcc = Command::new(toolkit("bin/nvcc"));
    nvcc.args(["-fatbin", "-arch=compute_75"]).arg(source("tests/driver/unit.cu"));
    execute(nvcc.arg("-o").arg(folder.join("unit.fatbin"))).success();
    let with = |requirement: &str, file: &str| {
        let runtime = "runtime.dll";
        fs::copy(from_wheel(requirement, file), folder.join(runtime)).unwrap();
        run(folder
            .carmine("run -- program")
            .args([runtime, "unit.fatbin"])
            .env("CARMINE_LOG", "info"))
    };

    let cold =
        with("nvidia-cuda-runtime-cu12==12.9.79", "cuda_runtime/bin/cudart64_12.dll").success();
    assert_eq!(cold.stdout, "12.9 gives 50\n");
    assert_holds(&cold.stderr, &["started compiler worker"]);
    // Without the launcher the runtime finds no driver, which is its error 35.
    assert_eq!(
        run(folder.command("program.exe").args(["runtime.dll", "unit.fatbin"])).code,
        Some(35)
    );
    let warm =
        with("nvidia-cuda-runtime-cu11==11.8.89", "cuda_runtime/bin/cudart64_110.dll").success();
    assert!(warm.stdout == "11.8 gives 50\n" && !warm.stderr.contains("worker"), "{warm:?}");

    for version in ["13.0.96", "13.2.86"] {
        let refused =
            with(&format!("nvidia-cuda-runtime=={version}"), "cu13/bin/x86_64/cudart64_13.dll");
        assert_ne!(refused.code, Some(0));
        assert_holds(&refused.stderr, &["nvcudart_hybrid64.dll", "CUDA 12"]);
    }
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_program_survives_the_crash_of_a_worker() {
    let folder = Folder::new();
    folder.build("tests/windows/crash.cpp", &[ours("nvcuda.dll")], &[]);
    let outcome = run(&mut folder.carmine("run -- program.exe")).success();
    assert_eq!(outcome.stdout, "passed\n");
    assert_holds(&outcome.stderr, &["the compiler failed on", "slow", "0xc0000005"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn a_kernel_prints_as_c99_does_with_the_long_of_windows() {
    let folder = Folder::new();
    folder.build("tests/windows/printing.cpp", &[ours("nvcuda.dll")], &[]);
    let printed = run(&mut folder.carmine("run -- program.exe")).success().stdout;
    assert_eq!(printed, "-5 7 -4294967296 1.500000e+00 inf\npassed\n");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn nvidia_smi_lists_the_gpu() {
    let listing = run(&mut Folder::new().carmine("run -- cmd /c nvidia-smi -L")).success().stdout;
    assert_holds(&listing, &["GPU 0: Carmine"]);
}
