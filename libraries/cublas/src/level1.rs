//! Level 1: operations on vectors. A length below 1 is no error here, and does nothing.

use blas::{Matrix, Reduction, Rotation, Update};
use kernels::Type;
use library_api::Use;
use math_types::cudaDataType_t as DataType;

use crate::{
    Number, Result,
    call::Call,
    data_type,
    operands::{Device, Operands, Vector},
    supported,
};

fn views(ty: Type, n: i64, [x, y]: [Vector; 2]) -> Result<[Matrix; 2]> {
    let view = |(address, increment)| Operands::of(ty).any_vector(address, increment, n.max(0));
    Ok([view(x)?, view(y)?])
}

/// The length that a routine with one vector works on. As in BLAS, it is zero unless the increment is positive.
fn forward(n: i64, (_, increment): Vector) -> i64 {
    if increment > 0 { n } else { 0 }
}

fn update(call: &Call, ty: Type, n: i64, update: Update, vectors: [Vector; 2]) -> Result {
    let [x, y] = views(ty, n, vectors)?;
    Ok(blas::update(&call.queue, n.max(0), update, x, y)?)
}

fn scale(call: &Call, [ty, factor]: [Type; 2], n: i64, alpha: Number, x: Vector) -> Result {
    update(call, ty, forward(n, x), Update::Scale(call.scalar_of(alpha, factor)?), [x, x])
}

fn rotate(
    call: &Call,
    [ty, sine]: [Type; 2],
    n: i64,
    [c, s]: [Number; 2],
    vectors: [Vector; 2],
) -> Result {
    let factors = [call.scalar_of(c, sine.real())?, call.scalar_of(s, sine)?];
    update(call, ty, n, Update::Rotate(factors), vectors)
}

fn rotate_modified(
    call: &Call,
    ty: Type,
    n: i64,
    parameters: Number,
    vectors: [Vector; 2],
) -> Result {
    let at = |index| call.scalar_of(parameters.at(index, ty), ty);
    update(call, ty, n, Update::RotateModified([at(0)?, at(1)?, at(2)?, at(3)?, at(4)?]), vectors)
}

fn reduce(
    call: &Call,
    n: i64,
    reduction: Reduction,
    vectors: [Matrix; 2],
    result: Number,
) -> Result {
    let ty = match reduction {
        Reduction::Dot => vectors[0].ty(),
        Reduction::Norm | Reduction::AbsoluteSum => vectors[0].ty().real(),
        Reduction::Largest | Reduction::Smallest => call.int,
    };
    call.on_device(&[(result, ty, 1, Use::Written)], |places| {
        blas::reduce(&call.queue, n.max(0), reduction, vectors, (places[0], ty))
    })
}

fn reduce_one(
    call: &Call,
    ty: Type,
    n: i64,
    reduction: Reduction,
    x: Vector,
    result: Number,
) -> Result {
    reduce(call, forward(n, x), reduction, views(ty, forward(n, x), [x, x])?, result)
}

fn dot(
    call: &Call,
    ty: Type,
    n: i64,
    conjugates: bool,
    vectors: [Vector; 2],
    result: Number,
) -> Result {
    let [x, y] = views(ty, n, vectors)?;
    reduce(call, n, Reduction::Dot, [if conjugates { x.conj() } else { x }, y], result)
}

fn make_rotation(
    call: &Call,
    rotation: Rotation,
    operands: &[(Number, Type, usize, Use)],
) -> Result {
    call.on_device(operands, |places| {
        let typed = Vec::from_iter(places.iter().zip(operands).map(|(&place, it)| (place, it.1)));
        blas::make_rotation(&call.queue, rotation, &typed)
    })
}

fn givens(call: &Call, ty: Type, [a, b, c, s]: [Number; 4]) -> Result {
    let operands = [
        (a, ty, Use::Both),
        (b, ty, Use::Both),
        (c, ty.real(), Use::Written),
        (s, ty, Use::Written),
    ];
    make_rotation(call, Rotation::Givens, &operands.map(|(number, ty, how)| (number, ty, 1, how)))
}

fn modified_givens(call: &Call, ty: Type, [d1, d2, x1, y1, parameters]: [Number; 5]) -> Result {
    let [d1, d2, x1] = [d1, d2, x1].map(|it| (it, ty, 1, Use::Both));
    make_rotation(
        call,
        Rotation::Modified,
        &[d1, d2, x1, (y1, ty, 1, Use::Read), (parameters, ty, 5, Use::Both)],
    )
}

/// The one float type of the vectors of an `Ex` routine. Each of the `others` must be one of the types
/// that its rule allows with that.
fn ex_type(vectors: &[DataType], others: &[(DataType, Rule)]) -> Result<Type> {
    let ty = data_type(vectors[0])?;
    let mut fits = !ty.is_integer() && vectors.iter().all(|&it| it == vectors[0]);
    for &(other, allowed) in others {
        fits &= allowed(ty).contains(&data_type(other)?);
    }
    supported(fits, "this combination of types in a level-1 routine of cuBLAS").map(|()| ty)
}

