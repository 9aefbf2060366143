//! Recognises spin loops, in which a thread waits for another thread's store.
//!
//! This is a heuristic. It misses a loop that changes the address it polls, or that polls with a
//! plain load.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use crate::ir::*;

/// Whether an instruction can see a store that another thread makes meanwhile.
pub fn observes(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Load(Access { kind, .. }) => {
            matches!(kind, AccessKind::Volatile | AccessKind::Atomic(..))
        }
        Op::Atomic(..) => true,
        _ => false,
    }
}

/// Whether a loop reads the same address in each iteration, and branches on what it reads.
/// `observers` are the functions that reach an instruction which [`observes`].
pub fn is_spin_loop(function: &Function, body: &Loop, observers: &EntitySet<FunctionId>) -> bool {
    let inside: FxHashSet<Value> =
        body.blocks.iter().flat_map(|&block| &function.blocks[block].body).copied().collect();
    // The instructions in the loop on which some values depend.
    let sources = |mut pending: Vec<Value>| {
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if inside.contains(&value) && found.insert(value) {
                pending.extend(&function.values[value].operands);
            }
        }
        found
    };
    let header = &function.blocks[body.header].body;
    let is_carried =
        |value: &Value| matches!(function.values[*value].op, Op::Phi(_)) && header.contains(value);
    let polls = |&value: &Value| {
        let instruction = &function.values[value];
        match instruction.op {
            Op::Call(callee) => observers.contains(callee),
            _ if !observes(instruction) || retries(function, value) => false,
            _ => !sources(vec![instruction.operands[0]]).iter().any(is_carried),
        }
    };
    if !inside.iter().any(polls) {
        return false;
    }

    // Any branch counts, since it may set a flag that ends the loop later. So does any load from
    // the stack, where a debug build keeps the value that it polled.
    let conditions =
        body.blocks.iter().flat_map(|&block| function.blocks[block].terminator.operands());
    sources(conditions.copied().collect()).iter().any(|value| {
        let Instruction { op, operands, .. } = &function.values[*value];
        let from_stack = matches!(op, Op::Load(_))
            && matches!(function.ty(operands[0]).space(), Some(Space::Local | Space::Generic));
        from_stack || polls(value)
    })
}

/// Whether this is a compare-and-swap that expects what it saw the last time. That fails only
/// because another thread succeeded, so it waits for nobody.
fn retries(function: &Function, value: Value) -> bool {
    let Instruction { op, operands, .. } = &function.values[value];
    matches!(op, Op::Atomic(AtomicOp::CompareExchange, ..)) && {
        let expected = &function.values[function.without_casts(operands[1])];
        matches!(expected.op, Op::Phi(_))
            && expected.operands.iter().any(|&it| function.without_casts(it) == value)
    }
}
