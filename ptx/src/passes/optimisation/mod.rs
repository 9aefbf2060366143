//! Passes that prepare the IR for LLVM: SSA construction, and optimisations that depend on what PTX
//! guarantees or on what the driver can check, which LLVM does not know.

pub mod addresses;
pub mod arguments;
pub mod atomics;
pub mod butterflies;
pub mod dead_code;
pub mod materialise;
pub mod nesting;
pub mod pointers;
mod repeats;
pub mod shared_barriers;
pub mod ssa;
pub mod staging;
pub mod subnormals;
