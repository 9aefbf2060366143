//! Tests floating-point arithmetic, rounding and subnormal modes, and conversions. The expected
//! values come from `rustc_apfloat`, a port of LLVM's software floats.

use std::{any::type_name, num::FpCategory};

use half::f16;
use rustc_apfloat::{
    Float, FloatConvert, Round,
    ieee::{Double, Half, Single},
};

use crate::{
    integer::mask,
    support::{hip::kernels, rows::Value},
};

kernels!("float.hip");

const NEAREST: Round = Round::NearestTiesToEven;
const DIRECTED: [(&str, Round); 3] =
    [("up", Round::TowardPositive), ("down", Round::TowardNegative), ("zero", Round::TowardZero)];

pub trait Real: Value + PartialOrd + Into<f64> {
    type Soft: Float;

    fn soft(self) -> Self::Soft;

    fn hard(soft: Self::Soft) -> Self;

    fn nearest(value: f64) -> Self;

    fn name() -> &'static str {
        type_name::<Self>().rsplit(':').next().unwrap()
    }
}

macro_rules! reals {
    ($($T:ident $Soft:ident,)*) => {$(
        impl Real for $T {
            type Soft = $Soft;

            fn soft(self) -> $Soft {
                $Soft::from_bits(self.to_bits().into())
            }

            fn hard(soft: $Soft) -> Self {
                Self::from_bits(soft.to_bits() as _)
            }

            fn nearest(value: f64) -> Self {
                Self::hard(value.soft().convert(&mut false).value)
            }
        }

        #[test]
        fn $T() {
            arithmetic::<$T>();
            directed_rounding::<$T>();
        }
    )*};
}

reals!(f16 Half, f32 Single, f64 Double,);

fn check_soft<T: Real>(kernel: &str, model: impl Fn(T::Soft, T::Soft, T::Soft) -> T::Soft) {
    KERNELS.check(kernel, |a: T, b, c| T::hard(model(a.soft(), b.soft(), c.soft())));
}

fn arithmetic<T: Real>() {
    let named = |operation| format!("{operation}_{}", T::name());
    check_soft::<T>(&named("add"), |a, b, _| (a + b).value);
    check_soft::<T>(&named("subtract"), |a, b, _| (a.abs() - b).value);
    check_soft::<T>(&named("multiply"), |a, b, _| (-a * b).value);
    check_soft::<T>(&named("fma"), |a, b, c| a.mul_add(b, c).value);
    check_soft::<T>(&named("divide"), |a, b, _| (a / b).value);
    check_soft::<T>(&named("clamp"), |a, b, c| (a.max(b).min(c) + T::Soft::ZERO).value);
    let roundings = ["ceil", "floor", "trunc", "rint"].into_iter();
    for (name, round) in roundings.zip(DIRECTED.map(|it| it.1).into_iter().chain([NEAREST])) {
        check_soft::<T>(&named(name), |a, _, _| a.round_to_integral(round).value);
    }
    // A root in f64 has enough digits to round to a narrower type without error.
    KERNELS.check(&named("sqrt"), |a: T, _, _| T::nearest(a.into().sqrt()));
    KERNELS.check(&named("compare"), |a: T, b, c| mask([a < b, a <= c, b == c, !a.gt(&c), a != b]));
    KERNELS.check(&named("classify"), |a: T, _, _| match a.into().classify() {
        FpCategory::Nan => 0u32,
        FpCategory::Infinite => 1,
        FpCategory::Zero => 4,
        _ => 2 + u32::from(a.soft().is_denormal()),
    });
}

fn directed_rounding<T: Real>() {
    for (direction, round) in DIRECTED {
        let named = |operation| format!("{operation}_{}_{direction}", T::name());
        check_soft::<T>(&named("add"), |a, b, _| a.add_r(b, round).value);
        check_soft::<T>(&named("multiply"), |a, b, _| a.mul_r(b, round).value);
        check_soft::<T>(&named("fma"), |a, b, c| a.mul_add_r(b, c, round).value);
    }
}

#[test]
fn the_mode_register_sets_the_rounding() {
    check_soft::<f32>("add_by_register", |a, b, _| a.add_r(b, Round::TowardPositive).value);
}

