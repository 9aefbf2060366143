//! Memory pools, for stream-ordered allocation.
//!
//! The driver keeps the pools itself, over HIP's plain allocations. No call on a pool waits for the GPU, unless
//! memory has run out.

mod chunks;
mod sharing;

use std::{
    ffi::c_int,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::Mutex;

pub use self::{chunks::Reuse, sharing::ExportedPointer};
use self::{
    chunks::{Chunks, Key},
    sharing::{Exporter, Importer},
};
use super::{
    Allocation, Kind, Owner, Pointer,
    allocation::{obtain, obtain_at_once},
    gauge::Gauge,
};
use crate::{
    base::{Error, Handle, HandleKind, Result, Table, require, valid},
    device::{ALIGNMENT, Device, Location},
    hip,
};

/// A pool grows by multiples of this.
const GRANULE: usize = 2 << 20;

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
                chosen.push((self, Pool::new(self, 0, false)?, Handle::NULL));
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
        valid(pool.source == self && !pool.is_imported())
            .and_then(|()| self.chosen(|_, current| *current = pool.handle))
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
    chunks: Chunks,
    exporter: Option<Exporter>,
    importer: Option<Importer>,
    pub used: Gauge,
    pub reserved: Gauge,
    pub release_threshold: u64,
    pub reuse: Reuse,
}

/// The block behind an allocation from a pool.
#[derive(Clone)]
pub struct PoolBlock {
    pub pool: Arc<Pool>,
    /// Its chunk and its range in that. This is `None` for a block from another process.
    place: Option<(Key, Range<usize>)>,
}

impl Pool {
    pub fn new(source: PoolSource, max_size: usize, is_shareable: bool) -> Result<Arc<Self>> {
        let (kind, device) = source.memory()?;
        if is_shareable && kind != Kind::Device {
            return Err(Error::unsupported("sharing a pool of host or managed memory"));
        }
        let exporter = is_shareable.then(|| Exporter::new(device)).transpose()?;
        Ok(Self::add(source, max_size, State { exporter, ..State::default() }))
    }

    pub fn import(descriptor: c_int) -> Result<Arc<Self>> {
        let (importer, device) = Importer::new(descriptor)?;
        let source =
            PoolSource { kind: CU_MEM_ALLOCATION_TYPE_PINNED, location: device.location() };
        Ok(Self::add(source, 0, State { importer: Some(importer), ..State::default() }))
    }

    fn add(source: PoolSource, max_size: usize, state: State) -> Arc<Self> {
        POOLS.insert(|handle| Self {
            handle,
            source,
            max_size,
            peers: AtomicU64::new(0),
            state: Mutex::new(state),
        })
    }

    fn is_imported(&self) -> bool {
        self.state.lock().importer.is_some()
    }

    pub fn export(&self) -> Result<c_int> {
        self.state.lock().exporter.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?.descriptor()
    }

    pub fn import_pointer(self: Arc<Self>, pointer: &ExportedPointer) -> Result<u64> {
        let (kind, device) = self.source.memory()?;
        let (address, size) = self
            .state
            .lock()
            .importer
            .as_mut()
            .ok_or(CUDA_ERROR_INVALID_VALUE)?
            .import(device, pointer)?;
        valid(Pointer::find(address).is_none())?;
        Ok(Allocation::borrowed(
            device,
            kind,
            Owner::Pool(PoolBlock { pool: self, place: None }),
            address,
            size,
        )
        .address())
    }

    /// Ends the pool's handle. Its memory is freed when its last allocation is.
    pub fn destroy(&self) -> Result {
        valid(self.source.default_pool()?.handle != self.handle)?;
        POOLS.remove(self.handle).map(drop)
    }

