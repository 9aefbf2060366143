//! The crate's entry point: a [`Kernel`] runs a [`Dispatch`], and returns [`Counts`] of the
//! instructions that it executed.

use std::{num::NonZero, ops::AddAssign};

use crate::{
    Estimate, Fault, Gpu, Memory, descriptor::Descriptor, hazards::Checks, memory::Global,
    program::Program, schedule,
};

/// The fields of a kernel dispatch packet, and where the packet came from.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    /// The grid's size in work-items. The last workgroup of each dimension may be partial.
    pub grid: [u32; 3],
    /// A workgroup's size in work-items.
    pub workgroup: [u16; 3],
    /// The bytes of LDS for each workgroup.
    pub group_segment_size: u32,
    /// The bytes of scratch for each work-item.
    pub private_segment_size: u32,
    /// The device address of the kernel's arguments.
    pub kernarg_address: u64,
    /// The device address of the packet.
    pub packet_address: u64,
    /// The device address of the packet's `amd_queue_t`.
    pub queue_address: u64,
    /// The packet's index in its queue.
    pub id: u64,
}

/// Instructions executed, each counted once for its wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The sum of the others.
    pub instructions: u64,
    /// Scalar arithmetic, branches, waits, and hints such as `s_nop` and `s_delay_alu`.
    pub scalar: u64,
    /// Vector arithmetic. A dual-issue pair is one.
    pub vector: u64,
    /// Scalar and vector memory instructions, and LDS instructions.
    pub memory: u64,
    /// Matrix multiplications.
    pub matrix: u64,
}

impl AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Counts) {
        self.instructions += other.instructions;
        self.scalar += other.scalar;
        self.vector += other.vector;
        self.memory += other.memory;
        self.matrix += other.matrix;
    }
}

/// How to run a dispatch.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Leaves the caches out, so that every load sees the latest store.
    pub without_caches: bool,
    /// Asks for an [`Estimate`] of the cycles.
    pub estimate: bool,
    /// Runs only this many workgroups, evenly spaced. The others write no results.
    pub sample: Option<NonZero<u32>>,
}

/// What a dispatch has cost.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The instructions of the workgroups that ran.
    pub counts: Counts,
    /// The estimate for the whole dispatch, if it was asked for.
    pub estimate: Option<Estimate>,
}

/// A kernel in device memory. Its code is decoded once, as waves reach it, so it must not change.
pub struct Kernel {
    name: String,
    pub(crate) descriptor: Descriptor,
    pub(crate) program: Program,
    pub(crate) checks: Checks,
}

impl Kernel {
    /// Reads the 64-byte kernel descriptor at `descriptor_address`.
    pub fn new(
        gpu: &'static Gpu,
        name: &str,
        descriptor_address: u64,
        memory: &dyn Memory,
    ) -> Result<Kernel, Fault> {
        let descriptor = Descriptor::read(gpu, descriptor_address, &mut Global::new(memory))
            .map_err(|cause| Fault::new(name, cause))?;
        let program = Program::new(gpu, &descriptor);
        Ok(Kernel { name: name.to_owned(), descriptor, program, checks: Checks::of(gpu) })
    }

    /// Says which major version of LLVM compiled it. A hazard that this version did not know is not
    /// reported.
    #[must_use]
    pub fn compiled_by_llvm(self, version: u32) -> Kernel {
        Kernel { checks: self.checks.known_to_llvm(version), ..self }
    }

    /// The name that it was created with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs a dispatch until it ends or faults. A long dispatch uses all of the host's cores.
    ///
    /// Several threads may call this at once, and none of them waits for another.
    pub fn run(&self, dispatch: &Dispatch, memory: &dyn Memory) -> Result<Counts, Fault> {
        self.run_with(dispatch, memory, Options::default()).map(|outcome| outcome.counts)
    }

    /// How many of the dispatch's workgroups a card with this many compute units holds at once.
    pub fn resident_workgroups(&self, dispatch: &Dispatch, compute_units: u32) -> u32 {
        self.descriptor.occupancy(dispatch) * (compute_units / self.descriptor.compute_units)
    }

    /// Runs a dispatch as [`Self::run`] does, but with `options`.
    pub fn run_with(
        &self,
        dispatch: &Dispatch,
        memory: &dyn Memory,
        options: Options,
    ) -> Result<Outcome, Fault> {
        self.descriptor
            .check(dispatch)
            .and_then(|()| schedule::run(self, dispatch, memory, options))
            .map_err(|cause| Fault::new(&self.name, cause))
    }
}
