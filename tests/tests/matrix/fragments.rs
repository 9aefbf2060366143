//! The PTX manual's formulas for the row and column of element `i` of a lane's fragment. They are
//! independent of the compiler's own description of the layouts.

use crate::{
    case::{Case, braces},
    model::{bits, encode},
};

/// What the manual calls a lane's `groupID` and `threadID_in_group`.
fn position(lane: usize) -> (usize, usize) {
    (lane >> 2, lane % 4)
}

/// Eight if the condition holds.
fn eight(condition: bool) -> usize {
    8 * usize::from(condition)
}

pub fn a([m, _, k]: [usize; 3], bits: usize, lane: usize, i: usize) -> [usize; 2] {
    let (group, thread) = position(lane);
    match (m, k, bits) {
        (8, 4, 64) => [group, thread],
        (8, 16, 8) => [group, thread * 4 + i],
        (8, 32, 4) => [group, thread * 8 + i],
        (8, 128, 1) => [group, thread * 32 + i],
        (16, 4, 32 | 64) => [group + eight(i == 1), thread],
        (16, 8, 16) => [group + eight(i >= 2), thread * 2 + (i & 1)],
        (16, 8, 32 | 64) => [group + eight(i % 2 == 1), thread + if i < 2 { 0 } else { 4 }],
        (16, 16, 16) => {
            [group + eight(!matches!(i, 0..2 | 4..6)), thread * 2 + (i & 1) + eight(i >= 4)]
        }
        (16, 16, 64) if i.is_multiple_of(2) => [group, i * 2 + thread],
        (16, 16, 64) => [group + 8, i * 2 - 2 + thread],
        (16, 16, 8) => [group + eight(i >= 4), thread * 4 + (i & 3)],
        (16, 32, 4) => [group + eight(i >= 8), thread * 8 + (i & 7)],
        (16, 32, 8) => {
            [group + eight(!matches!(i, 0..4 | 8..12)), thread * 4 + (i & 3) + 2 * eight(i >= 8)]
        }
        (16, 64, 4) => {
            [group + eight(!matches!(i, 0..8 | 16..24)), thread * 8 + (i & 7) + 4 * eight(i >= 16)]
        }
        (16, 128, 1) => [group + eight(i >= 32), thread * 32 + (i & 31)],
        (16, 256, 1) => [
            group + eight(!matches!(i, 0..32 | 64..96)),
            thread * 32 + (i & 31) + 16 * eight(i >= 64),
        ],
        _ => panic!("no A of m{m}k{k} has {bits} bits"),
    }
}

pub fn b(bits: usize, lane: usize, i: usize) -> [usize; 2] {
    let (group, thread) = position(lane);
    let row = match bits {
        32 | 64 => thread + i * 4,
        16 => thread * 2 + (i & 1) + i / 2 * 8,
        8 => thread * 4 + (i & 3) + i / 4 * 16,
        4 => thread * 8 + (i & 7) + i / 8 * 32,
        _ => thread * 32 + (i & 31) + i / 32 * 128,
    };
    [row, group]
}

pub fn c(lane: usize, i: usize) -> [usize; 2] {
    let (group, thread) = position(lane);
    [group + eight(i >= 2), thread * 2 + (i & 1)]
}

/// `m8n8k4` of f16, for A, B or C (1 to 3) and its order or type.
pub fn quarter(operand: usize, kind: &str, lane: usize, i: usize) -> [usize; 2] {
    let high = if lane < 16 { 0 } else { 4 };
    match (operand, kind) {
        (1, "row") | (3, "f16") => [lane % 4 + high, i],
        (1, _) => [i % 4 + high, lane % 4],
        (2, "row") => [lane % 4, i + high],
        (2, _) => [i, lane % 4 + high],
        _ => [(lane & 1) + (i & 2) + high, (i & 4) + (lane & 2) + (i & 1)],
    }
}

/// The row of a stored element of a sparse A, and the first column that its register stands for.
pub fn sparse_a(bits: usize, lane: usize, i: usize) -> [usize; 2] {
    let (group, thread) = position(lane);
    match bits {
        32 => [group + eight(i % 2 == 1), thread * 2 + eight(i >= 2)],
        16 => [group + eight(!matches!(i, 0..2 | 4..6)), thread * 4 + 2 * eight(i >= 4)],
        8 => [group + eight(!matches!(i, 0..4 | 8..12)), thread * 8 + 4 * eight(i >= 8)],
        _ => [group + eight(!matches!(i, 0..8 | 16..24)), thread * 16 + 8 * eight(i >= 16)],
    }
}

/// The row and the chunk that nibble `i` of the metadata describes, in the `nth` lane of its group
/// that the selector names. The manual has only pictures of this; CUTLASS's `ELayout` spells it out.
pub fn metadata(bits: usize, lane: usize, nth: usize, i: usize) -> [usize; 2] {
    let (group, _) = position(lane);
    match bits {
        16 | 32 => [group + eight(i >= 4), nth * 4 + i % 4],
        _ => [group + eight(nth % 2 == 1), nth / 2 * 8 + i],
    }
}

pub type Declare = fn(&mut Case, usize, &dyn Fn(usize) -> u64) -> String;
pub const INPUT: Declare = |case, bits, value| case.input(bits, value);
pub const OUTPUT: Declare = |case, bits, value| case.output(bits, value);

impl Case {
    /// An operand with `count` elements in each lane, given by the lane and their number.
    pub fn fragment(
        &mut self,
        declare: Declare,
        ty: &str,
        count: usize,
        element: impl Fn(usize, usize) -> i64,
    ) -> String {
        let width = bits(ty).max(32);
        let each = width / bits(ty);
        let part =
            |lane, register, i| encode(ty, element(lane, register * each + i)) << (i * bits(ty));
        braces((0..count / each).map(|register| {
            declare(self, width, &|lane| (0..each).map(|i| part(lane, register, i)).sum())
        }))
    }
}
