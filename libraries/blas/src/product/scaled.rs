//! The usual [`Output`] of a product.

use kernels::*;

use super::{Load, Output, Store, widest_run};
use crate::{Matrix, PassedMatrix, PassedScalar, Scalar};

/// `C = product + beta * C`. C is not read if `beta` is zero.
#[derive(Debug, Clone, Copy)]
pub struct Scaled {
    pub(crate) c: Matrix,
    pub(crate) beta: Scalar,
    has_real_diagonal: bool,
}

impl Scaled {
    pub fn new(c: Matrix, beta: Scalar) -> Self {
        Self { c, beta, has_real_diagonal: false }
    }

    pub(crate) fn with_real_diagonal(self, has_real_diagonal: bool) -> Self {
        Self { has_real_diagonal, ..self }
    }

    pub(crate) fn t(self) -> Self {
        Self { c: self.c.t(), ..self }
    }
}

impl Output for Scaled {
    type Passed = PassedScaled;

    fn run(&self) -> u32 {
        widest_run(self.c.ty())
    }

    fn pass(&self, pass: &mut Arguments) -> PassedScaled {
        PassedScaled {
            c: self.c.pass_by_columns(pass),
            beta: self.beta.pass(pass),
            has_real_diagonal: self.c.ty.is_complex().then(|| pass.flag(self.has_real_diagonal)),
        }
    }
}

#[derive(Hash)]
pub struct PassedScaled {
    c: PassedMatrix,
    beta: PassedScalar,
    has_real_diagonal: Option<Condition>,
}

impl Store for PassedScaled {
    fn in_batch(&self, batch: Value) -> impl Fn(Value, Value, &[Value]) {
        let (c, beta) = (self.c.in_batch(batch), self.beta.get());
        move |row, column, products| {
            let results = Vec::from_iter(products.iter().copied().map(var));
            when(beta.ne(0), || {
                for (result, old) in
                    results.iter().zip(c.get_run(row, column, products.len() as u32))
                {
                    result.update(|product| beta.mul_add(old.to(product.ty()), product));
                }
            });
            let finished = (0..).zip(results).map(|(index, result)| match self.has_real_diagonal {
                Some(is_real) => {
                    (is_real & (row + index).eq(column)).select(result.get().re(), result.get())
                }
                None => result.get(),
            });
            c.set_run(row, column, finished);
        }
    }
}
