//! Bounds how deeply a function's branches nest.
//!
//! A wave cannot jump for only some of its lanes. It masks them off until the paths join again, so
//! the code after an early exit is nested inside that branch, and a thousand bounds checks in a row
//! nest a thousand deep. LLVM then takes quadratic time, and keeps a saved mask for each level.
//!
//! This pass cuts such a function at a few places. Every edge that crosses a cut goes through one new
//! block, where all paths join. A register holds the block that each lane is heading for, and lanes
//! that have further to go are sent straight on to the next cut.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::{dead_code, ssa};
use crate::{
    ir::*,
    passes::{analyses::block_order::BlockOrder, restructure},
};

/// A function whose branches nest no deeper than this is left alone, since LLVM copes with it.
const TOO_DEEP: usize = 128;

/// The depth that is left between two cuts. A cut costs a few instructions.
const DEPTH: usize = 32;

/// A place in the [`BlockOrder`] at which all forward paths of a loop, or of the function, join.
#[derive(Clone, Copy)]
struct Cut {
    /// The position of the first block after the cut.
    position: usize,
    /// The start of the loop that it is in. An edge from outside that loop passes the cut by, because
    /// it would otherwise become a second entry.
    loop_start: usize,
}

pub fn run(function: &mut Function) {
    if function.blocks.len() <= TOO_DEEP || choose_cuts(function, TOO_DEEP).1.is_empty() {
        return;
    }
    restructure::leave_ssa(function, |_| false);
    Builder::edit(function, |builder| {
        restructure::merge_returns(builder);
        let (order, cuts) = choose_cuts(&builder.function(), DEPTH);
        route_through(builder, &order, &cuts);
        shorten_live_ranges(builder);
    });
    ssa::run(function);
    dead_code::run(function);
}

/// A block with an edge that is still open: it leads past the block being looked at.
struct Fork {
    position: usize,
    /// The furthest position that an edge leads to, from the block or from its finished arms.
    reach: usize,
}

/// Goes through the blocks in order, and cuts wherever more than `limit` forks are open.
fn choose_cuts(function: &Function, limit: usize) -> (BlockOrder, Vec<Cut>) {
    let flow = Flow::new(function);
    let order = BlockOrder::new(function, &flow, &Loops::new(&flow));
    let (mut forks, mut cuts) = (Vec::<Fork>::new(), Vec::new());
    // Replaces the forks from an index on by the edge that reaches furthest, in the fork before them.
    let close_from = |forks: &mut Vec<Fork>, index: usize| {
        let reach = forks.drain(index..).map(|it| it.reach).max().unwrap_or(0);
        forks.last_mut().into_iter().for_each(|it| it.reach = it.reach.max(reach));
    };
    for (position, &block) in order.blocks.iter().enumerate() {
        let around = forks.iter().rposition(|it| flow.dominates(order.blocks[it.position], block));
        close_from(&mut forks, around.map_or(0, |index| index + 1));
        forks.retain(|it| it.reach > position);

        let loop_start = order.loop_start[position];
        let outside = forks.partition_point(|it| it.position < loop_start);
        if forks.len() - outside > limit {
            cuts.push(Cut { position, loop_start });
            close_from(&mut forks, outside + 1);
        }
        let successors = order.later_successors(function, block);
        let returns = matches!(function.blocks[block].terminator, Terminator::Return(_));
        let reach = if returns { usize::MAX } else { successors.max().unwrap_or(0) };
        forks.push(Fork { position, reach });
    }
    (order, cuts)
}

fn route_through(builder: &Builder, order: &BlockOrder, cuts: &[Cut]) {
    let destination = builder.new_register(Type::I32);
    let joins: Vec<_> = cuts.iter().map(|_| builder.new_block()).collect();
    // The positions that the lanes which come to each cut may be heading for.
    let mut destinations = vec![BTreeSet::new(); cuts.len()];
    // The first cut after the position `after` that an edge from `from` may go through.
    let next_cut = |after: usize, from: usize| {
        let first = cuts.partition_point(|cut| cut.position <= after);
        (first..cuts.len()).find(|&index| cuts[index].loop_start <= from)
    };

    for (position, &block) in order.blocks.iter().enumerate() {
        let Some(cut) = next_cut(position, position) else { continue };
        let mut terminator = builder.function().blocks[block].terminator.clone();
        for successor in terminator.successors_mut() {
            let target = order.position[*successor];
            if target >= cuts[cut].position {
                destinations[cut].insert(target);
                *successor = builder.new_block();
                builder.switch_to(*successor);
                builder.set(destination, builder.i32(target as u32));
                builder.leave(Terminator::Jump(joins[cut]));
            }
        }
        builder.function_mut().blocks[block].terminator = terminator;
    }

    for (index, cut) in cuts.iter().enumerate() {
        let mut direct = std::mem::take(&mut destinations[index]);
        let onward = next_cut(cut.position, cut.position - 1).and_then(|next| {
            let further = direct.split_off(&cuts[next].position);
            destinations[next].extend(&further);
            (!further.is_empty()).then_some((cuts[next].position as u64, joins[next]))
        });
        let targets = direct.into_iter().map(|it| (it as u64, order.blocks[it])).chain(onward);
        builder.switch_to(joins[index]);
        // Without this, LLVM would thread the jumps and so undo the join.
        builder.reconverge();
        builder.jump_by_range(builder.get(destination), &targets.collect::<Vec<_>>());
    }
}

/// A value that is set between two cuts of a loop and read after the second now seems to be read on a
/// path that bypasses its definition, and so to be live all the way round the loop. This clears each
/// such register at the header, where it is really dead.
fn shorten_live_ranges(builder: &Builder) {
    let flow = Flow::new(&builder.function());
    let [mut set_in, mut read_in] = [(); 2].map(|()| SecondaryMap::<Register, Vec<Block>>::new());
    for &block in &flow.order {
        let function = builder.function();
        for &value in &function.blocks[block].body {
            match function.values[value].op {
                Op::Set(register) => set_in[register].push(block),
                Op::Get(register) => read_in[register].push(block),
                _ => {}
            }
        }
    }
    let may_be_unset = |&(register, blocks): &(Register, &Vec<Block>)| match blocks[..] {
        [] => false,
        [only] => !read_in[register].iter().all(|&it| flow.dominates(only, it)),
        _ => true,
    };
    let candidates: Vec<_> = set_in.iter().filter(may_be_unset).collect();
    for Loop { header, blocks } in Loops::new(&flow).all {
        let old = builder.reopen(header);
        for &(register, set_in) in &candidates {
            // A register that carries a value from one iteration to the next is also set before the loop.
            if set_in.iter().all(|it| blocks.contains(it)) {
                let ty = builder.function().registers[register];
                builder.set(register, builder.constant(ty, 0));
            }
        }
        old.body.into_iter().for_each(|value| builder.append(value));
        builder.terminate(old.terminator, header);
    }
}