/// Given the type of the vectors, the types that another argument may have.
type Rule = fn(Type) -> [Type; 2];

const WIDENED: Rule = |ty| [ty.widened(); 2];
const WIDENED_OR_REAL: Rule = |ty| [ty.widened(), ty.widened().real()];
const SAME_OR_REAL: Rule = |ty| [ty, ty.real()];
const REAL: Rule = |ty| [ty.real(); 2];

routines! {
    fn cublasSscal_v2: S | cublasDscal_v2: D | cublasCscal_v2: C | cublasZscal_v2: Z (
        call, n: Int, alpha: Number, x: Device, incx: Int,
    ) {
        scale(call, [call.ty; 2], n, alpha, (x, incx))
    }

    fn cublasCsscal_v2: C | cublasZdscal_v2: Z (call, n: Int, alpha: Number, x: Device, incx: Int) {
        scale(call, [call.ty, call.ty.real()], n, alpha, (x, incx))
    }

    fn cublasScalEx: EX (
        call, n: Int, alpha: Number, alpha_type: DataType, x: Device, x_type: DataType, incx: Int,
        compute: DataType,
    ) {
        let ty = ex_type(&[x_type], &[(alpha_type, WIDENED_OR_REAL), (compute, WIDENED)])?;
        scale(call, [ty, data_type(alpha_type)?], n, alpha, (x, incx))
    }

    fn cublasSaxpy_v2: S | cublasDaxpy_v2: D | cublasCaxpy_v2: C | cublasZaxpy_v2: Z (
        call, n: Int, alpha: Number, x: Device, incx: Int, y: Device, incy: Int,
    ) {
        update(call, call.ty, n, Update::Add(call.scalar(alpha)?), [(x, incx), (y, incy)])
    }

    fn cublasAxpyEx: EX (
        call, n: Int, alpha: Number, alpha_type: DataType, x: Device, x_type: DataType, incx: Int,
        y: Device, y_type: DataType, incy: Int, compute: DataType,
    ) {
        let ty = ex_type(&[x_type, y_type], &[(alpha_type, WIDENED), (compute, WIDENED)])?;
        let alpha = call.scalar_of(alpha, ty.widened())?;
        update(call, ty, n, Update::Add(alpha), [(x, incx), (y, incy)])
    }

    fn cublasScopy_v2: S | cublasDcopy_v2: D | cublasCcopy_v2: C | cublasZcopy_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int,
    ) {
        update(call, call.ty, n, Update::Copy, [(x, incx), (y, incy)])
    }

    fn cublasCopyEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int,
    ) {
        update(call, ex_type(&[x_type, y_type], &[])?, n, Update::Copy, [(x, incx), (y, incy)])
    }

    fn cublasSswap_v2: S | cublasDswap_v2: D | cublasCswap_v2: C | cublasZswap_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int,
    ) {
        update(call, call.ty, n, Update::Swap, [(x, incx), (y, incy)])
    }

    fn cublasSwapEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int,
    ) {
        update(call, ex_type(&[x_type, y_type], &[])?, n, Update::Swap, [(x, incx), (y, incy)])
    }

    fn cublasSrot_v2: S | cublasDrot_v2: D | cublasCrot_v2: C | cublasZrot_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int, c: Number, s: Number,
    ) {
        rotate(call, [call.ty; 2], n, [c, s], [(x, incx), (y, incy)])
    }

    fn cublasCsrot_v2: C | cublasZdrot_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int, c: Number, s: Number,
    ) {
        rotate(call, [call.ty, call.ty.real()], n, [c, s], [(x, incx), (y, incy)])
    }

    fn cublasRotEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int, c: Number, s: Number, sine_type: DataType, compute: DataType,
    ) {
        let ty = ex_type(&[x_type, y_type], &[(sine_type, SAME_OR_REAL), (compute, WIDENED)])?;
        rotate(call, [ty, data_type(sine_type)?], n, [c, s], [(x, incx), (y, incy)])
    }

    fn cublasSrotm_v2: S | cublasDrotm_v2: D (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int, parameters: Number,
    ) {
        rotate_modified(call, call.ty, n, parameters, [(x, incx), (y, incy)])
    }

    fn cublasRotmEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int, parameters: Number, parameter_type: DataType, compute: DataType,
    ) {
        let ty = ex_type(&[x_type, y_type, parameter_type], &[(x_type, REAL), (compute, WIDENED)])?;
        rotate_modified(call, ty, n, parameters, [(x, incx), (y, incy)])
    }

    fn cublasSdot_v2: S | cublasDdot_v2: D | cublasCdotu_v2: C | cublasZdotu_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int, result: Number,
    ) {
        dot(call, call.ty, n, false, [(x, incx), (y, incy)], result)
    }

    fn cublasCdotc_v2: C | cublasZdotc_v2: Z (
        call, n: Int, x: Device, incx: Int, y: Device, incy: Int, result: Number,
    ) {
        dot(call, call.ty, n, true, [(x, incx), (y, incy)], result)
    }

    fn cublasDotEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int, result: Number, result_type: DataType, compute: DataType,
    ) {
        let ty = ex_type(&[x_type, y_type, result_type], &[(compute, WIDENED)])?;
        dot(call, ty, n, false, [(x, incx), (y, incy)], result)
    }

    fn cublasDotcEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, y: Device, y_type: DataType,
        incy: Int, result: Number, result_type: DataType, compute: DataType,
    ) {
        let ty = ex_type(&[x_type, y_type, result_type], &[(compute, WIDENED)])?;
        dot(call, ty, n, true, [(x, incx), (y, incy)], result)
    }

    fn cublasSnrm2_v2: S | cublasDnrm2_v2: D | cublasScnrm2_v2: C | cublasDznrm2_v2: Z (
        call, n: Int, x: Device, incx: Int, result: Number,
    ) {
        reduce_one(call, call.ty, n, Reduction::Norm, (x, incx), result)
    }

    fn cublasNrm2Ex: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, result: Number, result_type: DataType,
        compute: DataType,
    ) {
        let ty = ex_type(&[x_type], &[(result_type, REAL), (compute, WIDENED_OR_REAL)])?;
        reduce_one(call, ty, n, Reduction::Norm, (x, incx), result)
    }

    fn cublasSasum_v2: S | cublasDasum_v2: D | cublasScasum_v2: C | cublasDzasum_v2: Z (
        call, n: Int, x: Device, incx: Int, result: Number,
    ) {
        reduce_one(call, call.ty, n, Reduction::AbsoluteSum, (x, incx), result)
    }

    fn cublasAsumEx: EX (
        call, n: Int, x: Device, x_type: DataType, incx: Int, result: Number, result_type: DataType,
        compute: DataType,
    ) {
        let ty = ex_type(&[x_type], &[(result_type, REAL), (compute, WIDENED_OR_REAL)])?;
        reduce_one(call, ty, n, Reduction::AbsoluteSum, (x, incx), result)
    }

    fn cublasIsamax_v2: S | cublasIdamax_v2: D | cublasIcamax_v2: C | cublasIzamax_v2: Z (
        call, n: Int, x: Device, incx: Int, result: Number,
    ) {
        reduce_one(call, call.ty, n, Reduction::Largest, (x, incx), result)
    }

    fn cublasIamaxEx: EX (call, n: Int, x: Device, x_type: DataType, incx: Int, result: Number) {
        reduce_one(call, ex_type(&[x_type], &[])?, n, Reduction::Largest, (x, incx), result)
    }

    fn cublasIsamin_v2: S | cublasIdamin_v2: D | cublasIcamin_v2: C | cublasIzamin_v2: Z (
        call, n: Int, x: Device, incx: Int, result: Number,
    ) {
        reduce_one(call, call.ty, n, Reduction::Smallest, (x, incx), result)
    }

    fn cublasIaminEx: EX (call, n: Int, x: Device, x_type: DataType, incx: Int, result: Number) {
        reduce_one(call, ex_type(&[x_type], &[])?, n, Reduction::Smallest, (x, incx), result)
    }
}

