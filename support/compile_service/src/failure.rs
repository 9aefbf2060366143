//! The error of a request to the compiler: a kind for programs, and a message for people.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Why there is no module summary or no code object.
///
/// It displays as a complete message that is ready to print, and may take several lines. A failure
/// that arises in a compile worker reaches the driver with its kind and message unchanged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Failure {
    kind: FailureKind,
    message: String,
}

/// The class of a [`Failure`], from which the driver chooses CUDA's error code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FailureKind {
    /// The module is not valid PTX, or has no kernel of the name that was asked for.
    InvalidPtx,
    /// The module is valid, but the kernel reaches something that Carmine cannot translate.
    Untranslatable,
    /// The compiler does not support the GPU that was named.
    UnsupportedGpu,
    /// The kernel needs more of a resource than the GPU has.
    Exceeds(Resource),
    /// The compiler's executable is absent, cannot be started, or belongs to another build.
    CompilerMissing,
    /// The compiler crashed or reported an internal error. The input is not at fault.
    CompilerFailed,
    /// The compiler gave no answer within the time that `CARMINE_COMPILE_TIMEOUT` allows.
    TimedOut,
    /// A temporary file, or a file in `CARMINE_DUMP_DIR`, cannot be written.
    Io,
    /// The compiler needed more memory than `CARMINE_COMPILE_MEMORY` allows.
    OutOfMemory,
}

/// A resource of the GPU that limits which kernels can be compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Resource {
    /// The shared memory (LDS) of a block.
    SharedMemory,
    /// The stack (scratch) of a thread.
    Stack,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn kind(&self) -> FailureKind {
        self.kind
    }
}
