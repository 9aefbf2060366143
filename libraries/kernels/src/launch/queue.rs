//! The stream and the workspace of one call to a library.

use std::{cell::Cell, ffi::c_void, ops::Range, ptr};

use cuda_types::CUstream;
use driver_client::call;

use super::{Arguments, Context, Error, Gpu, Kernel, loaded};
use crate::{Pointer, Type, Value};

/// The alignment of [`Scratch`] memory.
const ALIGNMENT: u64 = 256;

/// Puts work on a stream. Its context is current for as long as it lives.
pub struct Queue {
    pub(super) context: Context,
    pub(super) stream: CUstream,
    /// The start and the end of what is still free of the caller's workspace, if the caller gave one.
    workspace: Cell<Option<[u64; 2]>>,
}

impl Queue {
    /// `workspace` is the address and the size of device memory that the caller lends for temporary results.
    ///
    /// # Safety
    /// The kernels that are launched on it must access only memory that the library's caller has handed over
    /// for them, or [`Scratch`].
    pub unsafe fn new(
        context: Context,
        stream: CUstream,
        workspace: Option<(u64, u64)>,
    ) -> Result<Self, Error> {
        // SAFETY: the driver checks the handle.
        unsafe { call!(context.driver, cuCtxPushCurrent_v2(context.handle)) }?;
        let queue = Self { context, stream, workspace: Cell::new(None) };
        if let Some((address, bytes)) = workspace {
            queue.lend(address, bytes);
        }
        Ok(queue)
    }

    /// Gives it the workspace that is an argument of the call. A null address is an empty one.
    pub fn lend(&self, address: u64, bytes: u64) {
        self.workspace
            .set(Some([address, if address == 0 { 0 } else { address.saturating_add(bytes) }]));
    }

    pub fn context(&self) -> Context {
        self.context
    }

    pub fn gpu(&self) -> &'static Gpu {
        self.context.gpu
    }

    /// Launches the kernel that `make` describes. With no blocks it does nothing.
    pub fn launch<K: Kernel>(
        &self,
        blocks: i64,
        make: impl FnOnce(&mut Arguments) -> K,
    ) -> Result<(), Error> {
        if blocks == 0 {
            return Ok(());
        }
        let blocks = i32::try_from(blocks).or(Err(Error::TooLarge))? as u32;
        let (driver, mut arguments) = (self.context.driver, Arguments::default());
        let kernel = make(&mut arguments);
        let function = loaded::function(driver, &kernel, &arguments)?;
        let mut list: Vec<*mut c_void> =
            arguments.values.iter_mut().map(|it| ptr::from_mut(it).cast()).collect();
        let (threads, list, extra) = (kernel.threads(), list.as_mut_ptr(), ptr::null_mut());
        // SAFETY: there is an argument for each parameter, and the maker of the queue answers for the kernel.
        Ok(unsafe {
            call!(
                driver,
                cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, self.stream, list, extra)
            )
        }?)
    }

    /// The bytes that are left of the caller's workspace. `None` if the caller gave none.
    pub fn workspace_left(&self) -> Option<u64> {
        self.workspace
            .get()
            .map(|[start, end]| end.saturating_sub(start.next_multiple_of(ALIGNMENT)))
    }

    /// Temporary device memory: from the caller's workspace if it fits there, and else allocated in stream
    /// order.
    pub fn scratch(&self, bytes: u64) -> Result<Scratch<'_>, Error> {
        if let Some([start, end]) = self.workspace.get()
            && self.workspace_left() >= Some(bytes.max(1))
        {
            let address = start.next_multiple_of(ALIGNMENT);
            self.workspace.set(Some([address + bytes, end]));
            return Ok(Scratch { queue: self, address, taken: Some(start..address + bytes) });
        }
        let (mut address, pool, bytes) = (0, self.gpu().pool, bytes.max(1) as usize);
        // SAFETY: the address has a place to go.
        unsafe {
            call!(
                self.context.driver,
                cuMemAllocFromPoolAsync(&mut address, bytes, pool, self.stream)
            )
        }?;
        Ok(Scratch { queue: self, address, taken: None })
    }

    /// Copies between any two places that kernels can reach, in stream order.
    pub fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<(), Error> {
        if bytes > 0 {
            // SAFETY: the maker of the queue answers for the memory, as it does for a kernel's.
            unsafe {
                call!(self.context.driver, cuMemcpyAsync(to, from, bytes as usize, self.stream))
            }?;
        }
        Ok(())
    }

    /// Waits for the work so far.
    pub fn wait(&self) -> Result<(), Error> {
        // SAFETY: the driver checks the handle.
        Ok(unsafe { call!(self.context.driver, cuStreamSynchronize(self.stream)) }?)
    }

    /// Copies a short table to the device, as arguments of kernels. So it does not wait, and can be captured.
    pub fn write_words(&self, address: u64, words: &[i32]) -> Result<(), Error> {
        const EACH: usize = 128;
        (address..).step_by(4 * EACH).zip(words.chunks(EACH)).try_for_each(|(address, words)| {
            let pass = |pass: &mut Arguments| {
                let all = std::array::from_fn(|at| pass.int(words.get(at).copied().unwrap_or(0)));
                (pass.pointer(address, Type::I32), all)
            };
            let body = |(to, all): (Pointer, [Value; EACH]), index: Value| {
                let own = (0..).zip(all).fold(all[0], |own, (at, it)| index.eq(at).select(it, own));
                to.set(index, own);
            };
            self.for_each("write_words", words.len() as i64, pass, body)
        })
    }

    /// Copies bytes to the device, after the work so far. It waits as [`Self::read`] does.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let (driver, source) = (self.context.driver, bytes.as_ptr().cast());
        // SAFETY: `bytes` has that length, and the copy ends before this returns. The first wait fails during
        // a capture, so that no graph keeps the pointer.
        unsafe {
            call!(driver, cuStreamSynchronize(self.stream))?;
            call!(driver, cuMemcpyHtoDAsync_v2(address, source, bytes.len(), self.stream))?;
            Ok(call!(driver, cuStreamSynchronize(self.stream))?)
        }
    }

    /// Waits for the work so far, and copies its result from the device.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let (driver, target) = (self.context.driver, bytes.as_mut_ptr().cast());
        // SAFETY: `bytes` has that length, and the copy ends before this returns. The first wait fails during
        // a capture, so that no graph keeps the pointer.
        unsafe {
            call!(driver, cuStreamSynchronize(self.stream))?;
            call!(driver, cuMemcpyDtoHAsync_v2(target, address, bytes.len(), self.stream))?;
            Ok(call!(driver, cuStreamSynchronize(self.stream))?)
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: `new` pushed the context.
        _ = unsafe { call!(self.context.driver, cuCtxPopCurrent_v2(&mut ptr::null_mut())) };
    }
}

/// Device memory for the work that is queued while this lives.
pub struct Scratch<'a> {
    queue: &'a Queue,
    address: u64,
    /// Its part of the caller's workspace, if it is there.
    taken: Option<Range<u64>>,
}

impl Scratch<'_> {
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        match (&self.taken, self.queue.workspace.get()) {
            // The workspace is a stack, and only its top can be used again.
            (Some(taken), Some([start, end])) if taken.end == start => {
                self.queue.workspace.set(Some([taken.start, end]))
            }
            (Some(_), _) => {}
            _ => {
                let (driver, stream) = (self.queue.context.driver, self.queue.stream);
                // SAFETY: this value owns the allocation. Freeing fails only if the stream has failed, which
                // its other calls report.
                _ = unsafe { call!(driver, cuMemFreeAsync(self.address, stream)) };
            }
        }
    }
}
