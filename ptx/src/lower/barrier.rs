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

    fn share_a_number(&self) -> bool {
        self.whole_block.get() & self.counted.get() != 0
    }
}

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Arrive,
    Wait,
    /// Waits, and counts the threads for which the condition holds.
    Count(Expr<'a>),
}

/// `.aligned` is not relied on. `__syncthreads` says it, yet CUDA lets lanes reach that from different
/// branches.
pub fn barrier(site: &Site) {
    site.ignore(&[Cta, Sync, Aligned]);
    if site.has(Warp) {
        return warp::synchronise(site);
    } else if site.has(Cluster) {
        // A cluster is one block. Arriving later than the program says is always allowed, so
        // `.arrive` does nothing and `.wait` is a whole barrier.
        site.ignore(&[Arrive, Release, Relaxed, Acquire]);
        if site.has(Wait) {
            emit(site, Action::Wait, site.builder.i32(0), None);
        }
        return;
    }

    if !site.has(Red) {
        let action = if site.has(Arrive) { Action::Arrive } else { Action::Wait };
        emit(site, action, site.read(0), site.read_optional(1));
        return;
    }
    let last = site.operand_count() - 1;
    let threads = (last == 3).then(|| site.read(2));
    let count = |condition| emit(site, Action::Count(condition), site.read(1), threads);
    if site.has(Popc) {
        site.write(0, count(site.read(last)));
    } else if site.has(Or) {
        site.write(0, count(site.read(last)).ne(0));
    } else if site.has(And) {
        site.write(0, count(!site.read(last)).eq(0));
    }
}

/// Returns the count, which is meaningful only for [`Action::Count`].
fn emit<'a>(
    site: &Site<'a>,
    action: Action<'a>,
    number: Expr<'a>,
    threads: Option<Expr<'a>>,
) -> Expr<'a> {
    let (builder, unit) = (site.builder, site.context.unit);
    let possible = number.known().map_or(u32::MAX, |number| 1 << (number as u32 % BARRIERS));
    let used = if threads.is_some() { &unit.barriers.counted } else { &unit.barriers.whole_block };
    used.update(|numbers| numbers | possible);

    match action {
        _ if threads.is_some() || unit.barriers.share_a_number() => {
            counted_barrier::pass(unit, action, number, threads)
        }
        Action::Count(condition) => {
            unit.sync(builder, SyncOp::BarrierCount, &[builder.i32(u32::MAX), condition])[0]
        }
        Action::Arrive | Action::Wait => {
            synchronise_block(unit, builder);
            builder.i32(0)
        }
    }
}

/// Waits at the hardware's barrier.
pub fn synchronise_block(unit: &Unit, builder: &Builder) {
    unit.sync(builder, SyncOp::Barrier, &[builder.i32(u32::MAX)]);
}

/// `bar.red` for the whole block: counts the threads whose condition holds, in a word of LDS.
pub fn expand_count<'a>(unit: &Unit, condition: Expr<'a>) -> Expr<'a> {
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
