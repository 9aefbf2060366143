//! The two sparse solvers, which make their matrix dense.

use blas::{Band, Matrix};
use kernels::{Arguments, Type};

use super::systems::least_squares;
use crate::{
    Error, Out, Result,
    call::{Call, Device, array, is_size},
    cholesky, host,
    temporary::temporary,
    valid,
};

/// A square matrix in CSR.
struct Sparse {
    order: i64,
    entries: i64,
    description: u64,
    /// Its offsets, columns and values.
    arrays: [Device; 3],
}

impl Sparse {
    fn write_dense(&self, call: &Call, dense: Matrix) -> Result {
        let base = cusparse::index_base(self.description)
            .ok_or_else(|| Error::invalid("no description of a general matrix"))?;
        let (n, [offsets, columns, values]) = (self.order, self.arrays);
        array(Type::I32, offsets, n)?;
        array(Type::I32, columns, self.entries)?;
        array(call.ty, values, self.entries)?;
        blas::set_diagonal(&call.queue, [n, n, 1], 0, dense)?;
        let pass = |pass: &mut Arguments| {
            let indices = [offsets, columns].map(|it| pass.pointer(it, Type::I32));
            (pass.int(base), indices, pass.pointer(values, call.ty), dense.pass_by_columns(pass))
        };
        Ok(call.queue.for_each(
            "csr_to_dense",
            n,
            pass,
            |(base, [offsets, columns], values, dense), row| {
                kernels::rolled_loop(
                    offsets.at(row) - base,
                    offsets.at(row + 1) - base,
                    1,
                    |entry| {
                        let element = dense.alone().pointer(row, columns.at(entry) - base);
                        element.store(element.load() + values.at(entry));
                    },
                );
            },
        )?)
    }
}

/// Solves a system in CSR as a dense one, and waits. Returns the first row whose element on the factor's diagonal
/// is at most the tolerance, or else -1.
fn solve_as_dense(
    call: &Call,
    matrix: Sparse,
    [b, x]: [Device; 2],
    tolerance: f64,
    solve: impl FnOnce(Matrix, Matrix) -> Result,
) -> Result<i32> {
    let (queue, n) = (&*call.queue, matrix.order);
    valid(is_size(n) && matrix.entries >= 0, "a size out of range")?;
    let (b, x) = (array(call.ty, b, n)?, array(call.ty, x, n)?);
    let (a, _a) = temporary(queue, call.ty, [n, n, 1])?;
    matrix.write_dense(call, a)?;
    blas::copy(queue, [n, 1, 1], Band::WHOLE, b, x)?;
    solve(a, x)?;

    let (sizes, _sizes) = temporary(queue, call.ty.real(), [n, 1, 1])?;
    let pass = |pass: &mut Arguments| [a, sizes].map(|it| it.pass_strided(pass));
    queue.for_each("diagonal_sizes", n, pass, |[a, sizes], j| {
        sizes.alone().set(j, 0, a.alone().get(j, j).abs())
    })?;
    Ok(host::read(queue, sizes, n)?
        .iter()
        .position(|&it| it <= tolerance || it.is_nan())
        .map_or(-1, |it| it as i32))
}

typed! { cusolverSp:
    fn csrlsvqr(
        call, order: Int, entries: Int, description: u64, values: Device, offsets: Device,
        columns: Device, b: Device, tolerance: Real, _reordering: Int, x: Device,
        singular: Out<i32>,
    ) {
        let matrix = Sparse { order, entries, description, arrays: [offsets, columns, values] };
        singular.make(|| {
            solve_as_dense(call, matrix, [b, x], tolerance, |a, x| {
                least_squares(call, [order, order, 1], a, x)
            })
        })
    }

    fn csrlsvchol(
        call, order: Int, entries: Int, description: u64, values: Device, offsets: Device,
        columns: Device, b: Device, tolerance: Real, _reordering: Int, x: Device,
        singular: Out<i32>,
    ) {
        let matrix = Sparse { order, entries, description, arrays: [offsets, columns, values] };
        singular.make(|| {
            solve_as_dense(call, matrix, [b, x], tolerance, |a, x| {
                cholesky::factorise(&call.queue, [order, 1], (a, 0), 0)?;
                Ok(cholesky::solve(&call.queue, [order, 1, 1], a, x)?)
            })
        })
    }
}
