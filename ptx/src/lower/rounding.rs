//! Conversions, quotients and square roots in each of IEEE 754's rounding modes.
//!
//! The hardware's mode register cannot control these, because LLVM expands them to sequences that
//! assume rounding to nearest. So each result is computed to nearest, and is then moved to the
//! neighbouring float if it was rounded in the wrong direction.

use crate::ir::*;

const EXACT: FloatMode = FloatMode::EXACT;

/// A result rounded to nearest, and how its magnitude compares with the exact one.
#[derive(Clone, Copy)]
struct Nearest<'a> {
    value: Expr<'a>,
    too_small: Expr<'a>,
    too_large: Expr<'a>,
}

impl<'a> Nearest<'a> {
    /// `value` compares with the exact result as `ours` does with `exact`.
    fn new(value: Expr<'a>, ours: Expr<'a>, exact: impl Operand<'a>) -> Self {
        let compare = |relation| ours.relates(relation, Subnormals::Keep, exact);
        Self { value, too_small: compare(Relations::LESS), too_large: compare(Relations::GREATER) }
    }

    /// Applies a rounding mode. From zero to infinity, neighbouring floats have consecutive bit
    /// patterns, so a step is an integer addition.
    fn directed(self, rounding: Rounding) -> Expr<'a> {
        let bits = self.value.bits();
        let larger = bits + self.too_small.low(bits.ty.bits());
        let smaller = bits - self.too_large.low(bits.ty.bits());
        let chosen = match rounding {
            Rounding::Nearest => bits,
            Rounding::Zero => smaller,
            Rounding::Down => bits.is_negative().select(larger, smaller),
            Rounding::Up => bits.is_negative().select(smaller, larger),
        };
        chosen.reinterpret(self.value.ty)
    }

    /// The result rounded to odd. Rounding that to a narrower type gives the same as rounding the
    /// exact result once.
    fn odd(self) -> Expr<'a> {
        let inexact = (self.too_small | self.too_large).low(self.value.ty.bits());
        (self.directed(Rounding::Zero).bits() | inexact).reinterpret(self.value.ty)
    }
}

/// Converts a float to a wider type. A value that is already as wide is returned unchanged.
pub fn widen(value: Expr, element: Type, subnormals: Subnormals) -> Expr {
    let ty = value.ty.with_element(element);
    match value.ty.scalar {
        _ if ty.bits() <= value.ty.bits() => value,
        Scalar::Bf16 => {
            let single = (value.bits().low(32) << 16).reinterpret(ty.with_element(Type::F32));
            widen(single, element, subnormals)
        }
        Scalar::F16 => value.apply(Op::Float(FloatOp::Convert, FloatMode::NORMAL), ty),
        _ => value.apply(Op::Float(FloatOp::Convert, FloatMode { subnormals, ..EXACT }), ty),
    }
}

/// Converts an f32 or f64 to a type of at most that width.
pub fn narrow(value: Expr, element: Type, mode: FloatMode) -> Expr {
    let ty = value.ty.with_element(element);
    match (value.ty.bits(), ty.bits(), mode.rounding) {
        _ if ty == value.ty => value,
        (64, 16, _) => narrow(narrow_nearest(value, Type::F32).odd(), element, mode),
        // No f32 subnormal rounds to anything but zero in f16, and bf16 is rounded as an integer.
        (32, _, Rounding::Nearest) => {
            value.apply(Op::Float(FloatOp::Convert, FloatMode::NORMAL), ty)
        }
        (_, _, Rounding::Nearest) => value.apply(Op::Float(FloatOp::Convert, mode), ty),
        _ => narrow_nearest(value, element).directed(mode.rounding),
    }
}

fn narrow_nearest(value: Expr, element: Type) -> Nearest {
    let nearest = narrow(value, element, EXACT);
    Nearest::new(nearest, widen(nearest, value.ty, Subnormals::Keep).abs(), value.abs())
}

