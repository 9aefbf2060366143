// Two devices. With an argument, it only lists their addresses.

#include "common.h"

CUcontext second;

void access() {
  OK(cuDevicePrimaryCtxRetain(&second, 1));
  OK(cuCtxSetCurrent(second));
  CUdeviceptr remote = upload({4, 5});
  OK(cuCtxSetCurrent(context));
  EXPECT(GET(int, cuPointerGetAttribute(&it, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, remote)) == 1);
  EXPECT(GET(int, cuDeviceCanAccessPeer(&it, 0, 1)) && !GET(int, cuDeviceCanAccessPeer(&it, 0, 0)));
  EXPECT(GET(int, cuDeviceGetP2PAttribute(&it, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1)));

  CUdeviceptr local = upload({0, 0, 0});
  OK(cuMemcpyPeer(local, context, remote, second, 4));
  OK(cuMemcpyPeerAsync(local + 4, context, remote + 4, second, 4, new_stream(0)));
  CUDA_MEMCPY3D_PEER copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = remote, copy.srcContext = second, copy.dstDevice = local, copy.dstContext = context;
  copy.dstXInBytes = 8, copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
  OK(cuMemcpy3DPeer(&copy));
  EXPECT(download(local, 3) == Words{4, 5, 4});
  copy.srcXInBytes = 4;
  OK(cuMemcpy3DPeerAsync(&copy, nullptr));
  EXPECT(download(local + 8)[0] == 5);

  FAILS(PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(second));
  OK(cuCtxEnablePeerAccess(second, 0));
  FAILS(PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(second, 0));
  OK(launch(nullptr, remote, 6));
  EXPECT(download(remote)[0] == 46);
  OK(cuCtxDisablePeerAccess(second));
}

void a_pool_of_the_other_device() {
  auto pool = GET(CUmemoryPool, cuDeviceGetDefaultMemPool(&it, 1));
  CUmemAccessDesc description{on_device(0), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  EXPECT(GET(CUmemAccess_flags, cuMemPoolGetAccess(&it, pool, &description.location)) == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  OK(cuMemPoolSetAccess(pool, &description, 1));
  EXPECT(GET(CUmemAccess_flags, cuMemPoolGetAccess(&it, pool, &description.location)) == description.flags);
  auto word = GET(CUdeviceptr, cuMemAllocFromPoolAsync(&it, 4, pool, nullptr));
  OK(cuMemsetD32(word, 1, 1));
  OK(launch(nullptr, word, 2));
  EXPECT(download(word)[0] == 12 && GET(int, cuPointerGetAttribute(&it, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, word)) == 1);
}

void a_graph_on_both() {
  auto word = GET(CUdeviceptr, cuMemAllocManaged(&it, 4, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemsetD32(word, 0, 1));
  auto graph = GET(CUgraph, cuGraphCreate(&it, 0));
  CUgraphNode last;
  for (unsigned digit = 1; digit <= 3; digit++) {
    CUmodule own;
    OK(cuCtxSetCurrent(digit == 2 ? second : context));
    void *arguments[] = {&word, &digit};
    CUDA_KERNEL_NODE_PARAMS kernel{load_append(&own), 1, 1, 1, 1, 1, 1, 0, arguments};
    OK(cuGraphAddKernelNode(&last, graph, &last, digit > 1, &kernel));
  }
  OK(cuGraphLaunch(GET(CUgraphExec, cuGraphInstantiate(&it, graph, 0)), new_stream()));
  EXPECT(download(word)[0] == 123);
}

// Checking the cooperative kernel asks the second GPU. The branches must still get streams of the first.
void branches_beside_a_cooperative_kernel_of_the_other_device() {
  auto words = GET(CUdeviceptr, cuMemAllocManaged(&it, 12, CU_MEM_ATTACH_GLOBAL));
  OK(cuMemsetD32(words, 0, 3));
  auto graph = GET(CUgraph, cuGraphCreate(&it, 0));
  CUgraphNode last;
  for (unsigned digit = 1; digit <= 3; digit++) {
    CUmodule own;
    OK(cuCtxSetCurrent(digit == 3 ? second : context));
    CUdeviceptr word = words + 4 * (digit - 1);
    void *arguments[] = {&word, &digit};
    CUDA_KERNEL_NODE_PARAMS kernel{load_append(&own), 1, 1, 1, 1, 1, 1, 0, arguments};
    OK(cuGraphAddKernelNode(&last, graph, nullptr, 0, &kernel));
  }
  CUkernelNodeAttrValue value{};
  value.cooperative = 1;
  OK(cuGraphKernelNodeSetAttribute(last, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
  OK(cuCtxSetCurrent(context));
  CUstream stream = new_stream();
  OK(cuGraphLaunch(GET(CUgraphExec, cuGraphInstantiate(&it, graph, 0)), stream));
  OK(cuStreamSynchronize(stream));
  EXPECT(download(words, 3) == Words{1, 2, 3});
}

int main(int count, char **) {
  if (count == 1)
    return run({access, a_pool_of_the_other_device, a_graph_on_both, branches_beside_a_cooperative_kernel_of_the_other_device});
  if (cuInit(0) == CUDA_ERROR_NO_DEVICE) return 0;
  char address[16];
  for (int device = 0; cuDeviceGetPCIBusId(address, sizeof address, device) == CUDA_SUCCESS; device++) puts(address);
  return failures;
}
