//! The record behind a texture or a surface. The handle that a kernel gets is its address, and a
//! `.texref` or `.surfref` is a variable that holds one.
//!
//! HIP has no mipmaps, cubemaps or border colours, and one address mode for all axes. So each level is
//! an image of its own, a cubemap is six layers, a line is a plane of one row, and the code filters by
//! itself where HIP's sampler will not do.

use bytemuck::{Pod, Zeroable};

/// Enough for the widest image.
pub const MAX_LEVELS: usize = 15;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Texture {
    /// AMD's descriptor. Its bits mean nothing to us.
    pub sampler: [u32; 4],
    /// A sum of [`Flag`]s.
    pub flags: u32,
    /// [`AddressMode`]s.
    pub address_modes: [u32; 3],
    pub border: [u32; 4],
    /// Where the texels are, if they are [`Flag::InMemory`].
    pub base: u64,
    pub channels: u32,
    pub channel_bytes: u32,
    /// OpenCL's numbers for the format, which PTX's queries give.
    pub channel_type: u32,
    pub channel_order: u32,
    /// The textures or cubemaps of a layered one, and otherwise zero.
    pub layers: u32,
    /// The planes of each image, if it is no volume.
    pub planes: u32,
    /// Zero without a mipmap.
    pub level_count: u32,
    pub level_bias: f32,
    /// The least and the greatest level of detail. Both are within `levels`.
    pub level_limits: [f32; 2],
    /// For a surface, AMD's descriptor of the image with each texel as plain words.
    pub raw_image: [u32; 8],
    pub levels: [Level; MAX_LEVELS],
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Level {
    /// AMD's descriptor.
    pub image: [u32; 8],
    /// In texels, and 1 along an axis that is missing.
    pub size: [u32; 3],
    /// The texels in a unit of each coordinate.
    pub scale: [f32; 3],
    /// The units in a texel.
    pub inverse: [f32; 3],
    pub padding: [u32; 3],
}

#[derive(Clone, Copy)]
pub enum Flag {
    Texture = 1 << 0,
    Surface = 1 << 1,
    /// It is plain memory, and has no image.
    InMemory = 1 << 2,
    /// The sampler has the right address modes and border.
    Native = 1 << 3,
    /// It is native, and has one level.
    Simple = 1 << 4,
    Normalised = 1 << 5,
    BlendsTexels = 1 << 6,
    BlendsLevels = 1 << 7,
    Signed = 1 << 8,
    Float = 1 << 9,
    /// Its integers are read as fractions of their range.
    Fractions = 1 << 10,
}

/// With the numbers that `txq` gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressMode {
    Wrap = 0,
    Mirror = 1,
    Clamp = 3,
    Border = 4,
}
