//! The operations of the IR. `arithmetic.rs`, `memory.rs`, `query.rs` and `sync.rs` have the types that qualify them.
//!
//! An operation is defined for all operands unless its comment says otherwise. Lowering must avoid
//! those undefined cases, because PTX defines most of them.

use super::*;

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
    /// A barrier for the whole block that counts nothing, as `__syncthreads` is.
    pub const BLOCK_BARRIER: Self = Self::Sync(SyncOp::Barrier);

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

    /// Whether it gives the thread's number in its block, its warp or its wave.
    pub fn is_thread_number(&self) -> bool {
        matches!(self, Self::Query(Query::Thread(_) | Query::Lane | Query::LaneInWave))
    }

    /// Whether it waits for all threads of the block, with or without counting some.
    pub fn is_block_barrier(&self) -> bool {
        matches!(self, Self::Sync(op) if op.is_block_barrier())
    }

    /// Whether it waits for all lanes of the wave.
    pub fn needs_wave(&self) -> bool {
        self.is_block_barrier() || *self == Self::Gather(Group::Wave)
    }

    pub fn uses_stack_top(&self) -> bool {
        matches!(self, Self::Allocate(_) | Self::SaveStack | Self::RestoreStack)
    }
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
