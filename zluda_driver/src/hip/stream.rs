//! HIP's streams.
//!
//! The driver never uses HIP's null stream, which all contexts would share, and for which HIP waits at exit.
//!
//! HIP spreads its streams over a few hardware queues, and a stream that waits holds up the others in its queue. That
//! deadlocks if it waits for one of them. So a stream that may stall for a value in memory moves to a queue of its own,
//! and so does any stream that then waits for it. HIP gives such a queue to each stream with a mask of compute units.

use std::{
    collections::VecDeque,
    ffi::c_void,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst},
    },
};

use hip_runtime_sys::*;
use once_cell::sync::OnceCell;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::{Event, EventOptions, Gpu, Memory, Rows, Value, event::Moment, output, release_later};
use crate::base::{Result, unique_id};

/// HIP keeps every host function of a stream until the stream gets GPU work, and then frees them recursively.
const HOST_FUNCTIONS_IN_A_ROW: u32 = 128;

/// How many of the events that a stream has waited for it remembers.
const REMEMBERED_WAITS: usize = 8;

pub struct Stream {
    id: u64,
    first: Handle,
    /// The mask of all compute units, for the move. It is `None` if `first` has its own queue already.
    whole_mask: Option<Vec<u32>>,
    /// The stream that has replaced `first`.
    moved: OnceLock<Handle>,
    /// Each submission holds this, and the move excludes them.
    moving: RwLock<()>,
    /// Whether it has ever had to wait for a value in memory, or for a stream that did.
    may_stall: AtomicBool,
    /// Whether another library submits work too, which goes uncounted.
    is_lent: AtomicBool,
    submissions: AtomicU64,
    /// How many submissions the host has seen finished.
    finished: AtomicU64,
    /// The points in other streams that it has waited for, the latest first.
    awaited: Mutex<VecDeque<Moment>>,
    host_functions: AtomicU32,
    /// The byte that is filled to break up a run of host functions.
    scratch: OnceCell<Memory>,
}

struct Handle(hipStream_t);

// SAFETY: HIP's calls on a stream may come from any threads.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    fn with_mask(mask: &[u32]) -> Result<Self> {
        // SAFETY: the mask has that many words, and the handle has a place to go.
        output(|to| unsafe {
            call!(hipExtStreamCreateWithCUMask(to, mask.len() as u32, mask.as_ptr()))
        })
        .map(Self)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let handle = self.0 as usize;
        // SAFETY: the stream is ours. HIP finishes its work first.
        release_later(move || unsafe { call!(hipStreamDestroy(handle as _)) });
    }
}

/// The stream's handle, for one call that gives it work.
pub(super) struct Submission<'a> {
    pub handle: hipStream_t,
    stream: &'a Stream,
    _stays: RwLockReadGuard<'a, ()>,
}

impl Drop for Submission<'_> {
    fn drop(&mut self) {
        self.stream.submissions.fetch_add(1, SeqCst);
    }
}

impl Stream {
    /// CUDA's stream priorities are at most zero; HIP's highest is -1, as in CUDA's numbering.
    pub const HIGHEST_PRIORITY: i32 = -1;

    /// A stream on `gpu`, which is the current one.
    pub fn new(gpu: &Gpu, priority: i32) -> Result<Self> {
        // SAFETY: the handle has a place to go.
        let handle = output(|to| unsafe {
            call!(hipStreamCreateWithPriority(to, hipStreamNonBlocking, priority))
        })?;
        Ok(Self::of(Handle(handle), Some(gpu.whole_mask())))
    }

    /// A stream on the current GPU, with its own hardware queue. The mask has a bit for each multiprocessor.
    pub fn apart(mask: &[u32]) -> Result<Self> {
        Ok(Self::of(Handle::with_mask(mask)?, None))
    }

