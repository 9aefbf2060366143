//! Lets lanes meet from different branches.
//!
//! From sm_70, a `.sync` instruction waits for its members even if they reach another instruction of
//! the same kind. Where the arms of a divergent branch hold such instructions, this pass keeps one of
//! each kind. Lanes take turns, and each yields before that one until its members have come.

use cranelift_entity::{EntitySet, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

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

const UNALIGNED: Role = Role::Meeting { aligned: false };

/// LLVM takes minutes over a loop with hundreds of yields. Arms so long are in practice chosen by
/// whole warps, as in CUB's sorts, where the analysis cannot tell.
const MAX_SYNC_POINTS: usize = 24;

pub fn run(program: &mut Program) {
    if !program.lanes_are_independent {
        return;
    }
    let calls = CallGraph::new(program);
    let syncing_functions = syncing_functions(&calls);
    let collectives = calls.reaching(lane_scheduler::holds_collective);
    for id in program.functions.keys() {
        let mut function = std::mem::take(&mut program.functions[id]);
        Pass {
            program,
            syncing_functions: &syncing_functions,
            collectives: &collectives,
            max_points: MAX_SYNC_POINTS,
        }
        .run(&mut function);
        program.functions[id] = function;
    }
}

/// Whether two warps may reach barriers in different arms of a branch.
pub fn warps_diverge_before_barriers(program: &Program) -> bool {
    let syncing_functions = CallGraph::new(program).reaching(Function::is_barrier).iter().collect();
    let pass = Pass {
        program,
        syncing_functions: &syncing_functions,
        collectives: &EntitySet::new(),
        max_points: usize::MAX,
    };
    program.functions.values().any(|function| {
        pass.find_divergence(function, |_| true).is_some() && {
            let branches = divergence::divergent_branches(program, function, Scope::Block);
            pass.find_divergence(function, |it| branches.contains(it)).is_some()
        }
    })
}

/// The unaligned points, and the functions that hold one and can be inlined.
pub fn syncing_functions(calls: &CallGraph) -> FxHashSet<FunctionId> {
    let reaching = calls.reaching(|it| it.role == UNALIGNED);
    reaching.iter().filter(|&id| !calls.is_recursive(id)).collect()
}

struct Pass<'a> {
    /// Without the function being changed.
    program: &'a Program,
    syncing_functions: &'a FxHashSet<FunctionId>,
    collectives: &'a EntitySet<FunctionId>,
    /// A branch with more points in its arms is taken not to part lanes.
    max_points: usize,
}

#[derive(Clone, Copy)]
struct SyncPoint {
    block: Block,
    call: Value,
    callee: FunctionId,
    /// Whether it is somewhere inside the callee, as all are in a debug build.
    is_hidden: bool,
    /// The members, if they are known.
    mask: Option<u64>,
}

impl SyncPoint {
    fn may_match(&self, other: &Self) -> bool {
        let masks_agree = self.mask.zip(other.mask).is_none_or(|(a, b)| a == b);
        self.is_hidden || other.is_hidden || (self.callee == other.callee && masks_agree)
    }
}

/// A branch that parts lanes which may have to meet.
struct Divergence {
    branch: Block,
    /// The blocks of the points that only some of its arms reach.
    blocks: Vec<Block>,
}

