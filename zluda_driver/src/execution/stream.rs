//! CUDA's streams: those that the program creates, the default ones, and those that the driver adds to them.

use std::{
    cell::RefCell,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use cuda_types::*;
use parking_lot::{Mutex, RwLock};

use super::{
    capture::{self, CapturePoint},
    deputy::Deputy,
};
use crate::{
    base::{Handle, HandleKind, Result, Table, valid},
    device::{Context, Driver, LaunchBuffer, Partition, TuningAttributes},
    hip,
};

pub static STREAMS: Table<Stream> = HandleKind::Stream.table();

/// `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
pub const LEGACY_STREAM: Handle<Stream> = Handle::from_bits(1);
pub const PER_THREAD_STREAM: Handle<Stream> = Handle::from_bits(2);

pub struct Stream {
    pub handle: Handle<Stream>,
    /// The context that it was made in, which may be a green one.
    pub home: Arc<Context>,
    /// The owner of that context.
    pub context: Arc<Context>,
    pub(super) role: Role,
    pub(super) hip: Arc<hip::Stream>,
    /// Set while the stream is capturing.
    pub capture_point: Mutex<Option<CapturePoint>>,
    pub(super) tuning: Mutex<TuningAttributes>,
    /// The streams on which a graph's branches run beside this one.
    pub(super) lanes: Mutex<Vec<Arc<Stream>>>,
    pub(super) deputy: Mutex<Option<Deputy>>,
    pub(super) launch_buffer: Mutex<Option<Arc<LaunchBuffer>>>,
}

/// A context's legacy stream and its blocking streams wait for each other. Each number says how much of the other's
/// work has been waited for.
pub(super) enum Role {
    Legacy(BlockingStreams),
    Blocking(Arc<hip::Stream>, AtomicU64),
    NonBlocking,
    /// A lane, a deputy's stream or a context's gate. It has a hardware queue of its own.
    Internal,
}

#[derive(Default)]
pub(super) struct BlockingStreams {
    /// This is set before the first stream is added, and never cleared. Until then a launch skips the lock.
    has_any: AtomicBool,
    all: RwLock<Vec<(Weak<hip::Stream>, AtomicU64)>>,
}

impl Stream {
    /// The GPU of `home` must be the current one, as for every function here that can make a stream.
    pub fn create(home: Arc<Context>, flags: u32, priority: i32) -> Result<Arc<Self>> {
        valid(flags & !CU_STREAM_NON_BLOCKING == 0)?;
        let legacy = (flags == CU_STREAM_DEFAULT).then(|| Self::legacy(&home)).transpose()?;
        let role = legacy
            .as_ref()
            .map_or(Role::NonBlocking, |it| Role::Blocking(Arc::clone(&it.hip), AtomicU64::new(0)));
        let stream = Self::new(home, role, priority.clamp(hip::Stream::HIGHEST_PRIORITY, 0))?;
        if let Some(Role::Legacy(blocking)) = legacy.as_ref().map(|it| &it.role) {
            blocking.has_any.store(true, SeqCst);
            let mut blocking = blocking.all.write();
            blocking.retain(|it| it.0.strong_count() > 0);
            blocking.push((Arc::downgrade(&stream.hip), AtomicU64::new(0)));
        }
        Ok(STREAMS.insert(|handle| Self { handle, ..stream }))
    }

    pub(super) fn legacy(home: &Arc<Context>) -> Result<Arc<Self>> {
        static CREATING: Mutex<()> = Mutex::new(());
        let existing = || STREAMS.get(Handle::from_bits(home.legacy_stream.load(SeqCst)));
        existing().or_else(|_| {
            let _alone = CREATING.lock();
            existing().or_else(|_| {
                let stream =
                    Self::new(Arc::clone(home), Role::Legacy(BlockingStreams::default()), 0)?;
                let stream = STREAMS.insert(|handle| Self { handle, ..stream });
                home.legacy_stream.store(stream.handle.bits(), SeqCst);
                Ok(stream)
            })
        })
    }

    /// Another stream of the same context, which the program never sees.
    pub(super) fn helper(&self) -> Result<Arc<Self>> {
        Self::new(Arc::clone(&self.home), Role::Internal, 0).map(Arc::new)
    }

    /// Makes the streams that this one's context gets from here on wait for an event.
    pub(super) fn hold_future_streams(&self, event: &hip::Event) -> Result {
        if event.query().is_ok() {
            return Ok(());
        }
        match &mut *self.home.streams.gate.lock() {
            Some(gate) => gate.wait(event),
            none => none.insert(Arc::clone(&self.helper()?.hip)).wait(event),
        }
    }

    fn new(home: Arc<Context>, role: Role, priority: i32) -> Result<Self> {
        let (device, context) = (home.device, Arc::clone(&home).owner());
        context.streams.prune();
        let is_internal = matches!(role, Role::Internal);
        let partition = home.partition.or_else(|| is_internal.then(|| Partition::whole(device)));
        let hip = Arc::new(match partition {
            Some(partition) => hip::Stream::apart(partition.mask(device))?,
            None => hip::Stream::new(&device.gpu, priority)?,
        });
        context.streams.add(&hip);
        if home.partition.is_some() {
            home.streams.add_weakly(&hip);
        }
        // An internal stream may run work that was submitted before the context began to wait.
        if !is_internal {
            let gates = [&home, &context].map(|it| it.streams.gate.lock().clone());
            for gate in gates.iter().flatten().filter(|it| it.query().is_err()) {
                hip.follow(gate)?;
            }
        }
        let tuning = Mutex::new(TuningAttributes::with_priority(priority));
        let (handle, capture_point, lanes, deputy, launch_buffer) = Default::default();
        Ok(Self {
            handle,
            home,
            context,
            role,
            hip,
            capture_point,
            tuning,
            lanes,
            deputy,
            launch_buffer,
        })
    }

    /// Ends the handle at once. The work that is on the stream still runs.
    pub fn destroy(handle: Handle<Self>) -> Result {
        let context = Arc::clone(&STREAMS.remove(handle)?.context);
        capture::close_abandoned();
        context.streams.prune();
        Ok(())
    }

    /// A stream that was made in a green context belongs both to that and to the primary context.
    pub(super) fn belongs_to(&self, context: &Context) -> bool {
        self.home.handle == context.handle || self.context.handle == context.handle
    }

    pub fn is_blocking(&self) -> bool {
        matches!(self.role, Role::Blocking(..))
    }

    pub(super) fn is_legacy(&self) -> bool {
        matches!(self.role, Role::Legacy(_))
    }

    /// Makes its next work wait for the streams that CUDA orders it with implicitly.
    pub(super) fn take_its_turn(&self) -> Result {
        match &self.role {
            Role::Legacy(blocking) if !blocking.has_any.load(SeqCst) => Ok(()),
            Role::Legacy(blocking) => blocking.all.read().iter().try_for_each(|(other, seen)| {
                other.upgrade().map_or(Ok(()), |other| self.hip.keep_following(&other, seen))
            }),
            Role::Blocking(legacy, seen) => self.hip.keep_following(legacy, seen),
            Role::NonBlocking | Role::Internal => Ok(()),
        }
    }
}

/// A thread's default streams, one for each context that it has used them in.
struct PerThreadStreams(Vec<Handle<Stream>>);

thread_local! {
    static PER_THREAD_STREAMS: RefCell<PerThreadStreams> = const { RefCell::new(PerThreadStreams(Vec::new())) };
}

/// While the thread is exiting, the legacy stream stands in, which waits for the stream that it had.
pub(super) fn per_thread_stream(home: &Arc<Context>) -> Result<Arc<Stream>> {
    let stream = PER_THREAD_STREAMS.try_with(|own| {
        let handles = &mut own.borrow_mut().0;
        let mut live = handles.iter().filter_map(|&handle| STREAMS.get(handle).ok());
        if let Some(stream) = live.find(|stream| stream.home.handle == home.handle) {
            return Ok(stream);
        }
        handles.retain(|&handle| STREAMS.get(handle).is_ok());
        Stream::create(Arc::clone(home), CU_STREAM_DEFAULT, 0)
            .inspect(|stream| handles.push(stream.handle))
    });
    stream.unwrap_or_else(|_| Stream::legacy(home))
}

impl Drop for PerThreadStreams {
    // This leaves HIP alone, whose own state for the thread may be gone already.
    fn drop(&mut self) {
        if Driver::get().is_ok() {
            // Those of a context that was reset are gone already.
            self.0.iter().for_each(|&handle| drop(STREAMS.remove(handle)));
            capture::close_abandoned();
        }
    }
}
