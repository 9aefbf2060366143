// Devices, contexts, and the calls that need neither.

#include "common.h"

// Their header is in another package.
extern "C" CUresult cuProfilerStart(), cuProfilerStop();

int attribute(CUdevice_attribute which) { return GET(int, cuDeviceGetAttribute(&it, which, 0)); }
CUcontext current() { return GET(CUcontext, cuCtxGetCurrent(&it)); }

void general() {
  EXPECT(GET(int, cuDriverGetVersion(&it)) >= 13000);
  EXPECT(GET(const char *, cuGetErrorName(CUDA_ERROR_NOT_READY, &it)) == std::string("CUDA_ERROR_NOT_READY"));
  EXPECT(strlen(GET(const char *, cuGetErrorString(CUDA_ERROR_NOT_READY, &it))) > 5);
  const char *text = "";
  FAILS(INVALID_VALUE, cuGetErrorName(CUresult(123456), &text));
  EXPECT(!text);
  const void *table;
  CUuuid nothing{};
  EXPECT(cuGetExportTable(&table, &nothing) != CUDA_SUCCESS);
  // The table through which NVIDIA's runtime loads its fatbins. It starts with its size in bytes.
  CUuuid runtime;
  memcpy(&runtime, "\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9", sizeof runtime);
  EXPECT(*static_cast<const size_t *>(GET(const void *, cuGetExportTable(&it, &runtime))) >= 13 * sizeof(void *));
  OK(cuProfilerStart());
  OK(cuProfilerStop());
}

