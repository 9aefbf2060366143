//! LU factorisation of a batch of small matrices, and what is computed from the factors. One block
//! factorises one matrix.
//!
//! Pivots and `info` are LAPACK's, on the device. A null address stands for no pivoting,
//! or for an `info` that nobody wants.

use std::ops::Range;

use kernels::*;

use crate::{
    Band, Diagonal, Matrix, PassedMatrix, Scalar, Structured,
    elementwise::{Elementwise, for_each_element},
    product::Load,
    reductions::best_candidate,
};

/// The threads that lie along a column.
pub(crate) const LANES: u32 = 32;

/// The size of a block that has a matrix of that many rows to itself.
pub(crate) fn threads_for(rows: i64) -> u32 {
    if rows <= LANES.into() { 2 * LANES } else { THREADS }
}

/// The address of the pivots, and their type of integer.
#[derive(Clone, Copy)]
pub struct Pivots(pub u64, pub Type);

impl From<u64> for Pivots {
    fn from(address: u64) -> Self {
        Self(address, Type::I32)
    }
}

/// `P * A = L * U`, in place. A may be the part of a larger matrix that lies this far down the diagonal. Pivots and
/// `info` then count in that matrix, and an earlier `info` stays.
pub fn factorise(
    queue: &Queue,
    [m, n, batches]: [i64; 3],
    (a, start): (Matrix, i64),
    pivots: Pivots,
    info: u64,
) -> Result<(), Error> {
    queue.launch(batches, |pass| Factorise {
        threads: threads_for(m),
        sizes: [m, n, start].map(|it| pass.int(it as i32)),
        a: a.pass_by_columns(pass),
        pivots: pass.pointer(pivots.0, pivots.1),
        info: pass.pointer(info, Type::I32),
    })
}

#[derive(Hash)]
struct Factorise {
    threads: u32,
    /// The rows, the columns and the start.
    sizes: [Value; 3],
    a: PassedMatrix,
    pivots: Pointer,
    info: Pointer,
}

impl Kernel for Factorise {
    fn name(&self) -> String {
        format!("getrf_{}", self.a.ty())
    }

    fn threads(&self) -> u32 {
        self.threads
    }

    fn body(&self) {
        let ([m, n, start], a, thread) = (self.sizes, self.a.in_batch(block_idx()), thread_idx());
        let info = var(Type::I32.zero());
        rolled_loop(0, m.min(n), 1, |j| {
            when(!self.pivots.is_null(), || {
                let pivot = largest_in_column(a, j, m);
                when(thread.eq(0), || {
                    (self.pivots + block_idx().to(Type::I64) * n).set(start + j, start + pivot + 1)
                });
                rolled_loop(thread, n, self.threads, |column| swap_rows(a, [j, pivot], column));
                syncthreads();
            });
            let pivot = a.get(j, j);
            info.update(|it| (it.eq(0) & pivot.eq(0)).select(start + j + 1, it));
            rolled_loop(j + 1 + thread, m, self.threads, |row| {
                when(pivot.ne(0), || a.set(row, j, a.get(row, j) / pivot))
            });
            syncthreads();
            rolled_loop(j + 1 + thread / LANES, n, self.threads / LANES, |column| {
                let factor = -a.get(j, column);
                rolled_loop(j + 1 + thread % LANES, m, LANES, |row| {
                    a.set(row, column, a.get(row, j).mul_add(factor, a.get(row, column)));
                });
            });
            syncthreads();
        });
        report(self.info, start, info.get());
    }
}

/// Stores the `info` of a block's matrix. If that matrix starts further down the diagonal of a larger one, a failure
/// from an earlier part stays.
pub fn report(infos: Pointer, start: Value, info: Value) {
    when(thread_idx().eq(0) & !infos.is_null(), || {
        when(start.eq(0) | infos.at(block_idx()).eq(0), || infos.set(block_idx(), info));
    });
}

/// The first row, from the diagonal down, whose element is largest. It is the diagonal's if all are NaN.
fn largest_in_column(a: PassedMatrix, column: Value, n: Value) -> Value {
    let best = [var(a.ty().real().value(-1)), var(column)];
    rolled_loop(column + thread_idx(), n, block_dim(), |row| {
        let better = best_candidate(&[a.get(row, column).abs1(), row], &best.map(Var::get));
        best.into_iter().zip(better).for_each(|(to, it)| to.set(it));
    });
    reduce_block(&best.map(Var::get), best_candidate)[1]
}

