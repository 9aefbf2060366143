//! Matrices that live for one call.

use blas::{Batch, Matrix};
use kernels::{Error, Queue, Scratch, Type};

/// A workspace has this many spare elements, which is more than aligning a call's temporaries can waste.
pub const SLACK: i64 = 1024;

/// A batch of dense matrices, and the scratch memory, which the caller must keep while it uses them.
pub fn temporary(
    queue: &Queue,
    ty: Type,
    [m, n, batches]: [i64; 3],
) -> Result<(Matrix, Scratch<'_>), Error> {
    let bytes = [m, n, batches].into_iter().try_fold(ty.bytes().into(), i64::checked_mul);
    let scratch = queue.scratch(bytes.ok_or(Error::TooLarge)? as u64)?;
    Ok((Matrix::new(scratch.address(), ty, m.max(1)).batched(Batch::Strided(m * n)), scratch))
}
