//! The stream that one API call works on, whether that is a stream of the program's or a default one.
//!
//! Everything that goes on a stream passes through a [`Queue`], which either adds it to the stream's
//! capture or runs it.

use std::{cell::Cell, sync::Arc};

use cuda_types::*;
use parking_lot::Mutex;

use super::{
    Command, LEGACY_STREAM, Launch, PER_THREAD_STREAM, STREAMS, Stream,
    capture::{self, CapturePoint},
    stream::{Role, per_thread_stream},
};
use crate::{
    base::{Handle, Result, require},
    code::Call,
    device::{Context, Driver, Location, TuningAttributes, context_stack},
    hip,
    memory::{Managed, Transfer},
};

/// A stream, resolved for one call. Making one selects the stream's GPU in HIP.
pub struct Queue {
    pub(super) stream: Arc<Stream>,
}

impl Queue {
    /// `handle` is a stream's, [`LEGACY_STREAM`] or [`PER_THREAD_STREAM`].
    pub fn get(handle: Handle<Stream>) -> Result<Self> {
        if handle == LEGACY_STREAM {
            return Self::current_legacy();
        }
        if handle == PER_THREAD_STREAM {
            let home = Context::including_green(Handle::NULL)?;
            Arc::clone(&home).owner().enter()?;
            return per_thread_stream(&home).map(Self::of);
        }
        let stream = STREAMS.get(handle)?;
        stream.context.enter()?;
        require(stream.home.is_active(), CUDA_ERROR_STREAM_DETACHED).map(|()| Self::of(stream))
    }

    /// The legacy stream of the current context. Most launches go there, so each thread remembers the last one,
    /// which saves the look-up of the context. A reset or the end of the context makes that handle stale.
    fn current_legacy() -> Result<Self> {
        thread_local! {
            static LAST: Cell<Handle<Stream>> = const { Cell::new(Handle::NULL) };
        }
        match STREAMS.get(LAST.get()) {
            Ok(stream)
                if stream.home.handle == context_stack::current() && stream.home.is_active() =>
            {
                stream.context.enter().map(|()| Self::of(stream))
            }
            _ => Self::legacy(&Context::including_green(Handle::NULL)?)
                .inspect(|queue| LAST.set(queue.stream.handle)),
        }
    }

    pub(super) fn of(stream: Arc<Stream>) -> Self {
        Self { stream }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.stream.context
    }

    pub fn legacy(home: &Arc<Context>) -> Result<Self> {
        Arc::clone(home).owner().enter().and_then(|()| Stream::legacy(home)).map(Self::of)
    }

    /// HIP's stream, ready to be given work.
    pub fn hip(&self) -> Result<&hip::Stream> {
        self.stream.take_its_turn().map(|()| &*self.stream.hip)
    }

    /// `None` for the legacy stream.
    pub fn stream(&self) -> Option<&Arc<Stream>> {
        Some(&self.stream).filter(|it| !it.is_legacy())
    }

    /// The context that the stream was made in, which may be a green one.
    pub fn home(&self) -> &Context {
        &self.stream.home
    }

    pub fn tuning(&self) -> &Mutex<TuningAttributes> {
        &self.stream.tuning
    }

