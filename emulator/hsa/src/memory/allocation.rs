//! The table of every allocation that a GPU can address. It maps device addresses to bytes in this
//! process, and records which GPUs have access.
//!
//! Device memory has an address that the host cannot touch, and its bytes are stored at another. So
//! a program that dereferences a device pointer crashes, as it does with a card that has no large
//! BAR.

use std::{
    collections::BTreeMap,
    ops::Deref,
    ptr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use emulated_gpu::{Memory, Region};
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use rustc_hash::FxHashMap;

use super::mapping::{HeapBytes, PAGE, Pages, Reservation};

/// Device allocations up to this size keep their bytes on the heap.
const SMALL: usize = 64 << 10;

static TABLE: RwLock<BTreeMap<usize, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

/// A range of device addresses and the bytes behind it.
pub(crate) struct Allocation {
    pub(crate) start: usize,
    pub(crate) len: usize,
    /// Where the bytes are in this process. It equals `start` only for host memory.
    pub(crate) host: usize,
    /// A bit for each GPU that may touch it.
    gpus: AtomicU64,
    /// A bit for each GPU that may only read it.
    readers: AtomicU64,
    is_host_memory: bool,
    _storage: Box<dyn Send + Sync>,
}

impl Allocation {
    /// Memory that the host and the GPUs see at one address.
    pub(crate) fn host(len: usize) -> Option<Self> {
        let pages = Pages::new(len)?;
        Some(Self { is_host_memory: true, ..Self::new(pages.start(), len, pages.start(), pages) })
    }

    /// Device memory. The host faults if it touches the address.
    pub(crate) fn device(len: usize) -> Option<Self> {
        let addresses = Reservation::new(len)?;
        Some(if len <= SMALL {
            let bytes = HeapBytes::new(len);
            Self::new(addresses.start(), len, bytes.start(), (addresses, bytes))
        } else {
            let pages = Pages::new(len)?;
            Self::new(addresses.start(), len, pages.start(), (addresses, pages))
        })
    }

    /// The program's own memory, once it is locked. HSA does not promise that GPUs see it at the
    /// host's address, so here they never do.
    pub(crate) fn locked(host: usize, len: usize) -> Option<Self> {
        let offset = host % PAGE;
        let addresses = Reservation::new(len.checked_add(offset)?)?;
        Some(Self {
            is_host_memory: true,
            ..Self::new(addresses.start() + offset, len, host, addresses)
        })
    }

    /// Pages of the caller's that GPUs see at the host's address.
    pub(super) fn in_place(host: usize, len: usize) -> Self {
        Self { is_host_memory: true, ..Self::new(host, len, host, ()) }
    }

    /// One of the runtime's own structures, open to every GPU.
    pub(crate) fn structure<T: Send + Sync + 'static>(value: Arc<T>) -> Self {
        let address = Arc::as_ptr(&value) as usize;
        Self::new(address, size_of::<T>(), address, value).for_gpus(u64::MAX)
    }

    pub(super) fn new(
        start: usize,
        len: usize,
        host: usize,
        storage: impl Send + Sync + 'static,
    ) -> Self {
        Self {
            start,
            len,
            host,
            gpus: AtomicU64::new(0),
            readers: AtomicU64::new(0),
            is_host_memory: false,
            _storage: Box::new(storage),
        }
    }

    pub(crate) fn for_gpus(self, gpus: u64) -> Self {
        self.allow(gpus);
        self
    }

    pub(crate) fn allow(&self, gpus: u64) {
        self.gpus.fetch_or(gpus, Relaxed);
    }

    pub(super) fn set_access(&self, gpu: u64, reads: bool, writes: bool) {
        for (bits, is_set) in [(&self.gpus, reads || writes), (&self.readers, !writes)] {
            bits.update(Relaxed, Relaxed, |bits| if is_set { bits | gpu } else { bits & !gpu });
        }
    }

    pub(super) fn any_within(start: usize, len: usize) -> bool {
        let table = TABLE.read();
        table
            .range(..start + len)
            .next_back()
            .is_some_and(|(_, last)| last.start + last.len > start)
    }

    /// Adds the allocation to the table. It is removed when the result is dropped.
    pub(crate) fn publish(self) -> Published {
        let allocation = Arc::new(self);
        TABLE.write().insert(allocation.start, allocation.clone());
        Published(allocation)
    }

    pub(crate) fn containing(address: usize) -> Option<Arc<Self>> {
        let table = TABLE.read();
        let (_, allocation) = table.range(..=address).next_back()?;
        (address - allocation.start < allocation.len).then(|| allocation.clone())
    }

    /// Where `len` bytes from device address `address` are in this process, if all are inside.
    pub(crate) fn bytes(&self, address: usize, len: usize) -> Option<*mut u8> {
        let offset = address.checked_sub(self.start)?;
        (offset.checked_add(len)? <= self.len).then(|| (self.host + offset) as *mut u8)
    }
}

