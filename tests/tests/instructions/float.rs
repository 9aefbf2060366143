//! The forms and models of the float arithmetic whose results the PTX manual defines exactly.

use crate::{
    form::{Row, Table},
    model::{Case, Expected},
    rounding::{canonical_nan, exactly, finish, mode, widen},
};
use rustc_apfloat::{Float, ieee::Quad};
use std::cmp::Ordering;

#[rustfmt::skip]
pub const FORMS: &Table = &[("7.2 sm_86", &[
    Row("(add sub mul)[$round][.ftz][.sat].f32", "T = T T", arithmetic),
    Row("(add sub mul)[$round].f64", "T = T T", arithmetic),
    Row("(add sub mul)[.rn][.ftz][.sat](.f16 .f16x2)", "T = T T", arithmetic),
    Row("(fma mad)($round)[.ftz][.sat].f32", "T = T T T", arithmetic),
    Row("fma.f32.sat.ftz(.rn .rz)", "T = T T T", arithmetic),
    Row("(fma mad)($round).f64", "T = T T T", arithmetic),
    Row("fma.rn[.ftz][.sat .relu](.f16 .f16x2)", "T = T T T", arithmetic),
    Row("fma.rn[.relu](.bf16 .bf16x2)", "T = T T T", arithmetic),
    Row("div($round)(.f32 .ftz.f32 .f64)", "T = T T", arithmetic),
    Row("rcp($round)[.ftz](.f32 .f64)", "T = T", arithmetic),
    Row("sqrt($round)(.f32 .ftz.f32 .f64)", "T = T", square_root),
    Row("(abs neg)[.ftz](.f32 .f16 .f16x2)", "T = T", sign),
    Row("(abs neg)(.f64 .bf16 .bf16x2)", "T = T", sign),
    Row("copysign(.f32 .f64)", "T = T T", sign),
    Row("(min max)[.ftz][.NaN][.xorsign.abs](.f32 .f16 .f16x2)", "T = T T", extreme),
    Row("(min max)[.NaN][.xorsign.abs](.bf16 .bf16x2)", "T = T T", extreme),
    Row("(min max).f64", "T = T T", extreme),
])];

#[rustfmt::skip]
pub const LATER_FORMS: &Table = &[
    ("7.8 sm_90", &[Row("(add sub mul)[.rn](.bf16 .bf16x2)", "T = T T", arithmetic)]),
    ("8.8 sm_100", &[
        Row("(add sub mul)[$round][.ftz].f32x2", "T = T T", arithmetic),
        Row("fma($round)[.ftz].f32x2", "T = T T T", arithmetic),
        Row("(add sub)[$round][.sat].f32(.f16 .bf16)", "T = U T", arithmetic),
        Row("fma($round)[.sat].f32(.f16 .bf16)", "T = U U T", arithmetic),
        Row("(min max)[.ftz][.NaN][.abs].f32", "T = T T T", extreme),
    ]),
];

/// A `.ftz` form. With it in a kernel, the compiler considers the mode that flushes subnormals.
pub const FLUSHING: Row = Row("mul.rn.ftz.f32", "T = T T", arithmetic);

fn arithmetic(case: &Case) -> Expected {
    let source = |index| widen(case.float(index));
    let (a, last) = (source(0), source(case.sources.len() - 1));
    let exact = exactly(mode(case), |mode| match case.opcode() {
        "add" => a.add_r(last, mode),
        "sub" => a.sub_r(last, mode),
        "mul" => a.mul_r(last, mode),
        "div" => a.div_r(last, mode),
        "rcp" => widen(1.0).div_r(a, mode),
        // The product of two doubles fits a quad.
        _ => (a * source(1)).value.add_r(last, mode),
    });
    finish(case, exact, true)
}

/// The host's root is correctly rounded; its square tells on which side the true one lies.
fn square_root(case: &Case) -> Expected {
    let root = widen(case.float(0).sqrt());
    let exact: Quad = match (root * root).value.partial_cmp(&widen(case.float(0))) {
        Some(Ordering::Less) => root.next_up().value,
        Some(Ordering::Greater) => root.next_down().value,
        _ => root,
    };
    finish(case, exact, true)
}

fn sign(case: &Case) -> Expected {
    let number = match case.opcode() {
        "abs" => case.float(0).abs(),
        "neg" => -case.float(0),
        _ => case.float(1).copysign(case.float(0)),
    };
    finish(case, widen(number), true)
}

fn extreme(case: &Case) -> Expected {
    let all = (0..case.sources.len()).map(|source| case.float(source));
    if case.has("NaN") && all.clone().any(f64::is_nan) {
        return canonical_nan(case.format());
    }
    let negative = all.clone().filter(|number| number.is_sign_negative()).count() == 1;
    let numbers = all.filter(|number| !number.is_nan());
    let numbers = numbers.map(|number| if case.has("abs") { number.abs() } else { number });
    let chosen = match case.opcode() {
        "min" => numbers.min_by(f64::total_cmp),
        _ => numbers.max_by(f64::total_cmp),
    };
    let chosen = chosen.unwrap_or(f64::NAN);
    finish(case, widen(if case.has("xorsign") && negative { -chosen } else { chosen }), true)
}
