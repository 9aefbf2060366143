// Tests `suld`, `sust`, `sured` and `suq`. With an argument, the program makes a kernel fail and
// prints the error.

#include "model.h"

const Format WORDS{cudaChannelFormatKindSigned, 32, 1};

struct Surface : Picture {
  cudaArray_t array;
  cudaSurfaceObject_t object;

  Surface(Format format, cudaExtent extent, unsigned flags = 0)
      : Picture(format, {int(extent.width), std::max<int>(extent.height, 1), std::max<int>(extent.depth, 1)}) {
    auto described = format.describe();
    EXPECT(cudaMalloc3DArray(&array, &described, extent, flags | cudaArraySurfaceLoadStore) == cudaSuccess);
    copy_to(array);
    cudaResourceDesc resource{cudaResourceTypeArray, {{array}}};
    EXPECT(cudaCreateSurfaceObject(&object, &resource) == cudaSuccess);
  }

  template <class T> std::vector<T> read() {
    std::vector<T> values(bytes.size() / sizeof(T));
    cudaMemcpy3DParms copy{array};
    copy.dstPtr = make_cudaPitchedPtr(values.data(), size[0] * format.bytes(), size[0], size[1]);
    copy.extent = make_cudaExtent(size[0], size[1], size[2]), copy.kind = cudaMemcpyDefault;
    EXPECT(cudaMemcpy3D(&copy) == cudaSuccess);
    return values;
  }
  int word(int index) { return ((int *)bytes.data())[index]; }
};

// Each thread moves one item to the other end of its row.
template <class T> __global__ void reverse(cudaSurfaceObject_t to, cudaSurfaceObject_t from, int geometry) {
  int x = threadIdx.x * sizeof(T), mirrored = (blockDim.x - 1) * sizeof(T) - x, y = threadIdx.y, z = threadIdx.z;
  switch (geometry) {
    case 0: return surf1Dwrite(surf1Dread<T>(from, x), to, mirrored);
    case 1: return surf2Dwrite(surf2Dread<T>(from, x, y), to, mirrored, y);
    case 2: return surf3Dwrite(surf3Dread<T>(from, x, y, z), to, mirrored, y, z);
    case 3: return surf1DLayeredwrite(surf1DLayeredread<T>(from, x, z), to, mirrored, z);
    case 4: return surf2DLayeredwrite(surf2DLayeredread<T>(from, x, y, z), to, mirrored, y, z);
    case 5: return surfCubemapwrite(surfCubemapread<T>(from, x, y, z), to, mirrored, y, z);
  }
}

// Items of type `T` go from texels of one format to those of another. Rows have 32 bytes.
template <class T> void test_reverse(Format to_format, Format from_format, int geometry = 1) {
  const unsigned flags[] = {0, 0, 0, cudaArrayLayered, cudaArrayLayered, cudaArrayCubemap};
  const size_t heights[] = {0, 3, 3, 0, 3, 8}, depths[] = {0, 0, 2, 2, 2, 6}, COUNT = 32 / sizeof(T);
  auto make = [&](Format format) { return Surface(format, {32u / format.bytes(), heights[geometry], depths[geometry]}, flags[geometry]); };
  Surface to = make(to_format), from = make(from_format);
  reverse<T><<<1, dim3(COUNT, to.size[1], to.size[2])>>>(to.object, from.object, geometry);
  auto got = to.read<T>();
  for (size_t row = 0; row < got.size(); row += COUNT) std::reverse(&got[row], &got[row] + COUNT);
  if (memcmp(got.data(), from.bytes.data(), from.bytes.size()))
    printf("items of %zu bytes from texels of %d to %d, geometry %d\n", sizeof(T), from_format.bytes(), to_format.bytes(), geometry), failures++;
}

__global__ void read_around(unsigned *out, cudaSurfaceObject_t it, cudaSurfaceBoundaryMode mode) {
  int x = 4 * (threadIdx.x % 8 - 2), y = threadIdx.x / 8 - 1;
  out[threadIdx.x] = mode == cudaBoundaryModeClamp  ? surf2Dread<int>(it, x, y, cudaBoundaryModeClamp)
                     : mode == cudaBoundaryModeZero ? surf2Dread<int>(it, x, y, cudaBoundaryModeZero)
                                                    : surf2Dread<int>(it, x, y);
}

