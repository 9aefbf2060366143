// Asks for the registers of the first few of five kernels. Then it waits until the cache has a given number of
// entries, and prints how many it has.

#include <cuda.h>

#include <filesystem>
#include <string>
#include <thread>

int entries() {
  int count = 0;
  for (auto &file : std::filesystem::recursive_directory_iterator(getenv("CARMINE_CACHE_DIR")))
    count += file.path().extension() == ".carmine";
  return count;
}

int main(int, char **words) {
  std::string ptx = ".version 8.0\n.target sm_75\n.address_size 64\n";
  for (char name : {'a', 'b', 'c', 'd', 'e'})
    ptx += std::string(".entry ") + name + "() .maxntid 64 { ret; }\n";
  CUcontext context;
  CUmodule module;
  CUfunction function;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoadData(&module, ptx.c_str()))
    return 1;
  for (int index = atoi(words[1]), registers; index--;)
    if (cuModuleGetFunction(&function, module, std::string(1, 'a' + index).c_str()) ||
        cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function))
      return 1;
  while (entries() < atoi(words[2])) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  printf("%d", entries());
}
