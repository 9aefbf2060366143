// Tests threads that wait for each other where lockstep would give a wrong number or hang: in other
// rounds of a loop, at other depths of calls, and in loops that poll in all sorts of ways.

#include <cooperative_groups.h>
#include <cuda/barrier>
#include <mma.h>

#include "check.h"

const unsigned ALL = 0xffffffff;

__device__ __noinline__ unsigned opaque(unsigned value) { return value; }

// A lane has an item in every other round, so neighbours vote in different rounds.
__global__ void vote_in_other_rounds(unsigned *out) {
  unsigned votes = 0;
  for (unsigned round = 0, items = 0; items < 4; round++) {
    if (opaque(round + threadIdx.x) % 2) continue;
    votes += __popc(__ballot_sync(ALL, 1));
    items++;
  }
  out[threadIdx.x] = votes;
}

// Low lanes shuffle before the join and high lanes after it.
__global__ void shuffle_before_and_after_a_join(unsigned *out) {
  unsigned i = threadIdx.x, value = i;
  if (opaque(i % 32 < 9)) value = __shfl_xor_sync(ALL, value + 100, 16);
  if (opaque(i % 32 >= 9)) value = __shfl_xor_sync(ALL, value + 200, 16);
  out[i] = value;
}

__device__ unsigned total(unsigned value) {
  for (unsigned bit = 1; bit < 32; bit *= 2) value += __shfl_xor_sync(ALL, value, bit);
  return value;
}

__global__ void many_sums_in_both_arms(unsigned *out, unsigned count) {
  unsigned i = threadIdx.x;
  if (i % 32 < count) out[i] = total(1) + total(10) + total(100) + total(1000);
  else out[i] = total(0) ^ total(0) ^ total(0) ^ total(0);
}

// Lanes come to one instruction with masks that overlap, so some must wait for the next round.
__global__ void overlapping_masks(unsigned *out) {
  unsigned i = threadIdx.x, seen = 0;
  unsigned masks[2] = {i == 0 ? 0b011u : 0b110u, 0b011u};
  for (unsigned round = 0; round < opaque(i == 1 ? 2 : 1); round++)
    seen = 100 * seen + __reduce_add_sync(masks[round], 10 * round + i + 1);
  out[i] = seen;
}

// Each lane descends to a depth of its own, and keeps an array on the stack of each call.
__device__ __noinline__ unsigned descend(unsigned depth, unsigned *above) {
  unsigned own[3] = {depth, depth + 1, depth + 2};
  if (depth == 0) return *above + __popc(__ballot_sync(ALL, 1));
  unsigned below = descend(depth - 1, &own[opaque(1)]);
  return below + own[opaque(2)];
}

__global__ void vote_at_other_depths(unsigned *out, unsigned deepest) {
  unsigned first = 2;
  out[threadIdx.x] = descend(threadIdx.x % deepest, &first);
}

__device__ __noinline__ unsigned leaves(unsigned depth) {
  if (depth == 0) return __popc(__ballot_sync(ALL, 1));
  if (threadIdx.x % 2) return 2 * leaves(depth - 1) + leaves(depth - 1);
  return leaves(depth - 1) + leaves(depth - 1);
}

__global__ void recursion_in_both_arms(unsigned *out, unsigned depth) { out[threadIdx.x] = leaves(depth); }

__device__ __noinline__ unsigned from_left(unsigned value) { return __shfl_sync(ALL, value, threadIdx.x + 31); }
__device__ __noinline__ unsigned from_right(unsigned value) { return __shfl_sync(ALL, value, threadIdx.x + 1) + 1000; }
__device__ unsigned (*neighbours[2])(unsigned) = {from_left, from_right};

__global__ void shuffle_through_pointers(unsigned *out) {
  out[threadIdx.x] = neighbours[threadIdx.x % 2](threadIdx.x % 32);
}

// The caller's array is written through a pointer while some lanes are suspended.
__device__ __noinline__ void exchange_into(unsigned *place, unsigned value) {
  if (opaque(value % 2)) *place += __shfl_xor_sync(ALL, value, 1);
  else *place += 2 * __shfl_xor_sync(ALL, opaque(value), 1);
}

__device__ __noinline__ unsigned with_allocation(unsigned words, unsigned value) {
  unsigned *own = static_cast<unsigned *>(alloca(4 * words));
  for (unsigned word = 0; word < words; word++) own[word] = word;
  exchange_into(&own[words - 1], value);
  return own[0] + own[words - 1];
}

__global__ void locals_survive(unsigned *out) {
  unsigned i = threadIdx.x, own[4] = {1, 2, 3, 4};
  exchange_into(&own[i % 4], i);
  out[i] = own[0] + own[1] + own[2] + own[3] + 1000 * with_allocation(2 + i % 3, i);
}

