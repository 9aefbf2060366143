//! Chooses control flow at random, of which every path takes the given steps once and in order.

use super::{
    super::{
        language::{
            Instruction::*,
            Operand::{Constant, Lane, Thread},
            Operation::*,
            *,
        },
        plan::Step,
    },
    Generator,
};

impl Generator<'_> {
    pub fn take(&mut self, steps: &[Step]) {
        self.work_alone();
        match steps {
            [] => {}
            _ if self.detours > 0 && self.random.u8(..3) == 0 => {
                self.detours -= 1;
                let detours = [
                    Self::in_both_arms,
                    Self::in_both_arms,
                    Self::staggered,
                    Self::in_other_rounds,
                    Self::at_the_exits_of_a_loop,
                    Self::in_a_tangle,
                    Self::in_a_call,
                    Self::through_a_pointer,
                    Self::at_other_depths,
                ];
                self.random.choice(detours).unwrap()(self, steps);
            }
            [step] => self.step(step),
            _ => {
                let (first, rest) = steps.split_at(self.random.usize(1..steps.len()));
                self.take(first);
                self.take(rest);
            }
        }
    }

    /// Zero or one. It differs between lanes, between warps, or not at all.
    pub fn condition(&mut self) -> Register {
        let (source, bit) = match self.random.u8(..7) {
            0 => (ARGUMENT.into(), self.random.u32(..32)),
            1 => (Thread, 5),
            2 => {
                let lanes = self.random.u32(1..32);
                return self.compute(Below, Lane, Constant(lanes));
            }
            3 => (Thread, self.random.u32(..5)),
            _ => (self.data().into(), self.random.u32(8..32)),
        };
        let shifted = self.compute(Shr, source, Constant(bit));
        self.compute(And, shifted, Constant(1))
    }

    /// Jumps on some condition, but only as often as `fuel` allows.
    pub fn maybe_jump(&mut self, fuel: Register, target: Label) {
        let (wish, has_fuel) = (self.condition(), self.compute(Below, Constant(0), fuel));
        let jumps = self.compute(And, wish, has_fuel);
        self.set(fuel, Sub, fuel, jumps);
        self.emit(JumpIfZero(jumps.into(), false, target));
    }

    fn in_both_arms(&mut self, steps: &[Step]) {
        let condition = self.condition();
        self.either(condition, |this, _| this.take(steps));
    }

    /// Some threads take the first steps before a join, and the others the last steps after one.
    fn staggered(&mut self, steps: &[Step]) {
        let (first, rest) = steps.split_at(self.random.usize(1..=steps.len()));
        let is_early = self.condition();
        self.when(is_early, true, |this| this.take(first));
        self.either(is_early, |this, is_early| this.take(if is_early { rest } else { first }));
        self.when(is_early, false, |this| this.take(rest));
    }

    /// Each round of a loop takes one half of the steps, unless it is skipped.
    fn in_other_rounds(&mut self, steps: &[Step]) {
        let (first, rest) = steps.split_at(steps.len() / 2);
        let (fuel, left) = (self.variable(3), self.variable(2));
        self.repeat(|this, [start, after]| {
            this.emit(JumpIfZero(left.into(), true, after));
            this.work_alone();
            this.maybe_jump(fuel, start);
            this.set(left, Sub, left, Constant(1));
            this.either(left, |this, is_first| this.take(if is_first { first } else { rest }));
        });
    }

    fn at_the_exits_of_a_loop(&mut self, steps: &[Step]) {
        let fuel = self.variable(2);
        self.repeat(|this, [start, after]| {
            let leaves = this.condition();
            this.when(leaves, true, |this| {
                this.take(steps);
                this.emit(Jump(after));
            });
            this.work_alone();
            this.maybe_jump(fuel, start);
            this.take(steps);
            this.emit(Jump(after));
        });
    }

    /// Blocks that jump to each other, so that cycles have several entries. The first that may take the
    /// steps does.
    fn in_a_tangle(&mut self, steps: &[Step]) {
        let (fuel, is_done) = (self.variable(4), self.variable(0));
        let labels = [(); 4].map(|()| self.label());
        let other = self.random.usize(..labels.len());
        for (index, label) in labels.into_iter().enumerate() {
            let target = self.random.choice(labels).unwrap();
            self.maybe_jump(fuel, target);
            self.emit(Place(label));
            self.work_alone();
            if index == other || index + 1 == labels.len() {
                self.when(is_done, false, |this| this.take(steps));
                self.set(is_done, Add, Constant(0), Constant(1));
            }
        }
    }

    fn in_a_call(&mut self, steps: &[Step]) {
        let function = self.function(|this, _| this.take(steps));
        self.call_in_one_or_both_arms(function);
    }

    fn call_in_one_or_both_arms(&mut self, function: usize) {
        if self.random.bool() {
            return self.call(function);
        }
        let condition = self.condition();
        self.either(condition, |this, _| {
            this.call(function);
            this.work_alone();
        });
    }

    fn through_a_pointer(&mut self, steps: &[Step]) {
        let functions = [(); 2].map(|()| self.function(|this, _| this.take(steps)));
        let choice = self.condition();
        self.emit(Call(functions, choice.into()));
    }

    fn at_other_depths(&mut self, steps: &[Step]) {
        let function = self.function(|this, itself| {
            this.either(EXTRA, |this, descends| {
                if !descends {
                    return this.take(steps);
                }
                let data = this.data();
                let kept = this.compute(Add, data, EXTRA);
                this.set(EXTRA, Sub, EXTRA, Constant(1));
                this.call_in_one_or_both_arms(itself);
                this.absorb(kept);
            });
        });
        let [a, b] = [self.condition(), self.condition()];
        self.set(EXTRA, Add, a, b);
        self.call(function);
    }
}
