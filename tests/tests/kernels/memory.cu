// Tests PTX's state spaces, generic addresses, kernel parameters and atomics.

#include <cstdint>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.h"

__global__ void coordinates(unsigned *out) {
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block << 16 | thread << 8 | lane;
}

__constant__ short squares[] = {0, 1, 4, 9, 16, 25, 36, -49};
__device__ unsigned primes[] = {2, 3, 5, 7, 11};
__device__ unsigned *third_prime = &primes[2];
__device__ const char *words[] = {"ab", "cd"};
__device__ unsigned never_set[4];

__global__ void variables(unsigned *out) {
  unsigned i = threadIdx.x;
  static __device__ unsigned inner[] = {100, 200};
  out[i] = squares[i] + third_prime[i % 3] + words[i & 1][1] + never_set[i % 4] + inner[i & 1];
}

__device__ __noinline__ void bump(unsigned *place) { *place += 10; }

// Neighbouring lanes point into different spaces.
__global__ void generic_addresses(unsigned *out) {
  __shared__ unsigned shared[32];
  unsigned i = threadIdx.x, local[3] = {1, 2, 3};
  shared[i] = 4, out[i] = 5;
  unsigned *place = i % 3 == 0 ? &shared[i] : i % 3 == 1 ? &local[i / 3 % 3] : &out[i];
  bump(place);
  out[i] = *place | __isShared(place) << 8 | __isLocal(place) << 9 | __isGlobal(place) << 10;
}

__device__ __noinline__ unsigned sum_around(const unsigned *before) { return before[1] + before[2]; }

// The pointer lies below the start of shared memory, and only its offset brings it back in.
__global__ void below_the_window(unsigned *out, int back) {
  extern __shared__ unsigned first[];
  first[0] = 30, first[1] = 12;
  out[0] = sum_around(first - back);
}

__global__ void local_array(unsigned *out, unsigned step) {
  unsigned table[100];
  for (unsigned i = 0; i < 100; i++) table[i * step % 100] = i + threadIdx.x;
  out[threadIdx.x] = table[threadIdx.x * step % 100];
}

__global__ void dynamic_shared(unsigned *out) {
  __shared__ unsigned char fixed[3];
  extern __shared__ unsigned as_words[];
  extern __shared__ uint4 as_vectors[];
  unsigned i = threadIdx.x, size;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(size));
  as_vectors[i] = {i, 2 * i, 3 * i, 4 * i};
  fixed[i % 3] = i % 3;
  __syncthreads();
  out[i] = as_words[(63 - i) * 4 + 2] + fixed[2] + size;
}

struct Mixed {
  char tag;
  double weight;
  short parts[5];
  alignas(16) float4 vector;
};

__global__ void parameters(unsigned *out, signed char small, Mixed mixed, bool flag, long long big) {
  out[threadIdx.x] = small + mixed.tag + mixed.parts[threadIdx.x] + int(mixed.weight) +
                     int(mixed.vector.w) + flag + (big >> 40);
}

struct Table {
  unsigned entries[600];
};

// clang lacks `__isGridConstant`.
__device__ unsigned is_parameter(const void *address) {
  unsigned answer;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(answer) : "l"(address));
  return answer;
}

__device__ __noinline__ unsigned look_up(const Table *table, unsigned i) {
  return table->entries[i] + 2 * is_parameter(table) + 4 * is_parameter(primes + i % 2);
}

__global__ void parameter_address(unsigned *out, const __grid_constant__ Table table) {
  out[threadIdx.x] = look_up(&table, threadIdx.x * 9) + is_parameter(&table);
}

__global__ void narrow_and_wide(unsigned *out) {
  __shared__ alignas(16) signed char bytes[128];
  unsigned i = threadIdx.x;
  reinterpret_cast<char4 *>(bytes)[i] = make_char4(i, -i, 1, -128);
  __syncthreads();
  int4 row = reinterpret_cast<int4 *>(bytes)[i / 4];
  out[i] = bytes[4 * i + 1] + reinterpret_cast<short *>(bytes)[2 * i + 1] + (row.w & 0xff) +
           __ldg(&primes[i % 5]) + __ldcg(&primes[0]);
}