routines! { narrow:
    fn cublasSrotg_v2: S | cublasDrotg_v2: D | cublasCrotg_v2: C | cublasZrotg_v2: Z (
        call, a: Number, b: Number, c: Number, s: Number,
    ) {
        givens(call, call.ty, [a, b, c, s])
    }

    fn cublasRotgEx: EX (
        call, a: Number, b: Number, data: DataType, c: Number, s: Number, sine_type: DataType,
        compute: DataType,
    ) {
        givens(call, ex_type(&[data, sine_type], &[(compute, WIDENED)])?, [a, b, c, s])
    }

    fn cublasSrotmg_v2: S | cublasDrotmg_v2: D (
        call, d1: Number, d2: Number, x1: Number, y1: Number, parameters: Number,
    ) {
        modified_givens(call, call.ty, [d1, d2, x1, y1, parameters])
    }

    fn cublasRotmgEx: EX (
        call, d1: Number, d1_type: DataType, d2: Number, d2_type: DataType, x1: Number,
        x1_type: DataType, y1: Number, y1_type: DataType, parameters: Number,
        parameter_type: DataType, compute: DataType,
    ) {
        let types = [d1_type, d2_type, x1_type, y1_type, parameter_type];
        let ty = ex_type(&types, &[(d1_type, REAL), (compute, WIDENED)])?;
        modified_givens(call, ty, [d1, d2, x1, y1, parameters])
    }
}