    /// Where the stream stands in its capture, if it is capturing. For the legacy stream this fails
    /// if it would synchronise with a capture.
    pub fn capture_point(&self) -> Result<Option<CapturePoint>> {
        match self.stream() {
            Some(stream) => Ok(stream.capture_point.lock().clone()),
            None => capture::check_legacy_stream(self.home()).map(|()| None),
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
        match self.stream() {
            Some(stream) if let Some(point) = &mut *stream.capture_point.lock() => {
                return point.add(command);
            }
            Some(_) => {}
            None => capture::check_legacy_stream(self.home())?,
        }
        self.run(&command)
    }

    /// Like [`Self::submit`] for a kernel, but copies the arguments only if the launch is captured.
    pub fn launch(&self, launch: Launch, call: Call) -> Result {
        self.check_context(&call.function().instance.context)?;
        if self.is_capturing()? {
            return self.submit(Command::kernel(launch, call)?);
        }
        self.run_kernel(&launch, call).and_then(|()| self.finish_if_blocking())
    }

    /// Ends a launch as `CUDA_LAUNCH_BLOCKING` says.
    pub(super) fn finish_if_blocking(&self) -> Result {
        if Driver::get()?.settings.launch_blocking { self.finish() } else { Ok(()) }
    }

    /// Runs a command on a stream that is not capturing. Graphs inside a node do nothing here, because a plan runs them.
    pub(super) fn run(&self, command: &Command) -> Result {
        match command {
            Command::Empty | Command::Child(_) | Command::Conditional(_) => Ok(()),
            Command::Lost(_) => Err(CUDA_ERROR_CONTEXT_IS_DESTROYED.into()),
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
            Command::Wait(event) => self.hip()?.wait(&event.hip),
            Command::MemoryOperations(batch) => {
                self.in_context(&batch.context, |queue| batch.run(queue))
            }
            Command::Allocate(memory, _) => memory.allocate(),
            Command::Free(memory) => memory.free(),
        }
    }

    pub(super) fn run_kernel(&self, launch: &Launch, call: Call) -> Result {
        let (code, stream) = (launch.check(call.function())?, self.hip()?);
        // An internal stream runs part of a graph, whose launch has done this.
        if !matches!(self.stream.role, Role::Internal) {
            call.function().instance.references.update(self.context(), stream)?;
        }
        if code.is_parent {
            self.run_parent(launch, call)
        } else {
            launch.dispatch(code, call, stream, 0)
        }
    }

    /// Runs a copy or a fill on a stream that is not capturing.
    pub fn transfer(&self, transfer: &Transfer, is_synchronous: bool) -> Result {
        if transfer.is_empty() {
            return Ok(());
        }
        let checked = transfer.checked()?;
        checked.run(self.hip()?)?;
        if checked.must_be_awaited(is_synchronous) { self.finish() } else { Ok(()) }
    }

    /// A graph has no node for a prefetch, which is only a hint, so a capture leaves it out.
    pub fn prefetch(&self, range: &Managed, location: Location) -> Result {
        let prefetch = range.prefetch(location)?;
        if self.is_capturing()? || self.context().device.gpu.properties.concurrentManagedAccess == 0
        {
            return Ok(());
        }
        // HIP's call waits for its stream.
        self.delegate(move |queue| queue.hip().map(prefetch))
    }

    /// Runs work that belongs to `context` in this stream's order. If that is another context, the
    /// work goes on its legacy stream, between two events.
    fn in_context(&self, context: &Arc<Context>, work: impl FnOnce(&Self) -> Result) -> Result {
        if context.handle == self.context().handle {
            return work(self);
        }
        let before = self.hip()?.record_new_event()?;
        let other = Self::legacy(context)?;
        let after = other
            .hip()
            .and_then(|stream| stream.wait(&before))
            .and_then(|()| work(&other))
            .and_then(|()| other.hip()?.record_new_event());
        self.context().enter()?;
        self.hip()?.wait(&after?)
    }

    /// The work that a wait for this stream covers. That of the legacy stream includes the blocking streams'.
    fn awaited(&self) -> Result<&hip::Stream> {
        if self.stream.is_legacy() { self.hip() } else { Ok(&self.stream.hip) }
    }

    pub fn query(&self) -> Result {
        self.refuse_capture()?;
        self.context().finish_wait(self.awaited()?.query())
    }

    pub fn synchronize(&self) -> Result {
        self.refuse_capture().and_then(|()| self.finish()).map(|()| super::after_wait())
    }

    /// Waits for the work so far, as part of another call.
    pub(super) fn finish(&self) -> Result {
        self.context().finish_wait(self.awaited()?.synchronize())
    }

    /// Runs `function` on the host in the stream's order, and passes it the outcome of the earlier
    /// work.
    pub fn call(&self, function: impl FnOnce(Result) + Send + 'static) -> Result {
        let context = Arc::clone(self.context());
        self.hip()?.call(move || function(context.finish_wait(Ok(()))))
    }

    pub fn id(&self) -> u64 {
        self.stream.hip.id()
    }

    pub fn flags(&self) -> u32 {
        if matches!(self.stream.role, Role::NonBlocking) {
            CU_STREAM_NON_BLOCKING
        } else {
            CU_STREAM_DEFAULT
        }
    }

    /// Functions and events work only with the streams of their own context.
    pub fn check_context(&self, context: &Context) -> Result {
        require(context.handle == self.context().handle, CUDA_ERROR_INVALID_HANDLE)
    }
}
