//! Workarounds for bugs in the AMDGPU code generator of LLVM 22. Check each again when upgrading
//! LLVM.
//!
//! They are applied after optimisation, because the optimiser both creates the patterns that
//! trigger the bugs and would undo the workarounds.

use std::{collections::HashMap, ffi::CStr};

use llvm_link::{
    LLVMAttributeFunctionIndex, LLVMLinkage, LLVMOpcode, LLVMTypeKind, LLVMVisibility, core::*,
    prelude::*,
};

use super::edit::{blocks, call, calls, functions, instructions, operands};
use crate::Target;

/// Turns off LLVM's use of 16-bit registers, with which a `d16_hi` load loses the other half of its
/// register.
pub const TRUE16: &str = "-real-true16";

pub const OPTIONS: [&CStr; 6] = [
    // The loop vectoriser can give the wrong value for a variable that is used after its loop. It seldom
    // helps where each lane is a thread already.
    c"-vectorize-loops=false",
    c"-interleave-loops=false",
    // This pass does not treat a fence or a barrier as a store, and so moves loads past them.
    c"-disable-machine-sink",
    // This pass folds the selection of a byte or a half-word into the instruction that uses it
    // (SDWA). It drops the sign extension if that instruction works on floats.
    c"-amdgpu-sdwa-peephole=false",
    // For code object v4 LLVM guesses the size of a stack, and asks for more than HIP gives.
    c"-amdgpu-assume-external-call-stack-size=0",
    c"-amdgpu-assume-dynamic-stack-object-size=0",
];

/// Passes that give each loop a single entry. The code generator would do that itself, but it loses
/// an operand of a phi if one block branches to two entries. So critical edges are split first.
///
/// The last pass gives each exit of a loop its own block. The code generator would do that too, but
/// then [`pin_incoming_values`] would not see those blocks.
pub const LAST_PASSES: &str = "function(lower-switch,break-crit-edges,fix-irreducible,\
    simplifycfg<no-simplify-cond-branch;no-keep-loops;no-speculate-blocks>,loop-simplify)";

/// The error if there is no place for the registers of [`pin_spilled_scalars`]. [`preserve_registers`] makes room.
pub const NO_ROOM_FOR_SCALARS: &CStr =
    c"its calls leave no vector register for its spilled scalars";

/// Makes every device function preserve the registers that the calling convention asks for. LLVM excuses a private
/// function from that, which is faster unless the function uses so many that its callers can keep nothing.
///
/// # Safety
///
/// `module` must be live, and in use by nothing else.
pub unsafe fn preserve_registers(module: LLVMModuleRef) {
    // SAFETY: All handles come from the module.
    unsafe {
        for function in functions(module) {
            if LLVMGetLinkage(function) == LLVMLinkage::LLVMInternalLinkage {
                LLVMSetLinkage(function, LLVMLinkage::LLVMExternalLinkage);
                LLVMSetVisibility(function, LLVMVisibility::LLVMHiddenVisibility);
            }
        }
    }
}

/// # Safety
///
/// `module` must be live, and in use by nothing else.
pub unsafe fn work_around(module: LLVMModuleRef, target: &Target) {
    // SAFETY: All handles come from the module. No instruction is erased.
    unsafe {
        for function in functions(module) {
            take_all_nans_for_quiet(function);
            pin_spilled_scalars(function);
            if !target.has_apertures {
                keep_queue_pointer(function);
            }
        }
        let all = blocks(module).flat_map(|block| instructions(block));
        let builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
        for instruction in all.collect::<Vec<_>>() {
            LLVMPositionBuilderBefore(builder, instruction);
            match LLVMGetInstructionOpcode(instruction) {
                LLVMOpcode::LLVMFSub => hide_zero(module, builder, instruction),
                LLVMOpcode::LLVMFPTrunc => keep_conversion_apart(module, builder, instruction),
                LLVMOpcode::LLVMPHI => pin_incoming_values(module, builder, instruction),
                LLVMOpcode::LLVMSelect => hide_comparison(builder, instruction),
                LLVMOpcode::LLVMCall if !target.has_add_without_carry => {
                    keep_clamp(module, builder, instruction)
                }
                _ => {}
            }
        }
        LLVMDisposeBuilder(builder);
    }
}

/// Turns the hardware's IEEE mode off. In that mode a signalling NaN wins a `min` or `max`, so LLVM
/// quiets their operands, but it forgets to when it merges two into one, such as `v_max3`. The
/// other mode needs no quieting.
unsafe fn take_all_nans_for_quiet(function: LLVMValueRef) {
    // SAFETY: As for `work_around`. LLVM copies the strings.
    unsafe {
        LLVMAddTargetDependentFunctionAttr(function, c"amdgpu-ieee".as_ptr(), c"false".as_ptr());
    }
}

