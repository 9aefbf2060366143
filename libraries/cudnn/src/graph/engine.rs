//! Recognises the graphs that Carmine serves: a convolution or one of its gradients, a row of pointwise operations,
//! or the first followed by the second. The results between them must be virtual.

use kernels::{Gpu, Queue, Type};
use math_types::*;

use super::attributes::{Descriptor, Name};
use crate::{
    Error, Result,
    api::{
        convolution::Geometry,
        handle::Device,
        tensors::{checked, element, placed, repeated},
    },
    convolution::{Convolution, Pass},
    pointwise::{Binary, Chain, Unary},
    supported,
    tensor::{Blend, Tensor},
    valid,
};

/// Until a variant pack gives the real ones, each tensor here has its id as its address.
pub struct Engine {
    source: Source,
    chain: Chain,
    pub workspace: u64,
}

enum Source {
    Convolution(Box<Convolution>),
    Tensor(Box<Tensor>),
}

/// The sizes and strides of a tensor, with a stand-in for its type.
fn layout(descriptor: &Descriptor) -> Result<Tensor> {
    let id = descriptor.one(CUDNN_ATTR_TENSOR_UNIQUE_ID)?;
    Ok(checked(
        Type::F32,
        &descriptor.all(CUDNN_ATTR_TENSOR_DIMENSIONS)?,
        &descriptor.all(CUDNN_ATTR_TENSOR_STRIDES)?,
    )?
    .at(id))
}

pub fn check_tensor(descriptor: &Descriptor) -> Result {
    descriptor.one::<u32>(CUDNN_ATTR_TENSOR_DATA_TYPE).and(layout(descriptor)).map(drop)
}

fn is_virtual(descriptor: &Descriptor) -> Result<bool> {
    Ok(descriptor.one_or(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0u8)? != 0)
}

fn typed(descriptor: &Descriptor) -> Result<Tensor> {
    Ok(Tensor {
        ty: element(cudnnDataType_t(descriptor.one(CUDNN_ATTR_TENSOR_DATA_TYPE)?))?,
        ..layout(descriptor)?
    })
}

/// A tensor that is in device memory, as plain elements.
fn stored(descriptor: &Descriptor) -> Result<Tensor> {
    let is_plain = !is_virtual(descriptor)?
        && descriptor.one_or(CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0u8)? == 0
        && descriptor.one_or(CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1i64)? == 1
        && descriptor.one_or(CUDNN_ATTR_TENSOR_REORDERING_MODE, 0u32)? == 0
        && !descriptor.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC);
    supported(
        is_plain,
        "a cuDNN graph with an operand that is virtual, passed by value, vectorised, reordered or ragged",
    )?;
    typed(descriptor)
}

pub fn geometry(descriptor: &Descriptor) -> Result<Geometry> {
    let geometry = Geometry {
        padding: [
            descriptor.all(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)?,
            descriptor.all(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)?,
        ],
        strides: descriptor.all(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)?,
        dilations: descriptor.all(CUDNN_ATTR_CONVOLUTION_DILATIONS)?,
        mode: cudnnConvolutionMode_t(descriptor.one(CUDNN_ATTR_CONVOLUTION_CONV_MODE)?),
        sums: cudnnDataType_t(descriptor.one(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)?),
    };
    geometry.checked()
}

/// The attributes of a convolution's operation.
struct Names {
    pass: Pass,
    /// `x`, `w` and `y`, or their gradients, and which of them is the result.
    tensors: [Name; 3],
    result: usize,
    geometry: Name,
    factors: [Name; 2],
}

fn names(operation: &Descriptor) -> Option<Names> {
    Some(match operation.kind {
        CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR => Names {
            pass: Pass::Forward,
            tensors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            ],
            result: 2,
            geometry: CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            factors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
            ],
        },
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR => Names {
            pass: Pass::InputGradient,
            tensors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            ],
            result: 0,
            geometry: CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            factors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
            ],
        },
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR => Names {
            pass: Pass::FilterGradient,
            tensors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
            ],
            result: 1,
            geometry: CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
            factors: [
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
            ],
        },
        _ => return None,
    })
}

