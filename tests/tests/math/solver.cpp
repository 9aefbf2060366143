// cuSOLVER, by the residuals of its results.

#include "solver.h"

template <class T>
void lu() {
  Index m = any_order(), n = coin() ? m : any_order(), k = std::min(m, n), zero = between(0, 2) || !k ? -1 : between(0, k - 1),
        sides = any_size(9);
  describe(std::string("getrf ") + Traits<T>::name, m, n, zero, is_wide);
  Matrix<T> a(full(m, n)), b(full(m, sides));
  a.change([&](Wide it, Index, Index j) { return j == zero ? 0 : it; });
  Dense before = a.dense(), right = b.dense();
  Buffer<int> narrow(k);
  Buffer<int64_t> wide(k);
  Info info;
  auto code = Traits<T>::code;
  if (is_wide) {
    size_t on_gpu, on_host;
    OK(cusolverDnXgetrf_bufferSize(solver, parameters, m, n, code, a.get(), a.ld, code, &on_gpu, &on_host));
    OK(cusolverDnXgetrf(solver, parameters, m, n, code, a.get(), a.ld, wide.get(), code, Workspace<int8_t>(on_gpu).get(), on_gpu,
                        nullptr, 0, info.get()));
  } else SOLVE(getrf, m, n, a.get(), a.ld, nullptr, narrow.get(), info.get());
  EXPECT(*info == zero + 1);

  std::vector<Index> order(m);
  std::iota(order.begin(), order.end(), 0);
  auto [few, many] = std::pair(narrow.download(), wide.download());
  for (Index j = 0; j < k; j++) std::swap(order[j], order.at((is_wide ? many[j] : few[j]) - 1));
  Dense factors = result(a), l = triangle(corner(factors, m, k), LOWER).unit_diagonal();
  EXPECT(is_near<T>(l * triangle(corner(factors, k, n), UPPER), {m, n, [&](Index i, Index j) { return before(order[i], j); }}));
  for (Sum it : l.all) EXPECT(std::abs(it.value) <= 1.5);
  if (m != n || zero >= 0) return;
  cublasOperation_t op = any_op();
  if (is_wide)
    OK(cusolverDnXgetrs(solver, parameters, op, n, sides, code, a.get(), a.ld, wide.get(), code, b.get(), b.ld, info.get()));
  else SOLVE(getrs, op, n, sides, a.get(), a.ld, narrow.get(), b.get(), b.ld, info.get());
  EXPECT(solves<T>(before.op(op), result(b), right));
}

template <class T>
void cholesky() {
  Index n = any_order(), count = one_of({1, 1, 3}), bad = between(0, 2) || !n ? -1 : between(0, n - 1);
  cublasFillMode_t fill = any_fill();
  describe(std::string("potrf ") + Traits<T>::name, n, count, bad, fill);
  Matrix<T> a(full(n, n, fill), count), b(full(n, 1), count);
  assign(a, definite<T>(n).map(
                [&](Sum it, Index i, Index j) { return i == bad && j == bad ? Sum(one_of<double>({-1, NAN})) : it; }));
  Dense before = a.dense().mirrored(true), right = b.dense(count - 1);
  Info info(count);
  if (count > 1) SOLVE(potrfBatched, fill, n, a.pointers(), a.ld, info.get(), count);
  else if (is_wide) UNTYPED_SOLVE(potrf, info, parameters, fill, n, Traits<T>::code, a.get(), a.ld, Traits<T>::code);
  else SOLVE(potrf, fill, n, a.get(), a.ld, nullptr, 0, info.get());
  EXPECT(*info == bad + 1 && info.download()[count - 1] == bad + 1);
  Dense l = fill == LOWER ? result(a) : adjoint(result(a));
  if (bad >= 0) return;
  EXPECT(is_near<T>(l * adjoint(l), before));
  if (count > 1) SOLVE(potrsBatched, fill, n, 1, a.pointers(), a.ld, b.pointers(), b.ld, info.get(), count);
  else SOLVE(potrs, fill, n, 1, a.get(), a.ld, b.get(), b.ld, info.get());
  EXPECT((b.refresh(), solves<T>(before, b.dense(count - 1), right)));
  if (is_wide) {
    UNTYPED_SOLVE(trtri, info, fill, CUBLAS_DIAG_NON_UNIT, n, Traits<T>::code, a.get(), a.ld);
    EXPECT(solves<T>(fill == LOWER ? l : adjoint(l), result(a), identity(n, n)));
  } else {
    SOLVE(potri, fill, n, a.get(), a.ld, nullptr, 0, info.get());
    EXPECT(solves<T>(before, result(a).mirrored(true), identity(n, n)));
  }
}

