//! The few calls that go past HIP, to the HSA runtime below it on Linux.

use std::{ffi::c_void, ptr};

use cuda_types::*;
use hsa_types::*;
use libloading::Library;

use super::Gpu;
use crate::base::{Error, Result, platform};

type Visit = extern "C" fn(hsa_agent_t, &mut Vec<hsa_agent_t>) -> hsa_status_t;
type Iterate = unsafe extern "C" fn(Visit, &mut Vec<hsa_agent_t>) -> hsa_status_t;
type GetInfo = unsafe extern "C" fn(hsa_agent_t, u32, &mut u32) -> hsa_status_t;
type SetAccess = unsafe extern "C" fn(
    *mut c_void,
    usize,
    *const hsa_amd_memory_access_desc_t,
    usize,
) -> hsa_status_t;
type CreateSignal = unsafe extern "C" fn(i64, u32, *const hsa_agent_t, &mut u64) -> hsa_status_t;
type AddHandler =
    unsafe extern "C" fn(u64, hsa_signal_condition_t, i64, Handler, usize) -> hsa_status_t;

/// A signal handler, which returns whether it wants to be called again.
pub type Handler = extern "C" fn(i64, usize) -> bool;

/// Has the thread that runs HIP's signal handlers call this one, after those that are due now.
pub fn after_due_handlers(handler: Handler) -> Option<()> {
    let (library, mut signal) = (platform::loaded_library(platform::HSA_NAME?)?, 0);
    // SAFETY: these are the functions' signatures, and a signal needs no list of consumers.
    unsafe {
        let create = library.get::<CreateSignal>(b"hsa_signal_create").ok()?;
        let add = library.get::<AddHandler>(b"hsa_amd_signal_async_handler").ok()?;
        (create(0, 0, ptr::null(), &mut signal) == HSA_STATUS_SUCCESS
            && add(signal, HSA_SIGNAL_CONDITION_EQ, 0, handler, 0) == HSA_STATUS_SUCCESS)
            .then_some(())
    }
}

/// HIP 7 checks a `hipMemSetAccess` against the sizes of the first mappings in the reserved range,
/// wherever the call starts. So it refuses a later mapping of another size, and it has nothing else to
/// do but pass the call on. HSA has CUDA's numbers for the `flags`.
pub fn set_access(start: u64, size: usize, gpu: &Gpu, flags: u32) -> Result {
    let attempt = || {
        let library = platform::loaded_library(platform::HSA_NAME?)?;
        let describe =
            |agent_handle| hsa_amd_memory_access_desc_t { permissions: flags, agent_handle };
        let list: Vec<_> = agents_of(&library, gpu)?.into_iter().map(describe).collect();
        // SAFETY: this is the function's signature, and the list has that length.
        let status = unsafe {
            let set = library.get::<SetAccess>(b"hsa_amd_vmem_set_access").ok()?;
            set(start as _, size, list.as_ptr(), list.len())
        };
        (status == HSA_STATUS_SUCCESS && !list.is_empty()).then_some(())
    };
    let message = "neither HIP nor its HSA runtime gives the GPU access to this mapping";
    attempt().ok_or_else(|| Error::new(CUDA_ERROR_UNKNOWN, message))
}

/// The agents at the GPU's PCI address. There are several if the GPU is partitioned.
fn agents_of(library: &Library, gpu: &Gpu) -> Option<Vec<hsa_agent_t>> {
    extern "C" fn collect(agent: hsa_agent_t, all: &mut Vec<hsa_agent_t>) -> hsa_status_t {
        all.push(agent);
        HSA_STATUS_SUCCESS
    }
    let (mut agents, hip) = (Vec::new(), &gpu.properties);
    // SAFETY: these are the functions' signatures, and each of the attributes has 32 bits.
    unsafe {
        library.get::<Iterate>(b"hsa_iterate_agents").ok()?(collect, &mut agents);
        let get_info = library.get::<GetInfo>(b"hsa_agent_get_info").ok()?;
        agents.retain(|&agent| {
            let info = |attribute| {
                let mut value = 0;
                (get_info(agent, attribute, &mut value) == HSA_STATUS_SUCCESS).then_some(value)
            };
            let slot = (hip.pciBusID << 5 | hip.pciDeviceID).cast_unsigned();
            info(HSA_AGENT_INFO_DEVICE) == Some(HSA_DEVICE_TYPE_GPU)
                && info(HSA_AMD_AGENT_INFO_DOMAIN) == Some(hip.pciDomainID.cast_unsigned())
                && info(HSA_AMD_AGENT_INFO_BDFID).is_some_and(|it| (it & 0xffff) >> 3 == slot)
        });
    }
    Some(agents)
}
