//! Merges the block barriers in the two arms of a divergent branch into one.
//!
//! Threads that wait at different `bar.sync 0` instructions wait for each other. If two of those are in one
//! wave, the first would have to be suspended. At a single instruction they simply arrive together.

use cranelift_entity::EntitySet;

use crate::{
    ir::*,
    passes::{
        analyses::{
            divergence::{Context, Divergence, Variance},
            regions::Structure,
        },
        optimisation::{dead_code, ssa},
        restructure,
    },
};

pub fn run(program: &mut Program) {
    let context = Context::new(program);
    for function in program.functions.values_mut() {
        if function.instructions().filter(|(_, it)| it.op == Op::BLOCK_BARRIER).nth(1).is_some() {
            merge(function, &couples(function, context));
        }
    }
}

/// The barriers that are the only two in the region of a branch, with neither before the other.
fn couples(function: &Function, context: Context) -> Vec<[Value; 2]> {
    let structure = Structure::new(function);
    let barriers = |block: Block| {
        let body = function.blocks[block].body.iter();
        body.filter(|&&it| function.values[it].op == Op::BLOCK_BARRIER).map(move |&it| (block, it))
    };
    let mut before_a_barrier = EntitySet::new();
    let mut pending: Vec<_> =
        structure.flow.order.iter().flat_map(|&it| barriers(it)).map(|it| it.0).collect();
    while let Some(block) = pending.pop() {
        if before_a_barrier.insert(block) {
            pending.extend(&structure.flow.predecessors[block]);
        }
    }
    let matters = |block| before_a_barrier.contains(block);
    let divergence = Divergence::new(function, &structure, context, matters);

    let (mut couples, mut taken) = (Vec::new(), EntitySet::new());
    for &branch in &structure.flow.order {
        let arms = function.blocks[branch].terminator.successors();
        if divergence.branches[branch] == Variance::Uniform || arms.len() != 2 {
            continue;
        }
        let region = set_of(structure.region(function, branch, matters).blocks);
        let &[first, second] = &Vec::from_iter(region.iter().flat_map(barriers))[..] else {
            continue;
        };
        let is_in = |arm: Block, (block, _)| {
            structure.flow.predecessors[arm] == [branch]
                && structure.flow.dominates(arm, block)
                && structure.loops_around(block).eq(structure.loops_around(branch))
        };
        let are_apart = is_in(arms[0], first) && is_in(arms[1], second)
            || is_in(arms[1], first) && is_in(arms[0], second);
        if are_apart && taken.insert(first.1) && taken.insert(second.1) {
            couples.push([first.1, second.1]);
        }
    }
    couples
}

fn merge(function: &mut Function, couples: &[[Value; 2]]) {
    if couples.is_empty() {
        return;
    }
    let chosen = set_of(couples.iter().flatten().copied());
    restructure::leave_ssa(function, |it| chosen.contains(it));
    Builder::edit(function, |builder| {
        let home = |value| {
            builder.blocks().find(|&it| builder.function().blocks[it].body.contains(&value))
        };
        for couple in couples {
            let (is_first, merged) = (builder.new_register(Type::BOOL), builder.new_block());
            let rests = couple.map(|barrier| {
                let place = (home(barrier).expect("a barrier is in a block"), barrier);
                let rest = restructure::split_at(builder, place, &[], &[]);
                builder.set(is_first, builder.bool(barrier == couple[0]));
                builder.enter(merged);
                rest
            });
            builder.sync(SyncOp::Barrier, &[builder.i32(u32::MAX)]);
            builder.leave(Terminator::Branch(builder.get(is_first).value, rests));
        }
    });
    ssa::run(function);
    dead_code::run(function);
}
