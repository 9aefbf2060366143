// Makes the calls to NVIDIA's runtime that most programs make, and checks their effects.

#include "../kernels/check.h"

#define SUCCEEDS(call) EXPECT(call == cudaSuccess)

__device__ unsigned message = 1;
__constant__ unsigned factors[2] = {2, 3};
__managed__ unsigned total = 100;

__global__ void send(unsigned value) { message = value; }
__global__ void receive(unsigned *out) { out[threadIdx.x] = message * factors[threadIdx.x]; }
__global__ void add_to_total(const unsigned *numbers) { atomicAdd(&total, numbers[threadIdx.x]); }

void variables() {
  CHECK(receive, block(2), 2, i + 2);
  send<<<1, 1>>>(21);
  CHECK(receive, block(2), 2, 21 * (i + 2));

  unsigned value = 10;
  SUCCEEDS(cudaMemcpyToSymbol(factors, &value, sizeof value, sizeof value));
  CHECK(receive, block(2), 2, i ? 210 : 42);
  SUCCEEDS(cudaMemcpyFromSymbol(&value, message, sizeof value));
  EXPECT(value == 21);
}

// The kernel's stream waits for the copy's.
void streams_and_events() {
  const unsigned COUNT = 1000;
  unsigned *pinned, *numbers;
  cudaStream_t copying, adding;
  cudaEvent_t start, copied;
  SUCCEEDS(cudaMallocHost(&pinned, COUNT * sizeof *pinned));
  SUCCEEDS(cudaMalloc(&numbers, COUNT * sizeof *numbers));
  SUCCEEDS(cudaStreamCreate(&copying));
  SUCCEEDS(cudaStreamCreateWithFlags(&adding, cudaStreamNonBlocking));
  SUCCEEDS(cudaEventCreate(&start));
  SUCCEEDS(cudaEventCreate(&copied));

  unsigned before = total;
  auto fill = [](void *numbers) {
    for (unsigned i = 0; i < COUNT; i++) static_cast<unsigned *>(numbers)[i] = i;
  };
  SUCCEEDS(cudaEventRecord(start, copying));
  SUCCEEDS(cudaLaunchHostFunc(copying, fill, pinned));
  SUCCEEDS(cudaMemcpyAsync(numbers, pinned, COUNT * sizeof *pinned, cudaMemcpyDefault, copying));
  SUCCEEDS(cudaEventRecord(copied, copying));
  SUCCEEDS(cudaStreamWaitEvent(adding, copied));
  add_to_total<<<1, COUNT, 0, adding>>>(numbers);
  SUCCEEDS(cudaStreamSynchronize(adding));
  EXPECT(total == before + COUNT * (COUNT - 1) / 2);

  float milliseconds = -1;
  SUCCEEDS(cudaEventElapsedTime(&milliseconds, start, copied));
  EXPECT(milliseconds >= 0);
  SUCCEEDS(cudaStreamDestroy(copying));
  SUCCEEDS(cudaFreeHost(pinned));
  SUCCEEDS(cudaFree(numbers));
}

void refusals() {
  void *memory;
  send<<<1, 1025>>>(0);
  EXPECT(cudaGetLastError() != cudaSuccess);
  EXPECT(cudaMalloc(&memory, size_t(1) << 50) == cudaErrorMemoryAllocation);
  EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice);
  cudaGetLastError();
}

int main() {
  cudaDeviceProp device;
  if (cudaError_t error = cudaGetDeviceProperties(&device, 0)) return puts(cudaGetErrorName(error)), 1;
  EXPECT(device.warpSize == 32 && device.maxThreadsPerBlock == 1024);
  variables();
  streams_and_events();
  refusals();
  // A reset puts the variables back to their initial values.
  SUCCEEDS(cudaDeviceReset());
  variables();
  return report();
}
