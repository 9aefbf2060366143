//! `cargo xtask demo`, which builds `demo/demo.cu` with nvcc and runs it on Carmine. It uses the
//! machine's AMD GPU if HIP can, and the emulator otherwise.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use manifest::DEFAULT_EMULATED_GPU;
use toolchain::CUDA;

use crate::{
    dist,
    shell::{root, run, target},
};

/// The demo's exit code when CUDA has no device.
const NO_DEVICE: i32 = 2;

const AMD_VENDOR_ID: &str = "0x1002";

/// If `cache` names a folder, it is emptied and used in place of the user's kernel cache.
pub fn build_and_run(emulate: bool, cache: Option<&Path>) -> Result<()> {
    let folder = target().join("demo");
    fs::create_dir_all(&folder)?;
    let program = folder.join("demo");
    eprintln!("Compiling demo/demo.cu with NVIDIA's nvcc");
    let nvcc = CUDA.prefix().join("bin/nvcc");
    run(Command::new(nvcc).arg(root().join("demo/demo.cu")).arg("-o").arg(&program))?;

    if let Some(cache) = cache.filter(|cache| cache.exists()) {
        fs::remove_dir_all(cache)?;
    }
    let carmine_run = |options: &[&str]| {
        let mut command = Command::new(dist::executable());
        command.arg("run").args(options).arg("--").arg(&program).arg(folder.join("sobel.bmp"));
        command.envs(cache.map(|cache| ("CARMINE_CACHE_DIR", cache)));
        command
    };

    if emulate {
        eprintln!("Running it on an emulated {DEFAULT_EMULATED_GPU}");
    } else if !has_amd_gpu() {
        eprintln!(
            "Running it on an emulated {DEFAULT_EMULATED_GPU}, since this machine has no AMD GPU"
        );
    } else {
        eprintln!("Running it on this machine's AMD GPU");
        let status = carmine_run(&[]).status().context("cannot start carmine")?;
        if status.code() != Some(NO_DEVICE) {
            ensure!(
                status.success(),
                "the demo failed with {status}; `cargo xtask demo --emulate` runs it without the GPU"
            );
            return Ok(());
        }
        // The driver has just printed what is missing: HIP, or HIP's access to the GPU.
        eprintln!(
            "The GPU cannot be used, for the reason above. Running on an emulated {DEFAULT_EMULATED_GPU}"
        );
    }
    run(&mut carmine_run(&["--emulate"]))
}

pub fn has_amd_gpu() -> bool {
    let mut cards = fs::read_dir("/sys/class/drm").into_iter().flatten().flatten();
    cards.any(|card| {
        let vendor = fs::read_to_string(card.path().join("device/vendor"));
        vendor.is_ok_and(|vendor| vendor.trim() == AMD_VENDOR_ID)
    })
}
