//! Divergence analysis: finds the branches at which the threads of a warp, or of a block, may go
//! different ways.
//!
//! A value is varying if it may differ between threads. Thread numbers, atomics, calls, a
//! function's parameters and loads that may read a thread's own stack are varying, and so is all
//! that depends on them. A branch on a varying value is divergent.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use crate::ir::*;

/// Whether an operation with a full mask gives one result to all threads of a warp, or of a block.
fn has_uniform_results(op: SyncOp, scope: Scope) -> bool {
    match op {
        SyncOp::Barrier(_) => true,
        SyncOp::Vote(_) | SyncOp::Reduce(_) => scope == Scope::Warp,
        _ => false,
    }
}

/// The targets of each divergent branch. `scope` says whether to compare the threads of a warp or
/// of a block.
pub fn divergent_branches(function: &Function, scope: Scope) -> FxHashSet<Vec<Block>> {
    let flow = Flow::new(function);
    let loops = Loops::new(&flow);
    let mut varying = EntitySet::new();
    let is_parameter = |value| matches!(function.values[value].op, Op::Parameter(_));
    let varies = |varying: &EntitySet<Value>, &value: &Value| {
        varying.contains(value) || (is_parameter(value) && function.kernel.is_none())
    };
    let diverges = |varying: &EntitySet<Value>, block: Block| {
        let terminator = &function.blocks[block].terminator;
        terminator.successors().len() > 1 && varies(varying, &terminator.operands()[0])
    };
    // The blocks after a divergent branch. Their phis are varying, because lanes may come by
    // different edges.
    let mut divergent_blocks = EntitySet::new();

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let predecessors = &flow.predecessors[block];
            if predecessors
                .iter()
                .any(|&from| divergent_blocks.contains(from) || diverges(&varying, from))
            {
                changed |= divergent_blocks.insert(block);
            }
            // The lanes that are in a loop are all in the same iteration, so the phis of its header
            // are an exception.
            let is_header =
                loops.innermost[block].expand() == Some(block) && predecessors.len() == 2;
            for &value in &function.blocks[block].body {
                let Instruction { op, operands, .. } = &function.values[value];
                if let Some((op, mask)) = function.values[value].as_sync()
                    && has_uniform_results(op, scope)
                    && function.constant(mask) == Some(u32::MAX.into())
                {
                    continue;
                }
                let is_source = match op {
                    Op::Phi(_) => divergent_blocks.contains(block) && !is_header,
                    Op::Query(Query::Thread(_) | Query::Lane)
                    | Op::Atomic(..)
                    | Op::Sync(_)
                    | Op::Call(_) => true,
                    Op::Load(_) => matches!(
                        function.ty(operands[0]).space(),
                        Some(Space::Local | Space::Generic)
                    ),
                    _ => false,
                };
                if is_source || operands.iter().any(|operand| varies(&varying, operand)) {
                    changed |= varying.insert(value);
                }
            }
        }
    }
    let branches = flow.order.iter().filter(|&&block| diverges(&varying, block));
    branches.map(|&block| function.blocks[block].terminator.successors().to_vec()).collect()
}
