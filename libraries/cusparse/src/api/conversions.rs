//! The conversions between formats, and the sorts.

use kernels::*;
use library_api::types::Complex;
use math_types::*;

use super::{
    dense_descriptors::{DenseDescriptor, DenseHandle},
    sparse_descriptors::{SparseDescriptor, SparseHandle},
    sums::set_entries,
};
use crate::{
    Number, Out, Result,
    call::{Base, Call, Data, Dense, Device, check_array, check_sizes, narrow_csr},
    data_type,
    dense::{self, Counts},
    handle::Described,
    order::Order,
    scan::scan,
    sparse::{PassedIndices, Sparse, Storage, Values},
    sums::Terms,
    supported, valid,
};

fn same_matrix(sparse: SparseHandle, dense: DenseHandle) -> Result<(Sparse, Dense)> {
    let (a, dense) =
        (SparseDescriptor::get(sparse)?.unbatched()?, DenseDescriptor::get(dense)?.single()?);
    valid(a.sizes() == dense.sizes, "operands whose sizes do not go together")?;
    supported(a.values.ty == dense.matrix.ty(), "a conversion between matrices of different types")
        .map(|()| (a, dense))
}

/// Counts the elements of a dense matrix that are not zero, and writes the offsets if the sparse one has any.
fn count(
    call: &Call,
    dense: DenseHandle,
    sparse: SparseHandle,
    buffer: Device,
) -> Result<(Sparse, Counts<'_>)> {
    let (a, dense) = same_matrix(sparse, dense)?;
    supported(a.block() == [1; 2], "a conversion from a dense matrix to blocks")?;
    let matrix = if a.is_transposed { dense.matrix.t() } else { dense.matrix };
    let counts = Counts::new(call.lend(buffer, Counts::bytes(a.stored)), a.stored, matrix)?;
    if a.storage != Storage::Coordinates && a.rows.address != 0 {
        counts.write_offsets(a.rows)?;
    }
    Ok((a, counts))
}

/// Writes a matrix in the format of another, with its values if that has room for them.
fn convert(call: &Call, buffer: Device, from: Sparse, to: Sparse) -> Result {
    check_array(
        to.rows.address,
        to.rows.ty,
        if to.storage == Storage::Coordinates { to.entries } else { 1 },
    )?;
    let queue = call.lend(buffer, Order::bytes(from.entries));
    let (order, _order) = Order::of(queue, from)?;
    order.write_pattern(queue, to)?;
    if to.values.address != 0 {
        order.gather(queue, from.values, to.values.address)?;
    }
    Ok(())
}

/// Sorts a pattern in place. The program's permutation takes the place of the values.
fn sort(call: &Call, buffer: Device, a: Sparse) -> Result {
    let a = Sparse { values: Values::new(a.values.address, Type::I32), ..a };
    if a.entries == 0 { Ok(()) } else { convert(call, buffer, a.with_checked_pattern()?, a) }
}

/// A matrix in COO for the sorts. They are not told its index base, so it gets one more row and column, which makes
/// room for indices that count from 1.
fn coordinates([m, n]: [i64; 2], entries: i64, arrays: [Device; 3]) -> Result<Sparse> {
    check_sizes(&[m, n])?;
    Ok(Sparse {
        storage: Storage::Coordinates,
        ..narrow_csr(CUSPARSE_INDEX_BASE_ZERO, Type::I32, [m + 1, n + 1], entries, arrays)?
    })
}

/// Waits, and reads the number of entries from a matrix's last offset. Some routines are not told it.
fn count_entries(call: &Call, a: Sparse) -> Result<i64> {
    let mut end = [0; 4];
    check_array(a.rows.address, Type::I32, 1)?;
    call.queue.read(a.rows.address + 4 * a.stored[0] as u64, &mut end)?;
    Ok(i64::from(i32::from_le_bytes(end)) - a.rows.base)
}

