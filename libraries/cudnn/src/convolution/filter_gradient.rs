//! The gradient of the filter: the product of the patches and the output's gradient, summed over the pixels.

use kernels::*;

use super::{channels_last::Operand, *};
use crate::{sums, unfolded::power_of_two_in};

/// How the rows of a depthwise gradient count the filter's elements.
const WEIGHTS: [usize; 6] = [GROUP, OUTER, CHANNEL, 5, 4, 3];

pub struct FilterGradient {
    x: Operand,
    dy: Operand,
    w: Tensor,
    windows: [Window; 3],
    pixels: [usize; 4],
}

impl FilterGradient {
    pub fn new(problem: &Convolution) -> Self {
        let (x, w, dy) =
            (problem.images(problem.x), problem.filter(problem.w), problem.images(problem.y));
        let (x, windows) = without_skipped(x, &w, &dy, problem.windows);
        let mut this =
            Self { x: Operand::new(x), dy: Operand::new(dy), w, windows, pixels: PIXELS };
        if is_depthwise(&w) {
            return this;
        }
        let [patches, gradient] = this.factors();
        if !channels_last::has_wide_loads(&patches) {
            this.x.plan_copy(channels_last::padded(&x));
        }
        if !channels_last::has_wide_loads(&gradient) {
            this.dy.plan_copy(dy.sizes[CHANNEL]);
        }
        // A thread loads from several pixels in a row. It finds them at little cost if they differ only in the
        // image, and the order of a sum's terms is free.
        let [patches, gradient] = this.factors();
        let is_along_pixels = patches.is_adjacent(COLUMNS) || gradient.is_adjacent(COLUMNS);
        if !is_along_pixels && power_of_two_in(x.sizes[OUTER]) > patches.span(COLUMNS) {
            this.pixels.rotate_right(1);
        }
        this
    }

    /// The filter with as many channels as the copy of `x` has.
    fn padded_filter(&self) -> Tensor {
        self.w.slice(CHANNEL, 0, 1, self.x.tensor.sizes[CHANNEL])
    }

    fn factors(&self) -> [Unfolded; 2] {
        let (x, dy) = (&self.x.tensor, &self.dy.tensor);
        [
            patches(x, &self.padded_filter(), dy, self.windows, self.pixels).t(),
            dy.unfold([&[CHANNEL], &self.pixels, &[GROUP]]),
        ]
    }

    /// The gradient and the input, each with a row for every weight.
    fn depthwise_factors(&self) -> [Unfolded; 2] {
        let (x, dy, weights) = (&self.x.tensor, &self.dy.tensor, self.w.digits(&WEIGHTS));
        let of_dy = |it: &Digit| match it.dimension {
            GROUP => *it,
            OUTER => Digit { dimension: CHANNEL, ..*it },
            _ => Digit { step: 0, ..*it },
        };
        let of_x = |it: &Digit| Digit { step: (it.dimension != OUTER).into(), ..*it };
        [
            Unfolded::new(
                dy,
                [weights.iter().map(of_dy).collect(), dy.digits(&PIXELS), Vec::new()],
                [0; RANK],
            ),
            windowed(
                x,
                self.windows,
                [dy.digits(&PIXELS), weights.iter().map(of_x).collect(), Vec::new()],
            )
            .t(),
        ]
    }

    pub fn workspace(&self, gpu: &Gpu) -> u64 {
        if is_depthwise(&self.w) {
            return workspace_for(sums::workspace(gpu, &self.depthwise_factors()[0], 1));
        }
        let [a, b] = self.factors();
        self.x.workspace() + self.dy.workspace() + product_workspace(gpu, &a, &b)
    }

    pub fn run(mut self, queue: &Queue, chain: &Chain) -> Queued {
        if is_depthwise(&self.w) {
            return sums::of_products(queue, &self.depthwise_factors(), chain, &WEIGHTS);
        }
        let _copies = [self.x.copy(queue)?, self.dy.copy(queue)?];
        let ([a, b], padded) = (self.factors(), self.padded_filter());
        let unfold = |it: &Tensor| {
            Unfolded::new(
                it,
                [&TERMS[..], &[OUTER], &[GROUP]].map(|it| padded.digits(it)),
                [0; RANK],
            )
        };
        product(&a, &b).run(queue, &a, &b, &chain.unfolded(unfold))
    }
}
