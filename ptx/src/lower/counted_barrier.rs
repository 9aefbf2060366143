//! Barriers with a thread count, which only some of a block's warps pass. The hardware has no such
//! barrier, so these are implemented in LDS.
//!
//! Each barrier is one 64-bit word, which one lane updates for its whole warp. A phase ends when
//! enough warps have arrived, or when all the warps that have not exited are waiting for it.

use super::{Unit, barrier::BARRIERS, helper, runtime, special, variables::Shared, warp};
use crate::ir::*;

const RELAXED: AccessKind = AccessKind::Atomic(Ordering::Relaxed, Scope::Block);

/// The fields of a barrier's word, as their first bit and width.
#[derive(Clone, Copy)]
struct Field(u32, u32);

const ARRIVED_WARPS: Field = Field(0, 8);
const WAITING_WARPS: Field = Field(8, 8);
const VOTES: Field = Field(16, 16);
/// The votes of the phase that ended last.
const RESULT: Field = Field(32, 16);
const PHASE: Field = Field(48, 16);

impl Field {
    fn of(self, word: Expr) -> Expr {
        (word >> self.0).low(32) & ((1u32 << self.1) - 1)
    }

    fn place(self, value: Expr) -> Expr {
        value.low(64) << self.0
    }
}

/// A pointer to one of the barriers' words. The word after the last barrier counts the warps that
/// are still running.
fn state<'a>(unit: &Unit, index: Expr<'a>) -> Expr<'a> {
    let layout = Layout { size: u64::from(BARRIERS + 1) * 8, alignment: 8 };
    unit.shared(index.builder, Shared::CountedBarriers, layout).index(index * 8)
}

fn running_warps<'a>(unit: &Unit, builder: &'a Builder) -> Expr<'a> {
    state(unit, builder.i32(BARRIERS))
}

fn block_warps(builder: &Builder) -> Expr<'_> {
    (special::block_threads(builder) + 31) >> 5
}

fn next_phase(word: Expr) -> Expr {
    PHASE.place(PHASE.of(word) + 1) | RESULT.place(VOTES.of(word))
}

/// Runs `body` in one lane, and gives its result to all.
fn for_the_warp<'a>(builder: &'a Builder, body: impl FnOnce() -> Expr<'a>) -> Expr<'a> {
    let leader = warp::lowest(builder.bool(true).ballot());
    let result = builder.variable(builder.i32(0));
    builder.when(builder.query(Query::Lane).eq(leader), || builder.set(result, body()));
    builder.get(result).shuffle(leader)
}

/// Passes a barrier. `inputs` are its number, the thread count or 0 for the whole block, and a
/// condition to count.
pub fn pass<'a>(unit: &Unit, action: BarrierAction, inputs: &[Expr<'a>]) -> Expr<'a> {
    let waits = action != BarrierAction::Arrive;
    let name = if waits { "runtime.barrier.wait" } else { "runtime.barrier.arrive" };
    unit.call_helper(inputs[0].builder, name, inputs, |builder, inputs| {
        let barrier = state(unit, inputs[0] & (BARRIERS - 1));
        let warps = (inputs[1] >> 5).unless(inputs[1].eq(0), block_warps(builder));
        let votes = inputs[2].ballot().unary(IntegerOp::CountOnes);
        builder.fence(Ordering::Release, Scope::Block);
        let result = for_the_warp(builder, || {
            let waiting = WAITING_WARPS.place(builder.i32(waits.into()));
            let phase = arrive(
                barrier,
                warps,
                ARRIVED_WARPS.place(builder.i32(1)) | waiting | VOTES.place(votes),
            );
            if waits { wait(unit, barrier, phase) } else { phase }
        });
        builder.fence(Ordering::Acquire, Scope::Block);
        vec![result]
    })[0]
}

/// Adds the warp's arrival, and returns the phase in which it arrived.
fn arrive<'a>(barrier: Expr<'a>, warps: Expr<'a>, increment: Expr<'a>) -> Expr<'a> {
    let builder = barrier.builder;
    let word = builder.variable(barrier.load(RELAXED, Type::I64));
    builder.repeat(|done| {
        let old = builder.get(word);
        let new = old + increment;
        let new = new.unless(ARRIVED_WARPS.of(new).at_least(warps), next_phase(new));
        builder.set(word, barrier.compare_exchange(Ordering::Relaxed, Scope::Block, old, new));
        builder.jump_if(builder.get(word).eq(old), done);
    });
    PHASE.of(builder.get(word))
}

/// Waits for the end of a phase, and returns the number of threads whose condition held in it.
fn wait<'a>(unit: &Unit, barrier: Expr<'a>, phase: Expr<'a>) -> Expr<'a> {
    let builder = barrier.builder;
    let result = builder.new_register(Type::I32);
    builder.repeat(|done| {
        let word = barrier.load(RELAXED, Type::I64);
        builder.set(result, RESULT.of(word));
        builder.jump_if(PHASE.of(word).ne(phase), done);
        let running = running_warps(unit, builder).load(RELAXED, Type::I32);
        builder.when(WAITING_WARPS.of(word).at_least(running), || {
            barrier.compare_exchange(Ordering::Relaxed, Scope::Block, word, next_phase(word));
        });
        if unit.can_fail.get() {
            builder.jump_if(runtime::has_failed(builder, AccessKind::Volatile), done);
        }
        builder.emit(Op::Sleep, &[], Type::VOID);
    });
    builder.get(result)
}

/// Makes each kernel clear the barriers when it starts, and subtract each warp from the running
/// ones when that warp ends.
pub fn prepare_kernels(unit: &Unit) {
    let leave = helper::build(Role::Helper, "runtime.barrier.leave", [], |builder, _| {
        for_the_warp(builder, || {
            let running = running_warps(unit, builder);
            running.atomic(AtomicOp::Add, Ordering::Release, Scope::Block, builder.i32(u32::MAX))
        });
        vec![]
    });
    let leave = unit.program.borrow_mut().functions.push(leave);
    unit.start_kernels_with(|builder| {
        builder.when(special::thread_in_block(builder).eq(0), || {
            for number in 0..BARRIERS {
                state(unit, builder.i32(number))
                    .store(AccessKind::Plain, builder.constant(Type::I64, 0));
            }
            running_warps(unit, builder).store(AccessKind::Plain, block_warps(builder));
        });
        builder.synchronise(Scope::Block);
        if let Some(kernel) = &mut builder.function_mut().kernel {
            kernel.epilogue = Some(leave);
        }
    });
}
