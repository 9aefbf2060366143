//! Runs clippy for the Windows target on Linux, so that CI checks the Windows code. Clippy does not
//! link, so it needs only Rust's standard library for that target and none of Microsoft's files.

use std::{env, path::Path, process::Command};

use anyhow::Result;
use toolchain::RUST_FOR_WINDOWS;

use crate::{
    dist, setup,
    shell::{cargo, output, run},
};

const TARGET: &str = "x86_64-pc-windows-msvc";

pub fn lint() -> Result<()> {
    let rustc = |arguments: &[&str]| {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        output(rustc.args(arguments)).unwrap_or_default()
    };
    let mut clippy = cargo("clippy");
    if !Path::new(&rustc(&["--print=target-libdir", "--target", TARGET])).exists() {
        let version = rustc(&["--version"]);
        let pinned = format!("-{}-", version.split(' ').nth(1).unwrap_or_default());
        if !RUST_FOR_WINDOWS.packages().all(|(package, _)| package.contains(&pinned)) {
            eprintln!("Skipping clippy for Windows, which needs `rustup target add {TARGET}`");
            return Ok(());
        }
        setup::fetch(&[RUST_FOR_WINDOWS])?;
        let mut option = std::ffi::OsString::from("--sysroot=");
        option.push(RUST_FOR_WINDOWS.prefix().join("Library"));
        clippy.env("CARGO_ENCODED_RUSTFLAGS", option);
    }
    clippy.args(["--release", "--target", TARGET]);
    clippy.args(dist::windows_packages()).arg("--package=xtask");
    run(clippy.args(["--", "--deny", "warnings"]))
}
