//! The list of PTX's instruction modifiers: every dotted word after an opcode that is not a type,
//! such as `.rn`, `.global` or `.v4`.

use strum::VariantArray;

use crate::tree::Space;

words! {
    /// A dotted word after an instruction's opcode, other than a type.
    Modifier:
    // Rounding and range
    Rn Rz Rm Rp Rna Rs Rni Rzi Rmi Rpi Approx Full Ftz Noftz Sat Satfinite Relu Oob Nan = "NaN"
    Xorsign Abs Pack Pzo ScaledN1 = "scaled::n1::ue8m0" ScaledN2 = "scaled::n2::ue8m0"
    // Integer arithmetic and bits
    Lo Hi Wide Cc Shiftamt Clamp Wrap L R F4e B4e Rc8 Ecl Ecr Rc16 Po Shr7 Shr15
    // Comparisons and classes; `lo` and `hi` compare too
    Eq Ne Lt Le Gt Ge Ls Hs Equ Neu Ltu Leu Gtu Geu Num Unordered = "nan"
    Finite Infinite Number Notanumber Normal Subnormal
    // Operations of atomics and reductions
    And Or Xor Add Inc Dec Min Max Cas Exch Popc
    // State spaces
    Global Const Local Shared SharedCta = "shared::cta" SharedCluster = "shared::cluster"
    Param ParamEntry = "param::entry" ParamFunc = "param::func" To
    // Vectors
    V2 V4 V8
    // Orders, scopes and proxies
    Weak Volatile Relaxed Acquire Release AcqRel Sc Mmio Cta Cluster Gpu Sys Gl Proxy Alias
    // Caches
    Ca Cg Cs Lu Cv Wb Wt Nc L1 = "L1" L2 = "L2"
    L1EvictNormal = "L1::evict_normal" L1EvictUnchanged = "L1::evict_unchanged"
    L1EvictFirst = "L1::evict_first" L1EvictLast = "L1::evict_last" L1NoAllocate = "L1::no_allocate"
    L2EvictNormal = "L2::evict_normal" L2EvictUnchanged = "L2::evict_unchanged"
    L2EvictFirst = "L2::evict_first" L2EvictLast = "L2::evict_last" L2CacheHint = "L2::cache_hint"
    L2Prefetch64 = "L2::64B" L2Prefetch128 = "L2::128B" L2Prefetch256 = "L2::256B"
    L1Prefetch32 = "L1::32B" ValidAddr Range Fractional Cvt
    // Warps, barriers and control flow
    Sync Aligned Arrive Red Warp Wait Up Down Bfly Idx All Any Uni Ballot Mask LaunchDependents
    // Asynchronous copies and `mbarrier`
    Async Bulk Tensor CommitGroup WaitGroup WaitAll Mbarrier Noinc Init Inval ArriveDrop ExpectTx
    CompleteTx NoComplete = "noComplete" TestWait TryWait Parity PendingCount
    // Textures and surfaces
    Geometry1d = "1d" Geometry2d = "2d" Geometry3d = "3d" A1d A2d Cube Acube Geometry2dms = "2dms"
    A2dms Base Level Grad G B A P Trap Zero
    // Matrices
    Load Store Mma C D Row Col Trans X1 X2 X4 Sp SpOrderedMetadata = "sp::ordered_metadata"
    M8n8 M8n8k4 M8n8k16 M8n8k32 M8n8k128 M16n8k4 M16n8k8 M16n8k16 M16n8k32 M16n8k64 M16n8k128
    M16n8k256 M16n16k8 M16n16k16 M8n32k16 M32n8k16
    // What textures and surfaces are asked
    Width Height Depth ChannelDataType ChannelOrder NormalizedCoords ArraySize NumMipmapLevels
    NumSamples ForceUnnormalizedCoords FilterMode AddrMode0 = "addr_mode_0"
    AddrMode1 = "addr_mode_1" AddrMode2 = "addr_mode_2" MemoryLayout
    // Fences and proxies
    MbarrierInit AsyncGeneric = "async::generic" TensormapGeneric = "tensormap::generic"
    GenericFabric = "generic::fabric" FabricGeneric = "fabric::generic"
    FabricFabric = "fabric::fabric" ProxyReadonly = "proxy::readonly"
    OnlySharedCta = "sync_restrict::shared::cta"
    OnlySharedCluster = "sync_restrict::shared::cluster"
    OnlySharedClusterRead = "sync_restrict::shared::cluster::read"
    // Layouts, phases and signals of `mbarrier`
    CheckLayout LayoutV0 = "layout::v0" LayoutV1 = "layout::v1"
    PhaseTypePrimary = "phase_type::primary" PhaseTypeConditional = "phase_type::conditional"
    CompleteBytes = "mbarrier::complete_tx::bytes"
    Complete16b = "mbarrier::complete_tx::16B" MbarrierArriveOne = "mbarrier::arrive::one"
    MbarrierReportDisabled = "mbarrier::report::disabled"
    MbarrierReportFabric = "mbarrier::report::fabric"
    ReportPer16bytes80000000 = "mbarrier::report::validity::per_16bytes::80000000"
    ReportPer16bytes8000 = "mbarrier::report::validity::per_16bytes::8000"
    ReportPer16bytes80 = "mbarrier::report::validity::per_16bytes::80"
    ReportPer16bytes8 = "mbarrier::report::validity::per_16bytes::8"
    ReportPerElementFf = "mbarrier::report::validity::per_element::ff"
    // Bulk and tensor copies
    Cp Reduce Prefetch Read BulkGroup CpMask IgnoreOob Geometry4d = "4d" Geometry5d = "5d" Tile
    Tiled TileGather4 = "tile::gather4" TileScatter4 = "tile::scatter4" Im2col Im2colW = "im2col::w"
    Im2colW128 = "im2col::w::128" Im2colNoOffs Im2colNoOffsW = "im2col_no_offs::w"
    MulticastCluster = "multicast::cluster" MulticastCluster16b = "multicast::cluster::16b"
    MulticastCluster32b = "multicast::cluster::32b" MulticastClusterAll = "multicast::cluster::all"
    OverrideGlobalAddress = "override::global_address" OverrideGlobalDim = "override::global_dim"
    OverrideGlobalDimStride = "override::global_dim_stride"
    // Tensor maps
    Tensormap Replace CpFenceproxy GlobalAddress Rank BoxDim GlobalDim GlobalStride ElementStride
    Elemtype InterleaveLayout SwizzleMode SwizzleAtomicity FillMode
    // Other blocks and other GPUs
    TryCancel QueryCancel IsCanceled GetFirstCtaid GetFirstCtaidX = "get_first_ctaid::x"
    GetFirstCtaidY = "get_first_ctaid::y" GetFirstCtaidZ = "get_first_ctaid::z" Ld St LdReduce
    AccF16 = "acc::f16" AccF32 = "acc::f32" Multimem Fabric TryGet TryPut TryRed TryPullred TryAtom
    Submit CountedBytes = "counted::bytes" OpRestrictFetching = "op_restrict::fetching"
    OnlyReads = "sync_restrict::reads"
    // Scales and sparsity
    M8n16 M16n8 M16n16 BlockScale Block16 Block32 ScaleVec1x = "scale_vec::1X"
    ScaleVec2x = "scale_vec::2X" ScaleVec4x = "scale_vec::4X" KindF16 = "kind::f16"
    KindTf32 = "kind::tf32" KindF8f6f4 = "kind::f8f6f4" KindI8 = "kind::i8" KindTi16 = "kind::ti16"
    KindMxf8f6f4 = "kind::mxf8f6f4" KindMxf4 = "kind::mxf4" KindMxf4nvf4 = "kind::mxf4nvf4"
    Spcompress Sparse1Of2 = "sp::1:2" Sparse1Of4 = "sp::1:4" Sparse1Of8 = "sp::1:8"
    Sparse1Of16 = "sp::1:16" Sparse2Of4 = "sp::2:4" Sparse2Of8 = "sp::2:8" Sparse2Of16 = "sp::2:16"
    Sparse4Of8 = "sp::4:8" Sparse4Of16 = "sp::4:16"
    // `tcgen05`
    Alloc Dealloc Exclusive RelinquishAllocPermit Commit Shift Ashift Ws CtaGroup1 = "cta_group::1"
    CtaGroup2 = "cta_group::2" WaitLd = "wait::ld" WaitSt = "wait::st"
    FenceBeforeThreadSync = "fence::before_thread_sync"
    FenceAfterThreadSync = "fence::after_thread_sync"
    OnlySharedReadMmaA = "sync_restrict::shared::read::mma::a"
    DecompressLutB = "decompress::lut::b" Pack16b = "pack::16b" Unpack16b = "unpack::16b"
    Warpx20213 = "warpx2::02_13" Warpx20123 = "warpx2::01_23" Warpx4 X8 X16 X32 X64 X128
    Shape4x256b = "4x256b" Shape16x32bx2 = "16x32bx2" Shape16x64b = "16x64b"
    Shape16x128b = "16x128b" Shape16x256b = "16x256b" Shape32x32b = "32x32b"
    Shape32x128b = "32x128b" Shape64x128b = "64x128b" Shape128x128b = "128x128b"
    Shape128x256b = "128x256b" CollectorAFill = "collector::a::fill"
    CollectorAUse = "collector::a::use" CollectorALastuse = "collector::a::lastuse"
    CollectorADiscard = "collector::a::discard" CollectorBFill = "collector::b::fill"
    CollectorBUse = "collector::b::use" CollectorBLastuse = "collector::b::lastuse"
    CollectorBDiscard = "collector::b::discard" CollectorB0Fill = "collector::b0::fill"
    CollectorB0Use = "collector::b0::use" CollectorB0Lastuse = "collector::b0::lastuse"
    CollectorB0Discard = "collector::b0::discard" CollectorB1Fill = "collector::b1::fill"
    CollectorB1Use = "collector::b1::use" CollectorB1Lastuse = "collector::b1::lastuse"
    CollectorB1Discard = "collector::b1::discard" CollectorB2Fill = "collector::b2::fill"
    CollectorB2Use = "collector::b2::use" CollectorB2Lastuse = "collector::b2::lastuse"
    CollectorB2Discard = "collector::b2::discard" CollectorB3Fill = "collector::b3::fill"
    CollectorB3Use = "collector::b3::use" CollectorB3Lastuse = "collector::b3::lastuse"
    CollectorB3Discard = "collector::b3::discard"
    // `wgmma`
    MmaAsync Fence M64n8k8 M64n16k8 M64n24k8 M64n32k8 M64n40k8 M64n48k8 M64n56k8 M64n64k8 M64n72k8
    M64n80k8 M64n88k8 M64n96k8 M64n104k8 M64n112k8 M64n120k8 M64n128k8 M64n136k8 M64n144k8 M64n152k8
    M64n160k8 M64n168k8 M64n176k8 M64n184k8 M64n192k8 M64n200k8 M64n208k8 M64n216k8 M64n224k8
    M64n232k8 M64n240k8 M64n248k8 M64n256k8 M64n8k16 M64n16k16 M64n24k16 M64n32k16 M64n40k16
    M64n48k16 M64n56k16 M64n64k16 M64n72k16 M64n80k16 M64n88k16 M64n96k16 M64n104k16 M64n112k16
    M64n120k16 M64n128k16 M64n136k16 M64n144k16 M64n152k16 M64n160k16 M64n168k16 M64n176k16
    M64n184k16 M64n192k16 M64n200k16 M64n208k16 M64n216k16 M64n224k16 M64n232k16 M64n240k16
    M64n248k16 M64n256k16 M64n8k32 M64n16k32 M64n24k32 M64n32k32 M64n40k32 M64n48k32 M64n56k32
    M64n64k32 M64n72k32 M64n80k32 M64n88k32 M64n96k32 M64n104k32 M64n112k32 M64n120k32 M64n128k32
    M64n136k32 M64n144k32 M64n152k32 M64n160k32 M64n168k32 M64n176k32 M64n184k32 M64n192k32
    M64n200k32 M64n208k32 M64n216k32 M64n224k32 M64n232k32 M64n240k32 M64n248k32 M64n256k32 M64n8k64
    M64n16k64 M64n24k64 M64n32k64 M64n40k64 M64n48k64 M64n56k64 M64n64k64 M64n72k64 M64n80k64
    M64n88k64 M64n96k64 M64n104k64 M64n112k64 M64n120k64 M64n128k64 M64n136k64 M64n144k64 M64n152k64
    M64n160k64 M64n168k64 M64n176k64 M64n184k64 M64n192k64 M64n200k64 M64n208k64 M64n216k64
    M64n224k64 M64n232k64 M64n240k64 M64n248k64 M64n256k64 M64n8k256 M64n16k256 M64n24k256
    M64n32k256 M64n48k256 M64n64k256 M64n80k256 M64n96k256 M64n112k256 M64n128k256 M64n144k256
    M64n160k256 M64n176k256 M64n192k256 M64n208k256 M64n224k256 M64n240k256 M64n256k256
}

impl Modifier {
    /// The state space that this modifier names.
    pub(crate) fn space(self) -> Option<Space> {
        Some(match self {
            Self::Global => Space::Global,
            Self::Const => Space::Const,
            Self::Local => Space::Local,
            Self::Shared | Self::SharedCta | Self::SharedCluster => Space::Shared,
            Self::Param | Self::ParamEntry | Self::ParamFunc => Space::Param,
            _ => return None,
        })
    }

    pub(crate) fn for_space(space: Space) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|modifier| modifier.space() == Some(space))
    }
}
