//! The launch configuration and inputs of each benchmark kernel, and the result that it must
//! produce, computed on the host.

use std::{array, iter::repeat_with};

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

/// Scales every problem. A card needs much more work than the emulator for its time to be
/// measurable.
const SIDE: usize = if cfg!(driver = "emulator") { 256 } else { 2048 };
const COUNT: usize = 4 * SIDE * SIDE;
const THREADS: usize = 256;
/// The length of a row in the kernels that give each row to one warp.
const WIDTH: usize = 1024;

type Check = Box<dyn Fn(&[u8]) -> bool>;

pub struct Case {
    pub name: &'static str,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The initial contents of the buffers that the kernel's first parameters point to. The kernel
    /// writes its result to the first buffer.
    pub buffers: Vec<Vec<u8>>,
    pub scalars: Vec<u64>,
    pub is_right: Check,
}

impl Case {
    /// A case with `count` threads, whose output buffer starts as `initial` and must end as
    /// `expected`.
    fn new<T: Pod + Into<f64>>(
        name: &'static str,
        count: usize,
        initial: &[T],
        tolerance: f64,
        expected: impl IntoIterator<Item = impl Into<f64>>,
    ) -> Self {
        let expected: Vec<f64> = expected.into_iter().map(Into::into).collect();
        assert_eq!(expected.len(), initial.len());
        let is_right = move |bytes: &[u8]| {
            let mut pairs = pod_collect_to_vec::<_, T>(bytes).into_iter().zip(&expected);
            pairs.all(|(got, want)| (got.into() - want).abs() <= tolerance * want.abs().max(1.0))
        };
        Self {
            name,
            grid: [(count / THREADS) as u32, 1, 1],
            block: [THREADS as u32, 1, 1],
            buffers: vec![cast_slice(initial).into()],
            scalars: Vec::new(),
            is_right: Box::new(is_right),
        }
    }

    fn reads<T: Pod>(mut self, values: &[T]) -> Self {
        self.buffers.push(cast_slice(values).into());
        self
    }

    fn takes(mut self, scalar: usize) -> Self {
        self.scalars.push(scalar as u64);
        self
    }

    /// Launches `blocks` x `blocks` blocks of `x` x `y` threads.
    fn grid_2d(self, blocks: usize, [x, y]: [u32; 2]) -> Self {
        Self { grid: [blocks as u32, blocks as u32, 1], block: [x, y, 1], ..self }
    }
}

fn random<T>(count: usize, draw: impl FnMut() -> T) -> Vec<T> {
    repeat_with(draw).take(count).collect()
}

fn floats(count: usize) -> Vec<f32> {
    random(count, fastrand::f32)
}

fn zeros(count: usize) -> Vec<f32> {
    vec![0.0; count]
}

fn sum(terms: impl IntoIterator<Item = f32>) -> f64 {
    terms.into_iter().map(f64::from).sum()
}

fn cells(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side * side).map(move |at| (at / side, at % side))
}

pub fn all() -> Vec<Case> {
    fastrand::seed(1);
    vec![
        saxpy(),
        reduce(),
        scan(),
        histogram(),
        transpose(),
        stencil(),
        product(),
        sparse_product(),
        n_body(),
        black_scholes::<f32>("black_scholes_f32", 1e-4),
        black_scholes::<f64>("black_scholes_f64", 1e-12),
        softmax(),
        layer_norm(),
        dot_int8(),
        hash(),
        sort_step(),
    ]
}

fn saxpy() -> Case {
    let (x, y, a) = (floats(COUNT), floats(COUNT), 1.5f32);
    let expected = x.iter().zip(&y).map(|(x, y)| a * x + y);
    Case::new("saxpy", COUNT, &y, 1e-6, expected).reads(&x).takes(a.to_bits() as usize).takes(COUNT)
}

fn reduce() -> Case {
    let x = floats(COUNT);
    Case::new("reduce", COUNT / 16, &zeros(1), 1e-4, [sum(x.clone())]).reads(&x).takes(COUNT)
}

fn scan() -> Case {
    let x = random(COUNT, || fastrand::i32(-99..99));
    let add = |sum: &mut i32, x| {
        *sum += x;
        Some(*sum)
    };
    let expected = x.chunks(THREADS).flat_map(|block| block.iter().copied().scan(0, add));
    Case::new("scan", COUNT, &vec![0; COUNT], 0.0, expected).reads(&x)
}

