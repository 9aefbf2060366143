//! Tests of the emulated GPU alone, without HSA or HIP. Each assembles a few gfx1100 instructions
//! with LLVM, and runs them.

mod assembler;
mod dispatch;
mod faults;
mod float;
mod instructions;
mod lanes;
mod machine;
