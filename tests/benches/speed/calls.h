// Lets one program call either our libraries or AMD's, by name.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

// Where functions are looked up. HIP's are found through AMD's libraries, and Carmine's driver is preloaded.
inline std::vector<void *> libraries{RTLD_DEFAULT};
inline bool is_ours;

inline void open(const char *name) {
  libraries.insert(libraries.begin(), dlopen(name, RTLD_NOW));
  if (!libraries[0]) puts(dlerror()), exit(1);
}

template <class... Arguments>
void call(std::string name, Arguments... arguments) {
  for (void *library : libraries)
    if (void *function = dlsym(library, name.c_str())) {
      if (int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...))
        printf("%s gave %d\n", name.c_str(), status), exit(1);
      return;
    }
  puts(dlerror()), exit(1);
}

inline void synchronize() { call(is_ours ? "cuCtxSynchronize" : "hipDeviceSynchronize"); }

struct Memory {
  void *address;
  explicit Memory(size_t bytes) { call(is_ours ? "cuMemAlloc_v2" : "hipMalloc", &address, bytes); }
  ~Memory() { call(is_ours ? "cuMemFree_v2" : "hipFree", address); }
};

// A factor for elements of this size, in the precision of their sums.
inline const void *factor(int bytes, bool is_one) {
  static const float singles[] = {0, 1};
  static const double doubles[] = {0, 1};
  return bytes == 8 ? (const void *)&doubles[is_one] : &singles[is_one];
}

// Each argument after `*arguments` is a case. `run` gets its first word, and a stream of the other words.
template <class F>
void each_case(char **arguments, F run) {
  while (*++arguments) {
    std::istringstream words(*arguments);
    std::string routine;
    words >> routine;
    run(routine, words);
    synchronize();
    fputs("done\n", stderr);
  }
}
