//! HIP's allocations, and its hints about where managed memory should lie.

use std::{
    ffi::c_void,
    sync::atomic::{AtomicU32, Ordering},
};

use hip_runtime_sys::*;

use super::{Gpu, IpcHandle, Stream, output, release_later, report};
use crate::base::Result;

/// Memory that the current GPU can reach. It is released only after the GPU's work.
pub struct Memory {
    address: u64,
    release: unsafe fn(*mut c_void) -> Result,
}

impl Memory {
    pub fn device(size: usize) -> Result<Self> {
        // SAFETY: the address has a place to go.
        let address = output(|to| unsafe { call!(hipMalloc(to, size)) })?;
        Ok(Self { address: address as u64, release: free })
    }

    /// Where the system cannot migrate pages, HIP gives pinned host memory.
    pub fn managed(size: usize) -> Result<Self> {
        // SAFETY: the address has a place to go.
        let address =
            output(|to| unsafe { call!(hipMallocManaged(to, size, hipMemAttachGlobal)) })?;
        Ok(Self { address: address as u64, release: free })
    }

    /// Host memory as CUDA has it: mapped on every GPU, and coherent while kernels run.
    pub fn pinned(size: usize) -> Result<Self> {
        let flags = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
        // SAFETY: the address has a place to go.
        let address = output(|to| unsafe { call!(hipHostMalloc(to, size, flags)) })?;
        Ok(Self { address: address as u64, release: free_pinned })
    }

    /// # Safety
    /// The range is the program's, and stays allocated until the result is dropped.
    pub unsafe fn registered(address: u64, size: usize) -> Result<Self> {
        let flags = hipHostRegisterPortable | hipHostRegisterMapped;
        // SAFETY: the caller vouches for the range.
        unsafe { call!(hipHostRegister(address as _, size, flags)) }?;
        Ok(Self { address, release: unregister })
    }

    pub fn export(&self) -> Result<IpcHandle> {
        // SAFETY: the memory is live, and the handle has a place to go.
        let handle = output(|to| unsafe { call!(hipIpcGetMemHandle(to, self.address as _)) })?;
        Ok(IpcHandle(handle.reserved))
    }

    /// Opens another process's allocation.
    pub fn import(ipc_handle: IpcHandle) -> Result<(Self, usize)> {
        let (handle, flags) =
            (hipIpcMemHandle_t { reserved: ipc_handle.0 }, hipIpcMemLazyEnablePeerAccess);
        // SAFETY: the address has a place to go.
        let address = output(|to| unsafe { call!(hipIpcOpenMemHandle(to, handle, flags)) })?;
        let memory = Self { address: address as u64, release: close };
        // SAFETY: the start and the size have places to go.
        let size =
            output(|to| unsafe { call!(hipMemGetAddressRange(&mut { address }, to, address)) })?;
        Ok((memory, size))
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// The GPU's address for registered memory, which need not be the host's.
    pub fn mapped_address(&self) -> Result<u64> {
        // SAFETY: the address has a place to go.
        let mapped =
            output(|to| unsafe { call!(hipHostGetDevicePointer(to, self.address as _, 0)) });
        Ok(mapped? as u64)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: each constructor pairs its address with the function that releases it.
        report(unsafe { (self.release)(self.address as _) });
    }
}

unsafe fn free(address: *mut c_void) -> Result {
    let address = address as usize;
    // SAFETY: the caller has owned the allocation.
    release_later(move || unsafe { call!(hipFree(address as _)) });
    Ok(())
}

unsafe fn free_pinned(address: *mut c_void) -> Result {
    let address = address as usize;
    // SAFETY: the caller has owned the allocation.
    release_later(move || unsafe { call!(hipHostFree(address as _)) });
    Ok(())
}

unsafe fn close(address: *mut c_void) -> Result {
    // SAFETY: the caller has opened it.
    unsafe { call!(hipIpcCloseMemHandle(address)) }
}

unsafe fn unregister(address: *mut c_void) -> Result {
    // SAFETY: the caller owns the registration.
    unsafe { call!(hipHostUnregister(address)) }
}

/// A number in pinned memory, which both the host and kernels can see.
pub struct Word(Memory);

impl Word {
    /// It starts as zero.
    pub fn new() -> Result<Self> {
        Memory::pinned(size_of::<u32>())
            .map(Self)
            .inspect(|word| word.value().store(0, Ordering::SeqCst))
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    pub fn value(&self) -> &AtomicU32 {
        // SAFETY: the memory is aligned, and lives as long as `self`.
        unsafe { AtomicU32::from_ptr(self.0.address as _) }
    }
}

/// HIP's number for a GPU, or for the host.
fn index(gpu: Option<&Gpu>) -> i32 {
    gpu.map_or(-1, |gpu| gpu.index)
}

/// HIP has CUDA's numbers for advice. It refuses all advice where the system cannot migrate pages,
/// but advice is only a hint, so that is not an error.
pub fn advise(address: u64, size: usize, advice: cuda_types::CUmem_advise, gpu: Option<&Gpu>) {
    // SAFETY: HIP only looks the range up.
    let _ =
        unsafe { call!(hipMemAdvise(address as _, size, hipMemoryAdvise(advice.0), index(gpu))) };
}

impl Stream {
    /// Moves managed memory to a GPU, or to the host. Like [`advise`], it is a hint and cannot fail.
    pub fn prefetch(&self, address: u64, size: usize, gpu: Option<&Gpu>) {
        // SAFETY: HIP only looks the range up.
        let _ = unsafe {
            call!(hipMemPrefetchAsync(address as _, size, index(gpu), self.submission().handle))
        };
    }
}
