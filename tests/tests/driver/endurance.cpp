// The driver under strain, at the end of a process, and out of memory.

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "common.h"

// A context with a module, a stream, and words whose values the host knows.
struct Place {
  CUcontext context;
  bool is_primary;
  CUmodule module;
  CUfunction function;
  CUstream stream;
  std::vector<std::pair<CUdeviceptr, unsigned>> words;
};

Place enter(bool is_primary) {
  Place place{nullptr, is_primary};
  OK(is_primary ? cuDevicePrimaryCtxRetain(&place.context, 0) : cuCtxCreate(&place.context, nullptr, 0, 0));
  OK(cuCtxSetCurrent(place.context));
  place.function = load_append(&place.module);
  place.stream = new_stream();
  return place;
}

void check_and_free_a_word(Place &place) {
  OK(cuStreamSynchronize(place.stream));
  unsigned got = GET(unsigned, cuMemcpyDtoH(&it, place.words.back().first, 4));
  EXPECT(got == place.words.back().second);
  OK(cuMemFree(place.words.back().first));
  place.words.pop_back();
}

void leave(Place &place) {
  if (place.is_primary) {
    while (!place.words.empty()) check_and_free_a_word(place);
    OK(cuStreamDestroy(place.stream));
    OK(cuModuleUnload(place.module));
    OK(cuDevicePrimaryCtxRelease(0));
  } else {
    OK(cuCtxDestroy(place.context));
  }
  EXPECT(cuStreamQuery(place.stream) != CUDA_SUCCESS);
}

void act_at_random(unsigned seed) {
  std::mt19937 random(seed);
  Place place = enter(random() % 2);
  for (int step = 0; step < 200; step++) {
    unsigned action = random() % 16, digit = random() % 10;
    if (action == 0) {
      leave(place);
      place = enter(random() % 2);
    } else if (action < 3) {
      OK(cuStreamSynchronize(place.stream));
      OK(cuModuleUnload(place.module));
      place.function = load_append(&place.module);
    } else if (action < 6 || place.words.empty()) {
      place.words.push_back({GET(CUdeviceptr, cuMemAlloc(&it, 4 << random() % 16)), digit});
      OK(cuMemsetD32Async(place.words.back().first, digit, 1, place.stream));
    } else if (action < 9) {
      check_and_free_a_word(place);
    } else {
      auto &[address, value] = place.words[random() % place.words.size()];
      void *arguments[] = {&address, &digit};
      OK(cuLaunchKernel(place.function, 1, 1, 1, 1, 1, 1, 0, place.stream, arguments, nullptr));
      value = 10 * value + digit;
    }
  }
  leave(place);
}

void many_threads() {
  unsigned seed = atoi(getenv("CARMINE_TEST_SEED") ?: "1");
  std::vector<std::thread> threads;
  for (unsigned index = 0; index < 32; index++) threads.emplace_back(act_at_random, 32 * seed + index);
  for (auto &thread : threads) thread.join();
}

// What the heap has handed out, and how much is mapped apart from it.
std::pair<long, long> memory_in_use() {
  OK(cuCtxSynchronize());
  struct mallinfo2 heap = mallinfo2();
  std::ifstream maps("/proc/self/maps");
  return {heap.uordblks + heap.hblkhd, std::count(std::istreambuf_iterator<char>(maps), {}, '\n')};
}

// Single readings vary by up to a megabyte, with what other threads hold at the moment.
// A leak raises the least of many too.
template <class Round> std::pair<long, long> least_in_use(Round round) {
  auto least = memory_in_use();
  for (int count = 0; count < 100; count++) {
    round();
    auto now = memory_in_use();
    least = {std::min(least.first, now.first), std::min(least.second, now.second)};
  }
  return least;
}

// Expects that repeating `round` does not grow the process, once a tenth as many repeats have filled
// HIP's pools.
template <class Round> void stays_flat(long rounds, long most_bytes_each, Round round) {
  for (long count = 0; count < rounds / 10; count++) round();
  auto before = least_in_use(round);
  for (long count = 0; count < rounds; count++) round();
  auto after = least_in_use(round);
  long bytes = after.first - before.first, mappings = after.second - before.second;
  if (!EXPECT(bytes < rounds * most_bytes_each && mappings < 50)) printf("%ld bytes, %ld mappings\n", bytes, mappings);
}

void launches_and_loads() {
  CUdeviceptr word = upload({0});
  unsigned expected = 0;
  long launches = 0;
  stays_flat(100'000, 8, [&] {
    OK(launch(nullptr, word, 1)), expected = 10 * expected + 1;
    // HIP's pool of commands grows with the longest backlog, which would depend on the machine's load.
    if (++launches % 10 == 0) OK(cuCtxSynchronize());
  });
  EXPECT(download(word)[0] == expected);
  OK(cuModuleUnload(module));
  stays_flat(1000, 200, [&] {
    append = load_append();
    OK(launch(nullptr, word, 2)), expected = 10 * expected + 2;
    EXPECT(download(word)[0] == expected);
    OK(cuModuleUnload(module));
  });
  append = load_append();
}

void exhausted_memory() {
  CUdeviceptr word = upload({4}), address;
  size_t total = GET(size_t, cuDeviceTotalMem(&it, 0));
  for (size_t size : {total + 1, size_t(1) << 62, ~size_t(0)}) {
    FAILS(OUT_OF_MEMORY, cuMemAlloc(&address, size));
    FAILS(OUT_OF_MEMORY, cuMemAllocAsync(&address, size, nullptr));
  }
  std::vector<CUdeviceptr> held;
  for (size_t size = total; size >= 1 << 20; size /= 2) {
    while (cuMemAlloc(&address, size) == CUDA_SUCCESS) held.push_back(address);
  }
  std::string hungry = std::string(PTX) + ".global .b8 large[100000000];";
  CUmodule loaded;
  CUresult result = cuModuleLoadData(&loaded, hungry.c_str());
  FAILS(OUT_OF_MEMORY, result ?: cuModuleGetGlobal(&address, nullptr, loaded, "large"));
  for (auto each : held) OK(cuMemFree(each));
  OK(cuModuleLoadData(&loaded, hungry.c_str()));
  OK(launch(nullptr, word, 2));
  EXPECT(download(word)[0] == 42);
}

// What was set up after `cuInit` ends while the driver still works, and what before it is told so.
CUdeviceptr last_word;

void in_time() {
  OK(launch(nullptr, last_word, 1));
  printf("%u ", download(last_word)[0]);
}

void too_late() {
  FAILS(DEINITIALIZED, launch(nullptr, last_word, 1));
  FAILS(DEINITIALIZED, cuMemFree(last_word));
  FAILS(DEINITIALIZED, cuModuleUnload(module));
  printf("late ");
}

struct AtTheEnd {
  void (*act)();
  ~AtTheEnd() { act(); }
};

void calls_at_exit() {
  last_word = upload({7});
  static AtTheEnd late{in_time};
  atexit(in_time);
}

int main(int, char **arguments) {
  std::string name = arguments[1];
  if (name == "threads") return run({many_threads});
  if (name == "flat") return run({launches_and_loads});
  if (name == "exhausted") return run({exhausted_memory});
  static AtTheEnd early{too_late};
  atexit(too_late);
  return run({calls_at_exit});
}
