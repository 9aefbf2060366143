//! Level 2: operations on a matrix and vectors.

use blas::{
    Band, Batch, Diagonal, Matrix, Scalar, Structured,
    product::{Input, Product, Scaled},
};
use kernels::Type;
use library_api::types::S;

use crate::{
    Number, Result,
    call::Call,
    operands::{
        Device, Diag, Fill, Op, Operands, Place, Vector, apply, check_sizes, operation, triangular,
    },
};

/// The size of `op(A)`.
fn size_of_op(op: Op, [m, n]: [i64; 2]) -> Result<[i64; 2]> {
    Ok(if operation(op)?[0] { [n, m] } else { [m, n] })
}

/// The operands of `y = alpha * A * x + beta * y` other than A, whose storage differs from routine to routine.
struct MatrixVector {
    /// A's rows and columns.
    size: [i64; 2],
    batches: i64,
    factors: [Number; 2],
    vectors: [Vector; 2],
    /// What A, x and y are like.
    operands: [Operands; 3],
}

impl MatrixVector {
    fn new(call: &Call, size: [i64; 2], factors: [Number; 2], vectors: [Vector; 2]) -> Self {
        Self { size, batches: 1, factors, vectors, operands: [call.operands(); 3] }
    }

    /// In a batch, y may have another type than A and x.
    fn batched(self, batches: i64, places: [Batch; 3], [input, output]: [Type; 2]) -> Self {
        let operands = [0, 1, 2]
            .map(|it| Operands::of([input, input, output][it]).batched(places[it], batches));
        Self { batches, operands, ..self }
    }

    fn run<A: Input>(self, call: &Call, a: impl FnOnce(Operands) -> Result<A>) -> Result {
        let Self { size: [m, n], batches, factors: [alpha, beta], vectors: [x, y], .. } = self;
        check_sizes(&[m, n, batches])?;
        let [alpha, beta] =
            [call.scalar_of(alpha, call.ty.widened())?, call.scalar_of(beta, call.ty.widened())?];
        // Unlike `gemm`, these routines leave y as it is if A is empty.
        let is_empty = m == 0 || n == 0;
        let [of_a, of_x, of_y] = self.operands.map(|it| it.used_if(!is_empty));
        let (a, x, y) = (
            a(of_a.times(alpha))?,
            of_x.times(alpha).vector(x.0, x.1, n)?,
            of_y.vector(y.0, y.1, m)?,
        );
        let product = Product::new([m, 1, n], alpha).batched(if is_empty { 0 } else { batches });
        Ok(blas::multiply(&call.queue, product, &a, &x.t(), Scaled::new(y, beta))?)
    }
}

/// Symmetric for real numbers, and Hermitian for complex ones.
fn self_adjoint(
    call: &Call,
    n: i64,
    factors: [Number; 2],
    vectors: [Vector; 2],
    a: impl FnOnce(Operands) -> Result<Structured>,
) -> Result {
    MatrixVector::new(call, [n, n], factors, vectors).run(call, |it| Ok(a(it)?.hermitian()))
}

fn multiply_in_place(call: &Call, n: i64, a: Structured, (x, incx): Vector) -> Result {
    let x = call.operands().vector(x, incx, n)?;
    Ok(blas::multiply_in_place(&call.queue, [n, 1], Scalar::real(call.ty, 1.0), a, x, x)?)
}

fn solve(call: &Call, n: i64, a: Structured, (x, incx): Vector) -> Result {
    let x = call.operands().vector(x, incx, n)?;
    Ok(blas::solve(&call.queue, [n, 1, 1], Scalar::real(call.ty, 1.0), a, x)?)
}

fn outer_product(
    call: &Call,
    [m, n]: [i64; 2],
    alpha: Number,
    [x, y]: [Vector; 2],
    conjugates: bool,
    (a, lda): Place,
) -> Result {
    let alpha = call.scalar(alpha)?;
    let operands = call.operands().times(alpha).used_if(m != 0 && n != 0);
    let (x, y) = (operands.vector(x.0, x.1, m)?, operands.vector(y.0, y.1, n)?);
    let a = Structured::new(operands.matrix(a, lda, [m, n])?, Band::WHOLE);
    Ok(blas::rank_update(
        &call.queue,
        [m, n],
        &[(alpha, x, if conjugates { y.conj() } else { y })],
        a,
    )?)
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    Plain,
    Hermitian,
}

