//! The HIP layer: finds and loads AMD's HIP at run time, and wraps its objects in types that free
//! them when dropped. HIP's raw pointers and result codes stop here.

/// Calls a HIP function, and turns its result into ours.
macro_rules! call {
    ($function:ident $arguments:tt) => {
        $crate::hip::check(stringify!($function), $crate::hip::library().$function $arguments)
    };
}

mod code;
mod gpu;
mod image;
mod memory;
mod sharing;
mod stream;
mod texel_format;

use std::{error::Error as _, ffi::CStr, path::PathBuf, sync::OnceLock};

use cuda_types::*;
use hip_runtime_sys::*;
use libloading::Library;

use crate::base::{Error, Result, platform, settings};

pub use code::{Arguments, Code};
pub use gpu::Gpu;
pub use image::{Array, Extent, Sampling, Side, Texels, View};
pub use memory::{Memory, Rows, Value, advise};
pub use sharing::{Addresses, IpcHandle, Mapping, Physical};
pub use stream::{Event, Stream};
pub use texel_format::{Format, Number};

static HIP: OnceLock<Hip> = OnceLock::new();

/// The errors of HIP that have an exact counterpart in CUDA. The numbers cannot just be passed on,
/// since some that are equal mean different things.
const ERRORS: &[(hipError_t, CUresult)] = &[
    (hipErrorInvalidValue, CUDA_ERROR_INVALID_VALUE),
    (hipErrorInvalidConfiguration, CUDA_ERROR_INVALID_VALUE),
    (hipErrorInvalidPitchValue, CUDA_ERROR_INVALID_VALUE),
    (hipErrorInvalidDevicePointer, CUDA_ERROR_INVALID_VALUE),
    (hipErrorOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY),
    (hipErrorDeinitialized, CUDA_ERROR_DEINITIALIZED),
    (hipErrorNoDevice, CUDA_ERROR_NO_DEVICE),
    (hipErrorUnsupportedLimit, CUDA_ERROR_UNSUPPORTED_LIMIT),
    (hipErrorOperatingSystem, CUDA_ERROR_OPERATING_SYSTEM),
    (hipErrorInvalidHandle, CUDA_ERROR_INVALID_HANDLE),
    (hipErrorNotReady, CUDA_ERROR_NOT_READY),
    (hipErrorIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS),
    (hipErrorLaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
    (hipErrorLaunchTimeOut, CUDA_ERROR_LAUNCH_TIMEOUT),
    (hipErrorLaunchFailure, CUDA_ERROR_LAUNCH_FAILED),
    (hipErrorHostMemoryAlreadyRegistered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED),
    (hipErrorPeerAccessAlreadyEnabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED),
    (hipErrorCooperativeLaunchTooLarge, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE),
    (hipErrorInvalidContext, CUDA_ERROR_INVALID_CONTEXT),
];

/// The places to look for HIP: the library that the user chose, or else the usual ones.
pub fn places(chosen: Option<PathBuf>) -> Vec<PathBuf> {
    let names = platform::HIP_NAMES.map(PathBuf::from);
    let installed = platform::hip_folder().map(|folder| names.each_ref().map(|it| folder.join(it)));
    chosen.map_or_else(
        || names.into_iter().chain(installed.into_iter().flatten()).collect(),
        |it| vec![it],
    )
}

/// The version and the file of the loaded HIP.
pub fn describe() -> Option<String> {
    let path = platform::library_path(HIP.get()?.hipInit as _).unwrap_or_default();
    let (major, minor) = version();
    Some(format!("{major}.{minor}, {}", path.display()))
}

/// Loads HIP. Unless the user chose a library, this prefers one that the process holds already,
/// because two versions in one process crash.
pub fn load(chosen: Option<PathBuf>) -> Result {
    let mut held = platform::HIP_NAMES.into_iter().filter(|_| chosen.is_none());
    let library = match held.find_map(platform::loaded_library) {
        Some(library) => library,
        None => open(&places(chosen))?,
    };
    // SAFETY: a library that has all these functions is a HIP 6 or later.
    let hip = unsafe { Hip::from_library(library) }.map_err(|error| missing(&[error]))?;
    HIP.get_or_init(|| hip);
    Ok(())
}

fn open(candidates: &[PathBuf]) -> Result<Library> {
    let mut errors = Vec::new();
    for path in candidates {
        // SAFETY: HIP's initialisers ask nothing of the process.
        match unsafe { Library::new(path) } {
            Ok(library) => return Ok(library),
            Err(error) => errors.push(error),
        }
    }
    Err(missing(&errors))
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

fn library() -> &'static Hip {
    HIP.get().expect("no call reaches HIP before cuInit has loaded it")
}

/// Its major and minor number.
fn version() -> (i32, i32) {
    // SAFETY: the version has a place to go.
    let version = output(|to| unsafe { call!(hipRuntimeGetVersion(to)) }).unwrap_or(0);
    (version / 10_000_000, version / 100_000 % 100)
}

fn check(function: &str, result: hipError_t) -> Result {
    if result == hipSuccess {
        return Ok(());
    }
    // SAFETY: HIP has a static name for every value.
    let name = unsafe { CStr::from_ptr(library().hipGetErrorName(result)) }.to_string_lossy();
    let message = format_args!("HIP's {function} returned {name}");
    tracing::debug!("{message}");
    Err(match ERRORS.iter().find(|row| row.0 == result) {
        Some(&(_, code)) => code.into(),
        None => Error::new(CUDA_ERROR_UNKNOWN, message),
    })
}

/// Prints an error from a destructor, which has no caller to return it to.
fn report(result: Result) {
    if let Err(error) = result {
        error.report();
    }
}

/// Calls a function that returns its value through a pointer.
fn output<T: Default>(call: impl FnOnce(*mut T) -> Result) -> Result<T> {
    let mut value = T::default();
    call(&raw mut value)?;
    Ok(value)
}
