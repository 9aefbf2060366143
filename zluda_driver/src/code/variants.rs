//! Chooses the [`Variant`] of a kernel that a launch needs, and compiles and loads it on first use.

use abi::{Variant, slabs, symbols};
use cuda_types::CU_LIMIT_STACK_SIZE;
use once_cell::sync::OnceCell;

use super::{Function, constants};
use crate::{base::Result, hip};

/// The values that depend on the launch, among those that the driver writes into a code object before
/// loading it. Launches that differ in these share one compiled variant, but each loads its own copy.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LaunchImports {
    /// Whether the code gets the address of the grid barrier, which a cooperative launch needs.
    pub grid_barrier: bool,
    /// For a slice of a grid, its first block along x. Otherwise zero.
    pub first_block: u32,
    /// For a slice of a grid, the width of the whole grid in blocks. Otherwise zero.
    pub grid_width: u32,
    /// `CU_LIMIT_STACK_SIZE`, for a kernel whose stack grows. The ordinary code has `None` here, and the limit
    /// that held when it was loaded.
    pub stack_limit: Option<usize>,
    /// The dynamic shared memory of a launch that needs [`slabs`]. Its code is compiled apart.
    pub slab_bytes: Option<u32>,
    /// The address of the buffer for launches from the device, or zero.
    pub launch_buffer: u64,
}

/// The code that a function has loaded so far.
#[derive(Default)]
pub struct LoadedVariants {
    /// The code for ordinary launches, which find it without a search. The first index says whether it
    /// is for the largest block-size class, and the second whether it is guarded.
    ordinary: [[OnceCell<hip::Code>; 2]; 2],
    /// The code for all other launches.
    others: boxcar::Vec<(Variant, LaunchImports, hip::Code)>,
}

impl Function {
    /// The variant for an ordinary launch with blocks of `threads`.
    ///
    /// The code for the largest blocks runs smaller ones too. If a query has compiled that already, it is worth a
    /// second wait only if it had too few registers.
    pub fn variant(&self, threads: u32) -> Variant {
        let mut max_threads = self.entry().kernel.block.class(threads);
        let loaded = |class| self.ordinary(class).iter().find_map(OnceCell::get);
        if loaded(max_threads).is_none() && loaded(self.max_threads()).is_some_and(|it| !it.spills)
        {
            max_threads = self.max_threads();
        }
        let plain = Variant::plain(max_threads);
        let guarded = self.instance.runtime.may_have_failed() && !self.guards_itself(plain);
        Variant { guarded, ..plain }
    }

    /// Whether an unguarded variant is loaded and can fail. The compiler guards such code in any case.
    fn guards_itself(&self, plain: Variant) -> bool {
        let [unguarded, _] = self.ordinary(plain.max_threads);
        let others =
            self.variants.others.iter().filter(|(_, it)| it.0 == plain).map(|(_, it)| &it.2);
        unguarded.get().into_iter().chain(others).any(|code| code.can_fail)
    }

    /// The code for an ordinary launch with blocks of `threads`.
    pub fn code(&self, threads: u32) -> Result<&hip::Code> {
        self.code_for(self.variant(threads), LaunchImports::default())
    }

    /// The code by which to check a launch with this much dynamic shared memory. If that alone outgrows LDS, the
    /// ordinary code would never run, and so is not compiled unless the launch seems to have too much.
    pub fn code_with_shared(&self, threads: u32, shared_bytes: u32) -> Result<&hip::Code> {
        let outgrows_lds = shared_bytes > self.device().shared_bytes();
        if outgrows_lds
            && self.any_ordinary().is_none()
            && shared_bytes <= self.max_dynamic_shared_bytes(0)
        {
            let imports =
                LaunchImports { slab_bytes: Some(shared_bytes), ..LaunchImports::default() };
            let code = self.code_for(self.variant(threads), imports)?;
            if shared_bytes <= self.max_dynamic_shared_bytes(code.shared_variable_bytes) {
                return Ok(code);
            }
        }
        self.code(threads)
    }

    /// The code that answers a query. If none is loaded, it is that which a launch is most likely to use too.
    ///
    /// A small kernel's code for the largest blocks serves every launch. A large kernel's would spill, and NVIDIA's
    /// GPUs run such a kernel only in small blocks.
    pub fn code_for_query(&self) -> Result<&hip::Code> {
        let threads = if self.instance.program.has_large_kernels { 1 } else { self.max_threads() };
        self.any_ordinary().map_or_else(|| self.code(threads), Ok)
    }

    pub fn code_for(&self, variant: Variant, imports: LaunchImports) -> Result<&hip::Code> {
        if !variant.piece && !variant.far && imports == LaunchImports::default() {
            let code = &self.ordinary(variant.max_threads)[usize::from(variant.guarded)];
            return code.get_or_try_init(|| self.load(variant, imports));
        }
        let others = &self.variants.others;
        let index = match others.iter().find(|(_, it)| (it.0, it.1) == (variant, imports)) {
            Some((index, _)) => index,
            None => others.push((variant, imports, self.load(variant, imports)?)),
        };
        Ok(&others[index].2)
    }

    pub fn is_loaded(&self) -> bool {
        self.any_ordinary().is_some() || !self.variants.others.is_empty()
    }

    /// Some code for ordinary launches that is loaded, of the largest class that has any.
    fn any_ordinary(&self) -> Option<&hip::Code> {
        self.variants.ordinary.iter().rev().flatten().find_map(OnceCell::get)
    }

    /// Loads the code for every block-size class.
    pub fn load_all(&self) -> Result {
        self.code(self.max_threads()).and_then(|_| self.code(1)).map(drop)
    }

    /// The unguarded and the guarded code for a block-size class.
    fn ordinary(&self, max_threads: u32) -> &[OnceCell<hip::Code>; 2] {
        &self.variants.ordinary[usize::from(max_threads == self.max_threads())]
    }

    fn load(&self, variant: Variant, imports: LaunchImports) -> Result<hip::Code> {
        let (entry, gpu) = (self.entry(), &self.device().gpu);
        let (mut target, mut numbers) = (gpu.architecture.clone(), Vec::new());
        if let Some(bytes) = imports.slab_bytes {
            target = format!("{target}:{}", slabs::FEATURE);
            let slabs = self.instance.runtime.slabs(self.device())?;
            numbers = vec![(symbols::SLABS, slabs), (symbols::DYNAMIC_SHARED_BYTES, bytes.into())];
        }
        if imports.launch_buffer != 0 {
            let record_bytes = self.instance.program.launch_record_bytes() as u64;
            numbers.extend([
                (symbols::LAUNCHES, imports.launch_buffer),
                (symbols::LAUNCH_RECORD_BYTES, record_bytes),
            ]);
        }
        let mut object = self.instance.program.compile(entry, &target, variant)?;
        for import in &object.imports {
            let value = self.instance.resolve(import.address, imports)?.to_le_bytes();
            object.image[import.offset as usize..][..value.len()].copy_from_slice(&value);
        }
        let current = self.instance.context.limit(CU_LIMIT_STACK_SIZE)?;
        let limit = imports.stack_limit.unwrap_or(current);
        let stack = constants::fill(&mut object.image, &entry.kernel.name, gpu, limit, &numbers)?;
        gpu.outside_capture(|| hip::Code::load(object, &entry.name, stack))
    }
}
