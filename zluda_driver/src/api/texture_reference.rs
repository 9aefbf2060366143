//! The entry points for texture and surface references, which CUDA 11 and earlier have.

use abi::VariableKind;
use cuda_types::*;

use super::arguments::{In, Out, Text};
use crate::{
    base::{Handle, Result, valid},
    code::{FUNCTIONS, Function, MODULES, Module},
    hip::{Format, Rows},
    memory::texture::{
        ARRAYS, Array, Description, MIPMAPS, Mipmap, REFERENCES, Reference, Resource,
    },
};

type Name = Handle<Reference>;

fn change(reference: Name, change: impl FnOnce(&mut Description)) -> Result {
    REFERENCES.get(reference).map(|it| it.change(change))
}

fn described(reference: Name) -> Result<Description> {
    REFERENCES.get(reference).map(|it| it.description())
}

/// Defines the calls that set and get one field of a texture's description.
macro_rules! fields {
    ($($set:ident $get:ident $field:ident: $type:ty, $is_valid:expr;)*) => {
        implement! { after_init: $(
            fn $set(reference: Name, value: $type) {
                valid($is_valid(value)).and_then(|()| change(reference, |it| it.texture.$field = value))
            }

            fn $get(value: Out<$type>, reference: Name) {
                value.set(described(reference)?.texture.$field)
            }
        )* }
    };
}

fn is_filter(mode: CUfilter_mode) -> bool {
    mode.0 <= CU_TR_FILTER_MODE_LINEAR.0
}

fields! {
    cuTexRefSetFilterMode cuTexRefGetFilterMode filterMode: CUfilter_mode, is_filter;
    cuTexRefSetMipmapFilterMode cuTexRefGetMipmapFilterMode mipmapFilterMode: CUfilter_mode, is_filter;
    cuTexRefSetMipmapLevelBias cuTexRefGetMipmapLevelBias mipmapLevelBias: f32, f32::is_finite;
    cuTexRefSetMaxAnisotropy cuTexRefGetMaxAnisotropy maxAnisotropy: u32, |_| true;
    cuTexRefSetFlags cuTexRefGetFlags flags: u32, |flags| flags < 2 * CU_TRSF_SEAMLESS_CUBEMAP;
}

