//! One hooked function of the system.

use std::{
    ffi::{CStr, c_void},
    io,
    marker::PhantomData,
    mem, ptr,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

use detours_sys2::DetourAttach;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};

/// `F` is the function's type.
pub struct Hook<F> {
    library: &'static CStr,
    name: &'static CStr,
    /// Detours points this at a trampoline that does what the function did.
    original: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F: Copy> Hook<F> {
    pub const fn new(library: &'static CStr, name: &'static CStr) -> Self {
        assert!(size_of::<F>() == size_of::<usize>());
        Self { library, name, original: AtomicPtr::new(ptr::null_mut()), signature: PhantomData }
    }

    /// Sends all calls of the function to `ours`, once the open transaction is committed.
    ///
    /// # Safety
    /// `F` is right, and no other thread runs the function until then.
    pub unsafe fn attach(&'static self, ours: F) -> io::Result<()> {
        // SAFETY: the names are terminated, and `original` lives for ever.
        unsafe {
            let library = GetModuleHandleA(self.library.as_ptr().cast());
            let function = GetProcAddress(library, self.name.as_ptr().cast());
            self.original.store(function.ok_or_else(io::Error::last_os_error)? as _, Relaxed);
            check(DetourAttach(self.original.as_ptr(), mem::transmute_copy(&ours)))
        }
    }

    /// # Safety
    /// The hook is attached.
    pub unsafe fn original(&self) -> F {
        // SAFETY: it points to code of that type.
        unsafe { mem::transmute_copy(&self.original.load(Relaxed)) }
    }
}

/// Judges the result of a call of Detours.
pub fn check(code: i32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}
