//! Puts a function's blocks in a line, as structured source code would have them.
//!
//! Every edge goes forward, except for the back edges of cycles. The blocks of a loop are together,
//! and the shorter arm of a branch comes first.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use crate::ir::*;

pub struct BlockOrder {
    pub blocks: Vec<Block>,
    pub position: SecondaryMap<Block, usize>,
    /// For each position, where the innermost loop around the gap before it starts. That is zero
    /// outside all loops. The gap before a loop's header is outside that loop.
    pub loop_start: Vec<usize>,
}

/// A loop whose header has been placed, or the function itself.
struct Scope<'a> {
    body: Option<&'a Loop>,
    start: usize,
    /// The blocks of the scope whose predecessors have all been placed.
    ready: Vec<Block>,
}

impl BlockOrder {
    pub fn new(function: &Function, flow: &Flow, loops: &Loops) -> Self {
        let mut rank = SecondaryMap::<Block, usize>::new();
        flow.order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        let mut unplaced_predecessors = SecondaryMap::<Block, usize>::new();
        for &block in &flow.order {
            let earlier = flow.predecessors[block].iter().filter(|&&it| rank[it] < rank[block]);
            unplaced_predecessors[block] = earlier.count();
        }
        let mut loop_at = SecondaryMap::<Block, Option<&Loop>>::new();
        loops.all.iter().for_each(|it| loop_at[it.header] = Some(it));

        let mut order = Self { blocks: vec![], position: SecondaryMap::new(), loop_start: vec![] };
        let mut scopes = vec![Scope { body: None, start: 0, ready: vec![Function::ENTRY] }];
        while let Some(scope) = scopes.last_mut() {
            let Some(block) = scope.ready.pop() else {
                scopes.pop();
                continue;
            };
            order.position[block] = order.blocks.len();
            order.blocks.push(block);
            order.loop_start.push(scope.start);
            if let body @ Some(_) = loop_at[block] {
                scopes.push(Scope { body, start: order.position[block], ready: Vec::new() });
            }

            let mut successors = function.blocks[block].terminator.successors().to_vec();
            successors.retain(|&it| rank[it] > rank[block]);
            successors.sort_by_key(|&it| Reverse(flow.dominated_count(it)));
            for next in successors {
                unplaced_predecessors[next] -= 1;
                if unplaced_predecessors[next] == 0 {
                    let holds =
                        |it: &&mut Scope| it.body.is_none_or(|it| it.blocks.contains(&next));
                    let scope = scopes.iter_mut().rfind(holds);
                    scope.expect("the function holds every block").ready.push(next);
                }
            }
        }
        order
    }

    /// The positions of the successors that come after a block.
    pub fn later_successors(
        &self,
        function: &Function,
        block: Block,
    ) -> impl Iterator<Item = usize> {
        let successors = function.blocks[block].terminator.successors().iter();
        successors.map(|&it| self.position[it]).filter(move |&it| it > self.position[block])
    }
}
