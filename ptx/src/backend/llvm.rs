//! A safe wrapper for the part of LLVM's C interface that parses, optimises and generates code. It
//! also collects the errors that LLVM reports, and classifies them.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char, c_void},
    ptr::{null, null_mut},
    sync::{LockResult, Once, RwLock, RwLockReadGuard},
};

use llvm_link::{
    LLVMDiagnosticSeverity, analysis::*, core::*, error::*, ir_reader::*, prelude::*, support,
    target::*, target_machine::*, transforms::pass_builder::*,
};

use super::{Error, errata, long_blocks, scalar_loads};
use crate::Target;

const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";

/// Guards LLVM's options, which are globals that lld resets when it starts. Compilations share this
/// lock. A link holds it exclusively, also because lld's own state is global.
pub static GLOBALS: RwLock<()> = RwLock::new(());

#[derive(Clone, Copy)]
pub enum Output {
    Assembly,
    Object,
}

pub struct Generated {
    pub bytes: Vec<u8>,
    /// The size of each stack frame, apart from those of kernels.
    pub frames: Vec<u64>,
}

/// What LLVM has reported.
#[derive(Default)]
struct Diagnostics {
    errors: Vec<String>,
    frames: Vec<u64>,
}

/// A module in a context of its own, and the GPU that it is for.
pub struct Compilation {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    /// Boxed, because the context holds its address.
    diagnostics: Box<RefCell<Diagnostics>>,
    _globals: LockResult<RwLockReadGuard<'static, ()>>,
}

impl Compilation {
    pub fn parse(text: &str, target: &Target) -> Result<Self, Error> {
        let globals = GLOBALS.read();
        let machine = target_machine(target);
        // SAFETY: Every handle is fresh, and `Drop` frees each once. `diagnostics` outlives the context.
        // The parser borrows the buffer, which has its own copy of the text.
        unsafe {
            let mut this = Self {
                context: LLVMContextCreate(),
                module: null_mut(),
                machine,
                diagnostics: Box::default(),
                _globals: globals,
            };
            let diagnostics = (&raw const *this.diagnostics).cast_mut().cast();
            LLVMContextSetDiagnosticHandler(this.context, Some(collect), diagnostics);

            let layout = LLVMCreateTargetDataLayout(machine);
            let head = format!(
                "target datalayout = \"{}\"\ntarget triple = {TRIPLE:?}\n",
                take_message(LLVMCopyStringRepOfTargetData(layout)),
            );
            LLVMDisposeTargetData(layout);
            let text = head + text;
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr().cast(),
                text.len(),
                c"".as_ptr(),
            );
            let mut message = null_mut();
            let failed =
                LLVMParseIRInContext2(this.context, buffer, &mut this.module, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 {
                return Err(Error::Internal(take_message(message)));
            }

            let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
            let failed = LLVMVerifyModule(this.module, action, &mut message);
            let message = take_message(message);
            if failed != 0 { Err(Error::Internal(message)) } else { Ok(this) }
        }
    }

    pub fn optimise(&self, target: &Target) -> Result<(), Error> {
        let passes =
            CString::new(format!("default<O3>,{}", errata::LAST_PASSES)).unwrap_or_default();
        // SAFETY: The handles are live, and the error's message is freed after it is copied.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
            let error = LLVMRunPasses(self.module, passes.as_ptr(), self.machine, options);
            LLVMDisposePassBuilderOptions(options);
            if !error.is_null() {
                let message = LLVMGetErrorMessage(error);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                LLVMDisposeErrorMessage(message);
                return Err(Error::Internal(text));
            }
            errata::work_around(self.module, target);
            scalar_loads::restrict(self.module);
            long_blocks::divide(self.module);
        }
        self.reported().map(drop)
    }

    pub fn preserve_registers(&self) {
        // SAFETY: The module is live.
        unsafe { errata::preserve_registers(self.module) }
    }

    pub fn text(&self) -> String {
        // SAFETY: The module is live, and the message is ours to free.
        unsafe { take_message(LLVMPrintModuleToString(self.module)) }
    }

    pub fn generate(self, output: Output) -> Result<Generated, Error> {
        let kind = match output {
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (null_mut(), null_mut());
        // SAFETY: The handles are live, and the buffer is freed after it is copied.
        let bytes = unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.machine,
                self.module,
                kind,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::Internal(take_message(message)));
            }
            let start = LLVMGetBufferStart(buffer).cast::<u8>();
            let bytes = std::slice::from_raw_parts(start, LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        };
        self.reported().map(|frames| Generated { bytes, frames })
    }

    /// The sizes of frames that LLVM has reported, unless it has reported an error.
    fn reported(&self) -> Result<Vec<u64>, Error> {
        match self.diagnostics.take() {
            Diagnostics { errors, frames } if errors.is_empty() => Ok(frames),
            Diagnostics { errors, .. } => Err(Error::Refused(errors.join("\n"))),
        }
    }
}

