//! `bar` and `barrier`: the barriers of a block.
//!
//! PTX has 16 numbered barriers, and the hardware has one, which all waves of the block must pass.
//! A block can wait at only one whole-block barrier at a time, so the hardware's serves for every
//! number. A barrier with a thread count needs the software in `counted_barrier.rs`. So do all
//! whole-block barriers of a program in which one number may be used in both ways.

use std::cell::Cell;

use ptx_parser::tree::Modifier::*;

use super::{Unit, counted_barrier, site::Site, variables::Shared, warp};
use crate::ir::*;

pub const BARRIERS: u32 = 16;

/// The barrier numbers that the program may use, as one bit each.
#[derive(Default)]
pub struct Barriers {
    whole_block: Cell<u32>,
    counted: Cell<u32>,
}

impl Barriers {
    pub fn any_is_counted(&self) -> bool {
        self.counted.get() != 0
    }
}

pub fn barrier(site: &Site) {
    site.ignore(&[Cta, Sync]);
    let aligned = site.has(Aligned) || site.instruction.opcode == ptx_parser::tree::Opcode::Bar;
    if site.has(Warp) {
        return warp::synchronise(site);
    } else if site.has(Cluster) {
        // A cluster is one block. Arriving later than the program says is always allowed, so
        // `.arrive` does nothing and `.wait` is a whole barrier.
        site.ignore(&[Arrive, Release, Relaxed, Acquire]);
        if site.has(Wait) {
            emit(site, BarrierAction::Wait, aligned, site.builder.i32(0), None, None);
        }
        return;
    }

    if !site.has(Red) {
        let action = if site.has(Arrive) { BarrierAction::Arrive } else { BarrierAction::Wait };
        emit(site, action, aligned, site.read(0), site.read_optional(1), None);
        return;
    }
    let last = site.operand_count() - 1;
    let threads = (last == 3).then(|| site.read(2));
    let count = |condition| {
        emit(site, BarrierAction::Count, aligned, site.read(1), threads, Some(condition))
    };
    if site.has(Popc) {
        site.write(0, count(site.read(last)));
    } else if site.has(Or) {
        site.write(0, count(site.read(last)).ne(0));
    } else if site.has(And) {
        site.write(0, count(!site.read(last)).eq(0));
    }
}

fn emit<'a>(
    site: &Site<'a>,
    action: BarrierAction,
    aligned: bool,
    number: Expr<'a>,
    threads: Option<Expr<'a>>,
    condition: Option<Expr<'a>>,
) -> Expr<'a> {
    let (builder, unit) = (site.builder, site.context.unit);
    let counted = threads.is_some();
    let possible = number.known().map_or(u32::MAX, |number| 1 << (number as u32 % BARRIERS));
    let used = if counted { &unit.barriers.counted } else { &unit.barriers.whole_block };
    used.update(|numbers| numbers | possible);

    // `__syncthreads` says that it is aligned, yet CUDA lets lanes reach it from different
    // branches.
    let barrier = BlockBarrier { action, counted, aligned: aligned && counted };
    let operands = [
        builder.i32(u32::MAX),
        number,
        threads.unwrap_or_else(|| builder.i32(0)),
        condition.unwrap_or_else(|| builder.bool(false)),
    ];
    unit.sync(builder, SyncOp::Barrier(barrier), &operands)[0]
}

/// `operands` are the barrier's number, the thread count and the condition.
pub fn expand<'a>(unit: &Unit, barrier: BlockBarrier, operands: &[Expr<'a>]) -> Expr<'a> {
    let builder = operands[0].builder;
    let shares_a_number = unit.barriers.whole_block.get() & unit.barriers.counted.get() != 0;
    if barrier.counted || shares_a_number {
        counted_barrier::pass(unit, barrier.action, operands)
    } else if barrier.action == BarrierAction::Count {
        count(unit, operands[2])
    } else {
        builder.synchronise(Scope::Block);
        builder.i32(0)
    }
}

/// `bar.red` for the whole block: counts the threads whose condition holds, in a word of LDS.
fn count<'a>(unit: &Unit, condition: Expr<'a>) -> Expr<'a> {
    let builder = condition.builder;
    let counter = unit.shared(builder, Shared::BarrierCount, Layout { size: 4, alignment: 4 });
    let access = AccessKind::Atomic(Ordering::Relaxed, Scope::Block);
    counter.store(access, builder.i32(0));
    builder.synchronise(Scope::Block);
    builder.when(condition, || {
        counter.atomic(AtomicOp::Add, Ordering::Relaxed, Scope::Block, builder.i32(1));
    });
    builder.synchronise(Scope::Block);
    let count = counter.load(access, Type::I32);
    // No thread may clear the counter for the next time before all have read it.
    builder.synchronise(Scope::Block);
    count
}
