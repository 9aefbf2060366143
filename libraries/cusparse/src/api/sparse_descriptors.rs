//! The generic interface's descriptors of sparse vectors and matrices.

use c_api::{Handle, Table};
use kernels::Type;
use math_types::*;
use parking_lot::Mutex;

use crate::{
    Error, In, Out, Result,
    call::{Base, Data, Device, check_batch, check_sizes, indices},
    data_type,
    handle::INVALID,
    sparse::{Sparse, Storage, Values},
    supported, valid,
};

/// A sparse vector is a matrix of coordinates that has only columns.
pub type SparseHandle = Handle<Mutex<SparseDescriptor>>;
type Width = cusparseIndexType_t;

pub static SPARSE: Table<Mutex<SparseDescriptor>, Error> = Table::new(3, INVALID);
pub static SPARSE_VECTORS: Table<Mutex<SparseDescriptor>, Error> = Table::new(4, INVALID);

#[derive(Clone, Copy)]
pub struct SparseDescriptor {
    pub matrix: Sparse,
    data: Data,
    pub is_upper: bool,
    pub is_unit: bool,
    pub batches: i64,
    /// The elements from one matrix of the batch to the next, in the arrays of rows, columns and values.
    strides: [i64; 3],
}

impl SparseDescriptor {
    pub fn get(handle: SparseHandle) -> Result<Self> {
        Ok(*SPARSE.get(handle)?.lock())
    }

    /// The matrix for a routine that takes no batch. It need not have its arrays yet.
    pub fn unbatched(self) -> Result<Sparse> {
        supported(self.batches == 1, "a batch of sparse matrices in this routine")?;
        Ok(self.matrix)
    }

    /// That matrix, with its arrays checked.
    pub fn single(self) -> Result<Sparse> {
        self.unbatched()?.checked()
    }

    /// A matrix of the batch, with its arrays checked. A batch of one serves every index.
    pub fn member(self, index: i64) -> Result<Sparse> {
        let mut a = self.matrix.checked()?;
        let arrays = [
            (&mut a.rows.address, a.rows.ty),
            (&mut a.columns.address, a.columns.ty),
            (&mut a.values.address, a.values.ty),
        ];
        for ((address, ty), stride) in arrays.into_iter().zip(self.strides) {
            *address += (index % self.batches * stride) as u64 * u64::from(ty.bytes());
        }
        Ok(a)
    }
}

fn index_type(width: Width) -> Result<Type> {
    supported(width != CUSPARSE_INDEX_16U, "a 16-bit index")?;
    valid(matches!(width, CUSPARSE_INDEX_32I | CUSPARSE_INDEX_64I), "an unknown type of index")?;
    Ok(if width == CUSPARSE_INDEX_64I { Type::I64 } else { Type::I32 })
}

fn width(ty: Type) -> Width {
    if ty == Type::I64 { CUSPARSE_INDEX_64I } else { CUSPARSE_INDEX_32I }
}

/// The sizes are its rows, columns and entries as they are stored, and the arrays its rows, columns and values.
fn describe(
    storage: Storage,
    sizes: [i64; 3],
    arrays: [Device; 3],
    widths: [Width; 2],
    base: Base,
    data: Data,
) -> Result<SparseDescriptor> {
    check_sizes(&sizes)?;
    let pattern = [
        indices(arrays[0], index_type(widths[0])?, base)?,
        indices(arrays[1], index_type(widths[1])?, base)?,
    ];
    let matrix = Sparse {
        storage,
        ..Sparse::csr(
            [sizes[0], sizes[1]],
            sizes[2],
            pattern,
            Values::new(arrays[2], data_type(data)?),
        )
    };
    Ok(SparseDescriptor {
        matrix,
        data,
        is_upper: false,
        is_unit: false,
        batches: 1,
        strides: [0; 3],
    })
}

fn format(a: Sparse) -> cusparseFormat_t {
    match a.storage {
        Storage::Compressed if a.is_transposed => CUSPARSE_FORMAT_CSC,
        Storage::Compressed => CUSPARSE_FORMAT_CSR,
        Storage::Coordinates => CUSPARSE_FORMAT_COO,
        Storage::Blocks { .. } => CUSPARSE_FORMAT_BSR,
    }
}

