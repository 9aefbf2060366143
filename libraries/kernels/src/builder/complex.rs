//! Complex numbers, as pairs of real ones. A real operand is not made complex first, since its zero would
//! turn an infinity into a NaN.

use super::Value;

impl Value {
    pub fn complex(re: Self, im: Self) -> Self {
        assert_eq!(re.ty, im.ty);
        Self { ty: re.ty.complex(), parts: [re.register(), im.register()] }
    }

    /// This, [`Self::im`] and [`Self::conj`] take real numbers too.
    pub fn re(self) -> Self {
        Self::in_register(self.ty.real(), self.parts[0])
    }

    pub fn im(self) -> Self {
        self.reals().nth(1).unwrap_or_else(|| self.ty.zero())
    }

    pub fn conj(self) -> Self {
        if self.ty.is_complex() { Self::complex(self.re(), -self.im()) } else { self }
    }

    /// `|re| + |im|`, which is the magnitude that BLAS uses.
    pub fn abs1(self) -> Self {
        if self.ty.is_complex() { self.re().abs() + self.im().abs() } else { self.abs() }
    }

    /// Applies a function to each of its one or two parts.
    pub fn map_parts(self, function: impl Fn(Self) -> Self) -> Self {
        let re = function(self.re());
        if self.ty.is_complex() { Self::complex(re, function(self.im())) } else { re }
    }
}

pub fn add(a: Value, b: Value) -> Value {
    Value::complex(a.re() + b.re(), a.im() + b.im())
}

pub fn sub(a: Value, b: Value) -> Value {
    Value::complex(a.re() - b.re(), a.im() - b.im())
}

pub fn mul(a: Value, b: Value) -> Value {
    match (a.ty.is_complex(), b.ty.is_complex()) {
        (false, _) => b.map_parts(|part| a * part),
        (_, false) => a.map_parts(|part| part * b),
        _ => Value::complex(
            a.re().mul_add(b.re(), -(a.im() * b.im())),
            a.re().mul_add(b.im(), a.im() * b.re()),
        ),
    }
}

pub fn mul_add(a: Value, b: Value, c: Value) -> Value {
    if !(a.ty.is_complex() && b.ty.is_complex()) {
        return a * b + c;
    }
    Value::complex(
        (-a.im()).mul_add(b.im(), a.re().mul_add(b.re(), c.re())),
        a.im().mul_add(b.re(), a.re().mul_add(b.im(), c.im())),
    )
}

/// Smith's method, which does not square the divisor's parts.
pub fn div(a: Value, b: Value) -> Value {
    if !b.ty.is_complex() {
        return a.map_parts(|part| part / b);
    }
    // If the divisor's imaginary part is the larger, both numbers are multiplied by -i. That keeps the quotient, and
    // makes the real part the larger.
    let is_turned = b.re().abs().lt(b.im().abs());
    let [a, b] = [a.to(b.ty), b].map(|it| is_turned.select(Value::complex(it.im(), -it.re()), it));
    let ratio = b.im() / b.re();
    let scaled = Value::complex(a.im().mul_add(ratio, a.re()), (-a.re()).mul_add(ratio, a.im()));
    scaled / b.im().mul_add(ratio, b.re())
}
