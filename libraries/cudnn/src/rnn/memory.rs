//! The places of the weights, and of what the passes keep in the workspace and the reserve space. Each array is a
//! dense tensor.

use kernels::Type;

use super::{Cell, Network, Sequences};
use crate::{dropout::STATE_BYTES, tensor::Tensor, workspace_for};

/// The room in which the products may split their sums.
const SPARE_BYTES: u64 = 4 << 20;

/// A layer's weights. The first dimension of each is the direction.
#[derive(Clone, Copy)]
pub struct Weights {
    /// Those for the input and for the state, with the gates one below the other, and that of the projection.
    pub matrices: [Option<Tensor>; 3],
    pub biases: [Option<Tensor>; 2],
}

impl Network {
    /// As in NVIDIA's library, the matrices of all layers come first, and then their biases.
    pub fn weights(&self, address: u64, layer: i64) -> Weights {
        let shapes = |layer| {
            [
                [self.width(), self.inputs_of(layer)],
                [self.width(), self.state],
                [if self.projects() { self.state } else { 0 }, self.hidden],
            ]
        };
        let matrices = |layer| {
            self.directions
                * shapes(layer).iter().map(|[rows, columns]| rows * columns).sum::<i64>()
        };
        let before =
            |layer: i64| if layer == 0 { 0 } else { matrices(0) + (layer - 1) * matrices(1) };
        let biases = self.has_bias.map(|it| [self.width() * i64::from(it), 1]);
        let of_biases = (biases[0][0] + biases[1][0]) * self.directions;
        Weights {
            matrices: self.in_turn(address, before(layer), shapes(layer)),
            biases: self.in_turn(address, before(self.layers) + layer * of_biases, biases),
        }
    }

    fn in_turn<const N: usize>(
        &self,
        address: u64,
        mut offset: i64,
        shapes: [[i64; 2]; N],
    ) -> [Option<Tensor>; N] {
        let stride = shapes.iter().map(|[rows, columns]| rows * columns).sum();
        shapes.map(|[rows, columns]| {
            let tensor =
                Tensor::new(self.ty, &[self.directions, rows, columns], &[stride, columns, 1]);
            let address = address.wrapping_add(offset as u64 * u64::from(self.ty.bytes()));
            offset += rows * columns;
            (rows > 0).then(|| tensor.at(address))
        })
    }

    pub fn weight_bytes(&self) -> u64 {
        let last = self.weights(0, self.layers - 1);
        last.matrices
            .iter()
            .chain(&last.biases)
            .flatten()
            .map(|it| it.address + it.bytes())
            .max()
            .unwrap_or(0)
    }
}

/// Hands out one array after another. It holds the address of the first free byte.
struct Arena(u64);

impl Arena {
    fn take(&mut self, ty: Type, sizes: &[i64]) -> Tensor {
        let tensor = Tensor::dense(ty, sizes).at(self.0.next_multiple_of(256));
        self.0 = tensor.address + tensor.count() as u64 * u64::from(ty.bytes());
        tensor
    }
}

/// What the forward pass of a layer leaves for the backward ones.
///
/// From `states` on, the dimensions of each array are the direction, the step in that direction's order, the sequence,
/// and the element. Those arrays have room for one more step, which only the states and the cells use, because the
/// state after a step is the one before the next.
#[derive(Clone, Copy)]
pub struct Layer {
    /// Its dimensions are the time, the sequence and the element.
    pub inputs: Tensor,
    /// The gradient of the gates' products with the inputs. Its dimensions are the direction, and then those of
    /// `inputs`.
    pub input_gradients: Tensor,
    pub states: Tensor,
    pub cells: Tensor,
    /// The results of the gates, and for a GRU also the product of the state with the last one.
    pub gates: Tensor,
    pub unprojected: Tensor,
    /// The gradient of the gates' products with the state.
    pub state_gradients: Tensor,
    pub projected_gradients: Tensor,
}

/// The arrays of one call, in its workspace and its reserve space. Those that hold sums have the widened type.
pub struct Memory {
    /// Inference has at most two, which the layers use in turn.
    pub(super) layers: Vec<Layer>,
    pub(super) dropout_key: u64,
    /// The length of each sequence, and then the first row of each time in the caller's layout.
    pub(super) table: u64,
    pub(super) from_inputs: Tensor,
    /// The result of a step's product: with the state, or with the projection.
    pub(super) from_state: Tensor,
    /// The last layer's outputs, or the gradients of a layer's outputs and inputs.
    pub(super) exchange: [u64; 2],
    /// The gradients of the state and of the cell, which go from step to step.
    pub(super) carried: [Tensor; 2],
    pub(super) spare: (u64, u64),
    /// The bytes of the workspace and of the reserve space.
    pub bytes: [u64; 2],
}

impl Memory {
    pub fn new(
        network: &Network,
        sequences: &Sequences,
        is_training: bool,
        addresses: [u64; 2],
    ) -> Self {
        let Network { ty, hidden, state, directions, .. } = *network;
        let ([mut work, mut reserve], sum) = (addresses.map(Arena), ty.widened());
        let (steps, batch, width) = (sequences.steps, sequences.batch(), network.width());
        let widest = network.inputs.max(network.outputs());
        let kept = if is_training { &mut reserve } else { &mut work };
        let (trains, projects) = (i64::from(is_training), i64::from(network.projects()));
        let layer = |layer| {
            let inputs = kept.take(
                ty,
                &[steps, batch, if is_training { network.inputs_of(layer) } else { widest }],
            );
            let input_gradients = kept.take(ty, &[directions, steps, batch, width * trains]);
            let mut by_step =
                |ty, elements| kept.take(ty, &[directions, steps + 1, batch, elements]);
            Layer {
                inputs,
                input_gradients,
                states: by_step(ty, state),
                cells: by_step(sum, hidden * i64::from(network.cell == Cell::Lstm)),
                gates: by_step(sum, trains * hidden * if network.cell.gates() > 1 { 4 } else { 1 }),
                unprojected: by_step(ty, hidden * projects),
                state_gradients: by_step(ty, width * trains),
                projected_gradients: by_step(ty, state * projects * trains),
            }
        };
        Self {
            layers: (0..if is_training { network.layers } else { network.layers.min(2) })
                .map(layer)
                .collect(),
            dropout_key: kept.take(Type::I8, &[STATE_BYTES as i64]).address,
            table: work.take(Type::I32, &[batch + steps]).address,
            from_inputs: work.take(sum, &[directions, steps, batch, width]),
            from_state: work.take(sum, &[directions, batch, width]),
            exchange: [(); 2].map(|()| work.take(sum, &[steps, batch, widest]).address),
            carried: [state, hidden].map(|it| work.take(sum, &[directions, batch, it])),
            spare: (work.take(Type::I8, &[SPARE_BYTES as i64]).address, SPARE_BYTES),
            bytes: [work.0 - addresses[0], reserve.0 - addresses[1]].map(workspace_for),
        }
    }

    pub(super) fn layer(&self, network: &Network, layer: i64) -> Layer {
        let arrays = self.layers[layer as usize % self.layers.len()];
        let Tensor { address, ty, sizes: [steps, batch, ..], .. } = arrays.inputs;
        Layer {
            inputs: Tensor::dense(ty, &[steps, batch, network.inputs_of(layer)]).at(address),
            ..arrays
        }
    }
}
