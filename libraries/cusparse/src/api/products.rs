//! SpMV, SpMM and SDDMM, and the older products with a matrix in blocks.

use blas::Scalar;
use kernels::Type;
use math_types::*;

use super::{
    dense_descriptors::{DenseDescriptor, DenseHandle},
    sparse_descriptors::{SparseDescriptor, SparseHandle},
};
use crate::{
    Number, Out, Result,
    call::{Call, Data, Dense, Device, Op, check_reach},
    data_type,
    handle::Described,
    product::{self, Product},
    sparse::Sparse,
    supported, valid,
};

/// The factors of a product whose two inputs and whose result have these types.
fn factors(
    call: &Call,
    numbers: [Number; 2],
    compute: Type,
    [a, b, c]: [Type; 3],
) -> Result<[Scalar; 2]> {
    let fits = |it: Type| {
        it.widened().real().bytes() <= compute.widened().real().bytes()
            && (compute.is_complex() || !it.is_complex())
    };
    let is_possible =
        [a, b, c].into_iter().all(|it| fits(it) && (it.is_integer() || !compute.is_integer()));
    supported(
        is_possible && c.is_complex() == compute.is_complex() && c.real() != Type::I8,
        "a sparse product with these types",
    )?;
    Ok([call.scalar(numbers[0], compute)?, call.scalar(numbers[1], compute)?])
}

fn product(
    call: &Call,
    numbers: [Number; 2],
    compute: Type,
    a: Sparse,
    [b, c]: [Dense; 2],
) -> Result<Product> {
    valid(
        a.sizes() == [c.sizes[0], b.sizes[0]] && b.sizes[1] == c.sizes[1],
        "operands whose sizes do not go together",
    )?;
    let factors = factors(call, numbers, compute, [a.values.ty, b.matrix.ty(), c.matrix.ty()])?;
    let product = Product { factors, a, b: b.matrix, c: c.matrix, columns: c.sizes[1] };
    // The workspace has partial sums for each tile and column.
    check_reach(product.tiles(), product.columns).map(|()| product)
}

fn with_vector(
    call: &Call,
    op: Op,
    numbers: [Number; 2],
    a: SparseHandle,
    [x, y]: [DenseHandle; 2],
    compute: Data,
) -> Result<Product> {
    let vectors = [DenseDescriptor::vector(x)?, DenseDescriptor::vector(y)?];
    product(
        call,
        numbers,
        data_type(compute)?,
        SparseDescriptor::get(a)?.single()?.op(op)?,
        vectors,
    )
}

/// An input is one matrix, or as many as the result.
fn check_batches(inputs: [i64; 2], result: i64) -> Result {
    valid(inputs.iter().all(|&it| it == 1 || it == result), "batches of different sizes")
}

/// The products of a batch. Each is made only when it is needed, since a batch may have billions. They differ only
/// in their addresses, so the first one has any bad argument.
fn with_matrices(
    call: &Call,
    ops: [Op; 2],
    numbers: [Number; 2],
    a: SparseHandle,
    [b, c]: [DenseHandle; 2],
    compute: Data,
) -> Result<impl Iterator<Item = Result<Product>>> {
    let (a, b, c) = (SparseDescriptor::get(a)?, DenseDescriptor::get(b)?, DenseDescriptor::get(c)?);
    check_batches([a.batches, b.batches], c.batches)?;
    let member = move |it| {
        product(
            call,
            numbers,
            data_type(compute)?,
            a.member(it)?.op(ops[0])?,
            [b.member(it)?.op(ops[1])?, c.member(it)?],
        )
    };
    Ok((0..c.batches).map(member))
}

fn first<T>(mut batch: impl Iterator<Item = Result<T>>) -> Result<T> {
    batch.next().expect("a batch has at least one matrix")
}

/// The work of SDDMM for each matrix of a batch, which is made as in [`with_matrices`].
fn sampled(
    call: &Call,
    ops: [Op; 2],
    numbers: [Number; 2],
    [a, b]: [DenseHandle; 2],
    c: SparseHandle,
    compute: Data,
) -> Result<impl Iterator<Item = Result<impl FnOnce() -> Result>>> {
    let (a, b, c) = (DenseDescriptor::get(a)?, DenseDescriptor::get(b)?, SparseDescriptor::get(c)?);
    check_batches([a.batches, b.batches], c.batches)?;
    let member = move |it| {
        let (a, b, c) = (a.member(it)?.op(ops[0])?, b.member(it)?.op(ops[1])?, c.member(it)?);
        valid(
            c.sizes() == [a.sizes[0], b.sizes[1]] && a.sizes[1] == b.sizes[0],
            "operands whose sizes do not go together",
        )?;
        let factors = factors(
            call,
            numbers,
            data_type(compute)?,
            [a.matrix.ty(), b.matrix.ty(), c.values.ty],
        )?;
        Ok(move || Ok(product::sample(&call.queue, factors, a.sizes[1], [a.matrix, b.matrix], c)?))
    };
    Ok((0..c.batches).map(member))
}

