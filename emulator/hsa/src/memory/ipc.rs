//! Shares device memory between processes. The exporting process moves the allocation's bytes into
//! an in-memory file, and the importing process opens that file through `/proc`.

use std::{fs::File, os::fd::AsRawFd, process, sync::Arc};

use hsa_types::*;

use super::{
    Allocation, Published,
    mapping::{Reservation, Shared},
    pool::POOLED,
};
use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, Out, require, status},
    registry::Registry,
};

static ATTACHED: Registry<Published> = Registry::new(INVALID_ARGUMENT);

/// An `hsa_amd_ipc_memory_t`.
#[repr(C)]
struct IpcHandle {
    process: u32,
    file: i32,
    _unused: [u32; 6],
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_ipc_memory_create(
    address: u64,
    len: usize,
    handle: Out<IpcHandle>,
) -> hsa_status_t {
    status(|| {
        let pooled = POOLED.get(address)?;
        require(
            pooled.pool.owner.device().is_some() && len <= pooled.memory.len,
            INVALID_ARGUMENT,
        )?;
        let shared = pooled.shared.get_or_init(|| {
            let shared = Arc::new(Shared::new(pooled.memory.len)?);
            pooled.memory.move_bytes(shared.start(), Arc::clone(&shared));
            Some(shared)
        });
        let file = shared.as_ref().ok_or(HSA_STATUS_ERROR_OUT_OF_RESOURCES)?.file.as_raw_fd();
        handle.set(IpcHandle { process: process::id(), file, _unused: [0; 6] })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_ipc_memory_attach(
    handle: Option<&IpcHandle>,
    len: usize,
    count: u32,
    agents: Array<hsa_agent_t>,
    address: Out<u64>,
) -> hsa_status_t {
    status(|| {
        let IpcHandle { process, file, .. } = handle.ok_or(INVALID_ARGUMENT)?;
        let file =
            File::options().read(true).write(true).open(format!("/proc/{process}/fd/{file}"));
        let bytes =
            file.ok().and_then(Shared::open).filter(|it| len <= it.len).ok_or(INVALID_ARGUMENT)?;
        let addresses = Reservation::new(len).ok_or(HSA_STATUS_ERROR_OUT_OF_RESOURCES)?;
        let gpus = Device::bits_or_all(&agents, count)?;
        let memory = Allocation::new(addresses.start(), len, bytes.start(), (addresses, bytes));
        address.set(ATTACHED.insert(memory.start as u64, Arc::new(memory.for_gpus(gpus).publish())))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_ipc_memory_detach(address: u64) -> hsa_status_t {
    status(|| ATTACHED.remove(address).map(drop))
}
