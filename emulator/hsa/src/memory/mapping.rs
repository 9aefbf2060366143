//! Gets address ranges and storage for allocations from the operating system. New storage is filled
//! with poison, and addresses are reused as late as possible, so that uninitialised reads and uses
//! after free show.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Write,
    mem::ManuallyDrop,
    os::{
        fd::{AsRawFd, FromRawFd, RawFd},
        unix::fs::MetadataExt,
    },
    ptr,
    sync::LazyLock,
};

use emulated_gpu::POISON;
use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE};
use parking_lot::Mutex;

pub(crate) const PAGE: usize = 4096;

/// All addresses that we hand out lie in one inaccessible window of this size.
const WINDOW: usize = 256 << 30;

/// Large buffers are private copies of a file of this much poison, so a page costs nothing until
/// it is written.
const POISON_FILE_LEN: usize = 4 << 20;

static SPACE: LazyLock<Option<Mutex<AddressSpace>>> = LazyLock::new(|| {
    // SAFETY: the kernel chooses the place, so nothing is replaced.
    let start = unsafe { map(0, WINDOW, libc::PROT_NONE, None) }?;
    Some(Mutex::new(AddressSpace { start, cursor: start, live: BTreeMap::new() }))
});

/// The file that new pages are private copies of. It is made again if the program has closed its descriptor.
/// The old descriptor is never closed here, because its number may belong to another file by then.
fn template_file() -> Option<RawFd> {
    static FILE: Mutex<Option<(ManuallyDrop<File>, [u64; 2])>> = Mutex::new(None);
    let identity = |file: &File| file.metadata().ok().map(|it| [it.dev(), it.ino()]);
    let mut kept = FILE.lock();
    if kept.as_ref().is_none_or(|(file, own)| identity(file) != Some(*own)) {
        // If the program has closed a standard stream, a new file gets that descriptor. A duplicate never
        // does, so nothing that the program prints can land in the file.
        let file = poisoned_file(POISON_FILE_LEN)?.try_clone().ok()?;
        *kept = identity(&file).map(|own| (ManuallyDrop::new(file), own));
    }
    kept.as_ref().map(|it| it.0.as_raw_fd())
}

/// Creates a file in memory that holds `len` bytes of poison, rounded up to whole pages.
fn poisoned_file(len: usize) -> Option<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"emulated memory".as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is open and ours alone.
    let mut file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
    let page = POISON.to_le_bytes().repeat(PAGE / 4);
    (0..len.div_ceil(PAGE)).try_for_each(|_| file.write_all(&page)).ok()?;
    Some(file)
}

/// Maps `len` private bytes at `address`, or anywhere if that is 0.
///
/// # Safety
/// Nothing may use what was mapped at `address`.
unsafe fn map(address: usize, len: usize, protection: i32, file: Option<RawFd>) -> Option<usize> {
    let place = if address == 0 { 0 } else { MAP_FIXED };
    let (source, file) = file.map_or((MAP_ANONYMOUS, -1), |file| (0, file));
    let flags = MAP_PRIVATE | MAP_NORESERVE | place | source;
    // SAFETY: the caller gives up the range.
    let mapped = unsafe { libc::mmap(address as _, len, protection, flags, file, 0) };
    (mapped != libc::MAP_FAILED).then_some(mapped as usize)
}

/// Whether the process has something mapped in every page of the range.
pub(crate) fn is_mapped(start: usize, len: usize) -> bool {
    let offset = start % PAGE;
    // SAFETY: an asynchronous `msync` only looks the range up.
    unsafe { libc::msync((start - offset) as _, len.saturating_add(offset), libc::MS_ASYNC) == 0 }
}

/// A next-fit allocator over the window. It wraps around only at the end, so a freed address stays
/// invalid for a long time.
struct AddressSpace {
    start: usize,
    cursor: usize,
    /// The start and end of each range in use.
    live: BTreeMap<usize, usize>,
}

impl AddressSpace {
    fn take(&mut self, len: usize) -> Option<usize> {
        let start = self.first_gap(self.cursor, len).or_else(|| self.first_gap(self.start, len))?;
        self.cursor = start + len;
        self.live.insert(start, self.cursor);
        Some(start)
    }

