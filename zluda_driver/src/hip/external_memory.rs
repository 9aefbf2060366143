//! Memory that another API has allocated, and that HIP maps for the current GPU.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cuda_types::CUDA_ERROR_OUT_OF_MEMORY;
use hip_runtime_sys::*;

use super::{output, release_later};
use crate::base::{Error, Result, platform::DeviceFile};

/// HIP 7.2 holds one reference too many to what it has mapped, so that memory is never freed. These are the bytes that have
/// been lost in that way, by any HIP from 7 on.
static LOST: AtomicUsize = AtomicUsize::new(0);

/// Once this much is lost, nothing more is imported.
const MAX_LOST: usize = 256 << 20;

/// Small imports count as this much, which also bounds their number.
const GRANULE: usize = 2 << 20;

/// A mapping of another API's memory. It is released only after the GPU's work.
pub struct ExternalMemory {
    import: usize,
    size: usize,
    /// This is zero until it is mapped.
    address: u64,
}

impl ExternalMemory {
    /// Maps the first `size` bytes. Unlike CUDA, HIP leaves the descriptor to its owner.
    pub fn import(file: &DeviceFile, size: usize) -> Result<Self> {
        if LOST.load(Relaxed) >= MAX_LOST {
            let message = "this HIP never frees what it imports, and has kept too much already";
            return Err(Error::new(CUDA_ERROR_OUT_OF_MEMORY, message));
        }
        Self::map(file, size as u64).map_err(|error| Error::new(error.code, "HIP cannot import it"))
    }

    fn map(file: &DeviceFile, size: u64) -> Result<Self> {
        let type_ = hipExternalMemoryHandleTypeOpaqueFd;
        let mut source = hipExternalMemoryHandleDesc { type_, size, ..Default::default() };
        source.handle.fd = file.descriptor();
        // SAFETY: the descriptor is open, and the handle has a place to go.
        let import = output(|to| unsafe { call!(hipImportExternalMemory(to, &source)) })?;
        let mut memory = Self { import: import as usize, size: size as usize, address: 0 };
        let range = hipExternalMemoryBufferDesc { size, ..Default::default() };
        // SAFETY: the import is live, and the address has a place to go.
        let address =
            output(|to| unsafe { call!(hipExternalMemoryGetMappedBuffer(to, import, &range)) })?;
        memory.address = address as u64;
        Ok(memory)
    }

    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for ExternalMemory {
    fn drop(&mut self) {
        let Self { import, size, address } = *self;
        if super::version().0 >= 7 {
            LOST.fetch_add(size.next_multiple_of(GRANULE), Relaxed);
        }
        // SAFETY: both are ours, and freeing null does nothing.
        release_later(move || unsafe {
            call!(hipFree(address as _)).and(call!(hipDestroyExternalMemory(import as _)))
        });
    }
}
