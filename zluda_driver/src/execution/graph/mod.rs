//! CUDA's graphs: nodes that hold [`Command`]s, and the dependencies between them.
//!
//! The driver does not use HIP's graphs, because their nodes would fix a kernel's code. These nodes
//! keep the program's function and arguments, and the variant is chosen at each launch.

mod dot;
mod executable;
mod user_object;

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Command, Launch};
use crate::{
    base::{Handle, HandleKind, Result, Table, require, unique_id, valid},
    device::TuningAttributes,
};

pub use executable::{EXECUTABLES, Executable, Mismatch};
pub use user_object::{References, UserObject};

pub static GRAPHS: Table<Graph> = HandleKind::Graph.table();
pub static NODES: Table<Node> = HandleKind::Node.table();

/// The bytes of a `CUgraphEdgeData`. They allow a node to start early, so ignoring them is correct.
pub type EdgeData = [u8; 8];
pub type Dependency = (Handle<Node>, EdgeData);

pub struct Graph {
    pub handle: Handle<Graph>,
    pub id: u32,
    /// The nodes, in the order in which they were created.
    nodes: Mutex<Vec<Arc<Node>>>,
    nodes_made: AtomicU32,
    pub objects: Mutex<References>,
    /// Whether a node or an executable graph owns it, and the program does not.
    is_owned: AtomicBool,
    /// Whether the graph has an executable graph. One with memory nodes may have only one at a
    /// time.
    is_instantiated: AtomicBool,
}

pub struct Node {
    pub handle: Handle<Node>,
    pub graph: Handle<Graph>,
    pub id: u32,
    /// The node that it is a clone of, or null.
    original: Handle<Node>,
    command: Mutex<Command>,
    dependencies: Mutex<Vec<Dependency>>,
    pub tuning: Mutex<TuningAttributes>,
    is_enabled: AtomicBool,
}

/// A graph that belongs to a node or an executable graph. Its handle ends when that owner does.
pub struct OwnedGraph(Arc<Graph>);

impl OwnedGraph {
    /// Takes a graph from the program.
    pub fn new(graph: Arc<Graph>) -> Result<Self> {
        valid(!graph.is_owned.swap(true, Relaxed)).map(|()| Self(graph))
    }
}

impl Deref for OwnedGraph {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.0
    }
}

impl Drop for OwnedGraph {
    fn drop(&mut self) {
        let _ = GRAPHS.remove(self.handle);
    }
}

impl Graph {
    pub fn new() -> Arc<Self> {
        GRAPHS.insert(|handle| Self {
            handle,
            id: unique_id() as u32,
            nodes: Mutex::default(),
            nodes_made: AtomicU32::new(0),
            objects: Mutex::default(),
            is_owned: AtomicBool::new(false),
            is_instantiated: AtomicBool::new(false),
        })
    }

    pub fn destroy(&self) -> Result {
        valid(!self.is_owned.load(Relaxed))?;
        GRAPHS.remove(self.handle).map(drop)
    }

    pub fn nodes(&self) -> Vec<Arc<Node>> {
        self.nodes.lock().clone()
    }

    fn node(&self, handle: Handle<Node>) -> Result<Arc<Node>> {
        NODES.get(handle).and_then(|node| valid(node.graph == self.handle).map(|()| node))
    }

    pub fn check_dependencies(&self, dependencies: &[Dependency]) -> Result {
        let mut seen = FxHashSet::default();
        dependencies.iter().try_for_each(|&(node, _)| valid(seen.insert(self.node(node)?.id)))
    }

    pub fn add(&self, command: Command, dependencies: &[Dependency]) -> Result<Arc<Node>> {
        self.check_dependencies(dependencies)?;
        if let Command::Free(memory) = &command {
            let allocates = |it| matches!(it, Command::Allocate(it) if Arc::ptr_eq(&it, memory));
            memory.admit_free_node(self.nodes().iter().any(|node| allocates(node.command())))?;
        }
        Ok(self.push(command, dependencies.into(), Handle::NULL))
    }

    fn push(
        &self,
        command: Command,
        dependencies: Vec<Dependency>,
        original: Handle<Node>,
    ) -> Arc<Node> {
        let node = NODES.insert(|handle| Node {
            handle,
            graph: self.handle,
            id: self.nodes_made.fetch_add(1, Relaxed),
            original,
            command: Mutex::new(command),
            dependencies: Mutex::new(dependencies),
            tuning: Mutex::default(),
            is_enabled: AtomicBool::new(true),
        });
        self.nodes.lock().push(Arc::clone(&node));
        node
    }

    pub fn remove(&self, node: &Node) -> Result {
        valid(!self.has_memory_nodes())?;
        NODES.remove(node.handle)?;
        let mut nodes = self.nodes.lock();
        nodes.retain(|other| other.handle != node.handle);
        nodes.iter().for_each(|it| it.dependencies.lock().retain(|&(from, _)| from != node.handle));
        Ok(())
    }

    /// Each edge, as its target and what that depends on.
    pub fn edges(&self) -> Vec<(Handle<Node>, Dependency)> {
        let of_node =
            |node: Arc<Node>| node.dependencies().into_iter().map(move |it| (node.handle, it));
        self.nodes().into_iter().flat_map(of_node).collect()
    }

