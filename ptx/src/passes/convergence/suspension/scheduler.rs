//! Builds the scheduler, which runs the suspended threads of a wave to their end.
//!
//! Each lane has a continuation. While any lane is ready, the scheduler runs one step for those whose
//! continuation comes first: the deepest in calls, and then the earliest in the code. When all are
//! waiting, it releases every group whose members have all arrived or exited, and every lane that has
//! yielded. So each lane gets its turn, and lanes that do not wait stay together.

use super::{
    frame::{Continuation, Frame},
    steps,
};
use crate::{ir::*, passes::optimisation::ssa};

const YIELD: u32 = 0;
const GATHER: u32 = 1;
const GATHER_WAVE: u32 = 2;
const FIRST_OPERATION: u32 = 3;

/// Numbers what a thread can wait for. The resume points are numbered after these.
pub struct Requests {
    /// The block barriers come last.
    operations: Vec<SyncOp>,
}

impl Requests {
    pub fn new(program: &Program) -> Self {
        let mut operations: Vec<_> = program.sync_bodies.iter().map(|&(op, _)| op).collect();
        operations.sort_by_key(|op| op.is_block_barrier());
        Self { operations }
    }

    pub fn number(&self, op: &Op) -> u32 {
        let found = self.numbered().find(|&(_, it)| Op::Sync(it) == *op);
        match op {
            Op::Yield => YIELD,
            Op::Gather(Group::Wave) => GATHER_WAVE,
            _ => found.map_or(GATHER, |(number, _)| number),
        }
    }

    /// The first number that is not a request.
    pub fn end(&self) -> u32 {
        FIRST_OPERATION + self.operations.len() as u32
    }

    fn first_barrier(&self) -> u32 {
        FIRST_OPERATION + self.operations.partition_point(|op| !op.is_block_barrier()) as u32
    }

    fn numbered(&self) -> impl Iterator<Item = (u32, SyncOp)> {
        (FIRST_OPERATION..).zip(self.operations.iter().copied())
    }
}

pub struct Scheduler<'a> {
    pub requests: &'a Requests,
    /// The operations that the kernel's threads may wait at.
    pub operations: Vec<SyncOp>,
    /// The steps that they may run, each after its first resume point, in ascending order.
    pub steps: Vec<(u32, FunctionId)>,
    pub lanes_are_independent: bool,
}

