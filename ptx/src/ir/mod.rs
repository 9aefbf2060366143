//! The typed intermediate representation (IR), between PTX and LLVM.
//!
//! A [`Program`] is some kernels and all the functions that they reach. A [`Function`] is a table
//! of instructions, and basic blocks that put them in order. An instruction is identified by the
//! [`Value`] that it computes. Lowering reads and writes PTX's registers with `get` and `set`, and
//! the SSA pass replaces those by values and phis. `verify.rs` lists the invariants.

mod arithmetic;
mod builder;
mod expression;
mod flow;
mod loops;
mod memory;
mod op;
mod print;
mod query;
mod sync;
mod types;
mod verify;

use std::ops::Range;

use cranelift_entity::{
    EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption,
};
use smallvec::SmallVec;

pub use self::{
    arithmetic::*,
    builder::Builder,
    expression::{Expr, Operand},
    flow::Flow,
    loops::{Loop, Loops},
    memory::*,
    op::*,
    query::*,
    sync::*,
    types::*,
    verify::verify,
};

macro_rules! ids {
    ($($name:ident $prefix:literal,)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    FunctionId "function",
    SharedId "shared",
    Block "block",
    Value "v",
    Register "r",
    Slot "slot",
}

pub fn set_of<T: EntityRef>(ids: impl IntoIterator<Item = T>) -> EntitySet<T> {
    let mut set = EntitySet::new();
    set.extend(ids);
    set
}

#[derive(Default)]
pub struct Program {
    pub target: crate::Target,
    /// The largest block that a kernel must allow, unless it states a limit of its own.
    pub max_threads: u32,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The function that computes each synchronising operation in use, given that its members are
    /// all active. The back end emits the operation as a call of that function.
    pub sync_bodies: Vec<(SyncOp, FunctionId)>,
    /// The variables in shared memory. One of size 0 stands for the dynamic shared memory.
    pub shared: PrimaryMap<SharedId, Layout>,
    /// The bytes that the program's own shared variables take, once they have moved to a slab.
    pub slab_variable_bytes: Option<u32>,
    /// Whether the hardware is set to flush f32 subnormals.
    pub flushes_f32: bool,
    /// Whether the code may rely on each lane of a warp making progress on its own, as from sm_70.
    pub lanes_are_independent: bool,
    /// Whether a thread may trap or fail an assertion.
    pub can_fail: bool,
    /// Whether it may assume nothing that the driver must check at a launch, as the next two fields say.
    pub is_cautious: bool,
    /// The lanes for which the code assumes its blocks to be [regular](abi::is_regular_block).
    pub regular_blocks: Option<u32>,
    /// The offsets of the kernel arguments that the code assumes to point into device memory.
    pub device_memory_arguments: Vec<u32>,
    /// The variables in use that are in managed memory, by their numbers in the module's summary.
    pub managed_variables: Vec<u32>,
}

impl Program {
    pub fn sync_body(&self, op: SyncOp) -> Option<FunctionId> {
        self.sync_bodies.iter().find(|(other, _)| *other == op).map(|&(_, id)| id)
    }

    /// The function that runs for a call or for a synchronising operation.
    pub fn callee(&self, op: &Op) -> Option<&Function> {
        match *op {
            Op::Call(id) => Some(&self.functions[id]),
            Op::Sync(op) => self.sync_body(op).map(|id| &self.functions[id]),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
}

impl Layout {
    /// The byte range of each field in a C structure of these fields.
    pub fn places(fields: impl IntoIterator<Item = Self>) -> impl Iterator<Item = Range<u64>> {
        fields.into_iter().scan(0u64, |end, Self { size, alignment }| {
            let start = end.next_multiple_of(alignment.into());
            *end = start + size;
            Some(start..*end)
        })
    }
}

#[derive(Default, Clone)]
pub struct Function {
    /// For the text forms and the symbol table. No pass decides anything by it.
    pub name: String,
    /// `None` for a device function.
    pub kernel: Option<Kernel>,
    pub signature: Signature,
    pub role: Role,
    /// Whether a loop goes on while the loads of its `cp.async` are in flight.
    pub overlaps_copies: bool,
    pub registers: PrimaryMap<Register, Type>,
    pub slots: PrimaryMap<Slot, Layout>,
    /// The first block is the entry, and nothing jumps to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Instruction>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A function of the PTX module.
    #[default]
    Ordinary,
    /// A function that the compiler wrote, such as `malloc`. It ends even if the other lanes of its
    /// wave stand still meanwhile, and is never inlined.
    Helper,
    /// Chooses the callee of indirect calls. It is never inlined.
    Dispatcher,
    /// The scheduler of suspended threads, or some of the code that it runs. It is never inlined.
    Scheduled,
    /// The body of a synchronising operation. LLVM always inlines it.
    SyncBody,
}

impl Role {
    /// Whether the function may synchronise with other threads, or wait for them, in any way.
    pub fn may_wait(self) -> bool {
        matches!(self, Self::Ordinary | Self::Dispatcher)
    }
}

#[derive(Clone)]
pub struct Kernel {
    /// The size and alignment of each parameter in the argument buffer. The IR's parameter is a
    /// constant pointer to those bytes, or their value after the arguments pass.
    pub parameters: Vec<Layout>,
    pub block: abi::BlockSize,
    /// How many warps NVIDIA's compiler must let a multiprocessor hold, by `.minnctapersm` or `.maxnreg`.
    pub resident_warps: u32,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Default, Clone)]
pub struct BlockData {
    pub body: Vec<Value>,
    pub terminator: Terminator,
}

#[derive(Debug, Clone)]
pub struct Instruction {
    pub op: Op,
    pub operands: SmallVec<[Value; 3]>,
    pub ty: Type,
}

impl Instruction {
    /// The operation and the member mask, if this is a synchronising operation.
    pub fn as_sync(&self) -> Option<(SyncOp, Value)> {
        let Op::Sync(op) = self.op else { return None };
        Some((op, self.operands[0]))
    }
}

#[derive(Debug, Default, Clone)]
pub enum Terminator {
    Jump(Block),
    /// To the first block if the condition holds, else to the second.
    Branch(Value, [Block; 2]),
    /// Jumps to the block with that index, or to the last block if the index is too large.
    Switch(Value, Vec<Block>),
    Return(Vec<Value>),
    /// Ends the thread, however deep in calls it is.
    Exit,
    /// The same, for a thread that has reported a failure. The launch has no result then, so no
    /// thread needs what this one has stored.
    Abort,
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(block) => std::slice::from_ref(block),
            Self::Branch(_, blocks) => blocks,
            Self::Switch(_, blocks) => blocks,
            Self::Return(_) | Self::Exit | Self::Abort | Self::Unreachable => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(block) => std::slice::from_mut(block),
            Self::Branch(_, blocks) => blocks,
            Self::Switch(_, blocks) => blocks,
            Self::Return(_) | Self::Exit | Self::Abort | Self::Unreachable => &mut [],
        }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(value, _) | Self::Switch(value, _) => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Exit | Self::Abort | Self::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Branch(value, _) | Self::Switch(value, _) => std::slice::from_mut(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Exit | Self::Abort | Self::Unreachable => &mut [],
        }
    }
}

