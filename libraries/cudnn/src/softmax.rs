//! Softmax over some dimensions of a tensor, and its gradient.

use blas::product::{Input, Output};
use kernels::*;

use crate::{
    Queued,
    functions::exp,
    pointwise::{Chain, PassedChain},
    tensor::Tensor,
    unfolded::{COLUMNS, Cursor, ROWS, Run},
};

/// With one operand, this computes its softmax. With two, which are a softmax and its gradient, it computes the
/// gradient of the input.
pub fn run(
    queue: &Queue,
    operands: &[Tensor],
    over: &[usize],
    is_logarithm: bool,
    chain: &Chain,
) -> Queued {
    let (within, others): (Vec<_>, Vec<_>) =
        operands[0].order().into_iter().partition(|it| over.contains(it));
    let unfold = |tensor: &Tensor| tensor.unfold([&others, &within, &[]]);
    let first = unfold(&operands[0]);
    let lanes = if first.stride(COLUMNS) < first.stride(ROWS) { 32 } else { 1 };
    queue.launch(blocks_for(first.extent(ROWS), THREADS / lanes), |pass| Softmax {
        lanes,
        is_logarithm,
        sizes: [ROWS, COLUMNS].map(|it| pass.long(first.extent(it))),
        operands: operands.iter().map(|it| unfold(it).pass(pass)).collect(),
        chain: chain.unfolded(unfold).pass(pass),
    })
}

#[derive(Hash)]
struct Softmax {
    /// The threads that share a row.
    lanes: u32,
    is_logarithm: bool,
    sizes: [Value; 2],
    operands: Vec<Cursor>,
    chain: PassedChain,
}

impl Softmax {
    /// Visits a thread's share of its row, with the element of each operand.
    fn each(&self, visit: impl FnOnce(Run, &[Value])) {
        let row = global_thread_idx() / self.lanes;
        rolled_loop(thread_idx() % self.lanes, self.sizes[1], self.lanes, |column| {
            let run = Run { first: [row, column, Type::I32.zero()], axis: COLUMNS, count: 1 };
            visit(run, &Vec::from_iter(self.operands.iter().map(|it| it.get(run)[0])));
        });
    }

    fn fold(
        &self,
        first: f64,
        term: impl FnOnce(&[Value]) -> Value,
        merge: fn(Value, Value) -> Value,
    ) -> Value {
        let total = var(self.chain.ty().value(first));
        self.each(|_, elements| total.update(|it| merge(it, term(elements))));
        reduce_lanes(self.lanes, &[total.get()], |a, b| vec![merge(a[0], b[0])])[0]
    }

    fn store(&self, result: impl FnOnce(&[Value]) -> Value) {
        self.each(|run, elements| self.chain.finish(run, &[result(elements)]));
    }
}

impl Kernel for Softmax {
    fn name(&self) -> String {
        "softmax".into()
    }

    fn body(&self) {
        return_if((global_thread_idx() / self.lanes).ge(self.sizes[0]));
        if self.operands.len() == 1 {
            let largest = self.fold(f64::NEG_INFINITY, |it| it[0], Value::max);
            let sum = self.fold(0.0, |it| exp(it[0] - largest), |a, b| a + b);
            let logarithm = sum.ln();
            self.store(|it| {
                if self.is_logarithm {
                    it[0] - largest - logarithm
                } else {
                    exp(it[0] - largest) / sum
                }
            });
        } else if self.is_logarithm {
            let sum = self.fold(0.0, |it| it[1], |a, b| a + b);
            self.store(|it| it[1] - exp(it[0]) * sum);
        } else {
            let sum = self.fold(0.0, |it| it[0] * it[1], |a, b| a + b);
            self.store(|it| it[0] * (it[1] - sum));
        }
    }
}
