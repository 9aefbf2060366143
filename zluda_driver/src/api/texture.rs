//! The entry points for texture objects and surface objects.

use cuda_types::*;

use super::arguments::{In, Out};
use crate::{
    base::{Handle, Result, valid},
    device::{Device, MAX_LINEAR_TEXELS},
    hip::{Format, Rows},
    memory::texture::{ARRAYS, Description, MIPMAPS, Object, Resource},
};

implement! { after_init:
    fn cuTexObjectCreate(
        object: Out<u64>, resource: In<CUDA_RESOURCE_DESC>, texture: In<CUDA_TEXTURE_DESC>,
        view: In<CUDA_RESOURCE_VIEW_DESC>,
    ) {
        let (texture, view) = (*texture.get()?, view.optional().copied());
        object.make(|| Object::create(Description { texture, view, ..read(resource.get()?, false)? }))
    }

    fn cuSurfObjectCreate(object: Out<u64>, resource: In<CUDA_RESOURCE_DESC>) {
        object.make(|| Object::create(read(resource.get()?, true)?))
    }

    fn cuTexObjectDestroy(object: u64) {
        Object::destroy(object, false)
    }

    fn cuSurfObjectDestroy(object: u64) {
        Object::destroy(object, true)
    }

    fn cuTexObjectGetResourceDesc(resource: Out<CUDA_RESOURCE_DESC>, object: u64) {
        resource.set(write(&Object::get(object, false)?.description))
    }

    fn cuSurfObjectGetResourceDesc(resource: Out<CUDA_RESOURCE_DESC>, object: u64) {
        resource.set(write(&Object::get(object, true)?.description))
    }

    fn cuTexObjectGetTextureDesc(texture: Out<CUDA_TEXTURE_DESC>, object: u64) {
        texture.set(Object::get(object, false)?.description.texture)
    }

    fn cuTexObjectGetResourceViewDesc(view: Out<CUDA_RESOURCE_VIEW_DESC>, object: u64) {
        view.set(Object::get(object, false)?.description.view.ok_or(CUDA_ERROR_INVALID_VALUE)?)
    }

    fn cuDeviceGetTexture1DLinearMaxWidth(width: Out<usize>, format: CUarray_format, channels: u32, device: CUdevice) {
        Device::get(device).and(Format::new(format, channels))?;
        width.set(MAX_LINEAR_TEXELS as usize)
    }
}

fn read(given: &CUDA_RESOURCE_DESC, is_surface: bool) -> Result<Description> {
    valid(given.flags == 0)?;
    let mut description = Description::new(is_surface);
    // SAFETY: the type tells which member of the union is set.
    let resource = unsafe {
        match given.resType {
            CU_RESOURCE_TYPE_ARRAY => {
                Resource::Array(ARRAYS.get(Handle::from_pointer(given.res.array.hArray))?)
            }
            CU_RESOURCE_TYPE_MIPMAPPED_ARRAY => Resource::Mipmap(
                MIPMAPS.get(Handle::from_pointer(given.res.mipmap.hMipmappedArray))?,
            ),
            CU_RESOURCE_TYPE_LINEAR => {
                let it = given.res.linear;
                description.format = (it.format, it.numChannels);
                Resource::Linear { address: it.devPtr, bytes: it.sizeInBytes }
            }
            CU_RESOURCE_TYPE_PITCH2D => {
                let it = given.res.pitch2D;
                description.format = (it.format, it.numChannels);
                let rows = Rows { address: it.devPtr, pitch: it.pitchInBytes };
                Resource::Pitched { rows, size: [it.width, it.height] }
            }
            _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
        }
    };
    Ok(Description { resource: Some(resource), ..description })
}

fn write(description: &Description) -> CUDA_RESOURCE_DESC {
    let (mut it, (format, channels)) = (CUDA_RESOURCE_DESC::default(), description.format);
    match description.resource {
        Some(Resource::Array(ref array)) => it.res.array.hArray = array.handle.pointer(),
        Some(Resource::Mipmap(ref mipmap)) => {
            it.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
            it.res.mipmap.hMipmappedArray = mipmap.handle.pointer();
        }
        Some(Resource::Linear { address, bytes }) => {
            it.resType = CU_RESOURCE_TYPE_LINEAR;
            (it.res.linear.format, it.res.linear.numChannels) = (format, channels);
            (it.res.linear.devPtr, it.res.linear.sizeInBytes) = (address, bytes);
        }
        Some(Resource::Pitched { rows, size }) => {
            it.resType = CU_RESOURCE_TYPE_PITCH2D;
            (it.res.pitch2D.format, it.res.pitch2D.numChannels) = (format, channels);
            (it.res.pitch2D.devPtr, it.res.pitch2D.pitchInBytes) = (rows.address, rows.pitch);
            [it.res.pitch2D.width, it.res.pitch2D.height] = size;
        }
        None => {}
    }
    it
}
