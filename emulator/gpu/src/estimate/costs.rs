//! How long an instruction occupies its unit, and how long its result takes.
//!
//! The rates are those of AMD's manuals. The latencies are those of LLVM's scheduling models.

use super::Bound;
use crate::{
    Gpu,
    gpu::Generation,
    usage::{Unit, Usage},
};

pub(super) const TAKEN_BRANCH: u64 = 32;
const MEMORY_LATENCY: u64 = 320;
/// The latency of LDS and of the scalar cache.
const NEAR_LATENCY: u64 = 20;

/// Instructions for the sequencer, which occupy no unit.
const FREE: [&str; 5] = ["s_delay_alu", "s_clause", "s_wait", "s_setprio", "s_set_inst"];

const QUARTER_RATE: [&str; 6] =
    ["v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64", "v_mad_i64", "v_qsad"];

pub(super) struct Cost {
    pub(super) unit: Bound,
    /// How long the unit is busy. The addresses of a memory instruction can make it longer.
    pub(super) busy: u64,
    /// How long the wave takes to issue it.
    pub(super) issue: u64,
    /// The time from when the unit is done with it until its result can be used.
    pub(super) latency: u64,
}

pub(super) fn of(usage: &Usage, gpu: &Gpu) -> Cost {
    // GCN and CDNA take four cycles over a wave, and have every result ready for its next instruction.
    let (slot, is_rdna) = if gpu.is_wave64() { (4, false) } else { (1, true) };
    let cost = |unit, busy, issue, latency| Cost { unit, busy, issue, latency };
    let pipeline = |latency| if is_rdna { latency } else { 0 };
    let halves = u64::from(gpu.wave_size() / 32);
    match usage.unit {
        Unit::Scalar if FREE.iter().any(|it| usage.is(it)) => cost(Bound::Scalar, 0, 0, 0),
        Unit::Scalar if usage.is("s_nop") => {
            cost(Bound::Scalar, 0, slot * (u64::from(usage.immediate & 15) + 1), 0)
        }
        Unit::Scalar => cost(Bound::Scalar, 1, slot, pipeline(1)),
        Unit::ScalarMemory => cost(Bound::Scalar, 1, slot, NEAR_LATENCY),
        Unit::Lds => cost(Bound::Lds, halves, slot, NEAR_LATENCY),
        Unit::VectorMemory => cost(Bound::VectorMemory, slot, slot, MEMORY_LATENCY),
        Unit::Matrix => {
            let cycles = usage.matrix_cycles.into();
            cost(Bound::Matrix, cycles, if is_rdna { cycles } else { slot }, pipeline(4))
        }
        Unit::Vector if is_rdna && usage.is_transcendental && !usage.name.ends_with("f64") => {
            cost(Bound::Transcendental, 4, 1, 6)
        }
        Unit::Vector => {
            let cycles = slot * passes(usage, gpu);
            cost(Bound::Vector, cycles, cycles, pipeline(4))
        }
    }
}

/// How many times as long a vector instruction takes as one that runs at the full rate.
fn passes(usage: &Usage, gpu: &Gpu) -> u64 {
    let double = if usage.name.contains("f64") { gpu.card.double_cost.into() } else { 1 };
    match () {
        _ if usage.is_transcendental => double.max(4),
        _ if gpu.generation == Generation::Cdna3 => double,
        _ if QUARTER_RATE.iter().any(|it| usage.is(it)) => 4,
        _ if ["b64", "i64", "u64"].iter().any(|it| usage.name.ends_with(it)) => 2,
        _ => double,
    }
}
