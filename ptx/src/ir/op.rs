//! The operations of the IR, and the enums that qualify them.
//!
//! An operation is defined for all operands unless its comment says otherwise. Lowering must avoid
//! those undefined cases, because PTX defines most of them.

use super::{Block, FunctionId, Register, SharedId, Slot, SyncOp};

#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    /// A constant with these bits in each element. A constant pointer must be zero.
    Constant(u64),
    Parameter(u32),
    /// The address of a stack slot.
    Slot(Slot),
    /// The address of a variable in shared memory.
    Shared(SharedId),

    /// Reads a register. One that was never set reads as zero.
    Get(Register),
    Set(Register),
    /// Selects the operand that belongs to the block from which control came.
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
    /// `(sums..., a..., b...)`: the product of a 16x8 tile, from and to the words of `mma`'s registers. The
    /// matrix pass expands it.
    Tile(Tile),
    /// This lane's register of one 8x8 matrix of an `ldmatrix`. The operand is the row address that each
    /// lane gives. The matrix pass expands it.
    LoadMatrix {
        index: u8,
        is_transposed: bool,
    },
    /// `(a, b, sums)`: adds to each of four sums the dot products of the four words of `a` with the `b` of
    /// four lanes. Those are the quads of this lane's row of 16, in order.
    RowDots(Factors),
    /// `(a, b, sums)`: one instruction of the GPU's matrix cores.
    Matrix(Factors),
    /// `(a, b, sums)`: the GPU's instruction for 16x16 sums, which all lanes of the wave must run together.
    WaveMatrix(abi::native::Factor),
    /// `(node, extent, origin, direction, inverse direction)`: see [`abi::native::INTERSECT_BOXES`].
    IntersectBoxes,

    /// A local pointer that is the same in all functions of a thread. The first pass removes it.
    ThreadVariable {
        number: u32,
        bytes: u32,
    },
    /// A global pointer that the driver supplies.
    Import(abi::Address),
    /// Allocates the operand's number of bytes on the stack, with this alignment, until the
    /// function returns.
    Allocate(u32),
    /// A mark for `RestoreStack`, which frees all that was allocated since.
    SaveStack,
    RestoreStack,
    /// Where the stack is free above the function's frame. This and the next replace the three above.
    FrameEnd,
    /// Makes the functions that are called from now on keep their frames above this address.
    RaiseStack,
    /// A pointer plus a number of bytes.
    Offset,
    Load(Access),
    /// `(pointer, value)`.
    Store(Access),
    /// `(pointer, value)`, or `(pointer, expected, value)`. Yields the old value.
    Atomic(AtomicOp, Ordering, Scope, Reach),
    Fence(Ordering, Scope),
    /// A fence among the threads of a block, for shared memory alone.
    SharedFence(Ordering),
    /// `(to, from, available)`: `cp.async` of this many bytes. Those that the source does not have are zero.
    /// The copies pass expands this and the next two.
    Copy(u8),
    CommitCopies,
    /// Waits for all copies, or for all but those of this many latest groups.
    AwaitCopies(Option<u32>),
    /// An image instruction. Its first two operands are AMD's descriptor of the image, and a vector
    /// of coordinates.
    Image(ImageOp, Shape),

    Query(Query),
    /// `(value, lane)`: that lane's value. The lane must be below 32.
    Shuffle,
    /// The same for any lane of the wave.
    WaveShuffle,
    /// The operand's value in this lane of the quad: the four lanes that start at a multiple of
    /// four. It is much cheaper than `Shuffle`, which goes through the LDS crossbar.
    ShuffleQuad(u8),
    /// The operand's value in the lane whose number differs in these bits. It needs no address.
    ShuffleXor(u8),
    /// The active lanes of the warp whose operand is true.
    Ballot,
    /// The same for the whole wave, as an `i64`.
    WaveBallot,
    /// `(value, lane)`: the value in an active lane of the wave. All lanes must name the same one.
    ReadLane,
    /// The hardware's barrier for the warp or the block. It orders no memory by itself. PTX's
    /// barriers are [`Op::Sync`], whose bodies use this.
    Barrier(Scope),
    /// Marks a block at which lanes must reconverge, so that LLVM neither duplicates nor bypasses
    /// it. It emits no code.
    Reconverge,
    /// Forces its operand into a register here, so that LLVM cannot compute it later. It emits no
    /// code.
    Materialise,
    /// Gives its operand, an `i32`, of which LLVM then knows nothing. As with `Reconverge`, LLVM cannot
    /// duplicate or bypass its block.
    Hide,
    /// Keeps the instruction scheduler from moving anything past it. It emits no code.
    KeepOrder,
    /// Keeps LLVM from copying its block, and so from unrolling the loops around it. It emits no code.
    KeepRolled,
    /// Yields to other warps for a moment.
    Sleep,
    /// Marks the start of a round of a loop that may wait for another thread. The suspension pass
    /// removes it.
    Yield,
    /// Marks a place that all lanes of a group must pass together, because a matrix operation
    /// follows. The suspension pass removes it.
    Gather(Group),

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
            Self::Load(access) => {
                !matches!(access.kind, AccessKind::Plain | AccessKind::ReadOnly | AccessKind::Copy)
            }
            Self::Set(_)
            | Self::Store(_)
            | Self::Atomic(..)
            | Self::Fence(..)
            | Self::SharedFence(_)
            | Self::Copy(_)
            | Self::CommitCopies
            | Self::AwaitCopies(_)
            | Self::Image(ImageOp::Store | ImageOp::Atomic(_), _)
            | Self::Barrier(_)
            | Self::Reconverge
            | Self::Materialise
            | Self::KeepOrder
            | Self::KeepRolled
            | Self::Sleep
            | Self::Yield
            | Self::Gather(_)
            | Self::RestoreStack
            | Self::RaiseStack
            | Self::Sync(_)
            | Self::Call(_) => true,
            _ => false,
        }
    }

    /// Whether each lane computes its result from its own operands alone.
    pub fn is_lanewise(&self) -> bool {
        matches!(
            self,
            Self::Integer(_)
                | Self::Compare(_)
                | Self::Float(..)
                | Self::FloatCompare(..)
                | Self::Class(_)
                | Self::Cast(_)
                | Self::Select
                | Self::Vector
                | Self::Extract(_)
                | Self::PermuteBytes
                | Self::DotBytes(..)
                | Self::DotHalves
                | Self::Offset
        )
    }

    /// Whether it multiplies matrices, on the cores or in their stead.
    pub fn is_product(&self) -> bool {
        matches!(self, Self::Matrix(_) | Self::RowDots(_))
    }

    /// Whether it waits for all lanes of the wave.
    pub fn needs_wave(&self) -> bool {
        matches!(self, Self::Sync(op) if op.is_block_barrier())
            || *self == Self::Gather(Group::Wave)
    }

    pub fn uses_stack_top(&self) -> bool {
        matches!(self, Self::Allocate(_) | Self::SaveStack | Self::RestoreStack)
    }
}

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub alignment: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AccessKind {
    Plain,
    /// An access to memory that nothing writes while the kernel runs.
    ReadOnly,
    /// The load of a `cp.async`, which no barrier needs to wait for.
    Copy,
    Volatile,
    /// An atomic access, which must be to a scalar of at most 64 bits.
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
    FloatMin,
    FloatMax,
}

