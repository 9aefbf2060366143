// The device functions of OptiX that the tests use. NVIDIA's headers are in no package that a test can install, so
// this spells the same calls. Where those headers are on the include path, they take its place.
#pragma once
#define PROGRAM extern "C" __global__ void
#define CALLABLE extern "C" __device__

#if __has_include(<optix.h>)
#include <optix.h>
#else
typedef unsigned long long OptixTraversableHandle;
enum OptixPrimitiveType {};
struct OptixTraverseData { unsigned data[20]; };
#define FUNCTION static __forceinline__ __device__

#define QUERY(T, letter, function, name) \
    FUNCTION T function() { T it; asm volatile("call (%0), _optix_" name ", ();" : "=" letter(it)); return it; }
#define QUERY_OF(T, letter, function, name, A, argument) \
    FUNCTION T function(A a) { T it; asm volatile("call (%0), _optix_" name ", (%1);" : "=" letter(it) : argument(a)); return it; }
#define QUERY3(T, E, letter, function, name) \
    QUERY(E, letter, function##_x, name "_x") QUERY(E, letter, function##_y, name "_y") QUERY(E, letter, function##_z, name "_z") \
    FUNCTION T function() { return {function##_x(), function##_y(), function##_z()}; }
#define WORD(function, name) QUERY(unsigned, "r", function, name)
#define ACTION(function, name) FUNCTION void function() { asm volatile("call _optix_" name ", ();"); }

QUERY3(uint3, unsigned, "r", optixGetLaunchIndex, "get_launch_index")
QUERY3(uint3, unsigned, "r", optixGetLaunchDimensions, "get_launch_dimension")
QUERY3(float3, float, "f", optixGetWorldRayOrigin, "get_world_ray_origin")
QUERY3(float3, float, "f", optixGetWorldRayDirection, "get_world_ray_direction")
QUERY3(float3, float, "f", optixGetObjectRayOrigin, "get_object_ray_origin")
QUERY3(float3, float, "f", optixGetObjectRayDirection, "get_object_ray_direction")
QUERY(float, "f", optixGetRayTmax, "get_ray_tmax")
QUERY(float, "f", optixHitObjectGetRayTmax, "hitobject_get_ray_tmax")
QUERY(size_t, "l", optixGetSbtDataPointer, "get_sbt_data_ptr_64")
QUERY(size_t, "l", optixHitObjectGetSbtDataPointer, "hitobject_get_sbt_data_pointer")
QUERY(size_t, "l", optixGetGASTraversableHandle, "get_gas_traversable_handle")
WORD(optixGetPrimitiveIndex, "read_primitive_idx")
WORD(optixGetSbtGASIndex, "read_sbt_gas_idx")
WORD(optixGetInstanceId, "read_instance_id")
WORD(optixGetInstanceIndex, "read_instance_idx")
WORD(optixGetTransformListSize, "get_transform_list_size")
WORD(optixGetHitKind, "get_hit_kind")
WORD(optixGetAttribute_0, "get_attribute_0")
WORD(optixGetAttribute_1, "get_attribute_1")
WORD(optixGetAttribute_2, "get_attribute_2")
WORD(optixGetExceptionCode, "get_exception_code")
WORD(optixGetExceptionDetail_0, "get_exception_detail_0")
WORD(optixHitObjectIsHit, "hitobject_is_hit")
WORD(optixHitObjectIsMiss, "hitobject_is_miss")
WORD(optixHitObjectIsNop, "hitobject_is_nop")
WORD(optixHitObjectGetInstanceId, "hitobject_get_instance_id")
WORD(optixHitObjectGetPrimitiveIndex, "hitobject_get_primitive_idx")
WORD(optixHitObjectGetTransformListSize, "hitobject_get_transform_list_size")
ACTION(optixIgnoreIntersection, "ignore_intersection")
ACTION(optixTerminateRay, "terminate_ray")
ACTION(optixMakeNopHitObject, "hitobject_make_nop")
QUERY_OF(unsigned, "r", optixGetPrimitiveType, "get_primitive_type_from_hit_kind", unsigned, "r")
QUERY_OF(unsigned, "r", optixIsBackFaceHit, "get_backface_from_hit_kind", unsigned, "r")
QUERY_OF(size_t, "l", optixGetTransformListHandle, "get_transform_list_handle", unsigned, "r")
QUERY_OF(size_t, "l", optixHitObjectGetTransformListHandle, "hitobject_get_transform_list_handle", unsigned, "r")
QUERY_OF(unsigned, "r", optixGetTransformTypeFromHandle, "get_transform_type_from_handle", size_t, "l")
QUERY_OF(float4 *, "l", optixGetInstanceTransformFromHandle, "get_instance_transform_from_handle", size_t, "l")
QUERY_OF(float4 *, "l", optixGetInstanceInverseTransformFromHandle, "get_instance_inverse_transform_from_handle", size_t, "l")
QUERY_OF(unsigned, "r", payload, "get_payload", unsigned, "r")
QUERY_OF(size_t, "l", direct_callable, "call_direct_callable", unsigned, "r")
QUERY_OF(size_t, "l", continuation_callable, "call_continuation_callable", unsigned, "r")

FUNCTION unsigned optixGetPayload_0() { return payload(0); }
FUNCTION unsigned optixGetPayload_1() { return payload(1); }
FUNCTION void optixSetPayload_0(unsigned it) { asm volatile("call _optix_set_payload, (%0, %1);" :: "r"(0), "r"(it)); }
FUNCTION void optixSetPayload_1(unsigned it) { asm volatile("call _optix_set_payload, (%0, %1);" :: "r"(1), "r"(it)); }
FUNCTION void optixThrowException(int code, unsigned it) { asm volatile("call _optix_throw_exception_1, (%0, %1);" :: "r"(code), "r"(it)); }

template <class R, class... A> FUNCTION R optixDirectCall(unsigned index, A... a) { return ((R (*)(A...))direct_callable(index))(a...); }
template <class R, class... A> FUNCTION R optixContinuationCall(unsigned index, A... a) { return ((R (*)(A...))continuation_callable(index))(a...); }

FUNCTION bool optixReportIntersection(float t, unsigned kind, unsigned a, unsigned b) {
    unsigned it;
    asm volatile("call (%0), _optix_report_intersection_2, (%1, %2, %3, %4);" : "=r"(it) : "f"(t), "r"(kind), "r"(a), "r"(b));
    return it;
}

FUNCTION void optixGetTriangleVertexData(size_t gas, unsigned primitive, unsigned record, float time, float3 v[3]) {
    asm volatile("call (%0, %1, %2, %3, %4, %5, %6, %7, %8), _optix_get_triangle_vertex_data, (%9, %10, %11, %12);"
        : "=f"(v[0].x), "=f"(v[0].y), "=f"(v[0].z), "=f"(v[1].x), "=f"(v[1].y), "=f"(v[1].z), "=f"(v[2].x), "=f"(v[2].y), "=f"(v[2].z)
        : "l"(gas), "r"(primitive), "r"(record), "f"(time));
}

// The tests use two of a payload's 32 words.
#define TEN(x) x x x x x x x x x x
#define WITH_PAYLOAD(name, arguments) \
    "{ .reg .b32 unused; mov.b32 unused, 0; call (%0, %1" TEN(", unused, unused, unused") "), _optix_" name \
    ", (0, " arguments "2, %0, %1" TEN(", unused, unused, unused") "); }"
#define TRACE(function, name) \
    FUNCTION void function(size_t handle, float3 o, float3 d, float tmin, float tmax, float time, unsigned mask, unsigned flags, \
                           unsigned offset, unsigned stride, unsigned miss, unsigned &a, unsigned &b) { \
        asm volatile(WITH_PAYLOAD(name, "%2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, ") : "+r"(a), "+r"(b) \
            : "l"(handle), "f"(o.x), "f"(o.y), "f"(o.z), "f"(d.x), "f"(d.y), "f"(d.z), "f"(tmin), "f"(tmax), "f"(time), \
              "r"(mask), "r"(flags), "r"(offset), "r"(stride), "r"(miss)); \
    }
TRACE(optixTrace, "trace_typed_32")
TRACE(optixTraverse, "hitobject_traverse")
FUNCTION void optixInvoke(unsigned &a, unsigned &b) { asm volatile(WITH_PAYLOAD("hitobject_invoke", "") : "+r"(a), "+r"(b)); }

#define FIVE(c, at) c(it->data[at]), c(it->data[at + 1]), c(it->data[at + 2]), c(it->data[at + 3]), c(it->data[at + 4])
#define DATA(c) FIVE(c, 0), FIVE(c, 5), FIVE(c, 10), FIVE(c, 15)
#define TWENTY "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19"
FUNCTION void optixHitObjectGetTraverseData(OptixTraverseData *it) {
    asm volatile("call (" TWENTY "), _optix_hitobject_get_traverse_data, ();" : DATA("=r"));
}
FUNCTION void optixMakeHitObject(size_t handle, float3 o, float3 d, float tmin, float time, unsigned flags, OptixTraverseData data,
                                 const OptixTraversableHandle *transforms, unsigned count) {
    OptixTraverseData *it = &data;
    asm volatile("call _optix_hitobject_make_with_traverse_data_v2, (%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, " TWENTY ", %30, %31);"
        :: DATA("r"), "l"(handle), "f"(o.x), "f"(o.y), "f"(o.z), "f"(d.x), "f"(d.y), "f"(d.z), "f"(tmin), "f"(time), "r"(flags),
           "l"(transforms), "r"(count));
}
FUNCTION void optixMakeMissHitObject(unsigned miss, float3 o, float3 d, float tmin, float tmax, float time, unsigned flags) {
    asm volatile("call _optix_hitobject_make_miss_v2, (%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10);"
        :: "r"(miss), "f"(o.x), "f"(o.y), "f"(o.z), "f"(d.x), "f"(d.y), "f"(d.z), "f"(tmin), "f"(tmax), "f"(time), "r"(flags));
}
#endif