    fn of(first: Handle, whole_mask: Option<Vec<u32>>) -> Self {
        Self {
            id: unique_id(),
            first,
            whole_mask,
            moved: OnceLock::new(),
            moving: RwLock::new(()),
            may_stall: false.into(),
            is_lent: false.into(),
            submissions: 0.into(),
            finished: 0.into(),
            awaited: Mutex::default(),
            host_functions: 0.into(),
            scratch: OnceCell::new(),
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    fn handle(&self) -> hipStream_t {
        self.moved.get().unwrap_or(&self.first).0
    }

    pub(super) fn submission(&self) -> Submission<'_> {
        let _stays = self.moving.read();
        Submission { handle: self.handle(), stream: self, _stays }
    }

    /// Prepares for work that waits for a value in memory. The stream's GPU must be the current one.
    pub fn expect_stall(&self) -> Result {
        if let Some(mask) = self.whole_mask.as_ref().filter(|_| self.moved.get().is_none()) {
            let _alone = self.moving.write();
            if self.moved.get().is_none() {
                let (own, end) = (Handle::with_mask(mask)?, Event::new(EventOptions::default())?);
                // SAFETY: both streams and the event are live.
                unsafe {
                    call!(hipEventRecord(end.handle, self.first.0))
                        .and(call!(hipStreamWaitEvent(own.0, end.handle, 0)))
                }?;
                self.moved.get_or_init(|| own);
            }
        }
        self.may_stall.store(true, SeqCst);
        Ok(())
    }

    /// HIP's handle, for one call of another of AMD's libraries.
    pub fn lend(&self) -> usize {
        self.is_lent.store(true, SeqCst);
        self.handle() as usize
    }

    /// A number that grows whenever the stream may have been given work.
    fn progress(&self) -> u64 {
        self.submissions.fetch_add(self.is_lent.load(SeqCst).into(), SeqCst)
    }

    /// Calls `wait`, which waits for the stream or polls it, unless all its work is known to be done.
    fn finish_with(&self, wait: impl FnOnce(hipStream_t) -> Result) -> Result {
        let so_far = self.progress();
        if self.finished.load(SeqCst) < so_far || self.is_lent.load(SeqCst) {
            wait(self.handle())?;
            self.finished.fetch_max(so_far, SeqCst);
        }
        Ok(())
    }

    pub fn query(&self) -> Result {
        // SAFETY: the stream is live.
        self.finish_with(|handle| unsafe { call!(hipStreamQuery(handle)) })
    }

    pub fn synchronize(&self) -> Result {
        // SAFETY: the stream is live.
        self.finish_with(|handle| unsafe { call!(hipStreamSynchronize(handle)) })
    }

    pub fn record(&self, event: &Event) -> Result {
        self.mark(self.submission().handle, event)
    }

    /// Records an event without counting that as work of this stream.
    fn mark(&self, handle: hipStream_t, event: &Event) -> Result {
        *event.moment.lock() = Some(Moment {
            stream: self.id,
            number: unique_id(),
            may_stall: self.may_stall.load(SeqCst),
        });
        // SAFETY: both are live.
        unsafe { call!(hipEventRecord(event.handle, handle)) }
    }

    /// A new event that completes with the work so far. The stream's GPU must be the current one.
    pub fn record_new_event(&self) -> Result<Event> {
        let event = Event::new(EventOptions::default())?;
        self.record(&event).map(|()| event)
    }

    pub fn wait(&self, event: &Event) -> Result {
        let moment = *event.moment.lock();
        if moment.is_some_and(|it| it.may_stall) && event.query().is_err() {
            self.expect_stall()?;
        }
        // SAFETY: both are live.
        unsafe { call!(hipStreamWaitEvent(self.submission().handle, event.handle, 0)) }?;
        if let Some(moment) = moment {
            let mut awaited = self.awaited.lock();
            awaited.retain(|it| it.stream != moment.stream);
            awaited.truncate(REMEMBERED_WAITS - 1);
            awaited.push_front(moment);
        }
        Ok(())
    }

    /// Whether work that it gets from now on is known to come after the event.
    pub fn is_after(&self, event: &Event) -> bool {
        let is_awaited = |it: Moment| {
            self.awaited
                .lock()
                .iter()
                .any(|seen| seen.stream == it.stream && seen.number >= it.number)
        };
        let moment = *event.moment.lock();
        moment.is_some_and(|it| it.stream == self.id || is_awaited(it))
    }

    /// Makes later work wait for all that another stream of the same GPU has so far.
    pub fn follow(&self, other: &Self) -> Result {
        self.keep_following(other, &AtomicU64::new(0))
    }

    /// Like [`Self::follow`], for two streams that do this often. `seen` remembers how much of the other
    /// stream's work has been waited for, so that nothing is done if it has no new work.
    pub fn keep_following(&self, other: &Self, seen: &AtomicU64) -> Result {
        let so_far = other.progress();
        if seen.load(SeqCst).max(other.finished.load(SeqCst)) < so_far || other.is_lent.load(SeqCst)
        {
            let event = Event::new(EventOptions::default())?;
            other.mark(other.handle(), &event).and_then(|()| self.wait(&event))?;
            seen.fetch_max(so_far, SeqCst);
        }
        Ok(())
    }

    /// Runs `function` on one of HIP's threads, after the work so far and before later work.
    pub fn call<F: FnOnce() + Send + 'static>(&self, function: F) -> Result {
        unsafe extern "C" fn run<F: FnOnce()>(function: *mut c_void) {
            // SAFETY: HIP calls this once, with the box made below.
            let function = unsafe { Box::from_raw(function.cast::<F>()) };
            function();
        }
        if self.host_functions.fetch_add(1, SeqCst) % HOST_FUNCTIONS_IN_A_ROW
            == HOST_FUNCTIONS_IN_A_ROW - 1
        {
            let address = self.scratch.get_or_try_init(|| Memory::pinned(1))?.address();
            // SAFETY: the byte is ours, and is freed only after the GPU's work.
            unsafe { self.fill(Rows::one(address), Value::Byte(0), 1, 1) }?;
        }
        let function = Box::into_raw(Box::new(function));
        // SAFETY: the stream is live, and the box stays ours only if HIP refuses it.
        unsafe {
            call!(hipLaunchHostFunc(self.submission().handle, Some(run::<F>), function.cast()))
                .inspect_err(|_| drop(Box::from_raw(function)))
        }
    }
}
