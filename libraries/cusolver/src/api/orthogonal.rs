//! QR, the products with its Q, and the reduction to bidiagonal form.

use math_types::*;

use crate::{
    Out, Result,
    call::{Call, Data, Device, array, is_size},
    qr::{self, Reflections},
    reduction, supported,
    temporary::SLACK,
};

fn geqrf(call: &Call, [m, n]: [i64; 2], a: Device, lda: i64, tau: Device, info: Device) -> Result {
    call.check(info, &[(1, is_size(m)), (2, is_size(n)), (4, lda >= m.max(1))])?;
    qr::factorise(
        &call.queue,
        [m, n],
        call.matrix(a, lda, [m, n])?,
        array(call.ty, tau, m.min(n))?,
    )?;
    call.set_info(info, 1, 0)
}

typed! { cusolverDn:
    fn geqrf_bufferSize(call, m: Int, n: Int, _a: Device, _lda: Int, size: Out<i32>) {
        call.wants(size, &[m, n], || qr::workspace(m, n))
    }

    fn geqrf(
        call, m: Int, n: Int, a: Device, lda: Int, tau: Device, work: Device, size: Int,
        info: Device,
    ) {
        geqrf(call.lend(work, size), [m, n], a, lda, tau, info)
    }

    fn orgqr_bufferSize / ungqr_bufferSize(
        call, m: Int, n: Int, k: Int, _a: Device, _lda: Int, _tau: Device, size: Out<i32>,
    ) {
        call.wants(size, &[m, n, k], || m * k + qr::workspace(m, n))
    }

    fn orgqr / ungqr(
        call, m: Int, n: Int, k: Int, a: Device, lda: Int, tau: Device, work: Device, size: Int,
        info: Device,
    ) {
        call.lend(work, size).check(
            info,
            &[
                (1, is_size(m)),
                (2, (0..=m).contains(&n)),
                (3, (0..=n).contains(&k)),
                (5, lda >= m.max(1)),
            ],
        )?;
        let q = Reflections {
            vectors: call.matrix(a, lda, [m, n])?,
            factors: array(call.ty, tau, k)?,
            length: m,
            count: k,
        };
        q.expand(&call.queue, n)?;
        call.set_info(info, 1, 0)
    }

    fn ormqr_bufferSize / unmqr_bufferSize(
        call, side: cublasSideMode_t, _op: cublasOperation_t, m: Int, n: Int, k: Int, _a: Device,
        _lda: Int, _tau: Device, _c: Device, _ldc: Int, size: Out<i32>,
    ) {
        call.wants(size, &[m, n, k], || {
            if side == CUBLAS_SIDE_LEFT { qr::workspace(m, n) } else { qr::workspace(n, m) }
        })
    }

    fn ormqr / unmqr(
        call, side: cublasSideMode_t, op: cublasOperation_t, m: Int, n: Int, k: Int, a: Device,
        lda: Int, tau: Device, c: Device, ldc: Int, work: Device, size: Int, info: Device,
    ) {
        let length = if side == CUBLAS_SIDE_LEFT { m } else { n };
        let is_op = op.0 <= CUBLAS_OP_C.0 && !(op == CUBLAS_OP_T && call.ty.is_complex());
        let checks = [
            (1, side.0 <= CUBLAS_SIDE_RIGHT.0),
            (2, is_op),
            (3, is_size(m)),
            (4, is_size(n)),
            (5, (0..=length).contains(&k)),
            (7, lda >= length.max(1)),
            (10, ldc >= m.max(1)),
        ];
        call.lend(work, size).check(info, &checks)?;
        let q = Reflections {
            vectors: call.matrix(a, lda, [length, k])?,
            factors: array(call.ty, tau, k)?,
            length,
            count: k,
        };
        let (c, is_adjoint) = (call.matrix(c, ldc, [m, n])?, op != CUBLAS_OP_N);
        match side {
            CUBLAS_SIDE_LEFT => q.apply(&call.queue, is_adjoint, c, n)?,
            _ => q.conj().apply(&call.queue, !is_adjoint, c.t(), m)?,
        }
        call.set_info(info, 1, 0)
    }

    fn gebrd_bufferSize(call, m: Int, n: Int, size: Out<i32>) {
        call.wants(size, &[m, n], || 3 * m + SLACK)
    }

    fn gebrd(
        call, m: Int, n: Int, a: Device, lda: Int, d: Device, e: Device, tau_q: Device,
        tau_p: Device, work: Device, size: Int, info: Device,
    ) {
        call.lend(work, size)
            .check(info, &[(1, is_size(m)), (2, is_size(n)), (4, lda >= m.max(1))])?;
        supported(m >= n, "gebrd with fewer rows than columns")?;
        let (ty, real) = (call.ty, call.ty.real());
        let results = [
            array(real, d, n)?,
            array(real, e, n - 1)?,
            array(ty, tau_q, n)?,
            array(ty, tau_p, n)?,
        ];
        reduction::to_bidiagonal(&call.queue, [m, n], call.matrix(a, lda, [m, n])?, results)?;
        call.set_info(info, 1, 0)
    }
}

routines! { untyped:
    fn cusolverDnXgeqrf_bufferSize(
        call, _parameters: usize, m: i64, n: i64, ty: Data, _a: Device, _lda: i64, tau_type: Data,
        _tau: Device, compute: Data, device: Out<u64>, host: Out<u64>,
    ) {
        call.with_types(&[ty, tau_type, compute], &[])?
            .wants_bytes([device, host], &[m, n], || qr::workspace(m, n))
    }

    fn cusolverDnXgeqrf(
        call, _parameters: usize, m: i64, n: i64, ty: Data, a: Device, lda: i64, tau_type: Data,
        tau: Device, compute: Data, work: Device, bytes: u64, _host: usize, _host_bytes: u64,
        info: Device,
    ) {
        let call = call.with_types(&[ty, tau_type, compute], &[])?;
        geqrf(call.lend_bytes(work, bytes), [m, n], a, lda, tau, info)
    }
}
