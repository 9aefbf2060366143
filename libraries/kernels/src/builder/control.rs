//! Branches, loops and the variables that carry values through them.

use super::{Condition, Operand, Type, Value, native, text};

/// A variable that each thread has.
#[derive(Debug, Clone, Copy)]
pub struct Var(Value);

/// A new variable with this first value.
pub fn var(initial: Value) -> Var {
    let variable = Var(Value::fresh(initial.ty));
    variable.set(initial);
    variable
}

impl Var {
    pub fn get(self) -> Value {
        var(self.0).0
    }

    pub fn set(self, value: impl Operand) {
        let value = value.or_constant(self.0.ty);
        assert_eq!(value.ty, self.0.ty, "a variable keeps its type");
        self.0
            .reals()
            .zip(value.reals())
            .for_each(|(to, from)| to.register().assign(from.register()));
    }

    pub fn update(self, change: impl FnOnce(Value) -> Value) {
        self.set(change(self.get()));
    }
}

/// `if (condition) { then }`
pub fn when(condition: Condition, then: impl FnOnce()) {
    let end = text::unique_name("end");
    emit!("@!{} bra {end}", condition.0);
    then();
    text::label(&end);
}

/// `if (condition) { then } else { otherwise }`
pub fn either(condition: Condition, then: impl FnOnce(), otherwise: impl FnOnce()) {
    let end = text::unique_name("end");
    when(condition, || {
        then();
        emit!("bra {end}");
    });
    otherwise();
    text::label(&end);
}

/// `switch (index) { case 0: case(0); break; ... }`, for an index that is below `count`.
pub fn switch(index: Value, count: u32, case: impl Fn(u32)) {
    fn among(index: Value, [start, end]: [u32; 2], case: &dyn Fn(u32)) {
        let middle = start.midpoint(end);
        match middle == start {
            true => case(start),
            false => either(
                index.lt(middle),
                || among(index, [start, middle], case),
                || among(index, [middle, end], case),
            ),
        }
    }
    among(index, [0, count], &case);
}

/// `while (condition) { body }`
pub fn while_loop(condition: impl FnOnce() -> Condition, body: impl FnOnce()) {
    let start = text::unique_name("loop");
    text::label(&start);
    when(condition(), || {
        body();
        emit!("bra {start}");
    });
}

/// `for (i = start; i < end; i += step) { body(i) }`. The counter is an `I64` if `start` or `end` is.
pub fn for_loop(
    start: impl Operand,
    end: impl Operand,
    step: impl Operand,
    body: impl FnOnce(Value),
) {
    let [start, end] = start.or_constant(Type::I32).paired_with(end);
    let counter = var(start);
    while_loop(
        || counter.get().lt(end),
        || {
            body(counter.get());
            counter.update(|it| it + step);
        },
    );
}

/// A [`for_loop`] under `#pragma unroll 1`.
pub fn rolled_loop(
    start: impl Operand,
    end: impl Operand,
    step: impl Operand,
    body: impl FnOnce(Value),
) {
    for_loop(start, end, step, |counter| {
        native::keep_rolled();
        body(counter);
    });
}

/// Finds by bisection the first index in `start..end` for which `is_before` is false. If there is none, it gives
/// `end`.
pub fn partition_point(
    start: Value,
    end: Value,
    is_before: impl FnOnce(Value) -> Condition,
) -> Value {
    let [low, high] = start.paired_with(end).map(var);
    while_loop(
        || low.get().lt(high.get()),
        || {
            let middle = low.get() + ((high.get() - low.get()) >> 1);
            let is_before = is_before(middle);
            low.update(|it| is_before.select(middle + 1, it));
            high.update(|it| is_before.select(it, middle));
        },
    );
    low.get()
}

/// `if (condition) return;`
pub fn return_if(condition: Condition) {
    emit!("@{} ret", condition.0);
}
