//! The types of the entry points' parameters: those of `c_api` with the driver's error, and the
//! pointers that are particular to CUDA.
//!
//! Only a C caller can make one of these. By calling, it promises that each pointer is null or as
//! `cuda.h` describes it.

use std::{ffi::c_void, fmt};

use cuda_types::*;

use crate::{
    base::{Error, Result, valid},
    memory::Place,
};

pub type In<'a, T> = c_api::In<'a, T, Error>;
pub type Out<'a, T> = c_api::Out<'a, T, Error>;
pub type InOut<'a, T> = c_api::InOut<'a, T, Error>;
pub type InArray<'a, T> = c_api::InArray<'a, T, Error>;
pub type OutArray<'a, T> = c_api::OutArray<'a, T, Error>;
pub type Text<'a> = c_api::Text<'a, Error>;

/// A fatbin, a cubin or PTX text.
#[repr(transparent)]
#[derive(Debug, Clone, Copy)]
pub struct Image(*const c_void);

impl Image {
    pub fn get(&self) -> Result<fatbin::Image<'_>> {
        valid(!self.0.is_null())?;
        // SAFETY: the program has a whole image there.
        Ok(unsafe { fatbin::Image::from_pointer(self.0) }?)
    }
}

/// One end of a copy, which may be the program's own memory.
#[repr(transparent)]
#[derive(Debug, Clone, Copy)]
pub struct Buffer(*const c_void);

impl Buffer {
    pub fn host(self) -> Place {
        self.place(CU_MEMORYTYPE_HOST)
    }

    pub fn unified(self) -> Place {
        self.place(CU_MEMORYTYPE_UNIFIED)
    }

    fn place(self, kind: CUmemorytype) -> Place {
        // SAFETY: the program has memory there for the copy that it asks for.
        unsafe { Place::anywhere(kind, self.0 as u64) }
    }
}

/// An address that the driver looks up among its allocations, and never follows.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Address(pub u64);

impl Address {
    pub fn place(self) -> Place {
        Place::device(self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}
