// Uses one kernel once, in the way that the argument names.

#include <cuda.h>

#include <string>

// It keeps 230 values in registers, and so spills only in the largest blocks. The comment makes it large.
std::string large_kernel() {
  std::string loads, stores;
  for (int index = 0; index < 230; index++) {
    loads += "ld.volatile.shared.u32 %r" + std::to_string(index) + ", [%at];\n";
    stores += "st.volatile.shared.u32 [%at], %r" + std::to_string(index) + ";\n";
  }
  return "//" + std::string(200 << 10, '-') + "\n.reg .u32 %r<230>;\n" + loads + stores;
}

int main(int, char **words) {
  std::string way = words[1];
  std::string ptx = ".version 8.0\n.target sm_86\n.address_size 64\n.extern .shared .u32 dynamic[];\n.entry k() {\n"
                    ".reg .u32 %at, %thread;\nmov.u32 %at, dynamic; mov.u32 %thread, %tid.x; mad.lo.u32 %at, %thread, 4, %at;\n" +
                    (way == "large" ? large_kernel() : "st.volatile.shared.u32 [%at], %thread;\n") + "}";
  CUcontext context;
  CUmodule module;
  CUfunction function;
  int answer, shared = way == "slab" ? 70 << 10 : 4096;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoadData(&module, ptx.c_str()) || cuModuleGetFunction(&function, module, "k"))
    return 1;
  auto query = [&] { return cuFuncGetAttribute(&answer, CU_FUNC_ATTRIBUTE_NUM_REGS, function); };
  auto launch = [&](int threads) {
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, shared, 0, nullptr, nullptr) || cuCtxSynchronize();
  };
  if (way == "launch_first") return launch(32) || query();
  if (way == "slab")
    return cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared) ||
           cuOccupancyMaxActiveBlocksPerMultiprocessor(&answer, function, 32, shared) || answer != 1 || launch(32);
  return query() || launch(way == "wide" ? 1024 : 32);
}
