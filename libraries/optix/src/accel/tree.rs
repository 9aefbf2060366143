//! Arranges boxes in a tree with four children to a node. `obvhs` builds a binary tree by locally ordered
//! clustering (PLOC), and this collapses it.
//!
//! Only the shape of the tree comes from `obvhs`. A node's boxes are minima and maxima of the leaves' boxes, so no
//! rounding on the host can make one too small.

use std::{array, iter, ops::Range, thread};

use bytemuck::{Pod, Zeroable};
use obvhs::{
    aabb::Aabb,
    bvh2::{Bvh2, node::Bvh2Node},
    ploc::{PlocBuilder, SortPrecision},
};
use optix_pipeline::layout::{
    BOX_NODE, LEAVES_OFFSET, Leaf, MAX_LEAVES, MAX_WAITING, NO_CHILD, NODE_BYTES, TAG,
};
use optix_types::*;
use rayon::prelude::*;

/// The lowest corner of a box and its highest. They are NaNs for a leaf that is inactive.
pub type Corners = [[f32; 3]; 2];

const EMPTY: Corners = [[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]];

/// A subtree is split by area until this many children would be waiting on a walk's stack. From there it is split
/// evenly, which adds three for each level of a balanced tree, and so stays within [`MAX_WAITING`].
const MOST_WAITING_BY_AREA: u32 = MAX_WAITING - 3 * (MAX_LEAVES.ilog2().div_ceil(2) + 1);

/// The areas of larger boxes would overflow.
const LARGEST: f32 = 1e18;

const LEAVES_FOR_A_THREAD: usize = 20_000;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    children: [u32; 4],
    boxes: [Corners; 4],
    _unused: [u32; 4],
}

/// Turns the indices of leaves and nodes into children, and back.
#[derive(Clone, Copy)]
pub struct Places {
    pub leaf_bytes: u32,
    pub leaf_kind: Leaf,
    /// The offset in the structure of the first node after the root.
    pub nodes_offset: u64,
}

impl Places {
    fn leaf(self, index: u32) -> u32 {
        (LEAVES_OFFSET as u32 / 16 + index * (self.leaf_bytes / 16)) << 3 | self.leaf_kind as u32
    }

    fn node(self, index: usize) -> u32 {
        ((self.nodes_offset + (index as u64 - 1) * NODE_BYTES) / 8) as u32 | BOX_NODE
    }

    fn index_of_leaf(self, child: u32) -> usize {
        (((child >> 3) - LEAVES_OFFSET as u32 / 16) / (self.leaf_bytes / 16)) as usize
    }

    fn index_of_node(self, child: u32) -> usize {
        ((u64::from(child & !TAG) * 8 - self.nodes_offset) / NODE_BYTES) as usize + 1
    }
}

impl Node {
    fn nodes_below(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.children.into_iter().filter(|it| it & TAG == BOX_NODE)
    }
}

/// Runs `work` with as many cores as are worth their start. A pool of its own leaves no thread behind in the program.
pub fn on_cores<T: Send>(leaves: usize, work: impl FnOnce() -> T + Send) -> T {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = leaves.div_ceil(LEAVES_FOR_A_THREAD).clamp(1, cores);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("a thread can be started").install(work)
}

/// The nodes lie level by level, from the root, so that all of a level can be worked on at once.
pub struct Tree<'a> {
    pub places: Places,
    pub nodes: &'a mut [Node],
}

