//! HSA's signals. A signal is a 64-bit value on which the host, the queues and the DMA engines can
//! wait. A packet or a copy reports completion by decrementing one.

mod handler;
mod profiling;
mod wait;

use std::{
    mem::offset_of,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use hsa_types::*;

pub(crate) use self::{
    handler::forget_handlers,
    wait::{Condition, Dependencies, wait},
};
use crate::{
    boundary::{Out, Result, status},
    memory::{Allocation, Published},
    registry::Registry,
    report, system,
};

static SIGNALS: Registry<Signal> = Registry::new(HSA_STATUS_ERROR_INVALID_SIGNAL);

/// `amd_signal_t`, with atomics. A signal's handle is its address, and kernels may use it.
#[derive(Default)]
#[repr(C, align(64))]
struct Shared {
    kind: i64,
    value: AtomicI64,
    _event: [u64; 2],
    start: AtomicU64,
    end: AtomicU64,
    _reserved: [u64; 2],
}

const _: () = assert!(
    size_of::<Shared>() == size_of::<amd_signal_t>()
        && offset_of!(Shared, start) == offset_of!(amd_signal_t, start_ts)
);

pub(crate) struct Signal {
    shared: Arc<Shared>,
    memory: Published,
    sleepers: wait::Sleepers,
    /// Whether the program has the value's address. It can then change the value without waking the
    /// waiters, so they must poll.
    is_exposed: AtomicBool,
}

impl Signal {
    pub(crate) fn create(value: i64) -> Arc<Signal> {
        let kind = AMD_SIGNAL_KIND_USER.into();
        let shared = Arc::new(Shared { kind, value: value.into(), ..Shared::default() });
        let signal = Arc::new(Signal {
            memory: Allocation::structure(shared.clone()).publish(),
            shared,
            sleepers: wait::Sleepers::default(),
            is_exposed: false.into(),
        });
        SIGNALS.insert(signal.handle().handle, signal.clone());
        signal
    }

    pub(crate) fn destroy(signal: hsa_signal_t) -> Result {
        SIGNALS.remove(signal.handle).map(drop)
    }

    pub(crate) fn of(signal: hsa_signal_t) -> Result<Arc<Signal>> {
        SIGNALS.get(signal.handle)
    }

    /// For callers that have no way to return an error.
    pub(crate) fn expect(signal: hsa_signal_t) -> Arc<Signal> {
        let handle = signal.handle;
        Signal::of(signal)
            .unwrap_or_else(|_| report::fault(format_args!("{handle:#x} is not a live signal")))
    }

    pub(crate) fn handle(&self) -> hsa_signal_t {
        hsa_signal_t { handle: self.memory.start as u64 }
    }

    pub(crate) fn load(&self) -> i64 {
        self.shared.value.load(SeqCst)
    }

    pub(crate) fn store(&self, value: i64) {
        self.shared.value.store(value, SeqCst);
        self.sleepers.wake();
    }

    fn add(&self, amount: i64) {
        self.shared.value.fetch_add(amount, SeqCst);
        self.sleepers.wake();
    }

    /// Announces the end of work that began at the timestamp `start`.
    pub(crate) fn complete(&self, start: u64) {
        self.shared.start.store(start, SeqCst);
        self.shared.end.store(system::timestamp(), SeqCst);
        self.add(-1);
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_create(
    value: i64,
    _consumer_count: u32,
    _consumers: *const hsa_agent_t,
    signal: Out<hsa_signal_t>,
) -> hsa_status_t {
    status(|| signal.set(Signal::create(value).handle()))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_create(
    value: i64,
    consumer_count: u32,
    consumers: *const hsa_agent_t,
    _attributes: u64,
    signal: Out<hsa_signal_t>,
) -> hsa_status_t {
    hsa_signal_create(value, consumer_count, consumers, signal)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_destroy(signal: hsa_signal_t) -> hsa_status_t {
    status(|| Signal::destroy(signal))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_value_pointer(
    signal: hsa_signal_t,
    pointer: Out<*mut i64>,
) -> hsa_status_t {
    status(|| {
        let signal = Signal::of(signal)?;
        signal.is_exposed.store(true, SeqCst);
        pointer.set(signal.shared.value.as_ptr())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_relaxed(signal: hsa_signal_t) -> i64 {
    Signal::expect(signal).load()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_relaxed(signal: hsa_signal_t, value: i64) {
    Signal::expect(signal).store(value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_screlease(signal: hsa_signal_t, value: i64) {
    Signal::expect(signal).store(value);
}

/// HSA does not require this store to wake waiters. It does so here, because a card that polls the
/// value would see the change.
#[unsafe(no_mangle)]
extern "C" fn hsa_signal_silent_store_relaxed(signal: hsa_signal_t, value: i64) {
    Signal::expect(signal).store(value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_add_relaxed(signal: hsa_signal_t, amount: i64) {
    Signal::expect(signal).add(amount);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_subtract_relaxed(signal: hsa_signal_t, amount: i64) {
    Signal::expect(signal).add(amount.wrapping_neg());
}

/// This sleeps even if the caller asks for an active wait, because the emulated kernel needs the
/// core.
#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(
    signal: hsa_signal_t,
    relation: hsa_signal_condition_t,
    operand: i64,
    timeout: u64,
    _manner: hsa_wait_state_t,
) -> i64 {
    let signal = Signal::expect(signal);
    let condition = Condition { relation, operand };
    let deadline = Instant::now().checked_add(Duration::from_nanos(timeout));
    let mut seen = 0;
    wait::wait_until([&signal], deadline, || {
        seen = signal.load();
        condition.holds(seen)
    });
    seen
}
