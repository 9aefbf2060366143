//! Device memory, and synchronous copies to and from it.

use bytemuck::{NoUninit, Pod};
use cuda_types::CUdeviceptr;

use crate::{Context, Error, call};

/// An allocation of device memory.
pub struct Buffer<'a> {
    context: &'a Context,
    address: CUdeviceptr,
    bytes: usize,
}

impl Context {
    /// Allocates device memory and copies `values` into it. The slice may be empty.
    pub fn upload<T: NoUninit>(&self, values: &[T]) -> Result<Buffer<'_>, Error> {
        let (mut address, bytes) = (0, size_of_val(values));
        // SAFETY: the address has a place to go. CUDA refuses to allocate zero bytes.
        self.enter(|driver| unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes.max(1))) })?;
        let (buffer, source) = (Buffer { context: self, address, bytes }, values.as_ptr().cast());
        // SAFETY: both ends of the copy have `bytes` bytes.
        self.enter(|driver| unsafe { call!(driver, cuMemcpyHtoD_v2(address, source, bytes)) })?;
        Ok(buffer)
    }
}

impl Buffer<'_> {
    /// The address to pass to a kernel.
    pub fn address(&self) -> CUdeviceptr {
        self.address
    }

    /// Waits for the kernels in the default stream, and returns as many whole values as the buffer
    /// holds.
    pub fn download<T: Pod>(&self) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); self.bytes.checked_div(size_of::<T>()).unwrap_or(0)];
        let (bytes, target) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        // SAFETY: both ends of the copy have `bytes` bytes, and any bytes are a valid `T`.
        self.context.enter(|driver| unsafe {
            call!(driver, cuMemcpyDtoH_v2(target, self.address, bytes))
        })?;
        Ok(values)
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns the allocation. Freeing fails only if the context has failed,
        // which its other calls report.
        _ = self.context.enter(|driver| unsafe { call!(driver, cuMemFree_v2(self.address)) });
    }
}
