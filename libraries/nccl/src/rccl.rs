//! Finds RCCL, and translates the driver's objects for it.

use std::{cell::Cell, env, error::Error as _, path::PathBuf, ptr, sync::OnceLock};

use abi::interop::{TABLE, Table};
use cuda_types::*;
use driver_client::{Driver, call};
use libloading::Library;

use crate::{Error, Result, SYSTEM_ERROR};

const SETTING: &str = "CARMINE_RCCL_LIBRARY";
const FILE: &str = "librccl.so.1";

thread_local! {
    /// Whether this thread is inside RCCL. Its calls to its own functions arrive at ours, which have the same names
    /// and come first in the process, and must go on unchanged.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

static RCCL: OnceLock<std::result::Result<Rccl, String>> = OnceLock::new();

pub struct Rccl {
    library: Library,
    driver: &'static Table,
}

fn checked(code: u32) -> Result {
    match CUresult(code) {
        CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED => {
            Err(Error::unsupported("capturing a call of NCCL into a graph"))
        }
        CUDA_ERROR_INVALID_HANDLE | CUDA_ERROR_INVALID_DEVICE => {
            Err(Error::invalid("a stream or a device that does not exist"))
        }
        code => {
            Ok(Driver::outcome("the hand-over to HIP", Some(code)).map_err(kernels::Error::from)?)
        }
    }
}

impl Rccl {
    pub fn get() -> Result<&'static Self> {
        if RCCL.get().is_none() {
            let (driver, id) =
                (kernels::driver()?, CUuuid { bytes: TABLE.to_be_bytes().map(|byte| byte as _) });
            let (mut table, mut hip) = (ptr::null(), 0);
            // SAFETY: each result has a place to go, and a driver that knows the id answers with that table.
            let table = unsafe {
                call!(driver, cuInit(0))
                    .and_then(|()| call!(driver, cuGetExportTable(&mut table, &id)))
                    .map_err(kernels::Error::from)?;
                let table = &*table.cast::<Table>();
                checked((table.hip)(&mut hip)).map(|()| table)?
            };
            RCCL.get_or_init(|| load(hip).map(|library| Self { library, driver: table }));
        }
        RCCL.wait().as_ref().map_err(|message| Error::new(SYSTEM_ERROR.0, message))
    }

    pub fn if_loaded() -> Option<&'static Self> {
        RCCL.get()?.as_ref().ok()
    }

    /// The first of these functions that it has.
    ///
    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, names: &[&str]) -> Result<F> {
        // SAFETY: as the caller promises. The library is never unloaded.
        let found =
            names.iter().find_map(|name| unsafe { self.library.get::<F>(name.as_bytes()) }.ok());
        found
            .map(|it| *it)
            .ok_or_else(|| Error::unsupported(format_args!("{} with the installed RCCL", names[0])))
    }

    /// Runs a call of one of its functions, and notes meanwhile that the thread is inside RCCL.
    pub fn enter(&self, function: impl FnOnce() -> u32) -> Result {
        let was_inside = IS_INSIDE.replace(true);
        let status = function();
        IS_INSIDE.set(was_inside);
        if status == 0 { Ok(()) } else { Err(library_api::Status(status).into()) }
    }

    /// HIP's stream for one of the driver's. This also makes the stream's device the current one in HIP.
    pub fn stream(&self, ours: usize) -> Result<usize> {
        let mut theirs = ours;
        if !IS_INSIDE.get() {
            // The default stream is that of the first device, if the thread has not chosen one.
            Error::context()?;
            // SAFETY: the driver checks the handle, and the result has a place to go.
            checked(unsafe { (self.driver.stream)(ours, &mut theirs) })?;
        }
        Ok(theirs)
    }

    /// HIP's number for one of the driver's devices.
    pub fn device(&self, ordinal: i32) -> Result<i32> {
        let mut index = 0;
        // SAFETY: the result has a place to go.
        checked(unsafe { (self.driver.device)(ordinal, &mut index) }).map(|()| index)
    }

    /// Makes the thread's device the current one in HIP too.
    pub fn select_device(&self) -> Result {
        self.stream(0).map(drop)
    }
}

/// `hip` is the address of the driver's `hipInit`. RCCL must use the same HIP, and usually lies beside it.
fn load(hip: usize) -> std::result::Result<Library, String> {
    let hip_file = c_api::library_path(hip as _).unwrap_or_default();
    let chosen = env::var_os(SETTING).filter(|it| !it.is_empty());
    let places = chosen.map_or_else(
        || vec![hip_file.with_file_name(FILE), FILE.into()],
        |it| vec![PathBuf::from(it)],
    );
    let mut reasons = Vec::new();
    for place in places {
        // SAFETY: RCCL's initialisers ask nothing of the process, and the symbol is only compared.
        unsafe {
            match Library::new(&place) {
                Ok(library) if library.get::<usize>(b"hipInit").is_ok_and(|it| *it == hip) => {
                    return Ok(library);
                }
                Ok(library) => {
                    reasons.push(format!(
                        "{} is not built for {}",
                        place.display(),
                        hip_file.display()
                    ));
                    // It cannot be unloaded, because it has registered its kernels with its own HIP.
                    std::mem::forget(library);
                }
                Err(error) => reasons.push(error.source().unwrap_or(&error).to_string()),
            }
        }
    }
    Err(format!(
        "NCCL needs AMD's RCCL: install the package `rccl` of your ROCm (`librccl1` on Debian and Ubuntu), or name \
         its library in {SETTING} ({})",
        reasons.join("; ")
    ))
}
