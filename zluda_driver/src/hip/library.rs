//! Finds AMD's HIP and loads it. A machine may have several versions, of which only one knows its GPU.

use std::{
    error::Error as _,
    ffi::{c_int, c_uint},
    mem,
    path::PathBuf,
    sync::OnceLock,
};

use cuda_types::CUDA_ERROR_NO_DEVICE;
use hip_runtime_sys::*;
use libloading::Library;

use super::output;
use crate::base::{Error, Result, platform, settings};

/// The first version that gives a thread more than 16 KiB of stack, which is 6.4.1.
const LARGE_STACKS: i32 = 60_443_483;

static HIP: OnceLock<Hip> = OnceLock::new();

pub fn library() -> &'static Hip {
    HIP.get().expect("no call reaches HIP before cuInit has loaded it")
}

/// The places to look for HIP: the library that the user chose, or else the usual ones.
pub fn places(chosen: Option<PathBuf>) -> Vec<PathBuf> {
    chosen.map_or_else(|| usual_places(&platform::HIP_NAMES), |it| vec![it])
}

fn usual_places(names: &[&str]) -> Vec<PathBuf> {
    let folder = platform::hip_folder();
    let installed = folder.iter().flat_map(|folder| names.iter().map(|it| folder.join(it)));
    names.iter().map(PathBuf::from).chain(installed).collect()
}

/// The version and the file of the loaded HIP.
pub fn describe() -> Option<String> {
    let path = platform::library_path(HIP.get()?.hipInit as _).unwrap_or_default();
    let (major, minor) = version();
    Some(format!("{major}.{minor}.{}, {}", version_number() % 100_000, path.display()))
}

/// The address of `hipInit`, which tells this HIP from any other in the process.
pub fn address() -> usize {
    library().hipInit as usize
}

/// Whether the program has loaded HIP itself, and so may have started it.
pub fn is_held() -> bool {
    platform::HIP_NAMES.into_iter().any(|name| platform::loaded_library(name).is_some())
}

/// Loads HIP. Unless the user chose a library, this prefers one that the process holds already,
/// because two versions that both drive a GPU crash the process.
pub fn load(chosen: Option<PathBuf>) -> Result {
    let mut held = platform::HIP_NAMES.into_iter().filter(|_| chosen.is_none());
    let hip = match held.find_map(platform::loaded_library) {
        Some(library) => bind(library)?,
        None => search(chosen)?,
    };
    HIP.get_or_init(|| hip);
    Ok(())
}

/// The first HIP that sees a GPU, or else the last one that there is.
fn search(chosen: Option<PathBuf>) -> Result<Hip> {
    let (mut errors, mut blind) = (Vec::new(), None);
    for path in places(chosen.clone()) {
        // SAFETY: HIP's initialisers ask nothing of the process.
        match unsafe { Library::new(path) } {
            Ok(library) if sees_a_gpu(&library) => {
                mem::forget(blind);
                return bind(library);
            }
            // A HIP that has started must not be unloaded.
            Ok(library) => mem::forget(blind.replace(library)),
            Err(error) => errors.push(error),
        }
    }
    let has_old_hip = || {
        // SAFETY: as above.
        let opens = |path| unsafe { Library::new(path) }.map(mem::forget).is_ok();
        chosen.is_none() && usual_places(&[platform::OLD_HIP_NAME]).into_iter().any(opens)
    };
    match blind {
        Some(library) => bind(library),
        None if has_old_hip() => Err(too_old()),
        None => Err(missing(&errors)),
    }
}

fn sees_a_gpu(library: &Library) -> bool {
    let mut count = 0;
    // SAFETY: these are the signatures in every version, and the count has a place to go.
    unsafe {
        let start = library.get::<unsafe extern "C" fn(c_uint) -> hipError_t>(b"hipInit");
        let ask =
            library.get::<unsafe extern "C" fn(*mut c_int) -> hipError_t>(b"hipGetDeviceCount");
        start.is_ok_and(|start| start(0) == hipSuccess)
            && ask.is_ok_and(|ask| ask(&mut count) == hipSuccess && count > 0)
    }
}

fn bind(library: Library) -> Result<Hip> {
    // SAFETY: the symbol is not used.
    let has = |name: &str| unsafe { library.get::<*const ()>(name.as_bytes()) }.is_ok();
    // HIP 6 renamed this function, when it changed the structure.
    if has("hipGetDeviceProperties") && !has("hipGetDevicePropertiesR0600") {
        mem::forget(library);
        return Err(too_old());
    }
    // SAFETY: a library that has all these functions is a HIP 6 or later.
    unsafe { Hip::from_library(library) }.map_err(|error| missing(&[error]))
}

fn too_old() -> Error {
    let message = format!(
        "the installed HIP is version 5 or older, and Carmine needs 6 or 7: {}",
        platform::WHERE_TO_GET_HIP
    );
    Error::new(CUDA_ERROR_NO_DEVICE, message)
}

fn missing(errors: &[libloading::Error]) -> Error {
    let reasons: Vec<_> = errors.iter().map(|e| e.source().unwrap_or(e).to_string()).collect();
    let message = format!(
        "AMD's HIP 6 or 7 is missing: install it, name its library in {}, or try \
         `carmine run --emulate` ({})",
        settings::HIP_LIBRARY,
        reasons.join("; ")
    );
    Error::new(CUDA_ERROR_NO_DEVICE, message)
}

fn version_number() -> i32 {
    // SAFETY: the version has a place to go.
    output(|to| unsafe { call!(hipRuntimeGetVersion(to)) }).unwrap_or(0)
}

/// The major and minor version of the loaded HIP.
pub fn version() -> (i32, i32) {
    let version = version_number();
    (version / 10_000_000, version / 100_000 % 100)
}

/// The most stack that HIP gives a thread on any GPU. Older versions accept a higher limit, and ignore it.
pub fn max_stack_bytes() -> usize {
    if version_number() < LARGE_STACKS { 16 << 10 } else { 127 << 10 }
}
