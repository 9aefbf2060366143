//! Functions: a kernel in one context, compiled when its code is first needed.

use std::sync::{
    Arc,
    atomic::{AtomicI32, Ordering::Relaxed},
};

use abi::Variant;
use cuda_types::*;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::{
    context::Context,
    device::{Device, REGISTERS_PER_BLOCK, WARP_SIZE},
    driver::Driver,
    error::{Error, Result, valid},
    handle::{Handle, Kind, Table},
    hip,
    launch::Staged,
    library::{KERNELS, Kernel, LIBRARIES},
    module::Instance,
    program::Entry,
};

pub static FUNCTIONS: Table<Function> = Kind::Function.table();

const MAX_REGISTERS_PER_THREAD: u32 = 255;

pub struct Function {
    pub handle: Handle<Function>,
    pub instance: Arc<Instance>,
    index: usize,
    /// For the small class of blocks and for the largest; each plain and guarded.
    code: [[OnceCell<hip::Code>; 2]; 2],
    /// The same code with other imports, or other variants, for the rarer launches.
    special: boxcar::Vec<(Variant, Setting, hip::Code)>,
    preferences: Preferences,
    pub staged: Mutex<Staged>,
}

/// What loaded code must know of a launch, beyond the size of its blocks.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Setting {
    pub cooperative: bool,
    /// For a piece of a wide grid, its first block and the whole width.
    pub piece: Option<[u32; 2]>,
    pub far: bool,
}

/// The attributes that a program can set. Each is -1 until it does.
pub struct Preferences {
    max_dynamic_shared_bytes: AtomicI32,
    /// Only remembered: AMD's GPUs do not trade shared memory for cache.
    carveout: AtomicI32,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { max_dynamic_shared_bytes: AtomicI32::new(-1), carveout: AtomicI32::new(-1) }
    }
}

impl Preferences {
    /// Compiles nothing, so a launch checks again with the kernel's static shared memory.
    pub fn set(&self, device: &Device, attribute: CUfunction_attribute, value: i32) -> Result {
        let (preference, allowed) = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                (&self.max_dynamic_shared_bytes, 0..=device.shared_bytes().cast_signed())
            }
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => (&self.carveout, -1..=100),
            _ if is_about_clusters(attribute) => return Err(Error::unsupported("a block cluster")),
            _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
        };
        valid(allowed.contains(&value)).map(|()| preference.store(value, Relaxed))
    }
}

fn is_about_clusters(attribute: CUfunction_attribute) -> bool {
    let first = CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET;
    (first.0..CU_FUNC_ATTRIBUTE_MAX.0).contains(&attribute.0)
}

impl Function {
    pub fn new(instance: Arc<Instance>, index: usize) -> Arc<Self> {
        let (code, special, preferences, staged) = Default::default();
        FUNCTIONS.insert(|handle| Self {
            handle,
            instance,
            index,
            code,
            special,
            preferences,
            staged,
        })
    }

    /// Programs may pass a library's kernel for a function. It then stands for its function in
    /// the context that `context` gives.
    pub fn get_in(
        handle: Handle<Self>,
        context: impl FnOnce() -> Result<Arc<Context>>,
    ) -> Result<Arc<Self>> {
        if handle.kind() == Kind::Kernel as u8 {
            return KERNELS.get(Handle::from_bits(handle.bits()))?.function(&context()?);
        }
        FUNCTIONS.get(handle)
    }

    pub fn get(handle: Handle<Self>) -> Result<Arc<Self>> {
        Self::get_in(handle, Context::current)
    }

    /// The library's kernel that it is the function of, or null.
    pub fn kernel(&self) -> Handle<Kernel> {
        LIBRARIES
            .get(self.instance.library)
            .map_or(Handle::NULL, |library| library.kernel(self.index))
    }

    pub fn entry(&self) -> &Entry {
        &self.instance.program.kernels[self.index]
    }

    pub fn max_threads(&self) -> u32 {
        self.entry().kernel.block.max_threads()
    }

