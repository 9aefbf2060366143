//! A function's control-flow graph: the order of its blocks, their predecessors and their
//! dominators.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use super::{Block, Function};

/// The control flow among the blocks that the entry reaches. Other blocks are left out.
pub struct Flow {
    /// Reverse postorder: a block comes after all that dominate it.
    pub order: Vec<Block>,
    /// The predecessors of each block, with one entry for each edge.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    /// The dominator tree.
    pub children: SecondaryMap<Block, Vec<Block>>,
    parent: SecondaryMap<Block, PackedOption<Block>>,
    /// The numbers that a preorder walk of the tree gives to a block and its descendants.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in &order {
            for &successor in function.blocks[block].terminator.successors() {
                predecessors[successor].push(block);
            }
        }
        let parent = immediate_dominators(&order, &predecessors);

        let mut children = SecondaryMap::<Block, Vec<Block>>::new();
        let mut sizes = SecondaryMap::with_default(1);
        for &block in order[1..].iter().rev() {
            children[parent[block].unwrap()].push(block);
            sizes[parent[block].unwrap()] += sizes[block];
        }
        let mut subtree = SecondaryMap::new();
        subtree[Function::ENTRY] = (0, sizes[Function::ENTRY]);
        for &block in &order {
            let mut next = subtree[block].0 + 1;
            for &child in &children[block] {
                subtree[child] = (next, next + sizes[child]);
                next += sizes[child];
            }
        }
        Self { order, predecessors, children, parent, subtree }
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.parent[block].is_some()
    }

    /// A block's immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block].expand().filter(|&it| it != block)
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, end) = self.subtree[dominator];
        (start..end).contains(&self.subtree[block].0)
    }

    /// The blocks that jump back to the header of a natural loop. Any other block has none.
    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors[header].iter().copied().filter(move |&it| self.dominates(header, it))
    }

    /// How many blocks a block dominates, itself included.
    pub fn dominated_count(&self, block: Block) -> u32 {
        let (start, end) = self.subtree[block];
        end - start
    }

    /// The dominance frontier of each block: the joins at which its dominance ends.
    pub fn frontiers(&self) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in &self.order {
            for &predecessor in &self.predecessors[join] {
                let mut block = predecessor;
                while block != self.parent[join].unwrap() && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    block = self.parent[block].unwrap();
                }
            }
        }
        frontiers
    }
}

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let successors = |block: Block| function.blocks[block].terminator.successors().iter().rev();
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut stack = vec![(Function::ENTRY, successors(Function::ENTRY))];
    let mut order = Vec::new();
    while let Some((block, unvisited)) = stack.last_mut() {
        if let Some(&next) = unvisited.find(|&&next| !seen[next]) {
            seen[next] = true;
            stack.push((next, successors(next)));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    order
}

/// The algorithm of Cooper, Harvey and Kennedy. The entry is its own parent.
fn immediate_dominators(
    order: &[Block],
    predecessors: &SecondaryMap<Block, Vec<Block>>,
) -> SecondaryMap<Block, PackedOption<Block>> {
    let mut rank = SecondaryMap::<Block, usize>::new();
    for (index, &block) in order.iter().enumerate() {
        rank[block] = index;
    }
    let mut parent = SecondaryMap::<Block, PackedOption<Block>>::new();
    parent[Function::ENTRY] = Function::ENTRY.into();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order[1..] {
            let common_ancestor = |mut a: Block, mut b: Block| {
                while a != b {
                    let deeper = if rank[a] > rank[b] { &mut a } else { &mut b };
                    *deeper = parent[*deeper].unwrap();
                }
                a
            };
            // Deepest first, so that a chain of early exits is climbed only once.
            let known = predecessors[block].iter().rev().filter(|&&from| parent[from].is_some());
            let dominator = known.copied().reduce(common_ancestor).into();
            changed |= std::mem::replace(&mut parent[block], dominator) != dominator;
        }
    }
    parent
}
