//! The nodes and edges of a graph, indexed so that no call on one node takes time for the others.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    iter,
    sync::Arc,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dependency, EdgeData, Node};
use crate::base::Handle;

/// Nodes are named by their ids, which are in the order of their creation.
#[derive(Default)]
pub(super) struct Topology {
    pub nodes: BTreeMap<u32, Arc<Node>>,
    /// The source of each edge, by its target and its number.
    incoming: BTreeMap<(u32, u64), (u32, EdgeData)>,
    /// The number of each edge, by its source and its target.
    outgoing: BTreeMap<(u32, u32), u64>,
    edges_made: u64,
}

impl Topology {
    /// Gives false if there is such an edge already.
    pub fn connect(&mut self, from: u32, to: u32, data: EdgeData) -> bool {
        let is_new = !self.outgoing.contains_key(&(from, to));
        if is_new {
            self.edges_made += 1;
            self.outgoing.insert((from, to), self.edges_made);
            self.incoming.insert((to, self.edges_made), (from, data));
        }
        is_new
    }

    pub fn edge(&self, from: u32, to: u32) -> Option<EdgeData> {
        self.outgoing.get(&(from, to)).map(|&number| self.incoming[&(to, number)].1)
    }

    pub fn disconnect(&mut self, from: u32, to: u32) {
        if let Some(number) = self.outgoing.remove(&(from, to)) {
            self.incoming.remove(&(to, number));
        }
    }

    pub fn remove(&mut self, node: u32) {
        let edges = self
            .sources(node)
            .map(|it| (it.0, node))
            .chain(self.targets(node).map(|it| (node, it.0)));
        Vec::from_iter(edges).into_iter().for_each(|(from, to)| self.disconnect(from, to));
        self.nodes.remove(&node);
    }

    /// In the order in which the edges were made.
    pub fn sources(&self, node: u32) -> impl Iterator<Item = (u32, EdgeData)> {
        self.incoming.range((node, 0)..=(node, u64::MAX)).map(|it| *it.1)
    }

    pub fn targets(&self, node: u32) -> impl Iterator<Item = (u32, EdgeData)> {
        self.outgoing
            .range((node, 0)..=(node, u32::MAX))
            .map(|(&(_, to), &number)| (to, self.incoming[&(to, number)].1))
    }

    pub fn by_handle(&self, edges: impl Iterator<Item = (u32, EdgeData)>) -> Vec<Dependency> {
        edges.map(|(id, data)| (self.nodes[&id].handle, data)).collect()
    }

    /// Each edge, as its target and what that depends on.
    pub fn edges(&self) -> Vec<(Handle<Node>, Dependency)> {
        let handle = |id| self.nodes[id].handle;
        self.incoming
            .iter()
            .map(|((to, _), (from, data))| (handle(to), (handle(from), *data)))
            .collect()
    }

    /// The same edges between other nodes, which have the same ids.
    pub fn with_nodes(&self, nodes: BTreeMap<u32, Arc<Node>>) -> Self {
        Self {
            nodes,
            incoming: self.incoming.clone(),
            outgoing: self.outgoing.clone(),
            edges_made: self.edges_made,
        }
    }

    /// The nodes and their ancestors. Of those that the search has reached, it gives the newest first.
    pub fn with_ancestors(
        &self,
        nodes: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = &Arc<Node>> {
        let mut found = FxHashSet::from_iter(nodes);
        let mut pending = BinaryHeap::from_iter(found.iter().copied());
        iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self.sources(node).map(|it| it.0).filter(|&it| found.insert(it)));
            Some(&self.nodes[&node])
        })
    }

    /// Each node after its dependencies, and otherwise in the order of their creation. Gives `None` if there is a cycle.
    pub fn in_order(&self) -> Option<Vec<&Arc<Node>>> {
        let mut waiting =
            FxHashMap::from_iter(self.nodes.keys().map(|&id| (id, self.sources(id).count())));
        let mut ready =
            BinaryHeap::from_iter(waiting.iter().filter(|it| *it.1 == 0).map(|it| Reverse(*it.0)));
        let mut order = Vec::new();
        while let Some(Reverse(id)) = ready.pop() {
            order.push(&self.nodes[&id]);
            for (next, _) in self.targets(id) {
                let count = waiting.get_mut(&next)?;
                *count -= 1;
                ready.extend((*count == 0).then_some(Reverse(next)));
            }
        }
        (order.len() == self.nodes.len()).then_some(order)
    }
}
