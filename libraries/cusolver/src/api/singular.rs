//! The singular value decompositions.

use blas::{Band, Matrix};
use math_types::*;

use crate::{
    Out, Result,
    call::{Call, Data, Device, Mode, Stored, array, is_mode, is_size, strided},
    handle::{JACOBI, Jacobi},
    host,
    jacobi::Settings,
    svd::{self, Decomposition},
    temporary::temporary,
    valid,
};

fn solve(call: &Call, problem: Decomposition, count: i64, settings: Option<Settings>) -> Result {
    valid(is_size(count), "a batch out of range")?;
    match problem.sizes.contains(&0) {
        true => call.set_info(problem.info, count, 0),
        false => Ok(problem.solve(&call.queue, count, settings)?),
    }
}

/// LAPACK's form, which has a letter for each side and gives the adjoint of V.
fn gesvd(
    call: &Call,
    jobs: [u8; 2],
    [m, n]: [i64; 2],
    [a, u, vt]: [Stored; 3],
    s: Device,
    info: Device,
) -> Result {
    let (jobs, least) = (jobs.map(|it| it.to_ascii_uppercase()), m.min(n));
    let wanted = [(jobs[0], m), (jobs[1], n)].map(|(job, all)| match job {
        b'A' => all,
        b'N' => 0,
        _ => least,
    });
    let [u, vt] = [(jobs[0], u), (jobs[1], vt)].map(|(job, own)| if job == b'O' { a } else { own });
    let checks = [
        (1, b"ASON".contains(&jobs[0])),
        (2, b"ASON".contains(&jobs[1]) && jobs != *b"OO"),
        (3, is_size(m)),
        (4, is_size(n)),
        (6, a.1 >= m.max(1)),
        (9, wanted[0] == 0 || u.1 >= m),
        (11, vt.1 >= wanted[1]),
    ];
    call.check(info, &checks)?;
    let (u, v) = (
        call.matrix(u.0, u.1, [m, wanted[0]])?,
        call.matrix(vt.0, vt.1, [wanted[1], n])?.t().conj(),
    );
    let (a, values) = (call.matrix(a.0, a.1, [m, n])?, array(call.ty.real(), s, least)?);
    solve(
        call,
        Decomposition { sizes: [m, n], a, values, vectors: [(u, wanted[0]), (v, wanted[1])], info },
        1,
        None,
    )
}

/// Checks and describes a batch for the other routines, which give V itself. `wanted` are the numbers of columns of
/// U and V.
fn with_v(
    call: &Call,
    (mode, wanted): (Mode, [i64; 2]),
    [m, n, count]: [i64; 3],
    [a, u, v]: [Stored; 3],
    s: Device,
    info: Device,
) -> Result<Decomposition> {
    let has_vectors = mode == CUSOLVER_EIG_MODE_VECTOR;
    let checks = [
        (1, is_mode(mode)),
        (3, is_size(m)),
        (4, is_size(n)),
        (6, a.1 >= m.max(1)),
        (9, !has_vectors || u.1 >= m),
        (11, !has_vectors || v.1 >= n),
    ];
    call.check(info, &checks)?;
    let wanted = if has_vectors { wanted } else { [0; 2] };
    let values = array(call.ty.real(), s, m.min(n))?;
    let vectors = [
        (call.batch(u, [m, wanted[0]], count)?, wanted[0]),
        (call.batch(v, [n, wanted[1]], count)?, wanted[1]),
    ];
    Ok(Decomposition { sizes: [m, n], a: call.batch(a, [m, n], count)?, values, vectors, info })
}

/// The numbers of columns of U and V.
fn columns(is_economic: i64, [m, n]: [i64; 2]) -> [i64; 2] {
    if is_economic != 0 { [m.min(n); 2] } else { [m, n] }
}

