//! Arithmetic operators and mathematical functions. The module `complex` computes with complex operands.

use std::{
    f64::consts::{LN_2, SQRT_2},
    ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Shl, Shr, Sub},
};

use super::{Operand, Type, Value, Vector, complex};

impl Value {
    /// `of_integers` and `of_floats` are PTX's names for the operation, without the type.
    fn apply(of_integers: &str, of_floats: &str, operands: &[Self]) -> Self {
        let ty = operands[0].ty;
        assert!(
            operands.iter().all(|it| it.ty == ty.widened()),
            "cannot compute with {operands:?}"
        );
        let name = if ty.is_integer() { of_integers } else { of_floats };
        assert!(!name.is_empty(), "{of_integers}{of_floats} does not take a {ty}");
        Self::compute(ty, format_args!("{name}.{}", ty.name()), operands)
    }

    /// `self * factor + addend`. For real floats it is rounded once.
    pub fn mul_add(self, factor: impl Operand, addend: impl Operand) -> Self {
        let ([a, b], c) = (self.paired_with(factor), addend.or_constant(self.ty));
        match [a, b, c].iter().any(|it| it.ty.is_complex()) {
            true => complex::mul_add(a, b, c),
            false if a.ty.is_integer() => a * b + c,
            false => Self::apply("", "fma.rn", &[a, b, c]),
        }
    }

    /// If one operand is a NaN, this and [`Self::max`] give the other, as `fmin` and `fmax` do.
    pub fn min(self, other: impl Operand) -> Self {
        Self::apply("min", "min", &self.paired_with(other))
    }

    pub fn max(self, other: impl Operand) -> Self {
        Self::apply("max", "max", &self.paired_with(other))
    }

    pub fn abs(self) -> Self {
        if self.ty.is_complex() {
            self.re().hypot(self.im())
        } else {
            Self::apply("abs", "abs", &[self])
        }
    }

    pub fn sqrt(self) -> Self {
        Self::apply("", "sqrt.rn", &[self])
    }

    /// The length of the vector `(self, other)`, with no needless overflow or underflow.
    pub fn hypot(self, other: Self) -> Self {
        let (a, b) = (self.abs(), other.abs());
        let (large, ratio) = (a.max(b), a.min(b) / a.max(b));
        let is_regular = a.gt(0) & b.gt(0) & large.lt(f64::INFINITY);
        is_regular.select(large * ratio.mul_add(ratio, 1).sqrt(), a + b)
    }

    /// Two to the power of this, within two units in the last place.
    pub fn exp2(self) -> Self {
        if self.ty == Type::F32 {
            return Self::apply("", "ex2.approx", &[self]);
        }
        let limited = self.max(-1100).min(1100);
        let whole = limited.to(Type::I64);
        // The exponent is at most ln(2) / 2, so the series' next term is below 2^-57.
        let exponent = (limited - whole.to(self.ty)) * LN_2;
        let series = (1..=13)
            .rfold(self.ty.value(1), |sum, n| (exponent * (1.0 / f64::from(n))).mul_add(sum, 1));
        // The power of two is applied in two halves. Each is a normal number, even if their product is not.
        let power = |of: Self| Self { ty: self.ty, ..(of + 1023) << 52 };
        self.is_nan().select(self, series * power(whole >> 1) * power(whole - (whole >> 1)))
    }

    /// The natural logarithm of a positive number that is neither subnormal nor within a factor of four of
    /// overflow.
    pub fn ln(self) -> Self {
        let exponent = (self * SQRT_2).exponent();
        let (scale, terms) = match self.ty {
            Type::F64 => ((-exponent + 1023).to(Type::I64) << 52, 11),
            _ => ((-exponent + 127) << 23, 5),
        };
        // The series is that of 2 atanh(s), and `s` is below 0.172.
        let near_one = self * scale.reinterpret(self.ty);
        let s = (near_one - 1) / (near_one + 1);
        let series = (s * s).polynomial((0..terms).map(|k| 2.0 / f64::from(2 * k + 1)));
        exponent.to(self.ty).mul_add(LN_2, s * series)
    }

