//! The memory that a wave can address. Global memory belongs to the caller, which describes it
//! through the [`Memory`] trait. LDS and scratch are [`Segment`]s that this crate owns.

use anyhow::{Context as _, Result};

use crate::POISON;

/// A range of device addresses, and where its bytes really are.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The device address of the first byte.
    pub start: u64,
    /// The length in bytes.
    pub len: u64,
    /// The host address of the first byte. It is aligned as `start` is, up to 8 bytes.
    pub host: *mut u8,
    /// Whether kernels may write to it.
    pub writable: bool,
    /// Whether this is host memory, which a card would reach across PCIe.
    pub is_far: bool,
}

impl Region {
    /// Whether all `size` bytes at `address` are inside.
    #[inline(always)]
    pub(crate) fn holds(&self, address: u64, size: u64) -> bool {
        (size <= self.len) & (address.wrapping_sub(self.start) <= self.len.wrapping_sub(size))
    }

    /// Whether the byte at a host address is inside.
    pub(crate) fn contains(&self, pointer: *mut u8) -> bool {
        (pointer.addr().wrapping_sub(self.host.addr()) as u64) < self.len
    }

    /// The host address of the byte at device address `address`, which the region must hold.
    #[inline(always)]
    pub(crate) fn locate(&self, address: u64) -> *mut u8 {
        self.host.wrapping_add(address.wrapping_sub(self.start) as usize)
    }
}

/// The device's address space.
///
/// # Safety
///
/// A region that is returned must be readable, and writable if it says so, for its whole length
/// until the call of a [`Kernel`](crate::Kernel)'s method that asked for it returns.
pub unsafe trait Memory: Sync {
    /// The region that holds `address`.
    fn region(&self, address: u64) -> Option<Region>;
}

/// One host thread's access to global memory. It caches the regions that it has looked up last.
pub(crate) struct Global<'a> {
    memory: &'a dyn Memory,
    recent: Vec<Region>,
}

impl<'a> Global<'a> {
    const REMEMBERED: usize = 16;

    pub(crate) fn new(memory: &'a dyn Memory) -> Self {
        Global { memory, recent: Vec::new() }
    }

    #[inline]
    pub(crate) fn region(&mut self, address: u64) -> Option<Region> {
        let known = self.recent.iter().find(|region| region.holds(address, 1));
        known.copied().or_else(|| self.look_up(address))
    }

    #[cold]
    fn look_up(&mut self, address: u64) -> Option<Region> {
        let region = self.memory.region(address).filter(|region| region.holds(address, 1))?;
        self.recent.truncate(Self::REMEMBERED - 1);
        self.recent.insert(0, region);
        Some(region)
    }

    /// Copies as much of `bytes` from `address` as its region holds, and returns how much that is.
    pub(crate) fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<usize> {
        let (host, count) = self.find(address, bytes.len())?;
        // SAFETY: the region holds `count` bytes from `address`, and `Memory` keeps it readable.
        unsafe { host.copy_to_nonoverlapping(bytes.as_mut_ptr(), count) };
        Ok(count)
    }

    /// Where the byte at `address` is, and how many of `len` bytes from there its region holds.
    pub(crate) fn find(&mut self, address: u64, len: usize) -> Result<(*mut u8, usize)> {
        let region = self
            .region(address)
            .with_context(|| format!("address {address:#x} is outside every allocation"))?;
        Ok((region.locate(address), len.min((region.len - (address - region.start)) as usize)))
    }
}

/// LDS is allocated in blocks of this many bytes, or of a multiple.
const LDS_GRANULE: u32 = 512;

/// A workgroup's LDS, or the scratch of each lane of a wave.
#[derive(Default)]
pub(crate) struct Segment {
    /// The bytes, held as `u64` so that atomics are aligned.
    storage: Vec<u64>,
    /// The size of one copy in bytes. LDS has one copy, and scratch has one for each lane.
    size: u32,
}

impl Segment {
    /// Resizes the segment to `copies` copies of `size` bytes, and fills it with poison.
    pub(crate) fn reset(&mut self, size: u32, copies: usize) {
        // LLVM implements an 8-bit or 16-bit atomic on the whole 32-bit word that contains it.
        self.size = size.next_multiple_of(4);
        self.storage.clear();
        let bytes = (self.stride() * copies).next_multiple_of(LDS_GRANULE as usize);
        self.storage.resize(bytes / 8, u64::from(POISON) * 0x1_0000_0001);
    }

    /// The bytes from one copy to the next.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        (self.size as usize).next_multiple_of(8)
    }

    /// The region of one copy. Its addresses start at zero.
    #[inline(always)]
    pub(crate) fn region(&mut self, copy: usize) -> Region {
        let host = self.storage.as_mut_ptr().cast::<u8>().wrapping_add(self.stride() * copy);
        Region { start: 0, len: self.size.into(), host, writable: true, is_far: false }
    }

    /// The LDS that a card would allocate for this. What lies beyond the kernel's own bytes is poison.
    pub(crate) fn granules(&mut self) -> Region {
        Region { len: self.size.next_multiple_of(LDS_GRANULE).into(), ..self.region(0) }
    }
}