/// Works on a descriptor that must have this format.
fn in_format(
    handle: SparseHandle,
    wanted: cusparseFormat_t,
    work: impl FnOnce(&mut SparseDescriptor) -> Result,
) -> Result {
    let descriptor = SPARSE.get(handle)?;
    let mut descriptor = descriptor.lock();
    valid(format(descriptor.matrix) == wanted, "a sparse matrix in another format")
        .and_then(|()| work(&mut descriptor))
}

fn check_attribute(attribute: cusparseSpMatAttribute_t, bytes: usize) -> Result {
    valid(
        attribute.0 <= CUSPARSE_SPMAT_DIAG_TYPE.0 && bytes == 4,
        "an unknown attribute, or one of another size",
    )
}

type Answers<'a> =
    ([Out<'a, i64>; 3], [Out<'a, Device>; 3], [Out<'a, Width>; 2], Out<'a, Base>, Out<'a, Data>);

/// The reverse of [`describe`]. A null pointer skips an answer.
fn answer(descriptor: &SparseDescriptor, (sizes, arrays, widths, base, data): Answers) -> Result {
    let a = descriptor.matrix;
    sizes
        .into_iter()
        .zip([a.sizes()[0], a.sizes()[1], a.entries])
        .for_each(|(to, it)| to.set_optional(it));
    arrays
        .into_iter()
        .zip([a.rows.address, a.columns.address, a.values.address])
        .for_each(|(to, it)| to.set_optional(it));
    widths
        .into_iter()
        .zip([a.rows.ty, a.columns.ty])
        .for_each(|(to, it)| to.set_optional(width(it)));
    base.set_optional(cusparseIndexBase_t(a.rows.base as u32));
    data.set_optional(descriptor.data);
    Ok(())
}

fn set_arrays(
    handle: SparseHandle,
    format: cusparseFormat_t,
    [rows, columns, values]: [Device; 3],
) -> Result {
    in_format(handle, format, |SparseDescriptor { matrix, .. }| {
        (matrix.rows.address, matrix.columns.address, matrix.values.address) =
            (rows, columns, values);
        Ok(())
    })
}

fn set_batch(
    handle: SparseHandle,
    format: cusparseFormat_t,
    count: i32,
    strides: [i64; 3],
) -> Result {
    in_format(handle, format, |it| {
        check_batch(count, &strides).map(|()| (it.batches, it.strides) = (count.into(), strides))
    })
}

implement! {
    fn cusparseCreateCsr | cusparseCreateConstCsr(
        handle: Out<SparseHandle>, m: i64, n: i64, entries: i64, offsets: Device, columns: Device,
        values: Device, of_offsets: Width, of_columns: Width, base: Base, data: Data,
    ) {
        let a = describe(
            Storage::Compressed,
            [m, n, entries],
            [offsets, columns, values],
            [of_offsets, of_columns],
            base,
            data,
        )?;
        handle.make(|| Ok(SPARSE.add(Mutex::new(a))))
    }

    fn cusparseCreateCsc | cusparseCreateConstCsc(
        handle: Out<SparseHandle>, m: i64, n: i64, entries: i64, offsets: Device, rows: Device,
        values: Device, of_offsets: Width, of_rows: Width, base: Base, data: Data,
    ) {
        let a = describe(
            Storage::Compressed,
            [n, m, entries],
            [offsets, rows, values],
            [of_offsets, of_rows],
            base,
            data,
        )?;
        handle.make(|| Ok(SPARSE.add(Mutex::new(SparseDescriptor { matrix: a.matrix.t(), ..a }))))
    }

    fn cusparseCreateCoo | cusparseCreateConstCoo(
        handle: Out<SparseHandle>, m: i64, n: i64, entries: i64, rows: Device, columns: Device,
        values: Device, width: Width, base: Base, data: Data,
    ) {
        let a = describe(
            Storage::Coordinates,
            [m, n, entries],
            [rows, columns, values],
            [width; 2],
            base,
            data,
        )?;
        handle.make(|| Ok(SPARSE.add(Mutex::new(a))))
    }

    fn cusparseCreateBsr | cusparseCreateConstBsr(
        handle: Out<SparseHandle>, m: i64, n: i64, blocks: i64, height: i64, width: i64,
        offsets: Device, columns: Device, values: Device, of_offsets: Width, of_columns: Width,
        base: Base, data: Data, order: cusparseOrder_t,
    ) {
        valid(
            height > 0 && width > 0 && matches!(order, CUSPARSE_ORDER_COL | CUSPARSE_ORDER_ROW),
            "a block's size or order out of range",
        )?;
        let storage =
            Storage::Blocks { sizes: [height, width], is_by_rows: order == CUSPARSE_ORDER_ROW };
        let sizes = [(m, height), (n, width), (blocks, height.saturating_mul(width))]
            .map(|(count, each)| count.saturating_mul(each));
        let a = describe(
            storage,
            sizes,
            [offsets, columns, values],
            [of_offsets, of_columns],
            base,
            data,
        )?;
        handle.make(|| Ok(SPARSE.add(Mutex::new(a))))
    }

    fn cusparseDestroySpMat(handle: SparseHandle) {
        SPARSE.remove(handle).map(drop)
    }

    fn cusparseCsrGet | cusparseConstCsrGet(
        handle: SparseHandle, m: Out<i64>, n: Out<i64>, entries: Out<i64>, offsets: Out<Device>,
        columns: Out<Device>, values: Out<Device>, of_offsets: Out<Width>, of_columns: Out<Width>,
        base: Out<Base>, data: Out<Data>,
    ) {
        in_format(handle, CUSPARSE_FORMAT_CSR, |it| {
            answer(
                it,
                ([m, n, entries], [offsets, columns, values], [of_offsets, of_columns], base, data),
            )
        })
    }

    fn cusparseCscGet | cusparseConstCscGet(
        handle: SparseHandle, m: Out<i64>, n: Out<i64>, entries: Out<i64>, offsets: Out<Device>,
        rows: Out<Device>, values: Out<Device>, of_offsets: Out<Width>, of_rows: Out<Width>,
        base: Out<Base>, data: Out<Data>,
    ) {
        in_format(handle, CUSPARSE_FORMAT_CSC, |it| {
            answer(
                it,
                ([m, n, entries], [offsets, rows, values], [of_offsets, of_rows], base, data),
            )
        })
    }

    fn cusparseCooGet | cusparseConstCooGet(
        handle: SparseHandle, m: Out<i64>, n: Out<i64>, entries: Out<i64>, rows: Out<Device>,
        columns: Out<Device>, values: Out<Device>, width: Out<Width>, base: Out<Base>,
        data: Out<Data>,
    ) {
        in_format(handle, CUSPARSE_FORMAT_COO, |it| {
            answer(it, ([m, n, entries], [rows, columns, values], [width, Out::null()], base, data))
        })
    }

    fn cusparseCsrSetPointers(
        handle: SparseHandle, offsets: Device, columns: Device, values: Device,
    ) {
        set_arrays(handle, CUSPARSE_FORMAT_CSR, [offsets, columns, values])
    }

    fn cusparseCscSetPointers(handle: SparseHandle, offsets: Device, rows: Device, values: Device) {
        set_arrays(handle, CUSPARSE_FORMAT_CSC, [offsets, rows, values])
    }

    fn cusparseCooSetPointers(handle: SparseHandle, rows: Device, columns: Device, values: Device) {
        set_arrays(handle, CUSPARSE_FORMAT_COO, [rows, columns, values])
    }

    fn cusparseCsrSetStridedBatch(
        handle: SparseHandle, count: i32, of_offsets: i64, of_entries: i64,
    ) {
        set_batch(handle, CUSPARSE_FORMAT_CSR, count, [of_offsets, of_entries, of_entries])
    }

    fn cusparseCooSetStridedBatch(handle: SparseHandle, count: i32, stride: i64) {
        set_batch(handle, CUSPARSE_FORMAT_COO, count, [stride; 3])
    }

    fn cusparseBsrSetStridedBatch(
        handle: SparseHandle, count: i32, of_offsets: i64, of_columns: i64, of_values: i64,
    ) {
        set_batch(handle, CUSPARSE_FORMAT_BSR, count, [of_offsets, of_columns, of_values])
    }

    fn cusparseSpMatGetStridedBatch(handle: SparseHandle, count: Out<i32>) {
        count.set(SparseDescriptor::get(handle)?.batches as i32)
    }

    fn cusparseSpMatGetFormat(handle: SparseHandle, result: Out<cusparseFormat_t>) {
        result.set(format(SparseDescriptor::get(handle)?.matrix))
    }

    fn cusparseSpMatGetIndexBase(handle: SparseHandle, base: Out<u32>) {
        base.set(SparseDescriptor::get(handle)?.matrix.rows.base as u32)
    }

    fn cusparseSpMatGetValues | cusparseConstSpMatGetValues(
        handle: SparseHandle, values: Out<Device>,
    ) {
        values.set(SparseDescriptor::get(handle)?.matrix.values.address)
    }

    fn cusparseSpMatSetValues(handle: SparseHandle, values: Device) {
        SPARSE.get(handle).map(|it| it.lock().matrix.values.address = values)
    }

    fn cusparseSpMatGetSize(handle: SparseHandle, m: Out<i64>, n: Out<i64>, entries: Out<i64>) {
        let a = SparseDescriptor::get(handle)?.matrix;
        m.set(a.sizes()[0]).and(n.set(a.sizes()[1])).and(entries.set(a.entries))
    }

    fn cusparseSpMatGetAttribute(
        handle: SparseHandle, attribute: cusparseSpMatAttribute_t, value: Out<u32>, bytes: usize,
    ) {
        let it = SparseDescriptor::get(handle)?;
        check_attribute(attribute, bytes)?;
        value.set([it.is_upper, it.is_unit][attribute.0 as usize].into())
    }

    fn cusparseSpMatSetAttribute(
        handle: SparseHandle, attribute: cusparseSpMatAttribute_t, value: In<u32>, bytes: usize,
    ) {
        let descriptor = SPARSE.get(handle)?;
        check_attribute(attribute, bytes)?;
        let (SparseDescriptor { is_upper, is_unit, .. }, value) =
            (&mut *descriptor.lock(), *value.get()?);
        let field = if attribute == CUSPARSE_SPMAT_FILL_MODE { is_upper } else { is_unit };
        valid(value <= 1, "an unknown value of an attribute").map(|()| *field = value == 1)
    }

    fn cusparseCreateSpVec | cusparseCreateConstSpVec(
        handle: Out<SparseHandle>, size: i64, entries: i64, places: Device, values: Device,
        width: Width, base: Base, data: Data,
    ) {
        let x = describe(
            Storage::Coordinates,
            [1, size, entries],
            [places, places, values],
            [width; 2],
            base,
            data,
        )?;
        handle.make(|| Ok(SPARSE_VECTORS.add(Mutex::new(x))))
    }

    fn cusparseDestroySpVec(handle: SparseHandle) {
        SPARSE_VECTORS.remove(handle).map(drop)
    }

    fn cusparseSpVecGet | cusparseConstSpVecGet(
        handle: SparseHandle, size: Out<i64>, entries: Out<i64>, places: Out<Device>,
        values: Out<Device>, width: Out<Width>, base: Out<Base>, data: Out<Data>,
    ) {
        let answers = (
            [Out::null(), size, entries],
            [Out::null(), places, values],
            [width, Out::null()],
            base,
            data,
        );
        answer(&SPARSE_VECTORS.get(handle)?.lock(), answers)
    }

    fn cusparseSpVecGetIndexBase(handle: SparseHandle, base: Out<u32>) {
        base.set(SPARSE_VECTORS.get(handle)?.lock().matrix.columns.base as u32)
    }

    fn cusparseSpVecGetValues | cusparseConstSpVecGetValues(
        handle: SparseHandle, values: Out<Device>,
    ) {
        values.set(SPARSE_VECTORS.get(handle)?.lock().matrix.values.address)
    }

    fn cusparseSpVecSetValues(handle: SparseHandle, values: Device) {
        SPARSE_VECTORS.get(handle).map(|it| it.lock().matrix.values.address = values)
    }
}
