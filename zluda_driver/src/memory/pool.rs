//! Pools for allocations in a stream's order.
//!
//! They are ours, over HIP's plain allocations. Giving memory back to HIP waits for the whole GPU, so
//! a pool does that only where the program waits anyway, asks for it, or has run out.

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

/// A kind of memory in a place, its default pool, and the one that is set.
type Choice = (Home, Arc<Pool>, Handle<Pool>);

static CHOSEN: Mutex<Vec<Choice>> = Mutex::new(Vec::new());

/// What a pool allocates, and where.
#[derive(Clone, Copy, PartialEq)]
pub struct Home {
    pub kind: CUmemAllocationType,
    pub location: Location,
}

impl Home {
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
        valid(pool.home == self).and_then(|()| self.chosen(|_, current| *current = pool.handle))
    }
}

pub struct Pool {
    pub handle: Handle<Pool>,
    pub home: Home,
    /// Zero for no limit.
    pub max_size: usize,
    /// A bit for each device that has been given access.
    peers: AtomicU64,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// By size, and then in the order of their freeing.
    spare: BTreeMap<(usize, u64), Spare>,
    pub used: Gauge,
    pub reserved: Gauge,
    pub release_threshold: u64,
    /// The three `CU_MEMPOOL_ATTR_REUSE` switches, inverted.
    pub forbidden: [bool; 3],
}

/// A block that was freed on a stream.
struct Spare {
    memory: Arc<hip::Memory>,
    stream: u64,
    freed: hip::Event,
}

/// What an allocation knows of its block.
#[derive(Clone)]
pub struct Loan {
    pub pool: Arc<Pool>,
    capacity: usize,
    memory: Arc<hip::Memory>,
}

impl Pool {
    pub fn new(home: Home, max_size: usize) -> Result<Arc<Self>> {
        home.memory()?;
        let (peers, state) = Default::default();
        Ok(POOLS.insert(|handle| Self { handle, home, max_size, peers, state }))
    }

    /// Its memory goes with its last allocation.
    pub fn destroy(&self) -> Result {
        valid(self.home.default_pool()?.handle != self.handle)?;
        POOLS.remove(self.handle).map(drop)
    }

    /// Allocates for the stream with that id, which may reuse at once what it has freed itself.
    pub fn allocate(self: Arc<Self>, stream: u64, size: usize) -> Result<u64> {
        let (kind, device) = self.home.memory()?;
        let rounded = size.checked_next_multiple_of(ALIGNMENT).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        let (capacity, memory) = match self.reuse(stream, rounded) {
            Some(block) => block,
            None => (rounded, self.grow(kind, device, rounded)?),
        };
        self.state.lock().used.add(size);
        let address = memory.address();
        let owner = Owner::Pool(Loan { pool: self, capacity, memory });
        Ok(Allocation::borrowed(device, kind, owner, address, size).address())
    }

    /// A block of up to twice the size, if the stream's order or the passing of time makes it safe.
    fn reuse(&self, stream: u64, size: usize) -> Option<(usize, Arc<hip::Memory>)> {
        let mut state = self.state.lock();
        let [_, must_not_look, _] = state.forbidden;
        let mut fitting = state.spare.range((size, 0)..=(size.saturating_mul(2), u64::MAX));
        let is_safe =
            |it: &Spare| it.stream == stream || !must_not_look && it.freed.query().is_ok();
        let (&key, _) = fitting.find(|(_, spare)| is_safe(spare))?;
        state.spare.remove(&key).map(|spare| (key.0, spare.memory))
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

    /// Gives blocks back until at most so many bytes are reserved. Unless it may `wait`, only those
    /// whose streams are done with them.
    pub fn trim(&self, bytes: u64, wait: bool) {
        let mut state = self.state.lock();
        let State { spare, reserved, .. } = &mut *state;
        let goes = |&(size, _): &(usize, u64), block: &mut Spare| {
            let goes = reserved.now > bytes && (wait || block.freed.query().is_ok());
            reserved.subtract(if goes { size } else { 0 });
            goes
        };
        let released: Vec<_> = spare.extract_if(.., goes).collect();
        drop(state);
        released.iter().for_each(|(_, block)| drop(block.freed.synchronize()));
    }

    pub fn trim_to_threshold(&self) {
        let threshold = self.state.lock().release_threshold;
        self.trim(threshold, false);
    }

    pub fn set_access(&self, peer: &Device, is_allowed: bool) -> Result {
        let ((kind, own), bit) = (self.home.memory()?, 1 << peer.ordinal);
        if kind == Kind::Device && own.ordinal == peer.ordinal {
            return valid(is_allowed);
        } else if kind == Kind::Device && is_allowed {
            peer.reach(own).map_err(|_| CUDA_ERROR_INVALID_DEVICE)?;
        }
        self.peers.update(
            Relaxed,
            Relaxed,
            |peers| if is_allowed { peers | bit } else { peers & !bit },
        );
        Ok(())
    }

    pub fn has_access(&self, location: Location) -> Result<bool> {
        let kind = self.home.memory()?.0;
        Ok(match location.device()? {
            _ if location == self.home.location || kind == Kind::Managed => true,
            Some(device) => self.peers.load(Relaxed) >> device.ordinal & 1 != 0,
            None => kind != Kind::Device,
        })
    }
}

impl Loan {
    /// Gives the block back to its pool, for use after the work that is on a stream so far.
    pub fn release(&self, stream: &hip::Stream, stream_id: u64, size: usize) -> Result {
        let memory = Arc::clone(&self.memory);
        let spare = Spare { memory, stream: stream_id, freed: stream.mark()? };
        let mut state = self.pool.state.lock();
        state.spare.insert((self.capacity, unique_id()), spare);
        state.used.subtract(size);
        Ok(())
    }
}

/// Trims each pool of a device to its release threshold.
pub fn trim_pools_of(device: &Device) {
    let own = POOLS.all().into_iter().filter(|pool| pool.home.location == device.location());
    own.for_each(|pool| pool.trim_to_threshold());
}
