//! What the driver tells `carmine doctor` about HIP and the GPUs.
//!
//! The driver exports only CUDA's names, so this goes through a table of `cuGetExportTable`. The
//! table is private to one build of Carmine.

use std::ffi::c_char;

use serde::{Deserialize, Serialize};

pub const TABLE: u128 = u128::from_be_bytes(*b"Carmine's set-up");

#[repr(C)]
pub struct Table {
    pub size: usize,
    /// Starts the driver without printing, and writes a [`Setup`] as JSON to a buffer of the given
    /// size.
    pub describe: unsafe extern "system" fn(*mut c_char, usize) -> u32,
}

#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The places in which the driver looks for HIP, in order.
    pub places: Vec<String>,
    /// The version and the file of the HIP that it loaded.
    pub hip: Option<String>,
    pub gpus: Vec<Gpu>,
    /// Why `cuInit` fails.
    pub fault: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    pub architecture: String,
}
