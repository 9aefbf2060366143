//! Installs Python environments and wheels for the conformance checks, and keeps them between runs.

use std::{path::PathBuf, process::Command};

use crate::{execute, progress, source};

/// Makes or updates the environment of that name, from a file of requirements under `tests/`. That file
/// pins every package, and leaves out NVIDIA's math libraries where one asks for them.
pub fn environment(name: &str, requirements: &str) -> PathBuf {
    let folder = progress().join(name);
    execute(Command::new("python3").args(["-m", "venv"]).arg(&folder)).success();
    with_requirements(folder, requirements)
}

/// Like [`environment`], with a Python and some `packages` from conda-forge underneath.
pub fn conda_environment(name: &str, packages: &[&str], requirements: &str) -> PathBuf {
    let folder = progress().join(name);
    if !folder.join("bin/pip").exists() {
        let mut micromamba = Command::new(toolchain::MICROMAMBA.prefix().join("bin/micromamba"));
        micromamba.args(["create", "--yes", "--channel=conda-forge", "--prefix"]).arg(&folder);
        micromamba.arg("--root-prefix").arg(progress().join("micromamba"));
        execute(micromamba.arg("pip").args(packages).env("CONDA_OVERRIDE_CUDA", "12.9")).success();
    }
    with_requirements(folder, requirements)
}

/// The environment of Blender and JAX, which need a newer Python than the other clients.
pub fn with_blender() -> PathBuf {
    conda_environment(
        "python3.13",
        &["python=3.13"],
        "tests/clients/jax_and_blender_requirements.txt",
    )
}

fn with_requirements(folder: PathBuf, requirements: &str) -> PathBuf {
    let mut pip = Command::new(folder.join("bin/pip"));
    execute(pip.args(["install", "--quiet", "--no-deps", "-r"]).arg(source(requirements)))
        .success();
    folder
}

/// Unpacks one wheel into a folder of its own. `options` may name another platform.
pub fn wheel(requirement: &str, options: &[&str]) -> PathBuf {
    let folder = progress().join([&[requirement], options].concat().concat());
    if !folder.exists() {
        let mut pip = Command::new(environment("plain", "/dev/null").join("bin/pip"));
        pip.args(["install", "--no-deps", requirement]).args(options);
        execute(pip.arg("--target").arg(&folder)).success();
    }
    folder
}
