//! The third-party tools and libraries that Carmine is built and tested with, and where they are
//! kept.
//!
//! They come in bundles. A bundle is a set of conda-forge packages, pinned in `pins/`, that is
//! unpacked into one folder. `xtask` fetches the bundles, and build scripts and tests find them
//! here.

use std::{
    env,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

/// Names an installed LLVM 22, with lld, to use in place of [`LLVM`].
pub const LLVM_PREFIX_SETTING: &str = "CARMINE_LLVM_PREFIX";

/// The arguments of `cargo run` for the program that fetches the bundles named after them.
pub const FETCHER: [&str; 3] = ["--package=xtask", "--all-features", "--bin=fetch"];

/// The folder in a bundle's that has the licence files of each package.
pub const LICENCES: &str = "licences";

/// conda-forge packages that are unpacked into one folder.
#[derive(Clone, Copy)]
pub struct Bundle {
    pub name: &'static str,
    pub title: &'static str,
    pub licence: &'static str,
    /// A line for each package: its path in the channel, then its SHA-256. If the path ends in `*`, the channel's
    /// index gives the rest of the name and the SHA-256.
    pins: &'static str,
}

/// LLVM and lld as static libraries, for the system that this runs on.
pub const LLVM: Bundle = Bundle {
    name: "llvm",
    title: "LLVM 22 and lld",
    licence: "Apache-2.0 with LLVM exceptions",
    pins: match cfg!(windows) {
        true => include_str!("../pins/llvm-msvc.txt"),
        false => include_str!("../pins/llvm.txt"),
    },
};

/// AMD's HIP and hipRTC, with the libraries that they need.
pub const HIP: Bundle = Bundle {
    name: "hip",
    title: "AMD's HIP 6.3",
    licence: "MIT; the libraries that it needs have their own open-source licences",
    pins: include_str!("../pins/hip.txt"),
};

/// NVIDIA's toolkit, for the demo and the tests only.
pub const CUDA: Bundle = Bundle {
    name: "cuda",
    title: "NVIDIA's CUDA Toolkit 13.2",
    licence: "NVIDIA's CUDA Toolkit End User License Agreement, which is not open source \
              and applies to your use of it: https://docs.nvidia.com/cuda/eula/",
    pins: include_str!("../pins/cuda.txt"),
};

/// The headers and link stubs of the libraries that Carmine replaces, for the tests and the bindings.
pub const LIBRARY_HEADERS: Bundle = Bundle {
    name: "headers",
    title: "the headers of NVIDIA's libraries",
    licence: CUDA.licence,
    pins: include_str!("../pins/headers.txt"),
};

pub const CUDA_12: Bundle = Bundle {
    name: "cuda12",
    title: "NVIDIA's CUDA Toolkit 12.9",
    licence: CUDA.licence,
    pins: include_str!("../pins/cuda12.txt"),
};

/// Other compilers that write PTX.
pub const PRODUCERS: Bundle = Bundle {
    name: "producers",
    title: "clang 22, LDC 1.42 and Rust 1.95",
    licence: "Apache-2.0 with LLVM exceptions, BSD-3-Clause, MIT and other open-source licences",
    pins: include_str!("../pins/producers.txt"),
};

/// Programs whose PTX we compile.
pub const CORPUS: Bundle = Bundle {
    name: "corpus",
    title: "the CUDA builds of llama.cpp and GROMACS",
    licence: "MIT and LGPL-2.1-or-later",
    pins: include_str!("../pins/corpus.txt"),
};

/// GROMACS as a program to run, with the libraries that it loads.
pub const GROMACS: Bundle = Bundle {
    name: "gromacs",
    title: "the CUDA build of GROMACS",
    licence: "LGPL-2.1-or-later, GPL-2.0-or-later, and GPL-3.0 with the GCC exception",
    pins: include_str!("../pins/gromacs.txt"),
};

/// The baseline for building acceleration structures.
pub const EMBREE: Bundle = Bundle {
    name: "embree",
    title: "Embree",
    licence: "Apache-2.0, and the licences of the libraries that it loads",
    pins: include_str!("../pins/embree.txt"),
};

/// llama.cpp as a library to run, with the libraries that it loads.
pub const LLAMA_CPP: Bundle = Bundle {
    name: "llama",
    title: "the CUDA build of llama.cpp",
    licence: "MIT, GPL-3.0 with the GCC exception, and for cuBLAS and the runtime NVIDIA's own, \
              which is not open source: https://docs.nvidia.com/cuda/eula/",
    pins: include_str!("../pins/llama.txt"),
};

/// Compiles ggml's own HIP port, which is the baseline for llama.cpp.
pub const HIP_CLANG: Bundle = Bundle {
    name: "hip-clang",
    title: "clang 22 and AMD's device libraries",
    licence: "Apache-2.0 with LLVM exceptions, NCSA and other open-source licences",
    pins: include_str!("../pins/hip-clang.txt"),
};

/// A package manager that runs `nvidia-smi` to learn the version of CUDA.
pub const MICROMAMBA: Bundle = Bundle {
    name: "micromamba",
    title: "micromamba 2.9",
    licence: "BSD-3-Clause, MIT and OpenSSL",
    pins: include_str!("../pins/micromamba.txt"),
};

/// For checking and building the Windows code on Linux. It suits only that version of Rust.
pub const RUST_FOR_WINDOWS: Bundle = Bundle {
    name: "windows",
    title: "Rust 1.95's standard library for Windows",
    licence: "MIT or Apache-2.0",
    pins: include_str!("../pins/windows.txt"),
};

/// Starts programs under wine as most users do, from a virtual environment.
pub const PYTHON_FOR_WINDOWS: Bundle = Bundle {
    name: "python-windows",
    title: "Python 3.12 for Windows",
    licence: "Python-2.0, MIT and Zlib",
    pins: include_str!("../pins/python-windows.txt"),
};

/// The linter for the tests that are in Python.
pub const RUFF: Bundle =
    Bundle { name: "ruff", title: "ruff", licence: "MIT", pins: include_str!("../pins/ruff.txt") };

/// What the demo needs.
pub const BUNDLES: [Bundle; 3] = [LLVM, HIP, CUDA];

/// What only some commands need.
pub const OTHER_BUNDLES: &[Bundle] = &[
    LIBRARY_HEADERS,
    RUFF,
    CUDA_12,
    PRODUCERS,
    CORPUS,
    EMBREE,
    GROMACS,
    HIP_CLANG,
    LLAMA_CPP,
    MICROMAMBA,
    PYTHON_FOR_WINDOWS,
    RUST_FOR_WINDOWS,
];

impl Bundle {
    /// The path in the channel and the SHA-256 of each package.
    pub fn packages(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.pins.lines().filter_map(|line| line.split_once(' '))
    }

    /// Where the bundle is unpacked, in the user's cache folder. Other pins give another folder,
    /// so checkouts of different versions do not disturb each other.
    pub fn prefix(&self) -> PathBuf {
        cached(self.name, self.pins)
    }
}

/// The folder for something that `recipe` describes.
fn cached(name: &str, recipe: &str) -> PathBuf {
    let home = directories::BaseDirs::new().expect("this account has no home folder");
    let recipe = blake3::hash(recipe.as_bytes()).to_hex();
    home.cache_dir().join("carmine-toolchain").join(format!("{name}-{}", &recipe[..12]))
}

/// Makes a folder, unless it exists. `fill` writes the contents into an empty folder of another name, so that
/// `folder` appears only when it is complete.
pub fn fill_once<E: From<io::Error>>(
    folder: &Path,
    fill: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot create {}: {error}", parent.display()))
        })?;
    }
    // Another clone may be making the same folder. Once it has finished, there is nothing to do.
    let lock = File::create(folder.with_added_extension("lock"))?;
    lock.lock()?;
    if folder.exists() {
        return Ok(());
    }
    let partial = folder.with_added_extension("partial");
    if partial.exists() {
        fs::remove_dir_all(&partial)?;
    }
    fs::create_dir(&partial)?;
    fill(&partial)?;
    Ok(fs::rename(partial, folder)?)
}

/// The LLVM to link: the one that the user names, or else the pinned one.
pub fn llvm_prefix() -> PathBuf {
    let pinned = || if cfg!(windows) { LLVM.prefix().join("Library") } else { LLVM.prefix() };
    env::var_os(LLVM_PREFIX_SETTING).map_or_else(pinned, PathBuf::from)
}

/// The version of LLVM that `xtask` cross-builds for MinGW.
pub const LLVM_FOR_MINGW_VERSION: &str = "22.1.8";

/// Where that build is kept.
pub fn llvm_for_mingw() -> PathBuf {
    cached(&format!("llvm-{LLVM_FOR_MINGW_VERSION}-mingw"), include_str!("../llvm-for-mingw.cmake"))
}
