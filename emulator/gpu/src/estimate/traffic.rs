//! What the addresses of a memory instruction cost: bank conflicts in LDS, and cache lines in global memory.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    caches::LINE,
    wave::{LANES, Mask, lanes},
};

const BANKS: usize = 32;

/// A workgroup finds a line in its caches if it is among about this many that it has used last.
const RECENT_LINES: usize = 2048;

#[derive(Default)]
pub(crate) struct Traffic {
    // These three fields are for the running instruction, and `finish` resets them.
    lds_cycles: u64,
    lines: Vec<(u64, bool)>,
    bytes: u64,

    /// The lines that the workgroup has used lately. Here and below, a key also says whether the access
    /// writes, because reading and writing each move the data.
    recent: FxHashSet<(u64, bool)>,
    pub(super) bytes_from_l2: u64,
    pub(crate) scratch_accesses: u64,
    /// The addresses that have been used in each allocation, by its start.
    pub(super) extents: FxHashMap<(u64, bool), Range<u64>>,
}

impl Traffic {
    /// LDS serves 128 bytes in a cycle, one word from each bank. Lanes that ask for the same word share it.
    pub(crate) fn in_lds(&mut self, addresses: &[u64; LANES], mask: Mask, bytes: u64) {
        let words = (bytes as usize).div_ceil(4).next_power_of_two();
        for first in (0..LANES).step_by(BANKS / words) {
            let group = lanes(mask).filter(|it| (first..first + BANKS / words).contains(it));
            let mut wanted: Vec<_> = group
                .flat_map(|lane| (0..words as u64).map(move |word| addresses[lane] / 4 + word))
                .collect();
            wanted.sort_unstable();
            wanted.dedup();
            let mut banks = [0; BANKS];
            wanted.iter().for_each(|&word| banks[word as usize % BANKS] += 1);
            self.lds_cycles += banks.into_iter().max().unwrap_or(0);
        }
    }

    /// Counts an access of each lane to global memory or scratch.
    pub(crate) fn moves(&mut self, bytes: u64) {
        self.bytes += LANES as u64 * bytes.max(4);
    }

    /// Counts an access to `addresses` in the allocation that begins at `start`.
    pub(crate) fn in_allocation(&mut self, start: u64, addresses: Range<u64>, writes: bool) {
        let lines = addresses.start / LINE as u64..addresses.end.div_ceil(LINE as u64);
        self.lines.extend(lines.map(|line| (line, writes)));
        self.cover((start, writes), addresses);
    }

    pub(super) fn cover(&mut self, start: (u64, bool), addresses: Range<u64>) {
        let extent = self.extents.entry(start).or_insert(addresses.clone());
        *extent = extent.start.min(addresses.start)..extent.end.max(addresses.end);
    }

    /// Ends an instruction, and returns its cycles in LDS and in the vector cache. That cache looks up one
    /// line in a cycle, and delivers `width` bytes.
    pub(super) fn finish(&mut self, width: u64) -> [u64; 2] {
        self.lines.sort_unstable();
        self.lines.dedup();
        let cycles = [self.lds_cycles, (self.lines.len() as u64).max(self.bytes / width)];
        if self.recent.len() > RECENT_LINES {
            self.recent.clear();
        }
        let missed = self.lines.drain(..).filter(|&line| self.recent.insert(line)).count();
        self.bytes_from_l2 += (missed * LINE) as u64;
        (self.lds_cycles, self.bytes) = (0, 0);
        cycles
    }
}
