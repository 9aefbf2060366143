//! The execution layer: streams and events, what goes on them, and the graphs that record it.
//!
//! A launch takes one path. The entry point wraps the program's arguments in a `Call`.
//! [`Queue::launch`] saves that in a graph if the stream is capturing, and otherwise passes it to
//! [`Launch::dispatch`], which chooses the code and calls HIP. A graph's launch joins the same path at
//! the queue.

mod allocation;
pub mod capture;
mod children;
mod command;
mod deputy;
mod event;
pub mod graph;
mod graphics;
mod launch;
mod memory_operations;
mod queue;
mod stream;

use std::sync::Arc;

use cuda_types::CUDA_ERROR_CONTEXT_IS_DESTROYED;

pub use self::{
    allocation::free,
    command::Command,
    event::{EVENTS, Event},
    launch::Launch,
    memory_operations::MemoryOperations,
    queue::Queue,
    stream::{LEGACY_STREAM, PER_THREAD_STREAM, STREAMS, Stream},
};
use crate::{
    base::{Result, require},
    code,
    device::{Context, are_all_idle},
    hip, memory,
};

/// Waits for the work of a context.
pub fn synchronize(context: Arc<Context>) -> Result {
    let owner = Arc::clone(&context).owner();
    require(owner.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED)?;
    capture::check_context(&context)?;
    owner.finish_wait(context.streams.synchronize()).map(|()| after_wait())
}

/// Gives memory back, after a call by which the program waits for the GPU.
fn after_wait() {
    memory::trim_pools();
    hip::destroy_retired_events(are_all_idle);
    hip::catch_up();
}

/// Records an event after all the work of a context. The legacy stream does that, so its later work waits too.
pub fn record_all(context: &Arc<Context>, event: Arc<Event>) -> Result {
    let legacy = capture::check_context(context).and_then(|()| Queue::legacy(context))?;
    context.streams.all().iter().try_for_each(|other| legacy.hip()?.follow(other))?;
    event.record(&legacy, false)
}

/// Makes all later work in a context wait for an event, also on streams that do not exist yet.
pub fn hold_all(context: &Arc<Context>, event: &Event) -> Result {
    let legacy = capture::check_context(context).and_then(|()| Queue::legacy(context))?;
    let event = event.outside_capture()?;
    legacy.stream.hold_future_streams(event)?;
    STREAMS.all().iter().filter(|it| it.belongs_to(context)).try_for_each(|it| it.hip.wait(event))
}

/// Frees every object of a context, in this layer and then in those below. The streams that the program has made in a
/// green context stay until it destroys them.
pub fn free_all_of(context: &Context) {
    graph::free_all_of(context);
    EVENTS.remove_where(|event| event.context.handle == context.handle);
    STREAMS.remove_where(|it| {
        it.context.handle == context.handle || it.home.handle == context.handle && it.is_legacy()
    });
    capture::close_abandoned();
    code::free_all_of(context);
    memory::free_all_of(context);
}
