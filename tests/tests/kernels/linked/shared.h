// The declarations that both units include. Each unit gets a weak copy of the template, and a
// private copy of the other definitions.
#pragma once

template <class Number> __device__ __noinline__ Number tripled(Number n) { return 3 * n; }
template <int> __device__ unsigned tally = 0;

static __device__ unsigned own_number = OWN_NUMBER;
static __device__ __noinline__ unsigned own_function() { return own_number * OWN_NUMBER; }

extern __device__ unsigned table[4];
extern __constant__ unsigned scale;
extern __device__ unsigned (*callback)(unsigned);
__device__ unsigned from_library(unsigned n);
__device__ unsigned from_main(unsigned n);
__global__ void library_kernel(unsigned *out);