/// Finds the blocks that a matrix in CSR touches, and writes their offsets. `to` has the description, the direction,
/// the order and the arrays of the result.
fn to_blocks(
    call: &Call,
    a: Sparse,
    (description, direction, order, arrays): (Described, cusparseDirection_t, i64, [Device; 3]),
    finish: impl FnOnce(Terms, Sparse, Sparse) -> Result,
) -> Result {
    let (queue, sizes) = (&call.queue, a.stored.map(|it| blocks_for(it, order.max(1))));
    let blocks = call.bsr(description, (direction, order), sizes, 0, arrays)?;
    check_array(blocks.rows.address, Type::I32, 1)?;
    let a = Sparse { entries: count_entries(call, a)?, ..a }.with_checked_pattern()?;
    let scratch = queue.scratch(Terms::bytes(a.entries, Type::I32))?;
    let terms = Terms::new(scratch.address(), a.entries, sizes, Type::I32)?;
    terms.add_blocks(queue, a, order)?;
    terms.write_offsets(queue, sizes[0], blocks.rows)?;
    finish(terms, a, blocks)
}

/// Runs `body` on each entry of a row whose magnitude is above the tolerance.
fn each_kept(
    offsets: PassedIndices,
    values: Pointer,
    tolerance: Value,
    row: Value,
    body: impl FnOnce(Value),
) {
    rolled_loop(offsets.get(row), offsets.get(row + 1), 1, |entry| {
        when(!values.at(entry).abs().to(Type::F64).le(tolerance), || body(entry))
    });
}

/// The prefix sums of `count` row lengths and then their total, as `I64`s.
fn starts_from(queue: &Queue, lengths: Device, count: i64) -> Result<Scratch<'_>> {
    let starts = queue.scratch(8 * (count as u64 + 1))?;
    let pass = |pass: &mut Arguments| {
        (pass.pointer(lengths, Type::I32), pass.pointer(starts.address(), Type::I64))
    };
    queue.for_each("widen_lengths", count, pass, |(from, to), row| to.set(row, from.at(row)))?;
    scan(queue, starts.address(), count)?;
    Ok(starts)
}

