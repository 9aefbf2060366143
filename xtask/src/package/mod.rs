//! `cargo xtask package`, which writes the release archives, the wheels and their checksums to
//! `target/package`. Each carries the licences of everything in it.

mod licences;
mod wheel;

use std::{env::consts::ARCH, fs, path::Path, process::Command};

use anyhow::{Result, ensure};
use manifest::Archive;

use crate::{
    dist,
    platform::Platform,
    shell::{cargo, copy, root, run, target},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const CHECKSUMS: &str = "SHA256SUMS";

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "carmine.bash"), ("zsh", "_carmine"), ("fish", "carmine.fish")];

/// Leaves what it has made for another platform, so that the folder can hold a whole release.
pub fn package(platform: Platform) -> Result<()> {
    ensure!(cfg!(unix), "archives are made only on Linux; on Windows, copy target\\dist");
    dist::build(platform)?;
    let (work, packages) = (platform.target().join("packing"), target().join("package"));
    if work.exists() {
        fs::remove_dir_all(&work)?;
    }
    [&work, &packages].into_iter().try_for_each(fs::create_dir_all)?;
    let folder = work.join(format!("carmine-{VERSION}"));
    copy(&dist::folder(platform), &folder)?;
    let archives: &[_] =
        if platform.is_windows() { &[Archive::Main] } else { &[Archive::Main, Archive::Emulator] };
    for &archive in archives {
        licences::gather(platform, archive, &folder.join(archive.folder()).join("licences"))?;
        wheel::write(platform, archive, &folder, &packages)?;
    }

    for file in ["README.md", "CONTRIBUTING.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"] {
        copy(&root().join(file), &folder.join(file))?;
    }
    if platform.is_windows() {
        zip(&[&folder], &packages.join(format!("carmine-{VERSION}-{ARCH}-windows.zip")))?;
    } else {
        write_completions(&folder.join("completions"))?;
        archives.iter().try_for_each(|&archive| tar(archive, &work, &packages))?;
    }
    write_checksums(&packages)?;
    Ok(fs::remove_dir_all(work)?)
}

/// The name of an archive or a wheel, without its version.
fn name(archive: Archive) -> &'static str {
    if archive == Archive::Emulator { "carmine-emulator" } else { "carmine" }
}

fn write_completions(folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    COMPLETIONS.iter().try_for_each(|&(shell, file)| {
        let script = fs::File::create(folder.join(file))?;
        run(Command::new(dist::executable()).args(["completions", shell]).stdout(script))
    })
}

/// The main archive and the emulator's unpack into the same folder.
fn tar(archive: Archive, work: &Path, packages: &Path) -> Result<()> {
    let output = packages.join(format!("{}-{VERSION}-{ARCH}-linux.tar.gz", name(archive)));
    eprintln!("Writing {}", output.display());
    let top = format!("carmine-{VERSION}");
    let emulator = format!("{top}/{}", Archive::Emulator.folder());
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=a+rX"]);
    tar.arg("--file").arg(output).current_dir(work);
    match archive {
        Archive::Emulator => run(tar.arg(emulator)),
        _ => run(tar.args(["--exclude", &emulator, &top])),
    }
}

fn zip(folders: &[&Path], output: &Path) -> Result<()> {
    eprintln!("Writing {}", output.display());
    let mut zip = cargo("run");
    zip.args(["--quiet", "--package=xtask", "--features=zip", "--bin=zip"]);
    run(zip.arg(output).args(folders))
}

/// Removes the packages of other versions, and lists the rest.
fn write_checksums(packages: &Path) -> Result<()> {
    let mut current = Vec::new();
    for file in fs::read_dir(packages)? {
        let file = file?;
        match file.file_name().to_string_lossy().contains(&format!("-{VERSION}-")) {
            true => current.push(file.file_name()),
            false if file.file_type()?.is_file() => fs::remove_file(file.path())?,
            false => {}
        }
    }
    current.sort();
    let sums = fs::File::create(packages.join(CHECKSUMS))?;
    run(Command::new("sha256sum").args(current).current_dir(packages).stdout(sums))
}
