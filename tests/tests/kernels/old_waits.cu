// Tests warps that wait for each other in PTX for a GPU before sm_70. The lanes of a warp stay in step
// there, but each warp makes progress on its own, even where two share a wave.

#include "check.h"

// One lane waits for the next warp. The others rely on standing still meanwhile.
__global__ void relay_in_step(unsigned *out) {
  __shared__ volatile unsigned batons[33], copies[32];
  unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  batons[warp] = copies[warp] = 0, batons[32] = 1;
  __syncthreads();
  if (lane == 5) {
    while (batons[warp + 1] == 0) {}
    copies[warp] = batons[warp + 1];
  }
  out[threadIdx.x] = __shfl_xor_sync(~0u, copies[warp] + lane, 1);
  if (lane == 9) batons[warp] = copies[warp] + 1;
}

__device__ __noinline__ void lock(unsigned *mutex) {
  if (threadIdx.x % 32 == 0)
    while (atomicExch(mutex, 1)) {}
  __threadfence();
}

// Each warp holds the lock as a whole, and its lanes take turns by position alone.
__global__ void warp_lock(unsigned *out, unsigned rounds) {
  volatile unsigned *count = &out[1];
  for (unsigned round = 0; round < rounds + threadIdx.x / 32 % 2; round++) {
    lock(out);
    for (unsigned lane = 0; lane < 32; lane += 8)
      if (threadIdx.x % 32 == lane) ++*count;
    __threadfence();
    if (threadIdx.x % 32 == 31) atomicExch(out, 0);
  }
}

__global__ void staggered_barriers(unsigned *out, unsigned stages) {
  __shared__ unsigned passed[8];
  unsigned sum = 0;
  if (threadIdx.x >= 32) __syncthreads();
  for (unsigned stage = 0; stage < stages; stage++) {
    if (threadIdx.x == 0) passed[stage] = stage + 1;
    else if (threadIdx.x >= 32) sum += passed[stage];
    __syncthreads();
  }
  if (threadIdx.x < 32) __syncthreads();
  out[threadIdx.x] = sum;
}

int main() {
  CHECK(relay_in_step, block(1024), 1024, 32 - i / 32 + (i % 32 ^ 1));
  CHECK(warp_lock, block(128), 2, i * 4 * 10, 2u);
  CHECK(staggered_barriers, block(96), 96, i < 32 ? 0 : 15, 5u);
  return report();
}
