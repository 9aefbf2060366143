//! Executable graphs. Each holds a private clone of its graph. It plans a launch again only after a change.

use std::sync::{Arc, Weak, atomic::Ordering::Relaxed};

use cuda_types::*;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Condition, Conditional, GRAPHS, Graph, Node, OwnedGraph, References, plan::Plan};
use crate::{
    base::{Error, Handle, HandleKind, Result, Table, require, valid},
    code::Instance,
    device::Context,
    execution::{Command, Queue},
    hip,
    memory::GraphMemory,
};

pub static EXECUTABLES: Table<Executable> = HandleKind::Executable.table();

pub struct Executable {
    pub handle: Handle<Executable>,
    pub flags: u64,
    pub graph: OwnedGraph,
    source: Weak<Graph>,
    planned: Mutex<Option<Arc<(Plan, Contents)>>>,
    /// The context and the end of the last launch, which the next must wait for.
    last: Mutex<Option<(Handle<Context>, hip::Event)>>,
}

/// What a launch must attend to, in a graph and in those inside it.
#[derive(Default)]
struct Contents {
    allocations: Vec<Arc<GraphMemory>>,
    objects: Vec<References>,
    conditions: Vec<Arc<Condition>>,
    modules: FxHashMap<u64, Arc<Instance>>,
    has_conditional: bool,
    has_lost_node: bool,
}

impl Contents {
    fn add(&mut self, graph: &Graph) {
        self.objects.extend(Some(graph.objects.lock().clone()).filter(|it| !it.is_empty()));
        self.conditions.extend(graph.conditions.lock().iter().cloned());
        for command in graph.nodes().iter().map(|it| it.command()) {
            command.graphs().iter().for_each(|inner| self.add(inner));
            match command {
                Command::Allocate(memory, _) => self.allocations.push(memory),
                Command::Kernel(_, call) => {
                    let module = &call.function().instance;
                    self.modules.entry(module.handle.bits()).or_insert_with(|| Arc::clone(module));
                }
                Command::Conditional(_) => self.has_conditional = true,
                Command::Lost(_) => self.has_lost_node = true,
                _ => {}
            }
        }
    }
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
        Plan::new(&graph, false)?;
        let is_second = source.is_unique() && source.is_instantiated.swap(true, Relaxed);
        require(!is_second, CUDA_ERROR_NOT_SUPPORTED)?;
        let flags = flags & !u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
        let (source, (planned, last)) = (Arc::downgrade(&source), Default::default());
        Ok(EXECUTABLES.insert(|handle| Self { handle, flags, graph, source, planned, last }))
    }

    fn plan(&self) -> Result<Arc<(Plan, Contents)>> {
        let mut planned = self.planned.lock();
        if let Some(planned) = &*planned {
            return Ok(Arc::clone(planned));
        }
        let mut contents = Contents::default();
        contents.add(&self.graph);
        require(!contents.has_lost_node, CUDA_ERROR_CONTEXT_IS_DESTROYED)?;
        let new = Arc::new((Plan::new(&self.graph, false)?, contents));
        // The plan of a conditional's body holds the memory that it copies, so keeping it would keep that too.
        *planned = Some(Arc::clone(&new)).filter(|it| !it.1.has_conditional);
        Ok(new)
    }

    pub(super) fn forget_plan(&self) {
        let _outlives_the_lock = self.planned.lock().take();
    }

    pub fn launch(&self, queue: &Queue) -> Result {
        queue.refuse_capture()?;
        let (mut last, planned, stream) = (self.last.lock(), self.plan()?, queue.hip()?);
        let (plan, contents) = &*planned;
        if self.flags & u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0 {
            contents.allocations.iter().for_each(|memory| drop(memory.free()));
        }
        contents.allocations.iter().try_for_each(|memory| memory.check_free())?;

        last.iter().filter(|it| !stream.is_after(&it.1)).try_for_each(|it| stream.wait(&it.1))?;
        let mut modules =
            contents.modules.values().filter(|it| it.context.handle == queue.context().handle);
        modules.try_for_each(|it| it.references.update(&it.context, stream))?;
        contents.conditions.iter().try_for_each(|it| it.assign_default(stream))?;
        plan.run(queue)?;
        if !contents.objects.is_empty() {
            let objects = contents.objects.clone();
            queue.call(move |_| drop(objects))?;
        }
        match &*last {
            Some((context, end)) if *context == queue.context().handle => stream.record(end),
            _ => stream.record_new_event().map(|end| *last = Some((queue.context().handle, end))),
        }?;
        drop(last);
        queue.finish_if_blocking()
    }

    pub fn set_command(&self, original: Handle<Node>, command: Command) -> Result {
        let node = self.graph.clone_of(original)?;
        match (node.command(), &command) {
            (Command::Child(own), Command::Child(new)) => {
                update(&own, new).map_err(|_| CUDA_ERROR_INVALID_VALUE.into())
            }
            (old, _) => {
                valid(!changes_context(&old, &command)).and_then(|()| node.set_command(command))
            }
        }
        .map(|()| self.forget_plan())
    }

    fn switchable(&self, original: Handle<Node>) -> Result<Arc<Node>> {
        let node = self.graph.clone_of(original)?;
        valid(matches!(node.command(), Command::Kernel(..) | Command::Transfer(_))).map(|()| node)
    }

    pub fn is_enabled(&self, original: Handle<Node>) -> Result<bool> {
        Ok(self.switchable(original)?.is_enabled())
    }

    pub fn enable(&self, original: Handle<Node>, is_enabled: bool) -> Result {
        self.switchable(original)?.is_enabled.store(is_enabled, Relaxed);
        self.forget_plan();
        Ok(())
    }

    /// Takes all parameters from a graph of the same topology. On a mismatch it changes nothing.
    pub fn update(&self, from: &Graph) -> std::result::Result<(), Mismatch> {
        update(&self.graph, from).map(|()| self.forget_plan())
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
            (Command::Conditional(own), Command::Conditional(from)) => {
                own.bodies.iter().zip(&from.bodies).for_each(|(own, from)| take_over(own, from));
                *node.command.lock() =
                    Command::Conditional(Conditional { condition: from.condition, ..own });
            }
            (_, command) => *node.command.lock() = command,
        }
    }
    own.take_holdings(from);
}

