//! A table from the handles that HIP holds to the emulator's objects. A handle that is stale or
//! unknown gives an HSA error.

use std::{collections::BTreeMap, sync::Arc};

use hsa_types::hsa_status_t;
use parking_lot::RwLock;

use crate::boundary::Result;

pub(crate) struct Registry<T> {
    objects: RwLock<BTreeMap<u64, Arc<T>>>,
    /// The status for a handle that is not here.
    invalid: hsa_status_t,
}

impl<T> Registry<T> {
    pub(crate) const fn new(invalid: hsa_status_t) -> Self {
        Self { objects: RwLock::new(BTreeMap::new()), invalid }
    }

    /// Keeps `object` under its own address, which it returns.
    pub(crate) fn add(&self, object: T) -> u64 {
        let object = Arc::new(object);
        self.insert(Arc::as_ptr(&object) as u64, object)
    }

    pub(crate) fn insert(&self, handle: u64, object: Arc<T>) -> u64 {
        self.objects.write().insert(handle, object);
        handle
    }

    pub(crate) fn get(&self, handle: u64) -> Result<Arc<T>> {
        self.objects.read().get(&handle).cloned().ok_or(self.invalid)
    }

    pub(crate) fn at_or_before(&self, handle: u64) -> Result<Arc<T>> {
        self.objects.read().range(..=handle).next_back().map(|it| it.1.clone()).ok_or(self.invalid)
    }

    pub(crate) fn remove(&self, handle: u64) -> Result<Arc<T>> {
        self.objects.write().remove(&handle).ok_or(self.invalid)
    }
}
