//! Cholesky's factorisation, of the lower triangle. That of the upper one is the same on the transposed view.

use blas::{
    Band, Matrix, PassedMatrix, Scalar, Structured,
    product::{Load, Product, Scaled},
};
use kernels::*;

/// The largest order that is not halved.
const LEAF: u32 = 32;

/// `a` is the part of each matrix that lies `start` down the diagonal. From a pivot that is not positive on, the
/// factor has NaNs.
pub fn factorise(
    queue: &Queue,
    [n, batches]: [i64; 2],
    (a, start): (Matrix, i64),
    info: u64,
) -> Result<(), Error> {
    if n <= LEAF.into() {
        return queue.launch(batches, |pass| Factorise {
            sizes: [n, start].map(|it| pass.int(it as i32)),
            a: a.pass_strided(pass),
            info: pass.pointer(info, Type::I32),
        });
    }
    let half = blocks_for(n, 2 * LEAF) * i64::from(LEAF);
    let (rest, below, [one, minus_one]) =
        (n - half, a.from(half, 0), [1.0, -1.0].map(|it| Scalar::real(a.ty(), it)));
    factorise(queue, [half, batches], (a, start), info)?;
    blas::solve(
        queue,
        [half, rest, batches],
        one,
        Structured::new(a.conj(), Band::LOWER),
        below.t(),
    )?;
    let product = Product::new([rest, rest, half], minus_one).batched(batches).only(Band::LOWER);
    blas::multiply(queue, product, &below, &below.conj(), Scaled::new(a.from(half, half), one))?;
    factorise(queue, [rest, batches], (a.from(half, half), start + half), info)
}

/// Solves `L * L' * X = B` in place of B.
pub fn solve(queue: &Queue, sizes: [i64; 3], factor: Matrix, b: Matrix) -> Result<(), Error> {
    let (lower, one) = (Structured::new(factor, Band::LOWER), Scalar::real(b.ty(), 1.0));
    blas::solve(queue, sizes, one, lower, b)?;
    blas::solve(queue, sizes, one, lower.t().conj(), b)
}

/// A warp has a matrix, and each thread a row.
#[derive(Hash)]
struct Factorise {
    /// The order, and how far down the diagonal of the whole matrix this part lies.
    sizes: [Value; 2],
    a: PassedMatrix,
    info: Pointer,
}

impl Kernel for Factorise {
    fn name(&self) -> String {
        format!("potrf_{}", self.a.ty())
    }

    fn threads(&self) -> u32 {
        LEAF
    }

    fn body(&self) {
        let ([n, start], a, row) = (self.sizes, self.a.in_batch(block_idx()), thread_idx());
        let (factor, info) = (shared(a.ty(), LEAF * LEAF), var(Type::I32.zero()));
        rolled_loop(0, n, 1, |j| {
            let is_inside = row.ge(j) & row.lt(n);
            let rest = var(is_inside.then_or(|| a.get(row, j), a.ty().zero()));
            rolled_loop(0, j, 1, |k| {
                rest.update(|it| {
                    (-factor.at(k * LEAF + row)).mul_add(factor.at(k * LEAF + j).conj(), it)
                })
            });
            let square = rest.get().re().shuffle(j);
            info.update(|it| (it.eq(0) & !square.gt(0)).select(start + j + 1, it));
            let pivot = square.gt(0).select(square.sqrt(), f64::NAN);
            let element = row.eq(j).select(pivot, rest.get() / pivot);
            factor.set(j * LEAF + row, element);
            when(is_inside, || a.set(row, j, element));
            syncthreads();
        });
        blas::lu::report(self.info, start, info.get());
    }
}
