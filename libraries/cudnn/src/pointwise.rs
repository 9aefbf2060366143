//! A chain of steps that each change a value in its register. It is a kernel of its own, or the end of a
//! convolution or of a sum.

use std::{
    convert::Infallible,
    f64::consts::{FRAC_2_SQRT_PI, SQRT_2},
};

use blas::product::{Input, Output, Store};
use kernels::*;

use crate::{
    Queued,
    functions::*,
    tensor::{Blend, Tensor},
    unfolded::{Cursor, ROWS, Run, Unfolded},
};

/// What a step makes of the value `x`, with its number `n`.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub enum Unary {
    Scale,
    Shift,
    AtLeast {
        keeps_nan: bool,
    },
    AtMost {
        keeps_nan: bool,
    },
    /// `n x` below zero.
    Leaky,
    /// `n (exp(x) - 1)` below zero.
    Elu,
    /// `x sigmoid(n x)`
    Swish,
    Sigmoid,
    Tanh,
    /// In its approximation by `tanh`.
    Gelu,
    Sqrt,
}

/// A step that also takes an element `t` of a tensor. The first four take `n t` as their operand.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub enum Binary {
    Add,
    Mul,
    Min {
        keeps_nan: bool,
    },
    Max {
        keeps_nan: bool,
    },
    /// `x / sqrt(t + n)`
    OverRoot,
    /// `x` times the derivative of a ReLU that is clipped at `n`, and gave `t`.
    ReluSlope,
    EluSlope,
    SigmoidSlope,
    TanhSlope,
    /// Here `t` is the argument, since the result does not tell the derivative.
    SwishSlope,
}

impl Unary {
    fn apply(self, x: Value, n: Value) -> Value {
        match self {
            Self::Scale => x * n,
            Self::Shift => x + n,
            Self::AtLeast { keeps_nan: true } => x.lt(n).select(n, x),
            Self::AtMost { keeps_nan: true } => x.gt(n).select(n, x),
            Self::AtLeast { .. } => x.max(n),
            Self::AtMost { .. } => x.min(n),
            Self::Leaky => x.lt(0).select(x * n, x),
            Self::Elu => x.lt(0).select(exp_m1(x) * n, x),
            Self::Swish => x * sigmoid(x * n),
            Self::Sigmoid => sigmoid(x),
            Self::Tanh => tanh(x),
            Self::Gelu => x * sigmoid(x * (x * x).mul_add(0.044715, 1) * (FRAC_2_SQRT_PI * SQRT_2)),
            Self::Sqrt => x.sqrt(),
        }
    }
}

impl Binary {
    fn apply(self, x: Value, t: Value, n: Value) -> Value {
        match self {
            Self::Add => n.mul_add(t, x),
            Self::Mul => x * (n * t),
            Self::Min { keeps_nan: true } => (x.is_nan() | x.lt(n * t)).select(x, n * t),
            Self::Max { keeps_nan: true } => (x.is_nan() | x.gt(n * t)).select(x, n * t),
            Self::Min { .. } => x.min(n * t),
            Self::Max { .. } => x.max(n * t),
            Self::OverRoot => x * (x.ty().value(1) / (t + n).sqrt()),
            Self::ReluSlope => (t.gt(0) & (t.lt(n) | n.eq(f64::INFINITY))).select(x, 0),
            Self::EluSlope => t.gt(0).select(x, x * (t + n)),
            Self::SigmoidSlope => x * sigmoid_slope(t),
            Self::TanhSlope => x * tanh_slope(t),
            Self::SwishSlope => {
                let gate = sigmoid(t * n);
                x * (t * n).mul_add(sigmoid_slope(gate), gate)
            }
        }
    }
}

#[derive(Debug, Clone, Hash)]
enum Step<T, N> {
    Unary(Unary, N),
    Binary(Binary, T, N),
}

/// The steps, and the tensor that takes their result. All other tensors have its sizes.
#[derive(Debug, Clone)]
pub struct Chain {
    steps: Vec<Step<Tensor, f64>>,
    pub output: Tensor,
}

impl Chain {
    pub fn to(output: Tensor) -> Self {
        Self { steps: Vec::new(), output }
    }

    pub fn then(mut self, step: Unary, number: f64) -> Self {
        if (step, number) != (Unary::Scale, 1.0) {
            self.steps.push(Step::Unary(step, number));
        }
        self
    }

