//! Divides a very long run of loads into scheduling regions.
//!
//! LLVM's instruction selection takes time that is quadratic in the number of loads between two side
//! effects. A kernel that reads thousands of module variables, or a fully unrolled sum, has such a run.
//! This comes after optimisation, because inlining and unrolling make the runs.

use llvm_link::{LLVMOpcode, core::*, prelude::*};

use super::edit::{blocks, call, instructions};

/// A basic block with at most this many loads is left to LLVM's scheduler as a whole.
const MANY_LOADS: usize = 1024;

/// The loads in each region of a longer block. A wave cannot have so many in flight, so the boundaries
/// cost it little overlap.
const LOADS_PER_REGION: usize = 128;

/// # Safety
///
/// `module` must be live, and in use by nothing else.
pub unsafe fn divide(module: LLVMModuleRef) {
    // SAFETY: All handles come from the module. No instruction is erased.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let builder = LLVMCreateBuilderInContext(context);
        let nothing_crosses = LLVMConstInt(LLVMInt32TypeInContext(context), 0, 0);
        let is_load = |&it: &LLVMValueRef| LLVMGetInstructionOpcode(it) == LLVMOpcode::LLVMLoad;
        for block in blocks(module).collect::<Vec<_>>() {
            let loads: Vec<_> = instructions(block).filter(is_load).collect();
            if loads.len() > MANY_LOADS {
                for &load in loads.iter().step_by(LOADS_PER_REGION).skip(1) {
                    LLVMPositionBuilderBefore(builder, load);
                    let barrier = "llvm.amdgcn.sched.barrier";
                    call(module, builder, barrier, &mut [], &mut [nothing_crosses]);
                }
            }
        }
        LLVMDisposeBuilder(builder);
    }
}
