//! Adds a constant after a shuffle instead of before it.
//!
//! `ldmatrix` shuffles row addresses between lanes, and an unrolled loop has many addresses that
//! differ only by constants. After this pass they share their shuffles, and the constants become
//! the offsets of the loads.

use crate::ir::*;

pub fn run(function: &mut Function) {
    let mut replacements = Replacements::new();
    Builder::edit(function, |builder| {
        for block in builder.blocks() {
            let old = builder.reopen(block);
            for value in old.body {
                builder.append(value);
                let Instruction { op, operands, .. } = builder.function().values[value].clone();
                if op != Op::Shuffle {
                    continue;
                }
                let (base, constant) = split(&builder.function(), operands[0]);
                if base != operands[0] {
                    let base = builder.expr(base);
                    let number = if base.ty.is_integer() { base } else { base.address() };
                    let sum = number.low(32).shuffle(builder.expr(operands[1])) + constant;
                    replacements[value] = sum.value.into();
                }
            }
            builder.terminate(old.terminator, block);
        }
    });
    function.replace(&replacements);
}

/// Splits a value into an integer or a pointer, and a constant, whose sum has the same low 32 bits.
fn split(function: &Function, mut value: Value) -> (Value, u32) {
    let mut sum = 0u32;
    loop {
        let Instruction { op, operands, .. } = &function.values[value];
        let constant = match op {
            Op::Integer(IntegerOp::Add) | Op::Offset => function.constant(operands[1]),
            Op::Cast(Cast::Truncate | Cast::Extend(_)) => {
                (function.ty(operands[0]).bits() >= 32).then_some(0)
            }
            Op::Cast(Cast::ToAddress | Cast::ToPointer) => Some(0),
            _ => None,
        };
        let Some(constant) = constant else { return (value, sum) };
        (value, sum) = (operands[0], sum.wrapping_add(constant as u32));
    }
}
