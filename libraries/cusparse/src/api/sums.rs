//! SpGEMM, SpGEAM and `csrgeam2`.

use blas::Scalar;
use c_api::{Handle, InOut, Table};
use kernels::Type;
use parking_lot::Mutex;

use super::sparse_descriptors::{SPARSE, SparseDescriptor, SparseHandle};
use crate::{
    Error, Number, Out, Result,
    call::{Call, Data, Device, Op, check_array, check_sizes, too_small},
    data_type,
    handle::{Described, INVALID},
    scan,
    sparse::Sparse,
    sums::{Terms, count_terms},
    supported, valid,
};

/// What each step of SpGEMM leaves for the next.
#[derive(Default)]
pub struct Progress {
    /// The number of terms.
    count: Option<i64>,
    /// The sorted terms, which are in the program's second buffer.
    terms: Option<Terms>,
}

type Steps = Handle<Mutex<Progress>>;

static STEPS: Table<Mutex<Progress>, Error> = Table::new(7, INVALID);

/// The two inputs and the result, which has no arrays yet. All have the type `compute`.
fn operands(ops: [Op; 2], [a, b, c]: [SparseHandle; 3], compute: Data) -> Result<[Sparse; 3]> {
    let (a, b, c) = (
        SparseDescriptor::get(a)?.single()?,
        SparseDescriptor::get(b)?.single()?,
        SparseDescriptor::get(c)?.unbatched()?,
    );
    let compute = data_type(compute)?;
    let is_served = c.is_csr()
        && !compute.is_integer()
        && [a, b, c].iter().all(|it| it.values.ty.widened() == compute.widened());
    supported(
        is_served,
        "a sparse sum or product with a result that is not in CSR, or with mixed types,",
    )?;
    Ok([a.op(ops[0])?, b.op(ops[1])?, c])
}

fn factors(ops: [Op; 2], matrices: [SparseHandle; 3], compute: Data) -> Result<[Sparse; 3]> {
    let [a, b, c] = operands(ops, matrices, compute)?;
    supported(a.is_csr() && b.is_csr(), "SpGEMM with a transpose, or in another format than CSR,")?;
    valid(
        c.sizes() == [a.sizes()[0], b.sizes()[1]] && a.sizes()[1] == b.sizes()[0],
        "operands whose sizes do not go together",
    )?;
    Ok([a, b, c])
}

/// The number of a product's terms, and the size of its second buffer. It waits if the terms are not counted yet.
fn product_bytes(call: &Call, steps: Steps, [a, b, c]: [Sparse; 3]) -> Result<(i64, u64)> {
    let steps = STEPS.get(steps)?;
    let known = steps.lock().count;
    let count = known.map_or_else(|| count_terms(&call.queue, a, b), Ok)?;
    // Offsets that do not ascend can give any count.
    check_sizes(&[count])?;
    steps.lock().count = Some(count);
    Ok((count, Terms::bytes(count, c.values.ty)))
}

/// Waits, and tells the result's descriptor how many entries it has.
pub fn set_entries(call: &Call, c: SparseHandle, count: Device) -> Result {
    let (entries, c) = (scan::read_total(&call.queue, count)?, SPARSE.get(c)?);
    let c = &mut c.lock().matrix;
    Sparse { entries, ..*c }.check_index_widths()?;
    c.entries = entries;
    Ok(())
}

fn sum_bytes([a, b]: [Sparse; 2]) -> u64 {
    Terms::bytes(a.entries + b.entries, a.values.ty) + scan::bytes(a.entries + b.entries) / 8
}

/// Sorts the terms of a sum, writes the result's offsets, and hands the terms to `finish`.
fn add(
    call: &Call,
    buffer: (Device, u64),
    factors: [Option<Scalar>; 2],
    [a, b, c]: [Sparse; 3],
    finish: impl FnOnce(Terms) -> Result,
) -> Result {
    valid(
        a.sizes() == c.sizes() && b.sizes() == c.sizes(),
        "operands whose sizes do not go together",
    )?;
    check_array(c.rows.address, c.rows.ty, 1)?;
    let (queue, count) = (call.lend(buffer.0, buffer.1), a.entries + b.entries);
    let scratch = queue.scratch(Terms::bytes(count, a.values.ty))?;
    let terms = Terms::new(scratch.address(), count, c.sizes(), a.values.ty)?;
    terms.add(queue, &[(factors[0], a), (factors[1], b)])?;
    terms.write_offsets(queue, c.stored[0], c.rows)?;
    finish(terms)
}

