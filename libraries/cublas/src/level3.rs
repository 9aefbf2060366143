//! Level 3 except `gemm`, and the two extensions that add and scale matrices.
//!
//! A routine whose square matrix is on the right transposes all its matrices, which puts that one on the left.

use blas::{
    Batch, Scalar, Structured,
    product::{Product, Scaled},
};
use kernels::Type;
use library_api::types::{C, S};
use math_types::{CUBLAS_OP_C, CUBLAS_OP_N, CUBLAS_OP_T, cudaDataType_t as DataType};

use crate::{
    Number, Result,
    call::Call,
    operands::{
        Device, Diag, Fill, Op, Operands, Place, Side, check_sizes, is_left, triangle, triangular,
    },
    supported,
    types::ProductTypes,
    valid,
};

/// The `m` by `n` matrices of a routine that has a side, seen so that the square matrix is on their left.
struct Sided {
    is_left: bool,
    /// Their rows and columns in that view.
    size: [i64; 2],
}

impl Sided {
    fn new(side: Side, [m, n]: [i64; 2]) -> Result<Self> {
        check_sizes(&[m, n])?;
        is_left(side).map(|is_left| Self { is_left, size: if is_left { [m, n] } else { [n, m] } })
    }

    fn matrix(&self, operands: Operands, (address, leading): Place) -> Result<blas::Matrix> {
        operands.op(
            if self.is_left { CUBLAS_OP_N } else { CUBLAS_OP_T },
            address,
            leading,
            self.size,
        )
    }

    fn triangle(
        &self,
        operands: Operands,
        fill: Fill,
        (address, leading): Place,
    ) -> Result<Structured> {
        let a =
            operands.used_if(self.size[1] != 0).triangle(fill, address, leading, self.size[0])?;
        Ok(if self.is_left { a } else { a.t() })
    }
}

fn symmetric_product(
    call: &Call,
    (sided, fill): (Sided, Fill),
    mirror: fn(Structured) -> Structured,
    [alpha, beta]: [Number; 2],
    [a, b, c]: [Place; 3],
) -> Result {
    let (alpha, beta, [m, n]) = (call.scalar(alpha)?, call.scalar(beta)?, sided.size);
    let inputs = call.operands().times(alpha);
    let (a, b) = (mirror(sided.triangle(inputs, fill, a)?), sided.matrix(inputs, b)?);
    let c = Scaled::new(sided.matrix(call.operands(), c)?, beta);
    Ok(blas::multiply(&call.queue, Product::new([m, n, m], alpha), &a, &b.t(), c)?)
}

