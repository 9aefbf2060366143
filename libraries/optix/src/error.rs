//! OptiX's result codes, and the log that says more about them.

use std::{
    cell::Cell,
    ffi::{CStr, CString, c_char, c_void},
    fmt::Display,
};

use c_api::OutArray;
use cuda_types::CUDA_ERROR_OUT_OF_MEMORY;
use optix_types::*;

use crate::InOut;

/// The level of the log for errors that a program can recover from.
const ERROR_LEVEL: u32 = 2;

pub struct Error {
    code: OptixResult,
    message: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

/// A context's log callback.
#[derive(Clone, Copy, Default)]
pub struct Listener {
    pub function: OptixLogCallback,
    pub data: usize,
    pub level: u32,
}

thread_local! {
    /// The listener of the context that the running call is about, from when the call has looked that context up.
    static LISTENER: Cell<Listener> = Cell::default();
}

pub fn forget_listener() -> Result {
    LISTENER.take();
    Ok(())
}

impl Listener {
    pub fn hear_this_call(self) {
        LISTENER.set(self);
    }
}

impl Error {
    pub fn new(code: OptixResult, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(what: impl Display) -> Self {
        Self::new(OPTIX_ERROR_INVALID_VALUE, format_args!("OptiX was given {what}"))
    }

    pub fn unsupported(what: impl Display) -> Self {
        Self::new(OPTIX_ERROR_NOT_SUPPORTED, format_args!("{what} is not supported"))
    }
}

/// Fails with `OPTIX_ERROR_INVALID_VALUE` unless the condition holds.
pub fn valid(condition: bool, otherwise: impl Display) -> Result {
    if condition { Ok(()) } else { Err(Error::invalid(otherwise)) }
}

pub fn aligned(address: u64, alignment: u64, name: &str) -> Result {
    valid(address != 0, format_args!("a null {name}"))?;
    valid(
        address.is_multiple_of(alignment),
        format_args!("a {name} that is not aligned to {alignment} bytes"),
    )
}

/// Runs a call that also gives its message to the caller's `logString`.
pub fn with_log(
    log: OutArray<c_char, Error>,
    size: InOut<usize>,
    call: impl FnOnce() -> Result,
) -> Result {
    let result = call();
    let message = result.as_ref().err().map_or("", |error| &error.message);
    if log.set_text(message).is_ok() {
        size.set_optional(message.len() + 1);
    }
    result
}

impl From<OptixResult> for Error {
    fn from(code: OptixResult) -> Self {
        match code {
            OPTIX_ERROR_INVALID_VALUE => {
                Self::invalid("a null pointer, or a handle that is not valid")
            }
            _ => Self::new(code, describe(code)[1].to_string_lossy()),
        }
    }
}

impl From<kernels::Error> for Error {
    fn from(error: kernels::Error) -> Self {
        let code = match &error {
            kernels::Error::Driver(it) if it.code == CUDA_ERROR_OUT_OF_MEMORY => {
                OPTIX_ERROR_DEVICE_OUT_OF_MEMORY
            }
            kernels::Error::NoDriver(_) => OPTIX_ERROR_CUDA_NOT_INITIALIZED,
            _ => OPTIX_ERROR_CUDA_ERROR,
        };
        Self::new(code, format_args!("in OptiX, {error}"))
    }
}

impl c_api::ApiError for Error {
    type Status = OptixResult;

    const SUCCESS: OptixResult = OPTIX_SUCCESS;
    const BAD_POINTER: OptixResult = OPTIX_ERROR_INVALID_VALUE;
    const PANICKED: OptixResult = OPTIX_ERROR_INTERNAL_ERROR;

    fn not_served(function: &str) -> Self {
        Self::unsupported(function)
    }

    /// What Carmine lacks is also printed, because few programs show their log to their users.
    fn into_reported_status(self) -> OptixResult {
        let Listener { function, data, level } = LISTENER.take();
        let callback = function.filter(|_| level >= ERROR_LEVEL);
        if callback.is_none() || self.code == OPTIX_ERROR_NOT_SUPPORTED {
            c_api::print_once(&self.message);
        }
        if let Some(callback) = callback {
            let message =
                CString::new(self.message.replace('\0', " ")).expect("it has no zero byte");
            // SAFETY: the program has given this function and its data for this purpose.
            unsafe {
                callback(ERROR_LEVEL, c"ERROR".as_ptr(), message.as_ptr(), data as *mut c_void)
            };
        }
        self.code
    }