    /// The tensor is repeated along its dimensions of size 1. It is not read if it is to be added zero times.
    pub fn with(mut self, step: Binary, tensor: Tensor, number: f64) -> Self {
        if (step, number) != (Binary::Add, 0.0) {
            self.steps.push(Step::Binary(step, tensor.broadcast(&self.output), number));
        }
        self
    }

    pub fn blended(self, blend: Blend) -> Self {
        let output = self.output;
        self.then(Unary::Scale, blend.alpha).with(Binary::Add, output, blend.beta)
    }

    /// The same steps for another view of each tensor.
    pub fn map(&self, view: impl Fn(Tensor) -> Tensor) -> Self {
        let Ok(chain) = self.try_map(|it| Ok::<_, Infallible>(view(it)));
        chain
    }

    pub fn try_map<E>(&self, view: impl Fn(Tensor) -> Result<Tensor, E>) -> Result<Self, E> {
        let mut chain = Self { steps: self.steps.clone(), output: view(self.output)? };
        for step in &mut chain.steps {
            if let Step::Binary(_, tensor, _) = step {
                *tensor = view(*tensor)?;
            }
        }
        Ok(chain)
    }

    pub fn reads_memory(&self) -> bool {
        self.steps.iter().any(|it| matches!(it, Step::Binary(..)))
    }

    pub fn unfolded<F: Fn(&Tensor) -> Unfolded>(&self, unfold: F) -> UnfoldedChain<'_, F> {
        UnfoldedChain { chain: self, unfold }
    }

    /// Runs the steps on each element of a tensor, or on zeros.
    pub fn apply(&self, queue: &Queue, source: Option<Tensor>) -> Queued {
        let order = self.output.order();
        let unfold = |tensor: &Tensor| tensor.unfold([&order, &[], &[]]);
        let run = unfold(&self.output).even_run(ROWS);
        let source = source.map(|it| unfold(&it.broadcast(&self.output)));
        queue.for_each(
            "pointwise",
            self.output.count() / i64::from(run),
            |pass| (run, source.map(|it| it.pass(pass)), self.unfolded(unfold).pass(pass)),
            |(count, source, chain), index| {
                let run = Run::of_rows(index * count, count);
                let zeros = || vec![chain.ty().zero(); count as usize];
                chain.finish(run, &source.map_or_else(zeros, |it| it.get(run)));
            },
        )
    }
}

/// A chain, and the way in which each of its tensors becomes a batch of matrices.
pub struct UnfoldedChain<'a, F> {
    chain: &'a Chain,
    unfold: F,
}

impl<F: Fn(&Tensor) -> Unfolded> Output for UnfoldedChain<'_, F> {
    type Passed = PassedChain;

    fn run(&self) -> u32 {
        (self.unfold)(&self.chain.output).run(ROWS)
    }

    fn pass(&self, pass: &mut Arguments) -> PassedChain {
        let ty = self.chain.output.ty.widened();
        let step = |step: &Step<_, _>| match *step {
            Step::Unary(op, number) => Step::Unary(op, pass.float(ty, number)),
            Step::Binary(op, tensor, number) => {
                Step::Binary(op, (self.unfold)(&tensor).pass(pass), pass.float(ty, number))
            }
        };
        let steps = self.chain.steps.iter().map(step).collect();
        PassedChain { steps, output: (self.unfold)(&self.chain.output).pass(pass) }
    }
}

#[derive(Clone, Hash)]
pub struct PassedChain {
    steps: Vec<Step<Cursor, Value>>,
    output: Cursor,
}

impl PassedChain {
    pub fn ty(&self) -> Type {
        self.output.ty()
    }

    /// Runs the steps on the values for a run of the output, and stores them.
    pub fn finish(&self, run: Run, values: &[Value]) {
        let ty = self.ty();
        let first = Vec::from_iter(values.iter().map(|it| it.to(ty)));
        let results = self.steps.iter().fold(first, |values, step| match step {
            Step::Unary(op, number) => values.into_iter().map(|it| op.apply(it, *number)).collect(),
            Step::Binary(op, tensor, number) => {
                let pairs = values.into_iter().zip(tensor.get(run));
                pairs.map(|(it, other)| op.apply(it, other.to(ty), *number)).collect()
            }
        });
        self.output.set(run, &results);
    }
}

impl Store for PassedChain {
    fn in_batch(&self, batch: Value) -> impl Fn(Value, Value, &[Value]) {
        move |row, column, values| {
            self.finish(
                Run { first: [row, column, batch], axis: ROWS, count: values.len() as u32 },
                values,
            );
        }
    }
}
