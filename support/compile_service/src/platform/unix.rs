//! Linux: messages travel both ways on a socket, which is the worker's standard input.
//!
//! A pipe would raise SIGPIPE in the user's program if the worker died. The standard library writes
//! to a socket with `MSG_NOSIGNAL`, which prevents that.

use std::{
    ffi::{c_int, c_void},
    fs::{self, DirBuilder, Metadata},
    io, mem,
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{
            fs::{DirBuilderExt, MetadataExt},
            net::UnixStream,
            process::CommandExt,
        },
    },
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    ptr,
    sync::mpsc::Receiver,
};

pub type Reader = UnixStream;
pub type Writer = UnixStream;

/// Keeps the program's signals from this thread, and gives it an empty table of descriptors, which the threads that
/// it starts share. Linux before 5.9 leaves it the program's table.
pub fn isolate_thread() {
    // SAFETY: any bytes are a set of signals. The descriptors are closed only in the new table.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, ptr::null_mut());
        libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE);
    }
}

/// A process that is not the program's child, so that neither `wait` nor SIGCHLD tells the program of it.
///
/// It holds the process id, which is unknown under Valgrind.
pub struct Child(Option<u32>);

impl Child {
    /// A go-between starts the process and ends at once. It has no exit signal, which hides it from `wait`.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        type Errand<'a> = (&'a mut Command, io::Result<Option<u32>>);
        extern "C" fn go_between(errand: *mut c_void) -> c_int {
            // SAFETY: the thread that owns the errand is suspended until this returns.
            let (command, outcome) = unsafe { &mut *errand.cast::<Errand>() };
            *outcome = command.spawn().map(|child| Some(child.id()));
            0
        }
        unsafe extern "C" {
            /// This is `clone` by its other name. The thread sanitiser replaces `clone`, and treats each call as a fork.
            fn __clone(
                function: extern "C" fn(*mut c_void) -> c_int,
                stack: *mut u128,
                flags: c_int,
                argument: *mut c_void,
                ...
            ) -> c_int;
        }
        // Under Valgrind the go-between has its own memory, and so leaves no answer here.
        let mut errand: Errand = (command, Ok(None));
        let mut stack = vec![0u128; 16 << 10];
        // SAFETY: the go-between has its own stack, and stands in for this thread, as with `posix_spawn`.
        unsafe {
            let (top, flags) = (stack.as_mut_ptr_range().end, libc::CLONE_VM | libc::CLONE_VFORK);
            match __clone(go_between, top, flags, (&raw mut errand).cast()) {
                -1 => return Err(io::Error::last_os_error()),
                id => libc::waitpid(id, ptr::null_mut(), libc::__WCLONE),
            };
        }
        errand.1.map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.unwrap_or(0)
    }

    pub fn kill(&mut self) {
        if let Some(id) = self.0 {
            // SAFETY: `kill` takes no pointer.
            unsafe { libc::kill(id.cast_signed(), libc::SIGKILL) };
        }
    }

    /// Waits for the process to end, and returns its `output`. There is no status, which only a parent can learn.
    pub fn wait(&mut self, output: &Receiver<Vec<u8>>) -> (Option<ExitStatus>, Vec<u8>) {
        (None, output.recv().unwrap_or_default())
    }
}

/// Prepares the command that starts a worker, and gives the driver's end.
pub fn connect(worker: &mut Command) -> io::Result<(Reader, Writer)> {
    let (ours, its) = UnixStream::pair()?;
    worker.stdin(OwnedFd::from(its)).env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
    // The terminal's Ctrl-C is for the program, which may catch it and carry on.
    worker.process_group(0);
    Ok((ours.try_clone()?, ours))
}

/// Shuts the socket down. Closing it is not enough, because a forked child may hold a copy.
pub fn hang_up(writer: Writer) {
    _ = writer.shutdown(Shutdown::Both);
}

/// The worker's end.
///
/// # Safety
/// Nothing in this process may own a file descriptor beyond the standard three.
pub unsafe fn attach() -> io::Result<(Reader, Writer)> {
    // Whatever the program left open across `exec` would stay open for as long as we live. Closing
    // it here, not between `fork` and `exec`, lets the driver start us without copying its memory.
    let open: Vec<i32> = fs::read_dir("/proc/self/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
        // SAFETY: the caller promises that nothing owns it. The listing's own descriptor is closed already, harmlessly.
        unsafe { libc::close(descriptor) };
    }
    take_over_signals();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok((socket.try_clone()?, socket))
}

/// Undoes the mask of [`isolate_thread`], and has the worker name the signal that ends it.
fn take_over_signals() {
    extern "C" fn name_it(signal: c_int) {
        let name: &[u8] = match signal {
            libc::SIGSEGV => b"fatal signal SIGSEGV\n",
            libc::SIGBUS => b"fatal signal SIGBUS\n",
            libc::SIGILL => b"fatal signal SIGILL\n",
            libc::SIGFPE => b"fatal signal SIGFPE\n",
            libc::SIGXCPU => b"it has reached the limit on CPU time (ulimit -t)\n",
            libc::SIGXFSZ => b"it has reached the limit on the size of files (ulimit -f)\n",
            _ => b"fatal signal SIGABRT\n",
        };
        // SAFETY: both calls are allowed in a handler, and `SA_RESETHAND` has removed this one.
        unsafe {
            libc::write(libc::STDERR_FILENO, name.as_ptr().cast(), name.len());
            libc::raise(signal);
        }
    }
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGXCPU, SIGXFSZ};
    // SAFETY: zeros are an action without a mask, and the handler has the right type.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = name_it as *const () as usize;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_ONSTACK;
        for signal in [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGXCPU, SIGXFSZ, SIGABRT] {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &action.sa_mask, ptr::null_mut());
    }
}

/// Fails if a file of this size would pass the process's limit, because the write would end the program.
pub fn check_file_size(bytes: u64) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a local variable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if bytes > limit.rlim_cur { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

/// The file that this process runs, even if an upgrade has replaced it on disk.
pub fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Ends the process without `exit`, which would run LLVM's destructors while a thread uses LLVM.
pub fn end_at_once() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn is_ours(file: &Metadata) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    file.uid() == unsafe { libc::geteuid() }
}
