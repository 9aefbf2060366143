//! Emits synchronising operations, and defines the function that computes each.
//!
//! `warp.rs` and `barrier.rs` decode the instructions and hold the code of the bodies.

use super::{Unit, barrier, counted_barrier, helper::build, warp};
use crate::ir::*;

impl Unit<'_> {
    /// Emits a synchronising operation, and reserves a function for its body at the first use.
    pub fn sync<'a>(&self, builder: &'a Builder, op: SyncOp, operands: &[Expr]) -> Vec<Expr<'a>> {
        let program = &mut *self.program.borrow_mut();
        if program.sync_body(op).is_none() {
            program.sync_bodies.push((op, program.functions.push(Function::default())));
        }
        builder.sync(op, operands)
    }

    /// Defines the bodies of the synchronising operations.
    pub fn define_sync_bodies(&self) {
        let bodies = self.program.borrow().sync_bodies.clone();
        for (op, id) in bodies {
            let (name, signature) = (format!("sync.{op}"), op.signature().unwrap_or_default());
            let body = build(Role::SyncBody, &name, signature.parameters, |_, operands| {
                self.expand_sync(op, operands)
            });
            self.program.borrow_mut().functions[id] = body;
        }
    }

    /// Computes a synchronising operation, given that its members are all active.
    pub fn expand_sync<'a>(&self, op: SyncOp, operands: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let mask = operands[0];
        match op {
            SyncOp::WarpBarrier => {
                mask.builder.synchronise(Scope::Warp);
                vec![]
            }
            // The result for a source outside the mask is undefined, so the mask plays no part.
            SyncOp::Shuffle(mode) => warp::expand_shuffle(mode, &operands[1..]).into(),
            SyncOp::Vote(mode) => vec![warp::expand_vote(mode, mask, operands[1])],
            SyncOp::MatchAny(_) => vec![warp::expand_match_any(mask, operands[1])],
            SyncOp::MatchAll(_) => vec![warp::expand_match_all(mask, operands[1])],
            SyncOp::Reduce(reduction) => vec![warp::expand_reduce(reduction, mask, operands[1])],
            SyncOp::Elect => vec![warp::lowest(warp::members(mask))],
            SyncOp::Barrier => {
                mask.builder.synchronise(Scope::Block);
                vec![]
            }
            SyncOp::BarrierCount => vec![barrier::expand_count(self, operands[1])],
            SyncOp::Arrive => vec![counted_barrier::expand_arrive(self, &operands[1..])],
        }
    }
}
