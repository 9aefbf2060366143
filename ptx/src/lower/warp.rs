//! Shuffles, votes, matches and reductions among the lanes of a warp.
//!
//! Each instruction is decoded into a [`SyncOp`], and an `expand_` function computes it. Each lane
//! may give its own member mask, so that disjoint groups can run one instruction together.

use ptx_parser::tree::Modifier::*;

use super::site::Site;
use crate::ir::{
    Classes, Expr, FloatMode, FloatOp, IntegerOp, Query, Reduction, ShuffleMode, Sign, SyncOp,
    Type, VoteMode,
};

/// Emits the operation with the instruction's sources and its mask, which PTX writes last. The old
/// forms without `.sync` have no mask: their members are the lanes that are active.
fn collective<'a>(site: &Site<'a>, op: SyncOp) -> Vec<Expr<'a>> {
    let mut operands: Vec<_> = (1..site.operand_count()).map(|index| site.read(index)).collect();
    let (unit, builder) = (site.context.unit, site.builder);
    if site.has(Sync) {
        operands.rotate_right(1);
    } else if unit.lanes_are_independent() {
        operands.insert(0, builder.query(Query::ActiveLanes));
    } else {
        operands.insert(0, builder.i32(u32::MAX));
    }
    unit.sync(builder, op, &operands)
}

/// A mask without the lanes that have exited.
pub fn members(mask: Expr) -> Expr {
    mask & mask.builder.bool(true).ballot()
}

/// The lowest lane of a mask.
pub fn lowest(lanes: Expr) -> Expr {
    lanes.unary(IntegerOp::TrailingZeros) & 31
}

pub fn synchronise(site: &Site) {
    site.context.unit.sync(site.builder, SyncOp::WarpBarrier, &[site.read(0)]);
}

pub fn shuffle(site: &Site) {
    let mode = site.choose(&[
        (Up, ShuffleMode::Up),
        (Down, ShuffleMode::Down),
        (Bfly, ShuffleMode::Butterfly),
        (Idx, ShuffleMode::Index),
    ]);
    let results = collective(site, SyncOp::Shuffle(mode.unwrap_or(ShuffleMode::Index)));
    site.write_pair(results[0], || results[1]);
}

/// `operands` are the value, the source lane or its distance, and the limits.
pub fn expand_shuffle<'a>(mode: ShuffleMode, operands: &[Expr<'a>]) -> [Expr<'a>; 2] {
    let lane = operands[0].builder.query(Query::Lane);
    let (operand, limits) = (operands[1] & 31, operands[2]);
    let segment = (limits >> 8) & 31;
    let first = lane & segment;
    let last = first | (limits & 31 & !segment);
    let source = match mode {
        ShuffleMode::Up => lane - operand,
        ShuffleMode::Down => lane + operand,
        ShuffleMode::Butterfly => lane ^ operand,
        ShuffleMode::Index => first | (operand & !segment),
    };
    let in_range =
        if mode == ShuffleMode::Up { lane.at_least(last + operand) } else { last.at_least(source) };
    [operands[0].shuffle(in_range.select(source, lane)), in_range]
}

pub fn vote(site: &Site) {
    let mode = site.choose(&[
        (All, VoteMode::All),
        (Any, VoteMode::Any),
        (Uni, VoteMode::Uniform),
        (Ballot, VoteMode::Ballot),
    ]);
    site.write(0, collective(site, SyncOp::Vote(mode.unwrap_or(VoteMode::Ballot)))[0]);
}

pub fn expand_vote<'a>(mode: VoteMode, mask: Expr<'a>, condition: Expr<'a>) -> Expr<'a> {
    let [yes, no] = [condition, !condition].map(|side| side.ballot() & mask);
    match mode {
        VoteMode::All => no.eq(0),
        VoteMode::Any => yes.ne(0),
        VoteMode::Uniform => yes.eq(0) | no.eq(0),
        VoteMode::Ballot => yes,
    }
}

