// Tests `tex`, `tld4` and `txq` with each geometry, format, address mode and filter, against
// `model.h`.

#include <functional>

#include "model.h"

enum Geometry { LINE, PLANE, VOLUME, LINES, PLANES, CUBE, CUBES };
enum Way { PLAIN, LEVEL, GRADIENT, OFFSET, GATHER, INDEX, HALVES, QUERY };

struct Request {
  cudaTextureObject_t texture;
  float x, y, z, detail;
  int layer;
  Texel expected;
  union { float4 real; uint4 words; } got;
};

const int COUNT = 64, AXES[] = {1, 2, 3, 1, 2, 2, 2};
Request *requests;

// The longer gradient is `detail` along x, or across the face of a cube.
template <class T> __device__ T fetch(cudaTextureObject_t it, Geometry geometry, Way way, const Request &request) {
  float x = request.x, y = request.y, z = request.z, d = request.detail;
  int layer = request.layer;
  float2 long2{d, 0}, short2{0, d / 8};
  float4 long4{d, 0, 0, 0}, short4{0, d / 8, 0, 0};
#define CASE(geometry, way) case way * 8 + geometry: return
  switch (way * 8 + geometry) {
    CASE(LINE, PLAIN) tex1D<T>(it, x);
    CASE(PLANE, PLAIN) tex2D<T>(it, x, y);
    CASE(VOLUME, PLAIN) tex3D<T>(it, x, y, z);
    CASE(LINES, PLAIN) tex1DLayered<T>(it, x, layer);
    CASE(PLANES, PLAIN) tex2DLayered<T>(it, x, y, layer);
    CASE(CUBE, PLAIN) texCubemap<T>(it, x, y, z);
    CASE(CUBES, PLAIN) texCubemapLayered<T>(it, x, y, z, layer);
    CASE(LINE, LEVEL) tex1DLod<T>(it, x, d);
    CASE(PLANE, LEVEL) tex2DLod<T>(it, x, y, d);
    CASE(VOLUME, LEVEL) tex3DLod<T>(it, x, y, z, d);
    CASE(LINES, LEVEL) tex1DLayeredLod<T>(it, x, layer, d);
    CASE(PLANES, LEVEL) tex2DLayeredLod<T>(it, x, y, layer, d);
    CASE(CUBE, LEVEL) texCubemapLod<T>(it, x, y, z, d);
    CASE(CUBES, LEVEL) texCubemapLayeredLod<T>(it, x, y, z, layer, d);
    CASE(LINE, GRADIENT) tex1DGrad<T>(it, x, d / 8, d);
    CASE(PLANE, GRADIENT) tex2DGrad<T>(it, x, y, long2, short2);
    CASE(VOLUME, GRADIENT) tex3DGrad<T>(it, x, y, z, short4, long4);
    CASE(LINES, GRADIENT) tex1DLayeredGrad<T>(it, x, layer, d, d / 8);
    CASE(PLANES, GRADIENT) tex2DLayeredGrad<T>(it, x, y, layer, long2, short2);
    CASE(CUBE, GRADIENT) texCubemapGrad<T>(it, x, y, z, long4, {});
    CASE(CUBES, GRADIENT) texCubemapLayeredGrad<T>(it, x, y, z, layer, long4, {});
    CASE(PLANE, GATHER) tex2Dgather<T>(it, x, y, 1);
    CASE(LINE, INDEX) tex1Dfetch<T>(it, layer);
  }
  return {};
}

// All threads have one texture here, and different ones in the next kernel.
__global__ void fetch_real(cudaTextureObject_t it, Geometry geometry, Way way, Request *requests) {
  Request &request = requests[threadIdx.x];
  request.got.real = fetch<float4>(it, geometry, way, request);
}

__global__ void fetch_rare(cudaTextureObject_t, Geometry geometry, Way way, Request *requests) {
  Request &request = requests[threadIdx.x];
  auto it = request.texture;
  float4 &real = request.got.real;
  uint4 &words = request.got.words;
#define REAL "=f"(real.x), "=f"(real.y), "=f"(real.z), "=f"(real.w)
  if (way == OFFSET) {
    asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {-3, 2};" : REAL : "l"(it), "f"(request.x), "f"(request.y));
  } else if (way == INDEX && geometry == PLANE) {
    asm("tex.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];" : REAL : "l"(it), "r"(int(request.x)), "r"(int(request.y)));
  } else if (way == HALVES) {
    __half halves[4];
    asm("tex.2d.v2.f16x2.f32 {%0, %1}, [%2, {%3, %4}];" : "=r"(*(int *)halves), "=r"(*(int *)(halves + 2)) : "l"(it), "f"(request.x), "f"(request.y));
    real = {halves[0], halves[1], halves[2], halves[3]};
  } else if (way == QUERY) {
    asm("txq.level.width.b32 %0, [%4], 1; txq.height.b32 %1, [%4]; txq.array_size.b32 %2, [%4]; txq.num_mipmap_levels.b32 %3, [%4];"
        : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w) : "l"(it));
    real = {float(words.x), float(words.y), float(words.z), float(words.w)};
  } else {
    words = geometry == LINE ? fetch<uint4>(it, LINE, INDEX, request) : fetch<uint4>(it, PLANE, PLAIN, request);
  }
}

