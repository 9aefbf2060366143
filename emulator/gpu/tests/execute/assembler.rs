//! Assembles source with LLVM. LLVM's C interface has no assembler, so the source is
//! compiled as the inline assembly of an otherwise empty module.

use std::{ffi::CString, ptr, slice, sync::Once};

use llvm_link::{core::*, target::*, target_machine::*};
use object::{Object, ObjectSection};

/// The `.text` section that `source` assembles to.
pub fn assemble(gpu: &str, source: &str) -> Vec<u8> {
    static REGISTER: Once = Once::new();
    // SAFETY: these only fill in LLVM's registry of targets, and `Once` serialises them.
    REGISTER.call_once(|| unsafe {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser();
    });
    let triple = c"amdgcn-amd-amdhsa".as_ptr();
    let features = if gpu == "gfx1100" { c"+real-true16" } else { c"" };
    let gpu = CString::new(gpu).unwrap();
    // SAFETY: every object is made here, used by this thread alone, and disposed of last.
    let elf = unsafe {
        let context = LLVMContextCreate();
        let module = LLVMModuleCreateWithNameInContext(c"test".as_ptr(), context);
        LLVMSetTarget(module, triple);
        LLVMSetModuleInlineAsm2(module, source.as_ptr().cast(), source.len());
        let machine = LLVMCreateTargetMachine(
            LLVMGetTargetFromName(c"amdgcn".as_ptr()),
            triple,
            gpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        );
        let (mut error, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        let failed =
            LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &mut error, &mut buffer);
        assert_eq!(failed, 0, "{source}");
        let start = LLVMGetBufferStart(buffer).cast::<u8>();
        let elf = slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        LLVMDisposeTargetMachine(machine);
        LLVMContextDispose(context);
        elf
    };
    let file = object::File::parse(&*elf).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}
