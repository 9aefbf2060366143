//! The entry points of pooling.

use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, queue},
    pointwise::{Nans, keeps_nan},
    tensors::*,
};
use crate::{
    In, Number, Out, Result,
    pooling::{Kind, Pooling},
    supported,
    tensor::Tensor,
    valid,
};

type Mode = cudnnPoolingMode_t;

#[derive(Clone)]
pub struct Settings {
    pooling: Pooling,
    // These two are kept only to be read back.
    mode: Mode,
    nans: Nans,
}

descriptor!(Settings, 7, cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);

impl Settings {
    fn new(mode: Mode, nans: Nans, [sizes, padding, strides]: [&[i32]; 3]) -> Result<Self> {
        valid(mode.0 <= CUDNN_POOLING_MAX_DETERMINISTIC.0, "an unknown mode of pooling")?;
        let kind = match mode {
            CUDNN_POOLING_MAX | CUDNN_POOLING_MAX_DETERMINISTIC => {
                Kind::Max { keeps_nan: keeps_nan(nans)? }
            }
            _ => Kind::Average {
                counts_padding: mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
            },
        };
        let windows = Vec::from_iter(
            (0..sizes.len()).map(|at| [sizes[at], padding[at], strides[at]].map(i64::from)),
        );
        let is_valid = |&[size, padding, stride]: &[i64; 3]| size > 0 && padding >= 0 && stride > 0;
        valid(
            !windows.is_empty() && windows.iter().all(is_valid),
            "a window of pooling out of range",
        )?;
        Ok(Self { pooling: Pooling { kind, windows }, mode, nans })
    }

    /// The sizes, the paddings and the strides.
    fn lists(&self) -> [Vec<i64>; 3] {
        [0, 1, 2].map(|at| self.pooling.windows.iter().map(|it| it[at]).collect())
    }
}

impl Pooling {
    fn output_sizes(&self, x: &Tensor) -> Result<Vec<i64>> {
        valid(x.rank == self.windows.len() + 2, "pooling whose dimensions are not the tensor's")?;
        let count = |(length, [size, padding, stride]): (&i64, &[i64; 3])| {
            (length + 2 * padding - size) / stride + 1
        };
        Ok(x.sizes[..2]
            .iter()
            .copied()
            .chain(x.sizes[2..].iter().zip(&self.windows).map(count))
            .collect())
    }

    /// The output may have fewer windows than fit, or more, as long as each meets the input.
    fn checked(handle: Described<Settings>, x: &Tensor, y: &Tensor) -> Result<Self> {
        let pooling = Settings::get(handle)?.pooling;
        let meets = |(at, &[size, padding, stride]): (usize, &[i64; 3])| {
            padding < size && (y.sizes[at] - 1) * stride - padding < x.sizes[at]
        };
        valid(
            (pooling.output_sizes(x)?[..2] == y.sizes[..2]) && (x.rank, x.ty) == (y.rank, y.ty),
            "tensors whose sizes or types differ",
        )?;
        supported(
            (2..).zip(&pooling.windows).all(meets),
            "pooling with a window that is all padding",
        )
        .map(|()| pooling)
    }
}

serve! {
    fn cudnnSetPooling2dDescriptor(
        pooling: Described<Settings>, mode: Mode, nans: Nans, height: i32, width: i32, pad_h: i32,
        pad_w: i32, u: i32, v: i32,
    ) {
        Settings::new(mode, nans, [&[height, width], &[pad_h, pad_w], &[u, v]])?.put(pooling)
    }

    fn cudnnSetPoolingNdDescriptor(
        pooling: Described<Settings>, mode: Mode, nans: Nans, rank: i32, sizes: In<i32>[rank],
        padding: In<i32>[rank], strides: In<i32>[rank],
    ) {
        Settings::new(mode, nans, [sizes.get()?, padding.get()?, strides.get()?])?.put(pooling)
    }

    fn cudnnGetPooling2dDescriptor(
        pooling: Described<Settings>, mode: Out<Mode>, nans: Out<Nans>, height: Out<i32>,
        width: Out<i32>, pad_h: Out<i32>, pad_w: Out<i32>, u: Out<i32>, v: Out<i32>,
    ) {
        let own = Settings::get(pooling)?;
        valid(own.pooling.windows.len() == 2, "pooling that does not have two dimensions")?;
        mode.set(own.mode)
            .and(nans.set(own.nans))
            .and(set_each(&[height, width, pad_h, pad_w, u, v], &own.lists().concat()))
    }

    fn cudnnGetPoolingNdDescriptor(
        pooling: Described<Settings>, room: i32, mode: Out<Mode>, nans: Out<Nans>, rank: Out<i32>,
        sizes: Out<i32>[room], padding: Out<i32>[room], strides: Out<i32>[room],
    ) {
        let own = Settings::get(pooling)?;
        for (array, list) in [sizes, padding, strides].iter().zip(own.lists()) {
            array.fill(ints(&list)?);
        }
        mode.set(own.mode).and(nans.set(own.nans)).and(rank.set(own.pooling.windows.len() as i32))
    }

    fn cudnnGetPooling2dForwardOutputDim(
        pooling: Described<Settings>, x: Shape, n: Out<i32>, c: Out<i32>, h: Out<i32>, w: Out<i32>,
    ) {
        let sizes = Settings::get(pooling)?.pooling.output_sizes(&Tensor::get(x)?)?;
        valid(sizes.len() == 4, "pooling that does not have two dimensions")?;
        set_each(&[n, c, h, w], &sizes)
    }

    fn cudnnGetPoolingNdForwardOutputDim(
        pooling: Described<Settings>, x: Shape, rank: i32, sizes: Out<i32>[rank],
    ) {
        let own = Settings::get(pooling)?.pooling.output_sizes(&Tensor::get(x)?)?;
        valid(sizes.capacity() == own.len(), "a count of dimensions that is not the pooling's")
            .and_then(|()| ints(&own))
            .map(|own| sizes.fill(own))
    }

    fn cudnnPoolingForward(
        handle: Handle, pooling: Described<Settings>, alpha: Number, x_shape: Shape, x: Device,
        beta: Number, y_shape: Shape, y: Device,
    ) {
        let (x, y) = (operand(x_shape, x)?, operand(y_shape, y)?);
        let pooling = Pooling::checked(pooling, &x, &y)?;
        Ok(pooling.forward(&queue(handle)?, x, y, blend(alpha, beta, &y)?)?)
    }

    fn cudnnPoolingBackward(
        handle: Handle, pooling: Described<Settings>, alpha: Number, _y_shape: Shape, _y: Device,
        dy_shape: Shape, dy: Device, x_shape: Shape, x: Device, beta: Number, dx_shape: Shape,
        dx: Device,
    ) {
        let (dy, dx) = (operand(dy_shape, dy)?, operand(dx_shape, dx)?);
        let pooling = Pooling::checked(pooling, &dx, &dy)?;
        // An average needs only the sizes of `x`, and its caller may leave it out.
        let x = if matches!(pooling.kind, Kind::Max { .. }) {
            operand_like(&dx, x_shape, x)?
        } else {
            dx
        };
        Ok(pooling.backward(&queue(handle)?, [x, dy, dx], blend(alpha, beta, &dx)?)?)
    }
}
