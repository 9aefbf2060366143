//! HIP's devices. Each thread has a current one, which most of HIP's calls act on.

use std::ffi::c_char;

use cuda_types::{CUDA_ERROR_NO_DEVICE, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED};
use hip_runtime_sys::*;
use parking_lot::Mutex;

use super::output;
use crate::base::Result;

pub struct Gpu {
    pub(super) index: i32,
    /// Whether this is the only GPU that HIP shows, and so is always the current one.
    is_alone: bool,
    pub name: String,
    /// The name with its target features, as in `gfx90a:sramecc+:xnack-`.
    pub architecture: String,
    pub properties: hipDeviceProp_tR0600,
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
        Ok(Self { index, is_alone, name, architecture, properties })
    }

    /// Makes this the thread's current GPU. The program may call HIP too, so the driver cannot
    /// remember which is current.
    pub fn select(&self) -> Result {
        // SAFETY: takes no pointer.
        if self.is_alone { Ok(()) } else { unsafe { call!(hipSetDevice(self.index)) } }
    }

    pub fn uuid(&self) -> [u8; 16] {
        self.properties.uuid.bytes.map(|byte| byte as u8)
    }

    pub(super) fn location(&self) -> hipMemLocation {
        hipMemLocation { type_: hipMemLocationTypeDevice, id: self.index }
    }

    /// Whether it has virtual memory management.
    pub fn maps_memory(&self) -> bool {
        let attribute = hipDeviceAttributeVirtualMemoryManagementSupported;
        // SAFETY: the answer has a place to go.
        output(|to| unsafe { call!(hipDeviceGetAttribute(to, attribute, self.index)) })
            .is_ok_and(|it| it != 0)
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

    /// In bytes.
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

    /// Runs `work` on this GPU, without disturbing a capture that the program has begun in HIP itself.
    pub fn outside_capture<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.select()?;
        let mut mode = hipStreamCaptureModeRelaxed;
        // SAFETY: the mode is a live value.
        let mut exchange = || unsafe { call!(hipThreadExchangeStreamCaptureMode(&mut mode)) };
        exchange()?;
        let result = work();
        exchange().and(result)
    }
}

fn text(characters: &[c_char]) -> String {
    characters.iter().take_while(|&&c| c != 0).map(|&c| char::from(c as u8)).collect()
}
