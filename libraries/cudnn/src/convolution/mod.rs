//! The convolution and its gradients, each as a matrix product whose loads gather the patches of an image.
//!
//! | Module | Job |
//! |---|---|
//! | `correlation` | The forward pass, and the gradient of the input, which is a set of forward passes |
//! | `filter_gradient` | The gradient of the filter |
//! | `depthwise` | The kernel for groups that are too small for a product |
//! | `channels_last` | Copies a tensor whose layout allows no wide loads |

mod channels_last;
mod correlation;
mod depthwise;
mod filter_gradient;

use blas::{Scalar, product::Product};
use kernels::*;

use self::{correlation::Correlation, filter_gradient::FilterGradient};
use crate::{
    Queued, Result,
    pointwise::Chain,
    supported,
    tensor::{RANK, Tensor},
    unfolded::{BATCH, COLUMNS, Digit, ROWS, Unfolded},
    workspace_for,
};

// All tensors here have the same six dimensions.

/// An image of the batch, or in a filter a channel of the output within its group.
const OUTER: usize = 0;
const GROUP: usize = 1;
const CHANNEL: usize = 2;
/// Depth, height and width.
const SPACE: [usize; 3] = [3, 4, 5];

/// The dimensions that count the pixels of a batch, and those that count the terms of one sum.
const PIXELS: [usize; 4] = [5, 4, 3, OUTER];
const TERMS: [usize; 4] = [CHANNEL, 5, 4, 3];

/// Along one dimension, the output at `o` takes its tap `t` from the input at `first + o * stride + t * step`.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub first: i64,
    pub stride: i64,
    pub step: i64,
}

impl Window {
    pub const PLAIN: Self = Self { first: 0, stride: 1, step: 1 };
}

/// Which of the three tensors to compute, from the other two or their gradients.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pass {
    Forward,
    InputGradient,
    FilterGradient,
}

/// The tensors have cuDNN's dimensions, of which one to three are spatial.
#[derive(Debug, Clone)]
pub struct Convolution {
    pub pass: Pass,
    pub x: Tensor,
    pub w: Tensor,
    pub y: Tensor,
    /// Those after the last spatial dimension are plain.
    pub windows: [Window; 3],
}

impl Convolution {
    pub fn checked(self) -> Result<Self> {
        supported(
            !Correlation::has_too_many_phases(&self),
            "the gradient of a convolution's input with so large a stride",
        )?;
        Ok(self)
    }

    pub fn result(&self) -> Tensor {
        match self.pass {
            Pass::Forward => self.y,
            Pass::InputGradient => self.x,
            Pass::FilterGradient => self.w,
        }
    }

    pub fn workspace(&self, gpu: &Gpu) -> u64 {
        match self.pass {
            Pass::FilterGradient => FilterGradient::new(self).workspace(gpu),
            _ => Correlation::new(self).workspace(gpu),
        }
    }

    /// The chain leads to [`Self::result`].
    pub fn run(&self, queue: &Queue, chain: &Chain) -> Queued {
        match self.pass {
            Pass::FilterGradient => {
                FilterGradient::new(self).run(queue, &chain.map(|it| self.filter(it)))
            }
            _ => Correlation::new(self).run(queue, &chain.map(|it| self.images(it))),
        }
    }

    fn groups(&self) -> i64 {
        self.x.sizes[1] / self.w.sizes[1]
    }

    fn images(&self, tensor: Tensor) -> Tensor {
        Tensor { rank: 5, ..tensor }.split(1, self.groups())
    }

    fn filter(&self, tensor: Tensor) -> Tensor {
        Tensor { rank: 5, ..tensor }.split(0, self.groups()).permuted(&[1, 0, 2, 3, 4, 5])
    }
}

/// The images as a matrix for each group. It has a row for each pixel of `y`, which `pixels` counts, and a column for
/// each term of the filter `w`.
fn patches(
    x: &Tensor,
    w: &Tensor,
    y: &Tensor,
    windows: [Window; 3],
    pixels: [usize; 4],
) -> Unfolded {
    windowed(x, windows, [y.digits(&pixels), w.digits(&TERMS), x.digits(&[GROUP])])
}

/// Unfolds the input, where the rows count pixels of the output and the columns count taps.
fn windowed(x: &Tensor, windows: [Window; 3], mut axes: [Vec<Digit>; 3]) -> Unfolded {
    let mut first = [0; RANK];
    for (dimension, window) in SPACE.into_iter().zip(windows) {
        first[dimension] = window.first;
        for (digits, step) in axes.iter_mut().zip([window.stride, window.step]) {
            digits.iter_mut().filter(|it| it.dimension == dimension).for_each(|it| it.step = step);
        }
    }
    Unfolded::new(x, axes, first)
}

/// Leaves out the pixels that a filter with one tap skips, so that a copy of the input does not move them.
fn without_skipped(
    mut x: Tensor,
    w: &Tensor,
    y: &Tensor,
    mut windows: [Window; 3],
) -> (Tensor, [Window; 3]) {
    for (dimension, window) in SPACE.into_iter().zip(&mut windows) {
        let count = y.sizes[dimension];
        if w.sizes[dimension] == 1
            && window.first == 0
            && (count - 1) * window.stride < x.sizes[dimension]
        {
            (x, *window) = (x.slice(dimension, 0, window.stride, count), Window::PLAIN);
        }
    }
    (x, windows)
}

/// Whether a group has so few channels that a tile of the product would be nearly empty.
fn is_depthwise(w: &Tensor) -> bool {
    let channels = [w.sizes[OUTER], w.sizes[CHANNEL]];
    channels.contains(&1) && channels[0] * channels[1] <= 4
}

fn product(a: &Unfolded, b: &Unfolded) -> Product {
    let sizes = [a.extent(ROWS), b.extent(ROWS), a.extent(COLUMNS)];
    Product::new(sizes, Scalar::real(a.ty.widened(), 1.0)).batched(a.extent(BATCH))
}

/// What [`product`] needs to split its sums as it likes.
fn product_workspace(gpu: &Gpu, a: &Unfolded, b: &Unfolded) -> u64 {
    let product = product(a, b);
    workspace_for(product.workspace(product.splits(gpu, a, u64::MAX)))
}
