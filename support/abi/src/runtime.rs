//! The layout of the buffers behind the device runtime: `trap`, `assert`, `printf`, `malloc` and
//! the grid barrier. The compiler emits the code that uses them, and the driver allocates and reads
//! them.
//!
//! A context has one of each, allocated when the first code that imports it is loaded. All fields
//! but the sizes start as zero.

/// The state that kernels update with atomics. It is in device memory, where atomics always work.
#[repr(C)]
pub struct Control {
    /// A [`Failure`]. Guarded kernels end at once when it is set.
    pub failure: u32,
    /// How many bytes of the [`Mailbox`]'s ring buffer kernels have claimed so far, wrapping.
    pub claimed: u32,
}

/// The workspace of a grid-wide barrier, which `cooperative_groups` finds through `%envreg1` and
/// `%envreg2`. One is enough for a context, since HIP runs one cooperative launch at a time.
#[repr(C)]
pub struct GridBarrier {
    pub size: u32,
    pub arrivals: u32,
}

/// Carries failures and `printf` output from kernels to the driver. It is in pinned, coherent host
/// memory, so the driver reads it without a copy. A ring buffer follows this header.
///
/// The ring holds records, which may wrap around its end. A record is a `u32` header, a printf
/// format with its zero byte, and for each argument an [`Argument`] byte and a value. The header is
/// written last: it is the record's whole size, a multiple of 4, plus [`TO_STANDARD_ERROR`]. The
/// driver zeroes a record before it counts it as consumed.
#[repr(C)]
pub struct Mailbox {
    /// A [`Failure`].
    pub failure: u32,
    /// Set when a record found no room.
    pub overflowed: u32,
    /// How many bytes of the ring the driver has read so far, wrapping.
    pub consumed: u32,
    /// The ring's size, a power of two.
    pub capacity: u32,
}

pub const TO_STANDARD_ERROR: u32 = 1;

/// The tag before each argument in a `printf` record.
#[repr(u8)]
pub enum Argument {
    /// Eight little-endian bytes: a `double`, a pointer, or an integer extended with zeros. A null
    /// string comes as this too.
    Number = 1,
    /// Bytes up to a zero.
    Text = 2,
}

/// Why a kernel stopped. In the buffers, zero means that none has.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Trap = 1,
    Assertion = 2,
    /// An indirect call whose target is not a function of the right type.
    InvalidCall = 3,
    OutsideSurface = 4,
    /// A write to a surface that AMD's instructions cannot make, since its texels have another size.
    TexelSize = 5,
}

impl Failure {
    pub const ALL: [Self; 5] =
        [Self::Trap, Self::Assertion, Self::InvalidCall, Self::OutsideSurface, Self::TexelSize];
}

/// Stands in the buffers in place of a [`Failure`] if a thread has outgrown the stack that holds its
/// calls while it waits for other threads.
pub const SUSPENDED_STACK_OVERFLOW: u32 = 6;

/// How much of that stack there is for recursion and for `alloca`, in bytes.
pub const SUSPENDED_STACK_BYTES: u32 = 8 << 10;

/// Stands there if recursion or `alloca` has come to the [end](crate::symbols::STACK_END) of a thread's
/// ordinary stack.
pub const STACK_OVERFLOW: u32 = 7;

/// The header of the heap behind `malloc` in kernels, in device memory. A bitmap with one bit for
/// each granule follows it, and then the granules.
#[repr(C, align(16))]
pub struct Heap {
    /// The length of the bitmap in `u32`s, a multiple of 4.
    pub words: u32,
    /// The word at which to start looking for room.
    pub hint: u32,
    /// Held while a run of several words is claimed.
    pub lock: u32,
}

impl Heap {
    pub const GRANULE_BYTES: u32 = 32;

    /// The header of a heap that offers `bytes`, and the size of the whole allocation.
    pub fn new(bytes: u64) -> Option<(Self, u64)> {
        let word_bytes = u64::from(Self::GRANULE_BYTES * u32::BITS);
        let words = bytes.div_ceil(word_bytes).max(1).next_multiple_of(4);
        let heap = Self { words: words.try_into().ok()?, hint: 0, lock: 0 };
        let size = heap.bookkeeping_bytes() + words * word_bytes;
        Some((heap, size))
    }

    /// The size of the header and the bitmap.
    pub fn bookkeeping_bytes(&self) -> u64 {
        size_of::<Self>() as u64 + 4 * u64::from(self.words)
    }
}
