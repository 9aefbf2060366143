//! Windows: requests travel on the worker's standard input, and replies on its standard output.

use std::{
    env,
    fs::{self, File, Metadata},
    io,
    os::windows::{
        io::{AsHandle, OwnedHandle},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{self, Command, ExitStatus},
    sync::mpsc::Receiver,
    time::Duration,
};

use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};

pub type Reader = File;
pub type Writer = File;

/// A worker without a console also gets no Ctrl-C, which the program may catch and survive.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Nothing is needed on Windows, where a program has no way to close or wait for a library's handles by accident.
pub fn isolate_thread() {}

pub struct Child(process::Child);

impl Child {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn kill(&mut self) {
        _ = self.0.kill();
    }

    /// Waits for the process to end, and returns its status and its `output`.
    pub fn wait(&mut self, output: &Receiver<Vec<u8>>) -> (Option<ExitStatus>, Vec<u8>) {
        let status = self.0.wait().ok();
        // Another process may have inherited the pipe, as a debugger does, and then the output never ends.
        (status, output.recv_timeout(Duration::from_secs(1)).unwrap_or_default())
    }
}

/// Prepares the command that starts a worker, and gives the driver's end.
pub fn connect(worker: &mut Command) -> io::Result<(Reader, Writer)> {
    let ((its_input, requests), (replies, its_output)) = (io::pipe()?, io::pipe()?);
    worker.stdin(its_input).stdout(its_output).creation_flags(CREATE_NO_WINDOW);
    Ok((OwnedHandle::from(replies).into(), OwnedHandle::from(requests).into()))
}

pub fn hang_up(writer: Writer) {
    drop(writer);
}

/// The worker's end.
///
/// # Safety
/// There is no requirement on Windows. The function is unsafe to match the one for Linux.
pub unsafe fn attach() -> io::Result<(Reader, Writer)> {
    // A dialog box about a crash would keep the worker, and so the program, waiting for the user.
    // SAFETY: it has no preconditions.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    Ok((input.into(), io::stdout().as_handle().try_clone_to_owned()?.into()))
}

/// A process has no limit on the size of its files.
pub fn check_file_size(_: u64) -> io::Result<()> {
    Ok(())
}

pub fn own_executable() -> io::Result<PathBuf> {
    env::current_exe()
}

/// Windows stops the other threads before it runs any destructor, so `exit` is safe here.
pub fn end_at_once() -> ! {
    process::exit(0)
}

/// The folder inherits its access rules, which keep other users out of a user's profile.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// The owner is not checked on Windows, where the folder's access rules keep other users out.
pub fn is_ours(_: &Metadata) -> bool {
    true
}