impl Tree<'_> {
    /// The bound holds because a node with fewer than four children has only leaves, and at least two of them.
    pub fn most_nodes_below_root(leaves: u32) -> u64 {
        u64::from(leaves) * 2 / 3
    }

    /// Sets the children of the nodes, and returns how many nodes there are.
    pub fn build(&mut self, boxes: &[Corners], flags: u32) -> usize {
        let (mut source, places) = (Source::new(boxes, flags), self.places);
        // Each subtree comes with the number of children that wait while a walk is in it.
        let (mut level, mut start) = (vec![(source.whole(), 0)], 0);
        while !level.is_empty() {
            for (subtree, _) in level.iter_mut().filter(|it| it.1 >= MOST_WAITING_BY_AREA) {
                *subtree = source.flatten(*subtree);
            }
            let end = start + level.len();
            let nodes = &mut self.nodes[start..end];
            let below =
                nodes.par_iter_mut().zip(level).flat_map_iter(|(node, (subtree, waiting))| {
                    let parts = source.quarter(subtree);
                    let child = |part| source.leaf(part).map_or(BOX_NODE, |leaf| places.leaf(leaf));
                    let children = parts.map(|it| it.map_or(NO_CHILD, child));
                    *node = Node { children, ..Node::zeroed() };
                    let others = parts.iter().flatten().count().saturating_sub(1) as u32;
                    let inner = parts.into_iter().zip(children).filter(|it| it.1 == BOX_NODE);
                    inner.filter_map(move |(part, _)| Some((part?, waiting + others)))
                });
            level = below.collect();
            let unplaced =
                nodes.iter_mut().flat_map(|it| &mut it.children).filter(|it| **it == BOX_NODE);
            unplaced.zip(end..).for_each(|(child, index)| *child = places.node(index));
            start = end;
        }
        start
    }

    /// Sets the boxes in all nodes from those of the leaves, and returns the box of the whole.
    pub fn fit(&mut self, leaves: &[Corners]) -> Corners {
        let (places, mut below) = (self.places, Vec::new());
        for level in self.levels().into_iter().rev() {
            let fit_one = |node: &mut Node| {
                let boxes = node.children.map(|child| match child {
                    NO_CHILD => EMPTY,
                    _ if child & TAG == BOX_NODE => below[places.index_of_node(child) - level.end],
                    _ => leaves[places.index_of_leaf(child)],
                });
                let is_active = |[low, high]: &Corners| low[0] <= high[0];
                // Hardly any ray meets a point, and one that does finds nothing active there.
                node.boxes = boxes.map(|it| if is_active(&it) { it } else { Corners::default() });
                boxes.into_iter().fold(EMPTY, union)
            };
            below = self.nodes[level.clone()].par_iter_mut().map(fit_one).collect();
        }
        below[0]
    }

    fn levels(&self) -> Vec<Range<usize>> {
        let next = |level: &Range<usize>| {
            let last = self.nodes[level.clone()].iter().flat_map(Node::nodes_below).next_back()?;
            Some(level.end..self.places.index_of_node(last) + 1)
        };
        iter::successors(Some(0..1), next).collect()
    }
}

/// The box around two others. One of NaNs adds nothing.
fn union([low, high]: Corners, other: Corners) -> Corners {
    [
        array::from_fn(|axis| low[axis].min(other[0][axis])),
        array::from_fn(|axis| high[axis].max(other[1][axis])),
    ]
}

/// A box that has grown a little, at random. Clustering merges neighbours that prefer each other, so among equal or
/// evenly spaced boxes it would merge one pair in each round, and take quadratic time.
fn without_ties(corners: Corners, leaf: u32) -> Aabb {
    let [low, high] = corners.map(|it| it.map(|it| it.clamp(-LARGEST, LARGEST)));
    let aabb = Aabb::new(low.into(), high.into());
    let (size, reach) = (aabb.diagonal().max_element(), aabb.center().abs().max_element());
    let most = size / 64.0 + reach / (1 << 16) as f32 + 1.0 / LARGEST;
    let growth = most * fastrand::Rng::with_seed(leaf.into()).f32();
    Aabb::new(aabb.min - growth, aabb.max + growth)
}

#[derive(Clone, Copy)]
enum Subtree {
    /// A node of the binary tree.
    Binary(u32),
    /// Some of [`Source::flat`].
    Flat { start: u32, count: u32 },
}

/// The leaves as they are before the collapse: in a binary tree, or in rows that are split evenly.
struct Source {
    binary: Bvh2,
    flat: Vec<u32>,
}

