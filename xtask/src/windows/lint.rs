//! Runs clippy for the Windows target on Linux, so that CI checks the Windows code. Clippy does not
//! link, so it needs only Rust's standard library for that target and none of Microsoft's files.

use std::ffi::OsString;

use anyhow::Result;
use toolchain::RUST_FOR_WINDOWS;

use super::{StandardLibrary, standard_library};
use crate::{
    dist,
    shell::{self, cargo},
};

const TARGET: &str = "x86_64-pc-windows-msvc";

/// The native libraries that dependencies build, for which they would need Microsoft's compiler.
const NOT_BUILT: [&str; 3] = ["detours", "z", "zstd"];

pub fn run() -> Result<()> {
    let mut clippy = cargo("clippy");
    match standard_library(TARGET)? {
        StandardLibrary::Rustup => {}
        StandardLibrary::Bundle => {
            let mut option = OsString::from("--sysroot=");
            option.push(RUST_FOR_WINDOWS.prefix().join("Library"));
            clippy.env("CARGO_ENCODED_RUSTFLAGS", option);
        }
        StandardLibrary::Missing => {
            eprintln!("Skipping clippy for Windows, which needs `rustup target add {TARGET}`");
            return Ok(());
        }
    }
    clippy.args(NOT_BUILT.map(|name| format!("--config=target.{TARGET}.{name}.rustc-link-lib=[]")));
    clippy.args(["--release", "--target", TARGET]);
    clippy.args(dist::packages(|file| file.windows.is_some())).arg("--package=xtask");
    shell::run(clippy.args(["--", "--deny", "warnings"]))
}
