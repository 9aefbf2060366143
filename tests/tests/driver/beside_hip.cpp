// Asks the HIP under the driver what has happened. Each task prints what it finds.

#include <dlfcn.h>

#include "common.h"

template <class... Arguments> int hip(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen(getenv("CARMINE_HIP_LIBRARY"), RTLD_NOW), name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

// The device to which managed memory was last prefetched, or -1 for the host.
int place(CUdeviceptr address) {
  const int LAST_PREFETCH_LOCATION = 4;
  int device = -9;
  OK(cuCtxSynchronize());
  EXPECT(hip("hipMemRangeGetAttribute", &device, sizeof device, LAST_PREFETCH_LOCATION, address, size_t(4096)) == 0);
  return device;
}

void managed() {
  bool is_concurrent = GET(int, cuDeviceGetAttribute(&it, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0));
  printf("concurrent %d\n", is_concurrent);
  CUdeviceptr used, unused, advised;
  for (auto address : {&used, &unused, &advised}) {
    OK(cuMemAllocManaged(address, 1 << 16, CU_MEM_ATTACH_GLOBAL));
    memset(reinterpret_cast<void *>(*address), 0, 1 << 16);
  }
  OK(cuMemAdvise(advised, 1 << 16, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, {CU_MEM_LOCATION_TYPE_HOST}));
  OK(launch(nullptr, used + 8192, 7));
  OK(launch(nullptr, advised, 8));
  EXPECT(download(used + 8192)[0] == 7 && download(advised)[0] == 8);
  if (!is_concurrent) return;
  EXPECT(place(used) == 0 && place(unused) == -1 && place(advised) == -1);

  // What has gone back to the host comes again.
  OK(cuMemPrefetchAsync(used, 1 << 16, {CU_MEM_LOCATION_TYPE_HOST}, 0, nullptr));
  EXPECT(place(used) == -1);
  OK(launch(nullptr, used, 1));
  EXPECT(place(used) == 0);
}

int main(int, char **arguments) {
  if (arguments[1] == std::string("managed")) return run({managed});
  EXPECT(hip("hipInit", 0u) == 0);
  OK(cuInit(0));
  printf("%d device(s)\n", GET(int, cuDeviceGetCount(&it)));
  return failures;
}