impl Source {
    fn new(boxes: &[Corners], flags: u32) -> Self {
        let is_active = |leaf: &u32| !boxes[*leaf as usize][0][0].is_nan();
        let (mut leaves, inactive): (Vec<_>, Vec<_>) = (0..boxes.len() as u32).partition(is_active);
        let active = leaves.len();
        // An update may bring these back, so they need a place. Each stands in with the box of another leaf.
        if flags & OPTIX_BUILD_FLAG_ALLOW_UPDATE.0 != 0 {
            leaves.extend(inactive);
        }
        if leaves.len() <= 4 {
            return Self { binary: Bvh2::default(), flat: leaves };
        }
        let node = |(at, &leaf): (usize, &u32)| {
            let stand_in = || leaves[..active].get(leaf as usize % active.max(1));
            let source = if at < active { Some(&leaf) } else { stand_in() };
            let corners = source.map_or(Corners::default(), |&it| boxes[it as usize]);
            Bvh2Node::new(without_ties(corners, leaf), 1, leaf)
        };
        let (mut builder, mut binary) = (PlocBuilder::new(), Bvh2::default());
        builder.current_nodes = leaves.par_iter().enumerate().map(node).collect();
        let aabbs = builder.current_nodes.par_iter().map(|it| *it.aabb());
        let bounds = aabbs.reduce(Aabb::empty, |all, it| all.union(&it));
        // The first number is how far a box looks for its partner, except in the first two rounds.
        let cluster = match flags & OPTIX_BUILD_FLAG_PREFER_FAST_BUILD.0 {
            0 => PlocBuilder::build_ploc_from_leaves::<6, false>,
            _ => PlocBuilder::build_ploc_from_leaves::<1, false>,
        };
        cluster(&mut builder, &mut binary, bounds, SortPrecision::U64, 2);
        Self { binary, flat: Vec::new() }
    }

    fn whole(&self) -> Subtree {
        if self.binary.nodes.is_empty() {
            Subtree::Flat { start: 0, count: self.flat.len() as u32 }
        } else {
            Subtree::Binary(0)
        }
    }

    fn leaf(&self, subtree: Subtree) -> Option<u32> {
        match subtree {
            Subtree::Binary(index) => {
                let node = &self.binary.nodes[index as usize];
                node.is_leaf().then_some(node.first_index)
            }
            Subtree::Flat { start, count } => (count == 1).then(|| self.flat[start as usize]),
        }
    }

    /// How much is gained by splitting it, and its halves. `None` for a leaf.
    fn halve(&self, subtree: Subtree) -> Option<(f32, [Subtree; 2])> {
        match subtree {
            Subtree::Binary(index) => {
                let node = &self.binary.nodes[index as usize];
                let halves = || [0, 1].map(|half| Subtree::Binary(node.first_index + half));
                (!node.is_leaf()).then(|| (node.aabb().half_area(), halves()))
            }
            Subtree::Flat { start, count } => {
                let halves = [(start, count / 2), (start + count / 2, count.div_ceil(2))];
                let halves = halves.map(|(start, count)| Subtree::Flat { start, count });
                (count > 1).then_some((count as f32, halves))
            }
        }
    }

    /// Splits the largest part until there are four, or only leaves.
    fn quarter(&self, subtree: Subtree) -> [Option<Subtree>; 4] {
        let is_empty = matches!(subtree, Subtree::Flat { count: 0, .. });
        let mut parts = [(!is_empty).then_some(subtree), None, None, None];
        for next in 1..4 {
            let choices = (0..next).filter_map(|at| Some((at, self.halve(parts[at]?)?)));
            if let Some((at, (_, halves))) = choices.max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)) {
                [parts[at], parts[next]] = halves.map(Some);
            }
        }
        parts
    }

    /// The same leaves in a row, which splits evenly.
    fn flatten(&mut self, subtree: Subtree) -> Subtree {
        if let Subtree::Flat { .. } = subtree {
            return subtree;
        }
        let (start, mut pending) = (self.flat.len() as u32, vec![subtree]);
        while let Some(next) = pending.pop() {
            self.flat.extend(self.leaf(next));
            pending.extend(self.halve(next).into_iter().flat_map(|(_, halves)| halves));
        }
        Subtree::Flat { start, count: self.flat.len() as u32 - start }
    }
}
