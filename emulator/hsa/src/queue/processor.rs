//! The packet processor. Each queue has a thread that executes its kernel dispatch and barrier
//! packets, and finishes each packet before it starts the next.

use std::{
    iter,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use emulated_gpu::{Counts, Dispatch, Estimate, Kernel, Outcome};
use hsa_types::*;

use super::Queue;
use crate::{
    agent::COMPUTE_UNITS,
    loader,
    memory::View,
    report,
    settings::Settings,
    signal::{self, Condition, Signal},
    system::{self, System},
};

/// The prefix of HIP's own kernels for copies and fills. They always run whole, also when others are sampled.
const HIP_KERNEL_PREFIX: &str = "__amd_rocclr_";

/// Barrier-OR packets have the layout of barrier-AND packets, and every packet ends in its
/// completion signal.
#[derive(Clone, Copy)]
#[repr(C)]
union Packet {
    dispatch: hsa_kernel_dispatch_packet_t,
    barrier: hsa_barrier_and_packet_t,
    barrier_value: hsa_amd_barrier_value_packet_t,
}

impl Queue {
    /// Runs until the queue is destroyed.
    pub(super) fn serve(&self) {
        for index in 0.. {
            let kind = || u32::from(self.header(index).load(SeqCst) as u8);
            self.wait(&[], || kind() != HSA_PACKET_TYPE_INVALID);
            if self.is_destroyed.load(SeqCst) {
                return;
            }
            // SAFETY: the slot is ours until we vacate it, and any bytes are valid for each field.
            let (dispatch, barrier, barrier_value) = unsafe {
                let packet = (self.slot(index) as *const Packet).read();
                (packet.dispatch, packet.barrier, packet.barrier_value)
            };
            let completion = optional(barrier.completion_signal);
            let start = match kind() {
                HSA_PACKET_TYPE_KERNEL_DISPATCH => self.dispatch(&dispatch, index),
                HSA_PACKET_TYPE_BARRIER_AND => self.barrier(&barrier, |all| all),
                HSA_PACKET_TYPE_BARRIER_OR => self.barrier(&barrier, |_| 1),
                HSA_PACKET_TYPE_VENDOR_SPECIFIC => self.barrier_value(&barrier_value),
                other => report::fault(format_args!("a packet has the unknown type {other}")),
            };
            // A barrier stops waiting when its queue is destroyed, but it has not been passed.
            if self.is_destroyed.load(SeqCst) {
                return;
            }
            self.vacate(index);
            self.read_index().store(index + 1, SeqCst);
            if let Some(completion) = completion {
                completion.complete(start);
            }
        }
    }

    /// Sleeps until `ready`, or until the queue is destroyed. Returns the time at which it began.
    fn wait(&self, signals: &[Arc<Signal>], mut ready: impl FnMut() -> bool) -> u64 {
        let start = system::timestamp();
        let signals = iter::once(&self.doorbell).chain(signals);
        signal::wait(signals, || ready() || self.is_destroyed.load(SeqCst));
        start
    }

    /// Waits until enough of the packet's signals have been seen at zero. `needed` maps the number
    /// of signals to how many that is.
    fn barrier(&self, packet: &hsa_barrier_and_packet_t, needed: fn(usize) -> usize) -> u64 {
        let signals: Vec<_> = packet.dep_signal.into_iter().filter_map(optional).collect();
        let mut pending = signals.clone();
        self.wait(&signals, || {
            pending.retain(|signal| signal.load() != 0);
            signals.len() - pending.len() >= needed(signals.len())
        })
    }

    fn barrier_value(&self, packet: &hsa_amd_barrier_value_packet_t) -> u64 {
        let format = u32::from(packet.header.AmdFormat);
        if format != HSA_AMD_PACKET_TYPE_BARRIER_VALUE {
            report::fault(format_args!("a vendor packet has the unknown format {format}"));
        }
        let condition = Condition { relation: packet.cond, operand: packet.value };
        let signal = optional(packet.signal);
        self.wait(signal.as_slice(), || {
            signal.as_ref().is_none_or(|signal| condition.holds(signal.load() & packet.mask))
        })
    }

    /// Runs a kernel. Returns the time at which it began.
    fn dispatch(&self, packet: &hsa_kernel_dispatch_packet_t, index: u64) -> u64 {
        let start = system::timestamp();
        let dispatch = Dispatch {
            grid: [packet.grid_size_x, packet.grid_size_y, packet.grid_size_z],
            workgroup: [packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z],
            group_segment_size: packet.group_segment_size,
            private_segment_size: packet.private_segment_size,
            kernarg_address: packet.kernarg_address as u64,
            packet_address: self.slot(index) as u64,
            queue_address: self.descriptor.start as u64,
            id: index,
        };
        let address = packet.kernel_object;
        let Some(loaded) = loader::kernel_at(address) else {
            report::fault(format_args!("a dispatch names {address:#x}, where no kernel is loaded"))
        };
        let memory = View::new(self.device.bit());
        let kernel =
            loaded.decoded(self.device.gpu, &memory).unwrap_or_else(|it| report::fault(it));
        if self.is_cooperative {
            check_residency(kernel, &dispatch);
        }
        let settings = &System::get().expect("a queue's system has started").settings;
        let mut options = settings.options;
        options.sample = options.sample.filter(|_| !kernel.name().starts_with(HIP_KERNEL_PREFIX));
        let outcome = kernel.run_with(&dispatch, &memory, options);
        record(settings, kernel.name(), outcome.unwrap_or_else(|fault| report::fault(fault)));
        start
    }
}

fn optional(signal: hsa_signal_t) -> Option<Arc<Signal>> {
    (signal.handle != 0).then(|| Signal::expect(signal))
}

/// On a card, the workgroups that do not fit would never start while the others wait for them.
fn check_residency(kernel: &Kernel, dispatch: &Dispatch) {
    let along = |axis: usize| dispatch.grid[axis].div_ceil(dispatch.workgroup[axis].max(1).into());
    let all: u128 = (0..3).map(|axis| u128::from(along(axis))).product();
    let (name, room) = (kernel.name(), kernel.resident_workgroups(dispatch, COMPUTE_UNITS));
    if all > room.into() {
        report::fault(format_args!(
            "kernel {name}: a cooperative launch has {all} workgroups, and only {room} fit at once"
        ));
    }
}

fn record(settings: &Settings, kernel: &str, outcome: Outcome) {
    if let Some(log) = &settings.counts {
        let Counts { instructions, scalar, vector, memory, matrix } = outcome.counts;
        log.add(kernel, format_args!("{instructions}\t{scalar}\t{vector}\t{memory}\t{matrix}"));
    }
    if let (Some(log), Some(estimate)) = (&settings.estimates, outcome.estimate) {
        let Estimate { cycles, microseconds, bound, card, scratch_accesses, .. } = estimate;
        log.add(
            kernel,
            format_args!("{cycles}\t{microseconds:.3}\t{bound}\t{card}\t{scratch_accesses}"),
        );
    }
}
