//! The memory of a graph's allocation nodes. It is allocated when a node is made, and a launch only marks it as in
//! use. A node that comes after the one that frees it may have the same memory again.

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
    base::{Handle, Result, valid},
    device::{Context, Device},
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
    /// The context whose end frees it, unless it is in use then.
    pub context: Handle<Context>,
    /// The id of the graph that allocates it.
    graph: u32,
    is_freed_by_own_graph: AtomicBool,
}

impl GraphMemory {
    pub fn new(device: &'static Device, size: usize, graph: u32) -> Result<Arc<Self>> {
        let context = Context::named_or_current(Handle::NULL).map_or(Handle::NULL, |it| it.handle);
        let allocation = Allocation::device(device, Owner::Graph, size)?;
        let memory = Arc::new(Self {
            allocation,
            context,
            graph,
            is_freed_by_own_graph: AtomicBool::new(false),
        });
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
    ///
    /// Gives whether `graph`, which has the node, is that graph.
    pub fn admit_free_node(&self, graph: u32) -> Result<bool> {
        let is_own = graph == self.graph;
        valid(!self.is_freed_by_own_graph.fetch_or(is_own, Relaxed)).map(|()| is_own)
    }

    /// Notes that its graph allocates it once more.
    pub fn reuse(&self) {
        self.is_freed_by_own_graph.store(false, Relaxed);
    }

    /// Fails if it is in use, as it is when an earlier launch has allocated it and nothing has freed it.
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

    /// Replaces the reference that keeps it while it is in use, and gives the old one.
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
