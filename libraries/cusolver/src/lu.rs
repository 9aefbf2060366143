//! LU factorisation with partial pivoting. The columns are halved until a block can take them.

use blas::{
    Band, Diagonal, Matrix, Scalar, Structured,
    lu::{self, Pivots},
    product::{Product, Scaled},
};
use kernels::{Error, Queue};

/// One block factorises a panel of up to this many columns, or a whole matrix of up to four times that order.
const PANEL: i64 = 16;

/// Factorises the rows and columns of `a` from `start` on, and before `[m, n]`.
pub fn factorise(
    queue: &Queue,
    [m, n]: [i64; 2],
    a: Matrix,
    start: i64,
    pivots: Pivots,
    info: u64,
) -> Result<(), Error> {
    let (rows, columns) = (m - start, n - start);
    if columns <= PANEL || rows.max(columns) <= 4 * PANEL || rows == 0 {
        return lu::factorise(
            queue,
            [rows, columns, 1],
            (a.from(start, start), start),
            pivots,
            info,
        );
    }
    let half = rows.min(kernels::blocks_for(rows.min(columns), 2 * PANEL) * PANEL);
    let (middle, [one, minus_one]) = (start + half, [1.0, -1.0].map(|it| Scalar::real(a.ty(), it)));
    factorise(queue, [m, middle], a, start, pivots, info)?;

    let (lower, upper) = (
        Structured::new(a.from(start, start), Band::LOWER).with(Diagonal::Unit),
        a.from(start, middle),
    );
    lu::exchange_rows(queue, [n - middle, 1], a.from(0, middle), pivots, start..middle, false)?;
    blas::solve(queue, [half, n - middle, 1], one, lower, upper)?;
    if middle == m {
        return Ok(());
    }
    let product = Product::new([m - middle, n - middle, half], minus_one);
    blas::multiply(
        queue,
        product,
        &a.from(middle, start),
        &upper.t(),
        Scaled::new(a.from(middle, middle), one),
    )?;

    factorise(queue, [m, n], a, middle, pivots, info)?;
    lu::exchange_rows(queue, [half, 1], a.from(0, start), pivots, middle..m.min(n), false)
}
