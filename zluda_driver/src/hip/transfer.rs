//! HIP's copies and fills of linear memory.

use hip_runtime_sys::*;

use super::{Memory, Stream};
use crate::base::Result;

/// Rows of bytes, on the host or on a GPU, that start `pitch` bytes apart.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: u64,
    pub pitch: usize,
}

impl Rows {
    /// A single row, whose pitch does not matter.
    pub fn one(address: u64) -> Self {
        Self { address, pitch: 0 }
    }
}

/// What a fill repeats.
#[derive(Clone, Copy)]
pub enum Value {
    Byte(u8),
    Half(u16),
    Word(u32),
}

impl Value {
    pub fn size(self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Half(_) => 2,
            Self::Word(_) => 4,
        }
    }
}

impl Stream {
    /// Writes `bytes` and then zeros over `size` bytes.
    ///
    /// # Safety
    /// The GPU may write them until the stream's work is done.
    pub unsafe fn initialise(&self, address: u64, size: u64, bytes: &[u8]) -> Result {
        let zeros = size as usize - bytes.len();
        if zeros > 0 {
            // SAFETY: this is the end of the range.
            unsafe {
                self.fill(Rows::one(address + bytes.len() as u64), Value::Byte(0), zeros, 1)
            }?;
        }
        if !bytes.is_empty() {
            // SAFETY: this is its start, and the copy ends while `bytes` is borrowed.
            unsafe { self.copy_bytes(address, bytes.as_ptr() as u64, bytes.len()) }?;
            self.synchronize()?;
        }
        Ok(())
    }

    /// Writes `bytes` in the stream's order, without waiting.
    ///
    /// # Safety
    /// The GPU may write them until the stream's work is done.
    pub unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result {
        let staged = Memory::pinned(bytes.len())?;
        // SAFETY: the new memory has room for them, and is freed only after the GPU's work.
        unsafe {
            bytes.as_ptr().copy_to_nonoverlapping(staged.address() as _, bytes.len());
            self.copy_bytes(address, staged.address(), bytes.len())
        }
    }

    /// # Safety
    /// So many bytes may be written at `to` and read at `from` until the copy has run.
    pub unsafe fn copy_bytes(&self, to: u64, from: u64, size: usize) -> Result {
        // SAFETY: as the caller promises.
        unsafe { self.copy(Rows::one(to), Rows::one(from), size, 1) }
    }

    /// Copies `height` rows of `width` bytes.
    ///
    /// # Safety
    /// The rows may be written and read until the copy has run.
    pub unsafe fn copy(&self, to: Rows, from: Rows, width: usize, height: usize) -> Result {
        let (target, source, kind) = (to.address as _, from.address as _, hipMemcpyDefault);
        // SAFETY: the caller vouches for the rows.
        unsafe {
            if height == 1 || (to.pitch == width && from.pitch == width) {
                return call!(hipMemcpyAsync(
                    target,
                    source,
                    width * height,
                    kind,
                    self.submission().handle
                ));
            }
            call!(hipMemcpy2DAsync(
                target,
                to.pitch,
                source,
                from.pitch,
                width,
                height,
                kind,
                self.submission().handle
            ))
        }
    }

    /// Fills `height` rows of `count` values.
    ///
    /// # Safety
    /// The GPU may write the rows until the fill has run.
    pub unsafe fn fill(&self, to: Rows, value: Value, count: usize, height: usize) -> Result {
        let (target, width) = (to.address as _, count * value.size());
        let (count, height) = if to.pitch == width { (count * height, 1) } else { (count, height) };
        // SAFETY: the caller vouches for the rows, and the copies stay within them.
        unsafe {
            match value {
                Value::Byte(byte) if height > 1 => {
                    let byte = byte.into();
                    return call!(hipMemset2DAsync(
                        target,
                        to.pitch,
                        byte,
                        width,
                        height,
                        self.submission().handle
                    ));
                }
                Value::Byte(byte) => {
                    call!(hipMemsetD8Async(target, byte, count, self.submission().handle))?
                }
                Value::Half(half) => {
                    call!(hipMemsetD16Async(target, half, count, self.submission().handle))?
                }
                Value::Word(word) => {
                    call!(hipMemsetD32Async(target, word as i32, count, self.submission().handle))?
                }
            }
            // HIP 6 fills rectangles only with bytes, so double the finished rows by copying.
            let mut done = 1;
            while done < height {
                let rest = Rows { address: to.address + (done * to.pitch) as u64, ..to };
                self.copy(rest, to, width, done.min(height - done))?;
                done *= 2;
            }
        }
        Ok(())
    }
}
