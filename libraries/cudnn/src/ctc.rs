//! The loss of connectionist temporal classification, by Graves, Fernández, Gomez and Schmidhuber. All
//! probabilities are logarithms.
//!
//! A sequence of labels has a state for each label, and one for the blank before, between and after them.

use kernels::*;

use crate::{
    Queued,
    functions::{exp, ln_of_probability, ln_sum_exp},
    pointwise::Chain,
    softmax,
    tensor::{PassedTensor, Tensor},
    workspace_for,
};

/// The logarithm of a probability of zero.
const NEVER: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy)]
pub struct Ctc {
    /// Its dimensions are the time, the sequence and the class. Class 0 is the blank.
    pub input: Tensor,
    /// Whether the input still needs a softmax.
    pub has_scores: bool,
    pub most_labels: i64,
}

impl Ctc {
    fn logarithms(&self) -> Tensor {
        Tensor::dense(self.input.ty, self.input.shape())
    }

    /// The probability of each state at each time, from the start and from the end.
    fn paths(&self) -> Tensor {
        Tensor::dense(
            self.input.ty,
            &[2, self.input.sizes[1], self.input.sizes[0], 2 * self.most_labels + 1],
        )
    }

    pub fn workspace(&self) -> u64 {
        workspace_for(self.logarithms().bytes())
            + workspace_for(self.paths().bytes())
            + workspace_for(4 * self.input.sizes[1] as u64)
    }

    /// `arrays` has the labels of all sequences, each sequence's count of labels, and its count of steps. The gradient
    /// is with respect to the scores before the softmax, even if the input has probabilities.
    pub fn run(
        &self,
        queue: &Queue,
        arrays: [u64; 3],
        costs: u64,
        gradient: Option<Tensor>,
    ) -> Queued {
        let (logarithms, paths, sequences) = (self.logarithms(), self.paths(), self.input.sizes[1]);
        let scratch = [
            queue.scratch(logarithms.bytes())?,
            queue.scratch(paths.bytes())?,
            queue.scratch(4 * sequences as u64)?,
        ];
        let logarithms = logarithms.at(scratch[0].address());
        if self.has_scores {
            softmax::run(queue, &[self.input], &[2], true, &Chain::to(logarithms))?;
        } else {
            let pass = |pass: &mut Arguments| [self.input, logarithms].map(|it| it.pass(pass));
            queue.for_each("logarithms", logarithms.count(), pass, |[from, to], index| {
                let at = to.coordinates(index);
                to.pointer(&at).store(ln_of_probability(from.get(&at)));
            })?;
        }
        let lattice = |pass: &mut Arguments| Lattice {
            logarithms: logarithms.pass(pass),
            paths: paths.at(scratch[1].address()).pass(pass),
            arrays: arrays.map(|it| pass.pointer(it, Type::I32)),
            starts: pass.pointer(scratch[2].address(), Type::I32),
            costs: pass.pointer(costs, self.input.ty),
        };
        queue.for_each("label_starts", sequences, lattice, |lattice, sequence| {
            lattice.locate(sequence)
        })?;
        queue.launch(sequences * if gradient.is_some() { 2 } else { 1 }, lattice)?;
        let Some(gradient) = gradient else { return Ok(()) };
        queue.for_each(
            "ctc_gradient",
            gradient.count(),
            |pass| (lattice(pass), gradient.pass(pass)),
            |(lattice, gradient), index| {
                let at = gradient.coordinates(index);
                gradient.pointer(&at).store(lattice.gradient(at[0], at[1], at[2]));
            },
        )
    }
}

#[derive(Clone, Hash)]
struct Lattice {
    logarithms: PassedTensor,
    paths: PassedTensor,
    arrays: [Pointer; 3],
    /// Where each sequence's labels start, or -1 if a length or a label is out of range.
    starts: Pointer,
    costs: Pointer,
}

impl Lattice {
    /// The number of a sequence's states and of its steps.
    fn sizes(&self, sequence: Value) -> [Value; 2] {
        [
            self.arrays[1].at(sequence).to(Type::I64) * 2 + 1,
            self.arrays[2].at(sequence).to(Type::I64),
        ]
    }

