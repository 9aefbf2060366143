//! What qualifies the IR's loads, stores, atomics and image instructions.

use super::Sign;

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
