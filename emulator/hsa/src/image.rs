//! HSA's image extension, which creates images and samplers. The handle of either is the device
//! address of its descriptor, which kernels read.

use std::sync::Arc;

use emulated_gpu::image::{Clamp, Format, Geometry, Image, Number, Sampler};
use hsa_types::*;

use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, InfoOut, Out, Result, require, status},
    memory::{Allocation, Published},
    registry::Registry,
    report,
};

const MAX_TEXELS: usize = 16384;
const MAX_LAYERS: usize = 8192;

static DESCRIPTORS: Registry<Published> = Registry::new(INVALID_ARGUMENT);

/// `None` if the attribute is not about images.
pub(crate) fn info(attribute: u32, value: &InfoOut) -> Option<Result> {
    let texels = MAX_TEXELS as u32;
    Some(match attribute {
        HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS
        | HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS
        | HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS => value.set(texels),
        HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS | HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS => {
            value.set([texels; 2])
        }
        HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS => value.set([texels, texels, MAX_LAYERS as u32]),
        HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS => value.set(MAX_LAYERS as u32),
        HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES => value.set(128u32),
        HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES => value.set(64u32),
        HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS => value.set(16u32),
        HSA_EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT => value.set(Image::ALIGNMENT as u32),
        _ => return None,
    })
}

fn format(
    hsa_ext_image_format_t { channel_type, channel_order }: hsa_ext_image_format_t,
) -> Option<Format> {
    let (bits, number) = match channel_type {
        HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8 => (8, Number::SignedFraction),
        HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16 => (16, Number::SignedFraction),
        HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8 => (8, Number::UnsignedFraction),
        HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16 => (16, Number::UnsignedFraction),
        HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8 => (8, Number::Signed),
        HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16 => (16, Number::Signed),
        HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32 => (32, Number::Signed),
        HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8 => (8, Number::Unsigned),
        HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16 => (16, Number::Unsigned),
        HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32 => (32, Number::Unsigned),
        HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT => (16, Number::Float),
        HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT => (32, Number::Float),
        _ => return None,
    };
    match channel_order {
        HSA_EXT_IMAGE_CHANNEL_ORDER_R => Format::new(1, bits, number),
        HSA_EXT_IMAGE_CHANNEL_ORDER_RG => Format::new(2, bits, number),
        HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA => Format::new(4, bits, number),
        HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA if number == Number::UnsignedFraction => {
            Format::new(4, bits, Number::Srgb)
        }
        _ => None,
    }
}

fn describe(it: &hsa_ext_image_descriptor_t, base: u64) -> Result<Image> {
    let (geometry, size) = match it.geometry {
        HSA_EXT_IMAGE_GEOMETRY_1D => (Geometry::Line, [it.width, 1, 1]),
        HSA_EXT_IMAGE_GEOMETRY_2D => (Geometry::Plane, [it.width, it.height, 1]),
        HSA_EXT_IMAGE_GEOMETRY_3D => (Geometry::Volume, [it.width, it.height, it.depth]),
        HSA_EXT_IMAGE_GEOMETRY_1DA => (Geometry::Lines, [it.width, 1, it.array_size]),
        HSA_EXT_IMAGE_GEOMETRY_2DA => (Geometry::Planes, [it.width, it.height, it.array_size]),
        other => return Err(report::unsupported(format_args!("image geometry {other}"))),
    };
    let format = format(it.format).ok_or_else(|| report::unsupported("this image format"))?;
    let mut limits = size.iter().zip([MAX_TEXELS, MAX_TEXELS, MAX_LAYERS]);
    require(limits.all(|(size, limit)| (1..=limit).contains(size)), INVALID_ARGUMENT)?;
    require(base.is_multiple_of(Image::ALIGNMENT as u64), INVALID_ARGUMENT)?;
    Ok(Image { base, format, geometry, size: size.map(|it| it as u32), pitch: it.width as u32 })
}

fn publish<const WORDS: usize>(words: [u32; WORDS]) -> u64 {
    #[repr(align(64))]
    struct Aligned<T>(T);

    let descriptor = Allocation::structure(Arc::new(Aligned(words))).publish();
    DESCRIPTORS.insert(descriptor.start as u64, Arc::new(descriptor))
}

