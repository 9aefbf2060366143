//! Visits the program and each library that it loads, before any of that file's code has run.

use std::{env, ffi::c_void, io, path::PathBuf, ptr};

use windows_sys::Win32::{
    Foundation::HMODULE,
    System::{
        LibraryLoader::GetModuleFileNameW, ProcessStatus::K32EnumProcessModules,
        Threading::GetCurrentProcess,
    },
};

use super::{as_path, bindings};

/// The start of `LDR_DLL_LOADED_NOTIFICATION_DATA`.
#[repr(C)]
struct Notification {
    _flags: u32,
    _names: [*const c_void; 2],
    module: HMODULE,
}

const LOADED: u32 = 1;

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn LdrRegisterDllNotification(
        flags: u32,
        callback: unsafe extern "system" fn(u32, &Notification, *mut c_void),
        context: *mut c_void,
        cookie: &mut *mut c_void,
    ) -> i32;
}

/// Must be called from `DllMain`, where the loader holds its lock.
pub fn watch() -> io::Result<()> {
    unsafe extern "system" fn notice(reason: u32, notification: &Notification, _: *mut c_void) {
        if reason == LOADED {
            // SAFETY: since Windows 10, this comes between binding a library's imports and initialising it.
            unsafe { visit(notification.module) }
        }
    }
    let (mut modules, mut bytes) = (vec![ptr::null_mut(); 1 << 12], 0);
    let room = size_of_val(&modules[..]) as u32;
    // SAFETY: the list has that room. All that a program starts with is bound before any of it is initialised.
    unsafe {
        if K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut bytes) == 0
            || LdrRegisterDllNotification(0, notice, ptr::null_mut(), &mut ptr::null_mut()) < 0
        {
            return Err(io::Error::other("the loader does not list the program's libraries"));
        }
        modules.truncate(bytes as usize / size_of::<HMODULE>());
        modules.into_iter().for_each(|module| visit(module));
    }
    Ok(())
}

/// # Safety
/// As for [`bindings::rebind_imports`].
unsafe fn visit(module: HMODULE) {
    let file = PathBuf::from(path(module).as_os_str().to_ascii_lowercase());
    // SAFETY: the caller's promise holds, and any thread may change the environment on Windows.
    unsafe {
        bindings::rebind_imports(module);
        let missing = manifest::settings_for(&file).filter(|(name, _)| env::var_os(name).is_none());
        missing.for_each(|(name, value)| env::set_var(name, value));
    }
}

/// The file of a loaded module. `c_api::library_path` would not do, since it keeps the module from being unloaded.
pub fn path(module: HMODULE) -> PathBuf {
    let mut name = vec![0; 1 << 15];
    // SAFETY: the name has that room, and keeps a terminator.
    unsafe {
        GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32);
        as_path(name.as_ptr())
    }
}
