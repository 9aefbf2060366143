//! Texture and surface references: variables of a module, which the program sets one field at a
//! time.
//!
//! No call says that the program has finished setting them. So their records are written at the
//! next launch.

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
    /// Tells the reference's module of a change. It is `None` if the program created the reference,
    /// which no kernel can then name.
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

/// The references of one module that the program has asked for.
#[derive(Default)]
pub struct References {
    changed: Arc<AtomicBool>,
    /// Each reference and its current binding, by the address of its variable.
    asked_for: Mutex<FxHashMap<u64, (Arc<Reference>, Binding)>>,
}

impl References {
    pub fn at(&self, address: u64, is_surface: bool) -> Handle<Reference> {
        let new =
            || (Reference::new(is_surface, Some(Arc::clone(&self.changed))), Binding::default());
        self.asked_for.lock().entry(address).or_insert_with(new).0.handle
    }

    /// Writes the records if a reference has changed. That waits for the GPU first, since kernels
    /// that were launched before the change must not see it.
    pub fn update(&self, device: &Device) -> Result {
        if !self.changed.load(SeqCst) {
            return Ok(());
        }
        let mut asked_for = self.asked_for.lock();
        let written = device.on_private_stream(|stream| {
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