// As in LAPACK, a unit diagonal is neither read nor written.
template <class T>
void unit_triangle(cublasFillMode_t fill) {
  Index n = between(1, 9);
  describe(std::string("unit trtri ") + Traits<T>::name, n, fill);
  Matrix<T> a(full(n, n, fill));
  Dense before = a.dense();
  Info info;
  UNTYPED_SOLVE(trtri, info, fill, CUBLAS_DIAG_UNIT, n, Traits<T>::code, a.get(), a.ld);
  Dense after = result(a);
  EXPECT(*info == 0 && solves<T>(before.unit_diagonal(), after.unit_diagonal(), identity(n, n)));
  for (Index j = 0; j < n; j++) EXPECT(after(j, j).value == before(j, j).value);
}

// Multiplies out LAPACK's form of the lower factorisation, in which each step has its own exchange.
Dense from_ldl(const Dense &factors, const std::vector<int64_t> &pivots) {
  Index n = factors.rows;
  Dense all = identity(n, n), d = all.times(0);
  for (Index k = 0, last; k < n; k = last + 1) {
    last = k + (pivots[k] < 0);
    for (Index i = 0; i < n; i++) std::swap(all.all[i + last * n], all.all.at(i + (std::abs(pivots[k]) - 1) * n));
    for (Index j = k; j <= last; j++) {
      for (Index i = j; i <= last; i++) d.all[i + j * n] = d.all[j + i * n] = factors(i, j);
      for (Index below = last + 1; below < n; below++)
        for (Index i = 0; i < n; i++) all.all[i + j * n] = all(i, j) + all(i, below) * factors(below, j);
    }
  }
  return all * d * all.t();
}

template <class T>
void ldl() {
  Index n = any_order(), sides = any_size(3), zero = between(0, 3) || !n ? -1 : between(0, n - 1);
  cublasFillMode_t fill = any_fill();
  double on_diagonal = one_of({0.0, 1.0, 4.0}) + (n < 3);
  describe(std::string("sytrf ") + Traits<T>::name, n, fill, zero, on_diagonal);
  Matrix<T> a(full(n, n, fill)), b(full(n, sides));
  a.change([&](Wide it, Index i, Index j) { return i == zero || j == zero ? 0 : i == j ? it * on_diagonal : it; });
  Dense before = a.dense().mirrored(false), right = b.dense();
  Buffer<int> narrow(n);
  Info info;
  int size;
  SOLVE(sytrf_bufferSize, n, a.get(), a.ld, &size);
  SOLVE(sytrf, fill, n, a.get(), a.ld, narrow.get(), Workspace<T>(size).get(), size, info.get());
  EXPECT((*info > 0) == (zero >= 0));

  std::vector<int> few = narrow.download();
  std::vector<int64_t> pivots(few.begin(), few.end() - 1), turned(pivots.rbegin(), pivots.rend());
  for (int64_t &it : turned) it = it > 0 ? n + 1 - it : -(n + 1 + it);
  auto turn = [&](const Dense &it) { return Dense(n, n, [&](Index i, Index j) { return it(n - 1 - i, n - 1 - j); }); };
  EXPECT(is_near<T>(fill == LOWER ? from_ldl(result(a), pivots) : turn(from_ldl(turn(result(a)), turned)), before));
  if (zero >= 0) return;
  Buffer<int64_t> wide(pivots);
  UNTYPED_SOLVE(sytrs, info, fill, n, sides, Traits<T>::code, a.get(), a.ld, wide.get(), Traits<T>::code, b.get(), b.ld);
  EXPECT(solves<T>(before, result(b), right));
}

