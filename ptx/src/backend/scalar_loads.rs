//! Keeps the loads that follow an acquire out of the scalar cache.
//!
//! LLVM gives a load to the scalar unit if all lanes read one address, and no store of the kernel
//! comes before it. It overlooks that a fence lets the thread see the stores of others, and no fence
//! invalidates the scalar cache. So something that LLVM takes for a store is put after the fence.
//!
//! This comes after optimisation, because only loads that end up in a kernel itself are concerned.

use std::collections::HashSet;

use llvm_link::{LLVMAtomicOrdering::*, LLVMOpcode::*, core::*, prelude::*, *};

use super::{
    assembly,
    edit::{blocks_of, calls, functions, instructions},
    syntax::address_space,
};
use crate::ir::Space;

/// What an instruction means for the order of memory.
#[derive(Default)]
struct Effects {
    acquires: bool,
    releases: bool,
    /// Whether it synchronises with threads of other blocks.
    leaves_block: bool,
    writes_global: bool,
}

/// # Safety
///
/// `module` must be live, and in use by nothing else.
pub unsafe fn restrict(module: LLVMModuleRef) {
    // SAFETY: All handles come from the module. No instruction is erased.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let builder = LLVMCreateBuilderInContext(context);
        let convention = LLVMCallConv::LLVMAMDGPUKERNELCallConv as u32;
        for kernel in functions(module).filter(|&it| LLVMGetFunctionCallConv(it) == convention) {
            let publishes = publishes(kernel);
            for instruction in blocks_of(kernel).flat_map(|it| instructions(it)) {
                let Effects { acquires, leaves_block, .. } = effects(instruction);
                if acquires && (leaves_block || publishes) {
                    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(instruction));
                    assembly::clobber_memory(context, builder);
                }
            }
        }
        LLVMDisposeBuilder(builder);
    }
}

/// Whether a thread can hand new values of global memory to the others of its block. Most kernels use
/// their barriers only for shared memory, and keep their scalar loads.
unsafe fn publishes(kernel: LLVMValueRef) -> bool {
    // SAFETY: The kernel is live, and so are its blocks.
    unsafe {
        let has_news = |it: &Effects| it.writes_global || it.acquires && it.leaves_block;
        // Each block, and whether the thread has news when it enters.
        let mut pending = vec![(LLVMGetEntryBasicBlock(kernel), false)];
        let mut seen = HashSet::new();
        while let Some((block, mut news)) = pending.pop() {
            if !seen.insert((block, news)) {
                continue;
            }
            for effects in instructions(block).map(|it| effects(it)) {
                news |= has_news(&effects);
                if news && effects.releases {
                    return true;
                }
            }
            let end = LLVMGetBasicBlockTerminator(block);
            pending
                .extend((0..LLVMGetNumSuccessors(end)).map(|it| (LLVMGetSuccessor(end, it), news)));
        }
        false
    }
}

unsafe fn effects(instruction: LLVMValueRef) -> Effects {
    // SAFETY: The instruction is live, and is asked only for what its opcode has.
    unsafe {
        let writes = |index| {
            let space = LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(instruction, index)));
            [Space::Generic, Space::Global].map(address_space).contains(&space)
        };
        let (ordering, writes_global) = match LLVMGetInstructionOpcode(instruction) {
            LLVMFence | LLVMLoad => (LLVMGetOrdering(instruction), false),
            LLVMStore => (LLVMGetOrdering(instruction), writes(1)),
            LLVMAtomicRMW => (LLVMGetOrdering(instruction), writes(0)),
            LLVMAtomicCmpXchg => (LLVMGetCmpXchgSuccessOrdering(instruction), writes(0)),
            LLVMCall => {
                let callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
                // LLVM takes a call for a store already, so its acquires need nothing.
                let is_opaque = !callee.is_null() && LLVMIsDeclaration(callee) == 0;
                let fills = ["llvm.memset", "llvm.memcpy", "llvm.memmove"];
                let writes_global =
                    is_opaque || fills.iter().any(|it| calls(instruction, it)) && writes(0);
                return Effects { releases: is_opaque, writes_global, ..Effects::default() };
            }
            _ => return Effects::default(),
        };
        let context = LLVMGetTypeContext(LLVMTypeOf(instruction));
        let is_scope = |name: &str| {
            let id = LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len());
            LLVMGetAtomicSyncScopeID(instruction) == id
        };
        let does_both = matches!(
            ordering,
            LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent
        );
        let acquires = does_both || ordering == LLVMAtomicOrderingAcquire;
        Effects {
            acquires,
            releases: does_both || ordering == LLVMAtomicOrderingRelease,
            leaves_block: acquires && !is_scope("workgroup") && !is_scope("wavefront"),
            writes_global,
        }
    }
}
