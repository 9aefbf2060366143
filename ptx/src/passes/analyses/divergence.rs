//! Divergence analysis: finds the values that may differ between the lanes of a wave, the branches at
//! which they may go different ways, and the blocks that they then run apart.
//!
//! It describes code that runs in lockstep, and compares only lanes that run an instruction together.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};

use super::regions::{Region, Structure};
use crate::ir::*;

/// Between which lanes a value may differ.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variance {
    #[default]
    Uniform,
    /// Only between the two warps of a 64-lane wave.
    ByWarp,
    ByLane,
}

/// What the analysis needs to know of the whole program.
#[derive(Clone, Copy)]
pub struct Context {
    /// The variance of a value that is the same throughout a warp.
    of_warp: Variance,
    /// Whether a generic pointer may point to a thread's stack.
    stack_is_generic: bool,
    /// Whether the block's width is known to be a multiple of 32, although the kernel may not state it.
    rows_are_warps: bool,
}

impl Context {
    pub fn new(program: &Program) -> Self {
        let stack_is_generic = program.functions.values().any(|function| {
            function.instructions().any(|(_, it)| {
                it.op == Op::Cast(Cast::ToSpace)
                    && function.ty(it.operands[0]).space() == Some(Space::Local)
            })
        });
        let of_warp = if program.target.is_wave64 { Variance::ByWarp } else { Variance::Uniform };
        Self { of_warp, stack_is_generic, rows_are_warps: program.regular_blocks.is_some() }
    }

    /// For an analysis that compares only the lanes within a group.
    pub fn of(self, group: Group, rows_are_warps: bool) -> Self {
        let of_warp = if group == Group::Warp { Variance::Uniform } else { self.of_warp };
        Self { of_warp, rows_are_warps, ..self }
    }
}

pub struct Divergence<'a> {
    function: &'a Function,
    structure: &'a Structure,
    context: Context,
    homes: SecondaryMap<Value, PackedOption<Block>>,
    values: SecondaryMap<Value, Variance>,
    /// The least variance of each block's phis, and of all its values.
    of_phis: SecondaryMap<Block, Variance>,
    of_all: SecondaryMap<Block, Variance>,
    /// For the header of each loop, between which lanes the number of iterations may differ.
    pub loops: SecondaryMap<Block, Variance>,
    /// Between which lanes the way out of each block may differ.
    pub branches: SecondaryMap<Block, Variance>,
    /// The blocks in the region of some divergent branch.
    pub apart: EntitySet<Block>,
}

impl<'a> Divergence<'a> {
    /// Lanes that go to a block which does not matter are taken to be gone, and nothing is found out
    /// about such a block.
    pub fn new(
        function: &'a Function,
        structure: &'a Structure,
        context: Context,
        matters: impl Fn(Block) -> bool + Copy,
    ) -> Self {
        let mut this = Self {
            function,
            structure,
            context,
            homes: SecondaryMap::new(),
            values: SecondaryMap::new(),
            of_phis: SecondaryMap::new(),
            of_all: SecondaryMap::new(),
            loops: SecondaryMap::new(),
            branches: SecondaryMap::new(),
            apart: EntitySet::new(),
        };
        let blocks = || structure.order.blocks.iter().copied().filter(|&it| matters(it));
        for block in blocks() {
            function.blocks[block].body.iter().for_each(|&it| this.homes[it] = block.into());
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in blocks() {
                let BlockData { body, terminator } = &function.blocks[block];
                for &value in body {
                    let variance = this.compute(value, block).max(this.of_all[block]);
                    changed |= std::mem::replace(&mut this.values[value], variance) != variance;
                }
                if let Terminator::Branch(choice, _) | Terminator::Switch(choice, _) = *terminator
                    && let variance = this.of(choice, block)
                    && variance > this.branches[block]
                {
                    this.branches[block] = variance;
                    changed = true;
                    // A tangled region holds those of all its branches.
                    if variance > this.of_all[block] {
                        this.spread(structure.region(function, block, matters), variance);
                    }
                }
            }
        }
        this
    }

    /// The variance of a value where a block uses it.
    pub fn of(&self, value: Value, user: Block) -> Variance {
        let Some(home) = self.homes[value].expand() else {
            let is_argument = matches!(self.function.values[value].op, Op::Parameter(_))
                && self.function.kernel.is_none();
            return if is_argument { Variance::ByLane } else { Variance::Uniform };
        };
        // After a loop, lanes may hold the values of different iterations.
        let left = self.structure.loops_around(home);
        let left = left.take_while(|&header| !self.structure.loop_holds(header, user));
        left.map(|header| self.loops[header]).fold(self.values[value], Variance::max)
    }

