//! The symbols of loaded code objects, which are variables and kernels. This file answers queries
//! about them, and finds the kernel that a dispatch packet names.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use emulated_gpu::{Fault, Gpu, Kernel, Memory};
use hsa_types::*;

use super::image::Object;
use crate::{
    boundary::{INVALID_ARGUMENT, InfoOut, Result, status},
    memory::Allocation,
    registry::Registry,
    report,
};

static SYMBOLS: Registry<Symbol> = Registry::new(HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL);

/// The kernels, by the address of their descriptors.
static KERNELS: Registry<Symbol> = Registry::new(INVALID_ARGUMENT);

/// Indices of 32-bit words in a kernel descriptor, as LLVM's "User Guide for AMDGPU Backend"
/// defines it.
const GROUP_SEGMENT_SIZE: usize = 0;
const PRIVATE_SEGMENT_SIZE: usize = 1;
const KERNARG_SIZE: usize = 2;
const CODE_PROPERTIES: usize = 14;
const USES_DYNAMIC_STACK: u32 = 1 << 11;

pub(crate) fn kernel_at(descriptor: u64) -> Option<Arc<Symbol>> {
    KERNELS.get(descriptor).ok()
}

pub(crate) struct Symbol {
    object: Object,
    decoded: OnceLock<Result<Kernel, Fault>>,
}

impl Symbol {
    pub(super) fn new(object: Object) -> Self {
        Self { object, decoded: OnceLock::new() }
    }

    pub(super) fn name(&self) -> &str {
        &self.object.name
    }

    pub(super) fn address(&self) -> usize {
        self.object.address
    }

    fn kernel_name(&self) -> Option<&str> {
        self.name().strip_suffix(".kd")
    }

    pub(super) fn register(self) -> Registered {
        let registered = Registered(Arc::new(self));
        SYMBOLS.insert(registered.handle().handle, registered.0.clone());
        if registered.kernel_name().is_some() {
            KERNELS.insert(registered.address() as u64, registered.0.clone());
        }
        registered
    }

    /// The kernel, which its first dispatch decodes.
    pub(crate) fn decoded(
        &self,
        gpu: &'static Gpu,
        memory: &dyn Memory,
    ) -> Result<&Kernel, &Fault> {
        let name = self.kernel_name().unwrap_or_default();
        let decode = || {
            let kernel = Kernel::new(gpu, name, self.address() as u64, memory)?;
            Ok(self.object.clang.into_iter().fold(kernel, Kernel::compiled_by_llvm))
        };
        self.decoded.get_or_init(decode).as_ref()
    }

    fn descriptor(&self) -> Result<[u32; 16]> {
        let image = Allocation::containing(self.address()).filter(|_| self.kernel_name().is_some());
        let bytes = image.as_ref().and_then(|image| image.bytes(self.address(), 64));
        // SAFETY: the 64 bytes are inside the image, which we hold.
        Ok(unsafe { bytes.ok_or(INVALID_ARGUMENT)?.cast::<[u32; 16]>().read_unaligned() })
    }
}

/// A symbol that can be found by its handle, and dispatched if it is a kernel.
pub(super) struct Registered(Arc<Symbol>);

impl Registered {
    pub(super) fn handle(&self) -> hsa_executable_symbol_t {
        hsa_executable_symbol_t { handle: Arc::as_ptr(&self.0) as u64 }
    }
}

impl Deref for Registered {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.0
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        _ = SYMBOLS.remove(self.handle().handle);
        _ = KERNELS.remove(self.address() as u64);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_symbol_get_info(
    symbol: hsa_executable_symbol_t,
    attribute: hsa_executable_symbol_info_t,
    value: InfoOut,
) -> hsa_status_t {
    status(|| {
        let symbol = SYMBOLS.get(symbol.handle)?;
        let Object { name, address, size, is_read_only, .. } = &symbol.object;
        let word = |index: usize| symbol.descriptor().map(|words| words[index]);
        match attribute {
            HSA_EXECUTABLE_SYMBOL_INFO_TYPE => value.set(match symbol.kernel_name() {
                Some(_) => HSA_SYMBOL_KIND_KERNEL,
                None => HSA_SYMBOL_KIND_VARIABLE,
            }),
            HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH => value.set(name.len() as u32),
            HSA_EXECUTABLE_SYMBOL_INFO_NAME => value.set_text(name, name.len()),
            HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS
            | HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT => value.set(*address),
            HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST => {
                value.set(*is_read_only && symbol.kernel_name().is_none())
            }
            HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE => value.set(*size as u32),
            HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE => {
                value.set(word(GROUP_SEGMENT_SIZE)?)
            }
            HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE => {
                value.set(word(PRIVATE_SEGMENT_SIZE)?)
            }
            HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE => {
                value.set(word(KERNARG_SIZE)?)
            }
            HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK => {
                value.set(word(CODE_PROPERTIES)? & USES_DYNAMIC_STACK != 0)
            }
            _ => Err(report::unsupported(format_args!("symbol attribute {attribute:#x}"))),
        }
    })
}
