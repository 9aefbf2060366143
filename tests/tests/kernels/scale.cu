// Tests kernels that are large in the ways for which the compiler changes its method: many candidates
// for an indirect call, deeply nested early exits, and a very long run of loads.

#include "check.h"

#define BOTH __host__ __device__

#define TIMES_4(step, n) step(n) step(n + 1) step(n + 2) step(n + 3)
#define TIMES_20(step, n) TIMES_4(step, n) TIMES_4(step, n + 4) TIMES_4(step, n + 8) TIMES_4(step, n + 12) TIMES_4(step, n + 16)
#define TIMES_80(step, n) TIMES_20(step, n) TIMES_20(step, n + 20) TIMES_20(step, n + 40) TIMES_20(step, n + 60)
#define TIMES_160(step) TIMES_80(step, 0) TIMES_80(step, 80)

struct Pair {
  unsigned sum, product;
};

// The last of the twenty ends the thread.
template <unsigned N> __device__ __noinline__ Pair combine(unsigned value) {
  if (N == 19) asm("exit;");
  return {value + N, value * N};
}

#define COMBINE(n) combine<n>,
__device__ Pair (*combiners[])(unsigned) = {TIMES_20(COMBINE, 0)};

__global__ void many_callees(unsigned *out) {
  unsigned i = threadIdx.x;
  out[i] = 1;
  out[i] = combiners[i % 20](i).sum + combiners[i % 7](i).product;
}

// Lanes reach one vote through different functions of the table.
template <unsigned N> __device__ __noinline__ int count_lanes() { return __popc(__ballot_sync(~0u, N % 2)); }

#define COUNT(n) count_lanes<n>,
__device__ int (*counters[])() = {TIMES_4(COUNT, 0) TIMES_4(COUNT, 4) TIMES_4(COUNT, 8)};

__global__ void vote_in_many_callees(unsigned *out) { out[threadIdx.x] = counters[threadIdx.x % 12](); }

// Thread i stops at check i, counted through all passes. Volatile stores keep the checks apart.
#define CHECK_OR_RETURN(n)                    \
  *last = total = total * 3 + i;              \
  if (pass * 160 + (n) == i) return total ^ (n);

BOTH __noinline__ unsigned checked(unsigned i, unsigned passes, volatile unsigned *last) {
  unsigned total = 1;
#pragma unroll 1
  for (unsigned pass = 0; pass < passes; pass++) {
    TIMES_160(CHECK_OR_RETURN)
  }
  return total;
}

__global__ void exits_in_a_loop(unsigned *out, unsigned passes) {
  out[threadIdx.x] = checked(threadIdx.x, passes, out + threadIdx.x);
}

// All lanes come together again after the checks, whichever they left by.
#define CHECK_OR_LEAVE(n)                     \
  *last = total = total * 3 + i;              \
  if ((n) == i) goto done;

BOTH __forceinline__ unsigned left_early(unsigned i, volatile unsigned *last) {
  unsigned total = 1;
  TIMES_160(CHECK_OR_LEAVE)
  total = ~total;
done:
  return total;
}

__global__ void shuffle_after_exits(unsigned *out) {
  out[threadIdx.x] = __shfl_xor_sync(~0u, left_early(threadIdx.x, out + threadIdx.x), 17);
}

__global__ void long_run_of_loads(unsigned *out, const unsigned *__restrict__ in) {
  unsigned total = 0;
#pragma unroll
  for (unsigned n = 0; n < 1100; n++) total = total * 3 + in[n * 8 + threadIdx.x];
  out[threadIdx.x] = total;
}

int main() {
  unsigned last;
  CHECK(many_callees, block(64), 64, i % 20 == 19 ? 1 : i + i % 20 + i * (i % 7));
  CHECK(vote_in_many_callees, block(64), 64, 16);
  CHECK(exits_in_a_loop, block(384), 384, checked(i, 2, &last), 2u);
  CHECK(shuffle_after_exits, block(192), 192, left_early(i ^ 17, &last));

  unsigned *in;
  cudaMallocManaged(&in, 1100 * 8 * sizeof *in);
  for (unsigned n = 0; n < 1100 * 8; n++) in[n] = n * n;
  auto sum = [&](unsigned i) {
    unsigned total = 0;
    for (unsigned n = 0; n < 1100; n++) total = total * 3 + in[n * 8 + i];
    return total;
  };
  CHECK(long_run_of_loads, block(8), 8, sum(i), static_cast<const unsigned *>(in));
  return report();
}
