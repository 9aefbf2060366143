//! Finds the blocks that a group of lanes runs together or not at all. Only there can a lane hold or load a
//! value for another.
//!
//! The group is a warp, or the whole wave where the matrix cores need both of its warps. It is known to be
//! whole at some *anchors*: at the start of the kernel, and for a warp at each matrix instruction, where PTX
//! requires it. It stays whole until a divergent branch parts it.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};

use crate::{
    ir::*,
    passes::analyses::{
        divergence::{Divergence, Variance},
        events::{Events, Summaries},
        regions::Structure,
    },
};

pub struct Groups<'a> {
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub divergence: &'a Divergence<'a>,
    pub summaries: &'a Summaries,
    pub group: Group,
    /// Whether all groups of the block have all their lanes.
    pub starts_whole: bool,
}

pub fn is_matrix_instruction(op: &Op) -> bool {
    matches!(op, Op::Tile(_) | Op::LoadMatrix { .. })
}

impl Groups<'_> {
    /// Lanes that go to a block which does not matter are taken to be gone.
    pub fn whole_blocks(&self, matters: impl Fn(Block) -> bool + Copy) -> EntitySet<Block> {
        let Self { function, structure, divergence, .. } = *self;
        let (flow, unsettled) = (&structure.flow, self.unsettled());
        let anchors = self.anchors(&unsettled);
        let mut nearest = SecondaryMap::<Block, PackedOption<Block>>::new();
        let mut whole = EntitySet::new();
        for &block in &flow.order {
            let inherited = flow.parent(block).and_then(|it| nearest[it].expand());
            nearest[block] = if anchors.contains(block) { Some(block) } else { inherited }.into();
            whole.extend((inherited.is_some() && !unsettled.contains(block)).then_some(block));
        }
        for &branch in flow.order.iter().filter(|&&it| divergence.branches[it] != Variance::Uniform)
        {
            let region = structure.region(function, branch, matters).blocks;
            // If it parted the group, some lanes would come to an anchor without the others.
            let arms = function.blocks[branch].terminator.successors();
            if arms.len() == 2 && arms.iter().any(|it| anchors.contains(*it) && region.contains(it))
            {
                continue;
            }
            for block in region {
                if nearest[block].expand().is_some_and(|it| flow.dominates(it, branch)) {
                    whole.remove(block);
                }
            }
        }
        whole.extend(anchors.iter());
        whole
    }

    fn has(&self, block: Block, test: impl Fn(Value, &Op) -> bool) -> bool {
        self.function.blocks[block].body.iter().any(|&it| test(it, &self.function.values[it].op))
    }

    fn is_anchor(&self, block: Block) -> bool {
        self.group == Group::Warp && self.has(block, |_, op| is_matrix_instruction(op))
    }

    fn anchors(&self, unsettled: &EntitySet<Block>) -> EntitySet<Block> {
        let (flow, mut anchors) = (&self.structure.flow, EntitySet::new());
        anchors.extend(
            (self.starts_whole && !unsettled.contains(Function::ENTRY)).then_some(Function::ENTRY),
        );
        for mut block in flow.order.iter().copied().filter(|&it| self.is_anchor(it)) {
            while anchors.insert(block)
                && let Some(earlier) = flow.parent(block)
                && self.always_leads(earlier, block, unsettled)
            {
                block = earlier;
            }
        }
        anchors
    }

    /// Whether a lane that is in `from` comes to `to` before it ends or comes back, and waits for nothing.
    fn always_leads(&self, from: Block, to: Block, unsettled: &EntitySet<Block>) -> bool {
        let (mut pending, mut seen) = (vec![from], set_of([to]));
        while let Some(block) = pending.pop() {
            let next = self.function.blocks[block].terminator.successors();
            let strays = |&it: &Block| it == from || !self.structure.flow.dominates(from, it);
            if next.is_empty() || next.iter().any(strays) || unsettled.contains(block) {
                return false;
            }
            pending.extend(next.iter().filter(|&&it| seen.insert(it)));
        }
        true
    }

    /// The blocks that some lanes may run while others have exited in a call, or are in a loop that waits
    /// for them. A barrier ends such a wait.
    fn unsettled(&self) -> EntitySet<Block> {
        let is_barrier = |_, op: &Op| op.is_block_barrier();
        let mut all = EntitySet::new();
        for cause in [Events::YIELD, Events::EXIT] {
            let causes = |&block: &Block| {
                self.has(block, |it, _| self.summaries.of(self.function, it).has_any(cause))
            };
            let mut pending: Vec<_> =
                self.structure.flow.order.iter().copied().filter(causes).collect();
            let mut reached = EntitySet::new();
            while let Some(block) = pending.pop() {
                let settles =
                    self.is_anchor(block) || cause == Events::YIELD && self.has(block, is_barrier);
                if reached.insert(block) && (!settles || causes(&block)) {
                    pending.extend(self.function.blocks[block].terminator.successors());
                }
            }
            all.extend(reached.iter());
        }
        all
    }
}
