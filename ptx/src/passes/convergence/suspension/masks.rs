//! Proves that all members of a `.sync` instruction give the same member mask.
//!
//! Lanes synchronise only if their masks are equal. So even in a converged warp a lane must wait if one
//! of its members has come with another mask.

use crate::{
    ir::*,
    passes::analyses::divergence::{Divergence, Variance},
};

/// How deep an expression is followed. Those that compute a tile's mask are shallow.
const DEPTH: u32 = 10;

pub fn always_agree(
    function: &Function,
    divergence: &Divergence,
    mask: Value,
    user: Block,
) -> bool {
    divergence.of(mask, user) != Variance::ByLane || partitions_lanes(function, mask)
}

/// Whether the mask depends only on the lane's number, and each lane has the mask of its members.
fn partitions_lanes(function: &Function, mask: Value) -> bool {
    let masks: Option<Vec<_>> = (0..32).map(|lane| evaluate(function, mask, lane, DEPTH)).collect();
    masks.is_some_and(|masks| {
        let agrees = |mask: u64| (0..32).all(|lane| mask >> lane & 1 == 0 || masks[lane] == mask);
        masks.iter().copied().all(agrees)
    })
}

/// The value of an integer in one lane, if it is computed from constants and the lane's number.
fn evaluate(function: &Function, value: Value, lane: u64, depth: u32) -> Option<u64> {
    use {IntegerOp::*, Sign::Unsigned};
    let Instruction { op, operands, ty } = &function.values[value];
    let operand = |index: usize| evaluate(function, operands[index], lane, depth.checked_sub(1)?);
    if !ty.is_integer() || ty.elements > 1 || ty.bits() > 64 {
        return None;
    }
    let result = match *op {
        Op::Constant(bits) => bits,
        Op::Query(Query::Lane) => lane,
        Op::Cast(Cast::Reinterpret | Cast::Truncate | Cast::Extend(Unsigned)) => operand(0)?,
        Op::Select => operand(if operand(0)? == 1 { 1 } else { 2 })?,
        Op::Compare(Comparison::Eq) => (operand(0)? == operand(1)?).into(),
        Op::Compare(Comparison::Ne) => (operand(0)? != operand(1)?).into(),
        Op::Compare(Comparison::Lt(Unsigned)) => (operand(0)? < operand(1)?).into(),
        Op::Compare(Comparison::Ge(Unsigned)) => (operand(0)? >= operand(1)?).into(),
        Op::Integer(op) if op.arity() == 2 => {
            let (a, b) = (operand(0)?, operand(1)?);
            match op {
                Add => a.wrapping_add(b),
                Sub => a.wrapping_sub(b),
                Mul => a.wrapping_mul(b),
                Min(Unsigned) => a.min(b),
                And => a & b,
                Or => a | b,
                Xor => a ^ b,
                Shl if b < ty.bits().into() => a << b,
                Shr(Unsigned) if b < ty.bits().into() => a >> b,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(result & u64::MAX >> (64 - ty.bits()))
}
