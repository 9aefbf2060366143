//! The entry points for 3D and batched copies, and the decoding of the structures that describe a
//! copy.

use std::{ffi::c_void, ptr, slice};

use cuda_types::*;

use super::{
    Api,
    arguments::{Buffer, In, InArray, Out},
    transfer::linear,
};
use crate::{
    base::{Handle, Result, valid},
    execution::Stream,
    memory::{Place, Source, Transfer, texture::ARRAYS},
};

type Attributes = CUmemcpyAttributes;
type Operation = CUDA_MEMCPY3D_BATCH_OP;

implement! { after_init:
    fn cuMemcpy3D_v2(copy: In<CUDA_MEMCPY3D>) {
        Self::transfer_sync(volume(copy)?)
    }

    fn cuMemcpy3DAsync_v2(copy: In<CUDA_MEMCPY3D>, stream: Handle<Stream>) {
        Self::transfer_async(stream, volume(copy)?)
    }

    // `CUDA_MEMCPY3D_PEER` differs only in two fields for contexts, which the addresses make
    // redundant.
    fn cuMemcpy3DPeer(copy: In<CUDA_MEMCPY3D>) {
        Self::transfer_sync(volume(copy)?)
    }

    fn cuMemcpy3DPeerAsync(copy: In<CUDA_MEMCPY3D>, stream: Handle<Stream>) {
        Self::transfer_async(stream, volume(copy)?)
    }

    fn cuMemcpyWithAttributesAsync(
        to: Buffer, from: Buffer, size: usize, attributes: In<Attributes>, stream: Handle<Stream>,
    ) {
        attributes.optional().into_iter().try_for_each(|it| check_order(it.srcAccessOrder))?;
        Self::transfer_async(stream, linear(to.unified(), from.unified(), size))
    }

    fn cuMemcpyBatchAsync(
        to: In<Buffer>[count], from: In<Buffer>[count], sizes: In<usize>[count], count: usize,
        attributes: In<Attributes>[attribute_count], _firsts: In<usize>, attribute_count: usize,
        failed: Out<usize>, stream: Handle<Stream>,
    ) {
        Self::batch(stream, lines(to, from, sizes, attributes.get()?)?, failed)
    }

    fn cuMemcpyBatchAsync_v2(
        to: In<Buffer>[count], from: In<Buffer>[count], sizes: In<usize>[count], count: usize,
        attributes: In<Attributes>[attribute_count], _firsts: In<usize>, attribute_count: usize,
        stream: Handle<Stream>,
    ) {
        let copies = lines(to, from, sizes, attributes.get()?)?;
        Self::batch(stream, copies, Out::null())
    }

    fn cuMemcpy3DBatchAsync(
        count: usize, operations: In<Operation>[count], failed: Out<usize>, flags: u64, stream: Handle<Stream>,
    ) {
        Self::batch(stream, volumes(operations.get()?, flags)?, failed)
    }

    fn cuMemcpy3DBatchAsync_v2(count: usize, operations: In<Operation>[count], flags: u64, stream: Handle<Stream>) {
        Self::batch(stream, volumes(operations.get()?, flags)?, Out::null())
    }

    fn cuMemcpy3DWithAttributesAsync(operation: In<Operation>, flags: u64, stream: Handle<Stream>) {
        Self::batch(stream, volumes(slice::from_ref(operation.get()?), flags)?, Out::null())
    }
}

impl<const PER_THREAD: bool> Api<PER_THREAD> {
    /// Starts none of the copies unless all are valid.
    fn batch(stream: Handle<Stream>, copies: Vec<Transfer>, failed: Out<usize>) -> Result {
        let invalid = copies.iter().position(|copy| copy.check().is_err());
        failed.set_optional(invalid.unwrap_or(usize::MAX));
        valid(invalid.is_none() && !copies.is_empty() && Self::queue(stream)?.stream().is_some())?;
        copies.into_iter().try_for_each(|copy| Self::transfer_async(stream, copy))
    }
}

/// Pageable memory is read during the call and in the stream's order, which satisfies all three
/// access orders.
fn check_order(order: CUmemcpySrcAccessOrder) -> Result {
    valid((1..=CU_MEMCPY_SRC_ACCESS_ORDER_ANY.0).contains(&order.0))
}

fn lines(
    to: InArray<Buffer>,
    from: InArray<Buffer>,
    sizes: InArray<usize>,
    attributes: &[Attributes],
) -> Result<Vec<Transfer>> {
    valid((1..=sizes.get()?.len()).contains(&attributes.len()))?;
    attributes.iter().try_for_each(|it| check_order(it.srcAccessOrder))?;
    let copies = to.get()?.iter().zip(from.get()?).zip(sizes.get()?);
    Ok(copies.map(|((to, from), &size)| linear(to.unified(), from.unified(), size)).collect())
}

