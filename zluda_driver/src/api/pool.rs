//! The entry points for stream-ordered allocation and memory pools.

use std::ffi::c_int;

use cuda_types::*;

use super::arguments::{Address, In, Out};
use crate::{
    base::{Error, Handle, Result, valid},
    device::{Device, Location},
    execution::Stream,
    memory::{ExportedPointer, Owner, POOLS, Pointer, Pool, PoolSource, Reuse},
};

const FILE: CUmemAllocationHandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

implement! { after_init:
    fn cuMemAllocAsync(address: Out<u64>, size: usize, stream: Handle<Stream>) {
        let queue = Self::queue(stream)?;
        address.make(|| queue.allocate(on_device(queue.context().device.ordinal)?.current_pool()?, size))
    }

    fn cuMemAllocFromPoolAsync(address: Out<u64>, size: usize, pool: Handle<Pool>, stream: Handle<Stream>) {
        address.make(|| POOLS.get(pool).and_then(|pool| Self::queue(stream)?.allocate(pool, size)))
    }

    fn cuMemFreeAsync(address: Address, stream: Handle<Stream>) {
        let queue = Self::queue(stream)?;
        if address.0 == 0 { Ok(()) } else { queue.free(Pointer::get(address.0)?) }
    }

    fn cuMemPoolCreate(pool: Out<Handle<Pool>>, properties: In<CUmemPoolProps>) {
        let properties = properties.get()?;
        pool.make(|| Ok(Pool::new(source_of(properties)?, properties.maxSize, properties.handleTypes == FILE)?.handle))
    }

    fn cuMemPoolExportToShareableHandle(file: Out<c_int>, pool: Handle<Pool>, kind: CUmemAllocationHandleType, flags: u64) {
        valid(kind == FILE && flags == 0)?;
        file.make(|| POOLS.get(pool)?.export())
    }

    fn cuMemPoolImportFromShareableHandle(pool: Out<Handle<Pool>>, file: usize, kind: CUmemAllocationHandleType, flags: u64) {
        valid(kind == FILE && flags == 0)?;
        pool.make(|| Ok(Pool::import(file as c_int)?.handle))
    }

    fn cuMemPoolExportPointer(exported: Out<[u8; 64]>, address: Address) {
        let Pointer { allocation, offset } = Pointer::get(address.0)?;
        let (Owner::Pool(block), 0) = (&allocation.owner, offset) else { return Err(CUDA_ERROR_INVALID_VALUE.into()) };
        exported.make(|| block.export(allocation.size).map(ExportedPointer::to_bytes))
    }

    fn cuMemPoolImportPointer(address: Out<u64>, pool: Handle<Pool>, exported: In<[u8; 64]>) {
        address.make(|| POOLS.get(pool)?.import_pointer(&ExportedPointer::from_bytes(*exported.get()?)))
    }

    fn cuMemPoolDestroy(pool: Handle<Pool>) {
        POOLS.get(pool)?.destroy()
    }

    fn cuMemPoolTrimTo(pool: Handle<Pool>, bytes: usize) {
        POOLS.get(pool).map(|pool| pool.trim(bytes as u64))
    }

    fn cuDeviceGetDefaultMemPool(pool: Out<Handle<Pool>>, device: CUdevice) {
        pool.set(on_device(device)?.default_pool()?.handle)
    }

    fn cuDeviceGetMemPool(pool: Out<Handle<Pool>>, device: CUdevice) {
        pool.set(on_device(device)?.current_pool()?.handle)
    }

    fn cuDeviceSetMemPool(device: CUdevice, pool: Handle<Pool>) {
        on_device(device)?.set_pool(&*POOLS.get(pool)?)
    }

    fn cuMemGetDefaultMemPool(pool: Out<Handle<Pool>>, location: In<Location>, kind: CUmemAllocationType) {
        pool.set(source(kind, *location.get()?).default_pool()?.handle)
    }

    fn cuMemGetMemPool(pool: Out<Handle<Pool>>, location: In<Location>, kind: CUmemAllocationType) {
        pool.set(source(kind, *location.get()?).current_pool()?.handle)
    }

    fn cuMemSetMemPool(location: In<Location>, kind: CUmemAllocationType, pool: Handle<Pool>) {
        source(kind, *location.get()?).set_pool(&*POOLS.get(pool)?)
    }

    fn cuMemPoolSetAccess(pool: Handle<Pool>, descriptions: In<CUmemAccessDesc>[count], count: usize) {
        let pool = POOLS.get(pool)?;
        descriptions.get()?.iter().try_for_each(|description| {
            let (device, flags) = access(description)?;
            pool.set_access(device, flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
        })
    }

    fn cuMemPoolGetAccess(flags: Out<u32>, pool: Handle<Pool>, location: In<Location>) {
        let has_access = POOLS.get(pool)?.has_access(*location.get()?)?;
        flags.set(if has_access { CU_MEM_ACCESS_FLAGS_PROT_READWRITE } else { CU_MEM_ACCESS_FLAGS_PROT_NONE })
    }

    fn cuMemPoolGetAttribute(pool: Handle<Pool>, attribute: CUmemPool_attribute, value: Out<()>) {
        let pool = POOLS.get(pool)?;
        // SAFETY: the program has room for the attribute's type.
        unsafe { get_attribute(&pool, attribute, value) }
    }

    fn cuMemPoolSetAttribute(pool: Handle<Pool>, attribute: CUmemPool_attribute, value: In<()>) {
        let pool = POOLS.get(pool)?;
        let mut state = pool.state.lock();
        // SAFETY: this is called only for the attributes that are 64-bit sizes.
        let size = || unsafe { value.cast::<u64>() }.get().copied();
        match attribute {
            CU_MEMPOOL_ATTR_RELEASE_THRESHOLD => size().map(|it| state.release_threshold = it),
            CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH => state.reserved.reset(size()?),
            CU_MEMPOOL_ATTR_USED_MEM_HIGH => state.used.reset(size()?),
            _ => {
                let is_on = switch(&mut state.reuse, attribute)?;
                // SAFETY: the switches are `int`s.
                unsafe { value.cast::<i32>() }.get().map(|&it| *is_on = it != 0)
            }
        }
    }
}

fn on_device(device: CUdevice) -> Result<PoolSource> {
    Ok(source(CU_MEM_ALLOCATION_TYPE_PINNED, Device::get(device)?.location()))
}

/// Only the location of a device or a NUMA node has an id, so any other id is cleared.
fn source(kind: CUmemAllocationType, location: Location) -> PoolSource {
    let has_id =
        matches!(location.kind, CU_MEM_LOCATION_TYPE_DEVICE | CU_MEM_LOCATION_TYPE_HOST_NUMA);
    PoolSource { kind, location: Location { id: if has_id { location.id } else { 0 }, ..location } }
}

pub fn source_of(properties: &CUmemPoolProps) -> Result<PoolSource> {
    if !matches!(properties.handleTypes, CU_MEM_HANDLE_TYPE_NONE | FILE) || properties.usage != 0 {
        return Err(Error::unsupported(
            "a memory pool for decompression, or for sharing by other than a file descriptor,",
        ));
    }
    Ok(source(properties.allocType, properties.location.into()))
}

pub fn access(description: &CUmemAccessDesc) -> Result<(&'static Device, u32)> {
    let known = [
        CU_MEM_ACCESS_FLAGS_PROT_NONE,
        CU_MEM_ACCESS_FLAGS_PROT_READ,
        CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
    ];
    valid(known.contains(&description.flags))?;
    let device = Location::from(description.location).device()?;
    Ok((device.ok_or(CUDA_ERROR_INVALID_VALUE)?, description.flags))
}

fn switch(reuse: &mut Reuse, attribute: CUmemPool_attribute) -> Result<&mut bool> {
    match attribute {
        CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES => Ok(&mut reuse.follows_events),
        CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC => Ok(&mut reuse.is_opportunistic),
        CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES => Ok(&mut reuse.adds_dependencies),
        _ => Err(CUDA_ERROR_INVALID_VALUE.into()),
    }
}

/// # Safety
/// `value` is null, or has room for the type that `cuda.h` gives the attribute.
unsafe fn get_attribute(pool: &Pool, attribute: CUmemPool_attribute, value: Out<()>) -> Result {
    let mut state = pool.state.lock();
    // SAFETY: each attribute below is written with its documented size, of 64 or 32 bits.
    let wide = |number: u64| unsafe { value.cast() }.set(number);
    // SAFETY: as above.
    let narrow = |number: u32| unsafe { value.cast() }.set(number);
    match attribute {
        CU_MEMPOOL_ATTR_RELEASE_THRESHOLD => wide(state.release_threshold),
        CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT => wide(state.reserved.now),
        CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH => wide(state.reserved.highest),
        CU_MEMPOOL_ATTR_USED_MEM_CURRENT => wide(state.used.now),
        CU_MEMPOOL_ATTR_USED_MEM_HIGH => wide(state.used.highest),
        CU_MEMPOOL_ATTR_MAX_POOL_SIZE => wide(pool.max_size as u64),
        CU_MEMPOOL_ATTR_ALLOCATION_TYPE => narrow(pool.source.kind.0),
        CU_MEMPOOL_ATTR_LOCATION_TYPE => narrow(pool.source.location.kind.0),
        CU_MEMPOOL_ATTR_LOCATION_ID => narrow(pool.source.location.id.cast_unsigned()),
        CU_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES => narrow(FILE.0 * u32::from(state.is_shareable())),
        CU_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED => narrow(0),
        _ => narrow((*switch(&mut state.reuse, attribute)?).into()),
    }
}
