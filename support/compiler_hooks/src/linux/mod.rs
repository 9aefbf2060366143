//! On Linux, `carmine run` names this library in `LD_AUDIT`, and the dynamic loader then calls the `la_`
//! functions, which `man rtld-audit` describes.

mod libraries;
mod settings;
mod static_tls;

use std::{
    ffi::{CStr, OsStr, c_char},
    os::unix::ffi::OsStrExt,
    path::Path,
};

/// `LA_FLG_BINDTO` and `LA_FLG_BINDFROM`: which of an object's bindings the loader is to show.
const BIND_TO: u32 = 1;
const BIND_FROM: u32 = 2;

#[unsafe(no_mangle)]
extern "C" fn la_version(offered: u32) -> u32 {
    offered.min(2)
}

/// The start of the loader's `link_map`.
#[repr(C)]
struct Object {
    _base: usize,
    path: *const c_char,
}

/// The loader calls this for each file that it has mapped. The result has it show us only the symbols that other
/// files bind in NVIDIA's compilers.
#[unsafe(no_mangle)]
unsafe extern "C" fn la_objopen(object: &Object) -> u32 {
    // SAFETY: the loader gives each object a name.
    let path = as_path(unsafe { CStr::from_ptr(object.path) });
    static_tls::make_room_for(path);
    settings::apply_for(path);
    let name = path.file_name().unwrap_or_default().as_bytes();
    let is_compiler = name.starts_with(b"libnvrtc") || name.starts_with(b"libnvJitLink");
    if is_compiler { BIND_TO } else { BIND_FROM }
}

/// `symbol` is an `Elf64_Sym`, whose second word is the function's address.
#[unsafe(no_mangle)]
unsafe extern "C" fn la_symbind64(
    symbol: &[usize; 3],
    _index: u32,
    _user: *mut usize,
    _definer: *mut usize,
    _flags: *mut u32,
    name: *const c_char,
) -> usize {
    // SAFETY: the loader passes the symbol's name.
    crate::compilers::address_for(unsafe { CStr::from_ptr(name) }, symbol[1])
}

fn as_path(text: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(text.to_bytes()))
}