// The product of reflections whose vectors are the columns of `v`.
Dense reflections(const Dense &v, const Dense &tau) {
  Dense q = identity(v.rows, v.rows);
  for (Index j = 0; j < v.columns; j++) {
    Dense one(v.rows, 1, [&](Index i, Index) { return i > j ? v(i, j) : Sum(i == j); });
    q = q - (q * one) * adjoint(one).times(tau(j).value);
  }
  return q;
}

template <class T>
void qr() {
  Index m = any_order(80), n = any_order(80), k = std::min(m, n), other = any_size(20), columns = between(k, m);
  bool is_left = coin();
  cublasOperation_t op = coin() ? CUBLAS_OP_N : is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  describe(std::string("geqrf ") + Traits<T>::name, m, n, other, columns, is_left, op);
  Matrix<T> a(full(m, n)), tau(strided(k, 1)), c(is_left ? full(m, other) : full(other, m)), expanded(full(m, columns));
  Dense before = a.dense(), plain = c.dense();
  Info info;
  int size;
  SOLVE(geqrf_bufferSize, m, n, a.get(), a.ld, &size);
  if (is_wide)
    UNTYPED_SOLVE(geqrf, info, parameters, m, n, Traits<T>::code, a.get(), a.ld, Traits<T>::code, tau.get(), Traits<T>::code);
  else SOLVE(geqrf, m, n, a.get(), a.ld, tau.get(), Workspace<T>(size).get(), size, info.get());
  Dense factors = result(a), q = reflections(corner(factors, m, k), result(tau));
  EXPECT(*info == 0 && is_orthonormal<T>(q) && is_near<T>(q * triangle(factors, UPPER), before));

  cublasSideMode_t side = is_left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  SOLVE_AS(ormqr_bufferSize, unmqr_bufferSize, side, op, c.rows, c.columns, k, a.get(), a.ld, tau.get(), c.get(), c.ld, &size);
  SOLVE_AS(ormqr, unmqr, side, op, c.rows, c.columns, k, a.get(), a.ld, tau.get(), c.get(), c.ld, Workspace<T>(size).get(), size,
           info.get());
  EXPECT(is_near<T>(result(c), is_left ? q.op(op) * plain : plain * q.op(op)));
  expanded.change([&](Wide, Index i, Index j) { return j < k && i > j ? factors(i, j).value : NAN; });
  SOLVE_AS(orgqr_bufferSize, ungqr_bufferSize, m, columns, k, expanded.get(), expanded.ld, tau.get(), &size);
  SOLVE_AS(orgqr, ungqr, m, columns, k, expanded.get(), expanded.ld, tau.get(), Workspace<T>(size).get(), size, info.get());
  EXPECT(is_near<T>(result(expanded), corner(q, m, columns)));
}

// With equal columns, what is left after each reflection is only rounding error, and soon subnormal.
template <class T>
void equal_columns() {
  describe(std::string("equal columns ") + Traits<T>::name);
  Matrix<T> a(full(60, 30)), tau(strided(30, 1));
  a.change([](Wide, Index, Index) { return 1.0; });
  SOLVE(geqrf, 60, 30, a.get(), a.ld, tau.get(), nullptr, 0, Info().get());
  EXPECT(is_orthonormal<T>(reflections(result(a), result(tau))));
}

