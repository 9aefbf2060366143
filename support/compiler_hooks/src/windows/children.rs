//! Gets Carmine's libraries into each process that this one starts.
//!
//! The child starts suspended, and they are put at the head of its imports, by their paths. The loader takes a
//! library that is already loaded for any later one of that name. So ours win over those beside the program, and
//! NVIDIA's runtime accepts our driver though it searches only System32.

use std::{
    ffi::{c_char, c_void},
    io,
    path::{Path, PathBuf},
};

use windows_sys::Win32::{
    Foundation::HANDLE,
    System::Threading::{
        CREATE_SUSPENDED, PROCESS_INFORMATION, QueryFullProcessImageNameW, ResumeThread,
    },
};

use super::{OWN_PATH, as_path, hook::Hook, libraries, say};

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
    let program = program_of(process);
    if is_carmine(&program) {
        return;
    }
    let paths = Vec::from_iter(libraries::in_use().map(|it| it.path.as_ptr()));
    // SAFETY: the list has the length that is given for it, and each path is terminated.
    if unsafe { DetourUpdateProcessWithDll(process, paths.as_ptr(), paths.len() as u32) } == 0 {
        say(format_args!(
            "{} and its children run without Carmine, which can enter only a 64-bit program",
            program.display()
        ));
    }
}

/// The executable that a process runs. The path is empty if the system does not tell.
fn program_of(process: HANDLE) -> PathBuf {
    let mut name = vec![0u16; 1 << 15];
    let mut room = name.len() as u32 - 1;
    // SAFETY: the name has that room, and keeps a terminator.
    unsafe {
        QueryFullProcessImageNameW(process, 0, name.as_mut_ptr(), &mut room);
        as_path(name.as_ptr())
    }
}

/// Whether a program is our own `carmine`, which is most often a compile worker. It loads what it needs itself.
fn is_carmine(program: &Path) -> bool {
    let Some(own) = OWN_PATH.get() else { return false };
    // Either path may have short names in it, or differ in case.
    match (program.canonicalize(), manifest::layout::executable_for(own).canonicalize()) {
        (Ok(program), Ok(carmine)) => program == carmine,
        _ => false,
    }
}
