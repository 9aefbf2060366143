//! HSA's virtual memory management. A program reserves address ranges and creates physical memory
//! separately, then maps one onto the other and grants access.

use std::{
    fs::File,
    os::fd::{BorrowedFd, IntoRawFd, RawFd},
    sync::Arc,
};

use hsa_types::*;

use super::{
    Allocation, Published,
    mapping::{PAGE, Reservation, Shared},
    pool::{Pool, Spent},
};
use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, Out, require, status},
    registry::Registry,
};

const EXHAUSTED: hsa_status_t = HSA_STATUS_ERROR_OUT_OF_RESOURCES;

static RANGES: Registry<(Reservation, usize)> = Registry::new(HSA_STATUS_ERROR_INVALID_ALLOCATION);
static HANDLES: Registry<Physical> = Registry::new(HSA_STATUS_ERROR_INVALID_ALLOCATION);
static MAPPINGS: Registry<Published> = Registry::new(HSA_STATUS_ERROR_INVALID_ALLOCATION);

struct Physical {
    bytes: Shared,
    /// `None` for imported memory, which counts against the exporting process's capacity.
    _spent: Option<Spent>,
}

impl Physical {
    /// HIP records the memory under its handle as if that were an address. So the handle is an
    /// address that no other allocation can have.
    fn add(bytes: Shared, spent: Option<Spent>) -> u64 {
        HANDLES.insert(bytes.start() as u64, Arc::new(Self { bytes, _spent: spent }))
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_address_reserve(address: Out<u64>, len: usize) -> hsa_status_t {
    status(|| {
        require(len > 0 && len.is_multiple_of(PAGE), INVALID_ARGUMENT)?;
        let range = Reservation::new(len).ok_or(EXHAUSTED)?;
        address.set(RANGES.insert(range.start() as u64, Arc::new((range, len))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_address_free(address: u64, len: usize) -> hsa_status_t {
    status(|| {
        require(RANGES.get(address)?.1 == len, INVALID_ARGUMENT)?;
        require(!Allocation::any_within(address as usize, len), HSA_STATUS_ERROR_RESOURCE_FREE)?;
        RANGES.remove(address).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_handle_create(
    pool: hsa_amd_memory_pool_t,
    len: usize,
    _kind: u32,
    _flags: u64,
    handle: Out<u64>,
) -> hsa_status_t {
    status(|| {
        require(len > 0 && len.is_multiple_of(PAGE), INVALID_ARGUMENT)?;
        let spent = Pool::of(pool)?.budget().spend(len).ok_or(EXHAUSTED)?;
        let bytes = Shared::new(len).ok_or(EXHAUSTED)?;
        handle.set(Physical::add(bytes, Some(spent)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_handle_release(handle: u64) -> hsa_status_t {
    status(|| HANDLES.remove(handle).map(drop))
}

/// No GPU may access the mapping until `hsa_amd_vmem_set_access` allows it.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_map(
    address: usize,
    len: usize,
    offset: usize,
    handle: u64,
) -> hsa_status_t {
    status(|| {
        let physical = HANDLES.get(handle)?;
        let range = RANGES.at_or_before(address as u64)?;
        let is_reserved = address + len <= range.0.start() + range.1;
        let is_free = !Allocation::any_within(address, len);
        require(is_reserved && is_free && offset + len <= physical.bytes.len, INVALID_ARGUMENT)?;
        let mapping = Allocation::new(address, len, physical.bytes.start() + offset, physical);
        MAPPINGS.insert(address as u64, Arc::new(mapping.publish()));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_unmap(address: u64, len: usize) -> hsa_status_t {
    status(|| {
        require(MAPPINGS.get(address)?.len == len, INVALID_ARGUMENT)?;
        MAPPINGS.remove(address).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_set_access(
    address: u64,
    len: usize,
    descriptions: Array<hsa_amd_memory_access_desc_t>,
    count: usize,
) -> hsa_status_t {
    status(|| {
        let mapping = MAPPINGS.get(address)?;
        require(mapping.len == len, INVALID_ARGUMENT)?;
        descriptions.items(count)?.iter().try_for_each(|it| {
            let (reads, writes) = (HSA_ACCESS_PERMISSION_RO, HSA_ACCESS_PERMISSION_WO);
            let gpu = Device::of(it.agent_handle)?.bit();
            mapping.set_access(gpu, it.permissions & reads != 0, it.permissions & writes != 0);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_export_shareable_handle(file: Out<RawFd>, handle: u64) -> hsa_status_t {
    status(|| {
        file.set(HANDLES.get(handle)?.bytes.file.try_clone().map_err(|_| EXHAUSTED)?.into_raw_fd())
    })
}

/// # Safety
/// `file` is open.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_import_shareable_handle(
    file: RawFd,
    handle: Out<u64>,
) -> hsa_status_t {
    status(|| {
        require(file >= 0, INVALID_ARGUMENT)?;
        // SAFETY: as the caller promises.
        let file = unsafe { BorrowedFd::borrow_raw(file) }.try_clone_to_owned();
        let bytes = file.ok().map(File::from).and_then(Shared::open).ok_or(INVALID_ARGUMENT)?;
        handle.set(Physical::add(bytes, None))
    })
}