template <class T>
void bidiagonal() {
  Index n = between(1, 9), m = n + between(0, 9);
  describe(std::string("gebrd ") + Traits<T>::name, m, n);
  Matrix<T> a(full(m, n)), left(strided(n, 1)), right(strided(n, 1));
  Matrix<Real<T>> d(strided(n, 1)), e(strided(n - 1, 1));
  Dense before = a.dense();
  SOLVE(gebrd, m, n, a.get(), a.ld, d.get(), e.get(), left.get(), right.get(), nullptr, 0, Info().get());
  Dense factors = result(a), beside = result(e), rows(n - 1, n - 1, [&](Index i, Index j) { return adjoint(factors)(i + 1, j); });
  Dense inner = reflections(rows, result(right)),
        p(n, n, [&](Index i, Index j) { return i && j ? inner(i - 1, j - 1) : Sum(i == j); });
  Dense b = diagonal(result(d), m, n).map([&](Sum it, Index i, Index j) { return j == i + 1 ? beside(i) : it; });
  EXPECT(is_near<T>(reflections(factors, result(left)) * b * adjoint(p), before));
}

// Some matrices are huge or tiny, some have a low rank, and some are graded.
template <class T>
void vary(Matrix<T> &a) {
  double large = sizeof(Real<T>) == 4 ? 1e25 : 1e140, scale = one_of({1.0, 1.0, large, 1 / large});
  Index rank = one_of({0, 2, 1000, 1000, 1000});
  double grade = scale == 1 && coin() ? std::pow(1e-15, 1.0 / (a.rows + a.columns)) : 1;
  a.change([&](Wide it, Index i, Index j) {
    return rank == 1000 ? it * scale * std::pow(grade, 2 * (i + j)) : rank * scale * (i % 2 == j % 2);
  });
}

void expect_order(const Dense &values, int sign) {
  for (Index j = 1; j < values.rows; j++) EXPECT(sign * values(j - 1).value.real() <= sign * values(j).value.real());
}

template <class T>
void hermitian(Index n, Index count) {
  cublasFillMode_t fill = any_fill();
  describe(std::string("heevd ") + Traits<T>::name, n, count, fill, is_wide);
  Batch<T> a(full(n, n), count);
  Batch<Real<T>> w(strided(n, 1), count);
  vary(a), a.change([&](Wide it, Index i, Index j) { return in_triangle(fill, i, j) ? it : NAN; });
  Dense before = triangle(a.dense(count - 1), fill).mirrored(true);
  Info info(count);
  int size;
  syevjInfo_t settings;
  OK(cusolverDnCreateSyevjInfo(&settings));
  auto code = Traits<T>::code, real = Traits<Real<T>>::code;
  auto solve = [&](cusolverEigMode_t mode) {
    a.buffer.upload();
    SOLVE_AS(syevd_bufferSize, heevd_bufferSize, mode, fill, n, a.get(), a.ld, w.get(), &size);
    if (count > 1 && is_wide)
      OK(cusolverDnXsyevBatched(solver, parameters, mode, fill, n, code, a.get(), a.ld, real, w.get(), code, nullptr, 0, nullptr,
                                0, info.get(), count));
    else if (count > 1)
      SOLVE_AS(syevjBatched, heevjBatched, mode, fill, n, a.get(), a.ld, w.get(), nullptr, 0, info.get(), settings, count);
    else if (is_wide) UNTYPED_SOLVE(syevd, info, parameters, mode, fill, n, code, a.get(), a.ld, real, w.get(), code);
    else SOLVE_AS(syevd, heevd, mode, fill, n, a.get(), a.ld, w.get(), Workspace<T>(size).get(), size, info.get());
    return info.expect_zeros(), w.refresh(), w.dense(count - 1);
  };
  Dense alone = n > 100 ? Dense(0, 1, identity(0, 0)) : solve(CUSOLVER_EIG_MODE_NOVECTOR), values = solve(VECTORS),
        v = (a.refresh(), a.dense(count - 1));
  expect_order(values, 1);
  EXPECT(is_orthonormal<T>(v) && is_near<T>(v * diagonal(values, n, n) * adjoint(v), before) &&
         (n > 100 || is_near<T>(alone, values)));
}

