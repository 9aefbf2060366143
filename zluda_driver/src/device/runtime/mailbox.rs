//! Reads the mailbox: the pinned host memory in which kernels leave their failures and `printf`
//! output.

use std::{
    mem::offset_of,
    slice,
    sync::atomic::{
        AtomicU32,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use abi::runtime::{Mailbox as Header, TO_STANDARD_ERROR};
use parking_lot::Mutex;

use super::printf;
use crate::{
    base::{
        Result,
        platform::{self, Output},
    },
    hip,
};

const WORD: usize = size_of::<u32>();

/// The ring buffer has at least room for a failed assertion's message.
const MIN_CAPACITY: usize = 1 << 16;

/// Positions in the ring buffer must fit in 32 bits.
const MAX_CAPACITY: usize = 1 << 30;

pub struct Mailbox {
    memory: hip::Memory,
    capacity: usize,
    reading: Mutex<()>,
}

impl Mailbox {
    pub fn new(bytes: usize) -> Result<Self> {
        let capacity = bytes.clamp(MIN_CAPACITY, MAX_CAPACITY).next_power_of_two();
        let memory = hip::Memory::pinned(size_of::<Header>() + capacity)?;
        let mailbox = Self { memory, capacity, reading: Mutex::new(()) };
        mailbox.words().iter().for_each(|word| word.store(0, Relaxed));
        mailbox.field(offset_of!(Header, capacity)).store(capacity as u32, Release);
        Ok(mailbox)
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    fn words(&self) -> &[AtomicU32] {
        let count = (size_of::<Header>() + self.capacity) / WORD;
        // SAFETY: the allocation is that long, is aligned, and lives as long as `self`.
        unsafe { slice::from_raw_parts(self.address() as _, count) }
    }

    fn field(&self, offset: usize) -> &AtomicU32 {
        &self.words()[offset / WORD]
    }

    fn ring(&self, position: u32) -> &AtomicU32 {
        self.field(size_of::<Header>() + position as usize % self.capacity)
    }

    /// The code of the failure that a kernel has reported, if any has.
    pub fn failure(&self) -> Option<u32> {
        Some(self.field(offset_of!(Header, failure)).load(Acquire)).filter(|&code| code != 0)
    }

    /// Prints the finished records, up to the first that a kernel is still writing.
    pub fn flush(&self) {
        let _alone = self.reading.lock();
        let consumed = self.field(offset_of!(Header, consumed));
        loop {
            let start = consumed.load(Relaxed);
            let header = self.ring(start).load(Acquire);
            let size = (header & !TO_STANDARD_ERROR).min(self.capacity as u32);
            if size == 0 {
                break;
            }
            let words = (0..size).step_by(WORD).map(|at| self.ring(start.wrapping_add(at)));
            let record: Vec<_> =
                words.flat_map(|word| word.swap(0, Relaxed).to_le_bytes()).collect();
            consumed.store(start.wrapping_add(size), Release);
            let output =
                if header & TO_STANDARD_ERROR == 0 { Output::Standard } else { Output::Error };
            platform::print(output, &printf::format(&record[WORD..]));
        }
        if self.field(offset_of!(Header, overflowed)).swap(0, Relaxed) != 0 {
            tracing::warn!(
                "kernels printed more than the {} bytes of CU_LIMIT_PRINTF_FIFO_SIZE, and some of \
                 it is lost",
                self.capacity
            );
        }
    }
}
