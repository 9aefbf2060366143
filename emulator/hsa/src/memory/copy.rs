//! HSA's copy functions. Each emulated GPU has two DMA engines, which are host threads that carry
//! out the asynchronous copies.

use std::{
    ptr,
    sync::{Arc, OnceLock, mpsc},
};

use hsa_types::*;

use super::Allocation;
use crate::{
    agent::{Agent, Device},
    boundary::{Array, INVALID_ARGUMENT, Out, Result, require, status},
    report,
    signal::{Dependencies, Signal},
    system,
};

/// A GPU's DMA engines. Each performs its copies in order, on a thread that starts with its first
/// copy.
#[derive(Default)]
pub(crate) struct DmaEngines([OnceLock<Result<mpsc::Sender<Job>>>; DmaEngines::COUNT]);

impl DmaEngines {
    pub(crate) const COUNT: usize = 2;

    fn submit(&self, engine: usize, job: Job) -> Result {
        let jobs = self.0.get(engine).ok_or(INVALID_ARGUMENT)?.get_or_init(|| {
            let (sender, jobs) = mpsc::channel();
            report::spawn("emulated DMA", || jobs.into_iter().for_each(Job::run))?;
            Ok(sender)
        });
        jobs.as_ref().map_err(|&status| status)?.send(job).map_err(|_| HSA_STATUS_ERROR_FATAL)
    }
}

/// The bytes on one side of a copy.
#[derive(Clone, Copy)]
struct Side {
    address: usize,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Side {
    fn linear(address: usize) -> Self {
        Self { address, row_pitch: 0, slice_pitch: 0 }
    }

    fn pitched(buffer: Option<&hsa_pitched_ptr_t>, offset: Option<&hsa_dim3_t>) -> Result<Self> {
        let (buffer, offset) = buffer.zip(offset).ok_or(INVALID_ARGUMENT)?;
        let (address, row_pitch, slice_pitch) = (buffer.base as usize, buffer.pitch, buffer.slice);
        // The engine addresses rectangles in whole words.
        require((address | row_pitch | slice_pitch) % 4 == 0, INVALID_ARGUMENT)?;
        let mut side = Self { address, row_pitch, slice_pitch };
        side.address = side.row(offset.y as usize, offset.z as usize) + offset.x as usize;
        Ok(side)
    }

    fn row(self, y: usize, z: usize) -> usize {
        self.address + y * self.row_pitch + z * self.slice_pitch
    }
}

struct Job {
    to: Side,
    from: Side,
    /// Bytes in a row, rows and slices.
    extent: [usize; 3],
    dependencies: Dependencies,
    completion: Arc<Signal>,
}

impl Job {
    fn run(self) {
        self.dependencies.wait();
        let start = system::timestamp();
        let [len, rows, slices] = self.extent;
        for (y, z) in (0..slices).flat_map(|z| (0..rows).map(move |y| (y, z))) {
            let [(to, _kept), (from, _also_kept)] = [self.to, self.from].map(|side| {
                let address = side.row(y, z);
                find(address, len).unwrap_or_else(|| {
                    report::fault(format_args!(
                        "a copy of {len} bytes at {address:#x} is outside every allocation"
                    ))
                })
            });
            // SAFETY: each side is inside an allocation that we hold.
            unsafe { ptr::copy(from, to, len) };
        }
        self.completion.complete(start);
    }
}

/// Where the bytes at a device address are, and the allocation that keeps them.
fn find(address: usize, len: usize) -> Option<(*mut u8, Arc<Allocation>)> {
    let allocation = Allocation::containing(address)?;
    Some((allocation.bytes(address, len)?, allocation))
}

/// # Safety
///
/// A side that is in none of the emulator's allocations is `len` bytes of plain host memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_memory_copy(to: usize, from: usize, len: usize) -> hsa_status_t {
    let side = |address| match Allocation::containing(address) {
        Some(kept) => Ok((kept.bytes(address, len).ok_or(INVALID_ARGUMENT)?, Some(kept))),
        None => require(address != 0, INVALID_ARGUMENT).map(|()| (address as *mut u8, None)),
    };
    status(|| {
        let ((to, _kept), (from, _also_kept)) = (side(to)?, side(from)?);
        // SAFETY: each side is inside an allocation that we hold, or the caller vouches for it.
        unsafe { ptr::copy(from, to, len) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_async_copy(
    to: usize,
    to_agent: hsa_agent_t,
    from: usize,
    from_agent: hsa_agent_t,
    len: usize,
    count: u32,
    dependencies: Array<hsa_signal_t>,
    completion: hsa_signal_t,
) -> hsa_status_t {
    let is_upload = Device::of(from_agent).is_err();
    let engine = if is_upload { HSA_AMD_SDMA_ENGINE_0 } else { HSA_AMD_SDMA_ENGINE_1 };
    hsa_amd_memory_async_copy_on_engine(
        to,
        to_agent,
        from,
        from_agent,
        len,
        count,
        dependencies,
        completion,
        engine,
    )
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_async_copy_on_engine(
    to: usize,
    to_agent: hsa_agent_t,
    from: usize,
    from_agent: hsa_agent_t,
    len: usize,
    count: u32,
    dependencies: Array<hsa_signal_t>,
    completion: hsa_signal_t,
    engine: hsa_amd_sdma_engine_id_t,
) -> hsa_status_t {
    status(|| {
        let device = Agent::of(from_agent)?.device().or(Agent::of(to_agent)?.device());
        // Between two host buffers any engine will do.
        let device = device.or(system::System::get()?.devices.first()).ok_or(INVALID_ARGUMENT)?;
        let job = Job {
            to: Side::linear(to),
            from: Side::linear(from),
            extent: [len, usize::from(len > 0), 1],
            dependencies: Dependencies::of(&dependencies, count)?,
            completion: Signal::of(completion)?,
        };
        device.engines.submit(engine.trailing_zeros() as usize, job)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_async_copy_rect(
    to: Option<&hsa_pitched_ptr_t>,
    to_offset: Option<&hsa_dim3_t>,
    from: Option<&hsa_pitched_ptr_t>,
    from_offset: Option<&hsa_dim3_t>,
    range: Option<&hsa_dim3_t>,
    agent: hsa_agent_t,
    direction: hsa_amd_copy_direction_t,
    count: u32,
    dependencies: Array<hsa_signal_t>,
    completion: hsa_signal_t,
) -> hsa_status_t {
    status(|| {
        let range = range.ok_or(INVALID_ARGUMENT)?;
        let job = Job {
            to: Side::pitched(to, to_offset)?,
            from: Side::pitched(from, from_offset)?,
            extent: [range.x, range.y, range.z].map(|len| len as usize),
            dependencies: Dependencies::of(&dependencies, count)?,
            completion: Signal::of(completion)?,
        };
        Device::of(agent)?.engines.submit(usize::from(direction != hsaHostToDevice), job)
    })
}

/// A busy engine queues the copy, so every engine is offered.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_copy_engine_status(
    _to: hsa_agent_t,
    _from: hsa_agent_t,
    engines: Out<u32>,
) -> hsa_status_t {
    status(|| engines.set((1 << DmaEngines::COUNT) - 1))
}

/// No engine is closer to any memory than the others.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_get_preferred_copy_engine(
    _to: hsa_agent_t,
    _from: hsa_agent_t,
    engines: Out<u32>,
) -> hsa_status_t {
    status(|| engines.set(0))
}