template <class T>
void eigen() {
  hermitian<T>(any_size(40), 1), hermitian<T>(any_size(8), 3), hermitian<T>(between(9, 36), 2);
}
template <class T>
void large_eigen() {
  hermitian<T>(between(129, 135), 1);
}

template <class T>
void other_eigen() {
  Index n = between(2, 20), first = between(1, n), last = between(first, n);
  int kind = between(1, 3), found;
  cublasFillMode_t fill = any_fill();
  describe(std::string("hegvd ") + Traits<T>::name, n, kind, fill, first, last);
  Matrix<T> a(full(n, n)), b(full(n, n, fill));
  Matrix<Real<T>> w(strided(n, 1));
  Info info;
  assign(b, definite<T>(n));
  Dense x = triangle(a.dense(), fill).mirrored(true), y = b.dense().mirrored(true);
  SOLVE_AS(sygvd, hegvd, cusolverEigType_t(kind), VECTORS, fill, n, a.get(), a.ld, b.get(), b.ld, w.get(), nullptr, 0,
           info.get());
  Dense v = result(a), scaled = v * diagonal(result(w), n, n);
  EXPECT(*info == 0 && norm(v) > 0);
  EXPECT(is_small<T>(kind == 1 ? x * v - y * scaled : (kind == 2 ? x * y : y * x) * v - scaled, norm(x) * norm(y) * norm(v)));

  assign(a, diagonal({n, 1, [&](Index i, Index) { return Sum(n - i); }}, n, n));
  auto range = coin() ? CUSOLVER_EIG_RANGE_I : CUSOLVER_EIG_RANGE_V;
  SOLVE_AS(syevdx, heevdx, VECTORS, range, fill, n, a.get(), a.ld, first - 0.5, last + 0.5, first, last, &found, w.get(), nullptr,
           0, info.get());
  EXPECT(found == last - first + 1 && std::abs(result(w)(found - 1).value - double(last)) <= n * gamma<T>(n));
  EXPECT(std::abs(std::abs(result(a)(n - first, 0).value) - 1) <= gamma<T>(n));
}

template <class T>
void general(Index n, void (*prepare)(Matrix<T> &)) {
  using Complex = std::conditional_t<sizeof(Real<T>) == 4, cuComplex, cuDoubleComplex>;
  bool is_split = !is_complex<T> && coin();
  describe(std::string("geev ") + Traits<T>::name, n, is_split);
  Matrix<T> a(full(n, n)), v(full(n, n)), parts(strided(2 * n, 1));
  Matrix<Complex> w(strided(n, 1));
  prepare(a);
  Dense before = a.dense();
  Info info;
  auto code = Traits<T>::code;
  UNTYPED_SOLVE(geev, info, parameters, CUSOLVER_EIG_MODE_NOVECTOR, VECTORS, n, code, a.get(), a.ld,
                is_split ? code : Traits<Complex>::code, is_split ? (void *)parts.get() : w.get(), code, nullptr, 1, code,
                v.get(), v.ld, code);
  Dense split = result(parts), packed = result(v);
  Dense values = result(w).map([&](Sum it, Index i, Index) { return is_split ? split(i) + split(n + i) * Sum(Wide(0, 1)) : it; });
  Dense vectors = packed.map([&](Sum it, Index i, Index j) {
    double im = is_complex<T> ? 0 : values(j).value.imag();
    return im > 0 ? it + packed(i, j + 1) * Sum(Wide(0, 1)) : im < 0 ? packed(i, j - 1) + it * Sum(Wide(0, -1)) : it;
  });
  EXPECT(*info == 0 && std::abs(norm(vectors) - std::sqrt(n)) < 1e-4);
  EXPECT(is_small<T>(before * vectors - vectors * diagonal(values, n, n), norm(before)));
}

template <class T>
void any_general() {
  general<T>(between(1, 90), vary<T>);
}

