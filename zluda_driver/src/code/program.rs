//! A loaded image, which belongs to no context: its PTX, and the compiler's summary of its kernels
//! and variables.

use std::{
    ffi::CString,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use abi::{CodeObject, Variable, VariableKind, Variant, launches::Record};
use cuda_types::*;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{function_attributes::Preferences, progress, variables::Variables};
use crate::{
    base::Result,
    device::{Context, Device, Driver},
};

/// A program that needs the code of this many kernels of a module before it launches any is likely to ask for
/// them all, as Blender does. So the compiler then starts on the others.
const PREPARED_IN_A_ROW: usize = 3;

/// A program is unlikely to ask for all the kernels of a module that has more than this.
const MOST_KERNELS_TO_PREPARE: usize = 128;

/// A kernel with this much PTX takes about a second to compile, and is likely to spill in the largest blocks.
const LARGE_KERNEL_BYTES: usize = 128 << 10;

pub struct Program {
    source: compile_service::Module,
    /// The PTX's target: 86 for `.target sm_86`.
    pub architecture: u32,
    pub kernels: Vec<Entry>,
    pub variables: Vec<Variable>,
    /// Whether its kernels are large on average.
    pub has_large_kernels: bool,
    kernel_indices: FxHashMap<String, usize>,
    managed: OnceCell<Variables>,
    has_launched: AtomicBool,
    /// The first few kernels whose code was asked for.
    prepared: Mutex<Vec<String>>,
}

/// One kernel of a program, with the attributes that have been set for it on each device.
pub struct Entry {
    pub kernel: abi::Kernel,
    pub name: CString,
    preferences: Box<[Preferences]>,
}

impl Program {
    pub fn new(image: &fatbin::Image) -> Result<Arc<Self>> {
        let driver = Driver::get()?;
        let ptx = image.select(driver.settings.compute_capability)?;
        let size = ptx.size();
        let source = compile_service::Module::new(ptx.into_owned());
        let abi::ModuleSummary { architecture, kernels, variables } =
            progress::announce("reading a module", || driver.compiler.summarise(&source))?;
        let has_large_kernels = size > LARGE_KERNEL_BYTES * kernels.len();
        let kernel_indices = kernels.iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
        let kernels = kernels.into_iter().map(|kernel| Entry {
            name: CString::new(&*kernel.name).expect("PTX ends at its first zero byte"),
            kernel,
            preferences: driver.devices.iter().map(|_| Preferences::default()).collect(),
        });
        let (kernels, managed) = (kernels.collect(), OnceCell::new());
        let (has_launched, prepared) = Default::default();
        Ok(Arc::new(Self {
            source,
            architecture,
            kernels,
            variables,
            has_large_kernels,
            kernel_indices,
            managed,
            has_launched,
            prepared,
        }))
    }

    pub fn check_symbols(&self) -> Result {
        Ok(Driver::get()?.compiler.check_symbols(&self.source)?)
    }

    /// The size of a record for a launch from the device, which has room for any kernel's arguments.
    pub fn launch_record_bytes(&self) -> usize {
        let arguments = self.kernels.iter().map(Entry::argument_bytes).fold(1, usize::max);
        (size_of::<Record>() + arguments).next_multiple_of(align_of::<Record>())
    }

    pub fn kernel_index(&self, name: &str) -> Result<usize> {
        Ok(*self.kernel_indices.get(name).ok_or(CUDA_ERROR_NOT_FOUND)?)
    }

    pub fn variable_index(&self, name: &str) -> Result<usize> {
        let index =
            self.variables.iter().position(|variable| variable.name.as_deref() == Some(name));
        Ok(index.ok_or(CUDA_ERROR_NOT_FOUND)?)
    }

    pub fn constant_bytes(&self) -> u64 {
        let constants = self.variables.iter().filter(|v| v.kind == VariableKind::Constant);
        constants.map(|variable| variable.size).sum()
    }

    /// The managed variables. All contexts share one copy of them.
    pub fn managed(&self) -> Result<&Variables> {
        self.managed.get_or_try_init(|| Variables::managed(&self.variables))
    }

    /// The address and size of a managed variable.
    pub fn managed_variable(&self, name: &str) -> Result<(u64, usize)> {
        let index = self.variable_index(name)?;
        let address = self.managed()?.address(index).ok_or(CUDA_ERROR_NOT_FOUND)?;
        Ok((address, self.variables[index].size as usize))
    }

    pub fn compile(&self, entry: &Entry, gpu: &str, variant: Variant) -> Result<CodeObject> {
        let name = &entry.kernel.name;
        let (compiler, what) = (&Driver::get()?.compiler, format!("compiling kernel {name}"));
        if self.starts_to_prepare_all(name) {
            let others = self.kernels.iter().map(|it| &it.kernel).filter(|it| it.name != *name);
            let like_this = |it: &abi::Kernel| Variant {
                guarded: variant.guarded,
                ..Variant::plain(it.block.class(variant.max_threads))
            };
            compiler.expect_all(&self.source, gpu, others.map(|it| (&*it.name, like_this(it))));
        }
        Ok(progress::announce(&what, || compiler.compile(&self.source, name, gpu, variant))?)
    }

    fn starts_to_prepare_all(&self, name: &str) -> bool {
        let mut prepared = self.prepared.lock();
        let is_new = prepared.len() < PREPARED_IN_A_ROW && !prepared.iter().any(|it| it == name);
        prepared.extend(is_new.then(|| name.to_owned()));
        is_new
            && prepared.len() == PREPARED_IN_A_ROW
            && !self.has_launched.load(Relaxed)
            && self.kernels.len() <= MOST_KERNELS_TO_PREPARE
    }

    pub fn note_launch(&self) {
        // Reading first keeps threads that launch at once from contending for the cache line.
        if !self.has_launched.load(Relaxed) {
            self.has_launched.store(true, Relaxed);
        }
    }

    /// Finds a kernel's index by name. The program is likely to launch it soon, so the compiler may
    /// start on it ahead of time.
    pub fn look_up(&self, name: &str, context: Option<&Context>) -> Result<usize> {
        let (driver, index) = (Driver::get()?, self.kernel_index(name)?);
        let guarded = context.is_some_and(|context| context.runtime().may_have_failed());
        let variant =
            Variant { guarded, ..Variant::plain(self.kernels[index].kernel.block.class(1)) };
        let device = context.map_or(&driver.devices[0], |context| context.device);
        driver.compiler.expect(&self.source, name, &device.gpu.architecture, variant);
        Ok(index)
    }
}

impl Entry {
    pub fn preferences(&self, device: &Device) -> &Preferences {
        &self.preferences[device.ordinal as usize]
    }

    pub fn argument_bytes(&self) -> usize {
        self.kernel.parameters.last().map_or(0, |last| (last.offset + last.size) as usize)
    }

    /// The offset and size of a parameter.
    pub fn parameter(&self, index: usize) -> Result<(usize, usize)> {
        let parameter = self.kernel.parameters.get(index).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        Ok((parameter.offset as usize, parameter.size as usize))
    }
}
