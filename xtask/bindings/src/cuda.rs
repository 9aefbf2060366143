//! Generates the bindings to CUDA's driver API. `ext/cuda-types` gets the types, the names of the
//! errors and the list of entry points. `ext/cuda-driver-sys` gets the functions that we call as a client.

use anyhow::Result;
use object::{Object, ObjectSymbol};
use regex::Regex;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    fs,
    path::Path,
};

/// Separated by white space. The types that these refer to come with them.
const TYPES: &str = "
    CUresult CUdevice CUdeviceptr CUuuid CUdevice_attribute CUdevprop CUdevice_P2PAttribute
    CUatomicOperation CUatomicOperationCapability CUexecAffinityType CUlogLevel
    CUdriverProcAddress_flags CUdriverProcAddressQueryResult
    CUctx_flags CUctxCreateParams CUlimit CUfunc_cache CUsharedconfig
    CUjit_option CUjitInputType CUlibraryOption CUmoduleLoadingMode CUfunctionLoadingState
    CUfunction_attribute CUoccupancy_flags CUoccupancyB2DSize CUlaunchConfig
    CUmemAttach_flags CUmemorytype CUpointer_attribute CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS
    CUmem_advise CUmem_range_attribute CUipcMem_flags
    CUmemPool_attribute CUmemPoolProps CUmemAccessDesc CUmemAllocationProp
    CUmemAllocationGranularity_flags
    CUdevResource CU_DEV_SM_RESOURCE_GROUP_PARAMS CUgreenCtxCreate_flags
    CUdevSmResourceSplitByCount_flags CUdevSmResourceGroup_flags
    CUDA_MEMCPY2D CUDA_MEMCPY3D CUDA_MEMCPY3D_PEER CUDA_MEMCPY3D_BATCH_OP CUmemcpyAttributes
    CUmemcpyFlags
    CUDA_ARRAY_DESCRIPTOR CUDA_ARRAY3D_DESCRIPTOR CUDA_RESOURCE_DESC CUDA_RESOURCE_VIEW_DESC
    CUDA_TEXTURE_DESC
    CUgraphicsRegisterFlags CUGLDeviceList
    CUstream_flags CUhostFn CUhostTaskSyncMode CUstreamBatchMemOpParams
    CUstream(WaitValue|WriteValue|MemoryBarrier)_flags
    CUevent_flags CUevent_record_flags CUevent_wait_flags
    CUstreamCapture(Status|Mode) CUstreamUpdateCaptureDependencies_flags CUuserObject.*
    CUgraph CUgraph[A-Z].* CUDA_GRAPH_INSTANTIATE_PARAMS CUDA_.*_NODE_PARAMS.*
";

const CONSTANTS: &str = "
    CU_MEMHOSTALLOC_.* CU_MEMHOSTREGISTER_.* CU_LAUNCH_PARAM_.*_AS_INT CU_GRAPH_.*
    CUDA_ARRAY3D_.* CU_TRS[AF]_.* CU_PARAM_TR_DEFAULT
";

/// The functions that `driver_client` can call, by their exported names.
const CLIENT_FUNCTIONS: &str = "
    cuInit cuGetExportTable cuDeviceGet cuDevicePrimaryCtxRetain cuDevicePrimaryCtxRelease_v2
    cuCtxSetCurrent cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuCtxSynchronize
    cuModuleLoadDataEx cuModuleUnload cuModuleGetFunction
    cuFuncLoad cuFuncGetAttribute cuOccupancyMaxActiveBlocksPerMultiprocessor cuLaunchKernel
    cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoD_v2 cuMemcpyDtoH_v2
    cuDeviceGetAttribute cuStreamQuery cuMemHostAlloc cuMemAllocManaged
    cuMemAddressReserve cuMemCreate cuMemMap cuMemSetAccess
    cuArrayCreate_v2 cuMemcpy2D_v2 cuTexObjectCreate
    cuDriverGetVersion cuDeviceGetCount cuDeviceGetName cuDeviceGetUuid_v2 cuDeviceTotalMem_v2
    cuDeviceCanAccessPeer cuDevicePrimaryCtxGetState cuCtxGetDevice cuMemGetInfo_v2
    cuCtxGetCurrent cuLibraryLoadData cuLibraryGetKernel cuStreamSynchronize
    cuMemPoolCreate cuMemPoolSetAttribute cuMemAllocFromPoolAsync cuMemFreeAsync
    cuMemcpyDtoHAsync_v2 cuMemcpyHtoDAsync_v2 cuMemcpy2DAsync_v2 cuCtxGetLimit cuCtxSetLimit
    cuModuleGetGlobal_v2 cuStreamBeginCapture_v2 cuStreamEndCapture cuGraphInstantiateWithFlags cuGraphLaunch
    cuCtxGetId cuStreamCreate cuStreamDestroy_v2 cuStreamWaitEvent cuStreamGetCaptureInfo_v3
    cuEventCreate cuEventDestroy_v2 cuEventRecord cuEventQuery cuMemFreeHost cuMemcpyAsync
    cuLaunchHostFunc cuUserObjectCreate cuGraphRetainUserObject cuThreadExchangeStreamCaptureMode
    cuGraphGetNodes cuGraphNodeGetType cuGraphNodeSetEnabled
