//! Modules that are loaded from PTX, and launches of their kernels.

use std::{
    ffi::{CString, c_void},
    ptr,
};

use cuda_driver_sys::CUmodule;
use cuda_types::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CUDA_ERROR_INVALID_PTX,
    CUDA_ERROR_NOT_FOUND, CUfunction,
};

use crate::{Context, Driver, Error, call};

/// The driver cuts the compiler's diagnostics off at this length.
const LOG_BYTES: usize = 1 << 16;

/// A loaded module.
pub struct Module<'a> {
    context: &'a Context,
    handle: CUmodule,
}

/// A kernel of a [`Module`], which lives as long as the module does.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    context: &'a Context,
    handle: CUfunction,
}

// SAFETY: the driver allows any thread to use a module, and several to do so at once.
unsafe impl Send for Module<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module<'_> {}
// SAFETY: as for a module.
unsafe impl Send for Function<'_> {}
// SAFETY: as for a module.
unsafe impl Sync for Function<'_> {}

impl Context {
    /// Loads a module from PTX text. If the text is refused, [`Error::log`] says why.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module<'_>, Error> {
        let mut handle = ptr::null_mut();
        self.enter(|driver| driver.load_ptx(ptx).map(|it| handle = it))?;
        Ok(Module { context: self, handle })
    }
}

impl Driver {
    /// Like [`Context::load_ptx`], but in the thread's current context. The caller unloads the module.
    pub fn load_ptx(self, ptx: &str) -> Result<CUmodule, Error> {
        // The driver is given no length, and trusts the sizes in anything that starts like a binary
        // image. Such a start is either not UTF-8, as for a fatbin, or a control character, as for ELF.
        let is_text = !ptx.starts_with(|first: char| first.is_control() && !first.is_whitespace());
        let Some(ptx) = CString::new(ptx).ok().filter(|_| is_text) else {
            return Err(Error::new("cuModuleLoadDataEx", CUDA_ERROR_INVALID_PTX));
        };
        let (mut handle, mut log) = (ptr::null_mut(), vec![0u8; LOG_BYTES]);
        let mut keys = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let (image, keys, values) = (ptx.as_ptr().cast(), keys.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image is terminated text, and the log has the size that the options give.
        let result =
            unsafe { call!(self, cuModuleLoadDataEx(&mut handle, image, 2, keys, values)) };
        result.map(|()| handle).map_err(|error| {
            let text = log.split(|&byte| byte == 0).next().unwrap_or_default();
            Error { log: String::from_utf8_lossy(text).trim_end().into(), ..error }
        })
    }
}

impl Module<'_> {
    /// Finds a kernel by its mangled name.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        let name = CString::new(name)
            .map_err(|_| Error::new("cuModuleGetFunction", CUDA_ERROR_NOT_FOUND))?;
        let mut handle = ptr::null_mut();
        // SAFETY: the module is loaded, the name is terminated, and the handle has a place to go.
        self.context.enter(|driver| unsafe {
            call!(driver, cuModuleGetFunction(&mut handle, self.handle, name.as_ptr()))
        })?;
        Ok(Function { context: self.context, handle })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns the module, and no function borrows it any more. Unloading fails
        // only if the context has failed, which its other calls report.
        _ = self.context.enter(|driver| unsafe { call!(driver, cuModuleUnload(self.handle)) });
    }
}

impl Function<'_> {
    /// The handle, for use with [`call!`].
    pub fn handle(&self) -> CUfunction {
        self.handle
    }

    /// Queues a launch in the default stream, with no dynamic shared memory. Each parameter has one
    /// argument, of which a parameter narrower than 64 bits takes the low bytes.
    ///
    /// # Safety
    /// There must be an argument for every parameter, and no parameter may be wider than 64 bits.
    /// The kernel must access only memory that stays valid, and that no Rust reference covers, until
    /// it ends. The module must stay loaded until then.
    pub unsafe fn launch(
        &self,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[u64],
    ) -> Result<(), Error> {
        let ([a, b, c], [x, y, z]) = (grid, block);
        let mut pointers: Vec<*mut c_void> =
            arguments.iter().map(|argument| ptr::from_ref(argument).cast_mut().cast()).collect();
        let (stream, list, extra) = (ptr::null_mut(), pointers.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller answers for the kernel. The driver only reads the arguments, and has
        // copied them when it returns.
        self.context.enter(|driver| unsafe {
            call!(driver, cuLaunchKernel(self.handle, a, b, c, x, y, z, 0, stream, list, extra))
        })
    }
}
