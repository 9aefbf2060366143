//! IEEE 754 arithmetic on `f16`, `f32` and `f64` in every rounding mode, with AMD's rules for which
//! NaN results.
//!
//! Rounding to nearest uses the host's arithmetic, written without branches so that loops over
//! lanes vectorise. The other rounding modes are computed in software by [`Exact`].

mod exact;
#[cfg(target_arch = "x86_64")]
pub(crate) mod host;

pub(crate) use exact::Exact;

use crate::{
    mode::{Mode, Rounding},
    value::Value,
};

#[derive(Clone, Copy)]
pub(crate) struct Half(pub(crate) u16);

pub(crate) trait Float: Value {
    const FRACTION_BITS: u32;
    const SIGN: u64 = 1 << (Self::TYPE.bits() - 1);
    const FRACTION: u64 = (1 << Self::FRACTION_BITS) - 1;
    const INFINITE: u64 = Self::SIGN - 1 - Self::FRACTION;
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    /// The NaN that an invalid operation makes.
    const INVALID: u64 = Self::SIGN | Self::INFINITE | Self::QUIET;
    const BIAS: i32 = (Self::INFINITE >> (Self::FRACTION_BITS + 1)) as i32;

    /// Converts to `f64`, which is exact except for a NaN's payload.
    fn widen(self) -> f64;
    fn nearest(value: f64) -> Self;
    fn nearest_fma(a: Self, b: Self, c: Self) -> Self;

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    #[inline(always)]
    fn negative(self) -> bool {
        self.bits() & Self::SIGN != 0
    }

    /// The exponent field, with its bias.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn nan(self) -> bool {
        self.widen().is_nan()
    }

    #[inline(always)]
    fn finite(self) -> bool {
        self.magnitude() < Self::INFINITE
    }

    #[inline(always)]
    fn signalling(self) -> bool {
        self.nan() & (self.bits() & Self::QUIET == 0)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::with_bits(self.bits() | Self::QUIET)
    }

    #[inline(always)]
    fn with_sign(negative: bool, magnitude: u64) -> Self {
        Self::with_bits(magnitude | if negative { Self::SIGN } else { 0 })
    }

    #[inline(always)]
    fn flushed(self) -> Self {
        let denormal = self.bits() & Self::INFINITE == 0;
        if denormal { Self::with_bits(self.bits() & Self::SIGN) } else { self }
    }

    /// If this result is a NaN, it becomes the first NaN of `inputs`, quieted, or `INVALID`.
    #[inline(always)]
    fn or_nan_of<const N: usize>(self, inputs: [Self; N]) -> Self {
        let mut nan = Self::with_bits(Self::INVALID);
        for index in (0..N).rev() {
            nan = if inputs[index].nan() { inputs[index] } else { nan };
        }
        if self.nan() { nan.quieted() } else { self }
    }
}

macro_rules! native {
    ($($float:ident)*) => {$(
        impl Float for $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn nearest_fma(a: Self, b: Self, c: Self) -> Self {
                a.mul_add(b, c)
            }
        }
    )*};
}

native!(f32 f64);

/// The `half` crate's conversions do not vectorise, and round twice on the way from `f64`.
impl Float for Half {
    const FRACTION_BITS: u32 = 10;

    #[inline(always)]
    fn widen(self) -> f64 {
        let magnitude = u32::from(self.0 & 0x7fff);
        let rebias = if magnitude >= 0x7c00 { 255 - 31 } else { 127 - 15 };
        let normal = (magnitude << 13).wrapping_add(rebias << 23);
        let denormal = (magnitude as i32 as f32 / (1 << 24) as f32).to_bits();
        let sign = u32::from(self.0 & 0x8000) << 16;
        f32::from_bits(sign | if magnitude < 0x400 { denormal } else { normal }).into()
    }

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        const LEAST_NORMAL: i32 = f64::BIAS - 14;
        let magnitude = if value.abs() < 65536.0 { value.abs() } else { 65536.0 };
        let exponent = magnitude.exponent().max(LEAST_NORMAL);
        // Adding a large power of two, whose last place equals the result's, makes the host round.
        let rounder = (exponent as u64 + 42) << 52;
        let units = (magnitude + f64::from_bits(rounder)).to_bits().wrapping_sub(rounder);
        let bits = (((exponent - LEAST_NORMAL) as u64) << 10).wrapping_add(units);
        Self::with_sign(value.negative(), if value.is_nan() { Self::INVALID } else { bits })
    }

    /// Where the sum is inexact as an `f64`, it is too close to `c` for that to matter.
    #[inline(always)]
    fn nearest_fma(a: Self, b: Self, c: Self) -> Self {
        Self::nearest(a.widen() * b.widen() + c.widen())
    }
}

