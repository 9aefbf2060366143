//! The video instructions, such as `vadd` and `vmin4`, which work on the bytes and half-words of
//! their operands.

use ptx_parser::tree::{Modifier, Opcode, Operand, OperandKind, Selector};

use super::{compare, convert::saturate, function::sign_of, site::Site};
use crate::ir::{Sign::*, *};

/// An operand with its optional negation and its selector of bytes or half-words.
struct Decorated {
    plain: Operand,
    negated: bool,
    selector: Option<Selector>,
}

fn operand(site: &Site, index: usize) -> Decorated {
    let operand = site.operand(index);
    match operand.kind {
        OperandKind::Video { register, negated, selector } => {
            let plain = Operand { ty: operand.ty, kind: OperandKind::Register(register) };
            Decorated { plain, negated, selector }
        }
        _ => Decorated { plain: operand.clone(), negated: false, selector: None },
    }
}

impl Decorated {
    /// The width and the position of the one part that it selects.
    fn part(&self) -> (u32, u32) {
        self.selector.map_or((32, 0), |it| (it.bits.into(), (it.bits * it.digits[0]).into()))
    }
}

/// The signs of operands 0 to 2. A comparison names no type for its result, which is unsigned.
fn signs(site: &Site) -> [Sign; 3] {
    let mut named = site.instruction.types.iter().rev().map(|&ty| sign_of(ty));
    let [b, a, result] = [(); 3].map(|()| named.next().unwrap_or(Unsigned));
    [result, a, b]
}

/// The primary operation, on signed values that are wide enough not to overflow.
fn primary<'a>(site: &Site<'a>, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    use Opcode::*;
    site.ignore(&[Modifier::Clamp]);
    let amount = || if site.has(Modifier::Wrap) { b & 31 } else { b.min(Unsigned, 32) };
    match site.instruction.opcode {
        Vadd | Vadd2 | Vadd4 => a + b,
        Vsub | Vsub2 | Vsub4 => a - b,
        Vabsdiff | Vabsdiff2 | Vabsdiff4 => (a - b).magnitude(),
        Vmin | Vmin2 | Vmin4 => a.min(Signed, b),
        Vmax | Vmax2 | Vmax4 => a.max(Signed, b),
        // Halves round away from zero.
        Vavrg2 | Vavrg4 => (a + b + 1).unless((a + b).is_negative(), a + b).shift_right(Signed, 1),
        // All that matters of a value shifted out of its word is its sign, which must not overflow.
        Vshl => a.unless(amount().eq(32), a.min(Signed, i32::MAX)) << amount(),
        Vshr => a.shift_right(Signed, amount()),
        _ => compare::integers(site, Signed, a, b).low(a.ty.bits()),
    }
}

fn saturated<'a>(site: &Site<'a>, value: Expr<'a>, sign: Sign, bits: u32) -> Expr<'a> {
    if site.has(Modifier::Sat) { saturate(value, Signed, sign, bits) } else { value }
}

pub fn scalar(site: &Site) {
    let (signs, destination) = (signs(site), operand(site, 0));
    let [a, b] = [1, 2].map(|index| {
        let source = operand(site, index);
        let (bits, position) = source.part();
        (site.value(&source.plain) >> position).low(bits).resize(signs[index], 64)
    });
    if site.instruction.opcode == Opcode::Vmad {
        return site.write(0, multiply_add(site, a, b).low(32));
    }
    let (sign, (bits, position)) = (signs[0], destination.part());
    let value = saturated(site, primary(site, a, b), sign, bits);
    let secondary = site.choose(&[
        (Modifier::Add, IntegerOp::Add),
        (Modifier::Min, IntegerOp::Min(Signed)),
        (Modifier::Max, IntegerOp::Max(Signed)),
    ]);
    let field = (u32::MAX >> (32 - bits)) << position;
    let result = match (site.read_optional(3), secondary) {
        (Some(c), Some(op)) => value.binary(op, c.resize(sign, 64)).low(32),
        (Some(c), None) => (c & !field) | ((value.low(32) << position) & field),
        (None, _) => value.low(32),
    };
    site.assign(&destination.plain, result);
}

/// The sign of the result follows from the sources and their negations, not from its type.
fn multiply_add<'a>(site: &Site<'a>, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let unsigned_factors = signs(site)[1..] == [Unsigned; 2];
    let (negated, c) = (operand(site, 1).negated != operand(site, 2).negated, operand(site, 3));
    let sign = if unsigned_factors && !negated && !c.negated { Unsigned } else { Signed };
    let mut product = a * b;
    if unsigned_factors && site.has(Modifier::Sat) {
        // A larger product saturates all the same, and would not fit.
        product = product.min(Unsigned, 1u64 << 62);
    }
    let addend = site.value(&c.plain).resize(sign, 64);
    let sum = if negated { -product } else { product } + if c.negated { -addend } else { addend };
    let scale = site.choose(&[(Modifier::Shr7, 7), (Modifier::Shr15, 15)]).unwrap_or(0);
    saturated(site, (sum + u32::from(site.has(Modifier::Po))).shift_right(Signed, scale), sign, 32)
}

pub fn simd(site: &Site) {
    use Opcode::*;
    let (lanes, bits) = match site.instruction.opcode {
        Vadd2 | Vsub2 | Vavrg2 | Vabsdiff2 | Vmin2 | Vmax2 | Vset2 => (2, 16),
        _ => (4, 8),
    };
    let (signs, destination) = (signs(site), operand(site, 0));
    let split = |index| {
        site.value(&operand(site, index).plain).reinterpret(Type::integer(bits).times(lanes))
    };
    // Either selector picks from the parts of both sources.
    let parts: Vec<_> = split(1).elements().chain(split(2).elements()).collect();
    let [a, b] = [1, 2].map(|index| {
        let selector = operand(site, index).selector;
        let pick =
            |lane: usize| selector.map_or((index - 1) * lanes + lane, |it| it.digits[lane].into());
        let picked: Vec<_> = (0..lanes).map(|lane| parts[pick(lane)]).collect();
        site.builder.vector(&picked).resize(signs[index], 2 * bits)
    });
    let values = saturated(site, primary(site, a, b), signs[0], bits);

    let is_written = |lane: usize| {
        destination.selector.is_none_or(|it| it.digits[..it.length.into()].contains(&(lane as u8)))
    };
    let result = if site.has(Modifier::Add) {
        let written = (0..lanes).filter(|&lane| is_written(lane));
        written.fold(site.read(3), |sum, lane| sum + values.element(lane).resize(Signed, 32))
    } else {
        let (values, kept) = (values.low(bits), split(3));
        let merge = |lane| if is_written(lane) { values } else { kept }.element(lane);
        site.builder.vector(&(0..lanes).map(merge).collect::<Vec<_>>())
    };
    site.assign(&destination.plain, result);
}
