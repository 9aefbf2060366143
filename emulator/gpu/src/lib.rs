//! Executes AMDGPU machine code on the host's cores.
//!
//! When a wave first reaches an instruction, LLVM's disassembler prints it as text, and `dialect`
//! translates the mnemonic to its RDNA3 name. That name selects a row of the table in
//! `instructions`, which binds the operands into a closure. `program` keeps the closures in basic
//! blocks. `workgroup` schedules the waves of a workgroup, and `schedule` spreads workgroups over
//! host threads.
//!
//! State that was never written reads as [`POISON`], and `caches` serve stale values where a card may.
//! An access out of bounds, the use of a load's result before its `s_waitcnt`, and one of the `hazards` are
//! each a [`Fault`]. docs/emulator.md has the full list, and says what is not modelled. On request, a
//! dispatch also gets an [`Estimate`] of its cycles.

mod caches;
mod card;
mod descriptor;
mod dialect;
mod disassembler;
mod estimate;
mod fault;
mod float;
mod gpu;
mod hazards;
pub mod image;
mod instructions;
mod kernel;
mod memory;
mod mode;
mod operand;
mod program;
mod schedule;
mod statement;
mod transitions;
mod usage;
mod value;
mod waits;
mod wave;
mod workgroup;

pub use estimate::{Bound, Estimate};
pub use fault::Fault;
pub use gpu::Gpu;
pub use kernel::{Counts, Dispatch, Kernel, Options, Outcome};
pub use memory::{Memory, Region};
pub use schedule::RESIDENT_WORKGROUPS;

/// The value of registers and memory that have not been written. As an `f32` it is a NaN, and two
/// copies of it form a 64-bit address that is outside every allocation.
pub const POISON: u32 = 0xFFBA_DBAD;
