//! Operations among the lanes of a warp.
//!
//! Each lane may give its own member mask, so that disjoint groups can run one instruction together.

use ptx_parser::tree::{Modifier, Modifier::*};

use super::{helper::Define, site::Site};
use crate::ir::{Classes, Expr, FloatMode, FloatOp, IntegerOp, Query, Scope, Sign, Type};

/// Applies `define` to the mask, which is the last operand, and then the sources. The forms without
/// `.sync` have no mask, and take whichever lanes are there.
fn collective<'a>(site: &Site<'a>, define: impl Define) -> Vec<Expr<'a>> {
    let mut inputs: Vec<_> = (1..site.operand_count()).map(|index| site.read(index)).collect();
    if site.has(Sync) {
        inputs.rotate_right(1);
        site.meet(&inputs, define)
    } else {
        inputs.insert(0, site.builder.i32(u32::MAX));
        define(site.builder, &inputs)
    }
}

/// A mask without the lanes that have exited.
fn members(mask: Expr) -> Expr {
    mask & mask.builder.bool(true).ballot()
}

fn mode(site: &Site, modes: &[Modifier]) -> Option<Modifier> {
    modes.iter().copied().find(|&mode| site.has(mode))
}

pub fn synchronise(site: &Site) {
    site.meet(&[site.read(0)], |builder, _| {
        builder.synchronise(Scope::Warp);
        vec![]
    });
}

pub fn shuffle(site: &Site) {
    let mode = mode(site, &[Up, Down, Bfly, Idx]);
    // The result for a source outside the mask is undefined, so the mask plays no part.
    let results = collective(site, |builder, inputs| {
        let lane = builder.query(Query::Lane);
        let (operand, limits) = (inputs[2] & 31, inputs[3]);
        let segment = (limits >> 8) & 31;
        let first = lane & segment;
        let last = first | (limits & 31 & !segment);
        let source = match mode {
            Some(Up) => lane - operand,
            Some(Down) => lane + operand,
            Some(Bfly) => lane ^ operand,
            _ => first | (operand & !segment),
        };
        let in_range =
            if mode == Some(Up) { lane.at_least(last + operand) } else { last.at_least(source) };
        vec![inputs[1].shuffle(in_range.select(source, lane)), in_range]
    });
    site.write_pair(results[0], || results[1]);
}

pub fn vote(site: &Site) {
    let mode = mode(site, &[All, Any, Uni, Ballot]);
    let results = collective(site, |_, inputs| {
        let [yes, no] = [inputs[1], !inputs[1]].map(|side| side.ballot() & inputs[0]);
        vec![match mode {
            Some(All) => no.eq(0),
            Some(Any) => yes.ne(0),
            Some(Uni) => yes.eq(0) | no.eq(0),
            _ => yes,
        }]
    });
    site.write(0, results[0]);
}

pub fn lowest(lanes: Expr) -> Expr {
    lanes.unary(IntegerOp::TrailingZeros) & 31
}

pub fn elect(site: &Site) {
    let leader = collective(site, |_, inputs| vec![lowest(members(inputs[0]))])[0];
    site.write_pair(leader, || site.builder.query(Query::Lane).eq(leader));
}

pub fn match_lanes(site: &Site) {
    let mode = mode(site, &[All, Any]);
    let peers = collective(site, |_, inputs| {
        let (members, value) = (members(inputs[0]), inputs[1]);
        let words = value.reinterpret(Type::I32.times(value.ty.bits() as usize / 32)).elements();
        if mode == Some(All) {
            let differing = words.map(|word| word.ne(word.shuffle(lowest(members))).ballot());
            let differing = differing.fold(members.literal(0), |a, b| a | b);
            vec![members.unless((differing & members).ne(0), 0)]
        } else {
            let bits = words.flat_map(|word| (0..32).map(move |bit| (word >> bit).low(1)));
            let agreeing = bits.map(|bit| bit.ballot() ^ (!bit).resize(Sign::Signed, 32));
            vec![agreeing.fold(members, |a, b| a & b)]
        }
    })[0];
    site.write_pair(peers, || peers.ne(0));
}

pub fn reduce(site: &Site) {
    let sign = site.sign();
    let op = site.choose(&[
        (Add, IntegerOp::Add),
        (Min, IntegerOp::Min(sign)),
        (Max, IntegerOp::Max(sign)),
        (And, IntegerOp::And),
        (Or, IntegerOp::Or),
        (Xor, IntegerOp::Xor),
    ]);
    let Some(op) = op else { return site.unsupported() };
    let float_op = if op == IntegerOp::Min(sign) { FloatOp::Min } else { FloatOp::Max };

    let results = collective(site, |builder, inputs| {
        let members = members(inputs[0]);
        let value = if site.has(Abs) { inputs[1].abs() } else { inputs[1] };

        // The members form a list. Each step doubles the stretch of it that a lane has summed up.
        const END: u32 = 32;
        let lane = builder.query(Query::Lane);
        let mut next = (members & (lane.literal(-2) << lane)).unary(IntegerOp::TrailingZeros);
        let mut total = value;
        for _ in 0..5 {
            let at_end = next.eq(END);
            let further = total.bits().shuffle(next & 31).reinterpret(total.ty);
            let combined = match total.ty.is_float() {
                true => total.float_binary(float_op, FloatMode::EXACT, further),
                false => total.binary(op, further),
            };
            total = combined.unless(at_end, total);
            next = next.shuffle(next & 31).unless(at_end, END);
        }
        total = total.bits().shuffle(lowest(members)).reinterpret(total.ty);
        if site.has(Nan) {
            let any_nan = (value.is(Classes::NAN).ballot() & members).ne(0);
            total = total.unless(any_nan, super::float::canonical_nan(total));
        }
        vec![total]
    });
    site.ignore(&[Abs, Nan]);
    site.write(0, results[0]);
}
