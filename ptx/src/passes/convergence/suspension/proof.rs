//! Proves that lockstep is right, and so finds the blocks in which it must be checked instead.
//!
//! A lane that waits is harmed only by a lane that is held up elsewhere and could still bring what it
//! waits for: the same operation for a `.sync` instruction, or a write for a loop. A lane that can only
//! exit does no harm. Nor does one that first has to pass a barrier, or another operation of the whole
//! warp: the two lanes would wait for each other, so PTX defines no result.
//!
//! The region of a divergent branch for which that proof fails is *guarded*. Outside the guarded
//! blocks, no lane that still matters is ever suspended.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::masks;
use crate::{
    ir::*,
    passes::analyses::{
        divergence::{self, Divergence, Variance},
        events::{Ahead, Events, Summaries},
        regions::Structure,
    },
};

/// What has been found out about one function.
pub struct Proof {
    pub structure: Structure,
    pub own: SecondaryMap<Block, Events>,
    pub ahead: SecondaryMap<Block, Ahead>,
    /// The variance of each branch.
    pub branches: SecondaryMap<Block, Variance>,
    /// The same, for only those whose region holds a wait.
    pub splits: SecondaryMap<Block, Variance>,
    /// The headers of the loops that lanes leave at different times.
    pub divergent_loops: Vec<Block>,
    /// The operations whose members might not all give the same mask.
    pub doubtful_masks: EntitySet<Value>,
    pub guarded: EntitySet<Block>,
    /// Whether some lanes of the wave may be elsewhere when the function is called.
    pub is_entered_apart: bool,
    pub may_suspend: bool,
    /// The blocks in the region of some divergent branch.
    pub apart: EntitySet<Block>,
    /// The calls of functions that may wait.
    calls: Vec<(Block, FunctionId)>,
}

/// Whether the lanes of a function work together.
pub fn is_needed(id: FunctionId, function: &Function, summaries: &Summaries) -> bool {
    function.role.may_wait() && summaries.of_function(id).has_any(Events::COLLECTIVE)
}

/// The proof for each function that needs one.
pub fn attempt(program: &Program, summaries: &Summaries) -> Vec<(FunctionId, Proof)> {
    let context = divergence::Context::new(program);
    let waiting = program.functions.iter().filter(|&(id, it)| is_needed(id, it, summaries));
    let mut proofs: Vec<_> =
        waiting.map(|(id, function)| (id, Proof::new(function, summaries, context))).collect();

    // A call from guarded code is entered apart, and the code around a call that may suspend needs a
    // guard.
    let (mut suspending, mut entered_apart) = (EntitySet::new(), EntitySet::new());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, proof) in &mut proofs {
            if entered_apart.contains(*id) && !proof.is_entered_apart {
                (proof.is_entered_apart, proof.may_suspend) = (true, true);
                proof.guarded.extend(proof.structure.order.blocks.iter().copied());
            }
            for (block, callee) in proof.calls.clone() {
                if suspending.contains(callee) {
                    proof.guard(&program.functions[*id], block);
                }
                changed |= proof.guarded.contains(block) && entered_apart.insert(callee);
            }
            changed |= proof.may_suspend && suspending.insert(*id);
        }
    }
    proofs
}

impl Proof {
    fn new(function: &Function, summaries: &Summaries, context: divergence::Context) -> Self {
        let structure = Structure::new(function);
        let (own, ahead) =
            (summaries.of_blocks(function), summaries.ahead(function, &structure.flow));
        let matters = |block: Block| ahead[block].ever.has_any(Events::COLLECTIVE | Events::WRITE);
        let divergence = Divergence::new(function, &structure, context, matters);

        let (mut splits, mut suspects) = (SecondaryMap::new(), Vec::new());
        let (mut doubtful_masks, mut calls) = (EntitySet::new(), Vec::new());
        let blocks = structure.order.blocks.iter().copied();
        for block in blocks.clone().filter(|&it| ahead[it].ever.has_any(Events::WAITS)) {
            for &value in &function.blocks[block].body {
                let (instruction, events) =
                    (&function.values[value], summaries.of(function, value));
                if let Op::Call(callee) = instruction.op {
                    calls.extend(events.has_any(Events::WAITS).then_some((block, callee)));
                } else if events.has_any(Events::WARP_OPERATIONS)
                    && !masks::always_agree(function, &divergence, instruction.operands[0], block)
                {
                    doubtful_masks.insert(value);
                    suspects.push(block);
                }
            }

            let variance = divergence.branches[block];
            if variance == Variance::Uniform {
                continue;
            }
            let region = structure.region(function, block, matters).blocks;
            let waits = region.iter().fold(Events::NONE, |all, &it| all | own[it]) & Events::WAITS;
            if waits != Events::NONE {
                splits[block] = variance;
            }
            let is_harmed = |wait: Events| {
                let region = structure
                    .region(function, block, |it| ahead[it].unaided.has_any(awaited(wait)));
                region.blocks.iter().any(|&it| own[it].has_any(wait))
            };
            // PTX itself requires a warp to be converged at a matrix operation.
            let mut waits = waits - Events::GATHER;
            if variance == Variance::ByWarp {
                waits = waits - Events::WARP_OPERATIONS;
            }
            // A lane that passes a `.sync` instruction without those that will exit overtakes their
            // last writes, which a later wait may need.
            let writes_and_exits = |&arm: &Block| {
                [Events::WRITE, Events::EXIT].into_iter().all(|it| ahead[arm].unaided.has_any(it))
            };
            let arms = function.blocks[block].terminator.successors();
            let overtakes = waits.has_any(Events::FOR_WRITES) && arms.iter().any(writes_and_exits);
            if overtakes || waits.kinds().any(is_harmed) {
                suspects.push(region[0]);
            }
        }

        let divergent_loops =
            blocks.filter(|&it| divergence.loops[it] != Variance::Uniform).collect();
        let Divergence { apart, branches, .. } = divergence;
        let mut this = Self {
            structure,
            own,
            ahead,
            branches,
            splits,
            divergent_loops,
            doubtful_masks,
            guarded: EntitySet::new(),
            is_entered_apart: false,
            may_suspend: false,
            apart,
            calls,
        };
        suspects.into_iter().for_each(|block| this.guard(function, block));
        this
    }

    /// Notes that lanes may be suspended in a block. If some can be elsewhere meanwhile, it guards all
    /// blocks that lanes run apart in connection with that one.
    fn guard(&mut self, function: &Function, block: Block) {
        self.may_suspend = true;
        let successors = |block: Block| function.blocks[block].terminator.successors();
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if self.apart.contains(block) && self.guarded.insert(block) {
                let predecessors = &self.structure.flow.predecessors[block];
                pending.extend(successors(block).iter().chain(predecessors));
                pending.extend(predecessors.iter().flat_map(|&it| successors(it)));
            }
        }
    }
}

/// What a lane that is held up could bring to a lane at this kind of wait.
pub fn awaited(wait: Events) -> Events {
    if wait.has_any(Events::FOR_WRITES) { wait | Events::WRITE } else { wait }
}
