//! A cache line, and a set of them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::memory::Global;

pub(crate) const LINE: usize = 128;

/// Bytes of global memory, by their device address and by where they really are.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) address: u64,
    pub(crate) host: usize,
}

impl Location {
    pub(super) fn offset(self) -> usize {
        self.address as usize % LINE
    }

    /// The host address at which its line starts. Two mappings of the same memory share their lines.
    pub(crate) fn line(self) -> usize {
        self.host.wrapping_sub(self.offset())
    }

    #[inline(always)]
    pub(crate) fn after(self, bytes: usize) -> Location {
        Location {
            address: self.address.wrapping_add(bytes as u64),
            host: self.host.wrapping_add(bytes),
        }
    }
}

#[derive(Clone)]
pub(super) struct Line {
    bytes: [u8; LINE],
    /// A bit for each byte that it holds.
    known: u128,
}

fn mask(offset: usize, count: usize) -> u128 {
    u128::MAX >> (LINE - count) << offset
}

/// Calls `each` with the offset and the width of the widest aligned pieces that make up `mask`, so that
/// no value of up to 8 bytes is torn.
#[inline(always)]
fn pieces(mut mask: u128, mut each: impl FnMut(usize, usize)) {
    if mask == u128::MAX {
        return (0..LINE / 8).for_each(|index| each(8 * index, 8));
    }
    while mask != 0 {
        let offset = mask.trailing_zeros();
        let width =
            1 << (mask >> offset).trailing_ones().ilog2().min((offset | 8).trailing_zeros());
        each(offset as usize, width);
        mask &= !self::mask(offset as usize, width);
    }
}

/// # Safety
///
/// Both are valid for `width` bytes, which is 1, 2, 4 or 8.
#[inline(always)]
unsafe fn transfer(from: *const u8, to: *mut u8, width: usize) {
    #[repr(C, packed)]
    struct Unaligned<T>(T);

    unsafe fn whole<T>(from: *const u8, to: *mut u8) {
        // SAFETY: the caller's promise. It is volatile because other threads may use the memory.
        unsafe {
            to.cast::<Unaligned<T>>().write_volatile(from.cast::<Unaligned<T>>().read_volatile())
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            8 => whole::<u64>(from, to),
            4 => whole::<u32>(from, to),
            2 => whole::<u16>(from, to),
            _ => whole::<u8>(from, to),
        }
    }
}

impl Line {
    pub(super) const EMPTY: Line = Line { bytes: [0; LINE], known: 0 };

    /// Reads from memory as much of the line as lies in the region of `at`.
    pub(super) fn fetch(at: Location, global: &mut Global) -> Line {
        let region = global.region(at.address).expect("the access has been checked");
        let start = at.address - at.offset() as u64;
        let first = region.start.saturating_sub(start) as usize;
        let end = (region.start + region.len - start).min(LINE as u64) as usize;
        let mut line = Line { known: mask(first, end - first), ..Line::EMPTY };
        pieces(line.known, |offset, width| {
            let (from, to) = (region.locate(start + offset as u64), &raw mut line.bytes[offset]);
            // SAFETY: the piece lies in the region and in the line.
            unsafe { transfer(from, to, width) }
        });
        line
    }

    /// # Safety
    ///
    /// Its bytes may be written to the line at that host address.
    pub(super) unsafe fn write_back(&self, host: usize) {
        pieces(self.known, |offset, width| {
            let to = std::ptr::with_exposed_provenance_mut(host.wrapping_add(offset));
            // SAFETY: the caller's promise.
            unsafe { transfer(self.bytes.as_ptr().add(offset), to, width) }
        });
    }

    #[inline(always)]
    pub(super) fn holds(&self, at: Location) -> bool {
        self.known == u128::MAX || self.known >> at.offset() & 1 == 1
    }

    /// Fills as much of `into` as it has bytes for from `at`, and returns how much that is.
    #[inline(always)]
    pub(super) fn get(&self, at: Location, into: &mut [u8]) -> usize {
        let held = match self.known {
            u128::MAX => LINE - at.offset(),
            known => (known >> at.offset()).trailing_ones() as usize,
        };
        let (count, from) = (into.len().min(held), &self.bytes[at.offset()..]);
        // A call of `memcpy` would take longer than one lane's word.
        match count {
            4 => into[..4].copy_from_slice(&from[..4]),
            _ => into[..count].copy_from_slice(&from[..count]),
        }
        count
    }

    /// Takes as much of `data` as fits from `at`, and returns how much that is.
    pub(super) fn put(&mut self, at: Location, data: &[u8]) -> usize {
        let count = data.len().min(LINE - at.offset());
        self.bytes[at.offset()..][..count].copy_from_slice(&data[..count]);
        self.known |= mask(at.offset(), count);
        count
    }

    pub(super) fn overlay(&mut self, newer: &Line) {
        if newer.known == u128::MAX {
            return self.clone_from(newer);
        }
        pieces(newer.known, |offset, width| {
            self.bytes[offset..][..width].copy_from_slice(&newer.bytes[offset..][..width]);
        });
        self.known |= newer.known;
    }

    pub(super) fn forget(&mut self, at: Location, count: usize) {
        self.known &= !mask(at.offset(), count);
    }
}

/// Lines by [`Location::line`].
pub(super) type Lines = FxHashMap<usize, Line>;

/// Keeps the lines that it has fetched until it is invalidated, or holds `CAPACITY` of them.
#[derive(Default)]
pub(super) struct Cache<const CAPACITY: usize>(pub(super) Lines);

impl<const CAPACITY: usize> Cache<CAPACITY> {
    #[inline(always)]
    pub(super) fn find(&self, at: Location) -> Option<&Line> {
        self.0.get(&at.line()).filter(|line| line.holds(at))
    }

    #[inline(always)]
    pub(super) fn read(&mut self, at: Location, fetch: impl FnOnce() -> Line) -> &Line {
        if self.0.len() == CAPACITY && self.find(at).is_none() {
            self.0.clear();
        }
        match self.0.entry(at.line()) {
            Entry::Occupied(entry) if entry.get().holds(at) => entry.into_mut(),
            entry => entry.insert_entry(fetch()).into_mut(),
        }
    }
}
