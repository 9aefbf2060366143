//! Finds a function's natural loops. A cycle with several entries is not one of them.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashSet;

use super::{Block, Flow};

pub struct Loop {
    pub header: Block,
    pub blocks: FxHashSet<Block>,
}

pub struct Loops {
    /// Outer loops come first.
    pub all: Vec<Loop>,
    /// The header of the innermost loop around each block.
    pub innermost: SecondaryMap<Block, PackedOption<Block>>,
}

impl Loops {
    pub fn new(flow: &Flow) -> Self {
        Self::no_deeper_than(usize::MAX, flow).expect("nothing is so deep")
    }

    /// Returns `None` if loops nest more deeply than `limit`. The work grows with their depth.
    pub fn no_deeper_than(limit: usize, flow: &Flow) -> Option<Self> {
        let mut depths = SecondaryMap::<Block, usize>::new();
        let mut loops = Self { all: Vec::new(), innermost: SecondaryMap::new() };
        for &header in &flow.order {
            let mut pending: Vec<_> = flow.latches(header).collect();
            if pending.is_empty() {
                continue;
            }
            depths[header] = 1 + loops.innermost[header].expand().map_or(0, |outer| depths[outer]);
            if depths[header] > limit {
                return None;
            }
            let mut blocks = FxHashSet::from_iter([header]);
            while let Some(block) = pending.pop() {
                if blocks.insert(block) {
                    pending.extend(&flow.predecessors[block]);
                }
            }
            blocks.iter().for_each(|&block| loops.innermost[block] = header.into());
            loops.all.push(Loop { header, blocks });
        }
        Some(loops)
    }
}
