//! The kernels of one step. Each has a thread for an element of a sequence in a direction.

use kernels::*;

use super::{
    Cell, Job,
    memory::{Layer, Weights},
};
use crate::{Queued, functions::*, tensor::Tensor};

/// An array with a row of elements for each sequence, and maybe for each direction and each step.
#[derive(Clone, Copy, Hash)]
struct Rows {
    start: Pointer,
    width: Value,
}

impl Rows {
    fn new(pass: &mut Arguments, tensor: Tensor) -> Self {
        Self {
            start: pass.pointer(tensor.address, tensor.ty),
            width: pass.long(tensor.sizes[tensor.rank - 1]),
        }
    }

    fn get(self, row: Value, element: Value) -> Value {
        self.start.at(row * self.width + element).to(self.start.element().widened())
    }

    fn set(self, row: Value, element: Value, value: Value) {
        self.start.set(row * self.width + element, value);
    }
}

/// Tells a thread which element is its own.
#[derive(Clone, Copy, Hash)]
struct Step {
    lengths: Pointer,
    steps: Value,
    batch: Value,
    first: Value,
    elements: Value,
    /// The elements, the sequences, and the steps of this launch.
    divisors: [Divisor; 3],
}

/// A thread's element, and its row in each kind of array.
struct Place {
    element: Value,
    direction: Value,
    is_active: Condition,
    /// In an array that has only the current step.
    now: Value,
    by_step: Value,
    next: Value,
    by_time: Value,
    /// The row and the element in the layer's outputs, which have both directions side by side.
    output: [Value; 2],
}

impl Step {
    fn place(self, index: Value) -> Place {
        let [rest, element] = self.divisors[0].divide(index);
        let [rest, sequence] = self.divisors[1].divide(rest);
        let [direction, step] = self.divisors[2].divide(rest);
        let step = step + self.first;
        let time = direction.eq(0).select(step, self.steps - 1 - step);
        let by_step = (direction * (self.steps + 1) + step) * self.batch + sequence;
        Place {
            element,
            direction,
            is_active: time.lt(self.lengths.at(sequence)),
            now: direction * self.batch + sequence,
            by_step,
            next: by_step + self.batch,
            by_time: (direction * self.steps + time) * self.batch + sequence,
            output: [time * self.batch + sequence, direction * self.elements + element],
        }
    }
}

