// Stacks that grow beside a kernel's fixed frame. With an argument, the program overflows its stack in that
// way, and prints the error.

#include <cstring>

#include "check.h"

// The sum of `own` and of each number up to `depth`, from frames that must all stay intact.
__device__ __noinline__ unsigned descend(unsigned own, unsigned depth) {
  volatile unsigned kept[8];
  kept[own % 8] = depth;
  return depth ? descend(own, depth - 1) + kept[own % 8] : own;
}

__device__ unsigned odd(unsigned own, unsigned depth);
__device__ __noinline__ unsigned even(unsigned own, unsigned depth) {
  volatile unsigned kept = depth;
  return depth ? odd(own, depth - 1) + kept : own;
}
__device__ __noinline__ unsigned odd(unsigned own, unsigned depth) {
  volatile unsigned kept[64];
  kept[own % 64] = depth;
  return depth ? even(own, depth - 1) + kept[own % 64] : own;
}

__device__ unsigned (*volatile next)(unsigned, unsigned);
__device__ __noinline__ unsigned indirect(unsigned own, unsigned depth) {
  volatile unsigned kept = depth;
  next = indirect;
  return depth ? next(own, depth - 1) + kept : own;
}

__device__ __noinline__ unsigned allocating(unsigned own, unsigned depth) {
  auto words = static_cast<volatile unsigned *>(alloca(4 * depth));
  for (unsigned i = 0; i < depth; i++) words[i] = i + 1;
  for (unsigned i = 0; i < depth; i++) own += words[i];
  return own;
}

// Each round frees what it has allocated. Odd threads free their first allocation too, while even ones keep
// theirs across the calls.
__device__ __noinline__ unsigned restoring(unsigned own, unsigned depth) {
  auto save = [] { size_t mark; asm volatile("stacksave.u64 %0;" : "=l"(mark)::"memory"); return mark; };
  auto restore = [](size_t mark) { asm volatile("stackrestore.u64 %0;" ::"l"(mark) : "memory"); };
  auto allocate = [](size_t bytes) {
    size_t address;
    asm volatile("alloca.u64 %0, %1, 32;" : "=l"(address) : "l"(bytes) : "memory");
    return static_cast<volatile unsigned *>(__cvta_local_to_generic(address));
  };
  size_t start = save();
  volatile unsigned *kept = allocate(400 + 4 * own);
  for (unsigned i = 0; i < 100; i++) kept[i] = i;
  if (own % 2) restore(start);
  unsigned sum = own + size_t(kept) % 32;
  for (unsigned round = 0; round < 50; round++) {
    size_t mark = save();
    volatile unsigned *words = allocate(size_t(depth) << 7);
    words[0] = words[32 * depth - 1] = round < depth ? round + 1 : 0;
    sum += even(0, 1) - 1 + (words[0] + words[32 * depth - 1]) / 2;
    restore(mark);
  }
  for (unsigned i = 0; i < 100 && own % 2 == 0; i++) sum += kept[i] ^ i;
  return sum;
}

template <unsigned (*grow)(unsigned, unsigned)> __global__ void beside_array(unsigned *out, unsigned depth) {
  volatile unsigned table[512];
  for (unsigned i = 0; i < 512; i++) table[i] = i;
  unsigned sum = grow(threadIdx.x, depth);
  for (unsigned i = 0; i < 512; i++) sum += table[i] ^ i;
  out[threadIdx.x] = sum;
}

const struct {
  const char *name;
  void (*kernel)(unsigned *, unsigned);
} WAYS[] = {{"direct", beside_array<descend>}, {"mutual", beside_array<even>}, {"indirect", beside_array<indirect>},
            {"alloca", beside_array<allocating>}, {"restore", beside_array<restoring>}};

int main(int count, char **arguments) {
  for (auto way : WAYS) {
    if (count == 1) {
      CHECK(way.kernel, block(70), 70, i + 4 * 5 / 2, 4u);
    } else if (!strcmp(arguments[1], way.name)) {
      unsigned *out;
      cudaMalloc(&out, 70 * sizeof *out);
      way.kernel<<<1, 70>>>(out, 1u << 20);
      puts(cudaGetErrorName(cudaDeviceSynchronize()));
      return 0;
    }
  }
  // This is too deep for the default limit, with which the kernel has been loaded.
  EXPECT(cudaDeviceSetLimit(cudaLimitStackSize, 24 << 10) == cudaSuccess);
  CHECK(beside_array<descend>, block(70), 70, i + 150 * 151 / 2, 150u);
  return report();
}