/// Reserves a vector register for each one that holds spilled scalars. By default they spill to the
/// lanes of ten vector registers. If more are needed, those are spilled too, and the allocator may
/// store one after it has reused it.
unsafe fn pin_spilled_scalars(function: LLVMValueRef) {
    let name = c"amdgpu-prealloc-sgpr-spill-vgprs";
    // SAFETY: As for `work_around`. LLVM copies the strings.
    unsafe { LLVMAddTargetDependentFunctionAttr(function, name.as_ptr(), c"".as_ptr()) }
}

/// The code generator tests whether a 64-bit generic atomic is in scratch. Without aperture registers that
/// needs the queue, which the optimiser has by then declared unused, and LLVM aborts.
unsafe fn keep_queue_pointer(function: LLVMValueRef) {
    let name = "amdgpu-no-queue-ptr";
    // SAFETY: As for `work_around`. The name has that length.
    unsafe {
        LLVMRemoveStringAttributeAtIndex(
            function,
            LLVMAttributeFunctionIndex,
            name.as_ptr().cast(),
            name.len() as u32,
        );
    }
}

/// `+0 - x` would become the operand modifier `-x`, which makes -0 of +0. Reading the zero from a
/// lane hides it for long enough, and costs no instruction.
unsafe fn hide_zero(module: LLVMModuleRef, builder: LLVMBuilderRef, subtraction: LLVMValueRef) {
    // SAFETY: As for `work_around`.
    unsafe {
        let minuend = LLVMGetOperand(subtraction, 0);
        let ty = LLVMTypeOf(minuend);
        if LLVMIsConstant(minuend) != 0 && (LLVMIsNull(minuend) != 0 || element(ty) != ty) {
            let hidden =
                call(module, builder, "llvm.amdgcn.readfirstlane", &mut [ty], &mut [minuend]);
            LLVMSetOperand(subtraction, 0, hidden);
        }
    }
}

/// A product that is rounded to f16 would become `v_fma_mix` with an addend of +0, which makes +0
/// of -0. Outside pixel shaders `softwqm` is a plain copy, which keeps the two apart at no cost.
/// (`llvm.fptrunc.round` would too, but gets an encoding that reaches only 128 registers.)
unsafe fn keep_conversion_apart(
    module: LLVMModuleRef,
    builder: LLVMBuilderRef,
    conversion: LLVMValueRef,
) {
    // SAFETY: As for `work_around`.
    unsafe {
        let source = LLVMGetOperand(conversion, 0);
        let ty = LLVMTypeOf(source);
        let kinds = [LLVMTypeOf(conversion), ty].map(|ty| LLVMGetTypeKind(element(ty)));
        if kinds == [LLVMTypeKind::LLVMHalfTypeKind, LLVMTypeKind::LLVMFloatTypeKind] {
            let copy = call(module, builder, "llvm.amdgcn.softwqm", &mut [ty], &mut [source]);
            LLVMSetOperand(conversion, 0, copy);
        }
    }
}

/// `x < 0 ? x : 0` would become a minimum, which gives -0 for -0. Freezing the condition prevents
/// that, and is needless if it compares with a constant that is no zero.
unsafe fn hide_comparison(builder: LLVMBuilderRef, select: LLVMValueRef) {
    // SAFETY: As for `work_around`.
    unsafe {
        let condition = LLVMGetOperand(select, 0);
        let is_nonzero = |index| {
            let constant = LLVMIsAConstantFP(LLVMGetOperand(condition, index));
            !constant.is_null() && LLVMConstRealGetDouble(constant, &mut 0) != 0.0
        };
        let is_float =
            LLVMGetTypeKind(element(LLVMTypeOf(select))) != LLVMTypeKind::LLVMIntegerTypeKind;
        if is_float && !LLVMIsAFCmpInst(condition).is_null() && !(0..2).any(is_nonzero) {
            LLVMSetOperand(select, 0, LLVMBuildFreeze(builder, condition, c"".as_ptr()));
        }
    }
}

/// The structuriser hoists a value that costs nothing, such as an extension, out of an `else` block
/// that ends in a jump. It then has the value share a register with the other arms. If there are more
/// than two arms, the lanes of one get the value of another. So such a value is passed through a
/// `select`, which is never hoisted, and whose condition turns into `true` only at instruction selection.
unsafe fn pin_incoming_values(module: LLVMModuleRef, builder: LLVMBuilderRef, phi: LLVMValueRef) {
    // SAFETY: As for `work_around`. A phi's operands are its incoming values.
    unsafe {
        let arms = 0..LLVMCountIncoming(phi);
        // A loop with one way in and one way round is safe, and LLVM must recognise its variables.
        if arms.len() < 2 || arms.len() == 2 && operands(phi).any(|it| advances(it, phi)) {
            return;
        }
        let mut pinned = HashMap::new();
        for arm in arms {
            let (value, block) = (LLVMGetIncomingValue(phi, arm), LLVMGetIncomingBlock(phi, arm));
            let jump = LLVMGetBasicBlockTerminator(block);
            if LLVMGetNumSuccessors(jump) == 1 && may_cost_nothing(value) {
                let select = pinned.entry(block).or_insert_with(|| {
                    LLVMPositionBuilderBefore(builder, jump);
                    let condition = late_true(module, builder);
                    let never = LLVMConstNull(LLVMTypeOf(value));
                    LLVMBuildSelect(builder, condition, value, never, c"".as_ptr())
                });
                LLVMSetOperand(phi, arm, *select);
            }
        }
    }
}

