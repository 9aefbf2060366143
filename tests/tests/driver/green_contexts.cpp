// Device resources, and the green contexts that are made of them.

#include "held.h"

const auto SM = CU_DEV_RESOURCE_TYPE_SM;

CUgreenCtx green_of(std::vector<CUdevResource> parts) {
  auto descriptor = GET(CUdevResourceDesc, cuDevResourceGenerateDesc(&it, parts.data(), parts.size()));
  return GET(CUgreenCtx, cuGreenCtxCreate(&it, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM));
}

std::vector<CUdevResource> smallest_groups() {
  auto all = GET(CUdevResource, cuDeviceGetDevResource(0, &it, SM));
  EXPECT(all.sm.smCount == GET(int, cuDeviceGetAttribute(&it, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0)));
  auto count = GET(unsigned, cuDevSmResourceSplitByCount(nullptr, &it, &all, nullptr, 0, 1));
  std::vector<CUdevResource> groups(count);
  CUdevResource rest;
  OK(cuDevSmResourceSplitByCount(groups.data(), &count, &all, &rest, 0, 1));
  EXPECT(count == groups.size() && count * groups[0].sm.smCount + rest.sm.smCount == all.sm.smCount);
  return groups;
}

void splitting() {
  auto all = GET(CUdevResource, cuCtxGetDevResource(context, &it, SM));
  auto groups = smallest_groups();
  unsigned count = 1;
  CUdevResource group, rest;
  FAILS(INVALID_VALUE, cuDevSmResourceSplitByCount(&group, &count, &all, nullptr, 0, all.sm.smCount + 1));
  CU_DEV_SM_RESOURCE_GROUP_PARAMS wish{all.sm.minSmPartitionSize};
  OK(cuDevSmResourceSplit(&group, 1, &all, &rest, 0, &wish));
  EXPECT(group.sm.smCount == wish.smCount && rest.sm.smCount == all.sm.smCount - wish.smCount);
  CUdevResourceDesc descriptor;
  CUdevResource twice[] = {groups[0], groups[0]};
  FAILS(INVALID_RESOURCE_CONFIGURATION, cuDevResourceGenerateDesc(&descriptor, twice, 2));
  CUgreenCtx joined = green_of(groups);
  EXPECT(GET(CUdevResource, cuGreenCtxGetDevResource(joined, &it, SM)).sm.smCount == groups.size() * groups[0].sm.smCount);
  OK(cuGreenCtxDestroy(joined));
}

void work_in_green_contexts() {
  auto groups = smallest_groups();
  CUgreenCtx first = green_of({groups.front()}), last = green_of({groups.back()});
  EXPECT(GET(unsigned long long, cuGreenCtxGetId(first, &it)) != GET(unsigned long long, cuGreenCtxGetId(last, &it)));
  auto stream = GET(CUstream, cuGreenCtxStreamCreate(&it, first, CU_STREAM_NON_BLOCKING, 0));
  EXPECT(GET(CUgreenCtx, cuStreamGetGreenCtx(stream, &it)) == first);
  EXPECT(GET(CUdevResource, cuStreamGetDevResource(stream, &it, SM)).sm.smCount == groups[0].sm.smCount);

  // They share the primary context's functions, memory and events, but each waits only for its own work.
  CUdeviceptr word = upload({0});
  CUevent event = new_event();
  Held held(stream);
  OK(launch(stream, word, 2));
  OK(cuCtxSetCurrent(GET(CUcontext, cuCtxFromGreenCtx(&it, last))));
  OK(launch(nullptr, word, 1));
  EXPECT(download(word)[0] == 1);
  OK(cuGreenCtxRecordEvent(first, event));
  OK(cuGreenCtxWaitEvent(last, event));
  OK(launch(nullptr, word, 3));
  held.let_go();
  OK(cuCtxSetCurrent(context));
  EXPECT(download(word)[0] == 123);

  OK(cuGreenCtxDestroy(first));
  FAILS(STREAM_DETACHED, launch(stream, word, 4));
  OK(cuStreamDestroy(stream));
  OK(cuGreenCtxDestroy(last));
  OK(launch(nullptr, word, 5));
  EXPECT(download(word)[0] == 1235);
}

// All future work of a context waits for the event, and a primary context's wait holds its green contexts too.
void a_new_stream_obeys_an_earlier_wait_of_its_context() {
  auto groups = smallest_groups();
  CUgreenCtx first = green_of({groups.front()}), last = green_of({groups.back()});
  for (CUcontext waiting : {GET(CUcontext, cuCtxFromGreenCtx(&it, last)), context}) {
    CUdeviceptr word = upload({0});
    CUevent event = new_event();
    auto early = GET(CUstream, cuGreenCtxStreamCreate(&it, first, CU_STREAM_NON_BLOCKING, 0));
    Held held(early);
    OK(launch(early, word, 1));
    OK(cuEventRecord(event, early));
    OK(cuCtxWaitEvent(waiting, event));
    auto late = GET(CUstream, cuGreenCtxStreamCreate(&it, last, CU_STREAM_NON_BLOCKING, 0));
    OK(launch(late, word, 2));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    FAILS(NOT_READY, cuStreamQuery(late));
    held.let_go();
    EXPECT(download(word)[0] == 12);
    OK(cuStreamDestroy(early));
    OK(cuStreamDestroy(late));
  }
  OK(cuGreenCtxDestroy(first));
  OK(cuGreenCtxDestroy(last));
}

int main() { return run({splitting, work_in_green_contexts, a_new_stream_obeys_an_earlier_wait_of_its_context}); }
