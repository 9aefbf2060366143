// Programs that call OptiX in functions that they reach only through pointers.
#include "device.h"

struct Parameters { unsigned *result; };
extern "C" { __constant__ Parameters parameters; }

__device__ void trace_another() {
    unsigned a = 0, b = 0;
    optixTraverse(0, {0, 0, 0}, {0, 0, 1}, 0, 7, 0, 255, 0, 0, 0, 0, a, b);
}

__device__ void (*volatile pointer)() = trace_another;

PROGRAM __miss__pointer() {
    pointer();
    optixSetPayload_0(optixGetRayTmax());
}

PROGRAM __raygen__pointer() {
    unsigned a = 0, b = 0;
    optixTrace(0, {0, 0, 0}, {0, 0, 1}, 0, 5, 0, 255, 0, 0, 0, 0, a, b);
    *parameters.result = a;
}

__device__ unsigned third_attribute() { return optixGetAttribute_2(); }

__device__ unsigned (*volatile attribute)() = third_attribute;

PROGRAM __raygen__attribute() { *parameters.result = attribute(); }
