// cuSPARSE against dense matrices.

#include <climits>

#include "sparse.h"

template <class T>
void products() {
  Index m = any_size(150), k = any_size(150), n = any_size(20);
  cublasOperation_t op = any_op(), op_b = any_op();
  Dense a = op ? thinned<T>(k, m) : thinned<T>(m, k);
  Entries entries = entries_of(a);
  std::shuffle(entries.begin(), entries.end(), generator);
  Choices choices;
  Sparse<T> sparse = choices.format == COO && coin() ? Sparse<T>(a.rows, a.columns, entries, choices) : Sparse<T>(a, choices);
  start(""), describe(std::string("products ") + Traits<T>::name, m, k, n, op, op_b, sparse.format, sparse.is_long, sparse.base);
  Number<T> alpha, beta;
  Vector<T> x(k), y(m);
  Full<T> b(op_b, k, n), c(m, n);
  y.spoil_unless(*beta), c.matrix.spoil_unless(*beta);
  auto code = Traits<T>::code;
  BUFFERED(SpMV_bufferSize, SpMV, as(op), alpha.get(), sparse.descriptor, x.descriptor, beta.get(), y.descriptor, code,
           CUSPARSE_SPMV_ALG_DEFAULT);
  y.expect((a.op(op) * x.dense()).times(*alpha) + y.dense().times(*beta), gamma<T>(k));
  BUFFERED(SpMM_bufferSize, SpMM, as(op), as(op_b), alpha.get(), sparse.descriptor, b.descriptor, beta.get(), c.descriptor, code,
           CUSPARSE_SPMM_ALG_DEFAULT);
  c.matrix.expect(c.as_stored((a.op(op) * b.dense().op(op_b)).times(*alpha) + c.dense().times(*beta)), gamma<T>(k));

  Dense mask = thinned<T>(m, n);
  Sparse<T> sampled(mask);
  Full<T> left(op, m, k);
  Number<T> weight(widen(any<T>()));
  BUFFERED(SDDMM_bufferSize, SDDMM, as(op), as(op_b), alpha.get(), left.descriptor, b.descriptor, weight.get(),
           sampled.descriptor, code, CUSPARSE_SDDMM_ALG_DEFAULT);
  Dense all = (left.dense().op(op) * b.dense().op(op_b)).times(*alpha) + mask.times(*weight);
  sampled.expect(all.map([&](Sum it, Index i, Index j) { return mask(i, j).terms ? it : Sum(); }), gamma<T>(k));
}

// Rows that span many tiles, among runs of empty ones. Small integers make every sum exact.
template <class T, class Compute>
void skewed(cudaDataType compute) {
  Index m = 9000, n = 500;
  Entries entries;
  std::vector<int> wanted(m);
  Vector<T> x(n);
  Vector<Compute> y(m);
  x.change([](Wide, Index, Index) { return Wide(between(-2, 2)); });
  Dense factor = x.dense();
  for (Index i = 0; i < m; i++)
    for (Index left = i % 4000 == 17 ? between(2000, 90000) : i / 3000 == 1 ? 0 : between(0, 3); left--;) {
      entries.push_back({i, between(0, n - 1), Wide(between(-2, 2))});
      wanted[i] += (entries.back().value * factor(entries.back().column).value).real();
    }
  Sparse<T> a(m, n, entries, {CSR});
  start(std::string("skewed ") + Traits<T>::name);
  Number<Compute> one(Wide(1)), zero(Wide(0));
  BUFFERED(SpMV_bufferSize, SpMV, PLAIN, one.get(), a.descriptor, x.descriptor, zero.get(), y.descriptor, compute,
           CUSPARSE_SPMV_ALG_DEFAULT);
  y.expect(Dense(m, 1, [&](Index i, Index) { return Sum(wanted[i]); }), 0);
}

