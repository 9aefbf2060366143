//! Conditional nodes, and the values that decide them.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use cuda_types::*;
use parking_lot::Mutex;

use super::{Graph, OwnedGraph};
use crate::{
    base::{Handle, Result, valid},
    device::Context,
    hip::{self, Rows, Value},
};

/// More bodies than this are a mistake.
const MAX_BODIES: u32 = 1 << 20;

static CONDITIONS: Mutex<BTreeMap<u64, Weak<Condition>>> = Mutex::new(BTreeMap::new());

/// What a conditional handle stands for. The handle is the value's address, to which a kernel stores.
pub struct Condition {
    pub context: Handle<Context>,
    value: hip::Word,
    /// The value at the start of each launch.
    default: Option<u32>,
    has_node: AtomicBool,
}

#[derive(Clone)]
pub struct Conditional {
    pub condition: Arc<Condition>,
    pub kind: CUgraphConditionalNodeType,
    pub bodies: Vec<Arc<OwnedGraph>>,
    /// The handles of the bodies, which the program reads here.
    pub handles: Arc<[Handle<Graph>]>,
}

impl Condition {
    pub fn create(graph: &Graph, context: &Context, default: Option<u32>) -> Result<u64> {
        let value = context.device.gpu.while_selected(hip::Word::new)?;
        let condition = Arc::new(Self {
            context: context.handle,
            value,
            default,
            has_node: AtomicBool::new(false),
        });
        CONDITIONS.lock().insert(condition.handle(), Arc::downgrade(&condition));
        Ok(graph.conditions.lock().push_mut(condition).handle())
    }

    pub fn handle(&self) -> u64 {
        self.value.address()
    }

    pub(super) fn value(&self) -> u32 {
        self.value.value().load(SeqCst)
    }

    pub(super) fn assign_default(&self, stream: &hip::Stream) -> Result {
        let word = Rows::one(self.handle());
        // SAFETY: the word is freed only after the GPU's work.
        self.default.iter().try_for_each(|&it| unsafe { stream.fill(word, Value::Word(it), 1, 1) })
    }
}

impl Drop for Condition {
    fn drop(&mut self) {
        CONDITIONS.lock().remove(&self.handle());
    }
}

impl Conditional {
    /// A node with `count` empty bodies. A handle serves one node.
    pub fn new(
        handle: u64,
        context: &Context,
        kind: CUgraphConditionalNodeType,
        count: u32,
    ) -> Result<Self> {
        let most = match kind {
            CU_GRAPH_COND_TYPE_IF => 2,
            CU_GRAPH_COND_TYPE_WHILE => 1,
            CU_GRAPH_COND_TYPE_SWITCH => MAX_BODIES,
            _ => 0,
        };
        let condition = CONDITIONS.lock().get(&handle).cloned();
        let condition = condition.and_then(|it| it.upgrade()).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        valid(
            (1..=most).contains(&count)
                && condition.context == context.handle
                && !condition.has_node.swap(true, SeqCst),
        )?;
        let bodies = (0..count).map(|_| OwnedGraph::new(Graph::new()).map(Arc::new));
        Ok(Self::of(condition, kind, bodies.collect::<Result<_>>()?))
    }

    pub(super) fn of(
        condition: Arc<Condition>,
        kind: CUgraphConditionalNodeType,
        bodies: Vec<Arc<OwnedGraph>>,
    ) -> Self {
        Self { condition, kind, handles: bodies.iter().map(|it| it.handle).collect(), bodies }
    }
}
