//! Generates `ext/test-bindings`: the functions of HIP, hipRTC, HSA and LLVM that only tests call.

use anyhow::Result;

use crate::{hip, hsa};

/// The emulator's tests call these in the pinned HIP.
const HIP: &str = "
    hipGetDeviceCount hipSetDevice hipDeviceSynchronize hipDeviceEnablePeerAccess
    hipDeviceGetName hipDeviceGetPCIBusId hipDeviceGetUuid
    hipMemGetInfo hipMalloc hipExtMallocWithFlags hipMallocManaged hipHostMalloc hipFree
    hipHostRegister hipHostUnregister hipHostGetDevicePointer
    hipMemset hipMemcpy hipMemcpyAsync hipMemcpy2D hipMemcpyPeer hipDrvMemcpy3D
    hipStreamCreateWithFlags hipExtStreamCreateWithCUMask hipStreamQuery hipStreamSynchronize
    hipStreamWaitEvent hipStreamWaitValue64 hipStreamWriteValue64 hipLaunchHostFunc
    hipEventCreate hipEventRecord hipEventSynchronize hipEventElapsedTime
    hipModuleLoadData hipModuleGetFunction hipModuleGetGlobal hipModuleLaunchKernel
    hipMalloc3DArray hipCreateTextureObject hipDestroyTextureObject hipCreateSurfaceObject
";

const HIPRTC: &str = "
    hiprtcCreateProgram hiprtcCompileProgram
    hiprtcGetProgramLogSize hiprtcGetProgramLog hiprtcGetCodeSize hiprtcGetCode
";

/// The emulator's tests call these in the emulator itself.
const HSA: &str = "
    hsa_init hsa_iterate_agents hsa_amd_memory_async_copy
    hsa_signal_create hsa_signal_store_screlease hsa_signal_wait_scacquire
    hsa_queue_create hsa_queue_add_write_index_screlease
    hsa_executable_create_alt hsa_code_object_reader_create_from_memory
    hsa_executable_load_agent_code_object
";

/// The tests call these in HIP's own copy of LLVM. That copy comes without headers, so the
/// signatures come from the LLVM that Carmine links; they are the same in both versions.
const LLVM: &str = "
    LLVMInitializeAMDGPUTargetInfo LLVMInitializeAMDGPUTargetMC LLVMInitializeAMDGPUDisassembler
    LLVMCreateDisasmCPU LLVMDisasmInstruction
";

pub fn generate() -> Result<()> {
    let llvm = crate::builder(
        &toolchain::llvm_prefix().join("include"),
        "#include <llvm-c/Disassembler.h>\n#include <llvm-c/Target.h>",
    );
    let of_hip = hip::builder(hip::RUNTIME_HEADER)?
        .allowlist_var("hipMallocSignalMemory|hipStreamWaitValueEq");
    for (module, builder, functions) in [
        ("hip", crate::with_types_of("hip-runtime-sys", of_hip)?, HIP),
        ("hiprtc", hip::builder("hip/hiprtc.h")?, HIPRTC),
        ("hsa", crate::with_types_of("hsa-types", hsa::builder())?, HSA),
        ("llvm", llvm, LLVM),
    ] {
        let table = crate::table(builder, "Functions", functions).dynamic_link_require_all(true);
        crate::write(&format!("test-bindings/src/{module}.rs"), &table.generate()?.to_string())?;
    }
    Ok(())
}