template <class T>
void conversions() {
  Index m = any_size(90), n = any_size(90);
  Dense a = thinned<T>(m, n);
  Sparse<T> sparse(a), rows(a, older()), columns(a, {CSC, false, rows.base}), listed(a, {COO, false, rows.base});
  start(""), describe(std::string("conversions ") + Traits<T>::name, m, n, sparse.format, sparse.is_long, sparse.base, rows.base);
  Full<T> dense(m, n);
  BUFFERED(SparseToDense_bufferSize, SparseToDense, sparse.descriptor, dense.descriptor, CUSPARSE_SPARSETODENSE_ALG_DEFAULT);
  dense.matrix.expect(dense.as_stored(a), 0);
  sparse.spoil();
  BUFFERED(DenseToSparse_bufferSize, DenseToSparse_analysis, dense.descriptor, sparse.descriptor,
           CUSPARSE_DENSETOSPARSE_ALG_DEFAULT);
  BUFFERED(DenseToSparse_bufferSize, DenseToSparse_convert, dense.descriptor, sparse.descriptor,
           CUSPARSE_DENSETOSPARSE_ALG_DEFAULT);
  sparse.expect(a, 0);

  auto base = cusparseIndexBase_t(rows.base);
  columns.spoil();
  BUFFERED(Csr2cscEx2_bufferSize, Csr2cscEx2, m, n, rows.count, ARRAYS(rows), ARRAYS(columns), Traits<T>::code,
           CUSPARSE_ACTION_NUMERIC, base, CUSPARSE_CSR2CSC_ALG1);
  columns.expect(a, 0);
  OK(cuMemsetD8(listed.major->words.address, 0xff, 4 * rows.count));
  OK(cusparseXcsr2coo(library, rows.major->get(), rows.count, m, listed.major->get(), base));
  OK(cuMemsetD8(rows.major->words.address, 0xff, 4 * (m + 1)));
  OK(cusparseXcoo2csr(library, listed.major->get(), rows.count, m, rows.major->get(), base));
  listed.expect(a, 0), rows.expect(a, 0);

  Dense large = a.map([](Sum it, Index, Index) { return it.terms > 0.5 ? it : Sum(); });
  Sparse<T> kept(large, {CSR, false, rows.base});
  Buffer<int> lengths(std::max(m, n));
  Number<int> total(Wide(-5));
  kept.spoil();
  SPARSE(nnz_compress, m, rows.description, rows.values->get(), rows.major->get(), lengths.get(), total.get(),
         Traits<T>::narrow(0.5));
  SPARSE(csr2csr_compress, m, n, rows.description, rows.values->get(), rows.minor->get(), rows.major->get(), rows.count,
         lengths.get(), kept.values->get(), kept.minor->get(), kept.major->get(), Traits<T>::narrow(0.5));
  EXPECT(*total == double(kept.count)), kept.expect(large, 0);
  SPARSE(nnz, CUSPARSE_DIRECTION_COLUMN, dense.matrix.rows, dense.matrix.columns, rows.description, dense.matrix.get(),
         dense.matrix.ld, lengths.get(), total.get());
  std::vector<int> each = lengths.download();
  EXPECT(*total == double(rows.count) && std::accumulate(&each[0], &each[dense.matrix.columns], 0) == rows.count);
}

template <class T>
void blocks() {
  Choices choices = older(BSR);
  Index order = choices.block, m = order * between(1, 12), n = order * between(1, 12);
  Dense a = thinned<T>(m, n);
  Sparse<T> rows(a, older()), bsr(a, choices);
  start(""), describe(std::string("blocks ") + Traits<T>::name, m, n, order, bsr.is_by_rows);
  Number<int> total(Wide(-5));
  bsr.spoil();
  OK(cusparseXcsr2bsrNnz(library, bsr.direction(), m, n, rows.description, rows.major->get(), rows.minor->get(), order,
                         bsr.description, bsr.major->get(), total.get()));
  EXPECT(*total == double(bsr.count / order / order));
  SPARSE(csr2bsr, bsr.direction(), m, n, rows.description, ARRAYS(rows), order, bsr.description, ARRAYS(bsr));
  bsr.expect(a, 0);

  Dense filled = a;
  for (const Entry &it : Sparse<T>::stored(a, choices)) filled.all[it.row + it.column * m].terms = 1;
  Sparse<T> back(pattern(filled), older());
  back.spoil();
  SPARSE(bsr2csr, bsr.direction(), m / order, n / order, bsr.description, ARRAYS(bsr), order, back.description, ARRAYS(back));
  back.expect(filled, 0);
}

