//! Chooses the run-time checks of a function that may suspend.
//!
//! Where lanes enter guarded code, the wave notes which are present. Each wait in there compares those
//! with the lanes that are active, unless an earlier check has shown that none can be missing. So does
//! the block at which the lanes should have rejoined: if some have been suspended, the rest follow.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::proof::Proof;
use crate::{
    ir::*,
    passes::analyses::{
        divergence::Variance,
        events::{Events, Summaries},
    },
};

/// How many rounds in a row a loop may hold other lanes up before its own are suspended. That is only
/// a matter of speed. A loop without variables can hardly be doing anything but wait.
const ROUNDS_OF_A_SPIN: u32 = 16;
const ROUNDS_OF_OTHER_LOOPS: u32 = 256;

/// When the lanes that come to an instruction are suspended before it.
#[derive(Clone, Copy)]
pub enum Check {
    /// If one of their members is missing, or has come with another mask, as far as that is possible.
    Members { may_be_missing: bool, may_disagree: bool },
    /// If any lane of the wave is missing.
    Wave,
    /// If that has been so for too many rounds, which the register counts.
    Rounds(Register, u32),
    /// Always. That is for a call of a recursive function, which runs only under the scheduler.
    Always,
}

pub struct Checks {
    pub before: FxHashMap<Value, Check>,
    /// Holds the lanes of the wave that entered the guarded code.
    pub present: Register,
    /// Whether those are given by the caller.
    pub is_entered_apart: bool,
}

/// What the checks need to know of the other functions.
pub struct Callees<'a> {
    pub summaries: &'a Summaries,
    pub suspending: EntitySet<FunctionId>,
    pub recursive: EntitySet<FunctionId>,
}

/// The largest group of which no lane can be missing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Whole {
    Nothing,
    Warp,
    Wave,
}

/// Chooses the checks, and adds the instructions that they need to the function.
pub fn place(function: &mut Function, proof: &Proof, callees: &Callees) -> Checks {
    let present = function.registers.push(Type::I64);
    let placer = Placer { proof, callees, rejoins: rejoins(function, proof, callees.summaries) };
    let mut before = placer.choose(function);
    for &block in &proof.structure.order.blocks {
        if placer.rejoins.contains(block) {
            before.insert(function.mark(block, Op::Reconverge), Check::Wave);
        }
    }
    Builder::edit(function, |builder| {
        for &block in &proof.structure.order.blocks {
            placer.complete(builder, block, present, &mut before);
        }
    });
    Checks { before, present, is_entered_apart: proof.is_entered_apart }
}

/// The blocks that start with a check of the whole wave.
fn rejoins(function: &Function, proof: &Proof, summaries: &Summaries) -> EntitySet<Block> {
    // Before sm_70 the lanes of a warp must stay in step, so none may run on while others spin. The wave
    // is then suspended as soon as it splits.
    let keeps_step = !summaries.lanes_are_independent
        && proof.guarded.iter().any(|it| proof.own[it].has_any(Events::YIELD));
    let matters = if keeps_step { Events::WAITS | Events::WRITE } else { Events::WAITS };
    let mut rejoins = EntitySet::new();
    for &block in &proof.structure.order.blocks {
        let splits = keeps_step && proof.splits[block] != Variance::Uniform;
        let successors = function.blocks[block].terminator.successors().iter().copied();
        rejoins.extend(successors.filter(|&next| match proof.guarded.contains(next) {
            _ if !proof.ahead[next].ever.has_any(matters) => false,
            true => splits,
            false => proof.guarded.contains(block),
        }));
    }
    rejoins
}

struct Placer<'a> {
    proof: &'a Proof,
    callees: &'a Callees<'a>,
    rejoins: EntitySet<Block>,
}

