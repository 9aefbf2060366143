//! Keeps the process's other threads out of HIP while HIP's destructors run.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use cuda_types::CUDA_ERROR_DEINITIALIZED;

use super::{Stream, hsa, library, output};
use crate::base::{Result, platform, require};

/// A call that takes longer waits for a kernel, which may never end.
const PATIENCE: Duration = Duration::from_secs(3);

/// How long the GPU's work may hold up the exit.
const LAST_WORK: Duration = Duration::from_millis(300);

const STEP: Duration = Duration::from_millis(1);

static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Stands for a call to HIP that is under way.
pub struct Inside(());

impl Inside {
    pub fn enter() -> Result<Self> {
        // HIP 6.3 frees its record of a thread among the thread's destructors, but keeps the pointer. Exit handlers
        // run after those, and its own would free the record again.
        platform::renew_thread_locals_at_end(library::address);
        CALLS.fetch_add(1, SeqCst);
        let inside = Self(());
        require(!IS_CLOSED.load(SeqCst), CUDA_ERROR_DEINITIALIZED).map(|()| inside)
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}

/// Refuses all later calls, and lets those under way return. `streams` are all that the driver has.
pub fn prepare_exit(streams: &[Arc<Stream>]) {
    // HIP's destructors crash on a thread that HIP does not know, and any call makes a thread known.
    // SAFETY: the number has a place to go.
    _ = output(|to| unsafe { call!(hipGetDevice(to)) });

    poll(LAST_WORK, || streams.iter().all(|it| it.query().is_ok()));
    IS_CLOSED.store(true, SeqCst);
    poll(PATIENCE, || CALLS.load(SeqCst) == 0);

    // HIP tidies up after finished work in signal handlers, which crash if the destructors overtake them. A host
    // function cannot tell when they are done, because it is work that needs tidying up itself.
    static HAS_CAUGHT_UP: AtomicBool = AtomicBool::new(false);
    extern "C" fn caught_up(_: i64, _: usize) -> bool {
        HAS_CAUGHT_UP.store(true, SeqCst);
        false
    }
    if hsa::after_due_handlers(caught_up).is_some() {
        poll(PATIENCE, || HAS_CAUGHT_UP.load(SeqCst));
    }
}

fn poll(limit: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < limit {
        thread::sleep(STEP);
    }
}
