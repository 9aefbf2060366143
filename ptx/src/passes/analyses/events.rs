//! What an instruction, a block or a function does that other threads may be waiting for, and where
//! it may wait for them itself.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use cranelift_entity::{EntitySet, SecondaryMap};

use super::call_graph::CallGraph;
use crate::ir::*;

/// A set of kinds of event. Each synchronising operation in the program is a kind of its own.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Events(u64);

impl Events {
    pub const NONE: Self = Self(0);
    /// A change to memory that other threads can see.
    pub const WRITE: Self = Self(1);
    /// A volatile or atomic read, which may see a write that another thread makes meanwhile.
    pub const OBSERVE: Self = Self(1 << 1);
    /// A fence, after which even a plain load may see such a write.
    pub const FENCE: Self = Self(1 << 2);
    pub const EXIT: Self = Self(1 << 3);
    /// An exchange among lanes that must be converged: a matrix operation, or any before sm_70.
    pub const EXCHANGE: Self = Self(1 << 4);
    pub const YIELD: Self = Self(1 << 5);
    pub const GATHER: Self = Self(1 << 6);
    pub const BLOCK_BARRIERS: Self = Self(0b11 << 7);
    /// The synchronising operations among the lanes of one warp, if those are independent.
    pub const WARP_OPERATIONS: Self = Self(u64::MAX << 9);
    /// The events at which a thread may have to wait for another lane of its wave.
    pub const WAITS: Self = Self(u64::MAX << 5);
    /// The events for which it matters which lanes come to them together.
    pub const COLLECTIVE: Self = Self(Self::WAITS.0 | Self::EXCHANGE.0);
    /// The waits after which a thread may need another's writes. On NVIDIA's GPUs a barrier also waits
    /// for the last stores of a thread that exits.
    pub const FOR_WRITES: Self = Self(Self::YIELD.0 | Self::BLOCK_BARRIERS.0);
    pub const ALL: Self = Self(u64::MAX);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has_any(self, of: Self) -> bool {
        self & of != Self::NONE
    }

    /// Each kind on its own.
    pub fn kinds(self) -> impl Iterator<Item = Self> {
        (0..u64::BITS).map(|bit| Self(1 << bit)).filter(move |&kind| self.has_any(kind))
    }
}

impl BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Events {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Events {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Events {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The events of each function of a program, including those of all that it calls.
pub struct Summaries {
    functions: SecondaryMap<FunctionId, Events>,
    warp_operations: Vec<SyncOp>,
    pub lanes_are_independent: bool,
    pub is_wave64: bool,
}

impl Summaries {
    pub fn new(program: &Program) -> Self {
        let Program { lanes_are_independent, .. } = *program;
        let operations = program.sync_bodies.iter().map(|&(op, _)| op);
        let mut this = Self {
            functions: SecondaryMap::new(),
            warp_operations: operations.filter(|_| lanes_are_independent).collect(),
            lanes_are_independent,
            is_wave64: program.target.is_wave64,
        };
        let calls = CallGraph::new(program);
        let mut pending = calls.bottom_up();
        pending.reverse();
        let mut is_pending = set_of(pending.iter().copied());
        while let Some(id) = pending.pop() {
            is_pending.remove(id);
            let blocks = this.of_blocks(&program.functions[id]);
            let events = blocks.values().fold(Events::NONE, |all, &it| all | it);
            if std::mem::replace(&mut this.functions[id], events) != events {
                pending.extend(calls.callers(id).iter().filter(|&&it| is_pending.insert(it)));
            }
        }
        this
    }

    pub fn of_function(&self, id: FunctionId) -> Events {
        self.functions[id]
    }

