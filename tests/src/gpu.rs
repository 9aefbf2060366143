//! The driver under test, loaded into the test's own process.
//!
//! These types wrap those of `driver_client` for brevity: there is one context for the whole
//! process, a launch waits for its kernel, and a failed copy panics.

use std::{
    env, mem,
    path::PathBuf,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bytemuck::Pod;
use driver_client::{Context, Driver, Error, Function};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use crate::dist;

/// The first device's primary context. Any thread may use it.
pub struct Gpu(Context);

pub struct Module(driver_client::Module<'static>);

/// Device memory.
pub struct Buffer(driver_client::Buffer<'static>);

static USES_CACHE: AtomicBool = AtomicBool::new(false);

static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    if !USES_CACHE.load(Relaxed) {
        // SAFETY: a test touches the environment only through `std`, and none runs C code before this.
        unsafe { env::set_var("CUDA_CACHE_DISABLE", "1") };
    }
    if cfg!(driver = "emulator") {
        // The driver prefers a HIP that is already loaded, and that HIP then finds the emulator.
        for name in ["libstdc++.so.6", "libhsa-runtime64.so.1", "libamdhip64.so.6"] {
            let path = dist().join("emulator").join(name);
            // SAFETY: these libraries' initialisers ask nothing of the process.
            mem::forget(unsafe { Library::open(Some(&path), RTLD_GLOBAL | RTLD_LAZY) }.unwrap());
        }
    }
    let folder = if cfg!(driver = "nvidia") { PathBuf::new() } else { dist() };
    // SAFETY: the file is a CUDA driver.
    let driver = unsafe { Driver::load(&folder.join("libcuda.so.1")) }.unwrap();
    Gpu(driver.primary_context(0).unwrap())
});

impl Gpu {
    /// Loads the driver at the first call, with the kernel cache turned off.
    pub fn get() -> &'static Self {
        &GPU
    }

    /// Leaves the kernel cache on, if it is called before the first [`Self::get`].
    pub fn with_cache() -> &'static Self {
        USES_CACHE.store(true, Relaxed);
        &GPU
    }

    pub fn load(&'static self, ptx: impl Into<Vec<u8>>) -> Result<Module, Error> {
        self.0.load_ptx(&String::from_utf8(ptx.into()).unwrap()).map(Module)
    }

    pub fn buffer<T: Pod>(&'static self, values: &[T]) -> Buffer {
        Buffer(self.0.upload(values).unwrap())
    }

    /// Makes the context current on this thread, and returns the driver for `driver_client::call!`.
    pub fn driver(&self) -> Driver {
        self.0.make_current().unwrap();
        self.0.driver()
    }
}

impl Module {
    pub fn function(&self, kernel: &str) -> Result<Function<'_>, Error> {
        self.0.function(kernel)
    }

    /// Runs a kernel to its end. A parameter that is narrower than 64 bits takes the low ones.
    pub fn launch(
        &self,
        kernel: &str,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[u64],
    ) -> Result<(), Error> {
        // SAFETY: the test passes what its kernel takes, and the kernel ends before this returns.
        unsafe { self.function(kernel)?.launch(grid, block, arguments) }?;
        GPU.0.synchronise()
    }
}

impl Buffer {
    pub fn address(&self) -> u64 {
        self.0.address()
    }

    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.0.download().unwrap()
    }
}
