//! Finds the region of a divergent branch: the code that its lanes run apart, until they have all
//! reconverged.
//!
//! LLVM lays a function out so that a block runs at most once in each iteration of its loops, with
//! all the lanes that come to it, and so that a loop ends for all lanes before any goes on. The
//! analysis follows the lanes through the blocks in such an order. It does not assume which of two
//! arms runs first. LLVM's loops are the same as ours only because the suspension pass pins them.

use std::{cmp::Reverse, collections::BTreeMap, iter::successors, ops::Range};

use cranelift_entity::{EntitySet, SecondaryMap};

use super::block_order::BlockOrder;
use crate::ir::*;

/// A function's blocks in a line, with its loops as stretches of that line.
pub struct Structure {
    pub flow: Flow,
    pub order: BlockOrder,
    /// The natural loop that starts at each block.
    loops: SecondaryMap<Block, Option<Stretch>>,
    /// The blocks that may be in a cycle with several entries.
    tangled: EntitySet<Block>,
}

#[derive(Clone)]
struct Stretch {
    positions: Range<usize>,
    /// The edges that leave the loop.
    exits: Vec<(Block, Block)>,
}

#[derive(Default)]
pub struct Region {
    /// A block may be listed more than once.
    pub blocks: Vec<Block>,
    /// The blocks that lanes may reach by different edges at once.
    pub joins: Vec<Block>,
    /// The headers of the loops that lanes may leave in different iterations.
    pub loops: Vec<Block>,
    /// Whether the lanes come to a cycle with several entries. LLVM rebuilds such a cycle, so nothing
    /// is known of them afterwards.
    pub is_tangled: bool,
}

/// Where a group of lanes waits for its turn, in the order of the turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    position: usize,
    /// For lanes that wait at the end of a loop to repeat it, the position of its header.
    repeats: Option<Reverse<usize>>,
}

impl Structure {
    pub fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        let natural = Loops::new(&flow);
        let order = BlockOrder::new(function, &flow, &natural);
        let edges_from = |&from: &Block| {
            function.blocks[from].terminator.successors().iter().map(move |&to| (from, to))
        };
        let mut loops = SecondaryMap::new();
        for Loop { header, blocks } in &natural.all {
            let positions = order.position[*header]..order.position[*header] + blocks.len();
            let edges = order.blocks[positions.clone()].iter().flat_map(edges_from);
            let exits = edges.filter(|(_, to)| !blocks.contains(to)).collect();
            loops[*header] = Some(Stretch { positions, exits });
        }
        let mut this = Self { flow, order, loops, tangled: EntitySet::new() };
        for (from, to) in this.order.blocks.iter().flat_map(edges_from) {
            if this.is_irreducible(from, to) {
                let cycle = this.order.position[to]..=this.order.position[from];
                this.tangled.extend(this.order.blocks[cycle].iter().copied());
            }
        }
        this
    }

    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.order.position[to] <= self.order.position[from]
    }

    /// Whether an edge closes a cycle that is not a natural loop.
    pub fn is_irreducible(&self, from: Block, to: Block) -> bool {
        self.goes_back(from, to) && !self.flow.dominates(to, from)
    }

    /// Whether a block is the target of such an edge.
    pub fn starts_irreducible_cycle(&self, block: Block) -> bool {
        self.flow.predecessors[block].iter().any(|&from| self.is_irreducible(from, block))
    }

    /// The blocks of the natural loop with this header, or none.
    pub fn loop_blocks(&self, header: Block) -> &[Block] {
        self.loops[header].as_ref().map_or(&[], |it| &self.order.blocks[it.positions.clone()])
    }

    pub fn loop_exits(&self, header: Block) -> &[(Block, Block)] {
        self.loops[header].as_ref().map_or(&[], |it| &it.exits)
    }

    pub fn loop_holds(&self, header: Block, block: Block) -> bool {
        let position = self.order.position[block];
        self.loops[header].as_ref().is_some_and(|it| it.positions.contains(&position))
    }

    /// The headers of the loops around a block, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Block> {
        let outer = |&block: &Block| {
            let start = self.order.loop_start[self.order.position[block]];
            (start != 0).then(|| self.order.blocks[start])
        };
        successors(Some(block), outer).filter(|&it| self.loops[it].is_some())
    }

    /// The region of a branch. Lanes that go to a block which does not matter are taken to be gone.
    pub fn region(
        &self,
        function: &Function,
        branch: Block,
        matters: impl Fn(Block) -> bool,
    ) -> Region {
        let (groups, region) = (BTreeMap::new(), Region::default());
        let mut walk = Walk { structure: self, matters, groups, paths: 0, region };
        for &arm in function.blocks[branch].terminator.successors() {
            let path = walk.new_path();
            walk.follow((branch, arm), path);
        }
        // Lanes that end on a path of their own never rejoin the others.
        let mut some_have_ended = false;
        while walk.groups.len() + usize::from(some_have_ended) > 1 {
            let Some((turn, path)) = walk.groups.pop_first() else { break };
            some_have_ended |= !walk.take_turn(function, turn, path);
            if walk.region.is_tangled {
                return self.everything_after(function, branch, walk.matters);
            }
        }
        let is_tangled = |turn: &Turn| self.tangled.contains(self.order.blocks[turn.position]);
        if !walk.region.blocks.is_empty() && walk.groups.keys().any(is_tangled) {
            return self.everything_after(function, branch, walk.matters);
        }
        walk.region
    }

    fn everything_after(
        &self,
        function: &Function,
        branch: Block,
        matters: impl Fn(Block) -> bool,
    ) -> Region {
        let (mut pending, mut found) = (vec![branch], EntitySet::new());
        while let Some(block) = pending.pop() {
            let successors = function.blocks[block].terminator.successors().iter();
            pending.extend(successors.filter(|&&it| matters(it) && found.insert(it)));
        }
        Region { blocks: found.iter().collect(), is_tangled: true, ..Region::default() }
    }
}

