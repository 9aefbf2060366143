// The benchmark's kernels that use no matrix instructions. nvcc and hipRTC both compile this file,
// and `cases.rs` has the inputs and the expected results.
//
// Left alone, nvcc unrolls loops that hipRTC does not, and the benchmark would measure that choice.
// So every loop has a pragma, by one rule: a loop with a constant trip count is unrolled fully, and
// any other loop is not unrolled. Carmine ignores PTX's "nounroll" pragma, so when you add a loop,
// check in `carmine compile --emit asm` that LLVM has not unrolled it either.

#ifdef __HIP__
// The CUDA intrinsics that HIP lacks, as a port would write them. Shuffles keep CUDA's 32 lanes.
#define __shfl_down_sync(mask, value, delta) __shfl_down(value, delta, 32)
#define __shfl_up_sync(mask, value, delta) __shfl_up(value, delta, 32)
#define __shfl_xor_sync(mask, value, lanes) __shfl_xor(value, lanes, 32)
#ifdef __GFX11__
#define __dp4a(a, b, sum) __builtin_amdgcn_sudot4(true, a, true, b, sum, false)
#else
#define __dp4a(a, b, sum) __builtin_amdgcn_sdot4(a, b, sum, false)
#endif
#endif

// On gfx11 hipRTC's `atomicAdd` of floats is a compare-and-swap loop. Carmine uses the hardware's
// instruction there, so the native kernel gets it too.
#ifdef __GFX11__
#define atomic_add_float __builtin_amdgcn_global_atomic_fadd_f32
#else
#define atomic_add_float atomicAdd
#endif

// Carmine compiles for the block size launched. The bound gives hipRTC the same register budget.
#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define ALL_LANES 0xffffffffu

__device__ int thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL saxpy(float *y, const float *x, float a, int n) {
  int i = thread_in_grid();
  if (i < n) y[i] = a * x[i] + y[i];
}

KERNEL reduce(float *total, const float *x, int n) {
  __shared__ float partial[32];
  float sum = 0;
#pragma unroll 1
  for (int i = thread_in_grid(); i < n; i += gridDim.x * blockDim.x) sum += x[i];
#pragma unroll
  for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_down_sync(ALL_LANES, sum, delta);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0;
#pragma unroll
    for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_down_sync(ALL_LANES, sum, delta);
    if (threadIdx.x == 0) atomic_add_float(total, sum);
  }
}

__device__ int warp_scan(int value) {
#pragma unroll
  for (int delta = 1; delta < 32; delta *= 2) {
    int below = __shfl_up_sync(ALL_LANES, value, delta);
    if (threadIdx.x % 32 >= delta) value += below;
  }
  return value;
}

KERNEL scan(int *out, const int *in) {
  __shared__ int totals[32];
  int warp = threadIdx.x / 32, value = warp_scan(in[thread_in_grid()]);
  if (threadIdx.x % 32 == 31) totals[warp] = value;
  __syncthreads();
  if (warp == 0) totals[threadIdx.x] = warp_scan(threadIdx.x < blockDim.x / 32 ? totals[threadIdx.x] : 0);
  __syncthreads();
  out[thread_in_grid()] = value + (warp > 0 ? totals[warp - 1] : 0);
}

