//! Batch normalisation. Each pass in training is a reduction for every channel, and then a chain of pointwise steps.

use blas::product::Input;
use kernels::*;

use crate::{
    Queued,
    pointwise::{Binary, Chain},
    sums::{self, Reduction},
    tensor::{Blend, PassedBlend, Tensor},
    unfolded::{Cursor, Run, Unfolded},
    workspace_for,
};

#[derive(Clone, Copy)]
pub struct BatchNorm {
    pub x: Tensor,
    /// The factors. The bias and all statistics are arrays like them, which have no gaps.
    pub scale: Tensor,
    pub epsilon: f64,
}

/// The running mean and variance.
#[derive(Clone, Copy, Default)]
pub struct Running {
    /// Their addresses, which may be null.
    pub arrays: [u64; 2],
    /// The weight of this batch in their new values.
    pub weight: f64,
}

impl BatchNorm {
    pub fn workspace(&self, gpu: &Gpu) -> u64 {
        workspace_for(sums::workspace(gpu, &self.by_channel(&self.x), Moments::NUMBERS))
            + 2 * workspace_for(2 * self.scale.bytes())
    }

    /// Adds the steps that normalise `x` to a chain, given the arrays of the bias, the mean and the variance.
    pub fn inference(&self, chain: Chain, [bias, mean, variance]: [u64; 3]) -> Chain {
        let centred = chain.with(Binary::Add, self.scale.at(mean), -1.0);
        self.affine(centred.with(Binary::OverRoot, self.scale.at(variance), self.epsilon), bias)
    }

    /// `saved` are the arrays for the mean and the inverse of the deviation, which may be null. `rest` adds the
    /// last steps to the chain that normalises.
    pub fn train(
        &self,
        queue: &Queue,
        bias: u64,
        running: Running,
        saved: [u64; 2],
        y: Tensor,
        rest: impl FnOnce(Chain) -> Chain,
    ) -> Queued {
        let scratch =
            saved.contains(&0).then(|| queue.scratch(2 * self.scale.bytes())).transpose()?;
        let saved = scratch.as_ref().map_or(saved, |it| self.pair(it));
        self.measure(queue, running, saved)?;
        let [mean, inverse] = saved.map(|it| self.scale.at(it));
        let normal = Chain::to(y).with(Binary::Add, mean, -1.0).with(Binary::Mul, inverse, 1.0);
        rest(self.affine(normal, bias)).apply(queue, Some(self.x))
    }

    /// `results` are the arrays for the gradients of the factors and of the bias.
    pub fn backward(
        &self,
        queue: &Queue,
        dy: Tensor,
        saved: [u64; 2],
        dx: (Tensor, Blend),
        results: ([u64; 2], Blend),
    ) -> Queued {
        let scratch =
            saved.contains(&0).then(|| queue.scratch(2 * self.scale.bytes())).transpose()?;
        let saved = scratch.as_ref().map_or(saved, |it| self.pair(it));
        if scratch.is_some() {
            self.measure(queue, Running::default(), saved)?;
        }
        let (line, ty) = (queue.scratch(2 * self.scale.bytes())?, self.scale.ty);
        let [mean, inverse] = saved.map(|it| self.scale.at(it));
        sums::reduce(queue, &self.by_channel(&self.x), |pass| Slopes {
            operands: [self.x, dy, mean.broadcast(&self.x)]
                .map(|it| self.by_channel(&it).pass(pass)),
            inverse: pass.pointer(inverse.address, ty),
            share: pass.float(ty, 1.0 / self.samples()),
            results: results.0.map(|it| pass.pointer(it, ty)),
            blend: results.1.pass(pass, ty),
            line: self.pair(&line).map(|it| pass.pointer(it, ty)),
        })?;
        // The gradient is `dy` less its least-squares fit by a line in `x`, times `scale` over the deviation.
        let [slope, level] = self.pair(&line).map(|it| self.scale.at(it));
        let fit = Chain::to(dx.0).with(Binary::Add, mean, -1.0).with(Binary::Mul, slope, -1.0);
        let residual = fit.with(Binary::Add, level, -1.0).with(Binary::Add, dy, 1.0);
        residual
            .with(Binary::Mul, inverse, 1.0)
            .with(Binary::Mul, self.scale, 1.0)
            .blended(dx.1)
            .apply(queue, Some(self.x))
    }

