//! Reads the buffer in which a grid has written down the work that it launches.

use std::{mem::offset_of, sync::Arc};

use abi::launches::{BUFFER_BYTES, Header, Record};
use cuda_types::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;

use super::{Runtime, allocate};
use crate::{
    base::{Error, Result},
    device::Device,
    hip::{self, Rows, Value},
};

/// The buffer of one stream. Its address is written into the code that uses it. So when it is dropped, the
/// context keeps its memory for the next stream, which can then use the code that is loaded already.
pub struct LaunchBuffer {
    memory: Option<hip::Memory>,
    runtime: Arc<Runtime>,
}

/// A launch, a copy or a fill that a kernel has asked for.
pub struct Work {
    pub record: Record,
    pub arguments: Vec<u8>,
}

impl LaunchBuffer {
    pub fn new(runtime: Arc<Runtime>, device: &Device) -> Result<Self> {
        let mut header = [0; size_of::<Header>()];
        for (offset, text) in [
            (offset_of!(Header, no_error), "no error"),
            (offset_of!(Header, success), "cudaSuccess"),
            (offset_of!(Header, failure), "an error in the device runtime"),
        ] {
            header[offset..][..text.len()].copy_from_slice(text.as_bytes());
        }
        let spare = runtime.spare_launch_buffers.lock().pop();
        let memory = spare
            .map_or_else(|| allocate(device, BUFFER_BYTES, header.len() as u64, &header), Ok)?;
        Ok(Self { memory: Some(memory), runtime })
    }

    pub fn address(&self) -> u64 {
        self.memory.as_ref().map_or(0, hip::Memory::address)
    }

    /// Empties it for the stream's next kernel.
    pub fn clear(&self, stream: &hip::Stream) -> Result {
        // SAFETY: the header starts with its two counters.
        unsafe { stream.fill(Rows::one(self.address()), Value::Word(0), 2, 1) }
    }

    /// Waits for the stream, and gives the submitted work in its order.
    pub fn read(&self, stream: &hip::Stream, record_bytes: usize) -> Result<Vec<Work>> {
        let mut claimed = 0u32;
        self.download(stream, offset_of!(Header, claimed), bytemuck::bytes_of_mut(&mut claimed))?;
        let room = (BUFFER_BYTES as usize - size_of::<Header>()) / record_bytes;
        if claimed as usize > room {
            let message = format!(
                "a grid has launched {claimed} times from the device, and there is room for {room}"
            );
            return Err(Error::new(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, message));
        }
        let mut bytes = vec![0; claimed as usize * record_bytes];
        self.download(stream, size_of::<Header>(), &mut bytes)?;
        let parse = |bytes: &[u8]| {
            let (record, arguments) = bytes.split_at(size_of::<Record>());
            // SAFETY: there are enough bytes, and any bytes are a record.
            let record = unsafe { record.as_ptr().cast::<Record>().read_unaligned() };
            Work { record, arguments: arguments.into() }
        };
        let mut work =
            Vec::from_iter(bytes.chunks(record_bytes).map(parse).filter(|it| it.record.order != 0));
        work.sort_unstable_by_key(|it| it.record.order);
        Ok(work)
    }

    fn download(&self, stream: &hip::Stream, offset: usize, to: &mut [u8]) -> Result {
        if to.is_empty() {
            return Ok(());
        }
        let from = self.address() + offset as u64;
        // SAFETY: the callers stay inside the buffer, and the copy ends while `to` is borrowed.
        let copied = unsafe { stream.copy_bytes(to.as_mut_ptr() as u64, from, to.len()) };
        stream.synchronize().and(copied)
    }
}

impl Drop for LaunchBuffer {
    fn drop(&mut self) {
        self.runtime.spare_launch_buffers.lock().extend(self.memory.take());
    }
}
