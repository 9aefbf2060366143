// Kernels that use `printf`, `assert` and `trap`. The program's argument chooses which to run, and
// `runtime.rs` checks the output.

#include <cassert>
#include <cmath>
#include <cstdio>
#include <string>

// `zero` keeps the compiler from formatting anything itself.
__host__ __device__ void conversions(int zero) {
  char unterminated[] = {'a', 'b', char('c' + zero)};
  double third = 1.0 / (3 + zero);
  printf("no arguments, 100%%\n");
  printf("%d %i %u %o %x %X|%5d|%-5d|%05d|%+d|% d|%#x|%#o|%.4d\n", zero - 1, -2147483647 - 1, -1, 8,
         0xbeef, 0xbeef, 42, 42, -42, 42, 42, 255, 8, 7);
  printf("%c%3c %lld %llu %lx %d %ld %hd %hu %zu\n", 'o', 'k', -1ll << 40, ~0ull, 0xabcdef012345ul, 1,
         -5l, 0x18000 + zero, 0x18000 + zero, sizeof third);
  printf("%f %.0f %10.3f %e %E %g %G %g %a %A %#.0f\n", third, 2.5, -third, 12345.678, 1e-300, 1e-5,
         1e20, 100000.0, 0.75, -third, 3.0);
  printf("%d %f %f %f %+f\n", zero, float(third), INFINITY + zero, -INFINITY, 0.0);
  printf("%s|%8s|%-8s|%.2s|%.3s|%s|\n", "text", "right", "left", "cut", unterminated, "%s%n%d");
  printf("%*d|%*d|%.*f|%.*s|%p\n", 6, 1, -6, 2, 2, third, 2, unterminated, (void *)0x1234);
}

__global__ void print_conversions() { conversions(threadIdx.x); }

__global__ void print_lines(int launch) {
  printf("%d %d\n", launch, blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void count_arguments(int *count) { *count = printf("%d %s %f\n", 1, "two", 3.0); }

__device__ __noinline__ void require_small(unsigned number) { assert(number < 33); }
__global__ void fail_assertion(int **) { require_small(threadIdx.x); }

__global__ void trap(int **result) {
  if (threadIdx.x == 5) __trap();
  if (threadIdx.x == 5) *result = nullptr;
  __syncthreads();
}

// If this ran after a failure, it would store through a pointer that was never written.
__global__ void use_result(int **result) { **result = 1; }

void show(const char *call, cudaError_t error) { printf("%s: %s\n", call, cudaGetErrorName(error)); }

void fail(void (*kernel)(int **)) {
  int **result;
  cudaMalloc(&result, sizeof *result);
  cudaMemset(result, 0, sizeof *result);
  kernel<<<1, 34>>>(result);
  use_result<<<1, 1>>>(result);
  show("synchronise", cudaDeviceSynchronize());
  show("allocate", cudaMalloc(&result, 1));
  show("stream", cudaStreamSynchronize(0));
}

int main(int, char **arguments) {
  std::string task = arguments[1];
  if (task == "host") conversions(0);
  if (task == "device") print_conversions<<<1, 1>>>();
  if (task == "count") {
    int *count;
    cudaMallocManaged(&count, sizeof *count);
    puts("before");
    count_arguments<<<1, 1>>>(count);
    cudaStreamSynchronize(0);
    printf("%d\n", *count);
  }
  // Together, the launches wrap around the smallest buffer more than once.
  if (task == "lines" || task == "flood") cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 16);
  for (int launch = 0; task == "lines" && launch < 10; launch++) {
    print_lines<<<4, 100>>>(launch);
    cudaDeviceSynchronize();
  }
  if (task == "flood") print_lines<<<32, 128>>>(0);
  if (task == "assert") fail(fail_assertion);
  if (task == "trap") fail(trap);
  cudaDeviceSynchronize();
}
