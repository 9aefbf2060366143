//! Gives a process the settings of each file that it runs or loads.
//!
//! The loader gives this library a C library of its own, with its own environment. So the settings go through the
//! program's `setenv`, which can be called only once the program has started.

use std::{
    ffi::{CString, c_char, c_void},
    mem,
    path::Path,
    sync::{Mutex, OnceLock, PoisonError},
};

use super::static_tls;

type SetEnv =
    unsafe extern "C" fn(name: *const c_char, value: *const c_char, overwrites: i32) -> i32;

static SETENV: OnceLock<SetEnv> = OnceLock::new();
/// The settings of the files that were loaded before the program's `setenv` could be called.
static WAITING: Mutex<Vec<(&str, &str)>> = Mutex::new(Vec::new());

pub fn apply_for(file: &Path) {
    let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    waiting.extend(manifest::settings_for(file));
    let Some(setenv) = SETENV.get() else { return };
    for setting in waiting.drain(..) {
        let [name, value] = <[_; 2]>::from(setting).map(|it| CString::new(it).unwrap_or_default());
        // SAFETY: both texts are terminated. It is the call with which Python changes its own environment.
        unsafe { setenv(name.as_ptr(), value.as_ptr(), 0) };
    }
}

/// The loader calls this just before `main`. The cookie is the program's `link_map`, which `dlsym` takes as a handle.
#[unsafe(no_mangle)]
unsafe extern "C" fn la_preinit(cookie: &*mut c_void) {
    // SAFETY: the handle is live, and a symbol of that name is that function.
    let setenv = unsafe {
        mem::transmute::<*mut c_void, Option<SetEnv>>(libc::dlsym(*cookie, c"setenv".as_ptr()))
    };
    let Some(setenv) = setenv else { return };
    SETENV.get_or_init(|| setenv);
    if let Some([name, value]) = static_tls::setting_for_children() {
        // SAFETY: as in `apply_for`.
        unsafe { setenv(name.as_ptr(), value.as_ptr(), 1) };
    }
    apply_for(&std::env::current_exe().unwrap_or_default());
}
