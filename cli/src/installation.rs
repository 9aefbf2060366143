//! Finds the shipped files, which lie in the folder of this executable.

use std::{env, path::PathBuf};

use anyhow::{Context, Result, ensure};
use manifest::{Archive, File};

pub fn driver() -> Result<PathBuf> {
    locate(&manifest::DRIVER)
}

/// The full path of a shipped file. If the file is missing, the error says how to get it.
pub fn locate(file: &File) -> Result<PathBuf> {
    let place = file.path().context("that file is not shipped for this platform")?;
    let path = env::current_exe()?.with_file_name(place);
    let archive = match file.archive {
        Archive::Emulator => "the emulator's archive too",
        _ => "an archive",
    };
    ensure!(
        path.exists(),
        "there is no {}. `cargo install` gives only `check` and `compile`: unpack {archive}, or \
         run `cargo xtask build` in a clone and use target/dist, and keep that folder together",
        path.display()
    );
    Ok(path)
}