impl Placer<'_> {
    fn choose(&self, function: &Function) -> FxHashMap<Value, Check> {
        let Proof { structure, guarded, splits, .. } = self.proof;
        let mut at_end = SecondaryMap::<Block, Whole>::with_default(Whole::Wave);
        loop {
            let (mut checks, mut changed) = (FxHashMap::default(), false);
            for &block in &structure.order.blocks {
                let mut whole = Whole::Wave;
                if guarded.contains(block) && !self.rejoins.contains(block) {
                    let edges = structure.flow.predecessors[block].iter().map(|&it| at_end[it]);
                    whole = edges.min().unwrap_or(Whole::Nothing);
                }
                let whole =
                    self.choose_in(function, block, whole, &mut checks).min(match splits[block] {
                        Variance::Uniform => Whole::Wave,
                        Variance::ByWarp => Whole::Warp,
                        Variance::ByLane => Whole::Nothing,
                    });
                changed |= whole < at_end[block];
                at_end[block] = whole.min(at_end[block]);
            }
            if !changed {
                return checks;
            }
        }
    }

    /// Chooses the checks in one block, and returns what is known to be whole at its end.
    fn choose_in(
        &self,
        function: &Function,
        block: Block,
        mut whole: Whole,
        checks: &mut FxHashMap<Value, Check>,
    ) -> Whole {
        let summaries = self.callees.summaries;
        let warp = if summaries.is_wave64 { Whole::Warp } else { Whole::Wave };
        let mut checked_masks = Vec::new();
        for &value in &function.blocks[block].body {
            let Instruction { op, operands, .. } = &function.values[value];
            let check = match *op {
                _ if !summaries.of(function, value).has_any(Events::WAITS) => None,
                Op::Call(callee) if self.callees.suspending.contains(callee) => {
                    if self.proof.guarded.contains(block) {
                        whole = Whole::Nothing;
                        checked_masks.clear();
                    }
                    self.callees.recursive.contains(callee).then_some(Check::Always)
                }
                Op::Call(_) => None,
                // The count may differ between lanes, so some may be suspended and others not.
                Op::Yield if whole < Whole::Wave => {
                    whole = Whole::Nothing;
                    Some(Check::Wave)
                }
                Op::Yield => None,
                _ if op.needs_wave() => (std::mem::replace(&mut whole, Whole::Wave) < Whole::Wave)
                    .then_some(Check::Wave),
                _ => {
                    let mask = operands.first().map(|&it| function.without_casts(it));
                    let is_new = !checked_masks.contains(&mask);
                    let may_be_missing = is_new && whole == Whole::Nothing;
                    let may_disagree = is_new && self.proof.doubtful_masks.contains(value);
                    checked_masks.extend(is_new.then_some(mask));
                    if mask.is_none_or(|it| function.is_whole_warp(it)) {
                        whole = whole.max(warp);
                    }
                    (may_be_missing || may_disagree)
                        .then_some(Check::Members { may_be_missing, may_disagree })
                }
            };
            checks.extend(check.map(|check| (value, check)));
        }
        whole
    }

    /// Adds what notes the lanes that are present, and what counts rounds, to a block.
    fn complete(
        &self,
        builder: &Builder,
        block: Block,
        present: Register,
        checks: &mut FxHashMap<Value, Check>,
    ) {
        let Proof { structure, guarded, .. } = self.proof;
        let op = |value| builder.function().values[value].op.clone();
        let note_present = || builder.set(present, builder.active_in_wave());
        let old = builder.reopen(block);
        for group in old.body.chunk_by(|_, &next| matches!(op(next), Op::Result(_))) {
            // A call outside guarded code is a guarded region of its own.
            let is_region = !guarded.contains(block)
                && matches!(op(group[0]), Op::Call(id) if self.callees.suspending.contains(id));
            if is_region {
                note_present();
            }
            group.iter().for_each(|&value| builder.append(value));
            if is_region {
                checks.insert(builder.emit(Op::Reconverge, &[], Type::VOID).value, Check::Wave);
            }
        }
        let enters = old.terminator.successors().iter().any(|&it| guarded.contains(it));
        if enters && !guarded.contains(block) {
            note_present();
        }
        builder.terminate(old.terminator, block);

        if let Some(round) = old.body.iter().find(|&&it| op(it) == Op::Yield)
            && let Some(check) = checks.get_mut(round)
        {
            let has_variables = matches!(op(old.body[0]), Op::Phi(_));
            let rounds = builder.new_register(Type::I32);
            *check = Check::Rounds(
                rounds,
                if has_variables { ROUNDS_OF_OTHER_LOOPS } else { ROUNDS_OF_A_SPIN },
            );
            for &from in &structure.flow.predecessors[block] {
                if !structure.goes_back(from, block) {
                    builder.switch_to(from);
                    builder.set(rounds, builder.i32(0));
                }
            }
        }
    }
}
