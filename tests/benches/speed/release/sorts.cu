// Runs CUB's sorts and its scan on a million keys, and checks them against the standard library.

#include <cub/cub.cuh>
#include <thrust/device_vector.h>

#include <algorithm>
#include <numeric>
#include <random>

using Host = std::vector<unsigned>;
using Device = thrust::device_vector<unsigned>;

const int COUNT = 1 << 20, SEGMENT = 1 << 12;

struct Less {
  __device__ bool operator()(unsigned a, unsigned b) const { return a < b; }
};

unsigned *data(Device &vector) { return vector.data().get(); }

// CUB is called once for the size of its work area, and once more to do the work.
template <class Call> bool gives(const Host &wanted, Device &result, Call call) {
  size_t bytes = 0;
  call(nullptr, bytes);
  Device area(bytes / 4 + 1);
  Host got(wanted.size());
  return call(data(area), bytes) == cudaSuccess &&
         cudaMemcpy(got.data(), data(result), 4 * got.size(), cudaMemcpyDefault) == cudaSuccess && got == wanted;
}

int main() {
  Host keys(COUNT), sums(COUNT), ends;
  std::generate(keys.begin(), keys.end(), std::mt19937());
  Host sorted = keys, segments = keys;
  std::sort(sorted.begin(), sorted.end());
  std::partial_sum(keys.begin(), keys.end(), sums.begin());
  for (int end = 0; end <= COUNT; end += SEGMENT) {
    if (end) std::sort(&segments[end - SEGMENT], &segments[end - 1] + 1);
    ends.push_back(end);
  }

  Device in = keys, out(COUNT), other(COUNT), offsets = ends;
  bool passed = gives(sorted, out, [&](void *area, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(area, bytes, data(in), data(out), COUNT);
  });
  passed &= gives(sorted, other, [&](void *area, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(area, bytes, data(in), data(out), data(in), data(other), COUNT);
  });
  passed &= gives(segments, out, [&](void *area, size_t &bytes) {
    return cub::DeviceSegmentedSort::SortKeys(area, bytes, data(in), data(out), COUNT, COUNT / SEGMENT,
                                              data(offsets), data(offsets) + 1);
  });
  passed &= gives(sorted, out, [&](void *area, size_t &bytes) {
    return cub::DeviceMergeSort::SortKeysCopy(area, bytes, data(in), data(out), COUNT, Less());
  });
  passed &= gives(sums, out, [&](void *area, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(area, bytes, data(in), data(out), COUNT);
  });
  return !passed;
}
