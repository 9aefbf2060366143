//! Keeps LLVM from changing the control flow on which the proof rests.
//!
//! LLVM preserves what each thread does, but not the order in which a wave runs the paths of its lanes.

use cranelift_entity::EntitySet;

use super::proof::{Proof, awaited};
use crate::{
    ir::*,
    passes::analyses::{
        divergence::Variance,
        events::{Ahead, Events, failing_blocks},
    },
};

pub fn add(function: &mut Function, proof: &Proof) {
    keep_loops_nested(function, proof);
    keep_writes_before_waits(function, proof);
}

/// LLVM merges a loop with the one around it if nothing stands between their headers. Lanes that leave
/// the inner loop would then run on without the others.
fn keep_loops_nested(function: &mut Function, proof: &Proof) {
    let structure = &proof.structure;
    let needs_all = |outer| {
        structure.loop_blocks(outer).iter().any(|&it| proof.own[it].has_any(Events::COLLECTIVE))
    };
    for &header in &proof.divergent_loops {
        if structure.loops_around(header).nth(1).is_some_and(needs_all) {
            let predecessors = structure.flow.predecessors[header].iter();
            for &from in predecessors.filter(|&&it| !structure.goes_back(it, header)) {
                let mark = function.create(Op::Reconverge, &[], Type::VOID);
                function.blocks[from].body.push(mark);
            }
        }
    }
}

/// A lane may write, and later take a branch that leads it away from a wait for that write. If LLVM
/// foresaw the branch, it would move the write to a path of its own, which may run after the wait.
fn keep_writes_before_waits(function: &mut Function, proof: &Proof) {
    let Proof { structure, own, ahead, .. } = proof;
    let successors = |block: Block| function.blocks[block].terminator.successors();
    let blocks = structure.order.blocks.iter().copied();
    let mut pending: Vec<_> = blocks.filter(|&it| own[it].has_any(Events::WRITE)).collect();
    let mut after_a_write = EntitySet::new();
    while let Some(block) = pending.pop() {
        if after_a_write.insert(block) {
            pending.extend(successors(block));
        }
    }

    let failing = failing_blocks(function);
    let leads_away = |&block: &Block| {
        let arms = successors(block).iter().filter(|&&it| !failing.contains(it));
        let of_any = arms.clone().fold(Ahead::default(), |all, &it| all | ahead[it]);
        let parts_lanes = proof.branches[block] != Variance::Uniform || proof.apart.contains(block);
        parts_lanes && arms.clone().count() > 1 && arms.clone().any(|&it| avoids(ahead[it], of_any))
    };
    let branches: Vec<_> = after_a_write.iter().filter(leads_away).collect();
    Builder::edit(function, |builder| {
        for block in branches {
            builder.switch_to(block);
            let choice = builder.function().blocks[block].terminator.operands()[0];
            let hidden = builder.expr(choice).hidden().value;
            builder.function_mut().blocks[block].terminator.operands_mut()[0] = hidden;
        }
    });
}

/// Whether the lanes of one arm are out of the proof's sight when those of another come to a wait for
/// their writes. They may have exited, or be at an operation which a loop does not wait for.
fn avoids(arm: Ahead, others: Ahead) -> bool {
    let waits = match arm.unaided.has_any(Events::EXIT) {
        true => others.ever & Events::FOR_WRITES,
        false => others.unaided & Events::YIELD,
    };
    waits.kinds().any(|wait| !arm.unaided.has_any(awaited(wait)))
}

/// Removes the marks of the waits pass. A loop that may wait keeps a pin, or LLVM could split it in two,
/// so that some lanes spin in the inner one while the others stand still.
pub fn settle_marks(Function { blocks, values, .. }: &mut Function) {
    for block in blocks.values_mut() {
        block.body.retain(|&it| values[it].op != Op::Gather);
        for &value in &block.body {
            if values[value].op == Op::Yield {
                values[value].op = Op::Reconverge;
            }
        }
    }
}
