//! Gets Carmine's libraries into each process that this one starts.
//!
//! The child starts suspended, and they are put at the head of its imports, by their paths. The loader takes a
//! library that is already loaded for any later one of that name. So ours win over those beside the program, and
//! NVIDIA's runtime accepts our driver though it searches only System32.

use std::{
    ffi::{c_char, c_void},
    io,
};

use windows_sys::Win32::{
    Foundation::{HANDLE, MAX_PATH},
    System::Threading::{
        CREATE_SUSPENDED, PROCESS_INFORMATION, QueryFullProcessImageNameW, ResumeThread,
    },
};

use super::{as_path, hook::Hook, libraries, say};

// `detours-sys2` builds this function, but does not declare it.
unsafe extern "system" {
    fn DetourUpdateProcessWithDll(process: HANDLE, paths: *const *const c_char, count: u32) -> i32;
}

/// An argument that is only passed on.
type Opaque = *mut c_void;

/// `CreateProcessA` and `CreateProcessW` differ only in what their texts hold.
type CreateProcess = unsafe extern "system" fn(
    Opaque,
    Opaque,
    Opaque,
    Opaque,
    i32,
    u32,
    Opaque,
    Opaque,
    Opaque,
    *mut PROCESS_INFORMATION,
) -> i32;

/// `CreateProcessAsUser` is left alone. Browsers start their sandboxes with it, which refuse foreign libraries.
static HOOKS: [Hook<CreateProcess>; 2] = [
    Hook::new(c"kernelbase.dll", c"CreateProcessA"),
    Hook::new(c"kernelbase.dll", c"CreateProcessW"),
];

/// # Safety
/// As for [`Hook::attach`].
pub unsafe fn attach() -> io::Result<()> {
    // SAFETY: the types are those of the manual.
    unsafe { HOOKS[0].attach(create_process::<0>).and(HOOKS[1].attach(create_process::<1>)) }
}

unsafe extern "system" fn create_process<const HOOK: usize>(
    program: Opaque,
    line: Opaque,
    process_rights: Opaque,
    thread_rights: Opaque,
    inherits: i32,
    flags: u32,
    environment: Opaque,
    folder: Opaque,
    startup: Opaque,
    child: *mut PROCESS_INFORMATION,
) -> i32 {
    // SAFETY: the arguments are the program's. If the call succeeds, it has filled `child`.
    unsafe {
        let created = HOOKS[HOOK].original()(
            program,
            line,
            process_rights,
            thread_rights,
            inherits,
            flags | CREATE_SUSPENDED,
            environment,
            folder,
            startup,
            child,
        );
        if created != 0 {
            add_imports((*child).hProcess);
            if flags & CREATE_SUSPENDED == 0 {
                ResumeThread((*child).hThread);
            }
        }
        created
    }
}

/// # Safety
/// The process has not begun to run.
unsafe fn add_imports(process: HANDLE) {
    let paths = Vec::from_iter(libraries::in_use().map(|it| it.path.as_ptr()));
    let (mut name, mut room) = ([0; MAX_PATH as usize + 1], MAX_PATH);
    // SAFETY: each list has the length that is given for it, and the name keeps a terminator.
    unsafe {
        if DetourUpdateProcessWithDll(process, paths.as_ptr(), paths.len() as u32) == 0 {
            QueryFullProcessImageNameW(process, 0, name.as_mut_ptr(), &mut room);
            say(format_args!(
                "{} and its children run without Carmine, which can enter only a 64-bit program",
                as_path(name.as_ptr()).display()
            ));
        }
    }
}
