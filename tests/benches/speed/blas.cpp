// Calls cuBLAS or rocBLAS once for each case, and then writes a line `done` to standard error. The first
// argument names the library. Each further one is a case, with its words separated by spaces:
//
//   gemm TYPE OPS M N K BATCHES BETA, gemv TYPE OP M N, or axpy, scal, copy, dot, nrm2, asum or amax TYPE N
//
// Only `gemm` can be given to rocBLAS.

#include <cublas_v2.h>

#include <map>

#include "calls.h"

void *handle;

struct Type {
  int bytes, in_cublas, in_rocblas;
};
const std::map<std::string, Type> TYPES = {
    {"f16", {2, CUDA_R_16F, 150}}, {"bf16", {2, CUDA_R_16BF, 168}}, {"f32", {4, CUDA_R_32F, 151}}, {"f64", {8, CUDA_R_64F, 152}}};

// Both libraries sum 16-bit floats in single precision.
void gemm(Type type, std::istream &words) {
  std::string ops;
  long m, n, k, count, beta;
  words >> ops >> m >> n >> k >> count >> beta;
  int turn_a = ops[0] == 'T', turn_b = ops[1] == 'T', lda = turn_a ? k : m, ldb = turn_b ? n : k;
  Memory a(m * k * count * type.bytes), b(k * n * count * type.bytes), c(m * n * count * type.bytes);
  if (int t = type.in_cublas; is_ours)
    call("cublasGemmStridedBatchedEx", handle, turn_a, turn_b, m, n, k, factor(type.bytes, 1), a.address, t, lda, m * k, b.address, t, ldb, k * n,
         factor(type.bytes, beta), c.address, t, m, m * n, count, type.bytes == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  else
    t = type.in_rocblas,
    call("rocblas_gemm_strided_batched_ex", handle, 111 + turn_a, 111 + turn_b, m, n, k, factor(type.bytes, 1), a.address, t, lda, m * k, b.address, t,
         ldb, k * n, factor(type.bytes, beta), c.address, t, m, m * n, c.address, t, m, m * n, count, type.bytes == 8 ? 152 : 151, 0, 0, 0);
}

void gemv(Type type, std::istream &words) {
  std::string op;
  long m, n;
  words >> op >> m >> n;
  Memory a(m * n * type.bytes), x((m + n) * type.bytes), y((m + n) * type.bytes);
  const char *name = type.bytes == 2 ? "cublasHSHgemvStridedBatched" : type.bytes == 4 ? "cublasSgemvStridedBatched" : "cublasDgemvStridedBatched";
  call(name, handle, int(op == "T"), m, n, factor(type.bytes, 1), a.address, m, 0l, x.address, 1, 0l, factor(type.bytes, 0), y.address, 1, 0l, 1);
}

void level1(const std::string &routine, Type type, std::istream &words) {
  long n;
  words >> n;
  Memory x(n * type.bytes), y(n * type.bytes);
  double result;
  std::string name = std::string(routine == "amax" ? (type.bytes == 4 ? "cublasIs" : "cublasId") : type.bytes == 4 ? "cublasS" : "cublasD") + routine + "_v2";
  if (routine == "axpy") call(name, handle, n, factor(type.bytes, 1), x.address, 1, y.address, 1);
  else if (routine == "scal") call(name, handle, n, factor(type.bytes, 1), x.address, 1);
  else if (routine == "copy" || routine == "dot") call(name, handle, n, x.address, 1, y.address, 1, &result);
  else call(name, handle, n, x.address, 1, &result);
}

int main(int, char **arguments) {
  is_ours = *++arguments == std::string("cublas");
  open(is_ours ? "libcublas.so.13" : "librocblas.so.5");
  call(is_ours ? "cublasCreate_v2" : "rocblas_create_handle", &handle);
  each_case(arguments, [](const std::string &routine, std::istream &words) {
    std::string type;
    words >> type;
    if (routine == "gemm") gemm(TYPES.at(type), words);
    else if (routine == "gemv") gemv(TYPES.at(type), words);
    else level1(routine, TYPES.at(type), words);
  });
}