// Rounding errors split the repeated eigenvalue 0 into conjugate pairs, whose imaginary parts are too small for a float.
void tiny_pairs() {
  for (Index n : {30, 89})
    general<float>(n, [](Matrix<float> &a) { a.change([](Wide, Index i, Index j) { return 2e-25 * (i % 2 == j % 2); }); });
}

enum Form { LAPACK, JACOBI, BATCHED, APPROXIMATE };

template <class T>
void singular(Form form, Index m, Index n) {
  Index k = std::min(m, n), count = form >= BATCHED ? 2 : 1;
  bool is_thin = form == APPROXIMATE || (form != BATCHED && coin());
  describe(std::string("gesvd ") + Traits<T>::name, form, m, n, is_thin);
  Index left = is_thin ? k : m, right = is_thin ? k : n;
  Batch<T> a(full(m, n), count), u(full(m, left), count), v(form == LAPACK ? full(right, n) : full(n, right), count);
  Batch<Real<T>> s(strided(k, 1), count);
  vary(a);
  Dense before = a.dense(count - 1);
  Info info(count);
  int size;
  gesvdjInfo_t settings;
  OK(cusolverDnCreateGesvdjInfo(&settings));
  SOLVE(gesvd_bufferSize, m, n, &size);
  double residuals[2] = {};
  char job = is_thin ? 'S' : 'A';
  if (form == LAPACK)
    SOLVE(gesvd, job, job, m, n, a.get(), a.ld, s.get(), u.get(), u.ld, v.get(), v.ld, Workspace<T>(size).get(), size, nullptr,
          info.get());
  if (form == JACOBI)
    SOLVE(gesvdj, VECTORS, is_thin, m, n, a.get(), a.ld, s.get(), u.get(), u.ld, v.get(), v.ld, nullptr, 0, info.get(), settings);
  if (form == BATCHED)
    SOLVE(gesvdjBatched, VECTORS, m, n, a.get(), a.ld, s.get(), u.get(), u.ld, v.get(), v.ld, nullptr, 0, info.get(), settings,
          count);
  if (form == APPROXIMATE)
    SOLVE(gesvdaStridedBatched, VECTORS, k, m, n, a.get(), a.ld, a.stride, s.get(), k, u.get(), u.ld, u.stride, v.get(), v.ld,
          v.stride, nullptr, 0, info.get(), residuals, count);
  info.expect_zeros(), s.refresh(), u.refresh(), v.refresh();
  Dense values = s.dense(count - 1), x = u.dense(count - 1), y = form == LAPACK ? adjoint(v.dense()) : v.dense(count - 1);
  expect_order(values, -1);
  EXPECT(values(k - 1).value.real() >= 0 && residuals[1] == 0);
  EXPECT(is_orthonormal<T>(x));
  EXPECT(is_orthonormal<T>(y));
  EXPECT(is_near<T>(x * diagonal(values, left, right) * adjoint(y), before));
}

template <class T>
void svd() {
  for (Form form : {LAPACK, JACOBI, BATCHED, APPROXIMATE}) {
    Index most = form >= BATCHED ? one_of({8, 32}) : 50;
    if (rounds || coin()) singular<T>(form, between(1, most), between(1, most));
  }
  Index sizes[] = {between(129, 150), between(1, 40)}, which = coin();
  singular<T>(one_of({LAPACK, JACOBI, APPROXIMATE}), sizes[which], sizes[!which]);
}

