//! The types of HIP 6 and 7 and the functions that the driver calls, generated from AMD's headers.
//!
//! [`Hip`] is a table that is filled from the library at run time, so building needs no ROCm.

#[allow(nonstandard_style, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated;

pub use generated::*;
