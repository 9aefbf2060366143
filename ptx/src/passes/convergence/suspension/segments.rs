//! Cuts a function into segments, which the scheduler runs one at a time.
//!
//! A segment starts at a resume point, and holds the blocks that only it leads to. So no code is
//! repeated. Besides the block after each wait, every join of two segments is a resume point, and so are
//! the header and the exits of a loop that holds one. The scheduler runs the earliest resume point
//! first, so lanes reconverge at those joins as they would in lockstep.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashSet;

use crate::{
    ir::*,
    passes::{analyses::regions::Structure, restructure},
};

pub struct Segments {
    /// The blocks of each segment, in order. The first is its resume point.
    pub all: Vec<Vec<Block>>,
    /// The index of the segment that starts at each block.
    pub starting_at: SecondaryMap<Block, Option<u32>>,
    /// The back edges of the loops that lie within one segment.
    inner_back_edges: FxHashSet<(Block, Block)>,
}

/// Gives each loop one back edge. Lanes that would repeat it early then wait there for the rest.
pub fn merge_all_back_edges(function: &mut Function) {
    let flow = Flow::new(function);
    for &header in &flow.order {
        let latches: Vec<_> = flow.latches(header).collect();
        if latches.len() > 1 {
            restructure::merge_back_edges(function, header, &latches);
        }
    }
}

impl Segments {
    /// Cuts the code that can be reached from `entries`. `resumed` are the blocks after the waits.
    pub fn new(
        function: &Function,
        structure: &Structure,
        entries: Vec<Block>,
        resumed: impl Iterator<Item = Block>,
    ) -> Self {
        let blocks = || structure.order.blocks.iter().copied();
        let mut starts = set_of(resumed);
        starts.extend(blocks().filter(|&it| structure.starts_irreducible_cycle(it)));
        let mut inner_loops = set_of(blocks().filter(|&it| !structure.loop_blocks(it).is_empty()));
        for start in starts.clone().iter() {
            for header in structure.loops_around(start) {
                if inner_loops.remove(header) {
                    starts.insert(header);
                    starts.extend(structure.loop_exits(header).iter().map(|&(_, to)| to));
                }
            }
        }
        starts.extend(entries.iter().copied());

        let (mut pending, mut reached) = (entries, EntitySet::new());
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(function.blocks[block].terminator.successors());
            }
        }

        let back_edges = |header| structure.flow.latches(header).map(move |it| (it, header));
        let inner_back_edges = inner_loops.iter().flat_map(back_edges).collect();
        let mut this = Self { all: Vec::new(), starting_at: SecondaryMap::new(), inner_back_edges };
        let mut leaders = SecondaryMap::<Block, PackedOption<Block>>::new();
        for block in blocks().filter(|&it| reached.contains(it)) {
            let mut from =
                structure.flow.predecessors[block].iter().filter_map(|&it| leaders[it].expand());
            let only = from.next().filter(|&first| from.all(|it| it == first));
            let leader = only.filter(|_| !starts.contains(block)).unwrap_or(block);
            leaders[block] = leader.into();
            match this.starting_at[leader] {
                Some(index) => this.all[index as usize].push(block),
                None => {
                    this.starting_at[block] = Some(this.all.len() as u32);
                    this.all.push(vec![block]);
                }
            }
        }
        this
    }

    pub fn stay_in_segment(&self, from: Block, to: Block) -> bool {
        self.starting_at[to].is_none() || self.inner_back_edges.contains(&(from, to))
    }
}
