//! Times one workgroup as if it had its compute units to itself, and adds up what it asks of each unit.

use std::collections::VecDeque;

use super::{Bound, Demands, Tally, Traffic, costs};
use crate::{
    descriptor::Descriptor,
    program::Line,
    usage::{Span, Unit},
    waits::{Completion, Counter},
};

/// The times of one wave, in cycles, as if no other wave used its units.
#[derive(Clone)]
struct Timeline {
    now: u64,
    /// When each register's last result is ready.
    ready: [u64; Span::END],
    /// When each unit is done with the wave's earlier instructions.
    free: [u64; Bound::UNITS],
    /// When each instruction that a counter counts is complete.
    outstanding: [VecDeque<u64>; Counter::ALL.len()],
}

pub(crate) struct Meter<'a> {
    descriptor: &'a Descriptor,
    waves: Vec<Timeline>,
    /// The index of the wave that issues the next instruction.
    pub(crate) running: usize,
    pub(crate) traffic: Traffic,
    /// When the waves last left a barrier.
    phase_start: u64,
    /// The cycles that they have asked of each unit since then.
    phase_cycles: [u64; Bound::UNITS],
    demands: Demands,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(descriptor: &'a Descriptor, waves: usize) -> Self {
        let (free, outstanding) = Default::default();
        let start = Timeline { now: 0, ready: [0; Span::END], free, outstanding };
        Meter {
            descriptor,
            waves: vec![start; waves],
            running: 0,
            traffic: Traffic::default(),
            phase_start: 0,
            phase_cycles: [0; Bound::UNITS],
            demands: Demands::default(),
        }
    }

    /// Accounts for an instruction that has just run.
    pub(crate) fn issue(&mut self, line: &Line) {
        let completion = line.footprint.access.map(|it| it.0);
        let (gpu, usage, wave) = (self.descriptor.gpu, &line.usage, &mut self.waves[self.running]);
        for &(counter, count) in &line.awaits {
            let queue = &mut wave.outstanding[counter as usize];
            let done = queue.drain(..queue.len().saturating_sub(count as usize));
            wave.now = done.fold(wave.now, u64::max);
        }
        let mut cost = costs::of(usage, gpu);
        if matches!(usage.unit, Unit::Lds | Unit::VectorMemory) {
            let [in_lds, in_cache] = self.traffic.finish(if gpu.is_wave64() { 64 } else { 128 });
            cost.busy = cost.busy.max(in_lds + in_cache);
        }

        let sources = usage.reads.iter().flat_map(|it| it.registers());
        let start = sources.map(|it| wave.ready[it]).fold(wave.now, u64::max);
        let (free, counters) =
            (&mut wave.free[cost.unit as usize], completion.map(Completion::counters));
        // Memory instructions queue for their unit. For the others, the wave stalls.
        wave.now = if counters.is_some() { start } else { start.max(*free) } + cost.issue;
        *free = start.max(*free) + cost.busy;
        let ready = *free + cost.latency;
        for &counter in counters.unwrap_or_default() {
            let queue = &mut wave.outstanding[counter as usize];
            queue.push_back(ready);
            if queue.len() as u64 > Counter::LIMIT {
                wave.now = wave.now.max(queue.pop_front().unwrap_or(0));
            }
        }
        if counters.is_none() {
            usage.writes.iter().for_each(|it| wave.ready[it.registers()].fill(ready));
        }
        self.phase_cycles[cost.unit as usize] += cost.busy;
        // RDNA multiplies matrices on its vector ALU.
        if cost.unit == Bound::Matrix && !gpu.is_wave64() {
            self.phase_cycles[Bound::Vector as usize] += cost.busy;
        }
    }

    pub(crate) fn take_branch(&mut self) {
        self.waves[self.running].now += costs::TAKEN_BRANCH;
    }

    /// The waves leave a barrier when the slowest has come, and the busiest unit has served them all.
    pub(crate) fn pass_barrier(&mut self) {
        let (start, cycles) = (self.phase_start, std::mem::take(&mut self.phase_cycles));
        let mut end = self.waves.iter().map(|it| it.now).fold(start, u64::max);
        for (unit, cycles) in Bound::OF_COMPUTE_UNIT.into_iter().zip(cycles) {
            let each = cycles as f64 / f64::from(self.copies_of(unit));
            self.demands[unit as usize] += each;
            end = end.max(start + each as u64);
        }
        self.waves.iter_mut().for_each(|it| it.now = end);
        self.phase_start = end;
    }

    /// How many units of this kind share the work of one workgroup.
    fn copies_of(&self, unit: Bound) -> u32 {
        let Descriptor { gpu, compute_units, .. } = *self.descriptor;
        match unit {
            // In WGP mode the two halves of LDS work as one.
            Bound::Lds => 1,
            Bound::Scalar if gpu.is_wave64() => 1,
            Bound::VectorMemory => compute_units,
            _ => compute_units * gpu.card.simds,
        }
    }

    pub(crate) fn finish(mut self) -> Tally {
        self.pass_barrier();
        Tally {
            workgroups: 1,
            alone: self.phase_start as f64,
            demands: self.demands,
            traffic: self.traffic,
        }
    }
}