struct Source {
  Geometry geometry;
  std::vector<Picture> levels;
  cudaResourceDesc resource{};

  Source(Geometry geometry, Format format, int level_count = 0) : geometry(geometry) {
    const cudaExtent extents[] = {{12, 0, 0}, {12, 5, 0}, {12, 5, 4}, {12, 0, 3}, {12, 5, 3}, {12, 12, 6}, {12, 12, 18}};
    const unsigned L = cudaArrayLayered, C = cudaArrayCubemap, flags[] = {0, level_count ? 0 : cudaArrayTextureGather, 0, L, L, C, C | L};
    auto described = format.describe();
    auto [width, height, depth] = extents[geometry];
    cudaArray_t array;
    if (level_count) {
      resource.resType = cudaResourceTypeMipmappedArray;
      EXPECT(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &described, extents[geometry], level_count, flags[geometry]) == cudaSuccess);
    } else {
      EXPECT(cudaMalloc3DArray(&array, &described, extents[geometry], flags[geometry]) == cudaSuccess);
      resource.res.array.array = array;
    }
    for (int level = 0; level < std::max(level_count, 1); level++) {
      auto shrunk = [](int size, int times) { return std::max(size >> times, 1); };
      levels.emplace_back(format, std::array{shrunk(width, level), shrunk(height, level), shrunk(depth, geometry == VOLUME ? level : 0)});
      if (level_count) cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level);
      levels.back().copy_to(array);
    }
  }

  explicit Source(Format format) : geometry(LINE), levels{Picture(format, {12, 1, 1})} { in_memory(); }

  // The same texels in linear or pitched memory.
  Source &in_memory() {
    Picture &it = levels[0];
    size_t pitch, row = it.size[0] * it.format.bytes();
    void *memory;
    cudaMallocPitch(&memory, &pitch, row, it.size[1]);
    cudaMemcpy2D(memory, pitch, it.bytes.data(), row, row, it.size[1], cudaMemcpyDefault);
    resource.resType = geometry == LINE ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (geometry == LINE) resource.res.linear = {memory, it.format.describe(), row};
    else resource.res.pitch2D = {memory, it.format.describe(), size_t(it.size[0]), size_t(it.size[1]), pitch};
    return *this;
  }

  // Points are up to two widths outside, and clear of the edges of the texels of each level.
  Request request(const cudaTextureDesc &how, Way way) const {
    const Picture &first = levels[0];
    std::array<double, 3> point;
    for (int axis = 0; axis < 3; axis++) {
      int size = first.size[axis];
      double texels = (2 * (random_bits() % (80 * size)) + 1) / 32.0 - 2 * size + 1 / 256.0;
      point[axis] = float(geometry >= CUBE ? texels - 0.5 * size + axis / 7.0 : how.normalizedCoords ? texels / size : texels);
    }
    int axes = AXES[geometry], layer = random_bits() % 4, plane = geometry == LINES || geometry == PLANES ? std::min(layer, 2) : 0;
    double detail = way == PLAIN ? 0 : random_bits() % 32 / 8.0 - 0.5 + 1 / 16.0;
    Request it{0, float(point[0]), float(point[1]), float(point[2]), float(detail), layer};
    double stretch = 1;
    if (geometry >= CUBE) {
      auto moved = point;
      moved[0] += 1e-7, project(moved);
      plane = project(point) + (geometry == CUBES ? 6 * std::min(layer, 2) : 0);
      stretch = std::hypot(moved[0] - point[0], moved[1] - point[1]) / 1e-7;
    }
    if (way == GRADIENT) it.detail = std::exp2(detail) / first.size[0] / stretch;
    if (way == OFFSET) point[0] -= 3 / first.in_texels(how, 0, 1), point[1] += 2 / first.in_texels(how, 1, 1);
    it.expected = sample_mipmap(levels, how, axes, point, plane, detail);
    if (way == GATHER) {
      int x = floor(first.in_texels(how, 0, point[0]) - 0.5), y = floor(first.in_texels(how, 1, point[1]) - 0.5);
      auto green = [&](int i, int j) { return first.at(how, 2, {x + i, y + j, 0})[1]; };
      it.expected = {green(0, 1), green(1, 1), green(1, 0), green(0, 0)};
    } else if (way == INDEX) {
      int x = it.layer = it.x = int(random_bits() % 16) - 2, y = it.y = random_bits() % first.size[1];
      it.expected = x >= 0 && x < first.size[0] ? first.at(how, axes, {x, y, 0}) : Texel{};
    } else if (way == QUERY) {
      it.expected = {6, 5, 3, 3};
    }
    return it;
  }

  void test(cudaTextureDesc how, Way way) const {
    Format format = levels[0].format;
    how.readMode = format.as_fraction ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t textures[2];
    for (auto &it : textures) EXPECT(cudaCreateTextureObject(&it, &resource, &how, nullptr) == cudaSuccess);
    for (int i = 0; i < COUNT; i++) requests[i] = request(how, way), requests[i].texture = textures[i % 2];
    bool is_rare = !format.is_real() || way == OFFSET || way > INDEX || (way == INDEX && geometry == PLANE);
    (is_rare ? fetch_rare : fetch_real)<<<1, COUNT>>>(textures[0], geometry, way, requests);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    for (auto it : textures) cudaDestroyTextureObject(it);

    // Weights have eight bits, and texels differ by up to 2.
    bool blends = how.filterMode == cudaFilterModeLinear || how.mipmapFilterMode == cudaFilterModeLinear;
    double tolerance = blends && way != GATHER ? (AXES[geometry] + 1) / 256.0 : 1e-7;
    for (int i = 0; i < COUNT * 4; i++) {
      const Request &it = requests[i / 4];
      unsigned word = (&it.got.words.x)[i % 4];
      double got = format.is_real() ? (&it.got.real.x)[i % 4] : format.kind == cudaChannelFormatKindSigned ? double(int(word)) : word;
      if (i % 4 >= format.channels || std::abs(got - it.expected[i % 4]) <= tolerance) continue;
      printf("geometry %d, way %d, format %d/%d/%d, modes %d%d%d, filter %d, normalised %d: %g, not %g, at %g %g %g %g\n", geometry, way,
             format.kind, format.bits, format.channels, how.addressMode[0], how.addressMode[1], how.addressMode[2], how.filterMode,
             how.normalizedCoords, got, it.expected[i % 4], it.x, it.y, it.z, it.detail);
      failures++;
      return;
    }
  }
};

