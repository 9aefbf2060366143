// The second unit of the program in `main.cu`, which uses what is defined here.

#define OWN_NUMBER 5
#include "shared.h"

__device__ unsigned table[4] = {10, 20, 30, 40};
__constant__ unsigned scale = 7;
__device__ unsigned (*callback)(unsigned) = from_main;

__device__ unsigned from_library(unsigned n) { return tripled(n) + own_function(); }

__global__ void library_kernel(unsigned *out) {
  atomicAdd(&tally<0>, 1);
  out[threadIdx.x] = from_main(threadIdx.x) + own_function();
}
