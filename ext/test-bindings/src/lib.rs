//! Tables of the functions that tests call in AMD's libraries, generated from the headers.
//!
//! The driver's own table of HIP is in `hip-runtime-sys`. It fails to load if HIP lacks one of its
//! functions, so functions that only tests need are kept out of it.

#![allow(nonstandard_style, clippy::all, clippy::undocumented_unsafe_blocks)]

pub mod hip;
pub mod hiprtc;
pub mod hsa;
pub mod llvm;
