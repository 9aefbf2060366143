//! Compiles and launches a benchmark kernel by either of two routes: through nvcc and Carmine, or
//! natively through hipRTC and HIP. Both routes use the same copy of HIP, in one process.

use std::{
    ffi::{CStr, CString},
    path::Path,
    process::Command,
    ptr,
    sync::LazyLock,
};

use carmine_tests::{Gpu, Module, execute, source, toolkit};
use cuda_types::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
use driver_client::{Driver, Function, call};
use hip_runtime_sys::*;
use libloading::os::unix::{Library, RTLD_LAZY};

/// A module that one of the two routes has compiled and loaded.
pub enum Route {
    Carmine(Module),
    Native(hipModule_t),
}

/// A kernel of a [`Route`]. Its methods make the bare call of the driver or of HIP, so that timing
/// them treats both routes alike.
pub enum Kernel<'a> {
    Carmine(Driver, Function<'a>),
    Native(&'static Hip, hipFunction_t),
}

/// The copy of HIP that the driver has loaded.
static HIP: LazyLock<Hip> = LazyLock::new(|| {
    Gpu::get();
    // SAFETY: nothing is loaded, so no initialiser runs.
    let find = |name| unsafe { Library::open(Some(name), libc::RTLD_NOLOAD | RTLD_LAZY) }.ok();
    let library = ["libamdhip64.so.7", "libamdhip64.so.6"].into_iter().find_map(find).unwrap();
    // SAFETY: the table has the signatures of both versions.
    unsafe { Hip::from_library(library) }.unwrap()
});

pub fn gpu_name() -> String {
    let mut properties = hipDeviceProp_tR0600::default();
    // SAFETY: HIP fills in the structure, with a terminated name.
    unsafe {
        assert_eq!(HIP.hipGetDevicePropertiesR0600(&mut properties, 0), hipSuccess);
        CStr::from_ptr(properties.gcnArchName.as_ptr()).to_string_lossy().into()
    }
}

pub fn through_carmine(file: &str) -> Route {
    let mut nvcc = Command::new(toolkit("bin/nvcc"));
    nvcc.args(["-ptx", "-arch=compute_86", "-o", "-"]).arg(source("benches/speed").join(file));
    Route::Carmine(Gpu::get().load(execute(&mut nvcc).success().stdout).unwrap())
}

/// The code object of a file of HIP source. hipRTC runs in a child process, because the pinned version must not
/// be loaded beside a machine's own HIP.
pub fn compile_natively(file: &Path, gpu: &str) -> Vec<u8> {
    let output = crate::job(crate::HIPRTC).arg(file).arg(gpu).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Carmine's route, and the native one.
pub fn both(name: &str) -> [Route; 2] {
    let code = compile_natively(&source("benches/speed").join(name), &gpu_name());
    [through_carmine(name), Route::native(code)]
}

impl Route {
    pub fn native(code_object: Vec<u8>) -> Self {
        let (mut module, image) = (ptr::null_mut(), code_object.leak().as_ptr().cast());
        // SAFETY: the image is a whole code object, and is never freed.
        assert_eq!(unsafe { HIP.hipModuleLoadData(&mut module, image) }, hipSuccess);
        Self::Native(module)
    }

    /// The kernel must be used on this thread, whose context this makes current.
    pub fn kernel(&self, name: &str) -> Kernel<'_> {
        match self {
            Self::Carmine(module) => {
                Kernel::Carmine(Gpu::get().driver(), module.function(name).unwrap())
            }
            Self::Native(module) => {
                let (name, mut kernel) = (CString::new(name).unwrap(), ptr::null_mut());
                // SAFETY: the module is never unloaded, and the name is terminated.
                let status =
                    unsafe { HIP.hipModuleGetFunction(&mut kernel, *module, name.as_ptr()) };
                assert_eq!(status, hipSuccess);
                Kernel::Native(&HIP, kernel)
            }
        }
    }
}

impl Kernel<'_> {
    /// # Safety
    /// The arguments are what the kernel takes.
    pub unsafe fn launch(
        &self,
        [a, b, c]: [u32; 3],
        [x, y, z]: [u32; 3],
        shared: u32,
        arguments: &[*const u64],
    ) {
        let (list, extra) = (arguments.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: the caller answers for the arguments, which both functions only read.
        unsafe {
            match *self {
                Self::Carmine(driver, kernel) => {
                    let (kernel, stream) = (kernel.handle(), ptr::null_mut());
                    call!(
                        driver,
                        cuLaunchKernel(kernel, a, b, c, x, y, z, shared, stream, list, extra)
                    )
                    .unwrap()
                }
                Self::Native(hip, kernel) => {
                    let stream = ptr::null_mut();
                    let status = hip.hipModuleLaunchKernel(
                        kernel, a, b, c, x, y, z, shared, stream, list, extra,
                    );
                    assert_eq!(status, hipSuccess);
                }
            }
        }
    }

    pub fn scratch_bytes(&self) -> i32 {
        let mut bytes = 0;
        // SAFETY: the kernel is loaded, and the result has a place to go.
        unsafe {
            match *self {
                Self::Carmine(driver, kernel) => {
                    let attribute = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
                    call!(driver, cuFuncGetAttribute(&mut bytes, attribute, kernel.handle()))
                        .unwrap()
                }
                Self::Native(hip, kernel) => {
                    let attribute = HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
                    assert_eq!(hip.hipFuncGetAttribute(&mut bytes, attribute, kernel), hipSuccess);
                }
            }
        }
        bytes
    }

    /// How many blocks of `threads` a multiprocessor holds at once.
    pub fn resident_blocks(&self, threads: u32) -> i32 {
        let (mut blocks, threads) = (0, threads.cast_signed());
        // SAFETY: the kernel is loaded, and the result has a place to go.
        unsafe {
            match *self {
                Self::Carmine(driver, kernel) => call!(
                    driver,
                    cuOccupancyMaxActiveBlocksPerMultiprocessor(
                        &mut blocks,
                        kernel.handle(),
                        threads,
                        0
                    )
                )
                .unwrap(),
                Self::Native(hip, kernel) => {
                    let status = hip.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                        &mut blocks,
                        kernel,
                        threads,
                        0,
                    );
                    assert_eq!(status, hipSuccess);
                }
            }
        }
        blocks
    }
}

/// Waits for the kernels of both routes.
pub fn synchronise() {
    // SAFETY: the functions have no parameters.
    unsafe {
        call!(Gpu::get().driver(), cuCtxSynchronize()).unwrap();
        assert_eq!(HIP.hipDeviceSynchronize(), hipSuccess);
    }
}
