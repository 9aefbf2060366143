//! The routines that only choose views of their operands, and then run the matrix product.

use kernels::{Error, Queue};

use crate::{
    Band, Matrix, Scalar, Structured, add,
    product::{Input, Product, Scaled},
};

/// `C = alpha * A * B + beta * C`.
pub fn multiply(
    queue: &Queue,
    product: Product,
    a: &impl Input,
    b_transposed: &impl Input,
    c: Scaled,
) -> Result<(), Error> {
    let [m, n, k] = product.sizes;
    let part = if product.band == Band::WHOLE { "" } else { ", for a triangle" };
    log::debug!("a product of {m} by {n} by {k}{part}");
    if k == 0 && c.beta.is(1.0) {
        Ok(())
    } else if n > 1 && (m == 1 || !c.c.has_contiguous_columns()) {
        product.t().run(queue, b_transposed, a, &c.t())
    } else {
        product.run(queue, a, b_transposed, &c)
    }
}

/// `C = alpha * A * B` for an `m` by `n` B, which may be C itself.
pub fn multiply_in_place(
    queue: &Queue,
    [m, n]: [i64; 2],
    alpha: Scalar,
    a: Structured,
    mut b: Matrix,
    c: Matrix,
) -> Result<(), Error> {
    let [zero, one] = [0.0, 1.0].map(|it| Scalar::real(c.ty, it));
    let bytes = m
        .checked_mul(n)
        .and_then(|it| it.checked_mul(b.ty.bytes().into()))
        .ok_or(Error::TooLarge)?;
    let scratch =
        (b.address == c.address && bytes > 0).then(|| queue.scratch(bytes as u64)).transpose()?;
    if let Some(scratch) = &scratch {
        let copy = match b.has_contiguous_columns() || n == 1 {
            true => Matrix::new(scratch.address(), b.ty, m),
            false => Matrix::new(scratch.address(), b.ty, n).t(),
        };
        add(queue, [m, n, 1], [(one, b), (zero, b)], copy)?;
        b = copy;
    }
    multiply(queue, Product::new([m, n, m], alpha), &a, &b.t(), Scaled::new(c, zero))
}

/// A triangle of `C = alpha * A * B' + beta * C`, where A and B are `n` by `k`. `B'` is the transpose of B,
/// or its conjugate transpose if C `is_hermitian`.
pub fn rank_k_update(
    queue: &Queue,
    [n, k]: [i64; 2],
    (triangle, is_hermitian): (Band, bool),
    alpha: Scalar,
    [a, b]: [Matrix; 2],
    c: Scaled,
) -> Result<(), Error> {
    let product = Product::new([n, n, k], alpha).summed_in(c.c.ty).only(triangle);
    multiply(
        queue,
        product,
        &a,
        &if is_hermitian { b.conj() } else { b },
        c.with_real_diagonal(is_hermitian),
    )
}
