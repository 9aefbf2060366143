//! Functions: a kernel in one context, compiled when its code is first needed.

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

/// What the launch calls from before CUDA 4 keep with a function.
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

    /// Programs may pass a library's kernel for a function. It then stands for its function in
    /// the context that `context` gives.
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

    /// The library's kernel that it is the function of, or null.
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
