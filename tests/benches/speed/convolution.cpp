// Calls cuDNN once for each case in f16, and then writes a line `done` to standard error. The first argument
// is ignored, and each further one is a case:
//
//   PASS LAYOUT IMAGES SIZE INPUTS OUTPUTS TAPS STRIDE

#include <cudnn.h>

#include "calls.h"

void *handle;

void convolve(const std::string &pass, std::istream &words) {
  std::string layout;
  int images, size, inputs, outputs, taps, stride;
  words >> layout >> images >> size >> inputs >> outputs >> taps >> stride;
  int format = layout == "NHWC", result = size / stride;
  void *of_x, *of_y, *of_w, *settings;
  call("cudnnCreateTensorDescriptor", &of_x), call("cudnnCreateTensorDescriptor", &of_y);
  call("cudnnCreateFilterDescriptor", &of_w), call("cudnnCreateConvolutionDescriptor", &settings);
  call("cudnnSetTensor4dDescriptor", of_x, format, CUDNN_DATA_HALF, images, inputs, size, size);
  call("cudnnSetTensor4dDescriptor", of_y, format, CUDNN_DATA_HALF, images, outputs, result, result);
  call("cudnnSetFilter4dDescriptor", of_w, CUDNN_DATA_HALF, format, outputs, inputs, taps, taps);
  call("cudnnSetConvolution2dDescriptor", settings, taps / 2, taps / 2, stride, stride, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
  size_t bytes = 128 << 20;
  Memory x(2l * images * inputs * size * size), y(2l * images * outputs * result * result), w(2l * outputs * inputs * taps * taps), work(bytes);
  auto with = [&](const char *function, void *of_a, Memory &a, void *of_b, Memory &b, void *of_c, Memory &c) {
    call(function, handle, factor(2, true), of_a, a.address, of_b, b.address, settings, 0, work.address, bytes, factor(2, false), of_c, c.address);
  };
  if (pass == "forward") with("cudnnConvolutionForward", of_x, x, of_w, w, of_y, y);
  if (pass == "input") with("cudnnConvolutionBackwardData", of_w, w, of_y, y, of_x, x);
  if (pass == "filter") with("cudnnConvolutionBackwardFilter", of_x, x, of_y, y, of_w, w);
}

int main(int, char **arguments) {
  is_ours = true;
  open("libcudnn.so.9");
  call("cudnnCreate", &handle);
  each_case(arguments + 1, convolve);
}
