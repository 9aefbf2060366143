//! `mbarrier`: barriers that the program keeps in shared memory.
//!
//! A barrier is a 64-bit word of counts, and each update of it is an atomic addition. The thread
//! whose addition completes a phase starts the next phase with a second addition. No arrival can
//! come between the two, because PTX allows none in a phase until some thread has seen the previous
//! phase end.

use ptx_parser::tree::Modifier::*;

use super::{memory::ORDERINGS, site::Site};
use crate::ir::{AccessKind, AtomicOp, Expr, Ordering, Scope, Space, Type};

// Where the fields start. The count of pending arrivals is the lowest.
const EXPECTED: u32 = 20;
const TRANSACTIONS: u32 = 40;
const PHASE: u32 = 63;

const COUNT_MASK: u64 = (1 << EXPECTED) - 1;
/// Transactions may complete before they are expected, so their count starts halfway up its field.
const NO_TRANSACTIONS: u64 = (COUNT_MASK + 1) << TRANSACTIONS;

pub fn instruction(site: &Site) {
    // A cluster is one block.
    site.ignore(&[Cta, Cluster, NoComplete]);
    let count = |index| site.read(index).low(64);
    if site.has(Init) {
        let word = count(1) | (count(1) << EXPECTED) | NO_TRANSACTIONS;
        barrier(site, 0).store(AccessKind::Atomic(Ordering::Relaxed, Scope::Block), word);
    } else if site.has(Inval) {
        barrier(site, 0);
    } else if site.has(Arrive) || site.has(ArriveDrop) {
        arrive(site);
    } else if site.has(ExpectTx) {
        update(barrier(site, 0), ordering(site, Ordering::Relaxed), count(1) << TRANSACTIONS);
    } else if site.has(CompleteTx) {
        update(barrier(site, 0), ordering(site, Ordering::Relaxed), -count(1) << TRANSACTIONS);
    } else if site.has(TestWait) || site.has(TryWait) {
        test(site);
    } else if site.has(PendingCount) {
        site.write(0, (site.read(1) & COUNT_MASK).low(32));
    } else {
        site.unsupported();
    }
}

/// `cp.async.mbarrier.arrive`. The copies are done, and only have to be released.
pub fn arrive_after_copies(site: &Site) {
    site.ignore(&[Arrive]);
    let (barrier, zero) = (barrier(site, 0), site.builder.constant(Type::I64, 0));
    match site.has(Noinc) {
        true => update(barrier, Ordering::Release, zero - 1),
        false => barrier.atomic(AtomicOp::Add, Ordering::Release, Scope::Block, zero),
    };
}

fn barrier<'a>(site: &Site<'a>, index: usize) -> Expr<'a> {
    site.pointer(index, site.space()).in_space(Space::Shared)
}

fn ordering(site: &Site, default: Ordering) -> Ordering {
    site.choose(&ORDERINGS).unwrap_or(default)
}

/// An arrival. The opaque state that it returns is the barrier's word from before it.
fn arrive(site: &Site) {
    let one = site.builder.constant(Type::I64, 1);
    let operand = site.read_optional(2).map_or(one, |it| it.low(64));
    let (arrivals, transactions) =
        if site.has(ExpectTx) { (one, operand) } else { (operand, one.literal(0)) };
    let dropped = if site.has(ArriveDrop) { arrivals } else { one.literal(0) };
    let change = (transactions << TRANSACTIONS) - (dropped << EXPECTED) - arrivals;
    site.write(0, update(barrier(site, 1), ordering(site, Ordering::Release), change));
}

fn update<'a>(barrier: Expr<'a>, ordering: Ordering, change: Expr<'a>) -> Expr<'a> {
    let old = barrier.atomic(AtomicOp::Add, ordering, Scope::Block, change);
    let new = old + change;
    let outstanding = new & !(1u64 << PHASE | COUNT_MASK << EXPECTED);
    barrier.builder.when(outstanding.eq(NO_TRANSACTIONS), || {
        // This is an update of the same word, so it continues the release sequence of all the
        // arrivals.
        let next_phase = ((new >> EXPECTED) & COUNT_MASK) | 1u64 << PHASE;
        barrier.atomic(AtomicOp::Add, Ordering::Relaxed, Scope::Block, next_phase);
    });
    old
}

/// `try_wait` may give up at any time, and here does so at once, whatever its hint says.
fn test(site: &Site) {
    site.read_optional(3);
    let awaited = if site.has(Parity) { site.read(2).low(1) } else { site.read(2).is_negative() };
    let access = AccessKind::Atomic(ordering(site, Ordering::Acquire), Scope::Block);
    site.write(0, barrier(site, 1).load(access, Type::I64).is_negative() ^ awaited);
}
