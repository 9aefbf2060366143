//! The entry points for CUDA arrays and mipmaps, and for copies of one row of an array.

use cuda_types::*;

use super::{
    arguments::{Address, Buffer, In, Out},
    transfer::linear,
};
use crate::{
    base::{Handle, Result, valid},
    execution::Stream,
    memory::{
        Place,
        texture::{ARRAYS, Array, MIPMAPS, Mipmap},
    },
};

fn row(array: Handle<Array>, offset: usize) -> Result<Place> {
    ARRAYS.get(array).map(|_| Place::array(array).laid_out([offset, 0, 0], 0, 0))
}

implement! { after_init:
    fn cuArrayCreate_v2(array: Out<Handle<Array>>, descriptor: In<CUDA_ARRAY_DESCRIPTOR>) {
        let &CUDA_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels } = descriptor.get()?;
        let descriptor = CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Format, NumChannels, Depth: 0, Flags: 0 };
        array.make(|| Ok(Array::new(descriptor, false)?.handle))
    }

    fn cuArray3DCreate_v2(array: Out<Handle<Array>>, descriptor: In<CUDA_ARRAY3D_DESCRIPTOR>) {
        array.make(|| Ok(Array::new(*descriptor.get()?, false)?.handle))
    }

    fn cuArrayGetDescriptor_v2(descriptor: Out<CUDA_ARRAY_DESCRIPTOR>, array: Handle<Array>) {
        let CUDA_ARRAY3D_DESCRIPTOR { Width, Height, Depth, Format, NumChannels, .. } = ARRAYS.get(array)?.descriptor;
        valid(Depth == 0)?;
        descriptor.set(CUDA_ARRAY_DESCRIPTOR { Width, Height, Format, NumChannels })
    }

    fn cuArray3DGetDescriptor_v2(descriptor: Out<CUDA_ARRAY3D_DESCRIPTOR>, array: Handle<Array>) {
        descriptor.set(ARRAYS.get(array)?.descriptor)
    }

    fn cuArrayDestroy(array: Handle<Array>) {
        valid(!ARRAYS.get(array)?.is_level)?;
        ARRAYS.remove(array).map(drop)
    }

    fn cuMipmappedArrayCreate(mipmap: Out<Handle<Mipmap>>, descriptor: In<CUDA_ARRAY3D_DESCRIPTOR>, levels: u32) {
        mipmap.make(|| Ok(Mipmap::new(*descriptor.get()?, levels)?.handle))
    }

    fn cuMipmappedArrayGetLevel(array: Out<Handle<Array>>, mipmap: Handle<Mipmap>, level: u32) {
        array.set(MIPMAPS.get(mipmap)?.levels.get(level as usize).ok_or(CUDA_ERROR_INVALID_VALUE)?.handle)
    }

    fn cuMipmappedArrayDestroy(mipmap: Handle<Mipmap>) {
        Mipmap::destroy(mipmap)
    }

    fn cuMemcpyHtoA_v2(to: Handle<Array>, offset: usize, from: Buffer, size: usize) {
        Self::transfer_sync(linear(row(to, offset)?, from.host(), size))
    }

    fn cuMemcpyHtoAAsync_v2(to: Handle<Array>, offset: usize, from: Buffer, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(row(to, offset)?, from.host(), size))
    }

    fn cuMemcpyAtoH_v2(to: Buffer, from: Handle<Array>, offset: usize, size: usize) {
        Self::transfer_sync(linear(to.host(), row(from, offset)?, size))
    }

    fn cuMemcpyAtoHAsync_v2(to: Buffer, from: Handle<Array>, offset: usize, size: usize, stream: Handle<Stream>) {
        Self::transfer_async(stream, linear(to.host(), row(from, offset)?, size))
    }

    fn cuMemcpyDtoA_v2(to: Handle<Array>, offset: usize, from: Address, size: usize) {
        Self::transfer_sync(linear(row(to, offset)?, from.place(), size))
    }

    fn cuMemcpyAtoD_v2(to: Address, from: Handle<Array>, offset: usize, size: usize) {
        Self::transfer_sync(linear(to.place(), row(from, offset)?, size))
    }

    fn cuMemcpyAtoA_v2(to: Handle<Array>, to_offset: usize, from: Handle<Array>, from_offset: usize, size: usize) {
        Self::transfer_sync(linear(row(to, to_offset)?, row(from, from_offset)?, size))
    }
}
