//! Finds the shipped files, and builds those that `cargo install` leaves out.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use manifest::{Archive, File, layout};

/// The folder with the driver and the other libraries that belong to this command.
pub struct Installation {
    folder: PathBuf,
}

impl Installation {
    /// Fails if the folder has no driver, or if its files were built for another `carmine`.
    pub fn find() -> Result<Self> {
        let own = env::current_exe()?;
        let installation = Self { folder: layout::libraries_for(&own) };
        // `setup` leaves a copy of the command beside the libraries that it has built for it.
        let stamp =
            |path: &Path| path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        let copy = stamp(&installation.path(&manifest::EXECUTABLE)?);
        ensure!(
            copy.is_none() || copy == stamp(&own),
            "the libraries in {} belong to another build of carmine: run `carmine setup` to build them again",
            installation.folder.display()
        );
        installation.locate(&manifest::DRIVER)?;
        Ok(installation)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The full path of a shipped file. If the file is missing, the error says how to get it.
    pub fn locate(&self, file: &File) -> Result<PathBuf> {
        let remedy = match file.archive {
            Archive::Emulator => {
                "The emulator has its own archive and its own wheel: install the one that goes with this carmine"
            }
            _ => {
                "After `cargo install`, run `carmine setup` once, which builds the driver, the libraries and the \
                 emulator. If carmine came in an archive, keep the files of that folder together"
            }
        };
        let path = self.path(file)?;
        ensure!(path.exists(), "there is no {}. {remedy}", path.display());
        Ok(path)
    }

    /// Fails if a file is missing that a user with an AMD GPU needs.
    pub fn check_main_archive(&self) -> Result<()> {
        let is_needed = |file: &&File| {
            file.archive == Archive::Main
                && file.names().is_some()
                && **file != manifest::EXECUTABLE
        };
        manifest::FILES.iter().filter(is_needed).try_for_each(|file| self.locate(file).map(drop))
    }

    fn path(&self, file: &File) -> Result<PathBuf> {
        Ok(self.folder.join(file.path().context("that file is not shipped for this platform")?))
    }
}

/// The full path of Carmine's driver.
pub fn driver() -> Result<PathBuf> {
    Installation::find()?.locate(&manifest::DRIVER)
}

/// `carmine setup`, which builds all other files from the source that this command was built from.
pub fn set_up() -> Result<()> {
    if let Ok(installation) = Installation::find()
        && installation.check_main_archive().is_ok()
    {
        println!("There is nothing to do: the libraries are in {}", installation.folder.display());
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
