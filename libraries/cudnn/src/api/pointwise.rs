//! Activations, the arithmetic of whole tensors, and softmax.

use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, queue},
    tensors::*,
};
use crate::{
    Error, Number, Out, Result,
    pointwise::{Binary, Chain, Unary},
    softmax, supported,
    tensor::Tensor,
    valid,
};

pub type Nans = cudnnNanPropagation_t;

#[derive(Clone, Copy)]
pub struct Activation {
    mode: cudnnActivationMode_t,
    nans: Nans,
    /// The ceiling of a clipped ReLU, or the factor of an ELU.
    coefficient: f64,
    swish_beta: f64,
}

#[derive(Clone, Copy)]
pub struct Operation {
    op: cudnnOpTensorOp_t,
    data: Data,
    nans: Nans,
}

descriptor!(Activation, 4, cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor);
descriptor!(Operation, 5, cudnnCreateOpTensorDescriptor, cudnnDestroyOpTensorDescriptor);

pub fn keeps_nan(nans: Nans) -> Result<bool> {
    valid(nans.0 <= CUDNN_PROPAGATE_NAN.0, "an unknown way to treat NaN")
        .map(|()| nans == CUDNN_PROPAGATE_NAN)
}

impl Activation {
    const NONE: Self = Self {
        mode: CUDNN_ACTIVATION_IDENTITY,
        nans: CUDNN_PROPAGATE_NAN,
        coefficient: 0.0,
        swish_beta: 1.0,
    };

    pub fn after(self, chain: Chain) -> Chain {
        let keeps_nan = self.nans == CUDNN_PROPAGATE_NAN;
        match self.mode {
            CUDNN_ACTIVATION_SIGMOID => chain.then(Unary::Sigmoid, 0.0),
            CUDNN_ACTIVATION_RELU => chain.then(Unary::AtLeast { keeps_nan }, 0.0),
            CUDNN_ACTIVATION_TANH => chain.then(Unary::Tanh, 0.0),
            CUDNN_ACTIVATION_CLIPPED_RELU => chain
                .then(Unary::AtLeast { keeps_nan }, 0.0)
                .then(Unary::AtMost { keeps_nan }, self.coefficient),
            CUDNN_ACTIVATION_ELU => chain.then(Unary::Elu, self.coefficient),
            CUDNN_ACTIVATION_SWISH => chain.then(Unary::Swish, self.swish_beta),
            _ => chain,
        }
    }

    /// Multiplies by the derivative. That comes from `y` where it can, since `y` may have replaced `x`.
    pub fn slope(
        self,
        chain: Chain,
        x: impl FnOnce() -> Result<Tensor>,
        y: Tensor,
    ) -> Result<Chain> {
        Ok(match self.mode {
            CUDNN_ACTIVATION_SIGMOID => chain.with(Binary::SigmoidSlope, y, 0.0),
            CUDNN_ACTIVATION_RELU => chain.with(Binary::ReluSlope, y, f64::INFINITY),
            CUDNN_ACTIVATION_TANH => chain.with(Binary::TanhSlope, y, 0.0),
            CUDNN_ACTIVATION_CLIPPED_RELU => chain.with(
                Binary::ReluSlope,
                y,
                library_api::types::rounded(self.coefficient, y.ty),
            ),
            CUDNN_ACTIVATION_ELU => chain.with(Binary::EluSlope, y, self.coefficient),
            CUDNN_ACTIVATION_SWISH => chain.with(Binary::SwishSlope, x()?, self.swish_beta),
            _ => chain,
        })
    }
}

fn run_softmax(
    handle: Handle,
    (algorithm, mode): (cudnnSoftmaxAlgorithm_t, cudnnSoftmaxMode_t),
    operands: &[Tensor],
    result: Chain,
) -> Result {
    valid(
        algorithm.0 <= CUDNN_SOFTMAX_LOG.0 && mode.0 <= CUDNN_SOFTMAX_MODE_CHANNEL.0,
        "an unknown kind of softmax",
    )?;
    let over =
        Vec::from_iter(1..if mode == CUDNN_SOFTMAX_MODE_CHANNEL { 2 } else { result.output.rank });
    Ok(softmax::run(&queue(handle)?, operands, &over, algorithm == CUDNN_SOFTMAX_LOG, &result)?)
}

