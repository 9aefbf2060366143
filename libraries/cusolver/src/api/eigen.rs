//! The eigenproblems.

use blas::Band;
use math_types::*;

use crate::{
    Out, Result,
    call::{Call, Data, Device, Fill, Mode, Stored, array, is_mode, is_size, is_triangle},
    data_type,
    eigen::{self, Hermitian},
    handle::{JACOBI, Jacobi},
    host,
    jacobi::Settings,
    supported,
    temporary::{SLACK, temporary},
    valid,
};

/// Checks and describes a batch of `count` problems of order `n`.
fn hermitian(
    call: &Call,
    (mode, fill): (Mode, Fill),
    [n, count]: [i64; 2],
    (a, lda): Stored,
    w: Device,
    info: Device,
) -> Result<Hermitian> {
    call.check(
        info,
        &[(1, is_mode(mode)), (2, is_triangle(fill)), (3, is_size(n)), (5, lda >= n.max(1))],
    )?;
    Ok(Hermitian {
        n,
        a: call.batch((a, lda), [n, n], count)?,
        is_upper: fill == CUBLAS_FILL_MODE_UPPER,
        values: array(call.ty.real(), w, n)?,
        has_vectors: mode == CUSOLVER_EIG_MODE_VECTOR,
        info,
    })
}

fn solve(call: &Call, problem: Hermitian, count: i64, settings: Option<Settings>) -> Result {
    valid(is_size(count), "a batch out of range")?;
    if problem.n == 0 {
        call.set_info(problem.info, count, 0)
    } else {
        Ok(problem.solve(&call.queue, count, settings)?)
    }
}

/// Finds all eigenvalues, and moves those that are wanted to the front. For a range of values it waits.
fn solve_some(
    call: &Call,
    problem: Hermitian,
    range: cusolverEigRange_t,
    [above, up_to]: [f64; 2],
    [first, last]: [i64; 2],
) -> Result<i64> {
    let (n, queue) = (problem.n, &*call.queue);
    solve(call, problem, 1, None)?;
    let [start, end] = match range {
        CUSOLVER_EIG_RANGE_I => [first - 1, last],
        CUSOLVER_EIG_RANGE_V => {
            let values = host::read(queue, problem.values, n)?;
            [above, up_to].map(|limit| values.partition_point(|&it| it <= limit) as i64)
        }
        _ => [0, n],
    };
    for (matrix, rows) in
        [(problem.values.t(), 1), (problem.a, if problem.has_vectors { n } else { 0 })]
    {
        let sizes = [rows, if start > 0 { end - start } else { 0 }, 1];
        let (copy, _copy) = temporary(queue, matrix.ty(), sizes)?;
        blas::copy(queue, sizes, Band::WHOLE, matrix.from(0, start), copy)?;
        blas::copy(queue, sizes, Band::WHOLE, copy, matrix)?;
    }
    Ok(end - start)
}

typed! { cusolverDn:
    fn syevd_bufferSize / heevd_bufferSize | syevj_bufferSize / heevj_bufferSize
        | syevjBatched_bufferSize / heevjBatched_bufferSize(
        call, _mode: Mode, _fill: Fill, n: Int, _a: Device, _lda: Int, _w: Device, size: Out<i32>,
    ) {
        call.wants(size, &[n], || eigen::workspace(n))
    }

    // `syevj` takes its settings after these parameters. They do not count, since a single matrix always gets full
    // precision.
    fn syevd / heevd | syevj / heevj(
        call, mode: Mode, fill: Fill, n: Int, a: Device, lda: Int, w: Device, work: Device,
        size: Int, info: Device,
    ) {
        let problem = hermitian(call, (mode, fill), [n, 1], (a, lda), w, info)?;
        solve(call.lend(work, size), problem, 1, None)
    }

    fn syevjBatched / heevjBatched(
        call, mode: Mode, fill: Fill, n: Int, a: Device, lda: Int, w: Device, work: Device,
        size: Int, info: Device, settings: Jacobi, count: Int,
    ) {
        let settings = *JACOBI.get(settings)?.lock();
        let problem = hermitian(call, (mode, fill), [n, count], (a, lda), w, info)?;
        solve(call.lend(work, size), problem, count, Some(settings))
    }

    fn syevdx_bufferSize / heevdx_bufferSize(
        call, _mode: Mode, _range: cusolverEigRange_t, _fill: Fill, n: Int, _a: Device, _lda: Int,
        _above: Real, _up_to: Real, _first: Int, _last: Int, _found: usize, _w: Device,
        size: Out<i32>,
    ) {
        call.wants(size, &[n], || eigen::workspace(n))
    }

    fn syevdx / heevdx(
        call, mode: Mode, range: cusolverEigRange_t, fill: Fill, n: Int, a: Device, lda: Int,
        above: Real, up_to: Real, first: Int, last: Int, found: Out<i32>, w: Device, work: Device,
        size: Int, info: Device,
    ) {
        let (by_value, by_index) = (range == CUSOLVER_EIG_RANGE_V, range == CUSOLVER_EIG_RANGE_I);
        let checks = [
            (1, is_mode(mode)),
            (2, by_value || by_index || range == CUSOLVER_EIG_RANGE_ALL),
            (3, is_triangle(fill)),
            (4, is_size(n)),
            (6, lda >= n.max(1)),
            (8, !by_value || above < up_to),
            (9, !by_index || (1..=n.max(1)).contains(&first)),
            (10, !by_index || (first.min(n)..=n).contains(&last)),
        ];
        call.lend(work, size).check(info, &checks)?;
        let problem = hermitian(call, (mode, fill), [n, 1], (a, lda), w, info)?;
        found.make(|| Ok(solve_some(call, problem, range, [above, up_to], [first, last])? as i32))
    }

    fn sygvd_bufferSize / hegvd_bufferSize | sygvj_bufferSize / hegvj_bufferSize(
        call, _kind: cusolverEigType_t, _mode: Mode, _fill: Fill, n: Int, _a: Device, _lda: Int,
        _b: Device, _ldb: Int, _w: Device, size: Out<i32>,
    ) {
        call.wants(size, &[n], || 2 * n * n + eigen::workspace(n) + SLACK)
    }

    fn sygvd / hegvd | sygvj / hegvj(
        call, kind: cusolverEigType_t, mode: Mode, fill: Fill, n: Int, a: Device, lda: Int,
        b: Device, ldb: Int, w: Device, work: Device, size: Int, info: Device,
    ) {
        let checks = [
            (1, (1..=3).contains(&kind.0)),
            (2, is_mode(mode)),
            (3, is_triangle(fill)),
            (4, is_size(n)),
            (6, lda >= n.max(1)),
            (8, ldb >= n.max(1)),
        ];
        call.lend(work, size).check(info, &checks)?;
        let problem = hermitian(call, (mode, fill), [n, 1], (a, lda), w, info)?;
        let b = call.matrix(b, ldb, [n, n])?;
        if n == 0 {
            call.set_info(info, 1, 0)
        } else {
            Ok(problem.solve_generalised(&call.queue, kind.0, b)?)
        }
    }
}

