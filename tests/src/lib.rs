//! Helpers for the test suites and benchmarks that run real programs against the built Carmine.
//!
//! `CARMINE_TEST_DRIVER` chooses the driver under test: Carmine on the `emulator` (the default),
//! Carmine on an `amd` card, or the driver of `nvidia`. A [`Program`] runs on that driver in a process
//! of its own, and [`Gpu`] loads the driver into the test's process.

mod assert;
mod gpu;
pub mod hiprtc;
pub mod libraries;
pub mod llama;
pub mod log;
pub mod optix;
mod program;
pub mod python;
pub mod sweep;

use std::{
    env,
    path::{Path, PathBuf},
};

pub use assert::{assert_holds, check_each};
pub use driver_client::Error;
pub use gpu::{Buffer, Gpu, Module};
pub use program::{Outcome, Program, execute, on_driver, without_our_cargo};

/// A path under `tests/`.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The built Carmine under test.
pub fn dist() -> PathBuf {
    let folder =
        env::var_os("CARMINE_TEST_DIST").map_or_else(|| source("../target/dist"), From::from);
    folder.canonicalize().expect("there is no target/dist: run `cargo xtask build`")
}

/// The GPU that the emulator presents.
pub fn emulated_gpu() -> String {
    env::var("CARMINE_EMULATOR_GPUS").unwrap_or(manifest::DEFAULT_EMULATED_GPU.into())
}

/// The folder in which the conformance checks keep downloads and progress between runs.
pub fn progress() -> PathBuf {
    env::var_os("CARMINE_TEST_PROGRESS").expect("run this by `cargo xtask conformance`").into()
}

/// A path in NVIDIA's toolkit.
pub fn toolkit(path: &str) -> PathBuf {
    let path = toolchain::CUDA.prefix().join(path);
    assert!(path.exists(), "there is no {}: run `cargo xtask setup`", path.display());
    path
}
