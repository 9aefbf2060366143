//! CUDA's graphs: nodes that hold [`Command`]s, and the dependencies between them.
//!
//! These nodes keep the program's function and arguments, and the variant is chosen at each launch. HIP's graphs would
//! fix a kernel's code, so they serve only for a [`chain`] whose code cannot change.

mod allocation;
mod chain;
mod conditional;
mod dot;
mod executable;
mod plan;
mod topology;
mod user_object;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use self::topology::Topology;
use super::{Command, Launch};
use crate::{
    base::{Handle, HandleKind, Result, Table, require, unique_id, valid},
    device::{Context, TuningAttributes},
};

pub use conditional::{Condition, Conditional};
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
    topology: Mutex<Topology>,
    /// For a clone, its node for each of the original's, those of the graphs inside it included.
    clones: Mutex<FxHashMap<Handle<Node>, Handle<Node>>>,
    /// The size and the node of each free whose memory no later node has taken.
    spare_memory: Mutex<BTreeSet<(usize, u32)>>,
    /// CUDA allows no node or edge to be removed from a graph that allocates or frees memory.
    has_memory_nodes: AtomicBool,
    conditions: Mutex<Vec<Arc<Condition>>>,
    nodes_made: AtomicU32,
    pub objects: Mutex<References>,
    /// Whether a node or an executable graph owns it, and the program does not.
    is_owned: AtomicBool,
    /// Whether the graph has an executable graph. One that cannot be cloned may have only one at a
    /// time.
    is_instantiated: AtomicBool,
}

pub struct Node {
    pub handle: Handle<Node>,
    pub graph: Handle<Graph>,
    pub id: u32,
    command: Mutex<Command>,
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
            topology: Mutex::default(),
            clones: Mutex::default(),
            spare_memory: Mutex::default(),
            has_memory_nodes: AtomicBool::new(false),
            conditions: Mutex::default(),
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

    /// In the order in which they were created.
    pub fn nodes(&self) -> Vec<Arc<Node>> {
        self.topology.lock().nodes.values().cloned().collect()
    }

    fn id_of(&self, handle: Handle<Node>) -> Result<u32> {
        NODES.get(handle).and_then(|node| valid(node.graph == self.handle).map(|()| node.id))
    }

    /// Fails unless they are different nodes of this graph.
    fn ids(&self, dependencies: &[Dependency]) -> Result<Vec<(u32, EdgeData)>> {
        let mut seen = FxHashSet::default();
        let id = |&(node, data): &Dependency| {
            self.id_of(node).and_then(|id| valid(seen.insert(id)).map(|()| (id, data)))
        };
        dependencies.iter().map(id).collect()
    }

    pub fn check_dependencies(&self, dependencies: &[Dependency]) -> Result {
        self.ids(dependencies).map(drop)
    }

    pub fn add(&self, command: Command, dependencies: &[Dependency]) -> Result<Arc<Node>> {
        let sources = self.ids(dependencies)?;
        let freed = match &command {
            Command::Free(memory) => {
                memory.admit_free_node(self.id)?.then_some(memory.allocation.size)
            }
            _ => None,
        };
        let holds_memory = command.graphs().iter().any(|it| it.has_memory_nodes.load(Relaxed));
        self.has_memory_nodes.fetch_or(
            holds_memory || matches!(command, Command::Allocate(..) | Command::Free(_)),
            Relaxed,
        );
        let node = self.new_node(self.nodes_made.fetch_add(1, Relaxed), command);
        self.spare_memory.lock().extend(freed.map(|size| (size, node.id)));
        let mut topology = self.topology.lock();
        topology.nodes.insert(node.id, Arc::clone(&node));
        sources.into_iter().for_each(|(from, data)| _ = topology.connect(from, node.id, data));
        Ok(node)
    }

    fn new_node(&self, id: u32, command: Command) -> Arc<Node> {
        let (command, tuning, is_enabled) =
            (Mutex::new(command), Mutex::default(), AtomicBool::new(true));
        NODES.insert(|handle| Node { handle, graph: self.handle, id, command, tuning, is_enabled })
    }

    pub fn remove(&self, node: &Node) -> Result {
        valid(!self.has_memory_nodes.load(Relaxed))?;
        NODES.remove(node.handle).map(|_| self.topology.lock().remove(node.id))
    }

    /// Each edge, as its target and what that depends on.
    pub fn edges(&self) -> Vec<(Handle<Node>, Dependency)> {
        self.topology.lock().edges()
    }

    pub fn dependencies(&self, node: &Node) -> Vec<Dependency> {
        let topology = self.topology.lock();
        topology.by_handle(topology.sources(node.id))
    }

