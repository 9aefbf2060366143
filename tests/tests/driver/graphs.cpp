// Graphs that are built node by node.

#include "graphs.h"

void shape() {
  CUdeviceptr word = upload({0});
  CUgraph graph = new_graph();
  CUgraphNode last = Append(word, 3).add(graph), first = Append(word, 1).add(graph);
  CUgraphNode middle = Append(word, 2).add(graph, {first}), spare = GET(CUgraphNode, cuGraphAddEmptyNode(&it, graph, &middle, 1));
  OK(cuGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  FAILS(INVALID_VALUE, cuGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  EXPECT(outcome(instantiate(graph), word) == 123 && type_of(spare) == CU_GRAPH_NODE_TYPE_EMPTY);
  OK(cuGraphDestroyNode(spare));
  EXPECT(nodes_of(graph) == Nodes{last, first, middle});
  EXPECT(list([&](CUgraphNode *to, size_t *count) { return cuGraphGetRootNodes(graph, to, count); }) == Nodes{first});
  EXPECT(list([&](CUgraphNode *to, size_t *count) { return cuGraphNodeGetDependencies(last, to, nullptr, count); }) == Nodes{middle});
  EXPECT(list([&](CUgraphNode *to, size_t *count) { return cuGraphNodeGetDependentNodes(middle, to, nullptr, count); }) == Nodes{last});
  EXPECT(list([&](CUgraphNode *to, size_t *count) { return older("cuGraphNodeGetDependencies", 10000, middle, to, count); }) == Nodes{first});
  CUgraphNode from[3], to[3];
  size_t count = 3;
  OK(cuGraphGetEdges(graph, from, to, nullptr, &count));
  int upper = from[0] != first;
  EXPECT(count == 2 && to[upper] == middle && from[!upper] == middle && to[!upper] == last && !from[2] && !to[2]);

  unsigned id = GET(unsigned, cuGraphGetId(graph, &it)), local = GET(unsigned, cuGraphNodeGetLocalId(first, &it));
  EXPECT(local != GET(unsigned, cuGraphNodeGetLocalId(last, &it)) && GET(CUgraph, cuGraphNodeGetContainingGraph(first, &it)) == graph);
  EXPECT(GET(unsigned long long, cuGraphNodeGetToolsId(first, &it)) != GET(unsigned long long, cuGraphNodeGetToolsId(last, &it)));
  EXPECT(GET(unsigned, cuGraphExecGetId(instantiate(graph), &it)) != id);
  auto [file, name] = temporary_file();
  char text[4096]{};
  OK(cuGraphDebugDotPrint(graph, name.c_str(), 0));
  EXPECT(fread(text, 1, sizeof text - 1, file) && strstr(text, "digraph") && strstr(text, "append") && strstr(text, "->"));

  CUgraph clone = GET(CUgraph, cuGraphClone(&it, graph));
  OK(cuGraphKernelNodeSetParams(GET(CUgraphNode, cuGraphNodeFindInClone(&it, middle, clone)), Append(word, 9)));
  EXPECT(outcome(instantiate(clone), word) == 193 && outcome(instantiate(graph), word) == 123);
  CUgraphExec executable;
  OK(cuGraphAddDependencies(graph, &last, &first, nullptr, 1));
  FAILS(INVALID_VALUE, cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphRemoveDependencies(graph, &middle, &last, nullptr, 1));
  OK(older("cuGraphInstantiate", 11000, &executable, graph, from, text, sizeof text));
  OK(cuGraphDestroy(graph));
  OK(cuGraphUpload(executable, nullptr));
  EXPECT(outcome(executable, word) == 312);
  OK(cuGraphExecDestroy(executable));
}

void kernels() {
  CUdeviceptr words = upload(Words(1024));
  CUgraph graph = new_graph();
  CUgraphNode node = Append(words, 1).add(graph), other = Append(words, 2).add(graph, {node});
  auto read = GET(CUDA_KERNEL_NODE_PARAMS, cuGraphKernelNodeGetParams(other, &it));
  EXPECT(read.func == append && *static_cast<unsigned *>(read.kernelParams[1]) == 2);
  CUkernelNodeAttrValue value{};
  value.cooperative = 1;
  OK(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
  OK(cuGraphKernelNodeCopyAttributes(other, node));
  EXPECT(GET(CUkernelNodeAttrValue, cuGraphKernelNodeGetAttribute(other, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &it)).cooperative);

  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH};
  auto executable = GET(CUgraphExec, cuGraphInstantiateWithParams(&it, graph, &parameters));
  EXPECT(parameters.result_out == CUDA_GRAPH_INSTANTIATE_SUCCESS && GET(cuuint64_t, cuGraphExecGetFlags(executable, &it)) == parameters.flags);
  // A larger block needs other code.
  Append wide(words, 7);
  wide.parameters.blockDimX = 1024;
  OK(cuGraphExecKernelNodeSetParams(executable, other, wide));
  EXPECT(outcome(executable, words) == 17 && download(words + 4 * 1023)[0] == 7);
  OK(cuGraphNodeSetEnabled(executable, node, 0));
  EXPECT(!GET(unsigned, cuGraphNodeGetEnabled(executable, node, &it)) && outcome(executable, words) == 7);
  OK(cuGraphNodeSetEnabled(executable, node, 1));

  CUgraphExecUpdateResultInfo info;
  OK(cuGraphKernelNodeSetParams(node, Append(words, 5)));
  OK(cuGraphExecUpdate(executable, graph, &info));
  EXPECT(info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS && outcome(executable, words) == 52);
  CUgraph changed = new_graph();
  node = GET(CUgraphNode, cuGraphAddEmptyNode(&it, changed, nullptr, 0));
  FAILS(GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(executable, changed, &info));
  EXPECT(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  Append(words, 2).add(changed, {node});
  FAILS(GRAPH_EXEC_UPDATE_FAILURE, older("cuGraphExecUpdate", 10020, executable, changed, &info.errorNode, &info.result));
  EXPECT(info.result == CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED && info.errorNode == node && outcome(executable, words) == 52);
}

// A fill, a copy of that to the host, and a function that reads the copy.
void transfers() {
  static unsigned *pinned = static_cast<unsigned *>(GET(void *, cuMemAllocHost(&it, 4)));
  CUdeviceptr words = upload(Words(3));
  unsigned seen[3]{};
  CUgraph graph = new_graph();
  CUDA_MEMSET_NODE_PARAMS fill{words, 0, 5, 4, 1, 1};
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = words, copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = pinned;
  copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
  CUDA_HOST_NODE_PARAMS host{[](void *seen) { *static_cast<unsigned *>(seen) = *pinned; }, seen};
  auto filling = GET(CUgraphNode, cuGraphAddMemsetNode(&it, graph, nullptr, 0, &fill, context));
  auto copying = GET(CUgraphNode, cuGraphAddMemcpyNode(&it, graph, &filling, 1, &copy, context));
  auto reading = GET(CUgraphNode, cuGraphAddHostNode(&it, graph, &copying, 1, &host));
  outcome(instantiate(graph), words);

  fill.dst = copy.srcDevice = words + 4, fill.value = 6, host.userData = seen + 1;
  OK(cuGraphMemsetNodeSetParams(filling, &fill));
  OK(cuGraphMemcpyNodeSetParams(copying, &copy));
  OK(cuGraphHostNodeSetParams(reading, &host));
  FAILS(INVALID_VALUE, cuGraphHostNodeSetParams(copying, &host));
  EXPECT(GET(CUDA_MEMSET_NODE_PARAMS, cuGraphMemsetNodeGetParams(filling, &it)).value == 6);
  EXPECT(GET(CUDA_MEMCPY3D, cuGraphMemcpyNodeGetParams(copying, &it)).dstHost == pinned);
  EXPECT(GET(CUDA_HOST_NODE_PARAMS, cuGraphHostNodeGetParams(reading, &it)).userData == seen + 1);
  CUgraphExec executable = instantiate(graph);
  outcome(executable, words);

  fill.dst = copy.srcDevice = words + 8, fill.value = 7, host.userData = seen + 2;
  OK(cuGraphExecMemsetNodeSetParams(executable, filling, &fill, context));
  OK(cuGraphExecMemcpyNodeSetParams(executable, copying, &copy, context));
  OK(cuGraphExecHostNodeSetParams(executable, reading, &host));
  outcome(executable, words);
  EXPECT(seen[0] == 5 && seen[1] == 6 && seen[2] == 7);
}

void any_kind() {
  CUdeviceptr word = upload({0});
  CUgraph graph = new_graph();
  CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_MEMSET};
  parameters.memset = {word, 0, 1, 4, 1, 1, context};
  auto node = GET(CUgraphNode, cuGraphAddNode(&it, graph, nullptr, nullptr, 0, &parameters));
  parameters.memset.value = 2;
  OK(cuGraphNodeSetParams(node, &parameters));
  CUgraphNodeParams read{};
  OK(cuGraphNodeGetParams(node, &read));
  CUgraphExec executable = instantiate(graph);
  EXPECT(read.type == parameters.type && read.memset.value == 2 && outcome(executable, word) == 2);
  parameters.memset.value = 3;
  OK(cuGraphExecNodeSetParams(executable, node, &parameters));
  EXPECT(outcome(executable, word) == 3);
}

void children() {
  CUdeviceptr word = upload({0});
  CUgraph outer = new_graph(), inner = new_graph();
  CUgraphNode first = Append(word, 1).add(outer), inside = Append(word, 2).add(inner);
  auto child = GET(CUgraphNode, cuGraphAddChildGraphNode(&it, outer, &first, 1, inner));
  Append(word, 4).add(outer, {child});
  OK(cuGraphKernelNodeSetParams(inside, Append(word, 9)));
  CUgraphExec executable = instantiate(outer);
  EXPECT(outcome(executable, word) == 124);
  OK(cuGraphExecChildGraphNodeSetParams(executable, child, inner));
  EXPECT(outcome(executable, word) == 194);
  auto embedded = GET(CUgraph, cuGraphChildGraphNodeGetGraph(child, &it));
  Append(word, 3).add(embedded, nodes_of(embedded));
  EXPECT(outcome(instantiate(outer), word) == 1234);
}

void events() {
  CUstream slow = new_stream(), own = new_stream();
  CUevent idle = new_event(), late = new_event(), done = new_event();
  CUdeviceptr word = upload({0});
  CUgraph graph = new_graph();
  auto wait = GET(CUgraphNode, cuGraphAddEventWaitNode(&it, graph, nullptr, 0, late));
  CUgraphNode kernel = Append(word, 2).add(graph, {wait});
  auto record = GET(CUgraphNode, cuGraphAddEventRecordNode(&it, graph, &kernel, 1, done));
  OK(cuGraphEventWaitNodeSetEvent(wait, idle));
  OK(cuGraphEventRecordNodeSetEvent(record, idle));
  EXPECT(GET(CUevent, cuGraphEventWaitNodeGetEvent(wait, &it)) == idle && GET(CUevent, cuGraphEventRecordNodeGetEvent(record, &it)) == idle);
  CUgraphExec executable = instantiate(graph);
  OK(cuGraphExecEventWaitNodeSetEvent(executable, wait, late));
  OK(cuGraphExecEventRecordNodeSetEvent(executable, record, done));
  Gate gate(slow);
  OK(launch(slow, word, 1));
  OK(cuEventRecord(late, slow));
  OK(cuGraphLaunch(executable, own));
  FAILS(NOT_READY, cuEventQuery(done));
  gate.open();
  EXPECT(download(word)[0] == 12);
}

void values() {
  CUdeviceptr word = upload({0});
  CUgraph graph = new_graph();
  CUstreamBatchMemOpParams write{};
  write.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, word, {1}};
  CUDA_BATCH_MEM_OP_NODE_PARAMS batch{context, 1, &write};
  auto node = GET(CUgraphNode, cuGraphAddBatchMemOpNode(&it, graph, nullptr, 0, &batch));
  write.writeValue.value = 2;
  OK(cuGraphBatchMemOpNodeSetParams(node, &batch));
  write.writeValue.value = 3;
  CUgraphExec executable = instantiate(graph);
  EXPECT(GET(CUDA_BATCH_MEM_OP_NODE_PARAMS, cuGraphBatchMemOpNodeGetParams(node, &it)).paramArray->writeValue.value == 2 && outcome(executable, word) == 2);
  OK(cuGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
  EXPECT(outcome(executable, word) == 3);
}

void memory() {
  auto bytes = [](CUgraphMem_attribute which) { return GET(cuuint64_t, cuDeviceGetGraphMemAttribute(0, which, &it)); };
  CUgraph maker = new_graph(), freer = new_graph();
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, on_device(0)}, nullptr, 0, 4096};
  auto node = GET(CUgraphNode, cuGraphAddMemAllocNode(&it, maker, nullptr, 0, &allocation));
  CUdeviceptr word = allocation.dptr;
  CUDA_MEMSET_NODE_PARAMS fill{word, 0, 5, 4, 1, 1};
  GET(CUgraphNode, cuGraphAddMemsetNode(&it, maker, &node, 1, &fill, context));
  auto freeing = GET(CUgraphNode, cuGraphAddMemFreeNode(&it, freer, nullptr, 0, word));
  EXPECT(GET(CUDA_MEM_ALLOC_NODE_PARAMS, cuGraphMemAllocNodeGetParams(node, &it)).dptr == GET(CUdeviceptr, cuGraphMemFreeNodeGetParams(freeing, &it)));
  CUgraphExec making = instantiate(maker), ending = instantiate(freer);
  OK(cuGraphLaunch(making, nullptr));
  FAILS(INVALID_VALUE, cuGraphLaunch(making, nullptr));
  OK(cuGraphLaunch(ending, nullptr));
  OK(cuGraphLaunch(making, nullptr));
  for (CUgraphExec executable : {making, ending}) OK(cuGraphExecDestroy(executable));
  for (CUgraph graph : {maker, freer}) OK(cuGraphDestroy(graph));
  EXPECT(download(word)[0] == 5 && bytes(CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT) >= 4096);
  OK(cuMemFree(word));
  OK(cuDeviceGraphMemTrim(0));
  EXPECT(!bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) && bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH));
  cuuint64_t zero = 0;
  OK(cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, &zero));
  EXPECT(!bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH));
}

void user_objects() {
  static std::atomic<int> destroyed;
  auto object = GET(CUuserObject, cuUserObjectCreate(&it, nullptr, [](void *) { destroyed++; }, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  CUgraph graph = new_graph();
  CUstream stream = new_stream();
  Append(upload({0}), 1).add(graph);
  OK(cuUserObjectRetain(object, 2));
  OK(cuGraphRetainUserObject(graph, object, 2, CU_GRAPH_USER_OBJECT_MOVE));
  OK(cuUserObjectRelease(object, 1));
  OK(cuGraphReleaseUserObject(graph, object, 1));
  CUgraphExec executable = instantiate(graph);
  Gate gate(stream);
  OK(cuGraphLaunch(executable, stream));
  OK(cuGraphExecDestroy(executable));
  OK(cuGraphDestroy(graph));
  EXPECT(destroyed == 0);
  gate.open();
  while (destroyed == 0) std::this_thread::yield();
  EXPECT(destroyed == 1);
}

int main() { return run({shape, kernels, transfers, any_kind, children, events, values, memory, user_objects}); }
