//! [`Expr`], an IR value with Rust operators and methods, so that lowering code reads like the
//! pseudocode in the PTX manual.

use std::ops;

use super::*;

/// A value in the function being built. Operating on it appends instructions there.
#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub builder: &'a Builder,
    pub value: Value,
    pub ty: Type,
}

/// An expression, or a literal that takes its type from the expression beside it.
pub trait Operand<'a>: Copy {
    fn like(self, other: Expr<'a>) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn like(self, _: Expr<'a>) -> Expr<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.builder.float(other.ty, self)
    }
}

macro_rules! integer_literals {
    ($($literal:ty),*) => {$(
        impl<'a> Operand<'a> for $literal {
            fn like(self, other: Expr<'a>) -> Expr<'a> {
                other.builder.constant(other.ty, self as u64)
            }
        }
    )*};
}

integer_literals!(i32, u32, i64, u64);

macro_rules! operators {
    ($($trait:ident $method:ident $op:expr,)*) => {$(
        impl<'a, T: Operand<'a>> ops::$trait<T> for Expr<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary($op, other)
            }
        }
    )*};
}

// Operators are for integers. `>>` shifts in zeros.
operators! {
    Add add IntegerOp::Add,
    Sub sub IntegerOp::Sub,
    Mul mul IntegerOp::Mul,
    BitAnd bitand IntegerOp::And,
    BitOr bitor IntegerOp::Or,
    BitXor bitxor IntegerOp::Xor,
    Shl shl IntegerOp::Shl,
    Shr shr IntegerOp::Shr(Sign::Unsigned),
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.binary(IntegerOp::Xor, -1)
    }
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.literal(0).binary(IntegerOp::Sub, self)
    }
}

/// Methods for values of any type.
impl<'a> Expr<'a> {
    /// A constant of this expression's type.
    pub fn literal(self, literal: impl Operand<'a>) -> Self {
        literal.like(self)
    }

    /// The bits of a constant.
    pub fn known(self) -> Option<u64> {
        self.builder.function().constant(self.value)
    }

    pub fn apply(self, op: Op, ty: Type) -> Self {
        self.builder.emit(op, &[self], ty)
    }

    pub fn cast(self, cast: Cast, ty: Type) -> Self {
        if ty == self.ty { self } else { self.apply(Op::Cast(cast), ty) }
    }

    pub fn reinterpret(self, ty: Type) -> Self {
        match self.known() {
            Some(bits) if self.ty.elements == ty.elements => self.builder.constant(ty, bits),
            _ => self.cast(Cast::Reinterpret, ty),
        }
    }

    /// Each element as an integer of its width.
    pub fn bits(self) -> Self {
        self.reinterpret(self.ty.as_integer())
    }

    /// All elements as one integer, the first in the low bits.
    pub fn packed(self) -> Self {
        self.reinterpret(Type::integer(self.ty.total_bits()))
    }

    pub fn element(self, index: usize) -> Self {
        if self.ty.elements == 1 {
            return self;
        }
        self.apply(Op::Extract(index as u8), self.ty.element())
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        (0..self.ty.elements).map(move |index| self.element(index.into()))
    }

    /// `if self { then } else { otherwise }`, with both evaluated.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        self.builder.emit(Op::Select, &[self, then, otherwise.like(then)], then.ty)
    }

    /// `replacement` where the condition holds, else this value.
    pub fn unless(self, condition: Self, replacement: impl Operand<'a>) -> Self {
        condition.select(replacement.like(self), self)
    }

    fn test(self, op: Op, other: impl Operand<'a>) -> Self {
        self.builder.emit(op, &[self, other.like(self)], self.ty.with_element(Type::BOOL))
    }
}

/// Methods for integers. Comparisons are unsigned unless they take a sign.
impl<'a> Expr<'a> {
    pub fn unary(self, op: IntegerOp) -> Self {
        self.apply(Op::Integer(op), self.ty)
    }

    pub fn binary(self, op: IntegerOp, other: impl Operand<'a>) -> Self {
        self.builder.emit(Op::Integer(op), &[self, other.like(self)], self.ty)
    }

    pub fn min(self, sign: Sign, other: impl Operand<'a>) -> Self {
        self.binary(IntegerOp::Min(sign), other)
    }

    pub fn max(self, sign: Sign, other: impl Operand<'a>) -> Self {
        self.binary(IntegerOp::Max(sign), other)
    }

    pub fn shift_right(self, sign: Sign, amount: impl Operand<'a>) -> Self {
        self.binary(IntegerOp::Shr(sign), amount)
    }

    pub fn magnitude(self) -> Self {
        self.max(Sign::Signed, -self)
    }

    pub fn compare(self, comparison: Comparison, other: impl Operand<'a>) -> Self {
        self.test(Op::Compare(comparison), other)
    }