#[inline(always)]
pub(crate) fn add<F: Float>(a: F, b: F, rounding: Rounding) -> F {
    if rounding != Rounding::Nearest && a.finite() && b.finite() {
        return Exact::of(a).plus(Exact::of(b), rounding).round(rounding);
    }
    F::nearest(a.widen() + b.widen()).or_nan_of([a, b])
}

#[inline(always)]
pub(crate) fn subtract<F: Float>(a: F, b: F, rounding: Rounding) -> F {
    add(a, F::with_bits(b.bits() ^ F::SIGN), rounding)
}

#[inline(always)]
pub(crate) fn multiply<F: Float>(a: F, b: F, rounding: Rounding) -> F {
    if rounding != Rounding::Nearest && a.finite() && b.finite() {
        return Exact::of(a).times(Exact::of(b)).round(rounding);
    }
    F::nearest(a.widen() * b.widen()).or_nan_of([a, b])
}

#[inline(always)]
pub(crate) fn fma<F: Float>(a: F, b: F, c: F, rounding: Rounding) -> F {
    scaled_fma(a, b, c, 0, rounding)
}

/// `(a * b + c) * 2^scale`, rounded once.
#[inline(always)]
pub(crate) fn scaled_fma<F: Float>(a: F, b: F, c: F, scale: i32, rounding: Rounding) -> F {
    if (rounding != Rounding::Nearest || scale != 0) && a.finite() && b.finite() && c.finite() {
        let product = Exact::of(a).times(Exact::of(b));
        return product.plus(Exact::of(c), rounding).scaled(scale).round(rounding);
    }
    F::nearest_fma(a, b, c).or_nan_of([a, b, c])
}

#[inline(always)]
pub(crate) fn ldexp<F: Float>(a: F, scale: i32, rounding: Rounding) -> F {
    if (rounding != Rounding::Nearest || F::TYPE.bits() == 64) && a.finite() {
        return Exact::of(a).scaled(scale).round(rounding);
    }
    let factor = f64::from_bits(((scale.clamp(-400, 400) + f64::BIAS) as u64) << 52);
    F::nearest(a.widen() * factor).or_nan_of([a])
}

/// A NaN keeps its sign and the leading bits of its payload.
#[inline(always)]
pub(crate) fn convert<From: Float, To: Float>(a: From, rounding: Rounding) -> To {
    if rounding != Rounding::Nearest && a.finite() {
        return Exact::of(a).round(rounding);
    }
    let payload = a.bits() << (64 - From::FRACTION_BITS) >> (64 - To::FRACTION_BITS);
    let nan = To::with_sign(a.negative(), To::INFINITE | To::QUIET | payload);
    if a.nan() { nan } else { To::nearest(a.widen()) }
}

#[inline(always)]
pub(crate) fn minimum<F: Float>(a: F, b: F, mode: Mode) -> F {
    choose(a, b, rank(a) < rank(b), mode.ieee())
}

#[inline(always)]
pub(crate) fn maximum<F: Float>(a: F, b: F, mode: Mode) -> F {
    choose(a, b, rank(a) > rank(b), mode.ieee())
}

/// Orders the numbers, with -0 below +0.
#[inline(always)]
pub(crate) fn rank<F: Float>(a: F) -> i64 {
    if a.negative() { !(a.magnitude() as i64) } else { a.magnitude() as i64 }
}

/// Returns `a` if `preferred` is set, and otherwise `b`. A number is chosen over a NaN, except that
/// with `signals` a signalling NaN is returned, quieted.
#[inline(always)]
pub(crate) fn choose<F: Float>(a: F, b: F, preferred: bool, signals: bool) -> F {
    let number = if b.nan() | (preferred & !a.nan()) { a } else { b };
    let signal = if a.signalling() { a } else { b };
    if signals & signal.signalling() { signal.quieted() } else { number }
}
