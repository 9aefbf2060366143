//! Layouts: which lane holds which element of a matrix.
//!
//! In all of NVIDIA's layouts, each bit of a lane's number is one bit of a row or column number,
//! and so is each bit of an element's number within its lane. So a layout is a list of the steps
//! through the matrix that those bits stand for.

use ptx_parser::tree::{Modifier, Modifier::*};

/// A position in the product of an M x K and a K x N matrix. Its coordinates are packed in one
/// number, as a sum of multiples of [`M`], [`N`] and [`K`].
pub type Place = u32;

const AXIS_LENGTH: u32 = 512;
pub const M: Place = 1;
pub const N: Place = M * AXIS_LENGTH;
pub const K: Place = N * AXIS_LENGTH;
/// A fourth axis, which counts the four products that `m8n8k4` of f16 computes at once.
const PRODUCT: Place = K * AXIS_LENGTH;

pub fn coordinate(place: Place, axis: Place) -> u32 {
    place / axis % AXIS_LENGTH
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape(Place);

pub const SHAPES: [(Modifier, Shape); 15] = [
    (M8n8k4, Shape::new(8, 8, 4)),
    (M8n8k16, Shape::new(8, 8, 16)),
    (M8n8k32, Shape::new(8, 8, 32)),
    (M8n8k128, Shape::new(8, 8, 128)),
    (M16n8k4, Shape::new(16, 8, 4)),
    (M16n8k8, Shape::new(16, 8, 8)),
    (M16n8k16, Shape::new(16, 8, 16)),
    (M16n8k32, Shape::new(16, 8, 32)),
    (M16n8k64, Shape::new(16, 8, 64)),
    (M16n8k128, Shape::new(16, 8, 128)),
    (M16n8k256, Shape::new(16, 8, 256)),
    (M16n16k8, Shape::new(16, 16, 8)),
    (M16n16k16, Shape::new(16, 16, 16)),
    (M8n32k16, Shape::new(8, 32, 16)),
    (M32n8k16, Shape::new(32, 8, 16)),
];

#[derive(Clone)]
pub struct Layout {
    pub lane_steps: [Place; 5],
    pub element_steps: Vec<Place>,
    /// The width of an element.
    pub bits: u32,
}

/// The manual leaves the layouts of `wmma` open, but programs count on what they are from sm_75 on:
/// several of `mma`'s side by side. So one rule gives both.
impl Shape {
    pub const fn new(m: u32, n: u32, k: u32) -> Self {
        Self(m * M + n * N + k * K)
    }

    pub fn length(self, axis: Place) -> u32 {
        coordinate(self.0, axis)
    }

    /// The shape of what is stored of a sparse A, which has half of K.
    pub fn compressed(self) -> Self {
        Self(self.0 - self.length(K) / 2 * K)
    }

    /// The layout of A if `side` is M, and of B if it is N.
    pub fn multiplicand(self, side: Place, bits: u32) -> Layout {
        self.tiled(side, K, (32 / bits).max(1), bits)
    }

    pub fn accumulator(self, bits: u32) -> Layout {
        let side = self.long_side();
        self.tiled(side, M + N - side, 2, bits)
    }

    /// The axis along which a 16x8 tile has 16 elements. The tile is transposed for the one shape
    /// that it would not fit otherwise.
    pub fn long_side(self) -> Place {
        if self.length(N) > 2 * self.length(M) { N } else { M }
    }

    /// Each group of four lanes holds a line of the matrix, `run` elements a lane at a time.
    fn tiled(self, side: Place, line: Place, run: u32, bits: u32) -> Layout {
        let steps = |axis, from: u32, to: u32| (from.ilog2()..to.ilog2()).map(move |it| axis << it);
        let tile = self.length(side).min(if side == self.long_side() { 16 } else { 8 });
        let element_steps = steps(line, 1, run)
            .chain(steps(side, 8, tile))
            .chain(steps(line, 4 * run, self.length(line)))
            .chain(steps(side, tile, self.length(side)));
        let lane_steps = [run * line, 2 * run * line, side, 2 * side, 4 * side];
        Layout { lane_steps, element_steps: element_steps.collect(), bits }
    }
}

impl Layout {
    /// A multiplicand of `m8n8k4` of f16, where a lane holds four elements along K or across it.
    pub fn quarter_multiplicand(side: Place, along_k: bool) -> Self {
        let (lanes, elements) = if along_k { (side, K) } else { (K, side) };
        let lane_steps = [lanes, 2 * lanes, PRODUCT, 2 * PRODUCT, 4 * side];
        Self { lane_steps, element_steps: vec![elements, 2 * elements], bits: 16 }
    }

    pub fn quarter_accumulator(bits: u32) -> Self {
        let (lanes, elements) = if bits == 16 { (2 * M, 2 * N) } else { (2 * N, 2 * M) };
        let lane_steps = [M, lanes, PRODUCT, 2 * PRODUCT, 4 * M];
        Self { lane_steps, element_steps: vec![N, elements, 4 * N], bits }
    }

    /// The layout of the metadata of a sparse A with elements of `bits`. One element of it has the
    /// indices for one of A's registers, and K counts those registers. It has room for the metadata
    /// of several A, of which the instruction's selector picks one.
    pub fn sparsity(bits: u32) -> Self {
        let ([first, second], element_steps, bits) = match bits {
            16.. => ([4 * K, 8 * K], vec![K, 2 * K, 8 * M], 4),
            _ => ([8 * M, 4 * K], vec![K, 2 * K], 8),
        };
        Self { lane_steps: [first, second, M, 2 * M, 4 * M], element_steps, bits }
    }

    /// The 8 x 8 matrix of `ldmatrix` and `movmatrix`, with its rows or its columns as `lines`.
    pub fn of_8x8(lines: Place) -> Self {
        Shape::new(8, 8, 0).tiled(lines, M + N - lines, 2, 16)
    }

    pub fn per_register(&self) -> u32 {
        (32 / self.bits).max(1)
    }

    pub fn register_count(&self) -> usize {
        (1 << self.element_steps.len()) / self.per_register() as usize
    }

    /// The places of the first lane's elements.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        (0..1 << self.element_steps.len()).map(|element| {
            (0..).zip(&self.element_steps).map(|(bit, step)| (element >> bit & 1) * step).sum()
        })
    }

    /// The lane that holds a place. Axes that the matrix does not have are ignored.
    pub fn lane(&self, place: Place) -> u32 {
        number(&self.lane_steps, place)
    }

    /// Which of that lane's elements it is.
    pub fn element(&self, place: Place) -> u32 {
        number(&self.element_steps, place)
    }
}

fn number(steps: &[Place], place: Place) -> u32 {
    (0..).zip(steps).map(|(bit, step)| u32::from(place & step != 0) << bit).sum()
}
