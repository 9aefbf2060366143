//! CUDA's functions. A function is one kernel of a module, in one context.
//!
//! Its code is in `variants`, its attributes in `function_attributes`, and its occupancy in
//! `occupancy`.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{
    Entry, KERNELS, Kernel, LIBRARIES, function_attributes::Preferences, module::Instance,
    variants::LoadedVariants,
};
use crate::{
    base::{Handle, HandleKind, Result, Table},
    device::{Context, Device},
};

pub static FUNCTIONS: Table<Function> = HandleKind::Function.table();

pub struct Function {
    pub handle: Handle<Function>,
    pub instance: Arc<Instance>,
    index: usize,
    pub(super) variants: LoadedVariants,
    pub(super) preferences: Preferences,
    pub legacy_launch: Mutex<LegacyLaunch>,
}

/// The block, shared memory and arguments that the launch calls from before CUDA 4 set on a
/// function.
#[derive(Default)]
pub struct LegacyLaunch {
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<u8>,
}

impl Function {
    pub fn new(instance: Arc<Instance>, index: usize) -> Arc<Self> {
        let (variants, preferences, legacy_launch) = Default::default();
        FUNCTIONS.insert(|handle| Self {
            handle,
            instance,
            index,
            variants,
            preferences,
            legacy_launch,
        })
    }

    /// A program may pass a library's kernel in place of a function. That stands for the kernel's
    /// function in the context that `context` gives.
    pub fn get_in(
        handle: Handle<Self>,
        context: impl FnOnce() -> Result<Arc<Context>>,
    ) -> Result<Arc<Self>> {
        if handle.kind() == HandleKind::Kernel as u8 {
            return KERNELS.get(Handle::from_bits(handle.bits()))?.function(&context()?);
        }
        FUNCTIONS.get(handle)
    }

    pub fn get(handle: Handle<Self>) -> Result<Arc<Self>> {
        Self::get_in(handle, Context::current)
    }

    /// The library's kernel that corresponds to this function, or null if its module is not from a
    /// library.
    pub fn kernel(&self) -> Handle<Kernel> {
        LIBRARIES
            .get(self.instance.library)
            .map_or(Handle::NULL, |library| library.kernel(self.index))
    }

    pub fn entry(&self) -> &Entry {
        &self.instance.program.kernels[self.index]
    }

    pub fn max_threads(&self) -> u32 {
        self.entry().kernel.block.max_threads()
    }

    pub fn device(&self) -> &'static Device {
        self.instance.context.device
    }
}
