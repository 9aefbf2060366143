//! HIP's arrays, copies to and from them, and the image and sampler descriptors of its textures.

use hip_runtime_sys::*;

use super::{Format, Number, Rows, Stream, output, release_later};
use crate::base::{Error, Result};

/// The size of a 3D region, or a position in one: bytes along a row, rows, and layers.
pub type Extent = [usize; 3];

/// An image on the current GPU, in a layout that only the GPU knows.
pub struct Array(hipArray_t);

// SAFETY: HIP's calls on an array may come from any thread.
unsafe impl Send for Array {}
// SAFETY: as above.
unsafe impl Sync for Array {}

fn channels(format: Format) -> hipChannelFormatDesc {
    let [x, y, z, w] =
        [0, 1, 2, 3].map(|at| i32::from(at < format.channels) * 8 * format.bytes as i32);
    let f = match format.number {
        Number::Unsigned => hipChannelFormatKindUnsigned,
        Number::Signed => hipChannelFormatKindSigned,
        Number::Float => hipChannelFormatKindFloat,
    };
    hipChannelFormatDesc { x, y, z, w, f }
}

impl Array {
    /// A depth of 0 makes a 2D image.
    pub fn new(format: Format, [width, height, depth]: Extent, is_layered: bool) -> Result<Self> {
        // HIP never reads an array of 32-bit integers as fractions, whatever the view's format.
        let format =
            if format.bytes == 4 { Format { number: Number::Float, ..format } } else { format };
        let (channels, extent) = (channels(format), hipExtent { width, height, depth });
        let flags = if is_layered { hipArrayLayered } else { 0 } | hipArraySurfaceLoadStore;
        // SAFETY: the array has a place to go.
        output(|to| unsafe { call!(hipMalloc3DArray(to, &channels, extent, flags)) }).map(Self)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        let array = self.0 as usize;
        // SAFETY: it is ours.
        release_later(move || unsafe { call!(hipFreeArray(array as _)) });
    }
}

/// One end of a copy to or from an array.
pub enum Side<'a> {
    /// An array and the position in it.
    Array(&'a Array, Extent),
    /// Linear memory, and the number of rows from one layer to the next.
    Device(Rows, usize),
    Host(Rows, usize),
}

impl Side<'_> {
    fn fields(&self) -> Result<(hipMemoryType, hipArray_t, Extent, Rows, usize)> {
        let none = hipArray_t::default();
        Ok(match *self {
            Self::Array(array, start) => (hipMemoryTypeArray, array.0, start, Rows::one(0), 0),
            // HIP 6.0 takes any address for the start of its allocation.
            Self::Device(Rows { address, pitch }, height) if super::version() < (6, 1) => {
                let start = allocation_of(address).ok_or_else(|| {
                    Error::unsupported("on HIP 6.0, a copy between an array and registered memory")
                })?;
                let offset = (address - start) as usize;
                (hipMemoryTypeDevice, none, [offset, 0, 0], Rows { address: start, pitch }, height)
            }
            Self::Device(rows, height) => (hipMemoryTypeDevice, none, [0; 3], rows, height),
            Self::Host(rows, height) => (hipMemoryTypeHost, none, [0; 3], rows, height),
        })
    }
}

/// The start of the allocation that holds a device address, if HIP knows it by that address.
fn allocation_of(address: u64) -> Option<u64> {
    let mut size = 0;
    // SAFETY: the start and the size have places to go.
    let start = output(|to| unsafe { call!(hipMemGetAddressRange(to, &mut size, address as _)) });
    start.ok().map(|it| it as u64).filter(|&it| address.wrapping_sub(it) < size as u64)
}

impl Stream {
    /// # Safety
    /// Both sides may be used until the copy has run.
    pub unsafe fn copy_texels(&self, to: &Side, from: &Side, extent: Extent) -> Result {
        let mut it = HIP_MEMCPY3D::default();
        let (target, source);
        [it.WidthInBytes, it.Height, it.Depth] = extent;
        (it.dstMemoryType, it.dstArray, [it.dstXInBytes, it.dstY, it.dstZ], target, it.dstHeight) =
            to.fields()?;
        (it.srcMemoryType, it.srcArray, [it.srcXInBytes, it.srcY, it.srcZ], source, it.srcHeight) =
            from.fields()?;
        (it.dstHost, it.dstDevice, it.dstPitch) =
            (target.address as _, target.address as _, target.pitch);
        (it.srcHost, it.srcDevice, it.srcPitch) =
            (source.address as _, source.address as _, source.pitch);
        // SAFETY: the caller vouches for both sides.
        unsafe { call!(hipDrvMemcpy3DAsync(&it, self.submission().handle)) }
    }
}

pub enum Texels<'a> {
    Array(&'a Array),
    /// Rows in linear memory, with the width and the height in texels.
    Pitched(Rows, [usize; 2]),
}

/// How a texture is sampled. HIP has CUDA's numbers for the address modes, but one mode for all
/// axes.
#[derive(Default, Clone, Copy)]
pub struct Sampling {
    pub address_mode: u32,
    pub interpolates: bool,
    /// Whether coordinates run from 0 to 1, and do not count texels.
    pub normalised: bool,
    /// Whether integers are read as floats that are scaled to at most 1.
    pub fractions: bool,
    pub srgb: bool,
}

/// A texture object of HIP's. The driver keeps it only for its descriptors.
pub struct View(hipTextureObject_t);

// SAFETY: it does not change, and any thread may destroy it.
unsafe impl Send for View {}
// SAFETY: as above.
unsafe impl Sync for View {}

impl View {
    /// `format` may differ from the array's own, if its texels have the same size.
    pub fn new(texels: &Texels, format: Format, sampling: Sampling) -> Result<Self> {
        let mut resource = hipResourceDesc::default();
        let view = hipResourceViewDesc {
            format: hipResourceViewFormat(format.view().0),
            ..Default::default()
        };
        let view = match *texels {
            Texels::Array(array) => {
                resource.res.array.array = array.0;
                &raw const view
            }
            Texels::Pitched(Rows { address, pitch }, [width, height]) => {
                resource.resType = hipResourceTypePitch2D;
                resource.res.pitch2D = hipResourceDesc__bindgen_ty_1__bindgen_ty_4 {
                    devPtr: address as _,
                    desc: channels(format),
                    width,
                    height,
                    pitchInBytes: pitch,
                };
                std::ptr::null()
            }
        };
        let how = hipTextureDesc {
            addressMode: [hipTextureAddressMode(sampling.address_mode); 3],
            filterMode: hipTextureFilterMode(sampling.interpolates.into()),
            readMode: hipTextureReadMode(sampling.fractions.into()),
            sRGB: sampling.srgb.into(),
            normalizedCoords: sampling.normalised.into(),
            ..Default::default()
        };
        // SAFETY: the object has a place to go, and HIP looks the memory up.
        output(|to| unsafe { call!(hipCreateTextureObject(to, &resource, &how, view)) }).map(Self)
    }

    /// The image descriptor and the sampler descriptor.
    pub fn descriptors(&self) -> ([u32; 8], [u32; 4]) {
        const SAMPLER_OFFSET: usize = 48;
        // SAFETY: HIP's headers promise kernels this layout, and the object is in host memory.
        unsafe { (*self.0.cast(), *self.0.byte_add(SAMPLER_OFFSET).cast()) }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let view = self.0 as usize;
        // SAFETY: it is ours.
        release_later(move || unsafe { call!(hipDestroyTextureObject(view as _)) });
    }
}
