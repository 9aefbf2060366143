// Tests shuffles, votes, barriers and locks as they behave from sm_70, where each thread makes
// progress on its own. Many of the kernels synchronise from divergent branches.

#include <cooperative_groups.h>
#include <cuda/semaphore>

#include "check.h"

const unsigned ALL = 0xffffffff;

__global__ void shuffles(unsigned *out, int large) {
  unsigned i = threadIdx.x;
  out[i] = __shfl_sync(ALL, i, large + 3) | __shfl_up_sync(ALL, i, 3, 8) << 6 |
           __shfl_down_sync(ALL, i, 5, 16) << 12 | __shfl_xor_sync(ALL, i, 9) << 18 |
           unsigned(__shfl_sync(ALL, double(i), 1, 4)) << 24;
}

// Even and odd lanes are separate groups at one instruction.
__device__ unsigned own_half() { return threadIdx.x & 1 ? 0xaaaaaaaa : 0x55555555; }

__global__ void votes(unsigned *out) {
  unsigned i = threadIdx.x;
  out[i] = __ballot_sync(own_half(), i % 3 == 0);
  out[32 + i] = __all_sync(own_half(), i != 5) | __any_sync(own_half(), i == 5) << 1 |
                __uni_sync(own_half(), i == 4) << 2;
}

__global__ void matches(unsigned *out) {
  unsigned i = threadIdx.x;
  int same;
  out[i] = __match_any_sync(own_half(), (unsigned long long)(i / 8) << 40);
  out[32 + i] = __match_all_sync(own_half(), i == 5, &same);
  out[64 + i] = same;
}

// The second warp is not full.
__global__ void reductions(unsigned *out) {
  unsigned i = threadIdx.x;
  out[i] = __reduce_add_sync(own_half(), i) | __reduce_max_sync(ALL, int(i) - 20) << 16;
}

__global__ void active_lanes(unsigned *out) {
  if (threadIdx.x % 4 == 1) {
    auto group = cooperative_groups::coalesced_threads();
    out[threadIdx.x] = group.shfl(threadIdx.x, 0) % 4 + (group.thread_rank() < group.size());
  }
}

// The last 48 threads exit before the barriers.
__global__ void barrier_votes(unsigned *out) {
  unsigned i = threadIdx.x;
  if (i >= 80) return;
  out[i] = __syncthreads_count(i % 2) | __syncthreads_and(i < 80) << 8 |
           __syncthreads_and(i != 70) << 9 | __syncthreads_or(i == 70) << 10 |
           __syncthreads_or(i == 90) << 11;
}

__device__ __noinline__ unsigned opaque(unsigned value) { return value; }

__global__ void shuffle_across_branches(unsigned *out) {
  unsigned i = threadIdx.x;
  if (i % 3 == 0) {
    out[i] = opaque(__shfl_xor_sync(ALL, i + 100, 1)) * 2;
  } else if (i % 3 == 1) {
    out[i] = __shfl_xor_sync(ALL, opaque(i + 200), 1);
  } else {
    atomicAdd(&out[i], __shfl_xor_sync(ALL, i + 300, 1));
  }
}

__global__ void exchange_in_loops(unsigned *out, unsigned iterations) {
  __shared__ volatile unsigned slots[32];
  unsigned i = threadIdx.x, value = i;
  if (i < 16) {
    for (unsigned iteration = 0; iteration < iterations; iteration++) {
      slots[i] = value + 1;
      __syncwarp();
      value = slots[i + 16];
      __syncwarp();
    }
  } else {
    for (unsigned iteration = iterations; iteration > 0; iteration--) {
      slots[i] = opaque(value) + 100;
      __syncwarp();
      value = slots[i - 16];
      __syncwarp();
    }
  }
  out[i] = value;
}

__device__ __noinline__ unsigned pass_up(unsigned value) { return __shfl_sync(ALL, value, threadIdx.x + 31); }
__device__ __noinline__ unsigned pass_down(unsigned value) { return __shfl_sync(ALL, value, threadIdx.x + 1); }

// Some lanes of the first arm synchronise among themselves first, and so arrive late at the shuffle
// of the whole warp.
__global__ void shuffle_in_functions(unsigned *out) {
  unsigned i = threadIdx.x, value = i;
  if (i < 16) {
    if (i < 4) value = __shfl_xor_sync(0xf, value, 3);
    value = pass_up(value);
  } else {
    value = pass_down(value + 100);
  }
  out[i] = value + 1000 * __syncthreads_count(1);
}

// Each group of eight exchanges under the lock, in one of two branches, while the other groups spin.
__global__ void shuffle_under_a_lock(unsigned *out) {
  unsigned i = threadIdx.x, group = 0xffu << (i & 24), seen;
  if (i % 8 == 0) {
    while (atomicCAS(&out[0], 0, 1) != 0) {}
    __threadfence();
    seen = __shfl_sync(group, *static_cast<volatile unsigned *>(&out[1]), 7, 8);
    *static_cast<volatile unsigned *>(&out[1]) += seen;
    __threadfence();
    atomicExch(&out[0], 0);
  } else {
    atomicAdd(&out[2], __shfl_sync(group, opaque(i), 7, 8));
  }
}