impl Drop for Compilation {
    fn drop(&mut self) {
        // SAFETY: Nothing else holds these handles. The context frees its module.
        unsafe {
            LLVMContextDispose(self.context);
            LLVMDisposeTargetMachine(self.machine);
        }
    }
}

/// LLVM's command-line options, which hold for the whole process.
pub fn options() -> impl Iterator<Item = &'static CStr> {
    // With its usual estimate of the registers in use, the scheduler makes large kernels spill.
    errata::OPTIONS.into_iter().chain([c"-amdgpu-use-amdgpu-trackers"])
}

fn target_machine(target: &Target) -> LLVMTargetMachineRef {
    static INITIALISE: Once = Once::new();
    // SAFETY: These only register the target and callbacks, and set options. `Once` keeps other threads
    // out meanwhile.
    INITIALISE.call_once(|| unsafe {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser();
        llvm_link::carmine_mend_folding();
        llvm_link::carmine_mend_vcc_waits();
        llvm_link::carmine_check_scalar_spills(errata::NO_ROOM_FOR_SCALARS.as_ptr());
        let words: Vec<_> = [c"carmine"].into_iter().chain(options()).map(CStr::as_ptr).collect();
        support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), null());
    });
    let lanes = if target.is_wave64 { "+wavefrontsize64" } else { "+wavefrontsize32" };
    let features = target.features.iter().map(String::as_str).chain([lanes, errata::TRUE16]);
    let features = features.collect::<Vec<_>>().join(",");
    let [name, features] =
        [target.name, &features].map(|text| CString::new(text).unwrap_or_default());
    // SAFETY: The target was registered above, and LLVM copies the strings.
    unsafe {
        LLVMCreateTargetMachine(
            LLVMGetTargetFromName(c"amdgcn".as_ptr()),
            TRIPLE.as_ptr(),
            name.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        )
    }
}

/// A resource of the GPU that a kernel can need too much of.
///
/// Registers are not among these, because LLVM spills what does not fit to the stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resource {
    /// The static shared memory of a block.
    SharedMemory,
    /// The stack of a thread, which holds its local variables and spilled registers.
    Stack,
}

impl Resource {
    /// Classifies one of LLVM's errors. The C interface gives only the text of a diagnostic, which
    /// reads "RESOURCE (SIZE) exceeds limit (SIZE) in function 'NAME'".
    pub(super) fn exceeded_in(message: &str) -> Option<Self> {
        let (need, _) = message.split_once(") exceeds limit (")?;
        match need.rsplit_once(" (")?.0 {
            // LLVM uses OpenCL's term. CUDA's local memory is the stack.
            "local memory" => Some(Self::SharedMemory),
            "stack frame size" => Some(Self::Stack),
            _ => None,
        }
    }
}

/// The diagnostic handler. Without one, LLVM ends the process at the first error.
extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, all: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `Compilation::parse` gave it.
    unsafe {
        let all = &mut *(*all.cast::<RefCell<Diagnostics>>()).borrow_mut();
        let text = || take_message(LLVMGetDiagInfoDescription(diagnostic));
        match LLVMGetDiagInfoSeverity(diagnostic) {
            LLVMDiagnosticSeverity::LLVMDSError => {
                all.errors.push(text().trim_start_matches("<unknown>:0:0: ").trim_end().into());
            }
            LLVMDiagnosticSeverity::LLVMDSWarning => all.frames.extend(frame_size(&text())),
            _ => {}
        }
    }
}

fn frame_size(warning: &str) -> Option<u64> {
    warning.split_once("stack frame size (")?.1.split_once(')')?.0.parse().ok()
}

/// # Safety
///
/// `message` must be one that LLVM made and that has not been freed.
pub unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: As the caller promises.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}
