//! Tests AMD's device math library against the host's. Its functions depend on the exact behaviour
//! of many instructions, so they reveal mistakes that tests of single instructions miss.

use crate::{
    float::{Real, within},
    support::hip::kernels,
};

kernels!("math.hip");

/// Each function, the error in ulps that OpenCL allows it, and the host's version.
type Function = (&'static str, u128, fn(f64, f64) -> f64);

const FUNCTIONS: [Function; 18] = [
    ("sin", 4, |a, _| a.sin()),
    ("cos", 4, |a, _| a.cos()),
    ("tan", 5, |a, _| a.tan()),
    ("asin", 4, |a, _| a.asin()),
    ("atan2", 6, f64::atan2),
    ("sinh", 4, |a, _| a.sinh()),
    ("tanh", 5, |a, _| a.tanh()),
    ("exp", 3, |a, _| a.exp()),
    ("exp2", 3, |a, _| a.exp2()),
    ("expm1", 3, |a, _| a.exp_m1()),
    ("log", 3, |a, _| a.ln()),
    ("log1p", 2, |a, _| a.ln_1p()),
    ("log10", 3, |a, _| a.log10()),
    ("pow", 16, f64::powf),
    ("cbrt", 2, |a, _| a.cbrt()),
    ("hypot", 4, f64::hypot),
    ("fmod", 0, |a, b| a % b),
    ("round", 0, |a, _| a.round()),
];

fn library<T: Real>() {
    for (name, ulps, model) in FUNCTIONS {
        KERNELS.check_that(&format!("{name}_{}", T::name()), |[a, b, _]: [T; 3], found: T| {
            within(ulps, found, T::nearest(model(a.into(), b.into())))
        });
    }
}

#[test]
fn single_precision() {
    library::<f32>();
}

#[test]
fn double_precision() {
    library::<f64>();
}
