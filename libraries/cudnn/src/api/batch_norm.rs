//! The entry points of batch normalisation.

use kernels::Queue;
use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, gpu, queue, queue_with},
    pointwise::Activation,
    tensors::*,
};
use crate::{
    Error, Number, Out, Result,
    batch_norm::{BatchNorm, Running},
    pointwise::{Binary, Chain},
    supported,
    tensor::{Blend, Tensor},
    valid, workspace_for,
};

type Mode = cudnnBatchNormMode_t;
type Fused = cudnnBatchNormOps_t;

/// The shape of the factors, the bias and the statistics for this input.
fn derived(x: &Tensor, mode: Mode) -> Result<Tensor> {
    valid(
        mode.0 <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT.0,
        "an unknown mode of batch normalisation",
    )?;
    let is_kept = |at| at == 1 || (at > 1 && mode == CUDNN_BATCHNORM_PER_ACTIVATION);
    Ok(Tensor::dense(
        x.ty.widened(),
        &Vec::from_iter((0..x.rank).map(|at| if is_kept(at) { x.sizes[at] } else { 1 })),
    ))
}

fn layer(mode: Mode, x: Tensor, shape: Shape, epsilon: f64) -> Result<BatchNorm> {
    let (scale, wanted) = (Tensor::get(shape)?, derived(&x, mode)?);
    let fits = (scale.sizes, scale.ty, scale.bytes()) == (wanted.sizes, wanted.ty, wanted.bytes());
    valid(fits, "parameters of batch normalisation that do not suit the input")?;
    valid(epsilon >= 0.0, "a negative epsilon").map(|()| BatchNorm { x, scale, epsilon })
}

impl BatchNorm {
    /// Takes the address of the factors, and checks those of other arrays. Each pair may be absent as a whole.
    fn with_arrays(self, scale: Device, needed: &[Device], pairs: &[[Device; 2]]) -> Result<Self> {
        let present = pairs.iter().filter(|it| **it != [0; 2]).flatten();
        needed
            .iter()
            .chain(present)
            .try_for_each(|&it| Error::check_address(it, self.scale.ty.bytes()))?;
        Ok(Self { scale: placed(self.scale, scale)?, ..self })
    }
}

/// The activation that follows, if one does.
fn activation_of(fused: Fused, activation: Described<Activation>) -> Result<Option<Activation>> {
    valid(
        fused.0 <= CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION.0,
        "an unknown fusion of batch normalisation",
    )?;
    (fused != CUDNN_BATCHNORM_OPS_BN).then(|| Activation::get(activation)).transpose()
}

fn backward(
    queue: &Queue,
    layer: BatchNorm,
    dy: Tensor,
    dx: Tensor,
    factors: [Number; 4],
    results: [Device; 2],
    saved: [Device; 2],
) -> Result {
    let [of_data, of_parameters] =
        [blend(factors[0], factors[1], &dx), blend(factors[2], factors[3], &dx)];
    Ok(layer.backward(queue, dy, saved, (dx, of_data?), (results, of_parameters?))?)
}

