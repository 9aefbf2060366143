//! `cvt`: conversions among integers and floats. `rounding.rs` has the directed rounding, and
//! `minifloat.rs` the formats of 8 bits and fewer.

use ptx_parser::tree::{self, Kind, Modifier};

use super::{
    float::{ROUNDINGS, canonical_nan},
    function::sign_of,
    minifloat::{self, Pair},
    rounding,
    site::Site,
};
use crate::ir::*;

const INTEGER_ROUNDINGS: [(Modifier, Rounding); 4] = [
    (Modifier::Rni, Rounding::Nearest),
    (Modifier::Rzi, Rounding::Zero),
    (Modifier::Rmi, Rounding::Down),
    (Modifier::Rpi, Rounding::Up),
];

pub fn convert(site: &Site) {
    let [to, from] = [0, 1].map(|index| site.instruction.types[index]);
    let result = match (to.kind(), from.kind()) {
        _ if site.has(Modifier::Pack) => Some(pack(site)),
        (Kind::Float, Kind::Float) => between_floats(site, to, from),
        (Kind::Float, _) => {
            let rounding = site.choose(&ROUNDINGS).unwrap_or(Rounding::Nearest);
            site.ignore(&[Modifier::Ftz]);
            let float = rounding::from_integer(site.read(1), sign_of(from), site.ty(0), rounding);
            Some(site.clamped(float, Subnormals::Either))
        }
        (_, Kind::Float) => Some(to_integer(site)),
        _ if site.has(Modifier::Sat) => {
            Some(saturate(site.read(1), sign_of(from), sign_of(to), to.bits()).low(to.bits()))
        }
        _ => Some(site.read(1).resize(sign_of(from), to.bits())),
    };
    match result {
        Some(result) => site.write(0, result),
        None => site.unsupported(),
    }
}

/// Clamps an integer to the range of a type, and makes it at least that wide.
pub fn saturate(value: Expr, sign: Sign, to: Sign, bits: u32) -> Expr {
    let range = |sign, bits: u32| match sign {
        Sign::Signed => (-1i128 << (bits - 1), (1i128 << (bits - 1)) - 1),
        Sign::Unsigned => (0, (1 << bits) - 1),
    };
    let (own, wanted) = (range(sign, value.ty.bits()), range(to, bits));
    let clamped = value.max(sign, own.0.max(wanted.0) as u64).min(sign, own.1.min(wanted.1) as u64);
    clamped.resize(sign, value.ty.bits().max(bits))
}

fn pack<'a>(site: &Site<'a>) -> Expr<'a> {
    site.ignore(&[Modifier::Sat]);
    let (sign, bits) = (site.sign(), site.instruction.types[0].bits());
    let field = |index| saturate(site.read(index), Sign::Signed, sign, bits) & ((1u32 << bits) - 1);
    let pair = (field(1) << bits) | field(2);
    site.read_optional(3).map_or(pair, |rest| (rest << (2 * bits)) | pair)
}

/// In `cvt`, `.ftz` is for f32 alone.
fn flush_f32<'a>(site: &Site<'a>, value: Expr<'a>) -> Expr<'a> {
    if site.has(Modifier::Ftz) && value.ty.scalar == Scalar::F32 { value.flush() } else { value }
}

fn round_to_integer<'a>(site: &Site<'a>, value: Expr<'a>) -> Expr<'a> {
    let Some(rounding) = site.choose(&INTEGER_ROUNDINGS) else { return value };
    let subnormals = match rounding {
        Rounding::Nearest | Rounding::Zero => Subnormals::Either,
        Rounding::Down | Rounding::Up => site.subnormals(),
    };
    value.float_unary(FloatOp::Round, FloatMode { rounding, subnormals, contract: false })
}

fn to_integer<'a>(site: &Site<'a>) -> Expr<'a> {
    site.ignore(&[Modifier::Sat]);
    let value = rounding::widen(flush_f32(site, site.read(1)), Type::F32, Subnormals::Keep);
    let result = round_to_integer(site, value).cast(Cast::ToInteger(site.sign()), site.ty(0));
    if value.ty == Type::F64 || result.ty == Type::I64 {
        result.unless(value.is(Classes::NAN), 1u64 << (result.ty.bits() - 1))
    } else {
        result
    }
}

