//! Checks the arguments that describe a matrix or a vector, and makes a view of it.

use blas::{Band, Batch, Diagonal, Matrix, Scalar, Structured};
use kernels::Type;
use math_types::*;

use crate::{Error, Result, valid};

pub type Op = cublasOperation_t;
pub type Fill = cublasFillMode_t;
pub type Diag = cublasDiagType_t;
pub type Side = cublasSideMode_t;

/// An address in device memory.
pub type Device = u64;

/// A vector's address and increment.
pub type Vector = (Device, i64);

/// A matrix's address and leading dimension.
pub type Place = (Device, i64);

pub fn check_sizes(sizes: &[i64]) -> Result {
    valid(sizes.iter().all(|&it| it >= 0), "a negative size")
}

pub fn triangle(fill: Fill) -> Result<Band> {
    match fill {
        CUBLAS_FILL_MODE_LOWER => Ok(Band::LOWER),
        CUBLAS_FILL_MODE_UPPER => Ok(Band::UPPER),
        _ => Err(Error::invalid("a fill mode that is neither lower nor upper")),
    }
}

pub fn is_left(side: Side) -> Result<bool> {
    valid([CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT].contains(&side), "an unknown side")?;
    Ok(side == CUBLAS_SIDE_LEFT)
}

/// Whether an operation transposes, and whether it conjugates.
pub fn operation(op: Op) -> Result<[bool; 2]> {
    match op {
        CUBLAS_OP_N => Ok([false, false]),
        CUBLAS_OP_T => Ok([true, false]),
        CUBLAS_OP_C => Ok([true, true]),
        _ => Err(Error::invalid("an operation that is not N, T or C")),
    }
}

/// `op(A)`
pub fn apply(op: Op, a: Structured) -> Result<Structured> {
    let [transposes, conjugates] = operation(op)?;
    let a = if transposes { a.t() } else { a };
    Ok(if conjugates { a.conj() } else { a })
}

/// `op(A)` for a triangular A.
pub fn triangular(op: Op, diag: Diag, a: Structured) -> Result<Structured> {
    valid([CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT].contains(&diag), "an unknown kind of diagonal")?;
    apply(op, a.with(if diag == CUBLAS_DIAG_UNIT { Diagonal::Unit } else { Diagonal::Stored }))
}

/// What the operands of a call have in common.
#[derive(Clone, Copy)]
pub struct Operands {
    ty: Type,
    batch: Batch,
    /// The pointers of operands that are never read may be null.
    are_used: bool,
}

impl Operands {
    pub fn of(ty: Type) -> Self {
        Self { ty, batch: Batch::Strided(0), are_used: true }
    }

    pub fn used_if(self, condition: bool) -> Self {
        Self { are_used: self.are_used && condition, ..self }
    }

    /// For operands that are multiplied by this factor, and so are not read if it is zero.
    pub fn times(self, factor: Scalar) -> Self {
        self.used_if(!factor.is(0.0))
    }

    pub fn batched(self, batch: Batch, count: i64) -> Self {
        Self { batch, ..self.used_if(count != 0) }
    }

    fn check(self, address: Device, sizes: &[i64]) -> Result {
        check_sizes(sizes)?;
        let alignment = if self.batch == Batch::Pointers { 8 } else { self.ty.real().bytes() };
        if self.are_used && !sizes.contains(&0) {
            Error::check_address(address, alignment)
        } else {
            Ok(())
        }
    }

    pub fn matrix(
        self,
        address: Device,
        leading: i64,
        [rows, columns]: [i64; 2],
    ) -> Result<Matrix> {
        self.check(address, &[rows, columns])?;
        valid(leading >= rows.max(1), "a leading dimension that is less than the number of rows")?;
        Ok(Matrix::new(address, self.ty, leading).batched(self.batch))
    }

    /// `op(A)`, which has this size.
    pub fn op(
        self,
        op: Op,
        address: Device,
        leading: i64,
        [rows, columns]: [i64; 2],
    ) -> Result<Matrix> {
        let [transposes, conjugates] = operation(op)?;
        let a = match transposes {
            true => self.matrix(address, leading, [columns, rows])?.t(),
            false => self.matrix(address, leading, [rows, columns])?,
        };
        Ok(if conjugates { a.conj() } else { a })
    }

    /// A vector of level 1, whose increment may be zero.
    pub fn any_vector(self, address: Device, increment: i64, length: i64) -> Result<Matrix> {
        self.check(address, &[length])?;
        Ok(Matrix::vector(address, self.ty, length, increment).batched(self.batch))
    }

    pub fn vector(self, address: Device, increment: i64, length: i64) -> Result<Matrix> {
        valid(increment != 0, "an increment of zero")?;
        self.any_vector(address, increment, length)
    }

    /// One triangle of a matrix of order `n`.
    pub fn triangle(self, fill: Fill, address: Device, leading: i64, n: i64) -> Result<Structured> {
        Ok(Structured::new(self.matrix(address, leading, [n, n])?, triangle(fill)?))
    }

    pub fn packed(self, fill: Fill, address: Device, n: i64) -> Result<Structured> {
        self.check(address, &[n])?;
        Ok(Structured::packed(address, self.ty, n, triangle(fill)?))
    }

    /// A matrix with `n` columns in band storage, with that many diagonals below and above the main one.
    pub fn band(
        self,
        address: Device,
        leading: i64,
        n: i64,
        [below, above]: [i64; 2],
    ) -> Result<Structured> {
        check_sizes(&[below, above])?;
        let storage =
            self.matrix(address, leading, [below.saturating_add(above).saturating_add(1), n])?;
        Ok(Structured::banded(storage, Band::new(below, above)))
    }

    /// One triangle of a band matrix, which has `k` diagonals beside the main one.
    pub fn half_band(
        self,
        fill: Fill,
        address: Device,
        leading: i64,
        [n, k]: [i64; 2],
    ) -> Result<Structured> {
        self.band(address, leading, n, if triangle(fill)? == Band::LOWER { [k, 0] } else { [0, k] })
    }
}