impl Job<'_> {
    /// Launches a thread for each of so many `elements`, in each sequence and direction, at some steps.
    fn each_element<A: std::hash::Hash + Clone + 'static>(
        &self,
        name: &'static str,
        [first, steps, elements]: [i64; 3],
        pass: impl FnOnce(&mut Arguments) -> A,
        body: impl Fn(A, Place) + 'static,
    ) -> Queued {
        let batch = self.sequences.batch();
        let threads = self.network.directions * steps * batch * elements;
        let ty = if threads < 1 << 31 { Type::I32 } else { Type::I64 };
        let both = |arguments: &mut Arguments| {
            let step = Step {
                lengths: arguments.pointer(self.memory.table, Type::I32),
                steps: arguments.long(self.sequences.steps),
                batch: arguments.long(batch),
                first: arguments.long(first),
                elements: arguments.long(elements),
                divisors: [elements, batch, steps].map(|it| Divisor::new(arguments, ty, it)),
            };
            (step, pass(arguments))
        };
        self.queue
            .for_each(name, threads, both, move |(step, own), index| body(own, step.place(index)))
    }

    /// Computes the next state from the products of a step. With a projection, it computes that product's input.
    pub(super) fn step_forward(&self, layer: &Layer, weights: &Weights, step: i64) -> Queued {
        let network = self.network;
        let pass = |pass: &mut Arguments| {
            let biases = weights.biases.map(|bias| {
                bias.map(|it| Rows { width: pass.long(it.strides[0]), ..Rows::new(pass, it) })
            });
            let products =
                [self.memory.from_inputs, self.memory.from_state].map(|it| Rows::new(pass, it));
            let optional = [layer.gates, layer.unprojected]
                .map(|it| (it.count() > 0).then(|| Rows::new(pass, it)));
            (
                network.cell,
                pass.long(network.hidden),
                products,
                biases,
                [layer.states, layer.cells].map(|it| Rows::new(pass, it)),
                optional,
            )
        };
        self.each_element(
            "cell",
            [step, 1, network.hidden],
            pass,
            |(cell, hidden, products, biases, [states, cells], [kept, unprojected]), at| {
                let part = |side: usize, gate: i32| {
                    let element = hidden * gate + at.element;
                    let product = products[side].get([at.by_time, at.now][side], element);
                    biases[side].map_or(product, |it| product + it.get(at.direction, element))
                };
                let both = |gate| part(0, gate) + part(1, gate);
                let previous = || states.get(at.by_step, at.element);
                let (result, gates) = match cell {
                    Cell::Relu | Cell::Tanh => {
                        let result = if cell == Cell::Relu { relu(both(0)) } else { tanh(both(0)) };
                        (result, vec![result])
                    }
                    Cell::Lstm => {
                        let [input, forget, new, output] =
                            [sigmoid(both(0)), sigmoid(both(1)), tanh(both(2)), sigmoid(both(3))];
                        let old = cells.get(at.by_step, at.element);
                        let memory = forget.mul_add(old, input * new);
                        cells.set(at.next, at.element, at.is_active.select(memory, old));
                        (output * tanh(memory), vec![input, forget, new, output])
                    }
                    Cell::Gru => {
                        let (reset, update, recalled) =
                            (sigmoid(both(0)), sigmoid(both(1)), part(1, 2));
                        let new = tanh(reset.mul_add(recalled, part(0, 2)));
                        (update.mul_add(previous() - new, new), vec![reset, update, new, recalled])
                    }
                };
                if let Some(kept) = kept {
                    (0..).zip(gates).for_each(|(gate, it): (i32, _)| {
                        kept.set(at.by_step, hidden * gate + at.element, it)
                    });
                }
                match unprojected {
                    Some(it) => it.set(at.by_step, at.element, at.is_active.select(result, 0)),
                    None => {
                        states.set(at.next, at.element, at.is_active.select(result, previous()))
                    }
                }
            },
        )
    }

    /// Takes the projection of a step as the next state.
    pub(super) fn take_projection(&self, layer: &Layer, step: i64) -> Queued {
        let pass = |pass: &mut Arguments| {
            [self.memory.from_state, layer.states].map(|it| Rows::new(pass, it))
        };
        self.each_element(
            "projection",
            [step, 1, self.network.state],
            pass,
            |[projected, states], at| {
                let next = at
                    .is_active
                    .select(projected.get(at.now, at.element), states.get(at.by_step, at.element));
                states.set(at.next, at.element, next);
            },
        )
    }

    /// Puts the states after all steps in the order of time.
    pub(super) fn write_outputs(&self, layer: &Layer, outputs: Tensor) -> Queued {
        let pass = |pass: &mut Arguments| [layer.states, outputs].map(|it| Rows::new(pass, it));
        self.each_element(
            "outputs",
            [0, self.sequences.steps, self.network.state],
            pass,
            |[states, outputs], at| {
                outputs.set(
                    at.output[0],
                    at.output[1],
                    at.is_active.select(states.get(at.next, at.element), 0),
                );
            },
        )
    }

    /// Collects the gradient of a step's projection.
    pub(super) fn collect_projection_gradient(
        &self,
        layer: &Layer,
        from_above: Tensor,
        step: i64,
    ) -> Queued {
        let arrays = [self.memory.carried[0], from_above, layer.projected_gradients];
        let pass = |pass: &mut Arguments| arrays.map(|it| Rows::new(pass, it));
        self.each_element(
            "projection_gradient",
            [step, 1, self.network.state],
            pass,
            |[carried, from_above, projected], at| {
                projected.set(at.by_step, at.element, take_gradient(carried, from_above, &at));
            },
        )
    }

    /// Computes the gradients of a step's products from that of its result. The part that reaches the previous state
    /// without a product is left in the carried gradients.
    pub(super) fn step_backward(&self, layer: &Layer, from_above: Tensor, step: i64) -> Queued {
        let (network, [of_state, of_cell]) = (self.network, self.memory.carried);
        let pass = |pass: &mut Arguments| {
            let unprojected = network.projects().then(|| Rows::new(pass, self.memory.from_state));
            let arrays = [of_state, of_cell, from_above, layer.states, layer.cells, layer.gates];
            let results =
                [layer.input_gradients, layer.state_gradients].map(|it| Rows::new(pass, it));
            (
                network.cell,
                pass.long(network.hidden),
                unprojected,
                arrays.map(|it| Rows::new(pass, it)),
                results,
            )
        };
        self.each_element(
            "cell_gradient",
            [step, 1, network.hidden],
            pass,
            |(cell, hidden, unprojected, arrays, results), at| {
                let [of_state, of_cell, from_above, states, cells, kept] = arrays;
                let gradient = unprojected.map_or_else(
                    || take_gradient(of_state, from_above, &at),
                    |it| it.get(at.now, at.element),
                );
                let gate = |gate: i32| kept.get(at.by_step, hidden * gate + at.element);
                let alike = |gradients: Vec<Value>| [gradients.clone(), gradients];
                let gradients = match cell {
                    Cell::Relu => alike(vec![gate(0).gt(0).select(gradient, 0)]),
                    Cell::Tanh => alike(vec![gradient * tanh_slope(gate(0))]),
                    Cell::Lstm => {
                        let [input, forget, new, output] = [0, 1, 2, 3].map(gate);
                        let (old, squashed) = (
                            cells.get(at.by_step, at.element),
                            tanh(cells.get(at.next, at.element)),
                        );
                        let memory = (gradient * output)
                            .mul_add(tanh_slope(squashed), of_cell.get(at.now, at.element));
                        when(at.is_active, || of_cell.set(at.now, at.element, memory * forget));
                        alike(vec![
                            memory * new * sigmoid_slope(input),
                            memory * old * sigmoid_slope(forget),
                            memory * input * tanh_slope(new),
                            gradient * squashed * sigmoid_slope(output),
                        ])
                    }
                    Cell::Gru => {
                        let [reset, update, new, recalled] = [0, 1, 2, 3].map(gate);
                        when(at.is_active, || of_state.set(at.now, at.element, gradient * update));
                        let of_new = gradient * (-update + 1) * tanh_slope(new);
                        let of_reset = of_new * recalled * sigmoid_slope(reset);
                        let of_update = gradient
                            * (states.get(at.by_step, at.element) - new)
                            * sigmoid_slope(update);
                        [
                            vec![of_reset, of_update, of_new],
                            vec![of_reset, of_update, of_new * reset],
                        ]
                    }
                };
                for ((result, row), gradients) in
                    results.into_iter().zip([at.by_time, at.by_step]).zip(gradients)
                {
                    for (gate, it) in (0i32..).zip(gradients) {
                        result.set(row, hidden * gate + at.element, at.is_active.select(it, 0));
                    }
                }
            },
        )
    }
}

/// Takes the gradient of the state after a step: what the later steps have carried, and what comes from the layer
/// above. A step that is not active gets zero, and leaves the carried part for the step before.
fn take_gradient(carried: Rows, from_above: Rows, at: &Place) -> Value {
    let own = carried.get(at.now, at.element);
    when(at.is_active, || carried.set(at.now, at.element, own.ty().zero()));
    at.is_active.select(own + from_above.get(at.output[0], at.output[1]), 0)
}
