//! All that depends on the operating system.

#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

pub use own::*;

pub enum Output {
    Standard,
    Error,
}
