//! What cuBLASLt does with a product before it stores it, as an [`Output`] of the one product.

use blas::{
    Matrix, PassedMatrix, PassedScalar, Scalar,
    product::{Axis, Input, Load, Output, Store, widest_run},
};
use kernels::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Activation {
    None,
    Relu,
    Gelu,
    /// These two multiply by the slope at the input that the forward pass has kept.
    ReluGradient,
    GeluGradient,
}

impl Activation {
    /// Whether what it keeps of its input is a bit for each element, eight rows to a byte.
    pub fn keeps_bits(self) -> bool {
        matches!(self, Self::Relu | Self::ReluGradient)
    }
}

/// `D = activation(alphas * product + beta * betas * C + bias)`. The vectors have an element for each row.
#[derive(Clone, Copy, Hash)]
pub struct Epilogue<M = Matrix, S = Scalar> {
    pub alphas: Option<M>,
    pub beta: S,
    pub betas: Option<M>,
    pub c: M,
    pub bias: Option<M>,
    pub activation: Activation,
    /// The activation's input.
    pub kept: Option<M>,
    pub d: M,
}

impl<M: Copy, S: Copy> Epilogue<M, S> {
    fn map<N, T>(&self, beta: T, mut change: impl FnMut(M) -> N) -> Epilogue<N, T> {
        Epilogue {
            alphas: self.alphas.map(&mut change),
            beta,
            betas: self.betas.map(&mut change),
            c: change(self.c),
            bias: self.bias.map(&mut change),
            activation: self.activation,
            kept: self.kept.map(&mut change),
            d: change(self.d),
        }
    }
}

impl Output for Epilogue {
    type Passed = Epilogue<PassedMatrix, PassedScalar>;

    fn run(&self) -> u32 {
        // One thread must have all eight rows of a byte of the mask.
        if self.kept.is_some() && self.activation.keeps_bits() {
            8
        } else {
            widest_run(self.d.ty())
        }
    }

    fn pass(&self, pass: &mut Arguments) -> Self::Passed {
        self.map(self.beta.pass(pass), |it| it.pass_by_columns(pass))
    }
}

impl Store for Epilogue<PassedMatrix, PassedScalar> {
    fn in_batch(&self, batch: Value) -> impl Fn(Value, Value, &[Value]) {
        let this = self.map(self.beta.get(), |it| it.in_batch(batch));
        move |row, column, products| {
            let inputs = this.inputs(row, column, products);
            this.d.set_run(row, column, this.activate(row, column, inputs));
        }
    }
}

fn zip(a: &[Value], b: Vec<Value>, combine: impl Fn(Value, Value) -> Value) -> Vec<Value> {
    a.iter().zip(b).map(|(&a, b)| combine(a, b.to(a.ty()))).collect()
}

impl Epilogue<PassedMatrix, Value> {
    fn inputs(&self, row: Value, column: Value, products: &[Value]) -> Vec<Value> {
        let count = products.len() as u32;
        let with = |values: Vec<Value>,
                    vector: Option<PassedMatrix>,
                    combine: fn(Value, Value) -> Value| match vector {
            Some(vector) => zip(&values, vector.get_run(row, 0, count), combine),
            None => values,
        };
        let sums =
            Vec::from_iter(with(products.into(), self.alphas, |a, b| a * b).into_iter().map(var));
        when(self.beta.ne(0), || {
            let betas = with(vec![self.beta; products.len()], self.betas, |_, own| own);
            let terms = zip(&betas, self.c.get_run(row, column, count), |beta, c| {
                beta.ne(0).select(beta * c, 0)
            });
            sums.iter().zip(terms).for_each(|(sum, term)| sum.update(|it| it + term));
        });
        with(sums.into_iter().map(Var::get).collect(), self.bias, |a, b| a + b)
    }

    fn activate(&self, row: Value, column: Value, inputs: Vec<Value>) -> Vec<Value> {
        let (count, bit) = (inputs.len() as u32, (row & 7).to(Type::I32));
        match (self.activation, self.kept) {
            (Activation::None, _) => inputs,
            (Activation::Relu, kept) => {
                if let Some(kept) = kept {
                    // At an edge the rows come one by one, and each adds its bit to those before.
                    let earlier =
                        bit.ne(0).then_or(|| kept.get(row >> 3, column), Type::I32.zero());
                    let own = (0..)
                        .zip(&inputs)
                        .map(|(index, it)| it.gt(0).select(Type::I32.value(1) << (bit + index), 0));
                    kept.set(row >> 3, column, own.fold(earlier, |all, it| all | it) << 24 >> 24);
                }
                inputs.into_iter().map(|it| (!it.lt(0)).select(it, 0)).collect()
            }
            (Activation::Gelu, kept) => {
                kept.inspect(|kept| kept.set_run(row, column, inputs.iter().copied()));
                inputs.into_iter().map(|it| it * gate(it)).collect()
            }
            (Activation::ReluGradient, Some(kept)) => {
                let bits = kept.get(row >> 3, column) >> bit;
                (0..)
                    .zip(inputs)
                    .map(|(index, it)| (bits & (1 << index)).ne(0).select(it, 0))
                    .collect()
            }
            (Activation::GeluGradient, Some(kept)) => {
                zip(&inputs, kept.get_run(row, column, count), |it, x| it * slope(x))
            }
            (_, None) => unreachable!("a gradient has the input of its activation"),
        }
    }
}

/// cuBLASLt's GELU is `x * (1 + tanh(u)) / 2`, where `2 u = SCALE * (x + CUBIC * x^3)`.
const SCALE: f64 = std::f64::consts::FRAC_2_SQRT_PI * std::f64::consts::SQRT_2;
const CUBIC: f64 = 0.044715;

/// `(1 + tanh(u)) / 2`, in a form that does not cancel.
fn gate(x: Value) -> Value {
    let exponent = x * (x * x).mul_add(CUBIC, 1) * (-SCALE * std::f64::consts::LOG2_E);
    x.ty().value(1) / (exponent.exp2() + 1)
}

/// The derivative of GELU.
fn slope(x: Value) -> Value {
    let gate = gate(x);
    let spread = gate * (-gate + 1);
    // For a large `x` the cubic may overflow, and zero times infinity would give a NaN.
    gate + spread.ne(0).select(spread * x * (x * x).mul_add(3.0 * CUBIC, 1) * SCALE, 0)
}

/// A row of ones, whose product with a matrix adds up each of its rows.
#[derive(Clone, Copy, Hash)]
pub struct Ones(pub Type);

impl Input for Ones {
    type Passed = Self;

    fn element(&self) -> Type {
        self.0
    }

    fn contiguous(&self) -> Option<Axis> {
        None
    }

    fn pass(&self, _: &mut Arguments) -> Self {
        *self
    }
}

impl Load for Ones {
    fn in_batch(&self, _: Value) -> Self {
        *self
    }

    fn load(&self, _: Value, _: [Value; 2], _: u32) -> Vector {
        Vector::of([self.0.value(1)])
    }
}
