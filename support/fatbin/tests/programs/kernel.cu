// Calls a function of another translation unit when it is built as relocatable device code.
#ifdef __CUDACC_RDC__
extern __device__ int twice(int x);
#else
#include "twice.cu"
#endif

extern "C" __global__ void double_it(int *x) { *x = twice(*x); }
