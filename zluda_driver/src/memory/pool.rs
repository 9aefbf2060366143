//! Memory pools, for stream-ordered allocation.
//!
//! The driver keeps the pools itself, over HIP's plain allocations. Freeing memory in HIP waits for
//! the whole GPU. So a pool does that only when the program waits anyway, asks for a trim, or has
//! run out of memory.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::Mutex;

use super::{Allocation, Kind, Owner, allocation::obtain, gauge::Gauge};
use crate::{
    base::{Handle, HandleKind, Result, Table, require, unique_id, valid},
    device::{ALIGNMENT, Device, Location},
    hip,
};

pub static POOLS: Table<Pool> = HandleKind::Pool.table();

/// A source of memory, its default pool, and the pool that the program has made current for it.
type Choice = (PoolSource, Arc<Pool>, Handle<Pool>);

static CHOSEN: Mutex<Vec<Choice>> = Mutex::new(Vec::new());

/// What a pool allocates, and where.
#[derive(Clone, Copy, PartialEq)]
pub struct PoolSource {
    pub kind: CUmemAllocationType,
    pub location: Location,
}

impl PoolSource {
    /// The kind of memory, and the device that allocates it.
    pub fn memory(self) -> Result<(Kind, &'static Device)> {
        let is_nowhere = self.location.kind == CU_MEM_LOCATION_TYPE_NONE;
        let device = if is_nowhere { None } else { self.location.device()? };
        let kind = match (self.kind, device) {
            (CU_MEM_ALLOCATION_TYPE_MANAGED, _) => Kind::Managed,
            (CU_MEM_ALLOCATION_TYPE_PINNED, Some(_)) => Kind::Device,
            (CU_MEM_ALLOCATION_TYPE_PINNED, None) if !is_nowhere => Kind::Pinned,
            _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
        };
        Ok((kind, device.map_or_else(|| Device::get(0), Ok)?))
    }

    fn chosen<T>(self, use_it: impl FnOnce(&Arc<Pool>, &mut Handle<Pool>) -> T) -> Result<T> {
        let mut chosen = CHOSEN.lock();
        let index = match chosen.iter().position(|entry| entry.0 == self) {
            Some(index) => index,
            None => {
                chosen.push((self, Pool::new(self, 0)?, Handle::NULL));
                chosen.len() - 1
            }
        };
        let (_, default, current) = &mut chosen[index];
        Ok(use_it(default, current))
    }

    pub fn default_pool(self) -> Result<Arc<Pool>> {
        self.chosen(|default, _| Arc::clone(default))
    }

    pub fn current_pool(self) -> Result<Arc<Pool>> {
        self.chosen(|default, current| POOLS.get(*current).unwrap_or_else(|_| Arc::clone(default)))
    }

    pub fn set_pool(self, pool: &Pool) -> Result {
        valid(pool.source == self).and_then(|()| self.chosen(|_, current| *current = pool.handle))
    }
}

pub struct Pool {
    pub handle: Handle<Pool>,
    pub source: PoolSource,
    /// Zero for no limit.
    pub max_size: usize,
    /// A bit for each device that has been given access.
    peers: AtomicU64,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// The free blocks, by size and then in the order in which they were freed.
    free_blocks: BTreeMap<(usize, u64), FreeBlock>,
    pub used: Gauge,
    pub reserved: Gauge,
    pub release_threshold: u64,
    /// The three `CU_MEMPOOL_ATTR_REUSE` switches, inverted.
    pub reuse_forbidden: [bool; 3],
}

/// A block that was freed on a stream.
struct FreeBlock {
    memory: Arc<hip::Memory>,
    stream: u64,
    freed: hip::Event,
}

/// The block behind an allocation from a pool.
#[derive(Clone)]
pub struct PoolBlock {
    pub pool: Arc<Pool>,
    capacity: usize,
    memory: Arc<hip::Memory>,
}

impl Pool {
    pub fn new(source: PoolSource, max_size: usize) -> Result<Arc<Self>> {
        source.memory()?;
        let (peers, state) = Default::default();
        Ok(POOLS.insert(|handle| Self { handle, source, max_size, peers, state }))
    }

    /// Ends the pool's handle. Its memory is freed when its last allocation is.
    pub fn destroy(&self) -> Result {
        valid(self.source.default_pool()?.handle != self.handle)?;
        POOLS.remove(self.handle).map(drop)
    }

