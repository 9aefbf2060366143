//! Vector float instructions whose results are fully specified: add, multiply, FMA, minimum,
//! maximum, rounding and exponent handling. The inexact ones are in `approximate.rs`.

use super::Table;
use crate::{
    float::{Exact, Float, Half, add, fma, ldexp, maximum, minimum, multiply, subtract},
    mode::{Mode, Rounding},
    value::Value,
};

pub(super) fn define(table: &mut Table) {
    every_width::<Half, i16>(table);
    every_width::<f32, i32>(table);
    every_width::<f64, i32>(table);
    narrow::<Half>(table);
    narrow::<f32>(table);
    // Zero times anything is zero, even times infinity or a NaN.
    table.vector("v_mul_dx9_zero_f32", |a: f32, b: f32, rounding| {
        if a == 0.0 || b == 0.0 { 0.0 } else { multiply(a, b, rounding) }
    });
    table.vector("v_fma_dx9_zero_f32", |a: f32, b: f32, c: f32, rounding| {
        if a == 0.0 || b == 0.0 { c } else { fma(a, b, c, rounding) }
    });
    table.alias("v_fmac_dx9_zero_f32", "v_fma_dx9_zero_f32");
    table.alias("v_fmac_f64", "v_fma_f64");
}

pub(super) fn name<F: Float>(stem: &str) -> String {
    format!("v_{stem}_f{}", F::TYPE.bits())
}

fn every_width<F: Float, Exponent: Value + Into<i32>>(table: &mut Table) {
    let name = name::<F>;
    table.vector(name("add"), add::<F>);
    table.vector(name("mul"), multiply::<F>);
    table.vector(name("fma"), fma::<F>);
    table.vector(name("min"), minimum::<F>);
    table.vector(name("max"), maximum::<F>);
    table.vector(name("minimum"), |a: F, b, mode| unless_nan(minimum(a, b, mode), [a, b]));
    table.vector(name("maximum"), |a: F, b, mode| unless_nan(maximum(a, b, mode), [a, b]));
    table.vector(name("floor"), |a: F| whole(a, f64::floor));
    table.vector(name("ceil"), |a: F| whole(a, f64::ceil));
    table.vector(name("trunc"), |a: F| whole(a, f64::trunc));
    table.vector(name("rndne"), |a: F| whole(a, f64::round_ties_even));
    table.vector(name("fract"), fraction::<F>);
    table.vector(name("ldexp"), |a: F, by: Exponent, rounding| ldexp(a, by.into(), rounding));
    table.vector(name("frexp_mant"), |a: F| ldexp(a, -order(a), Rounding::Nearest));
    let stem = format!("frexp_exp_i{}", Exponent::TYPE.bits());
    table.vector(name(&stem), |a: F| Exponent::with_bits(order(a).bits()));
}

/// The instructions that `f64` lacks.
fn narrow<F: Float>(table: &mut Table) {
    let name = name::<F>;
    table.vector(name("sub"), subtract::<F>);
    table.vector(name("subrev"), |a: F, b: F, rounding| subtract(b, a, rounding));
    // LLVM prints the constant of `fmamk` and `fmaak` where `fma` has that operand.
    for stem in ["fmac", "fmamk", "fmaak"] {
        table.alias(name(stem), &name("fma"));
    }
    // `mad` is not fused. It rounds twice, and flushes denormals whatever MODE says.
    table.vector(name("mad"), |a: F, b: F, c: F, rounding| {
        add(multiply(a.flushed(), b.flushed(), rounding).flushed(), c.flushed(), rounding).flushed()
    });
    for stem in ["mac", "madmk", "madak"] {
        table.alias(name(stem), &name("mad"));
    }
    table.vector(name("minimum3"), |a: F, b, c, mode| {
        unless_nan(minimum(minimum(a, b, mode), c, mode), [a, b, c])
    });
    table.vector(name("maximum3"), |a: F, b, c, mode| {
        unless_nan(maximum(maximum(a, b, mode), c, mode), [a, b, c])
    });
    table.vector(name("min3"), |a: F, b, c, mode| minimum(minimum(a, b, mode), c, mode));
    table.vector(name("max3"), |a: F, b, c, mode| maximum(maximum(a, b, mode), c, mode));
    table.vector(name("minmax"), |a: F, b, c, mode| maximum(minimum(a, b, mode), c, mode));
    table.vector(name("maxmin"), |a: F, b, c, mode| minimum(maximum(a, b, mode), c, mode));
    table.vector(name("med3"), median::<F>);
}

fn unless_nan<F: Float, const COUNT: usize>(result: F, operands: [F; COUNT]) -> F {
    if operands.iter().any(|it| it.nan()) {
        F::with_bits(F::INVALID).or_nan_of(operands)
    } else {
        result
    }
}

#[inline(always)]
fn whole<F: Float>(a: F, round: impl Fn(f64) -> f64) -> F {
    F::nearest(round(a.widen())).or_nan_of([a])
}

/// Stays below one, where the subtraction alone could round up to it.
fn fraction<F: Float>(a: F, rounding: Rounding) -> F {
    let fraction = subtract(a, whole(a, f64::floor), rounding);
    if fraction.widen() == 1.0 { F::with_bits(fraction.bits() - 1) } else { fraction }
}

/// The exponent that goes with a significand in [0.5, 1).
fn order<F: Float>(a: F) -> i32 {
    if a.finite() && a.magnitude() != 0 { Exact::of(a).order() } else { 0 }
}

fn median<F: Float>(a: F, b: F, c: F, mode: Mode) -> F {
    let greatest = maximum(maximum(a, b, mode), c, mode).widen();
    if a.nan() || b.nan() || c.nan() {
        minimum(minimum(a, b, mode), c, mode)
    } else if greatest == a.widen() {
        maximum(b, c, mode)
    } else {
        maximum(a, if greatest == b.widen() { c } else { b }, mode)
    }
}