#[test]
fn denormal_modes() {
    fn check<T: Real>() {
        let flush = |x: T::Soft, keep: bool| {
            if x.is_denormal() && !keep { T::Soft::ZERO.copy_sign(x) } else { x }
        };
        for kept in ["none", "inputs", "results"] {
            check_soft::<T>(&format!("keep_{kept}_{}", T::name()), |a, b, _| {
                let product = flush(a, kept == "inputs") * flush(b, kept == "inputs");
                flush(product.value, kept == "results")
            });
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn conversions() {
    macro_rules! casts {
        ($($From:ident => $($To:ident)*,)*) => {$($(
            let kernel = concat!(stringify!($From), "_to_", stringify!($To));
            KERNELS.check(kernel, |a: $From, _, _| a as $To);
        )*)*};
    }
    macro_rules! truncations {
        ($($To:ident)*) => {$(
            let range = $To::MIN as f64..$To::MAX as f64 + 1.0;
            let model = |a: f64| if range.contains(&a) { a as $To } else { 0 };
            KERNELS.check(concat!("f32_to_", stringify!($To)), |a: f32, _, _| model(a.into()));
            KERNELS.check(concat!("f64_to_", stringify!($To)), |a: f64, _, _| model(a));
        )*};
    }
    casts!(i32 => f32 f64, u32 => f32 f64, i64 => f32 f64, u64 => f32 f64, u8 => f32 f64,);
    casts!(f32 => f64, f64 => f32,);
    truncations!(i32 u32 i64 u64);
    KERNELS.check("f32_to_f16", |a: f32, _, _| f16::nearest(a.into()));
    KERNELS.check("f64_to_f16", |a: f64, _, _| f16::nearest(a));
    KERNELS.check("i16_to_f16", |a: i16, _, _| f16::nearest(a.into()));
    KERNELS.check("f16_to_f32", |a: f16, _, _| a.to_f32());
    KERNELS.check("f16_to_f64", |a: f16, _, _| a.to_f64());
    // The instructions saturate and turn NaN into 0, as Rust's casts do.
    KERNELS.check("saturate_to_i32", |a: f32, _, _| a as i32);
    KERNELS.check("saturate_to_u32", |a: f64, _, _| a as u32);
    for (direction, round) in DIRECTED {
        KERNELS.check(&format!("narrow_{direction}"), |a: f64, _, _| {
            f32::hard(a.soft().convert_r(round, &mut false).value)
        });
    }
}

/// Passes if `found` is at most `ulps` representable values from `expected`. With no
/// allowance, even the sign of zero counts.
pub fn within<T: Real>(ulps: u128, found: T, expected: T) -> Result<(), T> {
    let rank = |x: T::Soft| x.abs().to_bits() as i128 * if x.is_negative() { -1 } else { 1 };
    let [a, b] = [found, expected].map(T::soft);
    let is_near = ulps > 0 && rank(a).abs_diff(rank(b)) <= ulps && !a.is_nan() && !b.is_nan();
    if is_near || found.same(expected) { Ok(()) } else { Err(expected) }
}

/// AMD's RDNA 3 manual gives these 1 ulp, and has them flush denormals whatever the mode.
#[test]
fn approximations_flush_denormals() {
    let flush = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    let check = |name, exact: fn(f64) -> f64| {
        KERNELS.check_that(&format!("approximate_{name}"), |[a, ..]: [f32; 3], found| {
            let expected = flush(exact(flush(a).into()) as f32);
            within(u128::from(expected.is_normal()), found, expected)
        });
    };
    check("rcp", f64::recip);
    check("rsq", |x| x.sqrt().recip());
    check("sqrt", f64::sqrt);
    check("exp2", f64::exp2);
    check("log2", f64::log2);
}

/// The manual allows these an error of 2^29 ulp. The emulator must be inexact too, so that code which
/// relies on an exact result fails here as it would on a card.
#[test]
fn double_approximations_are_rough() {
    let rows: Vec<_> = (3..200).map(|n| [f64::from(n) * 1.1; 3]).collect();
    for (name, power) in [("approximate_rcp_f64", -1.0), ("approximate_rsq_f64", -0.5)] {
        let results = KERNELS.map::<f64, f64>(name, &rows);
        let all_within = |ulps| {
            rows.iter().zip(&results).all(|(row, &it)| within(ulps, it, row[0].powf(power)).is_ok())
        };
        assert!(all_within(1 << 29) && !all_within(1 << 20), "{name} gives {results:?}");
    }
}
