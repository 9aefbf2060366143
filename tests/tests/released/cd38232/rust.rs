// Recorded from the release; see ../record/mod.rs.

const _: () = {
use ::abi::*;
variants!([] Address { Variable(u32), Control, Mailbox, Heap, GridBarrier, FirstBlock, GridWidth });
variants!([] BlockSize { Any, AtMost(u32), Exactly([u32; 3]) });
function!(BlockSize::max_threads: [] (a: BlockSize) -> u32);
function!(BlockSize::class: [] (a: BlockSize, b: u32) -> u32);
fields!([] CodeObject { image: Vec<u8>, imports: Vec<Import>, can_fail: bool, spreads_warps: bool,
    near_arguments: Vec<u32> });
fields!([] Import { offset: u64, address: Address });
fields!([] Kernel { name: String, parameters: Vec<Parameter>, block: BlockSize });
fields!([] ModuleSummary { architecture: u32, kernels: Vec<Kernel>, variables: Vec<Variable> });
fields!([] Parameter { offset: u32, size: u32 });
fields!([] Pointer { offset: u64, variable: u32, addend: i64, first_byte: u8, length: u8 });
fields!([] Variable { name: Option<String>, size: u64, alignment: u64, kind: VariableKind,
    bytes: Vec<u8>, pointers: Vec<Pointer> });
variants!([] VariableKind { Global, Constant, Managed, TextureReference, SurfaceReference });
fields!([] Variant { max_threads: u32, guarded: bool, piece: bool, far: bool });
function!(Variant::plain: [] (a: u32) -> Variant);
constants!(u32: MAX_BLOCK_THREADS);
implements!(['de] (serde::Deserialize<'de>) for Address, BlockSize, CodeObject, Import, Kernel,
    ModuleSummary, Parameter, Pointer, Variable, VariableKind, Variant);
implements!([] (Clone + Copy + Debug + Eq + Hash + PartialEq + Send + Sync + serde::Serialize) for Address);
implements!([] (Clone + Copy + Debug + Eq + PartialEq + Send + Sync + serde::Serialize) for BlockSize,
    Import, Parameter, Pointer, VariableKind, Variant);
implements!([] (Clone + Debug + Eq + PartialEq + Send + Sync + serde::Serialize) for CodeObject,
    Kernel, ModuleSummary, Variable);
};

const _: () = {
use ::abi::runtime::*;
variants!([] Argument { Number, Text });
fields!([] Control { failure: u32, claimed: u32 });
variants!([] Failure { Trap, Assertion, InvalidCall, OutsideSurface, TexelSize });
fields!([] GridBarrier { size: u32, arrivals: u32 });
fields!([] Heap { words: u32, hint: u32, lock: u32 });
function!(Heap::new: [] (a: u64) -> Option<(Heap, u64)>);
function!(Heap::bookkeeping_bytes: [] (a: &Heap) -> u64);
fields!([] Mailbox { failure: u32, overflowed: u32, consumed: u32, capacity: u32 });
constants!([Failure; 5]: Failure::ALL);
constants!(u32: Heap::GRANULE_BYTES, TO_STANDARD_ERROR);
implements!([] (Clone + Copy + Debug + Eq + PartialEq + Send + Sync) for Failure);
implements!([] (Send + Sync) for Argument, Control, GridBarrier, Heap, Mailbox);
};

const _: () = {
use ::abi::setup::*;
fields!([] Gpu { name: String, architecture: String });
fields!([] Setup { places: Vec<String>, hip: Option<String>, gpus: Vec<Gpu>,
    fault: Option<String> });
fields!([] Table { size: usize, describe: unsafe extern "system" fn(*mut c_char, usize) -> u32 });
constants!(u128: TABLE);
implements!(['de] (serde::Deserialize<'de>) for Gpu, Setup);
implements!([] (Send + Sync + serde::Serialize) for Gpu, Setup);
implements!([] (Send + Sync) for Table);
};

const _: () = {
use ::abi::texture::*;
variants!([] AddressMode { Wrap, Mirror, Clamp, Border });
variants!([] Flag { Texture, Surface, InMemory, Native, Simple, Normalised, BlendsTexels,
    BlendsLevels, Signed, Float, Fractions });
fields!([] Level { image: [u32; 8], size: [u32; 3], scale: [f32; 3], inverse: [f32; 3],
    padding: [u32; 3] });
fields!([] Texture { sampler: [u32; 4], flags: u32, address_modes: [u32; 3], border: [u32; 4],
    base: u64, channels: u32, channel_bytes: u32, channel_type: u32, channel_order: u32,
    layers: u32, planes: u32, level_count: u32, level_bias: f32, level_limits: [f32; 2],
    raw_image: [u32; 8], levels: [Level; 15] });
constants!(usize: MAX_LEVELS);
implements!([] (Clone + Copy + Default + Send + Sync + bytemuck::Pod + bytemuck::Zeroable) for Level,
    Texture);
implements!([] (Clone + Copy + Eq + PartialEq + Send + Sync) for AddressMode);
implements!([] (Clone + Copy + Send + Sync) for Flag);
};

const _: () = {
use ::compile_service::*;
fields!([] Cache {} ..);
function!(Cache::from_environment: [] () -> Option<Cache>);
function!(Cache::new: [] (a: std::path::PathBuf, b: u64) -> Cache);
function!(Cache::folder: ['this] (a: &'this Cache) -> &'this std::path::Path);
function!(Cache::max_size: [] (a: &Cache) -> u64);
function!(Cache::usage: [] (a: &Cache) -> std::io::Result<Usage>);
function!(Cache::check: [] (a: &Cache) -> std::io::Result<()>);
function!(Cache::clear: [] (a: &Cache) -> std::io::Result<()>);
fields!([] Compiler {} ..);
function!(Compiler::new: [] (a: impl Into<std::path::PathBuf>) -> Compiler);
function!(Compiler::with_cache: [] (a: impl Into<std::path::PathBuf>,
    b: Option<Cache>) -> Compiler);
function!(Compiler::summary: [] (a: &Compiler, b: &Module) -> Result<abi::ModuleSummary, Error>);
function!(Compiler::kernel: [] (a: &Compiler, b: &Module, c: &str, d: &str,
    e: abi::Variant) -> Result<abi::CodeObject, Error>);
function!(Compiler::expect: [] (a: &Compiler, b: &Module, c: &str, d: &str, e: abi::Variant));
variants!([] Error { InvalidPtx(String), Untranslatable(String), UnsupportedGpu(String),
    Compiler(String) });
implementable!([] Handler { fn parse(_: &fatbin::Ptx<'_>) -> Result<Self, Error>;
    fn summary(self: &Self) -> Result<abi::ModuleSummary, Error>; fn kernel(self: &Self, _: &str,
    _: &str, _: abi::Variant) -> Result<abi::CodeObject, Error>; });
fields!([] Module {} ..);
function!(Module::new: [] (a: fatbin::Ptx<'static>) -> Module);
fields!([] Usage { entries: usize, bytes: u64 });
function!(dump_folder: [] () -> Option<std::path::PathBuf>);
function!(serve::<H>: [H: Handler] unsafe () -> std::io::Result<()>);
implements!(['de] (serde::Deserialize<'de>) for Error);
implements!([] (Clone + Copy + Debug + Eq + PartialEq + Send + Sync) for Usage);
implements!([] (Clone + Debug + Eq + PartialEq + Send + Sync + serde::Serialize + std::error::Error + std::fmt::Display) for Error);
implements!([] (Clone + Debug + Send + Sync) for Module);
implements!([] (Debug + Send + Sync) for Cache);
implements!([] (Send + Sync) for Compiler);
};

const _: () = {
use ::cuda_types::*;
alias!([] CUDA_ARRAY3D_DESCRIPTOR = CUDA_ARRAY3D_DESCRIPTOR_v2);
fields!([] CUDA_ARRAY3D_DESCRIPTOR_st { Width: usize, Height: usize, Depth: usize,
    Format: CUarray_format_enum, NumChannels: c_uint, Flags: c_uint });
alias!([] CUDA_ARRAY3D_DESCRIPTOR_v2 = CUDA_ARRAY3D_DESCRIPTOR_st);
alias!([] CUDA_ARRAY_DESCRIPTOR = CUDA_ARRAY_DESCRIPTOR_v2);
fields!([] CUDA_ARRAY_DESCRIPTOR_st { Width: usize, Height: usize, Format: CUarray_format_enum,
    NumChannels: c_uint });
alias!([] CUDA_ARRAY_DESCRIPTOR_v2 = CUDA_ARRAY_DESCRIPTOR_st);
alias!([] CUDA_BATCH_MEM_OP_NODE_PARAMS = CUDA_BATCH_MEM_OP_NODE_PARAMS_v1);
alias!([] CUDA_BATCH_MEM_OP_NODE_PARAMS_v1 = CUDA_BATCH_MEM_OP_NODE_PARAMS_v1_st);
fields!([] CUDA_BATCH_MEM_OP_NODE_PARAMS_v1_st { ctx: CUcontext, count: c_uint,
    paramArray: *mut CUstreamBatchMemOpParams, flags: c_uint });
alias!([] CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 = CUDA_BATCH_MEM_OP_NODE_PARAMS_v2_st);
fields!([] CUDA_BATCH_MEM_OP_NODE_PARAMS_v2_st { ctx: CUcontext, count: c_uint,
    paramArray: *mut CUstreamBatchMemOpParams, flags: c_uint });
alias!([] CUDA_CHILD_GRAPH_NODE_PARAMS = CUDA_CHILD_GRAPH_NODE_PARAMS_st);
fields!([] CUDA_CHILD_GRAPH_NODE_PARAMS_st { graph: CUgraph,
    ownership: CUgraphChildGraphNodeOwnership_enum });
fields!([] CUDA_CONDITIONAL_NODE_PARAMS { handle: CUgraphConditionalHandle,
    type_: CUgraphConditionalNodeType_enum, size: c_uint, phGraph_out: *mut CUgraph,
    ctx: CUcontext });
alias!([] CUDA_EVENT_RECORD_NODE_PARAMS = CUDA_EVENT_RECORD_NODE_PARAMS_st);
fields!([] CUDA_EVENT_RECORD_NODE_PARAMS_st { event: CUevent });
alias!([] CUDA_EVENT_WAIT_NODE_PARAMS = CUDA_EVENT_WAIT_NODE_PARAMS_st);
fields!([] CUDA_EVENT_WAIT_NODE_PARAMS_st { event: CUevent });
alias!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_v1);
fields!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st { params: CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1,
    flags: c_uint, reserved: [c_uint; 16] });
fields!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1 { fence: CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_1,
    nvSciSync: CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_2,
    keyedMutex: CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_3,
    reserved: [c_uint; 12] });
fields!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_1 { value: c_ulonglong });
fields!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_2 { fence: *mut c_void,
    reserved: c_ulonglong } ..);
fields!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_3 { key: c_ulonglong });
alias!([] CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_v1 = CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st);
alias!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_v1);
fields!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st { params: CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1,
    flags: c_uint, reserved: [c_uint; 16] });
fields!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1 { fence: CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_1,
    nvSciSync: CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_2,
    keyedMutex: CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3,
    reserved: [c_uint; 10] });
fields!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_1 { value: c_ulonglong });
fields!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_2 { fence: *mut c_void,
    reserved: c_ulonglong } ..);
fields!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3 { key: c_ulonglong,
    timeoutMs: c_uint });
alias!([] CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_v1 = CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st);
alias!([] CUDA_EXT_SEM_SIGNAL_NODE_PARAMS = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v1);
fields!([] CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_st { extSemArray: *mut CUexternalSemaphore,
    paramsArray: *const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, numExtSems: c_uint });
alias!([] CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v1 = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_st);
alias!([] CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2 = CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st);
fields!([] CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st { extSemArray: *mut CUexternalSemaphore,
    paramsArray: *const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, numExtSems: c_uint });
alias!([] CUDA_EXT_SEM_WAIT_NODE_PARAMS = CUDA_EXT_SEM_WAIT_NODE_PARAMS_v1);
fields!([] CUDA_EXT_SEM_WAIT_NODE_PARAMS_st { extSemArray: *mut CUexternalSemaphore,
    paramsArray: *const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, numExtSems: c_uint });
alias!([] CUDA_EXT_SEM_WAIT_NODE_PARAMS_v1 = CUDA_EXT_SEM_WAIT_NODE_PARAMS_st);
alias!([] CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2 = CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st);
fields!([] CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st { extSemArray: *mut CUexternalSemaphore,
    paramsArray: *const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, numExtSems: c_uint });
alias!([] CUDA_GRAPH_INSTANTIATE_PARAMS = CUDA_GRAPH_INSTANTIATE_PARAMS_st);
fields!([] CUDA_GRAPH_INSTANTIATE_PARAMS_st { flags: cuuint64_t, hUploadStream: CUstream,
    hErrNode_out: CUgraphNode, result_out: CUgraphInstantiateResult_enum });
alias!([] CUDA_HOST_NODE_PARAMS = CUDA_HOST_NODE_PARAMS_v1);
fields!([] CUDA_HOST_NODE_PARAMS_st { fn_: CUhostFn, userData: *mut c_void });
alias!([] CUDA_HOST_NODE_PARAMS_v1 = CUDA_HOST_NODE_PARAMS_st);
alias!([] CUDA_HOST_NODE_PARAMS_v2 = CUDA_HOST_NODE_PARAMS_v2_st);
fields!([] CUDA_HOST_NODE_PARAMS_v2_st { fn_: CUhostFn, userData: *mut c_void, syncMode: c_uint });
alias!([] CUDA_KERNEL_NODE_PARAMS = CUDA_KERNEL_NODE_PARAMS_v2);
fields!([] CUDA_KERNEL_NODE_PARAMS_st { func: CUfunction, gridDimX: c_uint, gridDimY: c_uint,
    gridDimZ: c_uint, blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint,
    sharedMemBytes: c_uint, kernelParams: *mut *mut c_void, extra: *mut *mut c_void });
alias!([] CUDA_KERNEL_NODE_PARAMS_v1 = CUDA_KERNEL_NODE_PARAMS_st);
alias!([] CUDA_KERNEL_NODE_PARAMS_v2 = CUDA_KERNEL_NODE_PARAMS_v2_st);
fields!([] CUDA_KERNEL_NODE_PARAMS_v2_st { func: CUfunction, gridDimX: c_uint, gridDimY: c_uint,
    gridDimZ: c_uint, blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint,
    sharedMemBytes: c_uint, kernelParams: *mut *mut c_void, extra: *mut *mut c_void, kern: CUkernel,
    ctx: CUcontext });
alias!([] CUDA_KERNEL_NODE_PARAMS_v3 = CUDA_KERNEL_NODE_PARAMS_v3_st);
fields!([] CUDA_KERNEL_NODE_PARAMS_v3_st { func: CUfunction, gridDimX: c_uint, gridDimY: c_uint,
    gridDimZ: c_uint, blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint,
    sharedMemBytes: c_uint, kernelParams: *mut *mut c_void, extra: *mut *mut c_void, kern: CUkernel,
    ctx: CUcontext });
alias!([] CUDA_MEMCPY2D = CUDA_MEMCPY2D_v2);
fields!([] CUDA_MEMCPY2D_st { srcXInBytes: usize, srcY: usize, srcMemoryType: CUmemorytype_enum,
    srcHost: *const c_void, srcDevice: CUdeviceptr, srcArray: CUarray, srcPitch: usize,
    dstXInBytes: usize, dstY: usize, dstMemoryType: CUmemorytype_enum, dstHost: *mut c_void,
    dstDevice: CUdeviceptr, dstArray: CUarray, dstPitch: usize, WidthInBytes: usize,
    Height: usize });
alias!([] CUDA_MEMCPY2D_v2 = CUDA_MEMCPY2D_st);
alias!([] CUDA_MEMCPY3D = CUDA_MEMCPY3D_v2);
alias!([] CUDA_MEMCPY3D_BATCH_OP = CUDA_MEMCPY3D_BATCH_OP_v1);
fields!([] CUDA_MEMCPY3D_BATCH_OP_st { src: CUmemcpy3DOperand, dst: CUmemcpy3DOperand,
    extent: CUextent3D, srcAccessOrder: CUmemcpySrcAccessOrder_enum, flags: c_uint });
alias!([] CUDA_MEMCPY3D_BATCH_OP_v1 = CUDA_MEMCPY3D_BATCH_OP_st);
alias!([] CUDA_MEMCPY3D_PEER = CUDA_MEMCPY3D_PEER_v1);
fields!([] CUDA_MEMCPY3D_PEER_st { srcXInBytes: usize, srcY: usize, srcZ: usize, srcLOD: usize,
    srcMemoryType: CUmemorytype_enum, srcHost: *const c_void, srcDevice: CUdeviceptr,
    srcArray: CUarray, srcContext: CUcontext, srcPitch: usize, srcHeight: usize, dstXInBytes: usize,
    dstY: usize, dstZ: usize, dstLOD: usize, dstMemoryType: CUmemorytype_enum, dstHost: *mut c_void,
    dstDevice: CUdeviceptr, dstArray: CUarray, dstContext: CUcontext, dstPitch: usize,
    dstHeight: usize, WidthInBytes: usize, Height: usize, Depth: usize });
alias!([] CUDA_MEMCPY3D_PEER_v1 = CUDA_MEMCPY3D_PEER_st);
fields!([] CUDA_MEMCPY3D_st { srcXInBytes: usize, srcY: usize, srcZ: usize, srcLOD: usize,
    srcMemoryType: CUmemorytype_enum, srcHost: *const c_void, srcDevice: CUdeviceptr,
    srcArray: CUarray, reserved0: *mut c_void, srcPitch: usize, srcHeight: usize,
    dstXInBytes: usize, dstY: usize, dstZ: usize, dstLOD: usize, dstMemoryType: CUmemorytype_enum,
    dstHost: *mut c_void, dstDevice: CUdeviceptr, dstArray: CUarray, reserved1: *mut c_void,
    dstPitch: usize, dstHeight: usize, WidthInBytes: usize, Height: usize, Depth: usize });
alias!([] CUDA_MEMCPY3D_v2 = CUDA_MEMCPY3D_st);
alias!([] CUDA_MEMCPY_NODE_PARAMS = CUDA_MEMCPY_NODE_PARAMS_st);
fields!([] CUDA_MEMCPY_NODE_PARAMS_st { flags: c_int, reserved: c_int, copyCtx: CUcontext,
    copyParams: CUDA_MEMCPY3D });
alias!([] CUDA_MEMSET_NODE_PARAMS = CUDA_MEMSET_NODE_PARAMS_v1);
fields!([] CUDA_MEMSET_NODE_PARAMS_st { dst: CUdeviceptr, pitch: usize, value: c_uint,
    elementSize: c_uint, width: usize, height: usize });
alias!([] CUDA_MEMSET_NODE_PARAMS_v1 = CUDA_MEMSET_NODE_PARAMS_st);
alias!([] CUDA_MEMSET_NODE_PARAMS_v2 = CUDA_MEMSET_NODE_PARAMS_v2_st);
fields!([] CUDA_MEMSET_NODE_PARAMS_v2_st { dst: CUdeviceptr, pitch: usize, value: c_uint,
    elementSize: c_uint, width: usize, height: usize, ctx: CUcontext });
alias!([] CUDA_MEM_ALLOC_NODE_PARAMS = CUDA_MEM_ALLOC_NODE_PARAMS_v1);
alias!([] CUDA_MEM_ALLOC_NODE_PARAMS_v1 = CUDA_MEM_ALLOC_NODE_PARAMS_v1_st);
fields!([] CUDA_MEM_ALLOC_NODE_PARAMS_v1_st { poolProps: CUmemPoolProps,
    accessDescs: *const CUmemAccessDesc, accessDescCount: usize, bytesize: usize,
    dptr: CUdeviceptr });
alias!([] CUDA_MEM_ALLOC_NODE_PARAMS_v2 = CUDA_MEM_ALLOC_NODE_PARAMS_v2_st);
fields!([] CUDA_MEM_ALLOC_NODE_PARAMS_v2_st { poolProps: CUmemPoolProps,
    accessDescs: *const CUmemAccessDesc, accessDescCount: usize, bytesize: usize,
    dptr: CUdeviceptr });
alias!([] CUDA_MEM_FREE_NODE_PARAMS = CUDA_MEM_FREE_NODE_PARAMS_st);
fields!([] CUDA_MEM_FREE_NODE_PARAMS_st { dptr: CUdeviceptr });
alias!([] CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS = CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS_enum);
fields!([] CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS_enum { 0: c_uint });
alias!([] CUDA_RESOURCE_DESC = CUDA_RESOURCE_DESC_v1);
fields!([] CUDA_RESOURCE_DESC_st { resType: CUresourcetype_enum,
    res: CUDA_RESOURCE_DESC_st__bindgen_ty_1, flags: c_uint });
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1 { array: CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_1,
    mipmap: CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_2,
    linear: CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_3,
    pitch2D: CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4,
    reserved: CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5 } ..);
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_1 { hArray: CUarray });
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_2 { hMipmappedArray: CUmipmappedArray });
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_3 { devPtr: CUdeviceptr,
    format: CUarray_format_enum, numChannels: c_uint, sizeInBytes: usize });
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 { devPtr: CUdeviceptr,
    format: CUarray_format_enum, numChannels: c_uint, width: usize, height: usize,
    pitchInBytes: usize });
fields!([] CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5 { reserved: [c_int; 32] });
alias!([] CUDA_RESOURCE_DESC_v1 = CUDA_RESOURCE_DESC_st);
alias!([] CUDA_RESOURCE_VIEW_DESC = CUDA_RESOURCE_VIEW_DESC_v1);
fields!([] CUDA_RESOURCE_VIEW_DESC_st { format: CUresourceViewFormat_enum, width: usize,
    height: usize, depth: usize, firstMipmapLevel: c_uint, lastMipmapLevel: c_uint,
    firstLayer: c_uint, lastLayer: c_uint, reserved: [c_uint; 16] });
alias!([] CUDA_RESOURCE_VIEW_DESC_v1 = CUDA_RESOURCE_VIEW_DESC_st);
alias!([] CUDA_TEXTURE_DESC = CUDA_TEXTURE_DESC_v1);
fields!([] CUDA_TEXTURE_DESC_st { addressMode: [CUaddress_mode_enum; 3],
    filterMode: CUfilter_mode_enum, flags: c_uint, maxAnisotropy: c_uint,
    mipmapFilterMode: CUfilter_mode_enum, mipmapLevelBias: f32, minMipmapLevelClamp: f32,
    maxMipmapLevelClamp: f32, borderColor: [f32; 4], reserved: [c_int; 12] });
alias!([] CUDA_TEXTURE_DESC_v1 = CUDA_TEXTURE_DESC_st);
alias!([] CUaccessPolicyWindow = CUaccessPolicyWindow_v1);
fields!([] CUaccessPolicyWindow_st { base_ptr: *mut c_void, num_bytes: usize, hitRatio: f32,
    hitProp: CUaccessProperty_enum, missProp: CUaccessProperty_enum });
alias!([] CUaccessPolicyWindow_v1 = CUaccessPolicyWindow_st);
alias!([] CUaccessProperty = CUaccessProperty_enum);
fields!([] CUaccessProperty_enum { 0: c_uint });
alias!([] CUaddress_mode = CUaddress_mode_enum);
fields!([] CUaddress_mode_enum { 0: c_uint });
alias!([] CUarray = *mut CUarray_st);
alias!([] CUarray_format = CUarray_format_enum);
fields!([] CUarray_format_enum { 0: c_uint });
fields!([] CUarray_st {} ..);
alias!([] CUatomicOperation = CUatomicOperation_enum);
alias!([] CUatomicOperationCapability = CUatomicOperationCapability_enum);
fields!([] CUatomicOperationCapability_enum { 0: c_uint });
fields!([] CUatomicOperation_enum { 0: c_uint });
alias!([] CUcigDataType = CUcigDataType_enum);
fields!([] CUcigDataType_enum { 0: c_uint });
alias!([] CUclusterSchedulingPolicy = CUclusterSchedulingPolicy_enum);
fields!([] CUclusterSchedulingPolicy_enum { 0: c_uint });
alias!([] CUcontext = *mut CUctx_st);
alias!([] CUctxCigParam = CUctxCigParam_st);
fields!([] CUctxCigParam_st { sharedDataType: CUcigDataType_enum, sharedData: *mut c_void });
alias!([] CUctxCreateParams = CUctxCreateParams_st);
fields!([] CUctxCreateParams_st { execAffinityParams: *mut CUexecAffinityParam,
    numExecAffinityParams: c_int, cigParams: *mut CUctxCigParam });