    fn measure(&self, queue: &Queue, running: Running, saved: [u64; 2]) -> Queued {
        let (x, ty, samples) = (self.by_channel(&self.x), self.scale.ty, self.samples());
        sums::reduce(queue, &x, |pass| Moments {
            x: x.pass(pass),
            divisors: [samples, (samples - 1.0).max(1.0)].map(|it| pass.float(ty, it)),
            epsilon: pass.float(ty, self.epsilon),
            saved: saved.map(|it| pass.pointer(it, ty)),
            running: running.arrays.map(|it| pass.pointer(it, ty)),
            blend: Blend { alpha: running.weight, beta: 1.0 - running.weight }.pass(pass, ty),
        })
    }

    fn affine(&self, chain: Chain, bias: u64) -> Chain {
        chain.with(Binary::Mul, self.scale, 1.0).with(Binary::Add, self.scale.at(bias), 1.0)
    }

    fn samples(&self) -> f64 {
        (self.x.count() / self.scale.count()) as f64
    }

    fn pair(&self, scratch: &Scratch) -> [u64; 2] {
        [scratch.address(), scratch.address() + self.scale.bytes()]
    }

    /// A tensor like `x`, with a row for each of the factors.
    fn by_channel(&self, tensor: &Tensor) -> Unfolded {
        let [mut kept, mut summed] = [self.scale.order(), self.x.order()];
        kept.retain(|&it| self.scale.sizes[it] > 1);
        summed.retain(|it| !kept.contains(it));
        tensor.unfold([&kept, &summed, &[]])
    }
}

/// The count, the mean and the squared deviations. They merge by Chan's formula, so a large mean costs no accuracy.
#[derive(Hash)]
struct Moments {
    x: Cursor,
    /// What the squares are divided by: for the batch's own variance, and for the unbiased estimate.
    divisors: [Value; 2],
    epsilon: Value,
    saved: [Pointer; 2],
    running: [Pointer; 2],
    blend: PassedBlend,
}

impl Reduction for Moments {
    const NAME: &str = "moments";
    const NUMBERS: u32 = 3;

    fn terms(&self, run: Run) -> Vec<Vec<Value>> {
        self.x.get(run).into_iter().map(|x| vec![x.ty().value(1), x, x.ty().zero()]).collect()
    }

    fn merge(a: &[Value], b: &[Value]) -> Vec<Value> {
        let (count, distance) = (a[0] + b[0], b[1] - a[1]);
        let shift = distance * (b[0] / count.max(1));
        vec![count, a[1] + shift, (shift * a[0]).mul_add(distance, a[2] + b[2])]
    }

    fn finish(&self, row: Value, total: &[Value]) {
        let (mean, [own, unbiased]) = (total[1], self.divisors.map(|it| total[2] / it));
        self.saved[0].set(row, mean);
        self.saved[1].set(row, mean.ty().value(1) / (own + self.epsilon).sqrt());
        for (array, value) in self.running.into_iter().zip([mean, unbiased]) {
            when(!array.is_null(), || self.blend.store(array + row, value));
        }
    }
}

/// The sums of `dy * (x - mean)` and of `dy`.
#[derive(Hash)]
struct Slopes {
    operands: [Cursor; 3],
    inverse: Pointer,
    share: Value,
    results: [Pointer; 2],
    blend: PassedBlend,
    line: [Pointer; 2],
}

impl Reduction for Slopes {
    const NAME: &str = "slopes";
    const NUMBERS: u32 = 2;

    fn terms(&self, run: Run) -> Vec<Vec<Value>> {
        let [x, dy, mean] = self.operands.each_ref().map(|it| it.get(run));
        (0..x.len()).map(|at| vec![dy[at] * (x[at] - mean[at]), dy[at]]).collect()
    }

    fn finish(&self, row: Value, total: &[Value]) {
        let inverse = self.inverse.at(row);
        let of_scale = total[0] * inverse;
        self.blend.store(self.results[0] + row, of_scale);
        self.blend.store(self.results[1] + row, total[1]);
        self.line[0].set(row, of_scale * inverse * self.share);
        self.line[1].set(row, total[1] * self.share);
    }
}
