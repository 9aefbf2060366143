//! LU, Cholesky's factorisation and LDL, with their solvers and inverses.

use blas::{Band, Diagonal, Matrix, Scalar, Structured, lu::Pivots};
use kernels::Type;
use math_types::*;

use crate::{
    Out, Result,
    call::{Call, Data, Device, Fill, Stored, array, is_size, is_triangle},
    cholesky, ldl, lu, supported,
    temporary::{SLACK, temporary},
    valid,
};

fn getrf(call: &Call, [m, n]: [i64; 2], (a, lda): Stored, pivots: Pivots, info: Device) -> Result {
    call.check(info, &[(1, is_size(m)), (2, is_size(n)), (4, lda >= m.max(1))])?;
    Ok(lu::factorise(&call.queue, [m, n], call.matrix(a, lda, [m, n])?, 0, pivots, info)?)
}

fn getrs(
    call: &Call,
    op: cublasOperation_t,
    [n, sides]: [i64; 2],
    [a, b]: [Stored; 2],
    pivots: Pivots,
    info: Device,
) -> Result {
    let checks = [
        (1, op.0 <= CUBLAS_OP_C.0),
        (2, is_size(n)),
        (3, is_size(sides)),
        (5, a.1 >= n.max(1)),
        (8, b.1 >= n.max(1)),
    ];
    call.check(info, &checks)?;
    let (a, b) = (call.matrix(a.0, a.1, [n, n])?, call.matrix(b.0, b.1, [n, sides])?);
    blas::lu::solve(
        &call.queue,
        [n, sides, 1],
        if op == CUBLAS_OP_C { a.conj() } else { a },
        op != CUBLAS_OP_N,
        pivots,
        b,
    )?;
    call.set_info(info, 1, 0)
}

/// The view in which a triangle is the lower one.
fn lower(a: Matrix, fill: Fill) -> Matrix {
    if fill == CUBLAS_FILL_MODE_UPPER { a.t() } else { a }
}

fn check_triangle(call: &Call, fill: Fill, n: i64, lda: i64, info: Device) -> Result {
    call.check(info, &[(1, is_triangle(fill)), (2, is_size(n)), (4, lda >= n.max(1))])
}

fn check_system(
    call: &Call,
    fill: Fill,
    [n, sides]: [i64; 2],
    [lda, ldb]: [i64; 2],
    info: Device,
) -> Result {
    call.check(
        info,
        &[
            (1, is_triangle(fill)),
            (2, is_size(n)),
            (3, is_size(sides)),
            (5, lda >= n.max(1)),
            (7, ldb >= n.max(1)),
        ],
    )
}

fn potrf(call: &Call, fill: Fill, n: i64, (a, lda): Stored, info: Device) -> Result {
    check_triangle(call, fill, n, lda, info)?;
    Ok(cholesky::factorise(
        &call.queue,
        [n, 1],
        (lower(call.matrix(a, lda, [n, n])?, fill), 0),
        info,
    )?)
}

fn solve_by_cholesky(call: &Call, fill: Fill, sizes: [i64; 3], a: Matrix, b: Matrix) -> Result {
    Ok(cholesky::solve(
        &call.queue,
        sizes,
        if fill == CUBLAS_FILL_MODE_UPPER { a.t().conj() } else { a },
        b,
    )?)
}

fn potrs(
    call: &Call,
    fill: Fill,
    [n, sides]: [i64; 2],
    [a, b]: [Stored; 2],
    info: Device,
) -> Result {
    check_system(call, fill, [n, sides], [a.1, b.1], info)?;
    solve_by_cholesky(
        call,
        fill,
        [n, sides, 1],
        call.matrix(a.0, a.1, [n, n])?,
        call.matrix(b.0, b.1, [n, sides])?,
    )?;
    call.set_info(info, 1, 0)
}

/// Replaces a triangle by that of the matrix which `solve` makes from the identity. A unit diagonal is neither read
/// nor written, since its place may belong to another matrix, as it does after LU.
fn invert(
    call: &Call,
    (fill, is_unit): (Fill, bool),
    n: i64,
    (a, lda): Stored,
    info: Device,
    solve: impl FnOnce(Matrix, Band, Matrix) -> Result,
) -> Result {
    let (a, is_upper) = (call.matrix(a, lda, [n, n])?, fill == CUBLAS_FILL_MODE_UPPER);
    let band = if is_upper { Band::UPPER } else { Band::LOWER };
    let (inverse, _inverse) = temporary(&call.queue, call.ty, [n, n, 1])?;
    if is_unit {
        call.set_info(info, 1, 0)?;
    } else {
        blas::lu::find_singular(&call.queue, [n, 1], a, info)?;
    }
    blas::set_diagonal(&call.queue, [n, n, 1], 1, inverse)?;
    solve(a, band, inverse)?;
    // Without its diagonal, a triangle is a smaller one that starts one column or one row further on.
    let skipped = i64::from(is_unit).min(n);
    let [from, to] =
        [inverse, a].map(|it| if is_upper { it.from(0, skipped) } else { it.from(skipped, 0) });
    Ok(blas::copy(&call.queue, [n - skipped, n - skipped, 1], band, from, to)?)
}

