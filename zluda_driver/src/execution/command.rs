//! The commands that can be put on a stream. A node of a graph holds one of the same commands.

use std::sync::Arc;

use cuda_types::*;

use super::{Event, Launch, MemoryOperations, graph::OwnedGraph};
use crate::{
    base::Result,
    code::{Call, SavedCall},
    memory::{GraphMemory, Transfer},
};

#[derive(Clone)]
pub enum Command {
    Empty,
    Kernel(Launch, Arc<SavedCall>),
    Transfer(Transfer),
    Host(extern "system" fn(usize), usize),
    Record(Arc<Event>),
    Wait(Arc<Event>),
    MemoryOperations(Arc<MemoryOperations>),
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
    Child(Arc<OwnedGraph>),
}

impl Command {
    pub fn kernel(launch: Launch, call: Call) -> Result<Self> {
        launch.check(call.function())?;
        Ok(Self::Kernel(launch, Arc::new(call.save())))
    }

    pub fn kind(&self) -> CUgraphNodeType {
        match self {
            Self::Empty => CU_GRAPH_NODE_TYPE_EMPTY,
            Self::Kernel(..) => CU_GRAPH_NODE_TYPE_KERNEL,
            Self::Transfer(transfer) if transfer.is_fill() => CU_GRAPH_NODE_TYPE_MEMSET,
            Self::Transfer(_) => CU_GRAPH_NODE_TYPE_MEMCPY,
            Self::Host(..) => CU_GRAPH_NODE_TYPE_HOST,
            Self::Record(_) => CU_GRAPH_NODE_TYPE_EVENT_RECORD,
            Self::Wait(_) => CU_GRAPH_NODE_TYPE_WAIT_EVENT,
            Self::MemoryOperations(_) => CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
            Self::Allocate(_) => CU_GRAPH_NODE_TYPE_MEM_ALLOC,
            Self::Free(_) => CU_GRAPH_NODE_TYPE_MEM_FREE,
            Self::Child(_) => CU_GRAPH_NODE_TYPE_GRAPH,
        }
    }
}