/// The arguments of `C = alpha * op(A) * op(B)' + beta * C`, for one triangle of C.
struct RankK {
    fill: Fill,
    op: Op,
    /// The size of `op(A)`.
    size: [i64; 2],
    factors: [Number; 2],
    matrices: [Place; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Terms {
    /// B is A.
    Square,
    One,
    /// The product is added to its own mirror image.
    Two,
}

fn rank_k(fill: Fill, op: Op, size: [i64; 2], factors: [Number; 2], matrices: [Place; 3]) -> RankK {
    RankK { fill, op, size, factors, matrices }
}

impl RankK {
    fn symmetric(self, call: &Call, terms: Terms, input: Type) -> Result {
        valid(
            self.op != CUBLAS_OP_C || !call.ty.is_complex(),
            "the operation C for a symmetric matrix",
        )?;
        self.run(call, terms, input, false)
    }

    fn hermitian(self, call: &Call, terms: Terms, input: Type) -> Result {
        valid(self.op != CUBLAS_OP_T, "the operation T for a Hermitian matrix")?;
        self.run(call, terms, input, true)
    }

    fn run(self, call: &Call, terms: Terms, input: Type, is_hermitian: bool) -> Result {
        let Self { fill, op, size: [n, k], factors: [alpha, beta], matrices: [a, b, c] } = self;
        let of_beta = if is_hermitian { call.ty.real() } else { call.ty };
        let alpha =
            call.scalar_of(alpha, if terms == Terms::Square { of_beta } else { call.ty })?;
        let (beta, inputs) = (call.scalar_of(beta, of_beta)?, Operands::of(input).times(alpha));
        let [a, b] = [inputs.op(op, a.0, a.1, [n, k])?, inputs.op(op, b.0, b.1, [n, k])?];
        let (c, part) =
            (call.operands().matrix(c.0, c.1, [n, n])?, (triangle(fill)?, is_hermitian));
        let update = |alpha, factors, beta| {
            blas::rank_k_update(&call.queue, [n, k], part, alpha, factors, Scaled::new(c, beta))
        };
        update(alpha, [a, b], beta)?;
        if terms == Terms::Two {
            update(
                if is_hermitian { alpha.conj() } else { alpha },
                [b, a],
                Scalar::real(of_beta, 1.0),
            )?;
        }
        Ok(())
    }
}

/// The type of A in the `Ex` forms, whose C is complex.
fn ex_input(a: DataType, c: DataType) -> Result<Type> {
    let types = ProductTypes::new([a, a, c], S)?;
    supported(types.result == C, "a real matrix in a complex routine").map(|()| types.factors)
}

fn solve(
    call: &Call,
    sided: Sided,
    (fill, op, diag): (Fill, Op, Diag),
    alpha: Number,
    [a, b]: [Place; 2],
    (batch, count): (Batch, i64),
) -> Result {
    check_sizes(&[count])?;
    let (alpha, operands, [m, n]) =
        (call.scalar(alpha)?, call.operands().batched(batch, count), sided.size);
    let a = triangular(op, diag, sided.triangle(operands.times(alpha), fill, a)?)?;
    Ok(blas::solve(&call.queue, [m, n, count], alpha, a, sided.matrix(operands, b)?)?)
}

routines! {
    fn cublasSsymm_v2: S | cublasDsymm_v2: D | cublasCsymm_v2: C | cublasZsymm_v2: Z (
        call, side: Side, fill: Fill, m: Int, n: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        let (shape, matrices) = ((Sided::new(side, [m, n])?, fill), [(a, lda), (b, ldb), (c, ldc)]);
        symmetric_product(call, shape, Structured::symmetric, [alpha, beta], matrices)
    }

    fn cublasChemm_v2: C | cublasZhemm_v2: Z (
        call, side: Side, fill: Fill, m: Int, n: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        let (shape, matrices) = ((Sided::new(side, [m, n])?, fill), [(a, lda), (b, ldb), (c, ldc)]);
        symmetric_product(call, shape, Structured::hermitian, [alpha, beta], matrices)
    }

    fn cublasSsyrk_v2: S | cublasDsyrk_v2: D | cublasCsyrk_v2: C | cublasZsyrk_v2: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, beta: Number,
        c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (a, lda), (c, ldc)])
            .symmetric(call, Terms::Square, call.ty)
    }

    fn cublasCherk_v2: C | cublasZherk_v2: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, beta: Number,
        c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (a, lda), (c, ldc)])
            .hermitian(call, Terms::Square, call.ty)
    }

    fn cublasCsyrkEx: C | cublasCsyrk3mEx: C (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, a_type: DataType,
        lda: Int, beta: Number, c: Device, c_type: DataType, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (a, lda), (c, ldc)])
            .symmetric(call, Terms::Square, ex_input(a_type, c_type)?)
    }

    fn cublasCherkEx: C | cublasCherk3mEx: C (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, a_type: DataType,
        lda: Int, beta: Number, c: Device, c_type: DataType, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (a, lda), (c, ldc)])
            .hermitian(call, Terms::Square, ex_input(a_type, c_type)?)
    }

    fn cublasSsyrkx: S | cublasDsyrkx: D | cublasCsyrkx: C | cublasZsyrkx: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .symmetric(call, Terms::One, call.ty)
    }

    fn cublasCherkx: C | cublasZherkx: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .hermitian(call, Terms::One, call.ty)
    }

    fn cublasSsyr2k_v2: S | cublasDsyr2k_v2: D | cublasCsyr2k_v2: C | cublasZsyr2k_v2: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .symmetric(call, Terms::Two, call.ty)
    }

    fn cublasCher2k_v2: C | cublasZher2k_v2: Z (
        call, fill: Fill, op: Op, n: Int, k: Int, alpha: Number, a: Device, lda: Int, b: Device,
        ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        rank_k(fill, op, [n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .hermitian(call, Terms::Two, call.ty)
    }

    fn cublasStrmm_v2: S | cublasDtrmm_v2: D | cublasCtrmm_v2: C | cublasZtrmm_v2: Z (
        call, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: Number, a: Device,
        lda: Int, b: Device, ldb: Int, c: Device, ldc: Int,
    ) {
        let (sided, alpha) = (Sided::new(side, [m, n])?, call.scalar(alpha)?);
        let inputs = call.operands().times(alpha);
        let a = triangular(op, diag, sided.triangle(inputs, fill, (a, lda))?)?;
        let (b, c) = (sided.matrix(inputs, (b, ldb))?, sided.matrix(call.operands(), (c, ldc))?);
        Ok(blas::multiply_in_place(&call.queue, sided.size, alpha, a, b, c)?)
    }

    fn cublasStrsm_v2: S | cublasDtrsm_v2: D | cublasCtrsm_v2: C | cublasZtrsm_v2: Z (
        call, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: Number, a: Device,
        lda: Int, b: Device, ldb: Int,
    ) {
        let (sided, one) = (Sided::new(side, [m, n])?, (Batch::Strided(0), 1));
        solve(call, sided, (fill, op, diag), alpha, [(a, lda), (b, ldb)], one)
    }

    fn cublasStrsmBatched: S | cublasDtrsmBatched: D | cublasCtrsmBatched: C
        | cublasZtrsmBatched: Z (
        call, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: Number, a: Device,
        lda: Int, b: Device, ldb: Int, count: Int,
    ) {
        let (sided, batch) = (Sided::new(side, [m, n])?, (Batch::Pointers, count));
        solve(call, sided, (fill, op, diag), alpha, [(a, lda), (b, ldb)], batch)
    }

    fn cublasSgeam: S | cublasDgeam: D | cublasCgeam: C | cublasZgeam: Z (
        call, op_a: Op, op_b: Op, m: Int, n: Int, alpha: Number, a: Device, lda: Int, beta: Number,
        b: Device, ldb: Int, c: Device, ldc: Int,
    ) {
        let term = |factor, op, address, leading| -> Result<_> {
            let factor = call.scalar(factor)?;
            let clashes = address == c && (op, leading) != (CUBLAS_OP_N, ldc);
            let is_read = !factor.is(0.0) && m != 0 && n != 0;
            valid(!(clashes && is_read), "a term of geam that is C in another layout")?;
            Ok((factor, call.operands().times(factor).op(op, address, leading, [m, n])?))
        };
        let terms = [term(alpha, op_a, a, lda)?, term(beta, op_b, b, ldb)?];
        Ok(blas::add(&call.queue, [m, n, 1], terms, call.operands().matrix(c, ldc, [m, n])?)?)
    }

    fn cublasSdgmm: S | cublasDdgmm: D | cublasCdgmm: C | cublasZdgmm: Z (
        call, side: Side, m: Int, n: Int, a: Device, lda: Int, x: Device, incx: Int, c: Device,
        ldc: Int,
    ) {
        let (sided, operands) = (Sided::new(side, [m, n])?, call.operands());
        let x = operands.used_if(sided.size[1] != 0).any_vector(x, incx, sided.size[0])?;
        let (a, c) = (sided.matrix(operands, (a, lda))?, sided.matrix(operands, (c, ldc))?);
        Ok(blas::scale_rows(&call.queue, sided.size, x, a, c)?)
    }
}
