//! `v_div_scale`, `v_div_fmas` and `v_div_fixup`, which turn a Newton iteration into a correctly
//! rounded division.
//!
//! `v_div_scale` scales extreme operands so that no step overflows or loses bits. `v_div_fmas`
//! undoes the scaling in the last step, and `v_div_fixup` handles special values.
//!
//! Taken literally, the pseudocode in AMD's manual does not give a correct division. Comments that
//! start with "Differs" mark where this file departs from it. Each departure is the only reading
//! under which the sequence that AMD's compiler emits is correct.

use super::{Table, float::name};
use crate::{
    float::{Exact, Float, Half, ldexp, scaled_fma},
    mode::Rounding,
    value::Unflushed,
};

pub(super) fn define(table: &mut Table) {
    table.vector("v_div_fixup_f16", fix_up::<Half>);
    steps::<f32>(table, 64, 96, 23);
    steps::<f64>(table, 128, 768, 53);
}

/// Operands are scaled by `2^step`. That is needed when the quotient's exponent is at least `huge`,
/// or the numerator's biased exponent is at most `tiny`, among other cases.
fn steps<F: Float>(table: &mut Table, step: i32, huge: i32, tiny: i32) {
    table.vector(name::<F>("div_scale"), move |a: F, denominator: F, numerator: F| {
        if numerator.magnitude() == 0 || denominator.magnitude() == 0 {
            return (F::with_bits(F::INVALID), false);
        }
        let only = |scaled: F, by| if a.widen() == scaled.widen() { by } else { 0 };
        let quotient = numerator.exponent() - denominator.exponent();
        let denormal_quotient = quotient <= 1 - F::BIAS;
        let denormal_reciprocal = denominator.exponent() >= 2 * F::BIAS - 1;
        let (by, quotient_scaled) = match () {
            _ if quotient >= huge => (only(denominator, step), true),
            _ if denominator.exponent() == 0 => (step, false),
            // Differs: printed as scaling up, which would overflow.
            _ if denormal_reciprocal && denormal_quotient => (only(denominator, -step), true),
            _ if denormal_reciprocal => (-step, false),
            _ if denormal_quotient => (only(numerator, step), true),
            _ if numerator.exponent() <= tiny => (step, false),
            _ => (0, false),
        };
        (if by == 0 { a } else { ldexp(a, by, Rounding::Nearest) }, quotient_scaled)
    });
    table.vector(
        name::<F>("div_fmas"),
        #[inline(always)]
        move |a: Unflushed<F>, b: Unflushed<F>, quotient: Unflushed<F>, scaled: bool, rounding| {
            // Differs: printed as always scaling up, and by half of the step.
            let back = if quotient.0.exponent() >= F::BIAS { step } else { -step };
            scaled_fma(a.0, b.0, quotient.0, if scaled { back } else { 0 }, rounding)
        },
    );
    table.vector(name::<F>("div_fixup"), fix_up::<F>);
}

fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F, rounding: Rounding) -> F {
    let signed =
        |magnitude| F::with_sign(numerator.negative() != denominator.negative(), magnitude);
    // A result far out of range, which the rounding mode decides.
    let extreme = |scale| Exact::of(signed(1)).scaled(scale).round(rounding);
    let (top, bottom) = (numerator.magnitude(), denominator.magnitude());
    let least_exponent = -F::BIAS - F::FRACTION_BITS as i32;
    if numerator.nan() || denominator.nan() || top == bottom && (top == 0 || top == F::INFINITE) {
        F::with_bits(F::INVALID).or_nan_of([numerator, denominator])
    } else if bottom == 0 || top == F::INFINITE {
        signed(F::INFINITE)
    } else if bottom == F::INFINITE || top == 0 {
        signed(0)
    } else if F::TYPE.bits() == 16 {
        signed(quotient.magnitude())
    } else if numerator.exponent() - denominator.exponent() < least_exponent {
        extreme(i32::MIN)
    } else if !quotient.finite() {
        // Differs: printed as a test of the denominator, which is finite by now.
        extreme(i32::MAX)
    } else {
        signed(quotient.magnitude())
    }
}
