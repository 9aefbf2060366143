//! The doctor's checks of the machine itself: the operating system, permission to use the GPU's
//! device files, and other CUDA drivers that a program might load instead of Carmine's.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, bail, ensure};

use crate::installation;

const DRIVER: &str = manifest::DRIVER.names().expect("every platform has a driver").installed;

/// The versions of the operating system, of Linux, and of an amdgpu driver that is not Linux's own.
pub fn system() -> String {
    let parts = [("Linux", "/proc/sys/kernel/osrelease"), ("amdgpu", "/sys/module/amdgpu/version")];
    let version =
        |(name, path)| Some(format!(", {name} {}", fs::read_to_string(path).ok()?.trim()));
    let system = os_info::get();
    let others: String = parts.into_iter().filter_map(version).collect();
    format!("{} {}{others}", system.os_type(), system.version())
}

/// Checks that this user can open the device files of Linux's amdgpu driver. `devices` is /dev.
pub fn access(devices: &Path) -> Result<String> {
    let kfd = devices.join("kfd");
    let nodes = fs::read_dir(devices.join("dri")).into_iter().flatten().flatten();
    let renderers = nodes.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"renderD"));
    for path in [kfd.clone()].into_iter().chain(renderers.map(|it| it.path())) {
        let Err(error) = File::options().read(true).write(true).open(&path) else { continue };
        let remedy = match error.kind() {
            io::ErrorKind::NotFound => {
                "the amdgpu kernel driver has found no GPU; in a container, pass in /dev/kfd and /dev/dri"
            }
            io::ErrorKind::PermissionDenied => {
                "run `sudo usermod --append --groups render,video $USER`, and log in again"
            }
            _ => "`dmesg` may tell what the amdgpu kernel driver lacks",
        };
        bail!("cannot open {}: {error}; {remedy}", path.display());
    }
    Ok(format!("{} can be used", kfd.display()))
}

/// Fails if there are other CUDA drivers that a program would find without `carmine run`.
pub fn other_drivers() -> Result<String> {
    let folders = match env::var_os("SystemRoot").filter(|_| cfg!(windows)) {
        Some(windows) => Path::new(&windows).join("System32").into(),
        None => env::var_os("LD_LIBRARY_PATH").unwrap_or_default(),
    };
    let listing =
        cfg!(unix).then(|| Command::new("/sbin/ldconfig").arg("-p").output().ok()).flatten();
    let listing = listing.map_or_else(String::new, |it| String::from_utf8_lossy(&it.stdout).into());
    let installed = listing.lines().filter_map(|line| line.split_once(" => "));
    let installed =
        installed.map(|(_, path)| PathBuf::from(path)).filter(|it| it.ends_with(DRIVER));

    let ours = installation::driver().ok().and_then(|path| path.canonicalize().ok());
    let is_other = |path: &PathBuf| path.canonicalize().is_ok_and(|it| Some(it) != ours);
    let all = env::split_paths(&folders).map(|folder| folder.join(DRIVER)).chain(installed);
    let others: Vec<_> = all.filter(is_other).map(|path| path.display().to_string()).collect();
    ensure!(
        others.is_empty(),
        "there is {}; start programs with `carmine run`, which puts ours first",
        others.join(" and ")
    );
    Ok("none".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn access_needs_the_compute_device_and_the_render_nodes() {
        let devices = tempfile::tempdir().unwrap();
        let outcome = || access(devices.path()).unwrap_or_else(|error| error.to_string());
        assert!(outcome().contains("in a container"));
        fs::write(devices.path().join("kfd"), "").unwrap();
        assert!(outcome().ends_with("kfd can be used"));
        fs::create_dir_all(devices.path().join("dri/renderD128")).unwrap();
        assert!(outcome().starts_with("cannot open") && outcome().contains("renderD128"));
    }
}
