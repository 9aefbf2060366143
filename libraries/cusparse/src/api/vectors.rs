//! The routines for a sparse vector and a dense one.

use blas::{Matrix, Reduction};
use kernels::{Arguments, Queue, Type};
use library_api::Use;

use super::{
    dense_descriptors::{DenseDescriptor, DenseHandle},
    sparse_descriptors::{SPARSE_VECTORS, SparseHandle},
};
use crate::{
    Number, Out, Result,
    call::{Data, Dense, Device, Op, operation},
    data_type,
    sparse::Sparse,
    supported, valid,
};

fn operands(x: SparseHandle, y: DenseHandle) -> Result<(Sparse, Dense)> {
    let (x, y) = (SPARSE_VECTORS.get(x)?.lock().matrix.checked()?, DenseDescriptor::vector(y)?);
    supported(x.values.ty == y.matrix.ty(), "a sparse and a dense vector of different types")?;
    valid(x.stored[1] <= y.sizes[0], "a sparse vector that is longer than the dense one")
        .map(|()| (x, y))
}

fn gather(queue: &Queue, x: Sparse, y: Dense, to: Device) -> Result {
    let pass = |pass: &mut Arguments| {
        (x.columns.pass(pass), y.matrix.pass_by_columns(pass), pass.pointer(to, x.values.ty))
    };
    Ok(queue.for_each("gather", x.entries, pass, |(places, y, to), entry| {
        to.set(entry, y.alone().pointer(places.get(entry), 0).load())
    })?)
}

/// The size of SpVV's buffer, which holds the gathered elements of the dense vector and the partial sums.
fn dot_bytes(x: Sparse) -> u64 {
    x.values.bytes(x.entries) + (128 << 10)
}

routines! { untyped:
    fn cusparseGather(call, y: DenseHandle, x: SparseHandle) {
        let (x, y) = operands(x, y)?;
        gather(&call.queue, x, y, x.values.address)
    }

    fn cusparseScatter(call, x: SparseHandle, y: DenseHandle) {
        let (x, y) = operands(x, y)?;
        let pass = |pass: &mut Arguments| {
            (x.columns.pass(pass), x.values.pass(pass).pointer, y.matrix.pass_by_columns(pass))
        };
        Ok(call.queue.for_each("scatter", x.entries, pass, |(places, x, y), entry| {
            y.alone().set(places.get(entry), 0, x.at(entry))
        })?)
    }

    fn cusparseAxpby(call, alpha: Number, x: SparseHandle, beta: Number, y: DenseHandle) {
        let (x, y) = operands(x, y)?;
        let (ty, alpha) = (x.values.ty.widened(), call.scalar(alpha, x.values.ty.widened())?);
        let terms = [(call.scalar(beta, ty)?, y.matrix), (blas::Scalar::real(ty, 0.0), y.matrix)];
        blas::add(&call.queue, [y.sizes[0], 1, 1], terms, y.matrix)?;
        let pass = |pass: &mut Arguments| {
            (
                alpha.pass(pass),
                x.columns.pass(pass),
                x.values.pass(pass),
                y.matrix.pass_by_columns(pass),
            )
        };
        Ok(call.queue.for_each("axpyi", x.entries, pass, |(alpha, places, x, y), entry| {
            let (y, place) = (y.alone(), places.get(entry));
            y.set(place, 0, alpha.get().mul_add(x.get(entry), y.get(place, 0)));
        })?)
    }

    fn cusparseSpVV_bufferSize(
        _call, _op: Op, x: SparseHandle, y: DenseHandle, _result: usize, _compute: Data,
        size: Out<u64>,
    ) {
        size.set(dot_bytes(operands(x, y)?.0))
    }

    fn cusparseSpVV(
        call, op: Op, x: SparseHandle, y: DenseHandle, result: Number, compute: Data,
        buffer: Device,
    ) {
        let ((x, y), compute) = (operands(x, y)?, data_type(compute)?);
        supported(
            compute == x.values.ty.widened() && compute != Type::I32,
            "SpVV with these types",
        )?;
        let (queue, [_, conjugates]) = (call.lend(buffer, dot_bytes(x)), operation(op)?);
        let gathered = queue.scratch(x.values.bytes(x.entries))?;
        gather(queue, x, y, gathered.address())?;
        let [own, other] = [x.values.address, gathered.address()]
            .map(|it| Matrix::vector(it, x.values.ty, x.entries, 1));
        Number::on_device(
            queue,
            call.has_device_numbers,
            &[(result, compute, 1, Use::Written)],
            |to| {
                blas::reduce(
                    queue,
                    x.entries,
                    Reduction::Dot,
                    [if conjugates { own.conj() } else { own }, other],
                    (to[0], compute),
                )
            },
        )
    }
}
