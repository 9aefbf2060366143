//! The convolution's descriptor and its entry points.

use math_types::*;

use super::{
    descriptor::{Described, Descriptor},
    handle::{Device, Handle, queue, queue_with},
    pointwise::Activation,
    tensors::*,
};
use crate::{
    Error, In, Number, Out, Result,
    convolution::{Convolution, Pass, Window},
    pointwise::{Binary, Chain, Unary},
    sums, supported,
    tensor::Tensor,
    valid,
};

type Mode = cudnnConvolutionMode_t;

/// The filter's way across the images. Each list has a number for each spatial dimension.
#[derive(Clone)]
pub struct Geometry {
    /// Before and after the image.
    pub padding: [Vec<i64>; 2],
    pub strides: Vec<i64>,
    pub dilations: Vec<i64>,
    pub mode: Mode,
    pub sums: Data,
}

impl Geometry {
    pub fn checked(self) -> Result<Self> {
        let rank = self.strides.len();
        let lists = [
            (&self.padding[0], 0),
            (&self.padding[1], 0),
            (&self.strides, 1),
            (&self.dilations, 1),
        ];
        let is_valid = |(list, least): (&Vec<i64>, i64)| {
            list.len() == rank && list.iter().all(|it| (least..1 << 31).contains(it))
        };
        valid(
            rank > 0 && lists.into_iter().all(is_valid),
            "a padding, a stride or a dilation out of range",
        )?;
        valid(self.mode.0 <= CUDNN_CROSS_CORRELATION.0, "an unknown mode of convolution")
            .map(|()| self)
    }

    fn output_sizes(&self, x: &Tensor, w: &Tensor) -> Result<Vec<i64>> {
        valid(
            [x.rank, w.rank] == [self.strides.len() + 2; 2],
            "a convolution whose operands differ in their dimensions",
        )?;
        let mut sizes = vec![x.sizes[0], w.sizes[0]];
        for (at, stride) in self.strides.iter().enumerate() {
            let reach = (w.sizes[at + 2] - 1).saturating_mul(self.dilations[at]);
            let free = x.sizes[at + 2] + self.padding[0][at] + self.padding[1][at] - 1 - reach;
            valid(free >= 0, "a filter that is larger than the padded image")?;
            sizes.push(free / stride + 1);
        }
        Ok(sizes)
    }

    pub fn check_sizes(&self, [x, w, y]: &[Tensor; 3]) -> Result {
        valid(
            self.output_sizes(x, w)? == y.shape(),
            "an output whose sizes are not the convolution's",
        )?;
        let groups = x.sizes[1] / w.sizes[1];
        valid(
            groups * w.sizes[1] == x.sizes[1] && w.sizes[0] % groups == 0,
            "channels that do not divide into the filter's groups",
        )
    }

    pub fn convolution(&self, pass: Pass, tensors: [Tensor; 3]) -> Result<Convolution> {
        self.check_sizes(&tensors)?;
        supported(self.strides.len() <= 3, "a convolution in more than three dimensions")?;
        let ([x, w, y], mut windows) = (tensors, [Window::PLAIN; 3]);
        for (at, (window, &stride)) in windows.iter_mut().zip(&self.strides).enumerate() {
            let (first, step) = (-self.padding[0][at], self.dilations[at]);
            *window = match self.mode {
                CUDNN_CROSS_CORRELATION => Window { first, stride, step },
                _ => Window { first: first + (w.sizes[at + 2] - 1) * step, stride, step: -step },
            };
        }
        let [a, b, result] = match pass {
            Pass::Forward => [x, w, y],
            Pass::InputGradient => [w, y, x],
            Pass::FilterGradient => [x, y, w],
        };
        let is_served = a.ty == b.ty
            && [result.ty, element(self.sums)?].map(|it| it.widened()) == [a.ty.widened(); 2];
        supported(is_served, "a convolution with that mixture of types")?;
        Convolution { pass, x, w, y, windows }.checked()
    }
}

/// A convolution's descriptor. A program may set its three parts in any order.
#[derive(Clone)]
pub struct Settings {
    geometry: Option<Geometry>,
    groups: i32,
    pub math: cudnnMathType_t,
}

descriptor!(Settings, 6, cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);

pub type Convolving = Described<Settings>;

impl Settings {
    pub fn of(handle: Convolving) -> Result<Self> {
        let own = Self::table().get(handle)?.lock().clone();
        Ok(own.unwrap_or(Self { geometry: None, groups: 1, math: CUDNN_DEFAULT_MATH }))
    }
}

fn geometry(handle: Convolving) -> Result<Geometry> {
    Settings::of(handle)?
        .geometry
        .ok_or_else(|| Error::invalid("a convolution that has not been set"))
}