fn symmetric(
    call: &Call,
    fill: Fill,
    n: i64,
    (a, lda): Stored,
    pivots: Pivots,
) -> Result<ldl::Factors> {
    Ok(ldl::Factors {
        n,
        a: call.matrix(a, lda, [n, n])?,
        is_upper: fill == CUBLAS_FILL_MODE_UPPER,
        pivots,
    })
}

typed! { cusolverDn:
    fn getrf_bufferSize(call, m: Int, n: Int, _a: Device, _lda: Int, size: Out<i32>) {
        call.wants(size, &[m, n], || 0)
    }

    fn getrf(
        call, m: Int, n: Int, a: Device, lda: Int, _work: Device, pivots: Device, info: Device,
    ) {
        getrf(call.lend_nothing(), [m, n], (a, lda), pivots.into(), info)
    }

    fn getrs(
        call, op: cublasOperation_t, n: Int, sides: Int, a: Device, lda: Int, pivots: Device,
        b: Device, ldb: Int, info: Device,
    ) {
        getrs(call.lend_nothing(), op, [n, sides], [(a, lda), (b, ldb)], pivots.into(), info)
    }

    fn laswp(
        call, n: Int, a: Device, lda: Int, first: Int, last: Int, pivots: Device, increment: Int,
    ) {
        valid(n >= 0 && first >= 1 && lda >= last.max(1), "a size or a row out of range")?;
        supported(increment.abs() == 1, "laswp with gaps between its pivots")?;
        let a = array(Type::I32, pivots, last).and(call.matrix(a, lda, [last, n]))?;
        Ok(blas::lu::exchange_rows(
            &call.queue,
            [n, 1],
            a,
            pivots.into(),
            first - 1..last,
            increment < 0,
        )?)
    }

    fn potrf_bufferSize(call, _fill: Fill, n: Int, _a: Device, _lda: Int, size: Out<i32>) {
        call.wants(size, &[n], || 0)
    }

    fn potrf(call, fill: Fill, n: Int, a: Device, lda: Int, work: Device, size: Int, info: Device) {
        potrf(call.lend(work, size), fill, n, (a, lda), info)
    }

    fn potrs(
        call, fill: Fill, n: Int, sides: Int, a: Device, lda: Int, b: Device, ldb: Int,
        info: Device,
    ) {
        potrs(call.lend_nothing(), fill, [n, sides], [(a, lda), (b, ldb)], info)
    }

    fn potrfBatched(call, fill: Fill, n: Int, a: Device, lda: Int, info: Device, count: Int) {
        valid(count >= 0, "a negative batch")?;
        if count == 0 {
            return Ok(());
        }
        check_triangle(call.lend_nothing(), fill, n, lda, info)?;
        Ok(cholesky::factorise(
            &call.queue,
            [n, count],
            (lower(call.pointers(a, lda, count)?, fill), 0),
            info,
        )?)
    }

    fn potrsBatched(
        call, fill: Fill, n: Int, sides: Int, a: Device, lda: Int, b: Device, ldb: Int,
        info: Device, count: Int,
    ) {
        valid(count >= 0, "a negative batch")?;
        check_system(call.lend_nothing(), fill, [n, sides], [lda, ldb], info)?;
        solve_by_cholesky(
            call,
            fill,
            [n, sides, count],
            call.pointers(a, lda, count)?,
            call.pointers(b, ldb, count)?,
        )?;
        call.set_info(info, 1, 0)
    }

    fn potri_bufferSize(call, _fill: Fill, n: Int, _a: Device, _lda: Int, size: Out<i32>) {
        call.wants(size, &[n], || n * n + SLACK)
    }

    fn potri(call, fill: Fill, n: Int, a: Device, lda: Int, work: Device, size: Int, info: Device) {
        check_triangle(call, fill, n, lda, info)?;
        invert(call.lend(work, size), (fill, false), n, (a, lda), info, |a, _, x| {
            solve_by_cholesky(call, fill, [n, n, 1], a, x)
        })
    }

    fn sytrf_bufferSize(call, n: Int, _a: Device, _lda: Int, size: Out<i32>) {
        call.wants(size, &[n], || ldl::workspace(n))
    }

    fn sytrf(
        call, fill: Fill, n: Int, a: Device, lda: Int, pivots: Device, work: Device, size: Int,
        info: Device,
    ) {
        check_triangle(call.lend(work, size), fill, n, lda, info)?;
        Ok(symmetric(call, fill, n, (a, lda), pivots.into())?.factorise(&call.queue, info)?)
    }
}

