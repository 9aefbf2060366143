//! CUDA's libraries and their kernels, which belong to no context and so outlive a reset.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use super::{Entry, Function, MODULES, Module, Program};
use crate::{
    base::{Handle, HandleKind, Result, Table},
    device::{Context, Device},
};

pub static LIBRARIES: Table<Library> = HandleKind::Library.table();
pub static KERNELS: Table<Kernel> = HandleKind::Kernel.table();

pub struct Library {
    pub handle: Handle<Library>,
    pub program: Arc<Program>,
    kernels: Box<[OnceLock<Handle<Kernel>>]>,
    /// One for each context that has used the library. A reset leaves a stale handle here.
    modules: RwLock<Vec<Handle<Module>>>,
}

pub struct Kernel {
    handle: Handle<Kernel>,
    pub library: Arc<Library>,
    index: usize,
}

impl Library {
    pub fn new(program: Arc<Program>) -> Arc<Self> {
        let kernels = program.kernels.iter().map(|_| OnceLock::new()).collect();
        LIBRARIES.insert(|handle| Self { handle, program, kernels, modules: RwLock::default() })
    }

    /// Compiles nothing: NVIDIA's runtime may look up every kernel of a library.
    pub fn kernel(self: &Arc<Self>, index: usize) -> Handle<Kernel> {
        let make = |handle| Kernel { handle, library: Arc::clone(self), index };
        *self.kernels[index].get_or_init(|| KERNELS.insert(make).handle)
    }

    pub fn module(&self, context: &Arc<Context>) -> Result<Arc<Module>> {
        let find = |handles: &[Handle<Module>]| {
            let mut live = handles.iter().filter_map(|&handle| MODULES.get(handle).ok());
            live.find(|module| module.instance.context.handle == context.handle)
        };
        if let Some(module) = find(&self.modules.read()) {
            return Ok(module);
        }
        let mut handles = self.modules.write();
        if let Some(module) = find(&handles) {
            return Ok(module);
        }
        handles.retain(|&handle| MODULES.get(handle).is_ok());
        Module::new(Arc::clone(&self.program), Arc::clone(context), self.handle)
            .inspect(|module| handles.push(module.instance.handle))
    }

    pub fn unload(&self) -> Result {
        LIBRARIES.remove(self.handle)?;
        for &kernel in self.kernels.iter().filter_map(OnceLock::get) {
            KERNELS.remove(kernel)?;
        }
        let modules = self.modules.read();
        let live = modules.iter().filter_map(|&handle| MODULES.get(handle).ok());
        // Each is removed, even after one has reported a failure of earlier work.
        let results: Vec<_> = live.map(|module| module.remove()).collect();
        results.into_iter().collect()
    }
}

impl Kernel {
    pub fn entry(&self) -> &Entry {
        &self.library.program.kernels[self.index]
    }

    pub fn function(&self, context: &Arc<Context>) -> Result<Arc<Function>> {
        Ok(Arc::clone(self.library.module(context)?.function(self.index)))
    }

    /// Its function in the current context if that is on `device`, else in the primary one.
    pub fn function_on(&self, device: &'static Device) -> Result<Arc<Function>> {
        let current = Context::current().ok().filter(|c| c.device.ordinal == device.ordinal);
        self.function(current.as_ref().unwrap_or(device.primary_context()))
    }
}
