//! The parts of this crate that depend on the operating system: the channel between the driver and a
//! compile worker, and the ownership of cache files. Both modules have the same items.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;
