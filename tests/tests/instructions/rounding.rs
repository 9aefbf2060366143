//! Rounding for the float models. A model computes in quadruple precision, and this file rounds the
//! result to the instruction's format as IEEE 754 requires.

use crate::{
    model::{Case, Expected},
    types::{BF16, F16, F32, F64, Format},
};
use rustc_apfloat::{
    Float, FloatConvert, Round, Status, StatusAnd,
    ieee::{BFloat, Double, Half, Quad, Single},
};

pub fn mode(case: &Case) -> Round {
    let word = case.form.words[0][1..].iter().find_map(|word| match word.as_str() {
        "rz" | "rzi" => Some(Round::TowardZero),
        "rm" | "rmi" => Some(Round::TowardNegative),
        "rp" | "rpi" => Some(Round::TowardPositive),
        "rna" => Some(Round::NearestTiesToAway),
        _ => None,
    });
    word.unwrap_or(Round::NearestTiesToEven)
}

pub fn widen(number: f64) -> Quad {
    Double::from_bits(number.to_bits().into()).convert(&mut false).value
}

/// Runs an operation so that its result can be rounded again without error: an inexact result
/// is cut short and made odd. An exact one follows `mode`, which decides the sign of a zero.
pub fn exactly(mode: Round, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Quad {
    let cut = operation(Round::TowardZero);
    match cut.status.contains(Status::INEXACT) {
        true => Quad::from_bits(cut.value.to_bits() | 1),
        false => operation(mode).value,
    }
}

pub fn round(number: Quad, format: Format, mode: Round) -> u64 {
    fn to<F: Float>(number: Quad, mode: Round) -> u64
    where
        Quad: FloatConvert<F>,
    {
        number.convert_r(mode, &mut false).value.to_bits() as u64
    }
    match format {
        F16 => to::<Half>(number, mode),
        BF16 => to::<BFloat>(number, mode),
        F32 => to::<Single>(number, mode),
        F64 => to::<Double>(number, mode),
        _ => unreachable!("narrower formats round by search"),
    }
}

pub fn nearest(number: f64, format: Format) -> u64 {
    round(widen(number), format, Round::NearestTiesToEven)
}

/// The canonical NaN is all ones but for the sign.
pub fn canonical_nan(format: Format) -> Expected {
    Expected::Bits(format.sign() - 1)
}

/// Rounds a result, and applies `.sat`, `.relu` and, if `flushes`, `.ftz`.
pub fn finish(case: &Case, number: Quad, flushes: bool) -> Expected {
    let format = case.format();
    let bits = round(number, format, mode(case));
    let rounded = format.decode(bits);
    let (saturates, rectifies) = (case.has("sat"), case.has("relu"));
    Expected::Bits(match rounded {
        _ if number.is_nan() && rectifies => return canonical_nan(format),
        _ if number.is_nan() && !saturates => return Expected::Nan,
        _ if number.is_nan() || number.is_negative() && (saturates || rectifies) => 0,
        1.0.. if saturates => nearest(1.0, format),
        _ if flushes && case.has("ftz") && format.flush(rounded) == 0.0 => bits & format.sign(),
        _ => bits,
    })
}
