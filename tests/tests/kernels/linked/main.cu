// Tests calls, variables and kernels across two units of relocatable device code. `library.cu` is
// the other unit.

#define OWN_NUMBER 2
#include "../check.h"
#include "shared.h"

__device__ unsigned from_main(unsigned n) { return tripled(n + 100); }

__global__ void main_kernel(unsigned *out) {
  unsigned i = threadIdx.x;
  out[i] = from_library(i) + table[i] * scale + own_function() + callback(i) + tally<0>;
}

int main() {
  CHECK(library_kernel, block(6), 6, 3 * (i + 100) + 25);
  unsigned scale_now = 1000;
  EXPECT(cudaMemcpyToSymbol(scale, &scale_now, sizeof scale_now) == cudaSuccess);
  CHECK(main_kernel, block(4), 4, 3 * i + 25 + (i + 1) * 10000 + 4 + 3 * (i + 100) + 6);
  return report();
}
