//! Lets a program start whose libraries need static thread-local storage, as jemalloc and the sanitisers do.
//!
//! With an audit library, the loader fixes the size of that storage before it has seen the program's libraries, so
//! they must fit in a small reserve. A setting enlarges the reserve, but it comes out of every thread's stack. So only a
//! program that needs more gets it, by being started again before any of its code has run.

use std::{
    env,
    ffi::{CStr, CString},
    fs::{self, File},
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use object::{
    Endianness, ReadCache, elf,
    read::elf::{FileHeader, ProgramHeader},
};

use super::as_path;

const TUNABLES: &str = "GLIBC_TUNABLES";

/// The last value of a tunable counts. No user writes this one with leading zeros, which mark it as ours.
const RESERVE: &str = ":glibc.rtld.optional_static_tls=0x000";

/// What fits in the loader's usual reserve, with enough left for libraries that are opened later.
const USUAL_BYTES: u64 = 512;

static NEEDED: AtomicU64 = AtomicU64::new(0);
static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// The user's own tunables, and the reserve that has been added to them.
fn tunables() -> (String, Option<u64>) {
    let all = env::var(TUNABLES).unwrap_or_default();
    match all.rsplit_once(RESERVE) {
        Some((own, bytes)) => (own.into(), u64::from_str_radix(bytes, 16).ok()),
        None => (all, None),
    }
}

/// Notes a library that the loader has mapped, and starts the program again if there is no room for it.
pub fn make_room_for(library: &Path) {
    if HAS_STARTED.load(Relaxed) {
        return;
    }
    let Some(bytes) = static_bytes(library) else { return };
    let (needed, (own, reserve)) = (NEEDED.fetch_add(bytes, Relaxed) + bytes, tunables());
    if needed > reserve.map_or(USUAL_BYTES, |it| it.saturating_sub(USUAL_BYTES)) {
        start_again(&format!("{own}{RESERVE}{:x}", needed + 3 * USUAL_BYTES));
    }
}

/// The loader's lists are first consistent when it has all the libraries that the program starts with.
#[unsafe(no_mangle)]
extern "C" fn la_activity(_cookie: *mut usize, state: u32) {
    const CONSISTENT: u32 = 0;
    HAS_STARTED.fetch_or(state == CONSISTENT, Relaxed);
}

/// If the reserve has been enlarged, the variable's name and the user's own value, which the program's children
/// are to get.
pub fn setting_for_children() -> Option<[CString; 2]> {
    let (own, reserve) = tunables();
    reserve.map(|_| [TUNABLES, &own].map(|it| CString::new(it).unwrap_or_default()))
}

/// The size of a library's thread-local storage, if that has to be static.
fn static_bytes(library: &Path) -> Option<u64> {
    let (file, endian) = (&ReadCache::new(File::open(library).ok()?), Endianness::Little);
    let segments =
        elf::FileHeader64::<Endianness>::parse(file).ok()?.program_headers(endian, file).ok()?;
    let storage = segments.iter().find(|it| it.p_type(endian) == elf::PT_TLS)?;
    let entries = segments.iter().find_map(|it| it.dynamic(endian, file).ok()?)?;
    let flags = entries.iter().find(|it| it.d_tag.get(endian) == elf::DT_FLAGS)?.d_val.get(endian);
    (flags & elf::DF_STATIC_TLS.0 != 0).then(|| storage.p_memsz(endian) + storage.p_align(endian))
}

/// Replaces the process with a new run of the same command. If that fails, the loader goes on, and reports what
/// does not fit.
fn start_again(tunables: &str) -> Option<()> {
    let (program, line) = (env::current_exe().ok()?, fs::read("/proc/self/cmdline").ok()?);
    // SAFETY: the kernel gives every process this text.
    let named = as_path(unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as _) });
    // The name by which it was started keeps the process's name. But for an interpreter that is the script's name.
    let is_same = named.canonicalize().is_ok_and(|it| it == program);
    let program =
        CString::new(if is_same { named } else { &program }.as_os_str().as_bytes()).ok()?;
    let arguments = line.split_inclusive(|&byte| byte == 0).map(|it| it.as_ptr().cast());
    let arguments = Vec::from_iter(arguments.chain([ptr::null()]));
    // SAFETY: there is one thread, each argument ends in a zero, and so does their list.
    unsafe {
        env::set_var(TUNABLES, tunables);
        libc::execv(program.as_ptr(), arguments.as_ptr());
    }
    None
}