";

const TYPEDEF_HEADERS: [&str; 5] = ["", "EGL", "GL", "Profiler", "VDPAU"];

pub fn generate() -> Result<()> {
    let toolkit = toolchain::CUDA.prefix().join("targets/x86_64-linux");
    let of_header = || crate::builder(&toolkit.join("include"), "#include <cuda.h>");
    // `cudaGL.h` needs only two types of OpenGL's, so that header need not be installed.
    let gl = fs::read_to_string(toolkit.join("include/cudaGL.h"))?
        .replace("#include <GL/gl.h>", "typedef unsigned GLuint, GLenum;");
    let builder = crate::builder(&toolkit.join("include"), &gl)
        // The members of these are combined, and passed as plain integers.
        .constified_enum("CU.*_flags_enum|CUgraphicsRegisterFlags_enum");
    let builder = crate::allow(builder, TYPES, CONSTANTS);
    let types = builder.generate()?.to_string();
    crate::write("cuda-types/src/generated.rs", &(error_names(&types)? + &types))?;
    crate::write("cuda-types/src/entry_points.rs", &entry_points(&toolkit)?)?;

    let client =
        crate::table(crate::with_types_of("cuda-types", of_header())?, "Cuda", CLIENT_FUNCTIONS)
            // This is `CUDAAPI`, on Windows too.
            .override_abi(bindgen::Abi::System, "cu.*");
    crate::write("cuda-driver-sys/src/generated.rs", &client.generate()?.to_string())
}

fn error_names(types: &str) -> Result<String> {
    let mut text = String::from("pub const ERROR_NAMES: &[(CUresult, &::core::ffi::CStr)] = &[\n");
    for found in Regex::new(r"pub const (\w+): cudaError_enum")?.captures_iter(types) {
        writeln!(text, "    ({0}, c\"{0}\"),", &found[1])?;
    }
    Ok(text + "];\n")
}

/// For each name, its revisions: a version, and `_ptds`, `_ptsz` or nothing.
fn revisions(toolkit: &Path) -> Result<BTreeMap<String, BTreeSet<(u32, String)>>> {
    let typedef = Regex::new(r"\*\s*PFN_(cu[A-Za-z0-9]+)_v(\d+)(_ptds|_ptsz|)\)")?;
    let mut names = BTreeMap::<_, BTreeSet<_>>::new();
    for header in TYPEDEF_HEADERS {
        let text = fs::read_to_string(toolkit.join(format!("include/cuda{header}Typedefs.h")))?;
        for (_, [name, version, suffix]) in typedef.captures_iter(&text).map(|c| c.extract()) {
            names.entry(name.into()).or_default().insert((version.parse()?, suffix.into()));
        }
    }
    Ok(names)
}

fn entry_points(toolkit: &Path) -> Result<String> {
    let mut names = revisions(toolkit)?;
    let stub = fs::read(toolkit.join("lib/stubs/libcuda.so"))?;
    let suffixes = Regex::new(r"(_v\d)?(_ptds|_ptsz)?$")?;
    for symbol in object::File::parse(&*stub)?.dynamic_symbols().filter(|s| s.is_definition()) {
        // The debugger's functions have no typedef, and so no version.
        let name = suffixes.replace(symbol.name()?, "");
        names.entry(name.into()).or_insert_with(|| [(0, String::new())].into());
    }

    let mut rows = String::new();
    for (name, revisions) in &names {
        // Plain revisions are numbered in order. A per-thread variant belongs to the one before it.
        let mut count = 0;
        for (version, suffix) in revisions {
            count += u32::from(suffix.is_empty());
            let function = if count > 1 { format!("{name}_v{count}") } else { name.clone() };
            write!(rows, "            {name} {version} {function}")?;
            if !suffix.is_empty() {
                write!(rows, " {function}{suffix}")?;
            }
            rows += ";\n";
        }
    }
    Ok(crate::entry_points_macro(&rows))
}
