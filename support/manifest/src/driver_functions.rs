//! The functions of CUDA's driver API that Carmine does not serve, or serves only in part. It serves
//! every other name in CUDA's headers in full.
//!
//! `carmine check` reads these tables, and `docs/driver-api.md` is generated from them. A test calls
//! every export of the built driver, and fails unless exactly the [`UNSUPPORTED`] ones are stubs.

/// Some functions, and what the manual says about them.
pub struct Group {
    /// The names without a revision's suffix, separated by spaces.
    names: &'static str,
    /// Markdown.
    pub note: &'static str,
}

impl Group {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(' ')
    }
}

/// Whether a symbol, such as `cuVDPAUCtxCreate_v2`, belongs to a function that is not served on this platform.
pub fn is_unsupported(symbol: &str) -> bool {
    let name = symbol.split_once('_').map_or(symbol, |(name, _suffix)| name);
    let is_served_here = cfg!(windows) && name == "cuDeviceGetLuid";
    let mut stubs = UNSUPPORTED.iter().flat_map(Group::names);
    name.starts_with("cu") && !is_served_here && stubs.any(|it| it == name)
}

/// The functions that are stubs. Each note says what the group is about.
pub const UNSUPPORTED: &[Group] = &[
    Group {
        names: "cuDestroyExternalMemory cuDestroyExternalSemaphore cuDeviceGetLuid \
            cuDeviceGetNvSciSyncAttributes cuEGLStreamConsumerAcquireFrame \
            cuEGLStreamConsumerConnect cuEGLStreamConsumerConnectWithFlags \
            cuEGLStreamConsumerDisconnect cuEGLStreamConsumerReleaseFrame \
            cuEGLStreamProducerConnect cuEGLStreamProducerDisconnect \
            cuEGLStreamProducerPresentFrame cuEGLStreamProducerReturnFrame \
            cuEventCreateFromEGLSync cuExternalMemoryGetMappedBuffer \
            cuExternalMemoryGetMappedMipmappedArray cuFlushGPUDirectRDMAWrites \
            cuGraphAddExternalSemaphoresSignalNode cuGraphAddExternalSemaphoresWaitNode \
            cuGraphExecExternalSemaphoresSignalNodeSetParams \
            cuGraphExecExternalSemaphoresWaitNodeSetParams \
            cuGraphExternalSemaphoresSignalNodeGetParams \
            cuGraphExternalSemaphoresSignalNodeSetParams \
            cuGraphExternalSemaphoresWaitNodeGetParams \
            cuGraphExternalSemaphoresWaitNodeSetParams cuGraphicsEGLRegisterImage \
            cuGraphicsResourceGetMappedEglFrame cuGraphicsVDPAURegisterOutputSurface \
            cuGraphicsVDPAURegisterVideoSurface cuImportExternalMemory \
            cuImportExternalSemaphore cuSignalExternalSemaphoresAsync cuStreamBeginCaptureToCig \
            cuStreamEndCaptureToCig cuVDPAUCtxCreate cuVDPAUGetDevice cuWGLGetDevice \
            cuWaitExternalSemaphoresAsync",
        note: "Sharing with APIs other than OpenGL. `cuDeviceGetLuid` is served on Windows.",
    },
    Group {
        names: "cuArrayGetMemoryRequirements cuArrayGetPlane cuArrayGetSparseProperties \
            cuMemMapArrayAsync cuMipmappedArrayGetMemoryRequirements \
            cuMipmappedArrayGetSparseProperties",
        note: "Sparse, planar and deferred arrays.",
    },
    Group {
        names: "cuCtxGetExecAffinity cuMemBatchDecompressAsync \
            cuMulticastAddDevice cuMulticastBindAddr cuMulticastBindMem cuMulticastCreate \
            cuMulticastGetGranularity cuMulticastUnbind cuOccupancyMaxActiveClusters \
            cuOccupancyMaxPotentialClusterSize \
            cuTensorMapEncodeIm2col cuTensorMapEncodeIm2colWide cuTensorMapEncodeTiled \
            cuTensorMapReplaceAddress",
        note: "Execution affinity, and the hardware of sm_90 and later.",
    },
    Group {
        names: "cuCheckpointProcessCheckpoint cuCheckpointProcessGetRestoreThreadId \
            cuCheckpointProcessGetState cuCheckpointProcessLock cuCheckpointProcessRestore \
            cuCheckpointProcessUnlock cuCoredumpDeregisterCompleteCallback \
            cuCoredumpDeregisterStartCallback cuCoredumpGetAttribute \
            cuCoredumpGetAttributeGlobal cuCoredumpRegisterCompleteCallback \
            cuCoredumpRegisterStartCallback cuCoredumpSetAttribute \
            cuCoredumpSetAttributeGlobal cuProfilerInitialize cudbgApiAttach cudbgApiDetach \
            cudbgApiInit cudbgGetAPI cudbgGetAPIVersion cudbgPreInit \
            cudbgReportAttachProcedureFinished cudbgReportDriverApiError \
            cudbgReportDriverInternalError",
        note: "NVIDIA's debugger, profiler, checkpoints and core dumps.",
    },
    Group {
        names: "cuDeviceGetHostAtomicCapabilities cuDeviceGetP2PAtomicCapabilities \
            cuDeviceRegisterAsyncNotification cuDeviceUnregisterAsyncNotification \
            cuDriverGetGpuCodeIsaVersion \
            cuLaunchCooperativeKernelMultiDevice cuLibraryGetUnifiedFunction \
            cuMemGetHandleForAddressRange",
        note: "Others.",
    },
];

