//! Chooses the hardware's mode for f32 subnormals, and removes the flushes that are not needed.
//!
//! PTX says `.ftz` on each instruction, and lowering turns that into flushes of its operands and
//! result. The hardware has one mode register instead, and LLVM moves operations across changes of
//! it, so the mode must hold for the whole program. The flushing mode is chosen only if no
//! operation needs subnormals, as with `--use_fast_math`. In that mode the flushes cost nothing.

use crate::ir::*;

pub fn run(program: &mut Program) {
    let any = |test: fn(&Function, &Instruction) -> bool| {
        let mut functions = program.functions.values();
        functions.any(|function| function.instructions().any(|(_, it)| test(function, it)))
    };
    program.flushes_f32 = !any(needs_subnormals)
        && any(|_, instruction| is_flush(instruction) && instruction.ty.scalar == Scalar::F32);
    for function in program.functions.values_mut() {
        remove_repeated_flushes(function);
        if program.flushes_f32 {
            bypass_operand_flushes(function);
        }
    }
}

fn is_flush(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Float(FloatOp::Flush, _))
}

fn needs_subnormals(function: &Function, instruction: &Instruction) -> bool {
    let (Op::Float(_, FloatMode { subnormals, .. }) | Op::FloatCompare(_, subnormals)) =
        instruction.op
    else {
        return false;
    };
    let types = [instruction.ty, function.ty(instruction.operands[0])];
    subnormals == Subnormals::Keep && types.iter().any(|ty| ty.scalar == Scalar::F32)
}

fn remove_repeated_flushes(function: &mut Function) {
    let mut replacements = Replacements::new();
    for (value, instruction) in function.instructions() {
        if is_flush(instruction) && is_flush(&function.values[instruction.operands[0]]) {
            replacements[value] = instruction.operands[0].into();
        }
    }
    function.replace(&replacements);
}

/// In the flushing mode, arithmetic flushes its own operands. The flush of a result stays, since
/// LLVM may fold the arithmetic away, as in `x * 1`; it emits nothing for it otherwise.
///
/// Directed rounding is inline assembly, which LLVM may move into a division. That turns subnormals on
/// for a few instructions, so such an operation keeps its flushes.
fn bypass_operand_flushes(function: &mut Function) {
    for &value in function.blocks.values().flat_map(|block| &block.body) {
        let flushes_operands = match function.values[value].op {
            Op::Float(FloatOp::Convert | FloatOp::Round, _) => false,
            Op::Float(op, mode) => !op.is_bitwise() && mode.rounding == Rounding::Nearest,
            Op::FloatCompare(..) => true,
            _ => false,
        };
        if flushes_operands {
            let bypass = |&operand: &Value| match &function.values[operand] {
                flush if is_flush(flush) && flush.ty.scalar == Scalar::F32 => flush.operands[0],
                _ => operand,
            };
            function.values[value].operands =
                function.values[value].operands.iter().map(bypass).collect();
        }
    }
}
