//! The types and constants of the HSA runtime interface, generated from AMD's headers.
//!
//! HSA is the layer under HIP that talks to the GPU. The emulator implements it.

#![no_std]

#[allow(nonstandard_style, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated;

pub use generated::*;
