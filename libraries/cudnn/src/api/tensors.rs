//! The descriptors of tensors and filters, and the checks of a call's operands.

use kernels::Type;
use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::Device,
};
use crate::{
    Error, In, Number, Out, Result, supported,
    tensor::{Blend, RANK, Tensor},
    valid,
};

pub type Data = cudnnDataType_t;
type Format = cudnnTensorFormat_t;
pub type Shape = Described<Tensor>;

#[derive(Clone, Copy)]
pub struct Filter(pub Tensor, Format);

descriptor!(Tensor, 2, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
descriptor!(Filter, 3, cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);

const TYPES: [(Data, Type); 4] = [
    (CUDNN_DATA_FLOAT, Type::F32),
    (CUDNN_DATA_DOUBLE, Type::F64),
    (CUDNN_DATA_HALF, Type::F16),
    (CUDNN_DATA_BFLOAT16, Type::BF16),
];

pub fn element(data: Data) -> Result<Type> {
    let found = TYPES.iter().find(|it| it.0 == data);
    found
        .map(|it| it.1)
        .ok_or_else(|| Error::unsupported(format_args!("cuDNN with data type {}", data.0)))
}

pub fn data_of(ty: Type) -> Data {
    TYPES.iter().find(|it| it.1 == ty).expect("the type came from there").0
}

pub fn longs(numbers: &[i32]) -> Vec<i64> {
    numbers.iter().map(|&it| it.into()).collect()
}

/// Makes a tensor, if it is so small that no arithmetic on its sizes and strides can overflow.
pub fn checked(ty: Type, sizes: &[i64], strides: &[i64]) -> Result<Tensor> {
    valid(
        !sizes.is_empty() && sizes.len() == strides.len(),
        "a tensor without a size and a stride for each dimension",
    )?;
    supported(sizes.len() <= RANK, "a tensor of more than 8 dimensions")?;
    valid(
        sizes.iter().zip(strides).all(|(&size, &stride)| size > 0 && stride >= 0),
        "a size or a stride out of range",
    )?;
    let count = sizes.iter().fold(1, |all: i64, &it| all.saturating_mul(it));
    let reach = sizes.iter().zip(strides).map(|(&size, &stride)| size.saturating_mul(stride));
    supported(reach.fold(count, i64::max) < 1 << 44, "a tensor of that size")?;
    Ok(Tensor::new(ty, sizes, strides))
}

pub fn formatted(data: Data, format: Format, sizes: &[i32]) -> Result<Tensor> {
    supported(format != CUDNN_TENSOR_NCHW_VECT_C, "a tensor with vectors of channels")?;
    valid(format.0 <= CUDNN_TENSOR_NHWC.0, "an unknown tensor format")?;
    let (ty, sizes) = (element(data)?, longs(sizes));
    checked(ty, &sizes, &vec![1; sizes.len()])?;
    let mut order = Vec::from_iter((0..sizes.len()).rev());
    // In NHWC the channels come first in memory, and the stable sort keeps the order of the rest.
    order.sort_by_key(|&it| it != 1 || format == CUDNN_TENSOR_NCHW);
    Ok(Tensor::packed(ty, &sizes, order))
}

fn strided(data: Data, sizes: &[i32], strides: &[i32]) -> Result<Tensor> {
    valid(strides.iter().all(|&it| it > 0), "a stride that is not positive")?;
    checked(element(data)?, &longs(sizes), &longs(strides))
}

pub fn placed(tensor: Tensor, address: Device) -> Result<Tensor> {
    Error::check_address(address, tensor.ty.bytes()).map(|()| tensor.at(address))
}

pub fn operand(shape: Shape, address: Device) -> Result<Tensor> {
    placed(Tensor::get(shape)?, address)
}

/// An operand that has the sizes and the type of another.
pub fn operand_like(like: &Tensor, shape: Shape, address: Device) -> Result<Tensor> {
    let tensor = operand(shape, address)?;
    valid((tensor.sizes, tensor.ty) == (like.sizes, like.ty), "tensors whose sizes or types differ")
        .map(|()| tensor)
}

/// Checks that a tensor can be repeated to the sizes of another.
pub fn repeated(tensor: Tensor, like: &Tensor) -> Result<Tensor> {
    let fits = tensor.sizes.iter().zip(like.sizes).all(|(&own, size)| own == 1 || own == size);
    valid(fits, "a tensor whose sizes are neither 1 nor those of the result").map(|()| tensor)
}

/// A factor on the host for a tensor. It is a `float`, unless the tensor has `double`s.
pub fn factor(number: Number, tensor: &Tensor) -> Result<f64> {
    Ok(number.on_host(tensor.ty.widened())?[0])
}

pub fn blend(alpha: Number, beta: Number, result: &Tensor) -> Result<Blend> {
    Ok(Blend { alpha: factor(alpha, result)?, beta: factor(beta, result)? })
}

pub fn set_each(places: &[Out<i32>], numbers: &[i64]) -> Result {
    valid(places.iter().all(|it| !it.is_null()), "a null pointer")?;
    places.iter().zip(ints(numbers)?).try_for_each(|(place, it)| place.set(it))
}

/// Sizes or strides, as the older interface reports them.
pub fn ints(numbers: &[i64]) -> Result<Vec<i32>> {
    supported(
        numbers.iter().all(|&it| i32::try_from(it).is_ok()),
        "a size or a stride of 2³¹ or more",
    )?;
    Ok(numbers.iter().map(|&it| it as i32).collect())
}

serve! {
    fn cudnnSetTensor4dDescriptor(
        shape: Shape, format: Format, data: Data, n: i32, c: i32, h: i32, w: i32,
    ) {
        formatted(data, format, &[n, c, h, w])?.put(shape)
    }

    fn cudnnSetTensor4dDescriptorEx(
        shape: Shape, data: Data, n: i32, c: i32, h: i32, w: i32, n_stride: i32, c_stride: i32,
        h_stride: i32, w_stride: i32,
    ) {
        strided(data, &[n, c, h, w], &[n_stride, c_stride, h_stride, w_stride])?.put(shape)
    }

    fn cudnnSetTensorNdDescriptor(
        shape: Shape, data: Data, rank: i32, sizes: In<i32>[rank], strides: In<i32>[rank],
    ) {
        strided(data, sizes.get()?, strides.get()?)?.put(shape)
    }

    fn cudnnSetTensorNdDescriptorEx(
        shape: Shape, format: Format, data: Data, rank: i32, sizes: In<i32>[rank],
    ) {
        formatted(data, format, sizes.get()?)?.put(shape)
    }

    fn cudnnGetTensor4dDescriptor(
        shape: Shape, data: Out<Data>, n: Out<i32>, c: Out<i32>, h: Out<i32>, w: Out<i32>,
        n_stride: Out<i32>, c_stride: Out<i32>, h_stride: Out<i32>, w_stride: Out<i32>,
    ) {
        let tensor = Tensor::get(shape)?;
        data.set(data_of(tensor.ty))?;
        set_each(&[n, c, h, w], &tensor.sizes)
            .and(set_each(&[n_stride, c_stride, h_stride, w_stride], &tensor.strides))
    }

    fn cudnnGetTensorNdDescriptor(
        shape: Shape, room: i32, data: Out<Data>, rank: Out<i32>, sizes: Out<i32>[room],
        strides: Out<i32>[room],
    ) {
        let tensor = Tensor::table().get(shape)?.lock().unwrap_or(Tensor::new(Type::F32, &[], &[]));
        data.set(data_of(tensor.ty)).and(rank.set(tensor.rank as i32))?;
        sizes.fill(ints(tensor.shape())?);
        strides.fill(ints(&tensor.strides[..tensor.rank])?);
        Ok(())
    }

    fn cudnnGetTensorSizeInBytes(shape: Shape, bytes: Out<u64>) {
        bytes.set(Tensor::get(shape)?.bytes())
    }

    fn cudnnSetFilter4dDescriptor(
        filter: Described<Filter>, data: Data, format: Format, k: i32, c: i32, h: i32, w: i32,
    ) {
        Filter(formatted(data, format, &[k, c, h, w])?, format).put(filter)
    }

    fn cudnnSetFilterNdDescriptor(
        filter: Described<Filter>, data: Data, format: Format, rank: i32, sizes: In<i32>[rank],
    ) {
        Filter(formatted(data, format, sizes.get()?)?, format).put(filter)
    }

    fn cudnnGetFilter4dDescriptor(
        filter: Described<Filter>, data: Out<Data>, format: Out<Format>, k: Out<i32>, c: Out<i32>,
        h: Out<i32>, w: Out<i32>,
    ) {
        let Filter(tensor, own) = Filter::get(filter)?;
        data.set(data_of(tensor.ty))
            .and(format.set(own))
            .and(set_each(&[k, c, h, w], &tensor.sizes))
    }

    fn cudnnGetFilterNdDescriptor(
        filter: Described<Filter>, room: i32, data: Out<Data>, format: Out<Format>, rank: Out<i32>,
        sizes: Out<i32>[room],
    ) {
        let Filter(tensor, own) = Filter::get(filter)?;
        sizes.fill(ints(tensor.shape())?);
        data.set(data_of(tensor.ty)).and(format.set(own)).and(rank.set(tensor.rank as i32))
    }

    fn cudnnGetFilterSizeInBytes(filter: Described<Filter>, bytes: Out<u64>) {
        bytes.set(Filter::get(filter)?.0.bytes())
    }
}