serve! {
    fn cudnnSetActivationDescriptor(
        activation: Described<Activation>, mode: cudnnActivationMode_t, nans: Nans,
        coefficient: f64,
    ) {
        valid(mode.0 <= CUDNN_ACTIVATION_SWISH.0, "an unknown activation").and(keeps_nan(nans))?;
        let old = Activation::get(activation).unwrap_or(Activation::NONE);
        Activation { mode, nans, coefficient, ..old }.put(activation)
    }

    fn cudnnGetActivationDescriptor(
        activation: Described<Activation>, mode: Out<cudnnActivationMode_t>, nans: Out<Nans>,
        coefficient: Out<f64>,
    ) {
        let own = Activation::get(activation)?;
        mode.set(own.mode).and(nans.set(own.nans)).and(coefficient.set(own.coefficient))
    }

    fn cudnnSetActivationDescriptorSwishBeta(activation: Described<Activation>, swish_beta: f64) {
        Activation { swish_beta, ..Activation::get(activation).unwrap_or(Activation::NONE) }
            .put(activation)
    }

    fn cudnnGetActivationDescriptorSwishBeta(
        activation: Described<Activation>, swish_beta: Out<f64>,
    ) {
        swish_beta.set(Activation::get(activation)?.swish_beta)
    }

    fn cudnnActivationForward(
        handle: Handle, activation: Described<Activation>, alpha: Number, x_shape: Shape, x: Device,
        beta: Number, y_shape: Shape, y: Device,
    ) {
        let y = operand(y_shape, y)?;
        let chain =
            Activation::get(activation)?.after(Chain::to(y)).blended(blend(alpha, beta, &y)?);
        Ok(chain.apply(&queue(handle)?, Some(operand_like(&y, x_shape, x)?))?)
    }

    fn cudnnActivationBackward(
        handle: Handle, activation: Described<Activation>, alpha: Number, y_shape: Shape, y: Device,
        dy_shape: Shape, dy: Device, x_shape: Shape, x: Device, beta: Number, dx_shape: Shape,
        dx: Device,
    ) {
        let dx = operand(dx_shape, dx)?;
        let (x, y) = (|| operand_like(&dx, x_shape, x), operand_like(&dx, y_shape, y)?);
        let chain = Activation::get(activation)?
            .slope(Chain::to(dx), x, y)?
            .blended(blend(alpha, beta, &dx)?);
        Ok(chain.apply(&queue(handle)?, Some(operand_like(&dx, dy_shape, dy)?))?)
    }

    fn cudnnAddTensor(
        handle: Handle, alpha: Number, a_shape: Shape, a: Device, beta: Number, c_shape: Shape,
        c: Device,
    ) {
        let c = operand(c_shape, c)?;
        let a = repeated(operand(a_shape, a)?, &c)?;
        Ok(Chain::to(c).blended(blend(alpha, beta, &c)?).apply(&queue(handle)?, Some(a))?)
    }

    fn cudnnTransformTensor(
        handle: Handle, alpha: Number, x_shape: Shape, x: Device, beta: Number, y_shape: Shape,
        y: Device,
    ) {
        let (x, y) = (operand(x_shape, x)?, operand(y_shape, y)?);
        valid(x.sizes == y.sizes, "tensors whose sizes differ")?;
        supported(
            x.ty.widened() == y.ty.widened(),
            "cudnnTransformTensor between double and another type",
        )?;
        Ok(Chain::to(y).blended(blend(alpha, beta, &y)?).apply(&queue(handle)?, Some(x))?)
    }

    fn cudnnSetTensor(handle: Handle, shape: Shape, y: Device, value: Number) {
        let y = operand(shape, y)?;
        Ok(Chain::to(y).then(Unary::Shift, value.on_host(y.ty)?[0]).apply(&queue(handle)?, None)?)
    }

    fn cudnnScaleTensor(handle: Handle, shape: Shape, y: Device, alpha: Number) {
        let y = operand(shape, y)?;
        Ok(Chain::to(y).then(Unary::Scale, factor(alpha, &y)?).apply(&queue(handle)?, Some(y))?)
    }

    fn cudnnSetOpTensorDescriptor(
        operation: Described<Operation>, op: cudnnOpTensorOp_t, data: Data, nans: Nans,
    ) {
        valid(op.0 <= CUDNN_OP_TENSOR_NOT.0, "an unknown operation")
            .and(keeps_nan(nans))
            .and(element(data))?;
        Operation { op, data, nans }.put(operation)
    }

    fn cudnnGetOpTensorDescriptor(
        operation: Described<Operation>, op: Out<cudnnOpTensorOp_t>, data: Out<Data>,
        nans: Out<Nans>,
    ) {
        let own = Operation::get(operation)?;
        op.set(own.op).and(data.set(own.data)).and(nans.set(own.nans))
    }

    fn cudnnOpTensor(
        handle: Handle, operation: Described<Operation>, alpha1: Number, a_shape: Shape, a: Device,
        alpha2: Number, b_shape: Shape, b: Device, beta: Number, c_shape: Shape, c: Device,
    ) {
        let (Operation { op, data, nans }, c) = (Operation::get(operation)?, operand(c_shape, c)?);
        supported(
            element(data)?.widened() == c.ty.widened(),
            "cudnnOpTensor in a precision other than its result's",
        )?;
        let (scaled, keeps_nan) =
            (Chain::to(c).then(Unary::Scale, factor(alpha1, &c)?), keeps_nan(nans)?);
        let with_b = |step| {
            let b = repeated(operand(b_shape, b)?, &c)?;
            Ok::<_, Error>(scaled.clone().with(step, b, factor(alpha2, &c)?))
        };
        let chain = match op {
            CUDNN_OP_TENSOR_ADD => with_b(Binary::Add)?,
            CUDNN_OP_TENSOR_MUL => with_b(Binary::Mul)?,
            CUDNN_OP_TENSOR_MIN => with_b(Binary::Min { keeps_nan })?,
            CUDNN_OP_TENSOR_MAX => with_b(Binary::Max { keeps_nan })?,
            CUDNN_OP_TENSOR_SQRT => scaled.then(Unary::Sqrt, 0.0),
            _ => scaled.then(Unary::Scale, -1.0).then(Unary::Shift, 1.0),
        };
        let a = repeated(operand(a_shape, a)?, &c)?;
        Ok(chain.with(Binary::Add, c, factor(beta, &c)?).apply(&queue(handle)?, Some(a))?)
    }

    fn cudnnSoftmaxForward(
        handle: Handle, algorithm: cudnnSoftmaxAlgorithm_t, mode: cudnnSoftmaxMode_t, alpha: Number,
        x_shape: Shape, x: Device, beta: Number, y_shape: Shape, y: Device,
    ) {
        let y = operand(y_shape, y)?;
        let x = operand_like(&y, x_shape, x)?;
        run_softmax(handle, (algorithm, mode), &[x], Chain::to(y).blended(blend(alpha, beta, &y)?))
    }

    fn cudnnSoftmaxBackward(
        handle: Handle, algorithm: cudnnSoftmaxAlgorithm_t, mode: cudnnSoftmaxMode_t, alpha: Number,
        y_shape: Shape, y: Device, dy_shape: Shape, dy: Device, beta: Number, dx_shape: Shape,
        dx: Device,
    ) {
        let dx = operand(dx_shape, dx)?;
        let operands = [operand_like(&dx, y_shape, y)?, operand_like(&dx, dy_shape, dy)?];
        let chain = Chain::to(dx).blended(blend(alpha, beta, &dx)?);
        run_softmax(handle, (algorithm, mode), &operands, chain)
    }
}
