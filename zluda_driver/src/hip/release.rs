//! The thread that gives objects back to HIP.
//!
//! HIP waits for the whole GPU before it frees memory, and for a hardware queue before it destroys a stream. CUDA's
//! calls must not, so the objects of this layer leave that to this thread, which takes them in order.

use std::{
    collections::VecDeque,
    thread,
    time::{Duration, Instant},
};

use hip_runtime_sys::hipStreamCaptureModeRelaxed;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::report;
use crate::base::Result;

/// How often a thread that waits for releases asks whether it should go on.
const POLL: Duration = Duration::from_millis(1);

/// The releases that may be outstanding after a call that waits anyway.
const BACKLOG: usize = 32;

/// A release that takes longer is taken to wait for a kernel that does not end.
const STUCK: Duration = Duration::from_millis(200);

struct State {
    waiting: VecDeque<Box<dyn FnOnce() -> Result + Send>>,
    /// When the release that is under way began.
    began: Option<Instant>,
    finished: usize,
    has_thread: bool,
}

static STATE: Mutex<State> =
    Mutex::new(State { waiting: VecDeque::new(), began: None, finished: 0, has_thread: false });
static ASKED: Condvar = Condvar::new();
static FINISHED: Condvar = Condvar::new();

pub fn release_later(release: impl FnOnce() -> Result + Send + 'static) {
    let mut state = STATE.lock();
    state.waiting.push_back(Box::new(release));
    state.has_thread = state.has_thread
        || thread::Builder::new().name("carmine release".into()).spawn(serve).is_ok();
    ASKED.notify_one();
}

fn serve() {
    // A free would otherwise invalidate a capture that the program has begun in HIP itself.
    // SAFETY: the mode is a live value.
    report(unsafe {
        call!(hipThreadExchangeStreamCaptureMode(&mut { hipStreamCaptureModeRelaxed }))
    });
    let mut state = STATE.lock();
    loop {
        while let Some(release) = state.waiting.pop_front() {
            state.began = Some(Instant::now());
            MutexGuard::unlocked(&mut state, || report(release()));
            (state.began, state.finished) = (None, state.finished + 1);
            FINISHED.notify_all();
        }
        ASKED.wait(&mut state);
    }
}

/// Waits for the releases so far, for as long as `may_wait` holds.
pub fn finish_releases(may_wait: impl Fn() -> bool) {
    let mut state = STATE.lock();
    // A release may drop objects, which then ask for their own.
    for _ in 0..2 {
        let last = state.finished + state.waiting.len() + usize::from(state.began.is_some());
        while state.finished < last && state.has_thread {
            if !MutexGuard::unlocked(&mut state, &may_wait) {
                return;
            }
            FINISHED.wait_while_for(&mut state, |state| state.finished < last, POLL);
        }
    }
}

/// Whether the release that is under way seems to wait for a kernel that does not end.
pub fn is_release_stuck() -> bool {
    STATE.lock().began.is_some_and(|it| it.elapsed() >= STUCK)
}

/// Keeps a program whose GPU is never idle from freeing faster than HIP can.
pub fn catch_up() {
    let mut state = STATE.lock();
    while state.waiting.len() > BACKLOG && state.began.is_some_and(|it| it.elapsed() < STUCK) {
        FINISHED.wait_for(&mut state, STUCK);
    }
}
