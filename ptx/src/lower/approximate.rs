//! The `.approx` float instructions, such as `rcp`, `ex2` and `sin`.
//!
//! The hardware's approximations flush f32 subnormals. So for an instruction without `.ftz`, the
//! operand is scaled to keep both it and the result in the normal range.

use ptx_parser::tree::Modifier;

use super::{float::canonical_nan, rounding, site::Site};
use crate::ir::{Approximation::*, *};

/// Takes every f32 subnormal into the normal range.
const SCALE: f64 = (1 << 24) as f64;
const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

pub fn function(site: &Site, function: Approximation) {
    site.ignore(&[Modifier::Approx]);
    let flushes = site.has(Modifier::Ftz);
    match site.ty(0).scalar {
        Scalar::F64 if flushes => site.write(0, upper_word(site.read_float(1), function)),
        Scalar::F64 => {
            let root = site.read(1).float_unary(FloatOp::Sqrt, FloatMode::EXACT);
            site.write(0, root.literal(1.0).float_binary(FloatOp::Div, FloatMode::EXACT, root));
        }
        // What is subnormal in f32 is far too small for f16.
        Scalar::F16 => in_f32(site, |x| x.approximate(function)),
        // Only these two instructions accept subnormals when the hardware's mode keeps them, so
        // they need explicit flushes.
        _ if flushes && matches!(function, Sin | Cos) => {
            site.write_float(site.read_float(1).approximate(function));
        }
        _ if flushes => in_f32(site, |x| x.approximate(function)),
        _ => in_f32(site, |x| with_subnormals(x, function)),
    }
}

/// Computes each element in f32, and rounds it to the instruction's type.
fn in_f32<'a>(site: &Site<'a>, function: impl Fn(Expr<'a>) -> Expr<'a>) {
    let operand = rounding::widen(site.read(1), Type::F32, Subnormals::Either);
    let result = site.builder.vector(&operand.elements().map(function).collect::<Vec<_>>());
    site.write(0, rounding::narrow(result, site.ty(0), FloatMode::NORMAL));
}

fn times<'a>(x: Expr<'a>, factor: impl Operand<'a>) -> Expr<'a> {
    x.float_binary(FloatOp::Mul, FloatMode::EXACT, factor)
}

fn is_below<'a>(x: Expr<'a>, limit: f64) -> Expr<'a> {
    x.relates(Relations::LESS, Subnormals::Either, limit)
}

fn with_subnormals(x: Expr, function: Approximation) -> Expr {
    let tiny = is_below(x.abs(), SMALLEST_NORMAL);
    let if_tiny = |value: f64, otherwise: f64| tiny.select(x.literal(value), otherwise);
    let scaled = || times(x, if_tiny(SCALE, 1.0)).approximate(function);
    match function {
        Sqrt => times(scaled(), if_tiny(1.0 / SCALE.sqrt(), 1.0)),
        ReciprocalSqrt => times(scaled(), if_tiny(SCALE.sqrt(), 1.0)),
        Log2 => scaled().float_binary(FloatOp::Sub, FloatMode::EXACT, if_tiny(SCALE.log2(), 0.0)),
        Reciprocal => {
            let factor =
                is_below(x.abs(), 0.5 / SMALLEST_NORMAL).select(if_tiny(SCALE, 1.0), 1.0 / SCALE);
            times(times(x, factor).approximate(function), factor)
        }
        Exp2 => {
            let low = is_below(x, SMALLEST_NORMAL.log2());
            let raised = x.float_binary(
                FloatOp::Add,
                FloatMode::EXACT,
                low.select(x.literal(SCALE.log2()), 0.0),
            );
            times(raised.approximate(function), low.select(x.literal(1.0 / SCALE), 1.0))
        }
        // These need no scaling, because the manual bounds only their absolute error.
        Sin | Cos => x.approximate(function),
    }
}

/// `div.approx`, which is defined as `a * (1 / b)`, and as zero where that reciprocal is subnormal.
pub fn quotient<'a>(a: Expr<'a>, b: Expr<'a>, subnormals: Subnormals) -> Expr<'a> {
    match subnormals {
        Subnormals::Either => {
            a.float_binary(FloatOp::Mul, FloatMode::NORMAL, b.approximate(Reciprocal))
        }
        Subnormals::Keep => {
            let factor = is_below(b.abs(), SMALLEST_NORMAL).select(b.literal(SCALE), 1.0);
            times(times(a, factor), times(b, factor).approximate(Reciprocal))
        }
    }
}

/// The `.approx.ftz.f64` forms read and write only the upper 32 bits.
fn upper_word(x: Expr, function: Approximation) -> Expr {
    let truncate = |x| (Expr::bits(x) & (u64::MAX << 32)).reinterpret(Type::F64);
    let result = truncate(x).approximate(function).flush();
    truncate(result.unless(result.is(Classes::NAN), canonical_nan(x)))
}

pub fn tanh(site: &Site) {
    site.ignore(&[Modifier::Approx]);
    in_f32(site, |x| {
        let mode = FloatMode::NORMAL;
        let power = x.abs().float_binary(FloatOp::Mul, mode, 2.0 * std::f64::consts::LOG2_E);
        let sum = power.approximate(Exp2).float_binary(FloatOp::Add, mode, 1.0);
        let magnitude = sum.approximate(Reciprocal).fma(mode, -2.0, 1.0);
        // Near zero that formula cancels, and x itself is within 2^-15.
        magnitude.copy_sign(x).unless(is_below(x.abs(), 1.0 / 128.0), x)
    });
}
