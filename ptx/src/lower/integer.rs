//! Integer arithmetic, including carry chains and dot products.

use ptx_parser::tree::{Modifier, Opcode};

use super::{function::sign_of, site::Site};
use crate::ir::*;

pub fn add(site: &Site) {
    site.write(0, accumulate(site, site.read(1), site.read(2)));
}

/// NVIDIA's GPUs subtract by adding the complement, so the flag is set when there is no borrow.
/// That shows in a chain that mixes additions and subtractions.
pub fn subtract(site: &Site) {
    let (a, b) = (site.read(1), site.read(2));
    if site.has(Modifier::Sat) {
        return site.write(0, a.binary(IntegerOp::SaturatingSub(site.sign()), b));
    }
    let partial = a - b;
    let borrow = carry_in(site).map(|carry| (!carry).low(a.ty.bits()));
    set_carry(site, || !borrow.map_or(a.below(b), |borrow| a.below(b) | partial.below(borrow)));
    site.write(0, borrow.map_or(partial, |borrow| partial - borrow));
}

/// `a + b`, with the instruction's saturation and carries.
fn accumulate<'a>(site: &Site<'a>, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    if site.has(Modifier::Sat) {
        return a.binary(IntegerOp::SaturatingAdd(site.sign()), b);
    }
    let partial = a + b;
    let sum = carry_in(site).map_or(partial, |carry| partial + carry.low(a.ty.bits()));
    set_carry(site, || partial.below(a) | sum.below(partial));
    sum
}

fn carry_in<'a>(site: &Site<'a>) -> Option<Expr<'a>> {
    matches!(site.instruction.opcode, Opcode::Addc | Opcode::Subc | Opcode::Madc)
        .then(|| site.builder.get(site.context.carry))
}

fn set_carry<'a>(site: &Site, carry: impl FnOnce() -> Expr<'a>) {
    if site.has(Modifier::Cc) {
        site.builder.set(site.context.carry, carry());
    }
}

/// `mul` and `mad`, in their whole and 24-bit forms.
pub fn multiply(site: &Site) {
    let (sign, width) = (site.sign(), site.ty(0).bits());
    let is_24 = matches!(site.instruction.opcode, Opcode::Mul24 | Opcode::Mad24);
    let factor = |index| match site.read(index) {
        factor if is_24 => (factor << 8).shift_right(sign, 8),
        factor => factor,
    };
    let (a, b) = (factor(1), factor(2));
    let wide = || a.resize(sign, 2 * width) * b.resize(sign, 2 * width);
    let product = if site.has(Modifier::Wide) {
        wide()
    } else if site.has(Modifier::Hi) {
        (wide() >> if is_24 { 16 } else { width }).low(width)
    } else {
        site.ignore(&[Modifier::Lo]);
        a * b
    };
    site.write(
        0,
        site.read_optional(3).map_or(product, |addend| accumulate(site, product, addend)),
    );
}

pub fn multiply_carryless(site: &Site) {
    let (a, b) = (site.read(1), site.read(2));
    site.ignore(&[Modifier::Lo]);
    let high = site.has(Modifier::Hi);
    let terms = (u32::from(high)..64).map(|bit| {
        let shifted = if high { b >> (64 - bit) } else { b << bit };
        (a >> bit).low(1).select(shifted, 0)
    });
    site.write(0, terms.fold(site.read(3), |sum, term| sum ^ term));
}

/// In PTX a division by zero only has an unspecified result, but in LLVM it is undefined behaviour.
/// So a divisor of 0, or a signed one of -1, is replaced before dividing.
pub fn divide(site: &Site) {
    let (a, b, sign) = (site.read(1), site.read(2), site.sign());
    let awkward = match sign {
        Sign::Signed => (b + 1).below(2),
        Sign::Unsigned => b.eq(0),
    };
    let b = b.unless(awkward, 1);
    let result = match (site.instruction.opcode, sign) {
        (Opcode::Rem, _) => a.binary(IntegerOp::Rem(sign), b),
        (_, Sign::Signed) => a.binary(IntegerOp::Div(sign), b).unless(awkward, -a),
        (_, Sign::Unsigned) => a.binary(IntegerOp::Div(sign), b),
    };
    site.write(0, result);
}

pub fn extreme(site: &Site, op: IntegerOp) {
    let result = site.read(1).binary(op, site.read(2));
    site.write(0, if site.has(Modifier::Relu) { result.max(Sign::Signed, 0) } else { result });
}

pub fn add_difference(site: &Site) {
    let (a, b, sign) = (site.read(1), site.read(2), site.sign());
    site.write(0, a.max(sign, b) - a.min(sign, b) + site.read(3));
}

pub fn dot_bytes(site: &Site) {
    let op = Op::DotBytes(site.sign(), sign_of(site.instruction.types[1]));
    site.write(0, site.builder.emit(op, &[1, 2, 3].map(|index| site.read(index)), Type::I32));
}

pub fn dot_halves(site: &Site) {
    let first = site.choose(&[(Modifier::Lo, 0), (Modifier::Hi, 2)]).unwrap_or(0);
    let halves = site.read(1).reinterpret(Type::I16.times(2)).resize(site.sign(), 32);
    let bytes = site.read(2).reinterpret(Type::I8.times(4));
    let bytes = bytes.resize(sign_of(site.instruction.types[1]), 32);
    let term = |index| halves.element(index) * bytes.element(first + index);
    site.write(0, term(0) + term(1) + site.read(3));
}
