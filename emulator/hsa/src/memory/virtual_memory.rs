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
    mapping::{PAGE, Pages, Reservation, Shared},
    migration,
    pool::{Pool, Spent},
};
use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, Out, require, status},
    registry::Registry,
};

const EXHAUSTED: hsa_status_t = HSA_STATUS_ERROR_OUT_OF_RESOURCES;

/// The flag with which HIP 7 asks for ordinary host memory, to make managed memory of it.
const NO_REGISTER: u64 = 1;

static UNREGISTERED: Registry<Pages> = Registry::new(HSA_STATUS_ERROR_INVALID_ALLOCATION);
static RANGES: Registry<Range> = Registry::new(HSA_STATUS_ERROR_INVALID_ALLOCATION);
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

struct Range {
    start: usize,
    len: usize,
    _addresses: Reservation,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_address_reserve(
    address: Out<u64>,
    len: usize,
    hint: u64,
    flags: u64,
) -> hsa_status_t {
    hsa_amd_vmem_address_reserve_align(address, len, hint, 0, flags)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_address_reserve_align(
    address: Out<u64>,
    len: usize,
    _hint: u64,
    alignment: usize,
    flags: u64,
) -> hsa_status_t {
    status(|| {
        if flags & NO_REGISTER != 0 {
            require(len > 0 && alignment <= PAGE, INVALID_ARGUMENT)?;
            let pages = Pages::new(len).ok_or(EXHAUSTED)?;
            return address.set(UNREGISTERED.insert(pages.start() as u64, Arc::new(pages)));
        }
        let alignment = alignment.max(PAGE);
        let is_valid = len > 0 && len.is_multiple_of(PAGE) && alignment.is_power_of_two();
        require(is_valid, INVALID_ARGUMENT)?;
        let addresses = len.checked_add(alignment - PAGE).and_then(Reservation::new);
        let addresses = addresses.ok_or(EXHAUSTED)?;
        let start = addresses.start().next_multiple_of(alignment);
        address
            .set(RANGES.insert(start as u64, Arc::new(Range { start, len, _addresses: addresses })))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_address_free(address: u64, len: usize) -> hsa_status_t {
    status(|| {
        if let Ok(pages) = UNREGISTERED.remove(address) {
            migration::forget(pages.start());
            return Ok(());
        }
        require(RANGES.get(address)?.len == len, INVALID_ARGUMENT)?;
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
        let is_reserved = address + len <= range.start + range.len;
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
