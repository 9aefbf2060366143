//! Makes lanes reconverge at `.sync` instructions that they reach in different branches.
//!
//! From sm_70, a `.sync` instruction waits for the lanes of its mask, even if they arrive at
//! another instruction of the same kind. A wave would run the two arms of the branch one after the
//! other, and each instruction would see only some of its members. So this pass merges the matching
//! instructions of the arms into one. A lane that reaches it yields until the other lanes in its
//! mask have arrived, and afterwards goes back to its own arm.

use cranelift_entity::{EntitySet, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{
    lane_scheduler::{self, Region},
    restructure,
};
use crate::{
    ir::*,
    passes::{
        analyses::{call_graph::CallGraph, divergence},
        optimisation::ssa,
    },
};

/// A branch with more points of synchronisation in its arms is left alone, because LLVM takes
/// minutes over a scheduling loop with hundreds of them. Such a branch is usually taken by whole
/// warps, as in CUB's sorts, although the analysis cannot prove it. If it does diverge, the result
/// is wrong.
const MAX_SYNC_POINTS: usize = 24;

pub fn run(program: &mut Program) {
    if !program.lanes_are_independent {
        return;
    }
    let calls = CallGraph::new(program);
    let syncing = syncing_functions(&calls);
    let collectives = calls.reaching(lane_scheduler::holds_collective);
    for id in program.functions.keys() {
        let mut function = std::mem::take(&mut program.functions[id]);
        let pass = Pass {
            program,
            is_relevant: SyncOp::may_be_divergent,
            syncing: &syncing,
            collectives: Some(&collectives),
            max_points: MAX_SYNC_POINTS,
        };
        pass.run(&mut function);
        program.functions[id] = function;
    }
}

/// Whether two warps may reach block barriers in different arms of a branch.
pub fn warps_diverge_before_barriers(program: &Program) -> bool {
    let is_relevant = SyncOp::is_block_barrier;
    let syncing = &CallGraph::new(program).reaching(|it| it.has_sync(is_relevant));
    let pass = Pass { program, is_relevant, syncing, collectives: None, max_points: usize::MAX };
    program.functions.values().any(|function| {
        pass.find_divergence(function, |_| true).is_some() && {
            let branches = divergence::divergent_branches(function, Scope::Block);
            pass.find_divergence(function, |it| branches.contains(it)).is_some()
        }
    })
}

/// The functions that reach an operation at which divergent lanes may wait, and that can be
/// inlined.
pub fn syncing_functions(calls: &CallGraph) -> EntitySet<FunctionId> {
    let reaching = calls.reaching(|it| it.has_sync(SyncOp::may_be_divergent));
    let mut syncing = EntitySet::new();
    syncing.extend(reaching.iter().filter(|&id| !calls.is_recursive(id)));
    syncing
}

struct Pass<'a> {
    /// The program, without the function that is being changed.
    program: &'a Program,
    /// Chooses the operations that count as points of synchronisation.
    is_relevant: fn(SyncOp) -> bool,
    /// The functions that reach such an operation. A call of one is a point too.
    syncing: &'a EntitySet<FunctionId>,
    /// The functions that reach a collective operation. With `None`, no call and no synchronising
    /// operation is taken as proof of convergence.
    collectives: Option<&'a EntitySet<FunctionId>>,
    max_points: usize,
}

/// A place at which lanes wait for each other.
#[derive(Clone, Copy)]
struct SyncPoint {
    block: Block,
    value: Value,
    /// `None` for a call with the operation somewhere inside it, as all are in a debug build.
    op: Option<SyncOp>,
    /// The member mask, if it is a constant.
    mask: Option<u64>,
}

impl SyncPoint {
    /// Whether lanes at this point may be waiting for lanes at the other.
    fn may_match(&self, other: &Self) -> bool {
        let masks_agree = self.mask.zip(other.mask).is_none_or(|(a, b)| a == b);
        masks_agree && self.op.zip(other.op).is_none_or(|(a, b)| a == b)
    }
}

/// A divergent branch whose arms hold points that may match.
struct Divergence {
    branch: Block,
    /// The blocks of the points that only some of its arms reach.
    blocks: Vec<Block>,
}

