//! The types of PTX's operands, and the numbers that their bits stand for in each integer and float
//! format.

/// What a float format does with its largest exponent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Top {
    /// Infinities and NaNs, as in IEEE 754.
    Infinite,
    /// Numbers, but for one NaN of all ones.
    Nan,
    /// Numbers only.
    Finite,
}

/// A binary float. A *code* is the bits of a magnitude; codes are ordered as their numbers are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Format {
    pub exponent: u32,
    pub fraction: u32,
    pub top: Top,
    /// Unused bits below the fraction.
    pub padding: u32,
}

pub const F16: Format = Format::new(5, 10, Top::Infinite);
pub const BF16: Format = Format::new(8, 7, Top::Infinite);
pub const F32: Format = Format::new(8, 23, Top::Infinite);
pub const F64: Format = Format::new(11, 52, Top::Infinite);
pub const UE8M0: Format = Format::new(8, 0, Top::Nan);

/// A name, the width in a register, and the format.
const FLOATS: [(&str, u32, Format); 11] = [
    ("f16", 16, F16),
    ("bf16", 16, BF16),
    ("f32", 32, F32),
    ("f64", 64, F64),
    ("tf32", 32, Format { padding: 13, ..Format::new(8, 10, Top::Infinite) }),
    ("e5m2", 8, Format::new(5, 2, Top::Infinite)),
    ("e4m3", 8, Format::new(4, 3, Top::Nan)),
    ("e3m2", 8, Format::new(3, 2, Top::Finite)),
    ("e2m3", 8, Format::new(2, 3, Top::Finite)),
    ("e2m1", 4, Format::new(2, 1, Top::Finite)),
    ("ue8m0", 8, UE8M0),
];

pub fn mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

/// Two to the power of `exponent`, exactly.
pub fn power(exponent: i32) -> f64 {
    f64::from_bits(match exponent {
        -1022.. => ((exponent + 1023) as u64) << 52,
        _ => 1 << (exponent + 1074),
    })
}

impl Format {
    const fn new(exponent: u32, fraction: u32, top: Top) -> Self {
        Self { exponent, fraction, top, padding: 0 }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    pub fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction + self.padding)
    }

    /// The code of the largest finite number.
    pub fn largest(self) -> u64 {
        mask(self.exponent + self.fraction)
            - match self.top {
                Top::Infinite => 1 << self.fraction,
                Top::Nan => 1,
                Top::Finite => 0,
            }
    }

    pub fn smallest_normal(self) -> f64 {
        power(1 - self.bias())
    }

    /// The number of a code, were the largest exponent like any other.
    pub fn magnitude(self, code: u64) -> f64 {
        let (exponent, fraction) = ((code >> self.fraction) as i32, code & mask(self.fraction));
        // A format without a fraction has neither zero nor subnormals.
        let (exponent, significand) = match exponent {
            0 if self.fraction > 0 => (1, fraction),
            _ => (exponent, fraction | 1 << self.fraction),
        };
        significand as f64 * power(exponent - self.bias() - self.fraction as i32)
    }

    /// The largest finite code whose number is at most `magnitude`, or else zero.
    pub fn code_below(self, magnitude: f64) -> u64 {
        (0..self.exponent + self.fraction).rev().fold(0, |code, bit| {
            let more = code | 1 << bit;
            if more <= self.largest() && self.magnitude(more) <= magnitude { more } else { code }
        })
    }

    /// Every format's numbers are exact in `f64`.
    pub fn decode(self, bits: u64) -> f64 {
        let code = (bits & (self.sign() - 1)) >> self.padding;
        let magnitude = match code.saturating_sub(self.largest()) {
            0 => self.magnitude(code),
            1 if self.top == Top::Infinite => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }

    /// Turns a subnormal into the zero of its sign.
    pub fn flush(self, number: f64) -> f64 {
        if number.abs() < self.smallest_normal() { 0f64.copysign(number) } else { number }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Predicate,
    Unsigned,
    Signed,
    /// A `u32` that counts bits, whose telling values are small.
    Count,
    Float(Format),
}

/// A register of `lanes` elements of `bits` bits each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u32,
}

impl Type {
    pub fn parse(name: &str) -> Option<Self> {
        let (element, lanes) = match name.split_once('x') {
            Some((element, lanes)) => (element, lanes.parse().ok()?),
            None => (name, 1),
        };
        let float = FLOATS.iter().find(|float| float.0 == element);
        let (kind, bits) = match (element, float) {
            (_, Some(&(_, bits, format))) => (Kind::Float(format), bits),
            ("pred", _) => (Kind::Predicate, 1),
            ("count", _) => (Kind::Count, 32),
            // Fixed point, in 64ths.
            ("s2f6", _) => (Kind::Signed, 8),
            _ => match element.split_at_checked(1)? {
                ("s", bits) => (Kind::Signed, bits.parse().ok()?),
                ("u" | "b", bits) => (Kind::Unsigned, bits.parse().ok()?),
                _ => return None,
            },
        };
        Some(Self { kind, bits, lanes })
    }

    pub fn integer(signed: bool, bits: u32) -> Self {
        Self { kind: if signed { Kind::Signed } else { Kind::Unsigned }, bits, lanes: 1 }
    }

    pub fn width(self) -> u32 {
        self.bits * self.lanes
    }

    pub fn signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn format(self) -> Option<Format> {
        if let Kind::Float(format) = self.kind { Some(format) } else { None }
    }

    /// The bits of one element of a register. A scalar is the same in every lane.
    pub fn lane(self, register: u64, lane: u32) -> u64 {
        register >> (lane % self.lanes * self.bits) & mask(self.bits)
    }

    /// The integer that the low bits stand for.
    pub fn extend(self, bits: u64) -> i128 {
        let value = i128::from(bits & mask(self.bits));
        if value > self.range().1 { value - (1 << self.bits) } else { value }
    }

    pub fn clamp(self, value: i128) -> i128 {
        let (least, greatest) = self.range();
        value.clamp(least, greatest)
    }

    fn range(self) -> (i128, i128) {
        let least = if self.signed() { -1 << (self.bits - 1) } else { 0 };
        (least, least + (1 << self.bits) - 1)
    }
}
