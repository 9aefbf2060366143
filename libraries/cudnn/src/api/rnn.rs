//! The passes of a recurrent network. The lengths of the sequences come from their descriptor, so the copy on the
//! device that older programs bring is not needed.

use kernels::Queue;
use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, gpu, queue},
    rnn_descriptors::Recurrent,
    tensors::Shape,
};
use crate::{
    Error, Out, Result,
    rnn::{Cell, Job, Memory, Network, Sequences},
    tensor::Tensor,
    valid,
};

fn is_training(mode: cudnnForwardMode_t) -> Result<bool> {
    valid(mode.0 <= CUDNN_FWD_MODE_TRAINING.0, "an unknown mode")
        .map(|()| mode == CUDNN_FWD_MODE_TRAINING)
}

fn inputs(network: &Network, x: Described<Sequences>) -> Result<Sequences> {
    let x = Sequences::get(x)?;
    valid((x.ty, x.width) == (network.ty, network.inputs), "inputs that do not suit the network")
        .map(|()| x)
}

/// `spaces` are the address and the size of the weights, of the workspace and of the reserve space.
fn job(
    queue: &Queue,
    rnn: Described<Recurrent>,
    x: Described<Sequences>,
    is_training: bool,
    spaces: [(Device, u64); 3],
) -> Result<Job<'_>> {
    let recurrent = Recurrent::get(rnn)?;
    let network = if is_training { recurrent.for_training()? } else { recurrent.network };
    let sequences = inputs(&network, x)?;
    let [work, reserve] = Memory::new(&network, &sequences, is_training, [0; 2]).bytes;
    for ((address, bytes), needed) in
        spaces.into_iter().zip([network.weight_bytes(), work, reserve]).filter(|it| it.1 > 0)
    {
        Error::check_address(address, network.ty.bytes())?;
        valid(
            bytes >= needed,
            "too little room for the weights, the workspace or the reserve space",
        )?;
    }
    let memory = Memory::new(&network, &sequences, is_training, [spaces[1].0, spaces[2].0]);
    Ok(Job { queue, network, sequences, memory, weights: spaces[0].0 })
}

impl Job<'_> {
    /// Checks the descriptor of the outputs, and the addresses of some sequences.
    fn outputs(&self, y: Described<Sequences>, addresses: [Device; 2]) -> Result<Sequences> {
        let (x, y) = (&self.sequences, Sequences::get(y)?);
        let fits = (y.ty, y.layout, y.steps, &y.lengths, y.width)
            == (x.ty, x.layout, x.steps, &x.lengths, self.network.outputs());
        addresses.iter().try_for_each(|&it| Error::check_address(it, x.ty.bytes()))?;
        valid(fits, "outputs that do not suit the inputs and the network").map(|()| y)
    }

    /// Checks the descriptors and the addresses of the states and the cells that the caller has given.
    fn check_states(&self, shapes: [Shape; 2], arrays: [[Device; 2]; 2]) -> Result {
        let Network { ty, cell, state, hidden, layers, directions, .. } = self.network;
        for (kind, width) in
            [state, hidden].into_iter().enumerate().take(if cell == Cell::Lstm { 2 } else { 1 })
        {
            for address in arrays.map(|it| it[kind]).into_iter().filter(|&it| it != 0) {
                let (given, wanted) = (
                    Tensor::get(shapes[kind])?,
                    Tensor::dense(ty, &[layers * directions, self.sequences.batch(), width]),
                );
                let is_dense = (0..3)
                    .all(|at| given.sizes[at] == 1 || given.strides[at] == wanted.strides[at]);
                valid(
                    (given.ty, given.sizes) == (ty, wanted.sizes) && is_dense,
                    "states that do not suit the network",
                )?;
                Error::check_address(address, ty.bytes())?;
            }
        }
        Ok(())
    }
}

serve! {
    fn cudnnGetRNNTempSpaceSizes(
        handle: Handle, rnn: Described<Recurrent>, mode: cudnnForwardMode_t,
        x: Described<Sequences>, work: Out<u64>, reserve: Out<u64>,
    ) {
        let network = gpu(handle).and(Recurrent::get(rnn))?.network;
        let bytes = Memory::new(&network, &inputs(&network, x)?, is_training(mode)?, [0; 2]).bytes;
        work.set_optional(bytes[0]);
        reserve.set_optional(bytes[1]);
        Ok(())
    }

    fn cudnnRNNForward(
        handle: Handle, rnn: Described<Recurrent>, mode: cudnnForwardMode_t, _lengths: Device,
        x_shape: Described<Sequences>, x: Device, y_shape: Described<Sequences>, y: Device,
        h_shape: Shape, hx: Device, hy: Device, c_shape: Shape, cx: Device, cy: Device,
        weight_bytes: u64, weights: Device, work_bytes: u64, work: Device, reserve_bytes: u64,
        reserve: Device,
    ) {
        let (queue, is_training) = (queue(handle)?, is_training(mode)?);
        let spaces = [(weights, weight_bytes), (work, work_bytes), (reserve, reserve_bytes)];
        let job = job(&queue, rnn, x_shape, is_training, spaces)?;
        job.check_states([h_shape, c_shape], [[hx, cx], [hy, cy]])?;
        Ok(job.forward(x, (&job.outputs(y_shape, [x, y])?, y), [hx, cx], [hy, cy], is_training)?)
    }

    fn cudnnRNNBackwardData_v8(
        handle: Handle, rnn: Described<Recurrent>, _lengths: Device, y_shape: Described<Sequences>,
        _y: Device, dy: Device, x_shape: Described<Sequences>, dx: Device, h_shape: Shape,
        _hx: Device, dhy: Device, dhx: Device, c_shape: Shape, _cx: Device, dcy: Device,
        dcx: Device, weight_bytes: u64, weights: Device, work_bytes: u64, work: Device,
        reserve_bytes: u64, reserve: Device,
    ) {
        let queue = queue(handle)?;
        let spaces = [(weights, weight_bytes), (work, work_bytes), (reserve, reserve_bytes)];
        let job = job(&queue, rnn, x_shape, true, spaces)?;
        job.check_states([h_shape, c_shape], [[dhy, dcy], [dhx, dcx]])?;
        Ok(job.backward((&job.outputs(y_shape, [dx, dy])?, dy), dx, [dhy, dcy], [dhx, dcx])?)
    }

    fn cudnnRNNBackwardWeights_v8(
        handle: Handle, rnn: Described<Recurrent>, mode: cudnnWgradMode_t, _lengths: Device,
        x_shape: Described<Sequences>, _x: Device, _h_shape: Shape, _hx: Device,
        _y_shape: Described<Sequences>, _y: Device, weight_bytes: u64, gradients: Device,
        work_bytes: u64, work: Device, reserve_bytes: u64, reserve: Device,
    ) {
        valid(mode.0 <= CUDNN_WGRAD_MODE_SET.0, "an unknown mode")?;
        let queue = queue(handle)?;
        let spaces = [(gradients, weight_bytes), (work, work_bytes), (reserve, reserve_bytes)];
        let job = job(&queue, rnn, x_shape, true, spaces)?;
        Ok(job.weight_gradients(if mode == CUDNN_WGRAD_MODE_ADD { 1.0 } else { 0.0 })?)
    }
}
