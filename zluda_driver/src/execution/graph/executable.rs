//! Executable graphs. Each holds a private clone of its graph. A launch puts the nodes on its
//! stream one after another, in an order that respects their dependencies.

use std::sync::{Arc, Weak, atomic::Ordering::Relaxed};

use cuda_types::*;
use parking_lot::Mutex;

use super::{GRAPHS, Graph, Node, OwnedGraph, References};
use crate::{
    base::{Error, Handle, HandleKind, Result, Table, require, valid},
    execution::{Command, Queue},
    hip,
};

pub static EXECUTABLES: Table<Executable> = HandleKind::Executable.table();

pub struct Executable {
    pub handle: Handle<Executable>,
    pub flags: u64,
    pub graph: OwnedGraph,
    source: Weak<Graph>,
    schedule: Vec<Arc<Node>>,
    /// The end of the last launch, which the next must wait for.
    last: Mutex<Option<hip::Event>>,
}

/// Why a graph cannot update an executable graph, with the node and the dependency that differ.
pub struct Mismatch {
    pub reason: CUgraphExecUpdateResult,
    pub node: Handle<Node>,
    pub dependency: Handle<Node>,
}

impl Executable {
    pub fn new(source: Handle<Graph>, flags: u64) -> Result<Arc<Self>> {
        let source = GRAPHS.get(source)?;
        valid(flags < 2 * u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY))?;
        if flags & u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0 {
            return Err(Error::unsupported("launching a graph from the device"));
        }
        let graph = OwnedGraph::new(source.copy()?)?;
        let schedule = graph.schedule().ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let is_second = source.has_memory_nodes() && source.is_instantiated.swap(true, Relaxed);
        require(!is_second, CUDA_ERROR_NOT_SUPPORTED)?;
        let flags = flags & !u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
        let (source, last) = (Arc::downgrade(&source), Mutex::new(None));
        Ok(EXECUTABLES.insert(|handle| Self { handle, flags, graph, source, schedule, last }))
    }

    pub fn launch(&self, queue: &Queue) -> Result {
        queue.refuse_capture()?;
        let mut last = self.last.lock();
        let frees_first =
            self.flags & u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
        let mut objects = vec![self.graph.objects.lock().clone()];
        for node in &self.schedule {
            match &*node.command.lock() {
                Command::Allocate(memory) if frees_first => drop(memory.free()),
                Command::Allocate(memory) => memory.check_free()?,
                Command::Child(child) => objects.push(child.objects.lock().clone()),
                _ => {}
            }
        }

        last.iter().try_for_each(|last| queue.hip().wait(last))?;
        for node in self.schedule.iter().filter(|node| node.is_enabled.load(Relaxed)) {
            queue.run(&node.command())?;
        }
        if !objects.iter().all(References::is_empty) {
            queue.call(move |_| drop(objects))?;
        }
        queue.hip().record_new_event().map(|end| *last = Some(end))
    }

    /// The clone of a node of the original graph.
    fn node(&self, original: Handle<Node>) -> Result<Arc<Node>> {
        let node = self.schedule.iter().find(|it| it.original == original);
        Ok(Arc::clone(node.ok_or(CUDA_ERROR_INVALID_VALUE)?))
    }

    pub fn set_command(&self, original: Handle<Node>, command: Command) -> Result {
        let node = self.node(original)?;
        match (node.command(), &command) {
            (Command::Child(own), Command::Child(new)) => {
                update(&own, new).map_err(|_| CUDA_ERROR_INVALID_VALUE.into())
            }
            (old, _) => {
                valid(!changes_context(&old, &command)).and_then(|()| node.set_command(command))
            }
        }
    }

    fn switchable(&self, original: Handle<Node>) -> Result<Arc<Node>> {
        let node = self.node(original)?;
        valid(matches!(node.command(), Command::Kernel(..) | Command::Transfer(_))).map(|()| node)
    }

    pub fn is_enabled(&self, original: Handle<Node>) -> Result<bool> {
        Ok(self.switchable(original)?.is_enabled.load(Relaxed))
    }

    pub fn enable(&self, original: Handle<Node>, is_enabled: bool) -> Result {
        self.switchable(original).map(|node| node.is_enabled.store(is_enabled, Relaxed))
    }

    /// Takes all parameters from a graph of the same topology. On a mismatch it changes nothing.
    pub fn update(&self, from: &Graph) -> std::result::Result<(), Mismatch> {
        update(&self.graph, from)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        self.source.upgrade().into_iter().for_each(|it| it.is_instantiated.store(false, Relaxed));
    }
}

fn update(own: &Graph, from: &Graph) -> std::result::Result<(), Mismatch> {
    compare(own, from).map(|()| take_over(own, from))
}

fn take_over(own: &Graph, from: &Graph) {
    for (node, new) in own.nodes().iter().zip(from.nodes()) {
        match (node.command(), new.command()) {
            (Command::Child(own), Command::Child(from)) => take_over(&own, &from),
            (_, command) => *node.command.lock() = command,
        }
    }
    let objects = from.objects.lock().clone();
    *own.objects.lock() = objects;
}

/// Nodes are paired in the order in which they were created.
fn compare(own: &Graph, other: &Graph) -> std::result::Result<(), Mismatch> {
    let mismatch = |reason, node, dependency| Err(Mismatch { reason, node, dependency });
    let (nodes, others) = (own.nodes(), other.nodes());
    if nodes.len() != others.len() {
        return mismatch(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, Handle::NULL, Handle::NULL);
    }
    let partners: rustc_hash::FxHashMap<_, _> =
        nodes.iter().zip(&others).map(|(node, other)| (node.handle, other.handle)).collect();
    for (node, other) in nodes.iter().zip(&others) {
        let refuse = |reason| mismatch(reason, other.handle, Handle::NULL);
        let (old, new) = (node.dependencies(), other.dependencies());
        if old.len() != new.len() {
            return refuse(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
        }
        if let Some((_, new)) = old.iter().zip(new).find(|(old, new)| partners[&old.0] != new.0) {
            return mismatch(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, other.handle, new.0);
        }
        match (node.command(), other.command()) {
            (old, new) if old.kind() != new.kind() => {
                refuse(CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED)
            }
            (old, new) if changes_context(&old, &new) => {
                refuse(CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE)
            }
            (Command::Kernel(old, _), Command::Kernel(new, _))
                if old.cooperative != new.cooperative =>
            {
                refuse(CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED)
            }
            (Command::Child(old), Command::Child(new)) => compare(&old, &new),
            _ => Ok(()),
        }?;
    }
    Ok(())
}

fn changes_context(old: &Command, new: &Command) -> bool {
    let (Command::Kernel(_, old), Command::Kernel(_, new)) = (old, new) else { return false };
    old.function().instance.context.handle != new.function().instance.context.handle
}