/// A map from values to the values that replace them.
pub type Replacements = SecondaryMap<Value, PackedOption<Value>>;

impl Function {
    pub const ENTRY: Block = Block(0);

    /// Makes an instruction that is not yet in a block.
    pub fn create(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        self.values.push(Instruction { op, operands: operands.into(), ty })
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The bits of a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.values[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value behind any number of `reinterpret` casts.
    pub fn without_casts(&self, mut value: Value) -> Value {
        while self.values[value].op == Op::Cast(Cast::Reinterpret) {
            value = self.values[value].operands[0];
        }
        value
    }

    /// Splits a value into an integer or a pointer, and a constant, whose sum has the same low 32 bits.
    pub fn without_constants(&self, mut value: Value) -> (Value, u32) {
        let mut sum = 0u32;
        loop {
            let Instruction { op, operands, .. } = &self.values[value];
            let constant = match op {
                Op::Integer(IntegerOp::Add) | Op::Offset => self.constant(operands[1]),
                Op::Cast(Cast::Truncate | Cast::Extend(_)) => {
                    (self.ty(operands[0]).bits() >= 32).then_some(0)
                }
                Op::Cast(Cast::ToAddress | Cast::ToPointer) => Some(0),
                _ => None,
            };
            let Some(constant) = constant else { return (self.without_casts(value), sum) };
            (value, sum) = (operands[0], sum.wrapping_add(constant as u32));
        }
    }

    /// Updates the phis of a block for edges that have moved from `old` to `new`.
    pub fn rename_edges(&mut self, old: Block, new: Block, of: Block) {
        for &value in &self.blocks[of].body {
            let Op::Phi(edges) = &mut self.values[value].op else { break };
            edges.iter_mut().filter(|edge| **edge == old).for_each(|edge| *edge = new);
        }
    }

    /// Inserts a new instruction without operands or result, after a block's phis.
    pub fn mark(&mut self, block: Block, op: Op) -> Value {
        let (mark, body) = (self.create(op, &[], Type::VOID), &mut self.blocks[block].body);
        let phis = body.iter().take_while(|&&it| matches!(self.values[it].op, Op::Phi(_))).count();
        body.insert(phis, mark);
        mark
    }

    /// Whether a mask is the constant for the whole warp.
    pub fn is_whole_warp(&self, mask: Value) -> bool {
        self.constant(self.without_casts(mask)) == Some(u32::MAX.into())
    }

    /// Whether it has an operation that passes the test.
    pub fn has(&self, test: impl Fn(&Op) -> bool) -> bool {
        self.instructions().any(|(_, it)| test(&it.op))
    }

    /// The callee of each call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.instructions().filter_map(|(_, instruction)| match instruction.op {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    /// The instructions of all blocks.
    pub fn instructions(&self) -> impl Iterator<Item = (Value, &Instruction)> {
        self.blocks
            .values()
            .flat_map(|block| &block.body)
            .map(|&value| (value, &self.values[value]))
    }

    /// Redirects the uses of the replaced values, and takes those out of their blocks.
    pub fn replace(&mut self, replacements: &Replacements) {
        let redirect = |value: &mut Value| {
            while let Some(next) = replacements[*value].expand() {
                *value = next;
            }
        };
        for block in self.blocks.values_mut() {
            block.body.retain(|&value| replacements[value].is_none());
            for &value in &block.body {
                self.values[value].operands.iter_mut().for_each(redirect);
            }
            block.terminator.operands_mut().iter_mut().for_each(redirect);
        }
    }
}
