//! The operations.
//!
//! None is undefined for some operands unless it says so here, and lowering keeps clear of those.

use super::{Block, FunctionId, Register, SharedId, Slot, SyncOp};

#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    /// These bits in each element. A pointer must be zero.
    Constant(u64),
    Parameter(u32),
    /// The address of a stack slot.
    Slot(Slot),
    /// The address of a variable in shared memory.
    Shared(SharedId),

    /// Reads a register. One that was never set reads as zero.
    Get(Register),
    Set(Register),
    /// The operand that goes with the block from which control came.
    Phi(Box<[Block]>),

    Integer(IntegerOp),
    Compare(Comparison),
    Float(FloatOp, FloatMode),
    /// Whether two floats stand in one of these relations.
    FloatCompare(Relations, Subnormals),
    /// Whether a float is in one of these classes.
    Class(Classes),
    Cast(Cast),
    Select,
    /// A vector of the operands.
    Vector,
    Extract(u8),
    /// Byte `i` of the result is byte `selector[i]` of `high:low`, for `(low, high, selector)`.
    /// Each byte of the selector must be below 8.
    PermuteBytes,
    /// `(a, b, sum)`: adds the products of the four bytes of `a` and `b`, with these signs.
    DotBytes(Sign, Sign),
    /// `(a, b, sum)` for two `f16`s and an `f32`, on a GPU that has dot products.
    DotHalves,
    /// Moves a warp's sums between NVIDIA's layout and that of AMD's matrix cores.
    Relayout(Direction),
    /// `(sums, a, b)`: a 16 x 8 product, with the sums in AMD's layout and the factors in NVIDIA's.
    Tile(Factors),
    /// A word of this matrix of an `ldmatrix`, for the address that each lane gives.
    LoadMatrix(u8),
    /// `(a, b, sums)`: one instruction of the GPU's matrix cores.
    Matrix(Factors),

    /// A global pointer that the driver supplies.
    Import(abi::Address),
    /// That many bytes of the stack, with this alignment, until the function returns.
    Allocate(u32),
    /// A mark for `RestoreStack`, which frees all that was allocated since.
    SaveStack,
    RestoreStack,
    /// A pointer plus a number of bytes.
    Offset,
    Load(Access),
    /// `(pointer, value)`.
    Store(Access),
    /// `(pointer, value)`, or `(pointer, expected, value)`. Yields the old value.
    Atomic(AtomicOp, Ordering, Scope),
    Fence(Ordering, Scope),
    /// Its first two operands are AMD's descriptor of the image, and a vector of coordinates.
    Image(ImageOp, Shape),

    Query(Query),
    /// `(value, lane)`: that lane's value. The lane must be below 32.
    Shuffle,
    /// The operand in this one of the four lanes that start at a multiple of four. It is much
    /// cheaper than `Shuffle`, which goes through the crossbar of shared memory.
    ShuffleQuad(u8),
    /// The operand in the lane whose number differs in these bits. It needs no address.
    ShuffleXor(u8),
    /// The active lanes of the warp whose operand is true.
    Ballot,
    /// Waits for the warp or the block. It orders no memory by itself.
    Barrier(Scope),
    /// Emits no code. It keeps LLVM from copying or bypassing a block at which lanes are to join.
    Reconverge,
    /// Emits no code. It keeps LLVM from computing its operand any later.
    Materialise,
    /// Yields to other warps for a moment.
    Sleep,

    /// One of PTX's `.sync` instructions or barriers. Its first operand is the member mask.
    Sync(SyncOp),
    Call(FunctionId),
    /// One result of the call or synchronising operation that is its operand.
    Result(u32),
}

