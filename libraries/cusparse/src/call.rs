//! One call of a routine, and the checks of its operands.

use blas::{Matrix, Scalar};
use kernels::{Arguments, Queue, Type};
use library_api::Use;
use math_types::*;

use crate::{
    Error, Number, Result,
    handle::{Described, Description, HANDLES, Handle},
    sparse::{Indices, Sparse, Storage, Values},
    valid,
};

/// An address on the device.
pub type Device = u64;
pub type Op = cusparseOperation_t;
pub type Data = cudaDataType_t;
pub type Base = cusparseIndexBase_t;

pub struct Call {
    pub queue: Queue,
    /// The routine's element type.
    pub ty: Type,
    /// Whether the pointer mode puts factors and counts on the device.
    pub has_device_numbers: bool,
}

/// With this bound, the bytes of any array or workspace can be counted without overflow.
pub fn check_sizes(sizes: &[i64]) -> Result {
    valid(sizes.iter().all(|it| (0..1 << 56).contains(it)), "a size out of range")
}

/// Refuses `count` steps of this many elements if they reach beyond that bound.
pub fn check_reach(step: i64, count: i64) -> Result {
    check_sizes(&[step.saturating_mul(count)])
}

/// Checks the count of a strided batch, and the stride of each of its arrays.
pub fn check_batch(count: i32, strides: &[i64]) -> Result {
    check_sizes(strides)?;
    valid(count > 0, "a batch that is not positive")?;
    strides.iter().try_for_each(|&stride| check_reach(stride, i64::from(count) - 1))
}

pub fn too_small(what: &str) -> Error {
    Error::given(CUSPARSE_STATUS_INSUFFICIENT_RESOURCES.0, what)
}

/// An array that is empty may be null.
pub fn check_array(address: Device, ty: Type, length: i64) -> Result {
    if length > 0 { Error::check_address(address, ty.real().bytes()) } else { Ok(()) }
}

pub fn indices(address: Device, ty: Type, base: Base) -> Result<Indices> {
    valid(base.0 <= CUSPARSE_INDEX_BASE_ONE.0, "an unknown index base").map(|()| Indices {
        address,
        ty,
        base: base.0.into(),
    })
}

/// Whether an operation transposes, and whether it conjugates.
pub fn operation(op: Op) -> Result<[bool; 2]> {
    valid(op.0 <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE.0, "an unknown operation")?;
    Ok([op != CUSPARSE_OPERATION_NON_TRANSPOSE, op == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE])
}

/// A dense matrix with its sizes.
#[derive(Clone, Copy)]
pub struct Dense {
    pub matrix: Matrix,
    pub sizes: [i64; 2],
}

impl Dense {
    pub fn new(address: Device, ty: Type, sizes: [i64; 2], leading: i64) -> Result<Self> {
        check_sizes(&sizes)?;
        valid(leading >= sizes[0], "a leading dimension that is too small")?;
        check_reach(leading, sizes[1])?;
        check_array(address, ty, sizes[0].min(sizes[1]))
            .map(|()| Self { matrix: Matrix::new(address, ty, leading), sizes })
    }

    pub fn t(self) -> Self {
        Self { matrix: self.matrix.t(), sizes: [self.sizes[1], self.sizes[0]] }
    }

    pub fn op(self, op: Op) -> Result<Self> {
        let [transposes, conjugates] = operation(op)?;
        let dense = if transposes { self.t() } else { self };
        Ok(if conjugates { Self { matrix: dense.matrix.conj(), ..dense } } else { dense })
    }
}

impl Sparse {
    pub fn op(self, op: Op) -> Result<Self> {
        let [transposes, conjugates] = operation(op)?;
        let a = if transposes { self.t() } else { self };
        Ok(if conjugates { a.conj() } else { a })
    }

    pub fn with_checked_pattern(self) -> Result<Self> {
        check_sizes(&[self.stored[0], self.stored[1], self.entries])?;
        check_array(
            self.rows.address,
            self.rows.ty,
            if self.storage == Storage::Coordinates { self.entries } else { self.stored[0] },
        )?;
        check_array(self.columns.address, self.columns.ty, self.entries).map(|()| self)
    }

