// Prints what the driver's settings change. It launches a kernel that traps, and never uses another.
#include <cstdio>
#include <cuda.h>

static const char PTX[] = ".version 8.1\n.target sm_70\n.address_size 64\n"
                          ".visible .entry failing() { trap; }\n"
                          ".visible .entry unused() { ret; }\n";

int main(int count, char **) {
    int devices = 0, major = 0, minor = 0;
    if (cuInit(0) != CUDA_SUCCESS)
        return 1;
    cuDeviceGetCount(&devices);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    printf("devices: %d\ncapability: %d.%d\n", devices, major, minor);
    // With no argument, it stops before the slow part.
    if (count == 1)
        return 0;

    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    if (cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, PTX) || cuModuleGetFunction(&kernel, module, "failing"))
        return 1;
    CUresult launch = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    printf("launch: %s\n", launch == CUDA_SUCCESS ? "queued" : "failed");
    cuCtxSynchronize();
}
