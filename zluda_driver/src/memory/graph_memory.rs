//! The memory of a graph's allocation nodes. Each node has memory of its own for as long as it
//! exists, and a launch only marks that as in use.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{Allocation, Owner, gauge::Gauge};
use crate::{
    base::{Result, valid},
    device::Device,
};

/// The strong reference is set while the memory is in use, which may outlast its graph.
type Entry = (Weak<GraphMemory>, Option<Arc<GraphMemory>>);

/// All graph memory, by address.
static ALL: Mutex<BTreeMap<u64, Entry>> = Mutex::new(BTreeMap::new());

/// How much graph memory a device has in use and reserved.
#[derive(Default)]
pub struct GraphUsage {
    pub used: Gauge,
    pub reserved: Gauge,
}

impl GraphUsage {
    pub fn of(device: &Device) -> MappedMutexGuard<'static, Self> {
        static BY_DEVICE: Mutex<BTreeMap<CUdevice, GraphUsage>> = Mutex::new(BTreeMap::new());
        MutexGuard::map(BY_DEVICE.lock(), |all| all.entry(device.ordinal).or_default())
    }
}

pub struct GraphMemory {
    pub allocation: Arc<Allocation>,
    is_freed_by_own_graph: AtomicBool,
}

impl GraphMemory {
    pub fn new(device: &'static Device, size: usize) -> Result<Arc<Self>> {
        let allocation = Allocation::device(device, Owner::Graph, size)?;
        let memory = Arc::new(Self { allocation, is_freed_by_own_graph: AtomicBool::new(false) });
        GraphUsage::of(device).reserved.add(size);
        ALL.lock().insert(memory.address(), (Arc::downgrade(&memory), None));
        Ok(memory)
    }

    pub fn at(address: u64) -> Result<Arc<Self>> {
        let weak = ALL.lock().get(&address).map(|entry| entry.0.clone());
        Ok(weak.and_then(|it| it.upgrade()).ok_or(CUDA_ERROR_INVALID_VALUE)?)
    }

    pub fn address(&self) -> u64 {
        self.allocation.address()
    }

    /// Admits a new node that frees this memory. If the graph that allocates it also frees it, no
    /// other node may.
    pub fn admit_free_node(&self, is_in_own_graph: bool) -> Result {
        valid(!self.is_freed_by_own_graph.fetch_or(is_in_own_graph, Relaxed))
    }

    pub fn check_free(&self) -> Result {
        valid(ALL.lock()[&self.address()].1.is_none())
    }

    pub fn allocate(self: &Arc<Self>) -> Result {
        valid(self.keep(Some(Arc::clone(self))).is_none())?;
        GraphUsage::of(self.allocation.device).used.add(self.allocation.size);
        Ok(())
    }

    pub fn free(&self) -> Result {
        valid(self.keep(None).is_some())?;
        GraphUsage::of(self.allocation.device).used.subtract(self.allocation.size);
        Ok(())
    }

    fn keep(&self, reference: Option<Arc<Self>>) -> Option<Arc<Self>> {
        std::mem::replace(&mut ALL.lock().get_mut(&self.address())?.1, reference)
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        ALL.lock().remove(&self.address());
        GraphUsage::of(self.allocation.device).reserved.subtract(self.allocation.size);
        self.allocation.remove();
    }
}
