//! The matrix that a layout descriptor describes.

use blas::{Batch, Matrix};
use kernels::Type;
use math_types::*;

use super::{attributes::Opaque, descriptors::Layout};
use crate::{
    Error, Result, data_type,
    operands::{Device, Op, Operands, check_sizes, operation},
    valid,
};

/// All that the descriptors say of `op(A)`. The address of A is a separate argument.
#[derive(Clone, Copy)]
pub struct Shape {
    pub data: cudaDataType_t,
    pub ty: Type,
    pub size: [i64; 2],
    pub batches: i64,
    batch: Batch,
    leading: i64,
    /// Whether the rows of `op(A)` are contiguous, and not its columns.
    is_by_rows: bool,
    is_conjugated: bool,
}

impl Shape {
    pub fn new(layout: Opaque<Layout>, op: Op) -> Result<Self> {
        let (layout, [transposes, is_conjugated]) = (layout.read()?, operation(op)?);
        let is_by_rows = match cublasLtOrder_t(layout.code(CUBLASLT_MATRIX_LAYOUT_ORDER.0)) {
            CUBLASLT_ORDER_COL => false,
            CUBLASLT_ORDER_ROW => true,
            _ => {
                return Err(Error::unsupported(
                    "cuBLASLt with an order other than by columns or by rows",
                ));
            }
        };
        let batch = match layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_MODE.0) {
            0 => Batch::Strided(layout.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET.0)),
            1 => Batch::Pointers,
            _ => return Err(Error::unsupported("cuBLASLt with grouped matrices")),
        };
        let [rows, columns, leading, batches] = [
            CUBLASLT_MATRIX_LAYOUT_ROWS,
            CUBLASLT_MATRIX_LAYOUT_COLS,
            CUBLASLT_MATRIX_LAYOUT_LD,
            CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        ]
        .map(|id| layout.get(id.0));
        check_sizes(&[rows, columns, batches])?;
        let (data, size) = (
            cudaDataType_t(layout.code(CUBLASLT_MATRIX_LAYOUT_TYPE.0)),
            if transposes { [columns, rows] } else { [rows, columns] },
        );
        let is_by_rows = is_by_rows != transposes;
        let this = Self {
            data,
            ty: data_type(data)?,
            size,
            batches,
            batch,
            leading,
            is_by_rows,
            is_conjugated,
        };
        this.at(0, false).map(|_| this)
    }

    /// Checks that it fits an operation of that size, on that many matrices. One matrix can serve them all.
    pub fn fitting(self, size: [i64; 2], batches: i64) -> Result<Self> {
        valid(self.size == size, "matrices whose sizes do not fit together")?;
        match self.batch {
            _ if self.batches == batches => Ok(self),
            Batch::Strided(_) if self.batches == 1 => Ok(Self { batch: Batch::Strided(0), ..self }),
            _ => Err(Error::invalid("batches of different sizes")),
        }
    }

    /// The matrix at an address, which may be null unless it `is_used`.
    pub fn at(self, address: Device, is_used: bool) -> Result<Matrix> {
        let operands = Operands::of(self.ty).batched(self.batch, self.batches).used_if(is_used);
        // An empty matrix may have a leading dimension of zero.
        let leading = if self.size.contains(&0) { i64::MAX } else { self.leading };
        let a = operands.op(
            if self.is_by_rows { CUBLAS_OP_T } else { CUBLAS_OP_N },
            address,
            leading,
            self.size,
        )?;
        Ok(if self.is_conjugated { a.conj() } else { a })
    }
}
