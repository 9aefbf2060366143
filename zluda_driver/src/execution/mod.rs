//! The execution layer: streams and events, what goes on them, and the graphs that record it.
//!
//! A launch takes one path. The entry point wraps the program's arguments in a `Call`.
//! [`Queue::launch`] saves that in a graph if the stream is capturing, and otherwise passes it to
//! [`Launch::dispatch`], which chooses the code and calls HIP. A graph's launch joins the same path at
//! the queue.

mod allocation;
pub mod capture;
mod command;
mod event;
pub mod graph;
mod launch;
mod memory_operations;
mod queue;
mod stream;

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
    device::Context,
    memory,
};

/// Waits for the work on a context's GPU. Pools give memory back here, since the GPU is idle.
pub fn synchronize(context: &Context) -> Result {
    require(context.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED)?;
    capture::check_context(context)?;
    context.finish_wait(context.device.gpu.synchronize())?;
    memory::trim_pools_of(context.device);
    Ok(())
}

/// Frees every object of a context, in this layer and then in those below.
pub fn free_all_of(context: &Context) {
    EVENTS.remove_where(|event| event.context.handle == context.handle);
    STREAMS.remove_where(|stream| stream.context.handle == context.handle);
    capture::close_abandoned();
    code::free_all_of(context);
    memory::free_all_of(context);
}
