//! The attributes that a program reads from a function or sets on it.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use cuda_types::*;

use super::Function;
use crate::{
    base::{Error, Result, valid},
    device::{Device, Driver, REGISTERS_PER_BLOCK, WARP_SIZE},
    hip,
};

const MAX_REGISTERS_PER_THREAD: u32 = 255;

/// The attributes that a program can set. Each is -1 until it is set.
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
    /// This compiles nothing, so it cannot count the kernel's static shared memory. A launch checks
    /// the total.
    pub fn set(&self, device: &Device, attribute: CUfunction_attribute, value: i32) -> Result {
        let (preference, allowed) = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                let most = device.max_shared_bytes().cast_signed();
                if value > most {
                    let message = format!(
                        "a kernel asks for {value} bytes of shared memory, and a block can have {most}"
                    );
                    return Err(Error::new(CUDA_ERROR_INVALID_VALUE, message));
                }
                (&self.max_dynamic_shared_bytes, 0..=most)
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
    /// The value that was set on the function, or else the one set on its library's kernel.
    fn preference(&self, field: impl Fn(&Preferences) -> &AtomicI32) -> i32 {
        match field(&self.preferences).load(Relaxed) {
            -1 => field(self.entry().preferences(self.device())).load(Relaxed),
            own => own,
        }
    }

    /// The dynamic shared memory that a launch may have beside so many bytes of variables.
    pub fn max_dynamic_shared_bytes(&self, variable_bytes: u32) -> u32 {
        let beside_static = |all: u32| all.saturating_sub(variable_bytes);
        match u32::try_from(self.preference(|all| &all.max_dynamic_shared_bytes)) {
            Ok(chosen) => chosen.min(beside_static(self.device().max_shared_bytes())),
            Err(_) => beside_static(self.device().shared_bytes()),
        }
    }

    /// Whether a block with this much dynamic shared memory outgrows LDS, and so needs a slab.
    pub fn needs_slab(&self, code: &hip::Code, shared_bytes: u32) -> bool {
        code.static_shared_bytes + shared_bytes > self.device().shared_bytes()
    }

    pub fn set_attribute(&self, attribute: CUfunction_attribute, value: i32) -> Result {
        self.preferences.set(self.device(), attribute, value)
    }

    pub fn attribute(&self, attribute: CUfunction_attribute) -> Result<i32> {
        let program = &self.instance.program;
        let code = || self.code_for_query();
        let unsigned = match attribute {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => self.max_threads(),
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => code()?.static_shared_bytes,
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => program.constant_bytes() as u32,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => code()?.local_bytes,
            // Programs divide NVIDIA's register file by this to find the largest block, so it is
            // capped to allow the block that really fits.
            CU_FUNC_ATTRIBUTE_NUM_REGS => {
                let threads = self.max_threads().next_multiple_of(4 * WARP_SIZE);
                let limit = (REGISTERS_PER_BLOCK / threads / 8 * 8).min(MAX_REGISTERS_PER_THREAD);
                code()?.registers.clamp(1, limit)
            }
            // CUB picks its tuning by this, and means the architecture, not the version of the ISA.
            CU_FUNC_ATTRIBUTE_PTX_VERSION => program.architecture,
            CU_FUNC_ATTRIBUTE_BINARY_VERSION => Driver::get()?.settings.compute_capability,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                self.max_dynamic_shared_bytes(code()?.shared_variable_bytes)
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
}
