//! The parts of this crate that depend on the operating system: starting and ending a compile worker, the
//! channel between it and the driver, and the ownership of cache files. Both modules have the same items.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;
