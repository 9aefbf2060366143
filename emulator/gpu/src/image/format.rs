//! Texel formats: their codes in an image descriptor, and the conversion between a texel in memory
//! and four register values.

use crate::{
    float::{Float, Half},
    value::{Value, ones, signed},
};

/// What the bits of a channel stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// 0 to 1.
    UnsignedFraction,
    /// -1 to 1.
    SignedFraction,
    /// Itself.
    Unsigned,
    /// Itself.
    Signed,
    /// An `f16` or an `f32`.
    Float,
    /// 0 to 1, on the curve of sRGB in all but the fourth channel.
    Srgb,
}

use Number::*;

/// The format of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    channels: usize,
    bits: u32,
    number: Number,
}

/// The hardware's format codes. Each row has the number of channels, the bits in each, and a code
/// for each of the first five variants of [`Number`]. A code of 0 means that there is no such
/// format.
const CODES: [(usize, u32, [u64; 5]); 9] = [
    (1, 8, [1, 2, 5, 6, 0]),
    (1, 16, [7, 8, 11, 12, 13]),
    (2, 8, [14, 15, 18, 19, 0]),
    (1, 32, [0, 0, 20, 21, 22]),
    (2, 16, [23, 24, 27, 28, 29]),
    (4, 8, [42, 43, 46, 47, 0]),
    (2, 32, [0, 0, 48, 49, 50]),
    (4, 16, [51, 52, 55, 56, 57]),
    (4, 32, [0, 0, 61, 62, 63]),
];

fn all() -> impl Iterator<Item = (Format, u64)> {
    let numbers = [UnsignedFraction, SignedFraction, Unsigned, Signed, Float];
    let plain = CODES.into_iter().flat_map(move |(channels, bits, codes)| {
        numbers.map(|number| Format { channels, bits, number }).into_iter().zip(codes)
    });
    plain.filter(|it| it.1 != 0).chain([(Format { channels: 4, bits: 8, number: Srgb }, 66)])
}

impl Format {
    /// `None` if the hardware has no such format.
    pub fn new(channels: usize, bits: u32, number: Number) -> Option<Self> {
        all().map(|it| it.0).find(|&it| it == Self { channels, bits, number })
    }

    pub(super) fn with_code(code: u64) -> Option<Self> {
        all().find(|it| it.1 == code).map(|it| it.0)
    }

    pub(super) fn code(self) -> u64 {
        all().find(|it| it.0 == self).map_or(0, |it| it.1)
    }

    /// The descriptor's channel selectors. A missing channel reads as 0, except the fourth, which
    /// reads as 1.
    pub(super) fn selectors(self) -> u64 {
        let selector = |at| if at < self.channels { 4 + at as u64 } else { u64::from(at == 3) };
        (0..4).map(|channel| selector(channel) << (3 * channel)).sum()
    }

    /// The size of a texel.
    pub fn bytes(self) -> usize {
        self.channels * self.bits as usize / 8
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.number, Unsigned | Signed)
    }

    /// The largest value of a channel that is an integer or a fraction.
    fn largest(self) -> u64 {
        ones(self.bits - u32::from(matches!(self.number, Signed | SignedFraction)))
    }

    /// Converts a texel to four register values. For a texel outside the image, the caller passes
    /// zero.
    pub(crate) fn unpack(self, texel: u128) -> [u32; 4] {
        std::array::from_fn(|channel| {
            let bits = (texel >> (self.bits * channel as u32)) as u64 & ones(self.bits);
            let fraction = |value: i64| (value as f64 / self.largest() as f64).max(-1.0);
            let real = match self.number {
                _ if channel >= self.channels && self.is_integer() => return (channel == 3).into(),
                _ if channel >= self.channels => f64::from(channel == 3),
                Signed => return signed(bits, self.bits) as u32,
                Float if self.bits == 16 => Half::with_bits(bits).widen(),
                Unsigned | Float => return bits as u32,
                SignedFraction => fraction(signed(bits, self.bits)),
                Srgb if channel < 3 => match fraction(bits as i64) {
                    dark @ ..=0.04045 => dark / 12.92,
                    bright => ((bright + 0.055) / 1.055).powf(2.4),
                },
                UnsignedFraction | Srgb => fraction(bits as i64),
            };
            (real as f32).to_bits()
        })
    }

    /// `None` for sRGB, which cannot be stored.
    pub(crate) fn pack(self, registers: [u32; 4]) -> Option<u128> {
        let largest = self.largest();
        let channel = |word: u32| {
            let real = f64::from(f32::from_bits(word));
            let scaled = |low| (real.clamp(low, 1.0) * largest as f64).round_ties_even() as i64;
            Some(match self.number {
                Unsigned => largest.min(word.into()),
                Signed => i64::from(word as i32).clamp(!largest as i64, largest as i64) as u64,
                Float if self.bits == 16 => Half::nearest(real).bits(),
                Float => word.into(),
                UnsignedFraction => scaled(0.0) as u64,
                SignedFraction => scaled(-1.0) as u64,
                Srgb => return None,
            })
        };
        let bits = registers[..self.channels].iter().map(|&word| channel(word));
        bits.rev().try_fold(0, |texel, bits| {
            Some(texel << self.bits | u128::from(bits? & ones(self.bits)))
        })
    }
}
