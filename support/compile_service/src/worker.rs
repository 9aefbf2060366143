//! One worker process, from the driver's end.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Seek},
    iter,
    process::{self, Child, Command},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde::de::DeserializeOwned;

use crate::{
    Error, Module,
    identity::Build,
    platform,
    protocol::{self, Job, Reply, Request, SLOTS},
    settings::{self, Settings},
};

/// How much of a dead worker's output goes into the error.
const MAX_OUTPUT_SHOWN: u64 = 16 << 10;

pub(crate) struct Worker {
    child: Child,
    /// The process that started it, which is not ours after a fork.
    parent: u32,
    requests: Option<platform::Writer>,
    /// A thread reads them, so that waiting can have a limit.
    replies: Receiver<Vec<u8>>,
    time_limit: Duration,
    /// Whether we have ended it for passing that limit.
    pub has_hung: bool,
    /// What it prints. Unlike a pipe, a file never fills up and blocks it.
    output: File,
    /// Each slot and the module in it, the least recently used first.
    slots: [(usize, Option<blake3::Hash>); SLOTS],
}

impl Worker {
    pub fn start(build: &Build, settings: &Settings) -> Result<Self, Error> {
        let path = build.executable.display();
        let failure = |why| Error::Compiler(format!("cannot start the compiler {path}: {why}"));
        let mut worker =
            Self::spawn(build, settings).map_err(|error| failure(error.to_string()))?;
        tracing::info!("started compiler worker {}", worker.child.id());
        match worker.receive::<String>() {
            Some(identity) if identity == build.identity => Ok(worker),
            Some(identity) => Err(failure(format!(
                "it is build {identity}, and this program expects {}; keep the driver and \
                 carmine from one build together, and restart the program after an upgrade",
                build.identity
            ))),
            None => Err(failure(worker.last_words())),
        }
    }

    fn spawn(build: &Build, settings: &Settings) -> io::Result<Self> {
        let (output, mut command) = (tempfile::tempfile()?, Command::new(&build.executable));
        command.arg("worker").stdout(output.try_clone()?).stderr(output.try_clone()?);
        command.envs(settings.dump_folder.iter().map(|folder| (settings::DUMP_FOLDER, folder)));
        let (incoming, requests) = platform::connect(&mut command)?;
        let (sender, replies) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut messages = iter::from_fn(|| protocol::receive(&incoming).ok());
            messages.try_for_each(|message| sender.send(message))
        })?;
        Ok(Self {
            child: command.spawn()?,
            parent: process::id(),
            requests: Some(requests),
            replies,
            time_limit: settings.time_limit,
            has_hung: false,
            output,
            slots: std::array::from_fn(|slot| (slot, None)),
        })
    }

    pub fn holds(&self, module: &Module) -> bool {
        self.position(module).is_some()
    }

    fn position(&self, module: &Module) -> Option<usize> {
        self.slots.iter().position(|&(_, held)| held == Some(module.hash))
    }

    /// `None` if the worker has died or hung.
    pub fn run(&mut self, module: &Module, job: &Job) -> Option<Reply> {
        let held = self.position(module);
        self.slots[held.unwrap_or(0)..].rotate_left(1);
        let (slot, contents) = &mut self.slots[SLOTS - 1];
        *contents = Some(module.hash);
        let ptx = held.is_none().then_some(Cow::Borrowed(&*module.ptx));
        if ptx.is_some() {
            let size: usize = module.ptx.stored().map(<[u8]>::len).sum();
            tracing::debug!("sending {size} bytes of PTX to the worker");
        }
        let request = Request { slot: *slot, ptx, job: Cow::Borrowed(job) };
        protocol::send(self.requests.as_ref()?, &request).ok()?;
        self.receive()
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let message = self.replies.recv_timeout(self.time_limit);
        if message == Err(RecvTimeoutError::Timeout) {
            // Its end is still open, so it lives. At any other time the program may have reaped it,
            // and its id may be another's.
            self.has_hung = self.child.kill().is_ok();
        }
        postcard::from_bytes(&message.ok()?).ok()
    }

    /// How a worker that stopped answering ended, and what it printed.
    pub fn last_words(mut self) -> String {
        let mut words = match self.stop() {
            _ if self.has_hung => format!(
                "it gave no answer in {:?}, the limit that {} sets",
                self.time_limit,
                settings::TIME_LIMIT
            ),
            Ok(status) => format!("it ended with {status}"),
            // The program ignores SIGCHLD or waits for all its children, so the status is gone.
            Err(_) => "it ended".into(),
        };
        let mut output = Vec::new();
        let read = self
            .output
            .rewind()
            .and_then(|()| Read::take(&self.output, MAX_OUTPUT_SHOWN).read_to_end(&mut output));
        if read.is_ok_and(|length| length > 0) {
            words += &format!(", having printed:\n{}", String::from_utf8_lossy(&output).trim());
        }
        words
    }

    /// A worker exits when its requests end.
    fn stop(&mut self) -> io::Result<process::ExitStatus> {
        self.requests.take().into_iter().for_each(platform::hang_up);
        self.child.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.parent == process::id() {
            _ = self.stop();
        }
    }
}
