//! The types, constants and error names of CUDA's driver API, generated from NVIDIA's headers.
//!
//! [`entry_points!`] lists every function that NVIDIA's driver exports. It calls the macro that it is
//! given with one row for each revision of each function, sorted by name and then by version:
//!
//! | Row | Meaning |
//! |---|---|
//! | `cuMemAlloc 3020 cuMemAlloc_v2;` | From CUDA 3.2, `cuMemAlloc` is exported as `cuMemAlloc_v2`. |
//! | `cuMemcpy 7000 cuMemcpy cuMemcpy_ptds;` | The last name is the form for the per-thread default stream. |

#![no_std]

mod entry_points;
#[allow(nonstandard_style, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated;

pub use generated::*;
