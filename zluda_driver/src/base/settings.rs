//! The settings that the driver reads from environment variables.

use std::{env, path::PathBuf};

use cuda_types::*;

use super::{Error, Result};

pub const HIP_LIBRARY: &str = "CARMINE_HIP_LIBRARY";
const OPENGL_SHARING: &str = "CARMINE_OPENGL_SHARING";
const RUNTIME_REPORTS_SLABS: &str = "CARMINE_RUNTIME_REPORTS_SLABS";

pub struct Settings {
    /// The compute capability to report: 86 for 8.6.
    pub compute_capability: u32,
    pub launch_blocking: bool,
    pub eager_loading: bool,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            compute_capability: manifest::compute_capability()
                .map_err(|message| Error::new(CUDA_ERROR_INVALID_VALUE, message))?,
            launch_blocking: text("CUDA_LAUNCH_BLOCKING").is_some_and(|text| text != "0"),
            eager_loading: text("CUDA_MODULE_LOADING").is_some_and(|text| text == "EAGER"),
        })
    }
}

pub fn hip_library() -> Option<PathBuf> {
    env::var_os(HIP_LIBRARY).filter(|path| !path.is_empty()).map(Into::into)
}

/// Whether CUDA's runtime is told of the shared memory beyond LDS.
pub fn runtime_reports_slabs() -> bool {
    text(RUNTIME_REPORTS_SLABS).is_some_and(|text| text != "0")
}

/// Whether an OpenGL buffer may be shared, and not copied.
pub fn shares_with_opengl() -> bool {
    text(OPENGL_SHARING).is_none_or(|text| text != "0")
}

fn text(name: &str) -> Option<String> {
    env::var_os(name).filter(|text| !text.is_empty()).map(|text| text.to_string_lossy().into())
}
