//! Lets the lanes of a warp take turns.
//!
//! A wave runs one branch after the other, and a lane that is through waits for the rest. Here a region
//! of code becomes the body of one loop. In each round every lane runs until it yields or leaves the
//! region, and in the next it goes on from its pause.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// Blocks of a loosened function, with neither its entry nor a block that returns.
pub type Region = FxHashSet<Block>;

/// Whether lanes that are paused would be missed at it.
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

/// `yields` are blocks of the region that only jump. `members` gives the mask of the lanes that must
/// run a block together, which is a leaf or is read from a register.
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

        // Members that are not here yet, but are still in the region, may come in a later round.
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

/// The loop around a region.
struct Scheduler<'a> {
    builder: &'a Builder,
    /// Where lanes reconverge before the first round.
    before: Block,
    /// Where they reconverge after each.
    end: Block,
    /// Where a lane goes next, among the resumptions or the exits.
    target: Register,
    unfinished: Register,
    /// The lanes that take part in this round.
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
