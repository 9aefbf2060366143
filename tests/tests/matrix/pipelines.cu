// Loops that keep several groups of `cp.async` in flight. The compiler delays the store of such a copy, and
// must make it before the wait that covers it.

#include "../kernels/check.h"

constexpr int THREADS = 64, ROUNDS = 7;

__device__ uint4 source[(ROUNDS + 4) * THREADS];

__host__ __device__ unsigned word(int step, int thread) { return 1000 * step + thread + 1; }

__global__ void fill() { source[blockIdx.x * THREADS + threadIdx.x] = {word(blockIdx.x, threadIdx.x), 0, 0, 1}; }

// A step beyond the last copies zeros.
__device__ __forceinline__ void start(uint4 *slot, int step, int steps) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(unsigned(__cvta_generic_to_shared(slot))),
               "l"(__cvta_generic_to_global(source + step * THREADS + threadIdx.x)), "r"(step < steps ? 16 : 0) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int IN_FLIGHT> __device__ __forceinline__ void wait() { asm volatile("cp.async.wait_group %0;" ::"n"(IN_FLIGHT) : "memory"); }

// Each thread reads what its neighbour in the other warp has copied. `EMPTY_GROUPS` commits a group without
// copies in some rounds, after which the same wait covers more.
template <int STAGES, bool EMPTY_GROUPS> __global__ void pipeline(unsigned *out, int steps) {
  __shared__ uint4 slots[STAGES][THREADS];
  for (int step = 0; step < STAGES - 1; step++) start(&slots[step][threadIdx.x], step, steps);
  unsigned sum = 0;
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    start(&slots[(step + STAGES - 1) % STAGES][threadIdx.x], step + STAGES - 1, steps);
    bool is_early = EMPTY_GROUPS && step % 2;
    for (int group = 0; is_early && group < STAGES; group++) asm volatile("cp.async.commit_group;" ::: "memory");
    wait<STAGES - 1>();
    __syncthreads();
    sum = 3 * sum + slots[step % STAGES][threadIdx.x ^ 32].x;
    if (is_early) sum += slots[(step + STAGES - 1) % STAGES][threadIdx.x ^ 32].w;
    __syncthreads();
  }
  wait<0>();
  out[threadIdx.x] = sum + (steps ? slots[(steps + STAGES - 2) % STAGES][threadIdx.x].x : 0);
}

unsigned expected(int thread, int steps, int stages, bool empty_groups) {
  unsigned sum = 0;
  for (int step = 0; step < steps; step++)
    sum = 3 * sum + word(step, thread ^ 32) + (empty_groups && step % 2 && step + stages - 1 < steps);
  return sum + (steps && stages == 1 ? word(steps - 1, thread) : 0);
}

template <int STAGES, bool EMPTY_GROUPS> void check_pipeline() {
  auto kernel = pipeline<STAGES, EMPTY_GROUPS>;
  for (int steps : {0, 1, 2, ROUNDS}) CHECK(kernel, block(THREADS), THREADS, expected(i, steps, STAGES, EMPTY_GROUPS), steps);
}

int main() {
  fill<<<ROUNDS + 4, THREADS>>>();
  check_pipeline<1, false>(), check_pipeline<2, false>(), check_pipeline<4, false>(), check_pipeline<3, true>();
  return report();
}
