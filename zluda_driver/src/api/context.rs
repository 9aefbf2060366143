//! The entry points for contexts, primary contexts and peer access.

use std::{ffi::c_void, sync::Arc};

use cuda_types::*;

use super::arguments::{In, Out};
use crate::{
    base::{Error, Handle, Result, require, valid},
    device::{CONTEXTS, Context, Device, context_stack},
    execution::{self, EVENTS, Event},
    hip,
};

/// The revision of the API that introduced 64-bit contexts.
const API_VERSION: u32 = 3020;

implement! { after_init:
    fn cuDevicePrimaryCtxRetain(context: Out<Handle<Context>>, device: CUdevice) {
        let primary = primary(device)?;
        context.make(|| primary.retain().map(|()| primary.handle))
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(device: CUdevice) {
        primary(device)?.release(execution::free_all_of)
    }

    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: CUdevice) {
        primary(device)?.reset(execution::free_all_of)
    }

    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: u32) {
        primary(device)?.set_flags(flags)
    }

    fn cuDevicePrimaryCtxGetState(device: CUdevice, flags: Out<u32>, active: Out<i32>) {
        let primary = primary(device)?;
        flags.set(primary.options.lock().flags)?;
        active.set(primary.is_active().into())
    }

    fn cuCtxCreate_v2(context: Out<Handle<Context>>, flags: u32, device: CUdevice) {
        context.make(|| create(device, flags, false))
    }

    fn cuCtxCreate_v3(
        context: Out<Handle<Context>>,
        _affinities: In<c_void>,
        affinity_count: i32,
        flags: u32,
        device: CUdevice,
    ) {
        context.make(|| create(device, flags, affinity_count != 0))
    }

    fn cuCtxCreate_v4(
        context: Out<Handle<Context>>,
        parameters: In<CUctxCreateParams>,
        flags: u32,
        device: CUdevice,
    ) {
        let is_special = |p: &CUctxCreateParams| p.numExecAffinityParams != 0 || !p.cigParams.is_null();
        context.make(|| create(device, flags, parameters.optional().is_some_and(is_special)))
    }

    fn cuCtxDestroy | cuCtxDestroy_v2(context: Handle<Context>) {
        valid(context != Handle::NULL)?;
        let context = CONTEXTS.get(context)?;
        require(context.partition.is_none(), CUDA_ERROR_INVALID_CONTEXT)?;
        context.destroy(execution::free_all_of)
    }

    fn cuCtxPushCurrent | cuCtxPushCurrent_v2(context: Handle<Context>) {
        valid(context != Handle::NULL)?;
        context_stack::push(context)
    }

    fn cuCtxPopCurrent | cuCtxPopCurrent_v2(context: Out<Handle<Context>>) {
        context_stack::pop().map(|popped| context.set_optional(popped))
    }

    fn cuCtxSetCurrent(context: Handle<Context>) {
        context_stack::set_current(context)
    }

    fn cuCtxGetCurrent(context: Out<Handle<Context>>) {
        context.set(context_stack::current())
    }

    fn cuCtxGetDevice(device: Out<CUdevice>) {
        device.set(Context::named_or_current(Handle::NULL)?.device.ordinal)
    }

    fn cuCtxGetDevice_v2(device: Out<CUdevice>, context: Handle<Context>) {
        device.set(Context::named_or_current(context)?.device.ordinal)
    }

    fn cuCtxGetApiVersion(context: Handle<Context>, version: Out<u32>) {
        Context::named_or_current(context)?;
        version.set(API_VERSION)
    }

    fn cuCtxGetId(context: Handle<Context>, id: Out<u64>) {
        id.set(Context::named_or_current(context)?.options.lock().id)
    }

    fn cuCtxGetFlags(flags: Out<u32>) {
        flags.set(Context::named_or_current(Handle::NULL)?.options.lock().flags)
    }

    fn cuCtxSetFlags(flags: u32) {
        Context::current()?.set_flags(flags)
    }

    fn cuCtxSynchronize() {
        execution::synchronize(Context::current_including_green()?)
    }

    fn cuCtxSynchronize_v2(context: Handle<Context>) {
        execution::synchronize(Context::including_green(context)?)
    }

    fn cuCtxGetLimit(value: Out<usize>, limit: CUlimit) {
        value.set(Context::current()?.limit(limit)?)
    }

    fn cuCtxSetLimit(limit: CUlimit, value: usize) {
        Context::current()?.set_limit(limit, value)
    }

    fn cuCtxGetCacheConfig(preference: Out<CUfunc_cache>) {
        preference.set(Context::current()?.options.lock().cache)
    }

    fn cuCtxSetCacheConfig(preference: CUfunc_cache) {
        check_cache_preference(preference)?;
        Context::current().map(|context| context.options.lock().cache = preference)
    }

    fn cuCtxGetStreamPriorityRange(lowest: Out<i32>, highest: Out<i32>) {
        Context::current()?;
        lowest.set_optional(0);
        highest.set_optional(hip::Stream::HIGHEST_PRIORITY);
        Ok(())
    }

    fn cuCtxGetSharedMemConfig(banks: Out<CUsharedconfig>) {
        Context::current().and_then(|_| banks.set(CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE))
    }

    fn cuCtxSetSharedMemConfig(banks: CUsharedconfig) {
        Context::current().and(check_banks(banks))
    }

    // AMD's GPUs have no persisting lines in L2, so there is nothing to reset.
    fn cuCtxResetPersistingL2Cache() {
        Context::current().map(drop)
    }

    fn cuCtxAttach(context: Out<Handle<Context>>, flags: u32) {
        let current = valid(flags == 0).and(Context::current())?;
        context.set(current.handle).map(|()| current.options.lock().attachments += 1)
    }

    fn cuCtxDetach(context: Handle<Context>) {
        require(context == context_stack::current(), CUDA_ERROR_INVALID_CONTEXT)?;
        let context = CONTEXTS.get(context)?;
        let left = context.options.lock().attachments.checked_sub(1);
        match left {
            Some(left) => context.options.lock().attachments = left,
            None => context.destroy(execution::free_all_of)?,
        }
        Ok(())
    }

    fn cuCtxEnablePeerAccess(peer: Handle<Context>, flags: u32) {
        valid(flags == 0)?;
        Context::current()?.enable_peer(&*CONTEXTS.get(peer)?)
    }

    fn cuCtxDisablePeerAccess(peer: Handle<Context>) {
        Context::current()?.disable_peer(&*CONTEXTS.get(peer)?)
    }

    fn cuCtxRecordEvent | cuGreenCtxRecordEvent(context: Handle<Context>, event: Handle<Event>) {
        execution::record_all(&CONTEXTS.get(context)?, EVENTS.get(event)?)
    }

    fn cuCtxWaitEvent | cuGreenCtxWaitEvent(context: Handle<Context>, event: Handle<Event>) {
        execution::hold_all(&CONTEXTS.get(context)?, &*EVENTS.get(event)?)
    }
}

fn primary(device: CUdevice) -> Result<&'static Arc<Context>> {
    Device::get(device).map(Device::primary_context)
}

fn create(device: CUdevice, flags: u32, is_special: bool) -> Result<Handle<Context>> {
    if is_special {
        return Err(Error::unsupported("a context with execution affinity or graphics sharing"));
    }
    Context::create(Device::get(device)?, flags)
}

pub fn check_cache_preference(preference: CUfunc_cache) -> Result {
    valid(preference.0 <= CU_FUNC_CACHE_PREFER_EQUAL.0)
}

/// Banks are four bytes wide whatever is asked for, as on NVIDIA's GPUs since Maxwell.
pub fn check_banks(banks: CUsharedconfig) -> Result {
    valid(banks.0 <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE.0)
}
