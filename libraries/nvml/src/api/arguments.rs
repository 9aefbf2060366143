//! The types of the entry points' pointers, and NVML's rules for strings and versioned structures.

use std::{array, ffi::c_char};

use nvml_types::*;

use crate::error::{Error, Result, require, valid};

pub type In<'a, T> = c_api::In<'a, T, Error>;
pub type Out<'a, T> = c_api::Out<'a, T, Error>;
pub type InOut<'a, T> = c_api::InOut<'a, T, Error>;
pub type OutArray<'a, T> = c_api::OutArray<'a, T, Error>;
pub type Text<'a> = c_api::Text<'a, Error>;

/// Writes the whole of a string, or fails.
pub fn set_text(buffer: OutArray<c_char>, text: &str) -> Result {
    valid(!buffer.is_null())?;
    require(text.len() < buffer.capacity(), NVML_ERROR_INSUFFICIENT_SIZE)?;
    buffer.set_text(text).map(drop)
}

/// A string as a member of a structure. Its last byte is always zero.
pub fn text_member<const N: usize>(text: &str) -> [c_char; N] {
    let mut bytes = text.bytes().take(N - 1);
    array::from_fn(|_| bytes.next().unwrap_or(0) as c_char)
}

/// A pointer to a versioned structure. Only its first member is known to exist, until that has been
/// compared with a revision's.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Versioned<'a>(InOut<'a, u32>);

/// A revision of a versioned structure.
///
/// # Safety
/// The type starts with its version, and any bytes are a valid value of it.
pub unsafe trait Revision: Sized {
    const NUMBER: u32;
    /// The structure's first member, which holds its revision and its size.
    const VERSION: u32 = Self::NUMBER << 24 | size_of::<Self>() as u32;
}

macro_rules! revisions {
    ($($type:ty = $number:literal,)*) => {$(
        // SAFETY: `nvml.h` defines it as a `version` that is followed by integers.
        unsafe impl Revision for $type {
            const NUMBER: u32 = $number;
        }
    )*};
}

revisions! {
    nvmlGpuFabricInfo_v2_t = 2,
    nvmlGpuFabricInfo_v3_t = 3,
    nvmlMemory_v2_t = 2,
    nvmlPciInfoExt_v1_t = 1,
    nvmlSystemConfComputeSettings_v1_t = 1,
    nvmlTemperature_v1_t = 1,
    nvmlUUID_v1_t = 1,
}

impl<'a> Versioned<'a> {
    /// The whole structure, if it is a `T`.
    pub fn get<T: Revision>(self) -> Result<InOut<'a, T>> {
        require(self.0.get()? == T::VERSION, NVML_ERROR_ARGUMENT_VERSION_MISMATCH)?;
        // SAFETY: both types are a bare pointer, and the version is the caller's promise of a `T`.
        Ok(unsafe { std::mem::transmute::<InOut<'a, u32>, InOut<'a, T>>(self.0) })
    }
}
