//! Modules that a library makes of a program's own PTX. Unlike a library's kernels, each has its own variables,
//! and can be unloaded.

use std::{ffi::CString, ptr};

use cuda_driver_sys::CUmodule;
use cuda_types::*;
use driver_client::call;

use super::{Context, Error, Queue};

/// A loaded module, and its one kernel that the library launches. That kernel has no parameters.
/// Dropping it waits for the GPU.
pub struct Linked {
    context: Context,
    module: CUmodule,
    kernel: CUfunction,
}

// SAFETY: the driver allows any thread to use a module.
unsafe impl Send for Linked {}
// SAFETY: the driver allows several threads to use a module at once.
unsafe impl Sync for Linked {}

fn terminated(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

impl Linked {
    /// Loads the module, and compiles that kernel.
    pub fn new(context: Context, ptx: &str, kernel: &str) -> Result<Self, Error> {
        let driver = context.driver;
        context.aside(|| {
            let mut linked =
                Self { context, module: driver.load_ptx(ptx)?, kernel: ptr::null_mut() };
            let name = terminated(kernel);
            // SAFETY: the name is terminated, and the handle has a place to go.
            unsafe {
                call!(
                    driver,
                    cuModuleGetFunction(&mut linked.kernel, linked.module, name.as_ptr())
                )?;
                call!(driver, cuFuncLoad(linked.kernel))?;
            }
            Ok(linked)
        })
    }

    /// The address and the size of a variable.
    pub fn variable(&self, name: &str) -> Result<(u64, usize), Error> {
        let (name, mut address, mut bytes) = (terminated(name), 0, 0);
        let Self { context, module, .. } = *self;
        // SAFETY: the name is terminated, and each result has a place to go.
        context.aside(|| unsafe {
            call!(
                context.driver,
                cuModuleGetGlobal_v2(&mut address, &mut bytes, module, name.as_ptr())
            )?;
            Ok((address, bytes))
        })
    }

    /// Launches the kernel, after it has raised the context's limit for a thread's stack to `stack_bytes`.
    pub fn launch(
        &self,
        queue: &Queue,
        [blocks, threads]: [u32; 2],
        stack_bytes: usize,
    ) -> Result<(), Error> {
        let (driver, none, mut limit) = (self.context.driver, ptr::null_mut(), 0);
        // SAFETY: the limit has a place to go.
        self.context.aside(|| unsafe {
            call!(driver, cuCtxGetLimit(&mut limit, CU_LIMIT_STACK_SIZE))?;
            if limit < stack_bytes {
                call!(driver, cuCtxSetLimit(CU_LIMIT_STACK_SIZE, stack_bytes))?;
            }
            Ok(())
        })?;
        let (kernel, stream) = (self.kernel, queue.stream);
        // SAFETY: the kernel has no parameters, and the maker of the queue answers for it.
        Ok(unsafe {
            call!(
                driver,
                cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, none, none)
            )
        }?)
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        let Self { context, module, .. } = *self;
        // SAFETY: this value owns the module. After a reset the driver no longer knows the handle.
        _ = context.aside(|| Ok(unsafe { call!(context.driver, cuModuleUnload(module)) }?));
    }
}