/// Whether `value` is computed from `phi`, and so reaches it only by a back edge.
unsafe fn advances(value: LLVMValueRef, phi: LLVMValueRef) -> bool {
    // SAFETY: Both are live, and only an instruction is asked for its operands.
    unsafe { !LLVMIsAInstruction(value).is_null() && operands(value).any(|it| it == phi) }
}

/// Whether LLVM may take a value for free, now or once the code generator has rewritten it. It turns
/// a kernel's argument into a truncated load, for example, and a phi of vectors into phis of elements.
/// Of the intrinsics, `fabs` and those that read a register are free.
unsafe fn may_cost_nothing(value: LLVMValueRef) -> bool {
    // SAFETY: The value is live, and only a call is asked for its arguments and its callee.
    unsafe {
        let is_costly_call = || LLVMGetNumArgOperands(value) > 0 && !calls(value, "llvm.fabs");
        let never_hoisted = [
            LLVMIsAPHINode,
            LLVMIsABinaryOperator,
            LLVMIsACmpInst,
            LLVMIsASelectInst,
            LLVMIsALoadInst,
            LLVMIsAAtomicRMWInst,
        ];
        let stays = never_hoisted.iter().any(|is| !is(value).is_null())
            || !LLVMIsACallInst(value).is_null() && is_costly_call();
        let ty = LLVMTypeOf(value);
        LLVMIsConstant(value) == 0 && (element(ty) != ty || !stays)
    }
}

/// A `true` that no pass on LLVM's IR can see through or move.
unsafe fn late_true(module: LLVMModuleRef, builder: LLVMBuilderRef) -> LLVMValueRef {
    // SAFETY: As for `work_around`. The intrinsic takes a value, a text, a file's name and a line.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let (bit, text) = (LLVMInt1TypeInContext(context), LLVMPointerTypeInContext(context, 0));
        let (none, line) = (LLVMConstNull(text), LLVMConstNull(LLVMInt32TypeInContext(context)));
        let arguments = &mut [LLVMConstAllOnes(bit), none, none, line];
        call(module, builder, "llvm.annotation", &mut [bit, text], arguments)
    }
}

/// An addition that writes a carry loses its `clamp` bit when a constant is folded into it. On
/// gfx803 that breaks saturating additions and subtractions, and the count of the zeros of a 64-bit
/// word that is all zeros.
unsafe fn keep_clamp(module: LLVMModuleRef, builder: LLVMBuilderRef, instruction: LLVMValueRef) {
    // SAFETY: As for `work_around`. These four intrinsics give integers or vectors of them.
    unsafe {
        let (ty, unnamed) = (LLVMTypeOf(instruction), c"".as_ptr());
        let is_any = |intrinsics: [&str; 2], bits| {
            intrinsics.iter().any(|it| calls(instruction, it))
                && LLVMGetIntTypeWidth(element(ty)) == bits
        };
        if is_any(["llvm.uadd.sat", "llvm.usub.sat"], 32) {
            for index in (0..2).filter(|&it| LLVMIsConstant(LLVMGetOperand(instruction, it)) != 0) {
                let constant = &mut [LLVMGetOperand(instruction, index)];
                LLVMSetOperand(
                    instruction,
                    index,
                    call(module, builder, "llvm.amdgcn.softwqm", &mut [ty], constant),
                );
            }
        } else if is_any(["llvm.ctlz", "llvm.cttz"], 64) && element(ty) == ty {
            let is_zero = LLVMBuildIsNull(builder, LLVMGetOperand(instruction, 0), unnamed);
            let is_zero = LLVMBuildFreeze(builder, is_zero, unnamed);
            LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(instruction));
            let count =
                LLVMBuildSelect(builder, is_zero, LLVMConstInt(ty, 64, 0), instruction, unnamed);
            LLVMReplaceAllUsesWith(instruction, count);
            LLVMSetOperand(count, 2, instruction);
        }
    }
}

unsafe fn element(ty: LLVMTypeRef) -> LLVMTypeRef {
    // SAFETY: The type is live, and only a vector is asked for its elements.
    unsafe {
        if LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind {
            LLVMGetElementType(ty)
        } else {
            ty
        }
    }
}
