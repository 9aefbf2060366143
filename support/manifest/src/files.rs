//! The executable and the libraries in a built Carmine: where each comes from, what it is called,
//! and how `carmine run` gets it into a program.

use std::path::{Path, PathBuf};

/// One shipped file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct File {
    pub origin: Origin,
    /// `None` if the file is not shipped on Linux.
    pub linux: Option<Names>,
    /// `None` if the file is not shipped on Windows.
    pub windows: Option<Names>,
    pub archive: Archive,
    /// `None` if `carmine run` does nothing to have the file loaded.
    pub injection: Option<Injection>,
}

/// What a file is called on one platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Names {
    /// Its name at its origin.
    pub built: &'static str,
    /// Its name in the folder of its archive.
    pub installed: &'static str,
    /// Symbolic links to it, in the same folder.
    pub links: &'static [&'static str],
}

/// Where the build takes a file from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Cargo builds it from the crate of this name.
    Crate(&'static str),
    /// It is copied from the pinned packages of AMD's HIP.
    Hip,
    /// It is a front for [`MATH`]: a library with NVIDIA's name and symbols, each of which only jumps there.
    ///
    /// Each export `carmine_{library}_{name}` of that file becomes the symbol `name`. An export
    /// `carmine_{library}{cuda}_{name}` takes its place for one release of CUDA. As NVIDIA's does, the front
    /// loads the files that it `needs`. If it `has_versions`, each symbol's is the soname.
    #[non_exhaustive]
    Front { library: &'static str, cuda: u32, needs: &'static [&'static str], has_versions: bool },
}

/// A release archive. All archives unpack into one folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Archive {
    /// Everything that a user with an AMD GPU needs.
    Main,
    /// What only `--emulate` uses. `carmine run` injects these files only with that flag.
    Emulator,
}

/// How `carmine run` makes a program load a file. On Windows, each such file becomes an import of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Injection {
    /// The file is loaded before the program starts, so it wins over any other library of its name.
    Preload,
    /// The file is named in `LD_AUDIT`, so it sees each symbol that the dynamic loader binds.
    Audit,
    /// The file's path is put in the environment variable of this name, unless the user has set it.
    Setting(&'static str),
    /// The audit library loads it whenever the program asks for a file of its name, in any folder.
    Substitute,
}

/// The `carmine` command, which is also the driver's compile worker.
pub const EXECUTABLE: File = File {
    origin: Origin::Crate("carmine"),
    linux: unchanged("carmine"),
    windows: unchanged("carmine.exe"),
    archive: Archive::Main,
    injection: None,
};

/// The library through which `carmine run` steers the loader, in the program and in its children.
pub const HOOKS: File = File {
    origin: Origin::Crate("compiler_hooks"),
    linux: renamed("libcompiler_hooks.so", "libcarmine_hooks.so", &[]),
    windows: renamed("compiler_hooks.dll", "carmine_hooks.dll", &[]),
    archive: Archive::Main,
    injection: Some(Injection::Audit),
};

/// The replacement for NVIDIA's driver library.
pub const DRIVER: File = File {
    origin: Origin::Crate("zluda_driver"),
    linux: renamed("libzluda_driver.so", "libcuda.so.1", &["libcuda.so"]),
    windows: renamed("zluda_driver.dll", "nvcuda.dll", &[]),
    archive: Archive::Main,
    injection: Some(Injection::Preload),
};

/// The replacement for NVIDIA's management library.
pub(crate) const NVML: File = File {
    origin: Origin::Crate("nvml"),
    linux: renamed("libnvml.so", "libnvidia-ml.so.1", &["libnvidia-ml.so"]),
    windows: unchanged("nvml.dll"),
    archive: Archive::Main,
    injection: Some(Injection::Substitute),
};

/// The replacement for NVIDIA's ray tracing library.
pub(crate) const OPTIX: File = File {
    origin: Origin::Crate("optix"),
    linux: renamed("liboptix.so", "libnvoptix.so.1", &[]),
    windows: renamed("optix.dll", "nvoptix.dll", &[]),
    archive: Archive::Main,
    injection: Some(Injection::Substitute),
};

/// The replacement for NVIDIA's command of that name, which is also how NVML asks the driver.
pub const NVIDIA_SMI: File = File {
    origin: Origin::Crate("nvidia_smi"),
    linux: unchanged("nvidia-smi"),
    windows: unchanged("nvidia-smi.exe"),
    archive: Archive::Main,
    injection: None,
};

/// The code of all math libraries.
pub const MATH: File = File {
    origin: Origin::Crate("carmine_math"),
    linux: unchanged("libcarmine_math.so"),
    windows: unchanged("carmine_math.dll"),
    archive: Archive::Main,
    injection: None,
};

/// Describes a front. `front!("cufft" 11 in 12)` is version 11 of cuFFT, which CUDA 12 is the last release to have.
///
/// The front for the newest CUDA also has a link without the version. `"cudnn" + "_ops"` names a part of a library
/// that a program may link alone, and that front exports the whole library.
macro_rules! front {
    ($library:literal $(+ $part:literal)? $version:literal in $cuda:literal $(, needs $needs:literal)?) => {{
        let links: &[&str] = if $cuda == NEWEST_CUDA { &[concat!("lib", $library, $($part,)? ".so")] } else { &[] };
        let needs: &[&str] = &[$(concat!("lib", $needs, ".so.", $version))?];
        let soname = concat!("lib", $library, $($part,)? ".so.", $version);
        File {
            origin: Origin::Front { library: $library, cuda: $cuda, needs, has_versions: true },
            linux: renamed(soname, soname, links),
            windows: unchanged(concat!($library, $($part,)? "64_", $version, ".dll")),
            archive: Archive::Main,
            injection: Some(Injection::Substitute),
        }
    }};
}

const NEWEST_CUDA: u32 = 13;

pub(crate) const CUBLAS: File = front!("cublas" 13 in 13, needs "cublasLt");
pub(crate) const CUDNN: File = front!("cudnn" 9 in 13);
pub(crate) const CUFFT: File = front!("cufft" 12 in 13);
pub(crate) const CURAND: File = front!("curand" 10 in 13);
pub(crate) const CUSOLVER: File = front!("cusolver" 12 in 13);
pub(crate) const CUSPARSE: File = front!("cusparse" 12 in 13);

/// Neither NVIDIA nor AMD has it for Windows.
pub(crate) const NCCL: File = File {
    origin: Origin::Front { library: "nccl", cuda: NEWEST_CUDA, needs: &[], has_versions: false },
    windows: None,
    ..front!("nccl" 2 in 13)
};

/// Every shipped file. Files are built and preloaded in this order.
pub const FILES: &[File] = &[
    EXECUTABLE,
    HOOKS,
    DRIVER,
    NVML,
    NVIDIA_SMI,
    OPTIX,
    MATH,
    front!("cublasLt" 11 in 11),
    front!("cublasLt" 12 in 12),
    front!("cublasLt" 13 in 13),
    front!("cublas" 11 in 11, needs "cublasLt"),
    front!("cublas" 12 in 12, needs "cublasLt"),
    CUBLAS,
    front!("cudnn" 8 in 11),
    CUDNN,
    front!("cudnn" + "_graph" 9 in 13),
    front!("cudnn" + "_ops" 9 in 13),
    front!("cudnn" + "_cnn" 9 in 13),
    front!("cudnn" + "_adv" 9 in 13),
    front!("cufft" 10 in 11),
    front!("cufft" 11 in 12),
    CUFFT,
    CURAND,
    front!("cusolver" 11 in 12),
    CUSOLVER,
    front!("cusparse" 11 in 11),
    CUSPARSE,
    NCCL,
    // The bundled HIP needs a newer C++ library than many systems have, and a process uses only
    // the first one that it loads.
    from_hip("libstdc++.so.6", Some(Injection::Preload)),
    File {
        origin: Origin::Crate("emulated_hsa"),
        linux: renamed("libemulated_hsa.so", "libhsa-runtime64.so.1", &[]),
        windows: None,
        archive: Archive::Emulator,
        injection: Some(Injection::Preload),
    },
    from_hip("libamdhip64.so.6", Some(Injection::Setting("CARMINE_HIP_LIBRARY"))),
    // The rest is what HIP loads besides the C library. Each finds the others in its own folder.
    from_hip("libamd_comgr.so.2", None),
    from_hip("libLLVM.so.19.1", None),
    from_hip("libgcc_s.so.1", None),
    from_hip("libiconv.so.2", None),
    from_hip("libicudata.so.78", None),
    from_hip("libicuuc.so.78", None),
    from_hip("libnuma.so.1", None),
    from_hip("libxml2.so.16", None),
    from_hip("libz.so.1", None),
    from_hip("libzstd.so.1", None),
];

const fn renamed(
    built: &'static str,
    installed: &'static str,
    links: &'static [&'static str],
) -> Option<Names> {
    Some(Names { built, installed, links })
}

