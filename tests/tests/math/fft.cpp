// cuFFT against a transform in long double.

#include <cufftXt.h>

#include "cases.h"

using Long = std::complex<long double>;
using Sizes = std::vector<long long>;

std::vector<Long> transform(const std::vector<Long> &x, const std::vector<Long> &roots) {
  size_t n = x.size(), factor = 2, step = roots.size() / n;
  if (n == 1) return x;
  while (n % factor) factor++;
  std::vector<Long> result(n), part(n / factor);
  for (size_t j = 0; j < factor; j++) {
    for (size_t i = 0; i < part.size(); i++) part[i] = x[j + i * factor];
    std::vector<Long> done = transform(part, roots);
    for (size_t k = 0, turn = 0; k < n; k++, turn = (turn + j) % n) result[k] += done[k % done.size()] * roots[turn * step];
  }
  return result;
}

long long product(const Sizes &sizes, size_t from = 0) {
  return std::accumulate(sizes.begin() + from, sizes.end(), 1ll, std::multiplies());
}

// The first size is the batch.
std::vector<Long> transform_all(std::vector<Long> all, const Sizes &sizes, int sign) {
  for (size_t axis = 1; axis < sizes.size(); axis++) {
    size_t n = sizes[axis], step = product(sizes, axis + 1);
    std::vector<Long> roots(n), line(n);
    for (size_t k = 0; k < n; k++) roots[k] = std::polar(1.0L, sign * 2 * std::acos(-1.0L) * k / n);
    for (size_t start = 0; start < all.size(); start++) {
      if (start / step % n) continue;
      for (size_t k = 0; k < n; k++) line[k] = all[start + k * step];
      line = transform(line, roots);
      for (size_t k = 0; k < n; k++) all[start + k * step] = line[k];
    }
  }
  return all;
}

enum Kind { COMPLEX, FROM_REAL, TO_REAL };
enum Placement { BASIC, PADDED, INTERLEAVED };

struct Layout {
  Sizes extents, embedding;
  long long stride = 1, distance, parts;

  Layout(const Sizes &sizes, bool is_real, bool is_half, Placement placement, bool is_in_place)
      : extents(sizes), parts(is_real ? 1 : 2) {
    if (is_half) extents.back() = sizes.back() / 2 + 1;
    embedding.assign(extents.begin() + 1, extents.end());
    if (placement == BASIC && is_real && is_in_place) embedding.back() = sizes.back() / 2 * 2 + 2;
    if (placement == PADDED) stride = between(1, 2), embedding.back() += between(0, 3);
    if (placement == INTERLEAVED) stride = sizes[0];
    distance = placement == INTERLEAVED ? 1 : stride * product(embedding) + (placement == PADDED) * between(0, 3);
  }
  size_t reals() const { return parts * (extents[0] * distance + stride * product(embedding)); }
  // Calls `visit` with each element's index in the model, and the place of its real part.
  template <class F>
  void each(const Sizes &sizes, F visit) const {
    for (long long index = 0; index < product(sizes); index++) {
      if (index % sizes.back() >= extents.back()) continue;
      long long place = 0, rest = index, step = stride;
      for (size_t axis = sizes.size() - 1; axis; rest /= sizes[axis], step *= embedding[--axis])
        place += rest % sizes[axis] * step;
      visit(index, parts * (place + rest * distance));
    }
  }
};

// The norm of the error of a transform of radix two is at most about 7 u log2(n) times that of the result
// (Higham, theorem 24.2). Bluestein's has two of four times the length. Halves are also rounded after each axis.
template <class T>
double tolerance(const Sizes &sizes) {
  double steps = 1;
  for (size_t axis = 1; axis < sizes.size(); axis++) {
    long long rest = sizes[axis];
    for (int prime = 2; prime <= 31; prime++)
      while (rest % prime == 0) rest /= prime;
    steps += rest == 1 ? std::log2(sizes[axis]) : 2 * std::log2(4 * sizes[axis]);
  }
  return 7 * steps * std::min(Traits<T>::unit, 0x1p-24) + sizes.size() * Traits<T>::unit;
}

