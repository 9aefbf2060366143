// Its PTX has one kernel below compute capability 8.6, and two from there on.
__global__ void always() {}

#if __CUDA_ARCH__ >= 860
__global__ void newer() {}
#endif
