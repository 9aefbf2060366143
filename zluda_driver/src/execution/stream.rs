//! CUDA's streams: those that the program creates, and each thread's per-thread default stream.

use std::{cell::RefCell, sync::Arc};

use cuda_types::*;
use parking_lot::Mutex;

use super::capture::{self, CapturePoint};
use crate::{
    base::{Handle, HandleKind, Result, Table, unique_id, valid},
    device::{Context, Driver, TuningAttributes},
    hip,
};

pub static STREAMS: Table<Stream> = HandleKind::Stream.table();

/// `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
pub const LEGACY_STREAM: Handle<Stream> = Handle::from_bits(1);
pub const PER_THREAD_STREAM: Handle<Stream> = Handle::from_bits(2);

pub struct Stream {
    pub handle: Handle<Stream>,
    pub context: Arc<Context>,
    pub(super) id: u64,
    pub(super) flags: u32,
    pub(super) priority: i32,
    pub(super) hip: hip::Stream,
    /// Set while the stream is capturing.
    pub capture_point: Mutex<Option<CapturePoint>>,
    pub(super) tuning: Mutex<TuningAttributes>,
}

impl Stream {
    pub fn create(context: Arc<Context>, flags: u32, priority: i32) -> Result<Arc<Self>> {
        valid(flags & !CU_STREAM_NON_BLOCKING == 0)?;
        let priority = priority.clamp(hip::Stream::HIGHEST_PRIORITY, 0);
        let hip = hip::Stream::new(flags == CU_STREAM_DEFAULT, priority)?;
        let (id, (capture_point, tuning)) = (unique_id(), Default::default());
        Ok(STREAMS.insert(|handle| Self {
            handle,
            context,
            id,
            flags,
            priority,
            hip,
            capture_point,
            tuning,
        }))
    }

    pub fn destroy(handle: Handle<Self>) -> Result {
        STREAMS.remove(handle).map(|_| capture::close_abandoned())
    }

    pub fn is_blocking(&self) -> bool {
        self.flags == CU_STREAM_DEFAULT
    }
}

/// A thread's default streams, one for each context that it has used them in.
struct PerThreadStreams(Vec<Handle<Stream>>);

thread_local! {
    static PER_THREAD_STREAMS: RefCell<PerThreadStreams> = const { RefCell::new(PerThreadStreams(Vec::new())) };
}

/// Gives `None` while the thread is exiting. Its streams have finished by then, and the legacy
/// stream stands in.
pub(super) fn per_thread_stream(context: &Arc<Context>) -> Result<Option<Arc<Stream>>> {
    let stream = PER_THREAD_STREAMS.try_with(|own| {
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

impl Drop for PerThreadStreams {
    fn drop(&mut self) {
        if Driver::get().is_ok() {
            // Those of a context that was reset are gone already.
            self.0.iter().for_each(|&handle| drop(Stream::destroy(handle)));
        }
    }
}
