//! Builds the product, and copies each file of the manifest to its place in `target/dist`.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use manifest::{EXECUTABLE, FILES, MATH, Origin};
use toolchain::HIP;

use crate::{
    fronts,
    platform::Platform,
    setup,
    shell::{PRODUCT, cargo, run},
    windows,
};

pub fn folder(platform: Platform) -> PathBuf {
    platform.target().join("dist")
}

/// The built `carmine` command for this system.
pub fn executable() -> PathBuf {
    folder(Platform::Host).join(EXECUTABLE.path().expect("every platform has the command"))
}

/// Cargo's options that select the crates which the chosen files are built from.
pub fn packages(is_chosen: impl Fn(&manifest::File) -> bool) -> Vec<String> {
    let option = |file: &manifest::File| match file.origin {
        Origin::Crate(name) if is_chosen(file) => Some(format!("--package={name}")),
        _ => None,
    };
    FILES.iter().filter_map(option).collect()
}

pub fn build(platform: Platform) -> Result<()> {
    let mut build = match platform {
        Platform::Host => setup::ensure(setup::FOR_BUILD).map(|()| cargo("build"))?,
        Platform::Mingw => windows::mingw::cargo_build()?,
    };
    if platform.is_windows() {
        build.arg("--release").args(packages(|file| file.windows.is_some()));
    } else {
        // Asking for examples resolves features as for tests, so `cargo test` reuses all of this.
        build.args(PRODUCT).args(["--lib", "--bins", "--examples"]);
    }
    run(&mut build)?;
    FILES.iter().try_for_each(|file| install(file, platform, &folder(platform)))?;
    eprintln!("Built Carmine in {}", folder(platform).display());
    Ok(())
}

/// Builds every file but the command, and puts them where that looks for them.
pub fn complete(executable: &Path) -> Result<()> {
    let is_needed = |file: &manifest::File| *file != EXECUTABLE && file.names().is_some();
    let folder = manifest::layout::libraries_for(executable);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    setup::ensure(setup::FOR_BUILD)?;
    run(cargo("build").args(["--release", "--locked"]).args(packages(is_needed)))?;
    let mut needed = FILES.iter().filter(|file| is_needed(file));
    needed.try_for_each(|file| install(file, Platform::Host, &folder))?;
    // The driver then keeps the compiler that it was built with, and a newer command can tell that it is not that one.
    update(executable, &folder.join(EXECUTABLE.path().expect("every platform has the command")))?;
    eprintln!("Built the rest of Carmine in {}", folder.display());
    Ok(())
}

fn install(file: &manifest::File, platform: Platform, folder: &Path) -> Result<()> {
    let Some(names) = platform.names(file) else { return Ok(()) };
    let source = match file.origin {
        Origin::Crate(_) => platform.target().join("release"),
        Origin::Hip => HIP.prefix().join("lib"),
        Origin::Front { library, cuda, needs, has_versions, .. } => {
            front(platform, names.built, (library, cuda), needs, has_versions, folder)?
        }
        other => bail!("the build does not know where files from {other:?} are"),
    };
    let destination = folder.join(file.archive.folder());
    let (from, to) = (source.join(names.built), destination.join(names.installed));
    update(&from, &to)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
    #[cfg(unix)]
    for link in names.links.iter().map(|link| destination.join(link)) {
        if !link.exists() {
            std::os::unix::fs::symlink(names.installed, link)?;
        }
    }
    Ok(())
}

/// Writes a front, unless it is newer than its code and than this program. Returns its folder.
fn front(
    platform: Platform,
    name: &str,
    (library, cuda): (&str, u32),
    needs: &[&str],
    has_versions: bool,
    installed: &Path,
) -> Result<PathBuf> {
    let fronts = platform.target().join("fronts");
    let code_name = platform.names(&MATH).expect("every platform has it").installed;
    let (output, code) = (fronts.join(name), installed.join(code_name));
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    if modified(&output) > modified(&code).max(modified(&std::env::current_exe()?)) {
        return Ok(fronts);
    }
    fs::create_dir_all(&fronts)?;
    let jumps = fronts::jumps(&code, library, cuda)?;
    if platform.is_windows() {
        fs::write(output, fronts::forwarder(name, &jumps, code_name)?)?;
    } else {
        let needs = Vec::from_iter(needs.iter().map(|it| fronts.join(it)).chain([code]));
        fronts::link(&output, name, has_versions, &jumps, &needs)?;
    }
    Ok(fronts)
}

/// Copies a file if it has changed. The copy is renamed into place, so that a program which has the
/// old file mapped keeps running.
fn update(from: &Path, to: &Path) -> io::Result<()> {
    let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
    let (size, modified) = stamp(from)?;
    if stamp(to).is_ok_and(|copy| copy == (size, modified)) {
        return Ok(());
    }
    let partial = to.with_added_extension("partial");
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, &partial)?;
    File::options().read(true).write(cfg!(windows)).open(&partial)?.set_modified(modified)?;
    fs::rename(partial, to)
}
