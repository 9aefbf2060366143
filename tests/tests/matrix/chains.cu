// Tests accumulators that pass from one `mma` to the next, which the compiler keeps in AMD's
// layout. They pass along paths that the whole warp takes, and along divergent ones.

#include <cuda_fp16.h>

#include "../kernels/check.h"

__host__ __device__ int a_at(int step, int row, int k) { return (step + row * 7 + k * 13) % 7 - 3; }
__host__ __device__ int b_at(int step, int k, int column) { return (step * 3 + k * 5 + column * 11) % 5 - 2; }

__device__ unsigned pack(int low, int high) { return __half_as_ushort(__half(low)) | __half_as_ushort(__half(high)) << 16; }

// Adds one step's product to two tiles that lie side by side.
__device__ __forceinline__ void add(float (&sums)[8], int step) {
  int g = threadIdx.x % 32 / 4, k = threadIdx.x % 4 * 2;
  auto a = [&](int row, int k) { return pack(a_at(step, row, k), a_at(step, row, k + 1)); };
  auto b = [&](int k, int column) { return pack(b_at(step, k, column), b_at(step, k + 1, column)); };
  for (int tile = 0; tile < 2; tile++) {
    float *s = sums + 4 * tile;
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
                 : "r"(a(g, k)), "r"(a(g + 8, k)), "r"(a(g, k + 8)), "r"(a(g + 8, k + 8)), "r"(b(k, g + 8 * tile)), "r"(b(k + 8, g + 8 * tile)));
  }
}

// Each warp takes a different number of steps in each iteration, so two warps that share a wave
// diverge.
__global__ void chain(unsigned *out, int iterations, unsigned cleared_lanes) {
  float sums[8];
  for (int i = 0; i < 8; i++) sums[i] = threadIdx.x + i;
  for (int iteration = 0; iteration < iterations; iteration++)
    for (int step = 0; step < threadIdx.x / 32 * 3; step++) add(sums, step + iteration);
  if (cleared_lanes >> threadIdx.x % 32 & 1) {
    for (float &sum : sums) sum = 0;
    asm volatile("" ::: "memory");
    out[0] = 0;
  }
  __syncthreads();
  add(sums, 9);
  for (int i = 0; i < 8; i++) out[8 * threadIdx.x + i] = int(sums[i]);
}

int expected(int index, int iterations, unsigned cleared_lanes) {
  int thread = index / 8, i = index % 8, row = thread % 32 / 4 + (i & 2) * 4, column = thread % 4 * 2 + (i & 1) + (i & 4) * 2;
  int sum = thread + i;
  auto add = [&](int step) { for (int k = 0; k < 16; k++) sum += a_at(step, row, k) * b_at(step, k, column); };
  for (int iteration = 0; iteration < iterations; iteration++)
    for (int step = 0; step < thread / 32 * 3; step++) add(step + iteration);
  if (cleared_lanes >> thread % 32 & 1) sum = 0;
  return add(9), sum;
}

// A and B come by `ldmatrix`, and may be overwritten before they are used.
template <bool overwrites> __global__ void loaded(unsigned *out) {
  __shared__ __align__(16) __half rows[2][16][24];
  int lane = threadIdx.x;
  for (int at = lane; at < 256; at += 32) rows[0][at / 16][at % 16] = a_at(1, at / 16, at % 16), rows[1][at / 16][at % 16] = b_at(1, at % 16, at / 16);
  __syncwarp();
  unsigned a[4], b[2][2];
  auto address = [](void *row) { return unsigned(__cvta_generic_to_shared(row)); };
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %2, %1, %3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(address(&rows[0][lane % 8 + lane / 16 * 8][lane & 8])));
  for (int tile = 0; tile < 2; tile++)
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[tile][0]), "=r"(b[tile][1]) : "r"(address(&rows[1][lane % 8 + 8 * tile][lane & 8])));
  if (overwrites) __syncwarp(), rows[lane / 16][lane % 16][0] = 99, __syncwarp();
  float s[8] = {};
  for (int at = 0; at < 8; at += 4)
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(s[at]), "+f"(s[at + 1]), "+f"(s[at + 2]), "+f"(s[at + 3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[at / 4][0]), "r"(b[at / 4][1]));
  for (int i = 0; i < 8; i++) out[16 * (lane / 4 + (i & 2) * 4) + lane % 4 * 2 + (i & 1) + (i & 4) * 2] = int(s[i]);
}

int product(int row, int column) {
  int sum = 0;
  for (int k = 0; k < 16; k++) sum += a_at(1, row, k) * b_at(1, k, column);
  return sum;
}

int main() {
  for (auto kernel : {loaded<false>, loaded<true>}) CHECK(kernel, block(32), 256, product(i / 16, i % 16));
  for (int iterations : {0, 1, 3})
    for (unsigned cleared : {0u, 0x00f0f00fu}) CHECK(chain, block(160), 8 * 160, expected(i, iterations, cleared), iterations, cleared);
  return report();
}
