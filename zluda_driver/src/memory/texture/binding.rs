//! Turns a program's description of a texture or a surface into the `abi::texture::Texture` record
//! that its kernels read.

use std::sync::Arc;

use abi::texture::{AddressMode, Flag, Level, Texture};
use cuda_types::*;

use super::{Array, Mipmap, require_images};
use crate::{
    base::{Error, Result, valid},
    device::{Device, MAX_LINEAR_TEXELS},
    hip::{Format, Number, Rows, Sampling, Texels, View},
    memory::Pointer,
};

#[derive(Clone)]
pub enum Resource {
    Array(Arc<Array>),
    Mipmap(Arc<Mipmap>),
    Linear { address: u64, bytes: usize },
    Pitched { rows: Rows, size: [usize; 2] },
}

#[derive(Clone)]
pub struct Description {
    pub resource: Option<Resource>,
    /// The format and the channels of linear or pitched memory.
    pub format: (CUarray_format, u32),
    pub texture: CUDA_TEXTURE_DESC,
    pub view: Option<CUDA_RESOURCE_VIEW_DESC>,
    pub is_surface: bool,
}

/// A record, with the HIP objects that its descriptors refer to, which must outlive it.
#[derive(Default)]
pub struct Binding {
    pub record: Texture,
    views: Vec<View>,
    _arrays: Vec<Arc<Array>>,
}

impl Description {
    pub fn new(is_surface: bool) -> Self {
        let (format, texture) = ((CU_AD_FORMAT_FLOAT, 1), CUDA_TEXTURE_DESC::default());
        Self { resource: None, format, texture, view: None, is_surface }
    }

    fn has(&self, flag: u32) -> bool {
        self.texture.flags & flag != 0
    }

    pub fn bind(&self, device: &Device) -> Result<Binding> {
        self.check()?;
        let Some(resource) = &self.resource else { return Ok(Binding::default()) };
        let arrays = self.levels(resource)?;
        let format = self.format(&arrays)?;
        let is_linear = matches!(resource, Resource::Linear { .. });
        let is_cube = arrays.first().is_some_and(|it| it.has(CUDA_ARRAY3D_CUBEMAP));
        let mut sampling =
            self.sampling(format, is_cube || matches!(resource, Resource::Mipmap(_)), is_linear)?;
        let modes = self.texture.addressMode.map(|mode| match mode {
            CU_TR_ADDRESS_MODE_WRAP if sampling.normalised => (mode, AddressMode::Wrap),
            CU_TR_ADDRESS_MODE_MIRROR if sampling.normalised => (mode, AddressMode::Mirror),
            CU_TR_ADDRESS_MODE_BORDER => (mode, AddressMode::Border),
            _ => (CU_TR_ADDRESS_MODE_CLAMP, AddressMode::Clamp),
        });
        sampling.address_mode = modes[0].0.0;

        let mut binding = Binding { record: self.record(format, sampling), ..Binding::default() };
        binding.record.address_modes = modes.map(|it| it.1 as u32);
        match *resource {
            Resource::Linear { address, bytes } => binding.add_memory(address, bytes, format)?,
            Resource::Pitched { rows, size } => {
                require_images(device)?;
                let (width, above) =
                    (size[0].saturating_mul(format.texel_bytes()), size[1].wrapping_sub(1));
                valid(width > 0 && width <= rows.pitch)?;
                let address = reachable(
                    rows.address,
                    above.saturating_mul(rows.pitch).saturating_add(width),
                )?;
                let texels = Texels::Pitched(Rows { address, ..rows }, size);
                binding.add_level(&texels, [size[0], size[1], 1], format, sampling)?;
            }
            _ => self.add_arrays(&mut binding, &arrays, format, sampling)?,
        }

        let axes = arrays.first().map_or(2, |array| array.axes());
        let record = &mut binding.record;
        let is_native = modes[..axes].iter().all(|it| it.1 == modes[0].1)
            && (modes[0].1 != AddressMode::Border || record.border == [0; 4]);
        record.flags |=
            flags([(Flag::Native, is_native), (Flag::Simple, is_native && arrays.len() <= 1)]);
        Ok(Binding { _arrays: arrays, ..binding })
    }

    fn check(&self) -> Result {
        let CUDA_TEXTURE_DESC { addressMode, filterMode, mipmapFilterMode, .. } = self.texture;
        valid(addressMode.iter().all(|mode| mode.0 <= CU_TR_ADDRESS_MODE_BORDER.0))?;
        valid(filterMode.0.max(mipmapFilterMode.0) <= CU_TR_FILTER_MODE_LINEAR.0)?;
        if self.has(CU_TRSF_SEAMLESS_CUBEMAP) {
            return Err(Error::unsupported("a seamless cubemap, which HIP lacks,"));
        }
        let known = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB;
        valid(!self.has(!(known | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION)))
    }

    /// The mipmap levels that the view shows, or the one array.
    fn levels(&self, resource: &Resource) -> Result<Vec<Arc<Array>>> {
        let all = match resource {
            Resource::Array(array) => std::slice::from_ref(array),
            Resource::Mipmap(mipmap) if !self.is_surface => &mipmap.levels,
            _ => return valid(!self.is_surface && self.view.is_none()).map(|()| Vec::new()),
        };
        valid(!self.is_surface || all[0].has(CUDA_ARRAY3D_SURFACE_LDST))?;
        let Some(view) = self.view else { return Ok(all.to_vec()) };
        let last_layer = layers(&all[0]).saturating_sub(1);
        if view.firstLayer > 0 || view.lastLayer < last_layer {
            return Err(Error::unsupported("a view of only some layers, which HIP lacks,"));
        }
        let levels = all.get(view.firstMipmapLevel as usize..=view.lastMipmapLevel as usize);
        Ok(levels.filter(|it| !it.is_empty()).ok_or(CUDA_ERROR_INVALID_VALUE)?.to_vec())
    }

