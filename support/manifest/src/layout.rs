//! How the command and the libraries find each other.
//!
//! An archive keeps all files in one folder. `pip` and `cargo install` put the command among the other programs of
//! a prefix, and the libraries then lie in that prefix's `lib/carmine`.

use std::path::{Path, PathBuf};

use crate::{DRIVER, EXECUTABLE, File};

/// The libraries' folder, from the top of a prefix.
pub const LIBRARIES: &str = "lib/carmine";

/// Where an environment of Python has its commands.
const COMMANDS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The folder with the libraries that belong to this command. It may not exist.
pub fn libraries_for(executable: &Path) -> PathBuf {
    let driver = beside(executable, DRIVER);
    match executable.ancestors().nth(2) {
        Some(prefix) if !driver.exists() => prefix.join(PathBuf::from_iter(Path::new(LIBRARIES))),
        _ => driver.parent().unwrap_or(&driver).into(),
    }
}

/// The command that belongs to this library. It may not exist.
pub fn executable_for(library: &Path) -> PathBuf {
    let executable = beside(library, EXECUTABLE);
    // Python calls the folder `Lib` on Windows.
    let folder = PathBuf::from(library.with_file_name("").as_os_str().to_ascii_lowercase());
    match library.ancestors().nth(3) {
        Some(prefix) if folder.ends_with(LIBRARIES) && !executable.exists() => {
            prefix.join(COMMANDS).join(name(EXECUTABLE))
        }
        _ => executable,
    }
}

fn beside(path: &Path, file: File) -> PathBuf {
    path.with_file_name(name(file))
}

fn name(file: File) -> &'static str {
    file.names().expect("every platform has the command and the driver").installed
}
