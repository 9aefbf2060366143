//! Decides which pairs of values are computed in AMD's layout.
//!
//! A product takes and gives that layout. An instruction that works lane by lane can run in either, if another
//! does the same to the other value of each pair. A shuffle is needed wherever the two layouts meet, so the
//! best choice is a minimum cut through the graph of pairs.

use cranelift_entity::{EntitySet, SecondaryMap};
use petgraph::{
    algo::maximum_flow::dinics,
    graph::{DiGraph, NodeIndex},
    visit::Dfs,
};
use rustc_hash::FxHashMap;

use super::{
    origins::Origins,
    survey::{Pair, Survey},
    tiles::Product,
};
use crate::ir::*;

/// The cost of converting a pair, and of computing it in both layouts.
const SHUFFLING: u64 = 8;
const REPEATING: u64 = 1;
const IMPOSSIBLE: u64 = 1 << 50;

/// A value with more users than this does not help to find their partners.
const MANY_USERS: usize = 4;

pub struct Assignment {
    /// The pairs that are computed in AMD's layout, apart from the results of products.
    pub pairs: Vec<Pair>,
    /// For each value that depends on a product and is in AMD's layout, its pair.
    pub owners: SecondaryMap<Value, Option<Pair>>,
}

/// Whether a shuffle can move a value of this type.
pub fn fits_a_word(ty: Type) -> bool {
    ty.total_bits() <= 32 && ty.space().is_none()
}

enum Node {
    Result,
    /// It can be computed in either layout, from these.
    Lanewise(Vec<Pair>),
    /// It exists only in NVIDIA's layout.
    Opaque,
}

struct Pairs<'a> {
    function: &'a Function,
    survey: &'a Survey,
    origins: &'a Origins<'a>,
    /// The instructions that use each value, with the operand's index. A terminator is `None`.
    users: SecondaryMap<Value, Vec<(Option<Value>, usize, Block)>>,
    /// The values that depend on a product. Each is computed in one layout only, and so is in one pair.
    derived: EntitySet<Value>,
    owners: SecondaryMap<Value, Option<Pair>>,
    nodes: Vec<(Pair, Node)>,
    indices: FxHashMap<Pair, usize>,
}

pub fn choose(
    function: &Function,
    survey: &Survey,
    origins: &Origins,
    products: &[&Product],
) -> Assignment {
    let (users, derived, owners, nodes, indices) = Default::default();
    let mut pairs = Pairs { function, survey, origins, users, derived, owners, nodes, indices };
    pairs.find_users(products);
    for &pair in products.iter().flat_map(|it| &it.results) {
        pairs.insert(pair, Node::Result);
    }
    products.iter().flat_map(|it| it.sums.iter().chain(&it.rows)).for_each(|&pair| pairs.add(pair));
    let mut next = 0;
    while let Some((pair, node)) = pairs.nodes.get(next) {
        let mut found =
            if let Node::Lanewise(operands) = node { operands.clone() } else { Vec::new() };
        found.extend(pairs.users_in_common(*pair));
        found.into_iter().for_each(|pair| pairs.add(pair));
        next += 1;
    }
    pairs.cut(products)
}

