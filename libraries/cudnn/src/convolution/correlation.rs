//! The forward pass, and the gradient of the input.
//!
//! That gradient is a forward pass from the output's gradient, with the filter's two kinds of channel exchanged. If
//! the convolution has a stride, each pixel meets only some taps. The pixels that meet the same ones are a phase,
//! and get a product of their own, so none multiplies by zeros.

use kernels::*;

use super::{channels_last::Operand, *};

/// Each phase costs the host some memory, and a launch. This many allow a stride of 256 x 256.
const MOST_PHASES: i64 = 1 << 16;

/// Every `step`-th index along a dimension.
#[derive(Clone, Copy)]
struct Slice {
    first: i64,
    step: i64,
    count: i64,
}

/// Along each spatial dimension: some pixels of the output, their taps, and where those are in the input.
#[derive(Clone, Copy)]
struct Phase([(Slice, Slice, Window); 3]);

impl Phase {
    fn output(self, tensor: Tensor) -> Tensor {
        sliced(tensor, self.0.map(|it| it.0))
    }

    fn filter(self, tensor: Tensor) -> Tensor {
        sliced(tensor, self.0.map(|it| it.1))
    }

    fn is_empty(&self) -> bool {
        self.0.iter().any(|it| it.1.count == 0)
    }
}

fn sliced(tensor: Tensor, slices: [Slice; 3]) -> Tensor {
    SPACE
        .into_iter()
        .zip(slices)
        .fold(tensor, |tensor, (at, it)| tensor.slice(at, it.first, it.step, it.count))
}

/// The phases along a dimension in which the input has `size` pixels.
fn phases_along(window: Window, size: i64, taps: i64) -> Vec<(Slice, Slice, Window)> {
    let Window { first, stride, step } = window;
    let period = (1..taps).find(|it| it * step % stride == 0).unwrap_or(taps);
    let mut first_taps = vec![taps; stride.min(size) as usize];
    for tap in 0..period {
        if let Some(it) = first_taps.get_mut((first + tap * step).rem_euclid(stride) as usize) {
            *it = tap;
        }
    }
    let phase = |(pixel, tap): (i64, i64)| {
        (
            Slice { first: pixel, step: stride, count: blocks_for(size - pixel, stride) },
            Slice { first: tap, step: period, count: blocks_for(taps - tap, period) },
            Window {
                first: (pixel - first - tap * step) / stride,
                stride: 1,
                step: -period * step / stride,
            },
        )
    };
    (0..).zip(first_taps).map(phase).collect()
}

pub struct Correlation {
    input: Operand,
    filter: Operand,
    output: Tensor,
    phases: Vec<Phase>,
}

impl Correlation {
    pub fn has_too_many_phases(problem: &Convolution) -> bool {
        let x = problem.images(problem.x);
        let counts = [0, 1, 2].map(|it| problem.windows[it].stride.min(x.sizes[SPACE[it]]));
        problem.pass == Pass::InputGradient
            && counts.into_iter().fold(1, i64::saturating_mul) > MOST_PHASES
    }

    pub fn new(problem: &Convolution) -> Self {
        let (x, w, y) =
            (problem.images(problem.x), problem.filter(problem.w), problem.images(problem.y));
        if problem.pass == Pass::Forward {
            let (x, windows) = without_skipped(x, &w, &y, problem.windows);
            let all = |count| Slice { first: 0, step: 1, count };
            let phase = Phase(
                [0, 1, 2].map(|it| (all(y.sizes[SPACE[it]]), all(w.sizes[SPACE[it]]), windows[it])),
            );
            return Self::with_layouts(x, w, y, vec![phase]);
        }
        let [depths, heights, widths] = [0, 1, 2]
            .map(|it| phases_along(problem.windows[it], x.sizes[SPACE[it]], w.sizes[SPACE[it]]));
        let mut phases = Vec::new();
        for (&depth, &height) in
            depths.iter().flat_map(|depth| heights.iter().map(move |it| (depth, it)))
        {
            phases.extend(widths.iter().map(|&width| Phase([depth, height, width])));
        }
        Self::with_layouts(y, w.permuted(&[CHANNEL, GROUP, OUTER, 3, 4, 5]), x, phases)
    }

    /// Decides which operands to copy.
    fn with_layouts(input: Tensor, filter: Tensor, output: Tensor, phases: Vec<Phase>) -> Self {
        let mut this =
            Self { input: Operand::new(input), filter: Operand::new(filter), output, phases };
        if !is_depthwise(&filter) {
            let is_wide = |this: &Self, side: usize| {
                this.with_taps()
                    .all(|phase| channels_last::has_wide_loads(&this.factors(phase)[side]))
            };
            if !is_wide(&this, 1) {
                this.input.plan_copy(channels_last::padded(&input));
            }
            let channels = this.input.tensor.sizes[CHANNEL];
            if channels != filter.sizes[CHANNEL] || !is_wide(&this, 0) {
                this.filter.plan_copy(channels);
            }
        }
        this
    }

    fn with_taps(&self) -> impl Iterator<Item = Phase> {
        self.phases.iter().copied().filter(|it| !it.is_empty())
    }

    /// The filter, with a row for each channel of the output, and the patches.
    fn factors(&self, phase: Phase) -> [Unfolded; 2] {
        let (filter, windows) = (phase.filter(self.filter.tensor), phase.0.map(|it| it.2));
        let patches =
            patches(&self.input.tensor, &filter, &phase.output(self.output), windows, PIXELS);
        [filter.unfold([&[OUTER], &TERMS, &[GROUP]]), patches]
    }

    /// The product stores runs of rows, so its rows are what is contiguous in the output.
    fn has_channels_as_rows(&self) -> bool {
        self.output.strides[CHANNEL] == 1 && self.output.sizes[CHANNEL] > 1
    }

    fn ordered_factors(&self, phase: Phase) -> [Unfolded; 2] {
        let [filter, patches] = self.factors(phase);
        if self.has_channels_as_rows() { [filter, patches] } else { [patches, filter] }
    }

    pub fn workspace(&self, gpu: &Gpu) -> u64 {
        if is_depthwise(&self.filter.source) {
            return 0;
        }
        let products = self
            .with_taps()
            .map(|it| self.ordered_factors(it))
            .map(|[a, b]| product_workspace(gpu, &a, &b));
        self.input.workspace() + self.filter.workspace() + products.max().unwrap_or(0)
    }

    pub fn run(mut self, queue: &Queue, chain: &Chain) -> Queued {
        let _copies = [self.input.copy(queue)?, self.filter.copy(queue)?];
        // One pass over all pixels is faster than a pass for each phase that has no taps.
        let mut empty = self.phases.iter().filter(|it| it.is_empty());
        if chain.reads_memory() {
            empty.try_for_each(|phase| chain.map(|it| phase.output(it)).apply(queue, None))?;
        } else if empty.next().is_some() {
            chain.apply(queue, None)?;
        }
        let by_channel = |it: &Tensor| it.unfold([&[CHANNEL], &PIXELS, &[GROUP]]);
        for phase in self.with_taps() {
            let chain = chain.map(|it| phase.output(it));
            if is_depthwise(&self.filter.source) {
                depthwise::run(queue, self.factors(phase), &chain.unfolded(by_channel))?;
                continue;
            }
            let [a, b] = self.ordered_factors(phase);
            let unfold = |it: &Tensor| {
                if self.has_channels_as_rows() { by_channel(it) } else { by_channel(it).t() }
            };
            product(&a, &b).run(queue, &a, &b, &chain.unfolded(unfold))?;
        }
        Ok(())
    }
}
