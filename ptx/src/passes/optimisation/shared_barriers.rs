//! Lets the loads of `cp.async` stay in flight across a block barrier.
//!
//! A barrier orders all memory, so on RDNA its fence waits for every load. That is needless if the threads hand
//! each other nothing in global memory, and none has read any since the last barrier, other than by a copy.

use cranelift_entity::EntitySet;

use crate::ir::*;

pub fn run(function: &mut Function) {
    if !function.overlaps_copies || function.kernel.is_none() {
        return;
    }
    let is_far = |it: &Instruction| {
        matches!(function.ty(it.operands[0]).space(), Some(Space::Global | Space::Generic))
    };
    let hands_over = |it: &Instruction| match it.op {
        Op::Load(Access {
            kind: AccessKind::Plain | AccessKind::ReadOnly | AccessKind::Copy,
            ..
        }) => false,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) => is_far(it),
        Op::Call(_)
        | Op::Image(..)
        | Op::Fence(_, Scope::Block | Scope::Device | Scope::System) => true,
        _ => false,
    };
    if !next_barriers(function, hands_over).is_empty() {
        return;
    }
    // After such a barrier, another thread may overwrite what has been read.
    let kept = next_barriers(function, |it| {
        matches!(it.op, Op::Load(Access { kind: AccessKind::Plain, .. })) && is_far(it)
    });
    Builder::edit(function, |builder| {
        for block in builder.blocks() {
            builder.rebuild(block, |value| {
                if builder.function().values[value].op != Op::BLOCK_BARRIER || kept.contains(value)
                {
                    return builder.append(value);
                }
                for op in [
                    Op::SharedFence(Ordering::Release),
                    Op::Barrier(Scope::Block),
                    Op::SharedFence(Ordering::Acquire),
                ] {
                    builder.emit(op, &[], Type::VOID);
                }
            });
        }
    });
}

/// The barriers that a thread may come to first after an instruction that passes the test.
fn next_barriers(function: &Function, test: impl Fn(&Instruction) -> bool) -> EntitySet<Value> {
    let (mut found, mut entered_after) = (EntitySet::new(), EntitySet::new());
    let mut pending = Vec::from_iter(function.blocks.keys());
    while let Some(block) = pending.pop() {
        let mut is_after = entered_after.contains(block);
        for &value in &function.blocks[block].body {
            let instruction = &function.values[value];
            if instruction.op.is_block_barrier() && std::mem::take(&mut is_after) {
                found.insert(value);
            }
            is_after |= test(instruction);
        }
        let successors = function.blocks[block].terminator.successors().iter();
        pending.extend(successors.filter(|&&it| is_after && entered_after.insert(it)));
    }
    found
}