/// The functions that are served with a limit. Each note says what the limit is.
pub const PARTIAL: &[Group] = &[
    Group {
        names: "cuGraphLaunch",
        note: "At most eight independent branches run at the same time. The host decides each \
            conditional node.",
    },
    Group {
        names: "cuGraphInstantiateWithFlags cuGraphInstantiateWithParams",
        note: "A graph cannot be instantiated for launch from the device.",
    },
    Group { names: "cuGraphAddNode", note: "Nodes for external semaphores are refused." },
    Group {
        names: "cuGraphAddMemAllocNode",
        note: "Only device memory can be allocated. A graph reuses what it has freed, but keeps \
            its memory for as long as it exists, and shares none with other graphs.",
    },
    Group {
        names: "cuLaunchKernelEx cuFuncSetAttribute cuKernelSetAttribute \
            cuGraphKernelNodeSetAttribute",
        note: "Clusters of more than one block are refused. The events of a launch are recorded \
            when its kernel ends.",
    },
    Group {
        names: "cuStreamSetAttribute cuCtxSetCacheConfig cuCtxSetSharedMemConfig \
            cuFuncSetCacheConfig cuFuncSetSharedMemConfig cuKernelSetCacheConfig \
            cuCtxResetPersistingL2Cache cuProfilerStart cuProfilerStop",
        note: "These tune or watch NVIDIA's hardware. Their arguments are checked, and they \
            change nothing but what is read back.",
    },
    Group {
        names: "cuCtxSetLimit",
        note: "Only the limits of the stack, of `printf` and of the heap have an effect. A \
            thread that needs more stack than HIP gives fails its launch.",
    },
    Group {
        names: "cuCtxCreate cuCtxSetFlags cuDevicePrimaryCtxSetFlags",
        note: "Execution affinity, graphics sharing, core dumps and `CU_CTX_SYNC_MEMOPS` are \
            refused.",
    },
    Group {
        names: "cuCtxDisablePeerAccess",
        note: "Kernels can still reach the peer's memory afterwards.",
    },
    Group { names: "cuMemHostRegister", note: "I/O memory and read-only memory are refused." },
    Group {
        names: "cuPointerGetAttribute cuPointerGetAttributes",
        note: "Peer-to-peer tokens, and the address, size and id of the underlying mapping, are \
            refused.",
    },
    Group {
        names: "cuMemPoolCreate",
        note: "Only a pool of device memory can be shared, and only by file descriptor.",
    },
    Group {
        names: "cuDeviceGetDevResource cuCtxGetDevResource cuGreenCtxGetDevResource \
            cuDevResourceGenerateDesc cuGreenCtxStreamCreate",
        note: "Each stream of a green context has a hardware queue of its own, at the usual \
            priority. So work queues cannot be shared, and their configuration changes nothing.",
    },
    Group {
        names: "cuMemCreate cuMemExportToShareableHandle cuMemImportFromShareableHandle",
        note: "Only device memory is served, and it can be shared only by file descriptor.",
    },
    Group {
        names: "cuStreamWaitValue32 cuStreamWaitValue64 cuStreamBatchMemOp",
        note: "Flushing remote writes and atomic reductions are refused.",
    },
    Group {
        names: "cuModuleLoadDataEx cuLibraryLoadData cuLibraryLoadFromFile cuLinkCreate",
        note: "Options that tune NVIDIA's compiler are ignored. `CU_JIT_LTO`, \
            `CU_JIT_GLOBAL_SYMBOL_*`, `CU_JIT_OVERRIDE_DIRECTIVE_VALUES` and host function \
            tables are refused.",
    },
    Group {
        names: "cuLinkAddData cuLinkAddFile",
        note: "An input must carry PTX. NVVM IR is refused.",
    },
    Group { names: "cuLinkComplete", note: "The result is PTX text, not a cubin." },
    Group {
        names: "cuArrayCreate cuArray3DCreate cuMipmappedArrayCreate",
        note: "Compressed, packed and video formats are refused, as are sparse, deferred and \
            graphics arrays. A GPU without image hardware has no arrays at all.",
    },
    Group {
        names: "cuGraphicsGLRegisterBuffer cuGraphicsGLRegisterImage cuGLRegisterBufferObject \
            cuGLGetDevices",
        note: "OpenGL ES is refused, as is an OpenGL without direct state access. See \
            [opengl.md](opengl.md).",
    },
    Group {
        names: "cuGraphicsSubResourceGetMappedArray cuGraphicsResourceGetMappedMipmappedArray",
        note: "Unless a mapping is read-only, it gives a cube map or an array texture through only \
            one of these two.",
    },
    Group {
        names: "cuTexObjectCreate cuTexRefSetFlags",
        note: "Seamless cubemaps and views of only some layers are refused. sRGB needs four \
            channels, and does not work on linear memory. See \
            [ptx.md](ptx.md#textures-and-surfaces).",
    },
];
