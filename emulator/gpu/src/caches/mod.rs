//! The caches between a workgroup and global memory, as "Memory Model" in LLVM's `AMDGPUUsage` describes
//! them for each GPU.
//!
//! They are as unhelpful as a card may be. A line that has been read stays until it is invalidated. A
//! store is seen only by its own compute unit until a wave waits for it, and may be overtaken by a later
//! one. On gfx942 it is seen only on its own die until it is written back, and each workgroup is on
//! another die. So code that lacks a fence, a wait or a cache-policy bit reads stale values.

mod line;
mod scalar;

use std::{
    mem,
    sync::atomic::{Ordering, fence},
};

use self::line::{Cache, Line, Lines};
pub(crate) use self::{
    line::{LINE, Location},
    scalar::ScalarCache,
};
use crate::{gpu::Generation, memory::Global};

/// When unfinished stores fill more lines than this, they go to memory without a wait or a write-back.
const MOST_UNWRITTEN: usize = 512;

/// The first level that an access uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// The compute unit's own cache, which is L0 on RDNA and L1 before.
    Near,
    /// The L1 of RDNA 2 and 3, or the die's L2 on gfx942.
    Outer,
    /// The level at which all compute units see the same bytes.
    Memory,
}

impl Level {
    /// The cache-policy bits have their RDNA3 names.
    pub(crate) fn of_load(generation: Generation, glc: bool, dlc: bool) -> Level {
        match generation {
            Generation::Cdna3 | Generation::Rdna4 if dlc => Level::Memory,
            Generation::Cdna3 | Generation::Rdna4 => Level::Near,
            _ if !glc => Level::Near,
            Generation::Rdna2 if !dlc => Level::Outer,
            _ => Level::Memory,
        }
    }

    pub(crate) fn of_store(generation: Generation, dlc: bool) -> Level {
        if generation == Generation::Cdna3 && !dlc { Level::Outer } else { Level::Memory }
    }
}

#[derive(Default)]
struct ComputeUnit {
    cache: Cache<512>,
    /// The stores that have not completed.
    in_flight: Lines,
}

#[derive(Default)]
pub(crate) struct Caches {
    /// If this is not set, every access goes straight to memory.
    is_on: bool,
    has_outer: bool,
    /// A workgroup's waves take turns on two compute units, if it runs in RDNA's WGP mode.
    units: [ComputeUnit; 2],
    /// The index of the unit that the running wave is on.
    running: usize,
    outer: Cache<2048>,
    /// The stores that gfx942's L2 has not written back.
    dirty: Lines,
    /// The lines of the running wave's last store.
    last_store: Vec<usize>,
}

impl Caches {
    pub(crate) fn configure(&mut self, generation: Generation, is_on: bool) {
        let has_outer =
            matches!(generation, Generation::Cdna3 | Generation::Rdna2 | Generation::Rdna3);
        (self.is_on, self.has_outer) = (is_on, has_outer);
    }

    pub(crate) fn run_on(&mut self, unit: usize) {
        self.running = unit;
    }

    /// Copies each run of bytes into its buffer. A run must lie in regions that have been checked.
    #[inline(always)]
    pub(crate) fn load<'a>(
        &mut self,
        level: Level,
        runs: impl Iterator<Item = (Location, &'a mut [u8])>,
        global: &mut Global,
    ) {
        let level = if self.is_on { level } else { Level::Memory };
        let mut spare = Line::EMPTY;
        let (mut current, mut line) = (0, &Line::EMPTY);
        for (mut at, mut into) in runs {
            while !into.is_empty() {
                if current != at.line() || !line.holds(at) {
                    (current, line) = (at.line(), self.read(level, at, global, &mut spare));
                }
                let count = line.get(at, into);
                (at, into) = (at.after(count), &mut into[count..]);
            }
        }
    }

