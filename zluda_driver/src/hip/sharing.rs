//! HIP's virtual memory management, and its sharing of memory between processes.

use std::ffi::{c_char, c_int};

use hip_runtime_sys::*;

use super::{Gpu, hsa, output, report};
use crate::base::Result;

/// What another process needs to open an allocation or an event.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IpcHandle(pub [c_char; 64]);

/// A reserved range of virtual addresses.
pub struct Addresses {
    pub start: u64,
    pub size: usize,
    /// The start and size of all that HIP has reserved. HIP ignores the alignment, so that may be
    /// more.
    whole: (u64, usize),
}

impl Addresses {
    pub fn reserve(size: usize, alignment: usize, hint: u64) -> Result<Self> {
        let reserve = |whole: usize, hint: u64| {
            // SAFETY: the address has a place to go.
            let at =
                output(|to| unsafe { call!(hipMemAddressReserve(to, whole, 0, hint as _, 0)) });
            at.map(|at| Self {
                start: (at as u64).next_multiple_of(alignment as u64),
                size,
                whole: (at as u64, whole),
            })
        };
        match reserve(size, hint)? {
            exact if exact.start == exact.whole.0 => Ok(exact),
            _ => reserve(size.saturating_add(alignment), 0),
        }
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        // SAFETY: the range is ours.
        report(unsafe { call!(hipMemAddressFree(self.whole.0 as _, self.whole.1)) });
    }
}

/// Physical memory, which has no address until it is mapped.
pub struct Physical(hipMemGenericAllocationHandle_t);

// SAFETY: HIP's calls on it may come from any threads.
unsafe impl Send for Physical {}
// SAFETY: as above.
unsafe impl Sync for Physical {}

impl Physical {
    pub fn new(gpu: &Gpu, size: usize, is_shareable: bool) -> Result<Self> {
        let (type_, location) = (hipMemAllocationTypePinned, gpu.location());
        let mut properties = hipMemAllocationProp { type_, location, ..Default::default() };
        if is_shareable {
            properties.__bindgen_anon_1.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
        }
        // SAFETY: the handle has a place to go.
        output(|to| unsafe { call!(hipMemCreate(to, size, &properties, 0)) }).map(Self)
    }

    pub fn export(&self) -> Result<c_int> {
        let kind = hipMemHandleTypePosixFileDescriptor;
        // SAFETY: the handle is live, and the descriptor has a place to go.
        output(|to: *mut c_int| unsafe {
            call!(hipMemExportToShareableHandle(to.cast(), self.0, kind, 0))
        })
    }

    pub fn import(mut file: c_int) -> Result<Self> {
        // Up to 7.0, HIP takes the address of the file descriptor. Later versions take its value.
        let file =
            if super::version() < (7, 1) { (&raw mut file).cast() } else { file as usize as _ };
        let kind = hipMemHandleTypePosixFileDescriptor;
        // SAFETY: the handle has a place to go.
        output(|to| unsafe { call!(hipMemImportFromShareableHandle(to, file, kind)) }).map(Self)
    }

    /// # Safety
    /// The addresses are reserved and unused, and stay reserved until the result is dropped.
    pub unsafe fn map(&self, start: u64, size: usize) -> Result<Mapping> {
        // SAFETY: as the caller promises.
        unsafe { call!(hipMemMap(start as _, size, 0, self.0, 0)) }
            .map(|()| Mapping { start, size })
    }
}

impl Drop for Physical {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. HIP keeps the memory while it is mapped.
        report(unsafe { call!(hipMemRelease(self.0)) });
    }
}

/// Whether `hipMemSetAccess` refuses valid mappings, as [`hsa::set_access`] explains.
pub(super) fn has_faulty_set_access() -> bool {
    super::version().0 >= 7
}

pub struct Mapping {
    pub start: u64,
    pub size: usize,
}

impl Mapping {
    /// HIP has CUDA's numbers for the `flags`.
    pub fn set_access(&self, gpu: &Gpu, flags: u32) -> Result {
        let access = hipMemAccessDesc { location: gpu.location(), flags: hipMemAccessFlags(flags) };
        // SAFETY: the mapping is ours, and there is one description.
        match unsafe { call!(hipMemSetAccess(self.start as _, self.size, &access, 1)) } {
            Err(_) if has_faulty_set_access() => hsa::set_access(self.start, self.size, gpu, flags),
            result => result,
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        report(unsafe { call!(hipMemUnmap(self.start as _, self.size)) });
    }
}