/// AMD's device library expects the format and the width after the hardware's words.
fn create(image: Image, given: &hsa_ext_image_descriptor_t) -> u64 {
    let mut words = [0; 12];
    words[..8].copy_from_slice(&image.encode());
    words[8..11].copy_from_slice(&[
        given.format.channel_type,
        given.format.channel_order,
        image.size[0],
    ]);
    publish(words)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_image_data_get_info(
    agent: hsa_agent_t,
    descriptor: Array<hsa_ext_image_descriptor_t>,
    _permission: u32,
    info: Out<hsa_ext_image_data_info_t>,
) -> hsa_status_t {
    status(|| {
        let image = Device::of(agent).and(describe(&descriptor.items(1)?[0], 0))?;
        let texels: usize = image.size.map(|it| it as usize).iter().product();
        let size = texels * image.format.bytes();
        info.set(hsa_ext_image_data_info_t { size, alignment: Image::ALIGNMENT })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_image_create(
    agent: hsa_agent_t,
    descriptor: Array<hsa_ext_image_descriptor_t>,
    data: u64,
    _permission: u32,
    image: Out<u64>,
) -> hsa_status_t {
    status(|| {
        let given = &descriptor.items(1)?[0];
        image.set(create(Device::of(agent).and(describe(given, data))?, given))
    })
}

/// Only the linear layout is supported, and only for 2-D images.
#[unsafe(no_mangle)]
extern "C" fn hsa_ext_image_create_with_layout(
    agent: hsa_agent_t,
    descriptor: Array<hsa_ext_image_descriptor_t>,
    data: u64,
    _permission: u32,
    _layout: u32,
    row_bytes: usize,
    _slice_bytes: usize,
    image: Out<u64>,
) -> hsa_status_t {
    status(|| {
        let given = &descriptor.items(1)?[0];
        let plane = Device::of(agent).and(describe(given, data))?;
        if plane.geometry != Geometry::Plane {
            return Err(report::unsupported("a linear layout of other than a 2-D image"));
        }
        let pitch = row_bytes / plane.format.bytes();
        let fits = (given.width..=MAX_TEXELS).contains(&pitch);
        require(fits && row_bytes.is_multiple_of(Image::ALIGNMENT), INVALID_ARGUMENT)?;
        image.set(create(Image { pitch: pitch as u32, ..plane }, given))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_image_destroy(_agent: hsa_agent_t, image: u64) -> hsa_status_t {
    status(|| DESCRIPTORS.remove(image).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_sampler_create(
    agent: hsa_agent_t,
    descriptor: Array<hsa_ext_sampler_descriptor_t>,
    sampler: Out<u64>,
) -> hsa_status_t {
    status(|| sampler.set(create_sampler(Device::of(agent).and(descriptor.items(1))?[0])))
}

/// `hsa_ext_sampler_descriptor_v2_t`, which has an address mode for each axis. It is newer than the headers
/// that the bindings are generated from.
#[repr(C)]
struct SamplerByAxis {
    along_x: hsa_ext_sampler_descriptor_t,
    other_modes: [hsa_ext_sampler_addressing_mode32_t; 2],
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_sampler_create_v2(
    agent: hsa_agent_t,
    descriptor: Array<SamplerByAxis>,
    sampler: Out<u64>,
) -> hsa_status_t {
    status(|| {
        let SamplerByAxis { along_x, other_modes } = Device::of(agent).and(descriptor.items(1))?[0];
        if other_modes != [along_x.address_mode; 2] {
            return Err(report::unsupported("a sampler whose axes differ in their address modes"));
        }
        sampler.set(create_sampler(along_x))
    })
}

fn create_sampler(given: hsa_ext_sampler_descriptor_t) -> u64 {
    let clamp = match given.address_mode {
        HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE => Clamp::Edge,
        HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER => Clamp::Border,
        HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT => Clamp::Mirror,
        _ => Clamp::Wrap,
    };
    let normalised = given.coordinate_mode == HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED;
    let linear = given.filter_mode == HSA_EXT_SAMPLER_FILTER_MODE_LINEAR;
    let [a, b, c, d] = Sampler { clamp, normalised, linear }.encode();
    publish([a, b, c, d, 0, 0, 0, 0])
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ext_sampler_destroy(_agent: hsa_agent_t, sampler: u64) -> hsa_status_t {
    status(|| DESCRIPTORS.remove(sampler).map(drop))
}
