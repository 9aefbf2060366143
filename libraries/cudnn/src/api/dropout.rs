//! The entry points of dropout.

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, gpu, queue},
    tensors::*,
};
use crate::{
    Error, Out, Result,
    dropout::{Dropout, STATE_BYTES},
    tensor::Tensor,
    valid,
};

descriptor!(Dropout, 8, cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor);

fn check_room(address: Device, bytes: u64) -> Result {
    Error::check_address(address, 4)
        .and(valid(bytes >= STATE_BYTES, "too little room for the state of dropout"))
}

impl Dropout {
    /// Without a state, the descriptor keeps the one that it has.
    fn new(
        old: Described<Self>,
        probability: f32,
        (state, bytes): (Device, u64),
        seed: u64,
    ) -> Result<Self> {
        valid((0.0..=1.0).contains(&probability), "a probability out of range")?;
        match state {
            0 => Ok(Self { probability, ..Self::table().get(old)?.lock().unwrap_or_default() }),
            _ => check_room(state, bytes).and(Self::table().get(old)).map(|_| Self {
                probability,
                state,
                seed,
            }),
        }
    }

    pub fn ready(handle: Described<Self>) -> Result<Self> {
        let dropout = Self::get(handle)?;
        valid(dropout.probability == 0.0 || dropout.state != 0, "dropout without a state")
            .map(|()| dropout)
    }
}

serve! {
    fn cudnnDropoutGetStatesSize(handle: Handle, bytes: Out<u64>) {
        gpu(handle)?;
        bytes.set(STATE_BYTES.next_multiple_of(16))
    }

    fn cudnnDropoutGetReserveSpaceSize(x: Shape, bytes: Out<u64>) {
        Tensor::get(x)?;
        bytes.set(STATE_BYTES.next_multiple_of(16))
    }

    fn cudnnSetDropoutDescriptor(
        dropout: Described<Dropout>, handle: Handle, probability: f32, state: Device, bytes: u64,
        seed: u64,
    ) {
        let own = Dropout::new(dropout, probability, (state, bytes), seed)?;
        if state != 0 {
            own.start(&queue(handle)?)?;
        }
        own.put(dropout)
    }

    fn cudnnRestoreDropoutDescriptor(
        dropout: Described<Dropout>, handle: Handle, probability: f32, state: Device, bytes: u64,
        seed: u64,
    ) {
        gpu(handle).and(Dropout::new(dropout, probability, (state, bytes), seed))?.put(dropout)
    }

    fn cudnnGetDropoutDescriptor(
        dropout: Described<Dropout>, _handle: Handle, probability: Out<f32>, state: Out<Device>,
        seed: Out<u64>,
    ) {
        let own = Dropout::get(dropout)?;
        probability.set_optional(own.probability);
        state.set_optional(own.state);
        seed.set_optional(own.seed);
        Ok(())
    }

    fn cudnnDropoutForward(
        handle: Handle, dropout: Described<Dropout>, x_shape: Shape, x: Device, y_shape: Shape,
        y: Device, reserve: Device, bytes: u64,
    ) {
        let (queue, dropout, x) = (queue(handle)?, Dropout::ready(dropout)?, operand(x_shape, x)?);
        let y = check_room(reserve, bytes).and(operand_like(&x, y_shape, y))?;
        dropout.draw(&queue, reserve)?;
        Ok(dropout.apply(&queue, reserve, 0, x, y)?)
    }

    fn cudnnDropoutBackward(
        handle: Handle, dropout: Described<Dropout>, dy_shape: Shape, dy: Device, dx_shape: Shape,
        dx: Device, reserve: Device, bytes: u64,
    ) {
        let dy = check_room(reserve, bytes).and(operand(dy_shape, dy))?;
        let (dropout, queue) = (Dropout::get(dropout)?, queue(handle)?);
        Ok(dropout.apply(&queue, reserve, 0, dy, operand_like(&dy, dx_shape, dx)?)?)
    }
}
