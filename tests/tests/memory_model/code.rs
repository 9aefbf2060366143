//! Compiles kernels with Carmine and with hipRTC, and disassembles both results with AMD's own copy
//! of LLVM, so that the tests can compare their instructions.

use std::{
    collections::HashMap,
    ffi::{CStr, CString},
    fs,
    process::Command,
    ptr,
    sync::LazyLock,
};

use carmine_tests::{
    dist, execute,
    hiprtc::{self, open_from_hip},
};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use test_bindings::llvm::Functions;

/// The instructions of each function, by its name.
pub type Code = HashMap<String, Vec<String>>;

static LLVM: LazyLock<Functions> = LazyLock::new(|| {
    // SAFETY: the table has the signatures of LLVM's C interface. The calls only fill in LLVM's
    // registry of targets, before hipRTC can use it.
    unsafe {
        let llvm = Functions::from_library(open_from_hip("libLLVM.so.19.1")).unwrap();
        llvm.LLVMInitializeAMDGPUTargetInfo();
        llvm.LLVMInitializeAMDGPUTargetMC();
        llvm.LLVMInitializeAMDGPUDisassembler();
        llvm
    }
});

pub fn of_ptx(kernels: &str, gpu: &str) -> Code {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["kernels.ptx", "kernels.o"].map(|name| folder.path().join(name));
    fs::write(&input, format!(".version 8.7\n.target sm_90\n.address_size 64\n{kernels}")).unwrap();
    let mut carmine = Command::new(dist().join("carmine"));
    execute(carmine.arg("compile").arg(input).args(["--arch", gpu, "-o"]).arg(&output)).success();
    functions(&fs::read(output).unwrap(), gpu)
}

pub fn of_hip(kernels: &str, gpu: &str) -> Code {
    LazyLock::force(&LLVM);
    functions(&hiprtc::compile(kernels, gpu), gpu)
}

fn functions(image: &[u8], gpu: &str) -> Code {
    let file = object::File::parse(image).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let (triple, gpu) = (c"amdgcn-amd-amdhsa", CString::new(gpu).unwrap());
    // SAFETY: the strings end in NUL, and the callbacks are optional.
    let context = unsafe {
        LLVM.LLVMCreateDisasmCPU(triple.as_ptr(), gpu.as_ptr(), ptr::null_mut(), 0, None, None)
    };
    let instruction = |code: &mut &[u8]| {
        let mut line = [0u8; 256];
        let (bytes, size) = (code.as_ptr().cast_mut(), code.len() as u64);
        // SAFETY: the context is never freed, both buffers are as long as we say, and LLVM only
        // reads the code.
        let length = unsafe {
            LLVM.LLVMDisasmInstruction(
                context,
                bytes,
                size,
                0,
                line.as_mut_ptr().cast(),
                line.len(),
            )
        };
        assert!(length != 0, "{gpu:?} has no instruction {:02x?}", &code[..4]);
        *code = &code[length..];
        CStr::from_bytes_until_nul(&line).unwrap().to_str().unwrap().trim().to_owned()
    };
    let function = |symbol: object::Symbol| {
        let mut code = text.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
        let lines = std::iter::from_fn(|| (!code.is_empty()).then(|| instruction(&mut code)));
        (symbol.name().unwrap().to_owned(), lines.collect())
    };
    file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).map(function).collect()
}
