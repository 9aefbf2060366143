//! The descriptors of a recurrent network and of its sequences, and the places of its weights.

use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, gpu},
    tensors::*,
};
use crate::{
    Error, In, Number, Out, Result,
    dropout::Dropout,
    rnn::{Cell, Layout, Network, Sequences},
    supported,
    tensor::Tensor,
    valid,
};

#[derive(Clone, Copy)]
pub struct Recurrent {
    pub network: Network,
    /// It is read at each call, since a program may restore its state in between.
    dropout: Described<Dropout>,
}

descriptor!(Recurrent, 11, cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor);
descriptor!(Sequences, 12, cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor);

impl Recurrent {
    pub fn for_training(self) -> Result<Network> {
        let drops = self.dropout != Described::NULL && self.network.layers > 1;
        Ok(Network {
            dropout: if drops { Dropout::ready(self.dropout)? } else { Dropout::default() },
            ..self.network
        })
    }
}

/// The meaning of an enum's value.
fn choice<T: Copy>(value: u32, meanings: &[T], otherwise: &str) -> Result<T> {
    meanings.get(value as usize).copied().ok_or_else(|| Error::invalid(otherwise))
}

serve! {
    fn cudnnSetRNNDescriptor_v8(
        rnn: Described<Recurrent>, algorithm: cudnnRNNAlgo_t, cell: u32, bias: u32, direction: u32,
        input_mode: cudnnRNNInputMode_t, data: Data, precision: Data, _math: u32, inputs: i32,
        hidden: i32, state: i32, layers: i32, dropout: Described<Dropout>, _flags: u32,
    ) {
        valid(
            algorithm.0 < CUDNN_RNN_ALGO_COUNT.0 && input_mode.0 <= CUDNN_SKIP_INPUT.0,
            "an unknown algorithm or input mode",
        )?;
        supported(input_mode == CUDNN_LINEAR_INPUT, "CUDNN_SKIP_INPUT")?;
        valid(
            inputs > 0 && layers > 0 && (1..=hidden).contains(&state),
            "a size of a recurrent network out of range",
        )?;
        supported(
            inputs.max(hidden) <= 1 << 20 && layers <= 1 << 10,
            "a recurrent network of that size",
        )?;
        let network = Network {
            cell: choice(
                cell,
                &[Cell::Relu, Cell::Tanh, Cell::Lstm, Cell::Gru],
                "an unknown cell",
            )?,
            ty: element(data)?,
            inputs: inputs.into(),
            hidden: hidden.into(),
            state: state.into(),
            layers: layers.into(),
            directions: choice(direction, &[1, 2], "an unknown direction")?,
            has_bias: choice(
                bias,
                &[[false, false], [true, false], [true, true], [false, true]],
                "an unknown mode of bias",
            )?,
            dropout: Dropout::default(),
        };
        valid(
            element(precision)?.widened() == network.ty.widened(),
            "a precision that does not suit the data",
        )?;
        supported(state == hidden || network.cell == Cell::Lstm, "a projection without an LSTM")?;
        Recurrent { network, dropout }.put(rnn)
    }

    fn cudnnBuildRNNDynamic(handle: Handle, rnn: Described<Recurrent>, _batch: i32) {
        gpu(handle).and(Recurrent::get(rnn)).map(drop)
    }

    fn cudnnGetRNNWeightSpaceSize(handle: Handle, rnn: Described<Recurrent>, bytes: Out<u64>) {
        bytes.set(gpu(handle).and(Recurrent::get(rnn))?.network.weight_bytes())
    }

    fn cudnnGetRNNWeightParams(
        handle: Handle, rnn: Described<Recurrent>, pseudo_layer: i32, bytes: u64, weights: Device,
        linear_layer: i32, matrix_shape: Shape, matrix: Out<Device>, bias_shape: Shape,
        bias: Out<Device>,
    ) {
        let network = gpu(handle).and(Recurrent::get(rnn))?.network;
        let (layer, linear, gates) =
            (i64::from(pseudo_layer), i64::from(linear_layer), network.cell.gates());
        let linear_layers = 2 * gates + i64::from(network.cell == Cell::Lstm);
        valid(
            (0..network.layers * network.directions).contains(&layer)
                && (0..linear_layers).contains(&linear),
            "a layer out of range",
        )?;
        valid(bytes >= network.weight_bytes(), "too little room for the weights")?;
        let (all, kind) =
            (network.weights(weights, layer / network.directions), (linear / gates) as usize);
        let rows = if kind == 2 { network.state } else { network.hidden };
        let parts = [
            (all.matrices[kind], matrix_shape, matrix),
            (all.biases.get(kind).copied().flatten(), bias_shape, bias),
        ];
        for (whole, shape, address) in parts {
            let part = whole.map(|it| {
                let of_direction = it.slice(0, layer % network.directions, 1, 1);
                of_direction.slice(1, linear % gates * rows, 1, rows)
            });
            if shape != Shape::NULL {
                *Tensor::table().get(shape)?.lock() =
                    part.map(|it| Tensor::dense(it.ty, it.shape()));
            }
            address.set_optional(part.map_or(0, |it| it.address));
        }
        Ok(())
    }

    fn cudnnSetRNNDataDescriptor(
        sequences: Described<Sequences>, data: Data, layout: u32, steps: i32, batch: i32,
        width: i32, lengths: In<i32>[batch], fill: Number,
    ) {
        let (ty, lengths) = (element(data)?, lengths.get()?);
        let layout = choice(
            layout,
            &[Layout::TimeMajor, Layout::Packed, Layout::BatchMajor],
            "an unknown layout of sequences",
        )?;
        valid(
            steps > 0
                && batch > 0
                && width > 0
                && lengths.iter().all(|it| (0..=steps).contains(it)),
            "a length out of range",
        )?;
        supported(steps.checked_mul(batch).is_some(), "a batch of sequences of that size")?;
        valid(
            layout != Layout::Packed || lengths.is_sorted_by(|a, b| a >= b),
            "packed sequences that are not sorted by their lengths",
        )?;
        let fill = if fill.is_null() { 0.0 } else { fill.on_host(ty)?[0] };
        Sequences {
            ty,
            layout,
            steps: steps.into(),
            lengths: lengths.into(),
            width: width.into(),
            fill,
        }
        .put(sequences)
    }
}