// Sorting is stable, which shows in the permutation of entries that have the same place.
void sorts() {
  for (Format format : {CSR, CSC, COO, COO}) {
    Index m = between(1, 70), n = between(1, 70), by_column = format == COO && coin();
    Entries entries(one_of({0, 1, 200, 257, 1100, 5000}));
    for (Entry &it : entries)
      it = {between(0, (format == CSC ? n : m) - 1), between(0, (format == CSC ? m : n) - 1), Wide(between(0, 9999))};
    if (format != COO) std::stable_sort(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.row < b.row; });
    Choices choices = older(format);
    Sparse<float> a(m, n, entries, choices);
    start(""), describe("sorts", format, m, n, entries.size(), by_column, a.base);
    auto key = [&](Entry it) { return by_column ? std::pair(it.column, it.row) : std::pair(it.row, it.column); };
    std::stable_sort(entries.begin(), entries.end(), [&](Entry a, Entry b) { return key(a) < key(b); });
    Sparse<float> wanted(m, n, entries, choices);
    Buffer<int> order(a.count);
    size_t bytes;
    OK(cusparseXcoosort_bufferSizeExt(library, m, n, a.count, a.major->get(), a.minor->get(), &bytes));
    OK(cusparseCreateIdentityPermutation(library, a.count, order.get()));
    if (format == COO)
      OK((by_column ? cusparseXcoosortByColumn : cusparseXcoosortByRow)(library, m, n, a.count, a.major->get(), a.minor->get(),
                                                                        order.get(), Workspace<int8_t>(bytes).get()));
    else
      OK((format == CSR ? cusparseXcsrsort : cusparseXcscsort)(library, m, n, a.count, a.description, a.major->get(),
                                                               a.minor->get(), order.get(), Workspace<int8_t>(bytes).get()));
    EXPECT(a.major->words.download() == wanted.major->words.host && a.minor->words.download() == wanted.minor->words.host);
    std::vector<int> now = order.download();
    for (Index at = 0; at < a.count; at++) EXPECT(a.values->host[now[at]] == wanted.values->host[at]);
  }
}

template <class T>
void vectors() {
  Index n = any_size(700);
  Dense row = thinned<T>(1, n), mask = pattern(row).t();
  Sparse<T> x(row, {COO});
  Vector<T> y(n);
  start(""), describe(std::string("vectors ") + Traits<T>::name, n, x.count);
  cusparseSpVecDescr_t vector;
  OK(cusparseCreateSpVec(&vector, n, x.count, x.minor->get(), x.values->get(), x.minor->type(), cusparseIndexBase_t(x.base),
                         Traits<T>::code));
  Number<T> alpha, beta, dot;
  BUFFERED(SpVV_bufferSize, SpVV, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE, vector, y.descriptor, dot.get(), Traits<T>::code);
  Sum wanted = (row.conj() * y.dense())(0);
  EXPECT(std::abs(*dot - wanted.value) <= gamma<T>(n) * wanted.terms);
  OK(cusparseAxpby(library, alpha.get(), vector, beta.get(), y.descriptor));
  y.expect(row.t().times(*alpha) + y.dense().times(*beta), gamma<T>(2));
  OK(cusparseScatter(library, vector, y.descriptor));
  y.expect(y.dense().map([&](Sum it, Index i, Index) { return mask(i).terms ? row(0, i) : it; }), 0);
  OK(cuMemsetD8(x.values->address, 0xff, x.values->bytes()));
  OK(cusparseGather(library, y.descriptor, vector));
  x.expect(row, 0);
}

