//! Start-up and system-wide queries. This file reads the `CARMINE_EMULATOR_*` settings, creates the
//! GPUs, and provides the clock.

use std::{
    env,
    ffi::{CString, c_char},
    fs::File,
    io::{self, Write},
    sync::LazyLock,
};

use emulated_gpu::Gpu;
use hsa_types::*;
use parking_lot::Mutex;

use crate::{
    agent::Device,
    boundary::{InfoOut, Out, Result, status},
    loader, report, signal,
};

const GPUS_SETTING: &str = "CARMINE_EMULATOR_GPUS";
const COUNTS_SETTING: &str = "CARMINE_EMULATOR_COUNTS";

/// An allocation's access mask is a `u64` with a bit for each GPU.
const MAX_GPUS: usize = u64::BITS as usize;

/// Timestamps are nanoseconds.
const TIMESTAMP_FREQUENCY: u64 = 1_000_000_000;

pub(crate) struct System {
    pub(crate) devices: Vec<Device>,
    /// Gets a line for each dispatch.
    pub(crate) counts: Option<Mutex<Box<dyn Write + Send>>>,
}

impl System {
    pub(crate) fn get() -> Result<&'static System> {
        static SYSTEM: LazyLock<Option<System>> =
            LazyLock::new(|| System::from_settings().map_err(report::say).ok());
        SYSTEM.as_ref().ok_or(HSA_STATUS_ERROR_NOT_INITIALIZED)
    }

    fn from_settings() -> Result<System, String> {
        let names = env::var_os(GPUS_SETTING).unwrap_or_else(|| "gfx1100".into());
        let names = names.to_string_lossy();
        let device = |(index, name)| match Gpu::named(name) {
            Some(gpu) if index < MAX_GPUS => Ok(Device::new(index, gpu)),
            Some(_) => Err(format!("{GPUS_SETTING} names more than {MAX_GPUS} GPUs")),
            None => Err(format!("{GPUS_SETTING} names `{name}`, a GPU that is not emulated")),
        };
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        let devices = names.enumerate().map(device).collect::<Result<_, _>>()?;
        Ok(System { devices, counts: open_counts()?.map(Mutex::new) })
    }
}

fn open_counts() -> Result<Option<Box<dyn Write + Send>>, String> {
    Ok(match env::var_os(COUNTS_SETTING).filter(|path| !path.is_empty()) {
        None => None,
        Some(path) if path == "-" => Some(Box::new(io::stderr())),
        Some(path) => {
            Some(Box::new(File::options().create(true).append(true).open(&path).map_err(
                |error| format!("cannot open {} for {COUNTS_SETTING}: {error}", path.display()),
            )?))
        }
    })
}

/// HIP mixes our timestamps with its own readings of the monotonic clock.
pub(crate) fn timestamp() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * TIMESTAMP_FREQUENCY + now.tv_nsec as u64
}

#[unsafe(no_mangle)]
extern "C" fn hsa_init() -> hsa_status_t {
    status(|| System::get().map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_shut_down() -> hsa_status_t {
    status(|| {
        signal::forget_handlers();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(attribute: hsa_system_info_t, value: InfoOut) -> hsa_status_t {
    status(|| match attribute {
        HSA_SYSTEM_INFO_TIMESTAMP => value.set(timestamp()),
        HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY => value.set(TIMESTAMP_FREQUENCY),
        HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED | HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT => {
            value.set(false)
        }
        HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED => value.set(true),
        _ => Err(report::unsupported(format_args!("system attribute {attribute:#x}"))),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_extension_supported(
    extension: u16,
    major: u16,
    _minor: u16,
    supported: Out<bool>,
) -> hsa_status_t {
    status(|| supported.set(is_loader_extension(extension, major)))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_major_extension_table(
    extension: u16,
    major: u16,
    len: usize,
    table: InfoOut,
) -> hsa_status_t {
    status(|| {
        if is_loader_extension(extension, major) && len == size_of::<loader::Extension>() {
            table.set(loader::EXTENSION)
        } else {
            Err(report::unsupported(format_args!("the table of extension {extension:#x}")))
        }
    })
}

fn is_loader_extension(extension: u16, major: u16) -> bool {
    (u32::from(extension), major) == (HSA_EXTENSION_AMD_LOADER, 1)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(code: hsa_status_t, text: Out<*const c_char>) -> hsa_status_t {
    // The string must stay valid, so it is leaked. HIP asks only after a failure, which the
    // emulator has already explained.
    status(|| {
        let name = CString::new(format!("HSA status {code:#x}")).expect("it has no NUL");
        text.set(name.into_raw())
    })
}
