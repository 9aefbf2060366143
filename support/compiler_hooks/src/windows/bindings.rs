//! Binds a program's calls of NVIDIA's compilers to our wrappers, whether it imports them or looks them up.

use std::{
    ffi::{CStr, c_void},
    io, ptr,
};

use detours_sys2::DetourEnumerateImportsEx;
use windows_sys::Win32::{
    Foundation::HMODULE,
    System::Memory::{PAGE_READWRITE, VirtualProtect},
};

use super::hook::Hook;
use crate::compilers::address_for;

/// A delayed import is bound through this too.
static GET_PROC_ADDRESS: Hook<unsafe extern "system" fn(HMODULE, *const u8) -> usize> =
    Hook::new(c"kernel32.dll", c"GetProcAddress");

/// # Safety
/// As for [`Hook::attach`].
pub unsafe fn attach() -> io::Result<()> {
    // SAFETY: the type is that of the manual.
    unsafe { GET_PROC_ADDRESS.attach(get_proc_address) }
}

unsafe extern "system" fn get_proc_address(module: HMODULE, name: *const u8) -> usize {
    // SAFETY: the arguments are the program's.
    unsafe { address_or_wrapper(name, GET_PROC_ADDRESS.original()(module, name)) }
}

/// # Safety
/// `name` is a terminated text, or else a small number that stands for an export's ordinal.
unsafe fn address_or_wrapper(name: *const u8, real: usize) -> usize {
    match u16::try_from(name.addr()) {
        Ok(_ordinal) => real,
        // SAFETY: it is a text.
        Err(_) => address_for(unsafe { CStr::from_ptr(name.cast()) }, real),
    }
}

/// # Safety
/// The loader has bound the module's imports, and holds its lock.
pub unsafe fn rebind_imports(module: HMODULE) {
    unsafe extern "system" fn rebind(
        _: *mut c_void,
        _ordinal: u32,
        name: *const u8,
        slot: *mut *mut c_void,
    ) -> i32 {
        // SAFETY: Detours gives an entry of the table of addresses, or null after a library's last.
        unsafe {
            let Some(&real) = slot.as_ref() else { return 1 };
            let (address, mut rights) = (address_or_wrapper(name, real as usize), PAGE_READWRITE);
            let mut swap_rights =
                || VirtualProtect(slot.cast(), size_of::<usize>(), rights, &mut rights) != 0;
            if address != real as usize && swap_rights() {
                slot.write(address as _);
                swap_rights();
            }
        }
        1
    }
    // SAFETY: the module is loaded.
    unsafe { DetourEnumerateImportsEx(module, ptr::null_mut(), None, Some(rebind)) };
}
