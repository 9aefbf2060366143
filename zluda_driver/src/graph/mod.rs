//! Graphs. They are ours rather than HIP's, whose nodes would fix a kernel's code: ours keep the
//! program's function and parameters, and choose the code at each launch.

mod dot;
mod executable;
mod memory;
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

use crate::{
    error::{Result, require, valid},
    handle::{Handle, Kind, Table, unique_id},
    hints::Hints,
    work::Work,
};

pub use executable::{EXECUTABLES, Executable, Mismatch};
pub use memory::{Memory, Usage};
pub use user_object::{References, UserObject};

pub static GRAPHS: Table<Graph> = Kind::Graph.table();
pub static NODES: Table<Node> = Kind::Node.table();

/// The bytes of a `CUgraphEdgeData`. They let a node start early, which it need not.
pub type EdgeData = [u8; 8];
pub type Dependency = (Handle<Node>, EdgeData);

pub struct Graph {
    pub handle: Handle<Graph>,
    pub id: u32,
    /// In the order of their making.
    nodes: Mutex<Vec<Arc<Node>>>,
    nodes_made: AtomicU32,
    pub objects: Mutex<References>,
    /// Whether a node or an executable graph owns it, and the program does not.
    is_owned: AtomicBool,
    /// Whether it has an executable graph, of which it may have only one if it has memory nodes.
    is_instantiated: AtomicBool,
}

pub struct Node {
    pub handle: Handle<Node>,
    pub graph: Handle<Graph>,
    pub id: u32,
    /// The node that it is a clone of, or null.
    original: Handle<Node>,
    work: Mutex<Work>,
    dependencies: Mutex<Vec<Dependency>>,
    pub hints: Mutex<Hints>,
    is_enabled: AtomicBool,
}

/// A graph whose handle ends with its owner.
pub struct Owned(Arc<Graph>);

impl Owned {
    /// Takes a graph from the program.
    pub fn new(graph: Arc<Graph>) -> Result<Self> {
        valid(!graph.is_owned.swap(true, Relaxed)).map(|()| Self(graph))
    }
}

impl Deref for Owned {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.0
    }
}

impl Drop for Owned {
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

    pub fn add(&self, work: Work, dependencies: &[Dependency]) -> Result<Arc<Node>> {
        self.check_dependencies(dependencies)?;
        if let Work::Free(memory) = &work {
            memory.claim_freeing(self)?;
        }
        Ok(self.push(work, dependencies.into(), Handle::NULL))
    }

    fn push(&self, work: Work, dependencies: Vec<Dependency>, original: Handle<Node>) -> Arc<Node> {
        let node = NODES.insert(|handle| Node {
            handle,
            graph: self.handle,
            id: self.nodes_made.fetch_add(1, Relaxed),
            original,
            work: Mutex::new(work),
            dependencies: Mutex::new(dependencies),
            hints: Mutex::default(),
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
        self.nodes().iter().any(|node| match node.work() {
            Work::Child(child) => child.has_memory_nodes(),
            work => matches!(work, Work::Allocate(_) | Work::Free(_)),
        })
    }

    pub fn duplicate(&self) -> Result<Arc<Self>> {
        require(!self.has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED).and_then(|()| self.copy())
    }

    fn copy(&self) -> Result<Arc<Self>> {
        let (clone, nodes) = (Self::new(), self.nodes());
        let mut clones = FxHashMap::default();
        for node in &nodes {
            let work = match node.work() {
                Work::Child(child) => Work::Child(Arc::new(Owned::new(child.copy()?)?)),
                work => work,
            };
            let copy = clone.push(work, Vec::new(), node.handle);
            *copy.hints.lock() = node.hints.lock().clone();
            clones.insert(node.handle, copy);
        }
        for (to, (from, data)) in self.edges() {
            clones[&to].dependencies.lock().push((clones[&from].handle, data));
        }
        *clone.objects.lock() = self.objects.lock().clone();
        Ok(clone)
    }

    /// Also looks in its children.
    pub fn clone_of(&self, original: Handle<Node>) -> Option<Arc<Node>> {
        self.nodes().into_iter().find_map(|node| match node.work() {
            _ if node.original == original && original != Handle::NULL => Some(node),
            Work::Child(child) => child.clone_of(original),
            _ => None,
        })
    }

    /// Its nodes and those of its children, each after what it depends on and otherwise in the order of
    /// their making. `None` if there is a cycle.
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
            if let Work::Child(child) = nodes[index].work() {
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
    pub fn work(&self) -> Work {
        self.work.lock().clone()
    }

    pub fn dependencies(&self) -> Vec<Dependency> {
        self.dependencies.lock().clone()
    }

    /// Gives it other parameters. Being cooperative is not one of them.
    pub fn set_work(&self, mut work: Work) -> Result {
        let old = self.work();
        valid(old.kind() == work.kind() && !matches!(old, Work::Allocate(_) | Work::Free(_)))?;
        if let (Work::Kernel(old, _), Work::Kernel(new, call)) = (&old, &mut work) {
            new.cooperative = old.cooperative;
            new.check(&call.function)?;
        }
        *self.work.lock() = work;
        Ok(())
    }

    pub fn set_cooperative(&self, cooperative: bool) -> Result {
        let Work::Kernel(launch, call) = &mut *self.work.lock() else {
            return Err(CUDA_ERROR_INVALID_VALUE.into());
        };
        let changed = crate::launch::Launch { cooperative, ..*launch };
        changed.check(&call.function).map(|_| *launch = changed)
    }
}