alias!([] CUctx_flags = c_uint);
alias!([] CUctx_flags_enum = c_uint);
fields!([] CUctx_st {} ..);
alias!([] CUdevice = CUdevice_v1);
alias!([] CUdevice_P2PAttribute = CUdevice_P2PAttribute_enum);
fields!([] CUdevice_P2PAttribute_enum { 0: c_uint });
alias!([] CUdevice_attribute = CUdevice_attribute_enum);
fields!([] CUdevice_attribute_enum { 0: c_uint });
alias!([] CUdevice_v1 = c_int);
alias!([] CUdeviceptr = CUdeviceptr_v2);
alias!([] CUdeviceptr_v2 = c_ulonglong);
alias!([] CUdevprop = CUdevprop_v1);
fields!([] CUdevprop_st { maxThreadsPerBlock: c_int, maxThreadsDim: [c_int; 3], maxGridSize: [c_int;
    3], sharedMemPerBlock: c_int, totalConstantMemory: c_int, SIMDWidth: c_int, memPitch: c_int,
    regsPerBlock: c_int, clockRate: c_int, textureAlign: c_int });
alias!([] CUdevprop_v1 = CUdevprop_st);
alias!([] CUdriverProcAddressQueryResult = CUdriverProcAddressQueryResult_enum);
fields!([] CUdriverProcAddressQueryResult_enum { 0: c_uint });
alias!([] CUdriverProcAddress_flags = c_uint);
alias!([] CUdriverProcAddress_flags_enum = c_uint);
alias!([] CUevent = *mut CUevent_st);
alias!([] CUevent_flags = c_uint);
alias!([] CUevent_flags_enum = c_uint);
alias!([] CUevent_record_flags = c_uint);
alias!([] CUevent_record_flags_enum = c_uint);
fields!([] CUevent_st {} ..);
alias!([] CUevent_wait_flags = c_uint);
alias!([] CUevent_wait_flags_enum = c_uint);
alias!([] CUexecAffinityParam = CUexecAffinityParam_v1);
fields!([] CUexecAffinityParam_st { type_: CUexecAffinityType_enum,
    param: CUexecAffinityParam_st__bindgen_ty_1 });
fields!([] CUexecAffinityParam_st__bindgen_ty_1 { smCount: CUexecAffinitySmCount } ..);
alias!([] CUexecAffinityParam_v1 = CUexecAffinityParam_st);
alias!([] CUexecAffinitySmCount = CUexecAffinitySmCount_v1);
fields!([] CUexecAffinitySmCount_st { val: c_uint });
alias!([] CUexecAffinitySmCount_v1 = CUexecAffinitySmCount_st);
alias!([] CUexecAffinityType = CUexecAffinityType_enum);
fields!([] CUexecAffinityType_enum { 0: c_uint });
fields!([] CUextSemaphore_st {} ..);
alias!([] CUextent3D = CUextent3D_v1);
fields!([] CUextent3D_st { width: usize, height: usize, depth: usize });
alias!([] CUextent3D_v1 = CUextent3D_st);
alias!([] CUexternalSemaphore = *mut CUextSemaphore_st);
alias!([] CUfilter_mode = CUfilter_mode_enum);
fields!([] CUfilter_mode_enum { 0: c_uint });
alias!([] CUfunc_cache = CUfunc_cache_enum);
fields!([] CUfunc_cache_enum { 0: c_uint });
fields!([] CUfunc_st {} ..);
alias!([] CUfunction = *mut CUfunc_st);
alias!([] CUfunctionLoadingState = CUfunctionLoadingState_enum);
fields!([] CUfunctionLoadingState_enum { 0: c_uint });
alias!([] CUfunction_attribute = CUfunction_attribute_enum);
fields!([] CUfunction_attribute_enum { 0: c_uint });
alias!([] CUgraph = *mut CUgraph_st);
alias!([] CUgraphChildGraphNodeOwnership = CUgraphChildGraphNodeOwnership_enum);
fields!([] CUgraphChildGraphNodeOwnership_enum { 0: c_int });
alias!([] CUgraphConditionalHandle = cuuint64_t);
alias!([] CUgraphConditionalNodeType = CUgraphConditionalNodeType_enum);
fields!([] CUgraphConditionalNodeType_enum { 0: c_uint });
alias!([] CUgraphDebugDot_flags = c_uint);
alias!([] CUgraphDebugDot_flags_enum = c_uint);
alias!([] CUgraphDependencyType = CUgraphDependencyType_enum);
fields!([] CUgraphDependencyType_enum { 0: c_uint });
alias!([] CUgraphDeviceNode = *mut CUgraphDeviceUpdatableNode_st);
fields!([] CUgraphDeviceUpdatableNode_st {} ..);
alias!([] CUgraphEdgeData = CUgraphEdgeData_st);
fields!([] CUgraphEdgeData_st { from_port: c_uchar, to_port: c_uchar, type_: c_uchar,
    reserved: [c_uchar; 5] });
alias!([] CUgraphExec = *mut CUgraphExec_st);
alias!([] CUgraphExecUpdateResult = CUgraphExecUpdateResult_enum);
alias!([] CUgraphExecUpdateResultInfo = CUgraphExecUpdateResultInfo_v1);
fields!([] CUgraphExecUpdateResultInfo_st { result: CUgraphExecUpdateResult_enum,
    errorNode: CUgraphNode, errorFromNode: CUgraphNode });
alias!([] CUgraphExecUpdateResultInfo_v1 = CUgraphExecUpdateResultInfo_st);
fields!([] CUgraphExecUpdateResult_enum { 0: c_uint });
fields!([] CUgraphExec_st {} ..);
alias!([] CUgraphInstantiateResult = CUgraphInstantiateResult_enum);
fields!([] CUgraphInstantiateResult_enum { 0: c_uint });
alias!([] CUgraphInstantiate_flags = c_uint);
alias!([] CUgraphInstantiate_flags_enum = c_uint);
alias!([] CUgraphMem_attribute = CUgraphMem_attribute_enum);
fields!([] CUgraphMem_attribute_enum { 0: c_uint });
alias!([] CUgraphNode = *mut CUgraphNode_st);
alias!([] CUgraphNodeParams = CUgraphNodeParams_st);
fields!([] CUgraphNodeParams_st { type_: CUgraphNodeType_enum, reserved0: [c_int; 3],
    __bindgen_anon_1: CUgraphNodeParams_st__bindgen_ty_1, reserved2: c_longlong });
fields!([] CUgraphNodeParams_st__bindgen_ty_1 { reserved1: [c_longlong; 29],
    kernel: CUDA_KERNEL_NODE_PARAMS_v3, memcpy: CUDA_MEMCPY_NODE_PARAMS,
    memset: CUDA_MEMSET_NODE_PARAMS_v2, host: CUDA_HOST_NODE_PARAMS_v2,
    graph: CUDA_CHILD_GRAPH_NODE_PARAMS, eventWait: CUDA_EVENT_WAIT_NODE_PARAMS,
    eventRecord: CUDA_EVENT_RECORD_NODE_PARAMS, extSemSignal: CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2,
    extSemWait: CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2, alloc: CUDA_MEM_ALLOC_NODE_PARAMS_v2,
    free: CUDA_MEM_FREE_NODE_PARAMS, memOp: CUDA_BATCH_MEM_OP_NODE_PARAMS_v2,
    conditional: CUDA_CONDITIONAL_NODE_PARAMS } ..);
alias!([] CUgraphNodeType = CUgraphNodeType_enum);
fields!([] CUgraphNodeType_enum { 0: c_uint });
fields!([] CUgraphNode_st {} ..);
fields!([] CUgraph_st {} ..);
alias!([] CUhostFn = Option<unsafe extern "C" fn(*mut c_void)>);
alias!([] CUhostTaskSyncMode = CUhostTaskSyncMode_enum);
fields!([] CUhostTaskSyncMode_enum { 0: c_uint });
alias!([] CUipcMem_flags = c_uint);
alias!([] CUipcMem_flags_enum = c_uint);
alias!([] CUjitInputType = CUjitInputType_enum);
fields!([] CUjitInputType_enum { 0: c_uint });
alias!([] CUjit_option = CUjit_option_enum);
fields!([] CUjit_option_enum { 0: c_uint });
fields!([] CUkern_st {} ..);
alias!([] CUkernel = *mut CUkern_st);
alias!([] CUlaunchAttribute = CUlaunchAttribute_st);
alias!([] CUlaunchAttributeID = CUlaunchAttributeID_enum);
fields!([] CUlaunchAttributeID_enum { 0: c_uint });
alias!([] CUlaunchAttributePortableClusterMode = CUlaunchAttributePortableClusterMode_enum);
fields!([] CUlaunchAttributePortableClusterMode_enum { 0: c_uint });
alias!([] CUlaunchAttributeValue = CUlaunchAttributeValue_union);
fields!([] CUlaunchAttributeValue_union { pad: [c_char; 64],
    accessPolicyWindow: CUaccessPolicyWindow, cooperative: c_int,
    syncPolicy: CUsynchronizationPolicy_enum,
    clusterDim: CUlaunchAttributeValue_union__bindgen_ty_1,
    clusterSchedulingPolicyPreference: CUclusterSchedulingPolicy_enum,
    programmaticStreamSerializationAllowed: c_int,
    programmaticEvent: CUlaunchAttributeValue_union__bindgen_ty_2,
    launchCompletionEvent: CUlaunchAttributeValue_union__bindgen_ty_3, priority: c_int,
    memSyncDomainMap: CUlaunchMemSyncDomainMap, memSyncDomain: CUlaunchMemSyncDomain_enum,
    preferredClusterDim: CUlaunchAttributeValue_union__bindgen_ty_4,
    deviceUpdatableKernelNode: CUlaunchAttributeValue_union__bindgen_ty_5,
    sharedMemCarveout: c_uint, nvlinkUtilCentricScheduling: c_uint,
    portableClusterSizeMode: CUlaunchAttributePortableClusterMode_enum,
    sharedMemoryMode: CUsharedMemoryMode_enum } ..);
fields!([] CUlaunchAttributeValue_union__bindgen_ty_1 { x: c_uint, y: c_uint, z: c_uint });
fields!([] CUlaunchAttributeValue_union__bindgen_ty_2 { event: CUevent, flags: c_int,
    triggerAtBlockStart: c_int });
fields!([] CUlaunchAttributeValue_union__bindgen_ty_3 { event: CUevent, flags: c_int });
fields!([] CUlaunchAttributeValue_union__bindgen_ty_4 { x: c_uint, y: c_uint, z: c_uint });
fields!([] CUlaunchAttributeValue_union__bindgen_ty_5 { deviceUpdatable: c_int,
    devNode: CUgraphDeviceNode });
fields!([] CUlaunchAttribute_st { id: CUlaunchAttributeID_enum, pad: [c_char; 4],
    value: CUlaunchAttributeValue });
alias!([] CUlaunchConfig = CUlaunchConfig_st);
fields!([] CUlaunchConfig_st { gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint,
    blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint, sharedMemBytes: c_uint,
    hStream: CUstream, attrs: *mut CUlaunchAttribute, numAttrs: c_uint });
alias!([] CUlaunchMemSyncDomain = CUlaunchMemSyncDomain_enum);
alias!([] CUlaunchMemSyncDomainMap = CUlaunchMemSyncDomainMap_st);
fields!([] CUlaunchMemSyncDomainMap_st { default_: c_uchar, remote: c_uchar });
fields!([] CUlaunchMemSyncDomain_enum { 0: c_uint });
alias!([] CUlibraryOption = CUlibraryOption_enum);
fields!([] CUlibraryOption_enum { 0: c_uint });
alias!([] CUlimit = CUlimit_enum);
fields!([] CUlimit_enum { 0: c_uint });
alias!([] CUlogLevel = CUlogLevel_enum);
fields!([] CUlogLevel_enum { 0: c_uint });
alias!([] CUmemAccessDesc = CUmemAccessDesc_v1);
fields!([] CUmemAccessDesc_st { location: CUmemLocation, flags: CUmemAccess_flags_enum });
alias!([] CUmemAccessDesc_v1 = CUmemAccessDesc_st);
alias!([] CUmemAccess_flags = c_uint);
alias!([] CUmemAccess_flags_enum = c_uint);
alias!([] CUmemAllocationGranularity_flags = c_uint);
alias!([] CUmemAllocationGranularity_flags_enum = c_uint);
alias!([] CUmemAllocationHandleType = CUmemAllocationHandleType_enum);
fields!([] CUmemAllocationHandleType_enum { 0: c_uint });
alias!([] CUmemAllocationProp = CUmemAllocationProp_v1);
fields!([] CUmemAllocationProp_st { type_: CUmemAllocationType_enum,
    requestedHandleTypes: CUmemAllocationHandleType_enum, location: CUmemLocation,
    win32HandleMetaData: *mut c_void, allocFlags: CUmemAllocationProp_st__bindgen_ty_1 });
fields!([] CUmemAllocationProp_st__bindgen_ty_1 { compressionType: c_uchar,
    gpuDirectRDMACapable: c_uchar, usage: c_ushort, reserved: [c_uchar; 4] });
alias!([] CUmemAllocationProp_v1 = CUmemAllocationProp_st);
alias!([] CUmemAllocationType = CUmemAllocationType_enum);
fields!([] CUmemAllocationType_enum { 0: c_uint });
alias!([] CUmemAttach_flags = c_uint);
alias!([] CUmemAttach_flags_enum = c_uint);
alias!([] CUmemLocation = CUmemLocation_v1);
alias!([] CUmemLocationType = CUmemLocationType_enum);
fields!([] CUmemLocationType_enum { 0: c_uint });
fields!([] CUmemLocation_st { type_: CUmemLocationType_enum,
    __bindgen_anon_1: CUmemLocation_st__bindgen_ty_1 });
fields!([] CUmemLocation_st__bindgen_ty_1 { id: c_int } ..);
alias!([] CUmemLocation_v1 = CUmemLocation_st);
alias!([] CUmemPoolProps = CUmemPoolProps_v1);
fields!([] CUmemPoolProps_st { allocType: CUmemAllocationType_enum,
    handleTypes: CUmemAllocationHandleType_enum, location: CUmemLocation,
    win32SecurityAttributes: *mut c_void, maxSize: usize, usage: c_ushort, reserved: [c_uchar;
    54] });
alias!([] CUmemPoolProps_v1 = CUmemPoolProps_st);
alias!([] CUmemPool_attribute = CUmemPool_attribute_enum);
fields!([] CUmemPool_attribute_enum { 0: c_uint });
alias!([] CUmem_advise = CUmem_advise_enum);
fields!([] CUmem_advise_enum { 0: c_uint });
alias!([] CUmem_range_attribute = CUmem_range_attribute_enum);
fields!([] CUmem_range_attribute_enum { 0: c_uint });
alias!([] CUmemcpy3DOperand = CUmemcpy3DOperand_v1);
alias!([] CUmemcpy3DOperandType = CUmemcpy3DOperandType_enum);
fields!([] CUmemcpy3DOperandType_enum { 0: c_uint });
fields!([] CUmemcpy3DOperand_st { type_: CUmemcpy3DOperandType_enum,
    op: CUmemcpy3DOperand_st__bindgen_ty_1 });
fields!([] CUmemcpy3DOperand_st__bindgen_ty_1 { ptr: CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_1,
    array: CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_2 } ..);
fields!([] CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_1 { ptr: CUdeviceptr, rowLength: usize,
    layerHeight: usize, locHint: CUmemLocation });
fields!([] CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_2 { array: CUarray, offset: CUoffset3D });
alias!([] CUmemcpy3DOperand_v1 = CUmemcpy3DOperand_st);
alias!([] CUmemcpyAttributes = CUmemcpyAttributes_v1);
fields!([] CUmemcpyAttributes_st { srcAccessOrder: CUmemcpySrcAccessOrder_enum,
    srcLocHint: CUmemLocation, dstLocHint: CUmemLocation, flags: c_uint });
alias!([] CUmemcpyAttributes_v1 = CUmemcpyAttributes_st);
alias!([] CUmemcpyFlags = CUmemcpyFlags_enum);
fields!([] CUmemcpyFlags_enum { 0: c_uint });
alias!([] CUmemcpySrcAccessOrder = CUmemcpySrcAccessOrder_enum);
fields!([] CUmemcpySrcAccessOrder_enum { 0: c_uint });
alias!([] CUmemorytype = CUmemorytype_enum);
fields!([] CUmemorytype_enum { 0: c_uint });
alias!([] CUmipmappedArray = *mut CUmipmappedArray_st);
fields!([] CUmipmappedArray_st {} ..);
alias!([] CUmoduleLoadingMode = CUmoduleLoadingMode_enum);
fields!([] CUmoduleLoadingMode_enum { 0: c_uint });
alias!([] CUoccupancyB2DSize = Option<unsafe extern "C" fn(c_int) -> usize>);
alias!([] CUoccupancy_flags = c_uint);
alias!([] CUoccupancy_flags_enum = c_uint);
alias!([] CUoffset3D = CUoffset3D_v1);
fields!([] CUoffset3D_st { x: usize, y: usize, z: usize });
alias!([] CUoffset3D_v1 = CUoffset3D_st);
alias!([] CUpointer_attribute = CUpointer_attribute_enum);
fields!([] CUpointer_attribute_enum { 0: c_uint });
alias!([] CUresourceViewFormat = CUresourceViewFormat_enum);
fields!([] CUresourceViewFormat_enum { 0: c_uint });
alias!([] CUresourcetype = CUresourcetype_enum);
fields!([] CUresourcetype_enum { 0: c_uint });
alias!([] CUresult = cudaError_enum);
alias!([] CUsharedMemoryMode = CUsharedMemoryMode_enum);
fields!([] CUsharedMemoryMode_enum { 0: c_uint });
alias!([] CUsharedconfig = CUsharedconfig_enum);
fields!([] CUsharedconfig_enum { 0: c_uint });
alias!([] CUstream = *mut CUstream_st);
alias!([] CUstreamAtomicReductionDataType = CUstreamAtomicReductionDataType_enum);
fields!([] CUstreamAtomicReductionDataType_enum { 0: c_uint });
alias!([] CUstreamAtomicReductionOpType = CUstreamAtomicReductionOpType_enum);
fields!([] CUstreamAtomicReductionOpType_enum { 0: c_uint });
alias!([] CUstreamBatchMemOpParams = CUstreamBatchMemOpParams_v1);
fields!([] CUstreamBatchMemOpParams_union { operation: CUstreamBatchMemOpType_enum,
    waitValue: CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st,
    writeValue: CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st,
    flushRemoteWrites: CUstreamBatchMemOpParams_union_CUstreamMemOpFlushRemoteWritesParams_st,
    memoryBarrier: CUstreamBatchMemOpParams_union_CUstreamMemOpMemoryBarrierParams_st,
    atomicReduction: CUstreamBatchMemOpParams_union_CUstreamMemOpAtomicReductionParams_st,
    pad: [cuuint64_t; 6] } ..);
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpAtomicReductionParams_st { operation: CUstreamBatchMemOpType_enum,
    flags: c_uint, reductionOp: CUstreamAtomicReductionOpType_enum,
    dataType: CUstreamAtomicReductionDataType_enum, address: CUdeviceptr, value: cuuint64_t,
    alias: CUdeviceptr });
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpFlushRemoteWritesParams_st { operation: CUstreamBatchMemOpType_enum,
    flags: c_uint });
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpMemoryBarrierParams_st { operation: CUstreamBatchMemOpType_enum,
    flags: c_uint });
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st { operation: CUstreamBatchMemOpType_enum,
    address: CUdeviceptr,
    __bindgen_anon_1: CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st__bindgen_ty_1,
    flags: c_uint, alias: CUdeviceptr });
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st__bindgen_ty_1 { value: cuuint32_t,
    value64: cuuint64_t } ..);
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st { operation: CUstreamBatchMemOpType_enum,
    address: CUdeviceptr,
    __bindgen_anon_1: CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st__bindgen_ty_1,
    flags: c_uint, alias: CUdeviceptr });
fields!([] CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st__bindgen_ty_1 { value: cuuint32_t,
    value64: cuuint64_t } ..);
