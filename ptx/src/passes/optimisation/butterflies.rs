//! Turns `shfl.bfly` by a constant, as in most reductions over a warp, into a fixed exchange.

use crate::ir::*;

pub fn run(program: &mut Program) {
    let is_butterfly = |it: &Function| {
        it.role != Role::Ordinary && it.name.starts_with("shfl.") && it.name.contains(".bfly")
    };
    let Some(butterfly) = program.functions.iter().find(|(_, it)| is_butterfly(it)) else { return };
    let call = Op::Call(butterfly.0);
    for function in program.functions.values_mut() {
        let mut replacements = Replacements::new();
        for value in function.instructions().map(|(value, _)| value).collect::<Vec<_>>() {
            let Instruction { op, operands, .. } = function.values[value].clone();
            let is_changed = |of: Value| matches!(function.values[of].op, Op::ShuffleXor(_));
            match op {
                Op::Result(0) if is_changed(operands[0]) => {
                    replacements[value] = operands[0].into()
                }
                // The source lane is always in range.
                Op::Result(_) if is_changed(operands[0]) => {
                    replacements[value] = function.create(Op::Constant(1), &[], Type::BOOL).into();
                }
                _ if op == call
                    && let Some(flipped) = flipped_bits(function, &operands) =>
                {
                    let (op, operands) = (Op::ShuffleXor(flipped), operands[1..2].into());
                    function.values[value] = Instruction { op, operands, ty: Type::I32 };
                }
                _ => {}
            }
        }
        function.replace(&replacements);
    }
}

/// If they are known, and keep each lane in its segment.
fn flipped_bits(function: &Function, arguments: &[Value]) -> Option<u8> {
    let [flipped, limits] =
        [2, 3].map(|it| function.constant(function.without_casts(arguments[it])));
    let (flipped, limits) = (flipped? & 31, limits?);
    let segment = limits >> 8 & 31;
    (flipped & segment == 0 && (limits | segment) & 31 == 31).then_some(flipped as u8)
}