template <class T>
void check(Sizes sizes, Kind kind, Placement placement = Placement(between(0, 2))) {
  bool is_in_place = coin(), is_given_work = coin();
  int sign = kind == COMPLEX ? one_of({-1, 1}) : kind == TO_REAL ? 1 : -1;
  describe(Traits<T>::name, kind, placement, is_in_place, sign);
  for (auto size : sizes) context += " " + std::to_string(size);
  Layout from(sizes, kind == FROM_REAL, kind == TO_REAL, placement, is_in_place);
  Layout to(sizes, kind == TO_REAL, kind == FROM_REAL, placement, is_in_place);

  std::vector<Long> model(product(sizes));
  for (Long &it : model) it = Long(widen(any<T>()).real(), kind == COMPLEX ? widen(any<T>()).real() : 0);
  if (kind == TO_REAL) model = transform_all(model, sizes, -1);
  Buffer<T> input(std::max(from.reals(), to.reals())), separate(to.reals()), &output = is_in_place ? input : separate;
  // A spectrum is rounded symmetrically, so it stays that of real numbers.
  double scale = kind == TO_REAL ? 1.0 / product(sizes, 1) : 1;
  auto round = [=](long double part) { return Traits<T>::narrow(double(part * scale)); };
  from.each(sizes, [&](size_t index, size_t place) {
    input.host[place] = round(model[index].real());
    if (from.parts == 2) input.host[place + 1] = round(model[index].imag());
  });
  for (Long &it : model) it = Long(widen(round(it.real())).real(), widen(round(it.imag())).real());
  input.upload(), separate.upload();

  cudaDataType real = Traits<T>::code, complex = sizeof(T) == 2 ? CUDA_C_16F : sizeof(T) == 4 ? CUDA_C_32F : CUDA_C_64F;
  cufftHandle plan;
  size_t bytes;
  OK(cufftCreate(&plan));
  OK(cufftSetAutoAllocation(plan, !is_given_work));
  OK(cufftXtMakePlanMany(plan, sizes.size() - 1, &sizes[1], placement == BASIC ? nullptr : &from.embedding[0], from.stride,
                         from.distance, kind == FROM_REAL ? real : complex, placement == BASIC ? nullptr : &to.embedding[0],
                         to.stride, to.distance, kind == TO_REAL ? real : complex, sizes[0], &bytes, complex));
  Workspace<int8_t> work(bytes);
  if (is_given_work) OK(cufftSetWorkArea(plan, work.get()));
  OK(cufftXtExec(plan, input.get(), output.get(), sign));

  std::vector<T> got = output.download();
  model = transform_all(model, sizes, sign);
  long double error = 0, size = 0;
  to.each(sizes, [&](size_t index, size_t place) {
    Long value(widen(got[place]).real(), to.parts == 2 ? widen(got[place + 1]).real() : 0);
    error += std::norm(value - model[index]), size += std::norm(model[index]);
    std::copy_n(&output.host[place], to.parts, &got[place]);
  });
  if (!(error <= size * std::pow(tolerance<T>(sizes), 2)))
    fail("the error is " + std::to_string(std::sqrt(double(error / size))));
  if (is_in_place && kind == TO_REAL)
    from.each(sizes, [&](size_t, size_t place) { std::copy_n(&output.host[place], 2, &got[place]); });
  EXPECT(!memcmp(got.data(), output.host.data(), output.bytes()));
  if (!is_in_place && kind != TO_REAL) EXPECT(!memcmp(input.download().data(), input.host.data(), input.bytes()));
  OK(cufftDestroy(plan));
}

// Tries each kind of transform, or in a sample one of them.
template <class F>
void each_kind(F sizes) {
  for (int round = 0; round < std::max(3 * rounds, 1); round++)
    (coin() ? &check<float> : &check<double>)(sizes(), Kind(rounds ? round % 3 : between(0, 2)), Placement(between(0, 2)));
}

