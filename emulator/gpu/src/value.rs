//! The operand types of instructions, and helpers for bit fields.
//!
//! An instruction's semantics is a Rust closure. The [`Value`] types in its signature tell the
//! decoder how to read each operand and write the result.

use crate::float::Half;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// SCC, or a lane's bit of a mask.
    Flag,
    B16,
    B32,
    /// Differs from `I64` in how a 32-bit literal is extended.
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Type {
    #[inline(always)]
    pub(crate) const fn bits(self) -> u32 {
        match self {
            Type::B16 | Type::F16 => 16,
            Type::Flag | Type::B32 | Type::F32 => 32,
            Type::U64 | Type::I64 | Type::F64 => 64,
        }
    }

    /// The number of 32-bit registers that a value occupies.
    #[inline(always)]
    pub(crate) const fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    #[inline(always)]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }
}

pub(crate) trait Value: Copy + Send + Sync + 'static {
    const TYPE: Type;
    /// Whether MODE can flush it when it is denormal.
    const FLUSHABLE: bool = Self::TYPE.is_float();

    /// Ignores the bits beyond its width.
    fn with_bits(bits: u64) -> Self;
    /// The value's bits, zero-extended.
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($rust:ty: $kind:ident, $with_bits:expr, $bits:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$kind;

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                $with_bits(bits as _)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                $bits(self).into()
            }
        }
    )*};
}

values! {
    bool: Flag, |bits: u32| bits != 0, u32::from;
    u16: B16, u16::from_le, u16::to_le;
    i16: B16, u16::cast_signed, i16::cast_unsigned;
    u32: B32, u32::from_le, u32::to_le;
    i32: B32, u32::cast_signed, i32::cast_unsigned;
    u64: U64, u64::from_le, u64::to_le;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    Half: F16, Half, |half: Half| half.0;
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
}

/// A float operand that is read as it is, whatever MODE says about denormals.
#[derive(Clone, Copy)]
pub(crate) struct Unflushed<F>(pub(crate) F);

impl<F: Value> Value for Unflushed<F> {
    const TYPE: Type = F::TYPE;
    const FLUSHABLE: bool = false;

    #[inline(always)]
    fn with_bits(bits: u64) -> Self {
        Unflushed(F::with_bits(bits))
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.bits()
    }
}

/// What an instruction yields: a value, a flag, or both.
pub(crate) trait Outcome {
    const VALUE: Option<Type>;
    const FLAG: bool;

    fn split(self) -> (u64, bool);
}

impl<T: Value> Outcome for T {
    const VALUE: Option<Type> = if Self::FLAG { None } else { Some(T::TYPE) };
    const FLAG: bool = matches!(T::TYPE, Type::Flag);

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.bits(), self.bits() != 0)
    }
}

impl<T: Value> Outcome for (T, bool) {
    const VALUE: Option<Type> = Some(T::TYPE);
    const FLAG: bool = true;

    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.bits(), self.1)
    }
}

/// The lowest `count` bits set.
#[inline(always)]
pub(crate) fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The `count` bits of `word` from bit `first` up.
#[inline(always)]
pub(crate) fn field(word: u32, first: u32, count: u32) -> u32 {
    word >> first & !u32::MAX.unbounded_shl(count)
}

/// The lowest `count` bits of `bits`, as a signed number.
#[inline(always)]
pub(crate) fn signed(bits: u64, count: u32) -> i64 {
    let unused = 64u32.saturating_sub(count);
    (bits as i64).unbounded_shl(unused).unbounded_shr(unused)
}

#[inline(always)]
pub(crate) fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
pub(crate) fn pack(low: u16, high: u16) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}

/// What the bit searches return: the count of bits skipped, or -1 if that is all `width` of them.
#[inline(always)]
pub(crate) fn found(skipped: u32, width: u32) -> u32 {
    if skipped == width { u32::MAX } else { skipped }
}
