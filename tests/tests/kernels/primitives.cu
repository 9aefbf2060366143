// Tests the ways to synchronise that libraries offer, and that programs build for themselves, with all
// lanes of a warp contending.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "check.h"

namespace cg = cooperative_groups;
const auto BLOCK = cuda::thread_scope_block;
using Atomic = cuda::atomic_ref<unsigned, BLOCK>;

__global__ void semaphore(unsigned *out) {
  __shared__ cuda::binary_semaphore<BLOCK> mutex;
  if (threadIdx.x == 0) new (&mutex) cuda::binary_semaphore<BLOCK>(1);
  __syncthreads();
  mutex.acquire();
  out[0] += threadIdx.x;
  mutex.release();
}

__global__ void latch(unsigned *out) {
  __shared__ uint64_t storage[4];
  auto &ready = *(cuda::latch<BLOCK> *)storage;
  unsigned i = threadIdx.x;
  if (i == 0) new (&ready) cuda::latch<BLOCK>(blockDim.x / 2);
  __syncthreads();
  if (i % 2) out[i] = i, ready.count_down();
  else ready.wait(), out[i] = out[blockDim.x - 1 - i];
}

__global__ void wait_and_notify(unsigned *out) {
  Atomic turn(out[0]);
  unsigned mine = threadIdx.x * 37 % blockDim.x;
  for (unsigned now; (now = turn.load()) != mine;) turn.wait(now);
  out[1 + mine] = threadIdx.x;
  turn.store(mine + 1);
  turn.notify_all();
}

// Each waiter spins on a word of its own, which its predecessor clears.
__global__ void queue_lock(unsigned *out) {
  __shared__ unsigned tail, next[129], blocked[129];
  unsigned me = threadIdx.x + 1;
  tail = next[me] = 0, blocked[me] = 1;
  __syncthreads();
  if (unsigned before = Atomic(tail).exchange(me)) {
    Atomic(next[before]).store(me);
    while (Atomic(blocked[me]).load()) {}
  }
  out[0] += me;
  if (unsigned last = me; Atomic(tail).compare_exchange_strong(last, 0)) return;
  while (Atomic(next[me]).load() == 0) {}
  Atomic(blocked[next[me]]).store(0);
}

// Odd lanes produce and even lanes consume, through a ring that is too small for all.
__global__ void ring(unsigned *out) {
  __shared__ unsigned head, tail, stamps[4], items[4];
  if (threadIdx.x < 4) head = tail = stamps[threadIdx.x] = 0;
  __syncthreads();
  bool produces = threadIdx.x % 2;
  for (unsigned round = 0; round < 3; round++) {
    unsigned ticket = atomicAdd(produces ? &tail : &head, 1), stamp = ticket / 4 * 2 + !produces;
    while (Atomic(stamps[ticket % 4]).load() != stamp) __nanosleep(20);
    if (produces) items[ticket % 4] = ticket * ticket;
    else out[ticket] = items[ticket % 4];
    Atomic(stamps[ticket % 4]).store(stamp + 1);
  }
}

// Threads take nodes of a binary tree from a queue and add their children, until all are done.
__global__ void work_queue(unsigned *out, unsigned nodes) {
  __shared__ unsigned head, tail, done, queue[512];
  for (unsigned i = threadIdx.x; i < 512; i += blockDim.x) queue[i] = i == 0;
  head = done = 0, tail = 1;
  __syncthreads();
  for (;;) {
    unsigned place = atomicAdd(&head, 1), node;
    while ((node = Atomic(queue[place]).load()) == 0)
      if (Atomic(done).load() == nodes) return;
    out[node] = out[node / 2] + 1;
    for (unsigned child = 2 * node; child <= min(2 * node + 1, nodes); child++)
      Atomic(queue[atomicAdd(&tail, 1)]).store(child);
    Atomic(done)++;
  }
}

// Each row of a triangular system needs the two before it, and polls for them in one loop.
__global__ void triangular_solve(unsigned *results) {
  volatile unsigned *out = results;
  unsigned row = blockDim.x - 1 - threadIdx.x, sum = row < 2;
  for (unsigned column = row < 2 ? row : row - 2;;) {
    if (column < row && out[column]) sum += out[column++];
    if (column == row) {
      out[row] = sum;
      break;
    }
  }
}

// The first warp's odd lanes fill the stages, and all other threads empty them.
__global__ void pipeline(unsigned *out) {
  __shared__ cuda::pipeline_shared_state<BLOCK, 2> state;
  __shared__ unsigned stages[2][16];
  unsigned i = threadIdx.x;
  bool produces = i < 32 && i % 2;
  auto role = produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
  for (unsigned round = 0; round < 5; round++) {
    if (produces) {
      pipe.producer_acquire();
      stages[round % 2][i / 2] = round * i;
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      out[i] += stages[round % 2][i % 16];
      pipe.consumer_release();
    }
  }
}

__global__ void partitions_after_a_lock(unsigned *out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  unsigned i = threadIdx.x;
  if (i % 3 == 0) {
    while (atomicExch(&out[blockDim.x], 1)) {}
    atomicExch(&out[blockDim.x], 0);
  }
  auto group = cg::labeled_partition(warp, i % 4);
  if (i % 8 < 3) out[i] = 100 * cg::inclusive_scan(group, 1u);
  else out[i] = cg::inclusive_scan(group, 1u) * 100u + 0 * atomicAdd(&out[blockDim.x], 0);
  out[i] += cg::reduce(cg::binary_partition(warp, i % 32 < 5), 1u, cg::plus<unsigned>());
}

// Whichever lanes come together share one atomic addition.
__global__ void aggregated_append(unsigned *out) {
  for (unsigned round = 0; round <= threadIdx.x % 5; round++) {
    if ((threadIdx.x + round) % 3 == 0) continue;
    auto group = cg::coalesced_threads();
    unsigned first = group.thread_rank() == 0 ? atomicAdd(out, group.size()) : 0;
    out[1 + group.shfl(first, 0) + group.thread_rank()]++;
  }
}

int main() {
  unsigned fibonacci[40] = {1, 1}, appended = 0;
  for (unsigned i = 2; i < 40; i++) fibonacci[i] = fibonacci[i - 1] + fibonacci[i - 2];
  for (unsigned i = 0; i < 96; i++)
    for (unsigned round = 0; round <= i % 5; round++) appended += (i + round) % 3 != 0;

  CHECK(semaphore, block(96), 1, 96 * 95 / 2);
  CHECK(latch, block(128), 128, i % 2 ? i : 127 - i);
  // 13 is the inverse of 37, modulo 96.
  CHECK(wait_and_notify, block(96), 97, i ? (i - 1) * 13 % 96 : 96);
  CHECK(queue_lock, block(128), 1, 128 * 129 / 2);
  CHECK(ring, block(64), 96, i * i);
  CHECK(work_queue, block(96), 301, i ? 32 - __builtin_clz(i) : 0, 300u);
  CHECK(triangular_solve, block(40), 40, fibonacci[i]);
  CHECK(pipeline, block(96), 96, i < 32 && i % 2 ? 0 : 10 * (i % 16 * 2 + 1));
  CHECK(partitions_after_a_lock, block(64), 65, i < 64 ? 100 * (i % 32 / 4 + 1) + (i % 32 < 5 ? 5 : 27) : 0);
  CHECK(aggregated_append, block(96), 400, i ? i <= appended : appended);
  return report();
}
