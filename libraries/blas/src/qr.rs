//! QR factorisation of a batch of small matrices by Householder reflections, in LAPACK's form, and least
//! squares. One block factorises one matrix.

use kernels::*;

use crate::{
    Band, Matrix, PassedMatrix, Scalar, Structured,
    lu::{LANES, find_singular, threads_for},
    product::Load,
};

/// R replaces the upper triangle of A. The reflections' vectors go below it, and their factors to `tau`.
pub fn factorise(queue: &Queue, sizes: [i64; 3], a: Matrix, tau: Matrix) -> Result<(), Error> {
    launch(queue, sizes, a, Some(tau), (a, 0))
}

/// Factorises A, and multiplies the `sides` columns of C by the adjoint of Q.
pub fn reduce(
    queue: &Queue,
    sizes: [i64; 3],
    a: Matrix,
    (c, sides): (Matrix, i64),
) -> Result<(), Error> {
    launch(queue, sizes, a, None, (c, sides))
}

/// Minimises the residual of `A * X = C`, where A has no fewer rows than columns. A is factorised, and X
/// replaces the first rows of C's `sides` columns. `info` is as in [`crate::lu`], for R.
pub fn least_squares(
    queue: &Queue,
    sizes: [i64; 3],
    a: Matrix,
    (c, sides): (Matrix, i64),
    info: u64,
) -> Result<(), Error> {
    let [_, n, batches] = sizes;
    reduce(queue, sizes, a, (c, sides))?;
    find_singular(queue, [n, batches], a, info)?;
    crate::solve(
        queue,
        [n, sides, batches],
        Scalar::real(c.ty, 1.0),
        Structured::new(a, Band::UPPER),
        c,
    )
}

fn launch(
    queue: &Queue,
    [m, n, batches]: [i64; 3],
    a: Matrix,
    tau: Option<Matrix>,
    (c, sides): (Matrix, i64),
) -> Result<(), Error> {
    queue.launch(if m.min(n) == 0 { 0 } else { batches }, |pass| Factorise {
        threads: threads_for(m),
        sizes: [m, n, sides].map(|it| pass.int(it as i32)),
        matrices: [a, c, tau.unwrap_or(a)].map(|it| it.pass_by_columns(pass)),
        keeps_tau: pass.flag(tau.is_some()),
    })
}

#[derive(Hash)]
struct Factorise {
    threads: u32,
    sizes: [Value; 3],
    /// A, a matrix that gets the same reflections, and their factors.
    matrices: [PassedMatrix; 3],
    keeps_tau: Condition,
}

impl Kernel for Factorise {
    fn name(&self) -> String {
        format!("geqrf_{}", self.matrices[0].ty())
    }

    fn threads(&self) -> u32 {
        self.threads
    }

    fn body(&self) {
        let ([m, n, sides], [a, c, factors]) =
            (self.sizes, self.matrices.map(|it| it.in_batch(block_idx())));
        rolled_loop(0, m.min(n), 1, |j| {
            let column = a.pointer(0, j);
            let (scale, alpha, below) = scaled_norm(column, j, m);
            let is_needed = below.ne(0) | alpha.im().ne(0);
            let beta = -alpha.abs().hypot(below).copysign(alpha.re());
            let tau = is_needed.select((beta - alpha) / beta, 0);
            when(thread_idx().eq(0) & self.keeps_tau, || factors.set(j, 0, tau));
            when(is_needed, || {
                rolled_loop(j + thread_idx(), m, self.threads, |row| {
                    column.set(
                        row,
                        row.eq(j).select(beta * scale, column.at(row) / scale / (alpha - beta)),
                    );
                });
            });
            syncthreads();
            reflect(a, [j + 1, n], column, [j, m], tau.conj());
            reflect(c, [Type::I32.zero(), sides], column, [j, m], tau.conj());
            syncthreads();
        });
    }
}

/// Measures a column from `start` on. Returns a scale, which is the largest real or imaginary part there, and then
/// the first element and the norm of the others, both divided by that scale. So no square overflows, and a reflection
/// is orthogonal even if the column is subnormal.
fn scaled_norm(column: Pointer, start: Value, end: Value) -> (Value, Value, Value) {
    let first = column.at(start);
    let fold = |add: &dyn Fn(Value, Value) -> Value| {
        let result = var(column.element().real().zero());
        rolled_loop(start + 1 + thread_idx(), end, block_dim(), |row| {
            result.update(|it| add(it, column.at(row)))
        });
        result.get()
    };
    let larger = |most: Value, it: Value| most.max(it.re().abs()).max(it.im().abs());
    let largest = larger(fold(&larger), first);
    let largest = reduce_block(&[largest], |a, b| vec![a[0].max(b[0])])[0];
    let scale = largest.ne(0).select(largest, 1);
    let squares = fold(&|sum, it| sum + ((it / scale).conj() * (it / scale)).re());
    (scale, first / scale, reduce_block(&[squares], |a, b| vec![a[0] + b[0]])[0].sqrt())
}

/// Multiplies some columns by `I - tau * v * v'`. The vector starts with a 1 at the row `top`, and the rest is
/// in `below`. Each warp takes a column. A warp that has none left still goes round the loop, so that all
/// reach the shuffles together.
fn reflect(
    matrix: PassedMatrix,
    [start, end]: [Value; 2],
    below: Pointer,
    [top, bottom]: [Value; 2],
    tau: Value,
) {
    let v = |row: Value| row.ne(top).select(below.at(row), 1);
    rolled_loop(start, end, block_dim() / LANES, |first| {
        let column = first + thread_idx() / LANES;
        let bottom = (column.lt(end) & tau.ne(0)).select(bottom, 0);
        let each_row =
            |body: &dyn Fn(Value)| rolled_loop(top + thread_idx() % LANES, bottom, LANES, body);
        let dot = var(tau.ty().zero());
        each_row(&|row| dot.update(|it| v(row).conj().mul_add(matrix.get(row, column), it)));
        let factor = -tau * reduce_lanes(LANES, &[dot.get()], |a, b| vec![a[0] + b[0]])[0];
        each_row(&|row| matrix.set(row, column, v(row).mul_add(factor, matrix.get(row, column))));
    });
}