routines! { untyped:
    fn cusparseSparseToDense_bufferSize(
        _call, a: SparseHandle, dense: DenseHandle, _algorithm: u32, size: Out<u64>,
    ) {
        same_matrix(a, dense).and_then(|_| size.set(1))
    }

    fn cusparseSparseToDense(call, a: SparseHandle, dense: DenseHandle) {
        let (a, dense) = same_matrix(a, dense)?;
        Ok(dense::to_dense(&call.queue, a.checked()?, dense.matrix)?)
    }

    fn cusparseDenseToSparse_bufferSize(
        _call, dense: DenseHandle, a: SparseHandle, _algorithm: u32, size: Out<u64>,
    ) {
        size.set(Counts::bytes(same_matrix(a, dense)?.0.stored))
    }

    fn cusparseDenseToSparse_analysis(
        call, dense: DenseHandle, a: SparseHandle, _algorithm: u32, buffer: Device,
    ) {
        set_entries(call, a, count(call, dense, a, buffer)?.1.total())
    }

    fn cusparseDenseToSparse_convert(
        call, dense: DenseHandle, a: SparseHandle, _algorithm: u32, buffer: Device,
    ) {
        SparseDescriptor::get(a)?.single()?;
        let (a, counts) = count(call, dense, a, buffer)?;
        Ok(counts.write_entries(a)?)
    }

    fn cusparseCsr2cscEx2_bufferSize(
        _call, m: Int, n: Int, entries: Int, _values: Device, _offsets: Device, _columns: Device,
        _new_values: Device, _new_offsets: Device, _rows: Device, _data: Data,
        _action: cusparseAction_t, _base: Base, _algorithm: u32, size: Out<u64>,
    ) {
        check_sizes(&[m, n, entries]).and_then(|()| size.set(Order::bytes(entries)))
    }

    fn cusparseCsr2cscEx2(
        call, m: Int, n: Int, entries: Int, values: Device, offsets: Device, columns: Device,
        new_values: Device, new_offsets: Device, rows: Device, data: Data, action: cusparseAction_t,
        base: Base, _algorithm: u32, buffer: Device,
    ) {
        let (ty, has_values) = (data_type(data)?, action == CUSPARSE_ACTION_NUMERIC);
        valid(action.0 <= CUSPARSE_ACTION_NUMERIC.0, "an unknown action")?;
        let from = narrow_csr(base, ty, [m, n], entries, [values, offsets, columns])?;
        let to = narrow_csr(
            base,
            ty,
            [n, m],
            entries,
            [if has_values { new_values } else { 0 }, new_offsets, rows],
        )?;
        let check = if has_values { Sparse::checked } else { Sparse::with_checked_pattern };
        convert(call, buffer, check(from)?.t(), check(to)?)
    }

    fn cusparseXcoo2csr(call, rows: Device, entries: Int, m: Int, offsets: Device, base: Base) {
        let a = narrow_csr(base, call.ty, [m, 1], entries, [0, offsets, rows])?
            .with_checked_pattern()?;
        let pass = |pass: &mut Arguments| {
            (pass.long(entries), [a.rows, a.columns].map(|it| it.pass(pass)))
        };
        Ok(call.queue.for_each(
            "coo2csr",
            if offsets == 0 { 0 } else { m + 1 },
            pass,
            |(entries, [offsets, rows]), row| {
                offsets
                    .set(row, partition_point(Type::I64.zero(), entries, |it| rows.get(it).lt(row)))
            },
        )?)
    }

    fn cusparseXcsr2coo(call, offsets: Device, entries: Int, m: Int, rows: Device, base: Base) {
        let a = narrow_csr(base, call.ty, [m, 1], entries, [0, offsets, rows])?
            .with_checked_pattern()?;
        Ok(call.queue.for_each(
            "csr2coo",
            entries,
            |pass| a.pass(pass),
            |a, entry| a.columns.set(entry, a.place(entry)[0]),
        )?)
    }

    fn cusparseXcsr2bsrNnz(
        call, direction: cusparseDirection_t, m: Int, n: Int, of_a: Described, offsets: Device,
        columns: Device, order: Int, of_c: Described, new_offsets: Device, total: Number,
    ) {
        let a = call.csr(of_a, [m, n], 0, [0, offsets, columns])?;
        to_blocks(call, a, (of_c, direction, order, [0, new_offsets, 0]), |terms, _, _| {
            call.give_count(terms.entries(), total)
        })
    }

    fn cusparseCreateIdentityPermutation(call, n: Int, permutation: Device) {
        check_sizes(&[n]).and(check_array(permutation, Type::I32, n))?;
        Ok(call.queue.for_each(
            "identity_permutation",
            n,
            |pass| pass.pointer(permutation, Type::I32),
            |to, index| to.set(index, index),
        )?)
    }

    fn cusparseXcoosort_bufferSizeExt | cusparseXcsrsort_bufferSizeExt
        | cusparseXcscsort_bufferSizeExt(
        _call, m: Int, n: Int, entries: Int, _rows: Device, _columns: Device, size: Out<u64>,
    ) {
        check_sizes(&[m, n, entries]).and_then(|()| size.set(Order::bytes(entries)))
    }

    fn cusparseXcoosortByRow(
        call, m: Int, n: Int, entries: Int, rows: Device, columns: Device, permutation: Device,
        buffer: Device,
    ) {
        sort(call, buffer, coordinates([m, n], entries, [permutation, rows, columns])?)
    }

    fn cusparseXcoosortByColumn(
        call, m: Int, n: Int, entries: Int, rows: Device, columns: Device, permutation: Device,
        buffer: Device,
    ) {
        sort(call, buffer, coordinates([n, m], entries, [permutation, columns, rows])?)
    }

    fn cusparseXcsrsort(
        call, m: Int, n: Int, entries: Int, description: Described, offsets: Device,
        columns: Device, permutation: Device, buffer: Device,
    ) {
        sort(call, buffer, call.csr(description, [m, n], entries, [permutation, offsets, columns])?)
    }

    fn cusparseXcscsort(
        call, m: Int, n: Int, entries: Int, description: Described, offsets: Device, rows: Device,
        permutation: Device, buffer: Device,
    ) {
        sort(call, buffer, call.csr(description, [n, m], entries, [permutation, offsets, rows])?)
    }
}

