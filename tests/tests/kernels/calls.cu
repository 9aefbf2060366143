// Tests branches, direct and indirect calls, and the math library that nvcc puts into each module.

#include <cmath>
#include <cstring>
#include <new>

#include "check.h"

#define BOTH __host__ __device__

// `--use_fast_math` takes `tanh.approx`, which is good to 2^-11.
#ifndef TOLERANCE
#define TOLERANCE 1
#endif

BOTH unsigned collatz(unsigned n) {
  unsigned steps = 0;
  for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  return steps;
}

// The loop has two entries, so the control flow is irreducible.
BOTH unsigned tangled(unsigned n) {
  unsigned total = 0;
  if (n & 1) goto middle;
  while (n > 2) {
    total += n, n -= 1;
  middle:
    total ^= n * 3, n /= 2;
    if (total % 7 == 0) break;
  }
  return total;
}

BOTH unsigned choose(unsigned n) {
  switch (n % 11) {
  case 0: return n * n;
  case 1: n += 7;
  case 2: return n ^ 0x55;
  case 3: return collatz(n);
  case 5: return n << 9;
  case 6: return ~n;
  case 7: return n / 3;
  case 8: return n % 5;
  default: return 1;
  }
}

__global__ void branches(unsigned *out) {
  unsigned i = threadIdx.x;
  out[i] = collatz(i + 1) + tangled(i) + choose(i);
}

struct Odd {
  unsigned char bytes[7];
};
struct Wide {
  double weight;
  int counts[9];
  char tag;
};

BOTH __noinline__ Wide blend(Odd odd, Wide wide, signed char shift, bool flag) {
  for (int i = 0; i < 9; i++) wide.counts[i] += odd.bytes[(i + wide.tag) % 7] + shift;
  wide.weight *= flag ? 2 : 3;
  return wide;
}

BOTH unsigned blended(unsigned i) {
  Wide wide = {i + 0.5, {1, 2, 3, 4, 5, 6, 7, 8, 9}, char(i)};
  Wide result = blend({{9, 8, 7, 6, 5, 4, (unsigned char)i}}, wide, -3, i & 1);
  return result.counts[i % 9] * 1000 + wide.counts[i % 9] * 100 + unsigned(result.weight);
}

__global__ void structures(unsigned *out) { out[threadIdx.x] = blended(threadIdx.x); }

BOTH unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursion(unsigned *out) { out[threadIdx.x] = fibonacci(threadIdx.x % 9); }

// The array is larger than the stack's limit, which counts only what recursion adds.
__global__ void recursion_beside_an_array(unsigned *out) {
  volatile unsigned array[1500];
  for (unsigned i = 0; i < 1500; i += 100) array[i + threadIdx.x] = i;
  unsigned result = fibonacci(threadIdx.x % 9);
  out[threadIdx.x] = result + array[1400 + threadIdx.x];
}

__device__ unsigned doubled(unsigned n) { return 2 * n; }
__device__ unsigned squared(unsigned n) { return n * n; }
__device__ unsigned (*operations[])(unsigned) = {doubled, squared};

__global__ void function_table(unsigned *out) {
  out[threadIdx.x] = operations[threadIdx.x & 1](threadIdx.x);
}

struct Shape {
  unsigned side;
  __device__ virtual unsigned area() const { return side * side; }
};
struct Triangle : Shape {
  __device__ unsigned area() const override { return side * side / 2; }
};

__device__ unsigned long long storage[32][2];

__global__ void construct(unsigned *out) {
  void *place = storage[threadIdx.x];
  Shape *shape = threadIdx.x % 3 ? new (place) Triangle : new (place) Shape;
  out[threadIdx.x] = shape->side = threadIdx.x;
}

// The objects were made by another kernel.
__global__ void virtual_calls(unsigned *out) {
  Shape *shape = reinterpret_cast<Shape *>(storage[threadIdx.x]);
  unsigned (Shape::*member)() const = out[threadIdx.x] ? nullptr : &Shape::area;
  out[threadIdx.x] = shape->area() + (shape->*member)();
}

__device__ __noinline__ unsigned leave_if(bool condition) {
  if (condition) asm volatile("exit;");
  return 5;
}
__device__ __noinline__ unsigned go_between(unsigned *word, bool leaves) {
  *word = 1;
  unsigned result = leave_if(leaves);
  *word = 2;
  return result;
}

__global__ void exit_in_a_call(unsigned *out) {
  unsigned more = go_between(&out[threadIdx.x], threadIdx.x % 3 == 0);
  __syncthreads();
  out[threadIdx.x] += more;
}

__global__ void stack_allocation(unsigned *out) {
  unsigned count = threadIdx.x % 8 + 1, total = 0;
  volatile unsigned *numbers = static_cast<unsigned *>(alloca(count * sizeof(unsigned)));
  for (unsigned i = 0; i < count; i++) numbers[i] = i + 1;
  for (unsigned i = 0; i < count; i++) total += numbers[count - 1 - i];
  out[threadIdx.x] = total;
}

