//! Conversions to and from the number formats of 8 bits and fewer, such as `e4m3`. PTX converts
//! these in pairs, and has no scalar arithmetic for them.

use ptx_parser::tree::{self, Modifier};

use super::{convert::saturate, float::canonical_nan, rounding, site::Site};
use crate::ir::*;

#[derive(Clone, Copy)]
pub enum Pair {
    Floats(Minifloat),
    /// `ue8m0`: f32's exponent alone. Zero stands for 2^-127, and all ones for a NaN.
    Exponents,
    /// `s2f6`: signed 64ths.
    Fixed,
}

const BYTES: Type = Type::I8.times(2);
const SINGLES: Type = Type::F32.times(2);
/// The bits of 2^-127, a subnormal f32.
const LEAST_POWER: u32 = 1 << 22;

impl Pair {
    pub fn of(ty: tree::Type) -> Option<Self> {
        let (exponent_bits, fraction_bits, largest) = match ty {
            tree::Type::E5m2x2 => (5, 2, 0x7b),
            tree::Type::E4m3x2 => (4, 3, 0x7e),
            tree::Type::E3m2x2 => (3, 2, 0x1f),
            tree::Type::E2m3x2 => (2, 3, 0x1f),
            tree::Type::E2m1x2 => (2, 1, 0x07),
            tree::Type::Ue8m0x2 => return Some(Self::Exponents),
            tree::Type::S2f6x2 => return Some(Self::Fixed),
            _ => return None,
        };
        let stride = ty.bits() / 2;
        Some(Self::Floats(Minifloat { exponent_bits, fraction_bits, largest, stride }))
    }

    /// Converts a pair to two floats, exactly.
    pub fn decode(self, pair: Expr) -> Expr {
        match self {
            Self::Floats(format) => format.decode(pair),
            Self::Exponents => {
                let codes = pair.reinterpret(BYTES).low(32);
                let powers = (codes << 23).max(Sign::Unsigned, LEAST_POWER).reinterpret(SINGLES);
                powers.unless(codes.eq(0xff), canonical_nan(powers))
            }
            Self::Fixed => {
                let steps = pair.reinterpret(BYTES).cast(Cast::ToFloat(Sign::Signed), SINGLES);
                steps.float_binary(FloatOp::Mul, FloatMode::NORMAL, 1.0 / 64.0)
            }
        }
    }

    /// Converts two f32 to a pair. Only the format of exponents may be used without `.satfinite`.
    pub fn encode<'a>(self, site: &Site<'a>, values: Expr<'a>, rounding: Rounding) -> Expr<'a> {
        let (saturates, is_nan) = (site.has(Modifier::Satfinite), values.is(Classes::NAN));
        match self {
            Self::Floats(format) => format.encode(values, rounding, site.has(Modifier::Pzo)),
            Self::Exponents => {
                let mut bits = values.abs().bits();
                if rounding == Rounding::Up {
                    bits = bits.unless(bits.at_least(LEAST_POWER + 1), bits + 0x7f_ffff);
                }
                let codes = (bits >> 23).min(Sign::Unsigned, 0xff - u32::from(saturates));
                codes.unless(is_nan, 0xff).low(8)
            }
            Self::Fixed => {
                let steps = values.float_binary(FloatOp::Mul, FloatMode::NORMAL, 64.0);
                let steps = steps
                    .float_unary(FloatOp::Round, FloatMode { rounding, ..FloatMode::NORMAL })
                    .cast(Cast::ToInteger(Sign::Signed), SINGLES.as_integer());
                saturate(steps, Sign::Signed, Sign::Signed, 8).unless(is_nan, 0x7f).low(8)
            }
        }
    }
}

/// Multiplies or divides two f32 by two `ue8m0`.
pub fn scale<'a>(values: Expr<'a>, factors: Expr<'a>, divides: bool) -> Expr<'a> {
    let exponents = factors.low(32) - 127;
    let exponents = if divides { -exponents } else { exponents };
    let each = |at| rounding::scale(values.element(at), exponents.element(at));
    values.builder.vector(&[0, 1].map(each)).unless(factors.eq(0xff), canonical_nan(values))
}

#[derive(Clone, Copy)]
pub struct Minifloat {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits of the largest finite value.
    largest: u32,
    /// The width of each half of the pair.
    stride: u32,
}

impl Minifloat {
    fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_position(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    /// A NaN in the formats that have one, and else the largest value.
    fn all_ones(self) -> u32 {
        (1 << self.sign_position()) - 1
    }

    /// Converts a pair to two f16, exactly.
    fn decode(self, pair: Expr) -> Expr {
        let pair = pair.low(16);
        let codes = pair.builder.vector(&[pair, pair >> self.stride]);
        let magnitude = codes & self.all_ones();
        let sign = (codes >> self.sign_position()) << 15;
        let unscaled =
            (sign | (magnitude << (10 - self.fraction_bits))).reinterpret(Type::F16.times(2));
        // With f16's own exponent, even infinities and NaNs are already right.
        if self.exponent_bits == 5 {
            return unscaled;
        }
        let factor = f64::from(1 << (15 - self.bias()));
        let value = unscaled.float_binary(FloatOp::Mul, FloatMode::EXACT, factor);
        value.unless(magnitude.at_least(self.largest + 1), canonical_nan(value))
    }

    /// Converts two f32 to a pair, rounding to nearest or toward zero, and saturating.
    fn encode(self, values: Expr, rounding: Rounding, positive_zeros: bool) -> Expr {
        let bits = values.bits();
        let exponent = (bits >> 23) & 0xff;
        let smallest_normal = 128 - self.bias();

        // A normal value keeps its exponent, rebiased, above the fraction. A subnormal one has its
        // leading one made explicit, and is shifted further.
        let is_normal = exponent.at_least(smallest_normal);
        let normal = (bits & 0x7fff_ffff) - ((smallest_normal - 1) << 23);
        let unrounded = is_normal.select(normal, (bits & 0x7f_ffff) | 0x80_0000);
        let extra =
            exponent.literal(smallest_normal) - exponent.min(Sign::Unsigned, smallest_normal);
        let shift = (extra + (23 - self.fraction_bits)).min(Sign::Unsigned, 31);
        let raised = match rounding {
            Rounding::Nearest => {
                unrounded + (shift.literal(1) << (shift - 1)) - 1 + ((unrounded >> shift) & 1)
            }
            _ => unrounded,
        };
        let magnitude = (raised >> shift).min(Sign::Unsigned, self.largest);

        let codes = magnitude | ((bits >> 31) << self.sign_position());
        let codes = if positive_zeros { codes.unless(magnitude.eq(0), 0) } else { codes };
        let codes = codes.unless(values.is(Classes::NAN), self.all_ones());
        (codes.element(0) | (codes.element(1) << self.stride)).low(2 * self.stride)
    }
}
