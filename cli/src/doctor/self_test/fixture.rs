//! What a trial works with: a context on its GPU, and the kernels of `kernels.ptx`.

use std::{ptr, slice, sync::atomic::AtomicU32};

use anyhow::Result;
use cuda_types::*;
use driver_client::{Context, Module, call};

use crate::driver::Driver;

pub struct Fixture {
    pub device: i32,
    pub context: &'static Context,
    module: Module<'static>,
}

impl Fixture {
    pub fn new(device: i32) -> Result<Fixture> {
        // The module borrows the context, and both are needed until the process ends.
        let context = &*Box::leak(Box::new(Driver::open()?.context(device)?));
        context.make_current()?;
        let module = context.load_ptx(include_str!("kernels.ptx"))?;
        Ok(Fixture { device, context, module })
    }

    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the only pointer is to a local variable.
        unsafe {
            call!(self.context.driver(), cuDeviceGetAttribute(&mut value, attribute, self.device))
        }?;
        Ok(value)
    }

    /// Queues a kernel.
    ///
    /// # Safety
    ///
    /// The arguments are those that the kernel's comment in `kernels.ptx` asks for, and stay valid until it ends.
    pub unsafe fn start(
        &self,
        kernel: &str,
        [blocks, threads]: [u32; 2],
        arguments: &[u64],
    ) -> Result<(), driver_client::Error> {
        // SAFETY: the caller vouches for the arguments, and the module stays loaded.
        unsafe { self.module.function(kernel)?.launch([blocks, 1, 1], [threads, 1, 1], arguments) }
    }

    /// Runs a kernel whose first argument is a copy of `words`, and returns that copy once it has ended.
    ///
    /// # Safety
    ///
    /// As for [`Self::start`].
    pub unsafe fn run(
        &self,
        kernel: &str,
        shape: [u32; 2],
        words: &[u32],
        others: &[u64],
    ) -> Result<Vec<u32>, driver_client::Error> {
        let buffer = self.context.upload(words)?;
        // SAFETY: the caller vouches for the arguments, and the download waits for the kernel.
        unsafe { self.start(kernel, shape, &[&[buffer.address()], others].concat()) }?;
        buffer.download()
    }

    /// Whether a kernel is still running. It is an error if one has failed.
    pub fn is_busy(&self) -> Result<bool> {
        // SAFETY: this is the default stream.
        match unsafe { call!(self.context.driver(), cuStreamQuery(ptr::null_mut())) } {
            Err(error) if error.code == CUDA_ERROR_NOT_READY => Ok(true),
            result => Ok(result.map(|()| false)?),
        }
    }

    /// Zeroed words that both the host and the GPU can address. They are never freed.
    pub fn host_visible_words(
        &self,
        is_managed: bool,
        count: usize,
    ) -> Result<&'static [AtomicU32]> {
        let (driver, bytes, mut address) = (self.context.driver(), 4 * count, 0);
        // SAFETY: each call writes to the local `address`, which then leads to `bytes` bytes that nothing else uses.
        unsafe {
            match is_managed {
                true => {
                    call!(driver, cuMemAllocManaged(&mut address, bytes, CU_MEM_ATTACH_GLOBAL))
                }
                false => call!(driver, cuMemHostAlloc((&raw mut address).cast(), bytes, 0)),
            }?;
            let words = address as *mut AtomicU32;
            words.write_bytes(0, count);
            Ok(slice::from_raw_parts(words, count))
        }
    }
}
