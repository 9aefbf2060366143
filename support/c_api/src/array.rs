//! Arrays from a C caller: a pointer together with the length that the caller gave for it.

use std::{ffi::c_char, marker::PhantomData, slice};

use crate::{ApiError, In, Out, pointer::require};

/// An array that the caller passes in. Its pointer may be null.
pub struct InArray<'a, T, E> {
    start: *const T,
    length: usize,
    scope: PhantomData<In<'a, T, E>>,
}

impl<'a, T, E: ApiError> InArray<'a, T, E> {
    /// Wraps an array that the caller passed inside a structure.
    ///
    /// # Safety
    /// `start` is null, or the first of `length` values that stay unchanged for `'a`.
    pub unsafe fn new(start: *const T, length: usize) -> Self {
        Self { start, length, scope: PhantomData }
    }

    /// The elements. A null pointer is an error unless the array is empty.
    pub fn get(&self) -> Result<&'a [T], E> {
        if self.length == 0 {
            return Ok(&[]);
        }
        require::<E>(!self.start.is_null())?;
        // SAFETY: the maker of an `InArray` promises that many values.
        Ok(unsafe { slice::from_raw_parts(self.start, self.length) })
    }

    pub fn as_ptr(&self) -> *const T {
        self.start
    }
}

/// Room for an array of results. A null pointer has room for none.
pub struct OutArray<'a, T, E> {
    start: *mut T,
    capacity: usize,
    scope: PhantomData<Out<'a, T, E>>,
}

impl<'a, T, E: ApiError> OutArray<'a, T, E> {
    /// # Safety
    /// `capacity` values may be written from `start` for `'a`.
    pub(crate) unsafe fn new(start: *mut T, capacity: usize) -> Self {
        Self { start, capacity, scope: PhantomData }
    }

    pub fn null() -> Self {
        Self { start: std::ptr::null_mut(), capacity: 0, scope: PhantomData }
    }

    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The place for one element, which is null if the index is out of bounds.
    pub fn at(&self, index: usize) -> Out<'a, T, E> {
        if index >= self.capacity {
            return Out::null();
        }
        // SAFETY: the element is within the room that the maker of the array promises.
        unsafe { Out::from_pointer(self.start.add(index)) }
    }

    /// Writes values from the start, until either they or the room run out.
    pub fn fill(&self, values: impl IntoIterator<Item = T>) {
        (0..self.capacity).zip(values).for_each(|(index, it)| self.at(index).set_optional(it));
    }
}

impl<E: ApiError> OutArray<'_, c_char, E> {
    /// Writes as many whole characters of `text` as fit before a terminating zero, and gives their
    /// length in bytes.
    pub fn set_text(&self, text: &str) -> Result<usize, E> {
        require::<E>(self.capacity > 0)?;
        let length = text.floor_char_boundary(self.capacity - 1);
        self.fill(text[..length].bytes().chain([0]).map(|byte| byte as c_char));
        Ok(length)
    }
}
