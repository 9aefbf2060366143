//! What the matrix pass knows about a function before it adds to it: where each value is defined, and where
//! lanes are together.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};

use super::whole::Groups;
use crate::{
    ir::*,
    passes::analyses::{
        divergence::{Context, Divergence, Variance},
        events::{Summaries, failing_blocks},
        regions::Structure,
    },
};

/// Two values that AMD's layouts treat as one: those for rows `r` and `r + 8` of a tile, or for the same
/// column of two tiles. Neither is a `reinterpret` cast.
pub type Pair = [Value; 2];

/// Where new code goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Start(Block),
    After(Value),
}

pub struct Survey {
    pub flow: Flow,
    /// The blocks that a group of lanes runs together.
    pub whole: EntitySet<Block>,
    pub loop_depths: SecondaryMap<Block, u32>,
    homes: SecondaryMap<Value, PackedOption<Block>>,
    /// The position of each instruction, when the blocks are in reverse postorder. A leaf's is zero.
    pub ranks: SecondaryMap<Value, u32>,
    /// Two instructions have the same number if they are in one block, with no side effect between them.
    pub stretches: SecondaryMap<Value, u32>,
    /// Between which lanes of a group each value may differ.
    pub variances: SecondaryMap<Value, Variance>,
}

impl Survey {
    /// `starts_whole` says that the block's width is a multiple of 32, and its size one of the group's.
    pub fn new(
        function: &Function,
        summaries: &Summaries,
        context: Context,
        group: Group,
        starts_whole: bool,
    ) -> Self {
        let (structure, failing) = (Structure::new(function), failing_blocks(function));
        let matters = |block| !failing.contains(block);
        let divergence =
            Divergence::new(function, &structure, context.of(group, starts_whole), matters);
        let groups = Groups {
            function,
            structure: &structure,
            divergence: &divergence,
            summaries,
            group,
            starts_whole: starts_whole && function.kernel.is_some(),
        };
        let mut whole = groups.whole_blocks(matters);
        failing.iter().for_each(|block| _ = whole.remove(block));

        let mut this = Self {
            flow: Flow::new(function),
            whole,
            loop_depths: SecondaryMap::new(),
            homes: SecondaryMap::new(),
            ranks: SecondaryMap::new(),
            stretches: SecondaryMap::new(),
            variances: SecondaryMap::new(),
        };
        let (mut rank, mut stretch) = (0, 0);
        for &block in &structure.flow.order {
            this.loop_depths[block] = structure.loops_around(block).count() as u32;
            stretch += 1;
            for &value in &function.blocks[block].body {
                rank += 1;
                stretch += u32::from(function.values[value].op.has_effect());
                (this.homes[value], this.ranks[value], this.stretches[value]) =
                    (block.into(), rank, stretch);
                this.variances[value] =
                    if matters(block) { divergence.of(value, block) } else { Variance::ByLane };
            }
        }
        this
    }

    /// The block of a value. That of a leaf is the entry.
    pub fn home(&self, value: Value) -> Block {
        self.homes[value].expand().unwrap_or(Function::ENTRY)
    }

    pub fn block(&self, place: Place) -> Block {
        match place {
            Place::Start(block) => block,
            Place::After(value) => self.home(value),
        }
    }

    /// The first place at which all these values exist.
    pub fn after<const N: usize>(&self, values: [Value; N]) -> Place {
        let last =
            values.into_iter().filter(|&it| self.ranks[it] > 0).max_by_key(|&it| self.ranks[it]);
        last.map_or(Place::Start(Function::ENTRY), Place::After)
    }

    /// Whether all lanes of a group come to this block together, and by the same edge.
    pub fn is_entered_whole(&self, block: Block) -> bool {
        self.flow.predecessors[block].iter().chain([&block]).all(|&it| self.whole.contains(it))
    }

    /// The best place for a shuffle of values that exist at `first`, if a block needs its result: the
    /// earliest at which the group is whole, in the fewest loops.
    pub fn for_shuffle(&self, first: Place, user: Block) -> Option<Place> {
        let home = self.block(first);
        let between =
            std::iter::successors(Some(user), |&it| self.flow.parent(it).filter(|_| it != home));
        let whole = between.filter(|&it| self.whole.contains(it));
        let best = whole.max_by_key(|&it| std::cmp::Reverse(self.loop_depths[it]))?;
        Some(if best == home { first } else { Place::Start(best) })
    }

    /// The pairs of operands, if two instructions do the same in one block that a group runs together.
    pub fn operands_in_common(&self, function: &Function, pair: Pair) -> Option<Vec<Pair>> {
        let ([x, y], home) = (pair.map(|it| &function.values[it]), self.home(pair[0]));
        let is_together = match x.op {
            Op::Phi(_) => self.is_entered_whole(home),
            ref op => op.is_lanewise() && self.whole.contains(home),
        };
        let are_alike = x.op == y.op && x.ty == y.ty && home == self.home(pair[1]);
        let operands = || x.operands.iter().zip(&y.operands);
        (is_together && are_alike && operands().all(|(&a, &b)| function.ty(a) == function.ty(b)))
            .then(|| operands().map(|(&a, &b)| pair_of(function, [a, b])).collect())
    }
}

pub fn pair_of(function: &Function, values: [Value; 2]) -> Pair {
    values.map(|it| function.without_casts(it))
}
