//! The driver, and the context in which a library's handle works.

use std::{ptr, sync::LazyLock};

use cuda_types::{CUcontext, CUdevice};
use driver_client::{Driver, call};

use super::{Error, Gpu};

/// The driver that the program has loaded, or else the one beside this library.
pub fn driver() -> Result<Driver, Error> {
    static DRIVER: LazyLock<Result<Driver, Error>> = LazyLock::new(|| {
        let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
        // SAFETY: a library of that name is a CUDA driver.
        unsafe { Driver::load(name.as_ref()) }.map_err(|error| Error::NoDriver(error.to_string()))
    });
    DRIVER.clone()
}

#[derive(Clone, Copy)]
pub struct Context {
    pub(super) driver: Driver,
    pub(super) handle: CUcontext,
    pub(super) gpu: &'static Gpu,
}

// SAFETY: the driver allows any thread to use a context.
unsafe impl Send for Context {}
// SAFETY: the driver allows several threads to use a context at once.
unsafe impl Sync for Context {}

impl Context {
    /// The thread's current context. As with CUDA's runtime, a thread that has none gets the first device's
    /// primary context.
    pub fn current() -> Result<Self, Error> {
        let driver = driver()?;
        let (mut handle, mut device) = (ptr::null_mut(), 0);
        // SAFETY: each result has a place to go.
        unsafe {
            call!(driver, cuInit(0))?;
            call!(driver, cuCtxGetCurrent(&mut handle))?;
            if !handle.is_null() {
                call!(driver, cuCtxGetDevice(&mut device))?;
            }
            if handle.is_null() || awaits_its_first_use(driver, device)? {
                // This reference is never released. CUDA's runtime keeps its own for as long.
                let mut primary = ptr::null_mut();
                call!(driver, cuDevicePrimaryCtxRetain(&mut primary, device))?;
                if handle.is_null() {
                    call!(driver, cuCtxSetCurrent(primary))?;
                    handle = primary;
                }
            }
        }
        Ok(Self { driver, handle, gpu: Gpu::get(driver, device)? })
    }

    /// A context of the program's, which need not be current. A null handle is the current one.
    ///
    /// # Safety
    /// The handle is null, or one that the driver has given out.
    pub unsafe fn of(handle: CUcontext) -> Result<Self, Error> {
        let driver = driver()?;
        if handle.is_null() {
            return Self::current();
        }
        // SAFETY: the driver checks the handle, and the thread gets its context back.
        unsafe {
            call!(driver, cuCtxPushCurrent_v2(handle))?;
            let context = Self::current();
            call!(driver, cuCtxPopCurrent_v2(&mut ptr::null_mut()))?;
            context
        }
    }

    pub fn gpu(&self) -> &'static Gpu {
        self.gpu
    }

    /// A number that no other context has, and that a reset changes.
    pub(super) fn id(&self) -> Result<u64, Error> {
        let mut id = 0;
        // SAFETY: the driver checks the handle, and the number has a place to go.
        unsafe { call!(self.driver, cuCtxGetId(self.handle, &mut id)) }?;
        Ok(id)
    }

    /// Runs the library's own housekeeping, with this context current. It uses the relaxed capture mode, so that an
    /// allocation or a wait does not break a stream capture of the program's.
    pub(super) fn aside<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let mut mode = cuda_types::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the driver checks the handle, and the thread gets its context and its mode back.
        unsafe {
            call!(self.driver, cuCtxPushCurrent_v2(self.handle))?;
            call!(self.driver, cuThreadExchangeStreamCaptureMode(&mut mode))?;
            let result = work();
            call!(self.driver, cuThreadExchangeStreamCaptureMode(&mut mode))?;
            call!(self.driver, cuCtxPopCurrent_v2(&mut ptr::null_mut()))?;
            result
        }
    }
}

/// Whether the current context is a primary one that is not active. CUDA 11's `cudaSetDevice` leaves it so,
/// and so does `cudaDeviceReset`.
fn awaits_its_first_use(driver: Driver, device: CUdevice) -> Result<bool, Error> {
    let (mut flags, mut is_active) = (0, 0);
    // SAFETY: each result has a place to go.
    unsafe {
        call!(driver, cuDevicePrimaryCtxGetState(device, &mut flags, &mut is_active))?;
        Ok(is_active == 0
            && call!(driver, cuCtxGetLimit(&mut 0, cuda_types::CU_LIMIT_STACK_SIZE)).is_err())
    }
}