    fn first_gap(&self, mut from: usize, len: usize) -> Option<usize> {
        for (&start, &end) in self.live.range(from..) {
            if start - from >= len {
                break;
            }
            from = end;
        }
        (self.start + WINDOW - from >= len).then_some(from)
    }
}

/// Addresses that fault when the host touches them. An unused page follows them.
pub(crate) struct Reservation {
    start: usize,
}

impl Reservation {
    pub(crate) fn new(len: usize) -> Option<Self> {
        let len = len.checked_next_multiple_of(PAGE)?.checked_add(PAGE)?;
        Some(Self { start: SPACE.as_ref()?.lock().take(len)? })
    }

    pub(crate) fn start(&self) -> usize {
        self.start
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(space) = SPACE.as_ref() {
            space.lock().live.remove(&self.start);
        }
    }
}

/// Poisoned pages that the host can touch.
pub(crate) struct Pages {
    reservation: Reservation,
    len: usize,
}

impl Pages {
    pub(crate) fn new(len: usize) -> Option<Self> {
        let file = template_file()?;
        let pages = Self { reservation: Reservation::new(len)?, len };
        for offset in (0..len).step_by(POISON_FILE_LEN) {
            let chunk = POISON_FILE_LEN.min(len - offset);
            let protection = libc::PROT_READ | libc::PROT_WRITE;
            // SAFETY: the range is inside our own reservation.
            unsafe { map(pages.start() + offset, chunk, protection, Some(file)) }?;
        }
        Some(pages)
    }

    pub(crate) fn start(&self) -> usize {
        self.reservation.start
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and its last user has gone.
        unsafe { map(self.start(), self.len, libc::PROT_NONE, None) };
    }
}

/// Pages that other processes can map too.
pub(crate) struct Shared {
    pub(crate) file: File,
    pub(crate) len: usize,
    pages: Pages,
}

impl Shared {
    pub(crate) fn new(len: usize) -> Option<Self> {
        poisoned_file(len).and_then(Self::open)
    }

    pub(crate) fn open(file: File) -> Option<Self> {
        let len = file.metadata().ok()?.len() as usize;
        let pages = Pages { reservation: Reservation::new(len)?, len };
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | MAP_FIXED);
        // SAFETY: the range is inside our own reservation.
        let mapped =
            unsafe { libc::mmap(pages.start() as _, len, protection, flags, file.as_raw_fd(), 0) };
        (mapped != libc::MAP_FAILED).then_some(Self { file, len, pages })
    }

    pub(crate) fn start(&self) -> usize {
        self.pages.start()
    }
}

/// Poisoned bytes on the heap. A process may have only 65,530 mappings, too few to give one to
/// each small allocation.
pub(crate) struct HeapBytes(ptr::NonNull<[Line]>);

/// The GPU's atomics need the host's bytes aligned as the device's are.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u32; 16]);

// SAFETY: the bytes are owned, and only ever reached through raw addresses.
unsafe impl Send for HeapBytes {}
// SAFETY: as above.
unsafe impl Sync for HeapBytes {}

impl HeapBytes {
    pub(crate) fn new(len: usize) -> Self {
        let lines = vec![Line([POISON; 16]); len.div_ceil(size_of::<Line>())];
        Self(ptr::NonNull::from(lines.leak()))
    }

    pub(crate) fn start(&self) -> usize {
        self.0.as_ptr().cast::<u8>() as usize
    }
}

impl Drop for HeapBytes {
    fn drop(&mut self) {
        // SAFETY: this is the exactly sized vector that `new` leaked.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_reused_only_after_the_window_wraps() {
        let quarter = WINDOW / 4;
        let mut space = AddressSpace { start: PAGE, cursor: PAGE, live: BTreeMap::new() };
        let [_, second] = [(); 2].map(|()| space.take(quarter).unwrap());
        space.live.remove(&second);
        assert_eq!(space.take(2 * quarter), Some(second + quarter));
        assert_eq!(space.take(2 * quarter), None);
        assert_eq!(space.take(quarter), Some(second));
        assert_eq!(space.take(PAGE), None);
    }
}