serve! {
    fn cudnnDeriveBNTensorDescriptor(parameters: Shape, x: Shape, mode: Mode) {
        derived(&Tensor::get(x)?, mode)?.put(parameters)
    }

    fn cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
        handle: Handle, mode: Mode, _fused: Fused, x: Shape, _z: Shape, _y: Shape,
        parameters: Shape, _activation: usize, bytes: Out<u64>,
    ) {
        bytes.set(layer(mode, Tensor::get(x)?, parameters, 0.0)?.workspace(gpu(handle)?))
    }

    fn cudnnGetBatchNormalizationBackwardExWorkspaceSize(
        handle: Handle, mode: Mode, fused: Fused, x: Shape, _y: Shape, _dy: Shape, _dz: Shape,
        _dx: Shape, parameters: Shape, _activation: usize, bytes: Out<u64>,
    ) {
        let layer = layer(mode, Tensor::get(x)?, parameters, 0.0)?;
        // Without a sum, the caller has no array for the gradient before the activation.
        let gradient = if fused == CUDNN_BATCHNORM_OPS_BN_ACTIVATION { layer.x.bytes() } else { 0 };
        bytes.set(layer.workspace(gpu(handle)?) + workspace_for(gradient))
    }

    fn cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
        handle: Handle, _mode: Mode, _fused: Fused, _activation: usize, _x: Shape, bytes: Out<u64>,
    ) {
        gpu(handle)?;
        bytes.set(0)
    }

    fn cudnnBatchNormalizationForwardInference(
        handle: Handle, mode: Mode, alpha: Number, beta: Number, x_shape: Shape, x: Device,
        y_shape: Shape, y: Device, parameters: Shape, scale: Device, bias: Device, mean: Device,
        variance: Device, epsilon: f64,
    ) {
        let layer = layer(mode, operand(x_shape, x)?, parameters, epsilon)?
            .with_arrays(scale, &[bias, mean, variance], &[])?;
        let y = operand_like(&layer.x, y_shape, y)?;
        let chain =
            layer.inference(Chain::to(y), [bias, mean, variance]).blended(blend(alpha, beta, &y)?);
        Ok(chain.apply(&queue(handle)?, Some(layer.x))?)
    }

    fn cudnnBatchNormalizationForwardTraining(
        handle: Handle, mode: Mode, alpha: Number, beta: Number, x_shape: Shape, x: Device,
        y_shape: Shape, y: Device, parameters: Shape, scale: Device, bias: Device, weight: f64,
        running_mean: Device, running_variance: Device, epsilon: f64, mean: Device, inverse: Device,
    ) {
        let running = Running { arrays: [running_mean, running_variance], weight };
        let saved = [mean, inverse];
        let layer = layer(mode, operand(x_shape, x)?, parameters, epsilon)?
            .with_arrays(scale, &[bias], &[running.arrays, saved])?;
        let y = operand_like(&layer.x, y_shape, y)?;
        let blend = blend(alpha, beta, &y)?;
        Ok(layer.train(&queue(handle)?, bias, running, saved, y, |it| it.blended(blend))?)
    }

    fn cudnnBatchNormalizationForwardTrainingEx(
        handle: Handle, mode: Mode, fused: Fused, alpha: Number, beta: Number, x_shape: Shape,
        x: Device, z_shape: Shape, z: Device, y_shape: Shape, y: Device, parameters: Shape,
        scale: Device, bias: Device, weight: f64, running_mean: Device, running_variance: Device,
        epsilon: f64, mean: Device, inverse: Device, activation: Described<Activation>,
        workspace: Device, bytes: u64, _reserve: Device, _reserve_bytes: u64,
    ) {
        let running = Running { arrays: [running_mean, running_variance], weight };
        let saved = [mean, inverse];
        let layer = layer(mode, operand(x_shape, x)?, parameters, epsilon)?
            .with_arrays(scale, &[bias], &[running.arrays, saved])?;
        let (y, activation) =
            (operand_like(&layer.x, y_shape, y)?, activation_of(fused, activation)?);
        let z = (fused == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION)
            .then(|| operand_like(&y, z_shape, z))
            .transpose()?;
        let blend = blend(alpha, beta, &y)?;
        let rest = |chain: Chain| {
            let sum = z.into_iter().fold(chain, |chain, z| chain.with(Binary::Add, z, 1.0));
            activation.into_iter().fold(sum, |chain, it| it.after(chain)).blended(blend)
        };
        Ok(layer.train(&queue_with(handle, workspace, bytes)?, bias, running, saved, y, rest)?)
    }

    fn cudnnBatchNormalizationBackward(
        handle: Handle, mode: Mode, alpha: Number, beta: Number, parameter_alpha: Number,
        parameter_beta: Number, x_shape: Shape, x: Device, dy_shape: Shape, dy: Device,
        dx_shape: Shape, dx: Device, parameters: Shape, scale: Device, dscale: Device,
        dbias: Device, epsilon: f64, mean: Device, inverse: Device,
    ) {
        let layer = layer(mode, operand(x_shape, x)?, parameters, epsilon)?
            .with_arrays(scale, &[dscale, dbias], &[[mean, inverse]])?;
        let (dy, dx) =
            (operand_like(&layer.x, dy_shape, dy)?, operand_like(&layer.x, dx_shape, dx)?);
        let factors = [alpha, beta, parameter_alpha, parameter_beta];
        backward(&queue(handle)?, layer, dy, dx, factors, [dscale, dbias], [mean, inverse])
    }

    fn cudnnBatchNormalizationBackwardEx(
        handle: Handle, mode: Mode, fused: Fused, alpha: Number, beta: Number,
        parameter_alpha: Number, parameter_beta: Number, x_shape: Shape, x: Device, y_shape: Shape,
        y: Device, dy_shape: Shape, dy: Device, dz_shape: Shape, dz: Device, dx_shape: Shape,
        dx: Device, parameters: Shape, scale: Device, _bias: Device, dscale: Device, dbias: Device,
        epsilon: f64, mean: Device, inverse: Device, activation: Described<Activation>,
        workspace: Device, bytes: u64, _reserve: Device, _reserve_bytes: u64,
    ) {
        let layer = layer(mode, operand(x_shape, x)?, parameters, epsilon)?
            .with_arrays(scale, &[dscale, dbias], &[[mean, inverse]])?;
        let (mut dy, dx) =
            (operand_like(&layer.x, dy_shape, dy)?, operand_like(&layer.x, dx_shape, dx)?);
        let (queue, factors) =
            (queue_with(handle, workspace, bytes)?, [alpha, beta, parameter_alpha, parameter_beta]);
        let scratch = (fused == CUDNN_BATCHNORM_OPS_BN_ACTIVATION)
            .then(|| queue.scratch(layer.x.bytes()))
            .transpose()?;
        if let Some(activation) = activation_of(fused, activation)? {
            let is_plain = matches!(blend(alpha, beta, &dx)?, Blend { alpha: 1.0, beta: 0.0 });
            supported(
                is_plain,
                "a fused gradient of batch normalisation with factors other than 1 and 0",
            )?;
            let dz = scratch.as_ref().map_or_else(
                || operand_like(&dx, dz_shape, dz),
                |it| Ok(layer.x.at(it.address())),
            )?;
            let no_argument =
                || Err(Error::unsupported("the gradient of swish after batch normalisation"));
            activation
                .slope(Chain::to(dz), no_argument, operand_like(&dx, y_shape, y)?)?
                .apply(&queue, Some(dy))?;
            dy = dz;
        }
        backward(&queue, layer, dy, dx, factors, [dscale, dbias], [mean, inverse])
    }
}
