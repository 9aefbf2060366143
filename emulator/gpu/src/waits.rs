//! Checks that a wave waits for each load before it uses the destination register.
//!
//! In the emulator a load completes at once. On a card its destination is not ready until an
//! `s_waitcnt` covers it, and an instruction that comes too early reads a stale value. So this file
//! models the wait counters, and reports such a use as a fault.

use std::collections::VecDeque;

use anyhow::{Context as _, Result, bail};

use crate::program::Block;

/// Consecutive registers, as bits of a [`RegisterSet`]. The set has a bit for each half of each
/// VGPR, then a bit for each SGPR.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Registers {
    word: usize,
    /// No operand covers more than 64 bits of the set, so it lies within two words.
    bits: [u64; 2],
}

const FIRST_SCALAR: usize = 1024;

impl Registers {
    fn new(first_place: usize, places: usize) -> Self {
        let bits = ((1u128 << places) - 1) << (first_place % 64);
        Registers { word: first_place / 64, bits: [bits as u64, (bits >> 64) as u64] }
    }

    pub(crate) fn vector(first: usize, count: usize) -> Self {
        Registers::new(2 * first, 2 * count)
    }

    pub(crate) fn half(register: usize, high: bool) -> Self {
        Registers::new(2 * register + usize::from(high), 1)
    }

    pub(crate) fn scalar(first: u8, count: usize) -> Self {
        Registers::new(FIRST_SCALAR + usize::from(first), count)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct RegisterSet([u64; 20]);

impl RegisterSet {
    pub(crate) fn of(registers: &Registers) -> Self {
        let mut set = RegisterSet::default();
        set.insert(registers);
        set
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, &Registers { word, bits }: &Registers) {
        self.0[word] |= bits[0];
        self.0[word + 1] |= bits[1];
    }

    /// The name of the first register in both sets.
    fn common(&self, other: &RegisterSet) -> Option<String> {
        let mut words = self.0.iter().zip(&other.0).map(|(a, b)| a & b).enumerate();
        let (index, word) = words.find(|&(_, word)| word != 0)?;
        Some(match 64 * index + word.trailing_zeros() as usize {
            place @ ..FIRST_SCALAR => format!("v{}", place / 2),
            place => format!("s{}", place - FIRST_SCALAR),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counter {
    /// Loads from global and scratch memory.
    Vm,
    /// LDS.
    Lgkm,
    /// RDNA4 counts samples apart from loads.
    Sample,
    /// RDNA4 also counts the intersection tests of rays apart.
    Bvh,
    /// Scalar loads and messages. Before RDNA4, a wait for `Lgkm` is one for these too.
    Km,
    /// Stores to global and scratch memory, on RDNA.
    Vs,
}

impl Counter {
    pub(crate) const ALL: [Counter; 6] =
        [Counter::Vm, Counter::Lgkm, Counter::Sample, Counter::Bvh, Counter::Km, Counter::Vs];
    /// A counter has six bits, and a wave stalls at any instruction that would overflow it, be that a load or a store.
    pub(crate) const LIMIT: u64 = 63;

    pub(crate) fn name(self) -> &'static str {
        match self {
            Counter::Vm => "vmcnt",
            Counter::Lgkm => "lgkmcnt",
            Counter::Sample => "samplecnt",
            Counter::Bvh => "bvhcnt",
            Counter::Km => "kmcnt",
            Counter::Vs => "vscnt",
        }
    }
}

/// How a memory instruction reports that it is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Completion {
    /// After the earlier instructions on each of these counters.
    InOrder(&'static [Counter]),
    /// In any order, as scalar loads do. Only a wait for a count of zero covers it.
    Unordered,
}

impl Completion {
    pub(crate) fn counters(self) -> &'static [Counter] {
        match self {
            Completion::InOrder(counters) => counters,
            Completion::Unordered => &[Counter::Km],
        }
    }
}

/// The registers that an instruction uses.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    /// The registers that must not be the destination of a pending load.
    pub(crate) used: RegisterSet,
    /// For a memory instruction, how it completes and what it loads.
    pub(crate) access: Option<(Completion, Option<Registers>)>,
}

/// The unfinished loads that complete in order on one counter. Each is paired with the number of
/// instructions that have been issued on that counter after it.
type Queue = VecDeque<(u64, Registers)>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Waits {
    queues: [Queue; Counter::ALL.len()],
    /// The destinations of the unfinished scalar loads.
    unordered: RegisterSet,
}

impl Block {
    pub(crate) fn check_waits(&self, waits: &mut Waits) -> Result<()> {
        for (index, line) in self.listing.iter().enumerate() {
            waits.issue(&line.footprint).with_context(|| self.describe(index))?;
            line.awaits.iter().for_each(|&(counter, count)| waits.wait(counter, count));
        }
        Ok(())
    }
}

impl Waits {
    /// Checks an instruction that is about to run, and notes what it loads.
    fn issue(&mut self, footprint: &Footprint) -> Result<()> {
        self.check(&footprint.used, None)?;
        let Some((completion, loaded)) = footprint.access else { return Ok(()) };
        if let Some(loaded) = &loaded {
            self.check(&RegisterSet::of(loaded), Some(completion))?;
        }
        let Completion::InOrder(counters) = completion else {
            loaded.inspect(|loaded| self.unordered.insert(loaded));
            return Ok(());
        };
        for &counter in counters {
            let queue = &mut self.queues[counter as usize];
            queue.iter_mut().for_each(|(later, _)| *later += 1);
            queue.extend(loaded.map(|loaded| (0, loaded)));
            self.wait(counter, Counter::LIMIT);
        }
        Ok(())
    }

    /// Fails if `used` holds the destination of a pending load, unless that load is certain to
    /// complete before an access with this `completion`.
    pub(crate) fn check(&self, used: &RegisterSet, completion: Option<Completion>) -> Result<()> {
        for (counter, queue) in Counter::ALL.into_iter().zip(&self.queues) {
            let mut pending =
                if counter == Counter::Lgkm { self.unordered } else { Default::default() };
            if !matches!(completion, Some(Completion::InOrder(&[only])) if only == counter) {
                queue.iter().for_each(|(_, loaded)| pending.insert(loaded));
            }
            if let Some(register) = pending.common(used) {
                bail!("{register} is used before an s_waitcnt {} covers its load", counter.name());
            }
        }
        Ok(())
    }

    /// Waits until at most `outstanding` instructions are left on `counter`.
    fn wait(&mut self, counter: Counter, outstanding: u64) {
        self.queues[counter as usize].retain(|&(later, _)| later < outstanding);
        if counter == Counter::Km && outstanding == 0 {
            self.unordered = RegisterSet::default();
        }
    }
}