fn histogram() -> Case {
    let (bytes, mut bins) = (random(COUNT, || fastrand::u8(..)), [0; 256]);
    bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    Case::new("histogram", COUNT / 16, &[0; 256], 0.0, bins).reads(&bytes).takes(COUNT)
}

fn transpose() -> Case {
    let (n, x) = (2 * SIDE, floats(COUNT));
    let expected = cells(n).map(|(row, column)| x[column * n + row]);
    let case = Case::new("transpose", 0, &zeros(COUNT), 0.0, expected);
    case.grid_2d(n / 32, [32, 8]).reads(&x).takes(n)
}

fn stencil() -> Case {
    let (n, x) = (2 * SIDE, floats(COUNT));
    let expected = cells(n).map(|(row, column)| match row * n + column {
        _ if [row, column].iter().any(|&it| it == 0 || it == n - 1) => 0.0,
        at => x[at] / 2.0 + (x[at - 1] + x[at + 1] + x[at - n] + x[at + n]) / 8.0,
    });
    let case = Case::new("stencil", 0, &zeros(COUNT), 1e-6, expected);
    case.grid_2d(n / 16, [16, 16]).reads(&x).takes(n)
}

fn product() -> Case {
    let n = SIDE / 2;
    let (a, b) = (floats(n * n), floats(n * n));
    let expected = cells(n).map(|(y, x)| sum((0..n).map(|k| a[y * n + k] * b[k * n + x])));
    let case = Case::new("product", 0, &zeros(n * n), 1e-4, expected);
    case.grid_2d(n / 16, [16, 16]).reads(&a).reads(&b).takes(n)
}

fn sparse_product() -> Case {
    let (n, mut starts) = (COUNT / 16, vec![0]);
    (0..n).for_each(|row| starts.push(starts[row] + fastrand::u32(4..28)));
    let count = starts[n] as usize;
    let (columns, values, x) =
        (random(count, || fastrand::u32(..n as u32)), floats(count), floats(n));
    let term = |at: u32| values[at as usize] * x[columns[at as usize] as usize];
    let expected = starts.windows(2).map(|row| sum((row[0]..row[1]).map(term)));
    let case = Case::new("sparse_product", n, &zeros(n), 1e-5, expected);
    case.reads(&starts).reads(&columns).reads(&values).reads(&x).takes(n)
}

fn n_body() -> Case {
    let n = 4 * SIDE;
    let bodies: Vec<[f32; 4]> = random(n, || array::from_fn(|_| fastrand::f32()));
    let pull = |own: &[f32; 4], other: &[f32; 4], axis: usize| {
        let square: f32 = (0..3).map(|axis| (other[axis] - own[axis]).powi(2)).sum();
        if axis < 3 {
            (other[axis] - own[axis]) * other[3] / (square + 0.01).powf(1.5)
        } else {
            0.0
        }
    };
    let force = |own| [0, 1, 2, 3].map(|axis| sum(bodies.iter().map(|it| pull(own, it, axis))));
    Case::new("n_body", n, &zeros(4 * n), 1e-2, bodies.iter().flat_map(force))
        .reads(&bodies)
        .takes(n)
}

fn black_scholes<T: Pod + From<f32> + Into<f64>>(name: &'static str, tolerance: f64) -> Case {
    const SERIES: [f64; 5] = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153];
    let normal = |d: f64| {
        let k = 1.0 / (1.0 + 0.2316419 * d.abs());
        let series = SERIES.iter().fold(0.0, |sum, factor| (sum + factor) * k);
        let tail = series * (-d * d / 2.0).exp() / std::f64::consts::TAU.sqrt();
        if d > 0.0 { 1.0 - tail } else { tail }
    };
    let (n, rate, volatility) = (COUNT / 4, 0.02, 0.3);
    let inputs = [30.0, 30.0, 5.0].map(|most| random(n, || T::from(0.5 + most * fastrand::f32())));
    let expected = (0..n).map(|index| {
        let [spot, strike, years]: [f64; 3] = inputs.each_ref().map(|it| it[index].into());
        let spread = volatility * years.sqrt();
        let d = ((spot / strike).ln() + (rate + volatility * volatility / 2.0) * years) / spread;
        spot * normal(d) - strike * (-rate * years).exp() * normal(d - spread)
    });
    let case = Case::new(name, n, &vec![T::zeroed(); n], tolerance, expected);
    inputs.iter().fold(case, |case, input| case.reads(input)).takes(n)
}

