//! The entry points that query or configure functions and kernels, and those for occupancy.

use std::ffi::c_char;

use cuda_types::*;

use super::{
    arguments::Out,
    context::{check_banks, check_cache_preference},
};
use crate::{
    base::{Handle, Result, valid},
    code::{Entry, Function, KERNELS, Kernel, Library, Module},
    device::{Context, Device},
};

/// The program's callback, which gives the dynamic shared memory that a block of a given size
/// needs.
type SharedBytesForBlock = Option<extern "system" fn(i32) -> usize>;

implement! { after_init:
    fn cuFuncGetAttribute(value: Out<i32>, attribute: CUfunction_attribute, function: Handle<Function>) {
        value.make(|| Function::get(function)?.attribute(attribute))
    }

    fn cuFuncSetAttribute(function: Handle<Function>, attribute: CUfunction_attribute, value: i32) {
        Function::get(function)?.set_attribute(attribute, value)
    }

    // A preference only: AMD's GPUs do not trade shared memory for cache.
    fn cuFuncSetCacheConfig(function: Handle<Function>, preference: CUfunc_cache) {
        Function::get(function).and(check_cache_preference(preference))
    }

    fn cuFuncGetModule(module: Out<Handle<Module>>, function: Handle<Function>) {
        module.set(Function::get(function)?.instance.handle)
    }

    fn cuFuncGetName(name: Out<*const c_char>, function: Handle<Function>) {
        name.set(Function::get(function)?.entry().name.as_ptr())
    }

    fn cuFuncGetParamInfo(function: Handle<Function>, index: usize, offset: Out<usize>, size: Out<usize>) {
        set_parameter(Function::get(function)?.entry(), index, offset, size)
    }

    fn cuFuncGetParamCount(function: Handle<Function>, count: Out<usize>) {
        count.set(Function::get(function)?.entry().kernel.parameters.len())
    }

    fn cuKernelGetParamCount(kernel: Handle<Kernel>, count: Out<usize>) {
        count.set(KERNELS.get(kernel)?.entry().kernel.parameters.len())
    }

    fn cuFuncSetSharedMemConfig(function: Handle<Function>, banks: CUsharedconfig) {
        Function::get(function).and(check_banks(banks))
    }

    fn cuFuncIsLoaded(state: Out<CUfunctionLoadingState>, function: Handle<Function>) {
        state.set(match Function::get(function)?.is_loaded() {
            true => CU_FUNCTION_LOADING_STATE_LOADED,
            false => CU_FUNCTION_LOADING_STATE_UNLOADED,
        })
    }

    fn cuOccupancyAvailableDynamicSMemPerBlock(bytes: Out<usize>, function: Handle<Function>, blocks: i32, threads: i32) {
        bytes.make(|| Function::get(function)?.spare_shared_bytes(unsigned(blocks)?, unsigned(threads)?))
    }

    fn cuFuncLoad(function: Handle<Function>) {
        Function::get(function)?.load_all()
    }

    fn cuKernelGetFunction(function: Out<Handle<Function>>, kernel: Handle<Kernel>) {
        function.set(KERNELS.get(kernel)?.function(&Context::current()?)?.handle)
    }

    fn cuKernelGetAttribute(
        value: Out<i32>,
        attribute: CUfunction_attribute,
        kernel: Handle<Kernel>,
        device: CUdevice,
    ) {
        value.make(|| KERNELS.get(kernel)?.function_on(Device::get(device)?)?.attribute(attribute))
    }

    fn cuKernelSetAttribute(
        attribute: CUfunction_attribute,
        value: i32,
        kernel: Handle<Kernel>,
        device: CUdevice,
    ) {
        let device = Device::get(device)?;
        KERNELS.get(kernel)?.entry().preferences(device).set(device, attribute, value)
    }

    fn cuKernelSetCacheConfig(kernel: Handle<Kernel>, preference: CUfunc_cache, device: CUdevice) {
        KERNELS.get(kernel).and(Device::get(device)).and(check_cache_preference(preference))
    }

    fn cuKernelGetLibrary(library: Out<Handle<Library>>, kernel: Handle<Kernel>) {
        library.set(KERNELS.get(kernel)?.library.handle)
    }

    fn cuKernelGetName(name: Out<*const c_char>, kernel: Handle<Kernel>) {
        name.set(KERNELS.get(kernel)?.entry().name.as_ptr())
    }

    fn cuKernelGetParamInfo(kernel: Handle<Kernel>, index: usize, offset: Out<usize>, size: Out<usize>) {
        set_parameter(KERNELS.get(kernel)?.entry(), index, offset, size)
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: Out<u32>,
        function: Handle<Function>,
        threads: i32,
        shared_bytes: usize,
    ) {
        blocks.make(|| Function::get(function)?.resident_blocks(unsigned(threads)?, shared_bytes))
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<u32>,
        function: Handle<Function>,
        threads: i32,
        shared_bytes: usize,
        flags: u32,
    ) {
        check_occupancy_flags(flags)?;
        blocks.make(|| Function::get(function)?.resident_blocks(unsigned(threads)?, shared_bytes))
    }

    fn cuOccupancyMaxPotentialBlockSize(
        blocks: Out<u32>,
        threads: Out<u32>,
        function: Handle<Function>,
        callback: SharedBytesForBlock,
        shared_bytes: usize,
        limit: i32,
    ) {
        set_best_block(blocks, threads, function, callback, shared_bytes, limit)
    }

    fn cuOccupancyMaxPotentialBlockSizeWithFlags(
        blocks: Out<u32>,
        threads: Out<u32>,
        function: Handle<Function>,
        callback: SharedBytesForBlock,
        shared_bytes: usize,
        limit: i32,
        flags: u32,
    ) {
        check_occupancy_flags(flags)?;
        set_best_block(blocks, threads, function, callback, shared_bytes, limit)
    }
}

fn set_parameter(entry: &Entry, index: usize, offset: Out<usize>, size: Out<usize>) -> Result {
    let parameter = entry.parameter(index)?;
    offset.set(parameter.0).map(|()| size.set_optional(parameter.1))
}

fn unsigned(number: i32) -> Result<u32> {
    valid(number >= 0).map(|()| number.cast_unsigned())
}

/// The only flag is about a cache of Maxwell GPUs, so it is checked and has no effect.
fn check_occupancy_flags(flags: u32) -> Result {
    valid(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
}

fn set_best_block(
    blocks: Out<u32>,
    threads: Out<u32>,
    function: Handle<Function>,
    callback: SharedBytesForBlock,
    shared_bytes: usize,
    limit: i32,
) -> Result {
    let shared_bytes =
        |threads: u32| callback.map_or(shared_bytes, |ask| ask(threads.cast_signed()));
    let best = Function::get(function)?.best_block(unsigned(limit)?, shared_bytes)?;
    threads.set(best.0).and(blocks.set(best.1))
}