fn add_values(
    call: &Call,
    buffer: Device,
    (numbers, ty): ([Number; 2], Type),
    [a, b, c]: [Sparse; 3],
) -> Result {
    let factors = [Some(call.scalar(numbers[0], ty)?), Some(call.scalar(numbers[1], ty)?)];
    let c = Sparse { entries: a.entries.max(b.entries), ..c }.checked()?;
    add(call, (buffer, sum_bytes([a, b])), factors, [a, b, c], |terms| {
        Ok(terms.write_entries(&call.queue, Scalar::real(ty, 1.0), c)?)
    })
}

implement! {
    fn cusparseSpGEMM_createDescr | cusparseSpGEAM_createDescr(steps: Out<Steps>) {
        steps.make(|| Ok(STEPS.add(Mutex::default())))
    }

    fn cusparseSpGEMM_destroyDescr | cusparseSpGEAM_destroyDescr(steps: Steps) {
        STEPS.remove(steps).map(drop)
    }

    fn cusparseSpGEMM_getNumProducts(steps: Steps, count: Out<i64>) {
        count.set(
            STEPS
                .get(steps)?
                .lock()
                .count
                .ok_or_else(|| Error::invalid("a product whose work has not been estimated"))?,
        )
    }
}

routines! { untyped:
    // Without a buffer, this and the next two say how large it must be.
    fn cusparseSpGEMM_workEstimation(
        call, op_a: Op, op_b: Op, _alpha: Number, a: SparseHandle, b: SparseHandle, _beta: Number,
        c: SparseHandle, compute: Data, _algorithm: u32, steps: Steps, size: Out<u64>,
        buffer: Device,
    ) {
        let matrices = factors([op_a, op_b], [a, b, c], compute)?;
        *STEPS.get(steps)?.lock() = Progress::default();
        if buffer == 0 {
            return size.set(scan::bytes(matrices[0].entries));
        }
        call.lend(buffer, scan::bytes(matrices[0].entries));
        product_bytes(call, steps, matrices).map(drop)
    }

    fn cusparseSpGEMM_estimateMemory(
        call, op_a: Op, op_b: Op, _alpha: Number, a: SparseHandle, b: SparseHandle, _beta: Number,
        c: SparseHandle, compute: Data, _algorithm: u32, steps: Steps, _fraction: f32,
        size: Out<u64>, buffer: Device, second: Out<u64>,
    ) {
        let (_, bytes) = product_bytes(call, steps, factors([op_a, op_b], [a, b, c], compute)?)?;
        if buffer == 0 { size.set(1) } else { second.set(bytes) }
    }

    fn cusparseSpGEMM_compute(
        call, op_a: Op, op_b: Op, _alpha: Number, a: SparseHandle, b: SparseHandle, beta: Number,
        result: SparseHandle, compute: Data, _algorithm: u32, steps: Steps, size: InOut<u64, Error>,
        buffer: Device,
    ) {
        let [a, b, c] = factors([op_a, op_b], [a, b, result], compute)?;
        let is_added = c.entries > 0 && !call.scalar(beta, data_type(compute)?)?.is(0.0);
        supported(!is_added, "SpGEMM that adds to a matrix which has entries")?;
        let (count, bytes) = product_bytes(call, steps, [a, b, c])?;
        if buffer == 0 {
            return size.set(bytes);
        } else if size.get()? < bytes {
            return Err(too_small("a second buffer that is too small for SpGEMM"));
        }
        Error::check_address(buffer, 8)?;
        let terms = Terms::new(buffer, count, c.sizes(), c.values.ty)?;
        terms.multiply(&call.queue, a, b)?;
        set_entries(call, result, terms.entries())?;
        STEPS.get(steps).map(|it| it.lock().terms = Some(terms))
    }

    fn cusparseSpGEMM_copy(
        call, op_a: Op, op_b: Op, alpha: Number, a: SparseHandle, b: SparseHandle, _beta: Number,
        c: SparseHandle, compute: Data, _algorithm: u32, steps: Steps,
    ) {
        let (c, alpha) = (
            factors([op_a, op_b], [a, b, c], compute)?[2].checked()?,
            call.scalar(alpha, data_type(compute)?)?,
        );
        let terms = STEPS
            .get(steps)?
            .lock()
            .terms
            .ok_or_else(|| Error::invalid("a product that has not been computed"))?;
        check_array(c.rows.address, c.rows.ty, 1)?;
        terms.write_offsets(&call.queue, c.stored[0], c.rows)?;
        Ok(terms.write_entries(&call.queue, alpha, c)?)
    }

    fn cusparseSpGEAM_bufferSize(
        _call, op_a: Op, op_b: Op, _alpha: Number, a: SparseHandle, _beta: Number, b: SparseHandle,
        c: SparseHandle, compute: Data, _algorithm: u32, _steps: Steps, size: Out<u64>,
    ) {
        let [a, b, _] = operands([op_a, op_b], [a, b, c], compute)?;
        size.set(sum_bytes([a, b]))
    }

    fn cusparseSpGEAM_nnz(
        call, op_a: Op, op_b: Op, _alpha: Number, a: SparseHandle, _beta: Number, b: SparseHandle,
        result: SparseHandle, compute: Data, _algorithm: u32, _steps: Steps, buffer: Device,
    ) {
        let [a, b, c] = operands([op_a, op_b], [a, b, result], compute)?;
        add(call, (buffer, sum_bytes([a, b])), [None; 2], [a, b, c], |terms| {
            set_entries(call, result, terms.entries())
        })
    }

    fn cusparseSpGEAM(
        call, op_a: Op, op_b: Op, alpha: Number, a: SparseHandle, beta: Number, b: SparseHandle,
        c: SparseHandle, compute: Data, _algorithm: u32, _steps: Steps, buffer: Device,
    ) {
        add_values(
            call,
            buffer,
            ([alpha, beta], data_type(compute)?),
            operands([op_a, op_b], [a, b, c], compute)?,
        )
    }

    // This routine is not told the element type for which the buffer was measured, so it assumes the smallest.
    fn cusparseXcsrgeam2Nnz(
        call, m: Int, n: Int, of_a: Described, a_entries: Int, a_offsets: Device, a_columns: Device,
        of_b: Described, b_entries: Int, b_offsets: Device, b_columns: Device, of_c: Described,
        c_offsets: Device, entries: Number, buffer: Device,
    ) {
        let a =
            call.csr(of_a, [m, n], a_entries, [0, a_offsets, a_columns])?.with_checked_pattern()?;
        let b =
            call.csr(of_b, [m, n], b_entries, [0, b_offsets, b_columns])?.with_checked_pattern()?;
        let c = call.csr(of_c, [m, n], 0, [0, c_offsets, 0])?;
        add(call, (buffer, sum_bytes([a, b])), [None; 2], [a, b, c], |terms| {
            call.give_count(terms.entries(), entries)
        })
    }
}

