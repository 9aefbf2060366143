//! The transcendental instructions: reciprocal, square root, exponential, logarithm, sine and
//! cosine.
//!
//! AMD documents their error bounds, but not their exact results. The emulator truncates `f32` and
//! `f64` results towards zero at the documented precision, so that code which assumes a correctly
//! rounded result fails its tests. A result that needs no rounding stays exact.

use std::f64::consts::TAU;

use super::{Table, float::name};
use crate::{
    float::{Float, Half, ldexp},
    mode::Rounding,
    value::ones,
};

pub(super) fn define(table: &mut Table) {
    roots::<Half>(table);
    roots::<f32>(table);
    roots::<f64>(table);
    transcendentals::<Half>(table);
    transcendentals::<f32>(table);
    table.alias("v_rcp_iflag_f32", "v_rcp_f32");
    table.vector("v_trig_preop_f64", two_over_pi);
}

fn roots<F: Float>(table: &mut Table) {
    table.vector(name::<F>("rcp"), |a: F| {
        // AMD's division sequence is correctly rounded. For a significand of all ones, its Newton
        // iteration gets there only if it starts from the correctly rounded reciprocal.
        let all_ones = a.bits() & F::FRACTION == F::FRACTION && !a.nan();
        flushing(
            a,
            |a| if all_ones { F::nearest(a.widen().recip()) } else { truncated(a, f64::recip) },
        )
    });
    table.vector(name::<F>("rsq"), |a: F| flushing(a, |a| truncated(a, |x| x.sqrt().recip())));
    table.vector(name::<F>("sqrt"), |a: F| flushing(a, |a| truncated(a, f64::sqrt)));
}

fn transcendentals<F: Float>(table: &mut Table) {
    table.vector(name::<F>("exp"), |a: F| flushing(a, |a| truncated(a, f64::exp2)));
    table.vector(name::<F>("log"), |a: F| flushing(a, |a| truncated(a, f64::log2)));
    table.vector(name::<F>("sin"), |a: F| truncated(a, sine));
    table.vector(name::<F>("cos"), |a: F| {
        truncated(a, |revolutions| sine(0.25 - revolutions.abs() % 1.0))
    });
}

/// The `f32` forms flush denormal inputs and results, whatever MODE says.
#[inline(always)]
fn flushing<F: Float>(a: F, function: impl Fn(F) -> F) -> F {
    if F::TYPE.bits() == 32 { function(a.flushed()).flushed() } else { function(a) }
}

/// The documented errors are 0.51 units in the last place for `f16`, 1 for `f32`, 2^29 for `f64`.
#[inline(always)]
fn truncated<F: Float>(a: F, function: impl Fn(f64) -> f64) -> F {
    let exact = function(a.widen());
    let nearest = F::nearest(exact);
    let too_large = nearest.finite() & (nearest.widen().abs() > exact.abs());
    let bits = match F::TYPE.bits() {
        16 => nearest.bits(),
        32 => nearest.bits().wrapping_sub(too_large.into()),
        _ => nearest.bits() & !ones(29),
    };
    F::with_bits(bits).or_nan_of([a])
}

/// The angle is in revolutions, so 1.0 is 2π. Reducing it exactly keeps the zeros exact.
fn sine(revolutions: f64) -> f64 {
    let reduced =
        if revolutions.abs() <= 0.5 { revolutions } else { revolutions - revolutions.round() };
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    (TAU * folded).sin()
}

/// The first 1,201 bits of 2/π.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e, 0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b, 0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d, 0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_0000,
];

/// One 53-bit segment of 2/π, counted from the first bit that matters for reducing `angle`.
fn two_over_pi(angle: f64, segment: u32) -> f64 {
    let skipped = 53 * (segment as i32 & 31) + (angle.exponent() - 1077).max(0);
    let word = |index| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let first = skipped as usize / 64;
    let bits = (word(first) << 64 | word(first + 1)) << (skipped % 64) >> (128 - 53);
    let raised = if angle.exponent() >= 1968 { 128 } else { 0 };
    ldexp(bits as f64, raised - 53 - skipped, Rounding::Zero)
}