template <class T>
void sums() {
  Index m = any_size(40), k = any_size(40), n = any_size(40);
  Dense a = thinned<T>(m, k), b = thinned<T>(k, n), other = thinned<T>(m, k);
  Number<T> alpha(widen(any<T>())), beta(widen(any<T>())), zero(Wide(0));
  Dense product = (a * b).times(*alpha), sum = a.times(*alpha) + other.times(*beta);
  Choices choices{CSR};
  Sparse<T> left(a, choices), right(b, choices), empty(product.times(0), choices), c(pattern(product), choices);
  start(""), describe(std::string("sums ") + Traits<T>::name, m, k, n, choices.is_long, choices.base);
  cusparseSpGEMMDescr_t steps;
  size_t bytes[2];
  int64_t sizes[3];
  OK(cusparseSpGEMM_createDescr(&steps));
#define STEP(name, ...) \
  OK(cusparseSpGEMM_##name(library, PLAIN, PLAIN, alpha.get(), left.descriptor, right.descriptor, zero.get(), empty.descriptor, \
                           Traits<T>::code, CUSPARSE_SPGEMM_DEFAULT, steps, ##__VA_ARGS__))
  STEP(workEstimation, &bytes[0], nullptr);
  STEP(workEstimation, &bytes[0], Workspace<int8_t>(bytes[0]).get());
  STEP(compute, &bytes[1], nullptr);
  Workspace<int8_t> second(bytes[1]);
  STEP(compute, &bytes[1], second.get());
  OK(cusparseSpMatGetSize(empty.descriptor, &sizes[0], &sizes[1], &sizes[2]));
  EXPECT(sizes[2] == c.count), c.spoil();
  OK(cusparseCsrSetPointers(empty.descriptor, c.major->get(), c.minor->get(), c.values->get()));
  STEP(copy);
  c.expect(product, gamma<T>(k));

  Sparse<T> x(a, older()), y(other, older()), z(pattern(sum), older());
  Number<int> total(Wide(-5));
  z.spoil();
#define TERMS \
  m, k, alpha.get(), x.description, x.count, ARRAYS(x), beta.get(), y.description, y.count, ARRAYS(y), z.description, ARRAYS(z)
  SPARSE(csrgeam2_bufferSizeExt, TERMS, bytes);
  Workspace<int8_t> buffer(bytes[0]);
  OK(cusparseXcsrgeam2Nnz(library, m, k, x.description, x.count, x.major->get(), x.minor->get(), y.description, y.count,
                          y.major->get(), y.minor->get(), z.description, z.major->get(), total.get(), buffer.get()));
  EXPECT(*total == double(z.count));
  SPARSE(csrgeam2, TERMS, buffer.get());
  z.expect(sum, gamma<T>(2));
}

// Its diagonal dominates, so it has all the factorisations.
template <class T>
Dense dominant(Index n) {
  return thinned<T>(n, n).map(
      [&](Sum it, Index i, Index j) { return Sum(widen(Traits<T>::narrow(i == j ? Wide(2) : it.value / double(2 * n)))); });
}

template <class T>
void solves() {
  Choices blocks = older(BSR);
  Index n = blocks.block * any_size(30), sides = one_of({1, 5, 70});
  cublasOperation_t op = any_op(), op_b = any_op();
  cublasFillMode_t fill = any_fill();
  int is_unit = coin(), position;
  Dense a = dominant<T>(n), part = (is_unit ? triangle(a, fill).unit_diagonal() : triangle(a, fill)).op(op);
  Sparse<T> sparse(a), bsr(a, blocks);
  start(""), describe(std::string("solves ") + Traits<T>::name, n, sides, op, op_b, fill, is_unit, sparse.format, blocks.block);
  OK(cusparseSpMatSetAttribute(sparse.descriptor, CUSPARSE_SPMAT_FILL_MODE, &fill, 4));
  OK(cusparseSpMatSetAttribute(sparse.descriptor, CUSPARSE_SPMAT_DIAG_TYPE, &is_unit, 4));
  Number<T> alpha, zero(Wide(0));
  Vector<T> b(n), x(n), diagonal(n);
  Full<T> right(op_b, n, sides), found(n, sides);
  cusparseSpSVDescr_t one;
  cusparseSpSMDescr_t many;
  OK(cusparseSpSV_createDescr(&one));
  OK(cusparseSpSM_createDescr(&many));
#define ONE as(op), alpha.get(), sparse.descriptor, b.descriptor, x.descriptor, Traits<T>::code, CUSPARSE_SPSV_ALG_DEFAULT, one
#define MANY \
  as(op), as(op_b), alpha.get(), sparse.descriptor, right.descriptor, found.descriptor, Traits<T>::code, \
      CUSPARSE_SPSM_ALG_DEFAULT, many
  BUFFERED(SpSV_bufferSize, SpSV_analysis, ONE);
  BUFFERED(SpSM_bufferSize, SpSM_analysis, MANY);
  OK(cusparseSpSM_solve(library, MANY));
  found.matrix.refresh(), expect_near(part * found.dense(), right.dense().op(op_b).times(*alpha), gamma<T>(n));
  diagonal.change([](Wide it, Index, Index) { return it + 3.0; });
  OK(cusparseSpSV_updateMatrix(library, one, diagonal.get(), CUSPARSE_SPSV_UPDATE_DIAGONAL));
  OK(cusparseSpSV_solve(library, ONE));
  Dense updated = part.map([&, d = diagonal.dense().op(op == CUBLAS_OP_C ? op : CUBLAS_OP_T)](Sum it, Index i, Index j) {
    return i == j && !is_unit ? d(0, i) : it;
  });
  x.refresh(), expect_near(updated * x.dense(), b.dense().times(*alpha), gamma<T>(n));

  bsrsv2Info_t info;
  Index mb = n / bsr.block, count = bsr.count / bsr.block / bsr.block;
  OK(cusparseCreateBsrsv2Info(&info));
  SPARSE(bsrmv, bsr.direction(), PLAIN, mb, mb, count, alpha.get(), bsr.description, ARRAYS(bsr), bsr.block, b.get(), zero.get(),
         x.get());
  x.expect((a * b.dense()).times(*alpha), gamma<T>(n));
  OK(cusparseSetMatFillMode(bsr.description, cusparseFillMode_t(fill)));
  OK(cusparseSetMatDiagType(bsr.description, cusparseDiagType_t(is_unit)));
  SPARSE(bsrsv2_analysis, bsr.direction(), as(op), mb, count, bsr.description, ARRAYS(bsr), bsr.block, info,
         CUSPARSE_SOLVE_POLICY_USE_LEVEL, nullptr);
  SPARSE(bsrsv2_solve, bsr.direction(), as(op), mb, count, alpha.get(), bsr.description, ARRAYS(bsr), bsr.block, info, b.get(),
         x.get(), CUSPARSE_SOLVE_POLICY_USE_LEVEL, nullptr);
  x.refresh(), expect_near(part * x.dense(), b.dense().times(*alpha), gamma<T>(n));
  OK(cusparseSetPointerMode(library, CUSPARSE_POINTER_MODE_HOST));
  EXPECT(!cusparseXbsrsv2_zeroPivot(library, info, &position) && position == -1);
}

// The product of incomplete factors agrees with the matrix wherever that has an entry.
template <class T>
void incomplete() {
  for (bool is_cholesky : {false, true}) {
    Index n = between(1, 60), missing = between(0, 2) ? -1 : between(0, n - 1);
    Dense a = dominant<T>(n).map([&](Sum it, Index i, Index j) { return i == missing && j == i ? Sum() : it; });
    Sparse<T> sparse(a, older());
    start(""), describe(std::string("incomplete ") + Traits<T>::name, n, is_cholesky, missing);
    csrilu02Info_t lu;
    csric02Info_t cholesky;
    Number<int> position(Wide(-5));
    OK(cusparseCreateCsrilu02Info(&lu));
    OK(cusparseCreateCsric02Info(&cholesky));
#define FACTORS(info) n, sparse.count, sparse.description, ARRAYS(sparse), info, CUSPARSE_SOLVE_POLICY_NO_LEVEL, nullptr
    for (bool is_analysed : {false, true}) {
      if (is_cholesky) is_analysed ? SPARSE(csric02, FACTORS(cholesky)) : SPARSE(csric02_analysis, FACTORS(cholesky));
      else is_analysed ? SPARSE(csrilu02, FACTORS(lu)) : SPARSE(csrilu02_analysis, FACTORS(lu));
      auto status = is_cholesky ? cusparseXcsric02_zeroPivot(library, cholesky, position.get())
                                : cusparseXcsrilu02_zeroPivot(library, lu, position.get());
      EXPECT(missing < 0 ? !status && *position == -1.0
                         : status == CUSPARSE_STATUS_ZERO_PIVOT && *position == double(missing + sparse.base));
    }
    if (missing >= 0) continue;
    Dense factors = a;
    std::vector<T> now = sparse.values->download();
    Entries entries = entries_of(a);
    for (Index at = 0; at < sparse.count; at++) factors.all[entries[at].row + entries[at].column * n] = widen(now[at]);
    Dense l = triangle(factors, CUBLAS_FILL_MODE_LOWER),
          product = is_cholesky ? l * adjoint(l) : l.unit_diagonal() * triangle(factors, CUBLAS_FILL_MODE_UPPER);
    auto where_stored = [&](Sum it, Index i, Index j) {
      return !a(i, j).terms ? Sum() : is_cholesky && j > i ? factors(i, j) : it;
    };
    expect_near(product.map(where_stored), a, gamma<T>(n));
  }
}

// With pivoting, the elements of a band of these widths grow at most sevenfold (Higham, theorem 9.11).
template <class T>
void bands() {
  for (int form = 0; form < 4; form++) {
    Index m = between(1, 30), count = between(1, 80), half = form == 3 ? 2 : 1;
    start(""), describe(std::string("bands ") + Traits<T>::name, form, m, count);
    Storage storage{m, count, m * count, m, [=](Index i, Index j) { return form < 2 ? i + j * m : j + i * count; }};
    Matrix<T> x(storage), d[] = {storage, storage, storage, storage, storage};
    std::vector<Dense> diagonals;
    for (Matrix<T> &it : d) diagonals.push_back(it.dense());
    Dense b = x.dense();
    size_t bytes;
    SPARSE(gpsvInterleavedBatch_bufferSizeExt, 0, m, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, count, &bytes);
    Workspace<int8_t> buffer(bytes);
    if (form == 0) SPARSE(gtsv2, m, count, d[1].get(), d[2].get(), d[3].get(), x.get(), m, buffer.get());
    if (form == 1) SPARSE(gtsv2StridedBatch, m, d[1].get(), d[2].get(), d[3].get(), x.get(), count, m, buffer.get());
    if (form == 2) SPARSE(gtsvInterleavedBatch, 1, m, d[1].get(), d[2].get(), d[3].get(), x.get(), count, buffer.get());
    if (form == 3)
      SPARSE(gpsvInterleavedBatch, 0, m, d[0].get(), d[1].get(), d[2].get(), d[3].get(), d[4].get(), x.get(), count,
             buffer.get());
    Dense found = (x.refresh(), x.dense());
    for (Index system = 0; system < count; system++) {
      Dense a(m, m,
              [&](Index i, Index j) { return std::abs(j - i) > half ? Sum() : diagonals[2 + j - i](i, form ? system : 0); });
      auto column = [&](const Dense &all) { return Dense(m, 1, [&](Index i, Index) { return all(i, system); }); };
      EXPECT(norm(a * column(found) - column(b)) <= 7 * gamma<T>(3 * m) * norm(a) * norm(column(found)));
    }
  }
}

void errors() {
  Sparse<float> a(identity(4, 4), {CSR}), outside(2, 2, {{0, 0, 1}, {1, 7, 1}}, older());
  Vector<float> x(4), y(5);
  float one = 1;
  csrilu02Info_t info;
  OK(cusparseCreateCsrilu02Info(&info));
  OK(cusparseSetPointerMode(library, CUSPARSE_POINTER_MODE_HOST));
  auto multiply = [&](cusparseDnVecDescr_t to, cudaDataType compute) {
    return cusparseSpMV(library, PLAIN, &one, a.descriptor, x.descriptor, &one, to, compute, CUSPARSE_SPMV_ALG_DEFAULT, nullptr);
  };
  EXPECT(multiply(y.descriptor, CUDA_R_32F) == CUSPARSE_STATUS_INVALID_VALUE &&
         multiply(nullptr, CUDA_R_32F) == CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT(multiply(x.descriptor, CUDA_R_32I) == CUSPARSE_STATUS_NOT_SUPPORTED);
  EXPECT(cusparseScsrilu02(library, 2, 2, outside.description, ARRAYS(outside), info, CUSPARSE_SOLVE_POLICY_NO_LEVEL, nullptr) ==
         CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT(cusparseScsrilu02_analysis(library, 2, 2, outside.description, ARRAYS(outside), info, CUSPARSE_SOLVE_POLICY_NO_LEVEL,
                                    nullptr) == CUSPARSE_STATUS_INVALID_VALUE);
  EXPECT(!strcmp(cusparseGetErrorName(CUSPARSE_STATUS_ZERO_PIVOT), "CUSPARSE_STATUS_ZERO_PIVOT"));
  x.expect_unchanged(), y.expect_unchanged();
}

// No memory could hold these operands. Each call must answer from the sizes alone, without overflow.
void extremes() {
  const Index MANY_ROWS = Index(1) << 40, MANY_ENTRIES = Index(1) << 55;
  const auto INVALID = CUSPARSE_STATUS_INVALID_VALUE;
  context = "extremes";
  Sparse<float> a(identity(4, 4), older());
  Vector<float> x(4);
  Buffer<int64_t> words(5);
  float one = 1;
  size_t bytes;
  OK(cusparseSetPointerMode(library, CUSPARSE_POINTER_MODE_HOST));

  cusparseDnMatDescr_t square, wide;
  auto create = [&](cusparseDnMatDescr_t *it, Index m, Index n) {
    return cusparseCreateDnMat(it, m, n, m, x.get(), CUDA_R_32F, CUSPARSE_ORDER_COL);
  };
  EXPECT(create(&wide, MANY_ROWS, MANY_ROWS) == INVALID);
  OK(create(&square, 4, 4) + create(&wide, 4, MANY_ROWS));
  EXPECT(cusparseDnMatSetStridedBatch(square, 1 << 20, MANY_ENTRIES) == INVALID);
  EXPECT(cusparseCsrSetStridedBatch(a.descriptor, 1 << 20, 0, MANY_ENTRIES) == INVALID);
  EXPECT(cusparseSgtsv2_bufferSizeExt(library, INT_MAX, INT_MAX, nullptr, nullptr, nullptr, nullptr, INT_MAX, &bytes) == INVALID);

  cusparseSpMatDescr_t crowded, empty;
  OK(cusparseCreateCsr(&crowded, 4, 4, MANY_ENTRIES, words.get(), words.get(), x.get(), CUSPARSE_INDEX_64I, CUSPARSE_INDEX_64I,
                       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  auto measure = [&](cusparseSpMatDescr_t sparse, cusparseDnMatDescr_t dense) {
    return cusparseSpMM_bufferSize(library, PLAIN, PLAIN, &one, sparse, dense, &one, dense, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT,
                                   &bytes);
  };
  EXPECT(measure(crowded, wide) == INVALID);
  OK(cusparseCsrSetStridedBatch(crowded, 2, 0, 0));
  EXPECT(cusparseSparseToDense_bufferSize(library, crowded, square, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, &bytes) ==
         CUSPARSE_STATUS_NOT_SUPPORTED);
  OK(cusparseDnMatSetStridedBatch(square, INT_MAX, 16));
  OK(measure(a.descriptor, square));

  cusparseSpSVDescr_t solve;
  OK(cusparseSpSV_createDescr(&solve));
  OK(cusparseCreateCoo(&empty, MANY_ROWS, MANY_ROWS, 0, nullptr, nullptr, nullptr, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ZERO,
                       CUDA_R_32F));
  EXPECT(cusparseSpSV_analysis(library, PLAIN, &one, empty, x.descriptor, x.descriptor, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, solve,
                               nullptr) == CUSPARSE_STATUS_NOT_SUPPORTED);

  // The analysis keeps a copy of the values, in their type.
  Sparse<double> precise(identity(4, 4), older());
  Vector<double> y(4);
  double unit = 1;
  OK(cusparseSpSV_analysis(library, PLAIN, &one, a.descriptor, x.descriptor, x.descriptor, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT, solve,
                           nullptr));
  EXPECT(cusparseSpSV_solve(library, PLAIN, &unit, precise.descriptor, y.descriptor, y.descriptor, CUDA_R_64F,
                            CUSPARSE_SPSV_ALG_DEFAULT, solve) == INVALID);

  // These blocks have 2^32 columns, which an `int` cannot number.
  EXPECT(cusparseSbsr2csr(library, CUSPARSE_DIRECTION_ROW, 1, 1 << 30, a.description, ARRAYS(a), 4, a.description, ARRAYS(a)) ==
         CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
  a.expect(identity(4, 4), 0);
}

template <void (*part)()>
void with_library() {
  OK(cusparseCreate(&library));
  part();
  OK(cusparseDestroy(library));
}

void multiplying() {
  TYPES(products), TYPES(vectors), skewed<float, float>(CUDA_R_32F);
  if (rounds)
    skewed<__half, float>(CUDA_R_32F), skewed<int8_t, int32_t>(CUDA_R_32I), skewed<cuDoubleComplex, cuDoubleComplex>(CUDA_C_64F);
}
void arranging() { TYPES(conversions), TYPES(blocks), TYPES(sums), sorts(), errors(), extremes(); }
void solving() { TYPES(solves), TYPES(incomplete), TYPES(bands); }

int main(int, char **arguments) {
  return run(
      arguments,
      {{"multiplying", with_library<multiplying>}, {"arranging", with_library<arranging>}, {"solving", with_library<solving>}});
}