void short_lines() {
  each_kind([] { return Sizes{between(1, 300), between(1, 32)}; });
  each_kind([] { return Sizes{between(1, 40), one_of({64, 256, 1000, 243, 2 * 3 * 5 * 7, 11 * 13 * 2, 29 * 31, 2048})}; });
  each_kind([] { return Sizes{between(1, 9), one_of({37, 74, 101, 509, 1009})}; });
  each_kind([] { return Sizes{between(1, 3), between(1, 50), between(1, 70)}; });
  each_kind([] { return Sizes{between(1, 2), between(1, 12), one_of({1, 8, 20, 41}), between(1, 36)}; });
  for (int round = 0; round < std::max(3 * rounds, 1); round++)
    check<__half>({between(1, 5), one_of({4, 16}), 1ll << between(0, 6)}, Kind(round % 3));
}

void long_lines() {
  each_kind([] { return Sizes{between(1, 2), one_of({4096, 6000, 8192})}; });
  each_kind([] { return Sizes{between(1, 3), one_of({9000, 16384, 20000, 19683, 65536})}; });
  each_kind([] { return Sizes{between(1, 2), one_of({4099, 37 * 256, 41 * 243})}; });
  each_kind([] { return Sizes{1, one_of({10000, 37 * 128}), between(2, 5)}; });
  // Three passes.
  if (rounds > 1) check<double>({1, 3 << 18}, COMPLEX, BASIC);
}

// The older ways to make a plan lead to the same transform.
void typed() {
  Buffer<cuComplex> x(std::vector<cuComplex>(24, {1, 0}));
  int sizes[] = {24};
  cufftHandle plans[4];
  OK(cufftPlan1d(&plans[0], 24, CUFFT_C2C, 1));
  OK(cufftPlan2d(&plans[1], 4, 6, CUFFT_C2C));
  OK(cufftPlan3d(&plans[2], 2, 3, 4, CUFFT_C2C));
  OK(cufftPlanMany(&plans[3], 1, sizes, nullptr, 0, 0, nullptr, 0, 0, CUFFT_C2C, 1));
  for (cufftHandle plan : plans) {
    x.upload();
    OK(cufftExecC2C(plan, x.get(), x.get(), CUFFT_FORWARD));
    EXPECT(x.download()[0].x == 24 && std::abs(x.download()[5].x) < 1e-5);
  }
  cufftHandle plan;
  size_t bytes, estimate;
  x.upload();
  EXPECT(cufftPlan1d(&plan, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);
  EXPECT(cufftPlanMany(&plan, 4, sizes, nullptr, 0, 0, nullptr, 0, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);
  EXPECT(cufftPlan1d(&plan, 8, cufftType(0), 1) == CUFFT_INVALID_TYPE);
  EXPECT(cufftExecC2C(plans[0], x.get(), x.get(), 0) == CUFFT_INVALID_VALUE);
  EXPECT(cufftExecC2C(plans[0], nullptr, x.get(), 1) == CUFFT_INVALID_VALUE);
  EXPECT(cufftExecC2R(plans[0], x.get(), (float *)x.get()) == CUFFT_INVALID_VALUE);
  EXPECT(cufftXtSetGPUs(plans[0], 2, sizes) == CUFFT_NOT_SUPPORTED);
  OK(cufftDestroy(plans[0]));
  EXPECT(cufftExecC2C(plans[0], x.get(), x.get(), 1) == CUFFT_INVALID_PLAN);
  OK(cufftCreate(&plan));
  OK(cufftSetAutoAllocation(plan, 0));
  // No memory could hold a second transform at this distance. A batch of one does not use it.
  long long length = 8, distance = 1ll << 62;
  EXPECT(cufftMakePlanMany64(plan, 1, &length, &length, 1, distance, &length, 1, 8, CUFFT_C2C, 2, &bytes) == CUFFT_INVALID_VALUE);
  OK(cufftGetSizeMany64(plan, 1, &length, &length, 1, distance, &length, 1, 8, CUFFT_C2C, 1, &bytes));
  OK(cufftMakePlan1d(plan, 1 << 16, CUFFT_C2C, 1, &bytes));
  OK(cufftEstimate1d(1 << 16, CUFFT_C2C, 1, &estimate));
  EXPECT(bytes == estimate && cufftExecC2C(plan, x.get(), x.get(), 1) == CUFFT_NO_WORKSPACE);
  EXPECT(!memcmp(x.download().data(), x.host.data(), x.bytes()));
}

int main(int, char **arguments) {
  return run(arguments, {{"short_lines", short_lines}, {"long_lines", long_lines}, {"typed", typed}});
}