/// Nodes are paired in the order in which they were created.
fn compare(own: &Graph, from: &Graph) -> std::result::Result<(), Mismatch> {
    let mismatch = |reason, node, dependency| Err(Mismatch { reason, node, dependency });
    let (nodes, others) = (own.nodes(), from.nodes());
    if nodes.len() != others.len() {
        return mismatch(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, Handle::NULL, Handle::NULL);
    }
    let partners: FxHashMap<_, _> =
        nodes.iter().zip(&others).map(|(node, other)| (node.handle, other.handle)).collect();
    for (node, other) in nodes.iter().zip(&others) {
        let refuse = |reason| mismatch(reason, other.handle, Handle::NULL);
        let (old, new) = (own.dependencies(node), from.dependencies(other));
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
            (Command::Conditional(old), Command::Conditional(new))
                if (old.kind, old.bodies.len()) == (new.kind, new.bodies.len()) =>
            {
                old.bodies.iter().zip(&new.bodies).try_for_each(|(old, new)| compare(old, new))
            }
            (Command::Conditional(_) | Command::Lost(_), _) => {
                refuse(CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED)
            }
            _ => Ok(()),
        }?;
    }
    Ok(())
}

fn changes_context(old: &Command, new: &Command) -> bool {
    let (Command::Kernel(_, old), Command::Kernel(_, new)) = (old, new) else { return false };
    old.function().instance.context.handle != new.function().instance.context.handle
}
