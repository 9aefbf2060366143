//! Emits shuffles and ballots. Where two warps share a 64-lane wave, each is confined to its own
//! half.

use std::fmt::Display;

use super::{Emitter, Operands};

impl Emitter<'_, '_> {
    pub(super) fn is_wave64(&self) -> bool {
        self.module.program.target.is_wave64
    }

    pub(super) fn lane_in_wave(&mut self) -> String {
        let low = step!(self, "call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)");
        let lanes = if self.is_wave64() { 64 } else { 32 };
        step!(self, "call range(i32 0, {lanes}) i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 {low})")
    }

    /// The lane of the wave at which this warp starts: 0 or 32.
    fn first_lane(&mut self) -> String {
        if self.is_wave64() {
            step!(self, "and i32 {}, 32", self.lane_in_wave())
        } else {
            "0".into()
        }
    }

    /// To LLVM, a shuffle or a ballot only computes a value. A lane that will not use it could then leave
    /// a loop earlier, although the other lanes need its operand.
    pub(super) fn involve_all_lanes(&mut self) {
        self.line(format_args!("call void @llvm.sideeffect()"));
    }

    pub(super) fn shuffle(&mut self, it: Operands) -> String {
        let first = self.first_lane();
        let lane = step!(self, "or {}, {first}", it.typed(1));
        self.permute(it, lane)
    }

    /// Reads the first operand in this lane of the wave.
    pub(super) fn permute(&mut self, it: Operands, lane: impl Display) -> String {
        let address = step!(self, "shl i32 {lane}, 2");
        format!("call i32 @llvm.amdgcn.ds.bpermute(i32 {address}, {})", it.typed(0))
    }

    pub(super) fn shuffle_xor(&mut self, bits: u8, it: Operands) -> String {
        const ROW_XMASK: u32 = 0x160;
        self.involve_all_lanes();
        match u32::from(bits) {
            ..4 => within_quad(it, |lane| lane ^ bits),
            bits @ ..16 if !self.is_wave64() => dpp(it, ROW_XMASK + bits),
            // Each lane reads the lane at its own position in the other row of 16.
            16 if !self.is_wave64() => format!(
                "call i32 @llvm.amdgcn.permlanex16(i32 0, {}, i32 u0x76543210, i32 u0xfedcba98, i1 false, i1 true)",
                it.typed(0)
            ),
            // The pattern has masks to `and`, `or` and `xor` with, and applies to each 32 lanes.
            bits => it.call_with("amdgcn.ds.swizzle", format_args!("i32 {}", 31 | bits << 10)),
        }
    }

    pub(super) fn ballot(&mut self, condition: impl Display) -> String {
        if !self.is_wave64() {
            return format!("call i32 @llvm.amdgcn.ballot({condition})");
        }
        let both = step!(self, "call i64 @llvm.amdgcn.ballot({condition})");
        let first = step!(self, "zext i32 {} to i64", self.first_lane());
        format!("trunc i64 {} to i32", step!(self, "lshr i64 {both}, {first}"))
    }
}

/// DPP's `quad_perm` has two bits for the source of each lane.
pub(super) fn within_quad(it: Operands, source: impl Fn(u8) -> u8) -> String {
    dpp(it, (0..4).map(|lane| u32::from(source(lane)) << (2 * lane)).sum())
}

fn dpp(it: Operands, control: u32) -> String {
    let value = it.typed(0);
    format!(
        "call i32 @llvm.amdgcn.update.dpp(i32 poison, {value}, i32 {control}, i32 15, i32 15, i1 true)"
    )
}
