//! Keeps LLVM from changing the control flow on which the proof rests.
//!
//! LLVM preserves what each thread does, but not the order in which a wave runs the paths of its lanes.

use cranelift_entity::EntitySet;

use super::proof::{Proof, awaited};
use crate::{
    ir::*,
    passes::{
        analyses::{
            divergence::Variance,
            events::{Ahead, Events, Summaries, failing_blocks},
        },
        restructure,
    },
};

/// Gives each loop whose lanes work together one latch, which is in no inner loop and can hold a pin.
pub fn prepare(function: &mut Function, summaries: &Summaries) {
    let (flow, own) = (Flow::new(function), summaries.of_blocks(function));
    let Loops { all, innermost } = Loops::new(&flow);
    for Loop { header, blocks } in all {
        let latches: Vec<_> = flow.latches(header).collect();
        let has_one_way_back = matches!(latches[..], [only] if innermost[only] == header.into()
            && !matches!(function.blocks[only].terminator, Terminator::Switch(..)));
        if !has_one_way_back && blocks.iter().any(|&it| own[it].has_any(Events::COLLECTIVE)) {
            restructure::merge_back_edges(function, header, &latches);
        }
    }
}

pub fn add(function: &mut Function, proof: &Proof) {
    keep_rounds_together(function, proof);
    keep_loops_nested(function, proof);
    keep_writes_before_waits(function, proof);
}

/// If lanes can go back to a header before they come to any of the loop's exits, LLVM makes an inner
/// loop of that part. They would then start the next round without the others.
fn keep_rounds_together(function: &mut Function, proof: &Proof) {
    let Proof { structure, own, branches, .. } = proof;
    // An exit in a callee becomes a branch later.
    let parts_lanes =
        |&it: &Block| branches[it] != Variance::Uniform || own[it].has_any(Events::EXIT);
    for &header in &structure.order.blocks {
        if needs_all_lanes(proof, header) && structure.loop_blocks(header).iter().any(parts_lanes) {
            for latch in structure.flow.latches(header) {
                pin_end(function, latch);
            }
        }
    }
}

/// LLVM merges a loop with the one around it if nothing stands between their headers. Lanes that leave
/// the inner loop would then run on without the others.
fn keep_loops_nested(function: &mut Function, proof: &Proof) {
    let structure = &proof.structure;
    for &header in &proof.divergent_loops {
        if structure.loops_around(header).nth(1).is_some_and(|outer| needs_all_lanes(proof, outer))
        {
            let predecessors = structure.flow.predecessors[header].iter();
            for &from in predecessors.filter(|&&it| !structure.goes_back(it, header)) {
                pin_end(function, from);
            }
        }
    }
}

/// Whether it matters which lanes run a round of the loop with this header together.
fn needs_all_lanes(proof: &Proof, header: Block) -> bool {
    proof.structure.loop_blocks(header).iter().any(|&it| proof.own[it].has_any(Events::COLLECTIVE))
}

fn pin_end(function: &mut Function, block: Block) {
    let mark = function.create(Op::Reconverge, &[], Type::VOID);
    function.blocks[block].body.push(mark);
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
        block.body.retain(|&it| !matches!(values[it].op, Op::Gather(_)));
        for &value in &block.body {
            if values[value].op == Op::Yield {
                values[value].op = Op::Reconverge;
            }
        }
    }
}
