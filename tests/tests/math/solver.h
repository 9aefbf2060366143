// What cuSOLVER's tests share: ways to call a routine, bounds on residuals, and random matrices.
#pragma once

#include <cusolverDn.h>
#include <cusolverSp.h>

#include "cases.h"

inline cusolverDnHandle_t solver;
inline cusolverDnParams_t parameters;
const auto LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
const auto VECTORS = CUSOLVER_EIG_MODE_VECTOR;

#define OF_TYPE(real, complex) pick<T>(cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, cusolverDnZ##complex)
#define SOLVE(stem, ...) OK(OF_TYPE(stem, stem)(solver, __VA_ARGS__))
#define SOLVE_AS(real, complex, ...) OK(OF_TYPE(real, complex)(solver, __VA_ARGS__))

// Runs an `X` routine with the workspace that it asks for.
#define UNTYPED_SOLVE(name, info, ...) \
  do { \
    size_t on_gpu, on_host; \
    OK(cusolverDnX##name##_bufferSize(solver, __VA_ARGS__, &on_gpu, &on_host)); \
    OK(cusolverDnX##name(solver, __VA_ARGS__, Workspace<int8_t>(on_gpu).get(), on_gpu, nullptr, on_host, info.get())); \
  } while (0)

struct Info : Buffer<int> {
  explicit Info(Index count = 1) : Buffer(count) { upload(); }
  int operator*() const { return download()[0]; }
  void expect_zeros() const { EXPECT(std::count(host.begin(), host.end(), -1) - 1 == zeros()); }
  Index zeros() const {
    std::vector<int> now = download();
    return std::count(now.begin(), now.end(), 0);
  }
};

// LAPACK's own tests accept a residual of 30 times the order and the roundoff, relative to the operands' norms.
template <class T>
bool is_small(const Dense &residual, double scale) {
  return norm(residual) <= 30 * std::max({residual.rows, residual.columns, Index(1)}) * Traits<T>::unit * scale;
}
template <class T>
bool is_near(const Dense &a, const Dense &b) {
  return is_small<T>(a - b, norm(b));
}
template <class T>
bool solves(const Dense &a, const Dense &x, const Dense &b) {
  return is_small<T>(a * x - b, norm(a) * norm(x));
}
template <class T>
bool is_orthonormal(const Dense &q) {
  return is_small<T>(adjoint(q) * q - identity(q.columns, q.columns), 1 + q.rows / (q.columns + 1.0));
}

inline Dense diagonal(const Dense &values, Index m, Index n) {
  return {m, n, [&](Index i, Index j) { return i == j ? values(i) : Sum(); }};
}
template <class T>
Dense result(Matrix<T> &matrix) {
  return matrix.refresh(), matrix.dense();
}

// Small, or large enough to be cut into parts.
inline Index any_order(Index most = 110) { return coin() ? any_size(40) : between(66, most); }

template <class T>
Dense definite(Index n) {
  Dense root = random_dense<T>(n, n);
  return (root * adjoint(root) + identity(n, n).times(n)).real_diagonal();
}

// A batch whose matrices follow each other without a gap.
template <class T>
struct Batch : Matrix<T> {
  Batch(Storage storage, Index count) : Matrix<T>(storage, count) {
    this->stride = this->size;
    memset((void *)this->buffer.host.data(), 0xff, this->buffer.bytes());
    this->change([](Wide, Index, Index) { return widen(any<T>()); });
  }
};