    pub fn checked(self) -> Result<Self> {
        check_array(self.values.address, self.values.ty, self.entries)
            .and(self.with_checked_pattern())
    }

    /// Checks that the indices of a result are wide enough for all that may be written to them.
    pub fn check_index_widths(self) -> Result {
        let holds = |indices: Indices, largest: i64| {
            indices.ty == Type::I64 || largest + indices.base <= i32::MAX.into()
        };
        let is_wide_enough = holds(self.rows, self.entries)
            && (self.storage != Storage::Coordinates || holds(self.rows, self.stored[0] - 1))
            && holds(self.columns, self.stored[1] - 1);
        match is_wide_enough {
            true => Ok(()),
            false => Err(too_small("32-bit indices for a result that is too large for them")),
        }
    }
}

impl Call {
    pub fn run(
        handle: Handle,
        ty: Type,
        _int_bytes: usize,
        routine: impl FnOnce(&Self) -> Result,
    ) -> Result {
        let state = HANDLES.get(handle)?;
        let state = state.lock();
        // SAFETY: the routines access only the operands that the program has named.
        let queue = unsafe { Queue::new(state.context, state.stream as _, None) }?;
        routine(&Self {
            queue,
            ty,
            has_device_numbers: state.pointer_mode == CUSPARSE_POINTER_MODE_DEVICE,
        })
    }

    /// The queue, with a buffer whose size the program has asked for before.
    pub fn lend(&self, buffer: Device, bytes: u64) -> &Queue {
        self.queue.lend(buffer, bytes);
        &self.queue
    }

    pub fn scalar(&self, number: Number, ty: Type) -> Result<Scalar> {
        number.scalar(ty, self.has_device_numbers)
    }

    /// Gives the program a count that is an `I64` on the device, as an `int`. One that is too large becomes -1.
    pub fn give_count(&self, count: Device, result: Number) -> Result {
        Number::on_device(
            &self.queue,
            self.has_device_numbers,
            &[(result, Type::I32, 1, Use::Written)],
            |to| {
                let pass = |pass: &mut Arguments| {
                    (pass.pointer(count, Type::I64), pass.pointer(to[0], Type::I32))
                };
                self.queue.for_each("give_count", 1, pass, |(from, to), _| {
                    to.store(from.load().le(i32::MAX).select(from.load(), -1))
                })
            },
        )
    }

    /// A matrix in CSR from the older interface. `arrays` are its values, offsets and columns, and are not checked.
    pub fn csr(
        &self,
        description: Described,
        sizes: [i64; 2],
        entries: i64,
        arrays: [Device; 3],
    ) -> Result<Sparse> {
        narrow_csr(Description::get(description)?.base(), self.ty, sizes, entries, arrays)
    }

    /// A matrix in BSR from the older interface, with its arrays checked. `sizes` count square blocks of this order.
    pub fn bsr(
        &self,
        description: Described,
        (direction, order): (cusparseDirection_t, i64),
        sizes: [i64; 2],
        blocks: i64,
        arrays: [Device; 3],
    ) -> Result<Sparse> {
        valid(
            (1..1 << 12).contains(&order) && direction.0 <= CUSPARSE_DIRECTION_COLUMN.0,
            "a block's order or direction out of range",
        )?;
        let storage =
            Storage::Blocks { sizes: [order; 2], is_by_rows: direction == CUSPARSE_DIRECTION_ROW };
        Sparse {
            storage,
            ..self.csr(description, sizes.map(|it| it * order), blocks * order * order, arrays)?
        }
        .checked()
    }
}

/// A matrix in CSR with indices of 32 bits.
pub fn narrow_csr(
    base: Base,
    ty: Type,
    sizes: [i64; 2],
    entries: i64,
    [values, offsets, columns]: [Device; 3],
) -> Result<Sparse> {
    check_sizes(&[sizes[0], sizes[1], entries])?;
    Ok(Sparse::csr(
        sizes,
        entries,
        [indices(offsets, Type::I32, base)?, indices(columns, Type::I32, base)?],
        Values::new(values, ty),
    ))
}
