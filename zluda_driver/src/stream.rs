//! Streams: those that the program creates, and each context's default ones.

use std::{cell::RefCell, sync::Arc};

use cuda_types::*;
use parking_lot::Mutex;

use crate::{
    capture::{self, Position},
    context::Context,
    driver::Driver,
    error::{Result, require, valid},
    handle::{Handle, Kind, Table, unique_id},
    hints::Hints,
    hip,
    work::Work,
};

pub static STREAMS: Table<Stream> = Kind::Stream.table();

/// `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
pub const LEGACY: Handle<Stream> = Handle::from_bits(1);
pub const PER_THREAD: Handle<Stream> = Handle::from_bits(2);

pub struct Stream {
    pub handle: Handle<Stream>,
    pub context: Arc<Context>,
    id: u64,
    flags: u32,
    priority: i32,
    hip: hip::Stream,
    /// Set while it is capturing.
    pub position: Mutex<Option<Position>>,
    hints: Mutex<Hints>,
}

impl Stream {
    pub fn create(context: Arc<Context>, flags: u32, priority: i32) -> Result<Arc<Self>> {
        valid(flags & !CU_STREAM_NON_BLOCKING == 0)?;
        let priority = priority.clamp(hip::Stream::HIGHEST_PRIORITY, 0);
        let hip = hip::Stream::new(flags == CU_STREAM_DEFAULT, priority)?;
        let (id, (position, hints)) = (unique_id(), Default::default());
        Ok(STREAMS.insert(|handle| Self {
            handle,
            context,
            id,
            flags,
            priority,
            hip,
            position,
            hints,
        }))
    }

    pub fn destroy(handle: Handle<Self>) -> Result {
        STREAMS.remove(handle).map(|_| capture::close_abandoned())
    }

    pub fn is_blocking(&self) -> bool {
        self.flags == CU_STREAM_DEFAULT
    }
}

/// Where a call puts its work. HIP's current GPU is the one that it is on.
pub struct Queue {
    pub context: Arc<Context>,
    /// `None` for the legacy stream.
    stream: Option<Arc<Stream>>,
}

impl Queue {
    /// `handle` is a stream's, [`LEGACY`] or [`PER_THREAD`].
    pub fn get(handle: Handle<Stream>) -> Result<Self> {
        if handle == LEGACY || handle == PER_THREAD {
            let context = Context::current()?;
            let stream = if handle == LEGACY { None } else { own_stream(&context)? };
            return Ok(Self { context, stream });
        }
        let stream = STREAMS.get(handle)?;
        stream.context.enter()?;
        Ok(Self { context: Arc::clone(&stream.context), stream: Some(stream) })
    }

    pub fn hip(&self) -> &hip::Stream {
        self.stream.as_ref().map_or(hip::Stream::legacy(), |stream| &stream.hip)
    }

    pub fn legacy(context: &Arc<Context>) -> Result<Self> {
        context.enter().map(|()| Self { context: Arc::clone(context), stream: None })
    }

    pub fn stream(&self) -> Option<&Arc<Stream>> {
        self.stream.as_ref()
    }

    pub fn hints(&self) -> &Mutex<Hints> {
        self.stream.as_ref().map_or(&self.context.legacy_hints, |stream| &stream.hints)
    }

    /// Where it stands in its capture. The legacy stream fails if that would involve it in one.
    pub fn position(&self) -> Result<Option<Position>> {
        match &self.stream {
            Some(stream) => Ok(stream.position.lock().clone()),
            None => capture::check_legacy_stream(&self.context).map(|()| None),
        }
    }

    pub fn is_capturing(&self) -> Result<bool> {
        self.position().map(|position| position.is_some())
    }

    /// For a call that a graph cannot hold.
    pub fn refuse_capture(&self) -> Result {
        let refuse = |it: Position| Err(it.capture.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        self.position()?.map_or(Ok(()), refuse)
    }

    /// Captures the work, or runs it in its turn.
    pub fn submit(&self, work: Work) -> Result {
        match &self.stream {
            Some(stream) if let Some(position) = &mut *stream.position.lock() => {
                return position.add(work);
            }
            Some(_) => {}
            None => capture::check_legacy_stream(&self.context)?,
        }
        work.run(self)
    }

    /// Runs work in this stream's order that must be on a stream of some context's GPU.
    pub fn in_context(&self, context: &Arc<Context>, work: impl FnOnce(&Self) -> Result) -> Result {
        if context.handle == self.context.handle {
            return work(self);
        }
        let before = self.hip().mark()?;
        let other = Self::legacy(context)?;
        let after =
            other.hip().wait(&before).and_then(|()| work(&other)).and_then(|()| other.hip().mark());
        self.context.enter()?;
        self.hip().wait(&after?)
    }

    pub fn query(&self) -> Result {
        self.refuse_capture()?;
        self.context.settle(self.hip().query())
    }

    pub fn synchronize(&self) -> Result {
        self.refuse_capture()?;
        self.context.settle(self.hip().synchronize())
    }

    /// Runs `function` on the host in its turn, with the outcome of the work before it.
    pub fn call(&self, function: impl FnOnce(Result) + Send + 'static) -> Result {
        let context = Arc::clone(&self.context);
        self.hip().call(move || function(context.settle(Ok(()))))
    }

    pub fn id(&self) -> u64 {
        self.stream.as_ref().map_or_else(|| self.context.options.lock().id, |stream| stream.id)
    }

    pub fn flags(&self) -> u32 {
        self.stream.as_ref().map_or(CU_STREAM_DEFAULT, |stream| stream.flags)
    }

    pub fn priority(&self) -> i32 {
        self.stream.as_ref().map_or(0, |stream| stream.priority)
    }

    /// Functions and events work only with the streams of their own context.
    pub fn check_context(&self, context: &Context) -> Result {
        require(context.handle == self.context.handle, CUDA_ERROR_INVALID_HANDLE)
    }
}

/// The legacy stream of a context, and each of its other streams.
pub fn all_of(context: &Arc<Context>) -> Result<(Queue, Vec<Queue>)> {
    capture::check_context(context)?;
    let streams = STREAMS.all().into_iter().filter(|it| it.context.handle == context.handle);
    let queue = |stream| Queue { context: Arc::clone(context), stream: Some(stream) };
    Ok((Queue::legacy(context)?, streams.map(queue).collect()))
}

/// A thread's default streams, one for each context that it has used them in.
struct OwnStreams(Vec<Handle<Stream>>);

thread_local! {
    static OWN_STREAMS: RefCell<OwnStreams> = const { RefCell::new(OwnStreams(Vec::new())) };
}

/// `None` while the thread exits: its streams have finished, and the legacy one stands in.
fn own_stream(context: &Arc<Context>) -> Result<Option<Arc<Stream>>> {
    let stream = OWN_STREAMS.try_with(|own| {
        let handles = &mut own.borrow_mut().0;
        let mut live = handles.iter().filter_map(|&handle| STREAMS.get(handle).ok());
        if let Some(stream) = live.find(|stream| stream.context.handle == context.handle) {
            return Ok(stream);
        }
        handles.retain(|&handle| STREAMS.get(handle).is_ok());
        Stream::create(Arc::clone(context), CU_STREAM_DEFAULT, 0)
            .inspect(|stream| handles.push(stream.handle))
    });
    stream.ok().transpose()
}

impl Drop for OwnStreams {
    fn drop(&mut self) {
        if Driver::get().is_ok() {
            // Those of a context that was reset are gone already.
            self.0.iter().for_each(|&handle| drop(Stream::destroy(handle)));
        }
    }
}
