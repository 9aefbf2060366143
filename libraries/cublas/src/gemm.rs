//! The general matrix product, in all its forms.

use blas::{
    Batch, Matrix,
    product::{Product, Scaled},
};
use kernels::Type;
use library_api::types::S;
use math_types::{cublasComputeType_t as Compute, cudaDataType_t as DataType};

use crate::{
    In, Number, Result,
    call::Call,
    operands::{Device, Op, Operands, Place, check_sizes},
    supported,
    types::{ProductTypes, compute_type},
    valid,
};

/// The arguments of `C = alpha * op(A) * op(B) + beta * C`.
struct Gemm {
    ops: [Op; 2],
    sizes: [i64; 3],
    factors: [Number; 2],
    matrices: [Place; 3],
    /// Where the batches of A, B and C are, and the number of products.
    batch: ([Batch; 3], i64),
}

fn gemm(ops: [Op; 2], sizes: [i64; 3], factors: [Number; 2], matrices: [Place; 3]) -> Gemm {
    Gemm { ops, sizes, factors, matrices, batch: ([Batch::Strided(0); 3], 1) }
}

/// A product whose arguments are valid.
struct Checked(Product, [Matrix; 2], Scaled);

impl Gemm {
    fn pointers(self, count: i64) -> Self {
        Self { batch: ([Batch::Pointers; 3], count), ..self }
    }

    fn strided(self, strides: [i64; 3], count: i64) -> Self {
        Self { batch: (strides.map(Batch::Strided), count), ..self }
    }

    fn check(self, call: &Call, types: ProductTypes) -> Result<Checked> {
        let Self { ops, sizes: [m, n, k], factors, matrices: [a, b, c], batch: (places, count) } =
            self;
        check_sizes(&[m, n, k, count])?;
        let [alpha, beta] =
            [call.scalar_of(factors[0], types.scale)?, call.scalar_of(factors[1], types.scale)?];
        let inputs = Operands::of(types.factors).times(alpha).used_if(m != 0 && n != 0);
        let a = inputs.batched(places[0], count).op(ops[0], a.0, a.1, [m, k])?;
        let b = inputs.batched(places[1], count).op(ops[1], b.0, b.1, [k, n])?;
        let c = Operands::of(types.result).batched(places[2], count).matrix(c.0, c.1, [m, n])?;
        Ok(Checked(Product::new([m, n, k], alpha).batched(count), [a, b], Scaled::new(c, beta)))
    }

    fn run(self, call: &Call, types: ProductTypes) -> Result {
        self.check(call, types)?.run(call)
    }
}

impl Checked {
    fn run(self, call: &Call) -> Result {
        let Self(product, [a, b], c) = self;
        Ok(blas::multiply(&call.queue, product, &a, &b.t(), c)?)
    }
}

/// The algorithm is a hint, and each known one gets Carmine's own choice.
fn ex_types(types: [DataType; 3], compute: Compute, algorithm: i32) -> Result<ProductTypes> {
    supported(
        matches!(algorithm, -1..=23 | 99..=115 | 999),
        "an unknown algorithm of cublasGemmEx",
    )?;
    ProductTypes::new(types, compute_type(compute)?)
}

/// The arrays of a grouped product, which have an element for each group.
struct Groups<'a> {
    count: i64,
    ops: [In<'a, Op>; 2],
    /// m, n and k, the three leading dimensions, and the number of products in the group.
    integers: [In<'a, u8>; 7],
    factors: [Number; 2],
    /// The arrays of pointers, which have an element for each product.
    matrices: [Device; 3],
}

impl Groups<'_> {
    /// Checks all groups before it runs any.
    fn run(self, call: &Call, types: ProductTypes) -> Result {
        check_sizes(&[self.count])?;
        supported(!call.has_device_numbers, "a grouped product with factors on the device")?;
        let count = || self.count as usize;
        // SAFETY: the caller of the entry point promises that many elements, of the routine's integer type.
        let read = |array: In<u8>, group: usize| unsafe {
            match call.int {
                Type::I32 => {
                    array.cast::<i32>().with_length(count).get().map(|it| it[group].into())
                }
                _ => array.cast::<i64>().with_length(count).get().map(|it| it[group]),
            }
        };
        let (mut checked, mut done) = (Vec::new(), 0);
        for group in 0..count() {
            // SAFETY: the caller of the entry point promises an operation for each group.
            let [op_a, op_b] =
                self.ops.map(|it| unsafe { it.with_length(count) }.get().map(|it| it[group]));
            let [m, n, k, lda, ldb, ldc, products] = self.integers.map(|it| read(it, group));
            let (products, [a, b, c]) =
                (products?, self.matrices.map(|it| if it == 0 { 0 } else { it + 8 * done }));
            valid(products >= 0, "a negative size")?;
            let factors = self.factors.map(|it| it.at(group, types.scale));
            let product =
                gemm([op_a?, op_b?], [m?, n?, k?], factors, [(a, lda?), (b, ldb?), (c, ldc?)]);
            checked.push(product.pointers(products).check(call, types)?);
            done += products as u64;
        }
        checked.into_iter().try_for_each(|it| it.run(call))
    }
}