routines! { untyped:
    fn cusparseSpMV_bufferSize(
        call, op: Op, alpha: Number, a: SparseHandle, x: DenseHandle, beta: Number, y: DenseHandle,
        compute: Data, _algorithm: u32, size: Out<u64>,
    ) {
        size.set(with_vector(call, op, [alpha, beta], a, [x, y], compute)?.workspace())
    }

    // Nothing is kept from one call to the next, so preprocessing only checks the arguments.
    fn cusparseSpMV_preprocess(
        call, op: Op, alpha: Number, a: SparseHandle, x: DenseHandle, beta: Number, y: DenseHandle,
        compute: Data,
    ) {
        with_vector(call, op, [alpha, beta], a, [x, y], compute).map(drop)
    }

    fn cusparseSpMV(
        call, op: Op, alpha: Number, a: SparseHandle, x: DenseHandle, beta: Number, y: DenseHandle,
        compute: Data, _algorithm: u32, buffer: Device,
    ) {
        let product = with_vector(call, op, [alpha, beta], a, [x, y], compute)?;
        Ok(product.run(call.lend(buffer, product.workspace()))?)
    }

    fn cusparseSpMM_bufferSize(
        call, op_a: Op, op_b: Op, alpha: Number, a: SparseHandle, b: DenseHandle, beta: Number,
        c: DenseHandle, compute: Data, _algorithm: u32, size: Out<u64>,
    ) {
        let products = with_matrices(call, [op_a, op_b], [alpha, beta], a, [b, c], compute)?;
        size.set(first(products)?.workspace())
    }

    fn cusparseSpMM_preprocess(
        call, op_a: Op, op_b: Op, alpha: Number, a: SparseHandle, b: DenseHandle, beta: Number,
        c: DenseHandle, compute: Data,
    ) {
        first(with_matrices(call, [op_a, op_b], [alpha, beta], a, [b, c], compute)?).map(drop)
    }

    fn cusparseSpMM(
        call, op_a: Op, op_b: Op, alpha: Number, a: SparseHandle, b: DenseHandle, beta: Number,
        c: DenseHandle, compute: Data, _algorithm: u32, buffer: Device,
    ) {
        for product in with_matrices(call, [op_a, op_b], [alpha, beta], a, [b, c], compute)? {
            let product = product?;
            product.run(call.lend(buffer, product.workspace()))?;
        }
        Ok(())
    }

    fn cusparseSDDMM_bufferSize(
        call, op_a: Op, op_b: Op, alpha: Number, a: DenseHandle, b: DenseHandle, beta: Number,
        c: SparseHandle, compute: Data, _algorithm: u32, size: Out<u64>,
    ) {
        first(sampled(call, [op_a, op_b], [alpha, beta], [a, b], c, compute)?)
            .and_then(|_| size.set(1))
    }

    fn cusparseSDDMM_preprocess(
        call, op_a: Op, op_b: Op, alpha: Number, a: DenseHandle, b: DenseHandle, beta: Number,
        c: SparseHandle, compute: Data,
    ) {
        first(sampled(call, [op_a, op_b], [alpha, beta], [a, b], c, compute)?).map(drop)
    }

    fn cusparseSDDMM(
        call, op_a: Op, op_b: Op, alpha: Number, a: DenseHandle, b: DenseHandle, beta: Number,
        c: SparseHandle, compute: Data,
    ) {
        sampled(call, [op_a, op_b], [alpha, beta], [a, b], c, compute)?.try_for_each(|run| run?())
    }
}

typed! { cusparse:
    fn bsrmv(
        call, direction: cusparseDirection_t, op: Op, m: Int, n: Int, blocks: Int, alpha: Number,
        description: Described, values: Device, offsets: Device, columns: Device, order: Int,
        x: Device, beta: Number, y: Device,
    ) {
        let a = call
            .bsr(description, (direction, order), [m, n], blocks, [values, offsets, columns])?
            .op(op)?;
        let [y, x] = [(y, a.sizes()[0]), (x, a.sizes()[1])]
            .map(|(it, length)| Dense::new(it, call.ty, [length, 1], length));
        Ok(product(call, [alpha, beta], call.ty, a, [x?, y?])?.run(&call.queue)?)
    }

    fn bsrmm(
        call, direction: cusparseDirection_t, op_a: Op, op_b: Op, m: Int, n: Int, k: Int,
        blocks: Int, alpha: Number, description: Described, values: Device, offsets: Device,
        columns: Device, order: Int, b: Device, ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        let a = call
            .bsr(description, (direction, order), [m, k], blocks, [values, offsets, columns])?
            .op(op_a)?;
        let [m, k] = a.sizes();
        let b = Dense::new(
            b,
            call.ty,
            if op_b == CUSPARSE_OPERATION_NON_TRANSPOSE { [k, n] } else { [n, k] },
            ldb,
        )?
        .op(op_b)?;
        Ok(product(call, [alpha, beta], call.ty, a, [b, Dense::new(c, call.ty, [m, n], ldc)?])?
            .run(&call.queue)?)
    }
}