void devices() {
  int count = GET(int, cuDeviceGetCount(&it));
  CUdevice device;
  FAILS(INVALID_DEVICE, cuDeviceGet(&device, count));
  EXPECT(GET(CUdevice, cuDeviceGet(&it, count - 1)) == count - 1);
  char name[4], address[16];
  OK(cuDeviceGetName(name, sizeof name, 0));
  EXPECT(strlen(name) == 3);
  OK(cuDeviceGetPCIBusId(address, sizeof address, count - 1));
  EXPECT(GET(CUdevice, cuDeviceGetByPCIBusId(&it, address)) == count - 1);
  CUuuid uuid = GET(CUuuid, cuDeviceGetUuid(&it, 0)), zero{};
  EXPECT(memcmp(&uuid, &zero, sizeof uuid));
  size_t free, total;
  OK(cuMemGetInfo(&free, &total));
  EXPECT(free <= total && total == GET(size_t, cuDeviceTotalMem(&it, 0)));
  int major, minor;
  OK(cuDeviceComputeCapability(&major, &minor, 0));
  EXPECT(major == attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  auto properties = GET(CUdevprop, cuDeviceGetProperties(&it, 0));
  EXPECT(properties.SIMDWidth == 32 && properties.maxThreadsDim[2] == 64 && properties.maxGridSize[1] == 65535);
  int answer;
  FAILS(INVALID_DEVICE, cuDeviceGetExecAffinitySupport(&answer, CU_EXEC_AFFINITY_TYPE_SM_COUNT, count));
  EXPECT(!GET(int, cuDeviceGetExecAffinitySupport(&it, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0)));
}

void stack() {
  auto first = GET(CUcontext, cuCtxCreate(&it, nullptr, CU_CTX_SCHED_YIELD, 0));
  auto second = GET(CUcontext, older("cuCtxCreate", 3020, &it, 0u, 0));
  EXPECT(current() == second && GET(unsigned long long, cuCtxGetId(first, &it)) != GET(unsigned long long, cuCtxGetId(second, &it)));
  OK(cuCtxDestroy(second));
  EXPECT(current() == first && GET(unsigned, cuCtxGetFlags(&it)) % 8 == CU_CTX_SCHED_YIELD);
  FAILS(INVALID_CONTEXT, cuCtxPushCurrent(second));
  EXPECT(GET(CUcontext, cuCtxPopCurrent(&it)) == first && current() == context);
  OK(cuCtxPushCurrent(first));
  EXPECT(GET(CUcontext, cuCtxAttach(&it, 0)) == first);
  OK(cuCtxDetach(first));
  EXPECT(current() == first && GET(unsigned, cuCtxGetApiVersion(first, &it)) >= 3020);
  OK(cuCtxDetach(first));
  EXPECT(current() == context);

  std::thread([] {
    CUdeviceptr address;
    EXPECT(!current());
    FAILS(INVALID_CONTEXT, cuMemAlloc(&address, 4));
    FAILS(INVALID_CONTEXT, cuCtxPopCurrent(nullptr));
    FAILS(INVALID_CONTEXT, cuCtxResetPersistingL2Cache());
    OK(cuCtxPushCurrent(context));
    OK(cuCtxResetPersistingL2Cache());
    EXPECT(GET(CUdevice, cuCtxGetDevice(&it)) == 0);
    OK(cuCtxPopCurrent(nullptr));
    EXPECT(!current());
  }).join();
}

void options() {
  auto own = GET(CUcontext, cuCtxCreate(&it, nullptr, 0, 0));
  OK(cuCtxSetFlags(CU_CTX_SCHED_SPIN));
  EXPECT(GET(unsigned, cuCtxGetFlags(&it)) % 8 == CU_CTX_SCHED_SPIN);
  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  EXPECT(GET(size_t, cuCtxGetLimit(&it, CU_LIMIT_STACK_SIZE)) == 4096);
  OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  EXPECT(GET(CUfunc_cache, cuCtxGetCacheConfig(&it)) == CU_FUNC_CACHE_PREFER_L1);
  OK(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
  EXPECT(GET(CUsharedconfig, cuCtxGetSharedMemConfig(&it)) == CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
  FAILS(INVALID_HANDLE, launch(nullptr, upload({0}), 1));
  OK(cuCtxDestroy(own));
}

void events_of_a_whole_context() {
  CUstream slow = new_stream(), other = new_stream();
  CUevent all = new_event();
  CUdeviceptr word = upload({0});
  OK(launch(slow, word, 1));
  Gate gate(slow);
  OK(launch(slow, word, 2));
  OK(cuCtxRecordEvent(context, all));
  OK(cuCtxWaitEvent(context, all));
  OK(launch(other, word, 3));
  FAILS(NOT_READY, cuEventQuery(all));
  gate.open();
  EXPECT(download(word)[0] == 123);
  OK(cuEventQuery(all));
}

void logs() {
  static std::string heard;
  auto listener = GET(CUlogsCallbackHandle, cuLogsRegisterCallback([](void *, CUlogLevel, char *text, size_t length) { heard.append(text, length); }, nullptr, &it));
  CUlogIterator position = GET(CUlogIterator, cuLogsCurrent(&it, 0)), start = position;
  CUmodule broken;
  FAILS(INVALID_PTX, cuModuleLoadData(&broken, ".version 8.0\n.target sm_75\n.entry k() { frobnicate; }"));
  OK(cuLogsUnregisterCallback(listener));
  char text[4096];
  size_t size = sizeof text;
  OK(cuLogsDumpToMemory(&position, text, &size, 0));
  EXPECT(size > 0 && size == strlen(text) && strstr(text, heard.c_str()) && !heard.empty() && position != start);
  OK(cuLogsDumpToMemory(&position, text, &(size = sizeof text), 0));
  EXPECT(size == 0);
  auto [file, name] = temporary_file();
  OK(cuLogsDumpToFile(&start, name.c_str(), 0));
  EXPECT(fread(text, 1, sizeof text, file) >= heard.size());
}

// It ends the primary context's life, and so comes last.
void primary() {
  auto is_active = [] { unsigned flags; return GET(int, cuDevicePrimaryCtxGetState(0, &flags, &it)); };
  auto free_bytes = [] { size_t total; return GET(size_t, cuMemGetInfo(&it, &total)); };
  CUstream stream = new_stream();
  CUevent event = new_event();
  CUdeviceptr big = GET(CUdeviceptr, cuMemAlloc(&it, 256 << 20));
  size_t before = free_bytes();
  EXPECT(GET(CUcontext, cuDevicePrimaryCtxRetain(&it, 0)) == context);
  OK(cuDevicePrimaryCtxRelease(0));
  EXPECT(is_active());
  OK(cuDevicePrimaryCtxReset(0));
  EXPECT(!is_active());
  FAILS(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  EXPECT(GET(unsigned, cuCtxGetFlags(&it)) % 8 == CU_CTX_SCHED_BLOCKING_SYNC && free_bytes() >= before + (200 << 20));
  FAILS(INVALID_VALUE, cuMemFree(big));
#ifndef ON_NVIDIA // Its driver follows stale handles.
  FAILS(INVALID_HANDLE, cuStreamQuery(stream));
  FAILS(INVALID_HANDLE, cuEventQuery(event));
  FAILS(INVALID_HANDLE, cuModuleUnload(module));
  FAILS(INVALID_HANDLE, cuStreamQuery(reinterpret_cast<CUstream>(new_event())));
  FAILS(INVALID_VALUE, cuGraphDestroy(reinterpret_cast<CUgraph>(&before)));
#endif
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxRelease(0));
  EXPECT(!is_active());
  FAILS(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(0));
}

int main() {
  CUdevice device;
  FAILS(NOT_INITIALIZED, cuDeviceGet(&device, 0));
  return run({general, devices, stack, options, events_of_a_whole_context, logs, primary});
}
