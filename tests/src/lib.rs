//! What the tests of real programs share.
//!
//! `CARMINE_TEST_DRIVER` chooses what they run on: `emulator`, `amd` or `nvidia`. A [`Program`]
//! runs on it in a process of its own, and [`Gpu`] loads it into the test's.

mod assert;
mod gpu;
pub mod hiprtc;
mod program;
pub mod python;

use std::{
    env,
    path::{Path, PathBuf},
};

pub use assert::assert_holds;
pub use gpu::{Buffer, Error, Gpu, Module};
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
    env::var("CARMINE_EMULATOR_GPUS").unwrap_or("gfx1100".into())
}

/// Where the long checks keep what a later run can use.
pub fn progress() -> PathBuf {
    env::var_os("CARMINE_TEST_PROGRESS").expect("run this by `cargo xtask conformance`").into()
}

/// A path in NVIDIA's toolkit.
pub fn toolkit(path: &str) -> PathBuf {
    let path = toolchain::CUDA.prefix().join(path);
    assert!(path.exists(), "there is no {}: run `cargo xtask setup`", path.display());
    path
}
