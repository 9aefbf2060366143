//! Turns `shfl.sync.bfly` by a constant, as in most warp reductions, into a fixed exchange of
//! lanes.
//!
//! A general shuffle computes an address in each lane and goes through the LDS crossbar. A fixed
//! exchange needs no address, and often becomes DPP, which is part of an ordinary vector
//! instruction.

use crate::ir::*;

const BUTTERFLY: SyncOp = SyncOp::Shuffle(ShuffleMode::Butterfly);

pub fn run(function: &mut Function) {
    if !function.has(|op| *op == Op::Sync(BUTTERFLY)) {
        return;
    }
    let mut replacements = Replacements::new();
    for value in function.instructions().map(|(value, _)| value).collect::<Vec<_>>() {
        let Instruction { op, operands, .. } = function.values[value].clone();
        let is_changed = |of: Value| matches!(function.values[of].op, Op::ShuffleXor(_));
        match op {
            Op::Result(0) if is_changed(operands[0]) => replacements[value] = operands[0].into(),
            // The source lane is always in range.
            Op::Result(_) if is_changed(operands[0]) => {
                replacements[value] = function.create(Op::Constant(1), &[], Type::BOOL).into();
            }
            Op::Sync(BUTTERFLY) if let Some(flipped) = flipped_bits(function, &operands) => {
                let (op, operands) = (Op::ShuffleXor(flipped), operands[1..2].into());
                function.values[value] = Instruction { op, operands, ty: Type::I32 };
            }
            _ => {}
        }
    }
    function.replace(&replacements);
}

/// The bits in which a lane's number differs from its source's, if they are constant and the source
/// is always in range.
fn flipped_bits(function: &Function, operands: &[Value]) -> Option<u8> {
    let [flipped, limits] =
        [2, 3].map(|it| function.constant(function.without_casts(operands[it])));
    let (flipped, limits) = (flipped? & 31, limits?);
    let segment = limits >> 8 & 31;
    (flipped & segment == 0 && (limits | segment) & 31 == 31).then_some(flipped as u8)
}
