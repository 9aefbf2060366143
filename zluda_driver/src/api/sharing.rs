//! The entry points for virtual memory management, and for sharing memory and events between
//! processes.

use std::ffi::c_int;

use cuda_types::*;

use super::{
    arguments::{Address, In, Out},
    pool,
};
use crate::{
    base::{Error, Handle, Result, valid},
    device::{Context, Device, Location},
    execution::{EVENTS, Event},
    hip::IpcHandle,
    memory::{
        Allocation, Pointer,
        virtual_memory::{self, GRANULE, Mapping, PHYSICAL, Physical},
    },
};

type Properties = CUmemAllocationProp;
type HandleType = CUmemAllocationHandleType;

const FILE: HandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

implement! { after_init:
    fn cuMemGetAllocationGranularity(bytes: Out<usize>, properties: In<Properties>, option: u32) {
        valid(option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED).and(device(properties.get()?))?;
        bytes.set(GRANULE)
    }

    fn cuMemAddressReserve(address: Out<u64>, size: usize, alignment: usize, hint: Address, flags: u64) {
        valid(flags == 0)?;
        address.make(|| virtual_memory::reserve(size, alignment, hint.0))
    }

    fn cuMemAddressFree(address: Address, size: usize) {
        virtual_memory::free(address.0, size)
    }

    fn cuMemCreate(memory: Out<Handle<Physical>>, size: usize, properties: In<Properties>, flags: u64) {
        valid(flags == 0)?;
        let properties = properties.get()?;
        memory.make(|| Physical::create(device(properties)?, size, properties.requestedHandleTypes == FILE))
    }

    fn cuMemRelease(memory: Handle<Physical>) {
        PHYSICAL.get(memory)?.release()
    }

    fn cuMemMap(address: Address, size: usize, offset: usize, memory: Handle<Physical>, flags: u64) {
        valid(offset == 0 && flags == 0)?;
        PHYSICAL.get(memory)?.map(address.0, size)
    }

    fn cuMemUnmap(address: Address, size: usize) {
        Mapping::all(address.0, size)?.into_iter().try_for_each(|mapping| mapping.unmap())
    }

    fn cuMemSetAccess(address: Address, size: usize, descriptions: In<CUmemAccessDesc>[count], count: usize) {
        let mappings = valid(count > 0).and(Mapping::all(address.0, size))?;
        descriptions.get()?.iter().try_for_each(|description| {
            let (device, flags) = pool::access(description)?;
            mappings.iter().try_for_each(|mapping| mapping.set_access(device, flags))
        })
    }

    fn cuMemGetAccess(flags: Out<u64>, location: In<Location>, address: Address) {
        let mapping = Mapping::at(address.0)?;
        flags.set(location.get()?.device()?.map_or(0, |device| mapping.access(device)).into())
    }

    fn cuMemRetainAllocationHandle(memory: Out<Handle<Physical>>, address: Address) {
        memory.make(|| Ok(Mapping::at(address.0)?.physical.retain()))
    }

    fn cuMemGetAllocationPropertiesFromHandle(properties: Out<Properties>, memory: Handle<Physical>) {
        let memory = PHYSICAL.get(memory)?;
        properties.set(Properties {
            type_: CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: if memory.is_shareable { FILE } else { CU_MEM_HANDLE_TYPE_NONE },
            location: memory.device.location().into(),
            ..Properties::default()
        })
    }

    fn cuMemExportToShareableHandle(file: Out<c_int>, memory: Handle<Physical>, kind: HandleType, flags: u64) {
        valid(kind == FILE && flags == 0)?;
        file.make(|| PHYSICAL.get(memory)?.export())
    }

    fn cuMemImportFromShareableHandle(memory: Out<Handle<Physical>>, file: usize, kind: HandleType) {
        valid(kind == FILE)?;
        let device = Context::current().map_or_else(|_| Device::get(0), |context| Ok(context.device))?;
        memory.make(|| Physical::import(device, file as c_int))
    }

    fn cuIpcGetMemHandle(ipc_handle: Out<IpcHandle>, address: Address) {
        ipc_handle.make(|| Context::current().and(Pointer::get(address.0))?.allocation.export())
    }

    fn cuIpcOpenMemHandle | cuIpcOpenMemHandle_v2(address: Out<u64>, ipc_handle: IpcHandle, flags: u32) {
        valid(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)?;
        address.make(|| Allocation::import(Context::current()?, ipc_handle))
    }

    fn cuIpcCloseMemHandle(address: Address) {
        Pointer::get(address.0)?.allocation.close()
    }

    fn cuIpcGetEventHandle(ipc_handle: Out<IpcHandle>, event: Handle<Event>) {
        ipc_handle.make(|| EVENTS.get(event)?.export())
    }

    fn cuIpcOpenEventHandle(event: Out<Handle<Event>>, ipc_handle: IpcHandle) {
        event.make(|| Ok(Event::import(Context::current()?, ipc_handle)?.handle))
    }
}

fn device(properties: &Properties) -> Result<&'static Device> {
    valid(properties.type_ == CU_MEM_ALLOCATION_TYPE_PINNED)?;
    if !matches!(properties.requestedHandleTypes, CU_MEM_HANDLE_TYPE_NONE | FILE) {
        return Err(Error::unsupported("sharing memory by other than a file descriptor"));
    }
    let device = Location::from(properties.location).device()?;
    device.ok_or_else(|| Error::unsupported("virtual memory management of host memory"))
}