/// `A += alpha * x * x'` for one vector, and `A += alpha * x * y' + (alpha * x * y')'` for two.
fn symmetric_update(
    call: &Call,
    n: i64,
    symmetry: Symmetry,
    alpha: Number,
    vectors: &[Vector],
    a: impl FnOnce(Operands) -> Result<Structured>,
) -> Result {
    let is_hermitian = symmetry == Symmetry::Hermitian;
    let alpha = call.scalar_of(
        alpha,
        if is_hermitian && vectors.len() == 1 { call.ty.real() } else { call.ty },
    )?;
    let operands = call.operands().times(alpha);
    let view = |(address, increment)| operands.vector(address, increment, n);
    let (x, y) = (view(vectors[0])?, view(vectors[vectors.len() - 1])?);
    let (terms, diagonal): ([(Scalar, Matrix, Matrix); 2], _) = match symmetry {
        Symmetry::Plain => ([(alpha, x, y), (alpha, y, x)], Diagonal::Stored),
        Symmetry::Hermitian => {
            ([(alpha, x, y.conj()), (alpha.conj(), y, x.conj())], Diagonal::Real)
        }
    };
    Ok(blas::rank_update(
        &call.queue,
        [n, n],
        &terms[..vectors.len()],
        a(operands)?.with(diagonal),
    )?)
}

