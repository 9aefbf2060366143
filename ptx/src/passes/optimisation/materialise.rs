//! Keeps LLVM from moving arithmetic past a block barrier.
//!
//! LLVM sinks arithmetic to the basic block that uses its result. The loads that feed it cannot
//! pass the barrier, so all their results would stay in registers, or spill. This pass forces each
//! such result into a register in the basic block that computes it.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::ir::*;

pub fn run(function: &mut Function) {
    let mut homes = SecondaryMap::<Value, PackedOption<Block>>::new();
    for (block, BlockData { body, .. }) in &function.blocks {
        let is_barrier = |op: SyncOp| op.is_block_barrier() || op == SyncOp::Arrive;
        if body.iter().any(|&it| matches!(function.values[it].op, Op::Sync(op) if is_barrier(op))) {
            let is_arithmetic = |&&it: &&Value| {
                let Instruction { op, ty, .. } = &function.values[it];
                matches!(op, Op::Float(..) | Op::DotBytes(..)) && matches!(ty.total_bits(), 32 | 64)
            };
            body.iter().filter(is_arithmetic).for_each(|&it| homes[it] = block.into());
        }
    }
    let mut crossing = Vec::new();
    for (block, BlockData { body, .. }) in &function.blocks {
        for &operand in body.iter().flat_map(|&it| &function.values[it].operands) {
            let value = function.without_casts(operand);
            if homes[value].expand().is_some_and(|home| home != block) {
                crossing.extend(homes[value].take().map(|home| (home, value)));
            }
        }
    }
    for (home, value) in crossing {
        let materialise = function.create(Op::Materialise, &[value], Type::VOID);
        function.blocks[home].body.push(materialise);
    }
}
