//! The operations at which threads wait for each other: PTX's `.sync` instructions and barriers.
//!
//! Each stays one instruction of the IR through all passes, so that a pass can find it and read its
//! member mask.

use std::fmt;

use super::{FloatOp, IntegerOp, Signature, Type};

/// What an [`Op::Sync`](super::Op::Sync) does once its members have arrived.
///
/// The first operand is always the member mask: the lanes of the warp that take part. Two lanes
/// that wait at different instructions synchronise with each other if the operations and masks are
/// equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum SyncOp {
    /// `bar.warp.sync`: `(mask)`. It also orders memory among the members.
    WarpBarrier,
    /// `shfl.sync`: `(mask, value, lane or distance, limits)`, where `limits` packs the clamp and
    /// the segment mask as PTX does. The results are the value, and whether its source was in
    /// range.
    #[strum(to_string = "shuffle.{0}")]
    Shuffle(ShuffleMode),
    /// `vote.sync`: `(mask, condition)`.
    #[strum(to_string = "vote.{0}")]
    Vote(VoteMode),
    /// `match.any.sync`: `(mask, value)`, for an integer of this type.
    #[strum(to_string = "match_any.{0}")]
    MatchAny(Type),
    /// `match.all.sync`, with the same operands.
    #[strum(to_string = "match_all.{0}")]
    MatchAll(Type),
    /// `redux.sync`: `(mask, value)`.
    #[strum(to_string = "reduce.{0}")]
    Reduce(Reduction),
    /// `elect.sync`: `(mask)`. The result is the leader's lane.
    Elect,
    /// The hardware's barrier for the whole block: `(mask)`. The mask is the whole warp, as it is for
    /// the next two.
    Barrier,
    /// The same, and counts the threads whose condition holds: `(mask, condition)`.
    BarrierCount,
    /// Notes that the warp has arrived at a barrier that is kept in LDS: `(mask, barrier number,
    /// thread count, condition, whether it will wait)`. The result is the phase in which it arrived.
    Arrive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ShuffleMode {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum VoteMode {
    All,
    Any,
    Uniform,
    Ballot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    /// A sum, minimum, maximum or bitwise operation of `i32`s.
    Integer(IntegerOp),
    /// The minimum or maximum of `f32`s, or of their absolute values.
    Float { op: FloatOp, absolute: bool, propagates_nan: bool },
}

impl SyncOp {
    /// The types of its operands and results, or `None` if PTX has no such operation.
    pub fn signature(self) -> Option<Signature> {
        use IntegerOp::{Add, And, Max, Min, Or, Xor};
        const I32: Type = Type::I32;
        const BOOL: Type = Type::BOOL;
        let (parameters, results) = match self {
            Self::WarpBarrier | Self::Barrier => (vec![I32], vec![]),
            Self::Shuffle(_) => (vec![I32; 4], vec![I32, BOOL]),
            Self::Vote(VoteMode::Ballot) | Self::BarrierCount => (vec![I32, BOOL], vec![I32]),
            Self::Vote(_) => (vec![I32, BOOL], vec![BOOL]),
            Self::MatchAny(ty @ (I32 | Type::I64)) | Self::MatchAll(ty @ (I32 | Type::I64)) => {
                (vec![I32, ty], vec![I32])
            }
            Self::Reduce(Reduction::Integer(Add | Min(_) | Max(_) | And | Or | Xor)) => {
                (vec![I32; 2], vec![I32])
            }
            Self::Reduce(Reduction::Float { op: FloatOp::Min | FloatOp::Max, .. }) => {
                (vec![I32, Type::F32], vec![Type::F32])
            }
            Self::Elect => (vec![I32], vec![I32]),
            Self::Arrive => (vec![I32, I32, I32, BOOL, BOOL], vec![I32]),
            Self::MatchAny(_) | Self::MatchAll(_) | Self::Reduce(_) => return None,
        };
        Some(Signature { parameters, results })
    }

    /// Whether it also waits for the other warps of the block.
    pub fn is_block_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::BarrierCount)
    }
}

fn suffix(is_present: bool, text: &str) -> &str {
    if is_present { text } else { "" }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(op) => write!(f, "{op}"),
            Self::Float { op, absolute, propagates_nan } => {
                write!(
                    f,
                    "float.{op}{}{}",
                    suffix(absolute, ".abs"),
                    suffix(propagates_nan, ".nan")
                )
            }
        }
    }
}
