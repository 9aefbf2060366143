//! Comparisons, and their results.

use std::ops::{BitAnd, BitOr, Not};

use super::{
    Operand, Value,
    text::{Class, Register, list},
    var, when,
};

/// A `bool` that each thread has. `&` and `|` always evaluate both sides.
#[derive(Debug, Clone, Copy, Hash)]
pub struct Condition(pub(crate) Register);

impl Condition {
    fn compute(instruction: impl std::fmt::Display, operands: &[Register]) -> Self {
        let result = Register::new(Class::Predicate);
        emit!("{instruction} {result}, {}", list(operands));
        Self(result)
    }

    pub fn constant(holds: bool) -> Self {
        let result = Register::new(Class::Predicate);
        emit!("mov.pred {result}, {}", u8::from(holds));
        Self(result)
    }

    /// C's `self ? then : otherwise`, with both evaluated.
    pub fn select(self, then: Value, otherwise: impl Operand) -> Value {
        let [then, otherwise] = then.paired_with(otherwise);
        let ty = if then.ty.is_complex() { then.ty } else { otherwise.ty };
        let result = Value::fresh(ty);
        for ((to, a), b) in result.reals().zip(then.to(ty).reals()).zip(otherwise.to(ty).reals()) {
            emit!(
                "selp.{} {}, {}",
                ty.class().name(),
                list([to, a, b].map(Value::register)),
                self.0
            );
        }
        result
    }

    /// Like [`Self::select`], but `then` runs only where the condition holds. So it may load from an address that
    /// is valid only there.
    pub fn then_or(self, then: impl FnOnce() -> Value, otherwise: Value) -> Value {
        let result = var(otherwise);
        when(self, || result.set(then()));
        result.get()
    }
}

impl BitAnd for Condition {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::compute("and.pred", &[self.0, other.0])
    }
}

impl BitOr for Condition {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::compute("or.pred", &[self.0, other.0])
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self::compute("not.pred", &[self.0])
    }
}

/// As in C, only `ne` holds for a NaN. Complex numbers have `eq` and `ne`.
impl Value {
    fn compare(self, relation: &str, other: impl Operand) -> Condition {
        let [a, b] = self.paired_with(other);
        assert_eq!(a.ty, a.ty.widened());
        Condition::compute(
            format_args!("setp.{relation}.{}", a.ty.name()),
            &[a.register(), b.register()],
        )
    }

    pub fn eq(self, other: impl Operand) -> Condition {
        let [a, b] = self.paired_with(other);
        match a.ty.is_complex() || b.ty.is_complex() {
            true => a.re().eq(b.re()) & a.im().eq(b.im()),
            false => a.compare("eq", b),
        }
    }

    pub fn ne(self, other: impl Operand) -> Condition {
        !self.eq(other)
    }

    pub fn lt(self, other: impl Operand) -> Condition {
        self.compare("lt", other)
    }

    pub fn le(self, other: impl Operand) -> Condition {
        self.compare("le", other)
    }

    pub fn gt(self, other: impl Operand) -> Condition {
        self.compare("gt", other)
    }

    pub fn ge(self, other: impl Operand) -> Condition {
        self.compare("ge", other)
    }

    /// Whether an integer is at least zero and less than `end`, in one comparison.
    pub fn is_within(self, end: impl Operand) -> Condition {
        let operands = self.paired_with(end);
        let instruction = format_args!("setp.lt.u{}", 8 * operands[0].ty.bytes());
        Condition::compute(instruction, &operands.map(Self::register))
    }

    pub fn is_nan(self) -> Condition {
        self.ne(self)
    }
}