    fn format(&self, arrays: &[Arc<Array>]) -> Result<Format> {
        let Some(array) = arrays.first() else { return Format::new(self.format.0, self.format.1) };
        let Some(view) = self.view.filter(|it| it.format != CU_RES_VIEW_FORMAT_NONE) else {
            return Ok(array.format);
        };
        let format = Format::of_view(view.format)?;
        valid(format.texel_bytes() == array.format.texel_bytes()).map(|()| format)
    }

    fn sampling(&self, format: Format, must_normalise: bool, is_linear: bool) -> Result<Sampling> {
        let is_narrow = format.number != Number::Float && format.bytes < 4;
        let fractions = format.is_fraction
            || is_narrow && !self.is_surface && !self.has(CU_TRSF_READ_AS_INTEGER);
        // Only values that are read as floats can be interpolated.
        let interpolates = self.texture.filterMode == CU_TR_FILTER_MODE_LINEAR
            && (fractions || format.number == Number::Float);
        let srgb = self.has(CU_TRSF_SRGB)
            && fractions
            && (format.number, format.bytes) == (Number::Unsigned, 1);
        if srgb && (is_linear || format.channels != 4) {
            return Err(Error::unsupported(
                "sRGB in linear memory, or with fewer than four channels,",
            ));
        }
        let normalised = must_normalise || self.has(CU_TRSF_NORMALIZED_COORDINATES);
        Ok(Sampling { address_mode: 0, interpolates, normalised, fractions, srgb })
    }

    fn record(&self, format: Format, sampling: Sampling) -> Texture {
        let (channel_type, channel_order) = format.opencl(sampling.fractions);
        let is_real = sampling.fractions || format.number == Number::Float;
        Texture {
            flags: flags([
                (if self.is_surface { Flag::Surface } else { Flag::Texture }, true),
                (Flag::Normalised, sampling.normalised),
                (Flag::BlendsTexels, sampling.interpolates),
                (
                    Flag::BlendsLevels,
                    is_real && self.texture.mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR,
                ),
                (Flag::Signed, format.number == Number::Signed),
                (Flag::Float, format.number == Number::Float),
                (Flag::Fractions, sampling.fractions),
            ]),
            border: self.texture.borderColor.map(f32::to_bits),
            channels: format.channels,
            channel_bytes: format.bytes,
            channel_type,
            channel_order,
            ..Texture::default()
        }
    }

    fn add_arrays(
        &self,
        binding: &mut Binding,
        arrays: &[Arc<Array>],
        format: Format,
        sampling: Sampling,
    ) -> Result {
        for array in arrays {
            let [width, height, depth] = array.extent();
            let size = [width, height, if array.axes() == 3 { depth } else { 1 }];
            binding.add_level(&Texels::Array(&array.hip), size, format, sampling)?;
        }
        let record = &mut binding.record;
        (record.layers, record.planes) = (layers(&arrays[0]), arrays[0].extent()[2] as u32);
        if let Some(Resource::Mipmap(_)) = self.resource {
            let (texture, last) = (&self.texture, arrays.len() as f32 - 1.0);
            let limits = [texture.minMipmapLevelClamp, texture.maxMipmapLevelClamp];
            record.level_limits = limits.map(|limit| limit.min(last).max(0.0));
            (record.level_count, record.level_bias) =
                (arrays.len() as u32, texture.mipmapLevelBias);
        }
        if self.is_surface {
            let view =
                View::new(&Texels::Array(&arrays[0].hip), format.raw(), Sampling::default())?;
            record.raw_image = view.descriptors().0;
            binding.views.push(view);
        }
        Ok(())
    }
}

impl Binding {
    fn add_memory(&mut self, address: u64, bytes: usize, format: Format) -> Result {
        let count = bytes / format.texel_bytes();
        valid(address.is_multiple_of(format.bytes.into()) && count <= MAX_LINEAR_TEXELS as usize)?;
        self.record.base = if count > 0 { reachable(address, bytes)? } else { 0 };
        self.record.levels[0].size = [count as u32, 1, 1];
        self.record.flags |= Flag::InMemory as u32;
        Ok(())
    }

    fn add_level(
        &mut self,
        texels: &Texels,
        size: [usize; 3],
        format: Format,
        sampling: Sampling,
    ) -> Result {
        let view = View::new(texels, format, sampling)?;
        let (image, sampler) = view.descriptors();
        let scale = size.map(|size| if sampling.normalised { size as f32 } else { 1.0 });
        let (size, inverse) = (size.map(|size| size as u32), scale.map(f32::recip));
        self.record.sampler = sampler;
        self.record.levels[self.views.len()] =
            Level { image, size, scale, inverse, ..Level::default() };
        self.views.push(view);
        Ok(())
    }
}

fn flags<const COUNT: usize>(settings: [(Flag, bool); COUNT]) -> u32 {
    settings.into_iter().map(|(flag, is_set)| flag as u32 * u32::from(is_set)).sum()
}

fn layers(array: &Array) -> u32 {
    let faces = if array.has(CUDA_ARRAY3D_CUBEMAP) { 6 } else { 1 };
    u32::from(array.has(CUDA_ARRAY3D_LAYERED)) * array.descriptor.Depth as u32 / faces
}

/// The GPU's address of a range that must be allocated.
fn reachable(address: u64, bytes: usize) -> Result<u64> {
    let pointer = Pointer::get(address)?;
    let is_inside = pointer.remaining() >= bytes as u64;
    valid(is_inside || pointer.is_mapped_up_to(address.saturating_add(bytes as u64)))?;
    Ok(pointer.device_address())
}
