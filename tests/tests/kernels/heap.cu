// Tests `malloc` and `free` on the device.

#include "check.h"

const unsigned THREADS = 192, HEAP_BYTES = 1 << 20;

__device__ unsigned *blocks[THREADS];

__host__ __device__ unsigned words_of(unsigned thread) { return thread % 16 ? thread % 37 + 1 : 3000; }

// Gives each block's distance from the alignment that the programming guide promises.
__global__ void allocate(unsigned *out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  blocks[i] = static_cast<unsigned *>(malloc(words_of(i) * sizeof(unsigned)));
  for (unsigned word = 0; word < words_of(i); word++) blocks[i][word] = i;
  out[i] = reinterpret_cast<size_t>(blocks[i]) % 16;
}

// The sums show that no two blocks overlap.
__global__ void sum_and_free(unsigned *out) {
  unsigned i = THREADS - 1 - threadIdx.x;
  for (unsigned word = 0; word < words_of(i); word++) out[i] += blocks[i][word];
  free(blocks[i]);
  free(nullptr);
}

// All of these together are many times the heap.
__global__ void reuse(unsigned *out) {
  for (int iteration = 0; iteration < 40; iteration++) {
    volatile char *bytes = new char[2000];
    if (bytes) bytes[1999] = 1, out[threadIdx.x] += bytes[1999];
    delete[] bytes;
  }
}

__global__ void fits(unsigned *out, size_t bytes) {
  volatile char *block = static_cast<char *>(malloc(bytes));
  if (block) block[bytes - 1] = 1, *out = block[bytes - 1];
  free(const_cast<char *>(block));
}

int main() {
  EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, HEAP_BYTES) == cudaSuccess);
  CHECK(allocate, grid(3, THREADS / 3), THREADS, 0);
  CHECK(sum_and_free, block(THREADS), THREADS, i * words_of(i));
  CHECK(reuse, block(64), 64, 40);
  CHECK(fits, block(1), 1, 1, size_t(HEAP_BYTES / 2));
  CHECK(fits, block(1), 1, 0, size_t(1) << 30);
  CHECK(fits, block(1), 1, 0, ~size_t(0));
  EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, HEAP_BYTES * 64) == cudaErrorInvalidValue);
  return report();
}
