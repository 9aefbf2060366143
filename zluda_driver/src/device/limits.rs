//! The limits of CUDA that every device reports, whatever its hardware.

pub const WARP_SIZE: u32 = 32;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub const REGISTERS_PER_BLOCK: u32 = 65536;

/// CUDA promises this of every allocation, and HIP gives at least as much.
pub const ALIGNMENT: usize = 256;

/// The most layers of an array, and the most texels of a texture in linear memory. All of AMD's GPUs
/// meet these.
pub const MAX_PLANES: i32 = 2048;
pub const MAX_LINEAR_TEXELS: i32 = 1 << 28;
