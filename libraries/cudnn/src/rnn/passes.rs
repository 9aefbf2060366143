//! The order of the launches in each pass.

use blas::{
    Batch, Matrix, Scalar,
    product::{Product, Scaled},
};
use kernels::*;

use super::{Cell, Memory, Network, Sequences, memory::Layer};
use crate::{
    Queued,
    pointwise::Chain,
    sums,
    tensor::{Blend, Tensor},
};

/// One call of a pass, whose arguments have been checked.
pub struct Job<'a> {
    pub queue: &'a Queue,
    pub network: Network,
    /// The inputs. The outputs have the same lengths and layout.
    pub sequences: Sequences,
    pub memory: Memory,
    pub weights: u64,
}

/// The array of one step, from that of all.
fn at_step(array: Tensor, step: i64) -> Tensor {
    array.slice(1, step, 1, 1).permuted(&[0, 2, 3])
}

/// An array with the sequences of its first `steps` one below the other.
fn stacked(array: Tensor, steps: i64) -> Tensor {
    array.permuted(&[0, 2, 3]).slice(1, 0, 1, steps * array.sizes[2])
}

/// Each of a batch of matrices, transposed.
fn transposed(matrices: Tensor) -> Tensor {
    matrices.permuted(&[0, 2, 1])
}

