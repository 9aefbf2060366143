//! The singular value decomposition.

use blas::{Band, Matrix, product::Load};
use faer::c64;
use kernels::*;

use crate::{
    host::{Host, Job},
    iterations, jacobi, qr,
    temporary::{SLACK, temporary},
};

/// A matrix with more rows than this, and at least twice as many as columns, is first made square by QR.
const MOST_ROWS_FOR_HOST: i64 = 128;

fn is_tall([m, n]: [i64; 2]) -> bool {
    m > MOST_ROWS_FOR_HOST && m >= 2 * n
}

pub fn workspace(m: i64, n: i64, batches: i64) -> i64 {
    let (m, n) = (m.max(n), m.min(n));
    match is_tall([m, n]) {
        true => (m + n + 1) * n + qr::workspace(m, m),
        false if m <= jacobi::LARGEST => (m + 2 * n) * m * batches + SLACK,
        false => 0,
    }
}

/// `A = U * S * V'`, for one matrix or a batch. A is read before anything is written.
#[derive(Clone, Copy)]
pub struct Decomposition {
    pub sizes: [i64; 2],
    pub a: Matrix,
    pub values: Matrix,
    /// U and V, each with the number of its columns that are wanted.
    pub vectors: [(Matrix, i64); 2],
    pub info: u64,
}

impl Decomposition {
    /// With `settings`, small matrices stay on the GPU, and are solved by Jacobi's method.
    pub fn solve(
        self,
        queue: &Queue,
        batches: i64,
        settings: Option<jacobi::Settings>,
    ) -> Result<(), Error> {
        let Self { sizes: [m, n], a, vectors: [u, v], .. } = self;
        match settings {
            _ if m < n => Self { sizes: [n, m], a: a.t().conj(), vectors: [v, u], ..self }
                .solve(queue, batches, settings),
            Some(settings) if m <= jacobi::LARGEST => self.by_jacobi(queue, batches, settings),
            _ if !is_tall([m, n]) => self.on_host(queue, batches),
            _ => (0..batches).try_for_each(|index| {
                let (a, values, info) =
                    (a.member(index), self.values.member(index), self.info + 4 * index as u64);
                Self {
                    a,
                    values,
                    vectors: self.vectors.map(|it| (it.0.member(index), it.1)),
                    info,
                    ..self
                }
                .through_qr(queue)
            }),
        }
    }

    fn on_host(self, queue: &Queue, batches: i64) -> Result<(), Error> {
        let Self { sizes: [m, n], a, vectors: [u, v], .. } = self;
        let (ty, [left, right]) = (a.ty(), if u.1 + v.1 == 0 { [0, 0] } else { [u.1.max(n), n] });
        let host = Host::new(
            queue,
            batches,
            &[([m, n], ty), ([n, 1], ty.real()), ([m, left], ty), ([n, right], ty)],
        )?;
        host.send(0, Band::WHOLE, a)?;
        let job: Job =
            if ty.is_complex() { iterations::singular::<c64> } else { iterations::singular::<f64> };
        host.run(job, self.info, n)?;
        host.receive(1, 1, self.values)?;
        host.receive(2, u.1, u.0)?;
        host.receive(3, v.1, v.0)
    }

    fn through_qr(self, queue: &Queue) -> Result<(), Error> {
        let Self { sizes: [m, n], a, vectors: [u, v], .. } = self;
        let (factors, _factors) = temporary(queue, a.ty(), [m, n, 1])?;
        let (r, _r) = temporary(queue, a.ty(), [n, n + 1, 1])?;
        blas::copy(queue, [m, n, 1], Band::WHOLE, a, factors)?;
        let q = qr::factorise(queue, [m, n], factors, r.from(0, n))?;
        blas::set_diagonal(queue, [n, n, 1], 0, r)?;
        blas::copy(queue, [n, n, 1], Band::UPPER, factors, r)?;
        blas::set_diagonal(queue, [m, u.1, 1], 1, u.0)?;
        Self { sizes: [n, n], a: r, vectors: [(u.0, u.1.min(n)), v], ..self }.on_host(queue, 1)?;
        // A product does not conjugate what it stores.
        if u.0.is_conjugated() {
            q.conj().apply(queue, false, u.0.conj(), u.1)
        } else {
            q.apply(queue, false, u.0, u.1)
        }
    }

    /// The columns of `A * V` are orthogonal, but some may be zero. Their QR factorisation has a diagonal R, and
    /// its Q is a whole U but for signs.
    fn by_jacobi(
        self,
        queue: &Queue,
        batches: i64,
        settings: jacobi::Settings,
    ) -> Result<(), Error> {
        let Self { sizes: [m, n], a, values, vectors: [u, v], info } = self;
        let (rotated, _rotated) = temporary(queue, a.ty(), [m, 2 * n + m, batches])?;
        let (right, adjoint) = (rotated.from(0, n), rotated.from(0, 2 * n));
        let problems = jacobi::Problems {
            sizes: [m, n, batches],
            a,
            values,
            vectors: Some(right),
            rotated: Some(rotated),
            info,
        };
        jacobi::run(queue, problems, settings)?;
        blas::copy(queue, [n, v.1, batches], Band::WHOLE, right, v.0)?;
        if u.1 == 0 {
            return Ok(());
        }
        blas::set_diagonal(queue, [m, m, batches], 1, adjoint)?;
        blas::qr::reduce(queue, [m, n, batches], rotated, (adjoint, m))?;
        let pass = |pass: &mut Arguments| {
            (pass.long(n), [rotated, adjoint, u.0].map(|it| it.pass_strided(pass)))
        };
        blas::each_element(
            queue,
            "gesvdj_u",
            ([m, u.1, batches], &[]),
            pass,
            |(n, matrices), [row, column, batch]| {
                let [r, adjoint, u] = matrices.map(|it| it.in_batch(batch));
                let (element, diagonal) = (adjoint.get(column, row).conj(), column.min(n - 1));
                u.set(
                    row,
                    column,
                    u.finish(r.get(diagonal, diagonal).re().lt(0).select(-element, element)),
                );
            },
        )
    }
}
