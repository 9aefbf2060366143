//! The HIP layer: loads AMD's HIP at run time, and wraps its objects in types that free
//! them when dropped. HIP's raw pointers and result codes stop here.

/// Calls a HIP function, and turns its result into ours.
macro_rules! call {
    ($function:ident $arguments:tt) => {
        match $crate::hip::exit::Inside::enter() {
            Ok(_inside) => $crate::hip::check(stringify!($function), $crate::hip::library::library().$function $arguments),
            Err(error) => Err(error),
        }
    };
}

mod code;
mod event;
mod exit;
mod external_memory;
mod gpu;
mod hsa;
mod image;
mod library;
mod memory;
mod recording;
mod release;
mod sharing;
mod stream;
mod texel_format;
mod transfer;

use std::ffi::CStr;

use cuda_types::*;
use hip_runtime_sys::*;

use self::library::{library, version};
use crate::base::{Error, Result};

pub use code::{Arguments, Code, Stack};
pub use event::{Event, EventOptions, destroy_retired_events};
pub use exit::prepare_exit;
pub use external_memory::ExternalMemory;
pub use gpu::Gpu;
pub use image::{Array, Extent, Sampling, Side, Texels, View};
pub use library::{address, describe, is_held, load, max_stack_bytes, places};
pub use memory::{Memory, Word, advise};
pub use recording::Recording;
pub use release::{catch_up, finish_releases, is_release_stuck, release_later};
pub use sharing::{Addresses, IpcHandle, Mapping, Physical};
pub use stream::Stream;
pub use texel_format::{Format, Number};
pub use transfer::{Rows, Value};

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
        None if result == hipErrorNotSupported => Error::new(CUDA_ERROR_NOT_SUPPORTED, message),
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
