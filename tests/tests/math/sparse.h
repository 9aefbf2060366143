// The operands of cuSPARSE's tests: sparse matrices in each format, and dense matrices and vectors.
#pragma once

#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <memory>

#include "cases.h"

inline cusparseHandle_t library;
const auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

#define SPARSE(stem, ...) OK(pick<T>(cusparseS##stem, cusparseD##stem, cusparseC##stem, cusparseZ##stem)(library, __VA_ARGS__))

// Asks for the size of a buffer, and then calls the routine with one.
#define BUFFERED(ask, call, ...) \
  do { \
    size_t bytes; \
    OK(cusparse##ask(library, __VA_ARGS__, &bytes)); \
    OK(cusparse##call(library, __VA_ARGS__, Workspace<int8_t>(bytes).get())); \
  } while (0)

struct Entry {
  Index row, column;
  Wide value;
};
using Entries = std::vector<Entry>;

inline Entries entries_of(const Dense &a) {
  Entries all;
  for (Index i = 0; i < a.rows; i++)
    for (Index j = 0; j < a.columns; j++)
      if (a(i, j).value != 0.0) all.push_back({i, j, a(i, j).value});
  return all;
}

// Some rows are empty, and some full.
template <class T>
Dense thinned(Index m, Index n) {
  std::vector<int> odds(m);
  for (int &it : odds) it = one_of({0, 2, 2, 2, 6, 20});
  return {m, n, [&](Index i, Index) { return Sum(between(1, 20) <= odds[i] ? widen(any<T>()) : 0); }};
}

// Indices of either width, which count from a base.
struct Indices {
  bool is_long;
  Index base;
  Buffer<int64_t> words;

  Indices(std::vector<Index> values, bool is_long, Index base) : is_long(is_long), base(base), words(values.size()) {
    for (size_t at = 0; at < values.size(); at++)
      is_long ? words.host[at] = values[at] + base : ((int *)words.host.data())[at] = values[at] + base;
    words.upload();
  }
  int *get() const { return (int *)words.get(); }
  cusparseIndexType_t type() const { return is_long ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I; }
};

enum Format { CSR, CSC, COO, BSR };

struct Choices {
  Format format = Format(between(0, 2));
  bool is_long = coin();
  Index base = coin(), block = 1;
  bool is_by_rows = coin();
};

// A matrix on the device. The entries are sorted, unless the test has shuffled them.
template <class T>
struct Sparse : Choices {
  Index rows, columns, count;
  std::unique_ptr<Indices> major, minor;
  std::unique_ptr<Buffer<T>> values;
  cusparseSpMatDescr_t descriptor;
  cusparseMatDescr_t description;

  Sparse(Index m, Index n, const Entries &entries, Choices choices)
      : Choices(choices), rows(m), columns(n), count(entries.size()) {
    Index area = block * block;
    std::vector<Index> first(format == COO ? 0 : (format == CSC ? n : m) / block + 1), second;
    std::vector<T> numbers;
    for (const Entry &it : entries) {
      if (numbers.size() % area == 0)
        format == COO ? first.push_back(it.row) : void(first[it.row / block + 1]++), second.push_back(it.column / block);
      numbers.push_back(Traits<T>::narrow(it.value));
    }
    if (format != COO) std::partial_sum(first.begin(), first.end(), first.begin());
    major.reset(new Indices(first, is_long, base)), minor.reset(new Indices(second, is_long, base)),
        values.reset(new Buffer<T>(numbers));
    auto [type, start, code] = std::tuple(major->type(), cusparseIndexBase_t(base), Traits<T>::code);
    if (format == COO)
      OK(cusparseCreateCoo(&descriptor, m, n, count, major->get(), minor->get(), values->get(), type, start, code));
    else if (format == BSR)
      OK(cusparseCreateBsr(&descriptor, m / block, n / block, count / area, block, block, major->get(), minor->get(),
                           values->get(), type, type, start, code, is_by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    else
      OK((format == CSR ? cusparseCreateCsr : cusparseCreateCsc)(&descriptor, m, n, count, major->get(), minor->get(),
                                                                 values->get(), type, type, start, code));
    OK(cusparseCreateMatDescr(&description));
    OK(cusparseSetMatIndexBase(description, start));
  }
  explicit Sparse(const Dense &a, Choices choices = {}) : Sparse(a.rows, a.columns, stored(a, choices), choices) {}

  static Entries stored(const Dense &a, Choices it) {
    if (it.format != BSR) return entries_of(it.format == CSC ? a.t() : a);
    Entries all;
    for (Index top = 0; top < a.rows; top += it.block)
      for (Index left = 0; left < a.columns; left += it.block) {
        if (!norm({it.block, it.block, [&](Index i, Index j) { return a(top + i, left + j); }})) continue;
        for (Index at = 0; at < it.block * it.block; at++) {
          Index i = top + (it.is_by_rows ? at / it.block : at % it.block),
                j = left + (it.is_by_rows ? at % it.block : at / it.block);
          all.push_back({i, j, a(i, j).value});
        }
      }
    return all;
  }
  // These two spoil what a routine is to write, and then compare it with what was there.
  void spoil() {
    for (auto *it : {&major->words, &minor->words}) OK(cuMemsetD8(it->address, 0xff, it->bytes()));
    OK(cuMemsetD8(values->address, 0xff, values->bytes()));
  }
  void expect(const Dense &wanted, double factor) {
    EXPECT(major->words.download() == major->words.host && minor->words.download() == minor->words.host);
    std::vector<T> now = values->download();
    Entries entries = stored(wanted.map([](Sum it, Index, Index) { return Sum(it.terms); }), *this);
    EXPECT(Index(entries.size()) == count && !memcmp(&now.back(), &values->host.back(), sizeof(T)));
    for (Index at = 0; at < count; at++) {
      Sum sum = format == CSC ? wanted(entries[at].column, entries[at].row) : wanted(entries[at].row, entries[at].column);
      EXPECT(std::abs(widen(now[at]) - sum.value) <= factor * sum.terms);
    }
  }
  cusparseDirection_t direction() const { return is_by_rows ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN; }
};

#define ARRAYS(a) (a).values->get(), (a).major->get(), (a).minor->get()

inline Choices older(Format format = CSR) { return {format, false, coin(), format == BSR ? between(1, 3) : 1}; }

// Ones where a result has entries, even if their terms cancel.
inline Dense pattern(const Dense &terms) {
  return terms.map([](Sum it, Index, Index) { return Sum(it.terms > 0); });
}

// A dense matrix in either order.
template <class T>
struct Full {
  bool is_by_rows = coin();
  Matrix<T> matrix;
  cusparseDnMatDescr_t descriptor;

  Full(Index m, Index n) : matrix(is_by_rows ? full(n, m) : full(m, n)) {
    OK(cusparseCreateDnMat(&descriptor, m, n, matrix.ld, matrix.get(), Traits<T>::code,
                           is_by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  }
  Full(cublasOperation_t op, Index m, Index n) : Full(op ? n : m, op ? m : n) {}
  Dense as_stored(const Dense &a) const { return is_by_rows ? a.t() : a; }
  Dense dense() const { return as_stored(matrix.dense()); }
};

template <class T>
struct Vector : Matrix<T> {
  cusparseDnVecDescr_t descriptor;
  explicit Vector(Index n) : Matrix<T>(strided(n, 1)) { OK(cusparseCreateDnVec(&descriptor, n, this->get(), Traits<T>::code)); }
};

inline void start(const std::string &name) {
  context = name;
  OK(cusparseSetPointerMode(library, cusparsePointerMode_t(on_device)));
}
inline cusparseOperation_t as(cublasOperation_t op) { return cusparseOperation_t(op); }
