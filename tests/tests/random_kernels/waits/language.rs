//! The language of the random kernels. Each value is a 32-bit word, and an address counts words.

pub type Register = usize;
pub type Label = usize;

/// The first registers of a function are its parameters. Those before [`ARGUMENT`] are its results too.
pub const DATA: std::ops::Range<Register> = 0..4;
/// A member mask that is computed from the data.
pub const GROUP: Register = 4;
/// The kernel's argument.
pub const ARGUMENT: Register = 5;
/// Whatever else a callee needs.
pub const EXTRA: Register = 6;
pub const PARAMETERS: usize = 7;

pub const LOCAL_WORDS: u32 = 4;

pub struct Kernel {
    /// The last is the entry.
    pub functions: Vec<Function>,
    pub threads: u32,
    /// Whether the PTX states the block's size.
    pub states_threads: bool,
    pub argument: u32,
    pub global_words: u32,
}

#[derive(Default)]
pub struct Function {
    pub code: Vec<Instruction>,
    pub registers: usize,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Constant(u32),
    Thread,
    Lane,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Compute(Operation, Register, [Operand; 2]),
    Place(Label),
    Jump(Label),
    /// With `true` it jumps if the operand is zero, and with `false` if it is not.
    JumpIfZero(Operand, bool, Label),
    /// Calls the second function if the operand is not zero. Two that differ are called by pointer.
    Call([usize; 2], Operand),
    Return,
    Exit,
    Load(Space, Access, Register, Operand),
    Store(Space, Access, Operand, Operand),
    /// Sets a global word to 1 if it is 0, and reads its old value.
    TryLock(Register, Operand),
    Fence,
    /// The operands are the member mask, a value, and for a shuffle the source.
    Warp(Collective, Register, [Operand; 3]),
    /// The operands are the barrier's number and its thread count, if it is not for the whole block.
    Barrier(Option<[Operand; 2]>),
    /// A barrier for the whole block, which counts the threads whose operand is not zero.
    Count(Register, Operand),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    And,
    Xor,
    Shl,
    Shr,
    Rem,
    Below,
    /// The position of the first operand's highest bit.
    HighestBit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    /// One word for each thread.
    Shared,
    Local,
}

#[derive(Clone, Copy)]
pub enum Access {
    Plain,
    Volatile,
    /// With acquire or release semantics.
    Ordered,
    /// By `atom`.
    Atomic,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collective {
    Synchronise,
    Ballot,
    Any,
    Sum,
    Match,
    ShuffleXor,
    ShuffleFrom,
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}
