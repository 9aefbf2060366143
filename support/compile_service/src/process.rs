//! A worker's process, and the threads that carry its messages.
//!
//! The program must not notice a worker. So only these threads hold the descriptors that lead to it, in a
//! table of their own where the system allows that, and the rest of the driver talks to them through channels.

use std::{
    io::{self, Read},
    iter,
    process::{Command, ExitStatus},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

use crate::{platform, protocol};

/// How much of a worker's output is kept.
const MAX_OUTPUT_BYTES: u64 = 16 << 10;

pub(crate) struct Process {
    child: platform::Child,
    /// `None` once the process has been told to stop.
    requests: Option<Sender<Vec<u8>>>,
    replies: Receiver<Vec<u8>>,
    /// What it has printed, which arrives when it has ended.
    output: Receiver<Vec<u8>>,
}

impl Process {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (started, outcome) = mpsc::channel();
        thread::Builder::new().name("carmine replies".into()).spawn(move || {
            platform::isolate_thread();
            let connected = Self::connect(&mut command);
            // The command holds the worker's ends, and ours see no end of file while those are open.
            drop(command);
            match connected {
                Ok((process, incoming, replies)) => {
                    _ = started.send(Ok(process));
                    let mut messages = iter::from_fn(|| protocol::receive(&incoming).ok());
                    _ = messages.try_for_each(|message| replies.send(message));
                }
                Err(error) => _ = started.send(Err(error)),
            }
        })?;
        outcome.recv().map_err(io::Error::other)?
    }

    /// Starts the process, a thread that writes its requests and one that reads its output.
    fn connect(command: &mut Command) -> io::Result<(Self, platform::Reader, Sender<Vec<u8>>)> {
        let (mut printed, its_output) = io::pipe()?;
        command.stdout(its_output.try_clone()?).stderr(its_output);
        let (incoming, outgoing) = platform::connect(command)?;

        let (requests, unsent) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new().name("carmine requests".into()).spawn(move || {
            _ = unsent.iter().try_for_each(|message| protocol::send_encoded(&outgoing, &message));
            platform::hang_up(outgoing);
        })?;
        let (kept, output) = mpsc::channel();
        thread::Builder::new().name("carmine output".into()).spawn(move || {
            let mut start = Vec::new();
            _ = printed.by_ref().take(MAX_OUTPUT_BYTES).read_to_end(&mut start);
            _ = io::copy(&mut printed, &mut io::sink());
            _ = kept.send(start);
        })?;

        let (received, replies) = mpsc::channel();
        let child = platform::Child::start(command)?;
        Ok((Self { child, requests: Some(requests), replies, output }, incoming, received))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// A message to a process that has ended is lost, which the wait for its reply then finds.
    pub fn send(&self, message: Vec<u8>) {
        if let Some(requests) = &self.requests {
            _ = requests.send(message);
        }
    }

    /// Kills the process if it gives no reply in time.
    pub fn receive(&mut self, limit: Duration) -> Result<Vec<u8>, RecvTimeoutError> {
        let message = self.replies.recv_timeout(limit);
        if message == Err(RecvTimeoutError::Timeout) {
            // Its end of the channel is still open, so it is alive and its id cannot be another process's yet.
            self.child.kill();
        }
        message
    }

    /// Ends the requests, upon which a worker exits. Gives its status, if the system tells us that, and its output.
    pub fn stop(&mut self) -> (Option<ExitStatus>, Vec<u8>) {
        self.requests = None;
        self.child.wait(&self.output)
    }
}
