//! Generates the code of each step of a plan, and the work that a thread does alone between them.

use super::{
    super::{
        language::{
            Instruction::*,
            Operand::{Constant, Lane, Thread},
            Operation::*,
            *,
        },
        plan::{Mask, NESTING, Step},
    },
    Generator,
};

/// Global memory has rows with a word for each thread. The results come first.
const LOCKS: u32 = DATA.end as u32;
const FIRST_MAILBOX: u32 = LOCKS + 1;
/// A mailbox has a row that counts the messages, and one for each time that a step can repeat.
const MAILBOX_ROWS: u32 = 1 + 2u32.pow(NESTING);

/// The columns of two locks. The sum that each protects follows it.
const WARP_LOCK: u32 = 0;
const THREAD_LOCK: u32 = 2;

pub fn first_row(mailbox: u32) -> u32 {
    FIRST_MAILBOX + mailbox * MAILBOX_ROWS
}

impl Generator<'_> {
    pub fn step(&mut self, step: &Step) {
        let data = self.data();
        match *step {
            Step::Collective(kind, mask) => self.collective_step(kind, mask),
            Step::Regroup => {
                let key = self.compute(Shr, data, Constant(30));
                self.emit(Warp(Collective::Match, GROUP, [Constant(u32::MAX), key.into(), Lane]));
            }
            Step::Barrier => self.emit(Barrier(None)),
            Step::PairBarrier if self.plan.threads == 64 => {
                self.emit(Barrier(Some([1, 64].map(Constant))))
            }
            Step::PairBarrier => {
                let pair = self.compute(Shr, Thread, Constant(6));
                let number = self.compute(Add, pair, Constant(1));
                self.emit(Barrier(Some([number.into(), Constant(64)])));
            }
            Step::Count => {
                let (count, vote) = (self.register(), self.condition());
                self.emit(Count(count, vote.into()));
                self.absorb(count);
            }
            Step::Put => self.emit(Store(Space::Shared, Access::Plain, Thread, data.into())),
            Step::Get(bits) => {
                let other = self.compute(Xor, Thread, Constant(bits));
                let value = self.load(Space::Shared, Access::Plain, other);
                self.absorb(value);
            }
            Step::Mail { mailbox, bit, in_turn } => self.mail(mailbox, bit, in_turn),
            Step::Farewell { mailbox, bit, side } => self.farewell(mailbox, bit, side),
            Step::Inherit { mailbox, bit, polls } => self.inherit(mailbox, bit, polls),
            Step::Lock | Step::Unlock => {
                let is_leader = self.compute(Below, Lane, Constant(1));
                self.when(is_leader, true, |this| match step {
                    Step::Lock => _ = this.lock(WARP_LOCK),
                    _ => this.add_and_unlock(WARP_LOCK),
                });
            }
            Step::Repeat { team, key, most, ref steps } => {
                let times = self.times(team, key, most);
                if most == 1 {
                    return self.when(times, true, |this| this.take(steps));
                }
                if self.random.bool() {
                    return self.when(times, true, |this| this.repeat_by_many_ways(times, steps));
                }
                self.repeat(|this, [_, after]| {
                    this.emit(JumpIfZero(times.into(), true, after));
                    this.take(steps);
                    this.set(times, Sub, times, Constant(1));
                });
            }
        }
    }

    /// A loop that is tested at its end. Some threads go back to its start before they come to that test.
    fn repeat_by_many_ways(&mut self, times: Register, steps: &[Step]) {
        self.repeat(|this, [start, after]| {
            this.take(steps);
            this.set(times, Sub, times, Constant(1));
            for _ in 0..this.random.u8(..3) {
                let (wish, has_more) = (this.condition(), this.compute(Below, Constant(0), times));
                let hurries = this.compute(And, wish, has_more);
                this.emit(JumpIfZero(hurries.into(), false, start));
                this.work_alone();
                if this.random.bool() {
                    // No optimiser can move this before the jump.
                    let word = this.word(0, Thread);
                    this.load(Space::Global, Access::Volatile, word);
                }
            }
            this.emit(JumpIfZero(times.into(), true, after));
        });
    }

    /// Something that needs no other thread, or often nothing.
    pub fn work_alone(&mut self) {
        let [result, a, b] = [(); 3].map(|()| self.data());
        match self.random.u8(..16) {
            0..3 => self.absorb(a),
            3 => self.set(result, Sub, result, a),
            4 => {
                let condition = self.condition();
                self.when(condition, true, |this| this.absorb(b));
            }
            5 | 6 if self.has_locals => {
                let word = self.compute(Rem, a, Constant(LOCAL_WORDS));
                let old = self.load(Space::Local, Access::Plain, word);
                self.emit(Store(Space::Local, Access::Plain, word.into(), b.into()));
                self.absorb(old);
            }
            7 if self.plan.has_locks => {
                let condition = self.condition();
                self.when(condition, true, |this| {
                    let fuel = this.random.u32(..2);
                    let (fuel, start) = (this.variable(fuel), this.lock(THREAD_LOCK));
                    this.add_and_unlock(THREAD_LOCK);
                    this.maybe_jump(fuel, start);
                });
            }
            8 if self.plan.has_exits => {
                let [first, second] = [self.condition(), self.condition()];
                let exits = self.compute(And, first, second);
                self.when(exits, true, |this| {
                    if this.random.bool() {
                        this.store_results();
                    }
                    this.emit(Exit);
                });
            }
            _ => {}
        }
    }

    pub fn store_results(&mut self) {
        for register in DATA {
            let word = self.word(register as u32, Thread);
            self.emit(Store(Space::Global, Access::Plain, word.into(), register.into()));
        }
    }

    pub fn word(&mut self, row: u32, column: impl Into<Operand>) -> Register {
        self.compute(Add, column, Constant(row * self.plan.threads))
    }

    /// A number up to `most` on which the threads of a team agree.
    fn times(&mut self, team: u32, key: u32, most: u32) -> Register {
        let mut number = self.compute(Xor, ARGUMENT, Constant(key));
        if team < self.plan.threads {
            let team = self.compute(Shr, Thread, Constant(team.ilog2()));
            number = self.compute(Add, number, team);
        }
        self.compute(Rem, number, Constant(most + 1))
    }

    fn collective_step(&mut self, kind: Collective, mask: Mask) {
        let mask = match mask {
            Mask::Warp => Constant(u32::MAX),
            Mask::Group => GROUP.into(),
            Mask::Tile(lanes) => self.shifted((1 << lanes) - 1, 32 - lanes),
            Mask::Alternate => self.shifted(0x5555_5555, 1),
        };
        if self.random.u8(..8) > 0 {
            return self.collective(kind, mask);
        }
        let known = self.shared.iter().find(|it| it.0 == kind).map(|it| it.1);
        let function =
            known.unwrap_or_else(|| self.function(|this, _| this.collective(kind, EXTRA.into())));
        self.shared.push((kind, function));
        self.set(EXTRA, Add, mask, Constant(0));
        self.call(function);
    }

    /// A pattern, shifted by some bits of the lane's number.
    fn shifted(&mut self, pattern: u32, bits: u32) -> Operand {
        let shift = self.compute(And, Lane, Constant(bits));
        self.compute(Shl, Constant(pattern), shift).into()
    }

    fn collective(&mut self, kind: Collective, mask: Operand) {
        let (result, data) = (self.register(), self.data());
        let value = match kind {
            Collective::Ballot | Collective::Any => self.condition(),
            Collective::Match => self.compute(Shr, data, Constant(29)),
            _ => data,
        };
        let source = match kind {
            Collective::ShuffleFrom => self.compute(HighestBit, mask, mask).into(),
            _ => Constant(self.random.u32(1..8)),
        };
        self.emit(Warp(kind, result, [mask, value.into(), source]));
        if kind != Collective::Synchronise {
            self.absorb(result);
        }
    }

    /// Returns the label at which the loop starts that waits for the lock.
    fn lock(&mut self, column: u32) -> Label {
        let (word, old) = (self.word(LOCKS, Constant(column)), self.register());
        let start = self.repeat(|this, [start, after]| {
            if this.random.bool() {
                let is_taken = this.load(Space::Global, Access::Volatile, word);
                this.emit(JumpIfZero(is_taken.into(), false, start));
            }
            this.emit(TryLock(old, word.into()));
            this.emit(JumpIfZero(old.into(), true, after));
        });
        self.emit(Fence);
        start
    }

    fn add_and_unlock(&mut self, column: u32) {
        let [lock, place] = [column, column + 1].map(|it| self.word(LOCKS, Constant(it)));
        let (sum, data) = (self.load(Space::Global, Access::Plain, place), self.data());
        self.set(sum, Add, sum, data);
        self.emit(Store(Space::Global, Access::Plain, place.into(), sum.into()));
        self.signal(lock, Constant(0));
    }
}