fn softmax() -> Case {
    let x = random(COUNT, || 20.0 * fastrand::f32());
    let expected = x.chunks(WIDTH).flat_map(|row| {
        let total = sum(row.iter().map(|x| x.exp()));
        row.iter().map(move |x| f64::from(x.exp()) / total)
    });
    Case::new("softmax", COUNT / WIDTH * 32, &zeros(COUNT), 1e-7, expected).reads(&x).takes(WIDTH)
}

fn layer_norm() -> Case {
    let (x, gains, biases) = (floats(COUNT), floats(WIDTH), floats(WIDTH));
    let expected = x.chunks(WIDTH).flat_map(|row| {
        let mean = (sum(row.iter().copied()) / WIDTH as f64) as f32;
        let variance = (sum(row.iter().map(|x| (x - mean).powi(2))) / WIDTH as f64) as f32;
        let scaled = row.iter().map(move |x| (x - mean) / (variance + 1e-5).sqrt());
        scaled.zip(&gains).zip(&biases).map(|((x, gain), bias)| x * gain + bias)
    });
    let case = Case::new("layer_norm", COUNT / WIDTH * 32, &zeros(COUNT), 1e-4, expected);
    case.reads(&x).reads(&gains).reads(&biases).takes(WIDTH)
}

fn dot_int8() -> Case {
    let (rows, bytes) = (COUNT / WIDTH, 4 * WIDTH);
    let [matrix, vector] = [rows * bytes, bytes].map(|count| random(count, || fastrand::i8(..)));
    let dot = |row: &[i8]| -> i32 {
        row.iter().zip(&vector).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
    };
    let case = Case::new("dot_int8", 32 * rows, &vec![0; rows], 0.0, matrix.chunks(bytes).map(dot));
    case.reads(&matrix).reads(&vector).takes(bytes / 16)
}

fn hash() -> Case {
    let (n, words) = (COUNT / 4, random(4 * COUNT, || fastrand::u32(..)));
    let mix = |h: u32, word: &u32| {
        let word = word.wrapping_mul(0xcc9e2d51).rotate_left(15).wrapping_mul(0x1b873593);
        (h ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe6546b64)
    };
    let expected = words.chunks(16).map(|message| {
        let steps = [(16, 0x85ebca6b), (13, 0xc2b2ae35), (16, 1)];
        let h = message.iter().fold(0, mix) ^ 64;
        steps.iter().fold(h, |h, &(shift, factor)| (h ^ h >> shift).wrapping_mul(factor))
    });
    Case::new("hash", n, &vec![0u32; n], 0.0, expected).reads(&words)
}

fn sort_step() -> Case {
    let (keys, distance, run) = (random(COUNT, || fastrand::u32(..)), 8, 64);
    let expected = (0..COUNT).map(|at| {
        let takes_least = (at & distance == 0) == (at & run == 0);
        (if takes_least { u32::min } else { u32::max })(keys[at], keys[at ^ distance])
    });
    Case::new("sort_step", COUNT, &keys, 0.0, expected).takes(distance).takes(run)
}

pub fn mma_product() -> Case {
    let n = 2 * SIDE.min(512);
    let [a, b] = [(); 2].map(|()| random(n * n, || half::f16::from_f32(fastrand::f32()).to_bits()));
    let [wide_a, wide_b] = [&a, &b].map(|bits| -> Vec<_> {
        bits.iter().map(|&bits| half::f16::from_bits(bits).to_f32()).collect()
    });
    let dot = |(y, x)| sum((0..n).map(|k| wide_a[y * n + k] * wide_b[x * n + k]));
    let case = Case::new("mma_product", 0, &zeros(n * n), 1e-4, cells(n).map(dot));
    case.grid_2d(n / 64, [128, 1]).reads(&a).reads(&b).takes(n)
}
