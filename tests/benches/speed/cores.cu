// The benchmark's one kernel with matrix instructions: C = A * transposed B, with f16 inputs and f32
// sums. nvcc compiles it with `ldmatrix` and `mma`, and hipRTC with gfx11's WMMA builtin. A block
// computes 64 x 64 elements of C, and each of its four warps 32 x 32. Unrolling follows the rule in
// `kernels.cu`.

// A tile in shared memory. Each row has 32 f16 values, then 16 bytes of padding.
typedef uint4 Tile[64][5];

#ifdef __HIP__
typedef _Float16 Factor __attribute__((ext_vector_type(16)));
typedef float Sums __attribute__((ext_vector_type(8)));

__device__ void load(Factor &factor, uint4 (*rows)[5], int k, int lane) {
  __builtin_memcpy(&factor, &rows[lane % 16][k], sizeof factor);
}

__device__ void multiply(Sums &sums, Factor &a, Factor &b) {
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sums);
}

__device__ void store(float *c, int n, Sums &sums, int lane) {
#pragma unroll
  for (int i = 0; i < 8; i++) c[(2 * i + lane / 16) * n + lane % 16] = sums[i];
}
#else
typedef unsigned Factor[4];
typedef float Sums[8];

__device__ void load(Factor &factor, uint4 (*rows)[5], int k, int lane) {
  unsigned address = __cvta_generic_to_shared(&rows[lane % 16][k + lane / 16]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(factor[0]), "=r"(factor[1]), "=r"(factor[2]), "=r"(factor[3])
               : "r"(address));
}

__device__ void multiply(Sums &sums, Factor &a, Factor &b) {
#pragma unroll
  for (int half = 0; half < 2; half++) {
    float *d = sums + 4 * half;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[half]), "r"(b[half + 2]));
  }
}

__device__ void store(float *c, int n, Sums &sums, int lane) {
#pragma unroll
  for (int i = 0; i < 8; i++) c[(lane / 4 + i / 2 % 2 * 8) * n + lane % 4 * 2 + i % 2 + i / 4 * 8] = sums[i];
}
#endif

extern "C" __global__ void __launch_bounds__(128) mma_product(float *c, const uint4 *a, const uint4 *b, int n) {
  __shared__ Tile rows, columns;
  int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 32;
  Sums sums[2][2] = {};
#pragma unroll 1
  for (int start = 0; start < n / 8; start += 4) {
#pragma unroll
    for (int i = 0; i < 2; i++) {
      int row = threadIdx.x / 4 + 32 * i, k = threadIdx.x % 4;
      rows[row][k] = a[(blockIdx.y * 64 + row) * (n / 8) + start + k];
      columns[row][k] = b[(blockIdx.x * 64 + row) * (n / 8) + start + k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; k += 2) {
      Factor first[2], second[2];
#pragma unroll
      for (int i = 0; i < 2; i++) load(first[i], rows + top + 16 * i, k, lane), load(second[i], columns + left + 16 * i, k, lane);
#pragma unroll
      for (int i = 0; i < 4; i++) multiply(sums[i / 2][i % 2], first[i / 2], second[i % 2]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    store(c + (blockIdx.y * 64 + top + i / 2 * 16) * n + blockIdx.x * 64 + left + i % 2 * 16, n, sums[i / 2][i % 2], lane);
  }
}
