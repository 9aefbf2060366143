//! A wrapper around LLVM's AMDGPU disassembler. The emulator decodes the text that LLVM prints, so
//! it needs no instruction encodings of its own for each generation.

use std::{
    ffi::{CStr, CString},
    ptr,
    sync::Once,
};

use llvm_link::{
    LLVMInitializeAMDGPUDisassembler,
    disassembler::{
        LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
    },
    target::{LLVMInitializeAMDGPUTargetInfo, LLVMInitializeAMDGPUTargetMC},
};

use crate::{Gpu, gpu::Generation};

#[derive(Debug)]
pub(crate) struct Disassembler(LLVMDisasmContextRef);

// SAFETY: the context owns all of its state and is tied to no thread.
unsafe impl Send for Disassembler {}

impl Disassembler {
    /// The length of the longest instruction, in bytes.
    pub(crate) const LONGEST: usize = 20;

    pub(crate) fn new(gpu: &Gpu) -> Disassembler {
        static REGISTER: Once = Once::new();
        // SAFETY: these only fill in LLVM's registry of targets, and `Once` serialises them.
        REGISTER.call_once(|| unsafe {
            LLVMInitializeAMDGPUTargetInfo();
            LLVMInitializeAMDGPUTargetMC();
            LLVMInitializeAMDGPUDisassembler();
        });
        let name = CString::new(gpu.name()).expect("a GPU's name has no NUL");
        // Without `real-true16`, the choice of a register's upper half is not printed.
        let features = if gpu.generation >= Generation::Rdna3 { c"+real-true16" } else { c"" };
        let (triple, features) = (c"amdgcn-amd-amdhsa".as_ptr(), features.as_ptr());
        // SAFETY: the strings end in NUL, and the callbacks are optional.
        let context = unsafe {
            let information = ptr::null_mut();
            LLVMCreateDisasmCPUFeatures(triple, name.as_ptr(), features, information, 0, None, None)
        };
        assert!(!context.is_null(), "LLVM has no disassembler for {}", gpu.name());
        Disassembler(context)
    }

    /// The text and the length of the instruction that `code` starts with.
    pub(crate) fn instruction(&mut self, code: &mut [u8]) -> Option<(String, usize)> {
        let mut text = [0u8; 512];
        // SAFETY: the context is live, and both buffers are as long as we say.
        let length = unsafe {
            let (bytes, output) = (code.as_mut_ptr(), text.as_mut_ptr().cast());
            LLVMDisasmInstruction(self.0, bytes, code.len() as u64, 0, output, text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        (length != 0).then(|| (text.trim().to_owned(), length))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context is live, and nothing uses it after this.
        unsafe { LLVMDisasmDispose(self.0) }
    }
}
