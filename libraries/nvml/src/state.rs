//! The count of initialisations, the list of GPUs, and their handles.

use std::path::PathBuf;

use c_api::Handle;
use gpu_monitor::{Gpu, Machine};
use nvml_types::*;
use parking_lot::Mutex;

use crate::error::{Error, Result, require};

struct State {
    users: u64,
    /// It outlives the last shutdown, since some programs initialise NVML around every call.
    machine: Option<&'static Machine>,
}

static STATE: Mutex<State> = Mutex::new(State { users: 0, machine: None });

/// A handle is this plus the GPU's index, so that null and small numbers are invalid.
const FIRST_HANDLE: u64 = 0x4e << 56;

pub type Device = Handle<Gpu>;

/// The folder of this library, which also holds the driver and `nvidia-smi`.
pub fn folder() -> Result<PathBuf> {
    let mut path = c_api::library_path(folder as _).map_err(|error| {
        Error::new(NVML_ERROR_LIBRARY_NOT_FOUND, format!("NVML cannot find its own file: {error}"))
    })?;
    path.pop();
    Ok(path)
}

pub fn initialise(needs_gpus: bool) -> Result {
    // The lock is not held during the survey, since a fork of the program would inherit it locked.
    let known = STATE.lock().machine.filter(|machine| !machine.gpus.is_empty());
    let machine = match known {
        Some(machine) => machine,
        None => {
            let machine = Machine::survey(&folder()?)
                .map_err(|error| Error::new(NVML_ERROR_DRIVER_NOT_LOADED, error))?;
            // The driver has said why it finds no GPU.
            require(!(needs_gpus && machine.gpus.is_empty()), NVML_ERROR_DRIVER_NOT_LOADED)?;
            Box::leak(Box::new(machine))
        }
    };
    let mut state = STATE.lock();
    *state = State { users: state.users + 1, machine: Some(machine) };
    Ok(())
}

/// As `nvml.h` says, it is no error to shut down more often than NVML was initialised.
pub fn shut_down() -> Result {
    let mut state = STATE.lock();
    state.users = state.users.saturating_sub(1);
    require(state.machine.is_some(), NVML_ERROR_UNINITIALIZED)
}

pub fn machine() -> Result<&'static Machine> {
    let state = STATE.lock();
    state.machine.filter(|_| state.users > 0).ok_or(NVML_ERROR_UNINITIALIZED.into())
}

pub fn gpu(device: Device) -> Result<&'static Gpu> {
    let index = device.bits().wrapping_sub(FIRST_HANDLE);
    machine()?.gpus.get(index as usize).ok_or(NVML_ERROR_INVALID_ARGUMENT.into())
}

pub fn handle(gpu: &Gpu) -> Device {
    Handle::from_bits(FIRST_HANDLE + gpu.index as u64)
}
