//! Sets cargo up to build for Windows with MinGW, which needs no file of Microsoft's.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use toolchain::RUST_FOR_WINDOWS;

use super::{StandardLibrary, llvm, standard_library};
use crate::{
    platform::Platform,
    shell::{cargo, output},
};

pub const TARGET: &str = "x86_64-pc-windows-gnu";

/// Only the compilers for POSIX threads have the `std::mutex` that LLVM uses.
const COMPILERS: [&str; 2] = ["x86_64-w64-mingw32-gcc-posix", "x86_64-w64-mingw32-g++-posix"];

/// Debian's packages with the licences of MinGW's runtime and of GCC's libraries, which are linked in.
pub const PACKAGES: [&str; 2] = ["mingw-w64-common", "gcc-mingw-w64-base"];

/// `cargo build` for that target. LLVM is built first, unless that has been done.
pub fn cargo_build() -> Result<Command> {
    ensure!(cfg!(unix), "{TARGET} is built on Linux; on Windows, leave out `--target`");
    let [c, cpp] = COMPILERS;
    output(Command::new(cpp).arg("--version")).with_context(|| {
        format!("there is no {cpp}: install Debian's g++-mingw-w64-x86-64-posix")
    })?;
    let mut build = cargo("build");
    // Build scripts depend on the settings below. In a shared folder, each target would force a rebuild of the other.
    build
        .args(["--target", TARGET])
        .env("CARGO_BUILD_BUILD_DIR", Platform::Mingw.target().join("intermediate"));
    match standard_library(TARGET)? {
        StandardLibrary::Rustup => {}
        StandardLibrary::Bundle => {
            // conda-forge has only the source for this target.
            let source = RUST_FOR_WINDOWS.prefix().join("lib/rustlib/src/rust/library");
            build.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
            build.env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
        }
        StandardLibrary::Missing => {
            bail!("Rust lacks the target: run `rustup target add {TARGET}`")
        }
    }
    llvm::build()?;
    build.arg(format!("--config=target.{TARGET}.linker='{c}'"));
    for (setting, value) in [("CC", c), ("CXX", cpp), ("CXXSTDLIB", "static:-bundle=stdc++")] {
        build.env(format!("{setting}_{TARGET}"), value);
    }
    Ok(build)
}
