//! Finds the shipped files, and builds those that `cargo install` leaves out.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use manifest::{Archive, File, layout};

/// The folder with the driver and the other libraries.
pub fn folder() -> Result<PathBuf> {
    let mut path = driver()?;
    path.pop();
    Ok(path)
}

pub fn driver() -> Result<PathBuf> {
    locate(&manifest::DRIVER)
}

/// The full path of a shipped file. If the file is missing, the error says how to get it.
pub fn locate(file: &File) -> Result<PathBuf> {
    let own = env::current_exe()?;
    let folder = layout::libraries_for(&own);
    let place = |file: &File| file.path().context("that file is not shipped for this platform");
    // `setup` leaves a copy of the command beside the libraries that it has built for it.
    let stamp = |path: &Path| path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
    ensure!(
        stamp(&folder.join(place(&manifest::EXECUTABLE)?)).is_none_or(|it| Some(it) == stamp(&own)),
        "the libraries in {} belong to another build of carmine: run `carmine setup` to build them again",
        folder.display()
    );
    let path = folder.join(place(file)?);
    let remedy = match file.archive {
        Archive::Emulator => {
            "The emulator has its own archive and its own wheel: install the one that goes with this carmine"
        }
        _ => {
            "After `cargo install`, run `carmine setup` once, which builds the driver, the libraries and the \
              emulator. If carmine came in an archive, keep the files of that folder together"
        }
    };
    ensure!(path.exists(), "there is no {}. {remedy}", path.display());
    Ok(path)
}

pub fn check_main_archive() -> Result<()> {
    let shipped =
        manifest::FILES.iter().filter(|it| it.archive == Archive::Main && it.path().is_some());
    shipped.filter(|&&it| it != manifest::EXECUTABLE).try_for_each(|file| locate(file).map(drop))
}

/// `carmine setup`, which builds all other files from the source that this command was built from.
pub fn set_up() -> Result<()> {
    if check_main_archive().is_ok() {
        println!("There is nothing to do: the libraries are in {}", folder()?.display());
        return Ok(());
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    ensure!(
        source.exists(),
        "the source of this carmine is no longer in {}: run `cargo install --force` again, and then this command",
        source.display()
    );
    let built = tempfile::TempDir::with_prefix("carmine-setup-")?;
    let mut cargo = Command::new("cargo");
    cargo.args(["xtask", "complete"]).arg(env::current_exe()?);
    let status = cargo.current_dir(source).env("CARGO_TARGET_DIR", built.path()).status();
    ensure!(
        status.context("cannot run cargo")?.success(),
        "the build has failed, for the reason above"
    );
    Ok(())
}
