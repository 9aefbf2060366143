//! Emits [`Query`]: a thread's position in its warp, block and grid, and what else the hardware
//! knows about it. The values come from registers, the dispatch packet and the hidden kernel
//! arguments.

use super::{Emitter, Operands};
use crate::ir::*;

/// Offsets among the hidden kernel arguments of code object v5.
const HIDDEN_BLOCK_COUNTS: u32 = 0;
const HIDDEN_GROUP_SIZES: u32 = 12;
/// Offsets in a dispatch packet.
const PACKET_GROUP_SIZES: u32 = 4;
const PACKET_GRID_SIZES: u32 = 12;
const PACKET_SHARED_SIZE: u32 = 28;
const PACKET_ARGUMENTS: u32 = 40;
/// The number of RDNA's register `HW_ID1`, and of `HW_ID` on the other GPUs. With each come the
/// offset and width of three fields: the compute unit, the shader array and the shader engine.
const HARDWARE_IDS: [(u32, [(u32, u32); 3]); 2] =
    [(23, [(10, 4), (16, 1), (18, 3)]), (4, [(8, 4), (12, 1), (13, 3)])];

impl Emitter<'_, '_> {
    pub(super) fn query(&mut self, query: Query, it: Operands) -> String {
        let has_hidden_sizes = self.module.program.target.has_apertures;
        let rows_are_waves = !self.is_wave64() && self.module.program.regular_blocks.is_some();
        let mut field = |table: &str, offset: u32, ty: &str| {
            let table = step!(self, "call ptr addrspace(4) @llvm.amdgcn.{table}.ptr()");
            let field =
                step!(self, "getelementptr inbounds i8, ptr addrspace(4) {table}, i64 {offset}");
            format!("load {ty}, ptr addrspace(4) {field}, !invariant.load !{{}}, !noundef !{{}}")
        };
        match query {
            // LLVM then keeps what follows from it in scalar registers.
            Query::Thread(axis @ (Axis::Y | Axis::Z)) if rows_are_waves => {
                let own = step!(self, "{}", it.call(format_args!("amdgcn.workitem.id.{axis}")));
                let limit = abi::MAX_BLOCK_THREADS;
                format!("call range(i32 0, {limit}) i32 @llvm.amdgcn.readfirstlane(i32 {own})")
            }
            Query::Thread(axis) => it.call(format_args!("amdgcn.workitem.id.{axis}")),
            Query::Block(axis) => it.call(format_args!("amdgcn.workgroup.id.{axis}")),
            Query::GridSize(axis) if !has_hidden_sizes => {
                let threads = field("dispatch", PACKET_GRID_SIZES + 4 * axis as u32, "i32");
                let size = self.query(Query::BlockSize(axis), it);
                format!("udiv i32 {}, {}", step!(self, "{threads}"), step!(self, "{size}"))
            }
            Query::GridSize(axis) => {
                field("implicitarg", HIDDEN_BLOCK_COUNTS + 4 * axis as u32, "i32")
            }
            Query::BlockSize(axis) => {
                let (table, sizes) = match has_hidden_sizes {
                    true => ("implicitarg", HIDDEN_GROUP_SIZES),
                    false => ("dispatch", PACKET_GROUP_SIZES),
                };
                let load = field(table, sizes + 2 * axis as u32, "i16");
                let size =
                    step!(self, "{load}, !range !{{i16 1, i16 {}}}", abi::MAX_BLOCK_THREADS + 1);
                format!("zext i16 {size} to i32")
            }
            Query::SharedSize => field("dispatch", PACKET_SHARED_SIZE, "i32"),
            Query::Lane => format!("and i32 {}, 31", self.lane_in_wave()),
            Query::ActiveLanes => self.ballot("i1 true"),
            Query::Arguments => field("dispatch", PACKET_ARGUMENTS, "ptr addrspace(4)"),
            Query::LaneInWave => format!("add i32 {}, 0", self.lane_in_wave()),
            Query::Zeros => "getelementptr i8, ptr addrspace(1) @constant.zeros, i64 0".into(),
            Query::Launch => it.call("amdgcn.dispatch.id"),
            Query::Processor => {
                let (register, fields) = HARDWARE_IDS[usize::from(self.is_wave64())];
                let [group, array, engine] = fields.map(|(offset, width)| {
                    let field = register | offset << 6 | (width - 1) << 11;
                    step!(self, "call i32 @llvm.amdgcn.s.getreg(i32 {field})")
                });
                let (array, engine) =
                    (step!(self, "shl i32 {array}, 4"), step!(self, "shl i32 {engine}, 5"));
                format!("or i32 {group}, {}", step!(self, "or i32 {array}, {engine}"))
            }
            Query::Ticks => it.call("readsteadycounter"),
            Query::Import(name) => {
                format!("load i64, ptr addrspace(4) @{name}, !invariant.load !{{}}")
            }
            Query::IsShared => it.call("amdgcn.is.shared"),
            Query::IsLocal => it.call("amdgcn.is.private"),
            // The kernel's arguments end where the hidden arguments begin.
            Query::IsArgument => {
                let start = field("dispatch", PACKET_ARGUMENTS, "ptr");
                let start = step!(self, "{start}");
                let end = step!(self, "call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()");
                let end = step!(self, "addrspacecast ptr addrspace(4) {end} to ptr");
                let above = step!(self, "icmp uge {}, {start}", it.typed(0));
                format!("and i1 {above}, {}", step!(self, "icmp ult {}, {end}", it.typed(0)))
            }
        }
    }
}
