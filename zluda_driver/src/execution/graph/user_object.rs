//! CUDA's user objects: reference-counted objects of the program, which graphs keep alive.

use std::sync::{Arc, Weak};

use cuda_types::*;
use parking_lot::Mutex;

use crate::base::{Handle, HandleKind, Result, Table, valid};

static OBJECTS: Table<UserObject> = HandleKind::UserObject.table();

pub struct UserObject {
    pub handle: Handle<UserObject>,
    lifetime: Weak<Lifetime>,
    /// The references that the program holds itself.
    pub references: Mutex<References>,
}

/// Destroys the object when it is dropped.
struct Lifetime {
    handle: Handle<UserObject>,
    destroy: extern "system" fn(usize),
    data: usize,
}

/// Counted references to objects.
#[derive(Clone, Default)]
pub struct References(Vec<(Arc<Lifetime>, u64)>);

impl UserObject {
    pub fn create(
        destroy: extern "system" fn(usize),
        data: usize,
        count: u32,
    ) -> Result<Handle<Self>> {
        check_count(count)?;
        let object = OBJECTS.insert(|handle| {
            let lifetime = Arc::new(Lifetime { handle, destroy, data });
            let weak = Arc::downgrade(&lifetime);
            Self {
                handle,
                lifetime: weak,
                references: Mutex::new(References(vec![(lifetime, count.into())])),
            }
        });
        Ok(object.handle)
    }

    pub fn get(handle: Handle<Self>) -> Result<Arc<Self>> {
        OBJECTS.get(handle)
    }
}

impl References {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn retain(&mut self, object: &UserObject, count: u32) -> Result {
        check_count(count)?;
        match self.0.iter_mut().find(|(lifetime, _)| lifetime.handle == object.handle) {
            Some((_, held)) => *held += u64::from(count),
            None => self
                .0
                .push((object.lifetime.upgrade().ok_or(CUDA_ERROR_INVALID_VALUE)?, count.into())),
        }
        Ok(())
    }

    pub fn release(&mut self, object: &UserObject, count: u32) -> Result {
        check_count(count)?;
        let entry = self.0.iter_mut().find(|(lifetime, _)| lifetime.handle == object.handle);
        let (_, held) = entry.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        *held = held.checked_sub(count.into()).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        self.0.retain(|&(_, held)| held > 0);
        Ok(())
    }
}

fn check_count(count: u32) -> Result {
    valid(count.cast_signed() > 0)
}

impl Drop for Lifetime {
    fn drop(&mut self) {
        let _ = OBJECTS.remove(self.handle);
        (self.destroy)(self.data);
    }
}