typed! { cusolverDn:
    fn gesvd_bufferSize(call, m: Int, n: Int, size: Out<i32>) {
        call.wants(size, &[m, n], || svd::workspace(m, n, 0))
    }

    fn gesvd(
        call, job_u: u8, job_vt: u8, m: Int, n: Int, a: Device, lda: Int, s: Device, u: Device,
        ldu: Int, vt: Device, ldvt: Int, work: Device, size: Int, _unconverged: Device,
        info: Device,
    ) {
        gesvd(
            call.lend(work, size),
            [job_u, job_vt],
            [m, n],
            [(a, lda), (u, ldu), (vt, ldvt)],
            s,
            info,
        )
    }

    fn gesvdj_bufferSize(
        call, _mode: Mode, _is_economic: Int, m: Int, n: Int, _a: Device, _lda: Int, _s: Device,
        _u: Device, _ldu: Int, _v: Device, _ldv: Int, size: Out<i32>,
    ) {
        call.wants(size, &[m, n], || svd::workspace(m, n, 0))
    }

    // One matrix always gets full precision, so the settings that follow these parameters do not count.
    fn gesvdj(
        call, mode: Mode, is_economic: Int, m: Int, n: Int, a: Device, lda: Int, s: Device,
        u: Device, ldu: Int, v: Device, ldv: Int, work: Device, size: Int, info: Device,
    ) {
        let problem = with_v(
            call,
            (mode, columns(is_economic, [m, n])),
            [m, n, 1],
            [(a, lda), (u, ldu), (v, ldv)],
            s,
            info,
        )?;
        solve(call.lend(work, size), problem, 1, None)
    }

    fn gesvdjBatched_bufferSize(
        call, _mode: Mode, m: Int, n: Int, _a: Device, _lda: Int, _s: Device, _u: Device, _ldu: Int,
        _v: Device, _ldv: Int, size: Out<i32>, _settings: Jacobi, count: Int,
    ) {
        call.wants(size, &[m, n, count], || svd::workspace(m, n, count))
    }

    fn gesvdjBatched(
        call, mode: Mode, m: Int, n: Int, a: Device, lda: Int, s: Device, u: Device, ldu: Int,
        v: Device, ldv: Int, work: Device, size: Int, info: Device, settings: Jacobi, count: Int,
    ) {
        let settings = *JACOBI.get(settings)?.lock();
        let problem =
            with_v(call, (mode, [m, n]), [m, n, count], [(a, lda), (u, ldu), (v, ldv)], s, info)?;
        solve(call.lend(work, size), problem, count, Some(settings))
    }

    fn gesvdaStridedBatched_bufferSize(
        call, _mode: Mode, _rank: Int, m: Int, n: Int, _a: Device, _lda: Int, _a_stride: i64,
        _s: Device, _s_stride: i64, _u: Device, _ldu: Int, _u_stride: i64, _v: Device, _ldv: Int,
        _v_stride: i64, size: Out<i32>, count: Int,
    ) {
        call.wants(size, &[m, n, count], || n * count + svd::workspace(m, n, count))
    }

    // NVIDIA's routine is approximate, and this one is exact. So the residual is the norm of the singular values
    // that are left out.
    fn gesvdaStridedBatched(
        call, mode: Mode, rank: Int, m: Int, n: Int, a: Device, lda: Int, a_stride: i64, s: Device,
        s_stride: i64, u: Device, ldu: Int, u_stride: i64, v: Device, ldv: Int, v_stride: i64,
        work: Device, size: Int, info: Device, residuals: Out<f64>, count: Int,
    ) {
        let problem = with_v(
            call.lend(work, size),
            (mode, [rank; 2]),
            [m, n, 1],
            [(a, lda), (u, ldu), (v, ldv)],
            s,
            info,
        )?;
        let (queue, least) = (&*call.queue, m.min(n));
        call.check(info, &[(2, (1..=least).contains(&rank)), (20, is_size(count))])?;
        // The stride of vectors that are not wanted may be anything.
        let with_stride = |(matrix, wanted): (Matrix, i64), stride: i64| {
            strided(matrix, if wanted > 0 { stride } else { 0 }, count).map(|it| (it, wanted))
        };
        let [u, v] = problem.vectors;
        let vectors = [with_stride(u, u_stride)?, with_stride(v, v_stride)?];
        let a = strided(problem.a, a_stride, count)?;
        let largest = strided(problem.values, s_stride, count)?;
        let (values, _values) = temporary(queue, call.ty.real(), [least, 1, count])?;
        solve(
            call,
            Decomposition { a, values, vectors, ..problem },
            count,
            Some(Settings::default()),
        )?;
        blas::copy(queue, [rank, 1, count], Band::WHOLE, values, largest)?;
        if !residuals.is_null() {
            let values = host::read(queue, values, least * count)?;
            let norms = values
                .chunks(least as usize)
                .map(|it| it[rank as usize..].iter().copied().fold(0.0, f64::hypot));
            // SAFETY: the program gives room for a residual of each matrix.
            unsafe { residuals.with_length(|| count as usize) }.fill(norms);
        }
        Ok(())
    }
}

routines! { untyped:
    fn cusolverDnXgesvd_bufferSize | cusolverDnXgesvdp_bufferSize(
        call, _parameters: usize, _job_u: u8, _job_vt: u8, m: i64, n: i64, ty: Data, _a: Device,
        _lda: i64, s_type: Data, _s: Device, _u_type: Data, _u: Device, _ldu: i64, _v_type: Data,
        _v: Device, _ldv: i64, compute: Data, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, compute], &[s_type])?
            .wants_bytes([device, host], &[m, n], || svd::workspace(m, n, 0))
    }

    fn cusolverDnXgesvd(
        call, _parameters: usize, job_u: u8, job_vt: u8, m: i64, n: i64, ty: Data, a: Device,
        lda: i64, s_type: Data, s: Device, u_type: Data, u: Device, ldu: i64, v_type: Data,
        vt: Device, ldvt: i64, compute: Data, work: Device, bytes: u64, _host: usize,
        _host_bytes: u64, info: Device,
    ) {
        let call = call.with_types(&[ty, u_type, v_type, compute], &[s_type])?;
        gesvd(
            call.lend_bytes(work, bytes),
            [job_u, job_vt],
            [m, n],
            [(a, lda), (u, ldu), (vt, ldvt)],
            s,
            info,
        )
    }

    // NVIDIA's routine perturbs a singular matrix, and says by how much. This one never does.
    fn cusolverDnXgesvdp(
        call, _parameters: usize, mode: Mode, is_economic: Int, m: i64, n: i64, ty: Data, a: Device,
        lda: i64, s_type: Data, s: Device, u_type: Data, u: Device, ldu: i64, v_type: Data,
        v: Device, ldv: i64, compute: Data, work: Device, bytes: u64, _host: usize,
        _host_bytes: u64, info: Device, perturbation: Out<f64>,
    ) {
        let call = call.with_types(&[ty, u_type, v_type, compute], &[s_type])?;
        let problem = with_v(
            &call,
            (mode, columns(is_economic, [m, n])),
            [m, n, 1],
            [(a, lda), (u, ldu), (v, ldv)],
            s,
            info,
        )?;
        solve(call.lend_bytes(work, bytes), problem, 1, None)
            .map(|()| perturbation.set_optional(0.0))
    }
}
