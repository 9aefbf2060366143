// What the tests of the other math libraries add to the model that cuBLAS's tests use.
#pragma once

#include <algorithm>
#include <numeric>

#include "../blas/model.h"

// With no rounds, a test runs once, for a random type. That is the sample for the other GPUs.
#define TYPES(test) \
  (rounds ? (EACH_TYPE(test)) \
          : (choose_modes(), one_of<void (*)()>({test<float>, test<double>, test<cuComplex>, test<cuDoubleComplex>})()))

inline double norm(const Dense &a) {
  double sum = 0;
  for (const Sum &it : a.all) sum += std::norm(it.value);
  return std::sqrt(sum);
}

inline Dense operator-(const Dense &a, const Dense &b) { return a + b.times(-1); }
inline Dense adjoint(const Dense &a) { return a.t().conj(); }
inline Dense identity(Index m, Index n) {
  return {m, n, [](Index i, Index j) { return Sum(i == j); }};
}
inline Dense corner(const Dense &a, Index m, Index n) { return {m, n, a}; }

inline Dense triangle(const Dense &a, cublasFillMode_t fill) {
  return a.map([=](Sum it, Index i, Index j) { return in_triangle(fill, i, j) ? it : Sum(); });
}

template <class T>
void assign(Matrix<T> &matrix, const Dense &values) {
  matrix.change([&](Wide, Index i, Index j) { return values(i, j).value; });
}

template <class T>
Dense random_dense(Index m, Index n) {
  return {m, n, [](Index, Index) { return Sum(widen(any<T>())); }};
}

// A workspace of exactly the size that was asked for. Nothing may be written after it.
template <class T>
struct Workspace : Buffer<T> {
  explicit Workspace(size_t count) : Buffer<T>(count) { this->upload(); }
  ~Workspace() { EXPECT(!memcmp(&this->download().back(), &this->host.back(), sizeof(T))); }
};
