//! Loads AMD's HIP on top of the emulator that cargo has just built, and wraps HIP's buffers, modules
//! and launches for the tests.

use std::{
    env,
    ffi::{CString, c_void},
    marker::PhantomData,
    path::PathBuf,
    ptr,
    sync::LazyLock,
};

use carmine_tests::hiprtc::open_from_hip;
use hip_runtime_sys::*;
use test_bindings::hip::Functions;

use super::hsa::EMULATOR;

/// Calls a HIP function, and returns its status.
macro_rules! try_hip {
    ($name:ident $arguments:tt) => {{
        // SAFETY: the tests pass live handles, and memory of the sizes that they state.
        unsafe { $crate::support::hip::HIP.$name $arguments }
    }};
}

/// Calls a HIP function that must succeed.
macro_rules! hip {
    ($name:ident $arguments:tt) => {
        assert_eq!($crate::support::hip::try_hip!($name $arguments), hip_runtime_sys::hipSuccess, stringify!($name))
    };
}

/// Defines `CODE` and `KERNELS` from a file in `kernels/`.
macro_rules! kernels {
    ($file:literal) => {
        static CODE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
            $crate::support::rtc::compile(include_str!(concat!("kernels/", $file)))
        });
        static KERNELS: std::sync::LazyLock<$crate::support::hip::Module> =
            std::sync::LazyLock::new(|| $crate::support::hip::Module::load(CODE.clone()).unwrap());
    };
}

pub(crate) use {hip, kernels, try_hip};

pub const NULL_STREAM: hipStream_t = ptr::null_mut();

pub fn emulator_path() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libemulated_hsa.so")
}

pub static HIP: LazyLock<Functions> = LazyLock::new(|| {
    // HIP takes the HSA runtime that is already loaded.
    LazyLock::force(&EMULATOR);
    // SAFETY: the table was generated from HIP's header.
    unsafe { Functions::from_library(open_from_hip("libamdhip64.so.6")) }.unwrap()
});

/// Memory that kernels can reach.
pub struct Buffer<T> {
    pointer: *mut c_void,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Copy> Buffer<T> {
    fn allocate(len: usize, allocate: impl FnOnce(&mut *mut c_void, usize)) -> Self {
        let mut pointer = ptr::null_mut();
        allocate(&mut pointer, len * size_of::<T>());
        Self { pointer, len, items: PhantomData }
    }

    /// Device memory that nothing has written.
    pub fn fresh(len: usize) -> Self {
        Self::allocate(len, |to, bytes| hip!(hipExtMallocWithFlags(to, bytes, 0)))
    }

    pub fn fresh_pinned(len: usize) -> Self {
        Self::allocate(len, |to, bytes| hip!(hipHostMalloc(to, bytes, 0)))
    }

    pub fn from(items: &[T]) -> Self {
        Self::fresh(items.len()).filled(items)
    }

    pub fn pinned(items: &[T]) -> Self {
        Self::fresh_pinned(items.len()).filled(items)
    }

    pub fn managed(items: &[T]) -> Self {
        Self::allocate(items.len(), |to, bytes| {
            hip!(hipMallocManaged(to, bytes, hipMemAttachGlobal))
        })
        .filled(items)
    }

    fn filled(self, items: &[T]) -> Self {
        hip!(hipMemcpy(self.pointer, items.as_ptr().cast(), size_of_val(items), hipMemcpyDefault));
        self
    }

    /// The start of the buffer as HIP's functions take it.
    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }

    /// The start of the buffer as a kernel's argument.
    pub fn address(&self) -> u64 {
        self.pointer as u64
    }

    pub fn read(&self) -> Vec<T> {
        let (mut items, bytes) = (Vec::<T>::with_capacity(self.len), self.len * size_of::<T>());
        hip!(hipMemcpy(items.as_mut_ptr().cast(), self.pointer, bytes, hipMemcpyDefault));
        // SAFETY: the copy has written them all, and the tests' types are plain numbers.
        unsafe { items.set_len(self.len) };
        items
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        hip!(hipFree(self.pointer));
    }
}

pub struct Module {
    pub handle: hipModule_t,
}

// SAFETY: HIP allows any thread to use a module, and several to do so at once.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}

impl Module {
    pub fn load(code: Vec<u8>) -> Result<Self, hipError_t> {
        let mut handle = ptr::null_mut();
        // HIP does not copy the image.
        let image = code.leak().as_ptr().cast();
        let status = try_hip!(hipModuleLoadData(&raw mut handle, image));
        if status == hipSuccess { Ok(Self { handle }) } else { Err(status) }
    }

    pub fn launch(&self, kernel: &str, grid: u32, block: u32) -> Launch {
        let (name, mut function) = (CString::new(kernel).unwrap(), ptr::null_mut());
        let status = try_hip!(hipModuleGetFunction(&raw mut function, self.handle, name.as_ptr()));
        assert_eq!(status, hipSuccess, "there is no kernel {kernel}");
        Launch { function, grid: [grid, 1, 1], block: [block, 1, 1], shared_bytes: 0 }
    }
}

pub struct Launch {
    function: hipFunction_t,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

impl Launch {
    /// A parameter narrower than 64 bits takes the low bytes of its argument.
    pub fn start(&self, stream: hipStream_t, arguments: &[u64]) {
        let Self { function, grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = *self;
        let mut pointers: Vec<_> = arguments.iter().map(ptr::from_ref).collect();
        let (pointers, extra) = (pointers.as_mut_ptr().cast(), ptr::null_mut());
        hip!(hipModuleLaunchKernel(
            function,
            gx,
            gy,
            gz,
            bx,
            by,
            bz,
            shared_bytes,
            stream,
            pointers,
            extra
        ));
    }

    pub fn run(&self, arguments: &[u64]) {
        self.start(NULL_STREAM, arguments);
        hip!(hipStreamSynchronize(NULL_STREAM));
    }
}
