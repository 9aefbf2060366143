//! The `CUjit_option`s that come with an image, and the logs that they ask for.

use std::{ffi::c_char, marker::PhantomData, time::Instant};

use cuda_types::*;

use super::arguments::{InArray, Out};
use crate::base::{Error, Result, valid};

/// These would change which variable a name means, or the size of block that a kernel allows.
/// The rest tune NVIDIA's compiler, or its linker, without changing what a kernel computes.
const UNSUPPORTED: [(CUjit_option, &str); 3] = [
    (CU_JIT_GLOBAL_SYMBOL_COUNT, "CU_JIT_GLOBAL_SYMBOL_COUNT"),
    (CU_JIT_LTO, "CU_JIT_LTO"),
    (CU_JIT_OVERRIDE_DIRECTIVE_VALUES, "CU_JIT_OVERRIDE_DIRECTIVE_VALUES"),
];

/// The program's options. Some values are replaced by results, and others point to log buffers, so the
/// program's array of values stays in use for `'a`.
pub struct Options<'a> {
    /// Each key, the value that it came with, and the address of that value.
    entries: Vec<(CUjit_option, usize, usize)>,
    values: PhantomData<&'a [usize]>,
}

impl<'a> Options<'a> {
    pub fn new(keys: InArray<CUjit_option>, values: InArray<'a, usize>) -> Result<Self> {
        let (keys, given) = (keys.get()?, values.get()?);
        valid(keys.iter().all(|key| key.0 < CU_JIT_NUM_OPTIONS.0))?;
        let addresses = (0..).map(|index| values.as_ptr().wrapping_add(index) as usize);
        let entries =
            keys.iter().zip(given).zip(addresses).map(|((&key, &value), at)| (key, value, at));
        Ok(Self { entries: entries.collect(), values: PhantomData })
    }

    /// # Safety
    /// The program keeps its values and log buffers for as long as the result is used.
    pub unsafe fn beyond_the_call(self) -> Options<'static> {
        Options { entries: self.entries, values: PhantomData }
    }

    /// Runs `work` unless an option is unsupported, and then fills in the options that are results.
    pub fn apply<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = match UNSUPPORTED.iter().find(|&&(key, _)| self.number(key) != 0) {
            Some((_, name)) => Err(Error::unsupported(name)),
            None => work(),
        };
        let milliseconds = start.elapsed().as_secs_f32() * 1000.0;
        self.answer(CU_JIT_WALL_TIME, milliseconds.to_bits() as usize);
        let (info, error) = match &result {
            Ok(_) => ("Carmine compiles each kernel at its first use", ""),
            Err(error) => ("", error.message.as_deref().unwrap_or_default()),
        };
        self.log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, info);
        self.log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error);
        result
    }

    /// A key's value and its address, or zeros.
    fn find(&self, key: CUjit_option) -> (usize, usize) {
        self.entries.iter().find(|entry| entry.0 == key).map_or((0, 0), |entry| (entry.1, entry.2))
    }

    /// A number is passed in place of a pointer, and its upper half may be anything.
    fn number(&self, key: CUjit_option) -> u32 {
        self.find(key).0 as u32
    }

    fn answer(&self, key: CUjit_option, value: usize) {
        // SAFETY: the program's array has this element, and `cuda.h` makes it a result.
        unsafe { Out::from_pointer(self.find(key).1 as *mut usize) }.set_optional(value);
    }

    fn log(&self, buffer: CUjit_option, size: CUjit_option, text: &str) {
        let (start, capacity) = (self.find(buffer).0 as *mut c_char, self.number(size) as usize);
        // SAFETY: the values of the two options are the address and the size of the program's buffer.
        let buffer = unsafe { Out::from_pointer(start).with_length(|| capacity) };
        self.answer(size, buffer.set_text(text).unwrap_or(0));
    }
}
