//! Events.

use std::sync::Arc;

use cuda_types::*;
use parking_lot::Mutex;

use super::{Command, Queue, capture::Position};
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
    /// Set if it was last recorded in a capture.
    position: Mutex<Option<Position>>,
}

impl Event {
    pub fn create(context: Arc<Context>, flags: u32) -> Result<Arc<Self>> {
        let timed = flags & CU_EVENT_DISABLE_TIMING == 0;
        let sharing = if timed { 0 } else { CU_EVENT_INTERPROCESS };
        valid(flags & !(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | sharing) == 0)?;
        let hip =
            hip::Event::new(timed, flags & CU_EVENT_BLOCKING_SYNC != 0, flags & sharing != 0)?;
        Ok(Self::new(context, flags, hip))
    }

    fn new(context: Arc<Context>, flags: u32, hip: hip::Event) -> Arc<Self> {
        EVENTS.insert(|handle| Self { handle, context, hip, flags, position: Mutex::new(None) })
    }

    pub fn export(&self) -> Result<hip::Ticket> {
        require(self.flags & CU_EVENT_INTERPROCESS != 0, CUDA_ERROR_INVALID_HANDLE)?;
        self.hip.export()
    }

    pub fn import(context: Arc<Context>, ticket: hip::Ticket) -> Result<Arc<Self>> {
        Ok(Self::new(context, CU_EVENT_DISABLE_TIMING, hip::Event::import(ticket)?))
    }

    /// In a capture, an `external` record is a node, and any other only orders the captured work.
    pub fn record(self: Arc<Self>, queue: &Queue, external: bool) -> Result {
        queue.check_context(&self.context)?;
        match (queue.position()?, external) {
            (Some(_), true) => queue.submit(Command::Record(self)),
            (None, true) => Err(CUDA_ERROR_ILLEGAL_STATE.into()),
            (Some(position), false) => {
                position.capture.check().map(|()| *self.position.lock() = Some(position))
            }
            (None, false) => self.mark(queue),
        }
    }

    /// Records it on a stream that is not capturing.
    pub fn mark(&self, queue: &Queue) -> Result {
        *self.position.lock() = None;
        queue.hip().record(&self.hip)
    }

    /// Makes later work on a stream wait for it.
    pub fn delay(self: Arc<Self>, queue: &Queue, external: bool) -> Result {
        let recorded = self.position.lock().clone().filter(|it| it.capture.is_open());
        match (queue.position()?, recorded) {
            (None, _) if external => Err(CUDA_ERROR_ILLEGAL_STATE.into()),
            (Some(_), _) if external => queue.submit(Command::Wait(self)),
            (_, Some(recorded)) => match queue.stream() {
                Some(stream) => recorded.draw_in(stream),
                None => Err(recorded.capture.fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)),
            },
            // A graph cannot depend on work outside it, but need not on what is finished.
            (Some(own), None) => {
                self.hip.query().map_err(|_| own.capture.fail(CUDA_ERROR_STREAM_CAPTURE_ISOLATION))
            }
            (None, None) => queue.hip().wait(&self.hip),
        }
    }

    /// Its HIP event, unless that is older than a record in a capture.
    pub fn outside_capture(&self) -> Result<&hip::Event> {
        match &*self.position.lock() {
            Some(it) if it.capture.is_open() => Err(it.capture.fail(CUDA_ERROR_CAPTURED_EVENT)),
            Some(_) => Err(CUDA_ERROR_INVALID_VALUE.into()),
            None => Ok(&self.hip),
        }
    }

    pub fn query(&self) -> Result {
        self.context.settle(self.outside_capture()?.query())
    }

    pub fn synchronize(&self) -> Result {
        self.context.settle(self.outside_capture()?.synchronize())
    }
}