/// Checks the sizes of a convolution. Other operations are judged as part of their graph.
pub fn check_operation(operation: &Descriptor) -> Result {
    let Some(names) = names(operation) else { return Ok(()) };
    let [x, w, y] = names.tensors.map(|it| layout(operation.child(it)?));
    geometry(operation.child(names.geometry)?)?.check_sizes(&[x?, w?, y?])
}

fn result_of(operation: &Descriptor) -> Result<&Descriptor> {
    if let Some(names) = names(operation) {
        return operation.child(names.tensors[names.result]);
    }
    let is_pointwise = operation.kind == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR
        && operation.has(CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
    supported(
        is_pointwise,
        &format!("a cuDNN graph with an operation of kind {}", operation.kind.0),
    )?;
    operation.child(CUDNN_ATTR_OPERATION_POINTWISE_YDESC)
}

const OPERANDS: [Name; 2] =
    [CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC];

/// The operations in the order in which they run, each with the place of the operand that the one before gives it.
fn in_order(operations: &[Descriptor]) -> Result<Vec<(&Descriptor, usize)>> {
    let id = |tensor: &Descriptor| tensor.one::<i64>(CUDNN_ATTR_TENSOR_UNIQUE_ID);
    let results = operations.iter().map(result_of).collect::<Result<Vec<_>>>()?;
    let mut next = results.iter().position(|it| is_virtual(it).is_ok_and(|it| !it));
    let mut row = Vec::new();
    while let Some(at) = next.filter(|_| row.len() <= operations.len()) {
        let operands = OPERANDS.iter().filter_map(|&it| operations[at].child(it).ok());
        let inner = operands.enumerate().find(|(_, it)| is_virtual(it).unwrap_or(false));
        row.push((&operations[at], inner.map_or(0, |it| it.0)));
        next = inner
            .and_then(|(_, operand)| results.iter().position(|it| id(it).ok() == id(operand).ok()));
    }
    supported(
        row.len() == operations.len(),
        "a cuDNN graph that is not one row of operations with one result",
    )?;
    Ok(row.into_iter().rev().collect())
}

/// Adds a pointwise operation to the chain, whose value is the operand at the place `own`.
fn extended(chain: Chain, operation: &Descriptor, own: usize) -> Result<Chain> {
    let settings = operation.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR)?;
    let precision = element(cudnnDataType_t(settings.one(CUDNN_ATTR_POINTWISE_MATH_PREC)?))?;
    supported(
        precision.bytes() <= chain.output.ty.widened().bytes(),
        "a pointwise operation that is more precise than its result",
    )?;
    let factors = [CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2];
    let chain = chain.then(Unary::Scale, operation.real_or(factors[own], 1.0)?);
    let binary = |step, sign: f64| {
        let other = repeated(stored(operation.child(OPERANDS[1 - own])?)?, &chain.output)?;
        Ok::<_, Error>(chain.clone().with(
            step,
            other,
            sign * operation.real_or(factors[1 - own], 1.0)?,
        ))
    };
    let keeps_nan = settings.one_or(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_PROPAGATE_NAN.0)?
        == CUDNN_PROPAGATE_NAN.0;
    Ok(match cudnnPointwiseMode_t(settings.one(CUDNN_ATTR_POINTWISE_MODE)?) {
        CUDNN_POINTWISE_ADD => binary(Binary::Add, 1.0)?,
        CUDNN_POINTWISE_SUB => binary(Binary::Add, -1.0)?.then(Unary::Scale, [1.0, -1.0][own]),
        CUDNN_POINTWISE_MUL => binary(Binary::Mul, 1.0)?,
        CUDNN_POINTWISE_MIN => binary(Binary::Min { keeps_nan }, 1.0)?,
        CUDNN_POINTWISE_MAX => binary(Binary::Max { keeps_nan }, 1.0)?,
        CUDNN_POINTWISE_IDENTITY => chain,
        CUDNN_POINTWISE_NEG => chain.then(Unary::Scale, -1.0),
        CUDNN_POINTWISE_SQRT => chain.then(Unary::Sqrt, 0.0),
        CUDNN_POINTWISE_TANH_FWD => chain.then(Unary::Tanh, 0.0),
        CUDNN_POINTWISE_SIGMOID_FWD => chain.then(Unary::Sigmoid, 0.0),
        CUDNN_POINTWISE_GELU_APPROX_TANH_FWD => chain.then(Unary::Gelu, 0.0),
        CUDNN_POINTWISE_ELU_FWD => {
            chain.then(Unary::Elu, settings.real_or(CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1.0)?)
        }
        CUDNN_POINTWISE_SWISH_FWD => {
            chain.then(Unary::Swish, settings.real_or(CUDNN_ATTR_POINTWISE_SWISH_BETA, 1.0)?)
        }
        CUDNN_POINTWISE_RELU_FWD => with_relu(chain, settings, keeps_nan)?,
        other => {
            return Err(Error::unsupported(format_args!(
                "a cuDNN graph with the pointwise operation {}",
                other.0
            )));
        }
    })
}