/// The memory on which an atomic must work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Anywhere,
    /// A float addition there may flush subnormals.
    DeviceMemory,
}

/// The lanes that work together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Group {
    Warp,
    /// Both warps of a 64-lane wave.
    Wave,
}

/// The form of an [`Op::Tile`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tile {
    pub factors: Factors,
    /// How many words of B each lane has, which is one or two. It has twice as many of A.
    pub depth: u8,
    /// Whether the sums are `f16`s, two to a word.
    pub has_half_sums: bool,
}

impl Tile {
    /// How many words hold a lane's sums.
    pub fn sums(self) -> usize {
        if self.has_half_sums { 2 } else { 4 }
    }
}

/// The element types of the two factors of a matrix product.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Factors {
    F16,
    Bf16,
    F32,
    #[strum(to_string = "{0}8.{1}8")]
    Bytes(Sign, Sign),
}

/// What an image instruction does. A texel is four `i32`s, which are the bits of floats if the
/// image's format says so.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum ImageOp {
    /// Samples at `f32` coordinates. The third operand is the descriptor of a sampler.
    Sample,
    Load,
    Store,
    /// Updates a texel atomically with an integer of the texel's size. It has no result.
    #[strum(to_string = "atomic.{0}")]
    Atomic(AtomicOp),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Shape {
    Plane,
    /// An array of planes, of which the third coordinate chooses one.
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
    /// The same, but from 32 on in the second warp of a 64-lane wave.
    LaneInWave,
    /// The mask of the warp's lanes that run this instruction together.
    ActiveLanes,
    /// A constant pointer to the arguments of the running kernel.
    Arguments,
    /// A global pointer to 16 bytes of zeros.
    Zeros,
    /// A number below [`Query::PROCESSORS`] that identifies the compute unit on which the block
    /// runs.
    Processor,
    /// An `i64` that counts the launches of a queue.
    Launch,
    /// The block's shared memory in bytes, static and dynamic.
    SharedSize,
    /// An `i64` count of the ticks of the GPU's real-time counter.
    Ticks,
    /// The `i64` that the driver supplies under one of the names in `abi::symbols`.
    #[strum(to_string = "{0}")]
    Import(&'static str),
    /// Whether its operand, a generic pointer, is in the window of shared memory.
    IsShared,
    IsLocal,
    /// Whether its operand points into the arguments of the running kernel.
    IsArgument,
}

impl Query {
    pub const PROCESSORS: u32 = 256;
}
