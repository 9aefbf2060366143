//! The record that describes a texture or a surface to a kernel. A texture object's handle is the
//! address of its record, and a `.texref` or `.surfref` is a variable that holds one.
//!
//! HIP has no mipmaps, cubemaps or border colours, and has one address mode for all axes. So each
//! mipmap level is an image of its own, a cubemap is six layers, and a 1D texture is a 2D image of
//! one row. Where HIP's sampler cannot do what the texture asks for, the kernel's code filters by
//! itself.

use bytemuck::{Pod, Zeroable};

/// The number of mipmap levels of the widest image.
pub const MAX_LEVELS: usize = 15;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Texture {
    /// AMD's sampler descriptor, as HIP made it. Carmine never interprets its bits.
    pub sampler: [u32; 4],
    /// A combination of [`Flag`]s.
    pub flags: u32,
    /// The [`AddressMode`] of each axis.
    pub address_modes: [u32; 3],
    pub border: [u32; 4],
    /// Where the texels are, if they are [`Flag::InMemory`].
    pub base: u64,
    pub channels: u32,
    pub channel_bytes: u32,
    /// OpenCL's numbers for the format, which PTX's queries give.
    pub channel_type: u32,
    pub channel_order: u32,
    /// The number of layers of a layered texture or cubemap, and otherwise zero.
    pub layers: u32,
    /// The number of 2D planes in each image, unless the texture is 3D.
    pub planes: u32,
    /// Zero without a mipmap.
    pub level_count: u32,
    pub level_bias: f32,
    /// The least and the greatest level of detail. Both are within `levels`.
    pub level_limits: [f32; 2],
    /// For a surface, AMD's image descriptor with each texel as untyped words.
    pub raw_image: [u32; 8],
    pub levels: [Level; MAX_LEVELS],
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Level {
    /// AMD's image descriptor.
    pub image: [u32; 8],
    /// The size in texels, which is 1 along an axis that the texture does not have.
    pub size: [u32; 3],
    /// What turns a coordinate into texels: the size if coordinates are normalised, and otherwise
    /// 1.
    pub scale: [f32; 3],
    /// The reciprocal of `scale`.
    pub inverse: [f32; 3],
    pub padding: [u32; 3],
}

#[derive(Clone, Copy)]
pub enum Flag {
    Texture = 1 << 0,
    Surface = 1 << 1,
    /// The texels are in linear memory, and there is no image.
    InMemory = 1 << 2,
    /// The hardware's sampler has the right address modes and border colour.
    Native = 1 << 3,
    /// The texture is [`Native`](Self::Native) and has one level, so one sample instruction serves.
    Simple = 1 << 4,
    Normalised = 1 << 5,
    BlendsTexels = 1 << 6,
    BlendsLevels = 1 << 7,
    Signed = 1 << 8,
    Float = 1 << 9,
    /// Integer texels are read as normalised floats.
    Fractions = 1 << 10,
}

/// The discriminants are the numbers that `txq` gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressMode {
    Wrap = 0,
    Mirror = 1,
    Clamp = 3,
    Border = 4,
}
