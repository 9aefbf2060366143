// A model of texture fetches on the host, written from the appendix "Texture Fetching" of CUDA's
// programming guide.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "../kernels/check.h"

using Texel = std::array<double, 4>;

inline std::mt19937 random_bits(1);

struct Format {
  cudaChannelFormatKind kind;
  int bits, channels;
  bool as_fraction = false;

  cudaChannelFormatDesc describe() const {
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  }
  int bytes() const { return bits / 8 * channels; }
  bool is_real() const { return as_fraction || kind == cudaChannelFormatKindFloat; }
};

// Random texels. The third size counts layers and faces too.
struct Picture {
  Format format;
  std::array<int, 3> size;
  std::vector<char> bytes;
  std::vector<Texel> texels;

  Picture(Format format, std::array<int, 3> size) : format(format), size(size), texels(size[0] * size[1] * size[2]) {
    for (Texel &texel : texels)
      for (int channel = 0; channel < format.channels; channel++) texel[channel] = add_channel();
  }

  double add_channel() {
    unsigned word = random_bits() >> (32 - format.bits);
    double range = std::ldexp(1, format.bits), value = word;
    if (format.kind == cudaChannelFormatKindFloat) {
      float real = value = int(word % 2048) / 1024.0 - 1;
      format.bits == 16 ? void(word = __half_as_ushort(__float2half(real))) : void(memcpy(&word, &real, 4));
    } else if (format.kind == cudaChannelFormatKindSigned) {
      value -= value >= range / 2 ? range : 0;
      if (format.as_fraction) value = std::max(value / (range / 2 - 1), -1.0);
    } else if (format.as_fraction) {
      value /= range - 1;
    }
    bytes.insert(bytes.end(), (char *)&word, (char *)&word + format.bits / 8);
    return value;
  }

  void copy_to(cudaArray_t array) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = make_cudaPitchedPtr(bytes.data(), size[0] * format.bytes(), size[0], size[1]);
    copy.dstArray = array, copy.extent = make_cudaExtent(size[0], size[1], size[2]), copy.kind = cudaMemcpyDefault;
    EXPECT(cudaMemcpy3D(&copy) == cudaSuccess);
  }

  Texel at(const cudaTextureDesc &how, int axes, std::array<int, 3> index) const {
    for (int axis = 0; axis < axes; axis++) {
      int &i = index[axis], n = size[axis], mode = how.addressMode[axis];
      if (mode == cudaAddressModeBorder && (i < 0 || i >= n))
        return {how.borderColor[0], how.borderColor[1], how.borderColor[2], how.borderColor[3]};
      if (how.normalizedCoords && mode == cudaAddressModeWrap) i = (i + 100 * n) % n;
      if (how.normalizedCoords && mode == cudaAddressModeMirror)
        while (i < 0 || i >= n) i = i < 0 ? -1 - i : 2 * n - 1 - i;
      i = std::clamp(i, 0, n - 1);
    }
    return texels[(index[2] * size[1] + index[1]) * size[0] + index[0]];
  }

  double in_texels(const cudaTextureDesc &how, int axis, double coordinate) const {
    return how.normalizedCoords ? coordinate * size[axis] : coordinate;
  }

  Texel sample(const cudaTextureDesc &how, int axes, std::array<double, 3> point, int plane) const {
    Texel sum{};
    bool blends = how.filterMode == cudaFilterModeLinear;
    for (int corner = 0; corner < (blends ? 1 << axes : 1); corner++) {
      std::array<int, 3> index{0, 0, plane};
      double weight = 1;
      for (int axis = 0; axis < axes; axis++) {
        double x = in_texels(how, axis, point[axis]) - (blends ? 0.5 : 0), fraction = x - floor(x);
        index[axis] = floor(x) + (corner >> axis & 1);
        if (blends) weight *= corner >> axis & 1 ? fraction : 1 - fraction;
      }
      for (int channel = 0; channel < 4; channel++) sum[channel] += weight * at(how, axes, index)[channel];
    }
    return sum;
  }
};

// Turns a direction into a point on a face, and gives the face.
inline int project(std::array<double, 3> &point) {
  auto [x, y, z] = point;
  struct { double major, s, t; } faces[] = {{x, -z, -y}, {-x, z, -y}, {y, x, z}, {-y, x, -z}, {z, x, -y}, {-z, -x, -y}};
  auto face = std::max_element(faces, faces + 6, [](auto a, auto b) { return a.major < b.major; });
  point = {(face->s / face->major + 1) / 2, (face->t / face->major + 1) / 2};
  return face - faces;
}

inline Texel sample_mipmap(const std::vector<Picture> &levels, const cudaTextureDesc &how, int axes,
                           std::array<double, 3> point, int plane, double detail) {
  detail = std::clamp<double>(detail + how.mipmapLevelBias, how.minMipmapLevelClamp, how.maxMipmapLevelClamp);
  detail = std::clamp<double>(how.mipmapFilterMode == cudaFilterModeLinear ? detail : round(detail), 0, levels.size() - 1);
  Texel fine = levels[floor(detail)].sample(how, axes, point, plane), coarse = levels[ceil(detail)].sample(how, axes, point, plane);
  for (int channel = 0; channel < 4; channel++) fine[channel] += (detail - floor(detail)) * (coarse[channel] - fine[channel]);
  return fine;
}
