//! What qualifies the IR's operations on numbers: which arithmetic, comparison or cast, and in which mode.

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Sign {
    #[strum(to_string = "s")]
    Signed,
    #[strum(to_string = "u")]
    Unsigned,
}

/// An integer operation. Its operands and its result have one type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum IntegerOp {
    Add,
    Sub,
    Mul,
    /// Undefined for a zero divisor, and on overflow.
    #[strum(to_string = "div.{0}")]
    Div(Sign),
    /// Undefined where `Div` is.
    #[strum(to_string = "rem.{0}")]
    Rem(Sign),
    #[strum(to_string = "min.{0}")]
    Min(Sign),
    #[strum(to_string = "max.{0}")]
    Max(Sign),
    #[strum(to_string = "saturating_add.{0}")]
    SaturatingAdd(Sign),
    #[strum(to_string = "saturating_sub.{0}")]
    SaturatingSub(Sign),
    And,
    Or,
    Xor,
    /// Shifts are undefined for an amount of the type's width or more.
    Shl,
    #[strum(to_string = "shr.{0}")]
    Shr(Sign),
    /// `(high, low, amount)`: the upper half after a shift by the amount modulo the width.
    FunnelLeft,
    /// `(high, low, amount)`: the lower half likewise.
    FunnelRight,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
}

impl IntegerOp {
    pub fn arity(self) -> usize {
        match self {
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros | Self::ReverseBits => 1,
            Self::FunnelLeft | Self::FunnelRight => 3,
            _ => 2,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Comparison {
    Eq,
    Ne,
    #[strum(to_string = "{0}lt")]
    Lt(Sign),
    #[strum(to_string = "{0}le")]
    Le(Sign),
    #[strum(to_string = "{0}gt")]
    Gt(Sign),
    #[strum(to_string = "{0}ge")]
    Ge(Sign),
}

/// A float operation. Its operands and its result have one type, except in `Convert`, `Exponent`
/// and `Scale`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum FloatOp {
    /// `Add`, `Sub`, `Mul` and `Fma` of f32 and f64 take any rounding; all else rounds to nearest.
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Sqrt,
    /// `Min` and `Max` prefer a number to a NaN, and put -0 below +0.
    Min,
    Max,
    /// Rounds to an integral value, in the direction of the mode's rounding.
    Round,
    /// Converts to another float type.
    Convert,
    Abs,
    Neg,
    /// The first operand with the sign of the second.
    CopySign,
    /// Turns a subnormal into a zero of the same sign.
    Flush,
    /// The `i32` power of two that leaves a fraction in [0.5, 1).
    Exponent,
    /// Multiplies by two to the power of an `i32`.
    Scale,
    /// The hardware's approximations. All but `Sin` and `Cos` flush f32 subnormals in any mode.
    #[strum(to_string = "approximate.{0}")]
    Approximate(Approximation),
}

impl FloatOp {
    pub fn arity(self) -> usize {
        match self {
            Self::Fma => 3,
            Self::Add | Self::Sub | Self::Mul | Self::Div => 2,
            Self::Min | Self::Max | Self::CopySign | Self::Scale => 2,
            _ => 1,
        }
    }

    /// Whether it only moves bits, and so is the same in every mode of the hardware.
    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::Abs | Self::Neg | Self::CopySign)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Approximation {
    Reciprocal,
    Sqrt,
    ReciprocalSqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FloatMode {
    pub rounding: Rounding,
    pub subnormals: Subnormals,
    /// A product may be fused with the sum that uses it.
    pub contract: bool,
}

impl FloatMode {
    /// IEEE 754's defaults.
    pub const EXACT: Self =
        Self { rounding: Rounding::Nearest, subnormals: Subnormals::Keep, contract: false };
    /// The mode for an operation whose result does not depend on how subnormals are treated.
    pub const NORMAL: Self = Self { subnormals: Subnormals::Either, ..Self::EXACT };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

/// What an operation needs from the hardware's mode for f32 subnormals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subnormals {
    Keep,
    /// Subnormals may be kept or flushed, in the operands and in the result.
    Either,
}

/// A set of the four ways in which two floats can compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Relations(u8);

impl Relations {
    pub const EQUAL: Self = Self(1);
    pub const GREATER: Self = Self(2);
    pub const LESS: Self = Self(4);
    pub const UNORDERED: Self = Self(8);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// LLVM's name for the set.
    pub fn name(self) -> &'static str {
        [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
            "ult", "ule", "une", "true",
        ][usize::from(self.0)]
    }
}

/// A set of classes of floats, of either sign, in the bits of `llvm.is.fpclass`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Classes(pub u16);

impl Classes {
    pub const NAN: Self = Self(0x003);
    pub const INFINITE: Self = Self(0x204);
    pub const NORMAL: Self = Self(0x108);
    pub const SUBNORMAL: Self = Self(0x090);
    pub const ZERO: Self = Self(0x060);
    pub const FINITE: Self = Self::NORMAL.or(Self::SUBNORMAL).or(Self::ZERO);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Cast {
    Truncate,
    #[strum(to_string = "extend.{0}")]
    Extend(Sign),
    /// The same bits as another type. Neither type may be a pointer.
    Reinterpret,
    /// Rounds to nearest.
    #[strum(to_string = "to_float.{0}")]
    ToFloat(Sign),
    /// Rounds toward zero and saturates. A NaN gives zero.
    #[strum(to_string = "to_integer.{0}")]
    ToInteger(Sign),
    ToAddress,
    ToPointer,
    /// Converts a pointer to another address space.
    ToSpace,
}
