//! HSA's queues. A queue is a ring buffer of AQL (Architected Queuing Language) packets. HIP writes
//! packets into it directly, and then rings the queue's doorbell signal.

mod processor;

use std::{
    cell::UnsafeCell,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use hsa_types::*;

use crate::{
    agent::Device,
    boundary::{INVALID_ARGUMENT, Out, Result, require, status},
    memory::{Allocation, Published},
    registry::Registry,
    report,
    signal::Signal,
};

pub(crate) const MAX_PACKETS: u32 = 1 << 17;
const PACKET_LEN: usize = 64;

static QUEUES: Registry<Queue> = Registry::new(HSA_STATUS_ERROR_INVALID_QUEUE);

/// What HIP and kernels see of a queue. Its address is the queue's handle.
#[repr(transparent)]
struct Shared(UnsafeCell<amd_queue_t>);

// SAFETY: once it is shared, we touch only its two indices, and those atomically.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

struct Queue {
    device: &'static Device,
    shared: Arc<Shared>,
    descriptor: Published,
    ring: Published,
    doorbell: Arc<Signal>,
    is_cooperative: bool,
    is_destroyed: AtomicBool,
}

impl Queue {
    fn new(device: &'static Device, size: u32, kind: hsa_queue_type32_t) -> Result<Queue> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let ring = Allocation::host(size as usize * PACKET_LEN);
        let ring = ring.ok_or(HSA_STATUS_ERROR_OUT_OF_RESOURCES)?.for_gpus(device.bit()).publish();
        let doorbell = Signal::create(0);
        // SAFETY: it is a C structure of integers and pointers.
        let mut fields: amd_queue_t = unsafe { std::mem::zeroed() };
        fields.hsa_queue = hsa_queue_t {
            type_: kind,
            features: HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
            base_address: ring.start as _,
            doorbell_signal: doorbell.handle(),
            size,
            reserved1: 0,
            id: NEXT_ID.fetch_add(1, SeqCst),
        };
        fields.group_segment_aperture_base_hi = (device.gpu.shared_aperture() >> 32) as u32;
        fields.private_segment_aperture_base_hi = (device.gpu.private_aperture() >> 32) as u32;
        let shared = Arc::new(Shared(fields.into()));
        let descriptor = Allocation::structure(shared.clone()).publish();
        let (is_cooperative, is_destroyed) = (kind == HSA_QUEUE_TYPE_COOPERATIVE, false.into());
        let queue =
            Queue { device, shared, descriptor, ring, doorbell, is_cooperative, is_destroyed };
        (0..size.into()).for_each(|index| queue.vacate(index));
        Ok(queue)
    }

    /// For callers that have no way to return an error.
    fn expect(handle: u64) -> Arc<Queue> {
        QUEUES
            .get(handle)
            .unwrap_or_else(|_| report::fault(format_args!("{handle:#x} is not a live queue")))
    }

    fn write_index(&self) -> &AtomicU64 {
        // SAFETY: the field is aligned, lives as long as `self`, and is only used atomically.
        unsafe { AtomicU64::from_ptr(&raw mut (*self.shared.0.get()).write_dispatch_id) }
    }

    fn read_index(&self) -> &AtomicU64 {
        // SAFETY: the field is aligned, lives as long as `self`, and is only used atomically.
        unsafe { AtomicU64::from_ptr(&raw mut (*self.shared.0.get()).read_dispatch_id) }
    }

    fn slot(&self, index: u64) -> usize {
        self.ring.start + (index as usize).wrapping_mul(PACKET_LEN) % self.ring.len
    }

    /// A producer writes the header last, which hands the packet over.
    fn header(&self, index: u64) -> &AtomicU16 {
        // SAFETY: the slot is inside the ring, and HSA has producers write headers atomically.
        unsafe { AtomicU16::from_ptr(self.slot(index) as _) }
    }

    fn vacate(&self, index: u64) {
        self.header(index).store(HSA_PACKET_TYPE_INVALID as u16, SeqCst);
    }

    /// Returns the read index. A producer spins on this while the ring is full, so in that case it
    /// sleeps first, to leave the core to the kernels.
    fn progress(&self) -> u64 {
        let read = self.read_index().load(SeqCst);
        let pending = self.write_index().load(SeqCst) - read;
        if pending as usize >= self.ring.len / PACKET_LEN {
            thread::sleep(Duration::from_millis(1));
        }
        read
    }
}

/// The error callback is never called, because a fault ends the process, as HIP's callback would.
#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    agent: hsa_agent_t,
    size: u32,
    kind: hsa_queue_type32_t,
    _on_error: usize,
    _data: usize,
    _private_segment_size: u32,
    _group_segment_size: u32,
    handle: Out<u64>,
) -> hsa_status_t {
    status(|| {
        require(size.is_power_of_two() && size <= MAX_PACKETS, INVALID_ARGUMENT)?;
        let queue = Arc::new(Queue::new(Device::of(agent)?, size, kind)?);
        let served = queue.clone();
        report::spawn("emulated queue", move || served.serve())?;
        handle.set(QUEUES.insert(queue.descriptor.start as u64, queue))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_destroy(handle: u64) -> hsa_status_t {
    status(|| {
        let queue = QUEUES.remove(handle)?;
        queue.is_destroyed.store(true, SeqCst);
        queue.doorbell.store(0);
        Signal::destroy(queue.doorbell.handle())
    })
}

/// Every queue has a thread of its own, so none waits for one of higher priority.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_queue_set_priority(handle: u64, _priority: u32) -> hsa_status_t {
    status(|| QUEUES.get(handle).map(drop))
}

/// The emulator does not assign workgroups to compute units, so a mask changes nothing that a kernel computes.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_queue_cu_set_mask(handle: u64, bits: u32, mask: *const u32) -> hsa_status_t {
    status(|| {
        QUEUES.get(handle)?;
        require(bits.is_multiple_of(u32::BITS) && (bits == 0 || !mask.is_null()), INVALID_ARGUMENT)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(handle: u64, count: u64) -> u64 {
    Queue::expect(handle).write_index().fetch_add(count, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(handle: u64) -> u64 {
    Queue::expect(handle).write_index().load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(handle: u64) -> u64 {
    Queue::expect(handle).progress()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(handle: u64) -> u64 {
    Queue::expect(handle).progress()
}