// 256 threads update each of these words.
template <class Words> __device__ void update(Words &word) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  int *as_signed = reinterpret_cast<int *>(word);
  atomicAdd(&word[0], i);
  atomicSub(&word[1], 1);
  atomicMax(&word[2], i - 5);
  atomicMax(&as_signed[3], int(i) - 5);
  atomicMin(&as_signed[4], int(i) - 5);
  atomicOr(&word[5], 1u << i % 20);
  atomicXor(&word[6], i | 1 << 20 * (i == 3));
  atomicInc(&word[7], 99);
  atomicDec(&word[8], 99);
  atomicAdd(&word[9], atomicExch(&word[10], 7) == 0);
  atomicAdd(&word[11], atomicCAS(&word[12], 0, 9) == 0);
  atomicAdd(reinterpret_cast<float *>(&word[13]), 0.5f);
  atomicAdd(reinterpret_cast<unsigned long long *>(&word[14]), 0x3000000ull);
  atomicAdd(reinterpret_cast<double *>(&word[16]), 0.25);
  atomicAdd(reinterpret_cast<__half2 *>(&word[18]), __floats2half2_rn(1, -2));
  atomicAdd(reinterpret_cast<__half *>(&word[19]) + 1, __float2half(1));
  atomicAdd(reinterpret_cast<__nv_bfloat16 *>(&word[20]), __float2bfloat16(1));
  atomicMin(reinterpret_cast<long long *>(&word[22]), -(1ll << 32) * i);
}

const unsigned updated[] = {255 * 128,  0u - 256, 0u - 1,     250,        0u - 5, 0xfffff,
                            1 << 20,    56,        44,         1,          7,      1,
                            9,          0x43000000, 0,        3,          0,      0x40500000,
                            0xe0005c00, 0x5c000000, 0x4380,   0,          0,      0u - 255};

__global__ void global_atomics(unsigned *out) { update(out); }

__global__ void shared_atomics(unsigned *out) {
  __shared__ alignas(8) unsigned words[24];
  if (threadIdx.x < 24) words[threadIdx.x] = 0;
  __syncthreads();
  update(words);
  __syncthreads();
  if (threadIdx.x < 24) out[threadIdx.x] = words[threadIdx.x];
}

__device__ unsigned message;
__device__ cuda::atomic<unsigned, cuda::thread_scope_device> published;

__global__ void hand_over(unsigned *out) {
  if (blockIdx.x == 1) {
    message = 42;
    published.store(1, cuda::memory_order_release);
  } else {
    while (!published.load(cuda::memory_order_acquire)) {}
    out[0] = message;
  }
}

__global__ void identities(unsigned *out) {
  unsigned processor, processors;
  asm("mov.u32 %0, %%smid;" : "=r"(processor));
  asm("mov.u32 %0, %%nsmid;" : "=r"(processors));
  long long start = clock64();
  while (clock64() - start < 10000) __nanosleep(100);
  out[blockIdx.x] = processor < processors && __isConstant(squares + 1) && !__isConstant(out);
}

struct Totals { char tag; float *even, *odd; };

__global__ void float_sums(int, Totals totals) { atomicAdd((threadIdx.x % 2 ? totals.odd : totals.even) + threadIdx.x / 32, 0.5f); }

__global__ void greatest(unsigned *word, unsigned *unused) {
  atomicMax(word, threadIdx.x);
  if (unused) atomicOr(unused, 1);
}

__device__ unsigned in_device_memory;
// clang has managed variables only for HIP.
#ifdef __NVCC__
__managed__ unsigned in_managed_memory;
#else
__device__ unsigned in_managed_memory;
#endif

