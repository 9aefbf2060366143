//! What the compiler tells the driver about a module and its code.
//!
//! The driver never sees PTX. It knows a module by its [`ModuleSummary`], and a kernel's code as a
//! [`CodeObject`].

pub mod interop;
pub mod launches;
pub mod native;
pub mod runtime;
pub mod setup;
pub mod slabs;
pub mod symbols;
pub mod texture;

use serde::{Deserialize, Serialize};

/// The largest block that CUDA allows.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// Blocks up to this size leave each thread the whole vector register file. They are the small
/// block-size class.
const SMALL_BLOCK_THREADS: u32 = 256;

/// The kernels and variables that a module defines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleSummary {
    /// The module's target: 86 for `.target sm_86`.
    pub architecture: u32,
    pub kernels: Vec<Kernel>,
    /// The `.global` and `.const` variables. The driver allocates them once for all kernels.
    pub variables: Vec<Variable>,
}

/// A kernel, as its caller sees it. Its code has the same name and one argument for each parameter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub block: BlockSize,
}

/// A parameter's place in the argument buffer, which is the same for CUDA and for HIP.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
}

/// The blocks that a kernel may be launched with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockSize {
    Any,
    /// `.maxntid`, as a number of threads.
    AtMost(u32),
    /// `.reqntid`.
    Exactly([u32; 3]),
}

impl BlockSize {
    /// The most threads that a block may have.
    pub fn max_threads(self) -> u32 {
        let threads = match self {
            Self::Any => MAX_BLOCK_THREADS,
            Self::AtMost(threads) => threads,
            Self::Exactly([x, y, z]) => x.saturating_mul(y).saturating_mul(z),
        };
        threads.min(MAX_BLOCK_THREADS)
    }

    /// The block-size class for blocks of `threads`, which is the thread limit to compile for. The
    /// lower the limit, the more registers each thread may use.
    pub fn class(self, threads: u32) -> u32 {
        match self {
            Self::Any if threads <= SMALL_BLOCK_THREADS => SMALL_BLOCK_THREADS,
            _ => self.max_threads(),
        }
    }
}

/// Whether a block of this size is regular: each warp lies within one row of it, and its threads fill their
/// groups of `lanes`.
pub fn is_regular_block([x, y, z]: [u32; 3], lanes: u32) -> bool {
    x.is_multiple_of(32) && x.wrapping_mul(y).wrapping_mul(z).is_multiple_of(lanes)
}

/// One of the ways in which a kernel can be compiled for a GPU. The driver chooses it at launch,
/// and each variant has its own entry in the cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// The [block-size class](BlockSize::class).
    pub max_threads: u32,
    /// Whether the kernel starts by testing for an earlier kernel's [failure](runtime::Failure),
    /// and does nothing if there was one. CUDA does not run what is queued behind a failure, and
    /// such a kernel could crash on results that were never written.
    pub guarded: bool,
    /// Whether the kernel runs one slice of a grid that is too wide for one dispatch. It then
    /// imports [`Address::FirstBlock`] and [`Address::GridWidth`].
    pub piece: bool,
    /// Whether the code makes no assumption that the driver must check at a launch. It is needed if one of the
    /// [`near_arguments`](CodeObject::near_arguments) points to something other than this GPU's device
    /// memory, or if the block is not [regular](symbols::REGULAR_BLOCKS).
    pub far: bool,
}

impl Variant {
    pub fn plain(max_threads: u32) -> Self {
        Self { max_threads, guarded: false, piece: false, far: false }
    }
}

/// A variable in device memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// `None` for a variable declared inside a function, which the host cannot name.
    pub name: Option<String>,
    pub size: u64,
    pub alignment: u64,
    pub kind: VariableKind,
    /// The first bytes of the initial value. The rest are zero.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Parts of the initial value that are addresses of variables.
    pub pointers: Vec<Pointer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariableKind {
    Global,
    Constant,
    Managed,
    /// A `.texref`. Its memory holds a [`texture::Texture`], as does that of a `.surfref`.
    TextureReference,
    SurfaceReference,
}

/// Bytes `first_byte..first_byte + length` of a little-endian address, to be stored at `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pointer {
    pub offset: u64,
    /// An index into [`ModuleSummary::variables`].
    pub variable: u32,
    pub addend: i64,
    pub first_byte: u8,
    pub length: u8,
}

/// An AMDGPU code object, which can be loaded once its imports are filled in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeObject {
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    pub imports: Vec<Import>,
    /// Whether the kernel may end in a [`runtime::Failure`]. Kernels launched after it must then be
    /// guarded.
    pub can_fail: bool,
    /// Always false. The two warps of a 64-lane wave take turns where they wait for each other.
    pub spreads_warps: bool,
    /// The offsets of the pointer arguments that the code uses with those of the hardware's atomics
    /// that work only on the GPU's device memory. If one points elsewhere, the launch needs the
    /// [`far`](Variant::far) variant.
    pub near_arguments: Vec<u32>,
}

/// Eight bytes of a code object's image that the driver fills in before loading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub offset: u64,
    pub address: Address,
}

/// An address, or a number, that only the driver knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Address {
    /// The address of an entry of [`ModuleSummary::variables`].
    Variable(u32),
    /// The address of the context's [`runtime::Control`].
    Control,
    /// The address of the context's [`runtime::Mailbox`].
    Mailbox,
    /// The address of the context's [`runtime::Heap`].
    Heap,
    /// The address of the context's [`runtime::GridBarrier`] in a cooperative launch, and otherwise
    /// zero.
    GridBarrier,
    /// For a [slice of a grid](Variant::piece), the number of its first block along x.
    FirstBlock,
    /// For a slice of a grid, the width of the whole grid in blocks.
    GridWidth,
}
