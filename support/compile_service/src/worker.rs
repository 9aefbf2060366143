//! One compile worker as the driver sees it: starting the process, sending it jobs, and finding out
//! how it ended if it stops answering.

use std::{
    borrow::Cow,
    fmt, io,
    process::{self, Command, ExitStatus},
    sync::mpsc::RecvTimeoutError,
    time::Duration,
};

use serde::de::DeserializeOwned;

use crate::{
    Failure, FailureKind, Module,
    identity::Build,
    process::Process,
    protocol::{self, Job, Reply, Request, SLOTS},
    settings::{self, Settings},
};

pub(crate) struct Worker {
    process: Process,
    /// The process that started the worker. After a fork, the child must not stop it.
    parent: u32,
    time_limit: Duration,
    /// Whether the worker was killed for passing that limit.
    pub has_hung: bool,
    /// Each slot and the module in it, the least recently used first.
    slots: [(usize, Option<blake3::Hash>); SLOTS],
}

/// Why a worker did not start.
#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error(transparent)]
    Spawn(io::Error),
    #[error(
        "it is build {found}, and this program expects {expected}; keep the driver and carmine \
         from one build together, and restart the program after an upgrade"
    )]
    OtherBuild { found: String, expected: String },
    #[error("{0}")]
    Died(Death),
}

impl StartError {
    fn kind(&self) -> FailureKind {
        match self {
            Self::Spawn(_) | Self::OtherBuild { .. } => FailureKind::CompilerMissing,
            Self::Died(death) => death.kind_or(FailureKind::CompilerMissing),
        }
    }
}

/// How a worker that stopped answering ended, and what it printed.
#[derive(Debug)]
pub(crate) struct Death {
    ending: Ending,
    output: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
enum Ending {
    #[error("it gave no answer in {0:?}, the limit that {setting} sets", setting = settings::TIME_LIMIT)]
    Hung(Duration),
    #[error("it ended with {0}")]
    Exited(ExitStatus),
    /// On Linux the worker is not our child, so it names a fatal signal in its output.
    #[error("it ended")]
    Unknown,
}

impl Death {
    /// [`FailureKind::TimedOut`] if the worker hung, and otherwise `kind`.
    pub fn kind_or(&self, kind: FailureKind) -> FailureKind {
        if matches!(self.ending, Ending::Hung(_)) { FailureKind::TimedOut } else { kind }
    }
}

impl fmt::Display for Death {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.ending)?;
        if !self.output.is_empty() {
            let output = String::from_utf8_lossy(&self.output);
            write!(formatter, ", having printed:\n{}", output.trim())?;
        }
        Ok(())
    }
}

impl Worker {
    pub fn start(build: &Build, settings: &Settings) -> Result<Self, Failure> {
        Self::try_start(build, settings).map_err(|error| {
            let path = build.executable.display();
            Failure::new(error.kind(), format_args!("cannot start the compiler {path}: {error}"))
        })
    }

    fn try_start(build: &Build, settings: &Settings) -> Result<Self, StartError> {
        let mut worker = Self::spawn(build, settings).map_err(StartError::Spawn)?;
        tracing::info!("started compiler worker {}", worker.process.id());
        match worker.receive::<String>() {
            Some(identity) if identity == build.identity => Ok(worker),
            Some(found) => Err(StartError::OtherBuild { found, expected: build.identity.clone() }),
            None => Err(StartError::Died(worker.into_death())),
        }
    }

    fn spawn(build: &Build, settings: &Settings) -> io::Result<Self> {
        let mut command = Command::new(&build.executable);
        command.arg("worker");
        command.envs(settings.dump_folder.iter().map(|folder| (settings::DUMP_FOLDER, folder)));
        command.env(settings::MEMORY_LIMIT, settings.memory_limit.as_u64().to_string());
        Ok(Self {
            process: Process::start(command)?,
            parent: process::id(),
            time_limit: settings.time_limit,
            has_hung: false,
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
        // The module's slot, or else the least recently used one, moves to the end.
        self.slots[held.unwrap_or(0)..].rotate_left(1);
        let (slot, contents) = &mut self.slots[SLOTS - 1];
        *contents = Some(module.hash);
        let ptx = held.is_none().then_some(Cow::Borrowed(&*module.ptx));
        if ptx.is_some() {
            let size: usize = module.ptx.stored().map(<[u8]>::len).sum();
            tracing::debug!("sending {size} bytes of PTX to the worker");
        }
        let request = Request { slot: *slot, ptx, job: Cow::Borrowed(job) };
        self.process.send(protocol::encode(&request));
        self.receive()
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let message = self.process.receive(self.time_limit);
        self.has_hung = message == Err(RecvTimeoutError::Timeout);
        postcard::from_bytes(&message.ok()?).ok()
    }

    /// Waits for a worker that has stopped answering to end.
    pub fn into_death(mut self) -> Death {
        let (status, output) = self.process.stop();
        let ending = match status {
            _ if self.has_hung => Ending::Hung(self.time_limit),
            Some(status) => Ending::Exited(status),
            None => Ending::Unknown,
        };
        Death { ending, output }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.parent == process::id() {
            self.process.stop();
        }
    }
}
