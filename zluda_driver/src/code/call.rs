//! A function together with the arguments of one launch.
//!
//! The program's arguments are raw pointers. [`Call::new`] is the one place that vouches for them, so
//! the code that launches, captures or inspects a call is safe.

use std::{ffi::c_void, ptr, slice, sync::Arc};

use super::Function;
use crate::{
    base::{Result, valid},
    hip::Arguments,
};

/// A function with arguments that cover its parameters. It borrows them from the program.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    function: &'a Arc<Function>,
    arguments: Arguments<'a>,
}

/// A call with its own copy of the arguments, for a launch that happens later.
pub struct SavedCall {
    function: Arc<Function>,
    /// The address of each argument in `_bytes`. The program may read them from a graph's node.
    addresses: Vec<usize>,
    /// These are `u128`s for their alignment.
    _bytes: Vec<u128>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// The kernel may run with these arguments, and each separate argument is null or the address of
    /// a value of its parameter's size.
    pub unsafe fn new(function: &'a Arc<Function>, arguments: Arguments<'a>) -> Result<Self> {
        let entry = function.entry();
        valid(match arguments {
            Arguments::Separate(addresses) => {
                addresses.len() == entry.kernel.parameters.len()
                    && !addresses.iter().any(|it| it.is_null())
            }
            Arguments::Packed(bytes) => entry.argument_bytes() <= bytes.len(),
        })?;
        Ok(Self { function, arguments })
    }

    pub fn function(self) -> &'a Function {
        self.function
    }

    pub fn arguments(self) -> Arguments<'a> {
        self.arguments
    }

    /// The pointer at an offset into the arguments. The compiler gives only offsets at which one
    /// parameter holds all eight bytes.
    pub fn pointer_at(self, offset: u32) -> u64 {
        let parameters = &self.function.entry().kernel.parameters;
        let index = parameters.partition_point(|it| it.offset <= offset) - 1;
        let inside = offset - parameters[index].offset;
        assert!(inside + u64::BITS / 8 <= parameters[index].size);
        // SAFETY: the eight bytes are inside the argument.
        unsafe { self.argument(index).add(inside as usize).cast::<u64>().read_unaligned() }
    }

    /// The aligned eight-byte words of the arguments, any of which may be a pointer.
    pub fn words(self) -> impl Iterator<Item = u64> {
        let offsets = self.function.entry().kernel.parameters.iter().flat_map(|it| {
            (it.offset.next_multiple_of(8)..(it.offset + it.size).saturating_sub(7)).step_by(8)
        });
        offsets.map(move |offset| self.pointer_at(offset))
    }

    pub fn save(self) -> SavedCall {
        let entry = self.function.entry();
        let mut bytes = vec![0u128; entry.argument_bytes().div_ceil(size_of::<u128>())];
        let start = bytes.as_mut_ptr().cast::<u8>();
        let copy = |(index, parameter): (usize, &abi::Parameter)| {
            let (offset, size) = (parameter.offset as usize, parameter.size as usize);
            // SAFETY: the argument has its parameter's size, and our bytes hold every parameter.
            unsafe { ptr::copy_nonoverlapping(self.argument(index), start.add(offset), size) };
            start as usize + offset
        };
        let addresses = entry.kernel.parameters.iter().enumerate().map(copy).collect();
        SavedCall { function: Arc::clone(self.function), addresses, _bytes: bytes }
    }

    /// The first byte of an argument.
    fn argument(self, index: usize) -> *const u8 {
        match self.arguments {
            Arguments::Separate(addresses) => addresses[index].cast(),
            Arguments::Packed(bytes) => {
                bytes[self.function.entry().kernel.parameters[index].offset as usize..].as_ptr()
            }
        }
    }
}

impl SavedCall {
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn addresses(&self) -> &[*mut c_void] {
        // SAFETY: an address has the layout of a pointer.
        unsafe { slice::from_raw_parts(self.addresses.as_ptr().cast(), self.addresses.len()) }
    }

    pub fn as_call(&self) -> Call<'_> {
        Call { function: &self.function, arguments: Arguments::Separate(self.addresses()) }
    }
}