routines! {
    fn cublasSgemv_v2: S | cublasDgemv_v2: D | cublasCgemv_v2: C | cublasZgemv_v2: Z (
        call, op: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int,
    ) {
        let size = size_of_op(op, [m, n])?;
        MatrixVector::new(call, size, [alpha, beta], [(x, incx), (y, incy)])
            .run(call, |it| it.op(op, a, lda, size))
    }

    fn cublasSgemvBatched: S | cublasDgemvBatched: D | cublasCgemvBatched: C | cublasZgemvBatched: Z
        | cublasHSHgemvBatched: H | cublasTSTgemvBatched: BF16 (
        call, op: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int, batches: Int,
    ) {
        let size = size_of_op(op, [m, n])?;
        MatrixVector::new(call, size, [alpha, beta], [(x, incx), (y, incy)])
            .batched(batches, [Batch::Pointers; 3], [call.ty; 2])
            .run(call, |it| it.op(op, a, lda, size))
    }

    fn cublasHSSgemvBatched: H | cublasTSSgemvBatched: BF16 (
        call, op: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int, batches: Int,
    ) {
        let size = size_of_op(op, [m, n])?;
        MatrixVector::new(call, size, [alpha, beta], [(x, incx), (y, incy)])
            .batched(batches, [Batch::Pointers; 3], [call.ty, S])
            .run(call, |it| it.op(op, a, lda, size))
    }

    fn cublasSgemvStridedBatched: S | cublasDgemvStridedBatched: D | cublasCgemvStridedBatched: C
        | cublasZgemvStridedBatched: Z | cublasHSHgemvStridedBatched: H
        | cublasTSTgemvStridedBatched: BF16 (
        call, op: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, stride_a: i64, x: Device,
        incx: Int, stride_x: i64, beta: Number, y: Device, incy: Int, stride_y: i64, batches: Int,
    ) {
        let size = size_of_op(op, [m, n])?;
        MatrixVector::new(call, size, [alpha, beta], [(x, incx), (y, incy)])
            .batched(batches, [stride_a, stride_x, stride_y].map(Batch::Strided), [call.ty; 2])
            .run(call, |it| it.op(op, a, lda, size))
    }

    fn cublasHSSgemvStridedBatched: H | cublasTSSgemvStridedBatched: BF16 (
        call, op: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, stride_a: i64, x: Device,
        incx: Int, stride_x: i64, beta: Number, y: Device, incy: Int, stride_y: i64, batches: Int,
    ) {
        let size = size_of_op(op, [m, n])?;
        MatrixVector::new(call, size, [alpha, beta], [(x, incx), (y, incy)])
            .batched(batches, [stride_a, stride_x, stride_y].map(Batch::Strided), [call.ty, S])
            .run(call, |it| it.op(op, a, lda, size))
    }

    fn cublasSgbmv_v2: S | cublasDgbmv_v2: D | cublasCgbmv_v2: C | cublasZgbmv_v2: Z (
        call, op: Op, m: Int, n: Int, below: Int, above: Int, alpha: Number, a: Device, lda: Int,
        x: Device, incx: Int, beta: Number, y: Device, incy: Int,
    ) {
        MatrixVector::new(call, size_of_op(op, [m, n])?, [alpha, beta], [(x, incx), (y, incy)])
            .run(call, |it| apply(op, it.band(a, lda, n, [below, above])?))
    }

    fn cublasSsymv_v2: S | cublasDsymv_v2: D | cublasCsymv_v2: C | cublasZsymv_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int,
    ) {
        MatrixVector::new(call, [n, n], [alpha, beta], [(x, incx), (y, incy)])
            .run(call, |it| Ok(it.triangle(fill, a, lda, n)?.symmetric()))
    }

    fn cublasChemv_v2: C | cublasZhemv_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int,
    ) {
        let vectors = [(x, incx), (y, incy)];
        self_adjoint(call, n, [alpha, beta], vectors, |it| it.triangle(fill, a, lda, n))
    }

    fn cublasSsbmv_v2: S | cublasDsbmv_v2: D | cublasChbmv_v2: C | cublasZhbmv_v2: Z (
        call, fill: Fill, n: Int, k: Int, alpha: Number, a: Device, lda: Int, x: Device, incx: Int,
        beta: Number, y: Device, incy: Int,
    ) {
        let vectors = [(x, incx), (y, incy)];
        self_adjoint(call, n, [alpha, beta], vectors, |it| it.half_band(fill, a, lda, [n, k]))
    }

    fn cublasSspmv_v2: S | cublasDspmv_v2: D | cublasChpmv_v2: C | cublasZhpmv_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, a: Device, x: Device, incx: Int, beta: Number,
        y: Device, incy: Int,
    ) {
        self_adjoint(call, n, [alpha, beta], [(x, incx), (y, incy)], |it| it.packed(fill, a, n))
    }

    fn cublasStrmv_v2: S | cublasDtrmv_v2: D | cublasCtrmv_v2: C | cublasZtrmv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, a: Device, lda: Int, x: Device, incx: Int,
    ) {
        let a = call.operands().triangle(fill, a, lda, n)?;
        multiply_in_place(call, n, triangular(op, diag, a)?, (x, incx))
    }

    fn cublasStbmv_v2: S | cublasDtbmv_v2: D | cublasCtbmv_v2: C | cublasZtbmv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, k: Int, a: Device, lda: Int, x: Device,
        incx: Int,
    ) {
        let a = call.operands().half_band(fill, a, lda, [n, k])?;
        multiply_in_place(call, n, triangular(op, diag, a)?, (x, incx))
    }

    fn cublasStpmv_v2: S | cublasDtpmv_v2: D | cublasCtpmv_v2: C | cublasZtpmv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, a: Device, x: Device, incx: Int,
    ) {
        let a = call.operands().packed(fill, a, n)?;
        multiply_in_place(call, n, triangular(op, diag, a)?, (x, incx))
    }

    fn cublasStrsv_v2: S | cublasDtrsv_v2: D | cublasCtrsv_v2: C | cublasZtrsv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, a: Device, lda: Int, x: Device, incx: Int,
    ) {
        let a = call.operands().triangle(fill, a, lda, n)?;
        solve(call, n, triangular(op, diag, a)?, (x, incx))
    }

    fn cublasStbsv_v2: S | cublasDtbsv_v2: D | cublasCtbsv_v2: C | cublasZtbsv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, k: Int, a: Device, lda: Int, x: Device,
        incx: Int,
    ) {
        let a = call.operands().half_band(fill, a, lda, [n, k])?;
        solve(call, n, triangular(op, diag, a)?, (x, incx))
    }

    fn cublasStpsv_v2: S | cublasDtpsv_v2: D | cublasCtpsv_v2: C | cublasZtpsv_v2: Z (
        call, fill: Fill, op: Op, diag: Diag, n: Int, a: Device, x: Device, incx: Int,
    ) {
        solve(call, n, triangular(op, diag, call.operands().packed(fill, a, n)?)?, (x, incx))
    }

    fn cublasSger_v2: S | cublasDger_v2: D | cublasCgeru_v2: C | cublasZgeru_v2: Z (
        call, m: Int, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int, a: Device,
        lda: Int,
    ) {
        outer_product(call, [m, n], alpha, [(x, incx), (y, incy)], false, (a, lda))
    }

    fn cublasCgerc_v2: C | cublasZgerc_v2: Z (
        call, m: Int, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int, a: Device,
        lda: Int,
    ) {
        outer_product(call, [m, n], alpha, [(x, incx), (y, incy)], true, (a, lda))
    }

    fn cublasSsyr_v2: S | cublasDsyr_v2: D | cublasCsyr_v2: C | cublasZsyr_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, a: Device, lda: Int,
    ) {
        let a = |it: Operands| it.triangle(fill, a, lda, n);
        symmetric_update(call, n, Symmetry::Plain, alpha, &[(x, incx)], a)
    }

    fn cublasCher_v2: C | cublasZher_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, a: Device, lda: Int,
    ) {
        let a = |it: Operands| it.triangle(fill, a, lda, n);
        symmetric_update(call, n, Symmetry::Hermitian, alpha, &[(x, incx)], a)
    }

    fn cublasSspr_v2: S | cublasDspr_v2: D | cublasChpr_v2: C | cublasZhpr_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, a: Device,
    ) {
        let a = |it: Operands| it.packed(fill, a, n);
        symmetric_update(call, n, Symmetry::Hermitian, alpha, &[(x, incx)], a)
    }

    fn cublasSsyr2_v2: S | cublasDsyr2_v2: D | cublasCsyr2_v2: C | cublasZsyr2_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int,
        a: Device, lda: Int,
    ) {
        let a = |it: Operands| it.triangle(fill, a, lda, n);
        symmetric_update(call, n, Symmetry::Plain, alpha, &[(x, incx), (y, incy)], a)
    }

    fn cublasCher2_v2: C | cublasZher2_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int,
        a: Device, lda: Int,
    ) {
        let a = |it: Operands| it.triangle(fill, a, lda, n);
        symmetric_update(call, n, Symmetry::Hermitian, alpha, &[(x, incx), (y, incy)], a)
    }

    fn cublasSspr2_v2: S | cublasDspr2_v2: D | cublasChpr2_v2: C | cublasZhpr2_v2: Z (
        call, fill: Fill, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int,
        a: Device,
    ) {
        let a = |it: Operands| it.packed(fill, a, n);
        symmetric_update(call, n, Symmetry::Hermitian, alpha, &[(x, incx), (y, incy)], a)
    }
}

routines! { narrow:
    fn cublasStpttr: S | cublasDtpttr: D | cublasCtpttr: C | cublasZtpttr: Z (
        call, fill: Fill, n: Int, packed: Device, a: Device, lda: Int,
    ) {
        let to = call.operands().triangle(fill, a, lda, n)?;
        Ok(blas::copy_band(&call.queue, n, call.operands().packed(fill, packed, n)?, to)?)
    }

    fn cublasStrttp: S | cublasDtrttp: D | cublasCtrttp: C | cublasZtrttp: Z (
        call, fill: Fill, n: Int, a: Device, lda: Int, packed: Device,
    ) {
        let from = call.operands().triangle(fill, a, lda, n)?;
        Ok(blas::copy_band(&call.queue, n, from, call.operands().packed(fill, packed, n)?)?)
    }
}
