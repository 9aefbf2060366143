//! Calls the emulator's HSA functions directly, for the cases that HIP cannot be made to produce.

use std::{ffi::c_void, sync::LazyLock};

use hsa_types::{HSA_STATUS_SUCCESS, hsa_agent_t, hsa_status_t};
use test_bindings::hsa::Functions;

use super::hip::emulator_path;

pub static EMULATOR: LazyLock<Functions> = LazyLock::new(|| {
    // SAFETY: it is our own library, whose initialisers are sound, and it implements HSA's header.
    unsafe { Functions::new(emulator_path()) }.unwrap()
});

/// Calls an HSA function, and returns its status or its value.
macro_rules! try_hsa {
    ($name:ident $arguments:tt) => {{
        // SAFETY: the tests pass live handles, and memory of the sizes that they state.
        unsafe { $crate::support::hsa::EMULATOR.$name $arguments }
    }};
}

/// Calls an HSA function that must succeed.
macro_rules! hsa {
    ($name:ident $arguments:tt) => {
        assert_eq!($crate::support::hsa::try_hsa!($name $arguments), hsa_types::HSA_STATUS_SUCCESS, stringify!($name))
    };
}

pub(crate) use {hsa, try_hsa};

/// The last agent, which is a GPU.
pub fn gpu() -> hsa_agent_t {
    unsafe extern "C" fn keep(agent: hsa_agent_t, last: *mut c_void) -> hsa_status_t {
        // SAFETY: the pointer is to `gpu` below.
        unsafe { last.cast::<hsa_agent_t>().write(agent) };
        HSA_STATUS_SUCCESS
    }
    let mut gpu = hsa_agent_t::default();
    hsa!(hsa_init());
    hsa!(hsa_iterate_agents(Some(keep), (&raw mut gpu).cast()));
    gpu
}
