//! Triangular, symmetric, Hermitian, banded and packed matrices, as one description.
//!
//! All of it reaches a kernel as arguments, so one kernel serves every structure.

use kernels::*;

use super::{Matrix, PassedMatrix};
use crate::product::{Axis, Input, Load};

/// More diagonals than any matrix has, but few enough to add to an index.
const ALL: i64 = 1 << 61;

/// The main diagonal of a matrix, and this many below and above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Band {
    pub(crate) below: i64,
    pub(crate) above: i64,
}

impl Band {
    pub const WHOLE: Self = Self { below: ALL, above: ALL };
    pub const LOWER: Self = Self { below: ALL, above: 0 };
    pub const UPPER: Self = Self { below: 0, above: ALL };

    pub fn new(below: i64, above: i64) -> Self {
        Self { below: below.min(ALL), above: above.min(ALL) }
    }

    pub fn t(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    pub(crate) fn pass(self, pass: &mut Arguments) -> PassedBand {
        PassedBand { below: pass.long(self.below), above: pass.long(self.above) }
    }
}

#[derive(Clone, Copy, Hash)]
pub(crate) struct PassedBand {
    pub below: Value,
    pub above: Value,
}

impl PassedBand {
    pub fn holds(&self, row: Value, column: Value) -> Condition {
        (row - column).le(self.below) & (column - row).le(self.above)
    }

    /// The band within a tile that starts at this element, for indices that are `I32`s.
    pub fn in_tile(&self, row: Value, column: Value) -> Self {
        let near = |diagonals: Value| diagonals.min(1 << 30).max(-1 << 30).to(Type::I32);
        Self { below: near(self.below - (row - column)), above: near(self.above - (column - row)) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Diagonal {
    Stored,
    /// It is all ones, whatever is stored.
    Unit,
    /// Its imaginary parts are zero, whatever is stored.
    Real,
}

/// A matrix of which only a band is stored. The rest is zero, or the mirror image of the band.
#[derive(Debug, Clone, Copy)]
pub struct Structured {
    pub(crate) matrix: Matrix,
    pub(crate) band: Band,
    pub(crate) diagonal: Diagonal,
    /// The mirror image is conjugated if the diagonal is real.
    is_mirrored: bool,
    /// By how much the step to the next row, and to the next column, grows each time. Only a packed matrix
    /// has that.
    growth: [i64; 2],
}

impl Structured {
    /// A band of a matrix that has room for all its elements.
    pub fn new(matrix: Matrix, band: Band) -> Self {
        Self { matrix, band, diagonal: Diagonal::Stored, is_mirrored: false, growth: [0; 2] }
    }

    /// BLAS's band storage, in which each diagonal is a row of `storage`.
    pub fn banded(storage: Matrix, band: Band) -> Self {
        Self::new(Matrix { steps: [1, storage.steps[1] - 1], ..storage.from(band.above, 0) }, band)
    }

    /// BLAS's packed storage of a triangle of order `n`, in which each column follows the one before.
    pub fn packed(address: u64, ty: Type, n: i64, triangle: Band) -> Self {
        let (first_step, growth) = if triangle == Band::UPPER { (1, 1) } else { (n - 1, -1) };
        Self { growth: [0, growth], ..Self::new(Matrix::new(address, ty, first_step), triangle) }
    }

    pub fn with(self, diagonal: Diagonal) -> Self {
        Self { diagonal, ..self }
    }

    pub fn symmetric(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    pub fn hermitian(self) -> Self {
        self.symmetric().with(Diagonal::Real)
    }

    pub fn t(self) -> Self {
        Self {
            matrix: self.matrix.t(),
            band: self.band.t(),
            growth: [self.growth[1], self.growth[0]],
            ..self
        }
    }

    pub fn conj(self) -> Self {
        Self { matrix: self.matrix.conj(), ..self }
    }

    /// Whether it is a whole triangle in ordinary storage, so that its blocks are ordinary matrices.
    pub(crate) fn is_plain_triangle(self) -> bool {
        [Band::LOWER, Band::UPPER].contains(&self.band) && self.growth == [0; 2]
    }

    /// The part of such a triangle that starts at this element of the diagonal.
    pub(crate) fn part(self, start: i64) -> Self {
        Self { matrix: self.matrix.from(start, start), ..self }
    }
}

impl Input for Structured {
    type Passed = PassedStructured;

    fn element(&self) -> Type {
        self.matrix.ty
    }

    fn contiguous(&self) -> Option<Axis> {
        None
    }

    fn pass(&self, pass: &mut Arguments) -> PassedStructured {
        PassedStructured {
            matrix: self.matrix.pass_strided(pass),
            band: self.band.pass(pass),
            is_mirrored: pass.flag(self.is_mirrored),
            is_unit: pass.flag(self.diagonal == Diagonal::Unit),
            is_hermitian: pass.flag(self.diagonal == Diagonal::Real),
            growth: self.growth.map(|it| pass.long(it)),
        }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct PassedStructured {
    matrix: PassedMatrix,
    pub(crate) band: PassedBand,
    is_mirrored: Condition,
    pub(crate) is_unit: Condition,
    pub(crate) is_hermitian: Condition,
    growth: [Value; 2],
}

impl PassedStructured {
    pub(crate) fn ty(&self) -> Type {
        self.matrix.ty()
    }

    /// The place of an element of the band.
    pub(crate) fn pointer(&self, row: Value, column: Value) -> Pointer {
        let grown = |index: Value, growth| ((index * (index - 1)) >> 1) * growth;
        self.matrix.pointer(row, column)
            + grown(row, self.growth[0])
            + grown(column, self.growth[1])
    }

    /// Any element. It reads only the band, and has no branch, so that the loads of several overlap.
    pub(crate) fn get(&self, row: Value, column: Value) -> Value {
        let is_stored = self.band.holds(row, column);
        let is_image = !is_stored & self.is_mirrored & self.band.holds(column, row);
        // Outside the band this loads the first element, and then discards it.
        let index = |stored, image| is_stored.select(stored, is_image.select(image, 0));
        let value = self.matrix.finish(self.pointer(index(row, column), index(column, row)).load());
        let value = (is_image & self.is_hermitian).select(value.conj(), value);
        let on_diagonal =
            self.is_unit.select(self.ty().value(1), self.is_hermitian.select(value.re(), value));
        row.eq(column).select(on_diagonal, (is_stored | is_image).select(value, 0))
    }
}

impl Load for PassedStructured {
    fn in_batch(&self, batch: Value) -> Self {
        Self { matrix: self.matrix.in_batch(batch), ..*self }
    }

    fn load(&self, row: Value, [own, common]: [Value; 2], _: u32) -> Vector {
        Vector::of([self.get(row, own + common)])
    }

    fn columns_in_use(&self, [first, last]: [Value; 2]) -> Option<[Value; 2]> {
        let PassedBand { below, above } = self.band;
        let reach = |own: Value, image| self.is_mirrored.select(own.max(image), own);
        Some([first - reach(below, above), last + reach(above, below) + 1])
    }
}
