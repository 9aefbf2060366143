//! Barriers with a thread count, which only some of a block's warps pass. The hardware has no such
//! barrier, so these are implemented in LDS.
//!
//! Each barrier is one 64-bit word, which one lane updates for its whole warp. A phase ends when
//! enough warps have arrived, or when all the warps that have not exited are waiting for it.

use super::{
    Unit,
    barrier::{self, Action, BARRIERS},
    helper, runtime, special,
    variables::Shared,
    warp,
};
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

/// After the barriers' words comes a count of the warps that are still running, and then for each
/// warp a count of its threads that are.
const RUNNING_WARPS: u32 = BARRIERS * 8;
const RUNNING_THREADS: u32 = RUNNING_WARPS + 4;
const STATE_BYTES: u32 = RUNNING_THREADS + abi::MAX_BLOCK_THREADS / 32 * 4;

fn state<'a>(unit: &Unit, offset: Expr<'a>) -> Expr<'a> {
    let layout = Layout { size: STATE_BYTES.into(), alignment: 8 };
    unit.shared(offset.builder, Shared::CountedBarriers, layout).index(offset)
}

fn word_of<'a>(unit: &Unit, number: Expr<'a>) -> Expr<'a> {
    state(unit, (number & (BARRIERS - 1)) * 8)
}

fn running_warps<'a>(unit: &Unit, builder: &'a Builder) -> Expr<'a> {
    state(unit, builder.i32(RUNNING_WARPS))
}

fn running_threads<'a>(unit: &Unit, builder: &'a Builder) -> Expr<'a> {
    state(unit, (special::thread_in_block(builder) >> 5) * 4 + RUNNING_THREADS)
}

fn block_warps(builder: &Builder) -> Expr<'_> {
    (special::block_threads(builder) + 31) >> 5
}

fn next_phase(word: Expr) -> Expr {
    PHASE.place(PHASE.of(word) + 1) | RESULT.place(VOTES.of(word))
}

/// Passes the barrier with this number. Without a thread count, it is for the whole block.
pub fn pass<'a>(
    unit: &Unit,
    action: Action<'a>,
    number: Expr<'a>,
    threads: Option<Expr<'a>>,
) -> Expr<'a> {
    let builder = number.builder;
    let waits = !matches!(action, Action::Arrive);
    let condition = if let Action::Count(it) = action { it } else { builder.bool(false) };
    let threads = threads.unwrap_or_else(|| builder.i32(0));
    let operands = [builder.i32(u32::MAX), number, threads, condition, builder.bool(waits)];
    let phase = unit.sync(builder, SyncOp::Arrive, &operands)[0];
    if waits { wait(unit, word_of(unit, number), phase) } else { phase }
}

/// Computes [`SyncOp::Arrive`] from its operands after the mask. A thread count of 0 means the whole
/// block.
pub fn expand_arrive<'a>(unit: &Unit, operands: &[Expr<'a>]) -> Expr<'a> {
    unit.call_helper(operands[0].builder, "runtime.barrier.arrive", operands, |builder, inputs| {
        let warps = (inputs[1] >> 5).unless(inputs[1].eq(0), block_warps(builder));
        let increment = ARRIVED_WARPS.place(builder.i32(1))
            | VOTES.place(inputs[2].ballot().unary(IntegerOp::CountOnes))
            | WAITING_WARPS.place(inputs[3].ballot().ne(0));
        let leader = warp::lowest(builder.bool(true).ballot());
        let phase = builder.variable(builder.i32(0));
        builder.fence(Ordering::Release, Scope::Block);
        builder.when(builder.query(Query::Lane).eq(leader), || {
            builder.set(phase, arrive(word_of(unit, inputs[0]), warps, increment));
        });
        vec![builder.get(phase).shuffle(leader)]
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
    builder.fence(Ordering::Acquire, Scope::Block);
    builder.get(result)
}

/// Makes each kernel clear the barriers when it starts, and each thread count itself off when it
/// ends. A warp that has ended then holds up no barrier.
pub fn prepare_kernels(unit: &Unit) {
    let leave = helper::build(Role::Helper, "runtime.barrier.leave", [], |builder, _| {
        let decrement = |count: Expr| {
            let minus_one = builder.i32(u32::MAX);
            let count = builder.expr(count.value);
            count.atomic(AtomicOp::Add, Ordering::AcquireRelease, Scope::Block, minus_one)
        };
        let is_last = decrement(running_threads(unit, builder)).eq(1);
        builder.when(is_last, || _ = decrement(running_warps(unit, builder)));
        vec![]
    });
    let leave = unit.program.borrow_mut().functions.push(leave);
    for function in unit.program.borrow_mut().functions.values_mut() {
        for block in function.blocks.keys() {
            let ends_thread = match function.blocks[block].terminator {
                Terminator::Return(_) => function.kernel.is_some(),
                ref other => matches!(other, Terminator::Exit),
            };
            if ends_thread {
                let call = function.create(Op::Call(leave), &[], Type::VOID);
                function.blocks[block].body.push(call);
            }
        }
    }

    unit.start_kernels_with(|builder| {
        let thread = special::thread_in_block(builder);
        builder.when(thread.eq(0), || {
            for number in 0..BARRIERS {
                word_of(unit, builder.i32(number))
                    .store(AccessKind::Plain, builder.constant(Type::I64, 0));
            }
            running_warps(unit, builder).store(AccessKind::Plain, block_warps(builder));
        });
        let in_warp = (special::block_threads(builder) - (thread & !31)).min(Sign::Unsigned, 32);
        running_threads(unit, builder).store(AccessKind::Plain, in_warp);
        barrier::synchronise_block(unit, builder);
    });
}