pub fn from_integer(value: Expr, sign: Sign, ty: Type, rounding: Rounding) -> Expr {
    let precision = ty.precision().unwrap_or_default();
    let is_plain = rounding == Rounding::Nearest || value.ty.bits() <= precision;
    match ty.scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 if is_plain => value.cast(Cast::ToFloat(sign), ty),
        Scalar::F32 | Scalar::F64 => truncated(value, sign, ty).directed(rounding),
        _ => narrow(truncated(value, sign, Type::F32).odd(), ty, FloatMode { rounding, ..EXACT }),
    }
}

/// An integer without the low bits that the float has no room for.
fn truncated(value: Expr, sign: Sign, ty: Type) -> Nearest {
    let value = value.resize(sign, value.ty.bits().max(32));
    let magnitude = if sign == Sign::Signed { value.magnitude() } else { value };
    let room = value.literal(ty.precision().unwrap_or_default());
    let dropped = super::bits::shift_right(
        value.literal(-1),
        Sign::Unsigned,
        magnitude.unary(IntegerOp::LeadingZeros) + room,
    );
    let mut float = (magnitude & !dropped).cast(Cast::ToFloat(Sign::Unsigned), ty);
    if sign == Sign::Signed {
        float = float.unless(value.is_negative(), float.negate());
    }
    Nearest {
        value: float,
        too_small: (magnitude & dropped).ne(0),
        too_large: value.builder.bool(false),
    }
}

/// An inexact f32 quotient or root is never so close to an f32 that f64 cannot tell them apart.
fn through_f64<'a>(op: FloatOp, operands: &[Expr<'a>], rounding: Rounding) -> Expr<'a> {
    let wide: Vec<_> = operands.iter().map(|&it| widen(it, Type::F64, Subnormals::Keep)).collect();
    let result = wide[0].builder.emit(Op::Float(op, EXACT), &wide, Type::F64);
    narrow(result, Type::F32, FloatMode { rounding, ..EXACT })
}

pub fn scale<'a>(value: Expr<'a>, exponent: Expr<'a>) -> Expr<'a> {
    value.float_binary(FloatOp::Scale, EXACT, exponent)
}

fn exponent(value: Expr) -> Expr {
    value.apply(Op::Float(FloatOp::Exponent, EXACT), Type::I32)
}

pub fn quotient<'a>(a: Expr<'a>, b: Expr<'a>, mode: FloatMode) -> Expr<'a> {
    match mode.rounding {
        Rounding::Nearest => a.float_binary(FloatOp::Div, mode, b),
        rounding if a.ty == Type::F32 => through_f64(FloatOp::Div, &[a, b], rounding),
        rounding => {
            // With all three scaled to about 1, the excess of q * b over a cannot underflow. It is
            // zero or a NaN if an operand is zero or not finite.
            let nearest = a.float_binary(FloatOp::Div, EXACT, b);
            let (a_exponent, b_exponent) = (exponent(a), exponent(b));
            let [q, a, b] =
                [(nearest, b_exponent - a_exponent), (a, -a_exponent), (b, -b_exponent)]
                    .map(|(value, exponent)| scale(value.abs(), exponent));
            Nearest::new(nearest, q.fma(EXACT, b, a.negate()), 0.0).directed(rounding)
        }
    }
}

pub fn square_root(a: Expr, mode: FloatMode) -> Expr {
    match mode.rounding {
        Rounding::Nearest => a.float_unary(FloatOp::Sqrt, mode),
        rounding if a.ty == Type::F32 => through_f64(FloatOp::Sqrt, &[a], rounding),
        rounding => {
            let nearest = a.float_unary(FloatOp::Sqrt, EXACT);
            let half = -exponent(nearest);
            let root = scale(nearest, half);
            let excess = root.fma(EXACT, root, scale(a, half + half).negate());
            Nearest::new(nearest, excess, 0.0).directed(rounding)
        }
    }
}
