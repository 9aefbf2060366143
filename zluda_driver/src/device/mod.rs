//! The device layer: the GPUs as CUDA programs see them, and the contexts on each.

mod attributes;
mod context;
pub mod context_stack;
pub mod driver;
mod limits;
mod location;
mod partition;
mod runtime;
mod streams;
pub mod surroundings;
pub mod tuning;
mod visibility;

use std::sync::{Arc, OnceLock, atomic::AtomicU64};

use cuda_types::*;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

pub use self::{
    context::{CONTEXTS, Context, StoredValue},
    driver::Driver,
    limits::{
        ALIGNMENT, MAX_BLOCK, MAX_GRID, MAX_LINEAR_TEXELS, MAX_PLANES, REGISTERS_PER_BLOCK,
        WARP_SIZE,
    },
    location::{Location, NO_DEVICE},
    partition::Partition,
    runtime::{LaunchBuffer, Runtime, Work},
    streams::{Streams, are_all_idle, settle_frees, settle_frees_patiently},
    tuning::TuningAttributes,
};
use crate::{
    base::{Result, require},
    hip,
};

/// A GPU as CUDA programs see it. It lives as long as the process.
pub struct Device {
    pub ordinal: CUdevice,
    pub gpu: hip::Gpu,
    /// How often the host has waited for the GPU. After each time it may have touched managed memory.
    pub waits: AtomicU64,
    primary_context: OnceLock<Arc<Context>>,
    private_stream: OnceCell<hip::Stream>,
    last_cooperative: Mutex<Option<hip::Event>>,
}

impl Device {
    pub fn new(ordinal: CUdevice, gpu: hip::Gpu) -> Self {
        let (waits, primary_context, private_stream, last_cooperative) = Default::default();
        Self { ordinal, gpu, waits, primary_context, private_stream, last_cooperative }
    }

    pub fn get(ordinal: CUdevice) -> Result<&'static Self> {
        let devices = &Driver::get()?.devices;
        let device = usize::try_from(ordinal).ok().and_then(|index| devices.get(index));
        Ok(device.ok_or(CUDA_ERROR_INVALID_DEVICE)?)
    }

    /// Finds the device at `[domain:]bus:device[.function]`, in hexadecimal.
    pub fn at_pci_address(text: &str) -> Result<&'static Self> {
        let slot = text.split_once('.').map_or(text, |(slot, _)| slot);
        let numbers: Option<Vec<_>> =
            slot.split(':').map(|number| i32::from_str_radix(number, 16).ok()).collect();
        let address = match numbers.as_deref() {
            Some(&[bus, device]) => [0, bus, device],
            Some(&[domain, bus, device]) => [domain, bus, device],
            _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
        };
        let device = Driver::get()?.devices.iter().find(|device| device.pci_address() == address);
        Ok(device.ok_or(CUDA_ERROR_INVALID_DEVICE)?)
    }

    /// Domain, bus and device.
    pub fn pci_address(&self) -> [i32; 3] {
        let properties = &self.gpu.properties;
        [properties.pciDomainID, properties.pciBusID, properties.pciDeviceID]
    }

    pub fn can_access(&self, peer: &Self) -> Result<bool> {
        Ok(self.ordinal != peer.ordinal && self.gpu.can_access(&peer.gpu)?)
    }

    /// Lets this device's kernels use a peer's memory. That is never undone.
    pub fn enable_access_to(&self, peer: &Self) -> Result {
        require(self.can_access(peer)?, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)?;
        self.gpu.enable_access_to(&peer.gpu)
    }

    pub fn location(&self) -> Location {
        Location { kind: CU_MEM_LOCATION_TYPE_DEVICE, id: self.ordinal }
    }

    /// The LDS that a block can have, for static and dynamic shared memory together. No opt-in is
    /// needed.
    pub fn shared_bytes(&self) -> u32 {
        self.gpu.properties.sharedMemPerBlock as u32
    }

    /// The shared memory that a block can have by opting in. By default the device does not report it, because
    /// what does not fit in LDS is slow.
    pub fn max_shared_bytes(&self) -> u32 {
        self.shared_bytes().max(abi::slabs::MAX_SHARED_BYTES)
    }

    pub fn multiprocessors(&self) -> u32 {
        self.gpu.properties.multiProcessorCount.cast_unsigned()
    }

    /// A multiprocessor has a barrier for every 64 threads. HIP's figure is for the largest block.
    pub fn max_resident_blocks(&self) -> u32 {
        self.gpu.properties.maxThreadsPerMultiProcessor.cast_unsigned() / 64
    }

    /// Its handle is the same for the life of the process, whether or not it is retained.
    pub fn primary_context(&'static self) -> &'static Arc<Context> {
        self.primary_context.get_or_init(|| Context::primary(self))
    }

    /// Stands in for HIP's cooperative launch, which Polaris lacks, by running one such launch at a
    /// time. All blocks of a grid that fits the GPU become resident in the end, unless another such
    /// grid holds part of the GPU and is waiting too.
    pub fn emulate_cooperative_launch(
        &self,
        stream: &hip::Stream,
        launch: impl FnOnce() -> Result,
    ) -> Result {
        let mut last = self.last_cooperative.lock();
        last.iter().try_for_each(|event| stream.wait(event))?;
        launch().and_then(|()| stream.record_new_event()).map(|event| *last = Some(event))
    }

    /// Runs the driver's own GPU work and waits for it. The work is on a private stream, so it
    /// neither waits for the program's streams nor enters their capture.
    pub fn on_private_stream<T>(&self, work: impl FnOnce(&hip::Stream) -> Result<T>) -> Result<T> {
        self.gpu.outside_capture(|| {
            // In a shared hardware queue it would wait for the program's kernels.
            let create = || {
                hip::Stream::apart(&self.gpu.whole_mask())
                    .or_else(|_| hip::Stream::new(&self.gpu, 0))
            };
            let stream = self.private_stream.get_or_try_init(create)?;
            let result = work(stream);
            stream.synchronize().and(result)
        })
    }
}