fn set_geometry(
    handle: Convolving,
    [padding, strides, dilations]: [&[i32]; 3],
    mode: Mode,
    sums: Data,
) -> Result {
    let padding = [longs(padding), longs(padding)];
    let geometry =
        Geometry { padding, strides: longs(strides), dilations: longs(dilations), mode, sums }
            .checked()?;
    Settings { geometry: Some(geometry), ..Settings::of(handle)? }.put(handle)
}

/// The pass of one call, and its descriptors: those of the convolution, of `x`, of `w` and of `y`.
#[derive(Clone, Copy)]
pub struct Problem(pub Pass, pub Convolving, pub Shape, pub Described<Filter>, pub Shape);

impl Problem {
    pub fn checked(self) -> Result<Convolution> {
        let Self(pass, settings, x, w, y) = self;
        let (x, w, y) = (Tensor::get(x)?, Filter::get(w)?.0, Tensor::get(y)?);
        valid(
            x.sizes[1] == w.sizes[1] * i64::from(Settings::of(settings)?.groups),
            "a filter whose channels are not those of a group",
        )?;
        geometry(settings)?.convolution(pass, [x, w, y])
    }

    /// With the addresses of `x`, `w` and `y`.
    pub fn at(self, addresses: [Device; 3]) -> Result<Convolution> {
        let it = self.checked()?;
        Ok(Convolution {
            x: placed(it.x, addresses[0])?,
            w: placed(it.w, addresses[1])?,
            y: placed(it.y, addresses[2])?,
            ..it
        })
    }

    /// All algorithms lead to the same kernels.
    pub fn check_algorithm(self, algorithm: u32) -> Result {
        valid(algorithm < self.algorithms(), "an unknown algorithm")
    }

    fn algorithms(self) -> u32 {
        match self.0 {
            Pass::Forward => CUDNN_CONVOLUTION_FWD_ALGO_COUNT.0,
            Pass::InputGradient => CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT.0,
            Pass::FilterGradient => CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT.0,
        }
    }

    fn run(
        self,
        queue: kernels::Queue,
        algorithm: u32,
        addresses: [Device; 3],
        [alpha, beta]: [Number; 2],
    ) -> Result {
        let convolution = self.check_algorithm(algorithm).and(self.at(addresses))?;
        let result = convolution.result();
        Ok(convolution.run(&queue, &Chain::to(result).blended(blend(alpha, beta, &result)?))?)
    }
}

