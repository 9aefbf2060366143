//! Shifts, bit fields, `lop3` and byte permutations.
//!
//! PTX defines a shift by any amount, and the IR does not, so this code handles the oversized
//! amounts explicitly.

use ptx_parser::tree::Modifier;

use super::site::Site;
use crate::ir::*;

pub fn shift_left<'a>(value: Expr<'a>, amount: Expr<'a>) -> Expr<'a> {
    let width = value.ty.bits();
    if is_within(amount, width) {
        return value << amount.low(width);
    }
    (value << (amount.low(width) & (width - 1))).unless(amount.at_least(width), 0)
}

pub fn shift_right<'a>(value: Expr<'a>, sign: Sign, amount: Expr<'a>) -> Expr<'a> {
    let width = value.ty.bits();
    match sign {
        _ if is_within(amount, width) => value.shift_right(sign, amount.low(width)),
        Sign::Signed => value.shift_right(sign, amount.min(Sign::Unsigned, width - 1).low(width)),
        Sign::Unsigned => {
            (value >> (amount.low(width) & (width - 1))).unless(amount.at_least(width), 0)
        }
    }
}

/// Most amounts are constants. The passes that reason about addresses need those shifts plain.
fn is_within(amount: Expr, width: u32) -> bool {
    amount.known().is_some_and(|it| it < width.into())
}

/// The lowest `count` bits set, in the type of `like`.
fn low_ones<'a>(like: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    !shift_left(like.literal(-1), count)
}

/// The lowest `count` bits of a value, extended to its width.
fn extend_low<'a>(value: Expr<'a>, sign: Sign, count: Expr<'a>) -> Expr<'a> {
    match sign {
        Sign::Unsigned => value & low_ones(value, count),
        Sign::Signed => {
            let spare = count.literal(value.ty.bits()) - count.min(Sign::Unsigned, value.ty.bits());
            shift_right(shift_left(value, spare), sign, spare)
        }
    }
}

/// A bit count. `.wrap` takes it modulo 32, and `.clamp` leaves it as it is for the caller to
/// limit.
fn amount<'a>(site: &Site<'a>, index: usize) -> Expr<'a> {
    site.ignore(&[Modifier::Clamp]);
    if site.has(Modifier::Wrap) { site.read(index) & 31 } else { site.read(index) }
}

pub fn funnel(site: &Site) {
    let (low, high, amount) = (site.read(1), site.read(2), amount(site, 3));
    site.ignore(&[Modifier::R]);
    let (op, shifted_whole) = match site.has(Modifier::L) {
        true => (IntegerOp::FunnelLeft, low),
        false => (IntegerOp::FunnelRight, high),
    };
    let shifted = site.builder.emit(Op::Integer(op), &[high, low, amount], Type::I32);
    site.write(0, shifted.unless(amount.at_least(32), shifted_whole));
}

pub fn extract(site: &Site) {
    let field = shift_right(site.read(1), site.sign(), site.read(2) & 0xff);
    site.write(0, extend_low(field, site.sign(), site.read(3) & 0xff));
}

pub fn insert(site: &Site) {
    let (field, base, position) = (site.read(1), site.read(2), site.read(3) & 0xff);
    let mask = shift_left(low_ones(base, site.read(4) & 0xff), position);
    site.write(0, (shift_left(field, position) & mask) | (base & !mask));
}

pub fn mask(site: &Site) {
    let (position, length) = (amount(site, 1), amount(site, 2));
    site.write(0, shift_left(low_ones(length, length), position));
}

pub fn extend(site: &Site) {
    site.write(0, extend_low(site.read(1), site.sign(), amount(site, 2)));
}

/// The highest bit that differs from the sign.
pub fn find_highest(site: &Site) {
    let mut value = site.read(1);
    let top = value.ty.bits() - 1;
    if site.sign() == Sign::Signed {
        value = value ^ value.shift_right(Sign::Signed, top);
    }
    let zeros = value.unary(IntegerOp::LeadingZeros).low(32);
    let found = if site.has(Modifier::Shiftamt) { zeros } else { zeros.literal(top) - zeros };
    site.write(0, found.unless(value.eq(0), -1));
}

/// The n-th set bit from a base, upward or downward, by a binary search.
pub fn find_nth(site: &Site) {
    let (mask, base, offset) = (site.read(1), site.read(2) & 31, site.read(3));
    let downward = offset.is_negative();
    let mask = mask.unless(downward, mask.unary(IntegerOp::ReverseBits));
    let base = base.unless(downward, base ^ 31);
    let candidates = mask & (offset.eq(0).select(base.literal(1), -1) << base);
    let n = offset.magnitude().max(Sign::Unsigned, 1);

    let mut position = base.literal(0);
    for step in [16, 8, 4, 2, 1] {
        let passed = (candidates & low_ones(mask, position + step)).unary(IntegerOp::CountOnes);
        position = position.unless(passed.below(n), position + step);
    }
    let missing = candidates.unary(IntegerOp::CountOnes).below(n);
    site.write(0, position.unless(downward, position ^ 31).unless(missing, -1));
}

pub fn truth_table(site: &Site) {
    /// Expands around the first input, which selects the upper or the lower half of the table.
    fn expand<'a>(builder: &'a Builder, inputs: &[Expr<'a>], table: u64) -> Expr<'a> {
        let [first, rest @ ..] = inputs else {
            return builder.constant(Type::I32, table.wrapping_neg());
        };
        let half = 1 << rest.len();
        let ones = (1 << half) - 1;
        let (upper, lower) = (table >> half & ones, table & ones);
        let clear = expand(builder, rest, lower);
        match upper ^ lower {
            0 => clear,
            difference if difference == ones => *first ^ clear,
            _ => (*first & expand(builder, rest, upper)) | (!*first & clear),
        }
    }

    let Some(table) = site.read(4).known() else { return site.unsupported() };
    let result = expand(site.builder, &[1, 2, 3].map(|index| site.read(index)), table & 0xff);
    site.write_pair(result, || super::compare::combine(site, result.ne(0), 5));
}

pub fn permute(site: &Site) {
    /// What each mode selects for each value of the low two bits, as the plain form would say it.
    const MODES: [(Modifier, u64); 6] = [
        (Modifier::F4e, 0x6543_5432_4321_3210),
        (Modifier::B4e, 0x0123_7012_6701_5670),
        (Modifier::Rc8, 0x3333_2222_1111_0000),
        (Modifier::Ecl, 0x3333_3222_3211_3210),
        (Modifier::Ecr, 0x3210_2210_1110_0000),
        (Modifier::Rc16, 0x3232_1010_3232_1010),
    ];
    let mut nibbles = site.read(3);
    if let Some(table) = site.choose(&MODES) {
        let shift = ((nibbles & 3) << 4).low(64);
        nibbles = (shift.literal(table) >> shift).low(32) & 0x7777;
    }
    let pairs = (nibbles & 0xff) | ((nibbles & 0xff00) << 8);
    let selector = (pairs | (pairs << 4)) & 0x0f0f_0f0f;
    let operands = [site.read(1), site.read(2), selector & 0x0707_0707];
    let bytes = site.builder.emit(Op::PermuteBytes, &operands, Type::I32);

    // The top bit of a selector asks for the byte's sign in all its bits.
    let [wants_sign, signs] = [selector >> 3, bytes >> 7].map(|bits| (bits & 0x0101_0101) * 0xff);
    site.write(0, (signs & wants_sign) | (bytes & !wants_sign));
}