    /// Allocates in a stream's order.
    pub fn allocate(self: Arc<Self>, stream: &hip::Stream, size: usize) -> Result<u64> {
        let (kind, device) = valid(!self.is_imported()).and(self.source.memory())?;
        let rounded = size.checked_next_multiple_of(ALIGNMENT).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        let take = |is_short| {
            let State { chunks, reuse, .. } = &mut *self.state.lock();
            chunks.take(stream, rounded, *reuse, is_short)
        };
        // The cheapest source comes first: free ranges that need no wait, memory that HIP has at once,
        // ranges that another stream has yet to free, and last what the other pools can give back.
        let mut found =
            take(false)?.or_else(|| self.grow(rounded, |it| obtain_at_once(device, kind, it)).ok());
        if found.is_none() {
            found = take(true)?;
        }
        let (key, range) =
            found.map_or_else(|| self.grow(rounded, |it| obtain(device, kind, it)), Ok)?;
        self.state.lock().used.add(size);
        let address = key.1 + range.start as u64;
        let owner = Owner::Pool(PoolBlock { pool: self, place: Some((key, range)) });
        Ok(Allocation::borrowed(device, kind, owner, address, size).address())
    }

    /// Adds a chunk for an allocation. It takes the place of unused ones that are too small, so that a buffer which
    /// keeps growing leaves none behind.
    fn grow(
        &self,
        size: usize,
        obtain: impl FnOnce(usize) -> Result<hip::Memory>,
    ) -> Result<(Key, Range<usize>)> {
        let mut state = self.state.lock();
        let mut capacity =
            size.checked_next_multiple_of(GRANULE).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        state.release(|bytes, released, _| bytes < size && released + bytes <= capacity);
        if self.max_size != 0 {
            let (reserved, most) = (
                state.reserved.now as usize,
                self.max_size.checked_sub(size).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?,
            );
            state.release(|bytes, released, _| bytes < size && reserved - released > most);
            capacity = capacity.min(self.max_size.saturating_sub(state.reserved.now as usize));
            require(capacity >= size, CUDA_ERROR_OUT_OF_MEMORY)?;
        }
        // The chunk counts as reserved while the lock is released, so that another thread cannot take its room.
        state.reserved.now += capacity as u64;
        let memory = parking_lot::MutexGuard::unlocked(&mut state, || obtain(capacity));
        state.reserved.subtract(capacity);
        let place = state.chunks.add(memory?, capacity, size);
        state.reserved.add(capacity);
        Ok(place)
    }

    /// Releases unused chunks for as long as more than the threshold is reserved, but none that the GPU may still use.
    pub fn trim_to_threshold(&self) {
        let mut state = self.state.lock();
        let (reserved, threshold) = (state.reserved.now, state.release_threshold);
        // Without opportunistic reuse, a wait is the only time at which the pool learns what has been freed.
        if reserved > threshold || !state.reuse.is_opportunistic {
            state.chunks.forget_finished();
            state
                .release(|_, released, is_busy| !is_busy && reserved - released as u64 > threshold);
        }
    }

    /// Releases what it can while at least `bytes` stay reserved.
    pub fn trim(&self, bytes: u64) {
        let mut state = self.state.lock();
        let spare = state.reserved.now.saturating_sub(bytes);
        state.chunks.forget_finished();
        state.release(|size, released, is_busy| !is_busy && (released + size) as u64 <= spare);
    }

    /// Releases every chunk without allocations, for when the GPU has finished with it.
    pub(super) fn release_unused(&self) {
        self.state.lock().release(|_, _, _| true);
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

impl State {
    fn release(&mut self, goes: impl Fn(usize, usize, bool) -> bool) {
        if self.exporter.is_none() {
            self.reserved.subtract(self.chunks.release(goes));
        }
    }

    pub fn is_shareable(&self) -> bool {
        self.exporter.is_some()
    }
}

impl PoolBlock {
    /// Gives the block back to its pool, for use after the work that is on a stream so far.
    pub fn release(&self, stream: &hip::Stream, size: usize) -> Result {
        let Some((key, range)) = self.place.clone() else { return Ok(()) };
        let freed = stream.record_new_event()?;
        let mut state = self.pool.state.lock();
        state.chunks.give_back(key, range, stream, freed);
        state.used.subtract(size);
        Ok(())
    }

    pub fn export(&self, size: usize) -> Result<ExportedPointer> {
        let State { chunks, exporter, .. } = &mut *self.pool.state.lock();
        let (exporter, (key, range)) =
            exporter.as_mut().zip(self.place.as_ref()).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        exporter.export(*key, chunks.memory(*key), range.start, size)
    }
}

/// Trims each pool to its release threshold, as CUDA does whenever the program has waited for the GPU.
pub fn trim_pools() {
    POOLS.all().iter().for_each(|pool| pool.trim_to_threshold());
}
