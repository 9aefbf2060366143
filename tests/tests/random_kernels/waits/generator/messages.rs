//! Generates the steps in which threads send each other words through flags in memory.

use super::{
    super::language::{
        Instruction::*,
        Operand::{Constant, Thread},
        Operation::*,
        *,
    },
    Generator,
    steps::first_row,
};

impl Generator<'_> {
    fn flag_access(&mut self) -> Access {
        self.random.choice([Access::Volatile, Access::Ordered, Access::Atomic]).unwrap()
    }

    pub fn signal(&mut self, flag: Register, value: Operand) {
        let access = self.flag_access();
        if !matches!(access, Access::Ordered) {
            self.emit(Fence);
        }
        self.emit(Store(Space::Global, access, flag.into(), value));
    }

    pub fn mail(&mut self, mailbox: u32, bit: u32, in_turn: bool) {
        let (row, other) = (first_row(mailbox), self.compute(Xor, Thread, Constant(bit)));
        let flags = [Thread, other.into()].map(|column| self.word(row, column));
        let earlier = self.load(Space::Global, Access::Plain, flags[0]);
        let count = self.compute(Add, earlier, Constant(1));
        let distance = self.compute(Mul, count, Constant(self.plan.threads));
        let places = flags.map(|flag| self.compute(Add, flag, distance));
        let send = |this: &mut Self| {
            let data = this.data();
            this.emit(Store(Space::Global, Access::Plain, places[0].into(), data.into()));
            this.signal(flags[0], count.into());
        };
        let waits_first = self.compute(And, Thread, Constant(if in_turn { bit } else { 0 }));
        self.when(waits_first, false, send);
        self.wait_for(flags[1], count);
        let message = self.load(Space::Global, Access::Plain, places[1]);
        self.absorb(message);
        self.when(waits_first, true, send);
    }

    /// An optimiser can see that the senders never come to the wait, although the code does not say so.
    pub fn farewell(&mut self, mailbox: u32, bit: u32, side: u32) {
        let sends = |this: &mut Self| {
            let own = this.compute(And, Thread, Constant(bit));
            this.compute(Xor, own, Constant(side))
        };
        let send = |this: &mut Self| {
            this.store_results();
            let flag = this.word(first_row(mailbox), Thread);
            this.signal(flag, Constant(1));
        };
        let (is_sender, exit) = (sends(self), |this: &mut Self| this.emit(Exit));
        let (has_sent, way) = (self.variable(0), self.random.u8(..4));
        self.when(is_sender, true, |this| match way {
            0 => {
                let function = this.function(|this, _| _ = (send(this), exit(this)));
                this.call(function);
            }
            1 => {
                send(this);
                let again = sends(this);
                this.when(again, true, exit);
            }
            2 => _ = (send(this), exit(this)),
            _ => {
                send(this);
                this.set(has_sent, Add, Constant(0), Constant(1));
            }
        });
        self.when(has_sent, true, exit);
    }

    pub fn inherit(&mut self, mailbox: u32, bit: u32, polls: bool) {
        let (other, one) = (self.compute(Xor, Thread, Constant(bit)), self.variable(1));
        let [flag, result] = [first_row(mailbox), 0].map(|row| self.word(row, other));
        if polls {
            self.wait_for(flag, one)
        } else {
            self.emit(Barrier(None))
        }
        let message = self.load(Space::Global, Access::Plain, result);
        self.absorb(message);
    }

    /// Polls a flag until it has reached a count.
    fn wait_for(&mut self, flag: Register, count: Register) {
        let (access, hits) = (self.flag_access(), self.variable(2));
        self.repeat(|this, [start, after]| {
            let seen = this.load(Space::Global, access, flag);
            let is_early = this.compute(Below, seen, count);
            match this.random.u8(..3) {
                0 => this.emit(JumpIfZero(is_early.into(), true, after)),
                // The answer reaches the branch only through a counter.
                1 => {
                    this.when(is_early, false, |this| this.set(hits, Sub, hits, Constant(1)));
                    this.emit(JumpIfZero(hits.into(), true, after));
                }
                _ => {
                    this.emit(JumpIfZero(is_early.into(), false, start));
                    this.emit(Jump(after));
                }
            }
        });
        if !matches!(access, Access::Ordered) {
            self.emit(Fence);
        }
    }
}