KERNEL histogram(unsigned *bins, const unsigned char *bytes, int n) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 1
  for (int i = thread_in_grid(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

KERNEL transpose(float *out, const float *in, int n) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
#pragma unroll
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
#pragma unroll
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

KERNEL stencil(float *__restrict__ out, const float *__restrict__ in, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
    out[at] = 0.5f * in[at] + 0.125f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
  }
}

KERNEL product(float *c, const float *a, const float *b, int n) {
  __shared__ float rows[16][16], columns[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
#pragma unroll 1
  for (int start = 0; start < n; start += 16) {
    rows[y][x] = a[row * n + start + x];
    columns[y][x] = b[(start + y) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; k++) sum += rows[y][k] * columns[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

KERNEL sparse_product(float *y, const int *starts, const int *columns, const float *values, const float *x, int n) {
  int row = thread_in_grid();
  if (row >= n) return;
  float sum = 0;
#pragma unroll 1
  for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

KERNEL n_body(float4 *__restrict__ forces, const float4 *__restrict__ bodies, int n) {
  float4 own = bodies[thread_in_grid()], sum = {0, 0, 0, 0};
#pragma unroll 1
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
    float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), pull = other.w * inverse * inverse * inverse;
    sum.x += x * pull, sum.y += y * pull, sum.z += z * pull;
  }
  forces[thread_in_grid()] = sum;
}

// The normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
template <typename T> __device__ T normal(T d) {
  T k = 1 / (1 + T(0.2316419) * fabs(d));
  T series = k * (T(0.31938153) + k * (T(-0.356563782) + k * (T(1.781477937) + k * (T(-1.821255978) + k * T(1.330274429)))));
  T tail = T(0.3989422804014327) * exp(T(-0.5) * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

template <typename T> __device__ void price(T *calls, const T *spots, const T *strikes, const T *years, int n) {
  const T rate = 0.02, volatility = 0.3;
  int i = thread_in_grid();
  if (i >= n) return;
  T spread = volatility * sqrt(years[i]);
  T d = (log(spots[i] / strikes[i]) + (rate + volatility * volatility / 2) * years[i]) / spread;
  calls[i] = spots[i] * normal(d) - strikes[i] * exp(-rate * years[i]) * normal(d - spread);
}

KERNEL black_scholes_f32(float *calls, const float *spots, const float *strikes, const float *years, int n) {
  price(calls, spots, strikes, years, n);
}

KERNEL black_scholes_f64(double *calls, const double *spots, const double *strikes, const double *years, int n) {
  price(calls, spots, strikes, years, n);
}

__device__ float warp_sum(float value) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(ALL_LANES, value, lanes);
  return value;
}

// In this kernel and the next two, one warp computes each row.
KERNEL softmax(float *out, const float *in, int width) {
  int start = thread_in_grid() / 32 * width, lane = threadIdx.x % 32;
  float most = -3e38f, sum = 0;
#pragma unroll 1
  for (int i = lane; i < width; i += 32) most = fmaxf(most, in[start + i]);
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) most = fmaxf(most, __shfl_xor_sync(ALL_LANES, most, lanes));
#pragma unroll 1
  for (int i = lane; i < width; i += 32) sum += expf(in[start + i] - most);
  float scale = 1 / warp_sum(sum);
#pragma unroll 1
  for (int i = lane; i < width; i += 32) out[start + i] = expf(in[start + i] - most) * scale;
}

KERNEL layer_norm(float *out, const float *in, const float *gains, const float *biases, int width) {
  int start = thread_in_grid() / 32 * width, lane = threadIdx.x % 32;
  float sum = 0, squares = 0;
#pragma unroll 1
  for (int i = lane; i < width; i += 32) sum += in[start + i], squares += in[start + i] * in[start + i];
  float mean = warp_sum(sum) / width, scale = rsqrtf(warp_sum(squares) / width - mean * mean + 1e-5f);
#pragma unroll 1
  for (int i = lane; i < width; i += 32) out[start + i] = (in[start + i] - mean) * scale * gains[i] + biases[i];
}

KERNEL dot_int8(int *out, const int4 *__restrict__ matrix, const int4 *__restrict__ vector, int width) {
  int row = thread_in_grid() / 32, sum = 0;
#pragma unroll 1
  for (int i = threadIdx.x % 32; i < width; i += 32) {
    int4 a = matrix[row * width + i], b = vector[i];
    sum = __dp4a(a.w, b.w, __dp4a(a.z, b.z, __dp4a(a.y, b.y, __dp4a(a.x, b.x, sum))));
  }
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, lanes);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

__device__ unsigned rotate(unsigned word, int bits) { return word << bits | word >> (32 - bits); }

// MurmurHash3, of 64 bytes for each thread.
KERNEL hash(unsigned *out, const unsigned *words) {
  unsigned h = 0;
#pragma unroll
  for (int j = 0; j < 16; j++) {
    h = rotate(h ^ rotate(words[16 * thread_in_grid() + j] * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
  }
  h ^= 64;
  h = (h ^ h >> 16) * 0x85ebca6b;
  h = (h ^ h >> 13) * 0xc2b2ae35;
  out[thread_in_grid()] = h ^ h >> 16;
}

// One step of a bitonic sort.
KERNEL sort_step(unsigned *keys, unsigned distance, unsigned run) {
  unsigned i = thread_in_grid(), partner = i ^ distance;
  if (partner > i) {
    unsigned a = keys[i], b = keys[partner];
    if ((a > b) == ((i & run) == 0)) keys[i] = b, keys[partner] = a;
  }
}
