//! Schedules the lanes of a warp in software, so that one lane can wait for another.
//!
//! A wave runs the arms of a divergent branch one after the other, and lanes that have finished
//! wait for the rest. This file turns a region of code into the body of one loop. In each
//! iteration, every lane runs until it yields or leaves the region. In the next iteration, a lane
//! that yielded resumes where it stopped. The reconvergence and spin-loop passes choose the
//! regions, and where lanes yield.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// Blocks of a function that is out of SSA form. A region holds neither the entry nor a block that
/// returns.
pub type Region = FxHashSet<Block>;

/// Whether an instruction involves other lanes, and so would go wrong if those had yielded.
pub fn is_collective(instruction: &Instruction) -> bool {
    matches!(
        instruction.op,
        Op::Shuffle
            | Op::ShuffleQuad(_)
            | Op::ShuffleXor(_)
            | Op::Matrix(_)
            | Op::Ballot
            | Op::Barrier(_)
            | Op::Sync(_)
    )
}

pub fn holds_collective(function: &Function) -> bool {
    function.instructions().any(|(_, it)| is_collective(it))
}

/// Wraps a region in a scheduling loop. Lanes yield in the blocks `yields`, which are in the region
/// and only jump. For a block that several lanes must run together, `members` gives their mask,
/// which must be a leaf or be read from a register.
pub fn schedule_lanes(
    builder: &Builder,
    region: &Region,
    yields: &[Block],
    members: impl Fn(Block) -> Option<Value>,
) {
    let blocks = builder.blocks();
    let scheduler = Scheduler::new(builder);
    let (mut resumptions, mut exits) = (Vec::new(), Vec::new());
    for block in blocks {
        let mut terminator = builder.function().blocks[block].terminator.clone();
        for target in terminator.successors_mut() {
            *target = match (region.contains(&block), region.contains(target)) {
                (false, true) => {
                    scheduler.detour(&mut resumptions, *target, scheduler.before, false)
                }
                (true, false) => scheduler.detour(&mut exits, *target, scheduler.end, false),
                _ if yields.contains(&block) => {
                    scheduler.detour(&mut resumptions, *target, scheduler.end, true)
                }
                _ => *target,
            };
        }
        builder.function_mut().blocks[block].terminator = terminator;

        // Lanes yield again if some members are in the region but not here, since those may arrive
        // in a later iteration.
        if let Some(mask) = members(block).filter(|_| region.contains(&block)) {
            let again = scheduler.detour(&mut resumptions, block, scheduler.end, true);
            let old = builder.reopen(block);
            let Instruction { op, ty, .. } = builder.function().values[mask].clone();
            let mask = builder.emit(op, &[], ty);
            let missing = mask & builder.get(scheduler.lanes) & !builder.query(Query::ActiveLanes);
            builder.jump_if(missing.ne(0), again);
            old.body.into_iter().for_each(|value| builder.append(value));
            builder.terminate(old.terminator, block);
        }
    }
    scheduler.finish(resumptions, exits);
}

/// The scheduling loop around a region.
struct Scheduler<'a> {
    builder: &'a Builder,
    /// Where lanes reconverge before the first iteration.
    before: Block,
    /// Where lanes reconverge after each iteration.
    end: Block,
    /// The index of the block where a lane goes next, among the resumptions or the exits.
    target: Register,
    unfinished: Register,
    /// The lanes that take part in this iteration.
    lanes: Register,
}

impl<'a> Scheduler<'a> {
    fn new(builder: &'a Builder) -> Self {
        let [target, unfinished, lanes] =
            [Type::I32, Type::BOOL, Type::I32].map(|ty| builder.new_register(ty));
        Self {
            builder,
            before: builder.new_block(),
            end: builder.new_block(),
            target,
            unfinished,
            lanes,
        }
    }

    /// A block that leads to `target` by way of the loop.
    fn detour(
        &self,
        targets: &mut Vec<Block>,
        target: Block,
        by: Block,
        unfinished: bool,
    ) -> Block {
        let index = targets.iter().position(|&it| it == target).unwrap_or_else(|| {
            targets.push(target);
            targets.len() - 1
        });
        let block = self.builder.new_block();
        self.builder.switch_to(block);
        self.builder.set(self.target, self.builder.i32(index as u32));
        self.builder.set(self.unfinished, self.builder.bool(unfinished));
        self.builder.enter(by);
        block
    }

    fn finish(self, resumptions: Vec<Block>, exits: Vec<Block>) {
        let builder = self.builder;
        let reconverge = || builder.emit(Op::Reconverge, &[], Type::VOID);
        let dispatch = |targets: Vec<Block>, next| match targets.is_empty() {
            true => builder.terminate(Terminator::Unreachable, next),
            false => {
                builder.terminate(Terminator::Switch(builder.get(self.target).value, targets), next)
            }
        };
        let start = builder.new_block();
        builder.switch_to(self.before);
        reconverge();
        builder.enter(start);
        reconverge();
        builder.set(self.lanes, builder.query(Query::ActiveLanes));
        dispatch(resumptions, self.end);
        reconverge();
        builder.jump_if(builder.get(self.unfinished), start);
        reconverge();
        dispatch(exits, start);
    }
}
