//! Texel formats, and their numbers as array formats, as view formats and in OpenCL.

use cuda_types::*;

use crate::base::{Error, Result, valid};

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

use Number::*;

/// The channel types, in the order of `CUresourceViewFormat`. That has three formats for each: of
/// one, two and four channels.
const CHANNELS: [(CUarray_format, Number, u32); 8] = [
    (CU_AD_FORMAT_UNSIGNED_INT8, Unsigned, 1),
    (CU_AD_FORMAT_SIGNED_INT8, Signed, 1),
    (CU_AD_FORMAT_UNSIGNED_INT16, Unsigned, 2),
    (CU_AD_FORMAT_SIGNED_INT16, Signed, 2),
    (CU_AD_FORMAT_UNSIGNED_INT32, Unsigned, 4),
    (CU_AD_FORMAT_SIGNED_INT32, Signed, 4),
    (CU_AD_FORMAT_HALF, Float, 2),
    (CU_AD_FORMAT_FLOAT, Float, 4),
];

/// The normalised channel types, from `CU_AD_FORMAT_UNORM_INT8X1` on, again with three formats for
/// each.
const FRACTIONS: [(Number, u32); 4] = [(Unsigned, 1), (Unsigned, 2), (Signed, 1), (Signed, 2)];

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub number: Number,
    /// The size of one channel.
    pub bytes: u32,
    pub channels: u32,
    /// Whether the format itself says that its integers are read as normalised floats.
    pub is_fraction: bool,
}

impl Format {
    pub fn new(name: CUarray_format, channels: u32) -> Result<Self> {
        valid(name.0 != 0 && matches!(channels, 1 | 2 | 4))?;
        if let Some(&(_, number, bytes)) = CHANNELS.iter().find(|it| it.0 == name) {
            return Ok(Self { number, bytes, channels, is_fraction: false });
        }
        let index = name.0.wrapping_sub(CU_AD_FORMAT_UNORM_INT8X1.0);
        let &(number, bytes) = FRACTIONS.get(index as usize / 3).ok_or_else(exotic)?;
        valid(channels == 1 << (index % 3))?;
        Ok(Self { number, bytes, channels, is_fraction: true })
    }

    pub fn of_view(view: CUresourceViewFormat) -> Result<Self> {
        let index = view.0.wrapping_sub(CU_RES_VIEW_FORMAT_UINT_1X8.0);
        Self::new(CHANNELS.get(index as usize / 3).ok_or_else(exotic)?.0, 1 << (index % 3))
    }

    pub fn view(self) -> CUresourceViewFormat {
        let row = CHANNELS.iter().position(|it| (it.1, it.2) == (self.number, self.bytes));
        let first = CU_RES_VIEW_FORMAT_UINT_1X8.0 + 3 * row.expect("it came from a row") as u32;
        CUresourceViewFormat_enum(first + self.channels.ilog2())
    }

    pub fn texel_bytes(self) -> usize {
        (self.bytes * self.channels) as usize
    }

    /// The format of untyped words with the same texel size.
    pub fn raw(self) -> Self {
        let (all, bytes) = (self.bytes * self.channels, (self.bytes * self.channels).min(4));
        Self { number: Unsigned, bytes, channels: all / bytes, is_fraction: false }
    }

    /// OpenCL's numbers for the type and the order of the channels, as the PTX manual lists them.
    pub fn opencl(self, as_fractions: bool) -> (u32, u32) {
        let first = match (self.number, as_fractions) {
            (Signed, true) => 0x10d0,
            (Unsigned, true) => 0x10d2,
            (Signed, false) => 0x10d7,
            (Unsigned, false) => 0x10da,
            (Float, _) => 0x10dc,
        };
        (first + self.bytes.ilog2(), [0x10b0, 0x10b2, 0x10b5][self.channels.ilog2() as usize])
    }
}

fn exotic() -> Error {
    Error::unsupported("a compressed, packed or video format, which HIP lacks,")
}
