// A kernel prints values that differ between Windows and Linux, in their size or in how the C library formats them.

#include <cmath>

#include "../driver/common.h"

void print() {
  const char *ptx = R"(.version 8.0
    .target sm_75
    .address_size 64
    .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
    .entry print(.param .u64 format, .param .u64 values) {
      .reg .b32 count; .reg .u64 a, b;
      ld.param.u64 a, [format]; ld.param.u64 b, [values];
      call (count), vprintf, (a, b);
    })";
  struct {
    long negative = -5;
    unsigned long small = 7;
    long long wide = -(1ll << 32);
    double reals[2] = {1.5, INFINITY};
    char format[32] = "%ld %lu %lld %e %f\n";
  } record;
  auto values = GET(CUdeviceptr, cuMemAlloc(&it, sizeof record)), format = values + offsetof(decltype(record), format);
  OK(cuMemcpyHtoD(values, &record, sizeof record));
  void *parameters[] = {&format, &values};
  auto printing = GET(CUmodule, cuModuleLoadData(&it, ptx));
  auto kernel = GET(CUfunction, cuModuleGetFunction(&it, printing, "print"));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
  OK(cuCtxSynchronize());
}

int main() { return run({print}); }
