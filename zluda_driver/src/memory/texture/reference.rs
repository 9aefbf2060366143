//! Texture and surface references: variables of a module, which the program sets a field at a time.
//!
//! Only the next launch shows that it has finished, so the records are written then.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Description, binding::Binding};
use crate::{
    base::{Handle, HandleKind, Result, Table},
    device::Device,
};

pub static REFERENCES: Table<Reference> = HandleKind::Reference.table();

pub struct Reference {
    pub handle: Handle<Reference>,
    description: Mutex<Description>,
    /// Its module's. `None` if the program made it, and so no kernel can name it.
    module_changed: Option<Arc<AtomicBool>>,
}

impl Reference {
    pub fn new(is_surface: bool, module_changed: Option<Arc<AtomicBool>>) -> Arc<Self> {
        let description = Mutex::new(Description::new(is_surface));
        REFERENCES.insert(|handle| Self { handle, description, module_changed })
    }

    pub fn is_of_a_module(&self) -> bool {
        self.module_changed.is_some()
    }

    pub fn description(&self) -> Description {
        self.description.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Description)) {
        change(&mut self.description.lock());
        self.module_changed.iter().for_each(|changed| changed.store(true, SeqCst));
    }
}

/// Those of a module's that the program has asked for.
#[derive(Default)]
pub struct References {
    changed: Arc<AtomicBool>,
    /// By the address of the variable, with what is written there.
    asked_for: Mutex<FxHashMap<u64, (Arc<Reference>, Binding)>>,
}

impl References {
    pub fn at(&self, address: u64, is_surface: bool) -> Handle<Reference> {
        let new =
            || (Reference::new(is_surface, Some(Arc::clone(&self.changed))), Binding::default());
        self.asked_for.lock().entry(address).or_insert_with(new).0.handle
    }

    /// A change waits for the GPU, since kernels that were launched before it must not see it.
    pub fn update(&self, device: &Device) -> Result {
        if !self.changed.load(SeqCst) {
            return Ok(());
        }
        let mut asked_for = self.asked_for.lock();
        let written = device.privately(|stream| {
            device.gpu.synchronize()?;
            asked_for.iter_mut().try_for_each(|(&address, (reference, binding))| {
                *binding = reference.description().bind(device)?;
                let bytes = bytemuck::bytes_of(&binding.record);
                // SAFETY: the variable has the size of a record.
                unsafe { stream.initialise(address, bytes.len() as u64, bytes) }
            })
        });
        written.map(|()| self.changed.store(false, SeqCst))
    }
}

impl Drop for References {
    fn drop(&mut self) {
        for (reference, _) in self.asked_for.get_mut().values() {
            let _ = REFERENCES.remove(reference.handle);
        }
    }
}
