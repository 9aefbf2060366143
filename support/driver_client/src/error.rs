//! The error of a call to the driver.

use std::{error, fmt};

use cuda_types::{CUresult, ERROR_NAMES};

/// A call to the driver that did not return `CUDA_SUCCESS`.
///
/// It displays as, for example, `cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY`.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The name that the driver exports the function under.
    pub function: &'static str,
    pub code: CUresult,
    /// The compiler's diagnostics if a module failed to load, and otherwise empty.
    pub log: String,
}

impl Error {
    pub(crate) fn new(function: &'static str, code: CUresult) -> Self {
        Self { function, code, log: String::new() }
    }

    /// CUDA's name for the code. A driver that is newer than our headers may return a code that has
    /// none.
    pub fn name(&self) -> Option<&'static str> {
        let (_, name) = ERROR_NAMES.iter().find(|(code, _)| *code == self.code)?;
        name.to_str().ok()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => write!(formatter, "{} failed with {name}", self.function)?,
            None => write!(formatter, "{} failed with error {}", self.function, self.code.0)?,
        }
        if self.log.is_empty() { Ok(()) } else { write!(formatter, "\n{}", self.log) }
    }
}

/// The derived form would show the code as a number, and the log on one line.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl error::Error for Error {}
