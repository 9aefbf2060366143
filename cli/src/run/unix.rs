//! The launcher on Linux. It names the manifest's libraries in the dynamic loader's environment
//! variables, which child processes inherit, and then replaces itself with the program.

use std::{
    env,
    ffi::OsStr,
    fs, io,
    os::unix::{
        fs::{MetadataExt, symlink},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use manifest::{Archive, Injection};

use super::EMULATED_GPUS_SETTING;
use crate::installation::Installation;

/// The dynamic loader splits its lists of paths at these bytes, or expands them. It has no quoting.
const LOADER_SYNTAX: &[u8] = b" :;$";

pub fn command(name: &OsStr) -> Command {
    Command::new(name)
}

/// Replaces this process with the program, or returns the reason that the program did not start.
pub fn start(
    command: &mut Command,
    installation: &Installation,
    gpus: Option<&[String]>,
) -> Result<io::Error> {
    let plain_folder = plain_name(installation.folder())?;
    let (mut preloads, mut auditors) = (Vec::new(), Vec::new());
    let is_used = |file: &&manifest::File| file.archive != Archive::Emulator || gpus.is_some();
    for file in manifest::FILES.iter().filter(is_used) {
        let (Some(injection), Some(place)) = (file.injection, file.path()) else { continue };
        // The audit library loads these, and only if the program asks for one.
        if injection == Injection::Substitute {
            continue;
        }
        // The loader would only warn of a missing file, and start the program without it.
        installation.locate(file)?;
        let path = plain_folder.join(place);
        match injection {
            Injection::Preload => preloads.push(path),
            Injection::Audit => auditors.push(path),
            // The user may want another HIP on top of the emulator.
            Injection::Setting(name) if env::var_os(name).is_some_and(|it| !it.is_empty()) => {}
            Injection::Setting(name) => _ = command.env(name, path),
            other => bail!("the launcher cannot inject {} by {other:?}", path.display()),
        }
    }
    command.envs(gpus.map(|gpus| (EMULATED_GPUS_SETTING, gpus.join(","))));
    // A preloaded library answers to its soname, before any RPATH or system folder is searched.
    add_to_list(command, "LD_PRELOAD", &preloads, Place::Last)?;
    add_to_list(command, "LD_AUDIT", &auditors, Place::Last)?;
    // The address sanitiser refuses to start behind a preloaded library, which might replace `malloc`. Ours do not.
    add_to_list(command, "ASAN_OPTIONS", &["verify_asan_link_order=0"], Place::First)?;
    // The program finds `nvidia-smi` there. Without a `PATH` it has a default one, which must stay.
    if manifest::replaces_libraries() && env::var_os("PATH").is_some() {
        add_to_list(command, "PATH", &[&plain_folder], Place::First)?;
    }
    // A program that opens a library by the name of a link, rather than by its soname, looks here.
    add_to_list(command, "LD_LIBRARY_PATH", &[&plain_folder], Place::First)?;
    Ok(command.exec())
}

/// Where our entries go in a list that the user may have set too.
enum Place {
    First,
    /// The user's own preloads stay ahead, because sanitisers and tracers must come first.
    Last,
}

/// Adds our entries to an environment variable whose entries are separated by colons.
fn add_to_list(
    command: &mut Command,
    variable: &str,
    ours: &[impl AsRef<OsStr>],
    place: Place,
) -> Result<()> {
    let ours = env::join_paths(ours)?;
    let theirs = env::var_os(variable).filter(|theirs| !theirs.is_empty());
    let list = match (theirs, place) {
        (None, _) => ours,
        (Some(theirs), Place::First) => [ours, theirs].join(OsStr::new(":")),
        (Some(theirs), Place::Last) => [theirs, ours].join(OsStr::new(":")),
    };
    command.env(variable, list);
    Ok(())
}

/// A name for `folder` that the loader can read: its own, or else a link in /tmp. The link stays,
/// since the program's children may outlive it.
fn plain_name(folder: &Path) -> Result<PathBuf> {
    let bytes = folder.as_os_str().as_encoded_bytes();
    if !bytes.iter().any(|byte| LOADER_SYNTAX.contains(byte)) {
        return Ok(folder.into());
    }
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    let link =
        PathBuf::from(format!("/tmp/carmine-{user}-{}", &blake3::hash(bytes).to_hex()[..16]));
    let failure = || {
        format!(
            "the loader cannot take the path {}, and {} cannot be made a link to it; move the \
             folder to a path without spaces, colons, semicolons or dollar signs",
            folder.display(),
            link.display()
        )
    };
    match symlink(folder, &link) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        made => made.with_context(failure)?,
    }
    // Only its owner can replace a link in /tmp, so one of ours cannot be redirected after this check.
    let is_ours = link.symlink_metadata()?.uid() == user;
    ensure!(is_ours && fs::read_link(&link).is_ok_and(|target| target == folder), failure());
    Ok(link)
}
