//! The operations at which threads wait for each other: PTX's `.sync` instructions and barriers.
//!
//! Each stays one instruction of the IR through all passes, so that a pass can find it, read its
//! member mask, and merge or move it.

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
    /// `bar` and `barrier`: `(mask, barrier number, thread count, condition)`. The mask is the
    /// whole warp. The result is meaningful only for [`BarrierAction::Count`].
    #[strum(to_string = "barrier.{0}")]
    Barrier(BlockBarrier),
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

/// A barrier among the warps of a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockBarrier {
    pub action: BarrierAction,
    /// Whether the instruction gives a thread count. Otherwise that operand is 0, for the whole
    /// block.
    pub counted: bool,
    /// Whether all lanes of a warp are known to arrive at the same instruction.
    pub aligned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum BarrierAction {
    Arrive,
    Wait,
    /// Waits, and counts the threads whose condition holds.
    Count,
}

impl SyncOp {
    /// The types of its operands and results, or `None` if PTX has no such operation.
    pub fn signature(self) -> Option<Signature> {
        use IntegerOp::{Add, And, Max, Min, Or, Xor};
        const I32: Type = Type::I32;
        const BOOL: Type = Type::BOOL;
        let (parameters, results) = match self {
            Self::WarpBarrier => (vec![I32], vec![]),
            Self::Shuffle(_) => (vec![I32; 4], vec![I32, BOOL]),
            Self::Vote(VoteMode::Ballot) => (vec![I32, BOOL], vec![I32]),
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
            Self::Barrier(_) => (vec![I32, I32, I32, BOOL], vec![I32]),
            Self::MatchAny(_) | Self::MatchAll(_) | Self::Reduce(_) => return None,
        };
        Some(Signature { parameters, results })
    }

    pub fn is_block_barrier(self) -> bool {
        matches!(self, Self::Barrier(_))
    }

    /// Whether the members may wait at different copies of it, in different branches.
    pub fn may_be_divergent(self) -> bool {
        !matches!(self, Self::Barrier(BlockBarrier { aligned: true, .. }))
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

impl fmt::Display for BlockBarrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { action, counted, aligned } = *self;
        write!(f, "{action}{}{}", suffix(counted, ".counted"), suffix(aligned, ".aligned"))
    }
}
