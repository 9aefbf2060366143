//! The types and helpers at the C boundary: status codes, the catching of panics, and wrappers for
//! pointer parameters that let the exported functions be written in safe Rust.
//!
//! Code outside this file cannot construct the wrappers. Only a C caller supplies them, and HSA's
//! specification requires it to pass null or a valid pointer. An exported function may leave out
//! trailing parameters that it does not use, which the C calling convention allows.

use std::{
    ffi::{CStr, c_char, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
    slice,
};

use hsa_types::*;

pub(crate) type Result<T = (), E = hsa_status_t> = std::result::Result<T, E>;

pub(crate) const INVALID_ARGUMENT: hsa_status_t = HSA_STATUS_ERROR_INVALID_ARGUMENT;

/// Runs the body of an exported function.
pub(crate) fn status(body: impl FnOnce() -> Result) -> hsa_status_t {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(HSA_STATUS_ERROR_FATAL));
    result.err().unwrap_or(HSA_STATUS_SUCCESS)
}

pub(crate) fn require(condition: bool, otherwise: hsa_status_t) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// An output parameter.
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn set(&self, value: T) -> Result {
        require(!self.0.is_null(), INVALID_ARGUMENT)?;
        // SAFETY: the C caller has room for a `T` there.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

/// The output parameter of a `get_info` call. Its type depends on the attribute that was asked for.
#[repr(transparent)]
pub(crate) struct InfoOut(*mut c_void);

impl InfoOut {
    /// `T` must be the type that HSA's headers give for the attribute.
    pub(crate) fn set<T>(&self, value: T) -> Result {
        Out(self.0.cast()).set(value)
    }

    /// Text in an array of `len` characters, padded with NULs.
    pub(crate) fn set_text(&self, text: &str, len: usize) -> Result {
        let padded = text.bytes().chain(std::iter::repeat(0)).take(len);
        padded.enumerate().try_for_each(|(at, byte)| InfoOut(self.0.wrapping_add(at)).set(byte))
    }
}

/// An array whose length is another parameter.
#[repr(transparent)]
pub(crate) struct Array<T>(*const T);

impl<T> Array<T> {
    pub(crate) fn items(&self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        require(!self.0.is_null(), INVALID_ARGUMENT)?;
        // SAFETY: the C caller passes `count` items, which last for the call.
        Ok(unsafe { slice::from_raw_parts(self.0, count) })
    }
}

#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn get(&self) -> Result<&str> {
        require(!self.0.is_null(), INVALID_ARGUMENT)?;
        // SAFETY: the C caller passes a terminated string, which lasts for the call.
        unsafe { CStr::from_ptr(self.0) }.to_str().map_err(|_| INVALID_ARGUMENT)
    }
}

/// The caller's own pointer, which its callback gets back.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct UserData(usize);

pub(crate) type Visitor<T> = Option<extern "C" fn(T, UserData) -> hsa_status_t>;

/// Calls `visit` on each item until it returns something other than success.
pub(crate) fn iterate<T>(
    items: impl IntoIterator<Item = T>,
    mut visit: impl FnMut(T) -> hsa_status_t,
) -> Result {
    items.into_iter().try_for_each(|item| {
        let status = visit(item);
        require(status == HSA_STATUS_SUCCESS, status)
    })
}
