//! The memory that a pool has taken from HIP, and how it is divided.
//!
//! A range is free again as soon as the program frees it, so that it can be split and joined with its neighbours. Its
//! chunk remembers the frees that may not have happened on the GPU yet, and those decide which streams may take from it.

use std::{collections::BTreeMap, ops::Range};

use range_alloc::RangeAllocator;

use crate::{base::Result, hip};

/// A chunk's size and address.
pub type Key = (usize, u64);

/// A chunk up to this size serves any allocation.
const SMALL_CHUNK: usize = 32 << 20;

/// A larger one serves only those of at least this fraction, since one allocation keeps all of it reserved.
const LEAST_FRACTION: usize = 1024;

/// What a stream may do about the frees of other streams. These are the `CU_MEMPOOL_ATTR_REUSE` switches.
#[derive(Clone, Copy)]
pub struct Reuse {
    pub follows_events: bool,
    pub is_opportunistic: bool,
    pub adds_dependencies: bool,
}

impl Default for Reuse {
    fn default() -> Self {
        Self { follows_events: true, is_opportunistic: true, adds_dependencies: true }
    }
}

#[derive(Default)]
pub struct Chunks(BTreeMap<Key, Chunk>);

struct Chunk {
    memory: hip::Memory,
    ranges: RangeAllocator<usize>,
    /// The stream and the event of each stream's last free.
    frees: Vec<(u64, hip::Event)>,
}

impl Chunks {
    /// Adds a chunk, and takes its first `size` bytes.
    pub fn add(
        &mut self,
        memory: hip::Memory,
        capacity: usize,
        size: usize,
    ) -> (Key, Range<usize>) {
        let (key, mut ranges) = ((capacity, memory.address()), RangeAllocator::new(0..capacity));
        let range =
            ranges.allocate_range(size).expect("a new chunk has room for what it was made for");
        self.0.insert(key, Chunk { memory, ranges, frees: Vec::new() });
        (key, range)
    }

    /// Takes a range for a stream from the smallest chunk that it can. If memory `is_short`, any chunk will do, and
    /// the stream may be made to wait for it.
    pub fn take(
        &mut self,
        stream: &hip::Stream,
        size: usize,
        reuse: Reuse,
        is_short: bool,
    ) -> Result<Option<(Key, Range<usize>)>> {
        let largest = if is_short {
            usize::MAX
        } else {
            size.saturating_mul(LEAST_FRACTION).max(SMALL_CHUNK)
        };
        for (&key, chunk) in self.0.range_mut((size, 0)..=(largest, u64::MAX)) {
            let Ok(range) = chunk.ranges.allocate_range(size) else { continue };
            if reuse.is_opportunistic {
                chunk.forget_finished();
            }
            let is_past = |(id, event): &&(u64, hip::Event)| {
                *id == stream.id() || reuse.follows_events && stream.is_after(event)
            };
            let mut pending = chunk.frees.iter().filter(|it| !is_past(it)).peekable();
            if pending.peek().is_none() || is_short && reuse.adds_dependencies {
                return pending.try_for_each(|it| stream.wait(&it.1)).map(|()| Some((key, range)));
            }
            chunk.ranges.free_range(range);
        }
        Ok(None)
    }

    /// `freed` is the point in a stream after which the range is unused.
    pub fn give_back(
        &mut self,
        key: Key,
        range: Range<usize>,
        stream: &hip::Stream,
        freed: hip::Event,
    ) {
        let chunk = self.0.get_mut(&key).expect("a chunk stays while it is in use");
        chunk.ranges.free_range(range);
        chunk.frees.retain(|(id, event)| *id != stream.id() && !stream.is_after(event));
        chunk.frees.push((stream.id(), freed));
    }

    pub fn memory(&self, key: Key) -> &hip::Memory {
        &self.0[&key].memory
    }

    /// Notes the frees that have happened.
    pub fn forget_finished(&mut self) {
        self.0.values_mut().for_each(Chunk::forget_finished);
    }

    /// Releases chunks without allocations, the largest first, and gives their bytes. `goes` is given a chunk's size,
    /// the bytes released so far, and whether the GPU may still be using it.
    pub fn release(&mut self, goes: impl Fn(usize, usize, bool) -> bool) -> usize {
        let (mut released, mut keys) = (0, Vec::new());
        for (&key, chunk) in self.0.iter().rev().filter(|it| it.1.ranges.is_empty()) {
            if goes(key.0, released, !chunk.frees.is_empty()) {
                released += key.0;
                keys.push(key);
            }
        }
        keys.iter().for_each(|key| drop(self.0.remove(key)));
        released
    }
}

impl Chunk {
    fn forget_finished(&mut self) {
        self.frees.retain(|(_, event)| event.query().is_err());
    }
}

impl Drop for Chunk {
    // HIP frees the memory after the work of its own GPU, but a stream may be another GPU's.
    fn drop(&mut self) {
        self.frees.drain(..).for_each(|(_, event)| hip::release_later(move || event.synchronize()));
    }
}
