//! The operating system's part of the driver, for Windows.

use std::{
    env,
    ffi::{CStr, OsString, c_char, c_int, c_void},
    io::{self, Write},
    os::windows::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use libloading::{Library, os::windows};
use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};

use super::Output;

/// The names of the HIP versions that we work with, newest first. AMD's display driver installs them.
pub const HIP_NAMES: [&str; 2] = ["amdhip64_7.dll", "amdhip64_6.dll"];

pub const OLD_HIP_NAME: &str = "amdhip64.dll";

pub const WHERE_TO_GET_HIP: &str = "it comes with the display driver, so install the current AMD Software: \
    Adrenalin Edition (https://www.amd.com/en/support)";

/// HIP drives the GPU itself.
pub const HSA_NAME: Option<&str> = None;

/// HIP would write a Win32 handle of eight bytes in place of the descriptor.
pub const SHARES_FILE_DESCRIPTORS: bool = false;

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    // MinGW's plain `snprintf` is that of `msvcrt.dll`, which is older than C99.
    #[cfg_attr(target_env = "gnu", link_name = "__mingw_snprintf")]
    pub fn snprintf(to: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// Where AMD's HIP SDK has its libraries.
pub fn hip_folder() -> Option<PathBuf> {
    Some(Path::new(&env::var_os("HIP_PATH")?).join("bin"))
}

/// The library of that name, if the process already holds it.
pub fn loaded_library(name: &str) -> Option<Library> {
    windows::Library::open_already_loaded(name).ok().map(Library::from)
}

/// Windows has no search across all libraries for a symbol.
pub fn global_symbol(_: &str) -> Option<*const c_void> {
    None
}

/// A program's narrow paths are in its code page.
pub fn path(text: &CStr) -> PathBuf {
    let (text, mut wide) = (text.to_bytes(), vec![0; text.count_bytes()]);
    let room = i32::try_from(text.len()).unwrap_or(0);
    // SAFETY: both buffers have that room.
    let length =
        unsafe { MultiByteToWideChar(CP_ACP, 0, text.as_ptr(), room, wide.as_mut_ptr(), room) };
    OsString::from_wide(&wide[..length as usize]).into()
}

/// A process has no limit on the size of a file, or on its address space.
pub fn limits() -> [Option<u64>; 2] {
    [None; 2]
}

/// No such file can be made, since Windows has no descriptors to share it by.
pub enum SharedFile {}

impl SharedFile {
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn import(_: c_int) -> io::Result<Self> {
        Self::new()
    }

    pub fn export(&self) -> io::Result<c_int> {
        match *self {}
    }

    pub fn read(&self, _: &mut [u8], _: u64) -> io::Result<()> {
        match *self {}
    }

    pub fn write(&self, _: &[u8], _: u64) -> io::Result<()> {
        match *self {}
    }
}

/// There are no dma-bufs.
pub enum DeviceFile {}

impl DeviceFile {
    /// # Safety
    /// It asks nothing here.
    pub unsafe fn adopt(_: c_int) -> Option<Self> {
        None
    }

    pub fn descriptor(&self) -> c_int {
        match *self {}
    }

    pub fn size(&self) -> usize {
        match *self {}
    }

    pub fn is_same_as(&self, _: &Self) -> bool {
        match *self {}
    }
}

/// Runs `handler` when the process exits, before the handlers of the libraries that we have loaded.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: this library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// No HIP for Windows is known to need this.
pub fn renew_thread_locals_at_end(_: impl FnOnce() -> usize) {}

/// There is no `fork`.
pub fn in_forked_child(_: extern "C" fn()) {}

/// The calling thread, as NVIDIA's runtime numbers it.
#[cfg(feature = "validation")]
pub fn thread_id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { windows_sys::Win32::System::Threading::GetCurrentThreadId() }
}

/// Writes to the process's handle, since the program may have a C library of its own.
pub fn print(output: Output, text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    _ = match output {
        Output::Standard => write!(io::stdout(), "{text}").and_then(|()| io::stdout().flush()),
        Output::Error => write!(io::stderr(), "{text}"),
    };
}
