//! Linux: messages travel both ways on a socket, which is the worker's standard input.
//!
//! A pipe would raise SIGPIPE in the user's program if the worker died. The standard library writes
//! to a socket with `MSG_NOSIGNAL`, which prevents that.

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
        // SAFETY: the caller's promise. The listing's own descriptor is closed already, harmlessly.
        unsafe { libc::close(descriptor) };
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok((socket.try_clone()?, socket))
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
