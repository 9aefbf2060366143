//! Checks for pipeline hazards: pairs of instructions between which the hardware does not wait by itself.
//! A card gives the second a stale operand, and the emulator reports a fault.
//!
//! The outcome depends only on the path through the code. So a block is checked once for each [`Pipeline`]
//! with which a wave enters it.

mod rules;
mod scalar_reads;

use anyhow::{Context as _, Result, ensure};

use self::{rules::RULES, scalar_reads::ScalarReads};
use crate::{
    Gpu,
    gpu::Generation,
    program::Block,
    usage::{Unit, Usage},
};

/// A call or a return must fetch its target, which takes this long in LLVM's scheduling model. AMD's compiler
/// relies on that, since it puts no waits between functions.
const JUMP_DISTANCE: u32 = 8;

/// The field of `s_waitcnt_depctr` for the results of vector instructions.
const VECTOR_RESULTS: u16 = 0xf000;

/// Which hazards a kernel is checked for.
#[derive(Clone, Copy)]
pub(crate) struct Checks {
    generation: Generation,
    scalar_reads: bool,
}

impl Checks {
    pub(crate) fn of(gpu: &Gpu) -> Checks {
        Checks { generation: gpu.generation, scalar_reads: gpu.generation == Generation::Rdna4 }
    }

    /// HIP compiles its own copy kernels. Before HIP 6.4 it uses an LLVM that does not know RDNA4's hazard for
    /// scalar registers, so no program could run on it if that hazard were reported in those kernels.
    pub(crate) fn known_to_llvm(self, version: u32) -> Checks {
        Checks { scalar_reads: self.scalar_reads && version >= 20, ..self }
    }
}

/// The recent instructions that a later one may still be too close to.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Pipeline {
    recent: Vec<Recent>,
    scalar_reads: ScalarReads,
}

#[derive(Clone)]
struct Recent {
    usage: Usage,
    /// Its offset from the kernel's entry.
    offset: i64,
    /// The wait states since it issued, or on RDNA the vector instructions.
    distance: u32,
    transcendentals_since: u32,
}

impl PartialEq for Recent {
    fn eq(&self, other: &Self) -> bool {
        let key = |it: &Self| (it.offset, it.distance, it.transcendentals_since);
        key(self) == key(other)
    }
}

/// Whether it is an `s_waitcnt_depctr` or `s_wait_alu` that waits until this field's counter is zero.
fn waits_for(usage: &Usage, field: u16) -> bool {
    (usage.is("s_waitcnt_depctr") || usage.is("s_wait_alu")) && usage.immediate & field == 0
}

impl Pipeline {
    fn issue(&mut self, checks: Checks, usage: &Usage, offset: i64) -> Result<()> {
        let generation = checks.generation;
        let is_rdna = generation >= Generation::Rdna2;
        if !is_rdna && usage.unit == Unit::Matrix {
            self.await_matrix_cores();
        }
        for earlier in &self.recent {
            let rules = RULES.iter().filter(|rule| rule.generations.contains(&generation));
            let needed =
                rules.map(|rule| (rule.distance)(&earlier.usage, usage)).max().unwrap_or(0);
            let unit = if is_rdna { "vector instruction(s)" } else { "wait state(s)" };
            ensure!(
                earlier.distance >= needed,
                "a hazard: it needs {needed} {unit} after the `{}` at offset {:#x}, and has {}",
                earlier.usage.name,
                earlier.offset,
                earlier.distance
            );
        }
        if checks.scalar_reads {
            self.scalar_reads.issue(usage).context("a hazard")?;
        }

        let step = match is_rdna {
            _ if usage.is("s_setpc") || usage.is("s_swappc") => JUMP_DISTANCE,
            true => usage.is_vector().into(),
            false if usage.is("s_nop") => u32::from(usage.immediate & 15) + 1,
            false => 1,
        };
        let awaits_results = matches!(usage.unit, Unit::VectorMemory | Unit::Lds)
            || waits_for(usage, VECTOR_RESULTS);
        self.recent.retain_mut(|it| {
            it.distance += step;
            it.transcendentals_since += u32::from(is_rdna && usage.is_transcendental);
            let is_done = awaits_results || it.transcendentals_since > 1;
            it.distance < rules::reach(generation, &it.usage)
                && !(is_rdna && it.usage.is_transcendental && is_done)
        });
        if rules::reach(generation, usage) > 0 {
            let usage = usage.clone();
            self.recent.push(Recent { usage, offset, distance: 0, transcendentals_since: 0 });
        }
        Ok(())
    }

    /// An MFMA cannot issue until the last one has made all its passes, and each takes a wait state.
    fn await_matrix_cores(&mut self) {
        let last = self.recent.iter().rfind(|it| it.usage.unit == Unit::Matrix);
        let stall = last.map_or(0, |it| rules::passes(&it.usage).saturating_sub(it.distance + 1));
        self.recent.iter_mut().for_each(|it| it.distance += stall);
    }
}

impl Block {
    pub(crate) fn check_hazards(&self, checks: Checks, pipeline: &mut Pipeline) -> Result<()> {
        self.listing.iter().enumerate().try_for_each(|(index, line)| {
            pipeline.issue(checks, &line.usage, line.offset).with_context(|| self.describe(index))
        })
    }
}
