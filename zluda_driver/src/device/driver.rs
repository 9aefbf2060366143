//! The driver's process-wide state: what `cuInit` sets up, and how it ends at exit or in a forked
//! child.

use std::sync::{
    OnceLock,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use compile_service::Compiler;
use cuda_types::*;

use super::{Device, streams, surroundings, visibility};
use crate::{
    base::{
        Error, Result, platform, require,
        settings::{self, Settings},
    },
    hip,
};

/// CUDA 13.5. Some clients hand over PTX only to a driver as new as their own toolkit.
pub const VERSION: i32 = 13050;

static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();

/// The error that every call returns once HIP cannot be used any more, or zero until then.
static ENDED: AtomicU32 = AtomicU32::new(0);

pub struct Driver {
    pub settings: Settings,
    pub compiler: Compiler,
    pub devices: Vec<Device>,
}

impl Driver {
    /// Starts the driver, or repeats the outcome of the first attempt.
    pub fn initialise() -> Result {
        check_not_ended()?;
        DRIVER.get_or_init(Self::start).as_ref().map(drop).map_err(Clone::clone)
    }

    pub fn get() -> Result<&'static Self> {
        check_not_ended()?;
        match DRIVER.get() {
            Some(Ok(driver)) => Ok(driver),
            _ => Err(CUDA_ERROR_NOT_INITIALIZED.into()),
        }
    }

    fn start() -> Result<Self> {
        let settings = Settings::from_environment()?;
        surroundings::check()?;
        let gpus =
            visibility::gpus(|| hip::load(settings::hip_library()).and_then(|()| hip::Gpu::all()))
                .and_then(|gpus| if gpus.is_empty() { Err(no_gpu()) } else { Ok(gpus) })
                .map_err(surroundings::blame_address_space)?;
        let own_path = platform::library_path(Self::start as _).map_err(|error| {
            let message = format!("the driver cannot find its own folder: {error}");
            Error::new(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, message)
        })?;

        // HIP's own destructors run after this handler.
        extern "C" fn exiting() {
            let is_forked = ENDED.swap(CUDA_ERROR_DEINITIALIZED.0, Relaxed) != 0;
            // Windows has ended HIP's threads by now, perhaps with its locks held.
            if cfg!(unix) && !is_forked {
                hip::prepare_exit(&streams::of_all_contexts());
            }
        }
        // A forked child has none of HIP's threads, and a call into HIP would wait for them for
        // ever.
        extern "C" fn forked() {
            ENDED.store(CUDA_ERROR_NOT_INITIALIZED.0, Relaxed);
        }
        platform::at_exit(exiting);
        platform::in_forked_child(forked);

        Ok(Self {
            settings,
            compiler: Compiler::new(manifest::layout::executable_for(&own_path)),
            devices: (0..).zip(gpus).map(|(ordinal, gpu)| Device::new(ordinal, gpu)).collect(),
        })
    }
}

fn check_not_ended() -> Result {
    let code = CUresult(ENDED.load(Relaxed));
    require(code == CUDA_SUCCESS, code)
}

fn no_gpu() -> Error {
    let advice = match visibility::setting() {
        Some((name, list)) => format!(" among those that {name}=\"{list}\" leaves visible"),
        None => {
            "; `carmine doctor` looks for the cause, and `carmine run --emulate` needs none".into()
        }
    };
    Error::new(CUDA_ERROR_NO_DEVICE, format!("HIP finds no AMD GPU{advice}"))
}