    /// Allocates for the stream with that id, which may reuse at once what it has freed itself.
    pub fn allocate(self: Arc<Self>, stream: u64, size: usize) -> Result<u64> {
        let (kind, device) = self.source.memory()?;
        let rounded = size.checked_next_multiple_of(ALIGNMENT).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        let (capacity, memory) = match self.reuse(stream, rounded) {
            Some(block) => block,
            None => (rounded, self.grow(kind, device, rounded)?),
        };
        self.state.lock().used.add(size);
        let address = memory.address();
        let owner = Owner::Pool(PoolBlock { pool: self, capacity, memory });
        Ok(Allocation::borrowed(device, kind, owner, address, size).address())
    }

    /// Takes a free block of up to twice the size. That is safe if the same stream freed it, or if
    /// the stream that did has finished with it.
    fn reuse(&self, stream: u64, size: usize) -> Option<(usize, Arc<hip::Memory>)> {
        let mut state = self.state.lock();
        let [_, is_opportunistic_reuse_forbidden, _] = state.reuse_forbidden;
        let mut fitting = state.free_blocks.range((size, 0)..=(size.saturating_mul(2), u64::MAX));
        let is_safe = |it: &FreeBlock| {
            it.stream == stream || !is_opportunistic_reuse_forbidden && it.freed.query().is_ok()
        };
        let (&key, _) = fitting.find(|(_, free)| is_safe(free))?;
        state.free_blocks.remove(&key).map(|free| (key.0, free.memory))
    }

    fn grow(&self, kind: Kind, device: &Device, size: usize) -> Result<Arc<hip::Memory>> {
        if self.max_size != 0 {
            let room = self.max_size.checked_sub(size).ok_or(CUDA_ERROR_OUT_OF_MEMORY)? as u64;
            self.trim(room, true);
            require(self.state.lock().reserved.now <= room, CUDA_ERROR_OUT_OF_MEMORY)?;
        }
        let memory = obtain(device, kind, size)?;
        self.state.lock().reserved.add(size);
        Ok(Arc::new(memory))
    }

    /// Releases free blocks to HIP until at most `bytes` are reserved. Unless it may `wait`, it
    /// releases only those that their streams have finished with.
    pub fn trim(&self, bytes: u64, wait: bool) {
        let mut state = self.state.lock();
        let State { free_blocks, reserved, .. } = &mut *state;
        let goes = |&(size, _): &(usize, u64), block: &mut FreeBlock| {
            let goes = reserved.now > bytes && (wait || block.freed.query().is_ok());
            reserved.subtract(if goes { size } else { 0 });
            goes
        };
        let released: Vec<_> = free_blocks.extract_if(.., goes).collect();
        drop(state);
        released.iter().for_each(|(_, block)| drop(block.freed.synchronize()));
    }

    pub fn trim_to_threshold(&self) {
        let threshold = self.state.lock().release_threshold;
        self.trim(threshold, false);
    }

    pub fn set_access(&self, peer: &Device, is_allowed: bool) -> Result {
        let ((kind, own), bit) = (self.source.memory()?, 1 << peer.ordinal);
        if kind == Kind::Device && own.ordinal == peer.ordinal {
            return valid(is_allowed);
        } else if kind == Kind::Device && is_allowed {
            peer.enable_access_to(own).map_err(|_| CUDA_ERROR_INVALID_DEVICE)?;
        }
        self.peers.update(
            Relaxed,
            Relaxed,
            |peers| if is_allowed { peers | bit } else { peers & !bit },
        );
        Ok(())
    }

    pub fn has_access(&self, location: Location) -> Result<bool> {
        let kind = self.source.memory()?.0;
        Ok(match location.device()? {
            _ if location == self.source.location || kind == Kind::Managed => true,
            Some(device) => self.peers.load(Relaxed) >> device.ordinal & 1 != 0,
            None => kind != Kind::Device,
        })
    }
}

impl PoolBlock {
    /// Gives the block back to its pool, for use after the work that is on a stream so far.
    pub fn release(&self, stream: &hip::Stream, stream_id: u64, size: usize) -> Result {
        let memory = Arc::clone(&self.memory);
        let free = FreeBlock { memory, stream: stream_id, freed: stream.record_new_event()? };
        let mut state = self.pool.state.lock();
        state.free_blocks.insert((self.capacity, unique_id()), free);
        state.used.subtract(size);
        Ok(())
    }
}

/// Trims each pool of a device to its release threshold.
pub fn trim_pools_of(device: &Device) {
    let own = POOLS.all().into_iter().filter(|pool| pool.source.location == device.location());
    own.for_each(|pool| pool.trim_to_threshold());
}