    fn device(&self) -> &'static Device {
        self.instance.context.device
    }

    /// The code to launch blocks of `threads` with.
    pub fn code(&self, threads: u32) -> Result<&hip::Code> {
        self.code_for(threads, Setting::default())
    }

    pub fn code_for(&self, threads: u32, setting: Setting) -> Result<&hip::Code> {
        let max_threads = self.entry().kernel.block.class(threads);
        let [plain, checking] = &self.code[usize::from(max_threads == self.max_threads())];
        // Code that can fail is guarded in either variant.
        let guarded = self.instance.runtime.may_have_failed()
            && !plain.get().is_some_and(|code| code.can_fail);
        let variant =
            Variant { max_threads, guarded, piece: setting.piece.is_some(), far: setting.far };
        if setting == Setting::default() {
            let code = if guarded { checking } else { plain };
            return code.get_or_try_init(|| self.load(variant, setting));
        }
        let index = match self.special.iter().find(|(_, it)| (it.0, it.1) == (variant, setting)) {
            Some((index, _)) => index,
            None => self.special.push((variant, setting, self.load(variant, setting)?)),
        };
        Ok(&self.special[index].2)
    }

    pub fn is_loaded(&self) -> bool {
        self.code.iter().flatten().any(|code| code.get().is_some())
    }

    fn load(&self, variant: Variant, setting: Setting) -> Result<hip::Code> {
        let mut object = self.instance.program.compile(self.entry(), self.device(), variant)?;
        for import in &object.imports {
            let address = self.instance.address(import.address, setting)?.to_le_bytes();
            object.image[import.offset as usize..][..address.len()].copy_from_slice(&address);
        }
        self.device().gpu.outside_capture(|| hip::Code::load(object, &self.entry().name))
    }

    /// Loads the code for every size of block.
    pub fn load_all(&self) -> Result {
        self.code(1).and_then(|_| self.code(self.max_threads())).map(drop)
    }

    /// The function's own setting, or else its kernel's.
    fn preference(&self, field: impl Fn(&Preferences) -> &AtomicI32) -> i32 {
        match field(&self.preferences).load(Relaxed) {
            -1 => field(self.entry().preferences(self.device())).load(Relaxed),
            own => own,
        }
    }

    pub fn max_dynamic_shared_bytes(&self, code: &hip::Code) -> u32 {
        let chosen = self.preference(|all| &all.max_dynamic_shared_bytes).cast_unsigned();
        chosen.min(self.device().shared_bytes().saturating_sub(code.static_shared_bytes))
    }

    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result {
        self.preferences.set(self.device(), attribute, value)
    }

    /// Describes the code for the largest blocks.
    pub fn attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        let program = &self.instance.program;
        let code = || self.code(self.max_threads());
        let unsigned = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK if self.device().has_wide_waves() => {
                self.max_threads().min(code()?.max_threads())
            }
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => self.max_threads(),
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => code()?.static_shared_bytes,
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => program.constant_bytes() as u32,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => code()?.local_bytes,
            // Programs work out the largest block from this, by NVIDIA's limits.
            CU_FUNC_ATTRIBUTE_NUM_REGS => {
                let threads = self.max_threads().next_multiple_of(4 * WARP_SIZE);
                let limit = (REGISTERS_PER_BLOCK / threads / 8 * 8).min(MAX_REGISTERS_PER_THREAD);
                code()?.registers.clamp(1, limit)
            }
            // CUB picks its tuning by this, and means the architecture, not the version of the ISA.
            CU_FUNC_ATTRIBUTE_PTX_VERSION => program.architecture,
            CU_FUNC_ATTRIBUTE_BINARY_VERSION => Driver::get()?.settings.compute_capability,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                self.max_dynamic_shared_bytes(code()?)
            }
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => {
                return Ok(self.preference(|all| &all.carveout));
            }
            // The rest are features that we lack, and the runtime asks for some that are newer
            // than our headers.
            _ => valid(attribute.0.cast_signed() > 0).map(|()| 0)?,
        };
        Ok(unsigned.cast_signed())
    }

    /// How many blocks of `threads` a multiprocessor holds at once.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        valid(threads > 0)?;
        if threads > self.max_threads() {
            return Ok(0);
        }
        let code = self.code(threads)?;
        if threads > code.max_threads()
            || shared_bytes > self.max_dynamic_shared_bytes(code) as usize
        {
            return Ok(0);
        }
        self.device().gpu.select()?;
        Ok(code.resident_blocks(threads, shared_bytes)?.min(self.device().max_resident_blocks()))
    }

    /// The most dynamic shared memory with which so many blocks still fit on a multiprocessor.
    pub fn spare_shared_bytes(&self, blocks: u32, threads: u32) -> Result<usize> {
        valid(blocks > 0 && self.resident_blocks(threads, 0)? >= blocks)?;
        let (mut fits, mut too_much) = (0, self.device().shared_bytes() as usize + 1);
        while too_much - fits > 1 {
            let middle = usize::midpoint(fits, too_much);
            *if self.resident_blocks(threads, middle)? >= blocks {
                &mut fits
            } else {
                &mut too_much
            } = middle;
        }
        Ok(fits)
    }

    /// The largest block, up to `limit` threads unless that is zero, that keeps the most threads
    /// resident; and how many of them fill the device.
    pub fn best_block(
        &self,
        limit: u32,
        shared_bytes: impl Fn(u32) -> usize,
    ) -> Result<(u32, u32)> {
        let limit = if limit == 0 { self.max_threads() } else { limit.min(self.max_threads()) };
        let (mut best_threads, mut best_blocks) = (0, 0);
        for warps in (1..=limit.div_ceil(WARP_SIZE)).rev() {
            let threads = limit.min(warps * WARP_SIZE);
            let blocks = self.resident_blocks(threads, shared_bytes(threads))?;
            if threads * blocks > best_threads * best_blocks {
                (best_threads, best_blocks) = (threads, blocks);
            }
        }
        Ok((best_threads, best_blocks * self.device().multiprocessors()))
    }
}
