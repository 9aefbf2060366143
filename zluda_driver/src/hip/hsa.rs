//! The one call that goes past HIP, to the HSA runtime below it on Linux.
//!
//! HIP 7 checks a `hipMemSetAccess` against the sizes of the first mappings in the reserved range,
//! wherever the call starts. So it refuses a later mapping of another size, and it has nothing else to
//! do but pass the call on.

use std::ffi::c_void;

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

/// HSA has CUDA's numbers for the `flags`.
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