    /// The line as this compute unit sees it. That is in a cache, or else in `spare`.
    #[inline(always)]
    fn read<'a>(
        &'a mut self,
        level: Level,
        at: Location,
        global: &mut Global,
        spare: &'a mut Line,
    ) -> &'a Line {
        self.evict_before(level, at);
        let (unit, mut from_memory) = (&mut self.units[self.running], || Line::fetch(at, global));
        let mut from_outer = || match self.has_outer && level < Level::Memory {
            true => self.outer.read(at, &mut from_memory).clone(),
            false => from_memory(),
        };
        let newer = [&self.dirty, &unit.in_flight].map(|stores| stores.get(&at.line()));
        *spare = match level {
            Level::Near if matches!(newer, [None, None]) => return unit.cache.read(at, from_outer),
            Level::Near => unit.cache.read(at, from_outer).clone(),
            _ => from_outer(),
        };
        newer.into_iter().flatten().for_each(|newer| spare.overlay(newer));
        spare
    }

    /// An access that passes a cache takes the line out of it, so that no later load sees an older value.
    fn evict_before(&mut self, level: Level, at: Location) {
        if level > Level::Near {
            self.units[self.running].cache.0.remove(&at.line());
        }
        if level > Level::Outer {
            self.outer.0.remove(&at.line());
        }
    }

    /// # Safety
    ///
    /// Each run may be written until [`Self::drain`] is called.
    pub(crate) unsafe fn store<'a>(
        &mut self,
        level: Level,
        runs: impl Iterator<Item = (Location, &'a [u8])>,
    ) {
        let in_flight = &mut self.units[self.running].in_flight;
        let (target, other) = match level {
            Level::Memory => (in_flight, &mut self.dirty),
            _ => (&mut self.dirty, in_flight),
        };
        self.last_store.clear();
        for (mut at, mut data) in runs {
            while !data.is_empty() {
                let count = target.entry(at.line()).or_insert(Line::EMPTY).put(at, data);
                other.get_mut(&at.line()).into_iter().for_each(|older| older.forget(at, count));
                self.last_store.push(at.line());
                (at, data) = (at.after(count), &data[count..]);
            }
        }
        if !self.is_on || target.len() > MOST_UNWRITTEN {
            self.write_back();
            self.await_stores();
        }
    }

    /// Completes the stores to a line and evicts it, before an atomic works on memory itself.
    pub(crate) fn surrender(&mut self, at: Location) {
        if let Some(line) = self.dirty.remove(&at.line()) {
            self.complete(self.running, at.line(), &line);
        }
        self.complete_line(at.line());
        self.evict_before(Level::Memory, at);
    }

    /// Invalidates the cache at this level alone.
    pub(crate) fn invalidate(&mut self, level: Level) {
        match level {
            Level::Near => self.units[self.running].cache.0.clear(),
            _ => self.outer.0.clear(),
        }
    }

    /// Starts to write gfx942's L2 back. That is complete only when a wave waits for it.
    pub(crate) fn write_back(&mut self) {
        for (host, line) in self.dirty.drain() {
            self.units[self.running].in_flight.entry(host).or_insert(Line::EMPTY).overlay(&line);
        }
    }

    #[inline]
    pub(crate) fn await_stores(&mut self) {
        if !self.units[self.running].in_flight.is_empty() {
            self.complete_all(self.running);
        }
    }

    /// Ends a wave's turn by completing only its last store, which so overtakes the earlier ones.
    pub(crate) fn complete_last_store(&mut self) {
        while let Some(host) = self.last_store.pop() {
            self.complete_line(host);
        }
    }

    /// Completes the stores of both compute units. Without this, a wave that polls could wait for ever.
    pub(crate) fn complete_stores(&mut self) {
        (0..self.units.len()).for_each(|unit| self.complete_all(unit));
    }

    /// Puts every store in memory, as the end of a dispatch does.
    pub(crate) fn drain(&mut self) {
        self.write_back();
        self.complete_stores();
    }

    fn complete_line(&mut self, host: usize) {
        if let Some(line) = self.units[self.running].in_flight.remove(&host) {
            self.complete(self.running, host, &line);
        }
    }

    fn complete_all(&mut self, unit: usize) {
        let mut lines = mem::take(&mut self.units[unit].in_flight);
        lines.drain().for_each(|(host, line)| self.complete(unit, host, &line));
        self.units[unit].in_flight = lines;
        fence(Ordering::SeqCst);
    }

    /// A store updates the caches that it passes through.
    fn complete(&mut self, unit: usize, host: usize, line: &Line) {
        // SAFETY: the caller of `store` has vouched for these bytes.
        unsafe { line.write_back(host) };
        for lines in [&mut self.units[unit].cache.0, &mut self.outer.0] {
            lines.get_mut(&host).into_iter().for_each(|older| older.overlay(line));
        }
    }
}
