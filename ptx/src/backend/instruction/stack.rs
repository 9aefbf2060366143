//! Reads and raises the wave's stack pointer.
//!
//! LLVM's own `alloca` of an unknown size is wrong on every GPU. Without flat scratch, it returns the wave's
//! offset in place of the lane's. With it, it takes as many times the size as a wave has lanes.

use super::{Emitter, Operands};
use crate::backend::assembly::{HIDE, MATERIALISE};

/// In bytes of one lane.
const STACK_ALIGNMENT: u32 = 16;

impl Emitter<'_, '_> {
    /// The bytes of a lane in one unit of `stacksave` and `stackrestore`. They scale the stack pointer by the
    /// wave's size even with flat scratch, where it counts a lane's bytes already.
    fn stack_unit(&self) -> u32 {
        let target = &self.module.program.target;
        if target.has_flat_scratch { 32 << u32::from(target.is_wave64) } else { 1 }
    }

    fn stack_pointer(&mut self) -> String {
        let pointer = step!(self, "call ptr addrspace(5) @llvm.stacksave()");
        step!(self, "ptrtoint ptr addrspace(5) {pointer} to i32")
    }

    pub(super) fn frame_end(&mut self) -> String {
        // An empty `alloca` makes LLVM keep a frame pointer, restore the stack on return, and tell HIP that
        // the stack grows. It also keeps the function from being inlined, and from making tail calls.
        let size = step!(self, "call i32 {HIDE}(i32 0)");
        let nothing = step!(self, "alloca i8, i32 {size}, addrspace(5)");
        self.line(format_args!("call void {MATERIALISE}(ptr addrspace(5) {nothing})"));

        let (units, unit) = (self.stack_pointer(), self.stack_unit());
        let above = step!(self, "add i32 {units}, 1");
        let bytes = step!(self, "mul i32 {above}, {unit}");
        format!("inttoptr i32 {bytes} to ptr addrspace(5)")
    }

    pub(super) fn raise_stack(&mut self, it: Operands) -> String {
        let (old, unit) = (self.stack_pointer(), self.stack_unit());
        let granule = unit.max(STACK_ALIGNMENT);
        let highest = step!(self, "call i32 @llvm.amdgcn.wave.reduce.umax({}, i32 0)", it.typed(0));
        let padded = step!(self, "add i32 {highest}, {}", granule - 1);
        let bytes = step!(self, "and i32 {padded}, -{granule}");
        let units = step!(self, "udiv i32 {bytes}, {unit}");
        let new = step!(self, "call i32 @llvm.umax(i32 {old}, i32 {units})");
        let pointer = step!(self, "inttoptr i32 {new} to ptr addrspace(5)");
        format!("call void @llvm.stackrestore(ptr addrspace(5) {pointer})")
    }
}