typed! { cusparse:
    fn csrgeam2_bufferSizeExt(
        call, m: Int, n: Int, _alpha: Number, of_a: Described, a_entries: Int, _a_values: Device,
        _a_offsets: Device, _a_columns: Device, _beta: Number, of_b: Described, b_entries: Int,
        _b_values: Device, _b_offsets: Device, _b_columns: Device, _of_c: Described,
        _c_values: Device, _c_offsets: Device, _c_columns: Device, size: Out<u64>,
    ) {
        size.set(sum_bytes([
            call.csr(of_a, [m, n], a_entries, [0; 3])?,
            call.csr(of_b, [m, n], b_entries, [0; 3])?,
        ]))
    }

    fn csrgeam2(
        call, m: Int, n: Int, alpha: Number, of_a: Described, a_entries: Int, a_values: Device,
        a_offsets: Device, a_columns: Device, beta: Number, of_b: Described, b_entries: Int,
        b_values: Device, b_offsets: Device, b_columns: Device, of_c: Described, c_values: Device,
        c_offsets: Device, c_columns: Device, buffer: Device,
    ) {
        let a = call.csr(of_a, [m, n], a_entries, [a_values, a_offsets, a_columns])?.checked()?;
        let b = call.csr(of_b, [m, n], b_entries, [b_values, b_offsets, b_columns])?.checked()?;
        add_values(
            call,
            buffer,
            ([alpha, beta], call.ty),
            [a, b, call.csr(of_c, [m, n], 0, [c_values, c_offsets, c_columns])?],
        )
    }
}
