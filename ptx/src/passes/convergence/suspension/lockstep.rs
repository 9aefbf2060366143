//! Makes the copy of a function that runs first: the ordinary code, with its checks.
//!
//! Lanes that fail a check save their live registers and leave the function, and so do their callers.
//! At the end of the kernel, when all other lanes have finished or have left too, they start the
//! scheduler.

use cranelift_entity::EntitySet;

use super::{
    checks::{Check, Checks},
    frame::{Continuation, Frame},
    resumable::{Resumable, Resumables, Site},
};
use crate::{
    ir::*,
    lower::guard,
    passes::{
        optimisation::{dead_code, ssa},
        restructure,
    },
};

/// What a kernel's suspended threads need.
pub struct Launch {
    pub scheduler: FunctionId,
    pub stack: Layout,
    /// Whether the kernel could not fail before, and now can.
    pub needs_guard: bool,
}

pub struct Lockstep<'a> {
    pub all: &'a Resumables,
    pub own: &'a Resumable,
    pub checks: &'a Checks,
    /// The functions that have such a copy.
    pub suspending: &'a EntitySet<FunctionId>,
    pub is_wave64: bool,
}

impl Lockstep<'_> {
    /// A device function takes the stack, its frame and the lanes that are present after its own
    /// parameters. Its last result says whether the lane has been suspended.
    pub fn build(&self, launch: Option<Launch>) -> Function {
        let builder = &Builder::new(self.own.function.clone());
        // The scheduler must not start before the lanes that exit have made their last stores.
        for block in builder.function_mut().blocks.values_mut().filter(|_| launch.is_some()) {
            if matches!(block.terminator, Terminator::Exit | Terminator::Abort) {
                block.terminator = Terminator::Return(Vec::new());
            }
        }
        let (blocks, end) = (builder.blocks(), restructure::merge_returns(builder));
        let (suspended, leave) = (builder.new_register(Type::BOOL), builder.new_block());
        builder.switch_to(leave);
        builder.set(suspended, builder.bool(true));
        builder.enter(end);
        for block in blocks {
            if let Some(site) = self.own.sites.get(&block) {
                builder.switch_to(block);
                self.site(builder, site, leave);
                builder.enter(site.next);
            }
        }

        builder.switch_to(end);
        match launch {
            Some(launch) => self.finish_kernel(builder, suspended, launch),
            None => self.finish_function(builder, suspended),
        }
        let mut function = std::mem::take(&mut *builder.function_mut());
        ssa::run(&mut function);
        dead_code::run(&mut function);
        function
    }

    fn finish_kernel(&self, builder: &Builder, suspended: Register, launch: Launch) {
        let stack = builder.new_slot(launch.stack);
        builder.reconverge();
        builder.when(builder.get(suspended), || _ = builder.call(launch.scheduler, &[stack], &[]));
        builder.leave(Terminator::Return(Vec::new()));
        builder.prepend(|| {
            if launch.needs_guard {
                guard(builder);
            }
            builder.set(self.own.locals.stack, stack);
            builder.set(self.own.locals.frame, stack);
        });
    }

    fn finish_function(&self, builder: &Builder, suspended: Register) {
        let (end, flag) = (builder.current_block(), builder.get(suspended).value);
        if let Terminator::Return(results) = &mut builder.function_mut().blocks[end].terminator {
            results.push(flag);
        }
        builder.function_mut().signature.results.push(Type::BOOL);
        builder.prepend(|| {
            for register in [self.own.locals.stack, self.own.locals.frame, self.checks.present] {
                let ty = builder.function().registers[register];
                let index = builder.function().signature.parameters.len() as u32;
                builder.function_mut().signature.parameters.push(ty);
                if register != self.checks.present || self.checks.is_entered_apart {
                    builder.set(register, builder.emit(Op::Parameter(index), &[], ty));
                }
            }
        });
    }

    fn site(&self, builder: &Builder, site: &Site, leave: Block) {
        let get = |register| builder.get(register);
        let (stack, frame) = (get(self.own.locals.stack), Frame(get(self.own.locals.frame)));
        let suspend_if = |condition: Expr, note_continuation: &dyn Fn()| {
            builder.when(condition, || {
                for &register in &self.own.live[site.next] {
                    frame.save(self.own.cells[register].expect("it is live"), get(register));
                }
                note_continuation();
            });
            // LLVM would put a block that leaves a loop after that loop, and keep the saved values in
            // registers until then.
            builder.reconverge();
            builder.jump_if(condition, leave);
        };
        if let Some(check) = site.check {
            suspend_if(self.fails(builder, site, check), &|| {
                Frame(stack).set_link(self.all.hand_over(self.own, site, frame, get));
            });
        }

        let mut arguments: Vec<_> = site.arguments.iter().map(|&it| get(it)).collect();
        let mut types: Vec<_> =
            site.results.iter().map(|&it| builder.function().registers[it]).collect();
        let results = match site.op {
            Op::Sync(op) => builder.sync(op, &arguments),
            Op::Call(_) if matches!(site.check, Some(Check::Always)) => {
                return builder.leave(Terminator::Jump(leave));
            }
            Op::Call(callee) if self.suspending.contains(callee) => {
                let inner = self.own.callee_frame(frame, get);
                arguments.extend([stack, inner.0, get(self.checks.present)]);
                types.push(Type::BOOL);
                let results = builder.call(callee, &arguments, &types);
                suspend_if(results[site.results.len()], &|| {
                    inner.set_link(Continuation {
                        point: builder.i32(self.own.point(site.next)),
                        frame,
                    });
                });
                results
            }
            Op::Call(callee) => builder.call(callee, &arguments, &types),
            Op::Yield => {
                builder.emit(Op::Yield, &[], Type::VOID);
                Vec::new()
            }
            _ => Vec::new(),
        };
        site.results
            .iter()
            .zip(results)
            .for_each(|(&register, value)| builder.set(register, value));
    }

    /// Whether a check fails. All active lanes get the same answer, but for a count of rounds.
    fn fails<'a>(&self, builder: &'a Builder, site: &Site, check: Check) -> Expr<'a> {
        let active = builder.active_in_wave();
        let missing = builder.get(self.checks.present) & !active;
        match check {
            Check::Always => builder.bool(true),
            Check::Wave => missing.ne(0),
            Check::Rounds(rounds, limit) => {
                builder.set(rounds, missing.ne(0).select(builder.get(rounds) + 1, 0));
                builder.get(rounds).at_least(limit)
            }
            Check::Members { may_be_missing, may_disagree } => {
                let mask = match site.mask {
                    Some(bits) => builder.constant(Type::I32, bits),
                    None => builder.get(site.arguments[0]),
                };
                let mut fails = builder.bool(false);
                if may_be_missing {
                    fails = self.lacks_members(mask, active, missing);
                }
                if may_disagree {
                    fails = fails | masks_disagree(mask);
                }
                fails
            }
        }
    }

    fn lacks_members<'a>(&self, mask: Expr<'a>, active: Expr<'a>, missing: Expr<'a>) -> Expr<'a> {
        let of_warp = |warp: u32| {
            let half = |lanes: Expr<'a>| (lanes >> (32 * warp)).low(32);
            let lacking = half(missing) & mask;
            match mask.known() {
                Some(_) if self.is_wave64 => lacking.min(Sign::Unsigned, half(active)),
                Some(_) => lacking,
                None => half(lacking.ne(0).wave_ballot()),
            }
        };
        if self.is_wave64 { of_warp(0) | of_warp(1) } else { of_warp(0) }.ne(0)
    }
}

/// Whether any lane has another mask than the next of its members, counting round the warp.
fn masks_disagree(mask: Expr) -> Expr {
    let builder = mask.builder;
    let members = mask & builder.query(Query::ActiveLanes);
    let later = members & (mask.literal(-2) << builder.query(Query::Lane));
    let next = later.unless(later.eq(0), members).unary(IntegerOp::TrailingZeros) & 31;
    mask.shuffle(next).ne(mask).anywhere()
}
