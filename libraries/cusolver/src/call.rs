//! One call of a routine, and the checks of its arguments.

use std::rc::Rc;

use blas::{Batch, Matrix};
use kernels::{Queue, Type};
use math_types::*;

use crate::{
    Error, Out, Result, data_type,
    handle::{HANDLES, Handle},
    supported, valid,
};

/// An address on the device.
pub type Device = u64;
pub type Fill = cublasFillMode_t;
pub type Data = cudaDataType_t;
pub type Mode = cusolverEigMode_t;

/// A matrix's address and leading dimension.
pub type Stored = (Device, i64);

pub struct Call {
    pub queue: Rc<Queue>,
    /// The routine's element type.
    pub ty: Type,
}

pub fn is_triangle(fill: Fill) -> bool {
    matches!(fill, CUBLAS_FILL_MODE_LOWER | CUBLAS_FILL_MODE_UPPER)
}

pub fn is_mode(mode: Mode) -> bool {
    matches!(mode, CUSOLVER_EIG_MODE_NOVECTOR | CUSOLVER_EIG_MODE_VECTOR)
}

/// The kernels count rows and columns in 32 bits.
pub fn is_size(size: i64) -> bool {
    (0..1 << 30).contains(&size)
}

/// Refuses `count` steps of this many elements if they reach so far that an offset in bytes could overflow.
fn check_reach(step: i64, count: i64) -> Result {
    valid(
        step.unsigned_abs().saturating_mul(count.max(0) as u64) < 1 << 56,
        "a leading dimension or a stride that reaches beyond any memory",
    )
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
        routine(&Self { queue: Rc::new(queue), ty })
    }

    /// An `X` routine's call, with the element type that its arguments name. All of `same` must be that type, and
    /// all of `real` its real type.
    pub fn with_types(&self, same: &[Data], real: &[Data]) -> Result<Self> {
        let ty = data_type(same[0])?;
        supported(
            matches!(ty.real(), Type::F32 | Type::F64),
            "cuSOLVER with integers or 16-bit floats",
        )?;
        let is_real = |&it: &Data| data_type(it).is_ok_and(|it| it == ty.real());
        valid(
            same.iter().all(|&it| it == same[0]) && real.iter().all(is_real),
            "types that do not go together",
        )?;
        Ok(Self { queue: self.queue.clone(), ty })
    }

    /// Takes the workspace of a typed routine, which is counted in elements.
    pub fn lend(&self, address: Device, elements: i64) -> &Self {
        self.lend_bytes(address, elements.max(0) as u64 * u64::from(self.ty.bytes()))
    }

    pub fn lend_bytes(&self, address: Device, bytes: u64) -> &Self {
        self.queue.lend(address, bytes);
        self
    }

    /// For a routine that takes no workspace. With an empty one, matrix products choose plans that need none.
    pub fn lend_nothing(&self) -> &Self {
        self.lend_bytes(0, 0)
    }

    /// Answers a typed routine's question about its workspace. The answer is an `int`, so it may be too small. What
    /// does not fit in the workspace then comes from the library's pool.
    pub fn wants(&self, size: Out<i32>, sizes: &[i64], elements: impl FnOnce() -> i64) -> Result {
        valid(sizes.iter().all(|&it| is_size(it)), "a size out of range")?;
        size.set(elements().clamp(1, i32::MAX.into()) as i32)
    }

    /// Answers that question for an `X` routine, which has a workspace on the device and another on the host.
    pub fn wants_bytes(
        &self,
        [device, host]: [Out<u64>; 2],
        sizes: &[i64],
        elements: impl FnOnce() -> i64,
    ) -> Result {
        valid(sizes.iter().all(|&it| is_size(it)), "a size out of range")?;
        device.set(self.workspace_bytes(elements().max(1))?)?;
        host.set(0)
    }

    pub fn workspace_bytes(&self, elements: i64) -> Result<u64> {
        let bytes = (elements as u64).checked_mul(self.ty.bytes().into());
        bytes.ok_or_else(|| Error::unsupported("a workspace larger than any memory"))
    }

    pub fn set_info(&self, info: Device, count: i64, value: i32) -> Result {
        let pass = |pass: &mut kernels::Arguments| (pass.pointer(info, Type::I32), pass.int(value));
        Ok(self
            .queue
            .for_each("set_info", count, pass, |(info, value), index| info.set(index, value))?)
    }

    /// Each check has an argument's position in LAPACK, and whether it is right. `info` gets minus the first
    /// position that is not.
    pub fn check(&self, info: Device, checks: &[(i32, bool)]) -> Result {
        Error::check_address(info, 4)?;
        let Some((position, _)) = checks.iter().find(|(_, is_right)| !is_right) else {
            return Ok(());
        };
        self.set_info(info, 1, -position)?;
        Err(Error::invalid(format_args!(
            "a size, a mode or a leading dimension out of range, which is LAPACK's argument {position}"
        )))
    }

    pub fn matrix(&self, address: Device, leading: i64, sizes: [i64; 2]) -> Result<Matrix> {
        check_reach(leading, sizes[1])?;
        array(self.ty, address, sizes[0] * sizes[1]).map(|_| Matrix::new(address, self.ty, leading))
    }

    /// A batch of matrices that follow each other without a gap.
    pub fn batch(&self, (address, leading): Stored, sizes: [i64; 2], count: i64) -> Result<Matrix> {
        let first = self.matrix(address, leading, sizes)?;
        strided(first, leading * sizes[1], count)
    }

    /// A batch of matrices that is given by an array of pointers.
    pub fn pointers(&self, address: Device, leading: i64, count: i64) -> Result<Matrix> {
        array(Type::I64, address, count)
            .map(|_| Matrix::new(address, self.ty, leading).batched(Batch::Pointers))
    }
}

/// A batch of matrices that start `stride` elements apart.
pub fn strided(first: Matrix, stride: i64, count: i64) -> Result<Matrix> {
    check_reach(stride, count.saturating_sub(1)).map(|()| first.batched(Batch::Strided(stride)))
}

/// A vector, or a batch of them without gaps.
pub fn array(ty: Type, address: Device, length: i64) -> Result<Matrix> {
    if length > 0 {
        Error::check_address(address, ty.real().bytes())?;
    }
    Ok(Matrix::new(address, ty, length).batched(Batch::Strided(length)))
}