impl Job<'_> {
    /// `first` has the caller's arrays of the first states and cells, and `last` those for the last. Each may be null.
    pub fn forward(
        &self,
        x: u64,
        (outputs, y): (&Sequences, u64),
        first: [u64; 2],
        last: [u64; 2],
        is_training: bool,
    ) -> Queued {
        let (network, memory, queue, steps) =
            (&self.network, &self.memory, self.queue, self.sequences.steps);
        self.start()?;
        let drops = is_training && network.layers > 1 && network.dropout.probability > 0.0;
        if drops {
            network.dropout.draw(queue, memory.dropout_key)?;
        }
        self.sequences.read(queue, memory.table, x, memory.layer(network, 0).inputs)?;
        for index in 0..network.layers {
            let (layer, weights) =
                (memory.layer(network, index), network.weights(self.weights, index));
            let [of_inputs, of_state, projection] = weights.matrices;
            for (array, theirs) in self.recurrent([layer.states, layer.cells], first, index) {
                Chain::to(at_step(array, 0)).apply(queue, theirs)?;
            }
            self.multiply(stacked(memory.from_inputs, steps), self.inputs(&layer), of_inputs, 0.0)?;
            for step in 0..steps {
                self.multiply(memory.from_state, at_step(layer.states, step), of_state, 0.0)?;
                self.step_forward(&layer, &weights, step)?;
                if projection.is_some() {
                    self.multiply(
                        memory.from_state.slice(2, 0, 1, network.state),
                        at_step(layer.unprojected, step),
                        projection,
                        0.0,
                    )?;
                    self.take_projection(&layer, step)?;
                }
            }
            for (array, theirs) in self.recurrent([layer.states, layer.cells], last, index) {
                if let Some(theirs) = theirs {
                    Chain::to(theirs).apply(queue, Some(at_step(array, steps)))?;
                }
            }
            if index + 1 < network.layers {
                let next = memory.layer(network, index + 1).inputs;
                self.write_outputs(&layer, next)?;
                if drops {
                    network.dropout.apply(queue, memory.dropout_key, index, next, next)?;
                }
            } else {
                let padded = self.exchange(0, network.outputs());
                self.write_outputs(&layer, padded)?;
                outputs.write(queue, memory.table, y, padded)?;
            }
        }
        Ok(())
    }

    /// `last` and `first` are the gradients of the arrays that [`Self::forward`] has by those names.
    pub fn backward(
        &self,
        (outputs, dy): (&Sequences, u64),
        dx: u64,
        last: [u64; 2],
        first: [u64; 2],
    ) -> Queued {
        let (network, memory, queue, steps) =
            (&self.network, &self.memory, self.queue, self.sequences.steps);
        self.start()?;
        let mut from_above = self.exchange(network.layers, network.outputs());
        outputs.read(queue, memory.table, dy, from_above)?;
        for index in (0..network.layers).rev() {
            let layer = memory.layer(network, index);
            let [of_inputs, of_state, projection] =
                network.weights(self.weights, index).matrices.map(|it| it.map(transposed));
            for (array, theirs) in self.recurrent(memory.carried, last, index) {
                Chain::to(array).apply(queue, theirs)?;
            }
            for step in (0..steps).rev() {
                if projection.is_some() {
                    self.collect_projection_gradient(&layer, from_above, step)?;
                    self.multiply(
                        memory.from_state.slice(2, 0, 1, network.hidden),
                        at_step(layer.projected_gradients, step),
                        projection,
                        0.0,
                    )?;
                }
                self.step_backward(&layer, from_above, step)?;
                self.multiply(
                    memory.carried[0],
                    at_step(layer.state_gradients, step),
                    of_state,
                    1.0,
                )?;
            }
            for (array, theirs) in self.recurrent(memory.carried, first, index) {
                if let Some(theirs) = theirs {
                    Chain::to(theirs).apply(queue, Some(array))?;
                }
            }
            from_above = self.exchange(index, network.inputs_of(index));
            for direction in 0..network.directions {
                let own = |array: Tensor| array.slice(0, direction, 1, 1);
                let sums = stacked(from_above.split(0, 1), steps);
                self.multiply(
                    sums,
                    own(stacked(layer.input_gradients, steps)),
                    of_inputs.map(own),
                    direction as f64,
                )?;
            }
            if index > 0 && network.dropout.probability > 0.0 {
                network.dropout.apply(
                    queue,
                    memory.dropout_key,
                    index - 1,
                    from_above,
                    from_above,
                )?;
            }
        }
        self.sequences.write(queue, memory.table, dx, from_above)
    }

    /// Adds the gradients to `beta` times what is at the address of the weights.
    pub fn weight_gradients(&self, beta: f64) -> Queued {
        let (network, steps) = (&self.network, self.sequences.steps);
        self.queue.lend(self.memory.spare.0, self.memory.spare.1);
        for index in 0..network.layers {
            let (layer, results) =
                (self.memory.layer(network, index), network.weights(self.weights, index));
            let gradients =
                [layer.input_gradients, layer.state_gradients, layer.projected_gradients]
                    .map(|it| stacked(it, steps));
            let operands = [
                self.inputs(&layer),
                stacked(layer.states, steps),
                stacked(layer.unprojected, steps),
            ];
            for ((result, gradient), operand) in
                results.matrices.into_iter().zip(gradients).zip(operands)
            {
                let Some(result) = result else { continue };
                self.multiply(result, transposed(gradient), Some(transposed(operand)), beta)?;
            }
            for (result, gradient) in results.biases.into_iter().zip(gradients) {
                let Some(result) = result else { continue };
                let chain = Chain::to(result).blended(Blend { alpha: 1.0, beta });
                sums::of_products(
                    self.queue,
                    &[gradient.unfold([&[2, 0], &[1], &[]])],
                    &chain,
                    &[1, 0],
                )?;
            }
        }
        Ok(())
    }

    fn start(&self) -> Queued {
        self.queue.lend(self.memory.spare.0, self.memory.spare.1);
        self.sequences.write_table(self.queue, self.memory.table)
    }

    /// A layer's inputs, as the same matrix for each direction.
    fn inputs(&self, layer: &Layer) -> Tensor {
        stacked(layer.inputs.split(0, 1), self.sequences.steps).slice(
            0,
            0,
            0,
            self.network.directions,
        )
    }

    /// One of the two arrays that the layers take in turn.
    fn exchange(&self, turn: i64, width: i64) -> Tensor {
        let sizes = [self.sequences.steps, self.sequences.batch(), width];
        Tensor::dense(self.network.ty.widened(), &sizes).at(self.memory.exchange[turn as usize % 2])
    }

    /// Pairs our array of states, and for an LSTM that of cells, with a layer's part of the caller's.
    fn recurrent(
        &self,
        ours: [Tensor; 2],
        theirs: [u64; 2],
        layer: i64,
    ) -> impl Iterator<Item = (Tensor, Option<Tensor>)> {
        let Network { ty, cell, layers, directions, .. } = self.network;
        let batch = self.sequences.batch();
        ours.into_iter().zip(theirs).take(if cell == Cell::Lstm { 2 } else { 1 }).map(
            move |(ours, address)| {
                let all =
                    Tensor::dense(ty, &[layers * directions, batch, ours.sizes[ours.rank - 1]])
                        .at(address);
                (ours, (address != 0).then(|| all.slice(0, layer * directions, 1, directions)))
            },
        )
    }

    /// `c = a * b' + beta * c`, for batches of matrices.
    fn multiply(&self, c: Tensor, a: Tensor, b: Option<Tensor>, beta: f64) -> Queued {
        let b = b.expect("the layer has these weights");
        let matrix = |it: Tensor| {
            let matrix = match it.strides[2] {
                1 => Matrix::new(it.address, it.ty, it.strides[1]).t(),
                leading => Matrix::new(it.address, it.ty, leading),
            };
            matrix.batched(Batch::Strided(it.strides[0]))
        };
        let [one, beta] = [1.0, beta].map(|it| Scalar::real(a.ty.widened(), it));
        let product = Product::new([b.sizes[1], a.sizes[1], a.sizes[2]], one).batched(c.sizes[0]);
        blas::multiply(
            self.queue,
            product,
            &matrix(b),
            &matrix(a),
            Scaled::new(matrix(c).t(), beta),
        )
    }
}
