//! Eigenvalues and eigenvectors.

use blas::{Band, Matrix, Scalar, Structured};
use faer::c64;
use kernels::*;

use crate::{
    cholesky,
    host::{Host, Job},
    iterations, jacobi,
    qr::{self, Reflections},
    reduction,
    temporary::temporary,
};

/// Up to this order, the launches of a reduction on the GPU would take longer than the host does.
const LARGEST_FOR_HOST: i64 = 128;

pub fn workspace(n: i64) -> i64 {
    if n > LARGEST_FOR_HOST { n * (n + 6) + qr::workspace(n, n) } else { 0 }
}

/// A Hermitian problem, or a batch. The vectors replace the matrix.
#[derive(Clone, Copy)]
pub struct Hermitian {
    pub n: i64,
    pub a: Matrix,
    pub is_upper: bool,
    pub values: Matrix,
    pub has_vectors: bool,
    pub info: u64,
}

/// The view in which the stored triangle of a Hermitian matrix is the lower one.
fn lower(a: Matrix, is_upper: bool) -> Matrix {
    if is_upper { a.t().conj() } else { a }
}

/// Writes both triangles from the lower one.
fn mirror(queue: &Queue, n: i64, from: Matrix, to: Matrix) -> Result<(), Error> {
    let pass = |pass: &mut _| [from, to].map(|it| it.pass_strided(pass));
    blas::each_element(queue, "mirror", ([n, n, 1], &[]), pass, |[from, to], [row, column, _]| {
        let element = from.alone().get(row.max(column), row.min(column));
        to.alone().set(
            row,
            column,
            row.eq(column).select(element.re(), row.lt(column).select(element.conj(), element)),
        );
    })
}

impl Hermitian {
    /// With `settings`, small matrices stay on the GPU, and are solved by Jacobi's method.
    pub fn solve(
        self,
        queue: &Queue,
        batches: i64,
        settings: Option<jacobi::Settings>,
    ) -> Result<(), Error> {
        let Self { n, a, values, info, .. } = self;
        match settings {
            Some(settings) if n <= jacobi::LARGEST => {
                let (a, vectors) = (lower(a, self.is_upper), self.has_vectors.then_some(a));
                let problems = jacobi::Problems {
                    sizes: [n, n, batches],
                    a,
                    values,
                    vectors,
                    rotated: None,
                    info,
                };
                jacobi::run(queue, problems, settings)
            }
            _ if n <= LARGEST_FOR_HOST => self.on_host(queue, batches),
            _ => (0..batches).try_for_each(|index| {
                let (a, values, info) =
                    (a.member(index), values.member(index), info + 4 * index as u64);
                Self { a, values, info, ..self }.through_tridiagonal(queue)
            }),
        }
    }

    /// The number of eigenvectors that are wanted.
    fn vectors(self) -> i64 {
        if self.has_vectors { self.n } else { 0 }
    }

    fn on_host(self, queue: &Queue, batches: i64) -> Result<(), Error> {
        let (n, ty) = (self.n, self.a.ty());
        let host = Host::new(
            queue,
            batches,
            &[([n, n], ty), ([n, 1], ty.real()), ([n, self.vectors()], ty)],
        )?;
        host.send(0, Band::LOWER, lower(self.a, self.is_upper))?;
        let job: Job = if ty.is_complex() {
            iterations::hermitian::<c64>
        } else {
            iterations::hermitian::<f64>
        };
        host.run(job, self.info, n)?;
        host.receive(1, 1, self.values)?;
        host.receive(2, self.vectors(), self.a)
    }

