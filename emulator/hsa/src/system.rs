//! Start-up and system-wide queries. This file creates the GPUs, and provides the clock.

use std::{
    ffi::{CString, c_char},
    sync::LazyLock,
};

use hsa_types::*;

use crate::{
    agent::Device,
    boundary::{InfoOut, Out, Result, status},
    loader, report,
    settings::Settings,
    signal,
};

/// Timestamps are nanoseconds.
const TIMESTAMP_FREQUENCY: u64 = 1_000_000_000;

pub(crate) struct System {
    pub(crate) devices: Vec<Device>,
    pub(crate) settings: Settings,
}

impl System {
    pub(crate) fn get() -> Result<&'static System> {
        static SYSTEM: LazyLock<Option<System>> =
            LazyLock::new(|| Settings::read().map_err(report::say).ok().map(System::new));
        SYSTEM.as_ref().ok_or(HSA_STATUS_ERROR_NOT_INITIALIZED)
    }

    fn new(settings: Settings) -> System {
        let devices =
            (0..).zip(&settings.gpus).map(|(index, gpu)| Device::new(index, gpu)).collect();
        System { devices, settings }
    }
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
        HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED => value.set(System::get()?.settings.has_hmm),
        HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT => value.set(false),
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

/// No event is ever sent, because a fault ends the process.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_register_system_event_handler() -> hsa_status_t {
    HSA_STATUS_SUCCESS
}
