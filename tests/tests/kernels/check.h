// The harness of the CUDA test programs. `CHECK` runs a kernel on a zeroed array of words, and
// compares each word with what the host expects.
#pragma once

#include <cstdio>
#include <vector>

static int failures = 0;

// The result of `main`.
inline int report() {
  puts(failures ? "failed" : "passed");
  return failures != 0;
}

#define EXPECT(condition)                                                                          \
  ((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

struct Launch {
  dim3 grid, block;
  size_t shared = 0;
};

template <class Expected, class... Parameters, class... Arguments>
void check(const char *name, Launch launch, unsigned words, Expected expected,
           void (*kernel)(unsigned *, Parameters...), Arguments... arguments) {
  unsigned *out;
  std::vector<unsigned> got(words);
  cudaMalloc(&out, words * sizeof *out);
  cudaMemset(out, 0, words * sizeof *out);
  kernel<<<launch.grid, launch.block, launch.shared>>>(out, arguments...);
  cudaMemcpy(got.data(), out, words * sizeof *out, cudaMemcpyDeviceToHost);
  cudaFree(out);
  if (cudaError_t error = cudaGetLastError()) {
    printf("%s: %s\n", name, cudaGetErrorName(error));
    failures++;
    return;
  }
  for (unsigned i = 0; i < words; i++) {
    if (got[i] != unsigned(expected(i))) {
      printf("%s: word %u is %#x, not %#x\n", name, i, got[i], unsigned(expected(i)));
      failures++;
      return;
    }
  }
}

// `expected` is an expression in `i`, the index of a word.
#define CHECK(kernel, launch, words, expected, ...)                                                \
  check(#kernel, launch, words, [&](unsigned i) { return expected; }, kernel, ##__VA_ARGS__)

inline Launch block(unsigned threads, size_t shared = 0) { return {1, threads, shared}; }
inline Launch grid(dim3 blocks, dim3 threads) { return {blocks, threads}; }