    fn through_tridiagonal(self, queue: &Queue) -> Result<(), Error> {
        let (n, ty) = (self.n, self.a.ty());
        let (reduced, memory) = temporary(queue, ty, [n, n + 1, 1])?;
        let ((beside, _beside), tau) =
            (temporary(queue, ty.real(), [n, 1, 1])?, reduced.from(0, n));
        mirror(queue, n, lower(self.a, self.is_upper), reduced)?;
        reduction::to_tridiagonal(queue, n, reduced, [beside, tau])?;

        let real_diagonal =
            Matrix::vector(memory.address(), ty.real(), n, (n + 1) << u32::from(ty.is_complex()));
        let host = Host::new(
            queue,
            1,
            &[1, 1, 1, self.vectors()].map(|columns| ([n, columns], ty.real())),
        )?;
        host.send(0, Band::WHOLE, real_diagonal)?;
        host.send(1, Band::WHOLE, beside)?;
        host.run(iterations::tridiagonal, self.info, n)?;
        host.receive(2, 1, self.values)?;
        host.receive(3, self.vectors(), self.a)?;
        let q =
            Reflections { vectors: reduced.from(1, 0), factors: tau, length: n - 1, count: n - 1 };
        q.apply(queue, false, self.a.from(1, 0), self.vectors())
    }

    /// LAPACK's `hegv`: `A * x = w * B * x` for the kind 1, `A * B * x = w * x` for 2, and `B * A * x = w * x` for 3.
    pub fn solve_generalised(self, queue: &Queue, kind: u32, b: Matrix) -> Result<(), Error> {
        let (n, ty, one) = (self.n, b.ty(), Scalar::real(b.ty(), 1.0));
        let ((standard, _standard), minor) = (temporary(queue, ty, [n, n, 1])?, queue.scratch(4)?);
        cholesky::factorise(
            queue,
            [n, 1],
            (if self.is_upper { b.t() } else { b }, 0),
            minor.address(),
        )?;
        let factor = Structured::new(lower(b, self.is_upper), Band::LOWER);
        let divide = |by, x| blas::solve(queue, [n, n, 1], one, by, x);
        let multiply = |by, x| blas::multiply_in_place(queue, [n, n], one, by, x, x);

        mirror(queue, n, lower(self.a, self.is_upper), standard)?;
        match kind {
            1 => divide(factor, standard).and_then(|()| divide(factor.conj(), standard.t()))?,
            _ => multiply(factor.t().conj(), standard)
                .and_then(|()| multiply(factor.t(), standard.t()))?,
        }
        Self { a: standard, is_upper: false, ..self }.solve(queue, 1, None)?;
        if self.has_vectors {
            if kind == 3 {
                multiply(factor, standard)
            } else {
                divide(factor.t().conj(), standard)
            }?;
            blas::copy(queue, [n, n, 1], Band::WHOLE, standard, self.a)?;
        }
        let pass = |pass: &mut Arguments| {
            (pass.int(n as i32), [minor.address(), self.info].map(|it| pass.pointer(it, Type::I32)))
        };
        queue.for_each("hegv_info", 1, pass, |(n, [minor, info]), _| {
            when(minor.load().ne(0), || info.store(n + minor.load()))
        })
    }
}

/// LAPACK's `geev`, for the right vectors. If `values` is real, its first column gets the real parts and its
/// second the imaginary ones.
pub fn general(
    queue: &Queue,
    n: i64,
    a: Matrix,
    values: Matrix,
    vectors: Option<Matrix>,
    info: u64,
) -> Result<(), Error> {
    let (ty, columns) = (a.ty(), if vectors.is_some() { n } else { 0 });
    let host = Host::new(queue, 1, &[([n, n], ty), ([n, 1], ty.complex()), ([n, columns], ty)])?;
    host.send(0, Band::WHOLE, a)?;
    let job: Job = match ty {
        Type::F32 => iterations::general_real::<true>,
        Type::F64 => iterations::general_real::<false>,
        _ => iterations::general_complex,
    };
    host.run(job, info, n)?;
    match values.ty().is_complex() {
        true => host.receive(1, 1, values)?,
        false => host.receive_parts(1, values)?,
    }
    host.receive(2, columns, vectors.unwrap_or(a))
}