implement! { after_init:
    fn cuModuleGetTexRef(reference: Out<Name>, module: Handle<Module>, name: Text) {
        reference.set(MODULES.get(module)?.reference(&name.get()?, VariableKind::TextureReference)?)
    }

    fn cuModuleGetSurfRef(reference: Out<Name>, module: Handle<Module>, name: Text) {
        reference.set(MODULES.get(module)?.reference(&name.get()?, VariableKind::SurfaceReference)?)
    }

    fn cuTexRefCreate(reference: Out<Name>) {
        reference.make(|| Ok(Reference::new(false, None).handle))
    }

    fn cuTexRefDestroy(reference: Name) {
        valid(!REFERENCES.get(reference)?.is_of_a_module())?;
        REFERENCES.remove(reference).map(drop)
    }

    // A kernel can use any reference of its module.
    fn cuParamSetTexRef(function: Handle<Function>, unit: i32, reference: Name) {
        FUNCTIONS.get(function).and(REFERENCES.get(reference)).and(valid(unit == CU_PARAM_TR_DEFAULT))
    }

    fn cuTexRefSetArray | cuSurfRefSetArray(reference: Name, array: Handle<Array>, flags: u32) {
        let (array, is_surface) = (ARRAYS.get(array)?, described(reference)?.is_surface);
        valid(flags <= CU_TRSA_OVERRIDE_FORMAT && (!is_surface || array.has(CUDA_ARRAY3D_SURFACE_LDST)))?;
        change(reference, |it| {
            it.format = (array.descriptor.Format, array.descriptor.NumChannels);
            it.resource = Some(Resource::Array(array));
        })
    }

    fn cuTexRefGetArray | cuSurfRefGetArray(array: Out<Handle<Array>>, reference: Name) {
        let Some(Resource::Array(bound)) = described(reference)?.resource else { return valid(false) };
        array.set(bound.handle)
    }

    fn cuTexRefSetMipmappedArray(reference: Name, mipmap: Handle<Mipmap>, flags: u32) {
        let mipmap = valid(flags <= CU_TRSA_OVERRIDE_FORMAT).and(MIPMAPS.get(mipmap))?;
        change(reference, |it| {
            it.format = (mipmap.levels[0].descriptor.Format, mipmap.levels[0].descriptor.NumChannels);
            it.resource = Some(Resource::Mipmap(mipmap));
        })
    }

    fn cuTexRefGetMipmappedArray(mipmap: Out<Handle<Mipmap>>, reference: Name) {
        let Some(Resource::Mipmap(bound)) = described(reference)?.resource else { return valid(false) };
        mipmap.set(bound.handle)
    }

    // Fetches from linear memory are plain loads, so any address will do as it is. Null unbinds.
    fn cuTexRefSetAddress_v2(offset: Out<usize>, reference: Name, address: u64, bytes: usize) {
        offset.set_optional(0);
        change(reference, |it| it.resource = (address != 0).then_some(Resource::Linear { address, bytes }))
    }

    fn cuTexRefSetAddress2D_v2 | cuTexRefSetAddress2D_v3(
        reference: Name, descriptor: In<CUDA_ARRAY_DESCRIPTOR>, address: u64, pitch: usize,
    ) {
        let given = descriptor.get()?;
        Format::new(given.Format, given.NumChannels)?;
        change(reference, |it| {
            it.format = (given.Format, given.NumChannels);
            it.resource = Some(Resource::Pitched { rows: Rows { address, pitch }, size: [given.Width, given.Height] });
        })
    }

    fn cuTexRefGetAddress_v2(bound: Out<u64>, reference: Name) {
        match described(reference)?.resource {
            Some(Resource::Linear { address, .. } | Resource::Pitched { rows: Rows { address, .. }, .. }) => {
                bound.set(address)
            }
            _ => valid(false),
        }
    }

    fn cuTexRefSetFormat(reference: Name, format: CUarray_format, channels: u32) {
        Format::new(format, channels).and_then(|_| change(reference, |it| it.format = (format, channels)))
    }

    fn cuTexRefGetFormat(format: Out<CUarray_format>, channels: Out<u32>, reference: Name) {
        let set = described(reference)?.format;
        format.set_optional(set.0);
        channels.set_optional(set.1);
        Ok(())
    }

    fn cuTexRefSetAddressMode(reference: Name, axis: u32, mode: CUaddress_mode) {
        valid(axis < 3 && mode.0 <= CU_TR_ADDRESS_MODE_BORDER.0)?;
        change(reference, |it| it.texture.addressMode[axis as usize] = mode)
    }

    fn cuTexRefGetAddressMode(mode: Out<CUaddress_mode>, reference: Name, axis: u32) {
        mode.set(*described(reference)?.texture.addressMode.get(axis as usize).ok_or(CUDA_ERROR_INVALID_VALUE)?)
    }

    fn cuTexRefSetMipmapLevelClamp(reference: Name, least: f32, most: f32) {
        change(reference, |it| (it.texture.minMipmapLevelClamp, it.texture.maxMipmapLevelClamp) = (least, most))
    }

    fn cuTexRefGetMipmapLevelClamp(least: Out<f32>, most: Out<f32>, reference: Name) {
        let texture = described(reference)?.texture;
        least.set(texture.minMipmapLevelClamp).and(most.set(texture.maxMipmapLevelClamp))
    }

    fn cuTexRefSetBorderColor(reference: Name, colour: In<[f32; 4]>) {
        let colour = *colour.get()?;
        change(reference, |it| it.texture.borderColor = colour)
    }

    fn cuTexRefGetBorderColor(colour: Out<[f32; 4]>, reference: Name) {
        colour.set(described(reference)?.texture.borderColor)
    }
}