// The odd warps run one barrier behind the even ones.
__global__ void staggered_barriers(unsigned *out, unsigned stages) {
  __shared__ unsigned passed[8][512];
  unsigned i = threadIdx.x, place = i / 64 * 32 + i % 32, sum = 0;
  bool is_behind = i & 32;
  if (is_behind) __syncthreads();
  for (unsigned stage = 0; stage < stages; stage++) {
    if (is_behind) sum += passed[stage][place ^ 31];
    else passed[stage][place] = stage + 1;
    __syncthreads();
  }
  if (!is_behind) __syncthreads();
  out[i] = sum;
}

// A barrier also waits for the threads that are still on their way to the exit.
__global__ void store_before_exit(unsigned *out) {
  __shared__ unsigned words[64];
  unsigned i = threadIdx.x;
  if (opaque(i % 2)) {
    words[i] = i;
    return;
  }
  __syncthreads();
  out[i] = words[i + 1];
}

__global__ void count_in_other_rounds(unsigned *out) {
  unsigned sum = 0;
  for (unsigned round = 0, items = 0; items < 3; round++) {
    if (opaque(round + threadIdx.x / 5) % 3) continue;
    sum += __syncthreads_count(threadIdx.x % 4 == 0);
    items++;
  }
  out[threadIdx.x] = sum;
}

// One loop both probes the table and waits for a slot that is being filled.
__global__ void hash_set(unsigned *out) {
  __shared__ unsigned states[32];
  __shared__ volatile unsigned keys[32];
  if (threadIdx.x < 32) states[threadIdx.x] = 0;
  __syncthreads();
  unsigned key = 1 + threadIdx.x % 11;
  for (unsigned slot = key % 3; true;) {
    unsigned state = atomicCAS(&states[slot], 0, 1);
    if (state == 0) {
      keys[slot] = key;
      __threadfence_block();
      atomicExch(&states[slot], 2);
      atomicAdd(out, key);
      return;
    }
    if (state == 1) continue;
    __threadfence_block();
    if (keys[slot] == key) return;
    slot++;
  }
}

// Each thread waits for the next one's flag, in the way that `Poll` says.
template <class Poll> __global__ void chain(unsigned *out) {
  unsigned i = threadIdx.x, after = i + 1 < blockDim.x ? Poll()(&out[i + 1]) : 0;
  atomicExch(&out[i], after + 1);
}

struct PlainLoad {
  __device__ unsigned operator()(unsigned *flag) {
    while (*flag == 0) __threadfence();
    return *flag;
  }
};

__device__ __noinline__ void peek(unsigned *flag, unsigned *answer) { *answer = atomicAdd(flag, 0); }

struct ThroughTheStack {
  __device__ unsigned operator()(unsigned *flag) {
    unsigned answer = 0;
    while (answer == 0) peek(flag, &answer);
    return answer;
  }
};

struct ThroughSharedMemory {
  __device__ unsigned operator()(unsigned *flag) {
    __shared__ unsigned answers[64];
    answers[threadIdx.x] = 0;
    while (answers[opaque(threadIdx.x)] == 0) answers[threadIdx.x] = atomicOr(flag, 0);
    return answers[threadIdx.x];
  }
};

// The loop counts, but only in the rounds in which it sees the flag.
struct ThroughACounter {
  __device__ unsigned operator()(unsigned *flag) {
    unsigned sum = 0;
    for (unsigned hits = 0; hits < 3;)
      if (unsigned seen = *static_cast<volatile unsigned *>(flag)) sum += opaque(seen), hits++;
    return sum / 3;
  }
};

// It looks like a lock-free update, but goes on after a swap that succeeded.
struct WithASwap {
  __device__ unsigned operator()(unsigned *flag) {
    unsigned seen = 0, expected;
    do expected = seen, seen = atomicCAS(flag, expected, expected);
    while (seen != expected || seen == 0);
    return seen;
  }
};

// Half of the warp polls, and tells the other half with a vote in another loop.
__global__ void answer_by_vote(unsigned *out) {
  volatile unsigned *flag = out;
  unsigned i = threadIdx.x;
  if (i < 8) while (!__any_sync(0xffff, *flag)) {}
  else if (i < 16) while (!__any_sync(0xffff, opaque(0))) {}
  else *flag = 1;
  out[1 + i] = *flag;
}

template <unsigned depth> __device__ __noinline__ void add_under_lock(unsigned *out, unsigned times) {
  add_under_lock<depth - 1>(out, times);
  if (times > 1) add_under_lock<depth - 1>(out, times - 1);
}

template <> __device__ __noinline__ void add_under_lock<0>(unsigned *out, unsigned) {
  while (atomicExch(&out[0], 1)) {}
  __threadfence();
  ++*static_cast<volatile unsigned *>(&out[1]);
  __threadfence();
  atomicExch(&out[0], 0);
}

__global__ void lock_under_many_calls(unsigned *out, unsigned times) { add_under_lock<20>(out, times); }

// The lanes leave the lock one by one, and must be together again for the product of two tiles of ones.
__global__ void product_after_a_lock(unsigned *out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(a, 1), fill_fragment(b, 1), fill_fragment(sums, 0);
  for (unsigned round = 0; round < opaque(2); round++) {
    add_under_lock<0>(out, 1);
    mma_sync(sums, a, b, sums);
  }
  out[2 + threadIdx.x] = sums.x[threadIdx.x % 2];
}