impl Pass<'_> {
    fn run(&self, function: &mut Function) {
        while self.find_divergence(function, |_| true).is_some() {
            // A branch is identified by its targets, which stay the same when its block is split.
            let branches = divergence::divergent_branches(function, Scope::Warp);
            let find = |function: &_| self.find_divergence(function, |it| branches.contains(it));
            if find(function).is_none() {
                return;
            }
            restructure::leave_ssa(function, |it| {
                matches!(it.op, Op::Call(_)) || lane_scheduler::is_collective(it)
            });
            let divergence = find(function).expect("leaving SSA form keeps branches and points");
            let region = self.region(function, &divergence);
            let blocks: Vec<_> = function.blocks.keys().filter(|it| region.contains(it)).collect();
            let (calls, operations): (Vec<_>, _) =
                self.points(function, &blocks).into_iter().partition(|it| it.op.is_none());
            if calls.is_empty() {
                Builder::edit(function, |builder| self.reconverge(builder, region, operations));
            } else {
                restructure::inline_all(function, self.program, calls.iter().map(|it| it.value));
            }
            ssa::run(function);
        }
    }

    fn is_point(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Sync(op) => (self.is_relevant)(op),
            Op::Call(callee) => self.syncing.contains(callee),
            _ => false,
        }
    }

    /// Whether the whole warp runs this instruction together, so that no lane is in another branch.
    fn needs_warp(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            _ if self.is_point(instruction) => false,
            Op::Call(callee) => self.collectives.is_some_and(|it| it.contains(callee)),
            Op::Sync(_) => self.collectives.is_some(),
            _ => lane_scheduler::is_collective(instruction),
        }
    }

    fn points(&self, function: &Function, blocks: &[Block]) -> Vec<SyncPoint> {
        let point = |block, value| {
            let instruction = Some(&function.values[value]).filter(|it| self.is_point(it))?;
            let (op, mask) = instruction.as_sync().unzip();
            Some(SyncPoint { block, value, op, mask: mask.and_then(|it| function.constant(it)) })
        };
        let of_block = |&block: &Block| {
            function.blocks[block].body.iter().filter_map(move |&value| point(block, value))
        };
        blocks.iter().flat_map(of_block).collect()
    }

    /// The earliest divergent branch that chooses between two points that may match.
    fn find_divergence(
        &self,
        function: &Function,
        is_divergent: impl Fn(&[Block]) -> bool,
    ) -> Option<Divergence> {
        let flow = Flow::new(function);
        let points = self.points(function, &flow.order);
        if points.len() < 2 {
            return None;
        }
        let ahead = self.ahead(function, &flow, points.len(), |_| false);
        let while_apart = self.ahead(function, &flow, points.len(), |it| self.needs_warp(it));
        let loops = Loops::new(&flow);
        flow.order.iter().find_map(|&branch| {
            let successors = function.blocks[branch].terminator.successors();
            if successors.len() < 2 || !is_divergent(successors) {
                return None;
            }
            // An arm that leaves the loop, or starts its next iteration, is ignored. Those lanes
            // wait for the others without help.
            let own_loop = loops.innermost[branch].expand();
            let stays = |&&arm: &&Block| {
                own_loop.is_none_or(|header| arm != header && loops.contains(header, arm))
            };
            let arms: Vec<_> = successors.iter().filter(stays).copied().collect();
            let mut blocks = Vec::new();
            for (a, b) in (0..arms.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let [left, right] = [(a, b), (b, a)].map(|(a, b)| {
                    let only = while_apart[arms[a]].difference(&ahead[arms[b]]);
                    only.map(|index| points[index]).collect::<Vec<_>>()
                });
                if left.iter().any(|one| right.iter().any(|other| one.may_match(other))) {
                    blocks.extend(left.iter().chain(&right).map(|it| it.block));
                }
            }
            (1..=self.max_points).contains(&blocks.len()).then_some(Divergence { branch, blocks })
        })
    }

    /// For each block, the indices of the points that lanes can reach from it without passing a
    /// `stop`.
    fn ahead(
        &self,
        function: &Function,
        flow: &Flow,
        count: usize,
        stop: impl Fn(&Instruction) -> bool,
    ) -> SecondaryMap<Block, FixedBitSet> {
        let mut ahead = SecondaryMap::<Block, FixedBitSet>::new();
        let mut left = count;
        // Going backward, the target of a loop's back edge has nothing ahead of it yet.
        for &block in flow.order.iter().rev() {
            let mut reached = FixedBitSet::with_capacity(count);
            let BlockData { body, terminator } = &function.blocks[block];
            terminator.successors().iter().for_each(|&next| reached.union_with(&ahead[next]));
            for instruction in body.iter().rev().map(|&value| &function.values[value]) {
                if self.is_point(instruction) {
                    left -= 1;
                    reached.insert(left);
                } else if stop(instruction) {
                    reached.clear();
                }
            }
            ahead[block] = reached;
        }
        ahead
    }

    /// The blocks on the paths from the branch to its points, without the branch itself.
    fn region(&self, function: &Function, divergence: &Divergence) -> Region {
        let flow = Flow::new(function);
        let is_open = |block: Block| {
            let mut body = function.blocks[block].body.iter();
            block != divergence.branch && !body.any(|&it| self.needs_warp(&function.values[it]))
        };
        let spread = |mut pending: Vec<Block>, next: &dyn Fn(Block) -> Vec<Block>| {
            let mut found = Region::default();
            while let Some(block) = pending.pop() {
                if is_open(block) && found.insert(block) {
                    pending.extend(next(block));
                }
            }
            found
        };
        let successors = |block: Block| function.blocks[block].terminator.successors().to_vec();
        let after = spread(successors(divergence.branch), &successors);
        let before = spread(divergence.blocks.clone(), &|block| flow.predecessors[block].clone());
        &after & &before
    }

    /// Merges each group of matching points, and schedules the lanes within the region.
    fn reconverge(&self, builder: &Builder, mut region: Region, mut points: Vec<SyncPoint>) {
        // A mask that is not constant may equal any other, so all points of its operation are
        // merged.
        let unknown: Vec<_> =
            points.iter().filter(|it| it.mask.is_none()).map(|it| it.op).collect();
        points.iter_mut().filter(|it| unknown.contains(&it.op)).for_each(|it| it.mask = None);
        points.sort_by_key(|it| (it.op.and_then(|op| self.program.sync_body(op)), it.mask));

        let first_new = builder.blocks().count();
        let (mut yields, mut masks) = (Vec::new(), FxHashMap::default());
        for group in points.chunk_by(SyncPoint::may_match) {
            let [yielding, merged] = [(); 2].map(|()| builder.new_block());
            masks.insert(merged, merge(builder, group, [yielding, merged]));
            yields.push(yielding);
        }
        region.extend(builder.blocks().skip(first_new));
        lane_scheduler::schedule_lanes(builder, &region, &yields, |it| masks.get(&it).copied());
    }
}

