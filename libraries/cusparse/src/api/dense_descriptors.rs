//! The generic interface's descriptors of dense vectors and matrices.

use c_api::{Handle, Table};
use math_types::*;
use parking_lot::Mutex;

use crate::{
    Error, Out, Result,
    call::{Data, Dense, Device, check_batch},
    data_type,
    handle::INVALID,
    supported, valid,
};

/// A vector is a matrix of one column.
pub type DenseHandle = Handle<Mutex<DenseDescriptor>>;

static DENSE: Table<Mutex<DenseDescriptor>, Error> = Table::new(5, INVALID);
static DENSE_VECTORS: Table<Mutex<DenseDescriptor>, Error> = Table::new(6, INVALID);

#[derive(Clone, Copy)]
pub struct DenseDescriptor {
    address: Device,
    data: Data,
    sizes: [i64; 2],
    leading: i64,
    order: cusparseOrder_t,
    pub batches: i64,
    stride: i64,
}

impl DenseDescriptor {
    pub fn get(handle: DenseHandle) -> Result<Self> {
        Ok(*DENSE.get(handle)?.lock())
    }

    pub fn vector(handle: DenseHandle) -> Result<Dense> {
        DENSE_VECTORS.get(handle)?.lock().single()
    }

    pub fn single(self) -> Result<Dense> {
        supported(self.batches == 1, "a batch of dense matrices in this routine")
            .and(self.member(0))
    }

    /// A matrix of the batch. A batch of one serves every index.
    pub fn member(self, index: i64) -> Result<Dense> {
        let ty = data_type(self.data)?;
        let address =
            self.address + (index % self.batches * self.stride) as u64 * u64::from(ty.bytes());
        match self.order {
            CUSPARSE_ORDER_COL => Dense::new(address, ty, self.sizes, self.leading),
            _ => {
                Dense::new(address, ty, [self.sizes[1], self.sizes[0]], self.leading).map(Dense::t)
            }
        }
    }
}

fn dense(
    sizes: [i64; 2],
    leading: i64,
    address: Device,
    data: Data,
    order: cusparseOrder_t,
) -> Result<Mutex<DenseDescriptor>> {
    valid(matches!(order, CUSPARSE_ORDER_COL | CUSPARSE_ORDER_ROW), "an unknown order")?;
    let descriptor =
        DenseDescriptor { address, data, sizes, leading, order, batches: 1, stride: 0 };
    // The values may be set later, so the rest is checked with a stand-in for their address.
    DenseDescriptor { address: 256, ..descriptor }.single().map(|_| Mutex::new(descriptor))
}

implement! {
    fn cusparseCreateDnVec | cusparseCreateConstDnVec(
        handle: Out<DenseHandle>, size: i64, values: Device, data: Data,
    ) {
        handle.make(|| {
            Ok(DENSE_VECTORS.add(dense([size, 1], size, values, data, CUSPARSE_ORDER_COL)?))
        })
    }

    fn cusparseDestroyDnVec(handle: DenseHandle) {
        DENSE_VECTORS.remove(handle).map(drop)
    }

    fn cusparseDnVecGet | cusparseConstDnVecGet(
        handle: DenseHandle, size: Out<i64>, values: Out<Device>, data: Out<Data>,
    ) {
        let it = *DENSE_VECTORS.get(handle)?.lock();
        size.set(it.sizes[0]).and(values.set(it.address)).and(data.set(it.data))
    }

    fn cusparseDnVecGetValues | cusparseConstDnVecGetValues(
        handle: DenseHandle, values: Out<Device>,
    ) {
        values.set(DENSE_VECTORS.get(handle)?.lock().address)
    }

    fn cusparseDnVecSetValues(handle: DenseHandle, values: Device) {
        DENSE_VECTORS.get(handle).map(|it| it.lock().address = values)
    }

    fn cusparseCreateDnMat | cusparseCreateConstDnMat(
        handle: Out<DenseHandle>, m: i64, n: i64, leading: i64, values: Device, data: Data,
        order: cusparseOrder_t,
    ) {
        handle.make(|| Ok(DENSE.add(dense([m, n], leading, values, data, order)?)))
    }

    fn cusparseDestroyDnMat(handle: DenseHandle) {
        DENSE.remove(handle).map(drop)
    }

    fn cusparseDnMatGet | cusparseConstDnMatGet(
        handle: DenseHandle, m: Out<i64>, n: Out<i64>, leading: Out<i64>, values: Out<Device>,
        data: Out<Data>, order: Out<cusparseOrder_t>,
    ) {
        let it = DenseDescriptor::get(handle)?;
        m.set(it.sizes[0]).and(n.set(it.sizes[1])).and(leading.set(it.leading))?;
        values.set(it.address).and(data.set(it.data)).and(order.set(it.order))
    }

    fn cusparseDnMatGetValues | cusparseConstDnMatGetValues(
        handle: DenseHandle, values: Out<Device>,
    ) {
        values.set(DenseDescriptor::get(handle)?.address)
    }

    fn cusparseDnMatSetValues(handle: DenseHandle, values: Device) {
        DENSE.get(handle).map(|it| it.lock().address = values)
    }

    fn cusparseDnMatGetStridedBatch(handle: DenseHandle, count: Out<i32>, stride: Out<i64>) {
        let it = DenseDescriptor::get(handle)?;
        count.set(it.batches as i32).and(stride.set(it.stride))
    }

    fn cusparseDnMatSetStridedBatch(handle: DenseHandle, count: i32, stride: i64) {
        let descriptor = DENSE.get(handle)?;
        let it = &mut *descriptor.lock();
        check_batch(count, &[stride]).map(|()| (it.batches, it.stride) = (count.into(), stride))
    }
}
