//! The MODE hardware register, which selects a wave's rounding mode and its handling of denormals
//! and NaNs.

use anyhow::{Result, ensure};

use crate::value::{Type, field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mode(u32);

/// The bit offset of a type's field within a setting. Each setting has two bits for `f32`, then two
/// that `f16` and `f64` share.
#[inline(always)]
fn column(of: Type) -> u32 {
    if of == Type::F32 { 0 } else { 2 }
}

/// The denormal inputs or outputs of one type, identified by the bit of MODE that preserves them.
/// The default has no bit, and so is never flushed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Denormals(u32);

impl Denormals {
    pub(crate) fn inputs(of: Type) -> Denormals {
        Denormals(u32::from(of.is_float()) << (4 + column(of)))
    }

    pub(crate) fn outputs(of: Type) -> Denormals {
        Denormals(Denormals::inputs(of).0 << 1)
    }

    pub(crate) fn or(self, other: Denormals) -> Denormals {
        Denormals(self.0 | other.0)
    }
}

impl Mode {
    pub(crate) fn new(bits: u32) -> Result<Mode> {
        // The higher bits enable exceptions and saturate f16 results.
        ensure!(bits < 1 << 10, "the bits {:#x} of MODE are not emulated", bits >> 10 << 10);
        Ok(Mode(bits))
    }

    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub(crate) fn rounding(self, of: Type) -> Rounding {
        match field(self.0, column(of), 2) {
            0 => Rounding::Nearest,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::Zero,
        }
    }

    #[inline(always)]
    pub(crate) fn flushes(self, denormals: Denormals) -> bool {
        !self.0 & denormals.0 != 0
    }

    /// Whether `clamp` turns a NaN into zero.
    #[inline(always)]
    pub(crate) fn dx10_clamp(self) -> bool {
        self.0 & 1 << 8 != 0
    }

    /// Whether minimum and maximum propagate signalling NaNs, and output multipliers are ignored.
    #[inline(always)]
    pub(crate) fn ieee(self) -> bool {
        self.0 & 1 << 9 != 0
    }
}