void whole_systems() {
  Matrix<double> a(full(7, 7)), b(full(7, 2)), x(full(7, 2)), tall(full(7, 3));
  int iterations, singular;
  Info info;
  OK(cusolverDnDSgesv(solver, 7, 2, a.get(), a.ld, Buffer<int>(7).get(), b.get(), b.ld, x.get(), x.ld, nullptr, 0, &iterations,
                      info.get()));
  EXPECT(*info == 0 && iterations == 0 && solves<double>(a.dense(), result(x), b.dense())), a.expect_unchanged();
  OK(cusolverDnDDgels(solver, 7, 3, 2, tall.get(), tall.ld, b.get(), b.ld, x.get(), x.ld, nullptr, 0, &iterations, info.get()));
  Dense normal = adjoint(tall.dense());
  EXPECT(solves<double>(normal * tall.dense(), corner(result(x), 3, 2), normal * b.dense()));

  cusolverSpHandle_t sparse;
  cusparseMatDescr_t description;
  OK(cusolverSpCreate(&sparse));
  OK(cusparseCreateMatDescr(&description));
  OK(cusparseSetMatIndexBase(description, CUSPARSE_INDEX_BASE_ONE));
  Buffer<int> offsets(std::vector{1, 3, 4, 6}), columns(std::vector{1, 3, 2, 1, 3});
  for (auto solve : {cusolverSpDcsrlsvqr, cusolverSpDcsrlsvchol})
    for (double middle : {2.0, 0.0}) {
      Buffer<double> values(std::vector{4.0, 1.0, middle, 1.0, 3.0}), right(std::vector{7.0, 4.0, 10.0}), found(3);
      OK(solve(sparse, 3, 5, description, values.get(), offsets.get(), columns.get(), right.get(), 1e-9, 0, found.get(),
               &singular));
      EXPECT(singular == (middle ? -1 : 1));
      for (int at = 0; middle && at < 3; at++) EXPECT(std::abs(found.download()[at] - (at + 1)) < 1e-14);
    }
}

// Nothing hangs, and the iterative routines say that they have failed.
void not_finite() {
  using T = float;
  for (Index n : {5, 40, 130}) {
    describe("not finite", n);
    Batch<T> a(full(n, n), 2), u(full(n, n), 2), v(full(n, n), 2), w(strided(2 * n, 1), 2);
    a.change([bad = one_of<double>({NAN, INFINITY})](Wide it, Index i, Index j) { return i + j == 3 ? bad : it; });
    Info info(2);
    Buffer<int> pivots(n);
    syevjInfo_t eigen;
    gesvdjInfo_t singular;
    OK(cusolverDnCreateSyevjInfo(&eigen));
    OK(cusolverDnCreateGesvdjInfo(&singular));
    auto failed = [&] {
      EXPECT(*info > 0 && std::isnan(result(w)(0).value.real())), a.buffer.upload(), assign(w, identity(2 * n, 1));
    };
    SOLVE_AS(syevd, heevd, VECTORS, LOWER, n, a.get(), a.ld, w.get(), nullptr, 0, info.get()), failed();
    if (n > 100) continue;
    SOLVE_AS(syevjBatched, heevjBatched, VECTORS, LOWER, n, a.get(), a.ld, w.get(), nullptr, 0, info.get(), eigen, 2), failed();
    SOLVE(gesvdjBatched, VECTORS, n, n, a.get(), a.ld, w.get(), u.get(), u.ld, v.get(), v.ld, nullptr, 0, info.get(), singular,
          2),
        failed();
    SOLVE(gesvd, 'N', 'N', n, n, a.get(), a.ld, w.get(), nullptr, 1, nullptr, 1, nullptr, 0, nullptr, info.get()), failed();
    UNTYPED_SOLVE(geev, info, parameters, CUSOLVER_EIG_MODE_NOVECTOR, VECTORS, n, CUDA_R_32F, a.get(), a.ld, CUDA_R_32F, w.get(),
                  CUDA_R_32F, nullptr, 1, CUDA_R_32F, v.get(), v.ld, CUDA_R_32F);
    failed();
    for (bool is_symmetric : {false, true}) {
      if (is_symmetric) SOLVE(sytrf, UPPER, n, a.get(), a.ld, pivots.get(), nullptr, 0, info.get());
      else SOLVE(getrf, n, n, a.get(), a.ld, nullptr, pivots.get(), info.get());
      for (Index at = 0; at < n; at++) EXPECT(std::abs(pivots.download()[at]) - 1u < n);
      a.buffer.upload();
    }
    EXPECT(cusolverDnSgetrf(solver, n, n, a.get(), n - 1, nullptr, pivots.get(), info.get()) == CUSOLVER_STATUS_INVALID_VALUE &&
           *info == -4);
    EXPECT(cusolverDnSpotrf(solver, cublasFillMode_t(7), n, a.get(), a.ld, nullptr, 0, info.get()) ==
               CUSOLVER_STATUS_INVALID_VALUE &&
           *info == -1);
    a.expect_unchanged();
  }
}