// Each address mode on all axes, each beside others, and a border that has a colour.
void for_modes(bool must_normalise, std::function<void(cudaTextureDesc)> test) {
  for (int setting = 0; setting < 4 * 9; setting++) {
    cudaTextureDesc how{};
    int mode = setting / 4;
    how.filterMode = cudaTextureFilterMode(setting & 1), how.normalizedCoords = setting >> 1 & 1;
    for (int axis = 0; axis < 3; axis++) how.addressMode[axis] = cudaTextureAddressMode(mode < 4 ? mode : mode < 8 ? (mode + axis) % 4 : 3);
    if (mode > 4) std::copy_n(std::array{0.25f, -0.5f, 0.75f, 1.0f}.data(), 4, how.borderColor);
    if (how.normalizedCoords || !must_normalise) test(how);
  }
}

// For a GPU without image hardware.
int only_linear_memory() {
  Format format{cudaChannelFormatKindSigned, 16, 2, true};
  auto described = format.describe();
  cudaArray_t array;
  EXPECT(cudaMallocArray(&array, &described, 4, 4) == cudaErrorNotSupported);
  Source(format).test({}, INDEX);
  return report();
}

int main(int count, char **) {
  cudaMallocManaged(&requests, COUNT * sizeof *requests);
  if (count > 1) return only_linear_memory();
  const Format FLOATS{cudaChannelFormatKindFloat, 32, 4};
  for (int geometry = LINE; geometry <= CUBES; geometry++) {
    Source plain(Geometry(geometry), FLOATS), mipmap(Geometry(geometry), FLOATS, 3);
    for_modes(geometry >= CUBE, [&](auto how) { plain.test(how, PLAIN); });
    int variation = 0;
    for_modes(true, [&](auto how) {
      how.mipmapFilterMode = cudaTextureFilterMode(variation / 2 % 2), how.maxMipmapLevelClamp = variation % 3 ? 9 : 1.25;
      how.mipmapLevelBias = variation % 5 * 0.25, how.minMipmapLevelClamp = variation % 7 ? 0 : 0.75;
      mipmap.test(how, variation++ % 3 ? LEVEL : GRADIENT);
      if (geometry == PLANES && variation == 1) mipmap.test(how, QUERY);
    });
  }
  Source plane(PLANE, FLOATS), pitched = Source(PLANE, FLOATS).in_memory();
  for_modes(false, [&](auto how) { plane.test(how, OFFSET), plane.test(how, GATHER), pitched.test(how, PLAIN); });
  plane.test({}, INDEX), plane.test({}, HALVES);

  for (auto kind : {cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned, cudaChannelFormatKindFloat})
    for (int bits : {8, 16, 32})
      for (int channels : {1, 2, 4})
        for (bool as_fraction : {false, true}) {
          Format format{kind, bits, channels, as_fraction};
          if (kind == cudaChannelFormatKindFloat ? bits == 8 || as_fraction : bits == 32 && as_fraction) continue;
          cudaTextureDesc how{{cudaAddressModeClamp, cudaAddressModeBorder}};
          Source source(PLANE, format);
          source.test({}, PLAIN), source.test(how, PLAIN);
          how.filterMode = cudaFilterModeLinear, how.addressMode[1] = cudaAddressModeClamp;
          if (format.is_real()) source.test(how, PLAIN);
          source.in_memory().test({}, PLAIN);
          Source(format).test({}, INDEX);
        }
  return report();
}
