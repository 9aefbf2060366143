//! Gathers the licence files of all that goes into an archive, with an index.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use manifest::Archive;
use toolchain::{HIP, LICENCES, LLVM, LLVM_FOR_MINGW_VERSION};

use crate::{
    dist,
    platform::Platform,
    setup,
    shell::{cargo, copy, output},
    windows::mingw,
};

pub fn gather(platform: Platform, archive: Archive, folder: &Path) -> Result<()> {
    let others = match platform {
        Platform::Mingw => from_mingw(folder)?,
        Platform::Host => from_conda_forge(archive, folder)?,
    };
    let mut index = String::from(
        "Linked in are Rust's standard library (MIT or Apache-2.0), GCC's C++ library (GPL-3.0 with the\n\
         runtime exception) and these crates, whose sources are on crates.io:\n\n",
    );
    let packages = dist::packages(|file| file.archive == archive && platform.names(file).is_some());
    for Crate { name, licence, source } in dependencies(platform, &packages)? {
        writeln!(index, "{name}: {licence}")?;
        // The second folder is Microsoft's Detours, in the crate that binds it.
        let files = [source.clone(), source.join("deps/detours-src")].map(fs::read_dir);
        for file in files.into_iter().flatten().flatten() {
            let file = file?;
            let title = file.file_name().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "NOTICE"].iter().any(|word| title.contains(word)) {
                fs::create_dir_all(folder.join(&name))?;
                copy(&file.path(), &folder.join(&name))?;
            }
        }
    }
    Ok(fs::write(folder.join("INDEX.txt"), format!("{index}\n{others}\n"))?)
}

/// Creates the folder, and returns the end of the index.
fn from_conda_forge(archive: Archive, folder: &Path) -> Result<String> {
    let bundle = if archive == Archive::Emulator { HIP } else { LLVM };
    // The licences come from the pinned bundle even when the build used the user's own LLVM.
    setup::fetch(&[bundle])?;
    copy(&bundle.prefix().join(LICENCES), folder)?;
    Ok(format!(
        "{} come from these packages of conda-forge, whose recipes name their sources:\n\n{}",
        bundle.title,
        Vec::from_iter(bundle.packages().map(|(package, _)| package)).join("\n")
    ))
}

/// Like [`from_conda_forge`], for the build with MinGW.
fn from_mingw(folder: &Path) -> Result<String> {
    copy(&toolchain::llvm_for_mingw().join(LICENCES), folder)?;
    for package in mingw::PACKAGES {
        fs::create_dir(folder.join(package))?;
        copy(&Path::new("/usr/share/doc").join(package).join("copyright"), &folder.join(package))?;
    }
    Ok(format!(
        "LLVM {LLVM_FOR_MINGW_VERSION} and lld are built from their unchanged source. MinGW-w64's runtime and \
         its threads library\nare linked in, from Debian's packages."
    ))
}

struct Crate {
    name: String,
    licence: String,
    source: PathBuf,
}

fn dependencies(platform: Platform, packages: &[String]) -> Result<Vec<Crate>> {
    let mut tree = cargo("tree");
    tree.args(["--edges=normal,no-proc-macro", "--prefix=none", "--target", platform.tuple()]);
    let used = output(tree.args(packages));
    let all = output(cargo("metadata").args([
        "--format-version=1",
        "--filter-platform",
        platform.tuple(),
    ]));
    let (used, all) = used.zip(all).context("cargo cannot list the dependencies")?;
    let all: serde_json::Value = serde_json::from_str(&all)?;
    let describe = |package: &serde_json::Value| {
        let field = |name: &str| package[name].as_str();
        // Only our own crates have no source.
        field("source")?;
        let (name, version) = (field("name")?, field("version")?);
        used.lines().find(|line| *line == format!("{name} v{version}"))?;
        Some(Crate {
            name: format!("{name}-{version}"),
            licence: field("license").unwrap_or("see its files").into(),
            source: Path::new(field("manifest_path")?).parent()?.into(),
        })
    };
    Ok(all["packages"].as_array().into_iter().flatten().filter_map(describe).collect())
}
