// Tests the tiles of cooperative groups that are wider than a warp. They exchange values through the
// shared memory that `%reserved_smem_offset_1` points to.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.h"

namespace cg = cooperative_groups;

// The kernel's own shared memory, static and dynamic, must not overlap the reserved region.
template <unsigned Width> __global__ void collectives(unsigned *out) {
  __shared__ unsigned own[256];
  extern __shared__ unsigned dynamic[];
  unsigned i = threadIdx.x;
  own[i] = i, dynamic[i] = 2 * i;
  auto tile = cg::tiled_partition<Width>(cg::this_thread_block());
  out[4 * i] = cg::reduce(tile, i, cg::plus<unsigned>());
  out[4 * i + 1] = cg::inclusive_scan(tile, 1u);
  out[4 * i + 2] = tile.shfl(i, Width - 3) + tile.any(i == 70);
  tile.sync();
  out[4 * i + 3] = own[i ^ 32] + dynamic[i ^ 32];
}

unsigned expected(unsigned width, unsigned word) {
  unsigned i = word / 4, first = i - i % width;
  switch (word % 4) {
  case 0: return first * width + width * (width - 1) / 2;
  case 1: return i - first + 1;
  case 2: return first + width - 3 + (first == 70 - 70 % width);
  default: return 3 * (i ^ 32);
  }
}

int main() {
  CHECK(collectives<64>, block(256, 1024), 1024, expected(64, i));
  CHECK(collectives<128>, block(256, 1024), 1024, expected(128, i));
  CHECK(collectives<256>, block(256, 1024), 1024, expected(256, i));
  return report();
}
