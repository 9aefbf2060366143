//! Turns a plan into a kernel. `steps` and `messages` have the code of each step, and `paths` the
//! control flow between them.

mod messages;
mod paths;
mod steps;

use std::mem;

use fastrand::Rng;

use super::{
    language::{Instruction::*, Operand::Constant, Operation::*, *},
    plan::Plan,
};

pub fn kernel(plan: &Plan, random: &mut Rng) -> Kernel {
    let (functions, current, shared) = Default::default();
    let (detours, has_locals) = (random.u32(1..7), random.u8(..4) == 0);
    let mut generator =
        Generator { plan, random, functions, current, shared, labels: 0, detours, has_locals };
    let entry = generator.body(|this| {
        for register in DATA {
            let (factor, start) =
                (this.random.u32(..), this.compute(Add, Operand::Thread, ARGUMENT));
            this.set(register, Mul, start, Constant(factor));
        }
        this.set(GROUP, Add, Constant(0), Constant(u32::MAX));
        this.set(EXTRA, Add, Constant(0), Constant(0));
        this.take(&plan.steps);
        this.store_results();
    });
    generator.functions.push(entry);
    Kernel {
        functions: generator.functions,
        threads: plan.threads,
        states_threads: random.bool(),
        argument: random.u32(..),
        global_words: plan.threads * steps::first_row(plan.mailboxes),
    }
}

struct Generator<'a> {
    plan: &'a Plan,
    random: &'a mut Rng,
    functions: Vec<Function>,
    current: Function,
    /// The functions that run a collective for whatever mask they are given.
    shared: Vec<(Collective, usize)>,
    labels: Label,
    /// How many more pieces of control flow it may add.
    detours: u32,
    has_locals: bool,
}

impl Generator<'_> {
    fn emit(&mut self, instruction: Instruction) {
        self.current.code.push(instruction);
    }

    fn register(&mut self) -> Register {
        self.current.registers += 1;
        self.current.registers - 1
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    fn data(&mut self) -> Register {
        self.random.usize(DATA)
    }

    fn set(
        &mut self,
        result: Register,
        op: Operation,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) {
        self.emit(Compute(op, result, [a.into(), b.into()]));
    }

    fn compute(&mut self, op: Operation, a: impl Into<Operand>, b: impl Into<Operand>) -> Register {
        let result = self.register();
        self.set(result, op, a, b);
        result
    }

    fn variable(&mut self, start: u32) -> Register {
        self.compute(Add, Constant(0), Constant(start))
    }

    fn load(&mut self, space: Space, access: Access, word: impl Into<Operand>) -> Register {
        let result = self.register();
        self.emit(Load(space, access, result, word.into()));
        result
    }

    /// Mixes a value into the data, so that it shows in the results.
    fn absorb(&mut self, value: Register) {
        let (into, factor) = (self.data(), self.random.u32(..) | 1);
        self.set(into, Mul, into, Constant(factor));
        self.set(into, Add, into, value);
    }

    /// Adds code that runs only if the condition holds, or with `false` only if it does not. It holds unless it is zero.
    fn when(&mut self, condition: Register, holds: bool, then: impl FnOnce(&mut Self)) {
        let after = self.label();
        self.emit(JumpIfZero(condition.into(), holds, after));
        then(self);
        self.emit(Place(after));
    }

    /// The closure makes each arm, and is told whether the condition holds there.
    fn either(&mut self, condition: Register, mut arm: impl FnMut(&mut Self, bool)) {
        let after = self.label();
        self.when(condition, true, |this| {
            arm(this, true);
            this.emit(Jump(after));
        });
        arm(self, false);
        self.emit(Place(after));
    }

    /// An endless loop. The closure gets the labels at its start and after its end. The first is returned.
    fn repeat(&mut self, round: impl FnOnce(&mut Self, [Label; 2])) -> Label {
        let [start, after] = [self.label(), self.label()];
        self.emit(Place(start));
        round(self, [start, after]);
        self.emit(Jump(start));
        self.emit(Place(after));
        start
    }

    fn body(&mut self, code: impl FnOnce(&mut Self)) -> Function {
        let empty = Function { code: Vec::new(), registers: PARAMETERS };
        let outer = mem::replace(&mut self.current, empty);
        for word in 0..if self.has_locals { LOCAL_WORDS } else { 0 } {
            self.emit(Store(Space::Local, Access::Plain, Constant(word), Constant(word)));
        }
        code(self);
        self.emit(Return);
        mem::replace(&mut self.current, outer)
    }

    /// Adds a function. The closure gets its index.
    fn function(&mut self, code: impl FnOnce(&mut Self, usize)) -> usize {
        let index = self.functions.len();
        self.functions.push(Function::default());
        self.functions[index] = self.body(|this| code(this, index));
        index
    }

    fn call(&mut self, function: usize) {
        self.emit(Call([function; 2], Constant(0)));
    }
}