impl Pairs<'_> {
    fn find_users(&mut self, products: &[&Product]) {
        let function = self.function;
        for &block in &self.survey.flow.order {
            let BlockData { body, terminator } = &function.blocks[block];
            for &value in body.iter().filter(|&&it| function.without_casts(it) == it) {
                let Instruction { op, operands, .. } = &function.values[value];
                for (index, &operand) in operands.iter().enumerate() {
                    let block = if let Op::Phi(edges) = op { edges[index] } else { block };
                    self.users[function.without_casts(operand)].push((Some(value), index, block));
                }
            }
            for &operand in terminator.operands() {
                self.users[function.without_casts(operand)].push((None, 0, block));
            }
        }
        let mut pending: Vec<_> = products.iter().map(|it| it.value).collect();
        while let Some(value) = pending.pop() {
            if self.derived.insert(value) {
                pending.extend(self.users[value].iter().filter_map(|it| it.0));
            }
        }
    }

    fn is_derived(&self, pair: Pair) -> bool {
        pair.iter().any(|&it| self.derived.contains(it))
    }

    fn add(&mut self, pair: Pair) {
        if !self.indices.contains_key(&pair) && !self.origins.is_free(self.function, pair) {
            let is_taken = pair[0] == pair[1] || pair.iter().any(|&it| self.owners[it].is_some());
            let operands = self.survey.operands_in_common(self.function, pair);
            let operands = operands.filter(|_| !(self.is_derived(pair) && is_taken));
            self.insert(pair, operands.map_or(Node::Opaque, Node::Lanewise));
        }
    }

    fn insert(&mut self, pair: Pair, node: Node) {
        if self.is_derived(pair) && !matches!(node, Node::Opaque) {
            pair.iter().for_each(|&it| self.owners[it] = Some(pair));
        }
        self.indices.insert(pair, self.nodes.len());
        self.nodes.push((pair, node));
    }

    /// Matches each user of the first value with the earliest that does the same to the second.
    fn users_in_common(&self, pair: Pair) -> Vec<Pair> {
        let [firsts, seconds] = pair.map(|it| &self.users[it]);
        if self.owners[pair[0]] != Some(pair) || firsts.len().max(seconds.len()) > MANY_USERS {
            return Vec::new();
        }
        let (mut seconds, mut found) = (seconds.clone(), Vec::new());
        for &(x, index, _) in firsts {
            let matches = |it: &(Option<Value>, usize, Block)| {
                let both = x.zip(it.0).filter(|_| it.1 == index);
                both.is_some_and(|both| {
                    self.survey.operands_in_common(self.function, both.into()).is_some()
                })
            };
            let partner = seconds.iter().position(matches).and_then(|it| seconds.remove(it).0);
            found.extend(
                x.zip(partner)
                    .map(Pair::from)
                    .filter(|it| it.iter().all(|&it| self.owners[it].is_none())),
            );
        }
        found
    }

    fn cut(mut self, products: &[&Product]) -> Assignment {
        let mut network = Network::new(self.nodes.len());
        let depth =
            |pair: Pair| self.survey.loop_depths[self.survey.block(self.survey.after(pair))];
        let cost =
            |pair: Pair, each: u64, user_depth: u32| match fits_a_word(self.function.ty(pair[0])) {
                false if each == SHUFFLING => IMPOSSIBLE,
                _ => each << (3 * depth(pair).min(user_depth).min(6)),
            };
        // What needs each pair as an operand, and in how many loops.
        let mut uses = Vec::new();
        for product in products {
            let pairs = product.sums.iter().chain(&product.rows);
            uses.extend(pairs.map(|&pair| (pair, network.amd, depth([product.value; 2]))));
        }
        for (index, (pair, node)) in self.nodes.iter().enumerate() {
            let own = NodeIndex::new(index);
            match node {
                Node::Result => network.link(network.amd, own, IMPOSSIBLE),
                Node::Opaque => network.link(own, network.nvidia, IMPOSSIBLE),
                Node::Lanewise(operands) => {
                    uses.extend(operands.iter().map(|&it| (it, own, depth(*pair))))
                }
            }
            if self.owners[pair[0]] != Some(*pair) {
                network.link(own, network.nvidia, cost(*pair, REPEATING, u32::MAX));
                continue;
            }
            for &(user, operand, block) in pair.iter().flat_map(|&it| &self.users[it]) {
                let taker = user.and_then(|user| self.taker(*pair, user, operand, &network));
                // A conversion needs both values, so it cannot serve a user that comes between them.
                let is_early = |user: Value| {
                    !matches!(self.function.values[user].op, Op::Phi(_))
                        && pair.iter().any(|&it| self.survey.ranks[user] <= self.survey.ranks[it])
                };
                if taker.is_none() && user.is_some_and(is_early) {
                    network.link(own, network.nvidia, IMPOSSIBLE);
                }
                let cost = cost(*pair, SHUFFLING, self.survey.loop_depths[block]);
                network.convert_back(own, taker.unwrap_or(network.nvidia), cost);
            }
        }
        for (pair, user, depth) in uses {
            if let Some(&index) = self.indices.get(&pair) {
                network.convert(NodeIndex::new(index), user, cost(pair, SHUFFLING, depth));
            }
        }

        let (in_amd, mut pairs) = (network.amd_side(), Vec::new());
        for (index, (pair, node)) in self.nodes.iter().enumerate() {
            match node {
                Node::Lanewise(_) if in_amd(NodeIndex::new(index)) => pairs.push(*pair),
                Node::Lanewise(_) if self.owners[pair[0]] == Some(*pair) => {
                    pair.iter().for_each(|&it| self.owners[it] = None)
                }
                _ => {}
            }
        }
        Assignment { pairs, owners: self.owners }
    }

    /// The node that takes the whole pair, if this use of one of its values is a part of that.
    fn taker(
        &self,
        pair: Pair,
        user: Value,
        operand: usize,
        network: &Network,
    ) -> Option<NodeIndex> {
        let Instruction { op, operands, .. } = &self.function.values[user];
        if let Op::Tile(kind) = op {
            let (sums, other) =
                (kind.sums(), |at: usize| self.function.without_casts(operands[at]));
            let partner = if operand < sums { operand ^ (sums / 2) } else { operand ^ 1 };
            let is_taken = operand < sums + 2 * usize::from(kind.depth)
                && [operand.min(partner), operand.max(partner)].map(other) == pair;
            return is_taken.then_some(network.amd);
        }
        let index = self.indices[&self.owners[user]?];
        let is_taken =
            matches!(&self.nodes[index].1, Node::Lanewise(operands) if operands[operand] == pair);
        is_taken.then(|| NodeIndex::new(index))
    }
}

