// Compiles a kernel to a cubin with the NVRTC that it imports, and runs it.

#include <nvrtc.h>

#include "../driver/common.h"

void cubins_run() {
  nvrtcProgram program;
  const char *source = R"(extern "C" __global__ void square(unsigned *word) { *word *= *word; })";
  const char *option = "-arch=sm_86";
  size_t size;
  EXPECT(!nvrtcCreateProgram(&program, source, "square.cu", 0, nullptr, nullptr));
  EXPECT(!nvrtcCompileProgram(program, 1, &option) && !nvrtcGetCUBINSize(program, &size));
  std::string cubin(size, 0);
  EXPECT(!nvrtcGetCUBIN(program, cubin.data()));

  auto square = GET(CUmodule, cuModuleLoadData(&it, cubin.data()));
  auto kernel = GET(CUfunction, cuModuleGetFunction(&it, square, "square"));
  CUdeviceptr word = upload({12});
  void *parameters[] = {&word};
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
  EXPECT(download(word) == Words{144});
}

int main() { return run({cubins_run}); }