__global__ void into_variables(unsigned *out) {
  atomicOr(&in_device_memory, 1 << threadIdx.x), atomicOr(&in_managed_memory, 4 << threadIdx.x);
  __syncthreads();
  *out = atomicMin(&in_device_memory, ~0u) + atomicMin(&in_managed_memory, ~0u);
}

// It must last about as long as it is asked to. No upper bound can be tested, since a wave may be held up.
__global__ void sleeps(unsigned *out, unsigned nanoseconds) {
  auto now = [] {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  unsigned long long start = now();
  __nanosleep(nanoseconds);
  *out = now() - start >= min(nanoseconds, 1000000);
}

// One kernel, with each pair of the kinds of memory.
void atomics_anywhere() {
  static float own[2];
  float *places[4], got[2];
  cudaMalloc(&places[0], 8), cudaMemset(places[0], 0, 8);
  cudaMallocHost(&places[1], 8), cudaMallocManaged(&places[2], 8);
  places[1][0] = places[1][1] = places[2][0] = places[2][1] = 0;
  cudaHostRegister(own, 8, cudaHostRegisterMapped), cudaHostGetDevicePointer(&places[3], own, 0);
  for (float *even : places)
    for (float *odd : places) float_sums<<<1, 64>>>(0, {0, even, odd});
  for (float *place : places) EXPECT(!cudaMemcpy(got, place, 8, cudaMemcpyDefault) && got[0] == 64 && got[1] == 64);
  for (float *place : places) {
    unsigned word;
    cudaMemset(place, 0, 4), greatest<<<1, 64>>>(reinterpret_cast<unsigned *>(place), nullptr);
    EXPECT(!cudaMemcpy(&word, place, 4, cudaMemcpyDefault) && word == 63);
  }
}

int main() {
  atomics_anywhere();
  CHECK(coordinates, grid({2, 3, 2}, {5, 4, 3}), 720, i / 60 << 16 | i % 60 << 8 | i % 60 % 32);
  const int host_squares[] = {0, 1, 4, 9, 16, 25, 36, -49}, host_primes[] = {2, 3, 5, 7, 11};
  CHECK(variables, block(8), 8, host_squares[i] + host_primes[2 + i % 3] + (i & 1 ? 'd' + 200 : 'b' + 100));
  CHECK(generic_addresses, block(32), 32, i % 3 == 0 ? 14 | 0x100 : i % 3 == 1 ? 11 + i / 3 % 3 | 0x200 : 15 | 0x400);
  CHECK(below_the_window, block(1, 8), 1, 42, 1);
  CHECK(local_array, block(40), 40, 2 * i, 7u);
  CHECK(dynamic_shared, block(64, 1024), 64, 3 * (63 - i) + 2 + 1024);

  Mixed mixed = {'a', 1000.5, {-1, -2, -3, -4, -5}, {0, 0, 0, 20000}};
  CHECK(parameters, block(5), 5, -7 + 'a' - (i + 1) + 21000 + 1 + 3, (signed char)-7, mixed, true, 3ll << 40);
  Table table;
  for (unsigned i = 0; i < 600; i++) table.entries[i] = i * i;
  CHECK(parameter_address, block(64), 64, 81 * i * i + 3, table);
  CHECK(narrow_and_wide, block(32), 32, -int(i) - 32767 + (i | 3) + host_primes[i % 5] + 2);

  CHECK(global_atomics, grid(4, 64), 24, updated[i]);
  CHECK(shared_atomics, block(256), 24, updated[i]);
  CHECK(into_variables, block(2), 1, 15);
  for (unsigned nanoseconds : {900000u, ~0u}) CHECK(sleeps, block(1), 1, 1, nanoseconds);
  CHECK(hand_over, grid(2, 1), 1, 42);
  CHECK(identities, grid(8, 1), 8, 1);
  return report();
}