__global__ void write_outside(cudaSurfaceObject_t it) {
  surf2Dwrite(5, it, 400, -3, cudaBoundaryModeClamp);
  surf2Dwrite(6, it, -4, 1, cudaBoundaryModeZero);
}

__global__ void reduce(cudaSurfaceObject_t it, cudaSurfaceObject_t wide) {
  int value = threadIdx.x - 5;
#define REDUCE(how, x) asm volatile("sured." how ".trap [%0, {%1, 0}], %2;" ::"l"(it), "r"(x), "r"(value))
  REDUCE("b.add.2d.s32", 0); REDUCE("b.min.2d.s32", 4); REDUCE("b.max.2d.u32", 8);
  REDUCE("b.and.2d.b32", 12); REDUCE("b.or.2d.b32", 16); REDUCE("p.max.2d.b32", 5);
  asm volatile("sured.b.add.1d.u64.trap [%0, {8}], %1;" ::"l"(wide), "l"(0xffffffffull));
}

__global__ void formatted(unsigned *out, cudaSurfaceObject_t it) {
  asm volatile("sust.p.2d.v2.b32.trap [%0, {1, 2}], {%1, %2};" ::"l"(it), "f"(1.5f), "f"(-2.0f));
  asm("{.reg .pred p; suq.width.b32 %0, [%4]; suq.height.b32 %1, [%4]; istypep.surfref p, %4; selp.u32 %2, 1, 0, p;"
      "istypep.texref p, %4; selp.u32 %3, 1, 0, p;}" : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3]) : "l"(it));
}

int main(int count, char **arguments) {
  Surface small(WORDS, {4, 2, 0});
  if (count > 1) {
    unsigned *out;
    cudaMalloc(&out, 128);
    if (*arguments[1] == 'o') read_around<<<1, 32>>>(out, small.object, cudaBoundaryModeTrap);
    else reverse<char><<<1, 16>>>(small.object, small.object, 1);
    return puts(cudaGetErrorName(cudaDeviceSynchronize())) < 0;
  }

  const Format BYTE{cudaChannelFormatKindSigned, 8, 1}, HALF{cudaChannelFormatKindFloat, 16, 1}, BYTES{cudaChannelFormatKindUnsigned, 8, 4},
      HALVES{cudaChannelFormatKindFloat, 16, 2}, SHORTS{cudaChannelFormatKindSigned, 16, 4}, FLOATS{cudaChannelFormatKindFloat, 32, 4};
  for (int geometry = 0; geometry < 6; geometry++) test_reverse<int>(WORDS, BYTES, geometry);
  test_reverse<char>(BYTE, BYTE), test_reverse<char>(BYTE, FLOATS);
  test_reverse<short>(HALF, HALF), test_reverse<uchar4>(HALVES, BYTE), test_reverse<int>(BYTE, SHORTS);
  test_reverse<short4>(SHORTS, SHORTS), test_reverse<float4>(FLOATS, FLOATS), test_reverse<float4>(HALF, SHORTS);

  auto at = [&](int i) { return small.word(std::clamp(i / 8 - 1, 0, 1) * 4 + std::clamp(i % 8 - 2, 0, 3)); };
  CHECK(read_around, block(32), 32, at(i), small.object, cudaBoundaryModeClamp);
  CHECK(read_around, block(32), 32, i % 8 - 2 < 4 && i / 8 - 1 < 2 ? at(i) : 0, small.object, cudaBoundaryModeZero);
  auto before = small.read<int>();
  write_outside<<<1, 1>>>(small.object);
  before[3] = 5;
  EXPECT(small.read<int>() == before);

  Surface words(WORDS, {6, 1, 0}), wide({cudaChannelFormatKindUnsigned, 32, 2}, {2, 0, 0});
  std::copy_n(std::array{100, 3, 7, -1, 1 << 20, -9}.data(), 6, (int *)words.bytes.data());
  words.copy_to(words.array);
  auto sum = wide.read<unsigned long>()[1] + 64 * 0xfffffffful;
  reduce<<<1, 64>>>(words.object, wide.object);
  EXPECT((words.read<int>() == std::vector{100 + 63 * 32 - 5 * 64, -5, -1, 0, -1, 58}));
  EXPECT(wide.read<unsigned long>()[1] == sum);

  Surface halves(HALVES, {2, 3, 0});
  CHECK(formatted, block(1), 4, (std::array{2, 3, 1, 0}[i]), halves.object);
  EXPECT(halves.read<unsigned>()[5] == 0xc0003e00);
  return report();
}
