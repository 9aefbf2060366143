//! Estimates how many cycles a dispatch would take on a real card. docs/estimates.md describes the model.
//!
//! A `meter` times each workgroup that runs, from the `costs` of its instructions and its memory `traffic`.
//! This file then lets as many such workgroups as the card holds compete for its units.

mod costs;
mod meter;
mod traffic;

use std::{fmt, ops::AddAssign};

pub(crate) use self::{meter::Meter, traffic::Traffic};
use crate::{Dispatch, descriptor::Descriptor};

/// A unit that is busy for less of the time than this does not bound the kernel.
const BUSY: f64 = 0.6;

/// What limits a kernel's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    Lds,
    /// The compute unit's vector cache, and the unit that forms its addresses.
    VectorMemory,
    L2,
    Memory,
    /// No unit: the resident waves are too few to hide what they wait for.
    Latency,
}

impl Bound {
    const UNITS: usize = 6;
    /// The units that each compute unit has, as opposed to those that the whole card shares.
    const OF_COMPUTE_UNIT: [Bound; Bound::UNITS] = [
        Bound::Scalar,
        Bound::Vector,
        Bound::Transcendental,
        Bound::Matrix,
        Bound::Lds,
        Bound::VectorMemory,
    ];
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Bound::Scalar => "scalar",
            Bound::Vector => "vector",
            Bound::Transcendental => "transcendental",
            Bound::Matrix => "matrix",
            Bound::Lds => "LDS",
            Bound::VectorMemory => "vector cache",
            Bound::L2 => "L2",
            Bound::Memory => "memory",
            Bound::Latency => "latency",
        })
    }
}

/// What a model predicts for a dispatch on a real card. It is not a measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    pub cycles: u64,
    /// At the card's boost clock.
    pub microseconds: f64,
    pub bound: Bound,
    pub card: &'static str,
    /// How many instructions load from scratch or store to it, as those for spilled registers do.
    pub scratch_accesses: u64,
}

/// The cycles for which each kind of unit is busy.
type Demands = [f64; Bound::UNITS];

/// The sums of the meters' results over the workgroups that have run.
#[derive(Default)]
pub(crate) struct Tally {
    workgroups: u64,
    /// The cycles that they would take if each ran alone.
    alone: f64,
    demands: Demands,
    traffic: Traffic,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.workgroups += other.workgroups;
        self.alone += other.alone;
        self.traffic.scratch_accesses += other.traffic.scratch_accesses;
        self.demands.iter_mut().zip(other.demands).for_each(|(sum, it)| *sum += it);
        self.traffic.bytes_from_l2 += other.traffic.bytes_from_l2;
        other.traffic.extents.into_iter().for_each(|(start, it)| self.traffic.cover(start, it));
    }
}

impl Tally {
    /// Estimates a dispatch of `all` workgroups, taking those that have run as typical of them.
    pub(crate) fn estimate(
        &self,
        descriptor: &Descriptor,
        dispatch: &Dispatch,
        all: f64,
    ) -> Estimate {
        let (card, measured) = (descriptor.gpu.card, self.workgroups.max(1) as f64);
        // The workgroups that each compute unit, or each pair of them in WGP mode, must run.
        let each = (all / f64::from(card.compute_units / descriptor.compute_units)).ceil();
        let resident = descriptor.occupancy(dispatch).min(each as u32).max(1);
        let demands = self.demands.map(|it| it / measured);
        // RDNA's matrix instructions count among the vector unit's already, and have no queue of their own.
        let mut queued = demands;
        if !descriptor.gpu.is_wave64() {
            queued[Bound::Matrix as usize] = 0.0;
        }
        let computing =
            each / f64::from(resident) * crowded(self.alone / measured, queued, resident);

        // Each byte is taken to come from memory once if it is read, and to go there once if it is written.
        let from_l2 = self.traffic.bytes_from_l2 as f64 * all / measured;
        let extent: u64 = self.traffic.extents.values().map(|it| it.end - it.start).sum();
        let bytes_per_cycle =
            1e3 * f64::from(card.memory_gigabytes_per_second) / f64::from(card.megahertz);
        let moving = [
            (Bound::L2, from_l2 / f64::from(card.l2_bytes_per_cycle)),
            (Bound::Memory, from_l2.min(extent as f64) / bytes_per_cycle),
        ];
        let loads =
            Bound::OF_COMPUTE_UNIT.into_iter().zip(demands.map(|it| it * each)).chain(moving);
        // Of two that are equally busy, the later is named.
        let (busiest, load) = loads.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are units");
        let cycles = computing.max(load);
        let is_matrix = demands[Bound::Matrix as usize] > demands[Bound::Vector as usize] / 2.0;
        let bound = match busiest {
            _ if load < BUSY * cycles => Bound::Latency,
            Bound::Vector if is_matrix && !descriptor.gpu.is_wave64() => Bound::Matrix,
            unit => unit,
        };
        let microseconds = cycles / f64::from(card.megahertz);
        let scratch_accesses = (self.traffic.scratch_accesses as f64 * all / measured) as u64;
        Estimate {
            cycles: cycles.round() as u64,
            microseconds,
            bound,
            card: card.name,
            scratch_accesses,
        }
    }
}

/// How long a workgroup takes among `resident` of its kind, by the mean value analysis of a closed queueing
/// network: it finds at each unit the queue that the others would form without it.
fn crowded(alone: f64, demands: Demands, resident: u32) -> f64 {
    let (mut queues, mut time): (Demands, _) = Default::default();
    for count in (1..=resident).map(f64::from) {
        let waiting: f64 = demands.iter().zip(queues).map(|(demand, queue)| demand * queue).sum();
        time = f64::max(alone + waiting, 1.0);
        queues = std::array::from_fn(|unit| count / time * demands[unit] * (1.0 + queues[unit]));
    }
    time
}
