//! Generates `ext/hip-runtime-sys`: the HIP functions that the driver calls, as a table that is
//! filled at run time.

use anyhow::{Result, ensure};
use std::{env, path::PathBuf};

/// The pinned HIP comes without headers, so this setting names those of HIP 6 or 7.
const INCLUDE_SETTING: &str = "CARMINE_HIP_INCLUDE";
pub const RUNTIME_HEADER: &str = "hip/hip_runtime_api.h";

/// Each must exist, with this signature, from HIP 6.0 on.
const FUNCTIONS: &str = "
    hipInit hipRuntimeGetVersion hipGetErrorName
    hipGetDeviceCount hipGetDevicePropertiesR0600 hipGetDevice hipSetDevice
    hipDeviceSynchronize hipDeviceGetLimit hipDeviceSetLimit hipThreadExchangeStreamCaptureMode
    hipMemGetInfo hipMalloc hipMallocManaged hipFree hipHostMalloc hipHostFree
    hipHostRegister hipHostUnregister hipHostGetDevicePointer
    hipMemcpyAsync hipMemcpy2DAsync
    hipMemsetD8Async hipMemsetD16Async hipMemsetD32Async hipMemset2DAsync
    hipStreamCreateWithPriority hipStreamDestroy hipStreamQuery hipStreamSynchronize
    hipStreamWaitEvent hipLaunchHostFunc hipExtStreamCreateWithCUMask
    hipGraphCreate hipGraphAddKernelNode hipGraphDestroy
    hipGraphInstantiateWithFlags hipGraphLaunch hipGraphExecDestroy
    hipEventCreateWithFlags hipEventDestroy hipEventRecord hipEventQuery hipEventSynchronize
    hipEventElapsedTime
    hipModuleLoadData hipModuleUnload hipModuleGetFunction hipModuleLaunchKernel
    hipFuncGetAttribute hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
    hipModuleLaunchCooperativeKernel
    hipDeviceGetAttribute hipDeviceCanAccessPeer hipDeviceEnablePeerAccess
    hipMemPrefetchAsync hipMemAdvise
    hipMemAddressReserve hipMemAddressFree hipMemCreate hipMemRelease
    hipMemMap hipMemUnmap hipMemSetAccess
    hipMemExportToShareableHandle hipMemImportFromShareableHandle
    hipIpcGetMemHandle hipIpcOpenMemHandle hipIpcCloseMemHandle hipMemGetAddressRange
    hipIpcGetEventHandle hipIpcOpenEventHandle
    hipImportExternalMemory hipExternalMemoryGetMappedBuffer hipDestroyExternalMemory
    hipMalloc3DArray hipFreeArray hipDrvMemcpy3DAsync hipCreateTextureObject hipDestroyTextureObject
";

const CONSTANTS: &str = "
    hipStreamDefault hipStreamNonBlocking hipEventBlockingSync hipEventDisableTiming
    hipHostMalloc(Portable|Mapped|Coherent) hipHostRegister(Portable|Mapped) hipMemAttachGlobal
    hipEventInterprocess hipIpcMemLazyEnablePeerAccess hipArray(Layered|SurfaceLoadStore)
";

/// The options for reading one of HIP's headers.
pub fn builder(header: &str) -> Result<bindgen::Builder> {
    let include = env::var_os(INCLUDE_SETTING).map_or("/opt/rocm/include".into(), PathBuf::from);
    ensure!(
        include.join(header).exists(),
        "there is no {header} in {}: set {INCLUDE_SETTING} to the include folder of HIP 6 or 7",
        include.display()
    );
    Ok(crate::builder(&include, &format!("#include <{header}>"))
        .clang_arg("-D__HIP_PLATFORM_AMD__"))
}

pub fn generate() -> Result<()> {
    let builder =
        crate::table(builder(RUNTIME_HEADER)?, "Hip", FUNCTIONS).dynamic_link_require_all(true);
    let builder = crate::allow(builder, "", CONSTANTS);
    crate::write("hip-runtime-sys/src/generated.rs", &builder.generate()?.to_string())
}