    /// Checks a sequence's lengths and labels, and sets its element of `starts`.
    fn locate(&self, sequence: Value) {
        let (start, [states, steps]) = (var(Type::I32.zero()), self.sizes(sequence));
        rolled_loop(0, sequence, 1, |before| {
            start.update(|it| it + self.arrays[1].at(before).max(0))
        });
        let (labels, sizes) = (self.arrays[0] + start.get(), &self.logarithms.sizes);
        start.update(|it| {
            (states.is_within(self.paths.sizes[3] + 1) & steps.is_within(sizes[0] + 1))
                .select(it, -1)
        });
        rolled_loop(0, start.get().ge(0).select(states >> 1, 0), 1, |at| {
            start.update(|it| (labels.at(at) - 1).is_within(sizes[2] - 1).select(it, -1));
        });
        self.starts.set(sequence, start.get());
    }

    fn class(&self, sequence: Value, state: Value) -> Value {
        let label = || self.arrays[0].at(self.starts.at(sequence) + (state >> 1)).to(Type::I64);
        (state & 1).eq(1).then_or(label, Type::I64.zero())
    }

    /// The class's probability, less its share in the paths.
    fn gradient(&self, time: Value, sequence: Value, class: Value) -> Value {
        let (ty, cost, [states, steps]) =
            (self.paths.ty(), self.costs.at(sequence), self.sizes(sequence));
        let of_paths = || {
            let (own, share) = (self.logarithms.get(&[time, sequence, class]), var(ty.zero()));
            rolled_loop(class.min(1), states, 2, |state| {
                when(self.class(sequence, state).eq(class) & own.gt(NEVER), || {
                    let [to, from] = [0, 1]
                        .map(|it| self.paths.get(&[Type::I64.value(it), sequence, time, state]));
                    share.update(|it| it + exp((to - own) + (from + cost)));
                });
            });
            exp(own) - share.get()
        };
        (time.lt(steps) & cost.lt(f64::INFINITY)).then_or(of_paths, cost.is_nan().select(cost, 0))
    }
}

/// A block goes through the steps of one sequence, forward or backward.
impl Kernel for Lattice {
    fn name(&self) -> String {
        "ctc_paths".into()
    }

    fn body(&self) {
        let (block, ty) = (block_idx().to(Type::I64), self.paths.ty());
        let (direction, sequence) = (block / self.paths.sizes[1], block % self.paths.sizes[1]);
        let (is_valid, [states, steps]) = (self.starts.at(sequence).ge(0), self.sizes(sequence));
        let oriented =
            |index: Value, count: Value| direction.eq(0).select(index, count - 1 - index);
        let place = |step, state| {
            self.paths.pointer(&[
                direction,
                sequence,
                oriented(step, steps),
                oriented(state, states),
            ])
        };
        // Before the first step, all paths are at the first blank.
        let before = |step: Value, state: Value| {
            let start = (step.eq(0) & state.eq(0)).select(ty.zero(), NEVER);
            (step.gt(0) & state.ge(0)).then_or(|| place(step - 1, state).load(), start)
        };
        let class = |state: Value| self.class(sequence, oriented(state.max(0), states));
        rolled_loop(0, is_valid.select(steps, 0), 1, |step| {
            rolled_loop(thread_idx(), states, THREADS, |state| {
                // A path may skip the blank between two labels that differ.
                let skipped = class(state).ne(class(state - 2)).select(state - 2, -1);
                let arriving = ln_sum_exp(&[state, state - 1, skipped].map(|it| before(step, it)));
                place(step, state).store(
                    arriving
                        + self.logarithms.get(&[oriented(step, steps), sequence, class(state)]),
                );
            });
            syncthreads();
        });
        when(direction.eq(0) & thread_idx().eq(0), || {
            let cost = || -ln_sum_exp(&[1, 2].map(|it| before(steps, states - it)));
            self.costs.set(sequence, is_valid.then_or(cost, ty.value(f64::NAN)));
        });
    }
}
