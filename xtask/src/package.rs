//! `cargo xtask package`, which writes the release archives and their checksums to
//! `target/package`. Each archive carries the licences of everything in it.

use std::{
    env::consts,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use manifest::Archive;
use toolchain::{Bundle, HIP, LLVM};

use crate::{
    dist, setup,
    shell::{cargo, output, root, run, target},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "carmine.bash"), ("zsh", "_carmine"), ("fish", "carmine.fish")];

/// Makes the main archive and the emulator's, which unpack into the same folder.
pub fn package() -> Result<()> {
    ensure!(cfg!(unix), "archives are made only on Linux; on Windows, copy target\\dist");
    setup::ensure(&[LLVM, HIP])?;
    dist::build()?;
    let (name, packages) = (format!("carmine-{VERSION}"), target().join("package"));
    if packages.exists() {
        fs::remove_dir_all(&packages)?;
    }
    let folder = packages.join(&name);
    fs::create_dir_all(&packages)?;
    copy(&dist::folder(), &folder)?;
    for file in ["README.md", "CONTRIBUTING.md", "LICENSE-MIT", "LICENSE-APACHE", "docs"] {
        copy(&root().join(file), &folder.join(file))?;
    }
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        let script = fs::File::create(folder.join("completions").join(file))?;
        run(Command::new(dist::executable()).args(["completions", shell]).stdout(script))?;
    }
    for (archive, bundle) in [(Archive::Main, LLVM), (Archive::Emulator, HIP)] {
        let crates = dist::crates(|file| file.archive == archive && file.names().is_some());
        licences(&folder.join(archive.folder()), &crates, bundle)?;
    }

    let emulator = format!("{name}/{}", Archive::Emulator.folder());
    let archives = ["carmine", "carmine-emulator"]
        .map(|part| format!("{part}-{VERSION}-{}-{}.tar.gz", consts::ARCH, consts::OS));
    let contents: [&[&str]; 2] = [&["--exclude", &emulator, &name], &[&emulator]];
    for (archive, contents) in archives.iter().zip(contents) {
        eprintln!("Writing {}", packages.join(archive).display());
        let mut tar = Command::new("tar");
        tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=a+rX"]);
        run(tar.args(["--file", archive]).args(contents).current_dir(&packages))?;
    }
    let sums = fs::File::create(packages.join("SHA256SUMS"))?;
    run(Command::new("sha256sum").args(archives).current_dir(&packages).stdout(sums))?;
    Ok(fs::remove_dir_all(folder)?)
}

/// Gathers the licence files of all that goes into our `crates`, and of the bundle, with an index.
fn licences(folder: &Path, crates: &[&str], bundle: Bundle) -> Result<()> {
    let folder = folder.join("licences");
    // The licences come from the pinned bundle even when the build used the user's own LLVM.
    setup::fetch(&[bundle])?;
    copy(&bundle.prefix().join(toolchain::LICENCES), &folder)?;
    let mut index = String::from(
        "Linked in are Rust's standard library (MIT or Apache-2.0), GCC's C++ library (GPL-3.0 with the\n\
         runtime exception) and these crates, whose sources are on crates.io:\n\n",
    );
    for Crate { name, licence, source } in dependencies(crates)? {
        writeln!(index, "{name}: {licence}")?;
        for file in fs::read_dir(source)? {
            let file = file?;
            let title = file.file_name().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "NOTICE"].iter().any(|word| title.contains(word)) {
                fs::create_dir_all(folder.join(&name))?;
                copy(&file.path(), &folder.join(&name).join(file.file_name()))?;
            }
        }
    }
    writeln!(
        index,
        "\n{} come from these packages of conda-forge, whose recipes name their sources:\n",
        bundle.title
    )?;
    bundle.packages().try_for_each(|(package, _)| writeln!(index, "{package}"))?;
    Ok(fs::write(folder.join("INDEX.txt"), index)?)
}

struct Crate {
    name: String,
    licence: String,
    source: PathBuf,
}

fn dependencies(crates: &[&str]) -> Result<Vec<Crate>> {
    let mut tree = cargo("tree");
    tree.args(["--edges=normal,no-proc-macro", "--prefix=none"]);
    let used = output(tree.args(crates.iter().map(|name| format!("--package={name}"))));
    let all =
        output(cargo("metadata").args(["--format-version=1", "--filter-platform=host-tuple"]));
    let (used, all) = used.zip(all).context("cargo cannot list the dependencies")?;
    let all: serde_json::Value = serde_json::from_str(&all)?;
    let describe = |package: &serde_json::Value| {
        let field = |name: &str| package[name].as_str();
        let (name, version, _not_ours) = (field("name")?, field("version")?, field("source")?);
        used.lines().find(|line| *line == format!("{name} v{version}"))?;
        Some(Crate {
            name: format!("{name}-{version}"),
            licence: field("license").unwrap_or("see its files").into(),
            source: Path::new(field("manifest_path")?).parent()?.into(),
        })
    };
    Ok(all["packages"].as_array().into_iter().flatten().filter_map(describe).collect())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    run(Command::new("cp").args(["--recursive", "--no-dereference"]).args([from, to]))
}