// The positions are those of LAPACK's `trtri` and `syevx`. The other calls have operands that no memory could hold.
void refusals() {
  const Index BEYOND = Index(1) << 62;
  const auto INVALID = CUSOLVER_STATUS_INVALID_VALUE;
  const auto REAL = CUDA_R_32F;
  context = "refusals";
  Matrix<float> a(full(4, 4)), w(strided(4, 1));
  Info info(3);
  int found;
  size_t on_gpu, on_host;
  EXPECT(cusolverDnXtrtri(solver, LOWER, CUBLAS_DIAG_UNIT, 4, REAL, a.get(), 3, nullptr, 0, nullptr, 0, info.get()) == INVALID &&
         *info == -5);
  EXPECT(cusolverDnSsyevdx(solver, VECTORS, CUSOLVER_EIG_RANGE_I, LOWER, 4, a.get(), a.ld, 0, 0, 1, 5, &found, w.get(), nullptr, 0,
                           info.get()) == INVALID &&
         *info == -10);

  EXPECT(cusolverDnXpotrf(solver, parameters, LOWER, 4, REAL, a.get(), BEYOND, REAL, nullptr, 0, nullptr, 0, info.get()) == INVALID);
  EXPECT(cusolverDnXsyevBatched(solver, parameters, VECTORS, LOWER, 4, REAL, a.get(), Index(1) << 50, REAL, w.get(), REAL, nullptr, 0,
                                nullptr, 0, info.get(), 1 << 20) == INVALID);
  EXPECT(cusolverDnSgesvdaStridedBatched(solver, CUSOLVER_EIG_MODE_NOVECTOR, 4, 4, 4, a.get(), a.ld, BEYOND, w.get(), 4, nullptr, 4, 0,
                                         nullptr, 4, 0, nullptr, 0, info.get(), nullptr, 3) == INVALID);
  Index order = (1 << 30) - 1;
  EXPECT(cusolverDnXsyevd_bufferSize(solver, parameters, VECTORS, LOWER, order, CUDA_C_64F, nullptr, order, CUDA_R_64F, nullptr,
                                     CUDA_C_64F, &on_gpu, &on_host) == CUSOLVER_STATUS_NOT_SUPPORTED);
  a.expect_unchanged(), w.expect_unchanged();
}

template <void (*part)()>
void with_solver() {
  OK(cusolverDnCreate(&solver));
  OK(cusolverDnCreateParams(&parameters));
  part();
  OK(cusolverDnDestroy(solver));
}

void factors() { TYPES(lu), TYPES(cholesky), TYPES(ldl); }
void orthogonal() { TYPES(qr), TYPES(equal_columns), TYPES(bidiagonal), TYPES(svd); }
void spectra() { TYPES(eigen), TYPES(other_eigen), TYPES(any_general); }
void large() { rounds > 1 ? TYPES(large_eigen) : one_of<void (*)()>({large_eigen<float>, large_eigen<cuDoubleComplex>})(); }
void others() { whole_systems(), not_finite(), tiny_pairs(), unit_triangle<float>(LOWER), unit_triangle<double>(UPPER), refusals(); }

int main(int, char **arguments) {
  return run(arguments, {{"factors", with_solver<factors>},
                         {"orthogonal", with_solver<orthogonal>},
                         {"spectra", with_solver<spectra>},
                         {"large", with_solver<large>},
                         {"others", with_solver<others>}});
}