serve! {
    fn cudnnSetConvolution2dDescriptor(
        settings: Convolving, pad_h: i32, pad_w: i32, u: i32, v: i32, dilation_h: i32,
        dilation_w: i32, mode: Mode, sums: Data,
    ) {
        set_geometry(settings, [&[pad_h, pad_w], &[u, v], &[dilation_h, dilation_w]], mode, sums)
    }

    fn cudnnSetConvolutionNdDescriptor(
        settings: Convolving, rank: i32, padding: In<i32>[rank], strides: In<i32>[rank],
        dilations: In<i32>[rank], mode: Mode, sums: Data,
    ) {
        set_geometry(settings, [padding.get()?, strides.get()?, dilations.get()?], mode, sums)
    }

    fn cudnnGetConvolution2dDescriptor(
        settings: Convolving, pad_h: Out<i32>, pad_w: Out<i32>, u: Out<i32>, v: Out<i32>,
        dilation_h: Out<i32>, dilation_w: Out<i32>, mode: Out<Mode>, sums: Out<Data>,
    ) {
        let own = geometry(settings)?;
        valid(own.strides.len() == 2, "a convolution that does not have two dimensions")?;
        set_each(
            &[pad_h, pad_w, u, v, dilation_h, dilation_w],
            &[&own.padding[0][..], &own.strides, &own.dilations].concat(),
        )?;
        mode.set(own.mode).and(sums.set(own.sums))
    }

    fn cudnnGetConvolutionNdDescriptor(
        settings: Convolving, room: i32, rank: Out<i32>, padding: Out<i32>[room],
        strides: Out<i32>[room], dilations: Out<i32>[room], mode: Out<Mode>, sums: Out<Data>,
    ) {
        let own = geometry(settings)?;
        padding.fill(ints(&own.padding[0])?);
        strides.fill(ints(&own.strides)?);
        dilations.fill(ints(&own.dilations)?);
        rank.set(own.strides.len() as i32).and(mode.set(own.mode)).and(sums.set(own.sums))
    }

    fn cudnnSetConvolutionGroupCount(settings: Convolving, groups: i32) {
        valid(groups > 0, "a count of groups that is not positive")?;
        Settings { groups, ..Settings::of(settings)? }.put(settings)
    }

    fn cudnnGetConvolutionGroupCount(settings: Convolving, groups: Out<i32>) {
        groups.set(Settings::of(settings)?.groups)
    }

    fn cudnnSetConvolutionMathType(settings: Convolving, math: cudnnMathType_t) {
        valid(math.0 <= CUDNN_FMA_MATH.0, "an unknown math type")?;
        Settings { math, ..Settings::of(settings)? }.put(settings)
    }

    fn cudnnGetConvolutionMathType(settings: Convolving, math: Out<cudnnMathType_t>) {
        math.set(Settings::of(settings)?.math)
    }

    fn cudnnGetConvolution2dForwardOutputDim(
        settings: Convolving, x: Shape, filter: Described<Filter>, n: Out<i32>, c: Out<i32>,
        h: Out<i32>, w: Out<i32>,
    ) {
        let sizes = geometry(settings)?.output_sizes(&Tensor::get(x)?, &Filter::get(filter)?.0)?;
        valid(sizes.len() == 4, "a convolution that does not have two dimensions")?;
        set_each(&[n, c, h, w], &sizes)
    }

    fn cudnnGetConvolutionNdForwardOutputDim(
        settings: Convolving, x: Shape, w: Described<Filter>, rank: i32, sizes: Out<i32>[rank],
    ) {
        let own = geometry(settings)?.output_sizes(&Tensor::get(x)?, &Filter::get(w)?.0)?;
        valid(sizes.capacity() == own.len(), "a count of dimensions that is not the convolution's")
            .and_then(|()| ints(&own))
            .map(|own| sizes.fill(own))
    }

    fn cudnnConvolutionForward(
        handle: Handle, alpha: Number, x_shape: Shape, x: Device, filter: Described<Filter>,
        w: Device, settings: Convolving, algorithm: u32, workspace: Device, bytes: u64,
        beta: Number, y_shape: Shape, y: Device,
    ) {
        let problem = Problem(Pass::Forward, settings, x_shape, filter, y_shape);
        problem.run(queue_with(handle, workspace, bytes)?, algorithm, [x, w, y], [alpha, beta])
    }

    fn cudnnConvolutionBackwardData(
        handle: Handle, alpha: Number, filter: Described<Filter>, w: Device, dy_shape: Shape,
        dy: Device, settings: Convolving, algorithm: u32, workspace: Device, bytes: u64,
        beta: Number, dx_shape: Shape, dx: Device,
    ) {
        let problem = Problem(Pass::InputGradient, settings, dx_shape, filter, dy_shape);
        problem.run(queue_with(handle, workspace, bytes)?, algorithm, [dx, w, dy], [alpha, beta])
    }

    fn cudnnConvolutionBackwardFilter(
        handle: Handle, alpha: Number, x_shape: Shape, x: Device, dy_shape: Shape, dy: Device,
        settings: Convolving, algorithm: u32, workspace: Device, bytes: u64, beta: Number,
        filter: Described<Filter>, dw: Device,
    ) {
        let problem = Problem(Pass::FilterGradient, settings, x_shape, filter, dy_shape);
        problem.run(queue_with(handle, workspace, bytes)?, algorithm, [x, dw, dy], [alpha, beta])
    }

    fn cudnnConvolutionBiasActivationForward(
        handle: Handle, alpha1: Number, x_shape: Shape, x: Device, filter: Described<Filter>,
        w: Device, settings: Convolving, algorithm: u32, workspace: Device, bytes: u64,
        alpha2: Number, z_shape: Shape, z: Device, bias_shape: Shape, bias: Device,
        activation: Described<Activation>, y_shape: Shape, y: Device,
    ) {
        let problem = Problem(Pass::Forward, settings, x_shape, filter, y_shape);
        let convolution = problem.check_algorithm(algorithm).and(problem.at([x, w, y]))?;
        let (y, alpha2) = (convolution.y, factor(alpha2, &convolution.y)?);
        let z = if alpha2 == 0.0 { y } else { operand_like(&y, z_shape, z)? };
        let sum = Chain::to(y).then(Unary::Scale, factor(alpha1, &y)?).with(Binary::Add, z, alpha2);
        let sum = sum.with(Binary::Add, repeated(operand(bias_shape, bias)?, &y)?, 1.0);
        let queue = queue_with(handle, workspace, bytes)?;
        Ok(convolution.run(&queue, &Activation::get(activation)?.after(sum))?)
    }

    fn cudnnConvolutionBackwardBias(
        handle: Handle, alpha: Number, dy_shape: Shape, dy: Device, beta: Number, db_shape: Shape,
        db: Device,
    ) {
        let (dy, db) = (operand(dy_shape, dy)?, operand(db_shape, db)?);
        valid(
            (db.count(), db.sizes[1], db.ty) == (dy.sizes[1], dy.sizes[1], dy.ty),
            "a bias that is not one number for each channel",
        )?;
        let others = Vec::from_iter(dy.order().into_iter().filter(|&it| it != 1));
        let chain = Chain::to(db).blended(blend(alpha, beta, &db)?);
        Ok(sums::of_products(&queue(handle)?, &[dy.unfold([&[1], &others, &[]])], &chain, &[1])?)
    }
}
