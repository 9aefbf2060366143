//! Software floating point with a 128-bit significand. Sums and products are computed precisely
//! enough to be rounded just once, in any rounding mode and to any format.

use super::Float;
use crate::mode::Rounding;

/// `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(crate) struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// `value` must be finite.
    pub(crate) fn of<F: Float>(value: F) -> Exact {
        let leading = u64::from(value.exponent() != 0) << F::FRACTION_BITS;
        Exact {
            negative: value.negative(),
            significand: (value.bits() & F::FRACTION | leading).into(),
            exponent: value.exponent().max(1) - F::BIAS - F::FRACTION_BITS as i32,
        }
    }

    /// The least `n` for which the magnitude, which must not be zero, is below `2^n`.
    pub(crate) fn order(self) -> i32 {
        self.exponent + (u128::BITS - self.significand.leading_zeros()) as i32
    }

    pub(crate) fn scaled(self, by: i32) -> Exact {
        // This much takes any number out of every format's range.
        Exact { exponent: self.exponent + by.clamp(-8192, 8192), ..self }
    }

    /// The factors must come from [`Exact::of`].
    pub(crate) fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Bits that fall off the end are kept as one sticky bit, which is all that rounding needs.
    #[inline(never)]
    pub(crate) fn plus(self, other: Exact, rounding: Rounding) -> Exact {
        let terms = [self, other];
        let order = terms.iter().filter(|term| term.significand != 0).map(|term| term.order());
        let exponent = order.max().unwrap_or(0) - 126;
        let [a, b] = terms.map(|term| {
            let units = term.in_units_of(exponent) as i128;
            if term.negative { -units } else { units }
        });
        let negative = match a + b {
            0 if self.negative == other.negative => self.negative,
            0 => rounding == Rounding::Down,
            sum => sum < 0,
        };
        Exact { negative, significand: (a + b).unsigned_abs(), exponent }
    }

    /// The magnitude over `2^exponent`, made odd if that is inexact.
    fn in_units_of(self, exponent: i32) -> u128 {
        let shift = self.exponent.abs_diff(exponent);
        if self.exponent >= exponent {
            return self.significand.unbounded_shl(shift);
        }
        let kept = self.significand.unbounded_shr(shift);
        kept | u128::from(kept.unbounded_shl(shift) != self.significand)
    }

    #[inline(never)]
    pub(crate) fn round<F: Float>(self, rounding: Rounding) -> F {
        if self.significand == 0 {
            return F::with_sign(self.negative, 0);
        }
        let least_place = 1 - F::BIAS - F::FRACTION_BITS as i32;
        let last_place = (self.order() - 1 - F::FRACTION_BITS as i32).max(least_place);
        let quarters = self.in_units_of(last_place - 2);
        let (units, rest) = (quarters >> 2, quarters & 3);
        let outwards = rounding == if self.negative { Rounding::Down } else { Rounding::Up };
        let nearest = rounding == Rounding::Nearest;
        let carry = if nearest { rest + (units & 1) > 2 } else { outwards && rest != 0 };
        // The leading one, and a carry out of the fraction, both add to the exponent field.
        let exponent = ((last_place - least_place) as u128) << F::FRACTION_BITS;
        let limit = F::INFINITE - u64::from(!nearest && !outwards);
        F::with_sign(self.negative, (exponent + units + u128::from(carry)).min(limit.into()) as u64)
    }
}
