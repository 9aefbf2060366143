//! The libraries that a process gets, and the hook that gives it ours when it asks for NVIDIA's by a path.

use std::{
    ffi::CString,
    io,
    os::windows::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use manifest::{FILES, File, Injection, MATH};
use windows_sys::Win32::{
    Foundation::{HANDLE, HMODULE},
    Storage::FileSystem::GetShortPathNameW,
};

use super::{as_path, hook::Hook};

pub struct Library {
    name: &'static str,
    /// In ASCII, as a table of imports needs it.
    pub path: CString,
    /// Whether it serves in place of a library of NVIDIA's other than the driver.
    is_substitute: bool,
}

static OURS: OnceLock<Vec<Library>> = OnceLock::new();

/// Notes where the libraries are, given the path of this one.
pub fn find(own: &Path) -> io::Result<()> {
    let folder = ascii_name(own.parent().unwrap_or(own))?;
    let library = |file: &File| {
        // The fronts forward to `MATH` by its name alone, so it has to be loaded before them. No other file
        // without an injection is loaded.
        let is_substitute = *file == MATH || file.injection? == Injection::Substitute;
        let name = file.windows?.installed;
        let path = CString::new(folder.join(name).into_os_string().into_encoded_bytes()).ok()?;
        Some(Library { name, path, is_substitute })
    };
    OURS.get_or_init(|| FILES.iter().filter_map(library).collect());
    Ok(())
}

/// The folder's own name, or else its short one.
fn ascii_name(folder: &Path) -> io::Result<PathBuf> {
    if folder.as_os_str().is_ascii() {
        return Ok(folder.into());
    }
    let (long, mut short) = (wide(folder), vec![0; 1 << 15]);
    // SAFETY: both texts are terminated, and the second has that room.
    let short = unsafe {
        GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32 - 1);
        as_path(short.as_ptr())
    };
    if short.is_absolute() && short.as_os_str().is_ascii() {
        return Ok(short);
    }
    Err(io::Error::other(format!(
        "the loader cannot take the path {}, and its drive has no short names; move the folder \
         to a path that has only ASCII characters",
        folder.display()
    )))
}

/// Those that this process and its children get, in the order in which they are to be loaded.
pub fn in_use() -> impl Iterator<Item = &'static Library> {
    let replaces = manifest::replaces_libraries();
    OURS.get().into_iter().flatten().filter(move |it| replaces || !it.is_substitute)
}

/// The other forms of `LoadLibrary` all call this one.
static LOAD_LIBRARY: Hook<unsafe extern "system" fn(*const u16, HANDLE, u32) -> HMODULE> =
    Hook::new(c"kernelbase.dll", c"LoadLibraryExW");

/// # Safety
/// As for [`Hook::attach`].
pub unsafe fn attach() -> io::Result<()> {
    // SAFETY: the type is that of the manual.
    unsafe { LOAD_LIBRARY.attach(load_library) }
}

unsafe extern "system" fn load_library(name: *const u16, file: HANDLE, flags: u32) -> HMODULE {
    // SAFETY: the arguments are the program's, or else the name is a terminated path.
    unsafe {
        match (!name.is_null()).then(|| replacement(&as_path(name))).flatten() {
            // The flags say where to search or whose signature to require, which is moot for ours.
            Some(ours) => LOAD_LIBRARY.original()(ours.as_ptr(), file, 0),
            None => LOAD_LIBRARY.original()(name, file, flags),
        }
    }
}

/// The path of our library for a file, whose name may lack its extension.
fn replacement(path: &Path) -> Option<Vec<u16>> {
    let name = path.file_name()?;
    let is_named = |ours: &&Library| {
        [ours.name, ours.name.trim_end_matches(".dll")]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    };
    Some(in_use().find(is_named)?.path.as_bytes_with_nul().iter().map(|&it| it.into()).collect())
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}