fn swap_rows(matrix: PassedMatrix, rows: [Value; 2], column: Value) {
    let [first, second] = rows.map(|row| matrix.pointer(row, column));
    let [a, b] = [first.load(), second.load()];
    first.store(b);
    second.store(a);
}

/// Solves `A * X = B` in place of B, from A's factors. With `is_transposed`, it solves with A's transpose.
/// `sizes` are B's rows and columns, and the number of systems.
pub fn solve(
    queue: &Queue,
    sizes: [i64; 3],
    factors: Matrix,
    is_transposed: bool,
    pivots: Pivots,
    b: Matrix,
) -> Result<(), Error> {
    let (lower, upper) = (
        Structured::new(factors, Band::LOWER).with(Diagonal::Unit),
        Structured::new(factors, Band::UPPER),
    );
    let substitute = |triangle| crate::solve(queue, sizes, Scalar::real(b.ty, 1.0), triangle, b);
    let [n, sides, batches] = sizes;
    let permute = || exchange_rows(queue, [sides, batches], b, pivots, 0..n, is_transposed);
    match is_transposed {
        false => permute().and_then(|()| substitute(lower)).and_then(|()| substitute(upper)),
        true => substitute(upper.t()).and_then(|()| substitute(lower.t())).and_then(|()| permute()),
    }
}

/// Exchanges each of these rows with the one that its pivot names, in turn. A thread has one column. In a batch,
/// each matrix has `rows.end` pivots.
pub fn exchange_rows(
    queue: &Queue,
    [columns, batches]: [i64; 2],
    b: Matrix,
    pivots: Pivots,
    rows: Range<i64>,
    is_backward: bool,
) -> Result<(), Error> {
    let pass = |pass: &mut Arguments| {
        let rows = [rows.start, rows.end].map(|it| pass.long(it));
        (rows, pass.flag(is_backward), pass.pointer(pivots.0, pivots.1), b.pass_by_columns(pass))
    };
    let sizes = [i64::from(pivots.0 != 0), columns, batches];
    crate::each_element(
        queue,
        "laswp",
        (sizes, &[]),
        pass,
        |([start, end], is_backward, pivots, b), [_, column, batch]| {
            let (b, pivots) = (b.in_batch(batch), pivots + batch * end);
            rolled_loop(start, end, 1, |step| {
                let row = is_backward.select(start + end - 1 - step, step);
                swap_rows(b, [row, pivots.at(row) - 1], column);
            });
        },
    )
}

/// Writes the inverse of A to C, from A's factors.
pub fn invert(
    queue: &Queue,
    [n, batches]: [i64; 2],
    factors: Matrix,
    pivots: u64,
    c: Matrix,
    info: u64,
) -> Result<(), Error> {
    find_singular(queue, [n, batches], factors, info)?;
    crate::set_diagonal(queue, [n, n, batches], 1, c)?;
    solve(queue, [n, n, batches], factors, false, pivots.into(), c)
}

/// Sets each `info` to the index, from 1, of the first zero on the diagonal, or else to 0.
pub fn find_singular(
    queue: &Queue,
    [n, batches]: [i64; 2],
    a: Matrix,
    info: u64,
) -> Result<(), Error> {
    // A thread takes one matrix, so the batch is launched as the rows of a single column.
    for_each_element(queue, [if info == 0 { 0 } else { batches }, 1, 1], &[], |pass| FindSingular {
        n: pass.int(n as i32),
        a: a.pass_by_columns(pass),
        info: pass.pointer(info, Type::I32),
    })
}

#[derive(Hash)]
struct FindSingular {
    n: Value,
    a: PassedMatrix,
    info: Pointer,
}

impl Elementwise for FindSingular {
    fn name(&self) -> String {
        format!("find_singular_{}", self.a.ty())
    }

    fn apply(&self, _: Value, batch: Value, _: Value) {
        let info = var(Type::I32.zero());
        rolled_loop(0, self.n, 1, |j| {
            let is_zero = self.a.in_batch(batch).get(j, j).eq(0);
            info.update(|it| (it.eq(0) & is_zero).select(j + 1, it));
        });
        self.info.set(batch, info.get());
    }
}
