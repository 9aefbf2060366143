//! The library's one entry point, through which a program gets all the others.

use std::ffi::{c_char, c_void};

use optix_types::*;

use crate::{Api, Error, Out, error::describe, implement};

/// The version of the ABI of each release.
const V7_4: u32 = 55;
const V7_5: u32 = 60;
pub const V7_6: u32 = 68;
pub const V7_7: u32 = 84;
const V8_0: u32 = 87;
const V8_1: u32 = 93;
const V9_0: u32 = 105;
pub const V9_1: u32 = 118;

type Function = *const c_void;

extern "system" fn error_name(code: OptixResult) -> *const c_char {
    describe(code)[0].as_ptr()
}

extern "system" fn error_string(code: OptixResult) -> *const c_char {
    describe(code)[1].as_ptr()
}

/// The functions of a version, in order.
fn functions<const ABI: u32>() -> Vec<Function> {
    macro_rules! served {
        ($($name:ident)*) => { vec![$(Api::$name as Function),*] };
    }
    macro_rules! refused {
        ($feature:literal: $($name:ident)*) => { vec![$({
            c_api::stub!(Error, $name, concat!($feature, " (", stringify!($name), ")"));
            $name as Function
        }),*] };
    }
    let parts = [
        (V7_4, vec![error_name as Function, error_string as Function]),
        (V7_4, vec![Versioned::<ABI>::optixDeviceContextCreate as Function]),
        (
            V7_4,
            served! {
                optixDeviceContextDestroy optixDeviceContextGetProperty optixDeviceContextSetLogCallback
                optixDeviceContextSetCacheEnabled optixDeviceContextSetCacheLocation
                optixDeviceContextSetCacheDatabaseSizes optixDeviceContextGetCacheEnabled
                optixDeviceContextGetCacheLocation optixDeviceContextGetCacheDatabaseSizes
                optixModuleCreate optixModuleCreateWithTasks optixModuleGetCompilationState
            },
        ),
        (V9_1, served!(optixModuleCancelCreation)),
        (V9_1, refused!("A reserved function": optixStub)),
        (V9_1, served!(optixDeviceContextCancelCreations)),
        (V7_4, served!(optixModuleDestroy optixBuiltinISModuleGet optixTaskExecute)),
        (V9_1, served!(optixTaskGetSerializationKey)),
        (V9_1, refused!("Serialising a task": optixTaskSerializeOutput optixTaskDeserializeOutput)),
        (
            V7_4,
            served! {
                optixProgramGroupCreate optixProgramGroupDestroy optixProgramGroupGetStackSize
                optixPipelineCreate optixPipelineDestroy
            },
        ),
        (V9_1, served!(optixPipelineSetStackSizeFromCallDepths)),
        (V7_4, served!(optixPipelineSetStackSize)),
        (V9_1, served!(optixPipelineSymbolMemcpyAsync)),
        (
            V7_4,
            served! {
                optixAccelComputeMemoryUsage optixAccelBuild optixAccelGetRelocationInfo
                optixCheckRelocationCompatibility optixAccelRelocate optixAccelCompact
            },
        ),
        (V7_7, served!(optixAccelEmitProperty)),
        (V7_4, served!(optixConvertPointerToTraversableHandle)),
        (
            V7_6,
            refused! {
                "A micromap": optixOpacityMicromapArrayComputeMemoryUsage optixOpacityMicromapArrayBuild
                optixOpacityMicromapArrayGetRelocationInfo optixOpacityMicromapArrayRelocate
            },
        ),
        // The versions that lack these two keep their places reserved.
        (
            V7_4,
            refused! {
                "A micromap": optixDisplacementMicromapArrayComputeMemoryUsage optixDisplacementMicromapArrayBuild
            },
        ),
        (V9_0, refused!("A cluster": optixClusterAccelComputeMemoryUsage optixClusterAccelBuild)),
        (V7_4, served!(optixSbtRecordPackHeader optixLaunch)),
        (
            V8_1,
            refused!("A cooperative vector": optixCoopVecMatrixConvert optixCoopVecMatrixComputeSize),
        ),
        (
            V7_4,
            refused! {
                "The denoiser": optixDenoiserCreate optixDenoiserDestroy optixDenoiserComputeMemoryResources
                optixDenoiserSetup optixDenoiserInvoke optixDenoiserComputeIntensity
                optixDenoiserComputeAverageColor optixDenoiserCreateWithUserModel
            },
        ),
    ];
    parts.into_iter().filter(|&(since, _)| ABI >= since).flat_map(|(_, part)| part).collect()
}

/// Holds the entry point that makes a context. All later calls learn the program's version from that context.
pub struct Versioned<const ABI: u32>;

implement! {
    fn optixQueryFunctionTable(
        abi: u32, options: u32, _keys: *const c_void, _values: *const c_void,
        table: Out<Function>[bytes / size_of::<Function>()], bytes: usize,
    ) {
        let functions = match abi {
            V7_4 => functions::<V7_4>(),
            V7_5 => functions::<V7_5>(),
            V7_6 => functions::<V7_6>(),
            V7_7 => functions::<V7_7>(),
            V8_0 => functions::<V8_0>(),
            V8_1 => functions::<V8_1>(),
            V9_0 => functions::<V9_0>(),
            V9_1 => functions::<V9_1>(),
            _ => {
                let release = match abi {
                    ..20 => "OptiX 6 or older",
                    20..V7_4 => "OptiX 7.3 or older",
                    _ => "an unknown release of OptiX",
                };
                let message = format!("this program is for {release} (ABI {abi}), and Carmine serves 7.4 to 9.1");
                return Err(Error::new(OPTIX_ERROR_UNSUPPORTED_ABI_VERSION, message));
            }
        };
        match () {
            _ if options != 0 => Err(OPTIX_ERROR_INVALID_ENTRY_FUNCTION_OPTIONS.into()),
            _ if table.is_null() => Err(OPTIX_ERROR_INVALID_VALUE.into()),
            _ if bytes != size_of_val(&functions[..]) => Err(OPTIX_ERROR_FUNCTION_TABLE_SIZE_MISMATCH.into()),
            _ => {
                table.fill(functions);
                Ok(())
            }
        }
    }
}

c_api::export!(optixQueryFunctionTable = Api::optixQueryFunctionTable);