    fn trace(call: impl Display, code: OptixResult) {
        log::trace!(target: "optix", "{call} = {}", describe(code)[0].to_string_lossy());
    }
}

macro_rules! results {
    ($($name:ident $meaning:literal,)*) => {
        /// A code's name and its meaning.
        pub fn describe(code: OptixResult) -> [&'static CStr; 2] {
            let name = |text: &'static str| CStr::from_bytes_with_nul(text.as_bytes()).unwrap_or_default();
            match code {
                $($name => [name(concat!(stringify!($name), "\0")), $meaning],)*
                _ => [c"Unknown OptixResult code"; 2],
            }
        }
    };
}

results! {
    OPTIX_SUCCESS c"Success",
    OPTIX_ERROR_INVALID_VALUE c"An argument is not valid",
    OPTIX_ERROR_HOST_OUT_OF_MEMORY c"The host is out of memory",
    OPTIX_ERROR_INVALID_OPERATION c"The operation is not valid",
    OPTIX_ERROR_FILE_IO_ERROR c"A file could not be read or written",
    OPTIX_ERROR_INVALID_FILE_FORMAT c"A file has the wrong format",
    OPTIX_ERROR_DISK_CACHE_INVALID_PATH c"The path of the cache is not valid",
    OPTIX_ERROR_DISK_CACHE_PERMISSION_ERROR c"The cache may not be written",
    OPTIX_ERROR_DISK_CACHE_DATABASE_ERROR c"The database of the cache has failed",
    OPTIX_ERROR_DISK_CACHE_INVALID_DATA c"The cache is damaged",
    OPTIX_ERROR_LAUNCH_FAILURE c"The launch has failed",
    OPTIX_ERROR_INVALID_DEVICE_CONTEXT c"The OptiX context is not valid",
    OPTIX_ERROR_CUDA_NOT_INITIALIZED c"CUDA is not initialised",
    OPTIX_ERROR_VALIDATION_FAILURE c"Validation has found a fault",
    OPTIX_ERROR_INVALID_INPUT c"The module is not valid",
    OPTIX_ERROR_INVALID_LAUNCH_PARAMETER c"The variable for the launch parameters is not valid",
    OPTIX_ERROR_INVALID_PAYLOAD_ACCESS c"A program uses a payload value that it may not",
    OPTIX_ERROR_INVALID_ATTRIBUTE_ACCESS c"A program uses an attribute that it may not",
    OPTIX_ERROR_INVALID_FUNCTION_USE c"A program calls a function that it may not",
    OPTIX_ERROR_INVALID_FUNCTION_ARGUMENTS c"A program has the wrong parameters",
    OPTIX_ERROR_PIPELINE_OUT_OF_CONSTANT_MEMORY c"The pipeline has too much constant memory",
    OPTIX_ERROR_PIPELINE_LINK_ERROR c"The pipeline could not be linked",
    OPTIX_ERROR_ILLEGAL_DURING_TASK_EXECUTE c"This may not be called while a task runs",
    OPTIX_ERROR_CREATION_CANCELED c"The creation was cancelled",
    OPTIX_ERROR_INTERNAL_COMPILER_ERROR c"The compiler has failed",
    OPTIX_ERROR_DENOISER_MODEL_NOT_SET c"The denoiser has no model",
    OPTIX_ERROR_DENOISER_NOT_INITIALIZED c"The denoiser is not set up",
    OPTIX_ERROR_NOT_COMPATIBLE c"The structure was built for something else",
    OPTIX_ERROR_PAYLOAD_TYPE_MISMATCH c"The payload types do not match",
    OPTIX_ERROR_PAYLOAD_TYPE_RESOLUTION_FAILED c"No single payload type fits",
    OPTIX_ERROR_PAYLOAD_TYPE_ID_INVALID c"The payload type does not exist",
    OPTIX_ERROR_NOT_SUPPORTED c"Carmine does not support this",
    OPTIX_ERROR_UNSUPPORTED_ABI_VERSION c"Carmine does not support this version of OptiX",
    OPTIX_ERROR_FUNCTION_TABLE_SIZE_MISMATCH c"The table of functions has the wrong size",
    OPTIX_ERROR_INVALID_ENTRY_FUNCTION_OPTIONS c"The options for the table of functions are not valid",
    OPTIX_ERROR_LIBRARY_NOT_FOUND c"The library was not found",
    OPTIX_ERROR_ENTRY_SYMBOL_NOT_FOUND c"The library's entry point was not found",
    OPTIX_ERROR_LIBRARY_UNLOAD_FAILURE c"The library could not be unloaded",
    OPTIX_ERROR_DEVICE_OUT_OF_MEMORY c"The GPU is out of memory",
    OPTIX_ERROR_INVALID_POINTER c"A pointer is not valid",
    OPTIX_ERROR_SYMBOL_NOT_FOUND c"The pipeline has no such variable",
    OPTIX_ERROR_CUDA_ERROR c"A call to CUDA has failed",
    OPTIX_ERROR_INTERNAL_ERROR c"Carmine has a bug",
    OPTIX_ERROR_UNKNOWN c"The cause is not known",
}
