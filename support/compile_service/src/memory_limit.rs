//! Stops a job that takes too much of the machine's memory.
//!
//! A thread in the worker watches its resident size. A limit from the operating system would make
//! some allocation inside LLVM fail, and the driver could not tell the crash that follows from a bug.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use bytesize::ByteSize;

/// A compilation grows by no more than some tens of megabytes in this time.
const INTERVAL: Duration = Duration::from_millis(20);

/// Runs `job`. If the process grows past `limit` meanwhile, another thread calls `stop`, which is to
/// end the process. The job's result is not returned once `stop` has been called.
pub(crate) fn watch<T>(limit: ByteSize, stop: impl FnOnce() + Send, job: impl FnOnce() -> T) -> T {
    let is_over = move || {
        memory_stats::memory_stats().is_some_and(|it| it.physical_mem as u64 > limit.as_u64())
    };
    thread::scope(|scope| {
        let (_running, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if is_over() {
                    return stop();
                }
            }
        });
        job()
    })
}
