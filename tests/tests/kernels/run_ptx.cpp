// Runs the kernel `k` of a PTX file, in two blocks of three threads. Its parameters are a buffer, the
// byte 7 and the integer 9. The program prints the words that the kernel stores, or else the error.
// A texture named `ramp` is bound to the integers 10, 11, 12 and 13.

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void require(CUresult result) {
    if (result == CUDA_SUCCESS) return;
    const char *name;
    cuGetErrorName(result, &name);
    puts(name);
    exit(0);
}

static CUdeviceptr upload(const std::vector<unsigned> &words) {
    CUdeviceptr address;
    require(cuMemAlloc(&address, words.size() * 4));
    require(cuMemcpyHtoD(address, words.data(), words.size() * 4));
    return address;
}

int main(int, char **arguments) {
    CUcontext context;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    CUmodule module;
    CUfunction kernel;
    require(cuModuleLoad(&module, arguments[1]));
    require(cuModuleGetFunction(&kernel, module, "k"));

    CUtexref ramp;
    if (cuModuleGetTexRef(&ramp, module, "ramp") == CUDA_SUCCESS) {
        require(cuTexRefSetFormat(ramp, CU_AD_FORMAT_UNSIGNED_INT32, 1));
        require(cuTexRefSetFlags(ramp, CU_TRSF_READ_AS_INTEGER));
        require(cuTexRefSetAddress(nullptr, ramp, upload({10, 11, 12, 13}), 16));
    }

    const unsigned untouched = 0xdeadbeef;
    std::vector<unsigned> words(64, untouched);
    CUdeviceptr buffer = upload(words);
    unsigned char byte = 7;
    unsigned integer = 9;
    void *parameters[] = {&buffer, &byte, &integer};
    require(cuLaunchKernel(kernel, 2, 1, 1, 3, 1, 1, 0, nullptr, parameters, nullptr));
    require(cuCtxSynchronize());
    require(cuMemcpyDtoH(words.data(), buffer, words.size() * 4));
    for (unsigned word : words)
        if (word != untouched) printf("%08x\n", word);
}
