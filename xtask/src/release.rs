//! Builds the last release from the repository's history, for the checks and the benchmarks that need it.

use std::{fs, path::PathBuf, process::Command};

use anyhow::Result;

use crate::shell::{cargo, root, run, target};

const COMMIT: &str = "cd38232";

/// Returns the release's own `dist` folder. Cargo has nothing to do if it has been built before.
pub fn build() -> Result<PathBuf> {
    let folder = target().join(COMMIT);
    let (archive, built) = (folder.join("source.tar"), folder.join("target"));
    fs::create_dir_all(&folder)?;
    run(Command::new("git").current_dir(root()).args(["archive", COMMIT, "-o"]).arg(&archive))?;
    run(Command::new("tar").current_dir(&folder).arg("-xf").arg(&archive))?;
    run(cargo("xtask").arg("build").current_dir(&folder).env("CARGO_TARGET_DIR", &built))?;
    Ok(built.join("dist"))
}
