//! Passes the lanes of a load or a store that address global memory through the caches.
//!
//! Those lanes are pointed at a buffer, so that the instruction itself is the same for every kind of memory.

use std::iter;

use super::address::Pointers;
use crate::{
    caches::{Level, Location},
    wave::{Context, LANES, Mask, has},
};

/// Room for the widest access of each lane.
pub(super) struct Staging([u8; 16 * LANES]);

/// Bytes that are consecutive both in memory and in the buffer.
struct Run {
    at: Location,
    start: usize,
    len: usize,
}

impl Pointers {
    #[inline(always)]
    fn runs(&self, bytes: usize) -> impl Iterator<Item = Run> {
        // The lanes whose bytes come right after those of the lane before.
        let mut follows = 0;
        for lane in 1..LANES {
            let (at, next) = (self.location(lane), self.location(lane - 1).after(bytes));
            let is_next = (at.address == next.address)
                & (at.host == next.host)
                & (self.missing[lane - 1] == 0);
            follows |= Mask::from(is_next) << lane;
        }
        let mut left = self.global;
        iter::from_fn(
            #[inline(always)]
            move || {
                let first = (left != 0).then(|| left.trailing_zeros() as usize)?;
                let last = first + ((follows & left) >> first >> 1).trailing_ones() as usize;
                left &= Mask::MAX << last << 1;
                let len = (last + 1 - first) * bytes - usize::from(self.missing[last]);
                Some(Run { at: self.location(first), start: first * bytes, len })
            },
        )
    }
}

impl Staging {
    /// What lies beyond the end of a buffer reads as zero.
    pub(super) const ZERO: Staging = Staging([0; 16 * LANES]);

    /// The pointers of each lane's data: in this buffer for global memory, and otherwise where it is.
    #[inline(always)]
    pub(super) fn redirect(&mut self, pointers: &Pointers, bytes: usize) -> [usize; LANES] {
        let (start, staged) =
            (self.0.as_mut_ptr().expose_provenance(), pointers.global | pointers.outside);
        let mut hosts = pointers.hosts;
        for (lane, host) in hosts.iter_mut().enumerate() {
            *host = if has(staged, lane) {
                start.wrapping_add(lane.wrapping_mul(bytes))
            } else {
                *host
            };
        }
        hosts
    }

    #[inline(always)]
    pub(super) fn load(
        &mut self,
        context: &mut Context,
        from: &Pointers,
        bytes: usize,
        level: Level,
    ) {
        let (mut rest, mut passed) = (&mut self.0[..], 0);
        let runs = from.runs(bytes).map(|Run { at, start, len }| {
            let into;
            (into, rest) = std::mem::take(&mut rest)[start - passed..].split_at_mut(len);
            passed = start + len;
            (at, into)
        });
        context.caches.load(level, runs, context.global);
    }

    /// # Safety
    ///
    /// The pointers have been resolved for writing `bytes`.
    #[inline(always)]
    pub(super) unsafe fn store(
        &self,
        context: &mut Context,
        to: &Pointers,
        bytes: usize,
        level: Level,
    ) {
        let runs = to.runs(bytes).map(|Run { at, start, len }| (at, &self.0[start..][..len]));
        // SAFETY: the caller's promise, and a region stays valid until the dispatch has drained its caches.
        unsafe { context.caches.store(level, runs) }
    }
}