fn volumes(operations: &[Operation], flags: u64) -> Result<Vec<Transfer>> {
    let volume = |operation: &Operation| {
        check_order(operation.srcAccessOrder)?;
        // SAFETY: the members of the union are plain numbers.
        let array_of = |operand: CUmemcpy3DOperand| unsafe {
            let is_array = operand.type_ == CU_MEMCPY_OPERAND_TYPE_ARRAY;
            is_array
                .then(|| (Handle::from_pointer(operand.op.array.array), operand.op.array.offset))
        };
        // Sizes count an array's texels, and bytes if there is no array.
        let array = array_of(operation.src).or(array_of(operation.dst));
        let texel = array.map_or(Ok(1), |it| ARRAYS.get(it.0).map(|it| it.format.texel_bytes()))?;
        let bytes = |texels: usize| texels.saturating_mul(texel);
        let CUextent3D { width, height, depth } = operation.extent;
        let end = |operand: CUmemcpy3DOperand| -> Result<Place> {
            if let Some((array, CUoffset3D { x, y, z })) = array_of(operand) {
                return Ok(Place::array(array).laid_out([bytes(x), y, z], 0, 0));
            }
            valid(operand.type_ == CU_MEMCPY_OPERAND_TYPE_POINTER)?;
            // SAFETY: as above, and the program has memory there.
            let (it, place) = unsafe {
                (operand.op.ptr, Place::anywhere(CU_MEMORYTYPE_UNIFIED, operand.op.ptr.ptr))
            };
            let or_tight = |given, tight| if given == 0 { tight } else { given };
            Ok(place.laid_out(
                [0; 3],
                bytes(or_tight(it.rowLength, width)),
                or_tight(it.layerHeight, height),
            ))
        };
        Ok(Transfer::copy(end(operation.dst)?, end(operation.src)?, [bytes(width), height, depth]))
    };
    valid(flags == 0)?;
    operations.iter().map(volume).collect()
}

/// # Safety
/// The program has memory there for the copy that it asks for.
unsafe fn place(
    kind: CUmemorytype,
    host: *const c_void,
    device: u64,
    array: CUarray,
) -> Result<Place> {
    let address = match kind {
        CU_MEMORYTYPE_HOST => host as u64,
        CU_MEMORYTYPE_UNIFIED | CU_MEMORYTYPE_DEVICE => device,
        CU_MEMORYTYPE_ARRAY => return Ok(Place::array(Handle::from_pointer(array))),
        _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
    };
    // SAFETY: as the caller promises.
    Ok(unsafe { Place::anywhere(kind, address) })
}

pub fn rectangle(copy: In<CUDA_MEMCPY2D>) -> Result<Transfer> {
    let it = copy.get()?;
    // SAFETY: the program asks for this copy.
    let (to, from) = unsafe {
        (
            place(it.dstMemoryType, it.dstHost, it.dstDevice, it.dstArray)?,
            place(it.srcMemoryType, it.srcHost, it.srcDevice, it.srcArray)?,
        )
    };
    Ok(Transfer::copy(
        to.laid_out([it.dstXInBytes, it.dstY, 0], it.dstPitch, 0),
        from.laid_out([it.srcXInBytes, it.srcY, 0], it.srcPitch, 0),
        [it.WidthInBytes, it.Height, 1],
    ))
}

pub fn volume(copy: In<CUDA_MEMCPY3D>) -> Result<Transfer> {
    let it = copy.get()?;
    // SAFETY: the program asks for this copy.
    let (to, from) = unsafe {
        (
            place(it.dstMemoryType, it.dstHost, it.dstDevice, it.dstArray)?,
            place(it.srcMemoryType, it.srcHost, it.srcDevice, it.srcArray)?,
        )
    };
    Ok(Transfer::copy(
        to.laid_out([it.dstXInBytes, it.dstY, it.dstZ], it.dstPitch, it.dstHeight),
        from.laid_out([it.srcXInBytes, it.srcY, it.srcZ], it.srcPitch, it.srcHeight),
        [it.WidthInBytes, it.Height, it.Depth],
    ))
}

/// The inverse of [`volume`]. `None` for a fill.
pub fn describe(Transfer { to, from, extent }: Transfer) -> Option<CUDA_MEMCPY3D> {
    let Source::Memory(from) = from else { return None };
    let addresses = |place: Place| match place.origin() {
        (CU_MEMORYTYPE_HOST, address) => (address as *mut c_void, 0, ptr::null_mut()),
        (CU_MEMORYTYPE_ARRAY, array) => (ptr::null_mut(), 0, array as CUarray),
        (_, address) => (ptr::null_mut(), address, ptr::null_mut()),
    };
    let mut it = CUDA_MEMCPY3D::default();
    [it.WidthInBytes, it.Height, it.Depth] = extent;
    [it.dstXInBytes, it.dstY, it.dstZ] = to.start;
    [it.srcXInBytes, it.srcY, it.srcZ] = from.start;
    (it.dstMemoryType, it.dstPitch, it.dstHeight) = (to.origin().0, to.pitch, to.height);
    (it.srcMemoryType, it.srcPitch, it.srcHeight) = (from.origin().0, from.pitch, from.height);
    (it.dstHost, it.dstDevice, it.dstArray) = addresses(to);
    (it.srcHost, it.srcDevice, it.srcArray) = addresses(from);
    Some(it)
}
