//! What a thread can ask the hardware about itself.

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
