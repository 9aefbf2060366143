//! Executes AMDGPU machine code on the host's cores.
//!
//! When a wave first reaches an instruction, LLVM's disassembler prints it as text, and `dialect`
//! translates the mnemonic to its RDNA3 name. That name selects a row of the table in
//! `instructions`, which binds the operands into a closure. `program` keeps the closures in basic
//! blocks. `workgroup` schedules the waves of a workgroup, and `schedule` spreads workgroups over
//! host threads.
//!
//! State that was never written reads as [`POISON`]. An access out of bounds, or the use of a
//! load's result before its `s_waitcnt`, is a [`Fault`]. Caches, pipeline hazards and timing are
//! not modelled, so code that is wrong in those respects runs correctly here. docs/emulator.md has
//! both lists in full.

mod descriptor;
mod dialect;
mod disassembler;
mod fault;
mod float;
mod gpu;
pub mod image;
mod instructions;
mod kernel;
mod memory;
mod mode;
mod operand;
mod program;
mod schedule;
mod statement;
mod value;
mod waits;
mod wave;
mod workgroup;

pub use fault::Fault;
pub use gpu::Gpu;
pub use kernel::{Counts, Dispatch, Kernel};
pub use memory::{Memory, Region};
pub use schedule::RESIDENT_WORKGROUPS;

/// The value of registers and memory that have not been written. As an `f32` it is a NaN, and two
/// copies of it form a 64-bit address that is outside every allocation.
pub const POISON: u32 = 0xFFBA_DBAD;