    pub fn eq(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Eq, other)
    }

    pub fn ne(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Ne, other)
    }

    pub fn below(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Lt(Sign::Unsigned), other)
    }

    pub fn at_least(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Ge(Sign::Unsigned), other)
    }

    pub fn is_negative(self) -> Self {
        self.compare(Comparison::Lt(Sign::Signed), 0)
    }

    /// Truncates or extends each element to `bits`. A constant stays one, for the passes that reason about addresses.
    pub fn resize(self, sign: Sign, bits: u32) -> Self {
        let (own_bits, ty) = (self.ty.bits(), self.ty.with_element(Type::integer(bits)));
        match self.known().filter(|_| own_bits.max(bits) <= 64) {
            _ if ty == self.ty => self,
            Some(value) if sign == Sign::Signed => {
                let unused = 64 - own_bits;
                self.builder.constant(ty, (value.cast_signed() << unused >> unused).cast_unsigned())
            }
            Some(value) => self.builder.constant(ty, value),
            None if bits < own_bits => self.cast(Cast::Truncate, ty),
            None => self.cast(Cast::Extend(sign), ty),
        }
    }

    /// Truncates each element to `bits`, or extends it with zeros.
    pub fn low(self, bits: u32) -> Self {
        self.resize(Sign::Unsigned, bits)
    }

    pub fn ballot(self) -> Self {
        self.apply(Op::Ballot, Type::I32)
    }

    /// The same condition or number, but LLVM cannot foresee where a branch on it goes.
    pub fn hidden(self) -> Self {
        match self.ty {
            Type::BOOL => self.low(32).hidden().ne(0),
            ty => self.apply(Op::Hide, ty),
        }
    }

    pub fn wave_ballot(self) -> Self {
        self.apply(Op::WaveBallot, Type::I64)
    }

    /// Whether the condition holds in any active lane of the wave.
    pub fn anywhere(self) -> Self {
        self.wave_ballot().ne(0)
    }

    /// The value in the lowest of these lanes of the wave, of which there must be one.
    pub fn in_first_of(self, lanes: Self) -> Self {
        let lane = lanes.unary(IntegerOp::TrailingZeros).low(32);
        self.builder.emit(Op::ReadLane, &[self, lane], self.ty)
    }

    pub fn shuffle(self, lane: Self) -> Self {
        self.builder.emit(Op::Shuffle, &[self, lane], Type::I32)
    }
}

/// Methods for floats.
impl<'a> Expr<'a> {
    pub fn float_unary(self, op: FloatOp, mode: FloatMode) -> Self {
        self.apply(Op::Float(op, mode), self.ty)
    }

    pub fn float_binary(self, op: FloatOp, mode: FloatMode, other: impl Operand<'a>) -> Self {
        self.builder.emit(Op::Float(op, mode), &[self, other.like(self)], self.ty)
    }

    pub fn fma(self, mode: FloatMode, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        let operands = [self, factor.like(self), addend.like(self)];
        self.builder.emit(Op::Float(FloatOp::Fma, mode), &operands, self.ty)
    }

    pub fn abs(self) -> Self {
        self.float_unary(FloatOp::Abs, FloatMode::NORMAL)
    }

    pub fn negate(self) -> Self {
        self.float_unary(FloatOp::Neg, FloatMode::NORMAL)
    }

    pub fn copy_sign(self, from: Self) -> Self {
        self.float_binary(FloatOp::CopySign, FloatMode::NORMAL, from)
    }

    pub fn flush(self) -> Self {
        self.float_unary(FloatOp::Flush, FloatMode::NORMAL)
    }

    pub fn approximate(self, function: Approximation) -> Self {
        self.float_unary(FloatOp::Approximate(function), FloatMode::NORMAL)
    }

    pub fn relates(
        self,
        relations: Relations,
        subnormals: Subnormals,
        other: impl Operand<'a>,
    ) -> Self {
        self.test(Op::FloatCompare(relations, subnormals), other)
    }

    pub fn is(self, classes: Classes) -> Self {
        // LLVM would test a `bf16` by comparing it as an `f32`, even where that flushes.
        if self.ty.scalar == Scalar::Bf16 {
            return (self.bits().low(32) << 16)
                .reinterpret(self.ty.with_element(Type::F32))
                .is(classes);
        }
        self.apply(Op::Class(classes), self.ty.with_element(Type::BOOL))
    }
}

/// Methods for pointers, and for addresses, which are their values as integers.
impl<'a> Expr<'a> {
    pub fn pointer(self, space: Space) -> Self {
        self.low(space.address_type().bits()).cast(Cast::ToPointer, Type::pointer(space))
    }

    pub fn address(self) -> Self {
        self.cast(Cast::ToAddress, self.ty.as_integer())
    }

    pub fn in_space(self, space: Space) -> Self {
        self.cast(Cast::ToSpace, Type::pointer(space))
    }

    pub fn offset(self, bytes: i64) -> Self {
        if bytes == 0 {
            return self;
        }
        self.index(self.builder.constant(self.ty.as_integer(), bytes as u64))
    }

    /// Adds a signed number of bytes.
    pub fn index(self, bytes: Self) -> Self {
        self.builder.emit(Op::Offset, &[self, bytes.resize(Sign::Signed, self.ty.bits())], self.ty)
    }

    /// Loads from a naturally aligned address.
    pub fn load(self, kind: AccessKind, ty: Type) -> Self {
        self.apply(Op::Load(Access { kind, alignment: ty.total_bits() / 8 }), ty)
    }

    /// Stores to a naturally aligned address.
    pub fn store(self, kind: AccessKind, value: Self) {
        let access = Access { kind, alignment: value.ty.total_bits() / 8 };
        self.builder.emit(Op::Store(access), &[self, value], Type::VOID);
    }

    pub fn atomic(self, op: AtomicOp, ordering: Ordering, scope: Scope, value: Self) -> Self {
        self.builder.emit(
            Op::Atomic(op, ordering, scope, Reach::Anywhere),
            &[self, value],
            value.ty,
        )
    }

    /// Stores `new` if the memory holds `expected`. The result is the value that it held.
    pub fn compare_exchange(
        self,
        ordering: Ordering,
        scope: Scope,
        expected: Self,
        new: Self,
    ) -> Self {
        let op = Op::Atomic(AtomicOp::CompareExchange, ordering, scope, Reach::Anywhere);
        self.builder.emit(op, &[self, expected, new], new.ty)
    }
}