/// An allocation that is in the table. Work in flight may keep its bytes for longer.
pub(crate) struct Published(Arc<Allocation>);

impl Published {
    /// Moves the allocation's bytes to `host`, which `storage` keeps alive, and updates the table.
    /// It first waits until no kernel or copy is using the old bytes.
    pub(super) fn move_bytes(&self, host: usize, storage: impl Send + Sync + 'static) {
        const THIS_AND_THE_TABLE: usize = 2;
        let mut table = TABLE.write();
        while Arc::strong_count(&self.0) > THIS_AND_THE_TABLE {
            RwLockWriteGuard::unlocked(&mut table, || thread::sleep(Duration::from_millis(1)));
        }
        // SAFETY: both have `len` bytes, and nothing else can reach either.
        unsafe { ptr::copy_nonoverlapping(self.host as *const u8, host as _, self.len) };
        let moved = Allocation::new(self.start, self.len, host, storage);
        table.insert(self.start, Arc::new(moved.for_gpus(self.gpus.load(Relaxed))));
    }
}

impl Deref for Published {
    type Target = Allocation;

    fn deref(&self) -> &Allocation {
        &self.0
    }
}

impl Drop for Published {
    fn drop(&mut self) {
        TABLE.write().remove(&self.start);
    }
}

/// Memory as one dispatch sees it.
pub(crate) struct View {
    gpu: u64,
    /// The allocations that the dispatch has used. The key is the `Arc`'s pointer, because the program can
    /// map other memory at the same device address while a kernel still holds the old region.
    touched: Mutex<FxHashMap<usize, Arc<Allocation>>>,
}

impl View {
    /// `gpu` is the bit of the GPU that runs the dispatch.
    pub(crate) fn new(gpu: u64) -> Self {
        Self { gpu, touched: Mutex::default() }
    }
}

// SAFETY: `touched` keeps the bytes of each region for as long as the view lives, and all storage
// is whole words. Locked memory stays the program's, which must not unmap it under a kernel.
unsafe impl Memory for View {
    /// LLVM implements an 8-bit or 16-bit atomic on the 32-bit word that contains it, so a region
    /// is extended to whole words.
    fn region(&self, address: u64) -> Option<Region> {
        let word = address as usize & !3;
        let allocation = (word..=word + 3).find_map(Allocation::containing)?;
        if allocation.gpus.load(Relaxed) & self.gpu == 0 {
            return None;
        }
        let Allocation { start, len, host, is_host_memory, .. } = *allocation;
        let writable = allocation.readers.load(Relaxed) & self.gpu == 0;
        self.touched.lock().insert(Arc::as_ptr(&allocation).addr(), allocation);
        let len = (start % 4 + len).next_multiple_of(4) as u64;
        Some(Region {
            start: start as u64 & !3,
            len,
            host: (host & !3) as _,
            writable,
            is_far: is_host_memory,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_keeps_the_bytes_of_a_mapping_that_another_has_replaced() {
        let (addresses, view) = (Reservation::new(PAGE).unwrap(), View::new(1));
        let storages = [(); 2].map(|()| {
            let bytes = Arc::new(HeapBytes::new(PAGE));
            let mapping = Allocation::new(addresses.start(), PAGE, bytes.start(), bytes.clone());
            let _published = mapping.for_gpus(1).publish();
            assert!(view.region(addresses.start() as u64).is_some());
            Arc::downgrade(&bytes)
        });
        let alive = || storages.each_ref().map(|it| it.upgrade().is_some());
        assert_eq!(alive(), [true; 2]);
        drop(view);
        assert_eq!(alive(), [false; 2]);
    }
}