alias!([] CUstreamBatchMemOpParams_v1 = CUstreamBatchMemOpParams_union);
alias!([] CUstreamBatchMemOpType = CUstreamBatchMemOpType_enum);
fields!([] CUstreamBatchMemOpType_enum { 0: c_uint });
alias!([] CUstreamCaptureMode = CUstreamCaptureMode_enum);
fields!([] CUstreamCaptureMode_enum { 0: c_uint });
alias!([] CUstreamCaptureStatus = CUstreamCaptureStatus_enum);
fields!([] CUstreamCaptureStatus_enum { 0: c_uint });
alias!([] CUstreamMemoryBarrier_flags = c_uint);
alias!([] CUstreamMemoryBarrier_flags_enum = c_uint);
alias!([] CUstreamUpdateCaptureDependencies_flags = c_uint);
alias!([] CUstreamUpdateCaptureDependencies_flags_enum = c_uint);
alias!([] CUstreamWaitValue_flags = c_uint);
alias!([] CUstreamWaitValue_flags_enum = c_uint);
alias!([] CUstreamWriteValue_flags = c_uint);
alias!([] CUstreamWriteValue_flags_enum = c_uint);
alias!([] CUstream_flags = c_uint);
alias!([] CUstream_flags_enum = c_uint);
fields!([] CUstream_st {} ..);
alias!([] CUsynchronizationPolicy = CUsynchronizationPolicy_enum);
fields!([] CUsynchronizationPolicy_enum { 0: c_uint });
alias!([] CUuserObject = *mut CUuserObject_st);
alias!([] CUuserObjectRetain_flags = c_uint);
alias!([] CUuserObjectRetain_flags_enum = c_uint);
alias!([] CUuserObject_flags = c_uint);
alias!([] CUuserObject_flags_enum = c_uint);
fields!([] CUuserObject_st {} ..);
alias!([] CUuuid = CUuuid_st);
fields!([] CUuuid_st { bytes: [c_char; 16] });
fields!([] cudaError_enum { 0: c_uint });
alias!([] cuuint32_t = u32);
alias!([] cuuint64_t = u64);
constants!(&'static [(cudaError_enum, &'static std::ffi::CStr)]: ERROR_NAMES);
constants!(CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS_enum: CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE,
    CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ, CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
constants!(CUaccessProperty_enum: CU_ACCESS_PROPERTY_NORMAL, CU_ACCESS_PROPERTY_PERSISTING,
    CU_ACCESS_PROPERTY_STREAMING);
constants!(CUaddress_mode_enum: CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_CLAMP,
    CU_TR_ADDRESS_MODE_MIRROR, CU_TR_ADDRESS_MODE_WRAP);
constants!(CUarray_format_enum: CU_AD_FORMAT_AYUV, CU_AD_FORMAT_BC1_UNORM,
    CU_AD_FORMAT_BC1_UNORM_SRGB, CU_AD_FORMAT_BC2_UNORM, CU_AD_FORMAT_BC2_UNORM_SRGB,
    CU_AD_FORMAT_BC3_UNORM, CU_AD_FORMAT_BC3_UNORM_SRGB, CU_AD_FORMAT_BC4_SNORM,
    CU_AD_FORMAT_BC4_UNORM, CU_AD_FORMAT_BC5_SNORM, CU_AD_FORMAT_BC5_UNORM, CU_AD_FORMAT_BC6H_SF16,
    CU_AD_FORMAT_BC6H_UF16, CU_AD_FORMAT_BC7_UNORM, CU_AD_FORMAT_BC7_UNORM_SRGB, CU_AD_FORMAT_FLOAT,
    CU_AD_FORMAT_HALF, CU_AD_FORMAT_MAX, CU_AD_FORMAT_NV12, CU_AD_FORMAT_NV16, CU_AD_FORMAT_P010,
    CU_AD_FORMAT_P016, CU_AD_FORMAT_P210, CU_AD_FORMAT_P216, CU_AD_FORMAT_SIGNED_INT16,
    CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SNORM_INT16X1,
    CU_AD_FORMAT_SNORM_INT16X2, CU_AD_FORMAT_SNORM_INT16X4, CU_AD_FORMAT_SNORM_INT8X1,
    CU_AD_FORMAT_SNORM_INT8X2, CU_AD_FORMAT_SNORM_INT8X4, CU_AD_FORMAT_UINT16_PLANAR_420,
    CU_AD_FORMAT_UINT16_PLANAR_422, CU_AD_FORMAT_UINT16_PLANAR_444,
    CU_AD_FORMAT_UINT16_SEMIPLANAR_420, CU_AD_FORMAT_UINT16_SEMIPLANAR_422,
    CU_AD_FORMAT_UINT16_SEMIPLANAR_444, CU_AD_FORMAT_UINT8_PACKED_422,
    CU_AD_FORMAT_UINT8_PACKED_444, CU_AD_FORMAT_UINT8_PLANAR_420, CU_AD_FORMAT_UINT8_PLANAR_422,
    CU_AD_FORMAT_UINT8_PLANAR_444, CU_AD_FORMAT_UINT8_SEMIPLANAR_420,
    CU_AD_FORMAT_UINT8_SEMIPLANAR_422, CU_AD_FORMAT_UINT8_SEMIPLANAR_444,
    CU_AD_FORMAT_UNORM_INT16X1, CU_AD_FORMAT_UNORM_INT16X2, CU_AD_FORMAT_UNORM_INT16X4,
    CU_AD_FORMAT_UNORM_INT8X1, CU_AD_FORMAT_UNORM_INT8X2, CU_AD_FORMAT_UNORM_INT8X4,
    CU_AD_FORMAT_UNORM_INT_101010_2, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT32,
    CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_Y210, CU_AD_FORMAT_Y216, CU_AD_FORMAT_Y410,
    CU_AD_FORMAT_Y416, CU_AD_FORMAT_Y444_PLANAR10, CU_AD_FORMAT_Y444_PLANAR8,
    CU_AD_FORMAT_YUV444_16bit_SemiPlanar, CU_AD_FORMAT_YUV444_8bit_SemiPlanar, CU_AD_FORMAT_YUY2);
constants!(CUatomicOperationCapability_enum: CU_ATOMIC_CAPABILITY_REDUCTION,
    CU_ATOMIC_CAPABILITY_SCALAR_128, CU_ATOMIC_CAPABILITY_SCALAR_32, CU_ATOMIC_CAPABILITY_SCALAR_64,
    CU_ATOMIC_CAPABILITY_SIGNED, CU_ATOMIC_CAPABILITY_UNSIGNED, CU_ATOMIC_CAPABILITY_VECTOR_32x4);
constants!(CUatomicOperation_enum: CU_ATOMIC_OPERATION_AND, CU_ATOMIC_OPERATION_CAS,
    CU_ATOMIC_OPERATION_EXCHANGE, CU_ATOMIC_OPERATION_FLOAT_ADD, CU_ATOMIC_OPERATION_FLOAT_MAX,
    CU_ATOMIC_OPERATION_FLOAT_MIN, CU_ATOMIC_OPERATION_INTEGER_ADD,
    CU_ATOMIC_OPERATION_INTEGER_DECREMENT, CU_ATOMIC_OPERATION_INTEGER_INCREMENT,
    CU_ATOMIC_OPERATION_INTEGER_MAX, CU_ATOMIC_OPERATION_INTEGER_MIN, CU_ATOMIC_OPERATION_MAX,
    CU_ATOMIC_OPERATION_OR, CU_ATOMIC_OPERATION_XOR);
constants!(CUcigDataType_enum: CIG_DATA_TYPE_D3D12_COMMAND_QUEUE, CIG_DATA_TYPE_NV_BLOB);
constants!(CUclusterSchedulingPolicy_enum: CU_CLUSTER_SCHEDULING_POLICY_DEFAULT,
    CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING, CU_CLUSTER_SCHEDULING_POLICY_SPREAD);
constants!(CUctx_flags_enum: CU_CTX_BLOCKING_SYNC, CU_CTX_COREDUMP_ENABLE, CU_CTX_FLAGS_MASK,
    CU_CTX_LMEM_RESIZE_TO_MAX, CU_CTX_MAP_HOST, CU_CTX_SCHED_AUTO, CU_CTX_SCHED_BLOCKING_SYNC,
    CU_CTX_SCHED_MASK, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD, CU_CTX_SYNC_MEMOPS,
    CU_CTX_USER_COREDUMP_ENABLE);
constants!(CUdevice_P2PAttribute_enum: CU_DEVICE_P2P_ATTRIBUTE_ACCESS_ACCESS_SUPPORTED,
    CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED,
    CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
    CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED,
    CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK);
constants!(CUdevice_attribute_enum: CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT,
    CU_DEVICE_ATTRIBUTE_ATOMIC_REDUCTION_SUPPORTED, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES,
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER,
    CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS,
    CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1,
    CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1,
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR,
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
    CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
    CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH, CU_DEVICE_ATTRIBUTE_D3D12_CIG_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS,
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP,
    CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID, CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_HANDLE_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_ALLOC_DMA_BUF_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID,
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_MULTINODE_IPC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, CU_DEVICE_ATTRIBUTE_INTEGRATED,
    CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, CU_DEVICE_ATTRIBUTE_MAX,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH,
    CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE,
    CU_DEVICE_ATTRIBUTE_MAX_PITCH, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES,
    CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK,
    CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_MAXIMUM_LENGTH, CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT,
    CU_DEVICE_ATTRIBUTE_MPS_ENABLED, CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD,
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID, CU_DEVICE_ATTRIBUTE_NUMA_CONFIG,
    CU_DEVICE_ATTRIBUTE_NUMA_ID, CU_DEVICE_ATTRIBUTE_ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_REGISTERS_PER_BLOCK, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
    CU_DEVICE_ATTRIBUTE_SPARSE_CUDA_ARRAY_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT,
    CU_DEVICE_ATTRIBUTE_TCC_DRIVER, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT,
    CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING,
    CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS,
    CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_VULKAN_CIG_SUPPORTED, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
constants!(CUdriverProcAddressQueryResult_enum: CU_GET_PROC_ADDRESS_SUCCESS,
    CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
constants!(CUdriverProcAddress_flags_enum: CU_GET_PROC_ADDRESS_DEFAULT,
    CU_GET_PROC_ADDRESS_LEGACY_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
constants!(CUevent_flags_enum: CU_EVENT_BLOCKING_SYNC, CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING,
    CU_EVENT_INTERPROCESS);
constants!(CUevent_record_flags_enum: CU_EVENT_RECORD_DEFAULT, CU_EVENT_RECORD_EXTERNAL);
constants!(CUevent_wait_flags_enum: CU_EVENT_WAIT_DEFAULT, CU_EVENT_WAIT_EXTERNAL);
constants!(CUexecAffinityType_enum: CU_EXEC_AFFINITY_TYPE_MAX, CU_EXEC_AFFINITY_TYPE_SM_COUNT);
constants!(CUfilter_mode_enum: CU_TR_FILTER_MODE_LINEAR, CU_TR_FILTER_MODE_POINT);
constants!(CUfunc_cache_enum: CU_FUNC_CACHE_PREFER_EQUAL, CU_FUNC_CACHE_PREFER_L1,
    CU_FUNC_CACHE_PREFER_NONE, CU_FUNC_CACHE_PREFER_SHARED);
constants!(CUfunctionLoadingState_enum: CU_FUNCTION_LOADING_STATE_LOADED,
    CU_FUNCTION_LOADING_STATE_MAX, CU_FUNCTION_LOADING_STATE_UNLOADED);
constants!(CUfunction_attribute_enum: CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_NUM_REGS,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CU_FUNC_ATTRIBUTE_PTX_VERSION,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
constants!(CUgraphChildGraphNodeOwnership_enum: CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE,
    CU_GRAPH_CHILD_GRAPH_OWNERSHIP_INVALID, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
constants!(CUgraphConditionalNodeType_enum: CU_GRAPH_COND_TYPE_IF, CU_GRAPH_COND_TYPE_SWITCH,
    CU_GRAPH_COND_TYPE_WHILE);
constants!(CUgraphDebugDot_flags_enum: CU_GRAPH_DEBUG_DOT_FLAGS_BATCH_MEM_OP_NODE_PARAMS,
    CU_GRAPH_DEBUG_DOT_FLAGS_CONDITIONAL_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS,
    CU_GRAPH_DEBUG_DOT_FLAGS_EXTRA_TOPO_INFO, CU_GRAPH_DEBUG_DOT_FLAGS_EXT_SEMAS_SIGNAL_NODE_PARAMS,
    CU_GRAPH_DEBUG_DOT_FLAGS_EXT_SEMAS_WAIT_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_HANDLES,
    CU_GRAPH_DEBUG_DOT_FLAGS_HOST_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_ATTRIBUTES,
    CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_MEMCPY_NODE_PARAMS,
    CU_GRAPH_DEBUG_DOT_FLAGS_MEMSET_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_MEM_ALLOC_NODE_PARAMS,
    CU_GRAPH_DEBUG_DOT_FLAGS_MEM_FREE_NODE_PARAMS, CU_GRAPH_DEBUG_DOT_FLAGS_RUNTIME_TYPES,
    CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE);
constants!(CUgraphDependencyType_enum: CU_GRAPH_DEPENDENCY_TYPE_DEFAULT,
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
constants!(CUgraphExecUpdateResult_enum: CU_GRAPH_EXEC_UPDATE_ERROR,
    CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED,
    CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED,
    CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
    CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE, CU_GRAPH_EXEC_UPDATE_SUCCESS);
constants!(CUgraphInstantiateResult_enum: CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED,
    CUDA_GRAPH_INSTANTIATE_ERROR, CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE,
    CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED,
    CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, CUDA_GRAPH_INSTANTIATE_SUCCESS);
constants!(CUgraphInstantiate_flags_enum: CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
    CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD,
    CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
constants!(CUgraphMem_attribute_enum: CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
    CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT,
    CU_GRAPH_MEM_ATTR_USED_MEM_HIGH);
constants!(CUgraphNodeType_enum: CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, CU_GRAPH_NODE_TYPE_CONDITIONAL,
    CU_GRAPH_NODE_TYPE_EMPTY, CU_GRAPH_NODE_TYPE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL,
    CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, CU_GRAPH_NODE_TYPE_GRAPH, CU_GRAPH_NODE_TYPE_HOST,
    CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY, CU_GRAPH_NODE_TYPE_MEMSET,
    CU_GRAPH_NODE_TYPE_MEM_ALLOC, CU_GRAPH_NODE_TYPE_MEM_FREE, CU_GRAPH_NODE_TYPE_WAIT_EVENT);
constants!(CUhostTaskSyncMode_enum: CU_HOST_TASK_BLOCKING, CU_HOST_TASK_SPINWAIT);
constants!(CUipcMem_flags_enum: CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
constants!(CUjitInputType_enum: CU_JIT_INPUT_CUBIN, CU_JIT_INPUT_FATBINARY, CU_JIT_INPUT_LIBRARY,
    CU_JIT_INPUT_NVVM, CU_JIT_INPUT_OBJECT, CU_JIT_INPUT_PTX, CU_JIT_NUM_INPUT_TYPES);
constants!(CUjit_option_enum: CU_JIT_BINARY_LOADER_THREAD_COUNT, CU_JIT_CACHE_MODE,
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_FALLBACK_STRATEGY,
    CU_JIT_FAST_COMPILE, CU_JIT_FMA, CU_JIT_FTZ, CU_JIT_GENERATE_DEBUG_INFO,
    CU_JIT_GENERATE_LINE_INFO, CU_JIT_GLOBAL_SYMBOL_ADDRESSES, CU_JIT_GLOBAL_SYMBOL_COUNT,
    CU_JIT_GLOBAL_SYMBOL_NAMES, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
    CU_JIT_LOG_VERBOSE, CU_JIT_LTO, CU_JIT_MAX_REGISTERS, CU_JIT_MAX_THREADS_PER_BLOCK,
    CU_JIT_MIN_CTA_PER_SM, CU_JIT_NEW_SM3X_OPT, CU_JIT_NUM_OPTIONS, CU_JIT_OPTIMIZATION_LEVEL,
    CU_JIT_OPTIMIZE_UNUSED_DEVICE_VARIABLES, CU_JIT_OVERRIDE_DIRECTIVE_VALUES,
    CU_JIT_POSITION_INDEPENDENT_CODE, CU_JIT_PREC_DIV, CU_JIT_PREC_SQRT,
    CU_JIT_REFERENCED_KERNEL_COUNT, CU_JIT_REFERENCED_KERNEL_NAMES,
    CU_JIT_REFERENCED_VARIABLE_COUNT, CU_JIT_REFERENCED_VARIABLE_NAMES, CU_JIT_SPLIT_COMPILE,
    CU_JIT_TARGET, CU_JIT_TARGET_FROM_CUCONTEXT, CU_JIT_THREADS_PER_BLOCK, CU_JIT_WALL_TIME);
constants!(CUlaunchAttributeID_enum: CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
    CU_LAUNCH_ATTRIBUTE_IGNORE, CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
    CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE, CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY);
constants!(CUlaunchAttributePortableClusterMode_enum: CU_LAUNCH_PORTABLE_CLUSTER_MODE_ALLOW_NON_PORTABLE,
    CU_LAUNCH_PORTABLE_CLUSTER_MODE_DEFAULT, CU_LAUNCH_PORTABLE_CLUSTER_MODE_REQUIRE_PORTABLE);
constants!(CUlaunchMemSyncDomain_enum: CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT,
    CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
constants!(CUlibraryOption_enum: CU_LIBRARY_BINARY_IS_PRESERVED,
    CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE, CU_LIBRARY_NUM_OPTIONS);
constants!(CUlimit_enum: CU_LIMIT_CIG_ENABLED, CU_LIMIT_CIG_SHMEM_FALLBACK_ENABLED,
    CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH,
    CU_LIMIT_MALLOC_HEAP_SIZE, CU_LIMIT_MAX, CU_LIMIT_MAX_L2_FETCH_GRANULARITY,
    CU_LIMIT_PERSISTING_L2_CACHE_SIZE, CU_LIMIT_PRINTF_FIFO_SIZE, CU_LIMIT_SHMEM_SIZE,
    CU_LIMIT_STACK_SIZE);
constants!(CUlogLevel_enum: CU_LOG_LEVEL_ERROR, CU_LOG_LEVEL_WARNING);
constants!(CUmemAccess_flags_enum: CU_MEM_ACCESS_FLAGS_PROT_MAX, CU_MEM_ACCESS_FLAGS_PROT_NONE,
    CU_MEM_ACCESS_FLAGS_PROT_READ, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
constants!(CUmemAllocationGranularity_flags_enum: CU_MEM_ALLOC_GRANULARITY_MINIMUM,
    CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
constants!(CUmemAllocationHandleType_enum: CU_MEM_HANDLE_TYPE_FABRIC, CU_MEM_HANDLE_TYPE_MAX,
    CU_MEM_HANDLE_TYPE_NONE, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CU_MEM_HANDLE_TYPE_WIN32,
    CU_MEM_HANDLE_TYPE_WIN32_KMT);
constants!(CUmemAllocationType_enum: CU_MEM_ALLOCATION_TYPE_INVALID, CU_MEM_ALLOCATION_TYPE_MANAGED,
    CU_MEM_ALLOCATION_TYPE_MAX, CU_MEM_ALLOCATION_TYPE_PINNED);
constants!(CUmemAttach_flags_enum: CU_MEM_ATTACH_GLOBAL, CU_MEM_ATTACH_HOST, CU_MEM_ATTACH_SINGLE);
constants!(CUmemLocationType_enum: CU_MEM_LOCATION_TYPE_DEVICE, CU_MEM_LOCATION_TYPE_HOST,
    CU_MEM_LOCATION_TYPE_HOST_NUMA, CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
    CU_MEM_LOCATION_TYPE_INVALID, CU_MEM_LOCATION_TYPE_INVISIBLE, CU_MEM_LOCATION_TYPE_MAX,
    CU_MEM_LOCATION_TYPE_NONE);
constants!(CUmemPool_attribute_enum: CU_MEMPOOL_ATTR_ALLOCATION_TYPE,
    CU_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES, CU_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED,
    CU_MEMPOOL_ATTR_LOCATION_ID, CU_MEMPOOL_ATTR_LOCATION_TYPE, CU_MEMPOOL_ATTR_MAX_POOL_SIZE,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
    CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
    CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES,
    CU_MEMPOOL_ATTR_USED_MEM_CURRENT, CU_MEMPOOL_ATTR_USED_MEM_HIGH);
constants!(CUmem_advise_enum: CU_MEM_ADVISE_SET_ACCESSED_BY, CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
    CU_MEM_ADVISE_SET_READ_MOSTLY, CU_MEM_ADVISE_UNSET_ACCESSED_BY,
    CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, CU_MEM_ADVISE_UNSET_READ_MOSTLY);
constants!(CUmem_range_attribute_enum: CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
    CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
    CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
    CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
    CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY);
constants!(CUmemcpy3DOperandType_enum: CU_MEMCPY_OPERAND_TYPE_ARRAY, CU_MEMCPY_OPERAND_TYPE_MAX,
    CU_MEMCPY_OPERAND_TYPE_POINTER);
constants!(CUmemcpyFlags_enum: CU_MEMCPY_FLAG_DEFAULT, CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE);
constants!(CUmemcpySrcAccessOrder_enum: CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
    CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL, CU_MEMCPY_SRC_ACCESS_ORDER_INVALID,
    CU_MEMCPY_SRC_ACCESS_ORDER_MAX, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
constants!(CUmemorytype_enum: CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST,
    CU_MEMORYTYPE_UNIFIED);
constants!(CUmoduleLoadingMode_enum: CU_MODULE_EAGER_LOADING, CU_MODULE_LAZY_LOADING);
constants!(CUoccupancy_flags_enum: CU_OCCUPANCY_DEFAULT, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
constants!(CUpointer_attribute_enum: CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
    CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES, CU_POINTER_ATTRIBUTE_BUFFER_ID,
    CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
    CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE,
    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
    CU_POINTER_ATTRIBUTE_MAPPED, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
    CU_POINTER_ATTRIBUTE_MAPPING_SIZE, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
    CU_POINTER_ATTRIBUTE_P2P_TOKENS, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
constants!(CUresourceViewFormat_enum: CU_RES_VIEW_FORMAT_FLOAT_1X16, CU_RES_VIEW_FORMAT_FLOAT_1X32,
    CU_RES_VIEW_FORMAT_FLOAT_2X16, CU_RES_VIEW_FORMAT_FLOAT_2X32, CU_RES_VIEW_FORMAT_FLOAT_4X16,
    CU_RES_VIEW_FORMAT_FLOAT_4X32, CU_RES_VIEW_FORMAT_NONE, CU_RES_VIEW_FORMAT_SIGNED_BC4,
    CU_RES_VIEW_FORMAT_SIGNED_BC5, CU_RES_VIEW_FORMAT_SIGNED_BC6H, CU_RES_VIEW_FORMAT_SINT_1X16,
    CU_RES_VIEW_FORMAT_SINT_1X32, CU_RES_VIEW_FORMAT_SINT_1X8, CU_RES_VIEW_FORMAT_SINT_2X16,
    CU_RES_VIEW_FORMAT_SINT_2X32, CU_RES_VIEW_FORMAT_SINT_2X8, CU_RES_VIEW_FORMAT_SINT_4X16,
    CU_RES_VIEW_FORMAT_SINT_4X32, CU_RES_VIEW_FORMAT_SINT_4X8, CU_RES_VIEW_FORMAT_UINT_1X16,
    CU_RES_VIEW_FORMAT_UINT_1X32, CU_RES_VIEW_FORMAT_UINT_1X8, CU_RES_VIEW_FORMAT_UINT_2X16,
    CU_RES_VIEW_FORMAT_UINT_2X32, CU_RES_VIEW_FORMAT_UINT_2X8, CU_RES_VIEW_FORMAT_UINT_4X16,
    CU_RES_VIEW_FORMAT_UINT_4X32, CU_RES_VIEW_FORMAT_UINT_4X8, CU_RES_VIEW_FORMAT_UNSIGNED_BC1,
    CU_RES_VIEW_FORMAT_UNSIGNED_BC2, CU_RES_VIEW_FORMAT_UNSIGNED_BC3,
    CU_RES_VIEW_FORMAT_UNSIGNED_BC4, CU_RES_VIEW_FORMAT_UNSIGNED_BC5,
    CU_RES_VIEW_FORMAT_UNSIGNED_BC6H, CU_RES_VIEW_FORMAT_UNSIGNED_BC7);
constants!(CUresourcetype_enum: CU_RESOURCE_TYPE_ARRAY, CU_RESOURCE_TYPE_LINEAR,
    CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, CU_RESOURCE_TYPE_PITCH2D);
constants!(CUsharedMemoryMode_enum: CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE,
    CU_SHARED_MEMORY_MODE_DEFAULT, CU_SHARED_MEMORY_MODE_REQUIRE_PORTABLE);
constants!(CUsharedconfig_enum: CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE,
    CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
constants!(CUstreamAtomicReductionDataType_enum: CU_STREAM_ATOMIC_REDUCTION_UNSIGNED_32,
    CU_STREAM_ATOMIC_REDUCTION_UNSIGNED_64);
constants!(CUstreamAtomicReductionOpType_enum: CU_STREAM_ATOMIC_REDUCTION_OP_ADD,
    CU_STREAM_ATOMIC_REDUCTION_OP_AND, CU_STREAM_ATOMIC_REDUCTION_OP_OR);
constants!(CUstreamBatchMemOpType_enum: CU_STREAM_MEM_OP_ATOMIC_REDUCTION, CU_STREAM_MEM_OP_BARRIER,
    CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, CU_STREAM_MEM_OP_WAIT_VALUE_32,
    CU_STREAM_MEM_OP_WAIT_VALUE_64, CU_STREAM_MEM_OP_WRITE_VALUE_32,
    CU_STREAM_MEM_OP_WRITE_VALUE_64);
constants!(CUstreamCaptureMode_enum: CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED,
    CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
constants!(CUstreamCaptureStatus_enum: CU_STREAM_CAPTURE_STATUS_ACTIVE,
    CU_STREAM_CAPTURE_STATUS_INVALIDATED, CU_STREAM_CAPTURE_STATUS_NONE);
constants!(CUstreamMemoryBarrier_flags_enum: CU_STREAM_MEMORY_BARRIER_TYPE_GPU,
    CU_STREAM_MEMORY_BARRIER_TYPE_SYS);
constants!(CUstreamUpdateCaptureDependencies_flags_enum: CU_STREAM_ADD_CAPTURE_DEPENDENCIES,
    CU_STREAM_SET_CAPTURE_DEPENDENCIES);
constants!(CUstreamWaitValue_flags_enum: CU_STREAM_WAIT_VALUE_AND, CU_STREAM_WAIT_VALUE_EQ,
    CU_STREAM_WAIT_VALUE_FLUSH, CU_STREAM_WAIT_VALUE_GEQ, CU_STREAM_WAIT_VALUE_NOR);
constants!(CUstreamWriteValue_flags_enum: CU_STREAM_WRITE_VALUE_DEFAULT,
    CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
constants!(CUstream_flags_enum: CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING);
constants!(CUsynchronizationPolicy_enum: CU_SYNC_POLICY_AUTO, CU_SYNC_POLICY_BLOCKING_SYNC,
    CU_SYNC_POLICY_SPIN, CU_SYNC_POLICY_YIELD);
constants!(CUuserObjectRetain_flags_enum: CU_GRAPH_USER_OBJECT_MOVE);
constants!(CUuserObject_flags_enum: CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
constants!(cudaError_enum: CUDA_ERROR_ALREADY_ACQUIRED, CUDA_ERROR_ALREADY_MAPPED,
    CUDA_ERROR_ARRAY_IS_MAPPED, CUDA_ERROR_ASSERT, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER,
    CUDA_ERROR_CAPTURED_EVENT, CUDA_ERROR_CDP_NOT_SUPPORTED, CUDA_ERROR_CDP_VERSION_MISMATCH,
    CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, CUDA_ERROR_CONTAINED,
    CUDA_ERROR_CONTEXT_ALREADY_CURRENT, CUDA_ERROR_CONTEXT_ALREADY_IN_USE,
    CUDA_ERROR_CONTEXT_IS_DESTROYED, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
    CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_DEVICE_NOT_LICENSED, CUDA_ERROR_DEVICE_UNAVAILABLE,
    CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_EXTERNAL_DEVICE, CUDA_ERROR_FILE_NOT_FOUND,
    CUDA_ERROR_FUNCTION_NOT_LOADED, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE,
    CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
    CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_ILLEGAL_STATE, CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_CLUSTER_SIZE, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_INVALID_DEVICE,
    CUDA_ERROR_INVALID_GRAPHICS_CONTEXT, CUDA_ERROR_INVALID_HANDLE, CUDA_ERROR_INVALID_IMAGE,
    CUDA_ERROR_INVALID_PC, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
    CUDA_ERROR_INVALID_RESOURCE_TYPE, CUDA_ERROR_INVALID_SOURCE, CUDA_ERROR_INVALID_VALUE,
    CUDA_ERROR_JIT_COMPILATION_DISABLED, CUDA_ERROR_JIT_COMPILER_NOT_FOUND, CUDA_ERROR_KEY_ROTATION,
    CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING,
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_LOSSY_QUERY,
    CUDA_ERROR_MAP_FAILED, CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_MPS_CLIENT_TERMINATED,
    CUDA_ERROR_MPS_CONNECTION_FAILED, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED,
    CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED, CUDA_ERROR_MPS_RPC_FAILURE,
    CUDA_ERROR_MPS_SERVER_NOT_READY, CUDA_ERROR_NOT_FOUND, CUDA_ERROR_NOT_INITIALIZED,
    CUDA_ERROR_NOT_MAPPED, CUDA_ERROR_NOT_MAPPED_AS_ARRAY, CUDA_ERROR_NOT_MAPPED_AS_POINTER,
    CUDA_ERROR_NOT_PERMITTED, CUDA_ERROR_NOT_READY, CUDA_ERROR_NOT_SUPPORTED,
    CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_NO_DEVICE, CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_OPERATING_SYSTEM, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
    CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
    CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE, CUDA_ERROR_PROFILER_ALREADY_STARTED,
    CUDA_ERROR_PROFILER_ALREADY_STOPPED, CUDA_ERROR_PROFILER_DISABLED,
    CUDA_ERROR_PROFILER_NOT_INITIALIZED, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED,
    CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
    CUDA_ERROR_STREAM_CAPTURE_MERGE, CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
    CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, CUDA_ERROR_STREAM_DETACHED, CUDA_ERROR_STUB_LIBRARY,
    CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, CUDA_ERROR_SYSTEM_NOT_READY, CUDA_ERROR_TENSOR_MEMORY_LEAK,
    CUDA_ERROR_TIMEOUT, CUDA_ERROR_TOO_MANY_PEERS, CUDA_ERROR_UNKNOWN, CUDA_ERROR_UNMAP_FAILED,
    CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY,
    CUDA_ERROR_UNSUPPORTED_LIMIT, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUDA_SUCCESS);
constants!(i32: CU_PARAM_TR_DEFAULT);
constants!(u32: CUDA_ARRAY3D_2DARRAY, CUDA_ARRAY3D_COLOR_ATTACHMENT, CUDA_ARRAY3D_CUBEMAP,
    CUDA_ARRAY3D_DEFERRED_MAPPING, CUDA_ARRAY3D_DEPTH_TEXTURE, CUDA_ARRAY3D_LAYERED,
    CUDA_ARRAY3D_SPARSE, CUDA_ARRAY3D_SURFACE_LDST, CUDA_ARRAY3D_TEXTURE_GATHER,
    CUDA_ARRAY3D_VIDEO_ENCODE_DECODE, CU_GRAPH_COND_ASSIGN_DEFAULT,
    CU_GRAPH_KERNEL_NODE_PORT_DEFAULT, CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER,
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT,
    CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, CU_LAUNCH_PARAM_END_AS_INT, CU_MEMHOSTALLOC_DEVICEMAP,
    CU_MEMHOSTALLOC_PORTABLE, CU_MEMHOSTALLOC_WRITECOMBINED, CU_MEMHOSTREGISTER_DEVICEMAP,
    CU_MEMHOSTREGISTER_IOMEMORY, CU_MEMHOSTREGISTER_PORTABLE, CU_MEMHOSTREGISTER_READ_ONLY,
    CU_TRSA_OVERRIDE_FORMAT, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION, CU_TRSF_NORMALIZED_COORDINATES,
    CU_TRSF_READ_AS_INTEGER, CU_TRSF_SEAMLESS_CUBEMAP, CU_TRSF_SRGB);
implements!([] (Clone + Copy + Debug + Default + Send + Sync) for CUDA_ARRAY3D_DESCRIPTOR_st,
    CUDA_ARRAY_DESCRIPTOR_st, CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_1,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_3,
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_1,
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3, CUDA_MEMSET_NODE_PARAMS_st,
    CUDA_MEM_FREE_NODE_PARAMS_st, CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_3,
    CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4,
    CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5, CUDA_RESOURCE_VIEW_DESC_st,
    CUDA_TEXTURE_DESC_st, CUdevprop_st, CUexecAffinitySmCount_st, CUextent3D_st, CUgraphEdgeData_st,
    CUlaunchAttributeValue_union__bindgen_ty_1, CUlaunchAttributeValue_union__bindgen_ty_4,
    CUlaunchMemSyncDomainMap_st, CUmemAllocationProp_st__bindgen_ty_1, CUoffset3D_st,
    CUstreamBatchMemOpParams_union_CUstreamMemOpAtomicReductionParams_st,
    CUstreamBatchMemOpParams_union_CUstreamMemOpFlushRemoteWritesParams_st,
    CUstreamBatchMemOpParams_union_CUstreamMemOpMemoryBarrierParams_st, CUuuid_st);
implements!([] (Clone + Copy + Debug + Default) for CUDA_BATCH_MEM_OP_NODE_PARAMS_v1_st,
    CUDA_BATCH_MEM_OP_NODE_PARAMS_v2_st, CUDA_CHILD_GRAPH_NODE_PARAMS_st,
    CUDA_CONDITIONAL_NODE_PARAMS, CUDA_EVENT_RECORD_NODE_PARAMS_st, CUDA_EVENT_WAIT_NODE_PARAMS_st,
    CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_st, CUDA_EXT_SEM_SIGNAL_NODE_PARAMS_v2_st,
    CUDA_EXT_SEM_WAIT_NODE_PARAMS_st, CUDA_EXT_SEM_WAIT_NODE_PARAMS_v2_st,
    CUDA_GRAPH_INSTANTIATE_PARAMS_st, CUDA_HOST_NODE_PARAMS_st, CUDA_HOST_NODE_PARAMS_v2_st,
    CUDA_KERNEL_NODE_PARAMS_st, CUDA_KERNEL_NODE_PARAMS_v2_st, CUDA_KERNEL_NODE_PARAMS_v3_st,
    CUDA_MEMCPY2D_st, CUDA_MEMCPY3D_PEER_st, CUDA_MEMCPY3D_st, CUDA_MEMCPY_NODE_PARAMS_st,
    CUDA_MEMSET_NODE_PARAMS_v2_st, CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_1,
    CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_2, CUaccessPolicyWindow_st, CUctxCigParam_st,
    CUctxCreateParams_st, CUgraphExecUpdateResultInfo_st,
    CUlaunchAttributeValue_union__bindgen_ty_2, CUlaunchAttributeValue_union__bindgen_ty_3,
    CUlaunchAttributeValue_union__bindgen_ty_5, CUlaunchConfig_st,
    CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_2);
implements!([] (Clone + Copy + Debug + Eq + Hash + PartialEq + Send + Sync) for CUDA_POINTER_ATTRIBUTE_ACCESS_FLAGS_enum,
    CUaccessProperty_enum, CUaddress_mode_enum, CUarray_format_enum,
    CUatomicOperationCapability_enum, CUatomicOperation_enum, CUcigDataType_enum,
    CUclusterSchedulingPolicy_enum, CUdevice_P2PAttribute_enum, CUdevice_attribute_enum,
    CUdriverProcAddressQueryResult_enum, CUexecAffinityType_enum, CUfilter_mode_enum,
    CUfunc_cache_enum, CUfunctionLoadingState_enum, CUfunction_attribute_enum,
    CUgraphChildGraphNodeOwnership_enum, CUgraphConditionalNodeType_enum,
    CUgraphDependencyType_enum, CUgraphExecUpdateResult_enum, CUgraphInstantiateResult_enum,
    CUgraphMem_attribute_enum, CUgraphNodeType_enum, CUhostTaskSyncMode_enum, CUjitInputType_enum,
    CUjit_option_enum, CUlaunchAttributeID_enum, CUlaunchAttributePortableClusterMode_enum,
    CUlaunchMemSyncDomain_enum, CUlibraryOption_enum, CUlimit_enum, CUlogLevel_enum,
    CUmemAllocationHandleType_enum, CUmemAllocationType_enum, CUmemLocationType_enum,
    CUmemPool_attribute_enum, CUmem_advise_enum, CUmem_range_attribute_enum,
    CUmemcpy3DOperandType_enum, CUmemcpyFlags_enum, CUmemcpySrcAccessOrder_enum, CUmemorytype_enum,
    CUmoduleLoadingMode_enum, CUpointer_attribute_enum, CUresourceViewFormat_enum,
    CUresourcetype_enum, CUsharedMemoryMode_enum, CUsharedconfig_enum,
    CUstreamAtomicReductionDataType_enum, CUstreamAtomicReductionOpType_enum,
    CUstreamBatchMemOpType_enum, CUstreamCaptureMode_enum, CUstreamCaptureStatus_enum,
    CUsynchronizationPolicy_enum, cudaError_enum);
implements!([] (Clone + Copy + Default + Send + Sync) for CUexecAffinityParam_st,
    CUexecAffinityParam_st__bindgen_ty_1, CUmemAccessDesc_st, CUmemLocation_st,
    CUmemLocation_st__bindgen_ty_1, CUmemcpy3DOperand_st__bindgen_ty_1__bindgen_ty_1,
    CUmemcpyAttributes_st, CUstreamBatchMemOpParams_union,
    CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st,
    CUstreamBatchMemOpParams_union_CUstreamMemOpWaitValueParams_st__bindgen_ty_1,
    CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st,
    CUstreamBatchMemOpParams_union_CUstreamMemOpWriteValueParams_st__bindgen_ty_1);
implements!([] (Clone + Copy + Default) for CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_st__bindgen_ty_1__bindgen_ty_2,
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1,
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_2, CUDA_MEMCPY3D_BATCH_OP_st,
    CUDA_MEM_ALLOC_NODE_PARAMS_v1_st, CUDA_MEM_ALLOC_NODE_PARAMS_v2_st, CUDA_RESOURCE_DESC_st,
    CUDA_RESOURCE_DESC_st__bindgen_ty_1, CUgraphNodeParams_st, CUgraphNodeParams_st__bindgen_ty_1,
    CUlaunchAttributeValue_union, CUlaunchAttribute_st, CUmemAllocationProp_st, CUmemPoolProps_st,
    CUmemcpy3DOperand_st, CUmemcpy3DOperand_st__bindgen_ty_1);
implements!([] (Debug + Send + Sync) for CUarray_st, CUctx_st, CUevent_st, CUextSemaphore_st,
    CUfunc_st, CUgraphDeviceUpdatableNode_st, CUgraphExec_st, CUgraphNode_st, CUgraph_st, CUkern_st,
    CUmipmappedArray_st, CUstream_st, CUuserObject_st);
use ::cuda_types::{entry_points as _};
};

const _: () = {
use ::emulated_gpu::*;
fields!([] Counts { instructions: u64, scalar: u64, vector: u64, memory: u64, matrix: u64 });
fields!([] Dispatch { grid: [u32; 3], workgroup: [u16; 3], group_segment_size: u32,
    private_segment_size: u32, kernarg_address: u64, packet_address: u64, queue_address: u64,
    id: u64 });
fields!([] Fault {} ..);
fields!([] Gpu {} ..);
function!(Gpu::named: [] (a: &str) -> Option<&'static Gpu>);
function!(Gpu::name: [] (a: &Gpu) -> &'static str);
function!(Gpu::elf_machine: [] (a: &Gpu) -> u32);
function!(Gpu::wave_size: [] (a: &Gpu) -> u32);
function!(Gpu::features: [] (a: &Gpu) -> [Option<bool>; 2]);
function!(Gpu::has_images: [] (a: &Gpu) -> bool);
function!(Gpu::lds_bytes: [] (a: &Gpu) -> u32);
function!(Gpu::shared_aperture: [] (a: &Gpu) -> u64);
function!(Gpu::private_aperture: [] (a: &Gpu) -> u64);
fields!([] Kernel {} ..);
function!(Kernel::new: [] (a: &'static Gpu, b: &str, c: u64, d: &dyn Memory) -> Result<Kernel,
    Fault>);
function!(Kernel::name: ['this] (a: &'this Kernel) -> &'this str);
function!(Kernel::run: [] (a: &Kernel, b: &Dispatch, c: &dyn Memory) -> Result<Counts, Fault>);
implementable!([unsafe] Memory { fn region(self: &Self, _: u64) -> Option<Region>; });
fields!([] Region { start: u64, len: u64, host: *mut u8, writable: bool, is_far: bool });
constants!(u32: POISON, RESIDENT_WORKGROUPS);
implements!([] (Clone + Copy + Debug + Default + Eq + PartialEq + Send + Sync + std::ops::AddAssign) for Counts);
implements!([] (Clone + Copy + Debug + Send + Sync) for Dispatch);
implements!([] (Clone + Copy + Debug) for Region);
implements!([] (Clone + Debug + Send + Sync + std::error::Error + std::fmt::Display) for Fault);
implements!([] (Debug + Send + Sync) for Gpu);
implements!([] (Send + Sync) for Kernel);
};

const _: () = {
use ::emulated_gpu::image::*;
variants!([] Clamp { Wrap, Mirror, Edge, Border });
fields!([] Format {} ..);
function!(Format::new: [] (a: usize, b: u32, c: Number) -> Option<Format>);
function!(Format::bytes: [] (a: Format) -> usize);
variants!([] Geometry { Line, Plane, Volume, Lines, Planes });
fields!([] Image { base: u64, format: Format, geometry: Geometry, size: [u32; 3], pitch: u32 });
function!(Image::encode: [] (a: &Image) -> [u32; 8]);
variants!([] Number { UnsignedFraction, SignedFraction, Unsigned, Signed, Float, Srgb });
fields!([] Sampler { clamp: Clamp, normalised: bool, linear: bool });
function!(Sampler::encode: [] (a: &Sampler) -> [u32; 4]);
constants!(usize: Image::ALIGNMENT);
implements!([] (Clone + Copy + Debug + Eq + PartialEq + Send + Sync) for Clamp, Format, Geometry,
    Number);
implements!([] (Clone + Copy + Debug + Send + Sync) for Image, Sampler);
};

const _: () = {
use ::fatbin::*;
variants!([] Error { Invalid(String), NoPtx { held: String } });
fields!(['a] Image<'a> {} ..);
function!(Image::from_pointer: ['a] unsafe (a: *const c_void) -> Result<Image<'a>, Error>);
function!(Image::parse: ['a] (a: &'a [u8]) -> Result<Image<'a>, Error>);
function!(Image::select: ['a] (a: &Image<'a>, b: u32) -> Result<Ptx<'a>, Error>);
fields!(['a] Ptx<'a> {} ..);
function!(Ptx::into_owned: [] (a: Ptx<'_>) -> Ptx<'static>);
function!(Ptx::stored: ['this] (a: &'this Ptx<'_>) -> impl Iterator<Item = &'this [u8]>);
function!(Ptx::text: [] (a: &Ptx<'_>) -> Result<String, Error>);
function!(images: [] (a: &[u8]) -> Result<Vec<Image<'_>>, Error>);
function!(is_binary: [] (a: &[u8]) -> bool);
constants!(&'static str: DEVICE_RUNTIME, UNIT_SEPARATOR);
implements!(['a] (Clone + Debug + Eq + PartialEq + Send + Sync + serde::Serialize) for Ptx<'a>);
implements!(['a] (Clone + Debug + Send + Sync) for Image<'a>);
implements!(['de, 'a] (serde::Deserialize<'de>) for Ptx<'a>);
implements!([] (Clone + Debug + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Display) for Error);
};

const _: () = {
use ::hip_runtime_sys::*;
fields!([] HIP_MEMCPY3D { srcXInBytes: usize, srcY: usize, srcZ: usize, srcLOD: usize,
    srcMemoryType: hipMemoryType, srcHost: *const c_void, srcDevice: hipDeviceptr_t,
    srcArray: hipArray_t, srcPitch: usize, srcHeight: usize, dstXInBytes: usize, dstY: usize,
    dstZ: usize, dstLOD: usize, dstMemoryType: hipMemoryType, dstHost: *mut c_void,
    dstDevice: hipDeviceptr_t, dstArray: hipArray_t, dstPitch: usize, dstHeight: usize,
    WidthInBytes: usize, Height: usize, Depth: usize });
fields!([] Hip { hipInit: unsafe extern "C" fn(c_uint) -> hipError_t,
    hipRuntimeGetVersion: unsafe extern "C" fn(*mut c_int) -> hipError_t,
    hipDeviceSynchronize: unsafe extern "C" fn() -> hipError_t,
    hipSetDevice: unsafe extern "C" fn(c_int) -> hipError_t,
    hipGetDevice: unsafe extern "C" fn(*mut c_int) -> hipError_t,
    hipGetDeviceCount: unsafe extern "C" fn(*mut c_int) -> hipError_t,
    hipDeviceGetAttribute: unsafe extern "C" fn(*mut c_int, hipDeviceAttribute_t,
    c_int) -> hipError_t,
    hipGetDevicePropertiesR0600: unsafe extern "C" fn(*mut hipDeviceProp_tR0600,
    c_int) -> hipError_t, hipDeviceGetLimit: unsafe extern "C" fn(*mut usize,
    hipLimit_t) -> hipError_t, hipDeviceSetLimit: unsafe extern "C" fn(hipLimit_t,
    usize) -> hipError_t, hipIpcGetMemHandle: unsafe extern "C" fn(*mut hipIpcMemHandle_t,
    *mut c_void) -> hipError_t, hipIpcOpenMemHandle: unsafe extern "C" fn(*mut *mut c_void,
    hipIpcMemHandle_t, c_uint) -> hipError_t,
    hipIpcCloseMemHandle: unsafe extern "C" fn(*mut c_void) -> hipError_t,
    hipIpcGetEventHandle: unsafe extern "C" fn(*mut hipIpcEventHandle_t, hipEvent_t) -> hipError_t,
    hipIpcOpenEventHandle: unsafe extern "C" fn(*mut hipEvent_t, hipIpcEventHandle_t) -> hipError_t,
    hipGetErrorName: unsafe extern "C" fn(hipError_t) -> *const c_char,
    hipStreamCreateWithPriority: unsafe extern "C" fn(*mut hipStream_t, c_uint,
    c_int) -> hipError_t, hipStreamDestroy: unsafe extern "C" fn(hipStream_t) -> hipError_t,
    hipStreamQuery: unsafe extern "C" fn(hipStream_t) -> hipError_t,
    hipStreamSynchronize: unsafe extern "C" fn(hipStream_t) -> hipError_t,
    hipStreamWaitEvent: unsafe extern "C" fn(hipStream_t, hipEvent_t, c_uint) -> hipError_t,
    hipEventCreateWithFlags: unsafe extern "C" fn(*mut hipEvent_t, c_uint) -> hipError_t,
    hipEventRecord: unsafe extern "C" fn(hipEvent_t, hipStream_t) -> hipError_t,
    hipEventDestroy: unsafe extern "C" fn(hipEvent_t) -> hipError_t,
    hipEventSynchronize: unsafe extern "C" fn(hipEvent_t) -> hipError_t,
    hipEventElapsedTime: unsafe extern "C" fn(*mut f32, hipEvent_t, hipEvent_t) -> hipError_t,
    hipEventQuery: unsafe extern "C" fn(hipEvent_t) -> hipError_t,
    hipMalloc: unsafe extern "C" fn(*mut *mut c_void, usize) -> hipError_t,
    hipHostMalloc: unsafe extern "C" fn(*mut *mut c_void, usize, c_uint) -> hipError_t,
    hipMallocManaged: unsafe extern "C" fn(*mut *mut c_void, usize, c_uint) -> hipError_t,
    hipMemPrefetchAsync: unsafe extern "C" fn(*const c_void, usize, c_int,
    hipStream_t) -> hipError_t, hipMemAdvise: unsafe extern "C" fn(*const c_void, usize,
    hipMemoryAdvise, c_int) -> hipError_t,
    hipHostGetDevicePointer: unsafe extern "C" fn(*mut *mut c_void, *mut c_void,
    c_uint) -> hipError_t, hipHostRegister: unsafe extern "C" fn(*mut c_void, usize,
    c_uint) -> hipError_t, hipHostUnregister: unsafe extern "C" fn(*mut c_void) -> hipError_t,
    hipFree: unsafe extern "C" fn(*mut c_void) -> hipError_t,
    hipHostFree: unsafe extern "C" fn(*mut c_void) -> hipError_t,
    hipMemcpyAsync: unsafe extern "C" fn(*mut c_void, *const c_void, usize, hipMemcpyKind,
    hipStream_t) -> hipError_t, hipMemsetD8Async: unsafe extern "C" fn(hipDeviceptr_t, c_uchar,
    usize, hipStream_t) -> hipError_t, hipMemsetD16Async: unsafe extern "C" fn(hipDeviceptr_t,
    c_ushort, usize, hipStream_t) -> hipError_t,
    hipMemsetD32Async: unsafe extern "C" fn(hipDeviceptr_t, c_int, usize,
    hipStream_t) -> hipError_t, hipMemset2DAsync: unsafe extern "C" fn(*mut c_void, usize, c_int,
    usize, usize, hipStream_t) -> hipError_t, hipMemGetInfo: unsafe extern "C" fn(*mut usize,
    *mut usize) -> hipError_t, hipFreeArray: unsafe extern "C" fn(hipArray_t) -> hipError_t,
    hipMalloc3DArray: unsafe extern "C" fn(*mut hipArray_t, *const hipChannelFormatDesc, hipExtent,
    c_uint) -> hipError_t, hipMemcpy2DAsync: unsafe extern "C" fn(*mut c_void, usize, *const c_void,
    usize, usize, usize, hipMemcpyKind, hipStream_t) -> hipError_t,
    hipDrvMemcpy3DAsync: unsafe extern "C" fn(*const HIP_MEMCPY3D, hipStream_t) -> hipError_t,
    hipMemGetAddressRange: unsafe extern "C" fn(*mut hipDeviceptr_t, *mut usize,
    hipDeviceptr_t) -> hipError_t, hipDeviceCanAccessPeer: unsafe extern "C" fn(*mut c_int, c_int,
    c_int) -> hipError_t, hipDeviceEnablePeerAccess: unsafe extern "C" fn(c_int,
    c_uint) -> hipError_t, hipModuleUnload: unsafe extern "C" fn(hipModule_t) -> hipError_t,
    hipModuleGetFunction: unsafe extern "C" fn(*mut hipFunction_t, hipModule_t,
    *const c_char) -> hipError_t, hipFuncGetAttribute: unsafe extern "C" fn(*mut c_int,
    hipFunction_attribute, hipFunction_t) -> hipError_t,
    hipModuleLoadData: unsafe extern "C" fn(*mut hipModule_t, *const c_void) -> hipError_t,
    hipModuleLaunchKernel: unsafe extern "C" fn(hipFunction_t, c_uint, c_uint, c_uint, c_uint,
    c_uint, c_uint, c_uint, hipStream_t, *mut *mut c_void, *mut *mut c_void) -> hipError_t,
    hipModuleLaunchCooperativeKernel: unsafe extern "C" fn(hipFunction_t, c_uint, c_uint, c_uint,
    c_uint, c_uint, c_uint, c_uint, hipStream_t, *mut *mut c_void) -> hipError_t,
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor: unsafe extern "C" fn(*mut c_int,
    hipFunction_t, c_int, usize) -> hipError_t, hipLaunchHostFunc: unsafe extern "C" fn(hipStream_t,
    hipHostFn_t, *mut c_void) -> hipError_t,
    hipCreateTextureObject: unsafe extern "C" fn(*mut hipTextureObject_t, *const hipResourceDesc,
    *const hipTextureDesc, *const hipResourceViewDesc) -> hipError_t,
    hipDestroyTextureObject: unsafe extern "C" fn(hipTextureObject_t) -> hipError_t,
    hipThreadExchangeStreamCaptureMode: unsafe extern "C" fn(*mut hipStreamCaptureMode) -> hipError_t,
    hipMemAddressFree: unsafe extern "C" fn(*mut c_void, usize) -> hipError_t,
    hipMemAddressReserve: unsafe extern "C" fn(*mut *mut c_void, usize, usize, *mut c_void,
    c_ulonglong) -> hipError_t,
    hipMemCreate: unsafe extern "C" fn(*mut hipMemGenericAllocationHandle_t, usize,
    *const hipMemAllocationProp, c_ulonglong) -> hipError_t,
    hipMemExportToShareableHandle: unsafe extern "C" fn(*mut c_void,
    hipMemGenericAllocationHandle_t, hipMemAllocationHandleType, c_ulonglong) -> hipError_t,
    hipMemImportFromShareableHandle: unsafe extern "C" fn(*mut hipMemGenericAllocationHandle_t,
    *mut c_void, hipMemAllocationHandleType) -> hipError_t,
    hipMemMap: unsafe extern "C" fn(*mut c_void, usize, usize, hipMemGenericAllocationHandle_t,
    c_ulonglong) -> hipError_t,
    hipMemRelease: unsafe extern "C" fn(hipMemGenericAllocationHandle_t) -> hipError_t,
    hipMemSetAccess: unsafe extern "C" fn(*mut c_void, usize, *const hipMemAccessDesc,
    usize) -> hipError_t, hipMemUnmap: unsafe extern "C" fn(*mut c_void, usize) -> hipError_t } ..);
function!(Hip::new::<P>: [P: AsRef<std::ffi::OsStr>] unsafe (a: P) -> Result<Hip,
    libloading::Error>);
function!(Hip::from_library::<L>: [L: Into<libloading::Library>] unsafe (a: L) -> Result<Hip,
    libloading::Error>);
function!(Hip::hipInit: [] unsafe (a: &Hip, b: c_uint) -> hipError_t);
function!(Hip::hipRuntimeGetVersion: [] unsafe (a: &Hip, b: *mut c_int) -> hipError_t);
function!(Hip::hipDeviceSynchronize: [] unsafe (a: &Hip) -> hipError_t);
function!(Hip::hipSetDevice: [] unsafe (a: &Hip, b: c_int) -> hipError_t);
function!(Hip::hipGetDevice: [] unsafe (a: &Hip, b: *mut c_int) -> hipError_t);
function!(Hip::hipGetDeviceCount: [] unsafe (a: &Hip, b: *mut c_int) -> hipError_t);
function!(Hip::hipDeviceGetAttribute: [] unsafe (a: &Hip, b: *mut c_int, c: hipDeviceAttribute_t,
    d: c_int) -> hipError_t);
function!(Hip::hipGetDevicePropertiesR0600: [] unsafe (a: &Hip, b: *mut hipDeviceProp_tR0600,
    c: c_int) -> hipError_t);
function!(Hip::hipDeviceGetLimit: [] unsafe (a: &Hip, b: *mut usize, c: hipLimit_t) -> hipError_t);
function!(Hip::hipDeviceSetLimit: [] unsafe (a: &Hip, b: hipLimit_t, c: usize) -> hipError_t);
function!(Hip::hipIpcGetMemHandle: [] unsafe (a: &Hip, b: *mut hipIpcMemHandle_t,
    c: *mut c_void) -> hipError_t);
function!(Hip::hipIpcOpenMemHandle: [] unsafe (a: &Hip, b: *mut *mut c_void, c: hipIpcMemHandle_t,
    d: c_uint) -> hipError_t);
function!(Hip::hipIpcCloseMemHandle: [] unsafe (a: &Hip, b: *mut c_void) -> hipError_t);
function!(Hip::hipIpcGetEventHandle: [] unsafe (a: &Hip, b: *mut hipIpcEventHandle_t,
    c: hipEvent_t) -> hipError_t);
function!(Hip::hipIpcOpenEventHandle: [] unsafe (a: &Hip, b: *mut hipEvent_t,
    c: hipIpcEventHandle_t) -> hipError_t);
function!(Hip::hipGetErrorName: [] unsafe (a: &Hip, b: hipError_t) -> *const c_char);
function!(Hip::hipStreamCreateWithPriority: [] unsafe (a: &Hip, b: *mut hipStream_t, c: c_uint,
    d: c_int) -> hipError_t);
function!(Hip::hipStreamDestroy: [] unsafe (a: &Hip, b: hipStream_t) -> hipError_t);
function!(Hip::hipStreamQuery: [] unsafe (a: &Hip, b: hipStream_t) -> hipError_t);
function!(Hip::hipStreamSynchronize: [] unsafe (a: &Hip, b: hipStream_t) -> hipError_t);
function!(Hip::hipStreamWaitEvent: [] unsafe (a: &Hip, b: hipStream_t, c: hipEvent_t,
    d: c_uint) -> hipError_t);
function!(Hip::hipEventCreateWithFlags: [] unsafe (a: &Hip, b: *mut hipEvent_t,
    c: c_uint) -> hipError_t);
function!(Hip::hipEventRecord: [] unsafe (a: &Hip, b: hipEvent_t, c: hipStream_t) -> hipError_t);
function!(Hip::hipEventDestroy: [] unsafe (a: &Hip, b: hipEvent_t) -> hipError_t);
function!(Hip::hipEventSynchronize: [] unsafe (a: &Hip, b: hipEvent_t) -> hipError_t);
function!(Hip::hipEventElapsedTime: [] unsafe (a: &Hip, b: *mut f32, c: hipEvent_t,
    d: hipEvent_t) -> hipError_t);
function!(Hip::hipEventQuery: [] unsafe (a: &Hip, b: hipEvent_t) -> hipError_t);
function!(Hip::hipMalloc: [] unsafe (a: &Hip, b: *mut *mut c_void, c: usize) -> hipError_t);
function!(Hip::hipHostMalloc: [] unsafe (a: &Hip, b: *mut *mut c_void, c: usize,
    d: c_uint) -> hipError_t);
function!(Hip::hipMallocManaged: [] unsafe (a: &Hip, b: *mut *mut c_void, c: usize,
    d: c_uint) -> hipError_t);
function!(Hip::hipMemPrefetchAsync: [] unsafe (a: &Hip, b: *const c_void, c: usize, d: c_int,
    e: hipStream_t) -> hipError_t);
function!(Hip::hipMemAdvise: [] unsafe (a: &Hip, b: *const c_void, c: usize, d: hipMemoryAdvise,
    e: c_int) -> hipError_t);
function!(Hip::hipHostGetDevicePointer: [] unsafe (a: &Hip, b: *mut *mut c_void, c: *mut c_void,
    d: c_uint) -> hipError_t);
function!(Hip::hipHostRegister: [] unsafe (a: &Hip, b: *mut c_void, c: usize,
    d: c_uint) -> hipError_t);
function!(Hip::hipHostUnregister: [] unsafe (a: &Hip, b: *mut c_void) -> hipError_t);
function!(Hip::hipFree: [] unsafe (a: &Hip, b: *mut c_void) -> hipError_t);
function!(Hip::hipHostFree: [] unsafe (a: &Hip, b: *mut c_void) -> hipError_t);
function!(Hip::hipMemcpyAsync: [] unsafe (a: &Hip, b: *mut c_void, c: *const c_void, d: usize,
    e: hipMemcpyKind, f: hipStream_t) -> hipError_t);
function!(Hip::hipMemsetD8Async: [] unsafe (a: &Hip, b: hipDeviceptr_t, c: c_uchar, d: usize,
    e: hipStream_t) -> hipError_t);
function!(Hip::hipMemsetD16Async: [] unsafe (a: &Hip, b: hipDeviceptr_t, c: c_ushort, d: usize,
    e: hipStream_t) -> hipError_t);
function!(Hip::hipMemsetD32Async: [] unsafe (a: &Hip, b: hipDeviceptr_t, c: c_int, d: usize,
    e: hipStream_t) -> hipError_t);
function!(Hip::hipMemset2DAsync: [] unsafe (a: &Hip, b: *mut c_void, c: usize, d: c_int, e: usize,
    f: usize, g: hipStream_t) -> hipError_t);
function!(Hip::hipMemGetInfo: [] unsafe (a: &Hip, b: *mut usize, c: *mut usize) -> hipError_t);
function!(Hip::hipFreeArray: [] unsafe (a: &Hip, b: hipArray_t) -> hipError_t);
function!(Hip::hipMalloc3DArray: [] unsafe (a: &Hip, b: *mut hipArray_t,
    c: *const hipChannelFormatDesc, d: hipExtent, e: c_uint) -> hipError_t);
function!(Hip::hipMemcpy2DAsync: [] unsafe (a: &Hip, b: *mut c_void, c: usize, d: *const c_void,
    e: usize, f: usize, g: usize, h: hipMemcpyKind, i: hipStream_t) -> hipError_t);
function!(Hip::hipDrvMemcpy3DAsync: [] unsafe (a: &Hip, b: *const HIP_MEMCPY3D,
    c: hipStream_t) -> hipError_t);
function!(Hip::hipMemGetAddressRange: [] unsafe (a: &Hip, b: *mut hipDeviceptr_t, c: *mut usize,
    d: hipDeviceptr_t) -> hipError_t);
function!(Hip::hipDeviceCanAccessPeer: [] unsafe (a: &Hip, b: *mut c_int, c: c_int,
    d: c_int) -> hipError_t);
function!(Hip::hipDeviceEnablePeerAccess: [] unsafe (a: &Hip, b: c_int, c: c_uint) -> hipError_t);
function!(Hip::hipModuleUnload: [] unsafe (a: &Hip, b: hipModule_t) -> hipError_t);
function!(Hip::hipModuleGetFunction: [] unsafe (a: &Hip, b: *mut hipFunction_t, c: hipModule_t,
    d: *const c_char) -> hipError_t);
function!(Hip::hipFuncGetAttribute: [] unsafe (a: &Hip, b: *mut c_int, c: hipFunction_attribute,
    d: hipFunction_t) -> hipError_t);
function!(Hip::hipModuleLoadData: [] unsafe (a: &Hip, b: *mut hipModule_t,
    c: *const c_void) -> hipError_t);
function!(Hip::hipModuleLaunchKernel: [] unsafe (a: &Hip, b: hipFunction_t, c: c_uint, d: c_uint,
    e: c_uint, f: c_uint, g: c_uint, h: c_uint, i: c_uint, j: hipStream_t, k: *mut *mut c_void,
    l: *mut *mut c_void) -> hipError_t);
function!(Hip::hipModuleLaunchCooperativeKernel: [] unsafe (a: &Hip, b: hipFunction_t, c: c_uint,
    d: c_uint, e: c_uint, f: c_uint, g: c_uint, h: c_uint, i: c_uint, j: hipStream_t,
    k: *mut *mut c_void) -> hipError_t);
function!(Hip::hipModuleOccupancyMaxActiveBlocksPerMultiprocessor: [] unsafe (a: &Hip,
    b: *mut c_int, c: hipFunction_t, d: c_int, e: usize) -> hipError_t);
function!(Hip::hipLaunchHostFunc: [] unsafe (a: &Hip, b: hipStream_t, c: hipHostFn_t,
    d: *mut c_void) -> hipError_t);
function!(Hip::hipCreateTextureObject: [] unsafe (a: &Hip, b: *mut hipTextureObject_t,
    c: *const hipResourceDesc, d: *const hipTextureDesc,
    e: *const hipResourceViewDesc) -> hipError_t);
function!(Hip::hipDestroyTextureObject: [] unsafe (a: &Hip, b: hipTextureObject_t) -> hipError_t);
function!(Hip::hipThreadExchangeStreamCaptureMode: [] unsafe (a: &Hip,
    b: *mut hipStreamCaptureMode) -> hipError_t);
function!(Hip::hipMemAddressFree: [] unsafe (a: &Hip, b: *mut c_void, c: usize) -> hipError_t);
function!(Hip::hipMemAddressReserve: [] unsafe (a: &Hip, b: *mut *mut c_void, c: usize, d: usize,
    e: *mut c_void, f: c_ulonglong) -> hipError_t);
function!(Hip::hipMemCreate: [] unsafe (a: &Hip, b: *mut hipMemGenericAllocationHandle_t, c: usize,
    d: *const hipMemAllocationProp, e: c_ulonglong) -> hipError_t);
function!(Hip::hipMemExportToShareableHandle: [] unsafe (a: &Hip, b: *mut c_void,
    c: hipMemGenericAllocationHandle_t, d: hipMemAllocationHandleType,
    e: c_ulonglong) -> hipError_t);
function!(Hip::hipMemImportFromShareableHandle: [] unsafe (a: &Hip,
    b: *mut hipMemGenericAllocationHandle_t, c: *mut c_void,
    d: hipMemAllocationHandleType) -> hipError_t);
function!(Hip::hipMemMap: [] unsafe (a: &Hip, b: *mut c_void, c: usize, d: usize,
    e: hipMemGenericAllocationHandle_t, f: c_ulonglong) -> hipError_t);
function!(Hip::hipMemRelease: [] unsafe (a: &Hip,
    b: hipMemGenericAllocationHandle_t) -> hipError_t);
function!(Hip::hipMemSetAccess: [] unsafe (a: &Hip, b: *mut c_void, c: usize,
    d: *const hipMemAccessDesc, e: usize) -> hipError_t);
function!(Hip::hipMemUnmap: [] unsafe (a: &Hip, b: *mut c_void, c: usize) -> hipError_t);
fields!([Storage] __BindgenBitfieldUnit<Storage> {} ..);
function!(__BindgenBitfieldUnit::new: [Storage] const (a: Storage) -> __BindgenBitfieldUnit<Storage>);
function!(__BindgenBitfieldUnit::get_bit: [Storage: AsRef<[u8]> + AsMut<[u8]>] (a: &__BindgenBitfieldUnit<Storage>,
    b: usize) -> bool);
function!(__BindgenBitfieldUnit::raw_get_bit: [Storage: AsRef<[u8]> + AsMut<[u8]>] unsafe (a: *const __BindgenBitfieldUnit<Storage>,
    b: usize) -> bool);
function!(__BindgenBitfieldUnit::set_bit: [Storage: AsRef<[u8]> + AsMut<[u8]>] (a: &mut __BindgenBitfieldUnit<Storage>,
    b: usize, c: bool));
function!(__BindgenBitfieldUnit::raw_set_bit: [Storage: AsRef<[u8]> + AsMut<[u8]>] unsafe (a: *mut __BindgenBitfieldUnit<Storage>,
    b: usize, c: bool));
function!(__BindgenBitfieldUnit::get: [Storage: AsRef<[u8]> + AsMut<[u8]>] (a: &__BindgenBitfieldUnit<Storage>,
    b: usize, c: u8) -> u64);
function!(__BindgenBitfieldUnit::raw_get: [Storage: AsRef<[u8]> + AsMut<[u8]>] unsafe (a: *const __BindgenBitfieldUnit<Storage>,
    b: usize, c: u8) -> u64);
function!(__BindgenBitfieldUnit::set: [Storage: AsRef<[u8]> + AsMut<[u8]>] (a: &mut __BindgenBitfieldUnit<Storage>,
    b: usize, c: u8, d: u64));
function!(__BindgenBitfieldUnit::raw_set: [Storage: AsRef<[u8]> + AsMut<[u8]>] unsafe (a: *mut __BindgenBitfieldUnit<Storage>,
    b: usize, c: u8, d: u64));
function!(__BindgenBitfieldUnit::get_const::<BIT_OFFSET, BIT_WIDTH>: [const N: usize,
    const BIT_OFFSET: usize, const BIT_WIDTH: u8] const (a: &__BindgenBitfieldUnit<[u8;
    N]>) -> u64);
function!(__BindgenBitfieldUnit::set_const::<BIT_OFFSET, BIT_WIDTH>: [const N: usize,
    const BIT_OFFSET: usize, const BIT_WIDTH: u8] (a: &mut __BindgenBitfieldUnit<[u8; N]>, b: u64));
function!(__BindgenBitfieldUnit::raw_get_const::<BIT_OFFSET, BIT_WIDTH>: [const N: usize,
    const BIT_OFFSET: usize, const BIT_WIDTH: u8] const unsafe (a: *const __BindgenBitfieldUnit<[u8;
    N]>) -> u64);
function!(__BindgenBitfieldUnit::raw_set_const::<BIT_OFFSET, BIT_WIDTH>: [const N: usize,
    const BIT_OFFSET: usize, const BIT_WIDTH: u8] unsafe (a: *mut __BindgenBitfieldUnit<[u8; N]>,
    b: u64));
fields!([] __hip_texture {} ..);
fields!([] hipArray {} ..);
fields!([] hipArray_Format { 0: c_uint });
alias!([] hipArray_t = *mut hipArray);
fields!([] hipChannelFormatDesc { x: c_int, y: c_int, z: c_int, w: c_int,
    f: hipChannelFormatKind });
fields!([] hipChannelFormatKind { 0: c_uint });
fields!([] hipDeviceArch_t { _bindgen_align: [u32; 0], _bitfield_1: __BindgenBitfieldUnit<[u8; 3]>,
    __bindgen_padding_0: u8 });
function!(hipDeviceArch_t::hasGlobalInt32Atomics: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalInt32Atomics: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasGlobalInt32Atomics_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalInt32Atomics_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasGlobalFloatAtomicExch: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalFloatAtomicExch: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasGlobalFloatAtomicExch_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalFloatAtomicExch_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasSharedInt32Atomics: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedInt32Atomics: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasSharedInt32Atomics_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedInt32Atomics_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasSharedFloatAtomicExch: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedFloatAtomicExch: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasSharedFloatAtomicExch_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedFloatAtomicExch_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasFloatAtomicAdd: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasFloatAtomicAdd: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasFloatAtomicAdd_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasFloatAtomicAdd_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasGlobalInt64Atomics: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalInt64Atomics: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasGlobalInt64Atomics_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasGlobalInt64Atomics_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasSharedInt64Atomics: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedInt64Atomics: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasSharedInt64Atomics_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSharedInt64Atomics_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasDoubles: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasDoubles: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasDoubles_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasDoubles_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpVote: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpVote: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpVote_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpVote_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpBallot: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpBallot: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpBallot_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpBallot_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpShuffle: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpShuffle: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasWarpShuffle_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasWarpShuffle_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasFunnelShift: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasFunnelShift: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasFunnelShift_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasFunnelShift_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasThreadFenceSystem: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasThreadFenceSystem: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasThreadFenceSystem_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasThreadFenceSystem_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasSyncThreadsExt: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSyncThreadsExt: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasSyncThreadsExt_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSyncThreadsExt_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::hasSurfaceFuncs: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSurfaceFuncs: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasSurfaceFuncs_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasSurfaceFuncs_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::has3dGrid: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_has3dGrid: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::has3dGrid_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_has3dGrid_raw: [] unsafe (a: *mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasDynamicParallelism: [] (a: &hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasDynamicParallelism: [] (a: &mut hipDeviceArch_t, b: c_uint));
function!(hipDeviceArch_t::hasDynamicParallelism_raw: [] unsafe (a: *const hipDeviceArch_t) -> c_uint);
function!(hipDeviceArch_t::set_hasDynamicParallelism_raw: [] unsafe (a: *mut hipDeviceArch_t,
    b: c_uint));
function!(hipDeviceArch_t::new_bitfield_1: [] (a: c_uint, b: c_uint, c: c_uint, d: c_uint,
    e: c_uint, f: c_uint, g: c_uint, h: c_uint, i: c_uint, j: c_uint, k: c_uint, l: c_uint,
    m: c_uint, n: c_uint, o: c_uint, p: c_uint, q: c_uint) -> __BindgenBitfieldUnit<[u8; 3]>);
fields!([] hipDeviceAttribute_t { 0: c_uint });
fields!([] hipDeviceProp_tR0600 { name: [c_char; 256], uuid: hipUUID, luid: [c_char; 8],
    luidDeviceNodeMask: c_uint, totalGlobalMem: usize, sharedMemPerBlock: usize,
    regsPerBlock: c_int, warpSize: c_int, memPitch: usize, maxThreadsPerBlock: c_int,
    maxThreadsDim: [c_int; 3], maxGridSize: [c_int; 3], clockRate: c_int, totalConstMem: usize,
    major: c_int, minor: c_int, textureAlignment: usize, texturePitchAlignment: usize,
    deviceOverlap: c_int, multiProcessorCount: c_int, kernelExecTimeoutEnabled: c_int,
    integrated: c_int, canMapHostMemory: c_int, computeMode: c_int, maxTexture1D: c_int,
    maxTexture1DMipmap: c_int, maxTexture1DLinear: c_int, maxTexture2D: [c_int; 2],
    maxTexture2DMipmap: [c_int; 2], maxTexture2DLinear: [c_int; 3], maxTexture2DGather: [c_int; 2],
    maxTexture3D: [c_int; 3], maxTexture3DAlt: [c_int; 3], maxTextureCubemap: c_int,
    maxTexture1DLayered: [c_int; 2], maxTexture2DLayered: [c_int; 3],
    maxTextureCubemapLayered: [c_int; 2], maxSurface1D: c_int, maxSurface2D: [c_int; 2],
    maxSurface3D: [c_int; 3], maxSurface1DLayered: [c_int; 2], maxSurface2DLayered: [c_int; 3],
    maxSurfaceCubemap: c_int, maxSurfaceCubemapLayered: [c_int; 2], surfaceAlignment: usize,
    concurrentKernels: c_int, ECCEnabled: c_int, pciBusID: c_int, pciDeviceID: c_int,
    pciDomainID: c_int, tccDriver: c_int, asyncEngineCount: c_int, unifiedAddressing: c_int,
    memoryClockRate: c_int, memoryBusWidth: c_int, l2CacheSize: c_int,
    persistingL2CacheMaxSize: c_int, maxThreadsPerMultiProcessor: c_int,
    streamPrioritiesSupported: c_int, globalL1CacheSupported: c_int, localL1CacheSupported: c_int,
    sharedMemPerMultiprocessor: usize, regsPerMultiprocessor: c_int, managedMemory: c_int,
    isMultiGpuBoard: c_int, multiGpuBoardGroupID: c_int, hostNativeAtomicSupported: c_int,
    singleToDoublePrecisionPerfRatio: c_int, pageableMemoryAccess: c_int,
    concurrentManagedAccess: c_int, computePreemptionSupported: c_int,
    canUseHostPointerForRegisteredMem: c_int, cooperativeLaunch: c_int,
    cooperativeMultiDeviceLaunch: c_int, sharedMemPerBlockOptin: usize,
    pageableMemoryAccessUsesHostPageTables: c_int, directManagedMemAccessFromHost: c_int,
    maxBlocksPerMultiProcessor: c_int, accessPolicyMaxWindowSize: c_int,
    reservedSharedMemPerBlock: usize, hostRegisterSupported: c_int, sparseHipArraySupported: c_int,
    hostRegisterReadOnlySupported: c_int, timelineSemaphoreInteropSupported: c_int,
    memoryPoolsSupported: c_int, gpuDirectRDMASupported: c_int,
    gpuDirectRDMAFlushWritesOptions: c_uint, gpuDirectRDMAWritesOrdering: c_int,
    memoryPoolSupportedHandleTypes: c_uint, deferredMappingHipArraySupported: c_int,
    ipcEventSupported: c_int, clusterLaunch: c_int, unifiedFunctionPointers: c_int,
    reserved: [c_int; 63], hipReserved: [c_int; 32], gcnArchName: [c_char; 256],
    maxSharedMemoryPerMultiProcessor: usize, clockInstructionRate: c_int, arch: hipDeviceArch_t,
    hdpMemFlushCntl: *mut c_uint, hdpRegFlushCntl: *mut c_uint,
    cooperativeMultiDeviceUnmatchedFunc: c_int, cooperativeMultiDeviceUnmatchedGridDim: c_int,
    cooperativeMultiDeviceUnmatchedBlockDim: c_int, cooperativeMultiDeviceUnmatchedSharedMem: c_int,
    isLargeBar: c_int, asicRevision: c_int });
alias!([] hipDeviceptr_t = *mut c_void);
fields!([] hipError_t { 0: c_uint });
alias!([] hipEvent_t = *mut ihipEvent_t);
fields!([] hipExtent { width: usize, height: usize, depth: usize });
fields!([] hipFunction_attribute { 0: c_uint });
alias!([] hipFunction_t = *mut ihipModuleSymbol_t);
alias!([] hipHostFn_t = Option<unsafe extern "C" fn(*mut c_void)>);
fields!([] hipIpcEventHandle_st { reserved: [c_char; 64] });
alias!([] hipIpcEventHandle_t = hipIpcEventHandle_st);
fields!([] hipIpcMemHandle_st { reserved: [c_char; 64] });
alias!([] hipIpcMemHandle_t = hipIpcMemHandle_st);
fields!([] hipLimit_t { 0: c_uint });
fields!([] hipMemAccessDesc { location: hipMemLocation, flags: hipMemAccessFlags });
fields!([] hipMemAccessFlags { 0: c_uint });
fields!([] hipMemAllocationHandleType { 0: c_uint });
fields!([] hipMemAllocationProp { type_: hipMemAllocationType,
    __bindgen_anon_1: hipMemAllocationProp__bindgen_ty_1, location: hipMemLocation,
    win32HandleMetaData: *mut c_void, allocFlags: hipMemAllocationProp__bindgen_ty_2 });
fields!([] hipMemAllocationProp__bindgen_ty_1 { requestedHandleType: hipMemAllocationHandleType,
    requestedHandleTypes: hipMemAllocationHandleType } ..);
fields!([] hipMemAllocationProp__bindgen_ty_2 { compressionType: c_uchar,
    gpuDirectRDMACapable: c_uchar, usage: c_ushort });
fields!([] hipMemAllocationType { 0: c_uint });
alias!([] hipMemGenericAllocationHandle_t = *mut ihipMemGenericAllocationHandle);
fields!([] hipMemLocation { type_: hipMemLocationType, id: c_int });
fields!([] hipMemLocationType { 0: c_uint });
fields!([] hipMemcpyKind { 0: c_uint });
fields!([] hipMemoryAdvise { 0: c_uint });
fields!([] hipMemoryType { 0: c_uint });
fields!([] hipMipmappedArray { data: *mut c_void, desc: hipChannelFormatDesc, type_: c_uint,
    width: c_uint, height: c_uint, depth: c_uint, min_mipmap_level: c_uint,
    max_mipmap_level: c_uint, flags: c_uint, format: hipArray_Format, num_channels: c_uint });
alias!([] hipMipmappedArray_t = *mut hipMipmappedArray);
alias!([] hipModule_t = *mut ihipModule_t);
fields!([] hipResourceDesc { resType: hipResourceType, res: hipResourceDesc__bindgen_ty_1 });
fields!([] hipResourceDesc__bindgen_ty_1 { array: hipResourceDesc__bindgen_ty_1__bindgen_ty_1,
    mipmap: hipResourceDesc__bindgen_ty_1__bindgen_ty_2,
    linear: hipResourceDesc__bindgen_ty_1__bindgen_ty_3,
    pitch2D: hipResourceDesc__bindgen_ty_1__bindgen_ty_4 } ..);
fields!([] hipResourceDesc__bindgen_ty_1__bindgen_ty_1 { array: hipArray_t });
fields!([] hipResourceDesc__bindgen_ty_1__bindgen_ty_2 { mipmap: hipMipmappedArray_t });
fields!([] hipResourceDesc__bindgen_ty_1__bindgen_ty_3 { devPtr: *mut c_void,
    desc: hipChannelFormatDesc, sizeInBytes: usize });
fields!([] hipResourceDesc__bindgen_ty_1__bindgen_ty_4 { devPtr: *mut c_void,
    desc: hipChannelFormatDesc, width: usize, height: usize, pitchInBytes: usize });
fields!([] hipResourceType { 0: c_uint });
fields!([] hipResourceViewDesc { format: hipResourceViewFormat, width: usize, height: usize,
    depth: usize, firstMipmapLevel: c_uint, lastMipmapLevel: c_uint, firstLayer: c_uint,
    lastLayer: c_uint });
fields!([] hipResourceViewFormat { 0: c_uint });
fields!([] hipStreamCaptureMode { 0: c_uint });
alias!([] hipStream_t = *mut ihipStream_t);
fields!([] hipTextureAddressMode { 0: c_uint });
fields!([] hipTextureDesc { addressMode: [hipTextureAddressMode; 3],
    filterMode: hipTextureFilterMode, readMode: hipTextureReadMode, sRGB: c_int, borderColor: [f32;
    4], normalizedCoords: c_int, maxAnisotropy: c_uint, mipmapFilterMode: hipTextureFilterMode,
    mipmapLevelBias: f32, minMipmapLevelClamp: f32, maxMipmapLevelClamp: f32 });
fields!([] hipTextureFilterMode { 0: c_uint });
alias!([] hipTextureObject_t = *mut __hip_texture);
fields!([] hipTextureReadMode { 0: c_uint });
alias!([] hipUUID = hipUUID_t);
fields!([] hipUUID_t { bytes: [c_char; 16] });
fields!([] ihipEvent_t {} ..);
fields!([] ihipMemGenericAllocationHandle {} ..);
fields!([] ihipModuleSymbol_t {} ..);
fields!([] ihipModule_t {} ..);
fields!([] ihipStream_t {} ..);
constants!(hipArray_Format: HIP_AD_FORMAT_FLOAT, HIP_AD_FORMAT_HALF, HIP_AD_FORMAT_SIGNED_INT16,
    HIP_AD_FORMAT_SIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT8, HIP_AD_FORMAT_UNSIGNED_INT16,
    HIP_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_UNSIGNED_INT8);
constants!(hipChannelFormatKind: hipChannelFormatKindFloat, hipChannelFormatKindNone,
    hipChannelFormatKindSigned, hipChannelFormatKindUnsigned);
constants!(hipDeviceAttribute_t: hipDeviceAttributeAccessPolicyMaxWindowSize,
    hipDeviceAttributeAmdSpecificBegin, hipDeviceAttributeAmdSpecificEnd,
    hipDeviceAttributeAsicRevision, hipDeviceAttributeAsyncEngineCount,
    hipDeviceAttributeCanMapHostMemory, hipDeviceAttributeCanUseHostPointerForRegisteredMem,
    hipDeviceAttributeCanUseStreamWaitValue, hipDeviceAttributeClockInstructionRate,
    hipDeviceAttributeClockRate, hipDeviceAttributeComputeCapabilityMajor,
    hipDeviceAttributeComputeCapabilityMinor, hipDeviceAttributeComputeMode,
    hipDeviceAttributeComputePreemptionSupported, hipDeviceAttributeConcurrentKernels,
    hipDeviceAttributeConcurrentManagedAccess, hipDeviceAttributeCooperativeLaunch,
    hipDeviceAttributeCooperativeMultiDeviceLaunch,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedFunc,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem,
    hipDeviceAttributeCudaCompatibleBegin, hipDeviceAttributeCudaCompatibleEnd,
    hipDeviceAttributeDeviceOverlap, hipDeviceAttributeDirectManagedMemAccessFromHost,
    hipDeviceAttributeEccEnabled, hipDeviceAttributeFineGrainSupport,
    hipDeviceAttributeGlobalL1CacheSupported, hipDeviceAttributeHdpMemFlushCntl,
    hipDeviceAttributeHdpRegFlushCntl, hipDeviceAttributeHostNativeAtomicSupported,
    hipDeviceAttributeHostRegisterSupported, hipDeviceAttributeImageSupport,
    hipDeviceAttributeIntegrated, hipDeviceAttributeIsLargeBar, hipDeviceAttributeIsMultiGpuBoard,
    hipDeviceAttributeKernelExecTimeout, hipDeviceAttributeL2CacheSize,
    hipDeviceAttributeLocalL1CacheSupported, hipDeviceAttributeLuid,
    hipDeviceAttributeLuidDeviceNodeMask, hipDeviceAttributeManagedMemory,
    hipDeviceAttributeMaxAvailableVgprsPerThread, hipDeviceAttributeMaxBlockDimX,
    hipDeviceAttributeMaxBlockDimY, hipDeviceAttributeMaxBlockDimZ,
    hipDeviceAttributeMaxBlocksPerMultiProcessor, hipDeviceAttributeMaxGridDimX,
    hipDeviceAttributeMaxGridDimY, hipDeviceAttributeMaxGridDimZ, hipDeviceAttributeMaxPitch,
    hipDeviceAttributeMaxRegistersPerBlock, hipDeviceAttributeMaxRegistersPerMultiprocessor,
    hipDeviceAttributeMaxSharedMemoryPerBlock, hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
    hipDeviceAttributeMaxSurface1D, hipDeviceAttributeMaxSurface1DLayered,
    hipDeviceAttributeMaxSurface2D, hipDeviceAttributeMaxSurface2DLayered,
    hipDeviceAttributeMaxSurface3D, hipDeviceAttributeMaxSurfaceCubemap,
    hipDeviceAttributeMaxSurfaceCubemapLayered, hipDeviceAttributeMaxTexture1DLayered,
    hipDeviceAttributeMaxTexture1DLinear, hipDeviceAttributeMaxTexture1DMipmap,
    hipDeviceAttributeMaxTexture1DWidth, hipDeviceAttributeMaxTexture2DGather,
    hipDeviceAttributeMaxTexture2DHeight, hipDeviceAttributeMaxTexture2DLayered,
    hipDeviceAttributeMaxTexture2DLinear, hipDeviceAttributeMaxTexture2DMipmap,
    hipDeviceAttributeMaxTexture2DWidth, hipDeviceAttributeMaxTexture3DAlt,
    hipDeviceAttributeMaxTexture3DDepth, hipDeviceAttributeMaxTexture3DHeight,
    hipDeviceAttributeMaxTexture3DWidth, hipDeviceAttributeMaxTextureCubemap,
    hipDeviceAttributeMaxTextureCubemapLayered, hipDeviceAttributeMaxThreadsDim,
    hipDeviceAttributeMaxThreadsPerBlock, hipDeviceAttributeMaxThreadsPerMultiProcessor,
    hipDeviceAttributeMemoryBusWidth, hipDeviceAttributeMemoryClockRate,
    hipDeviceAttributeMemoryPoolSupportedHandleTypes, hipDeviceAttributeMemoryPoolsSupported,
    hipDeviceAttributeMultiGpuBoardGroupID, hipDeviceAttributeMultiprocessorCount,
    hipDeviceAttributeNumberOfXccs, hipDeviceAttributePageableMemoryAccess,
    hipDeviceAttributePageableMemoryAccessUsesHostPageTables, hipDeviceAttributePciBusId,
    hipDeviceAttributePciChipId, hipDeviceAttributePciDeviceId, hipDeviceAttributePciDomainID,
    hipDeviceAttributePciDomainId, hipDeviceAttributePersistingL2CacheMaxSize,
    hipDeviceAttributePhysicalMultiProcessorCount, hipDeviceAttributeReservedSharedMemPerBlock,
    hipDeviceAttributeSharedMemPerBlockOptin, hipDeviceAttributeSharedMemPerMultiprocessor,
    hipDeviceAttributeSingleToDoublePrecisionPerfRatio, hipDeviceAttributeStreamPrioritiesSupported,
    hipDeviceAttributeSurfaceAlignment, hipDeviceAttributeTccDriver,
    hipDeviceAttributeTextureAlignment, hipDeviceAttributeTexturePitchAlignment,
    hipDeviceAttributeTotalConstantMemory, hipDeviceAttributeTotalGlobalMem,
    hipDeviceAttributeUnifiedAddressing, hipDeviceAttributeUnused1, hipDeviceAttributeUnused2,
    hipDeviceAttributeUnused3, hipDeviceAttributeUnused4, hipDeviceAttributeUnused5,
    hipDeviceAttributeVendorSpecificBegin, hipDeviceAttributeVirtualMemoryManagementSupported,
    hipDeviceAttributeWallClockRate, hipDeviceAttributeWarpSize);
constants!(hipError_t: hipErrorAlreadyAcquired, hipErrorAlreadyMapped, hipErrorArrayIsMapped,
    hipErrorAssert, hipErrorCapturedEvent, hipErrorContextAlreadyCurrent,
    hipErrorContextAlreadyInUse, hipErrorContextIsDestroyed, hipErrorCooperativeLaunchTooLarge,
    hipErrorDeinitialized, hipErrorECCNotCorrectable, hipErrorFileNotFound,
    hipErrorGraphExecUpdateFailure, hipErrorHostMemoryAlreadyRegistered,
    hipErrorHostMemoryNotRegistered, hipErrorIllegalAddress, hipErrorIllegalState,
    hipErrorInitializationError, hipErrorInsufficientDriver, hipErrorInvalidChannelDescriptor,
    hipErrorInvalidConfiguration, hipErrorInvalidContext, hipErrorInvalidDevice,
    hipErrorInvalidDeviceFunction, hipErrorInvalidDevicePointer, hipErrorInvalidGraphicsContext,
    hipErrorInvalidHandle, hipErrorInvalidImage, hipErrorInvalidKernelFile,
    hipErrorInvalidMemcpyDirection, hipErrorInvalidPitchValue, hipErrorInvalidResourceHandle,
    hipErrorInvalidSource, hipErrorInvalidSymbol, hipErrorInvalidTexture, hipErrorInvalidValue,
    hipErrorLaunchFailure, hipErrorLaunchOutOfResources, hipErrorLaunchTimeOut,
    hipErrorMapBufferObjectFailed, hipErrorMapFailed, hipErrorMemoryAllocation,
    hipErrorMissingConfiguration, hipErrorNoBinaryForGpu, hipErrorNoDevice, hipErrorNotFound,
    hipErrorNotInitialized, hipErrorNotMapped, hipErrorNotMappedAsArray, hipErrorNotMappedAsPointer,
    hipErrorNotReady, hipErrorNotSupported, hipErrorOperatingSystem, hipErrorOutOfMemory,
    hipErrorPeerAccessAlreadyEnabled, hipErrorPeerAccessNotEnabled, hipErrorPeerAccessUnsupported,
    hipErrorPriorLaunchFailure, hipErrorProfilerAlreadyStarted, hipErrorProfilerAlreadyStopped,
    hipErrorProfilerDisabled, hipErrorProfilerNotInitialized, hipErrorRuntimeMemory,
    hipErrorRuntimeOther, hipErrorSetOnActiveProcess, hipErrorSharedObjectInitFailed,
    hipErrorSharedObjectSymbolNotFound, hipErrorStreamCaptureImplicit,
    hipErrorStreamCaptureInvalidated, hipErrorStreamCaptureIsolation, hipErrorStreamCaptureMerge,
    hipErrorStreamCaptureUnjoined, hipErrorStreamCaptureUnmatched, hipErrorStreamCaptureUnsupported,
    hipErrorStreamCaptureWrongThread, hipErrorTbd, hipErrorUnknown, hipErrorUnmapFailed,
    hipErrorUnsupportedLimit, hipSuccess);
constants!(hipFunction_attribute: HIP_FUNC_ATTRIBUTE_BINARY_VERSION,
    HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA, HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_MAX,
    HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    HIP_FUNC_ATTRIBUTE_NUM_REGS, HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    HIP_FUNC_ATTRIBUTE_PTX_VERSION, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
constants!(hipLimit_t: hipExtLimitScratchCurrent, hipExtLimitScratchMax, hipExtLimitScratchMin,
    hipLimitMallocHeapSize, hipLimitPrintfFifoSize, hipLimitRange, hipLimitStackSize);
constants!(hipMemAccessFlags: hipMemAccessFlagsProtNone, hipMemAccessFlagsProtRead,
    hipMemAccessFlagsProtReadWrite);
constants!(hipMemAllocationHandleType: hipMemHandleTypeNone, hipMemHandleTypePosixFileDescriptor,
    hipMemHandleTypeWin32, hipMemHandleTypeWin32Kmt);
constants!(hipMemAllocationType: hipMemAllocationTypeInvalid, hipMemAllocationTypeMax,
    hipMemAllocationTypePinned, hipMemAllocationTypeUncached);
constants!(hipMemLocationType: hipMemLocationTypeDevice, hipMemLocationTypeHost,
    hipMemLocationTypeHostNuma, hipMemLocationTypeHostNumaCurrent, hipMemLocationTypeInvalid,
    hipMemLocationTypeNone);
constants!(hipMemcpyKind: hipMemcpyDefault, hipMemcpyDeviceToDevice, hipMemcpyDeviceToDeviceNoCU,
    hipMemcpyDeviceToHost, hipMemcpyHostToDevice, hipMemcpyHostToHost);
constants!(hipMemoryAdvise: hipMemAdviseSetAccessedBy, hipMemAdviseSetCoarseGrain,
    hipMemAdviseSetPreferredLocation, hipMemAdviseSetReadMostly, hipMemAdviseUnsetAccessedBy,
    hipMemAdviseUnsetCoarseGrain, hipMemAdviseUnsetPreferredLocation, hipMemAdviseUnsetReadMostly);
constants!(hipMemoryType: hipMemoryTypeArray, hipMemoryTypeDevice, hipMemoryTypeHost,
    hipMemoryTypeManaged, hipMemoryTypeUnified, hipMemoryTypeUnregistered);
constants!(hipResourceType: hipResourceTypeArray, hipResourceTypeLinear,
    hipResourceTypeMipmappedArray, hipResourceTypePitch2D);
constants!(hipResourceViewFormat: hipResViewFormatFloat1, hipResViewFormatFloat2,
    hipResViewFormatFloat4, hipResViewFormatHalf1, hipResViewFormatHalf2, hipResViewFormatHalf4,
    hipResViewFormatNone, hipResViewFormatSignedBlockCompressed4,
    hipResViewFormatSignedBlockCompressed5, hipResViewFormatSignedBlockCompressed6H,
    hipResViewFormatSignedChar1, hipResViewFormatSignedChar2, hipResViewFormatSignedChar4,
    hipResViewFormatSignedInt1, hipResViewFormatSignedInt2, hipResViewFormatSignedInt4,
    hipResViewFormatSignedShort1, hipResViewFormatSignedShort2, hipResViewFormatSignedShort4,
    hipResViewFormatUnsignedBlockCompressed1, hipResViewFormatUnsignedBlockCompressed2,
    hipResViewFormatUnsignedBlockCompressed3, hipResViewFormatUnsignedBlockCompressed4,
    hipResViewFormatUnsignedBlockCompressed5, hipResViewFormatUnsignedBlockCompressed6H,
    hipResViewFormatUnsignedBlockCompressed7, hipResViewFormatUnsignedChar1,
    hipResViewFormatUnsignedChar2, hipResViewFormatUnsignedChar4, hipResViewFormatUnsignedInt1,
    hipResViewFormatUnsignedInt2, hipResViewFormatUnsignedInt4, hipResViewFormatUnsignedShort1,
    hipResViewFormatUnsignedShort2, hipResViewFormatUnsignedShort4);
constants!(hipStreamCaptureMode: hipStreamCaptureModeGlobal, hipStreamCaptureModeRelaxed,
    hipStreamCaptureModeThreadLocal);
constants!(hipTextureAddressMode: hipAddressModeBorder, hipAddressModeClamp, hipAddressModeMirror,
    hipAddressModeWrap);
constants!(hipTextureFilterMode: hipFilterModeLinear, hipFilterModePoint);
constants!(hipTextureReadMode: hipReadModeElementType, hipReadModeNormalizedFloat);
constants!(u32: hipArrayLayered, hipArraySurfaceLoadStore, hipEventBlockingSync,
    hipEventDisableTiming, hipEventInterprocess, hipHostMallocCoherent, hipHostMallocMapped,
    hipHostMallocPortable, hipHostRegisterMapped, hipHostRegisterPortable,
    hipIpcMemLazyEnablePeerAccess, hipMemAttachGlobal, hipStreamDefault, hipStreamNonBlocking);
implements!([Storage: Clone] (Clone) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Copy] (Copy) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Debug] (Debug) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Default] (Default) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Eq] (Eq) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Hash] (Hash) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Ord] (Ord) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: PartialEq] (PartialEq) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: PartialOrd] (PartialOrd) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Send] (Send) for __BindgenBitfieldUnit<Storage>);
implements!([Storage: Sync] (Sync) for __BindgenBitfieldUnit<Storage>);
implements!([] (Clone + Copy + Debug + Default + Send + Sync) for hipChannelFormatDesc,
    hipDeviceArch_t, hipExtent, hipIpcEventHandle_st, hipIpcMemHandle_st, hipMemAccessDesc,
    hipMemAllocationProp__bindgen_ty_2, hipMemLocation, hipResourceViewDesc, hipTextureDesc,
    hipUUID_t);
implements!([] (Clone + Copy + Debug + Default) for HIP_MEMCPY3D, hipDeviceProp_tR0600,
    hipMipmappedArray, hipResourceDesc__bindgen_ty_1__bindgen_ty_1,
    hipResourceDesc__bindgen_ty_1__bindgen_ty_2, hipResourceDesc__bindgen_ty_1__bindgen_ty_3,
    hipResourceDesc__bindgen_ty_1__bindgen_ty_4);
implements!([] (Clone + Copy + Debug + Eq + Hash + PartialEq + Send + Sync) for hipArray_Format,
    hipChannelFormatKind, hipDeviceAttribute_t, hipError_t, hipFunction_attribute, hipLimit_t,
    hipMemAccessFlags, hipMemAllocationHandleType, hipMemAllocationType, hipMemLocationType,
    hipMemcpyKind, hipMemoryAdvise, hipMemoryType, hipResourceType, hipResourceViewFormat,
    hipStreamCaptureMode, hipTextureAddressMode, hipTextureFilterMode, hipTextureReadMode);
implements!([] (Clone + Copy + Default + Send + Sync) for hipMemAllocationProp__bindgen_ty_1);
implements!([] (Clone + Copy + Default) for hipMemAllocationProp, hipResourceDesc,
    hipResourceDesc__bindgen_ty_1);
implements!([] (Debug + Send + Sync) for __hip_texture, hipArray, ihipEvent_t,
    ihipMemGenericAllocationHandle, ihipModuleSymbol_t, ihipModule_t, ihipStream_t);
implements!([] (Send + Sync) for Hip);
};

const _: () = {
use ::hsa_types::*;
alias!([] _bindgen_ty_2 = c_uint);
alias!([] _bindgen_ty_3 = c_uint);
alias!([] amd_queue_properties32_t = u32);
fields!([] amd_queue_s { hsa_queue: hsa_queue_t, caps: u32, reserved1: [u32; 3],
    write_dispatch_id: u64, group_segment_aperture_base_hi: u32,
    private_segment_aperture_base_hi: u32, max_cu_id: u32, max_wave_id: u32,
    max_legacy_doorbell_dispatch_id_plus_1: u64, legacy_doorbell_lock: u32, reserved2: [u32; 9],
    read_dispatch_id: u64, read_dispatch_id_field_base_byte_offset: u32, compute_tmpring_size: u32,
    scratch_resource_descriptor: [u32; 4], scratch_backing_memory_location: u64,
    scratch_backing_memory_byte_size: u64, scratch_wave64_lane_byte_size: u32,
    queue_properties: amd_queue_properties32_t, scratch_last_used_index: u64,
    queue_inactive_signal: hsa_signal_t, reserved4: [u32; 2], alt_scratch_last_used_index: u64,
    alt_scratch_backing_memory_location: u64, alt_scratch_backing_memory_byte_size: u64,
    alt_scratch_dispatch_limit_x: u32, alt_scratch_dispatch_limit_y: u32,
    alt_scratch_dispatch_limit_z: u32, alt_scratch_wave64_lane_byte_size: u32,
    alt_compute_tmpring_size: u32, reserved5: u32 });
alias!([] amd_queue_t = amd_queue_s);
alias!([] amd_signal_kind64_t = i64);
alias!([] amd_signal_kind_t = c_int);
fields!([] amd_signal_s { kind: amd_signal_kind64_t, __bindgen_anon_1: amd_signal_s__bindgen_ty_1,
    event_mailbox_ptr: u64, event_id: u32, reserved1: u32, start_ts: u64, end_ts: u64,
    __bindgen_anon_2: amd_signal_s__bindgen_ty_2, reserved3: [u32; 2] });
fields!([] amd_signal_s__bindgen_ty_1 { value: i64, legacy_hardware_doorbell_ptr: *mut u32,
    hardware_doorbell_ptr: *mut u64 } ..);
fields!([] amd_signal_s__bindgen_ty_2 { queue_ptr: *mut amd_queue_t, reserved2: u64 } ..);
alias!([] amd_signal_t = amd_signal_s);
alias!([] hsa_access_permission_t = c_uint);
alias!([] hsa_agent_info_t = c_uint);
fields!([] hsa_agent_s { handle: u64 });
alias!([] hsa_agent_t = hsa_agent_s);
alias!([] hsa_amd_agent_info_s = c_uint);
alias!([] hsa_amd_agent_info_t = c_uint);
alias!([] hsa_amd_agent_memory_pool_info_t = c_uint);
fields!([] hsa_amd_barrier_value_packet_s { header: hsa_amd_vendor_packet_header_t, reserved0: u32,
    signal: hsa_signal_t, value: hsa_signal_value_t, mask: hsa_signal_value_t,
    cond: hsa_signal_condition32_t, reserved1: u32, reserved2: u64, reserved3: u64,
    completion_signal: hsa_signal_t });
alias!([] hsa_amd_barrier_value_packet_t = hsa_amd_barrier_value_packet_s);
alias!([] hsa_amd_copy_direction_t = c_uint);
alias!([] hsa_amd_link_info_type_t = c_uint);
fields!([] hsa_amd_memory_access_desc_s { permissions: hsa_access_permission_t,
    agent_handle: hsa_agent_t });
alias!([] hsa_amd_memory_access_desc_t = hsa_amd_memory_access_desc_s);
alias!([] hsa_amd_memory_pool_access_t = c_uint);
alias!([] hsa_amd_memory_pool_global_flag_s = c_uint);
alias!([] hsa_amd_memory_pool_global_flag_t = c_uint);
alias!([] hsa_amd_memory_pool_info_t = c_uint);
fields!([] hsa_amd_memory_pool_link_info_s { min_latency: u32, max_latency: u32, min_bandwidth: u32,
    max_bandwidth: u32, atomic_support_32bit: bool, atomic_support_64bit: bool,
    coherent_support: bool, link_type: hsa_amd_link_info_type_t, numa_distance: u32 });
alias!([] hsa_amd_memory_pool_link_info_t = hsa_amd_memory_pool_link_info_s);
fields!([] hsa_amd_memory_pool_s { handle: u64 });
alias!([] hsa_amd_memory_pool_t = hsa_amd_memory_pool_s);
fields!([] hsa_amd_packet_header_s { header: u16, AmdFormat: hsa_amd_packet_type8_t,
    reserved: u8 });
alias!([] hsa_amd_packet_type8_t = u8);
alias!([] hsa_amd_packet_type_t = c_uint);
fields!([] hsa_amd_pointer_info_s { size: u32, type_: hsa_amd_pointer_type_t,
    agentBaseAddress: *mut c_void, hostBaseAddress: *mut c_void, sizeInBytes: usize,
    userData: *mut c_void, agentOwner: hsa_agent_t, global_flags: u32 });
alias!([] hsa_amd_pointer_info_t = hsa_amd_pointer_info_s);
alias!([] hsa_amd_pointer_type_t = c_uint);
alias!([] hsa_amd_sdma_engine_id = c_uint);
alias!([] hsa_amd_sdma_engine_id_t = c_uint);
alias!([] hsa_amd_segment_t = c_uint);
alias!([] hsa_amd_vendor_packet_header_t = hsa_amd_packet_header_s);
fields!([] hsa_amd_vmem_alloc_handle_s { handle: u64 });
alias!([] hsa_amd_vmem_alloc_handle_t = hsa_amd_vmem_alloc_handle_s);
fields!([] hsa_barrier_and_packet_s { header: u16, reserved0: u16, reserved1: u32,
    dep_signal: [hsa_signal_t; 5], reserved2: u64, completion_signal: hsa_signal_t });
alias!([] hsa_barrier_and_packet_t = hsa_barrier_and_packet_s);
fields!([] hsa_code_object_reader_s { handle: u64 });
alias!([] hsa_code_object_reader_t = hsa_code_object_reader_s);
alias!([] hsa_default_float_rounding_mode_t = c_uint);
alias!([] hsa_device_type_t = c_uint);
fields!([] hsa_dim3_s { x: u32, y: u32, z: u32 });
alias!([] hsa_dim3_t = hsa_dim3_s);
fields!([] hsa_executable_s { handle: u64 });
alias!([] hsa_executable_symbol_info_t = c_uint);
fields!([] hsa_executable_symbol_s { handle: u64 });
alias!([] hsa_executable_symbol_t = hsa_executable_symbol_s);
alias!([] hsa_executable_t = hsa_executable_s);
alias!([] hsa_ext_image_channel_order32_t = u32);
alias!([] hsa_ext_image_channel_order_t = c_uint);
alias!([] hsa_ext_image_channel_type32_t = u32);
alias!([] hsa_ext_image_channel_type_t = c_uint);
fields!([] hsa_ext_image_data_info_s { size: usize, alignment: usize });
alias!([] hsa_ext_image_data_info_t = hsa_ext_image_data_info_s);
fields!([] hsa_ext_image_descriptor_s { geometry: hsa_ext_image_geometry_t, width: usize,
    height: usize, depth: usize, array_size: usize, format: hsa_ext_image_format_t });
alias!([] hsa_ext_image_descriptor_t = hsa_ext_image_descriptor_s);
fields!([] hsa_ext_image_format_s { channel_type: hsa_ext_image_channel_type32_t,
    channel_order: hsa_ext_image_channel_order32_t });
alias!([] hsa_ext_image_format_t = hsa_ext_image_format_s);
alias!([] hsa_ext_image_geometry_t = c_uint);
alias!([] hsa_ext_sampler_addressing_mode32_t = u32);
alias!([] hsa_ext_sampler_addressing_mode_t = c_uint);
alias!([] hsa_ext_sampler_coordinate_mode32_t = u32);
alias!([] hsa_ext_sampler_coordinate_mode_t = c_uint);
fields!([] hsa_ext_sampler_descriptor_s { coordinate_mode: hsa_ext_sampler_coordinate_mode32_t,
    filter_mode: hsa_ext_sampler_filter_mode32_t,
    address_mode: hsa_ext_sampler_addressing_mode32_t });
alias!([] hsa_ext_sampler_descriptor_t = hsa_ext_sampler_descriptor_s);
alias!([] hsa_ext_sampler_filter_mode32_t = u32);
alias!([] hsa_ext_sampler_filter_mode_t = c_uint);
alias!([] hsa_extension_t = c_uint);
alias!([] hsa_isa_info_t = c_uint);
fields!([] hsa_isa_s { handle: u64 });
alias!([] hsa_isa_t = hsa_isa_s);
fields!([] hsa_kernel_dispatch_packet_s { header: u16, setup: u16, workgroup_size_x: u16,
    workgroup_size_y: u16, workgroup_size_z: u16, reserved0: u16, grid_size_x: u32,
    grid_size_y: u32, grid_size_z: u32, private_segment_size: u32, group_segment_size: u32,
    kernel_object: u64, kernarg_address: *mut c_void, reserved2: u64,
    completion_signal: hsa_signal_t });
alias!([] hsa_kernel_dispatch_packet_t = hsa_kernel_dispatch_packet_s);
fields!([] hsa_loaded_code_object_s { handle: u64 });
alias!([] hsa_loaded_code_object_t = hsa_loaded_code_object_s);
alias!([] hsa_packet_type_t = c_uint);
fields!([] hsa_pitched_ptr_s { base: *mut c_void, pitch: usize, slice: usize });
alias!([] hsa_pitched_ptr_t = hsa_pitched_ptr_s);
alias!([] hsa_profile_t = c_uint);
alias!([] hsa_queue_feature_t = c_uint);
fields!([] hsa_queue_s { type_: hsa_queue_type32_t, features: u32, base_address: *mut c_void,
    doorbell_signal: hsa_signal_t, size: u32, reserved1: u32, id: u64 });
alias!([] hsa_queue_t = hsa_queue_s);
alias!([] hsa_queue_type32_t = u32);
alias!([] hsa_signal_condition32_t = u32);
alias!([] hsa_signal_condition_t = c_uint);
fields!([] hsa_signal_s { handle: u64 });
alias!([] hsa_signal_t = hsa_signal_s);
alias!([] hsa_signal_value_t = i64);
alias!([] hsa_status_t = c_uint);
alias!([] hsa_symbol_kind_t = c_uint);
alias!([] hsa_system_info_t = c_uint);
alias!([] hsa_wait_state_t = c_uint);
constants!(_bindgen_ty_2: HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS,
    HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS, HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS,
    HSA_EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS, HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS,
    HSA_EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS, HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS,
    HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS,
    HSA_EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT, HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES,
    HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES, HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS);
constants!(_bindgen_ty_3: HSA_STATUS_CU_MASK_REDUCED, HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION,
    HSA_STATUS_ERROR_INVALID_MEMORY_POOL, HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION,
    HSA_STATUS_ERROR_MEMORY_FAULT, HSA_STATUS_ERROR_OUT_OF_REGISTERS,
    HSA_STATUS_ERROR_RESOURCE_BUSY);
constants!(amd_signal_kind_t: AMD_SIGNAL_KIND_DOORBELL, AMD_SIGNAL_KIND_INVALID,
    AMD_SIGNAL_KIND_LEGACY_DOORBELL, AMD_SIGNAL_KIND_USER);
constants!(hsa_access_permission_t: HSA_ACCESS_PERMISSION_NONE, HSA_ACCESS_PERMISSION_RO,
    HSA_ACCESS_PERMISSION_RW, HSA_ACCESS_PERMISSION_WO);
constants!(hsa_agent_info_t: HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES,
    HSA_AGENT_INFO_CACHE_SIZE, HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE, HSA_AGENT_INFO_DEVICE,
    HSA_AGENT_INFO_EXTENSIONS, HSA_AGENT_INFO_FAST_F16_OPERATION, HSA_AGENT_INFO_FBARRIER_MAX_SIZE,
    HSA_AGENT_INFO_FEATURE, HSA_AGENT_INFO_GRID_MAX_DIM, HSA_AGENT_INFO_GRID_MAX_SIZE,
    HSA_AGENT_INFO_ISA, HSA_AGENT_INFO_LAST, HSA_AGENT_INFO_MACHINE_MODEL, HSA_AGENT_INFO_NAME,
    HSA_AGENT_INFO_NODE, HSA_AGENT_INFO_PROFILE, HSA_AGENT_INFO_QUEUES_MAX,
    HSA_AGENT_INFO_QUEUE_MAX_SIZE, HSA_AGENT_INFO_QUEUE_MIN_SIZE, HSA_AGENT_INFO_QUEUE_TYPE,
    HSA_AGENT_INFO_VENDOR_NAME, HSA_AGENT_INFO_VERSION_MAJOR, HSA_AGENT_INFO_VERSION_MINOR,
    HSA_AGENT_INFO_WAVEFRONT_SIZE, HSA_AGENT_INFO_WORKGROUP_MAX_DIM,
    HSA_AGENT_INFO_WORKGROUP_MAX_SIZE);
constants!(hsa_amd_agent_info_s: HSA_AMD_AGENT_INFO_AQL_EXTENSIONS,
    HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID, HSA_AMD_AGENT_INFO_ASIC_REVISION, HSA_AMD_AGENT_INFO_BDFID,
    HSA_AMD_AGENT_INFO_CACHELINE_SIZE, HSA_AMD_AGENT_INFO_CHIP_ID,
    HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT,
    HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES, HSA_AMD_AGENT_INFO_DOMAIN,
    HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, HSA_AMD_AGENT_INFO_DRIVER_UID, HSA_AMD_AGENT_INFO_HDP_FLUSH,
    HSA_AMD_AGENT_INFO_IOMMU_SUPPORT, HSA_AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS,
    HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU,
    HSA_AMD_AGENT_INFO_MEMORY_AVAIL, HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY,
    HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES, HSA_AMD_AGENT_INFO_MEMORY_WIDTH,
    HSA_AMD_AGENT_INFO_NEAREST_CPU, HSA_AMD_AGENT_INFO_NUM_SDMA_ENG,
    HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG, HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE,
    HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU,
    HSA_AMD_AGENT_INFO_NUM_XCC, HSA_AMD_AGENT_INFO_PRODUCT_NAME,
    HSA_AMD_AGENT_INFO_SDMA_UCODE_VERSION, HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS,
    HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY, HSA_AMD_AGENT_INFO_UCODE_VERSION,
    HSA_AMD_AGENT_INFO_UUID);
constants!(hsa_amd_agent_memory_pool_info_t: HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
    HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS);
constants!(hsa_amd_copy_direction_t: hsaDeviceToDevice, hsaDeviceToHost, hsaHostToDevice,
    hsaHostToHost);
constants!(hsa_amd_link_info_type_t: HSA_AMD_LINK_INFO_TYPE_HYPERTRANSPORT,
    HSA_AMD_LINK_INFO_TYPE_INFINBAND, HSA_AMD_LINK_INFO_TYPE_PCIE, HSA_AMD_LINK_INFO_TYPE_QPI,
    HSA_AMD_LINK_INFO_TYPE_XGMI);
constants!(hsa_amd_memory_pool_access_t: HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT,
    HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT, HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
constants!(hsa_amd_memory_pool_global_flag_s: HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED,
    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT);
constants!(hsa_amd_memory_pool_info_t: HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL,
    HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS,
    HSA_AMD_MEMORY_POOL_INFO_LOCATION, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT,
    HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE,
    HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE, HSA_AMD_MEMORY_POOL_INFO_SEGMENT,
    HSA_AMD_MEMORY_POOL_INFO_SIZE);
constants!(hsa_amd_packet_type_t: HSA_AMD_PACKET_TYPE_AIE_ERT, HSA_AMD_PACKET_TYPE_BARRIER_VALUE);
constants!(hsa_amd_pointer_type_t: HSA_EXT_POINTER_TYPE_GRAPHICS, HSA_EXT_POINTER_TYPE_HSA,
    HSA_EXT_POINTER_TYPE_IPC, HSA_EXT_POINTER_TYPE_LOCKED, HSA_EXT_POINTER_TYPE_UNKNOWN);
constants!(hsa_amd_sdma_engine_id: HSA_AMD_SDMA_ENGINE_0, HSA_AMD_SDMA_ENGINE_1,
    HSA_AMD_SDMA_ENGINE_10, HSA_AMD_SDMA_ENGINE_11, HSA_AMD_SDMA_ENGINE_12, HSA_AMD_SDMA_ENGINE_13,
    HSA_AMD_SDMA_ENGINE_14, HSA_AMD_SDMA_ENGINE_15, HSA_AMD_SDMA_ENGINE_2, HSA_AMD_SDMA_ENGINE_3,
    HSA_AMD_SDMA_ENGINE_4, HSA_AMD_SDMA_ENGINE_5, HSA_AMD_SDMA_ENGINE_6, HSA_AMD_SDMA_ENGINE_7,
    HSA_AMD_SDMA_ENGINE_8, HSA_AMD_SDMA_ENGINE_9);
constants!(hsa_amd_segment_t: HSA_AMD_SEGMENT_GLOBAL, HSA_AMD_SEGMENT_GROUP,
    HSA_AMD_SEGMENT_PRIVATE, HSA_AMD_SEGMENT_READONLY);
constants!(hsa_default_float_rounding_mode_t: HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
    HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO);
constants!(hsa_device_type_t: HSA_DEVICE_TYPE_AIE, HSA_DEVICE_TYPE_CPU, HSA_DEVICE_TYPE_DSP,
    HSA_DEVICE_TYPE_GPU);
constants!(hsa_executable_symbol_info_t: HSA_EXECUTABLE_SYMBOL_INFO_AGENT,
    HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION,
    HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT, HSA_EXECUTABLE_SYMBOL_INFO_IS_DEFINITION,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_CALL_CONVENTION,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
    HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, HSA_EXECUTABLE_SYMBOL_INFO_LINKAGE,
    HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME, HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH,
    HSA_EXECUTABLE_SYMBOL_INFO_NAME, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH,
    HSA_EXECUTABLE_SYMBOL_INFO_TYPE, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT,
    HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE);
constants!(hsa_ext_image_channel_order_t: HSA_EXT_IMAGE_CHANNEL_ORDER_A,
    HSA_EXT_IMAGE_CHANNEL_ORDER_ABGR, HSA_EXT_IMAGE_CHANNEL_ORDER_ARGB,
    HSA_EXT_IMAGE_CHANNEL_ORDER_BGRA, HSA_EXT_IMAGE_CHANNEL_ORDER_DEPTH,
    HSA_EXT_IMAGE_CHANNEL_ORDER_DEPTH_STENCIL, HSA_EXT_IMAGE_CHANNEL_ORDER_INTENSITY,
    HSA_EXT_IMAGE_CHANNEL_ORDER_LUMINANCE, HSA_EXT_IMAGE_CHANNEL_ORDER_R,
    HSA_EXT_IMAGE_CHANNEL_ORDER_RA, HSA_EXT_IMAGE_CHANNEL_ORDER_RG, HSA_EXT_IMAGE_CHANNEL_ORDER_RGB,
    HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA, HSA_EXT_IMAGE_CHANNEL_ORDER_RGBX,
    HSA_EXT_IMAGE_CHANNEL_ORDER_RGX, HSA_EXT_IMAGE_CHANNEL_ORDER_RX,
    HSA_EXT_IMAGE_CHANNEL_ORDER_SBGRA, HSA_EXT_IMAGE_CHANNEL_ORDER_SRGB,
    HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA, HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBX);
constants!(hsa_ext_image_channel_type_t: HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT,
    HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT, HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16,
    HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32, HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8,
    HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16, HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8,
    HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16, HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT24,
    HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8, HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_101010,
    HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555, HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_565,
    HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16, HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32,
    HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8);
constants!(hsa_ext_image_geometry_t: HSA_EXT_IMAGE_GEOMETRY_1D, HSA_EXT_IMAGE_GEOMETRY_1DA,
    HSA_EXT_IMAGE_GEOMETRY_1DB, HSA_EXT_IMAGE_GEOMETRY_2D, HSA_EXT_IMAGE_GEOMETRY_2DA,
    HSA_EXT_IMAGE_GEOMETRY_2DADEPTH, HSA_EXT_IMAGE_GEOMETRY_2DDEPTH, HSA_EXT_IMAGE_GEOMETRY_3D);
constants!(hsa_ext_sampler_addressing_mode_t: HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER,
    HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE, HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT,
    HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT, HSA_EXT_SAMPLER_ADDRESSING_MODE_UNDEFINED);
constants!(hsa_ext_sampler_coordinate_mode_t: HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED,
    HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED);
constants!(hsa_ext_sampler_filter_mode_t: HSA_EXT_SAMPLER_FILTER_MODE_LINEAR,
    HSA_EXT_SAMPLER_FILTER_MODE_NEAREST);
constants!(hsa_extension_t: HSA_AMD_FIRST_EXTENSION, HSA_AMD_LAST_EXTENSION,
    HSA_EXTENSION_AMD_AQLPROFILE, HSA_EXTENSION_AMD_LOADER, HSA_EXTENSION_AMD_PC_SAMPLING,
    HSA_EXTENSION_AMD_PROFILER, HSA_EXTENSION_FINALIZER, HSA_EXTENSION_IMAGES,
    HSA_EXTENSION_PERFORMANCE_COUNTERS, HSA_EXTENSION_PROFILING_EVENTS, HSA_EXTENSION_STD_LAST);
constants!(hsa_isa_info_t: HSA_ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES,
    HSA_ISA_INFO_CALL_CONVENTION_COUNT,
    HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT,
    HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE, HSA_ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES,
    HSA_ISA_INFO_FAST_F16_OPERATION, HSA_ISA_INFO_FBARRIER_MAX_SIZE, HSA_ISA_INFO_GRID_MAX_DIM,
    HSA_ISA_INFO_GRID_MAX_SIZE, HSA_ISA_INFO_MACHINE_MODELS, HSA_ISA_INFO_NAME,
    HSA_ISA_INFO_NAME_LENGTH, HSA_ISA_INFO_PROFILES, HSA_ISA_INFO_WORKGROUP_MAX_DIM,
    HSA_ISA_INFO_WORKGROUP_MAX_SIZE);
constants!(hsa_packet_type_t: HSA_PACKET_TYPE_AGENT_DISPATCH, HSA_PACKET_TYPE_BARRIER_AND,
    HSA_PACKET_TYPE_BARRIER_OR, HSA_PACKET_TYPE_INVALID, HSA_PACKET_TYPE_KERNEL_DISPATCH,
    HSA_PACKET_TYPE_VENDOR_SPECIFIC);
constants!(hsa_profile_t: HSA_PROFILE_BASE, HSA_PROFILE_FULL);
constants!(hsa_queue_feature_t: HSA_QUEUE_FEATURE_AGENT_DISPATCH,
    HSA_QUEUE_FEATURE_KERNEL_DISPATCH);
constants!(hsa_signal_condition_t: HSA_SIGNAL_CONDITION_EQ, HSA_SIGNAL_CONDITION_GTE,
    HSA_SIGNAL_CONDITION_LT, HSA_SIGNAL_CONDITION_NE);
constants!(hsa_status_t: HSA_STATUS_ERROR, HSA_STATUS_ERROR_EXCEPTION, HSA_STATUS_ERROR_FATAL,
    HSA_STATUS_ERROR_FROZEN_EXECUTABLE, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
    HSA_STATUS_ERROR_INVALID_AGENT, HSA_STATUS_ERROR_INVALID_ALLOCATION,
    HSA_STATUS_ERROR_INVALID_ARGUMENT, HSA_STATUS_ERROR_INVALID_CACHE,
    HSA_STATUS_ERROR_INVALID_CODE_OBJECT, HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER,
    HSA_STATUS_ERROR_INVALID_CODE_SYMBOL, HSA_STATUS_ERROR_INVALID_EXECUTABLE,
    HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL, HSA_STATUS_ERROR_INVALID_FILE,
    HSA_STATUS_ERROR_INVALID_INDEX, HSA_STATUS_ERROR_INVALID_ISA, HSA_STATUS_ERROR_INVALID_ISA_NAME,
    HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, HSA_STATUS_ERROR_INVALID_QUEUE,
    HSA_STATUS_ERROR_INVALID_QUEUE_CREATION, HSA_STATUS_ERROR_INVALID_REGION,
    HSA_STATUS_ERROR_INVALID_RUNTIME_STATE, HSA_STATUS_ERROR_INVALID_SIGNAL,
    HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP, HSA_STATUS_ERROR_INVALID_SYMBOL_NAME,
    HSA_STATUS_ERROR_INVALID_WAVEFRONT, HSA_STATUS_ERROR_NOT_INITIALIZED,
    HSA_STATUS_ERROR_OUT_OF_RESOURCES, HSA_STATUS_ERROR_REFCOUNT_OVERFLOW,
    HSA_STATUS_ERROR_RESOURCE_FREE, HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED,
    HSA_STATUS_ERROR_VARIABLE_UNDEFINED, HSA_STATUS_INFO_BREAK, HSA_STATUS_SUCCESS);
constants!(hsa_symbol_kind_t: HSA_SYMBOL_KIND_INDIRECT_FUNCTION, HSA_SYMBOL_KIND_KERNEL,
    HSA_SYMBOL_KIND_VARIABLE);
constants!(hsa_system_info_t: HSA_AMD_SYSTEM_INFO_BUILD_VERSION,
    HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED, HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR,
    HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR, HSA_AMD_SYSTEM_INFO_MWAITX_ENABLED,
    HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED,
    HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED, HSA_AMD_SYSTEM_INFO_XNACK_ENABLED,
    HSA_SYSTEM_INFO_ENDIANNESS, HSA_SYSTEM_INFO_EXTENSIONS, HSA_SYSTEM_INFO_MACHINE_MODEL,
    HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT, HSA_SYSTEM_INFO_TIMESTAMP, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY,
    HSA_SYSTEM_INFO_VERSION_MAJOR, HSA_SYSTEM_INFO_VERSION_MINOR);
constants!(hsa_wait_state_t: HSA_WAIT_STATE_ACTIVE, HSA_WAIT_STATE_BLOCKED);
implements!([] (Clone + Copy + Debug + Default + Send + Sync) for hsa_agent_s,
    hsa_amd_barrier_value_packet_s, hsa_amd_memory_access_desc_s, hsa_amd_memory_pool_link_info_s,
    hsa_amd_memory_pool_s, hsa_amd_packet_header_s, hsa_amd_vmem_alloc_handle_s,
    hsa_barrier_and_packet_s, hsa_code_object_reader_s, hsa_dim3_s, hsa_executable_s,
    hsa_executable_symbol_s, hsa_ext_image_data_info_s, hsa_ext_image_descriptor_s,
    hsa_ext_image_format_s, hsa_ext_sampler_descriptor_s, hsa_isa_s, hsa_loaded_code_object_s,
    hsa_signal_s);
implements!([] (Clone + Copy + Debug + Default) for amd_queue_s, hsa_amd_pointer_info_s,
    hsa_kernel_dispatch_packet_s, hsa_pitched_ptr_s, hsa_queue_s);
implements!([] (Clone + Copy + Default) for amd_signal_s, amd_signal_s__bindgen_ty_1,
    amd_signal_s__bindgen_ty_2);
};

const _: () = {
use ::llvm_link::*;
function!(LLVMInitializeAMDGPUDisassembler: [] unsafe ());
function!(carmine_lld_link: [] unsafe (a: *const *const c_char, b: usize,
    c: *mut *mut c_char) -> bool);
use ::llvm_link::{LLVMAtomicOrdering as _, LLVMAtomicRMWBinOp as _, LLVMAttributeFunctionIndex as _,
    LLVMAttributeIndex as _, LLVMAttributeReturnIndex as _, LLVMBasicBlock as _, LLVMBuilder as _,
    LLVMCallConv as _, LLVMComdat as _, LLVMContext as _, LLVMDLLStorageClass as _,
    LLVMDbgRecordKind as _, LLVMDiagnosticHandler as _, LLVMDiagnosticInfo as _,
    LLVMDiagnosticSeverity as _, LLVMFastMathAll as _, LLVMFastMathAllowContract as _,
    LLVMFastMathAllowReassoc as _, LLVMFastMathAllowReciprocal as _, LLVMFastMathApproxFunc as _,
    LLVMFastMathFlags as _, LLVMFastMathNoInfs as _, LLVMFastMathNoNaNs as _,
    LLVMFastMathNoSignedZeros as _, LLVMFastMathNone as _, LLVMGEPFlagInBounds as _,
    LLVMGEPFlagNUSW as _, LLVMGEPFlagNUW as _, LLVMGEPNoWrapFlags as _, LLVMInlineAsmDialect as _,
    LLVMIntPredicate as _, LLVMLinkage as _, LLVMMemoryBuffer as _, LLVMModule as _,
    LLVMModuleFlagBehavior as _, LLVMModuleProvider as _, LLVMOpaqueAttributeRef as _,
    LLVMOpaqueDIBuilder as _, LLVMOpaqueDbgRecord as _, LLVMOpaqueJITEventListener as _,
    LLVMOpaqueMetadata as _, LLVMOpaqueModuleFlagEntry as _, LLVMOpaqueNamedMDNode as _,
    LLVMOpaqueOperandBundle as _, LLVMOpaqueValueMetadataEntry as _, LLVMOpcode as _,
    LLVMPassManager as _, LLVMRealPredicate as _, LLVMTailCallKind as _, LLVMThreadLocalMode as _,
    LLVMType as _, LLVMTypeKind as _, LLVMUnnamedAddr as _, LLVMUse as _, LLVMValue as _,
    LLVMValueKind as _, LLVMVisibility as _, LLVMYieldCallback as _, analysis as _, bit_reader as _,
    bit_writer as _, blake3 as _, comdat as _, core as _, debuginfo as _, disassembler as _,
    error as _, error_handling as _, execution_engine as _, ir_reader as _, linker as _, lto as _,
    object as _, orc2 as _, prelude as _, remarks as _, support as _, target as _,
    target_machine as _, transforms as _};
};

const _: () = {
use ::ptx::*;
variants!([] Error { Refused(String), Internal(String), TemporaryFile(std::io::Error) });
fields!([] Program {} ..);
function!(Program::llvm: [] (a: &Program) -> Result<String, Error>);
function!(Program::assembly: [] (a: &Program) -> Result<String, Error>);
function!(Program::code_object: [] (a: &Program) -> Result<abi::CodeObject, Error>);
fields!([] Target {} ..);
fields!([] UnknownTarget {} ..);
function!(kernels: [] (a: &ptx_parser::tree::Module) -> impl Iterator<Item = (ptx_parser::tree::FunctionId,
    &str)>);
function!(refusals: [] (a: &ptx_parser::tree::Module,
    b: ptx_parser::tree::FunctionId) -> Vec<ptx_parser::Diagnostic>);
function!(summarise: [] (a: &ptx_parser::tree::Module) -> Result<abi::ModuleSummary,
    ptx_parser::Diagnostic>);
function!(translate: [] (a: &ptx_parser::tree::Module, b: &[ptx_parser::tree::FunctionId],
    c: Target, d: abi::Variant) -> Result<Program, Vec<ptx_parser::Diagnostic>>);
implements!([] (Clone + Debug + Default + Eq + PartialEq + Send + Sync + std::str::FromStr<Err = UnknownTarget>) for Target);
implements!([] (Debug + From<std::io::Error> + Send + Sync + std::error::Error + std::fmt::Display) for Error);
implements!([] (Debug + Send + Sync + std::error::Error + std::fmt::Display) for UnknownTarget);
implements!([] (Send + Sync + std::fmt::Display) for Program);
};

const _: () = {
use ::ptx_parser::*;
fields!([] Diagnostic { span: Span, message: String, note: Option<String> });
function!(Diagnostic::new: [] (a: Span, b: impl Into<String>) -> Diagnostic);
function!(Diagnostic::with_note: [] (a: Diagnostic, b: impl Into<String>) -> Diagnostic);
fields!([] Span { start: u32, end: u32 });
function!(Span::position: [] (a: Span, b: &str) -> (usize, usize));
function!(parse: [] (a: &str) -> (tree::Module, Vec<Diagnostic>));
function!(render: [] (a: &[Diagnostic], b: &str, c: &str) -> String);
constants!(&'static str: UNIT_SEPARATOR);
implements!([] (Clone + Copy + Debug + Default + Eq + Hash + Ord + PartialEq + PartialOrd + Send + Sync) for Span);
implements!([] (Clone + Debug + Eq + PartialEq + Send + Sync) for Diagnostic);
};

const _: () = {
use ::ptx_parser::samples::*;
fields!([] Sample { words: Vec<String>, operands: Vec<String>, is_new: bool });
function!(Sample::respelled: [] (a: &Sample) -> Vec<Sample>);
function!(Sample::with_other_operands: [] (a: &Sample) -> Vec<Sample>);
function!(module: [] (a: &str, b: &str, c: &[impl std::fmt::Display]) -> String);
function!(opcodes: [] () -> &'static [ptx_parser::tree::Opcode]);
function!(samples: [] (a: ptx_parser::tree::Opcode, b: usize) -> Vec<Sample>);
constants!(usize: FIRST_LINE);
implements!([] (Clone + Debug + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Display) for Sample);
};

const _: () = {
use ::ptx_parser::tree::*;
fields!([] Attributes { max_threads: Option<[u32; 3]>, required_threads: Option<[u32; 3]>,
    min_blocks: Option<u32>, max_registers: Option<u32>, required_cluster: Option<[u32; 3]>,
    no_return: bool });
variants!([] Axis { X, Y, Z });
variants!([] Base { Register(RegisterId), Variable(VariableId), Zero });
variants!([] Definition { Missing, Alias(FunctionId), Body(Vec<Statement>) });
fields!([] Function { name: Box<str>, span: ptx_parser::Span, is_kernel: bool, linkage: Linkage,
    returns: Vec<Parameter>, parameters: Vec<Parameter>,
    registers: cranelift_entity::PrimaryMap<RegisterId, Type>, attributes: Attributes,
    definition: Definition });
fields!([] FunctionId {} ..);
function!(FunctionId::from_u32: [] (a: u32) -> FunctionId);
function!(FunctionId::as_u32: [] (a: FunctionId) -> u32);
function!(FunctionId::as_bits: [] (a: FunctionId) -> u32);
function!(FunctionId::from_bits: [] (a: u32) -> FunctionId);
fields!([] Guard { register: RegisterId, negated: bool });
fields!([] InitialAddress { span: ptx_parser::Span, offset: u64, symbol: Symbol, addend: i64,
    generic: bool, first_byte: u8, length: u8 });
fields!([] Initialiser { bytes: Vec<u8>, addresses: Vec<InitialAddress>, fields: Vec<(Box<str>,
    Box<str>)> });
fields!([] Instruction { span: ptx_parser::Span, guard: Option<Guard>, opcode: Opcode,
    modifiers: smallvec::SmallVec<[Modifier; 8]>, types: smallvec::SmallVec<[Type; 4]>,
    operands: Box<[Operand]> });
variants!([] Kind { Predicate, Bits, Unsigned, Signed, Float, Opaque });
fields!([] LabelId {} ..);
function!(LabelId::from_u32: [] (a: u32) -> LabelId);
function!(LabelId::as_u32: [] (a: LabelId) -> u32);
function!(LabelId::as_bits: [] (a: LabelId) -> u32);
function!(LabelId::from_bits: [] (a: u32) -> LabelId);
variants!([] Linkage { Private, Visible, Weak, Common, Extern });
variants!([] Modifier { Rn, Rz, Rm, Rp, Rna, Rs, Rni, Rzi, Rmi, Rpi, Approx, Full, Ftz, Noftz, Sat,
    Satfinite, Relu, Oob, Nan, Xorsign, Abs, Pack, Pzo, ScaledN1, ScaledN2, Lo, Hi, Wide, Cc,
    Shiftamt, Clamp, Wrap, L, R, F4e, B4e, Rc8, Ecl, Ecr, Rc16, Po, Shr7, Shr15, Eq, Ne, Lt, Le, Gt,
    Ge, Ls, Hs, Equ, Neu, Ltu, Leu, Gtu, Geu, Num, Unordered, Finite, Infinite, Number, Notanumber,
    Normal, Subnormal, And, Or, Xor, Add, Inc, Dec, Min, Max, Cas, Exch, Popc, Global, Const, Local,
    Shared, SharedCta, SharedCluster, Param, ParamEntry, ParamFunc, To, V2, V4, V8, Weak, Volatile,
    Relaxed, Acquire, Release, AcqRel, Sc, Mmio, Cta, Cluster, Gpu, Sys, Gl, Proxy, Alias, Ca, Cg,
    Cs, Lu, Cv, Wb, Wt, Nc, L1, L2, L1EvictNormal, L1EvictUnchanged, L1EvictFirst, L1EvictLast,
    L1NoAllocate, L2EvictNormal, L2EvictUnchanged, L2EvictFirst, L2EvictLast, L2CacheHint,
    L2Prefetch64, L2Prefetch128, L2Prefetch256, L1Prefetch32, ValidAddr, Range, Fractional, Cvt,
    Sync, Aligned, Arrive, Red, Warp, Wait, Up, Down, Bfly, Idx, All, Any, Uni, Ballot, Mask,
    LaunchDependents, Async, Bulk, Tensor, CommitGroup, WaitGroup, WaitAll, Mbarrier, Noinc, Init,
    Inval, ArriveDrop, ExpectTx, CompleteTx, NoComplete, TestWait, TryWait, Parity, PendingCount,
    Geometry1d, Geometry2d, Geometry3d, A1d, A2d, Cube, Acube, Geometry2dms, A2dms, Base, Level,
    Grad, G, B, A, P, Trap, Zero, Load, Store, Mma, C, D, Row, Col, Trans, X1, X2, X4, Sp,
    SpOrderedMetadata, M8n8, M8n8k4, M8n8k16, M8n8k32, M8n8k128, M16n8k4, M16n8k8, M16n8k16,
    M16n8k32, M16n8k64, M16n8k128, M16n8k256, M16n16k8, M16n16k16, M8n32k16, M32n8k16, Width,
    Height, Depth, ChannelDataType, ChannelOrder, NormalizedCoords, ArraySize, NumMipmapLevels,
    NumSamples, ForceUnnormalizedCoords, FilterMode, AddrMode0, AddrMode1, AddrMode2, MemoryLayout,
    MbarrierInit, AsyncGeneric, TensormapGeneric, GenericFabric, FabricGeneric, FabricFabric,
    ProxyReadonly, OnlySharedCta, OnlySharedCluster, OnlySharedClusterRead, CheckLayout, LayoutV0,
    LayoutV1, PhaseTypePrimary, PhaseTypeConditional, CompleteBytes, Complete16b, MbarrierArriveOne,
    MbarrierReportDisabled, MbarrierReportFabric, ReportPer16bytes80000000, ReportPer16bytes8000,
    ReportPer16bytes80, ReportPer16bytes8, ReportPerElementFf, Cp, Reduce, Prefetch, Read,
    BulkGroup, CpMask, IgnoreOob, Geometry4d, Geometry5d, Tile, Tiled, TileGather4, TileScatter4,
    Im2col, Im2colW, Im2colW128, Im2colNoOffs, Im2colNoOffsW, MulticastCluster, MulticastCluster16b,
    MulticastCluster32b, MulticastClusterAll, OverrideGlobalAddress, OverrideGlobalDim,
    OverrideGlobalDimStride, Tensormap, Replace, CpFenceproxy, GlobalAddress, Rank, BoxDim,
    GlobalDim, GlobalStride, ElementStride, Elemtype, InterleaveLayout, SwizzleMode,
    SwizzleAtomicity, FillMode, TryCancel, QueryCancel, IsCanceled, GetFirstCtaid, GetFirstCtaidX,
    GetFirstCtaidY, GetFirstCtaidZ, Ld, St, LdReduce, AccF16, AccF32, Multimem, Fabric, TryGet,
    TryPut, TryRed, TryPullred, TryAtom, Submit, CountedBytes, OpRestrictFetching, OnlyReads, M8n16,
    M16n8, M16n16, BlockScale, Block16, Block32, ScaleVec1x, ScaleVec2x, ScaleVec4x, KindF16,
    KindTf32, KindF8f6f4, KindI8, KindTi16, KindMxf8f6f4, KindMxf4, KindMxf4nvf4, Spcompress,
    Sparse1Of2, Sparse1Of4, Sparse1Of8, Sparse1Of16, Sparse2Of4, Sparse2Of8, Sparse2Of16,
    Sparse4Of8, Sparse4Of16, Alloc, Dealloc, Exclusive, RelinquishAllocPermit, Commit, Shift,
    Ashift, Ws, CtaGroup1, CtaGroup2, WaitLd, WaitSt, FenceBeforeThreadSync, FenceAfterThreadSync,
    OnlySharedReadMmaA, DecompressLutB, Pack16b, Unpack16b, Warpx20213, Warpx20123, Warpx4, X8, X16,
    X32, X64, X128, Shape4x256b, Shape16x32bx2, Shape16x64b, Shape16x128b, Shape16x256b,
    Shape32x32b, Shape32x128b, Shape64x128b, Shape128x128b, Shape128x256b, CollectorAFill,
    CollectorAUse, CollectorALastuse, CollectorADiscard, CollectorBFill, CollectorBUse,
    CollectorBLastuse, CollectorBDiscard, CollectorB0Fill, CollectorB0Use, CollectorB0Lastuse,
    CollectorB0Discard, CollectorB1Fill, CollectorB1Use, CollectorB1Lastuse, CollectorB1Discard,
    CollectorB2Fill, CollectorB2Use, CollectorB2Lastuse, CollectorB2Discard, CollectorB3Fill,
    CollectorB3Use, CollectorB3Lastuse, CollectorB3Discard, MmaAsync, Fence, M64n8k8, M64n16k8,
    M64n24k8, M64n32k8, M64n40k8, M64n48k8, M64n56k8, M64n64k8, M64n72k8, M64n80k8, M64n88k8,
    M64n96k8, M64n104k8, M64n112k8, M64n120k8, M64n128k8, M64n136k8, M64n144k8, M64n152k8,
    M64n160k8, M64n168k8, M64n176k8, M64n184k8, M64n192k8, M64n200k8, M64n208k8, M64n216k8,
    M64n224k8, M64n232k8, M64n240k8, M64n248k8, M64n256k8, M64n8k16, M64n16k16, M64n24k16,
    M64n32k16, M64n40k16, M64n48k16, M64n56k16, M64n64k16, M64n72k16, M64n80k16, M64n88k16,
    M64n96k16, M64n104k16, M64n112k16, M64n120k16, M64n128k16, M64n136k16, M64n144k16, M64n152k16,
    M64n160k16, M64n168k16, M64n176k16, M64n184k16, M64n192k16, M64n200k16, M64n208k16, M64n216k16,
    M64n224k16, M64n232k16, M64n240k16, M64n248k16, M64n256k16, M64n8k32, M64n16k32, M64n24k32,
    M64n32k32, M64n40k32, M64n48k32, M64n56k32, M64n64k32, M64n72k32, M64n80k32, M64n88k32,
    M64n96k32, M64n104k32, M64n112k32, M64n120k32, M64n128k32, M64n136k32, M64n144k32, M64n152k32,
    M64n160k32, M64n168k32, M64n176k32, M64n184k32, M64n192k32, M64n200k32, M64n208k32, M64n216k32,
    M64n224k32, M64n232k32, M64n240k32, M64n248k32, M64n256k32, M64n8k64, M64n16k64, M64n24k64,
    M64n32k64, M64n40k64, M64n48k64, M64n56k64, M64n64k64, M64n72k64, M64n80k64, M64n88k64,
    M64n96k64, M64n104k64, M64n112k64, M64n120k64, M64n128k64, M64n136k64, M64n144k64, M64n152k64,
    M64n160k64, M64n168k64, M64n176k64, M64n184k64, M64n192k64, M64n200k64, M64n208k64, M64n216k64,
    M64n224k64, M64n232k64, M64n240k64, M64n248k64, M64n256k64, M64n8k256, M64n16k256, M64n24k256,
    M64n32k256, M64n48k256, M64n64k256, M64n80k256, M64n96k256, M64n112k256, M64n128k256,
    M64n144k256, M64n160k256, M64n176k256, M64n192k256, M64n208k256, M64n224k256, M64n240k256,
    M64n256k256 });
fields!([] Module { version: (u32, u32), architecture: u32, address_size: u32,
    address_size_span: ptx_parser::Span, functions: cranelift_entity::PrimaryMap<FunctionId,
    Function>, variables: cranelift_entity::PrimaryMap<VariableId, Variable> });
variants!([] Opcode { Add, Sub, Mul, Mad, Clmad, Mul24, Mad24, Sad, Div, Rem, Abs, Neg, Min, Max,
    Popc, Clz, Bfind, Fns, Brev, Bfe, Bfi, Szext, Bmsk, Dp4a, Dp2a, Addc, Subc, Madc, Testp,
    Copysign, Fma, Rcp, Sqrt, Rsqrt, Sin, Cos, Lg2, Ex2, Tanh, Set, Setp, Selp, Slct, And, Or, Xor,
    Not, Cnot, Lop3, Shf, Shl, Shr, Mov, Shfl, Prmt, Ld, Ldu, St, Multimem, Prefetch, Prefetchu,
    Applypriority, Discard, Createpolicy, Isspacep, Cvta, Cvt, Mapa, Getctarank, Cp, Tensormap,
    Spcompress, Spdecompress, Fabric, Tex, Tld4, Txq, Istypep, Suld, Sust, Sured, Suq, Bra, Brx,
    Call, Ret, Exit, Stacksave, Stackrestore, Alloca, Bar, Barrier, Membar, Fence, Atom, Red, Vote,
    Match, Activemask, Redux, Griddepcontrol, Elect, Mbarrier, Clusterlaunchcontrol, Wmma, Mma,
    Ldmatrix, Stmatrix, Movmatrix, Wgmma, Tcgen05, Vadd, Vsub, Vabsdiff, Vmin, Vmax, Vshl, Vshr,
    Vmad, Vset, Vadd2, Vsub2, Vavrg2, Vabsdiff2, Vmin2, Vmax2, Vset2, Vadd4, Vsub4, Vavrg4,
    Vabsdiff4, Vmin4, Vmax4, Vset4, Brkpt, Nanosleep, Pmevent, Trap, Setmaxnreg });
fields!([] Operand { ty: Type, kind: OperandKind });
variants!([] OperandKind { Register(RegisterId), Not(RegisterId), Special(SpecialRegister),
    Immediate(u64), Symbol(Symbol, i64), Address(Base, i64), Vector(Box<[Operand]>),
    Pair(Box<[Operand; 2]>), List(Box<[Operand]>), Label(LabelId), Sink,
    Video { register: RegisterId, negated: bool, selector: Option<Selector> } });
variants!([] Parameter { Register(RegisterId), Variable(VariableId) });
fields!([] RegisterId {} ..);
function!(RegisterId::from_u32: [] (a: u32) -> RegisterId);
function!(RegisterId::as_u32: [] (a: RegisterId) -> u32);
function!(RegisterId::as_bits: [] (a: RegisterId) -> u32);
function!(RegisterId::from_bits: [] (a: u32) -> RegisterId);
fields!([] Selector { bits: u8, length: u8, digits: [u8; 4] });
variants!([] Space { Global, Const, Shared, Local, Param, Opaque });
variants!([] SpecialRegister { Tid(Axis), Ntid(Axis), Ctaid(Axis), Nctaid(Axis), Clusterid(Axis),
    Nclusterid(Axis), ClusterCtaid(Axis), ClusterNctaid(Axis), ClusterCtarank, ClusterNctarank,
    IsExplicitCluster, Laneid, Warpid, Nwarpid, Smid, Nsmid, Gridid, LanemaskEq, LanemaskLe,
    LanemaskLt, LanemaskGe, LanemaskGt, Clock, ClockHi, Clock64, Globaltimer, GlobaltimerLo,
    GlobaltimerHi, Pm(u8), Pm64(u8), Envreg(u8), ReservedSmemOffsetBegin, ReservedSmemOffsetEnd,
    ReservedSmemOffsetCap, ReservedSmemOffset(u8), TotalSmemSize, AggrSmemSize, DynamicSmemSize,
    CurrentGraphExec, Perctamemoryoffset, Perctamemorysize });
variants!([] Statement { Label(LabelId), Pragma(Box<str>), Instruction(Instruction) });
variants!([] Symbol { Variable(VariableId), Function(FunctionId) });
variants!([] Type { Pred, B1, B2, B4, B8, B16, B32, B64, B128, B1024, B8x16, B6x16P32, B4x16P64, U2,
    U4, U8, U16, U32, U64, S2, S4, S8, S16, S32, S64, U8x4, S8x4, U16x2, S16x2, F16, F16x2, Bf16,
    Bf16x2, Tf32, F32, F32x2, F64, E4m3, E4m3x2, E4m3x4, E5m2, E5m2x2, E5m2x4, E2m1, E2m1x2, E2m1x4,
    E2m3, E2m3x2, E2m3x4, E3m2, E3m2x2, E3m2x4, E2m1p4x4, Ue8m0, Ue8m0x2, Ue8m0x4, Ue4m3, Ue5m3x2,
    S2f6x2, Texref, Samplerref, Surfref });
function!(Type::bits: [] (a: Type) -> u32);
function!(Type::kind: [] (a: Type) -> Kind);
fields!([] Variable { name: Box<str>, span: ptx_parser::Span, space: Space, linkage: Linkage,
    owner: Option<FunctionId>, ty: Type, size: Option<u64>, alignment: u32, is_array: bool,
    managed: bool, initialiser: Initialiser });
fields!([] VariableId {} ..);
function!(VariableId::from_u32: [] (a: u32) -> VariableId);
function!(VariableId::as_u32: [] (a: VariableId) -> u32);
function!(VariableId::as_bits: [] (a: VariableId) -> u32);
function!(VariableId::from_bits: [] (a: u32) -> VariableId);
implements!(['_derivative_strum] (From<&'_derivative_strum SpecialRegister>) for &'static str);
implements!([] (Clone + Copy + Debug + Default + Eq + Hash + PartialEq + Send + Sync + std::fmt::Display) for Axis);
implements!([] (Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + Send + Sync + cranelift_entity::EntityRef + cranelift_entity::packed_option::ReservedValue + std::fmt::Display) for FunctionId,
    LabelId, RegisterId, VariableId);
implements!([] (Clone + Copy + Debug + Eq + Hash + Ord + PartialEq + PartialOrd + Send + Sync + std::convert::TryFrom<&'static str,
    Error = strum::ParseError> + std::fmt::Display + std::str::FromStr<Err = strum::ParseError> + strum::VariantArray) for Modifier,
    Opcode, Type);
implements!([] (Clone + Copy + Debug + Eq + Hash + PartialEq + Send + Sync + std::convert::TryFrom<&'static str,
    Error = strum::ParseError> + std::fmt::Display + std::str::FromStr<Err = strum::ParseError>) for SpecialRegister);
implements!([] (Clone + Copy + Debug + Eq + Hash + PartialEq + Send + Sync) for Space, Symbol);
implements!([] (Clone + Copy + Debug + Eq + PartialEq + Send + Sync) for Kind, Linkage, Parameter,
    Selector);
implements!([] (Clone + Copy + Debug + Send + Sync) for Base, Guard);
implements!([] (Clone + Debug + Send + Sync) for Operand, OperandKind);
implements!([] (Debug + Default + Send + Sync) for Attributes, Initialiser, Module);
implements!([] (Debug + Send + Sync) for Definition, Function, InitialAddress, Instruction,
    Statement, Variable);
implements!([] (From<SpecialRegister>) for &'static str);
};

const _: () = {
use ::toolchain::*;
fields!([] Bundle { name: &'static str, title: &'static str, licence: &'static str } ..);
function!(Bundle::packages: [] (a: &Bundle) -> impl Iterator<Item = (&'static str, &'static str)>);
function!(Bundle::prefix: [] (a: &Bundle) -> std::path::PathBuf);
function!(llvm_prefix: [] () -> std::path::PathBuf);
constants!(&'static [Bundle]: OTHER_BUNDLES);
constants!(&'static str: LICENCES, LLVM_PREFIX_SETTING);
constants!(Bundle: CORPUS, CUDA, CUDA_12, GROMACS, HIP, LLAMA_CPP, LLVM, PRODUCERS, RUFF,
    RUST_FOR_WINDOWS);
constants!([&'static str; 3]: FETCHER);
constants!([Bundle; 3]: BUNDLES);
implements!([] (Clone + Copy + Send + Sync) for Bundle);
};