// The `3m` forms allow a shortcut that is less accurate. They get the ordinary product.
routines! {
    fn cublasSgemm_v2: S | cublasDgemm_v2: D | cublasCgemm_v2: C | cublasZgemm_v2: Z
        | cublasHgemm: H | cublasCgemm3m: C | cublasZgemm3m: Z (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device, lda: Int,
        b: Device, ldb: Int, beta: Number, c: Device, ldc: Int,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .run(call, ProductTypes::all(call.ty))
    }

    fn cublasSgemmBatched: S | cublasDgemmBatched: D | cublasCgemmBatched: C | cublasZgemmBatched: Z
        | cublasHgemmBatched: H | cublasCgemm3mBatched: C (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device, lda: Int,
        b: Device, ldb: Int, beta: Number, c: Device, ldc: Int, count: Int,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .pointers(count)
            .run(call, ProductTypes::all(call.ty))
    }

    fn cublasSgemmStridedBatched: S | cublasDgemmStridedBatched: D | cublasCgemmStridedBatched: C
        | cublasZgemmStridedBatched: Z | cublasHgemmStridedBatched: H
        | cublasCgemm3mStridedBatched: C (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device, lda: Int,
        stride_a: i64, b: Device, ldb: Int, stride_b: i64, beta: Number, c: Device, ldc: Int,
        stride_c: i64, count: Int,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .strided([stride_a, stride_b, stride_c], count)
            .run(call, ProductTypes::all(call.ty))
    }

    fn cublasSgemmEx: S | cublasCgemmEx: C | cublasCgemm3mEx: C (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device,
        a_type: DataType, lda: Int, b: Device, b_type: DataType, ldb: Int, beta: Number, c: Device,
        c_type: DataType, ldc: Int,
    ) {
        let types = ProductTypes::new([a_type, b_type, c_type], S)?;
        supported(types.scale == call.ty, "a mixture of real and complex types in a product")?;
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .run(call, types)
    }

    fn cublasGemmEx: EX (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device,
        a_type: DataType, lda: Int, b: Device, b_type: DataType, ldb: Int, beta: Number, c: Device,
        c_type: DataType, ldc: Int, compute: Compute, algorithm: i32,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .run(call, ex_types([a_type, b_type, c_type], compute, algorithm)?)
    }

    fn cublasGemmBatchedEx: EX (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device,
        a_type: DataType, lda: Int, b: Device, b_type: DataType, ldb: Int, beta: Number, c: Device,
        c_type: DataType, ldc: Int, count: Int, compute: Compute, algorithm: i32,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .pointers(count)
            .run(call, ex_types([a_type, b_type, c_type], compute, algorithm)?)
    }

    fn cublasGemmStridedBatchedEx: EX (
        call, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: Number, a: Device,
        a_type: DataType, lda: Int, stride_a: i64, b: Device, b_type: DataType, ldb: Int,
        stride_b: i64, beta: Number, c: Device, c_type: DataType, ldc: Int, stride_c: i64,
        count: Int, compute: Compute, algorithm: i32,
    ) {
        gemm([op_a, op_b], [m, n, k], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
            .strided([stride_a, stride_b, stride_c], count)
            .run(call, ex_types([a_type, b_type, c_type], compute, algorithm)?)
    }

    fn cublasSgemmGroupedBatched: S | cublasDgemmGroupedBatched: D (
        call, op_a: In<Op>, op_b: In<Op>, m: In<u8>, n: In<u8>, k: In<u8>, alpha: Number, a: Device,
        lda: In<u8>, b: Device, ldb: In<u8>, beta: Number, c: Device, ldc: In<u8>, count: Int,
        sizes: In<u8>,
    ) {
        let (ops, integers) = ([op_a, op_b], [m, n, k, lda, ldb, ldc, sizes]);
        Groups { count, ops, integers, factors: [alpha, beta], matrices: [a, b, c] }
            .run(call, ProductTypes::all(call.ty))
    }

    fn cublasGemmGroupedBatchedEx: EX (
        call, op_a: In<Op>, op_b: In<Op>, m: In<u8>, n: In<u8>, k: In<u8>, alpha: Number, a: Device,
        a_type: DataType, lda: In<u8>, b: Device, b_type: DataType, ldb: In<u8>, beta: Number,
        c: Device, c_type: DataType, ldc: In<u8>, count: Int, sizes: In<u8>, compute: Compute,
    ) {
        let (ops, integers) = ([op_a, op_b], [m, n, k, lda, ldb, ldc, sizes]);
        Groups { count, ops, integers, factors: [alpha, beta], matrices: [a, b, c] }
            .run(call, ProductTypes::new([a_type, b_type, c_type], compute_type(compute)?)?)
    }
}
