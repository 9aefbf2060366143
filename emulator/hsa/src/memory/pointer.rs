//! `hsa_amd_pointer_info`, which reports the allocation, owner and kind of memory that an address
//! belongs to.

use std::ptr;

use hsa_types::*;

use super::{Allocation, lock, pool::POOLED};
use crate::{
    agent::Agent,
    boundary::{INVALID_ARGUMENT, require, status},
    report,
};

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(
    address: usize,
    info: Option<&mut hsa_amd_pointer_info_t>,
    allocate_agent_list: Option<extern "C" fn()>,
) -> hsa_status_t {
    status(|| {
        let info = info.ok_or(INVALID_ARGUMENT)?;
        require(info.size as usize >= size_of_val(info), INVALID_ARGUMENT)?;
        if allocate_agent_list.is_some() {
            return Err(report::unsupported("listing the agents that reach a pointer"));
        }
        let lock = lock::covering(address).and_then(Allocation::containing);
        let Some(allocation) = Allocation::containing(address).or(lock) else {
            info.type_ = HSA_EXT_POINTER_TYPE_UNKNOWN;
            return Ok(());
        };
        let pool = POOLED.get(allocation.start as u64).map(|pooled| pooled.pool);
        let is_locked = pool.is_err() && lock::covering(allocation.host).is_some();
        let host_reaches = is_locked || allocation.start == allocation.host;
        *info = hsa_amd_pointer_info_t {
            size: size_of_val(info) as u32,
            type_: if is_locked { HSA_EXT_POINTER_TYPE_LOCKED } else { HSA_EXT_POINTER_TYPE_HSA },
            agentBaseAddress: allocation.start as _,
            hostBaseAddress: if host_reaches { allocation.host as _ } else { ptr::null_mut() },
            sizeInBytes: allocation.len,
            userData: ptr::null_mut(),
            agentOwner: pool.map_or(Agent::Cpu, |pool| pool.owner).handle(),
            global_flags: pool.map_or(0, |pool| pool.flags),
        };
        Ok(())
    })
}
