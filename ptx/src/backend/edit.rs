//! Walks and extends a module in LLVM's own form, for the changes that come after optimisation.
//!
//! Each unsafe function here needs its handles to be live, for as long as its result is in use.

use std::iter::successors;

use llvm_link::{core::*, prelude::*};

/// The functions that have a body.
pub unsafe fn functions(module: LLVMModuleRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: The module is live, and so are its functions.
    unsafe {
        let all = list(LLVMGetFirstFunction(module), LLVMGetNextFunction);
        all.filter(|&it| LLVMIsDeclaration(it) == 0)
    }
}

pub unsafe fn blocks(module: LLVMModuleRef) -> impl Iterator<Item = LLVMBasicBlockRef> {
    // SAFETY: As above.
    unsafe { functions(module).flat_map(|it| blocks_of(it)) }
}

pub unsafe fn blocks_of(function: LLVMValueRef) -> impl Iterator<Item = LLVMBasicBlockRef> {
    // SAFETY: The function is live.
    unsafe { list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock) }
}

pub unsafe fn instructions(block: LLVMBasicBlockRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: The block is live.
    unsafe { list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction) }
}

pub unsafe fn operands(instruction: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: The instruction is live, and has that many operands.
    unsafe {
        let count = LLVMGetNumOperands(instruction).unsigned_abs();
        (0..count).map(move |index| LLVMGetOperand(instruction, index))
    }
}

/// Walks one of LLVM's lists, which must stay live meanwhile.
unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: Each item is a member of the list.
    successors(present(first), move |&item| present(unsafe { next(item) }))
}

/// Whether a call is one of this intrinsic.
pub unsafe fn calls(call: LLVMValueRef, intrinsic: &str) -> bool {
    // SAFETY: The call is live, and only a function is asked which intrinsic it is.
    unsafe {
        let callee = LLVMIsAFunction(LLVMGetCalledValue(call));
        !callee.is_null() && LLVMGetIntrinsicID(callee) == intrinsic_id(intrinsic)
    }
}

fn intrinsic_id(name: &str) -> u32 {
    // SAFETY: LLVM reads only that many bytes of the name.
    unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) }
}

/// The types and arguments must be those that the intrinsic takes.
pub unsafe fn call(
    module: LLVMModuleRef,
    builder: LLVMBuilderRef,
    intrinsic: &str,
    types: &mut [LLVMTypeRef],
    arguments: &mut [LLVMValueRef],
) -> LLVMValueRef {
    // SAFETY: As the caller promises.
    unsafe {
        let id = intrinsic_id(intrinsic);
        let callee = LLVMGetIntrinsicDeclaration(module, id, types.as_mut_ptr(), types.len());
        let (ty, count) = (LLVMGlobalGetValueType(callee), arguments.len() as u32);
        LLVMBuildCall2(builder, ty, callee, arguments.as_mut_ptr(), count, c"".as_ptr())
    }
}
