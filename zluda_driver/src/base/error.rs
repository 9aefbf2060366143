//! The driver's error type: a result code for the program, and often a message for its user.

use std::{
    ffi::{CStr, CString},
    fmt::Display,
    sync::{Arc, LazyLock},
};

use compile_service::FailureKind;
use cuda_types::*;

use super::error_log;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug, Clone)]
pub struct Error {
    pub code: CUresult,
    /// The cause, where the code alone would leave the user guessing.
    pub message: Option<Arc<str>>,
}

impl Error {
    pub fn new(code: CUresult, message: impl Display) -> Self {
        Self { code, message: Some(message.to_string().into()) }
    }

    pub fn unsupported(what: impl Display) -> Self {
        Self::new(CUDA_ERROR_NOT_SUPPORTED, format_args!("{what} is not supported"))
    }

    /// Logs the message, and prints it unless the same one was printed before.
    pub fn report(&self) {
        if let Some(message) = &self.message {
            error_log::add(message);
            c_api::print_once(message);
        }
    }
}

impl c_api::ApiError for Error {
    type Status = CUresult;

    const SUCCESS: CUresult = CUDA_SUCCESS;
    const BAD_POINTER: CUresult = CUDA_ERROR_INVALID_VALUE;
    const PANICKED: CUresult = CUDA_ERROR_UNKNOWN;

    fn not_served(function: &str) -> Self {
        Self::unsupported(function)
    }

    fn into_reported_status(self) -> CUresult {
        self.report();
        self.code
    }

    fn trace(call: impl Display, code: CUresult) {
        // The target lets `CARMINE_LOG` select the calls alone.
        const TARGET: &str = "zluda_driver::api";
        tracing::trace!(target: TARGET, "{call} = {}", name(code).unwrap_or(c"?").to_string_lossy());
    }
}

impl From<CUresult> for Error {
    fn from(code: CUresult) -> Self {
        Self { code, message: None }
    }
}

impl From<fatbin::Error> for Error {
    fn from(error: fatbin::Error) -> Self {
        let code = match error {
            fatbin::Error::Invalid(_) => CUDA_ERROR_INVALID_IMAGE,
            fatbin::Error::NoPtx { .. } => CUDA_ERROR_NO_BINARY_FOR_GPU,
        };
        Self::new(code, error)
    }
}

impl From<compile_service::Failure> for Error {
    fn from(failure: compile_service::Failure) -> Self {
        let code = match failure.kind() {
            FailureKind::InvalidPtx => CUDA_ERROR_INVALID_PTX,
            FailureKind::Untranslatable => CUDA_ERROR_NOT_SUPPORTED,
            FailureKind::UnsupportedGpu => CUDA_ERROR_NO_BINARY_FOR_GPU,
            FailureKind::Exceeds(_) => CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            FailureKind::OutOfMemory => CUDA_ERROR_OUT_OF_MEMORY,
            // The input is not at fault, and this is CUDA's only code that blames the compiler.
            _ => CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
        };
        Self::new(code, failure)
    }
}

/// Fails with `code` unless `condition` holds.
pub fn require(condition: bool, code: CUresult) -> Result {
    if condition { Ok(()) } else { Err(code.into()) }
}

/// Fails with `CUDA_ERROR_INVALID_VALUE` unless `condition` holds.
pub fn valid(condition: bool) -> Result {
    require(condition, CUDA_ERROR_INVALID_VALUE)
}

/// The codes whose names do not say enough.
const DESCRIPTIONS: &[(CUresult, &CStr)] = &[
    (CUDA_SUCCESS, c"the call succeeded"),
    (CUDA_ERROR_INVALID_VALUE, c"an argument is out of range"),
    (CUDA_ERROR_NOT_INITIALIZED, c"cuInit has not succeeded in this process"),
    (CUDA_ERROR_DEINITIALIZED, c"the process is exiting"),
    (CUDA_ERROR_NO_DEVICE, c"there is no usable AMD GPU, or no HIP"),
    (CUDA_ERROR_INVALID_DEVICE, c"no device has that number"),
    (CUDA_ERROR_INVALID_IMAGE, c"the image is not a readable fatbin, cubin or PTX text"),
    (CUDA_ERROR_INVALID_CONTEXT, c"no context is current, or the handle is not a context's"),
    (CUDA_ERROR_NO_BINARY_FOR_GPU, c"the image holds no code that can run on this GPU"),
    (CUDA_ERROR_INVALID_PTX, c"the PTX is not valid"),
    (CUDA_ERROR_JIT_COMPILER_NOT_FOUND, c"Carmine's compiler is missing or failed"),
    (CUDA_ERROR_INVALID_HANDLE, c"the handle is stale, or of another kind or context"),
    (CUDA_ERROR_NOT_FOUND, c"nothing has that name or address"),
    (CUDA_ERROR_NOT_READY, c"the work has not finished yet"),
    (CUDA_ERROR_CONTEXT_IS_DESTROYED, c"the context was destroyed, or is not retained"),
    (CUDA_ERROR_NOT_SUPPORTED, c"Carmine does not support this"),
    (CUDA_ERROR_UNKNOWN, c"an unexpected failure"),
];

fn find(table: &[(CUresult, &'static CStr)], code: CUresult) -> Option<&'static CStr> {
    table.iter().find(|row| row.0 == code).map(|row| row.1)
}

pub fn name(code: CUresult) -> Option<&'static CStr> {
    find(ERROR_NAMES, code)
}

pub fn description(code: CUresult) -> Option<&'static CStr> {
    static NAMES_IN_WORDS: LazyLock<Vec<CString>> = LazyLock::new(|| {
        let words = |name: &CStr| {
            name.to_string_lossy().replace("CUDA_ERROR_", "").replace('_', " ").to_lowercase()
        };
        ERROR_NAMES.iter().map(|row| CString::new(words(row.1)).unwrap_or_default()).collect()
    });
    let index = ERROR_NAMES.iter().position(|row| row.0 == code)?;
    find(DESCRIPTIONS, code).or_else(|| Some(&NAMES_IN_WORDS[index]))
}
