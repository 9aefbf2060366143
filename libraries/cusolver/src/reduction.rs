//! Reduces a matrix to tridiagonal or bidiagonal form, one reflection at a time, by level 2 of BLAS.

use blas::{
    Band, Matrix, Scalar, Structured,
    product::{Product, Scaled},
};
use kernels::*;

use crate::temporary::temporary;

/// The room for one reflection at a time: its factor, its vector, and its product with a matrix.
struct Reflector<'a> {
    queue: &'a Queue,
    tau: Scalar,
    /// Its three columns hold the factor, the vector and the product.
    room: Matrix,
    _room: Scratch<'a>,
}

impl<'a> Reflector<'a> {
    fn new(queue: &'a Queue, ty: Type, longest: i64) -> Result<Self, Error> {
        let (room, scratch) = temporary(queue, ty, [longest, 3, 1])?;
        Ok(Self { queue, tau: Scalar::on_device(ty, scratch.address()), room, _room: scratch })
    }

    /// LAPACK's `larfg`, in place of `x`. The first element, which becomes real, also goes to `head`.
    fn make(&self, length: i64, x: Matrix, head: Matrix, factor: Matrix) -> Result<(), Error> {
        blas::copy(self.queue, [length, 1, 1], Band::WHOLE, x, self.room.from(0, 1))?;
        blas::qr::factorise(self.queue, [length, 1, 1], self.room.from(0, 1), self.room)?;
        blas::copy(self.queue, [length, 1, 1], Band::WHOLE, self.room.from(0, 1), x)?;
        let pass = |pass: &mut _| [self.room, head, factor].map(|it| it.pass_strided(pass));
        self.queue.for_each("larfg_results", 1, pass, |matrices, _| {
            let [room, head, factor] = matrices.map(|it| it.alone());
            factor.set(0, 0, room.get(0, 0));
            head.set(0, 0, room.get(0, 1).re());
            room.set(0, 1, 1);
        })
    }

    /// Multiplies C by the reflection's adjoint from the left.
    fn reflect_columns(&self, sizes: [i64; 2], c: Matrix) -> Result<(), Error> {
        self.reflect(sizes, self.room.from(0, 1), self.tau.conj(), c)
    }

    /// Multiplies C by the reflection from the right.
    fn reflect_rows(&self, [m, n]: [i64; 2], c: Matrix) -> Result<(), Error> {
        self.reflect([n, m], self.room.from(0, 1).conj(), self.tau, c.t())
    }

    /// `C -= tau * v * v' * C`
    fn reflect(&self, [m, n]: [i64; 2], v: Matrix, tau: Scalar, c: Matrix) -> Result<(), Error> {
        let (w, [zero, minus_one]) =
            (self.room.from(0, 2), [0.0, -1.0].map(|it| Scalar::real(c.ty(), it)));
        blas::multiply(
            self.queue,
            Product::new([n, 1, m], tau),
            &c.t(),
            &v.t().conj(),
            Scaled::new(w, zero),
        )?;
        let (sizes, term, c) = match c.has_contiguous_columns() {
            true => ([m, n], (minus_one, v, w), c),
            false => ([n, m], (minus_one, w, v), c.t()),
        };
        blas::rank_update(self.queue, sizes, &[term], Structured::new(c, Band::WHOLE))
    }
}

/// LAPACK's `hetrd` for the lower triangle, on a matrix that has both. The diagonal stays in it.
pub fn to_tridiagonal(
    queue: &Queue,
    n: i64,
    a: Matrix,
    [beside, tau]: [Matrix; 2],
) -> Result<(), Error> {
    let reflector = Reflector::new(queue, a.ty(), n)?;
    for j in 0..n - 1 {
        let (rest, corner) = (n - j - 1, a.from(j + 1, j + 1));
        reflector.make(rest, a.from(j + 1, j), beside.from(j, 0), tau.from(j, 0))?;
        reflector.reflect_columns([rest; 2], corner)?;
        reflector.reflect_rows([rest; 2], corner)?;
    }
    Ok(())
}

/// LAPACK's `gebrd`, for no fewer rows than columns.
pub fn to_bidiagonal(
    queue: &Queue,
    [m, n]: [i64; 2],
    a: Matrix,
    [d, e, tau_q, tau_p]: [Matrix; 4],
) -> Result<(), Error> {
    let reflector = Reflector::new(queue, a.ty(), m)?;
    for j in 0..n {
        let rest = n - j - 1;
        reflector.make(m - j, a.from(j, j), d.from(j, 0), tau_q.from(j, 0))?;
        if rest == 0 {
            return blas::set_diagonal(queue, [1; 3], 0, tau_p.from(j, 0));
        }
        reflector.reflect_columns([m - j, rest], a.from(j, j + 1))?;
        reflector.make(rest, a.from(j, j + 1).t().conj(), e.from(j, 0), tau_p.from(j, 0))?;
        reflector.reflect_rows([m - j - 1, rest], a.from(j + 1, j + 1))?;
    }
    Ok(())
}