impl Pass<'_> {
    fn run(&self, function: &mut Function) {
        while self.find_divergence(function, |_| true).is_some() {
            // A branch is known by its targets, which stay the same when its block is split.
            let branches = divergence::divergent_branches(self.program, function, Scope::Warp);
            let find = |function: &_| self.find_divergence(function, |it| branches.contains(it));
            if find(function).is_none() {
                return;
            }
            restructure::leave_ssa(function, |it| {
                matches!(it.op, Op::Call(_)) || self.needs_warp(it)
            });
            let divergence = find(function).expect("loosening keeps branches and points");
            let region = self.region(function, &divergence);
            let blocks: Vec<_> = function.blocks.keys().filter(|it| region.contains(it)).collect();
            let (hidden, plain): (Vec<_>, _) =
                self.points(function, &blocks).into_iter().partition(|it| it.is_hidden);
            if hidden.is_empty() {
                Builder::edit(function, |builder| self.reconverge(builder, region, plain));
            } else {
                restructure::inline_all(function, self.program, hidden.iter().map(|it| it.call));
            }
            ssa::run(function);
        }
    }

    fn holder(&self, instruction: &Instruction) -> Option<FunctionId> {
        let Op::Call(callee) = instruction.op else { return None };
        self.syncing_functions.contains(&callee).then_some(callee)
    }

    /// Whether the lanes of a warp all come to it together, so that none is in another branch.
    fn needs_warp(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Call(callee) => {
                self.collectives.contains(callee) && !self.syncing_functions.contains(&callee)
            }
            _ => lane_scheduler::is_collective(instruction),
        }
    }

    fn points(&self, function: &Function, blocks: &[Block]) -> Vec<SyncPoint> {
        let point = |block, call| {
            let callee = self.holder(&function.values[call])?;
            let is_hidden = self.program.functions[callee].role != UNALIGNED;
            let mask = function.values[call].operands.first().filter(|_| !is_hidden);
            let mask = mask.and_then(|&mask| function.constant(mask));
            Some(SyncPoint { block, call, callee, is_hidden, mask })
        };
        let of_block = |&block: &Block| {
            function.blocks[block].body.iter().filter_map(move |&call| point(block, call))
        };
        blocks.iter().flat_map(of_block).collect()
    }

    /// The earliest divergent branch that must choose between two points of one kind.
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
            // Lanes that leave a loop, or go round again, wait for the others by themselves.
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

    /// For each block, the indices of the points that lanes reach from it before any `stop`.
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
                if self.holder(instruction).is_some() {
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

    /// The blocks on the ways from the branch to its points, without the branch itself.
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

    fn reconverge(&self, builder: &Builder, mut region: Region, mut points: Vec<SyncPoint>) {
        // One unknown mask may be any of the others.
        let unknown: FxHashSet<_> =
            points.iter().filter(|it| it.mask.is_none()).map(|it| it.callee).collect();
        points.iter_mut().filter(|it| unknown.contains(&it.callee)).for_each(|it| it.mask = None);
        points.sort_by_key(|it| (it.callee, it.mask));

        let first_new = builder.blocks().count();
        let (mut yields, mut masks) = (Vec::new(), FxHashMap::default());
        for kind in points.chunk_by(SyncPoint::may_match) {
            let [yield_block, joint] = [(); 2].map(|()| builder.new_block());
            masks.insert(joint, self.merge(builder, kind, [yield_block, joint]));
            yields.push(yield_block);
        }
        region.extend(builder.blocks().skip(first_new));
        lane_scheduler::schedule_lanes(builder, &region, &yields, |block| {
            masks.get(&block).copied()
        });
    }

    /// Makes one call of many, in `joint`, after which each lane goes back to where it came from.
    /// Gives the call's mask.
    fn merge(
        &self,
        builder: &Builder,
        kind: &[SyncPoint],
        [yield_block, joint]: [Block; 2],
    ) -> Value {
        let SyncPoint { callee, mask, .. } = kind[0];
        let Signature { parameters, results } = &self.program.functions[callee].signature;
        let [argument_registers, result_registers] = [parameters, results]
            .map(|types| types.iter().map(|&ty| builder.new_register(ty)).collect::<Vec<_>>());
        let origin = builder.new_register(Type::I32);
        let redirect = |(index, &SyncPoint { block, call, .. }): (u32, &SyncPoint)| {
            let after = restructure::open_call(
                builder,
                (block, call),
                &argument_registers,
                &result_registers,
            );
            builder.set(origin, builder.i32(index));
            builder.enter(yield_block);
            after
        };
        let continuations = (0..).zip(kind).map(redirect).collect();
        builder.enter(joint);

        let mut arguments: Vec<_> = argument_registers.iter().map(|&it| builder.get(it)).collect();
        if let Some(mask) = mask {
            arguments[0] = arguments[0].literal(mask);
        }
        for (&register, result) in
            result_registers.iter().zip(builder.call(callee, &arguments, results))
        {
            builder.set(register, result);
        }
        builder.terminate(Terminator::Switch(builder.get(origin).value, continuations), joint);
        arguments[0].value
    }
}
