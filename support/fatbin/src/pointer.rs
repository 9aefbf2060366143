//! Reads an image from the program's memory.
//!
//! CUDA's loading functions take an address but no length, so this module works out the length from
//! the image's own headers. It also follows the wrappers in which CUDA's runtime registers fatbins.

use std::{
    ffi::{CStr, c_void},
    slice,
};

use crate::{
    CONTAINER_MAGIC, ELF_MAGIC, Error, Image, LINKED_WRAPPER, WRAPPER_MAGIC,
    container::{self, Container},
    cubin,
};

/// What CUDA's runtime registers for each translation unit.
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    container: *const u8,
    /// In a linked wrapper, the null-terminated containers that went into the link.
    units: *const *const u8,
}

impl<'a> Image<'a> {
    /// Reads a fatbin wrapper, a fatbin, a cubin or PTX text that ends in a zero byte.
    ///
    /// # Safety
    /// `image` is null, or points to one of those, as long as its headers say and unchanged for `'a`.
    pub unsafe fn from_pointer(image: *const c_void) -> Result<Self, Error> {
        let start = image.cast::<u8>();
        if start.is_null() {
            return Err(Error::invalid("its address is null"));
        }
        // No magic number holds a zero byte, and text may end before the fourth.
        let mut magic = [0; 4];
        for (index, byte) in magic.iter_mut().enumerate() {
            // SAFETY: no earlier byte ended the text, and every header is longer than this.
            *byte = unsafe { start.add(index).read() };
            if *byte == 0 {
                break;
            }
        }
        // SAFETY: the magic number tells which of the caller's promises holds.
        unsafe {
            match magic {
                WRAPPER_MAGIC => Self::from_wrapper(start.cast::<Wrapper>().read_unaligned()),
                CONTAINER_MAGIC => container_at(start).map(Self::of),
                ELF_MAGIC => Self::parse(sized(start, cubin::HEADER_SIZE, cubin::size)?),
                _ => Self::parse(CStr::from_ptr(start.cast()).to_bytes()),
            }
        }
    }

    /// # Safety
    /// The wrapper's pointers are null or valid for `'a`.
    unsafe fn from_wrapper(wrapper: Wrapper) -> Result<Self, Error> {
        if !(1..=LINKED_WRAPPER).contains(&wrapper.version) {
            return Err(Error::Invalid(format!("its wrapper has version {}", wrapper.version)));
        }
        // SAFETY: the caller's promise.
        let main = unsafe { container_at(wrapper.container) }?;
        if wrapper.version != LINKED_WRAPPER || wrapper.units.is_null() {
            return Ok(Self::of(main));
        }
        let units = (0..)
            // SAFETY: the array goes on up to its null, where we stop.
            .map(|index| unsafe { wrapper.units.add(index).read_unaligned() })
            .take_while(|unit| !unit.is_null())
            // SAFETY: the caller's promise.
            .map(|unit| unsafe { container_at(unit) })
            .collect::<Result<_, _>>()?;
        Ok(Self { units, linked: Some(main) })
    }
}

/// # Safety
/// `start` is null, or points to a container that is valid for `'a`.
unsafe fn container_at<'a>(start: *const u8) -> Result<Container<'a>, Error> {
    if start.is_null() {
        return Err(Error::invalid("its wrapper points to no fatbin"));
    }
    // SAFETY: the caller's promise.
    let bytes = unsafe { sized(start, container::HEADER_SIZE, Container::size) }?;
    Ok(Container::parse(bytes)?.0)
}

/// # Safety
/// `start` points to a header, and to as many bytes as `size` reads from it, valid for `'a`.
unsafe fn sized<'a>(
    start: *const u8,
    header_size: usize,
    size: fn(&[u8]) -> Result<usize, Error>,
) -> Result<&'a [u8], Error> {
    // SAFETY: the caller's promise.
    unsafe { Ok(slice::from_raw_parts(start, size(slice::from_raw_parts(start, header_size))?)) }
}