pub fn elect(site: &Site) {
    let leader = collective(site, SyncOp::Elect)[0];
    site.write_pair(leader, || site.builder.query(Query::Lane).eq(leader));
}

pub fn match_lanes(site: &Site) {
    let ty = site.ty(0);
    let op = site.choose(&[(All, SyncOp::MatchAll(ty)), (Any, SyncOp::MatchAny(ty))]);
    let peers = collective(site, op.unwrap_or(SyncOp::MatchAny(ty)))[0];
    site.write_pair(peers, || peers.ne(0));
}

fn words(value: Expr) -> impl Iterator<Item = Expr> {
    value.reinterpret(Type::I32.times(value.ty.bits() as usize / 32)).elements()
}

/// The members if they all have the value of the lowest one, and otherwise zero.
pub fn expand_match_all<'a>(mask: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
    let members = members(mask);
    let differing = words(value).map(|word| word.ne(word.shuffle(lowest(members))).ballot());
    let differing = differing.fold(members.literal(0), |a, b| a | b);
    members.unless((differing & members).ne(0), 0)
}

/// The members that agree with this lane in every bit, found with one ballot for each bit.
pub fn expand_match_any<'a>(mask: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
    let members = members(mask);
    let bits = words(value).flat_map(|word| (0..32).map(move |bit| (word >> bit).low(1)));
    let agreeing = bits.map(|bit| bit.ballot() ^ (!bit).resize(Sign::Signed, 32));
    agreeing.fold(members, |a, b| a & b)
}

pub fn reduce(site: &Site) {
    let sign = site.sign();
    let reduction = if site.ty(0).is_float() {
        let (absolute, propagates_nan) = (site.has(Abs), site.has(Nan));
        let op = site.choose(&[(Min, FloatOp::Min), (Max, FloatOp::Max)]);
        op.map(|op| Reduction::Float { op, absolute, propagates_nan })
    } else {
        let op = site.choose(&[
            (Add, IntegerOp::Add),
            (Min, IntegerOp::Min(sign)),
            (Max, IntegerOp::Max(sign)),
            (And, IntegerOp::And),
            (Or, IntegerOp::Or),
            (Xor, IntegerOp::Xor),
        ]);
        op.map(Reduction::Integer)
    };
    let Some(reduction) = reduction else { return site.unsupported() };
    site.write(0, collective(site, SyncOp::Reduce(reduction))[0]);
}

/// Reduces by pointer jumping, which works for any mask. The members form a linked list, and each
/// step doubles the length of list that a lane has combined.
pub fn expand_reduce<'a>(reduction: Reduction, mask: Expr<'a>, value: Expr<'a>) -> Expr<'a> {
    const END: u32 = 32;
    let members = members(mask);
    let is_absolute = matches!(reduction, Reduction::Float { absolute: true, .. });
    let value = if is_absolute { value.abs() } else { value };

    let lane = mask.builder.query(Query::Lane);
    let mut next = (members & (lane.literal(-2) << lane)).unary(IntegerOp::TrailingZeros);
    let mut total = value;
    for _ in 0..5 {
        let at_end = next.eq(END);
        let further = total.bits().shuffle(next & 31).reinterpret(total.ty);
        let combined = match reduction {
            Reduction::Float { op, .. } => total.float_binary(op, FloatMode::EXACT, further),
            Reduction::Integer(op) => total.binary(op, further),
        };
        total = combined.unless(at_end, total);
        next = next.shuffle(next & 31).unless(at_end, END);
    }
    total = total.bits().shuffle(lowest(members)).reinterpret(total.ty);
    if matches!(reduction, Reduction::Float { propagates_nan: true, .. }) {
        let any_nan = (value.is(Classes::NAN).ballot() & members).ne(0);
        total = total.unless(any_nan, super::float::canonical_nan(total));
    }
    total
}
