//! The stream that one API call works on, whether that is a stream of the program's or a default one.
//!
//! Everything that goes on a stream passes through a [`Queue`], which either adds it to the stream's
//! capture or runs it.

use std::sync::Arc;

use cuda_types::*;
use parking_lot::Mutex;

use super::{
    Command, LEGACY_STREAM, Launch, PER_THREAD_STREAM, STREAMS, Stream,
    capture::{self, CapturePoint},
    stream::per_thread_stream,
};
use crate::{
    base::{Handle, Result, require},
    code::Call,
    device::{Context, Driver, TuningAttributes},
    hip,
    memory::Transfer,
};

/// A stream, resolved for one call. Making one selects the stream's GPU in HIP.
pub struct Queue {
    pub context: Arc<Context>,
    /// `None` for the legacy stream.
    stream: Option<Arc<Stream>>,
}

impl Queue {
    /// `handle` is a stream's, [`LEGACY_STREAM`] or [`PER_THREAD_STREAM`].
    pub fn get(handle: Handle<Stream>) -> Result<Self> {
        if handle == LEGACY_STREAM || handle == PER_THREAD_STREAM {
            let context = Context::current()?;
            let stream = if handle == LEGACY_STREAM { None } else { per_thread_stream(&context)? };
            return Ok(Self { context, stream });
        }
        let stream = STREAMS.get(handle)?;
        stream.context.enter()?;
        Ok(Self { context: Arc::clone(&stream.context), stream: Some(stream) })
    }

    /// The legacy stream of a context, and each of its other streams.
    pub fn all_of(context: &Arc<Context>) -> Result<(Self, Vec<Self>)> {
        capture::check_context(context)?;
        let streams = STREAMS.all().into_iter().filter(|it| it.context.handle == context.handle);
        let queue = |stream| Self { context: Arc::clone(context), stream: Some(stream) };
        Ok((Self::legacy(context)?, streams.map(queue).collect()))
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

    pub fn tuning(&self) -> &Mutex<TuningAttributes> {
        self.stream.as_ref().map_or(&self.context.legacy_stream_tuning, |stream| &stream.tuning)
    }

    /// Where the stream stands in its capture, if it is capturing. For the legacy stream this fails
    /// if it would synchronise with a capture.
    pub fn capture_point(&self) -> Result<Option<CapturePoint>> {
        match &self.stream {
            Some(stream) => Ok(stream.capture_point.lock().clone()),
            None => capture::check_legacy_stream(&self.context).map(|()| None),
        }
    }

    pub fn is_capturing(&self) -> Result<bool> {
        self.capture_point().map(|point| point.is_some())
    }

    /// Fails, and invalidates the capture, if the stream is capturing. This is for calls that a
    /// graph cannot hold.
    pub fn refuse_capture(&self) -> Result {
        let refuse = |it: CapturePoint| Err(it.capture.fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        self.capture_point()?.map_or(Ok(()), refuse)
    }

    /// Adds the command to the stream's capture if there is one, and otherwise runs it.
    pub fn submit(&self, command: Command) -> Result {
        match &self.stream {
            Some(stream) if let Some(point) = &mut *stream.capture_point.lock() => {
                return point.add(command);
            }
            Some(_) => {}
            None => capture::check_legacy_stream(&self.context)?,
        }
        self.run(&command)
    }

    /// Like [`Self::submit`] for a kernel, but copies the arguments only if the launch is captured.
    pub fn launch(&self, launch: Launch, call: Call) -> Result {
        self.check_context(&call.function().instance.context)?;
        if self.is_capturing()? {
            return self.submit(Command::kernel(launch, call)?);
        }
        self.run_kernel(&launch, call)
    }

    /// Runs a command on a stream that is not capturing. A child graph does nothing here, because an
    /// executable graph schedules the nodes of its children among its own.
    pub(super) fn run(&self, command: &Command) -> Result {
        match command {
            Command::Empty | Command::Child(_) => Ok(()),
            Command::Kernel(launch, call) => {
                let context = &call.function().instance.context;
                self.in_context(context, |queue| queue.run_kernel(launch, call.as_call()))
            }
            Command::Transfer(transfer) => self.transfer(transfer, false),
            // Unlike a stream callback, a host function does not run after a failure.
            &Command::Host(function, data) => {
                self.call(move |earlier| earlier.into_iter().for_each(|()| function(data)))
            }
            Command::Record(event) => {
                self.in_context(&event.context, |queue| event.record_uncaptured(queue))
            }
            Command::Wait(event) => self.hip().wait(&event.hip),
            Command::MemoryOperations(batch) => self.in_context(&batch.context, |queue| {
                batch.launches().try_for_each(|(launch, call)| queue.run_kernel(&launch, call))
            }),
            Command::Allocate(memory) => memory.allocate(),
            Command::Free(memory) => memory.free(),
        }
    }

    fn run_kernel(&self, launch: &Launch, call: Call) -> Result {
        launch.dispatch(call, self.hip())?;
        if Driver::get()?.settings.launch_blocking { self.synchronize() } else { Ok(()) }
    }

    /// Runs a copy or a fill on a stream that is not capturing.
    pub fn transfer(&self, transfer: &Transfer, is_synchronous: bool) -> Result {
        transfer.run(self.hip(), is_synchronous, || self.synchronize())
    }

    /// Runs work that belongs to `context` in this stream's order. If that is another context, the
    /// work goes on its legacy stream, between two events.
    fn in_context(&self, context: &Arc<Context>, work: impl FnOnce(&Self) -> Result) -> Result {
        if context.handle == self.context.handle {
            return work(self);
        }
        let before = self.hip().record_new_event()?;
        let other = Self::legacy(context)?;
        let after = other
            .hip()
            .wait(&before)
            .and_then(|()| work(&other))
            .and_then(|()| other.hip().record_new_event());
        self.context.enter()?;
        self.hip().wait(&after?)
    }

    pub fn query(&self) -> Result {
        self.refuse_capture()?;
        self.context.finish_wait(self.hip().query())
    }

    pub fn synchronize(&self) -> Result {
        self.refuse_capture()?;
        self.context.finish_wait(self.hip().synchronize())
    }

    /// Runs `function` on the host in the stream's order, and passes it the outcome of the earlier
    /// work.
    pub fn call(&self, function: impl FnOnce(Result) + Send + 'static) -> Result {
        let context = Arc::clone(&self.context);
        self.hip().call(move || function(context.finish_wait(Ok(()))))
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