__global__ void split_barrier(unsigned *out) {
  // clang refuses a shared variable that has a constructor.
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(8) char storage[sizeof(Barrier)];
  auto &barrier = *reinterpret_cast<Barrier *>(storage);
  __shared__ unsigned words[1024];
  unsigned i = threadIdx.x;
  if (i == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (i % 3) words[i] = i, barrier.arrive_and_wait(), out[i] = words[1023 - i];
  else words[i] = opaque(i), barrier.wait(barrier.arrive()), out[i] = opaque(words[1023 - i]);
}

// No thread waits in these two, although they look as if they might.
__global__ void bounded_append(unsigned *out, unsigned count, unsigned room) {
  for (unsigned item = threadIdx.x; item < count; item += blockDim.x)
    if (unsigned place = atomicAdd(out, 1); place < room) out[1 + place] = 1;
}

__global__ void until_nothing_changes(unsigned *out) {
  __shared__ volatile bool changed;
  for (unsigned work = threadIdx.x % 5; out[threadIdx.x]++ == 0 || changed;) {
    __syncthreads();
    changed = false;
    __syncthreads();
    if (work) work--, changed = true;
    __syncthreads();
  }
}

// The heap's lock is taken by all lanes at once, and here between waits.
__global__ void large_allocations(unsigned *out) {
  add_under_lock<0>(out, 1);
  void *block = malloc(4096);
  out[2 + threadIdx.x] = __popc(__ballot_sync(ALL, block != nullptr));
  free(block);
}

// PTX defines no result for a shuffle whose members wait at a barrier, but programs do that. It must
// end, with the values of the lanes that came.
__global__ void members_that_never_come(unsigned *out) {
  unsigned i = threadIdx.x, value = i;
  for (unsigned round = 0; round < opaque(2); round++) {
    if (opaque(i < 16)) value += __shfl_xor_sync(ALL, value, 1);
    if (opaque(i < 8)) value += __shfl_xor_sync(ALL, value, 2);
    __syncthreads();
  }
  out[i] = i < 8 ? value : 0;
}

int main(int count, char **) {
  if (count > 1) {
    unsigned *out;
    cudaMalloc(&out, 4096);
    vote_at_other_depths<<<1, 1024>>>(out, 1024);
    return puts(cudaGetErrorName(cudaDeviceSynchronize())) < 0;
  }
  CHECK(vote_in_other_rounds, block(96), 96, 128);
  CHECK(vote_in_other_rounds, block(40), 40, i < 32 ? 128 : 32);
  CHECK(shuffle_before_and_after_a_join, block(64), 64, (i ^ 16) + ((i ^ 16) % 32 < 9 ? 100 : 200));
  CHECK(many_sums_in_both_arms, block(64), 64, i % 32 < 20 ? 22220 : 20 ^ 200 ^ 2000 ^ 20000, 20u);
  CHECK(overlapping_masks, block(3), 3, i == 0 ? 13 : i == 1 ? 513 : 5);
  CHECK(vote_at_other_depths, block(64), 64, 34 + i % 7 * (i % 7 + 5) / 2, 7u);
  CHECK(recursion_in_both_arms, block(64), 64, 32 * (i % 2 ? 27 : 8), 3u);
  CHECK(shuffle_through_pointers, block(64), 64, i % 2 ? (i + 1) % 32 + 1000 : (i + 31) % 32);
  CHECK(locals_survive, block(64), 64, 10 + 1001 * (i % 2 ? i - 1 : 2 * i + 2) + 1000 * (1 + i % 3));
  CHECK(staggered_barriers, block(1024), 1024, i & 32 ? 21 : 0, 6u);
  CHECK(store_before_exit, block(64), 64, i % 2 ? 0 : i + 1);
  CHECK(count_in_other_rounds, block(100), 100, 75);

  CHECK(hash_set, block(1024), 1, 66);
  CHECK(chain<PlainLoad>, block(64), 64, 64 - i);
  CHECK(chain<ThroughTheStack>, block(64), 64, 64 - i);
  CHECK(chain<ThroughSharedMemory>, block(64), 64, 64 - i);
  CHECK(chain<ThroughACounter>, block(64), 64, 64 - i);
  CHECK(chain<WithASwap>, block(64), 64, 64 - i);
  CHECK(answer_by_vote, block(32), 33, 1);
  CHECK(lock_under_many_calls, block(40), 2, i * 40 * 21, 2u);
  CHECK(product_after_a_lock, block(64), 66, i < 2 ? 128 * i : 32);
  CHECK(split_barrier, block(1024), 1024, 1023 - i);
  CHECK(large_allocations, block(64), 66, i < 2 ? 64 * i : 32);

  CHECK(bounded_append, block(1024), 2100, i == 0 ? 3000 : i <= 2000, 3000u, 2000u);
  CHECK(until_nothing_changes, block(1024), 1024, 6);
  CHECK(members_that_never_come, block(32), 32, i < 4 ? 24 : i < 8 ? 88 : 0);
  return report();
}