    /// Evaluates a polynomial by Horner's rule. The first coefficient is the constant term.
    pub fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|it| self.ty.value(it));
        terms.reduce(|sum, it| sum.mul_add(self, it)).expect("there is a term")
    }

    /// A float rounded down, as an `I64`.
    pub fn floor(self) -> Self {
        Self::compute(Type::I64, format_args!("cvt.rmi.s64.{}", self.ty.name()), &[self])
    }

    /// The power of two in a float's encoding, as an `I32`. It costs no arithmetic on doubles.
    pub fn exponent(self) -> Self {
        let (shift, bias) = if self.ty == Type::F64 { (20, 1023) } else { (23, 127) };
        let top = *Vector::of([self.abs()]).words.last().expect("a number has a word");
        (top >> shift) - bias
    }

    /// This magnitude with the sign of `from`.
    pub fn copysign(self, from: Self) -> Self {
        Self::apply("", "copysign", &[from, self])
    }

    /// The high word of the product of two `I32`s, taken as unsigned.
    pub fn mul_high(self, other: impl Operand) -> Self {
        Self::compute(Type::I32, "mul.hi.u32", &self.paired_with(other))
    }

    /// The place of an integer's highest set bit, as an `I32`.
    pub fn highest_bit(self) -> Self {
        let zeros =
            Self::compute(Type::I32, format_args!("clz.{}", self.ty.class().name()), &[self]);
        -zeros + (8 * self.ty.bytes() - 1)
    }

    /// An integer shifted right, with zeros coming in.
    pub fn shr_unsigned(self, bits: impl Operand) -> Self {
        let instruction = format_args!("shr.{}", self.ty.class().name());
        Self::compute(self.ty, instruction, &[self, Type::I32.value(bits)])
    }

    /// The quotient of two integers that are not negative, rounded up.
    pub fn div_ceil(self, divisor: impl Operand) -> Self {
        (self + divisor - 1) / divisor
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        self.map_parts(|part| Self::apply("neg", "neg", &[part]))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl<T: Operand> $operator<T> for Value {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let [$a, $b] = self.paired_with(other);
                $result
            }
        }
    )*};
}

operators! {
    Add add |a, b| arithmetic(complex::add, "add", "add.rn", a, b);
    Sub sub |a, b| arithmetic(complex::sub, "sub", "sub.rn", a, b);
    Mul mul |a, b| arithmetic(complex::mul, "mul.lo", "mul.rn", a, b);
    Div div |a, b| arithmetic(complex::div, "div", "div.rn", a, b);
    Rem rem |a, b| Self::apply("rem", "", &[a, b]);
    BitAnd bitand |a, b| bitwise("and", a, b);
    BitOr bitor |a, b| bitwise("or", a, b);
    BitXor bitxor |a, b| bitwise("xor", a, b);
    Shl shl |a, b| bitwise("shl", a, b.to(Type::I32));
    Shr shr |a, b| Self::compute(a.ty, format_args!("shr.{}", a.ty.name()), &[a, b.to(Type::I32)]);
}

fn arithmetic(
    of_complex: fn(Value, Value) -> Value,
    of_integers: &str,
    of_floats: &str,
    a: Value,
    b: Value,
) -> Value {
    match a.ty.is_complex() || b.ty.is_complex() {
        true => of_complex(a, b),
        false => Value::apply(of_integers, of_floats, &[a, b]),
    }
}

fn bitwise(name: &str, a: Value, b: Value) -> Value {
    assert!(matches!(a.ty, Type::I32 | Type::I64), "{name} does not take a {}", a.ty);
    Value::compute(a.ty, format_args!("{name}.{}", a.ty.class().name()), &[a, b])
}
