//! A loaded driver, and the macro that calls its functions.

use std::path::Path;

use cuda_driver_sys::Cuda;
use cuda_types::{CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, CUDA_SUCCESS, CUresult};
use libloading::Library;

use crate::Error;

/// Calls a function of a [`Driver`], and returns `Result<(), Error>`.
///
/// The name is the exported one, such as `cuMemAlloc_v2`, and the arguments are checked against
/// `cuda.h`. A function that the driver lacks fails with `CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER`.
///
/// # Safety
/// The macro needs an `unsafe` block, in which the arguments must be valid as CUDA's manual says.
///
/// ```no_run
/// # fn wait(driver: driver_client::Driver) -> Result<(), driver_client::Error> {
/// // SAFETY: the function has no parameters.
/// unsafe { driver_client::call!(driver, cuCtxSynchronize()) }
/// # }
/// ```
///
/// An argument of the wrong type does not compile:
///
/// ```compile_fail
/// # fn start(driver: driver_client::Driver) -> Result<(), driver_client::Error> {
/// unsafe { driver_client::call!(driver, cuInit(0usize)) }
/// # }
/// ```
#[macro_export]
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::Driver::outcome(stringify!($name), match &$driver.table().$name {
            Ok(function) => Some(function($($argument),*)),
            Err(_) => None,
        })
    };
}

/// A CUDA driver in this process. It is never unloaded, because its threads outlive any use of it.
#[derive(Clone, Copy)]
pub struct Driver(&'static Cuda);

impl Driver {
    /// Loads a driver without initialising it. A bare file name, such as `libcuda.so.1` or
    /// `nvcuda.dll`, is searched for as the system's loader does.
    ///
    /// # Safety
    /// The library must be a CUDA driver. Loading runs its initialisers, and the safe methods of
    /// this crate rely on its functions to do what CUDA's manual says.
    pub unsafe fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the caller promises that the initialisers are sound, and that each function has
        // the signature of `cuda.h`.
        let table = unsafe { Cuda::from_library(Library::new(path)?) }?;
        match table.cuInit {
            Ok(_) => Ok(Self(Box::leak(Box::new(table)))),
            Err(error) => Err(error),
        }
    }

    /// For [`call!`].
    #[doc(hidden)]
    pub fn table(self) -> &'static Cuda {
        self.0
    }

    /// For [`call!`]. `code` is `None` if the driver lacks the function.
    #[doc(hidden)]
    pub fn outcome(function: &'static str, code: Option<CUresult>) -> Result<(), Error> {
        match code.unwrap_or(CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER) {
            CUDA_SUCCESS => Ok(()),
            code => Err(Error::new(function, code)),
        }
    }
}