routines! { untyped:
    fn cusolverDnXgetrf_bufferSize(
        call, _parameters: usize, m: i64, n: i64, ty: Data, _a: Device, _lda: i64, compute: Data,
        device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, compute], &[])?.wants_bytes([device, host], &[m, n], || 0)
    }

    fn cusolverDnXgetrf(
        call, _parameters: usize, m: i64, n: i64, ty: Data, a: Device, lda: i64, pivots: Device,
        compute: Data, work: Device, bytes: u64, _host: usize, _host_bytes: u64, info: Device,
    ) {
        let call = call.with_types(&[ty, compute], &[])?;
        getrf(call.lend_bytes(work, bytes), [m, n], (a, lda), Pivots(pivots, Type::I64), info)
    }

    fn cusolverDnXgetrs(
        call, _parameters: usize, op: cublasOperation_t, n: i64, sides: i64, ty: Data, a: Device,
        lda: i64, pivots: Device, b_type: Data, b: Device, ldb: i64, info: Device,
    ) {
        let (call, pivots) = (call.with_types(&[ty, b_type], &[])?, Pivots(pivots, Type::I64));
        getrs(call.lend_nothing(), op, [n, sides], [(a, lda), (b, ldb)], pivots, info)
    }

    fn cusolverDnXpotrf_bufferSize(
        call, _parameters: usize, _fill: Fill, n: i64, ty: Data, _a: Device, _lda: i64,
        compute: Data, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, compute], &[])?.wants_bytes([device, host], &[n], || 0)
    }

    fn cusolverDnXpotrf(
        call, _parameters: usize, fill: Fill, n: i64, ty: Data, a: Device, lda: i64, compute: Data,
        work: Device, bytes: u64, _host: usize, _host_bytes: u64, info: Device,
    ) {
        let call = call.with_types(&[ty, compute], &[])?;
        potrf(call.lend_bytes(work, bytes), fill, n, (a, lda), info)
    }

    fn cusolverDnXpotrs(
        call, _parameters: usize, fill: Fill, n: i64, sides: i64, ty: Data, a: Device, lda: i64,
        b_type: Data, b: Device, ldb: i64, info: Device,
    ) {
        let call = call.with_types(&[ty, b_type], &[])?;
        potrs(call.lend_nothing(), fill, [n, sides], [(a, lda), (b, ldb)], info)
    }

    fn cusolverDnXtrtri_bufferSize(
        call, _fill: Fill, _diagonal: cublasDiagType_t, n: i64, ty: Data, _a: Device, _lda: i64,
        device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty], &[])?.wants_bytes([device, host], &[n], || n * n + SLACK)
    }

    fn cusolverDnXtrtri(
        call, fill: Fill, diagonal: cublasDiagType_t, n: i64, ty: Data, a: Device, lda: i64,
        work: Device, bytes: u64, _host: usize, _host_bytes: u64, info: Device,
    ) {
        let (call, is_unit) = (call.with_types(&[ty], &[])?, diagonal == CUBLAS_DIAG_UNIT);
        let checks = [
            (1, is_triangle(fill)),
            (2, diagonal.0 <= CUBLAS_DIAG_UNIT.0),
            (3, is_size(n)),
            (5, lda >= n.max(1)),
        ];
        call.check(info, &checks)?;
        let diagonal = if is_unit { Diagonal::Unit } else { Diagonal::Stored };
        invert(call.lend_bytes(work, bytes), (fill, is_unit), n, (a, lda), info, |a, band, x| {
            let a = Structured::new(a, band).with(diagonal);
            Ok(blas::solve(&call.queue, [n, n, 1], Scalar::real(call.ty, 1.0), a, x)?)
        })
    }

    fn cusolverDnXsytrs_bufferSize(
        call, _fill: Fill, n: i64, sides: i64, ty: Data, _a: Device, _lda: i64, _pivots: Device,
        b_type: Data, _b: Device, _ldb: i64, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, b_type], &[])?.wants_bytes([device, host], &[n, sides], || 0)
    }

    fn cusolverDnXsytrs(
        call, fill: Fill, n: i64, sides: i64, ty: Data, a: Device, lda: i64, pivots: Device,
        b_type: Data, b: Device, ldb: i64, _work: Device, _bytes: u64, _host: usize,
        _host_bytes: u64, info: Device,
    ) {
        // PyTorch passes a null `info` to this routine.
        let (call, has_info) = (call.with_types(&[ty, b_type], &[])?, info != 0);
        let is_right =
            is_triangle(fill) && is_size(n) && is_size(sides) && lda.min(ldb) >= n.max(1);
        if has_info {
            check_system(&call, fill, [n, sides], [lda, ldb], info)?;
        }
        valid(is_right, "a size, a mode or a leading dimension out of range")?;
        let (factors, b) = (
            symmetric(&call, fill, n, (a, lda), Pivots(pivots, Type::I64))?,
            call.matrix(b, ldb, [n, sides])?,
        );
        factors.solve(&call.queue, b, sides)?;
        if has_info { call.set_info(info, 1, 0) } else { Ok(()) }
    }
}
