//! Locks memory that the program has allocated itself, so that GPUs can access it. This is what
//! `hipHostRegister` uses.

use std::collections::BTreeMap;

use hsa_types::*;
use parking_lot::Mutex;

use super::{Allocation, Published, mapping, pool::Pool};
use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, Out, require, status},
};

/// The locks that start at each host address.
static LOCKS: Mutex<BTreeMap<usize, Locks>> = Mutex::new(BTreeMap::new());

/// The locks at one address. An unlock names only the address, so locks of different lengths all
/// stay until the last one is released.
#[derive(Default)]
struct Locks {
    count: usize,
    by_len: BTreeMap<usize, Published>,
}

/// The device address at which a lock starts, if one holds this host address.
pub(super) fn covering(host: usize) -> Option<usize> {
    let locks = LOCKS.lock();
    let mut earlier = locks.range(..=host).rev().flat_map(|(_, locks)| locks.by_len.values());
    earlier.find(|lock| host - lock.host < lock.len).map(|lock| lock.start)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_lock_to_pool(
    host: usize,
    len: usize,
    agents: Array<hsa_agent_t>,
    count: u32,
    pool: hsa_amd_memory_pool_t,
    _flags: u32,
    device_address: Out<usize>,
) -> hsa_status_t {
    status(|| {
        require(Pool::of(pool)?.owner.device().is_none(), HSA_STATUS_ERROR_INVALID_MEMORY_POOL)?;
        let is_device_only = Allocation::containing(host).is_some_and(|it| it.start != it.host);
        require(len > 0 && !is_device_only && mapping::is_mapped(host, len), INVALID_ARGUMENT)?;
        let gpus = Device::bits_or_all(&agents, count)?;
        let memory = Allocation::locked(host, len).ok_or(HSA_STATUS_ERROR_OUT_OF_RESOURCES)?;

        let mut all = LOCKS.lock();
        let locks = all.entry(host).or_default();
        locks.count += 1;
        let lock = locks.by_len.entry(len).or_insert_with(|| memory.publish());
        lock.allow(gpus);
        device_address.set(lock.start)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_unlock(host: usize) -> hsa_status_t {
    status(|| {
        let mut all = LOCKS.lock();
        let locks = all.get_mut(&host).ok_or(INVALID_ARGUMENT)?;
        locks.count -= 1;
        if locks.count == 0 {
            all.remove(&host);
        }
        Ok(())
    })
}
