//! Computes one element of a matrix product without matrix cores: a row times a column, both packed
//! in registers, plus an addend. It also converts sums to and from the type that the cores compute
//! in.

use ptx_parser::tree::{self, Kind, Modifier, Type::*};

use super::fragment::split;
use crate::{
    Target,
    ir::*,
    lower::{
        float::ROUNDINGS,
        function::{sign_of, value_type},
        minifloat::Pair,
        rounding::{narrow, widen},
        site::Site,
    },
    target::{Cores, DotProducts},
};

/// NVIDIA's cores ignore the other bits of a register, and do not round.
const TF32_BITS: u32 = 0xffff_e000;

pub struct Arithmetic {
    pub a: tree::Type,
    pub b: tree::Type,
    pub c: tree::Type,
    pub d: tree::Type,
    /// The operation that takes the place of multiplication for single bits.
    bit_op: Option<IntegerOp>,
    rounding: Rounding,
    saturates: bool,
    has_dot_halves: bool,
}

impl Arithmetic {
    pub fn of(site: &Site) -> Option<Self> {
        let [d, a, b, c] = match site.instruction.types[..] {
            [d, c] => [d, F16, F16, c],
            [d, a, b, c] => [d, a, b, c],
            _ => return None,
        };
        site.ignore(&[Modifier::Popc]);
        let known = [F16, Bf16, Tf32, F64, E4m3, E5m2, S8, U8, S4, U4, B1];
        (known.contains(&a) && known.contains(&b)).then(|| Self {
            a,
            b,
            c,
            d,
            bit_op: site
                .choose(&[(Modifier::And, IntegerOp::And), (Modifier::Xor, IntegerOp::Xor)]),
            rounding: site.choose(&ROUNDINGS).unwrap_or(Rounding::Nearest),
            saturates: site.has(Modifier::Satfinite),
            has_dot_halves: has_dot_halves(&site.context.unit.target),
        })
    }

    pub fn of_tile(kind: Tile, target: &Target) -> Self {
        let byte = |sign| if sign == Sign::Signed { S8 } else { U8 };
        let (a, b, c) = match kind.factors {
            Factors::Bytes(a, b) => (byte(a), byte(b), S32),
            Factors::Bf16 => (Bf16, Bf16, F32),
            _ => (F16, F16, if kind.has_half_sums { F16 } else { F32 }),
        };
        let (rounding, has_dot_halves) = (Rounding::Nearest, has_dot_halves(target));
        Self { a, b, c, d: c, bit_op: None, rounding, saturates: false, has_dot_halves }
    }

    /// Whether it adds to `f16`s and gives `f16`s, with nothing else to do.
    pub fn has_half_sums(&self) -> bool {
        [self.c, self.d] == [F16; 2] && !self.saturates
    }

    /// The factors' types as these matrix cores take them, or `None` if the cores cannot multiply
    /// them.
    pub fn factors_on(&self, cores: Cores) -> Option<Factors> {
        match (self.a, self.b, cores) {
            (_, _, Cores::None)
            | (Bf16, _, Cores::Mfma { has_bf16: false, .. } | Cores::RowDots) => None,
            (a, b, Cores::Mfma { .. } | Cores::RowDots) if a == U8 || b == U8 => None,
            (F16, F16, _) => Some(Factors::F16),
            (Bf16, Bf16, _) => Some(Factors::Bf16),
            (S8 | U8, S8 | U8, _) => Some(Factors::Bytes(sign_of(self.a), sign_of(self.b))),
            _ => None,
        }
    }

    /// The bits of the sum to which the products are added.
    pub fn start<'a>(&self, addend: Expr<'a>) -> Expr<'a> {
        match self.d.kind() {
            Kind::Float => float(self.c, addend).bits(),
            // The products alone cannot overflow.
            _ if self.saturates => addend.literal(0),
            _ => addend,
        }
    }

    /// Adds products to a sum. Each of `pairs` is a register of A and the register of B that it is
    /// multiplied with.
    pub fn add<'a>(&self, pairs: impl Iterator<Item = [Expr<'a>; 2]>, sum: Expr<'a>) -> Expr<'a> {
        let builder = sum.builder;
        if self.a == F16 && self.has_dot_halves {
            let add = |sum, pair: [Expr<'a>; 2]| {
                let [a, b] = pair.map(|it| it.reinterpret(Type::F16.times(2)));
                builder.emit(Op::DotHalves, &[a, b, sum], Type::F32)
            };
            return pairs.fold(sum.reinterpret(Type::F32), add).bits();
        }
        let terms = pairs.flat_map(|[a, b]| factors(self.a, a).into_iter().zip(factors(self.b, b)));
        if self.d.kind() == Kind::Float {
            // The manual leaves subnormals open, but for f64, where the hardware never flushes.
            let mode = FloatMode { rounding: self.rounding, ..FloatMode::NORMAL };
            return terms.fold(self.real(sum), |sum, (a, b)| a.fma(mode, b, sum)).bits();
        }
        terms.fold(sum, |sum, (a, b)| match self.bit_op {
            Some(op) => a.binary(op, b).unary(IntegerOp::CountOnes) + sum,
            None => builder.emit(
                Op::DotBytes(sign_of(self.a), sign_of(self.b)),
                &[a, b, sum],
                Type::I32,
            ),
        })
    }

    pub fn finish<'a>(&self, sum: Expr<'a>, addend: Expr<'a>) -> Expr<'a> {
        if self.d.kind() == Kind::Float {
            let sum = narrow(self.real(sum), value_type(self.d), FloatMode::NORMAL);
            return if self.saturates { finite(sum) } else { sum.bits() };
        }
        if self.saturates {
            sum.binary(IntegerOp::SaturatingAdd(Sign::Signed), addend)
        } else {
            sum
        }
    }

    fn real<'a>(&self, sum: Expr<'a>) -> Expr<'a> {
        sum.reinterpret(sum.ty.with_element(if self.d == F64 { Type::F64 } else { Type::F32 }))
    }
}

fn has_dot_halves(target: &Target) -> bool {
    target.dot_products != DotProducts::None && !target.flushes_halves
}

/// What a register holds: floats of at least 32 bits, or words of bytes or of bits.
fn factors(ty: tree::Type, register: Expr) -> Vec<Expr> {
    let minifloats = |pair| {
        let format = Pair::of(pair).expect("both 8-bit floats come in pairs");
        let halves = split(register, 16).flat_map(|pair| format.decode(pair).elements());
        halves.map(|half| float(F16, half)).collect()
    };
    let nibbles = || [register, register >> 4].map(|word| word & 0x0f0f_0f0f);
    match ty {
        F16 | Bf16 | F64 => split(register, ty.bits()).map(|bits| float(ty, bits)).collect(),
        Tf32 => vec![float(F32, register & TF32_BITS)],
        E4m3 => minifloats(E4m3x2),
        E5m2 => minifloats(E5m2x2),
        U4 => nibbles().into(),
        // The product copies each sign to the four bits above it.
        S4 => nibbles().map(|bytes| bytes | ((bytes & 0x0808_0808) * 0x1e)).into(),
        _ => vec![register],
    }
}

fn float(ty: tree::Type, bits: Expr) -> Expr {
    widen(bits.reinterpret(bits.ty.with_element(value_type(ty))), Type::F32, Subnormals::Either)
}

/// An infinity becomes the largest number, and a NaN zero.
fn finite(value: Expr) -> Expr {
    let bits = value.bits();
    (bits - value.is(Classes::INFINITE).low(bits.ty.bits())).unless(value.is(Classes::NAN), 0)
}
