//! Splits blocks and edges, so that the pass has places for its conversions.

use super::whole::is_matrix_instruction;
use crate::{
    ir::*,
    passes::analyses::events::{Events, Summaries},
};

/// The events after which the lanes of a warp may not be together.
const PARTING: Events = Events::YIELD.or(Events::EXIT);

pub fn prepare(function: &mut Function, summaries: &Summaries) {
    if function.instructions().any(|(it, _)| summaries.of(function, it).has_any(PARTING)) {
        function.blocks.keys().for_each(|block| split_at_products(function, block, summaries));
    }
    split_edges_of_loops(function);
}

/// A block with a matrix instruction is taken to be run by the whole warp. If lanes may wait for each other,
/// that holds only from the instruction on, and until they may part again.
fn split_at_products(function: &mut Function, mut block: Block, summaries: &Summaries) {
    let mut is_whole = false;
    let body = std::mem::take(&mut function.blocks[block].body);
    let (first, terminator) = (block, std::mem::take(&mut function.blocks[block].terminator));
    for value in body {
        let was_whole = is_whole;
        is_whole |= is_matrix_instruction(&function.values[value].op);
        is_whole &= !summaries.of(function, value).has_any(PARTING);
        if is_whole != was_whole {
            let next = function.blocks.push(BlockData::default());
            function.blocks[std::mem::replace(&mut block, next)].terminator =
                Terminator::Jump(next);
        }
        function.blocks[block].body.push(value);
    }
    terminator.successors().iter().for_each(|&next| function.rename_edges(first, block, next));
    function.blocks[block].terminator = terminator;
}

/// Gives each edge into or out of a loop a block of its own, so that a conversion can stay outside the loop.
fn split_edges_of_loops(function: &mut Function) {
    let flow = Flow::new(function);
    let innermost = Loops::new(&flow).innermost;
    for &from in &flow.order {
        let Terminator::Branch(_, arms) = function.blocks[from].terminator else { continue };
        for (index, to) in arms.into_iter().enumerate() {
            if innermost[from] != innermost[to] && arms[0] != arms[1] {
                let between = function
                    .blocks
                    .push(BlockData { body: Vec::new(), terminator: Terminator::Jump(to) });
                function.blocks[from].terminator.successors_mut()[index] = between;
                function.rename_edges(from, between, to);
            }
        }
    }
}
