//! What is done for Windows on Linux: a lint for the MSVC target, and a whole build with MinGW.

pub mod lint;
mod llvm;
pub mod mingw;

use std::{env, path::Path, process::Command};

use anyhow::Result;
use toolchain::RUST_FOR_WINDOWS;

use crate::{setup, shell::output};

/// Where Rust's standard library for a target comes from.
enum StandardLibrary {
    Rustup,
    /// [`RUST_FOR_WINDOWS`], which has been fetched.
    Bundle,
    /// The bundle is for another version of Rust.
    Missing,
}

fn standard_library(target: &str) -> Result<StandardLibrary> {
    let rustc = |arguments: &[&str]| {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        output(rustc.args(arguments)).unwrap_or_default()
    };
    if Path::new(&rustc(&["--print=target-libdir", "--target", target])).exists() {
        return Ok(StandardLibrary::Rustup);
    }
    let pinned = format!("-{}-", rustc(&["--version"]).split(' ').nth(1).unwrap_or_default());
    if !RUST_FOR_WINDOWS.packages().all(|(package, _)| package.contains(&pinned)) {
        return Ok(StandardLibrary::Missing);
    }
    setup::fetch(&[RUST_FOR_WINDOWS]).map(|()| StandardLibrary::Bundle)
}
