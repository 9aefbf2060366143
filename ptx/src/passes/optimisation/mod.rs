//! Passes that prepare the IR for LLVM: SSA construction, and optimisations that depend on what PTX
//! guarantees or on what the driver can check, which LLVM does not know.

pub mod arguments;
pub mod butterflies;
pub mod dead_code;
pub mod float_atomics;
pub mod materialise;
pub mod nesting;
pub mod pointers;
pub mod ssa;
pub mod subnormals;