typed! { cusparse:
    fn nnz(
        call, direction: cusparseDirection_t, m: Int, n: Int, _description: Described, a: Device,
        lda: Int, lengths: Device, total: Number,
    ) {
        let dense = Dense::new(a, call.ty, [m, n], lda)?;
        let dense = if direction == CUSPARSE_DIRECTION_ROW { dense } else { dense.t() };
        valid(direction.0 <= CUSPARSE_DIRECTION_COLUMN.0, "an unknown direction")
            .and(check_array(lengths, Type::I32, dense.sizes[0]))?;
        let counts = Counts::new(&call.queue, dense.sizes, dense.matrix)?;
        counts.write_lengths(lengths)?;
        call.give_count(counts.total(), total)
    }

    fn csr2bsr(
        call, direction: cusparseDirection_t, m: Int, n: Int, of_a: Described, values: Device,
        offsets: Device, columns: Device, order: Int, of_c: Described, new_values: Device,
        new_offsets: Device, new_columns: Device,
    ) {
        let a = call.csr(of_a, [m, n], 0, [values, offsets, columns])?;
        to_blocks(
            call,
            a,
            (of_c, direction, order, [new_values, new_offsets, new_columns]),
            |terms, a, blocks| {
                let blocks = Sparse { entries: a.entries, ..blocks }.checked()?;
                Ok(terms.write_blocks(&call.queue, a.checked()?, blocks)?)
            },
        )
    }

    fn bsr2csr(
        call, direction: cusparseDirection_t, m: Int, n: Int, of_a: Described, values: Device,
        offsets: Device, columns: Device, order: Int, of_c: Described, new_values: Device,
        new_offsets: Device, new_columns: Device,
    ) {
        let arrays = [values, offsets, columns];
        let blocks = count_entries(call, call.csr(of_a, [m, n], 0, arrays)?)?;
        let a = call.bsr(of_a, (direction, order), [m, n], blocks, arrays)?;
        let c = call.csr(of_c, a.stored, a.entries, [new_values, new_offsets, new_columns])?;
        c.check_index_widths()?;
        convert(call, 0, a, c.checked()?)
    }

    fn nnz_compress(
        call, m: Int, description: Described, values: Device, offsets: Device, lengths: Device,
        total: Number, tolerance: Element,
    ) {
        let (a, Complex(tolerance, _)) =
            (call.csr(description, [m, 1], 0, [values, offsets, 0])?.checked()?, tolerance);
        valid(tolerance >= 0.0, "a negative tolerance").and(check_array(lengths, Type::I32, m))?;
        let pass = |pass: &mut Arguments| {
            (
                a.rows.pass(pass),
                a.values.pass(pass).pointer,
                pass.float(Type::F64, tolerance),
                pass.pointer(lengths, Type::I32),
            )
        };
        call.queue.for_each(
            "nnz_compress",
            m,
            pass,
            |(offsets, values, tolerance, lengths), row| {
                let length = var(Type::I32.zero());
                each_kept(offsets, values, tolerance, row, |_| length.update(|it| it + 1));
                lengths.set(row, length.get());
            },
        )?;
        call.give_count(starts_from(&call.queue, lengths, m)?.address() + 8 * m as u64, total)
    }

    fn csr2csr_compress(
        call, m: Int, n: Int, description: Described, values: Device, columns: Device,
        offsets: Device, entries: Int, lengths: Device, new_values: Device, new_columns: Device,
        new_offsets: Device, tolerance: Element,
    ) {
        let a = call.csr(description, [m, n], entries, [values, offsets, columns])?.checked()?;
        let (c, Complex(tolerance, _)) =
            (call.csr(description, [m, n], 0, [new_values, new_offsets, new_columns])?, tolerance);
        valid(tolerance >= 0.0, "a negative tolerance")
            .and(check_array(lengths, Type::I32, m))
            .and(check_array(new_offsets, Type::I32, 1))?;
        let starts = starts_from(&call.queue, lengths, m)?;
        let pass = |pass: &mut Arguments| {
            let numbers = (
                pass.long(m),
                pass.float(Type::F64, tolerance),
                pass.pointer(starts.address(), Type::I64),
            );
            (numbers, [a, c].map(|it| (it.pass(pass), it.values.pass(pass).pointer)))
        };
        Ok(call.queue.for_each(
            "csr2csr_compress",
            m + 1,
            pass,
            |((m, tolerance, starts), [(a, from), (c, to)]), row| {
                let next = var(starts.at(row));
                c.rows.set(row, next.get());
                return_if(row.eq(m));
                each_kept(a.rows, from, tolerance, row, |entry| {
                    c.columns.set(next.get(), a.columns.get(entry));
                    to.set(next.get(), from.at(entry));
                    next.update(|it| it + 1);
                });
            },
        )?)
    }
}