/// Adds a ReLU to the chain, which may be leaky and may have an upper limit.
fn with_relu(chain: Chain, settings: &Descriptor, keeps_nan: bool) -> Result<Chain> {
    let lower = settings.real_or(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0.0)?;
    let upper = settings.real_or(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, f64::MAX)?;
    let slope = settings.real_or(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0.0)?;
    supported(slope == 0.0 || lower == 0.0, "a leaky ReLU that bends elsewhere than at zero")?;
    let chain = match slope {
        0.0 => chain.then(Unary::AtLeast { keeps_nan }, lower),
        _ => chain.then(Unary::Leaky, slope),
    };
    // The largest float stands for no limit.
    Ok(if upper < f32::MAX.into() { chain.then(Unary::AtMost { keeps_nan }, upper) } else { chain })
}

impl Engine {
    pub fn of(operations: &[Descriptor], gpu: &Gpu) -> Result<Self> {
        let row = in_order(operations)?;
        let mut chain = Chain::to(stored(result_of(row[row.len() - 1].0)?)?);
        for (operation, _) in &row {
            supported(
                layout(result_of(operation)?)?.sizes == chain.output.sizes,
                "a cuDNN graph whose results differ in their sizes",
            )?;
            typed(result_of(operation)?)?;
        }
        let ((first, own), output) = (row[0], chain.output);
        let (source, pointwise) = match names(first) {
            Some(names) => {
                let tensor = |at| {
                    if at == names.result {
                        Ok(output)
                    } else {
                        stored(first.child(names.tensors[at])?)
                    }
                };
                let convolution = geometry(first.child(names.geometry)?)?
                    .convolution(names.pass, [tensor(0)?, tensor(1)?, tensor(2)?])?;
                let [alpha, beta] =
                    [first.real_or(names.factors[0], 1.0)?, first.real_or(names.factors[1], 0.0)?];
                valid(
                    beta == 0.0 || row.len() == 1,
                    "a convolution that adds to a virtual tensor",
                )?;
                chain = chain.blended(Blend { alpha, beta });
                (Source::Convolution(convolution.into()), &row[1..])
            }
            None => {
                // If this operand is virtual, no operation computes it, and `stored` refuses it.
                let source = repeated(stored(first.child(OPERANDS[own])?)?, &output)?;
                (Source::Tensor(source.into()), &row[..])
            }
        };
        let chain = pointwise
            .iter()
            .try_fold(chain, |chain, &(operation, own)| extended(chain, operation, own))?;
        let workspace = if let Source::Convolution(it) = &source { it.workspace(gpu) } else { 0 };
        Ok(Self { source, chain, workspace })
    }

    pub fn run(&self, queue: &Queue, addresses: &[(i64, Device)]) -> Result {
        let bound = |tensor: Tensor| {
            let found = addresses.iter().find(|&&(id, _)| id as u64 == tensor.address);
            let lacking = || Error::invalid("a variant pack that lacks a tensor of the graph");
            placed(tensor, found.ok_or_else(lacking)?.1)
        };
        let chain = self.chain.try_map(bound)?;
        Ok(match &self.source {
            Source::Tensor(source) => chain.apply(queue, Some(bound(**source)?)),
            Source::Convolution(it) => {
                Convolution { x: bound(it.x)?, w: bound(it.w)?, y: bound(it.y)?, ..**it }
                    .run(queue, &chain)
            }
        }?)
    }
}
