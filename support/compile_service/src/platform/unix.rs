//! Messages travel both ways on a socket that is the worker's standard input. The standard library
//! writes to a socket with `MSG_NOSIGNAL`, so a dead peer raises no SIGPIPE.

use std::{
    fs::{self, DirBuilder, Metadata},
    io,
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
    process::Command,
};

pub type Reader = UnixStream;
pub type Writer = UnixStream;

/// Prepares the command that starts a worker, and gives the driver's end.
pub fn connect(worker: &mut Command) -> io::Result<(Reader, Writer)> {
    let (ours, its) = UnixStream::pair()?;
    worker.stdin(OwnedFd::from(its)).env_remove("LD_PRELOAD").env_remove("LD_AUDIT");
    // The terminal's Ctrl-C is for the program, which may catch it and carry on.
    worker.process_group(0);
    Ok((ours.try_clone()?, ours))
}

/// Closing it would not do: a forked child may hold a copy.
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
        // SAFETY: the caller's promise. The listing's own descriptor is closed already, harmlessly.
        unsafe { libc::close(descriptor) };
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok((socket.try_clone()?, socket))
}

/// The file that runs, even if an upgrade has replaced it.
pub fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// `exit` would run LLVM's destructors under a thread that uses it.
pub fn end_at_once() -> ! {
    // SAFETY: always allowed.
    unsafe { libc::_exit(0) }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn is_ours(file: &Metadata) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    file.uid() == unsafe { libc::geteuid() }
}
