// What the driver reports of a GPU must be what its kernels find there.

#include <cooperative_groups.h>

#include <chrono>
#include <thread>

#include "../kernels/check.h"

int attribute(cudaDeviceAttr which) {
  int value = -1;
  EXPECT(cudaDeviceGetAttribute(&value, which, 0) == cudaSuccess);
  return value;
}

// Each block waits for the one before it, and reads at an address that is the same for all its threads.
__global__ void chain(unsigned *words, volatile unsigned *flags) {
  while (__any_sync(~0u, blockIdx.x && !flags[blockIdx.x])) {}
  __threadfence();
  words[blockIdx.x + 1] = words[blockIdx.x] + 1;
  __threadfence();
  flags[blockIdx.x + 1] = 1;
}

__global__ void read_clocks(unsigned long long *out) {
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(out[0]));
  out[1] = clock64();
}

// The host reads its clock before and after each of two launches, which bounds the time between them.
void clocks() {
  unsigned long long *ticks;
  double host[2][2];
  auto now = [] { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); };
  cudaMallocHost(&ticks, 4 * sizeof *ticks);
  for (int index : {0, 0, 1}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200 * index));
    host[index][0] = now();
    read_clocks<<<1, 1>>>(ticks + 2 * index);
    cudaDeviceSynchronize();
    host[index][1] = now();
  }
  for (double seconds : {(ticks[2] - ticks[0]) / 1e9, (ticks[3] - ticks[1]) / (1e3 * attribute(cudaDevAttrClockRate))})
    EXPECT(seconds > 0.99 * (host[1][0] - host[0][1]) && seconds < 1.01 * (host[1][1] - host[0][0]));
}

__global__ void __launch_bounds__(1024) many_registers(volatile float *words) {
  float held[40];
#pragma unroll
  for (int i = 0; i < 40; i++) held[i] = words[threadIdx.x * 40 + i];
#pragma unroll
  for (int i = 0; i < 40; i++) words[threadIdx.x * 40 + i] = held[39 - i];
}

__global__ void meet(unsigned *count) {
  atomicAdd(count, threadIdx.x == 0);
  cooperative_groups::this_grid().sync();
}

// Seven times the first size fits in 64 KiB, unless it is rounded up as the hardware does.
void occupancy() {
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, many_registers, 1024, 0);
  EXPECT(blocks >= 1);
  unsigned *count;
  cudaMallocManaged(&count, sizeof *count);
  for (size_t shared : {9300, 21800, 4}) {
    void *arguments[] = {&count};
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, meet, 64, shared);
    unsigned all = blocks * attribute(cudaDevAttrMultiProcessorCount);
    *count = 0;
    EXPECT(cudaLaunchCooperativeKernel(meet, all, 64, arguments, shared) == cudaSuccess);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess && *count == all);
    EXPECT(cudaLaunchCooperativeKernel(meet, all + 1, 64, arguments, shared) == cudaErrorCooperativeLaunchTooLarge);
    cudaGetLastError();
  }
}

void check_all() {
  unsigned *flags;
  cudaMalloc(&flags, 17 * sizeof *flags);
  cudaMemset(flags, 0, 17 * sizeof *flags);
  CHECK(chain, grid(16, 32), 17, i, flags);
  clocks();
  occupancy();
}

// The driver starts on a thread that has ended when the process does.
int main() {
  std::thread(check_all).join();
  return report();
}
