//! The forms of the `.approx` instructions. Their models allow the error that the PTX manual
//! allows.

use crate::{
    form::{Row, Table},
    model::{Case, Expected},
    rounding::{finish, nearest, widen},
    types::{BF16, F16, F32, F64, power},
};
use std::f64::consts::PI;

#[rustfmt::skip]
pub const FORMS: &Table = &[("7.0 sm_75", &[
    Row("div(.approx .full)[.ftz].f32", "T = T T", divide),
    Row("(rcp sqrt rsqrt sin cos lg2 ex2).approx[.ftz].f32", "T = T", function),
    Row("(tanh.approx.f32 rsqrt.approx.f64)", "T = T", function),
    Row("(tanh ex2).approx(.f16 .f16x2)", "T = T", function),
    Row("(rcp rsqrt).approx.ftz.f64", "T = T", upper_word),
])];

pub const LATER_FORMS: &Table =
    &[("7.8 sm_90", &[Row("(tanh.approx ex2.approx.ftz)(.bf16 .bf16x2)", "T = T", function)])];

enum Bound {
    /// Units in the last place, from the correctly rounded result.
    Units(f64),
    /// The error's logarithm to base two.
    Relative(f64),
    Absolute(f64),
}
use Bound::*;

/// Zeros, infinities and NaNs have exact results.
fn special(number: f64) -> bool {
    number == 0.0 || !number.is_finite()
}

fn within(case: &Case, exact: f64, bound: Bound) -> Expected {
    if !exact.is_finite() || (0..case.sources.len()).any(|source| special(case.float(source))) {
        return finish(case, widen(exact), true);
    }
    let format = case.format();
    let step = |code| format.magnitude(code + 1) - format.magnitude(code);
    let rounded = format.decode(nearest(exact, format));
    let (centre, error) = match bound {
        Units(units) => {
            let centre = if rounded.is_finite() { rounded } else { exact };
            (centre, units * step(format.code_below(centre.abs())))
        }
        // No result can be finer than the subnormals are.
        Relative(error) => (exact, (exact.abs() * error.exp2()).max(step(0))),
        Absolute(error) => (exact, error.exp2()),
    };
    let [low, high] = [centre - error, centre + error].map(|end| match end {
        _ if end.abs() > format.magnitude(format.largest()) => f64::INFINITY.copysign(end),
        _ if case.has("ftz") => format.flush(end),
        _ => end,
    });
    if low == 0.0 && high == 0.0 {
        return Expected::Bits(nearest(0f64.copysign(exact), format));
    }
    Expected::Between { low, high, zeros: 0 }
}

fn divide(case: &Case) -> Expected {
    let (a, b) = (case.float(0), case.float(1));
    match b.abs() {
        _ if case.has("full") || special(b) => within(case, a / b, Units(2.0)),
        size if size < power(-126) => Expected::Unspecified,
        size if size > power(126) => finish(case, widen(a * 0f64.copysign(b)), true),
        _ => within(case, a / b, Units(2.0)),
    }
}

fn function(case: &Case) -> Expected {
    let a = case.float(0);
    let wave = if a.abs() <= 2.0 * PI { Absolute(-20.5) } else { Absolute(-14.7) };
    let (exact, bound) = match (case.opcode(), case.format()) {
        ("rcp", _) => (a.recip(), Units(1.0)),
        ("sqrt", _) => (a.sqrt(), Relative(-23.0)),
        ("rsqrt", F32) => (a.sqrt().recip(), Relative(-22.9)),
        // The manual has no bound. CUDA's `rsqrt` has one unit, and the host's answer one more.
        ("rsqrt", F64) => (a.sqrt().recip(), Units(2.0)),
        ("sin" | "cos", _) if a.is_finite() && a.abs() > 100.0 * PI => {
            return Expected::Unspecified;
        }
        ("sin", _) => (a.sin(), wave),
        ("cos", _) => (a.cos(), wave),
        ("lg2", _) if 0.5 < a && a < 2.0 => (a.log2(), Absolute(-22.0)),
        ("lg2", _) => (a.log2(), Relative(-22.0)),
        ("ex2", F16) => (a.exp2(), Relative(-9.9)),
        ("ex2", BF16) => (a.exp2(), Relative(-7.0)),
        ("ex2", _) => (a.exp2(), Units(2.0)),
        (_, F16) => (a.tanh(), Absolute(-10.987)),
        (_, BF16) => (a.tanh(), Absolute(-8.0)),
        _ => (a.tanh(), Relative(-11.0)),
    };
    within(case, exact, bound)
}

/// These read and write only the upper word, which has 20 bits of fraction. The manual gives no
/// bound, so we allow two units of that word.
fn upper_word(case: &Case) -> Expected {
    let a = F64.flush(f64::from_bits(case.bits(0) >> 32 << 32));
    let exact = if case.opcode() == "rcp" { a.recip() } else { a.sqrt().recip() };
    let [one, other] = [-1.0, 1.0].map(|side| F64.flush(exact * (1.0 + side * power(-19))));
    match exact {
        _ if a.is_nan() => Expected::Bits(0x7fff_ffff << 32),
        _ if exact.is_nan() => Expected::Nan,
        _ if one == other => Expected::Bits(one.to_bits()),
        _ => Expected::Between { low: one.min(other), high: one.max(other), zeros: 32 },
    }
}
