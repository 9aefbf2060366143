//! CUDA's events. Outside a capture an event is one of HIP's. Inside a capture it only marks a
//! point for other streams to depend on.

use std::sync::Arc;

use cuda_types::*;
use parking_lot::Mutex;

use super::{Command, Queue, capture::CapturePoint};
use crate::{
    base::{Handle, HandleKind, Result, Table, require, valid},
    device::Context,
    hip,
};

pub static EVENTS: Table<Event> = HandleKind::Event.table();

pub struct Event {
    pub handle: Handle<Event>,
    pub context: Arc<Context>,
    pub hip: hip::Event,
    flags: u32,
    /// Set if the event was last recorded in a capture.
    capture_point: Mutex<Option<CapturePoint>>,
}

impl Event {
    pub fn create(context: Arc<Context>, flags: u32) -> Result<Arc<Self>> {
        let known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
        let options = hip::EventOptions {
            is_timed: flags & CU_EVENT_DISABLE_TIMING == 0,
            sleeps: flags & CU_EVENT_BLOCKING_SYNC != 0,
            is_shared: flags & CU_EVENT_INTERPROCESS != 0,
        };
        valid(flags & !known == 0 && !(options.is_timed && options.is_shared))?;
        Ok(Self::new(context, flags, hip::Event::new(options)?))
    }

    fn new(context: Arc<Context>, flags: u32, hip: hip::Event) -> Arc<Self> {
        EVENTS.insert(|handle| Self {
            handle,
            context,
            hip,
            flags,
            capture_point: Mutex::new(None),
        })
    }

    pub fn export(&self) -> Result<hip::IpcHandle> {
        require(self.flags & CU_EVENT_INTERPROCESS != 0, CUDA_ERROR_INVALID_HANDLE)?;
        self.hip.export()
    }

    pub fn import(context: Arc<Context>, ipc_handle: hip::IpcHandle) -> Result<Arc<Self>> {
        Ok(Self::new(context, CU_EVENT_DISABLE_TIMING, hip::Event::import(ipc_handle)?))
    }

    /// In a capture, an `external` record becomes a node. Any other record only orders the captured
    /// work.
    pub fn record(self: Arc<Self>, queue: &Queue, external: bool) -> Result {
        queue.check_context(&self.context)?;
        match (queue.capture_point()?, external) {
            (Some(_), true) => queue.submit(Command::Record(self)),
            (None, true) => Err(CUDA_ERROR_ILLEGAL_STATE.into()),
            (Some(point), false) => {
                point.capture.check().map(|()| *self.capture_point.lock() = Some(point))
            }
            (None, false) => self.record_uncaptured(queue),
        }
    }

    /// Records it on a stream that is not capturing.
    pub fn record_uncaptured(&self, queue: &Queue) -> Result {
        *self.capture_point.lock() = None;
        queue.hip()?.record(&self.hip)
    }

    /// Makes later work on a stream wait for it.
    pub fn make_wait(self: Arc<Self>, queue: &Queue, external: bool) -> Result {
        let recorded = self.capture_point.lock().clone().filter(|it| it.capture.is_open());
        match (queue.capture_point()?, recorded) {
            (None, _) if external => Err(CUDA_ERROR_ILLEGAL_STATE.into()),
            (Some(_), _) if external => queue.submit(Command::Wait(self)),
            (_, Some(recorded)) => match queue.stream() {
                Some(stream) => recorded.join(stream),
                None => Err(recorded.capture.fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)),
            },
            // A graph cannot depend on work outside it, unless that work has finished already.
            (Some(own), None) => {
                self.hip.query().map_err(|_| own.capture.fail(CUDA_ERROR_STREAM_CAPTURE_ISOLATION))
            }
            (None, None) => queue.hip()?.wait(&self.hip),
        }
    }

    /// The HIP event. This fails if the last record was in a capture, which HIP's event knows
    /// nothing of.
    pub fn outside_capture(&self) -> Result<&hip::Event> {
        match &*self.capture_point.lock() {
            Some(it) if it.capture.is_open() => Err(it.capture.fail(CUDA_ERROR_CAPTURED_EVENT)),
            Some(_) => Err(CUDA_ERROR_INVALID_VALUE.into()),
            None => Ok(&self.hip),
        }
    }

    pub fn query(&self) -> Result {
        self.context.finish_wait(self.outside_capture()?.query())
    }

    pub fn synchronize(&self) -> Result {
        self.context
            .finish_wait(self.outside_capture()?.synchronize())
            .map(|()| super::after_wait())
    }
}