impl Op {
    /// A leaf is in no block, and can be used anywhere in its function.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parameter(_) | Self::Slot(_) | Self::Shared(_))
    }

    /// Whether it must run even if its result is unused.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Load(access) => !matches!(access.kind, AccessKind::Plain | AccessKind::ReadOnly),
            Self::Set(_)
            | Self::Store(_)
            | Self::Atomic(..)
            | Self::Fence(..)
            | Self::Image(ImageOp::Store | ImageOp::Atomic(_), _)
            | Self::Barrier(_)
            | Self::Reconverge
            | Self::Materialise
            | Self::Sleep
            | Self::RestoreStack
            | Self::Sync(_)
            | Self::Call(_) => true,
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Sign {
    #[strum(to_string = "s")]
    Signed,
    #[strum(to_string = "u")]
    Unsigned,
}

/// Operands and result have one type.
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
    /// Shifts are undefined from the width up.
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

/// Operands and result have one type, but for `Convert`, `Exponent` and `Scale`.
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
    /// To an integer, in the direction of the mode's rounding.
    Round,
    /// To another float type.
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
    /// For an operation that meets no subnormal which matters.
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
    /// They may be flushed, in operands and result.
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
    /// The same bits as another type that is no pointer.
    Reinterpret,
    /// Rounds to nearest.
    #[strum(to_string = "to_float.{0}")]
    ToFloat(Sign),
    /// Rounds toward zero and saturates. A NaN gives zero.
    #[strum(to_string = "to_integer.{0}")]
    ToInteger(Sign),
    ToAddress,
    ToPointer,
    /// The same place as a pointer of another space.
    ToSpace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub alignment: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AccessKind {
    Plain,
    /// Of memory that nothing writes while the kernel runs.
    ReadOnly,
    Volatile,
    /// Of a scalar of at most 64 bits.
    #[strum(to_string = "{0}.{1}")]
    Atomic(Ordering, Scope),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

/// The threads with which an operation synchronises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Warp,
    Block,
    Device,
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicOp {
    Exchange,
    CompareExchange,
    Add,
    And,
    Or,
    Xor,
    #[strum(to_string = "min.{0}")]
    Min(Sign),
    #[strum(to_string = "max.{0}")]
    Max(Sign),
    /// Counts up to the operand, then starts again at zero.
    Increment,
    /// Counts down to zero, then starts again at the operand.
    Decrement,
    FloatAdd,
    /// In the GPU's own memory. It may flush subnormals.
    DeviceMemoryFloatAdd,
    FloatMin,
    FloatMax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    ToAmd,
    ToNvidia,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Factors {
    F16,
    Bf16,
    #[strum(to_string = "{0}8.{1}8")]
    Bytes(Sign, Sign),
}

/// A texel is four `i32`s, which the image's format may make the bits of floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ImageOp {
    /// At `f32` coordinates, with the descriptor of a sampler.
    Sample,
    Load,
    Store,
    /// With an integer of a texel's size. It has no result.
    #[strum(to_string = "atomic.{0}")]
    Atomic(AtomicOp),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Shape {
    Plane,
    /// The third coordinate chooses one.
    Planes,
    Volume,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Axis {
    X,
    Y,
    Z,
}

/// What the hardware knows of the running thread. All give an `i32` unless they say otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    #[strum(to_string = "thread.{0}")]
    Thread(Axis),
    #[strum(to_string = "block.{0}")]
    Block(Axis),
    #[strum(to_string = "block_size.{0}")]
    BlockSize(Axis),
    #[strum(to_string = "grid_size.{0}")]
    GridSize(Axis),
    Lane,
    /// The lanes that run this instruction together.
    ActiveLanes,
    /// Whether no warp of a wide wave is in another branch. The operand says that the wave has only
    /// one. LLVM knows the result to be the same in all lanes.
    WaveIsConverged,
    /// A number below [`Query::PROCESSORS`] for the part of the GPU that holds the block.
    Processor,
    /// An `i64` that counts the launches of a queue.
    Launch,
    /// The block's shared memory in bytes, static and dynamic.
    SharedSize,
    /// An `i64` count of the ticks of a 100 MHz clock.
    Ticks,
    /// Whether its operand, a generic pointer, is in the window of shared memory.
    IsShared,
    IsLocal,
    /// Whether it points into the arguments of the running kernel.
    IsArgument,
}

impl Query {
    pub const PROCESSORS: u32 = 256;
}
