//! The launcher on Windows. It loads the hooks into itself, and they then get Carmine's libraries into each process
//! that it starts, as they do for the program's own children.

use std::{
    env,
    ffi::{OsStr, OsString},
    io, iter,
    path::{Path, PathBuf},
    process::{self, Command},
};

use anyhow::{Context, Result, ensure};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

use crate::installation::Installation;

/// Finds a program as the command prompt does: in the current folder first, and with any extension in `PATHEXT`.
pub fn command(name: &OsStr) -> Command {
    let found = path_with_first(".".into())
        .ok()
        .and_then(|path| which::which_in(name, Some(path), env::current_dir().ok()?).ok());
    Command::new(found.as_deref().map_or(name, Path::as_os_str))
}

/// Runs the program and exits as it did, or gives the reason that it did not start.
pub fn start(
    command: &mut Command,
    installation: &Installation,
    gpus: Option<&[String]>,
) -> Result<io::Error> {
    ensure!(gpus.is_none(), "the emulator runs only on Linux");
    // The loader would end the program for a missing file, with an error code that does not name the file.
    installation.check_main_archive()?;
    if manifest::replaces_libraries() {
        // The program finds `nvidia-smi.exe` there.
        command.env("PATH", path_with_first(installation.folder().into())?);
    }
    // Ctrl-C reaches both processes. The launcher ignores it, so that the program decides what it does.
    unsafe extern "system" fn ignore(_: u32) -> i32 {
        1
    }
    let hooks = installation.locate(&manifest::HOOKS)?;
    // SAFETY: the handler touches no state. The library is ours, and stays loaded until the process exits.
    let _hooks = unsafe {
        SetConsoleCtrlHandler(Some(ignore), 1);
        let library = libloading::Library::new(&hooks);
        std::mem::ManuallyDrop::new(
            library.with_context(|| format!("cannot load {}", hooks.display()))?,
        )
    };
    match command.status() {
        // An `ExitCode` has room for only eight of the 32 bits.
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => Ok(error),
    }
}

fn path_with_first(folder: PathBuf) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(iter::once(folder).chain(env::split_paths(&path)))?)
}
