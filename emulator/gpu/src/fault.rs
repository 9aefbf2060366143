//! The error that the emulator returns when it refuses to start a kernel, or stops one that is
//! running.

use std::fmt::Display;

/// Names the kernel and the cause and, if the kernel was running, the instruction.
#[derive(Clone, Debug, thiserror::Error)]
#[error("kernel {kernel}: {cause}")]
pub struct Fault {
    kernel: String,
    cause: String,
}

impl Fault {
    pub(crate) fn new(kernel: &str, cause: impl Display) -> Fault {
        // The alternate form prints an error's whole chain of contexts.
        Fault { kernel: kernel.to_owned(), cause: format!("{cause:#}") }
    }
}
