//! Lays out a wheel, which holds no Python. `pip` puts its command among the environment's own, and all other
//! files where `manifest::layout` looks for them.

use std::{env::consts::ARCH, fs, path::Path, process::Command};

use anyhow::{Context, Result};
use manifest::{Archive, EXECUTABLE, FILES, layout};

use super::{VERSION, name, zip};
use crate::{
    platform::Platform,
    shell::{copy, output, root},
};

/// Writes the wheel with an archive's files, which are in `folder` with their licences.
pub fn write(platform: Platform, archive: Archive, folder: &Path, packages: &Path) -> Result<()> {
    let (stem, tag) = (format!("{}-{VERSION}", name(archive).replace('-', "_")), tag(platform)?);
    let [data, info] =
        ["data", "dist-info"].map(|it| folder.with_file_name(format!("{stem}.{it}")));
    let source = folder.join(archive.folder());
    let libraries = data.join("data").join(layout::LIBRARIES).join(archive.folder());
    for file in FILES.iter().filter(|file| file.archive == archive) {
        let Some(names) = platform.names(file) else { continue };
        let place = if *file == EXECUTABLE { &data.join("scripts") } else { &libraries };
        fs::create_dir_all(place)?;
        fs::hard_link(source.join(names.installed), place.join(names.installed))?;
        // A wheel cannot hold links. The linker follows this script instead, and the hooks redirect the loader.
        for link in names.links {
            fs::write(place.join(link), format!("INPUT({})\n", names.installed))?;
        }
    }

    fs::create_dir(&info)?;
    copy(&source.join("licences"), &info.join("licenses"))?;
    for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
        copy(&root().join(file), &info.join("licenses"))?;
    }
    fs::write(info.join("METADATA"), metadata(archive))?;
    let wheel =
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    fs::write(info.join("WHEEL"), wheel)?;
    zip(&[&data, &info], &packages.join(format!("{stem}-{tag}.whl")))
}

/// Neither wheel requires the other, because `pip` would look for that name in a public index.
fn metadata(archive: Archive) -> String {
    let summary = match archive {
        Archive::Emulator => "The emulated AMD GPU for `carmine run --emulate`",
        _ => "Runs unmodified CUDA programs on AMD GPUs",
    };
    format!(
        "Metadata-Version: 2.1\nName: {}\nVersion: {VERSION}\nSummary: {summary}\nLicense: {}\n",
        name(archive),
        env!("CARGO_PKG_LICENSE")
    )
}

/// On Linux, the files run on the glibc that they were linked with, or a later one.
fn tag(platform: Platform) -> Result<String> {
    if platform.is_windows() {
        return Ok("py3-none-win_amd64".into());
    }
    let glibc = output(Command::new("getconf").arg("GNU_LIBC_VERSION"));
    let version = glibc.as_deref().and_then(|it| it.strip_prefix("glibc "));
    let version = version.context("`getconf` does not give the version of glibc")?;
    Ok(format!("py3-none-manylinux_{}_{ARCH}", version.replace('.', "_")))
}
