// Streams and events.

#include "common.h"

void properties() {
  int lowest, highest;
  OK(cuCtxGetStreamPriorityRange(&lowest, &highest));
  CUstream urgent = GET(CUstream, cuStreamCreateWithPriority(&it, CU_STREAM_NON_BLOCKING, highest - 10)), plain = new_stream(0);
  EXPECT(highest < lowest && GET(int, cuStreamGetPriority(urgent, &it)) == highest);
  EXPECT(GET(unsigned, cuStreamGetFlags(urgent, &it)) == CU_STREAM_NON_BLOCKING);
  EXPECT(GET(unsigned long long, cuStreamGetId(urgent, &it)) != GET(unsigned long long, cuStreamGetId(plain, &it)));
  EXPECT(GET(CUcontext, cuStreamGetCtx(urgent, &it)) == context && GET(CUdevice, cuStreamGetDevice(urgent, &it)) == 0);
  EXPECT(!GET(CUgreenCtx, cuStreamGetGreenCtx(urgent, &it)));
  CUstreamAttrValue value{};
  value.syncPolicy = CU_SYNC_POLICY_YIELD;
  OK(cuStreamSetAttribute(urgent, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
  OK(cuStreamCopyAttributes(plain, urgent));
  EXPECT(GET(CUstreamAttrValue, cuStreamGetAttribute(plain, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &it)).syncPolicy == CU_SYNC_POLICY_YIELD);
  EXPECT(GET(CUstreamAttrValue, cuStreamGetAttribute(urgent, CU_STREAM_ATTRIBUTE_PRIORITY, &it)).priority == highest);
  value.priority = lowest;
  OK(cuStreamSetAttribute(urgent, CU_STREAM_ATTRIBUTE_PRIORITY, &value));
  EXPECT(GET(CUstreamAttrValue, cuStreamGetAttribute(urgent, CU_STREAM_ATTRIBUTE_PRIORITY, &it)).priority == lowest);
  OK(cuStreamDestroy(urgent));
  OK(cuStreamDestroy(plain));
}

void the_legacy_stream_waits_for_blocking_ones() {
  CUstream blocking = new_stream(0);
  CUdeviceptr word = upload({0});
  OK(launch(blocking, word, 1));
  Gate gate(blocking);
  OK(launch(blocking, word, 2));
  OK(launch(CU_STREAM_LEGACY, word, 3));
  OK(launch(CU_STREAM_PER_THREAD, word, 4));
  FAILS(NOT_READY, cuStreamQuery(blocking));
  gate.open();
  EXPECT(download(word)[0] == 1234);
  OK(cuStreamQuery(blocking));
  OK(cuStreamDestroy(blocking));
}

void stream_zero() {
  auto id = [](CUstream stream) { return GET(unsigned long long, cuStreamGetId(stream, &it)); };
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  EXPECT(id(nullptr) == id(CU_STREAM_PER_THREAD));
#else
  EXPECT(id(nullptr) == id(CU_STREAM_LEGACY));
#endif
  auto own = id(CU_STREAM_PER_THREAD);
  std::thread([&] { OK(cuCtxSetCurrent(context)), EXPECT(id(CU_STREAM_PER_THREAD) != own); }).join();
}

void events() {
  CUstream first = new_stream(), second = new_stream();
  CUevent start = new_event(), end = new_event(CU_EVENT_BLOCKING_SYNC), untimed = new_event(CU_EVENT_DISABLE_TIMING);
  CUdeviceptr word = upload({0});
  float milliseconds;
  FAILS(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, start, end));
  OK(cuEventRecord(start, first));
  OK(cuEventSynchronize(start));
  Gate gate(first);
  OK(launch(first, word, 1));
  OK(cuEventRecordWithFlags(end, first, 0));
  OK(cuStreamWaitEvent(second, end, 0));
  OK(launch(second, word, 2));
  FAILS(NOT_READY, cuEventQuery(end));
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  gate.open();
  OK(cuEventRecord(untimed, second));
  OK(cuEventSynchronize(untimed));
  EXPECT(download(word)[0] == 12 && GET(float, cuEventElapsedTime(&it, start, end)) >= 25);
  FAILS(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, start, untimed));
  OK(cuEventDestroy(start));
  OK(cuStreamDestroy(first));
  OK(cuStreamDestroy(second));
}

void callbacks() {
  static CUstream stream = new_stream();
  std::string order;
  OK(cuLaunchHostFunc(stream, [](void *order) { *static_cast<std::string *>(order) += "a"; }, &order));
  OK(cuStreamAddCallback(stream, [](CUstream own, CUresult status, void *order) { *static_cast<std::string *>(order) += own == stream && !status ? "b" : "?"; }, &order, 0));
  OK(cuStreamSynchronize(stream));
  EXPECT(order == "ab");
}

void values() {
  CUstream stream = new_stream();
  auto words = static_cast<volatile cuuint64_t *>(GET(void *, cuMemAllocHost(&it, 16)));
  CUdeviceptr flag = CUdeviceptr(words), done = flag + 8;
  struct { unsigned condition; cuuint64_t value, closed, open; bool is_wide; } cases[] = {
      {CU_STREAM_WAIT_VALUE_GEQ, 0xfffffff0, 0xffffffe0, 1, false}, {CU_STREAM_WAIT_VALUE_GEQ, 1ull << 32, 5, 2ull << 32, true},
      {CU_STREAM_WAIT_VALUE_EQ, 3, 4, 3 | 9ull << 32, false},       {CU_STREAM_WAIT_VALUE_EQ, 3, 3 | 9ull << 32, 3, true},
      {CU_STREAM_WAIT_VALUE_AND, 6, 9, 4, false},                   {CU_STREAM_WAIT_VALUE_NOR, 1, 0xfffffffe, 0xfffffffc, false},
  };
  for (auto [condition, value, closed, open, is_wide] : cases) {
    words[0] = closed, words[1] = 0;
    OK(is_wide ? cuStreamWaitValue64(stream, flag, value, condition) : cuStreamWaitValue32(stream, flag, value, condition));
    OK(is_wide ? cuStreamWriteValue64(stream, done, ~0ull, 0) : cuStreamWriteValue32(stream, done, ~0u, 0));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT(words[1] == 0);
    words[0] = open;
    OK(cuStreamSynchronize(stream));
    EXPECT(words[1] == (is_wide ? ~0ull : ~0u));
  }
  CUstreamBatchMemOpParams batch[3]{};
  batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, flag, {7}};
  batch[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, flag, {7}, CU_STREAM_WAIT_VALUE_EQ};
  batch[2].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, done, {8}};
  OK(cuStreamBatchMemOp(stream, 3, batch, 0));
  OK(cuStreamSynchronize(stream));
  EXPECT(words[1] == 8);
}

int main() { return run({properties, the_legacy_stream_waits_for_blocking_ones, stream_zero, events, callbacks, values}); }
