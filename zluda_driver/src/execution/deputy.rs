//! Work in a stream's order that needs the host's help: a copy of pageable memory in a graph, a conditional node, a
//! prefetch, or what a grid has launched.
//!
//! HIP's host functions may not call HIP. So a stream that has such work gets a deputy, which is a thread with a stream
//! of its own. The deputy starts a job when the stream has come to it, and the stream waits in a kernel until the
//! deputy counts the job as done.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, atomic::Ordering::SeqCst, mpsc},
    thread,
};

use cuda_types::*;

use super::{Queue, memory_operations};
use crate::{
    base::{Error, Result},
    hip,
};

type Job = Box<dyn FnOnce(&Queue) -> Result + Send>;

/// The thread ends when this has been dropped and its jobs are done.
pub struct Deputy {
    /// Each job comes with the event at which its turn has come.
    jobs: mpsc::Sender<(hip::Event, Job)>,
    /// How many jobs it has been given.
    given: u32,
    /// How many it has done. The stream's waiting kernel reads this.
    done: Arc<hip::Word>,
}

impl Deputy {
    fn new(own: Queue) -> Result<Self> {
        let ((jobs, waiting), done) =
            (mpsc::channel::<(hip::Event, Job)>(), Arc::new(hip::Word::new()?));
        let (counter, runtime) = (Arc::clone(&done), own.context().runtime());
        let serve = move || {
            for (turn, job) in waiting {
                let run = || {
                    turn.synchronize().and_then(|()| own.context().enter())?;
                    job(&own).and(own.finish())
                };
                // The program's call has returned, so a failure becomes the context's.
                if let Err(error) = panic::catch_unwind(AssertUnwindSafe(run))
                    .unwrap_or(Err(CUDA_ERROR_UNKNOWN.into()))
                {
                    runtime.fail(error);
                }
                counter.value().fetch_add(1, SeqCst);
            }
        };
        let started = thread::Builder::new().name("carmine deputy".into()).spawn(serve);
        started.map_err(|error| {
            Error::new(CUDA_ERROR_OPERATING_SYSTEM, format_args!("cannot start a thread: {error}"))
        })?;
        Ok(Self { jobs, given: 0, done })
    }
}

impl Queue {
    /// Runs `job` after the work so far. Later work waits for all that the job puts on the queue that it is given.
    pub(super) fn delegate(&self, job: impl FnOnce(&Self) -> Result + Send + 'static) -> Result {
        let mut deputy = self.stream.deputy.lock();
        let deputy = match &mut *deputy {
            Some(deputy) => deputy,
            none => none.insert(Deputy::new(Self::of(self.stream.helper()?))?),
        };
        let (stream, number) = (self.hip()?, deputy.given.wrapping_add(1));
        let turn = hip::Event::new(hip::EventOptions { sleeps: true, ..Default::default() })?;
        stream.expect_stall().and_then(|()| stream.record(&turn))?;
        memory_operations::wait_until(self, &deputy.done, number)?;
        deputy.given = number;
        Ok(deputy.jobs.send((turn, Box::new(job))).map_err(|_| CUDA_ERROR_UNKNOWN)?)
    }
}