__global__ void barrier_across_branches(unsigned *out) {
  __shared__ unsigned slots[96];
  unsigned i = threadIdx.x;
  if (i & 1) {
    slots[i] = opaque(i);
    asm volatile("barrier.sync 0;" ::: "memory");
    out[i] = slots[95 - i];
  } else {
    slots[i] = 1000 + i;
    asm volatile("barrier.sync 0;" ::: "memory");
    out[i] = opaque(slots[95 - i]);
  }
}

__device__ __noinline__ void lock(unsigned *mutex) {
  while (atomicCAS(mutex, 0, 1) != 0) {}
  __threadfence();
}

__device__ __noinline__ void unlock(unsigned *mutex) {
  __threadfence();
  atomicExch(mutex, 0);
}

__global__ void inline_lock(unsigned *out) {
  while (atomicExch(&out[0], 1)) {}
  __threadfence();
  *static_cast<volatile unsigned *>(&out[1]) += threadIdx.x;
  __threadfence();
  atomicExch(&out[0], 0);
}

// The warp must reconverge after each iteration.
__global__ void nested_locks(unsigned *out, unsigned iterations) {
  volatile unsigned *counts = out;
  for (unsigned iteration = 0; iteration < iterations; iteration++) {
    if (threadIdx.x % 4) {
      lock(&out[threadIdx.x & 1]);
      lock(&out[2]);
      counts[3] += 1;
      unlock(&out[2]);
      unlock(&out[threadIdx.x & 1]);
    }
    atomicAdd(&out[4], __popc(__ballot_sync(ALL, 1)));
  }
}

// Each group of eight holds the lock together.
__global__ void group_lock(unsigned *out) {
  unsigned group = 0xffu << (threadIdx.x & 24);
  if (threadIdx.x % 8 == 0) lock(&out[0]);
  __syncwarp(group);
  unsigned seen = *static_cast<volatile unsigned *>(&out[1]);
  seen = __shfl_sync(group, seen, 7, 8);
  if (threadIdx.x % 8 == 0) {
    *static_cast<volatile unsigned *>(&out[1]) = seen + 1;
    unlock(&out[0]);
  }
}