// Zeros whose sign a careless merging of two operations would change.
__global__ void signed_zeros(unsigned *out, float minus_one) {
  float zero = __uint_as_float(out[threadIdx.x]);
  unsigned short half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(__fmul_rn(zero, minus_one)));
  out[threadIdx.x] = __float_as_uint(__fmul_rn(__fsub_rn(0.0f, zero), minus_one)) | half;
}

template <class Real> BOTH Real library(unsigned which, Real x) {
  switch (which) {
  case 0: return sin(x);
  case 1: return cos(x);
  case 2: return exp(x);
  case 3: return log(x);
  case 4: return pow(x, Real(2.5));
  case 5: return atan2(x, Real(-3));
  case 6: return tanh(x);
  case 7: return erf(x);
  case 8: return cbrt(x);
  case 9: return 1 / sqrt(x);
  case 10: return fmod(x, Real(0.375));
  case 11: return round(x * 10);
  case 12: return asinh(x);
  case 13: return lgamma(x + 3);
  case 14: return expm1(-x);
  default: return hypot(x, Real(7));
  }
}

BOTH float argument(unsigned i) { return 0.03125f + float(i / 16) * 0.1875f; }

// Each word says whether a result is close to the host's.
template <class Real> __global__ void math(unsigned *out, const double *wanted, double tolerance) {
  unsigned i = threadIdx.x;
  double error = fabs(library<Real>(i % 16, argument(i)) - wanted[i]);
  out[i] = error <= tolerance * fmax(fabs(wanted[i]), 1.0);
}

// Arguments this large take the library's slow reduction, with its table and its carry chains.
__global__ void large_angles(unsigned *out, const double *wanted) {
  out[threadIdx.x] = fabs(sin(ldexp(1.1, 30 * threadIdx.x)) - wanted[threadIdx.x]) < 1e-15;
}

// It keeps more values than a thread has registers, and so overwrites them all.
__noinline__ __device__ unsigned greedy(volatile unsigned *words) {
  unsigned kept[280], sum = 0;
#pragma unroll
  for (unsigned i = 0; i < 280; i++) kept[i] = *words + i;
#pragma unroll
  for (unsigned i = 0; i < 280; i++) *words = kept[279 - i], sum += *words;
  return sum;
}

// The kernel keeps more uniform values across those calls than a wave has scalar registers. LLVM lets a callee
// preserve no register at all if it is given a pointer to its caller's stack.
__global__ void scalars_across_a_greedy_call(unsigned *out, unsigned seed) {
  unsigned kept[160], own = 0;
#pragma unroll
  for (unsigned i = 0; i < 160; i++) kept[i] = seed = 3 * seed ^ seed >> 7;
  unsigned sum = greedy(&own);
  sum += greedy(&own);
#pragma unroll
  for (unsigned i = 0; i < 160; i++) sum = 5 * sum + kept[i];
  out[threadIdx.x] = sum;
}

unsigned after_greedy_calls(unsigned seed) {
  unsigned sum = 2 * (279 * 280 / 2);
  for (unsigned i = 0; i < 160; i++) sum = 5 * sum + (seed = 3 * seed ^ seed >> 7);
  return sum;
}

const double *on_device(const std::vector<double> &values) {
  double *copy;
  cudaMalloc(&copy, values.size() * sizeof(double));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(double), cudaMemcpyHostToDevice);
  return copy;
}

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  CHECK(branches, block(200), 200, collatz(i + 1) + tangled(i) + choose(i));
  CHECK(structures, block(40), 40, blended(i));
  CHECK(recursion, block(40), 40, fibonacci(i % 9));
  CHECK(recursion_beside_an_array, block(40), 40, fibonacci(i % 9) + 1400);
  CHECK(function_table, block(32), 32, i & 1 ? i * i : 2 * i);
  CHECK(construct, block(32), 32, i);
  CHECK(virtual_calls, block(32), 32, 2 * (i % 3 ? i * i / 2 : i * i));
  CHECK(exit_in_a_call, block(70), 70, i % 3 ? 7 : 1);
  CHECK(stack_allocation, block(40), 40, (i % 8 + 1) * (i % 8 + 2) / 2);
  CHECK(scalars_across_a_greedy_call, block(32), 32, after_greedy_calls(99), 99u);
  CHECK(signed_zeros, block(2), 2, 0x80008000, -1.0f);

  std::vector<double> wanted, sines;
  for (unsigned i = 0; i < 512; i++) wanted.push_back(library<double>(i % 16, argument(i)));
  for (int i = 0; i < 32; i++) sines.push_back(sin(ldexp(1.1, 30 * i)));
  // The programming guide allows these functions up to 6 ulp.
  CHECK(math<float>, block(512), 512, 1, on_device(wanted), 1.5e-6 * TOLERANCE);
  CHECK(math<double>, block(512), 512, 1, on_device(wanted), 2e-15);
  CHECK(large_angles, block(32), 32, 1, on_device(sines));
  return report();
}