struct Walk<'a, F> {
    structure: &'a Structure,
    matters: F,
    /// The groups of lanes that are waiting, each with a number for the path that it came by.
    groups: BTreeMap<Turn, u32>,
    paths: u32,
    region: Region,
}

impl<F: Fn(Block) -> bool> Walk<'_, F> {
    fn new_path(&mut self) -> u32 {
        self.paths += 1;
        self.paths
    }

    /// Sends lanes along an edge, and returns whether they still matter.
    fn follow(&mut self, (from, to): (Block, Block), path: u32) -> bool {
        if !(self.matters)(to) {
            return false;
        }
        let position = self.structure.order.position[to];
        let turn = match self.structure.loop_holds(to, from) {
            true => Turn {
                position: position + self.structure.loop_blocks(to).len() - 1,
                repeats: Some(Reverse(position)),
            },
            false => Turn { position, repeats: None },
        };
        if self.groups.insert(turn, path).is_some_and(|other| other != path) {
            self.region.joins.push(to);
            let merged = self.new_path();
            self.groups.insert(turn, merged);
        }
        true
    }

    /// Runs a group while others wait, and returns whether any of its lanes go on.
    fn take_turn(&mut self, function: &Function, turn: Turn, path: u32) -> bool {
        let structure = self.structure;
        let block = structure.order.blocks[turn.repeats.map_or(turn.position, |it| it.0)];
        let first_new = self.region.blocks.len();
        let edges = match structure.loop_blocks(block) {
            [] => {
                self.region.blocks.push(block);
                function.blocks[block]
                    .terminator
                    .successors()
                    .iter()
                    .map(|&to| (block, to))
                    .collect()
            }
            whole_loop => {
                self.region.blocks.extend(whole_loop);
                structure.loop_exits(block).to_vec()
            }
        };
        let new = &self.region.blocks[first_new..];
        self.region.is_tangled |= new.iter().any(|&it| structure.tangled.contains(it));
        self.region.loops.extend(turn.repeats.map(|_| block));
        let mut goes_on = false;
        for edge in edges {
            // Lanes that repeat a loop which others have left may leave by any of its exits.
            let path = if turn.repeats.is_some() { self.new_path() } else { path };
            goes_on |= self.follow(edge, path);
        }
        goes_on
    }
}