/// Replaces a group of equal operations by one in the block `merged`, which lanes reach through
/// `yielding`. After it, each lane goes back to where it came from. Returns the member mask.
fn merge(builder: &Builder, group: &[SyncPoint], [yielding, merged]: [Block; 2]) -> Value {
    let op = group[0].op.expect("the calls have been inlined");
    let Signature { parameters, results } = op.signature().unwrap_or_default();
    let [operand_registers, result_registers] = [parameters, results]
        .map(|types| types.iter().map(|&ty| builder.new_register(ty)).collect::<Vec<_>>());
    let origin = builder.new_register(Type::I32);
    let redirect = |(index, &SyncPoint { block, value, .. }): (u32, &SyncPoint)| {
        let after =
            restructure::split_at(builder, (block, value), &operand_registers, &result_registers);
        builder.set(origin, builder.i32(index));
        builder.enter(yielding);
        after
    };
    let continuations = (0..).zip(group).map(redirect).collect();
    builder.enter(merged);

    let mut operands: Vec<_> = operand_registers.iter().map(|&it| builder.get(it)).collect();
    if let Some(mask) = group[0].mask {
        operands[0] = operands[0].literal(mask);
    }
    for (&register, result) in result_registers.iter().zip(builder.sync(op, &operands)) {
        builder.set(register, result);
    }
    builder.terminate(Terminator::Switch(builder.get(origin).value, continuations), merged);
    operands[0].value
}
