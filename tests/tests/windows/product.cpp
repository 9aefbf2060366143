// Multiplies two matrices with the cuBLAS that it imports, and then finds the same one by its path.

#include <cublas_v2.h>
#include <windows.h>

#include "../driver/common.h"

void the_product_is_right() {
  cublasHandle_t handle;
  EXPECT(!cublasCreate(&handle));
  // Small integers keep the product exact.
  const int n = 33;
  std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);
  for (int i = 0; i < n * n; i++) a[i] = i % 7 - 3, b[i] = i % 5 - 2;
  for (int i = 0; i < n * n; i++)
    for (int k = 0; k < n; k++) expected[i] += 2 * a[i % n + k * n] * b[k + i / n * n];

  size_t bytes = n * n * sizeof(float);
  auto upload = [&](std::vector<float> &values) {
    auto address = GET(CUdeviceptr, cuMemAlloc(&it, bytes));
    OK(cuMemcpyHtoD(address, values.data(), bytes));
    return reinterpret_cast<float *>(address);
  };
  float two = 2, zero = 0, *product = upload(c);
  EXPECT(!cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &two, upload(a), n, upload(b), n, &zero, product, n));
  OK(cuMemcpyDtoH(c.data(), CUdeviceptr(product), bytes));
  EXPECT(c == expected);
}

void paths_lead_to_carmine() {
  EXPECT(GetProcAddress(LoadLibraryA(".\\CUBLAS64_12.DLL"), "cublasGetVersion_v2"));
  // This is where OptiX's header looks.
  EXPECT(GetProcAddress(LoadLibraryA("C:\\Windows\\System32\\nvoptix.dll"), "optixQueryFunctionTable"));
}

int main() { return run({the_product_is_right, paths_lead_to_carmine}); }