routines! { untyped:
    fn cusolverDnXsyevd_bufferSize | cusolverDnXsyevBatched_bufferSize(
        call, _parameters: usize, _mode: Mode, _fill: Fill, n: i64, ty: Data, _a: Device, _lda: i64,
        w_type: Data, _w: Device, compute: Data, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, compute], &[w_type])?
            .wants_bytes([device, host], &[n], || eigen::workspace(n))
    }

    fn cusolverDnXsyevd(
        call, _parameters: usize, mode: Mode, fill: Fill, n: i64, ty: Data, a: Device, lda: i64,
        w_type: Data, w: Device, compute: Data, work: Device, bytes: u64, _host: usize,
        _host_bytes: u64, info: Device,
    ) {
        let call = call.with_types(&[ty, compute], &[w_type])?;
        let problem = hermitian(&call, (mode, fill), [n, 1], (a, lda), w, info)?;
        solve(call.lend_bytes(work, bytes), problem, 1, None)
    }

    fn cusolverDnXsyevBatched(
        call, _parameters: usize, mode: Mode, fill: Fill, n: i64, ty: Data, a: Device, lda: i64,
        w_type: Data, w: Device, compute: Data, work: Device, bytes: u64, _host: usize,
        _host_bytes: u64, info: Device, count: i64,
    ) {
        let call = call.with_types(&[ty, compute], &[w_type])?;
        let problem = hermitian(&call, (mode, fill), [n, count], (a, lda), w, info)?;
        solve(call.lend_bytes(work, bytes), problem, count, Some(Settings::default()))
    }

    fn cusolverDnXgeev_bufferSize(
        call, _parameters: usize, _left: Mode, _right: Mode, n: i64, ty: Data, _a: Device,
        _lda: i64, _w_type: Data, _w: Device, _l_type: Data, _l: Device, _ldl: i64, _r_type: Data,
        _r: Device, _ldr: i64, compute: Data, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, compute], &[])?.wants_bytes([device, host], &[n], || 0)
    }

    fn cusolverDnXgeev(
        call, _parameters: usize, left: Mode, right: Mode, n: i64, ty: Data, a: Device, lda: i64,
        w_type: Data, w: Device, _l_type: Data, _l: Device, _ldl: i64, r_type: Data, r: Device,
        ldr: i64, compute: Data, _work: Device, _bytes: u64, _host: usize, _host_bytes: u64,
        info: Device,
    ) {
        let (has_vectors, w_type) = (right == CUSOLVER_EIG_MODE_VECTOR, data_type(w_type)?);
        let call = call.with_types(&[ty, compute, if has_vectors { r_type } else { ty }], &[])?;
        valid(w_type == call.ty || w_type == call.ty.complex(), "types that do not go together")?;
        supported(left == CUSOLVER_EIG_MODE_NOVECTOR, "geev with left eigenvectors")?;
        let checks = [
            (2, is_mode(right)),
            (3, is_size(n)),
            (5, lda >= n.max(1)),
            (10, !has_vectors || ldr >= n),
        ];
        call.check(info, &checks)?;
        let vectors = has_vectors.then(|| call.matrix(r, ldr, [n, n])).transpose()?;
        let (a, values) = (call.matrix(a, lda, [n, n])?, array(w_type, w, n)?);
        if n == 0 {
            call.set_info(info, 1, 0)
        } else {
            Ok(eigen::general(&call.queue, n, a, values, vectors, info)?)
        }
    }
}
