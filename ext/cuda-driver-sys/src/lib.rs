//! The functions of CUDA's driver API that Carmine calls as a client, generated from `cuda.h`.
//!
//! [`Cuda`] is a table that is filled from a library at run time. An older driver may lack a
//! function, so each entry holds either the function or the error of looking it up. Use the table
//! through the crate `driver_client`.

#[allow(nonstandard_style, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated;

pub use generated::*;
