//! Cross-builds LLVM and lld for MinGW, since nobody publishes such a build with the AMDGPU target.
//!
//! That takes over an hour, and is done once for all clones. Each step leaves its result in a work folder, so an
//! interrupted build goes on where it stopped.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use toolchain::{LICENCES, LLVM_FOR_MINGW_VERSION as VERSION};

use crate::{
    debian,
    shell::{copy, output, root, run},
};

/// The SHA-256 of the source, which is LLVM's own without Debian's patches.
const SHA256: &str = "b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe";

/// The folders of the source that LLVM's configuration reads.
const PARTS: [&str; 6] = ["llvm", "lld", "cmake", "libc", "libunwind", "third-party"];

/// Building these two also builds every other library that the crate `llvm-link` links.
const TARGETS: [&str; 2] = ["lldELF", "LLVMAMDGPUDisassembler"];

/// Each program that the build runs, and Debian's package for it.
const TOOLS: [(&str, &str); 7] = [
    ("clang-22", "clang-22"),
    ("llvm-tblgen-22", "llvm-22"),
    ("cmake", "cmake"),
    ("ninja", "ninja-build"),
    ("python3", "python3"),
    ("curl", "curl"),
    ("xz", "xz-utils"),
];

/// Does nothing if the build is there already.
pub fn build() -> Result<()> {
    let prefix = toolchain::llvm_for_mingw();
    let work = prefix.with_added_extension("work");
    toolchain::fill_once(&prefix, |folder| compile(&work).and_then(|()| gather(&work, folder)))?;
    // The work folder is gone already, unless this run has made the prefix.
    _ = fs::remove_dir_all(work);
    Ok(())
}

/// Takes each step whose result is not yet in `work`.
fn compile(work: &Path) -> Result<()> {
    let missing =
        TOOLS.iter().filter(|(tool, _)| output(Command::new(tool).arg("--version")).is_none());
    let missing = Vec::from_iter(missing.map(|&(_, package)| package));
    ensure!(
        missing.is_empty(),
        "to build LLVM for Windows, install Debian's {}",
        missing.join(" ")
    );

    eprintln!("Building LLVM {VERSION} for Windows in {}", work.display());
    eprintln!("  That is needed once. If you interrupt it, the same command resumes it.");
    fs::create_dir_all(work)?;
    if !work.join("source").exists() {
        fetch_source(work)?;
    }
    if !work.join("build/build.ninja").exists() {
        let mut cmake = Command::new("cmake");
        cmake.args(["-GNinja", "-Ssource/llvm", "-Bbuild", "--log-level=WARNING", "-C"]);
        run(cmake.arg(root().join("xtask/toolchain/llvm-for-mingw.cmake")).current_dir(work))?;
    }
    run(Command::new("ninja").args(TARGETS).current_dir(work.join("build")))
}

fn fetch_source(work: &Path) -> Result<()> {
    let (archive, partial) = (work.join("source.tar.xz"), work.join("source.partial"));
    let url = format!(
        "{}/pool/main/l/llvm-toolchain-22/llvm-toolchain-22_{VERSION}.orig.tar.xz",
        debian::ARCHIVE
    );
    let is_right =
        || output(Command::new("sha256sum").arg(&archive)).is_some_and(|it| it.starts_with(SHA256));
    if !is_right() {
        run(Command::new("curl").args(["--fail", "--location", &url, "--output"]).arg(&archive))
            .with_context(|| format!("put a copy of {url} at {}", archive.display()))?;
        ensure!(is_right(), "the SHA-256 of {url} is not the pinned {SHA256}");
    }
    fs::create_dir_all(&partial)?;
    let mut tar = Command::new("tar");
    tar.args([
        "--extract",
        "--strip-components=1",
        "--exclude=*/llvm/test",
        "--exclude=*/lld/test",
    ]);
    tar.args(PARTS.map(|part| format!("llvm-toolchain-22_{VERSION}/{part}")));
    run(tar.arg("--file").arg(archive).current_dir(&partial))?;
    Ok(fs::rename(partial, work.join("source"))?)
}

/// Fills a prefix with the headers, the libraries and the licence. LLVM's libraries become one, which spares
/// the linker the question of their order.
fn gather(work: &Path, prefix: &Path) -> Result<()> {
    let (libraries, licences) =
        (prefix.join("lib"), prefix.join(LICENCES).join(format!("llvm-{VERSION}")));
    [&libraries, &licences].into_iter().try_for_each(fs::create_dir_all)?;
    copy(&work.join("source/llvm/LICENSE.TXT"), &licences)?;
    for headers in ["source/llvm/include", "source/lld/include", "build/include"] {
        copy(&work.join(headers), prefix)?;
    }
    let mut merge = Command::new("llvm-ar-22");
    merge.arg("qcsL").arg(libraries.join("libLLVM.a"));
    for file in fs::read_dir(work.join("build/lib"))? {
        let file = file?;
        match file.file_name().as_encoded_bytes() {
            name if name.starts_with(b"libLLVM") => _ = merge.arg(file.path()),
            name if name.starts_with(b"liblld") => copy(&file.path(), &libraries)?,
            _ => {}
        }
    }
    run(&mut merge)
}
