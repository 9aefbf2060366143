//! The entry points that instantiate, update and launch executable graphs.

use std::ffi::c_char;

use cuda_types::*;

use super::parameters::{Host, child, read};
use crate::{
    api::arguments::{In, InOut, Out},
    base::{Handle, Result, require},
    execution::{
        Command, EVENTS, Event, Stream,
        graph::{EXECUTABLES, Executable, GRAPHS, Graph, Mismatch, Node},
    },
};

type New<'a> = Out<'a, Handle<Executable>>;

macro_rules! with_parameters {
    ($($name:ident: $parameters:ty;)*) => {
        implement! { after_init: $(
            fn $name(graph: Handle<Executable>, node: Handle<Node>, parameters: In<$parameters>) {
                EXECUTABLES.get(graph)?.set_command(node, read(parameters)?)
            }
        )* }
    };
}

with_parameters! {
    cuGraphExecKernelNodeSetParams: CUDA_KERNEL_NODE_PARAMS_v1;
    cuGraphExecKernelNodeSetParams_v2: CUDA_KERNEL_NODE_PARAMS_v2;
    cuGraphExecMemcpyNodeSetParams: CUDA_MEMCPY3D;
    cuGraphExecMemsetNodeSetParams: CUDA_MEMSET_NODE_PARAMS;
    cuGraphExecHostNodeSetParams: Host;
    cuGraphExecBatchMemOpNodeSetParams: CUDA_BATCH_MEM_OP_NODE_PARAMS;
    cuGraphExecNodeSetParams: CUgraphNodeParams;
}

implement! { after_init:
    fn cuGraphInstantiate | cuGraphInstantiate_v2(
        new: New, graph: Handle<Graph>, at_fault: Out<Handle<Node>>, log: Out<c_char>[room], room: usize,
    ) {
        at_fault.set_optional(Handle::NULL);
        // The log is optional.
        let _ = log.set_text("");
        new.make(|| Ok(Executable::new(graph, 0)?.handle))
    }

    fn cuGraphInstantiateWithFlags(new: New, graph: Handle<Graph>, flags: u64) {
        new.make(|| Ok(Executable::new(graph, flags)?.handle))
    }

    fn cuGraphInstantiateWithParams(new: New, graph: Handle<Graph>, parameters: InOut<CUDA_GRAPH_INSTANTIATE_PARAMS>) {
        let mut it = parameters.get()?;
        let result = new.make(|| Ok(Executable::new(graph, it.flags)?.handle));
        it.hErrNode_out = std::ptr::null_mut();
        it.result_out = if result.is_ok() { CUDA_GRAPH_INSTANTIATE_SUCCESS } else { CUDA_GRAPH_INSTANTIATE_ERROR };
        parameters.set(it).and(result)
    }

    fn cuGraphExecDestroy(graph: Handle<Executable>) {
        EXECUTABLES.remove(graph).map(drop)
    }

    fn cuGraphLaunch(graph: Handle<Executable>, stream: Handle<Stream>) {
        EXECUTABLES.get(graph)?.launch(&Self::queue(stream)?)
    }

    // There is nothing to upload, because each kernel was loaded when its node was made.
    fn cuGraphUpload(graph: Handle<Executable>, stream: Handle<Stream>) {
        EXECUTABLES.get(graph).and(Self::queue(stream)?.refuse_capture())
    }

    fn cuGraphExecGetFlags(graph: Handle<Executable>, flags: Out<u64>) {
        flags.set(EXECUTABLES.get(graph)?.flags)
    }

    fn cuGraphExecGetId(graph: Handle<Executable>, id: Out<u32>) {
        id.set(EXECUTABLES.get(graph)?.graph.id)
    }

    fn cuGraphExecChildGraphNodeSetParams(graph: Handle<Executable>, node: Handle<Node>, inner: Handle<Graph>) {
        EXECUTABLES.get(graph)?.set_command(node, child(inner, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE)?)
    }

    fn cuGraphExecEventRecordNodeSetEvent(graph: Handle<Executable>, node: Handle<Node>, event: Handle<Event>) {
        EXECUTABLES.get(graph)?.set_command(node, Command::Record(EVENTS.get(event)?))
    }

    fn cuGraphExecEventWaitNodeSetEvent(graph: Handle<Executable>, node: Handle<Node>, event: Handle<Event>) {
        EXECUTABLES.get(graph)?.set_command(node, Command::Wait(EVENTS.get(event)?))
    }

    fn cuGraphNodeSetEnabled(graph: Handle<Executable>, node: Handle<Node>, is_enabled: u32) {
        EXECUTABLES.get(graph)?.enable(node, is_enabled != 0)
    }

    fn cuGraphNodeGetEnabled(graph: Handle<Executable>, node: Handle<Node>, is_enabled: Out<u32>) {
        is_enabled.set(EXECUTABLES.get(graph)?.is_enabled(node)?.into())
    }

    fn cuGraphExecUpdate(
        graph: Handle<Executable>, from: Handle<Graph>, node: Out<Handle<Node>>, reason: Out<CUgraphExecUpdateResult>,
    ) {
        update(graph, from, |outcome| {
            node.set_optional(outcome.node);
            reason.set_optional(outcome.reason);
        })
    }

    fn cuGraphExecUpdate_v2(graph: Handle<Executable>, from: Handle<Graph>, info: Out<CUgraphExecUpdateResultInfo>) {
        update(graph, from, |Mismatch { reason, node, dependency }| {
            let (node, dependency) = (node.pointer(), dependency.pointer());
            info.set_optional(CUgraphExecUpdateResultInfo { result: reason, errorNode: node, errorFromNode: dependency });
        })
    }
}

fn update(graph: Handle<Executable>, from: Handle<Graph>, report: impl FnOnce(Mismatch)) -> Result {
    let mismatch = EXECUTABLES.get(graph)?.update(&*GRAPHS.get(from)?).err();
    let result = require(mismatch.is_none(), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    let (node, dependency) = Default::default();
    report(mismatch.unwrap_or(Mismatch { reason: CU_GRAPH_EXEC_UPDATE_SUCCESS, node, dependency }));
    result
}
