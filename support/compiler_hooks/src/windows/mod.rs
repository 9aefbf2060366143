//! On Windows, this library hooks four functions of the system with Microsoft's Detours.
//!
//! `carmine run` loads it into itself and then starts the program. From there on it is the first import of each
//! new process, so it is initialised before any other library of the program's.

mod bindings;
mod children;
mod hook;
mod libraries;
mod modules;

use std::{
    ffi::{OsString, c_void},
    io::{self, Write},
    os::windows::ffi::OsStringExt,
    path::PathBuf,
    slice,
    sync::OnceLock,
};

use detours_sys2::{DetourRestoreAfterWith, DetourTransactionBegin, DetourTransactionCommit};
use windows_sys::Win32::{Foundation::HMODULE, System::SystemServices::DLL_PROCESS_ATTACH};

/// This library's file.
static OWN_PATH: OnceLock<PathBuf> = OnceLock::new();

/// Detours imports each library's first export, so there must be one.
#[unsafe(no_mangle)]
extern "system" fn carmine_hooks() {}

#[unsafe(no_mangle)]
extern "system" fn DllMain(own: HMODULE, reason: u32, _: *mut c_void) -> i32 {
    let outcome = if reason == DLL_PROCESS_ATTACH { start(own) } else { Ok(()) };
    outcome.inspect_err(|error| say(error)).is_ok().into()
}

fn start(own: HMODULE) -> io::Result<()> {
    libraries::find(OWN_PATH.get_or_init(|| modules::path(own)))?;
    // SAFETY: no code of the program's has run yet, or else this is the launcher, which has one thread.
    unsafe {
        // The program is to see the table of imports that its file has.
        DetourRestoreAfterWith();
        hook::check(DetourTransactionBegin())?;
        children::attach()?;
        libraries::attach()?;
        bindings::attach()?;
        hook::check(DetourTransactionCommit())?;
    }
    modules::watch()
}

fn say(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "carmine: {message}");
}

/// # Safety
/// The text is terminated.
unsafe fn as_path(text: *const u16) -> PathBuf {
    // SAFETY: nothing past the terminator is read.
    let text = unsafe {
        let length = (0..).take_while(|&index| *text.add(index) != 0).count();
        slice::from_raw_parts(text, length)
    };
    OsString::from_wide(text).into()
}