    pub fn dependents(&self, node: &Node) -> Vec<Dependency> {
        let topology = self.topology.lock();
        topology.by_handle(topology.targets(node.id))
    }

    pub fn connect(&self, to: Handle<Node>, (from, data): Dependency) -> Result {
        let (from, to) = (self.id_of(from)?, self.id_of(to)?);
        valid(from != to && self.topology.lock().connect(from, to, data))
    }

    pub fn disconnect(&self, to: Handle<Node>, (from, data): Dependency) -> Result {
        let (from, to, mut topology) = (self.id_of(from)?, self.id_of(to)?, self.topology.lock());
        valid(!self.has_memory_nodes.load(Relaxed) && topology.edge(from, to) == Some(data))
            .map(|()| topology.disconnect(from, to))
    }

    pub fn with_ancestors(&self, nodes: &[Handle<Node>]) -> FxHashSet<Handle<Node>> {
        let ids = nodes.iter().filter_map(|&it| self.id_of(it).ok());
        self.topology.lock().with_ancestors(ids).map(|it| it.handle).collect()
    }

    /// Whether it has memory or conditional nodes, of which CUDA makes no clone.
    fn is_unique(&self) -> bool {
        self.nodes().iter().any(|node| match node.command() {
            Command::Child(child) => child.is_unique(),
            command => matches!(
                command,
                Command::Allocate(..) | Command::Free(_) | Command::Conditional(_)
            ),
        })
    }

    pub fn duplicate(&self) -> Result<Arc<Self>> {
        require(!self.is_unique(), CUDA_ERROR_NOT_SUPPORTED).and_then(|()| self.copy())
    }

    fn copy(&self) -> Result<Arc<Self>> {
        let (clone, topology) = (Self::new(), self.topology.lock());
        let (mut nodes, mut clones) = (BTreeMap::new(), FxHashMap::default());
        for node in topology.nodes.values() {
            let mut copy_inner = |inner: &Arc<OwnedGraph>| {
                let copy = inner.copy()?;
                clones.extend(copy.clones.lock().iter());
                OwnedGraph::new(copy).map(Arc::new)
            };
            let command = match node.command() {
                Command::Child(child) => Command::Child(copy_inner(&child)?),
                Command::Conditional(it) => {
                    let bodies = it.bodies.iter().map(copy_inner).collect::<Result<_>>()?;
                    Command::Conditional(Conditional::of(it.condition, it.kind, bodies))
                }
                command => command,
            };
            let copy = clone.new_node(node.id, command);
            *copy.tuning.lock() = node.tuning.lock().clone();
            clones.insert(node.handle, copy.handle);
            nodes.insert(node.id, copy);
        }
        (*clone.topology.lock(), *clone.clones.lock()) = (topology.with_nodes(nodes), clones);
        clone.nodes_made.store(self.nodes_made.load(Relaxed), Relaxed);
        clone.take_holdings(self);
        Ok(clone)
    }

    /// Replaces its user objects and its conditions by another graph's.
    fn take_holdings(&self, other: &Self) {
        let (objects, conditions) = (other.objects.lock().clone(), other.conditions.lock().clone());
        (*self.objects.lock(), *self.conditions.lock()) = (objects, conditions);
    }

    /// The clone of a node, in this graph or in those inside it.
    pub fn clone_of(&self, original: Handle<Node>) -> Result<Arc<Node>> {
        NODES.get(self.clones.lock().get(&original).copied().unwrap_or_default())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.topology.get_mut().nodes.values().for_each(|node| drop(NODES.remove(node.handle)));
    }
}

/// Makes every node let go of a context's objects. A graph that has such a node cannot be launched again.
pub(super) fn free_all_of(context: &Context) {
    for node in NODES.all() {
        let mut command = node.command.lock();
        if command.context() == Some(context.handle) {
            let kind = command.kind();
            // The old command is dropped outside the lock.
            let _lost = mem::replace(&mut *command, Command::Lost(kind));
            drop(command);
        }
    }
    EXECUTABLES.all().iter().for_each(|it| it.forget_plan());
}

impl Node {
    pub fn command(&self) -> Command {
        self.command.lock().clone()
    }

    fn is_enabled(&self) -> bool {
        self.is_enabled.load(Relaxed)
    }

    /// Replaces the node's parameters. A kernel stays cooperative or not, since that is an
    /// attribute.
    pub fn set_command(&self, mut command: Command) -> Result {
        let old = self.command();
        valid(
            old.kind() == command.kind()
                && !matches!(
                    old,
                    Command::Allocate(..) | Command::Free(_) | Command::Conditional(_)
                ),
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