    pub fn of(&self, function: &Function, value: Value) -> Events {
        let Instruction { op, operands, .. } = &function.values[value];
        let only = |condition, events| if condition { events } else { Events::NONE };
        let fence = |ordering| only(ordering != Ordering::Relaxed, Events::FENCE);
        match *op {
            Op::Load(Access { kind: AccessKind::Volatile, .. }) => Events::OBSERVE,
            Op::Load(Access { kind: AccessKind::Atomic(ordering, _), .. }) => {
                Events::OBSERVE | fence(ordering)
            }
            Op::Store(_) => {
                only(function.ty(operands[0]).space() != Some(Space::Local), Events::WRITE)
            }
            Op::Atomic(_, ordering, ..) => Events::OBSERVE | Events::WRITE | fence(ordering),
            Op::Image(ImageOp::Store | ImageOp::Atomic(_), _) => Events::WRITE,
            Op::Fence(..) => Events::FENCE,
            Op::Shuffle
            | Op::ShuffleQuad(_)
            | Op::ShuffleXor(_)
            | Op::WaveShuffle
            | Op::RowDots(_)
            | Op::Ballot
            | Op::Matrix(_)
            | Op::Barrier(Scope::Warp) => Events::EXCHANGE,
            Op::Yield => Events::YIELD,
            Op::Gather(_) => Events::GATHER,
            Op::Sync(SyncOp::Barrier) => Events(1 << 7),
            Op::Sync(SyncOp::BarrierCount) => Events(1 << 8),
            Op::Sync(op) => {
                let index = self.warp_operations.iter().position(|&it| it == op);
                index.map_or(Events::EXCHANGE, |index| Events(1 << 9 << index))
                    | only(op == SyncOp::WarpBarrier, Events::FENCE)
                    | only(op == SyncOp::Arrive, Events::WRITE)
            }
            Op::Call(callee) => self.functions[callee],
            _ => Events::NONE,
        }
    }

    /// The events of each block. What a thread writes on its way to a failure does not count.
    pub fn of_blocks(&self, function: &Function) -> SecondaryMap<Block, Events> {
        let failing = failing_blocks(function);
        let mut blocks = SecondaryMap::new();
        for (block, BlockData { body, terminator }) in &function.blocks {
            let own = match terminator {
                Terminator::Exit => Events::EXIT,
                Terminator::Return(_) if function.kernel.is_some() => Events::EXIT,
                _ => Events::NONE,
            };
            let events = body.iter().fold(own, |all, &value| all | self.of(function, value));
            blocks[block] = if failing.contains(block) { events & Events::WAITS } else { events };
        }
        blocks
    }

    /// The events that a lane cannot reach beyond this instruction until some other lane, which is
    /// waiting for such an event, has come to the instruction too.
    fn blocked_by(&self, function: &Function, value: Value) -> Events {
        let instruction = &function.values[value];
        let needs_warp = match instruction.as_sync() {
            Some((op, _)) if op.is_block_barrier() => return Events::ALL,
            Some((_, mask)) => self.lanes_are_independent && function.is_whole_warp(mask),
            None => matches!(instruction.op, Op::Gather(_)),
        };
        match needs_warp {
            true if self.is_wave64 => Events::WARP_OPERATIONS | Events::GATHER,
            true => Events::ALL,
            false => Events::NONE,
        }
    }

    /// What lies ahead of a lane at the start of each block.
    pub fn ahead(&self, function: &Function, flow: &Flow) -> SecondaryMap<Block, Ahead> {
        let own = self.of_blocks(function);
        let mut first = SecondaryMap::<Block, (Events, Events)>::new();
        for &block in &flow.order {
            let (reached, blocked) = &mut first[block];
            for &value in &function.blocks[block].body {
                *reached |= (self.of(function, value) & own[block]) - *blocked;
                *blocked |= self.blocked_by(function, value);
            }
            *reached |= (own[block] & Events::EXIT) - *blocked;
        }
        let mut ahead = SecondaryMap::<Block, Ahead>::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in flow.order.iter().rev() {
                let terminator = &function.blocks[block].terminator;
                let mut after = Ahead::default();
                if matches!(terminator, Terminator::Return(_)) && function.kernel.is_none() {
                    after = Ahead { ever: Events::ALL, unaided: Events::ALL };
                }
                after = terminator.successors().iter().fold(after, |all, &it| all | ahead[it]);
                let (reached, blocked) = first[block];
                let ever = own[block] | after.ever;
                let new = Ahead { ever, unaided: reached | (after.unaided - blocked) };
                changed |= std::mem::replace(&mut ahead[block], new) != new;
            }
        }
        ahead
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub struct Ahead {
    /// All events that the lane may come to.
    pub ever: Events,
    /// Those that it may come to while the lanes that wait for them stand still.
    pub unaided: Events,
}

impl BitOr for Ahead {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { ever: self.ever | other.ever, unaided: self.unaided | other.unaided }
    }
}

/// The blocks from which every path soon leads to a failure.
pub fn failing_blocks(function: &Function) -> EntitySet<Block> {
    let mut failing = EntitySet::new();
    if function.blocks.values().any(|it| matches!(it.terminator, Terminator::Abort)) {
        for &block in Flow::new(function).order.iter().rev() {
            let fails = match &function.blocks[block].terminator {
                Terminator::Return(_) | Terminator::Exit => false,
                other => other.successors().iter().all(|&it| failing.contains(it)),
            };
            failing.extend(fails.then_some(block));
        }
    }
    failing
}
