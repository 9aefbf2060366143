//! Loads Carmine's libraries in place of NVIDIA's.
//!
//! The loader shows each name that it is asked for before it searches. So this works whether the program has
//! the library in its `RPATH`, opens it by name or by path, or does not have it at all.

use std::{
    ffi::{CStr, CString, c_char},
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr,
    sync::LazyLock,
};

use manifest::{FILES, File, Injection, Names, NvidiaLibrary};

use super::as_path;

/// `LA_SER_ORIG`: the name is the one that was asked for, and not yet a place to try.
const ASKED_FOR: u32 = 1;

/// Each of our libraries, and its path.
static OURS: LazyLock<Vec<(Names, CString)>> = LazyLock::new(|| {
    let substitutes = FILES.iter().filter(|file| file.injection == Some(Injection::Substitute));
    substitutes.filter_map(with_path).collect()
});

static DRIVER: LazyLock<Option<(Names, CString)>> = LazyLock::new(|| with_path(&manifest::DRIVER));

fn with_path(file: &File) -> Option<(Names, CString)> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(own_folder);
    let names = file.linux?;
    let path = FOLDER.as_ref()?.join(names.installed);
    Some((names, CString::new(path.as_os_str().as_bytes()).ok()?))
}

/// This library's folder as `LD_AUDIT` spells it. Links are not resolved, so that it equals our entry in
/// `LD_LIBRARY_PATH`.
fn own_folder() -> Option<PathBuf> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: the address is only looked up, and `info` is read only if the call filled it.
    let file = unsafe {
        (libc::dladdr(own_folder as _, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))
    };
    Some(as_path(file?).parent()?.into())
}

/// Our library for a file. Its name may have more of the version than a soname does, or none. A link without
/// a version stands for the version that it leads to, or else for the newest.
fn replacement(path: &Path) -> Option<&'static CStr> {
    let name = path.file_name()?.to_str()?;
    let by_soname = |name: &str| {
        let matches = |soname| {
            name.strip_prefix(soname)
                .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'))
        };
        OURS.iter().find(|(names, _)| matches(names.installed))
    };
    let by_link = || {
        let newest = OURS.iter().find(|(names, _)| names.links.contains(&name))?;
        let target = path.canonicalize().ok().filter(|_| path.as_os_str() != name);
        target.and_then(|it| by_soname(it.file_name()?.to_str()?)).or(Some(newest))
    };
    by_soname(name).or_else(by_link).map(|(_, ours)| &**ours)
}

/// The loader calls this with the name that it was asked for, and then with each path that it is about to try. It
/// goes on with the name that this returns.
#[unsafe(no_mangle)]
unsafe extern "C" fn la_objsearch(
    name: *const c_char,
    _cookie: *mut usize,
    stage: u32,
) -> *const c_char {
    // The first search comes before the program runs, and so before it can move its environment.
    static REPLACES: LazyLock<bool> = LazyLock::new(manifest::replaces_libraries);
    let replaces = *REPLACES;
    // SAFETY: the loader passes a name.
    let path = as_path(unsafe { CStr::from_ptr(name) });
    let file = path.file_name().and_then(|it| NvidiaLibrary::of_file(it.as_bytes()));
    if stage == ASKED_FOR && file == Some(&manifest::OPTIX_6) {
        let message =
            "carmine: this program is for OptiX 6 or older, and Carmine serves 7.4 to 9.1\n";
        _ = io::stderr().write_all(message.as_bytes());
    }
    // The driver is preloaded under its soname. A wheel cannot hold the link that gives it its other name.
    if let Some((names, driver)) = &*DRIVER
        && stage == ASKED_FOR
        && names.links.iter().any(|link| path.ends_with(link))
    {
        return driver.as_ptr();
    }
    let Some(ours) = replacement(path) else { return name };
    match (replaces, stage) {
        (true, ASKED_FOR) => ours.as_ptr(),
        // The user wants NVIDIA's libraries, but our folder is first in the search path, for the driver's sake.
        // Null makes the loader skip this path.
        (false, stage) if stage != ASKED_FOR && path.parent() == as_path(ours).parent() => {
            ptr::null()
        }
        _ => name,
    }
}
