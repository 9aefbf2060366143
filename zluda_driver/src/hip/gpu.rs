//! HIP's devices. Each thread has a current one, which most of HIP's calls act on.

use std::ffi::c_char;

use cuda_types::{CUDA_ERROR_NO_DEVICE, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED};
use hip_runtime_sys::*;
use parking_lot::Mutex;

use super::{output, sharing::has_faulty_set_access};
use crate::base::{Result, platform};

/// The GPUs that exist only inside processors. HIP 6.0 and 6.1 call none integrated.
const INTEGRATED: &str =
    "gfx902 gfx909 gfx90c gfx1013 gfx1033 gfx1035 gfx1036 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153";

/// The rate of the real-time counter on most GPUs, for a HIP that does not know it.
const USUAL_COUNTER_KILOHERTZ: u64 = 100_000;

pub struct Gpu {
    pub index: i32,
    /// Whether this is the only GPU that HIP shows, and so is always the current one.
    is_alone: bool,
    pub name: String,
    /// The name with its target features, as in `gfx90a:sramecc+:xnack-`.
    pub architecture: String,
    pub properties: hipDeviceProp_tR0600,
    /// The rate of the real-time counter that kernels read.
    pub counter_kilohertz: u64,
}

// SAFETY: the pointers among the properties are never followed.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    /// Starts HIP, and lists the GPUs that it shows.
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: the count has a place to go.
        let count =
            output(|count| unsafe { call!(hipInit(0)).and(call!(hipGetDeviceCount(count))) });
        match count {
            Err(error) if error.code == CUDA_ERROR_NO_DEVICE => Ok(Vec::new()),
            Err(error) => Err(error),
            Ok(count) => (0..count).map(|index| Self::new(index, count == 1)).collect(),
        }
    }

    fn new(index: i32, is_alone: bool) -> Result<Self> {
        // SAFETY: the properties have a place to go.
        let properties = output(|to| unsafe { call!(hipGetDevicePropertiesR0600(to, index)) })?;
        let (name, architecture) = (text(&properties.name), text(&properties.gcnArchName));
        let rate = attribute(index, hipDeviceAttributeWallClockRate);
        let counter_kilohertz = rate.map_or(USUAL_COUNTER_KILOHERTZ, u64::from);
        Ok(Self { index, is_alone, name, architecture, properties, counter_kilohertz })
    }

    /// The architecture without its features.
    fn chip(&self) -> &str {
        self.architecture.split(':').next().unwrap_or_default()
    }

    pub fn is_integrated(&self) -> bool {
        self.properties.integrated != 0 || INTEGRATED.split(' ').any(|it| it == self.chip())
    }

    /// The unit in which a block is given shared memory, in bytes.
    pub fn shared_granule(&self) -> usize {
        if self.chip() == "gfx950" { 1280 } else { 512 }
    }

    /// Whether managed memory can move to the GPU, but does so only when it is prefetched. That is so
    /// with Linux's HMM, unless the GPU can handle page faults (XNACK).
    pub fn migrates_only_on_request(&self) -> bool {
        let hip = &self.properties;
        hip.concurrentManagedAccess != 0 && hip.pageableMemoryAccess == 0 && hip.integrated == 0
    }

    /// Makes this the thread's current GPU. The program may call HIP too, so the driver cannot
    /// remember which is current.
    pub fn select(&self) -> Result {
        // SAFETY: takes no pointer.
        if self.is_alone { Ok(()) } else { unsafe { call!(hipSetDevice(self.index)) } }
    }

    /// The mask of compute units that allows the whole GPU. It has a bit for each multiprocessor.
    pub fn whole_mask(&self) -> Vec<u32> {
        let count = self.properties.multiProcessorCount.cast_unsigned();
        (0..count)
            .step_by(32)
            .map(|first| u32::MAX >> 32u32.saturating_sub(count - first))
            .collect()
    }

    /// The fewest multiprocessors that a mask may name. CDNA 3 and 4 deal both workgroups and a mask's bits to their
    /// eight dies in turn, and each die needs one.
    pub fn mask_granule(&self) -> u32 {
        if matches!(self.chip(), "gfx942" | "gfx950") { 8 } else { 2 }
    }

    pub fn uuid(&self) -> [u8; 16] {
        self.properties.uuid.bytes.map(|byte| byte as u8)
    }

    pub(super) fn location(&self) -> hipMemLocation {
        hipMemLocation { type_: hipMemLocationTypeDevice, id: self.index }
    }

    /// Whether it has virtual memory management that works. HIP 6.1 can map only a whole reserved range.
    pub fn maps_memory(&self) -> bool {
        attribute(self.index, hipDeviceAttributeVirtualMemoryManagementSupported).is_some()
            && super::version() >= (6, 2)
            && (platform::HSA_NAME.is_some() || !has_faulty_set_access())
    }

    /// Whether it has the hardware for textures and surfaces.
    pub fn has_images(&self) -> bool {
        attribute(self.index, hipDeviceAttributeImageSupport).is_some()
    }

    pub fn can_access(&self, peer: &Self) -> Result<bool> {
        // SAFETY: the answer has a place to go.
        Ok(output(|to| unsafe { call!(hipDeviceCanAccessPeer(to, self.index, peer.index)) })? != 0)
    }

    pub fn enable_access_to(&self, peer: &Self) -> Result {
        // SAFETY: takes no pointer.
        match self.while_selected(|| unsafe { call!(hipDeviceEnablePeerAccess(peer.index, 0)) }) {
            Err(error) if error.code == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => Ok(()),
            result => result,
        }
    }

    pub fn synchronize(&self) -> Result {
        self.select()?;
        // SAFETY: takes no pointer.
        unsafe { call!(hipDeviceSynchronize()) }
    }

    /// The bytes of the GPU's memory that are free.
    pub fn free_memory(&self) -> Result<usize> {
        self.select()?;
        // SAFETY: both sizes have a place to go.
        output(|free| unsafe { call!(hipMemGetInfo(free, &mut 0)) })
    }

    /// Gives each thread of a recursive kernel at least `bytes` of stack, its fixed frame included.
    pub fn reserve_stack(&self, bytes: usize) -> Result {
        static LIMIT: Mutex<()> = Mutex::new(());
        let _alone = LIMIT.lock();
        self.select()?;
        // SAFETY: the limit has a place to go.
        let limit = output(|limit| unsafe { call!(hipDeviceGetLimit(limit, hipLimitStackSize)) })?;
        // SAFETY: takes no pointer.
        unsafe { call!(hipDeviceSetLimit(hipLimitStackSize, bytes.max(limit))) }
    }

    /// Runs `work` with this as the current GPU, and then goes back to the one before.
    pub fn while_selected<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the number has a place to go.
        let before = output(|to| unsafe { call!(hipGetDevice(to)) })?;
        let result = self.select().and_then(|()| work());
        // SAFETY: takes no pointer.
        unsafe { call!(hipSetDevice(before)) }.and(result)
    }

    /// The same, without disturbing a capture that the program has begun in HIP itself.
    pub fn outside_capture<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = hipStreamCaptureModeRelaxed;
        // SAFETY: the mode is a live value.
        let mut exchange = || unsafe { call!(hipThreadExchangeStreamCaptureMode(&mut mode)) };
        exchange()?;
        let result = self.while_selected(work);
        exchange().and(result)
    }
}

/// The attribute's value, if HIP knows one above zero.
fn attribute(index: i32, attribute: hipDeviceAttribute_t) -> Option<u32> {
    // SAFETY: the answer has a place to go.
    let value = output(|to| unsafe { call!(hipDeviceGetAttribute(to, attribute, index)) });
    value.ok().filter(|&it| it > 0).map(i32::cast_unsigned)
}

fn text(characters: &[c_char]) -> String {
    characters.iter().take_while(|&&c| c != 0).map(|&c| char::from(c as u8)).collect()
}
