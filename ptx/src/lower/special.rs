//! Reads PTX's special registers, such as `%tid`, `%laneid` and `%clock`.

use abi::{Address, symbols};
use ptx_parser::tree::{self, SpecialRegister, SpecialRegister::*};

use super::{site::Site, variables::Shared};
use crate::ir::{Axis, Builder, Expr, Layout, Query};

/// The shared memory that NVIDIA's GPUs reserve in each block for system software. Here only a kernel
/// that asks for its address has it. Cooperative groups keep 288 bytes at `%reserved_smem_offset_1`
/// for tiles that are wider than a warp.
const RESERVED_SHARED_BYTES: u32 = 1024;

pub fn read<'a>(site: &Site<'a>, register: SpecialRegister) -> Expr<'a> {
    let query = |query| site.builder.query(query);
    let imported = |address| site.builder.import(address).address();
    let along = |axis| match axis {
        tree::Axis::X => Axis::X,
        tree::Axis::Y => Axis::Y,
        tree::Axis::Z => Axis::Z,
    };
    let from_own_lane = |bits: i32| site.builder.i32(bits as u32) << query(Query::Lane);
    let reserved = |offset: u32| {
        let layout = Layout { size: RESERVED_SHARED_BYTES.into(), alignment: 16 };
        site.context.unit.shared(site.builder, Shared::Reserved, layout).address() + offset
    };
    // The hardware's cycle counter wraps too soon, so cycles are measured in real time too.
    let time = |per_tick| {
        let scaled = query(Query::Ticks).low(128) * query(Query::Import(per_tick)).low(128);
        (scaled >> symbols::FRACTION_BITS).low(64)
    };
    match register {
        Tid(axis) => query(Query::Thread(along(axis))),
        Ntid(axis) => query(Query::BlockSize(along(axis))),
        Ctaid(tree::Axis::X) | Clusterid(tree::Axis::X) if site.context.unit.is_grid_slice => {
            query(Query::Block(Axis::X)) + imported(Address::FirstBlock).low(32)
        }
        Nctaid(tree::Axis::X) | Nclusterid(tree::Axis::X) if site.context.unit.is_grid_slice => {
            imported(Address::GridWidth).low(32)
        }
        // A cluster is one block.
        Ctaid(axis) | Clusterid(axis) => query(Query::Block(along(axis))),
        Nctaid(axis) | Nclusterid(axis) => query(Query::GridSize(along(axis))),
        ClusterCtaid(_) | ClusterCtarank | IsExplicitCluster => site.builder.i32(0),
        ClusterNctaid(_) | ClusterNctarank => site.builder.i32(1),

        Laneid => query(Query::Lane),
        LanemaskEq => from_own_lane(1),
        LanemaskGe => from_own_lane(-1),
        LanemaskGt => from_own_lane(-2),
        LanemaskLt => !from_own_lane(-1),
        LanemaskLe => !from_own_lane(-2),
        Warpid => thread_in_block(site.builder) >> 5,
        Smid => query(Query::Processor),
        Nsmid => site.builder.i32(Query::PROCESSORS),
        Gridid => query(Query::Launch),
        Nwarpid => site.builder.i32(abi::MAX_BLOCK_THREADS / 32),

        Clock | Clock64 => time(symbols::CYCLES_PER_TICK),
        ClockHi => read(site, Clock64) >> 32,
        Globaltimer | GlobaltimerLo => time(symbols::NANOSECONDS_PER_TICK),
        GlobaltimerHi => read(site, Globaltimer) >> 32,

        TotalSmemSize | AggrSmemSize => query(Query::SharedSize),
        DynamicSmemSize => {
            query(Query::SharedSize) - site.context.unit.dynamic_shared(site.builder, 1).address()
        }
        Envreg(1) => (imported(Address::GridBarrier) >> 32).low(32),
        Envreg(2) => imported(Address::GridBarrier).low(32),
        // NVIDIA's driver sets these only for its profiler.
        Envreg(_) | Pm(_) | Pm64(_) => site.builder.i32(0),
        ReservedSmemOffsetBegin | ReservedSmemOffset(0) => reserved(0),
        ReservedSmemOffset(1) => reserved(RESERVED_SHARED_BYTES / 2),
        ReservedSmemOffsetEnd => reserved(RESERVED_SHARED_BYTES),
        ReservedSmemOffsetCap => site.builder.i32(RESERVED_SHARED_BYTES),
        _ => {
            site.refuse(format_args!("`%{register}`"));
            site.builder.i32(0)
        }
    }
}

pub fn thread_in_block(builder: &Builder) -> Expr<'_> {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| builder.query(Query::Thread(axis)));
    let [width, height] = [Axis::X, Axis::Y].map(|axis| builder.query(Query::BlockSize(axis)));
    (z * height + y) * width + x
}

pub fn block_threads(builder: &Builder) -> Expr<'_> {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| builder.query(Query::BlockSize(axis)));
    x * y * z
}
