//! What `carmine run` does to a program, and to its children.

use std::{fs, path::PathBuf, process::Command};

use carmine_tests::{assert_holds, execute, python};
use toolchain::PYTHON_FOR_WINDOWS;

use crate::{
    from_wheel,
    wine::{self, Folder, ours, package, run},
};

const DECOY: &str = "the program's own cuBLAS";

fn nvrtc(part: &str) -> PathBuf {
    from_wheel("nvidia-cuda-nvrtc-cu12==12.9.86", "cuda_nvrtc").join(part)
}

/// A folder that holds NVRTC, and a cuBLAS that is not ours.
fn with_libraries() -> Folder {
    let folder = Folder::new();
    wine::library(wine::C, "decoy.c", &folder.join("cublas64_12.dll"), &[]);
    for file in ["nvrtc64_120_0.dll", "nvrtc-builtins64_129.dll"] {
        folder.add(&nvrtc("bin").join(file));
    }
    folder
}

fn imports(other: PathBuf) -> [PathBuf; 2] {
    [ours("nvcuda.dll"), other]
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn our_cublas_serves_in_place_of_the_one_beside_the_program() {
    let folder = with_libraries();
    folder.build("tests/windows/product.cpp", &imports(folder.join("cublas64_12.dll")), &[]);
    assert_eq!(run(&mut folder.carmine("run -- program.exe")).success().stdout, "passed\n");
    let unchanged = run(folder.carmine("run -- program.exe").env("CARMINE_REPLACE_LIBRARIES", "0"));
    assert_holds(&unchanged.stdout, &[DECOY, "cublasCreate", "failed"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn nvrtc_keeps_ptx_in_the_child_of_a_batch_file() {
    let folder = with_libraries();
    let headers = format!("-I{}", nvrtc("include").display());
    folder.build(
        "tests/windows/compiling.cpp",
        &imports(folder.join("nvrtc64_120_0.dll")),
        &[&headers],
    );
    fs::write(folder.join("start it.bat"), "@echo %1\r\n@program.exe\r\n").unwrap();
    let outcome = run(folder.carmine("run --").args(["start it", "argument"])).success();
    assert_eq!(outcome.stdout, "argument\npassed\n");

    // With our driver but without the launcher, the cubin has only NVIDIA's machine code.
    let alone = run(folder.command("program.exe").env("WINEPATH", wine::windows_name(&ours(""))));
    assert_holds(&alone.stderr, &["no PTX"]);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_wheel_reaches_the_children_of_a_virtual_environment() {
    let folder = with_libraries();
    folder.add(&wine::here("script.py"));
    folder.add(&package("win_amd64.whl"));
    let home = folder.join("python");
    // conda's activation would put the second folder on the path.
    for part in [".", "Library/bin/."] {
        execute(
            Command::new("cp").arg("-r").arg(PYTHON_FOR_WINDOWS.prefix().join(part)).arg(&home),
        )
        .success();
    }
    run(folder.command(home.join("python.exe")).args(["-m", "venv", "--without-pip", "venv"]))
        .success();
    let mut pip = folder.command("venv/Scripts/python.exe");
    pip.env("PYTHONPATH", wine::windows_name(&python::wheel("pip==25.2", &[])));
    pip.args(["-m", "pip", "install", "--no-index"])
        .arg(package("win_amd64.whl").file_name().unwrap());
    run(&mut pip).success();

    let mut carmine = folder.command("venv/Scripts/carmine.exe");
    carmine.args(["run", "--", r"venv\Scripts\python.exe", "script.py"]);
    assert_eq!(run(&mut carmine).success().stdout, "passed\n");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_exit_code_is_the_programs_and_its_settings_apply() {
    let folder = Folder::new();
    assert_eq!(run(&mut folder.carmine("run -- cmd /c exit 7")).code, Some(7));
    assert_eq!(run(&mut folder.carmine("run -- no-such-program")).code, Some(127));

    folder.build("tests/windows/setting.cpp", &[], &[]);
    fs::rename(folder.join("program.exe"), folder.join("Blender.exe")).unwrap();
    let mut blender = folder.carmine("run -- cmd /c Blender.exe");
    assert_eq!(run(&mut blender).success().stdout, "8.0\n");
    assert_eq!(run(blender.env("CARMINE_COMPUTE_CAPABILITY", "7.5")).success().stdout, "7.5\n");
}