    pub fn connect(&self, to: Handle<Node>, dependency: Dependency) -> Result {
        let to = self.node(to)?;
        valid(self.node(dependency.0)?.id != to.id)?;
        let mut dependencies = to.dependencies.lock();
        valid(dependencies.iter().all(|other| other.0 != dependency.0))?;
        dependencies.push(dependency);
        Ok(())
    }

    pub fn disconnect(&self, to: Handle<Node>, dependency: Dependency) -> Result {
        valid(!self.has_memory_nodes())?;
        let to = self.node(to)?;
        let mut dependencies = to.dependencies.lock();
        let position = dependencies.iter().position(|&other| other == dependency);
        dependencies.remove(position.ok_or(CUDA_ERROR_INVALID_VALUE)?);
        Ok(())
    }

    pub fn with_ancestors(&self, nodes: &[Handle<Node>]) -> FxHashSet<Handle<Node>> {
        let (mut pending, mut found) = (nodes.to_vec(), FxHashSet::default());
        while let Some(handle) = pending.pop() {
            if let Some(node) = self.node(handle).ok().filter(|_| found.insert(handle)) {
                pending.extend(node.dependencies().iter().map(|it| it.0));
            }
        }
        found
    }

    pub fn has_memory_nodes(&self) -> bool {
        self.nodes().iter().any(|node| match node.command() {
            Command::Child(child) => child.has_memory_nodes(),
            command => matches!(command, Command::Allocate(_) | Command::Free(_)),
        })
    }

    pub fn duplicate(&self) -> Result<Arc<Self>> {
        require(!self.has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED).and_then(|()| self.copy())
    }

    fn copy(&self) -> Result<Arc<Self>> {
        let (clone, nodes) = (Self::new(), self.nodes());
        let mut clones = FxHashMap::default();
        for node in &nodes {
            let command = match node.command() {
                Command::Child(child) => Command::Child(Arc::new(OwnedGraph::new(child.copy()?)?)),
                command => command,
            };
            let copy = clone.push(command, Vec::new(), node.handle);
            *copy.tuning.lock() = node.tuning.lock().clone();
            clones.insert(node.handle, copy);
        }
        for (to, (from, data)) in self.edges() {
            clones[&to].dependencies.lock().push((clones[&from].handle, data));
        }
        *clone.objects.lock() = self.objects.lock().clone();
        Ok(clone)
    }

    /// The clone of a node, in this graph or in its children.
    pub fn clone_of(&self, original: Handle<Node>) -> Option<Arc<Node>> {
        self.nodes().into_iter().find_map(|node| match node.command() {
            _ if node.original == original && original != Handle::NULL => Some(node),
            Command::Child(child) => child.clone_of(original),
            _ => None,
        })
    }

    /// The nodes of the graph and its children, each after its dependencies and otherwise in the
    /// order of their creation. Gives `None` if there is a cycle.
    fn schedule(&self) -> Option<Vec<Arc<Node>>> {
        let nodes = self.nodes();
        let indices: FxHashMap<_, _> = nodes.iter().map(|node| node.handle).zip(0..).collect();
        let (mut waiting, mut dependents) = (vec![0; nodes.len()], vec![Vec::new(); nodes.len()]);
        for (to, (from, _)) in self.edges() {
            let (to, from): (usize, usize) = (indices[&to], indices[&from]);
            waiting[to] += 1;
            dependents[from].push(to);
        }
        let roots = (0..nodes.len()).filter(|&index| waiting[index] == 0);
        let (mut ready, mut order): (BinaryHeap<_>, _) = (roots.map(Reverse).collect(), Vec::new());
        while let Some(Reverse(index)) = ready.pop() {
            order.push(Arc::clone(&nodes[index]));
            if let Command::Child(child) = nodes[index].command() {
                order.extend(child.schedule()?);
            }
            for &next in &dependents[index] {
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(Reverse(next)));
            }
        }
        waiting.iter().all(|&count| count == 0).then_some(order)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.nodes.get_mut().iter().for_each(|node| drop(NODES.remove(node.handle)));
    }
}

impl Node {
    pub fn command(&self) -> Command {
        self.command.lock().clone()
    }

    pub fn dependencies(&self) -> Vec<Dependency> {
        self.dependencies.lock().clone()
    }

    /// Replaces the node's parameters. A kernel stays cooperative or not, since that is an
    /// attribute.
    pub fn set_command(&self, mut command: Command) -> Result {
        let old = self.command();
        valid(
            old.kind() == command.kind() && !matches!(old, Command::Allocate(_) | Command::Free(_)),
        )?;
        if let (Command::Kernel(old, _), Command::Kernel(new, call)) = (&old, &mut command) {
            new.cooperative = old.cooperative;
            new.check(call.function())?;
        }
        *self.command.lock() = command;
        Ok(())
    }

    pub fn set_cooperative(&self, cooperative: bool) -> Result {
        let Command::Kernel(launch, call) = &mut *self.command.lock() else {
            return Err(CUDA_ERROR_INVALID_VALUE.into());
        };
        let changed = Launch { cooperative, ..*launch };
        changed.check(call.function()).map(|_| *launch = changed)
    }
}
