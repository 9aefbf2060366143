// A block that opts in has compute capability 8.6's 99 KiB of shared memory, which is more than LDS holds.

#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include "../kernels/check.h"

constexpr unsigned MOST = 99 << 10, THREADS = 96, STEP = 61;

extern __shared__ __align__(16) unsigned words[];

__host__ __device__ unsigned pattern(unsigned block, unsigned index) { return block * 1000003 + index * 7; }

__device__ unsigned word_count() {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes / 4;
}

// This knows nothing of the pointer's space, and ends some threads.
__device__ __noinline__ unsigned read_or_exit(const unsigned *word, bool exits) {
  if (exits) asm volatile("exit;");
  return __isShared(word) && !__isGlobal(word) ? *word : ~0u;
}

// Threads write words up to the last, and sum those of others in a static variable.
__global__ void exchange(unsigned *sums) {
  __shared__ unsigned partial[256];
  unsigned count = word_count();
  for (unsigned i = threadIdx.x; i < 256; i += THREADS) partial[i] = 0;
  for (unsigned i = threadIdx.x * STEP; i < count; i += THREADS * STEP) words[count - 1 - i] = pattern(blockIdx.x, i);
  __syncthreads();
  for (unsigned i = (THREADS - 1 - threadIdx.x) * STEP; i < count; i += THREADS * STEP)
    atomicAdd(&partial[255], read_or_exit(&words[count - 1 - i], false) ^ i);
  int all = __syncthreads_count(true);
  sums[blockIdx.x] = read_or_exit(&partial[255], threadIdx.x != 40) + all;
}

unsigned expected_sum(unsigned block, unsigned bytes) {
  unsigned sum = THREADS;
  for (unsigned i = 0; i < bytes / 4; i += STEP) sum += pattern(block, i) ^ i;
  return sum;
}

// An 8 x 8 matrix goes to the end of the memory by `cp.async`, and comes back by `ldmatrix`.
__global__ void fragments(const uint4 *rows, unsigned *out) {
  uint4 *tile = reinterpret_cast<uint4 *>(words + word_count()) - 8;
  if (threadIdx.x < 8) __pipeline_memcpy_async(&tile[threadIdx.x], &rows[threadIdx.x], 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
  uint4 *row = &tile[threadIdx.x % 8];
  unsigned shared = __cvta_generic_to_shared(row);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[threadIdx.x]) : "r"(shared) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(out[32 + threadIdx.x]) : "l"(row) : "memory");
}

// The compiler can bound these addresses, and so knows which are in LDS. It knows nothing of those in the call.
__global__ void __launch_bounds__(64) around_64_kib(unsigned *wrong) {
  constexpr unsigned FIRST = (63 << 10) / 4 + 16;
#pragma unroll
  for (unsigned i = 0; i < 512; i += 64) words[FIRST + i + threadIdx.x] = pattern(1, i + threadIdx.x);
  __syncthreads();
#pragma unroll
  for (unsigned i = 0; i < 504; i += 8) {
    unsigned at = i + 7 - threadIdx.x % 8;
    if (words[FIRST + at] != pattern(1, at) || read_or_exit(&words[FIRST + at], false) != pattern(1, at)) *wrong = 1;
  }
}

// All blocks hold their memory at once.
__global__ void together(unsigned *out) {
  words[word_count() - 1 - threadIdx.x] = pattern(blockIdx.x, threadIdx.x);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) out[blockIdx.x] = words[word_count() - 6];
}

void opt_in(const void *kernel, unsigned bytes) {
  EXPECT(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) == cudaSuccess);
}

int main() {
  int processors, resident;
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  unsigned blocks = 3 * processors, *out;
  cudaMallocManaged(&out, (2 * blocks + 96) * sizeof *out);

  exchange<<<1, THREADS, 72 << 10>>>(out);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, exchange);
  unsigned most = MOST - attributes.sharedSizeBytes / 16 * 16 - 16;
  opt_in((void *)exchange, most);
  exchange<<<1, THREADS, MOST>>>(out);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);

  // Two streams, with more blocks than run at once. The second size is too large only with the static memory.
  cudaStream_t streams[2];
  for (auto &stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (unsigned bytes : {4096u, 64u << 10, most}) {
    for (int i : {0, 1}) exchange<<<blocks, THREADS, bytes, streams[i]>>>(out + i * blocks);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    unsigned wrong = 0;
    for (unsigned i = 0; i < 2 * blocks; i++) wrong += out[i] != expected_sum(i % blocks, bytes);
    EXPECT(wrong == 0);
  }

  for (unsigned i = 0; i < 32; i++) out[64 + i] = pattern(9, i);
  opt_in((void *)fragments, MOST);
  fragments<<<1, 32, MOST>>>(reinterpret_cast<uint4 *>(out + 64), out);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  for (unsigned i = 0; i < 64; i++) EXPECT(out[i] == pattern(9, i % 32));

  out[0] = 0;
  opt_in((void *)around_64_kib, MOST);
  around_64_kib<<<2, 64, MOST>>>(out);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && out[0] == 0);

  opt_in((void *)together, 80 << 10);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, together, 32, 80 << 10);
  EXPECT(resident >= 1);
  void *arguments[] = {&out};
  EXPECT(cudaLaunchCooperativeKernel(together, processors, 32, arguments, 80 << 10) == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < processors; i++) EXPECT(out[i] == pattern(i, 5));
  return report();
}