/// The source of a conversion between floats, in a type of the IR, flushed and scaled.
fn source<'a>(site: &Site<'a>, to: tree::Type, from: tree::Type) -> Option<Expr<'a>> {
    let mut value = site.read(1);
    if let Some(pair) = Pair::of(from) {
        value = pair.decode(value);
    } else if from == tree::Type::F32 && (site.ty(0).elements == 2 || Pair::of(to).is_some()) {
        // The first operand goes to the upper half.
        value = site.builder.vector(&[site.read(2), value]);
    }
    if !value.ty.is_float() {
        return None;
    }
    let last = || site.read(site.operand_count() - 1);
    let (value, factors) = match site.has(Modifier::ScaledN1) {
        true => (value.flush(), site.builder.vector(&[last(), last()])),
        false if site.has(Modifier::ScaledN2) => (value, last().reinterpret(Type::I8.times(2))),
        false => return Some(flush_f32(site, value)),
    };
    let value = rounding::widen(value, Type::F32, Subnormals::Keep);
    Some(minifloat::scale(value, factors, Pair::of(to).is_some()))
}

fn between_floats<'a>(site: &Site<'a>, to: tree::Type, from: tree::Type) -> Option<Expr<'a>> {
    let mut value = source(site, to, from)?;
    let mut ty = site.ty(0);
    let rounding = site.choose(&ROUNDINGS).unwrap_or(Rounding::Nearest);
    let mode = FloatMode { rounding, subnormals: site.subnormals(), contract: false };

    if let Some(pair) = Pair::of(to) {
        let value = rounding::widen(value, Type::F32, Subnormals::Either);
        return Some(pair.encode(site, site.clamped(value, Subnormals::Either), rounding));
    } else if to == tree::Type::Tf32 {
        ty = Type::F32;
        value = to_tf32(site, value, rounding);
    } else if !ty.is_float() {
        return None;
    } else if site.has(Modifier::Rs) {
        value = stochastic(value, site.read(3), ty);
    }

    if value.ty.scalar == Scalar::Bf16 || value.ty.bits() == 16 && value.ty != ty {
        value = rounding::widen(value, Type::F32, mode.subnormals);
    }
    value = rounding::widen(round_to_integer(site, value), ty, mode.subnormals);
    // The bounds of a clamp are exact in every type, so it may come before the rounding.
    let vanishes = ty.scalar == Scalar::F16 && rounding == Rounding::Nearest;
    value = site.clamped(value, if vanishes { Subnormals::Either } else { mode.subnormals });
    value = flush_f32(site, rounding::narrow(value, ty, mode));
    if site.has(Modifier::Satfinite) {
        let step = if to == tree::Type::Tf32 { TF32_STEP } else { 1 };
        let largest = (value.bits() - step).reinterpret(ty);
        value = value.unless(value.is(Classes::INFINITE), largest);
    }
    Some(if site.has(Modifier::Pzo) { value.unless(value.is(Classes::ZERO), 0.0) } else { value })
}

/// tf32 is an f32 without the low 13 bits.
const TF32_STEP: u32 = 1 << 13;

/// Adds to the bits of an f32, and cuts them to a multiple of `step`.
fn raise_and_cut<'a>(value: Expr<'a>, increment: impl Operand<'a>, step: u32) -> Expr<'a> {
    let raised = value.bits() + increment;
    let raised = raised.unless(value.is(Classes::NAN), canonical_nan(value).bits());
    (raised & !(step - 1)).reinterpret(value.ty)
}

fn to_tf32<'a>(site: &Site<'a>, value: Expr<'a>, rounding: Rounding) -> Expr<'a> {
    let odd = (value.bits() >> TF32_STEP.ilog2()) & 1;
    match rounding {
        _ if site.has(Modifier::Rna) => raise_and_cut(value, TF32_STEP / 2, TF32_STEP),
        Rounding::Nearest => raise_and_cut(value, odd + (TF32_STEP / 2 - 1), TF32_STEP),
        _ => raise_and_cut(value, 0, TF32_STEP),
    }
}

/// Rounds two f32 to values of a 16-bit type, by adding random bits to those that it drops.
fn stochastic<'a>(values: Expr<'a>, noise: Expr<'a>, ty: Type) -> Expr<'a> {
    let step = if ty.scalar == Scalar::F16 { 1 << 13 } else { 1 << 16 };
    let noise = noise.reinterpret(Type::I16.times(2)).low(32) & (step - 1);
    if ty.scalar == Scalar::Bf16 {
        return raise_and_cut(values, noise, step);
    }
    // Adding its smallest normal puts the last place of a subnormal f16 where a normal one's is.
    let (smallest, mode) = (half::f16::MIN_POSITIVE.to_f64(), FloatMode::NORMAL);
    let is_tiny = values.abs().relates(Relations::LESS, Subnormals::Either, smallest);
    let fraction = values.abs().float_binary(FloatOp::Mul, mode, f64::from(1 << 23) / smallest);
    let fraction = fraction.cast(Cast::ToInteger(Sign::Unsigned), noise.ty);
    let raised = (fraction | values.literal(smallest).bits()).reinterpret(values.ty);
    let tiny = raise_and_cut(raised, noise, step).float_binary(FloatOp::Sub, mode, smallest);
    is_tiny.select(tiny.copy_sign(values), raise_and_cut(values, noise, step))
}
