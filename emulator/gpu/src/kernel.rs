//! The crate's entry point: a [`Kernel`] runs a [`Dispatch`], and returns [`Counts`] of the
//! instructions that it executed.

use std::ops::AddAssign;

use crate::{
    Fault, Gpu, Memory, descriptor::Descriptor, memory::Global, program::Program, schedule,
};

/// The fields of a kernel dispatch packet, and where the packet came from.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    /// In work-items. The last workgroup of each dimension may be partial.
    pub grid: [u32; 3],
    /// In work-items.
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

/// A kernel in device memory. Its code is decoded once, as waves reach it, so it must not change.
pub struct Kernel {
    name: String,
    pub(crate) descriptor: Descriptor,
    pub(crate) program: Program,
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
        Ok(Kernel { name: name.to_owned(), descriptor, program })
    }

    /// The name that it was created with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs a dispatch until it ends or faults. A long dispatch uses all of the host's cores.
    ///
    /// Several threads may call this at once, and none of them waits for another.
    pub fn run(&self, dispatch: &Dispatch, memory: &dyn Memory) -> Result<Counts, Fault> {
        self.descriptor
            .check(dispatch)
            .and_then(|()| schedule::run(self, dispatch, memory))
            .map_err(|cause| Fault::new(&self.name, cause))
    }
}