// Each lane waits for the one after it.
__global__ void relay(unsigned *out) {
  volatile unsigned *batons = out;
  unsigned i = threadIdx.x;
  if (i == 39) {
    batons[i] = 1;
  } else {
    while (batons[i + 1] == 0) {}
    batons[i] = batons[i + 1] + 1;
  }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void library_lock(unsigned *out) {
  semaphore.acquire();
  out[0] += 1;
  semaphore.release();
}

__device__ void wait_at(unsigned barrier, unsigned threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ void arrive_at(unsigned barrier, unsigned threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Two pairs of warps, each a producer and a consumer, then all four together.
__global__ void named_barriers(unsigned *out) {
  __shared__ unsigned slots[2][32];
  unsigned lane = threadIdx.x % 32, pair = threadIdx.x / 64, total = 0;
  unsigned full = 1 + 2 * pair, empty = 2 + 2 * pair;
  for (unsigned iteration = 0; iteration < 3 + pair; iteration++) {
    if (threadIdx.x & 32) {
      wait_at(full, 64);
      total += slots[pair][31 - lane];
      arrive_at(empty, 64);
    } else {
      slots[pair][lane] = lane + iteration;
      arrive_at(full, 64);
      wait_at(empty, 64);
    }
  }
  out[threadIdx.x] = total + 1000 * __syncthreads_count(threadIdx.x < 50);
}

__global__ void counted_votes(unsigned *out) {
  unsigned i = threadIdx.x, count;
  if (i >= 96) return;
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 70; bar.red.popc.u32 %0, 5, 96, p; }"
               : "=r"(count)
               : "r"(i));
  // The last warp has exited, and does not hold up a barrier that shares a number with a counted one.
  asm volatile("bar.sync 5;" ::: "memory");
  out[i] = count;
}

// Each warp writes before its own barrier, and reads after it what its neighbour wrote.
__global__ void warps_apart(unsigned *out) {
  __shared__ volatile unsigned cells[1024];
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (t & 32) {
    cells[t] = threadIdx.x + 100 * threadIdx.y;
    asm volatile("bar.sync 0;");
    out[t] = cells[t ^ 32] * 2;
  } else {
    cells[t] = threadIdx.z + 7 * blockDim.x;
    asm volatile("bar.sync 0;");
    out[t] = cells[t ^ 32] + 1;
  }
}

__global__ void warp_relay(unsigned *out) {
  __shared__ volatile unsigned turn;
  turn = blockDim.x / 32 - 1;
  __syncthreads();
  while (__any_sync(~0u, turn != threadIdx.x / 32)) {}
  out[threadIdx.x] = __reduce_add_sync(~0u, turn);
  turn = threadIdx.x / 32 - 1;
}

// Warps that wait for each other may fill a block, even where two share a wave.
void largest_blocks() {
  cudaFuncAttributes waiting, plain;
  cudaFuncGetAttributes(&waiting, warp_relay), cudaFuncGetAttributes(&plain, barrier_votes);
  int threads = waiting.maxThreadsPerBlock, suggested, blocks;
  cudaOccupancyMaxPotentialBlockSize(&blocks, &suggested, warp_relay);
  EXPECT(plain.maxThreadsPerBlock == 1024 && threads == 1024 && suggested <= threads);
  CHECK(warp_relay, block(threads), threads, i / 32 * 32);
}

// Each fixed exchange, in whole warps and in segments that it may leave.
template <int width> __global__ void butterflies(unsigned *out) {
#pragma unroll
  for (int bits = 0; bits < 32; bits++) out[64 * bits + threadIdx.x] = __shfl_xor_sync(ALL, threadIdx.x, bits, width);
}

// What is read before a barrier is used only in a branch after it, by when it has been overwritten.
__global__ void read_before_barrier(unsigned *out, unsigned readers) {
  __shared__ unsigned words[128];
  words[threadIdx.x] = threadIdx.x;
  __syncthreads();
  unsigned seen = words[127 - threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= readers) words[threadIdx.x] = 0;
  else out[threadIdx.x] = seen;
  __syncthreads();
  out[128] = words[127];
}

int main() {
  CHECK(butterflies<32>, block(64), 2048, i % 64 ^ i / 64);
  CHECK(butterflies<8>, block(64), 2048, (i % 64 ^ i / 64) > (i % 64 | 7) ? i % 64 : i % 64 ^ i / 64);
  CHECK(read_before_barrier, block(128), 129, i < 64 ? 127 - i : 0, 64u);
  largest_blocks();
  CHECK(warps_apart, grid(1, {12, 8, 2}), 192, i & 32 ? ((i ^ 32) / 96 + 84) * 2 : (i ^ 32) % 12 + (i ^ 32) / 12 % 8 * 100 + 1);

  CHECK(shuffles, block(64), 64,
        (i & 32 | 3) | (i % 8 < 3 ? i : i - 3) << 6 | (i % 16 > 10 ? i : i + 5) << 12 | (i ^ 9) << 18 | (i & ~3 | 1) << 24, 64);
  CHECK(votes, block(32), 64, i < 32 ? 0x49249249 & (i & 1 ? 0xaaaaaaaa : 0x55555555) : i & 1 ? 6 : 1);
  CHECK(matches, block(32), 96, i < 32 ? (i & 1 ? 0xaau : 0x55u) << (i & 24) : i & 1 ? 0 : i < 64 ? 0x55555555 : 1);
  CHECK(reductions, block(38), 38, i < 32 ? (i & 1 ? 256 : 240) | 11 << 16 : (i & 1 ? 105 : 102) | 17 << 16);
  CHECK(active_lanes, block(32), 32, i % 4 == 1 ? 2 : 0);
  CHECK(barrier_votes, block(128), 80, 40 | 1 << 8 | 1 << 10);

  CHECK(shuffle_across_branches, block(64), 64, ((i ^ 1) + 100 + (i ^ 1) % 3 * 100) * (i % 3 ? 1 : 2));
  CHECK(exchange_in_loops, block(32), 32, i < 16 ? i + 16 + 302 : i - 16 + 203, 5u);
  CHECK(shuffle_in_functions, block(32), 32, 32000 + (i == 0 ? 131 : i < 5 ? 4 - i : i < 16 ? i - 1 : i < 31 ? i + 101 : 3));
  CHECK(shuffle_under_a_lock, block(32), 3, (i == 0 ? 0 : i == 1 ? 1 : 7) * (7 + 15 + 23 + 31));
  CHECK(barrier_across_branches, block(96), 96, 95 - i + (i & 1) * 1000);

  CHECK(inline_lock, grid(2, 64), 2, i * 63 * 64);
  const unsigned nested[] = {0, 0, 0, 3 * 48, 3 * 64 * 32};
  CHECK(nested_locks, block(64), 5, nested[i], 3u);
  CHECK(group_lock, block(64), 2, i * 8);
  CHECK(relay, block(40), 40, 40 - i);
  CHECK(library_lock, block(40), 1, 40);

  CHECK(named_barriers, block(128), 128, 50000 + (i & 32 ? (i < 64 ? 3 * (31 - i % 32) + 3 : 4 * (31 - i % 32) + 6) : 0));
  CHECK(counted_votes, block(128), 96, 70);
  return report();
}