/// A flow network with a node for each pair. An edge is paid for if it leads from AMD's side to NVIDIA's.
struct Network {
    graph: DiGraph<(), u64>,
    amd: NodeIndex,
    nvidia: NodeIndex,
    /// The users of a pair share a conversion, so each has a node of its own. The key has its direction and
    /// its cost.
    conversions: FxHashMap<(NodeIndex, bool, u64), NodeIndex>,
}

impl Network {
    fn new(pairs: usize) -> Self {
        let mut graph = DiGraph::new();
        (0..pairs).for_each(|_| _ = graph.add_node(()));
        let [amd, nvidia] = [(); 2].map(|()| graph.add_node(()));
        Self { graph, amd, nvidia, conversions: FxHashMap::default() }
    }

    fn link(&mut self, from: NodeIndex, to: NodeIndex, cost: u64) {
        self.graph.add_edge(from, to, cost);
    }

    fn conversion(&mut self, pair: NodeIndex, is_back: bool, cost: u64) -> NodeIndex {
        *self.conversions.entry((pair, is_back, cost)).or_insert_with(|| {
            let node = self.graph.add_node(());
            let [from, to] = if is_back { [pair, node] } else { [node, pair] };
            self.graph.add_edge(from, to, cost);
            node
        })
    }

    /// Charges for a user in AMD's layout of a pair in NVIDIA's.
    fn convert(&mut self, pair: NodeIndex, user: NodeIndex, cost: u64) {
        let conversion = self.conversion(pair, false, cost);
        self.link(user, conversion, IMPOSSIBLE);
    }

    fn convert_back(&mut self, pair: NodeIndex, user: NodeIndex, cost: u64) {
        let conversion = self.conversion(pair, true, cost);
        self.link(conversion, user, IMPOSSIBLE);
    }

    /// Of the cheapest cuts, the one with the fewest nodes on AMD's side.
    fn amd_side(&self) -> impl Fn(NodeIndex) -> bool {
        let (_, flows) = dinics(&self.graph, self.amd, self.nvidia);
        let mut residual = self.graph.filter_map(|_, _| Some(()), |_, _| None);
        for (edge, flow) in self.graph.raw_edges().iter().zip(flows) {
            let (from, to) = (edge.source(), edge.target());
            residual.extend_with_edges((flow < edge.weight).then_some((from, to, ())));
            residual.extend_with_edges((flow > 0).then_some((to, from, ())));
        }
        let mut search = Dfs::new(&residual, self.amd);
        while search.next(&residual).is_some() {}
        move |node| search.discovered.contains(node.index())
    }
}