const fn unchanged(name: &'static str) -> Option<Names> {
    renamed(name, name, &[])
}

const fn from_hip(name: &'static str, injection: Option<Injection>) -> File {
    let (origin, archive) = (Origin::Hip, Archive::Emulator);
    File { origin, linux: unchanged(name), windows: None, archive, injection }
}

impl File {
    /// Its names on the platform that this code runs on, or `None` if it is not shipped there.
    pub const fn names(&self) -> Option<Names> {
        if cfg!(windows) { self.windows } else { self.linux }
    }

    /// Its path from the top of a built Carmine, or `None` if this platform does not have it.
    pub fn path(&self) -> Option<PathBuf> {
        Some(Path::new(self.archive.folder()).join(self.names()?.installed))
    }
}

impl Archive {
    /// The folder that holds its files, from the top of a built Carmine.
    pub const fn folder(self) -> &'static str {
        match self {
            Self::Main => "",
            Self::Emulator => "emulator",
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_files_are_installed_in_one_place() {
        let mut places = HashSet::new();
        for file in FILES {
            assert!(file.linux.or(file.windows).is_some(), "{file:?} is never shipped");
            for (platform, names) in [("Linux", file.linux), ("Windows", file.windows)] {
                let Some(Names { installed, links, .. }) = names else { continue };
                for &name in links.iter().chain([&installed]) {
                    assert!(places.insert((platform, file.archive.folder(), name)), "{name}");
                }
            }
        }
    }

    #[test]
    fn windows_has_no_links_and_no_emulator() {
        for file in FILES {
            let Some(names) = file.windows else { continue };
            assert!(names.links.is_empty() && file.archive == Archive::Main, "{file:?}");
        }
    }
}
