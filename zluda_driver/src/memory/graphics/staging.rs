//! The pinned memory through which a copy passes between OpenGL and the GPU.

use std::slice;

use crate::{
    base::Result,
    device::Device,
    hip::{self, Extent, Rows, Side},
    memory::{Allocation, Kind, allocation::obtain, texture::Array},
};

/// Each copy has ended when its call returns, so between calls only the host uses the memory.
pub struct Staging {
    memory: hip::Memory,
    size: usize,
}

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
}

impl Direction {
    /// The target and the source.
    fn order<T>(self, host: T, device: T) -> (T, T) {
        match self {
            Self::ToDevice => (device, host),
            Self::ToHost => (host, device),
        }
    }
}

impl Staging {
    pub fn new(device: &Device, size: usize) -> Result<Self> {
        let memory = device.gpu.outside_capture(|| obtain(device, Kind::Pinned, size))?;
        // SAFETY: the new memory has that size.
        unsafe { (memory.address() as *mut u8).write_bytes(0, size) };
        Ok(Self { memory, size })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the memory has that size and is initialised, and no copy is under way.
        unsafe { slice::from_raw_parts_mut(self.memory.address() as _, self.size) }
    }

    /// Copies all of this memory to or from the bytes at `offset` in an allocation.
    pub fn copy(&mut self, direction: Direction, allocation: &Allocation, offset: usize) -> Result {
        assert!(offset + self.size <= allocation.size);
        let (to, from) =
            direction.order(self.memory.address(), allocation.address() + offset as u64);
        // SAFETY: both have that size, and the copy ends while they are borrowed.
        allocation
            .device
            .on_private_stream(|stream| unsafe { stream.copy_bytes(to, from, self.size) })
    }

    /// Copies each array to or from its tightly packed texels at an offset in this memory.
    pub fn copy_arrays<'a>(
        &mut self,
        direction: Direction,
        device: &Device,
        mut arrays: impl Iterator<Item = (&'a Array, usize)>,
    ) -> Result {
        device.on_private_stream(|stream| {
            arrays.try_for_each(|(array, offset)| {
                let [width, height, depth] = array.extent();
                let extent: Extent = [width * array.format.texel_bytes(), height, depth];
                assert!(offset + extent.iter().product::<usize>() <= self.size);
                let rows =
                    Rows { address: self.memory.address() + offset as u64, pitch: extent[0] };
                let (to, from) =
                    direction.order(Side::Device(rows, height), Side::Array(&array.hip, [0; 3]));
                // SAFETY: the texels fit, and the copy ends while both sides are borrowed.
                unsafe { stream.copy_texels(&to, &from, extent) }
            })
        })
    }
}
