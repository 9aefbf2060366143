//! The parser's result: a module's functions, variables and instructions, with names resolved to
//! ids and opcodes decoded.
//!
//! If a module parses without a diagnostic, the compiler can rely on the following:
//! - Every id refers to an entry of its table, and every label that is used is defined once.
//! - Every instruction matches a form in the instruction tables, in modifiers, types and operands.
//! - There are no nested scopes and no vector registers. Each element is a register of its own.
//! - The modifiers that an old ISA or an sm_1x target implies, such as `.ftz`, have been added.
//! - Constant expressions have been evaluated.
//! - The operands `register + 4` and `array[register]` have been expanded into extra instructions.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::Span;
pub use crate::vocabulary::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegisterId(u32);
entity_impl!(RegisterId, "register");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelId(u32);
entity_impl!(LabelId, "label");

#[derive(Debug, Default)]
pub struct Module {
    /// The ISA version, major and minor. This and the architecture are the highest of any unit.
    pub version: (u32, u32),
    /// 86 for `.target sm_86`, and 90 for `sm_90a`.
    pub architecture: u32,
    /// 32 or 64. Without the directive it is 64, unless the code has a 32-bit global address.
    pub address_size: u32,
    /// The `.address_size` directive, or else that 32-bit address, or else `.target`.
    pub address_size_span: Span,
    /// One entry for a name, however often it is declared. Only private names of different units repeat.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Every variable that has an address, whether the module or a function declares it. Parameters
    /// in `.param` space are here too.
    pub variables: PrimaryMap<VariableId, Variable>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Private,
    Visible,
    Weak,
    Common,
    /// Declared here and defined elsewhere.
    Extern,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Const,
    Shared,
    Local,
    Param,
    /// A `.texref`, `.samplerref` or `.surfref`.
    Opaque,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Box<str>,
    pub span: Span,
    pub space: Space,
    pub linkage: Linkage,
    /// The function that declares it, if any.
    pub owner: Option<FunctionId>,
    /// The type of the elements.
    pub ty: Type,
    /// In bytes. `None` for an array of unknown length, such as dynamic shared memory.
    pub size: Option<u64>,
    /// The variable's own alignment, never that which `.ptr` gives for a pointee.
    pub alignment: u32,
    pub is_array: bool,
    pub managed: bool,
    pub initialiser: Initialiser,
}

/// A variable's initial value. Bytes that it does not cover are zero.
#[derive(Debug, Default)]
pub struct Initialiser {
    pub bytes: Vec<u8>,
    pub addresses: Vec<InitialAddress>,
    /// The settings of a texture, sampler or surface, as written: `filter_mode` and `nearest`.
    pub fields: Vec<(Box<str>, Box<str>)>,
}

/// Bytes `first_byte..first_byte + length` of a symbol's address, stored at `offset`.
#[derive(Debug)]
pub struct InitialAddress {
    pub span: Span,
    pub offset: u64,
    pub symbol: Symbol,
    pub addend: i64,
    /// Written as `generic(symbol)`.
    pub generic: bool,
    pub first_byte: u8,
    pub length: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Symbol {
    Variable(VariableId),
    Function(FunctionId),
}

#[derive(Debug)]
pub struct Function {
    pub name: Box<str>,
    pub span: Span,
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub returns: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
    /// Register parameters, and the registers that the body uses.
    pub registers: PrimaryMap<RegisterId, Type>,
    pub attributes: Attributes,
    pub definition: Definition,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Register(RegisterId),
    Variable(VariableId),
}

/// The directives between a function's parameters and its body.
#[derive(Debug, Default)]
pub struct Attributes {
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    pub min_blocks: Option<u32>,
    pub max_registers: Option<u32>,
    pub required_cluster: Option<[u32; 3]>,
    pub no_return: bool,
}

#[derive(Debug)]
pub enum Definition {
    /// The function has no body here. The module declares it, or it is an `_optix_` function, which
    /// a call declares implicitly.
    Missing,
    /// Another name for a function that has a body.
    Alias(FunctionId),
    Body(Vec<Statement>),
}

#[derive(Debug)]
pub enum Statement {
    Label(LabelId),
    /// A `.pragma` string, which applies from here.
    Pragma(Box<str>),
    Instruction(Instruction),
}

#[derive(Debug)]
pub struct Instruction {
    pub span: Span,
    pub guard: Option<Guard>,
    pub opcode: Opcode,
    /// In source order. State spaces and vector widths are modifiers.
    pub modifiers: SmallVec<[Modifier; 8]>,
    /// In source order: destination, then source, for `cvt`.
    pub types: SmallVec<[Type; 4]>,
    /// In source order. A `call` always has three: a list of results, the callee, and a list of
    /// arguments.
    pub operands: Box<[Operand]>,
}

/// `@p` or `@!p`.
#[derive(Debug, Clone, Copy)]
pub struct Guard {
    pub register: RegisterId,
    pub negated: bool,
}

#[derive(Debug, Clone)]
pub struct Operand {
    /// The type that the instruction reads or writes here; a register may be wider where PTX
    /// allows that. For a vector it is the elements' type, for a pair the first's, and for an
    /// address or a label `.u64`. In a call it is the type of the callee's parameter.
    pub ty: Type,
    pub kind: OperandKind,
}

#[derive(Debug, Clone)]
pub enum OperandKind {
    Register(RegisterId),
    /// `!p`.
    Not(RegisterId),
    Special(SpecialRegister),
    /// The bits of the value, already converted to the operand's type.
    Immediate(u64),
    /// The address of a symbol in its own state space, plus an offset in bytes.
    Symbol(Symbol, i64),
    /// `[base + offset]`.
    Address(Base, i64),
    /// `{a, b}`. In a `mov` that packs or unpacks, the elements have the bit type of their width.
    /// The first coordinate in an array of textures is a `.u32`.
    Vector(Box<[Operand]>),
    /// `d|p`. In a texture instruction `d` is a vector.
    Pair(Box<[Operand; 2]>),
    /// `(a, b)` in a call, `[image, coordinates]`, or the targets of a `brx.idx`.
    List(Box<[Operand]>),
    Label(LabelId),
    /// `_`.
    Sink,
    /// `-r.b1`: a register in a video instruction that has a sign or a selector.
    Video {
        register: RegisterId,
        negated: bool,
        selector: Option<Selector>,
    },
}

/// The bytes or half-words that a video instruction reads or writes: `.b3210`, `.h10`, `.b2`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Selector {
    /// 8 for `.b`, 16 for `.h`.
    pub bits: u8,
    /// The number of digits.
    pub length: u8,
    /// The digits from last to first, so that `.b7654` has 4 at index 0.
    pub digits: [u8; 4],
}

#[derive(Debug, Clone, Copy)]
pub enum Base {
    Register(RegisterId),
    Variable(VariableId),
    /// An absolute address.
    Zero,
}
