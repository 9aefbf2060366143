// One ray generation program for each test of `programs.rs`. The scene is two walls, at z = 1 and at z = -1. Each
// thread reports some numbers.
#include "device.h"

struct Parameters { OptixTraversableHandle scene; float *report; };
extern "C" { __constant__ Parameters parameters; }

// The records of hit groups.
enum { BOUNCE, INSPECT, JUDGE, PLAIN };

extern "C" __device__ float from_other_module(float);

static __device__ void report(float number) {
    float *own = parameters.report + 32 * optixGetLaunchIndex().x;
    own[1 + (int)own[0]++] = number;
}

static __device__ float own_data() { return *(unsigned *)optixGetSbtDataPointer(); }

static __forceinline__ __device__ void trace(float z, float towards, unsigned record, unsigned &a, unsigned &b) {
    optixTrace(parameters.scene, {0.1f, 0.2f, z}, {0, 0, towards}, 0.01f, 100, 0, 255, 0, record, 0, 0, a, b);
}

PROGRAM __raygen__index() {
    uint3 at = optixGetLaunchIndex(), size = optixGetLaunchDimensions();
    parameters.report[(at.z * size.y + at.y) * size.x + at.x] += 10000 * at.z + 100 * at.y + at.x + own_data();
}

PROGRAM __miss__plain() {
    optixSetPayload_1(own_data() + optixGetRayTmax());
}

// The first word counts the bounces that are left, and the second adds up what each hit sees after those.
PROGRAM __closesthit__bounce() {
    unsigned left = optixGetPayload_0(), sum = 0, next = left - 1;
    float direction = optixGetWorldRayDirection().z;
    if (left > 0) trace(direction, -direction, BOUNCE, next, sum);
    optixSetPayload_1(sum + optixGetPayload_0() * (1 + optixGetPrimitiveIndex()) + (unsigned)(optixGetRayTmax() + 0.5f));
}

PROGRAM __raygen__bounce() {
    unsigned left = optixGetLaunchIndex().x, sum = 0;
    trace(0, 1, BOUNCE, left, sum);
    report(sum), report(left), report(own_data());
}

PROGRAM __exception__report() {
    int code = optixGetExceptionCode();
    report(code), report(own_data());
    if (code >= 0) report(optixGetExceptionDetail_0());
}

static __noinline__ __device__ void judge(unsigned verdict) {
    if (verdict == 1) optixIgnoreIntersection();
    if (verdict == 2) optixTerminateRay();
    if (verdict == 3) optixThrowException(77, 1234);
    report(-1);
}

__device__ void (*judge_by_pointer)(unsigned) = judge;

// The second four verdicts are the same, but come through a pointer.
PROGRAM __anyhit__judge() {
    unsigned verdict = optixGetPayload_0();
    if (verdict < 4) judge(verdict);
    else judge_by_pointer(verdict - 4);
    report(-2);
}

PROGRAM __raygen__judge() {
    unsigned verdict = optixGetLaunchIndex().x, result = 0;
    trace(0, 1, JUDGE, verdict, result);
    report(result);
}

PROGRAM __closesthit__inspect() {
    float3 vertices[3];
    optixGetTriangleVertexData(optixGetGASTraversableHandle(), optixGetPrimitiveIndex(), optixGetSbtGASIndex(), 0, vertices);
    OptixTraversableHandle instance = optixGetTransformListHandle(0);
    report(vertices[1].x), report(vertices[2].z), report(optixGetTransformTypeFromHandle(instance));
    report(optixGetInstanceTransformFromHandle(instance)[0].x), report(optixGetInstanceInverseTransformFromHandle(instance)[0].x);
    report(optixGetWorldRayOrigin().y);
    optixSetPayload_1(own_data());
}

PROGRAM __closesthit__plain() {
    optixSetPayload_1(own_data());
}

static __device__ void report_object() {
    report(optixHitObjectIsNop() + 2 * optixHitObjectIsMiss() + 4 * optixHitObjectIsHit());
}

PROGRAM __raygen__objects() {
    unsigned a = 0, b = 0;
    float3 origin = {0.1f, 0.25f, 0}, down = {0, 0, -1};
    report_object();
    optixTraverse(parameters.scene, origin, down, 0, 100, 0, 255, 0, INSPECT, 0, 0, a, b);
    report_object(), report(b), report(optixHitObjectGetRayTmax()), report(optixHitObjectGetPrimitiveIndex());
    report(optixHitObjectGetInstanceId()), report(*(unsigned *)optixHitObjectGetSbtDataPointer());

    OptixTraverseData data;
    optixHitObjectGetTraverseData(&data);
    OptixTraversableHandle path[1] = {optixHitObjectGetTransformListHandle(0)};
    unsigned depth = optixHitObjectGetTransformListSize();
    optixMakeMissHitObject(0, origin, down, 0, 7, 0, 0);
    report_object(), optixInvoke(a, b), report(b), report_object();
    optixMakeHitObject(parameters.scene, origin, down, 0, 0, 0, data, path, depth);
    optixInvoke(a, b), report(b);
    optixMakeNopHitObject(), b = 5, optixInvoke(a, b), report(b);
}

__device__ volatile int lock, turns;

PROGRAM __raygen__lock() {
    unsigned a = 0, b = 0;
    optixTraverse(parameters.scene, {0, 0, 0}, {0, 0, 1 - 2.0f * (optixGetLaunchIndex().x % 2)}, 0, 100, 0, 255, 0, PLAIN, 0, 0, a, b);
    while (atomicExch((int *)&lock, 1)) {}
    __threadfence(), report(turns++), __threadfence();
    atomicExch((int *)&lock, 0);
    report(optixHitObjectGetPrimitiveIndex()), optixInvoke(a, b), report(b), report(own_data());
}

CALLABLE float __direct_callable__scale(float x) {
    return own_data() * from_other_module(x);
}

// Calls another callable, traces a ray, and still has its own record.
CALLABLE float __continuation_callable__all(float x, unsigned record) {
    unsigned a = 0, b = 0;
    float inner = optixDirectCall<float>(record, x);
    trace(0, 1, PLAIN, a, b);
    return inner + b + own_data();
}

PROGRAM __raygen__callables() {
    unsigned index = optixGetLaunchIndex().x;
    report(optixDirectCall<float>(index, 3.0f)), report(optixContinuationCall<float>(0, 4.0f, index)), report(own_data());
}
