//! Fetches newer versions of AMD's libraries from Debian's sid and experimental, without root.
//!
//! apt gets sources, lists and a status of its own, so the system stays as it is. It finds nothing installed,
//! and so fetches the C library and the loader too. Those versions move on, and so cannot be pinned.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::shell::{run, target};

pub const ARCHIVE: &str = "http://deb.debian.org/debian";

const SOURCE: &str = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]";

/// A package, and the HIP that comes with it.
pub struct Package {
    name: &'static str,
    suite: &'static str,
    hip: &'static str,
}

pub const HIP_7: Package =
    Package { name: "libamdhip64-7", suite: "experimental", hip: "libamdhip64.so.7" };
pub const HIP_6_4: Package =
    Package { name: "libamdhip64-6", suite: "sid", hip: "libamdhip64.so.6" };
pub const ROCBLAS: Package = Package { name: "librocblas5", ..HIP_7 };
pub const ROCFFT: Package = Package { name: "librocfft0", ..HIP_7 };
pub const RCCL: Package = Package { name: "librccl1", ..HIP_7 };

impl Package {
    /// Unpacks it with all that it needs, unless that has been done. Returns the path of its HIP.
    pub fn fetch(&self) -> Result<PathBuf> {
        let folder = target().join("conformance").join(self.name);
        toolchain::fill_once(&folder, |root| {
            let download =
                ["install", "--download-only", "--no-install-recommends", "--target-release"];
            let arguments = [&download[..], &[self.suite, self.name]].concat();
            unpack(&arguments, &folder.with_extension("apt"), root)?;
            // LLVM ignores the program's search path, and looks for its libraries in `$ORIGIN/../lib`.
            run(Command::new("ln").args(["-sfn", "x86_64-linux-gnu"]).arg(root.join("usr/lib/lib")))
        })?;
        let hip = folder.join("usr/lib/x86_64-linux-gnu").join(self.hip);
        eprintln!("Testing on {}", hip.canonicalize()?.display());
        Ok(hip)
    }
}

/// Unpacks these packages of sid's, without those that they depend on.
pub fn unpack_alone(names: &[&str], root: &Path) -> Result<()> {
    let download = [&["download", "--target-release", "sid"], names].concat();
    unpack(&download, &root.with_extension("apt"), root)
}

/// Unpacks what `apt-get` downloads when it is given these arguments. It keeps its state in `work` meanwhile.
fn unpack(arguments: &[&str], work: &Path, root: &Path) -> Result<()> {
    for folder in ["lists/partial", "cache/archives/partial", "none"] {
        fs::create_dir_all(work.join(folder))?;
    }
    fs::write(work.join("status"), "")?;
    let sources = ["sid", "experimental"].map(|suite| format!("{SOURCE} {ARCHIVE} {suite} main\n"));
    fs::write(work.join("sources.list"), sources.concat())?;
    let places = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "none"),
        ("State", "."),
        ("State::Status", "status"),
        ("Cache", "cache"),
    ];
    let archives = work.join("cache/archives");
    for arguments in [&["update"], arguments] {
        let mut apt = Command::new("apt-get");
        apt.args(places.map(|(key, path)| format!("-oDir::{key}={}", work.join(path).display())));
        run(apt.args(["-qq", "-oDebug::NoLocking=true"]).args(arguments).current_dir(&archives))
            .context(
                "this needs apt-get and debian-archive-keyring, and reaches Debian's archive",
            )?;
    }
    for entry in fs::read_dir(archives)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "deb") {
            run(Command::new("dpkg-deb").arg("--extract").arg(path).arg(root))?;
        }
    }
    Ok(fs::remove_dir_all(work)?)
}
