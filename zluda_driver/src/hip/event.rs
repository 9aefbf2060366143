//! HIP's events.

use std::mem;

use hip_runtime_sys::*;
use parking_lot::Mutex;

use super::{IpcHandle, output, report};
use crate::base::Result;

/// The shared events that wait for [`destroy_retired_events`].
static RETIRED: Mutex<Vec<Event>> = Mutex::new(Vec::new());
const MAX_RETIRED: usize = 256;

/// A point in the work of a stream.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub stream: u64,
    /// Later points of the same stream have greater numbers.
    pub number: u64,
    pub may_stall: bool,
}

/// The default is an event that only orders streams.
#[derive(Clone, Copy, Default)]
pub struct EventOptions {
    pub is_timed: bool,
    /// Whether a thread that waits for the event sleeps, and does not spin.
    pub sleeps: bool,
    /// Whether other processes can open it.
    pub is_shared: bool,
}

pub struct Event {
    pub(super) handle: hipEvent_t,
    /// Whether other processes can open it.
    is_shared: bool,
    /// Where it was last recorded.
    pub(super) moment: Mutex<Option<Moment>>,
}

// SAFETY: HIP's calls on an event may come from any threads.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    /// An event on the current GPU.
    pub fn new(EventOptions { is_timed, sleeps, is_shared }: EventOptions) -> Result<Self> {
        let timing = if is_timed { 0 } else { hipEventDisableTiming };
        let waiting = if sleeps { hipEventBlockingSync } else { 0 };
        let flags = timing | waiting | if is_shared { hipEventInterprocess } else { 0 };
        // SAFETY: the handle has a place to go.
        output(|to| unsafe { call!(hipEventCreateWithFlags(to, flags)) })
            .map(|it| Self::of(it, is_shared))
    }

    fn of(handle: hipEvent_t, is_shared: bool) -> Self {
        Self { handle, is_shared, moment: Mutex::new(None) }
    }

    pub fn export(&self) -> Result<IpcHandle> {
        // SAFETY: the event is live, and the handle has a place to go.
        Ok(IpcHandle(
            output(|to| unsafe { call!(hipIpcGetEventHandle(to, self.handle)) })?.reserved,
        ))
    }

    pub fn import(ipc_handle: IpcHandle) -> Result<Self> {
        let handle = hipIpcEventHandle_t { reserved: ipc_handle.0 };
        // SAFETY: the event has a place to go.
        output(|to| unsafe { call!(hipIpcOpenEventHandle(to, handle)) })
            .map(|it| Self::of(it, true))
    }

    pub fn query(&self) -> Result {
        // SAFETY: the event is live.
        unsafe { call!(hipEventQuery(self.handle)) }
    }

    pub fn synchronize(&self) -> Result {
        // SAFETY: the event is live.
        unsafe { call!(hipEventSynchronize(self.handle)) }
    }

    pub fn milliseconds_since(&self, start: &Self) -> Result<f32> {
        // SAFETY: both are live, and the time has a place to go.
        output(|time| unsafe { call!(hipEventElapsedTime(time, start.handle, self.handle)) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.is_shared {
            return RETIRED.lock().push(Self::of(self.handle, false));
        }
        // SAFETY: the event is ours. HIP keeps what pending work needs of it.
        report(unsafe { call!(hipEventDestroy(self.handle)) });
    }
}

/// Destroys the shared events that have been dropped, if the GPUs are idle or there are many. HIP waits for the GPU to
/// do that, and lets no thread create an event meanwhile. So it is left to a call by which the program waits anyway.
pub fn destroy_retired_events(is_idle: impl FnOnce() -> bool) {
    let count = RETIRED.lock().len();
    if count > MAX_RETIRED || count > 0 && is_idle() {
        let _outlive_the_lock = mem::take(&mut *RETIRED.lock());
    }
}
