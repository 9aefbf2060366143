//! `gesv` and `gels`, which solve a whole dense system in one call.

use blas::{Band, Matrix, Scalar, Structured};
use kernels::Type;

use crate::{
    Error, Out, Result,
    call::{Call, Device, Stored, array, is_size},
    lu, qr, supported,
    temporary::{SLACK, temporary},
    valid,
};

/// Minimises the residual. A is factorised, and X replaces the first rows of B.
pub fn least_squares(call: &Call, [m, n, sides]: [i64; 3], a: Matrix, b: Matrix) -> Result {
    let (tau, _tau) = temporary(&call.queue, call.ty, [n, 1, 1])?;
    qr::factorise(&call.queue, [m, n], a, tau)?.apply(&call.queue, true, b, sides)?;
    Ok(blas::solve(
        &call.queue,
        [n, sides, 1],
        Scalar::real(call.ty, 1.0),
        Structured::new(a, Band::UPPER),
        b,
    )?)
}

fn workspace(call: &Call, [m, n, sides]: [i64; 3], size: Out<u64>) -> Result {
    valid([m, n, sides].into_iter().all(is_size), "a size out of range")?;
    let elements = m * (n + sides) + n + qr::workspace(m, n.max(sides)) + SLACK;
    size.set(call.workspace_bytes(elements)?)
}

/// Runs `solve` on copies of A and B, and then copies X from the copy of B.
fn on_copies(
    call: &Call,
    [m, n, sides]: [i64; 3],
    [a, b, x]: [Stored; 3],
    solve: impl FnOnce(Matrix, Matrix) -> Result,
) -> Result {
    let is_right = [m, n, sides].into_iter().all(is_size) && a.1.min(b.1) >= m && x.1 >= n;
    valid(is_right, "a size or a leading dimension out of range")?;
    let (a, b, x) = (
        call.matrix(a.0, a.1, [m, n])?,
        call.matrix(b.0, b.1, [m, sides])?,
        call.matrix(x.0, x.1, [n, sides])?,
    );
    let (queue, (both, _both)) =
        (&*call.queue, temporary(&call.queue, call.ty, [m, n + sides, 1])?);
    blas::copy(queue, [m, n, 1], Band::WHOLE, a, both)?;
    blas::copy(queue, [m, sides, 1], Band::WHOLE, b, both.from(0, n))?;
    solve(both, both.from(0, n))?;
    Ok(blas::copy(queue, [n, sides, 1], Band::WHOLE, both.from(0, n), x)?)
}

/// Defines the mixed-precision solvers. NVIDIA's factorise in the lower precision that the second letter names, and
/// then refine the solution. These factorise in the full precision, and so take no iterations.
macro_rules! refining {
    ($($ty:ident $lower:ident)*) => {library_api::pastey::paste! { routines! { narrow:
        fn $([<cusolverDn $ty $lower gesv_bufferSize>]: $ty)|* (
            call, n: Int, sides: Int, _a: Device, _lda: Int, _pivots: Device, _b: Device, _ldb: Int, _x: Device,
            _ldx: Int, _work: Device, size: Out<u64>,
        ) {
            workspace(call, [n, n, sides], size)
        }

        fn $([<cusolverDn $ty $lower gesv>]: $ty)|* (
            call, n: Int, sides: Int, a: Device, lda: Int, pivots: Device, b: Device, ldb: Int, x: Device, ldx: Int,
            work: Device, bytes: u64, iterations: Out<i32>, info: Device,
        ) {
            array(Type::I32, pivots, n).and(Error::check_address(info, 4))?;
            on_copies(call.lend_bytes(work, bytes), [n, n, sides], [(a, lda), (b, ldb), (x, ldx)], |a, b| {
                iterations.set(0)?;
                lu::factorise(&call.queue, [n, n], a, 0, pivots.into(), info)?;
                Ok(blas::lu::solve(&call.queue, [n, sides, 1], a, false, pivots.into(), b)?)
            })
        }

        fn $([<cusolverDn $ty $lower gels_bufferSize>]: $ty)|* (
            call, m: Int, n: Int, sides: Int, _a: Device, _lda: Int, _b: Device, _ldb: Int, _x: Device, _ldx: Int,
            _work: Device, size: Out<u64>,
        ) {
            workspace(call, [m, n, sides], size)
        }

        fn $([<cusolverDn $ty $lower gels>]: $ty)|* (
            call, m: Int, n: Int, sides: Int, a: Device, lda: Int, b: Device, ldb: Int, x: Device, ldx: Int,
            work: Device, bytes: u64, iterations: Out<i32>, info: Device,
        ) {
            supported(m >= n, "gels with fewer rows than columns").and(Error::check_address(info, 4))?;
            on_copies(call.lend_bytes(work, bytes), [m, n, sides], [(a, lda), (b, ldb), (x, ldx)], |a, b| {
                iterations.set(0)?;
                least_squares(call, [m, n, sides], a, b)?;
                Ok(blas::lu::find_singular(&call.queue, [n, 1], a, info)?)
            })
        }
    }}};
}

refining!(S S S H S B S X D D D S D H D B D X C C C K C E C Y Z Z Z C Z K Z E Z Y);