    fn spread(&mut self, region: Region, variance: Variance) {
        let raise = |map: &mut SecondaryMap<Block, Variance>, blocks: &[Block]| {
            blocks.iter().for_each(|&it| map[it] = map[it].max(variance));
        };
        raise(&mut self.of_phis, &region.joins);
        raise(&mut self.loops, &region.loops);
        if region.is_tangled {
            raise(&mut self.of_all, &region.blocks);
        }
        self.apart.extend(region.blocks);
    }

    fn compute(&self, value: Value, block: Block) -> Variance {
        let Instruction { op, operands, .. } = &self.function.values[value];
        let of_operands =
            || operands.iter().map(|&it| self.of(it, block)).max().unwrap_or_default();
        match *op {
            Op::Phi(_) => of_operands().max(self.of_phis[block]),
            Op::Query(Query::Thread(axis)) => self.of_thread_number(axis),
            Op::Query(Query::ActiveLanes) | Op::Ballot => self.context.of_warp,
            Op::ReadLane => Variance::Uniform,
            Op::Load(_) => match self.function.ty(operands[0]).space() {
                Some(Space::Local) => Variance::ByLane,
                Some(Space::Generic) if self.context.stack_is_generic => Variance::ByLane,
                _ => of_operands(),
            },
            Op::Sync(op) => self.of_results(op, operands, block),
            Op::Query(Query::Lane | Query::LaneInWave)
            | Op::Tile(_)
            | Op::LoadMatrix { .. }
            | Op::RowDots(_)
            | Op::WaveShuffle
            | Op::Atomic(..)
            | Op::Call(_)
            | Op::Allocate(_)
            | Op::SaveStack
            | Op::Shuffle
            | Op::ShuffleQuad(_)
            | Op::ShuffleXor(_)
            | Op::Matrix(_)
            | Op::WaveMatrix(_) => Variance::ByLane,
            _ if self.drops_lane_number(op, operands) => self.context.of_warp,
            _ => of_operands(),
        }
    }

    fn of_results(&self, op: SyncOp, operands: &[Value], block: Block) -> Variance {
        let of = |index: usize| self.of(operands[index], block).max(self.context.of_warp);
        match op {
            SyncOp::BarrierCount => Variance::Uniform,
            SyncOp::Vote(_)
            | SyncOp::Reduce(_)
            | SyncOp::MatchAll(_)
            | SyncOp::Elect
            | SyncOp::Arrive => of(0),
            // All lanes read the same one, if the warp is not cut into segments.
            SyncOp::Shuffle(ShuffleMode::Index) if self.constant(operands[3]) == Some(31) => of(2),
            _ => Variance::ByLane,
        }
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.function.constant(self.function.without_casts(value))
    }

    /// The block's size, if the kernel states it.
    fn block_size(&self) -> Option<[u32; 3]> {
        match self.function.kernel.as_ref()?.block {
            abi::BlockSize::Exactly(size) => Some(size),
            _ => None,
        }
    }

    fn rows_are_warps(&self) -> bool {
        self.context.rows_are_warps || self.block_size().is_some_and(|[x, ..]| x.is_multiple_of(32))
    }

    fn of_thread_number(&self, axis: Axis) -> Variance {
        match self.block_size() {
            Some(size) if size[axis as usize] == 1 => Variance::Uniform,
            _ if axis != Axis::X && self.rows_are_warps() => self.context.of_warp,
            _ => Variance::ByLane,
        }
    }

    /// Whether this shifts the lane's number out of `%tid.x`, in a block where no warp spans two rows.
    fn drops_lane_number(&self, op: &Op, operands: &[Value]) -> bool {
        let is_thread = |value| {
            self.function.values[self.function.without_casts(value)].op
                == Op::Query(Query::Thread(Axis::X))
        };
        matches!(op, Op::Integer(IntegerOp::Shr(_)))
            && is_thread(operands[0])
            && self.constant(operands[1]).is_some_and(|bits| bits >= 5)
            && (self.rows_are_warps()
                || self.block_size().is_some_and(|[_, y, z]| [y, z] == [1, 1]))
    }
}