impl Scheduler<'_> {
    /// The function takes the stack, whose first link says where the thread starts.
    pub fn build(&self, kernel: &str) -> Function {
        let name = format!("{kernel}.scheduler");
        let builder =
            &Builder::new(Function { name, role: Role::Scheduled, ..Function::default() });
        let stack = builder.parameters([Type::pointer(Space::Local)])[0];
        let start = Frame(stack).link();
        let lane = Lane {
            builder,
            point: builder.variable(start.point),
            frame: builder.variable(start.frame.0),
        };
        // A step ends its thread with an exit, and the wave leaves this loop with its last thread.
        builder.repeat(|_| {
            let mut is_waiting = lane.continuation().point.below(self.requests.end());
            if !self.lanes_are_independent {
                is_waiting = is_waiting.ballot().ne(0);
            }
            builder.either(
                (!is_waiting).anywhere(),
                || builder.when(!is_waiting, || self.run_first(lane, stack)),
                || self.release(lane),
            );
            builder.reconverge();
        });
        let mut function = std::mem::take(&mut *builder.function_mut());
        ssa::run(&mut function);
        function
    }

    fn run_first<'a>(&self, lane: Lane<'a>, stack: Expr<'a>) {
        let (builder, own) = (lane.builder, lane.continuation());
        let first = least(priority(own));
        builder.when(priority(own).eq(first), || {
            let targets: Vec<_> =
                self.steps.iter().map(|it| (it.0.into(), builder.new_block())).collect();
            let after = builder.new_block();
            builder.jump_by_range(first.low(32), &targets);
            for (&(_, step), (_, block)) in self.steps.iter().zip(targets) {
                builder.switch_to(block);
                let next =
                    builder.call(step, &[own.point, own.frame.0.address(), stack], &steps::RESULTS);
                lane.go_on_at(Continuation {
                    point: next[0],
                    frame: Frame(next[1].pointer(Space::Local)),
                });
                builder.enter(after);
            }
        });
    }

    fn release(&self, lane: Lane) {
        let (builder, Continuation { point, frame }) = (lane.builder, lane.continuation());
        let at_barrier =
            point.at_least(self.requests.first_barrier()) & point.below(self.requests.end());
        let is_released = match self.lanes_are_independent {
            true => self.has_all_members(lane, at_barrier),
            // A warp has arrived as soon as any of its lanes has.
            false => point.eq(YIELD) | (at_barrier & !at_barrier.ballot().eq(0).anywhere()),
        };
        let is_released = builder.variable(is_released);
        // PTX defines no result if all wait for each other. Programs with that mistake often work in
        // lockstep, so the lanes that would go first there go on without the others.
        builder.when(!builder.get(is_released).anywhere(), || {
            let needs_wave = at_barrier | point.eq(GATHER_WAVE);
            let order = priority(frame.link()) | needs_wave.low(64) << 63;
            let order = order.unless(point.at_least(self.requests.end()), u64::MAX);
            builder.set(is_released, order.eq(least(order)));
        });
        builder.reconverge();
        builder.when(builder.get(is_released), || {
            for (number, op) in
                self.requests.numbered().filter(|it| self.operations.contains(&it.1))
            {
                builder.when(point.eq(number), || {
                    let Signature { parameters, .. } = op.signature().unwrap_or_default();
                    frame.put(&builder.sync(op, &frame.take(&parameters)));
                });
                builder.reconverge();
            }
            lane.go_on_at(frame.link());
        });
    }

    /// Whether all lanes that this one waits for have exited, or have made the same request.
    fn has_all_members<'a>(&self, lane: Lane<'a>, at_barrier: Expr<'a>) -> Expr<'a> {
        let (builder, Continuation { point, frame }) = (lane.builder, lane.continuation());
        let given = frame.take(&[Type::I32])[0];
        let mask = given.unless(point.below(FIRST_OPERATION), u32::MAX).unless(point.eq(YIELD), 0);
        let needs_wave = at_barrier | point.eq(GATHER_WAVE);
        let request = point.low(64) << 32 | mask.low(64);
        let (unseen, has_all) =
            (builder.variable(builder.active_in_wave()), builder.variable(builder.bool(false)));
        builder.repeat(|done| {
            let is_same = request.eq(request.in_first_of(builder.get(unseen)));
            let warp_is_here = ((!is_same).ballot() & mask).eq(0);
            let is_complete = needs_wave.select(!(!is_same).anywhere(), warp_is_here);
            builder.set(has_all, builder.get(has_all) | (is_same & is_complete));
            builder.set(unseen, builder.get(unseen) & !is_same.wave_ballot());
            builder.jump_if(builder.get(unseen).eq(0), done);
        });
        builder.get(has_all)
    }
}

/// The registers that hold a lane's continuation.
#[derive(Clone, Copy)]
struct Lane<'a> {
    builder: &'a Builder,
    point: Register,
    frame: Register,
}

impl<'a> Lane<'a> {
    fn continuation(self) -> Continuation<'a> {
        Continuation {
            point: self.builder.get(self.point),
            frame: Frame(self.builder.get(self.frame)),
        }
    }

    fn go_on_at(self, next: Continuation) {
        self.builder.set(self.point, next.point);
        self.builder.set(self.frame, next.frame.0);
    }
}

/// A number that is lower for a continuation that should run earlier. Its top bit is clear, and its low
/// word is the resume point.
fn priority(Continuation { point, frame }: Continuation) -> Expr {
    (frame.0.address() ^ i32::MAX).low(64) << 32 | point.low(64)
}

/// The least of a number over the active lanes of the wave.
fn least(number: Expr) -> Expr {
    let builder = number.builder;
    let (candidates, least) =
        (builder.variable(builder.active_in_wave()), builder.new_register(number.ty));
    builder.repeat(|done| {
        builder.set(least, number.in_first_of(builder.get(candidates)));
        builder.set(candidates, number.below(builder.get(least)).wave_ballot());
        builder.jump_if(builder.get(candidates).eq(0), done);
    });
    builder.get(least)
}
