//! Finds the memory for a graph's allocation node.

use std::sync::Arc;

use super::{Dependency, Graph};
use crate::{base::Result, device::Device, execution::Command, memory::GraphMemory};

/// How many ancestors are searched for memory that they have freed.
const SEARCHED: usize = 8192;

/// Freed memory serves an allocation of half its size or more, or one that is at most this much smaller.
const SLACK: usize = 2 << 20;

impl Graph {
    /// The memory for a node that will have these dependencies. It reuses memory that one of the node's ancestors
    /// has freed, if any fits.
    pub fn allocate(
        &self,
        device: &'static Device,
        size: usize,
        after: &[Dependency],
    ) -> Result<Arc<GraphMemory>> {
        let after = self.ids(after)?;
        let mut spare = self.spare_memory.lock();
        let fitting = (size, 0)..=(size.saturating_add(size.max(SLACK)), u32::MAX);
        if size > 0 && spare.range(fitting.clone()).next().is_some() {
            for node in
                self.topology.lock().with_ancestors(after.iter().map(|it| it.0)).take(SEARCHED)
            {
                let Command::Free(memory) = node.command() else { continue };
                let key = (memory.allocation.size, node.id);
                if fitting.contains(&key)
                    && memory.allocation.device.ordinal == device.ordinal
                    && spare.remove(&key)
                {
                    memory.reuse();
                    return Ok(memory);
                }
            }
        }
        // A buffer that has outgrown its memory is likely to go on growing.
        let has_grown = spare.range((size / 2, 0)..(size, 0)).next().is_some();
        let with_room = has_grown
            .then(|| GraphMemory::new(device, size.saturating_add(size / 2), self.id).ok());
        with_room.flatten().map_or_else(|| GraphMemory::new(device, size, self.id), Ok)
    }
}
