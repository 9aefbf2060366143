//! Blocks a thread until a condition on one or more signals holds. The thread sleeps, and each
//! write to one of the signals wakes it.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::{Duration, Instant},
};

use hsa_types::*;
use parking_lot::{Condvar, Mutex};

use super::Signal;
use crate::{
    boundary::{Array, Result},
    report,
};

/// How often a sleeper looks at a signal that can change without notice.
const POLL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub(crate) relation: hsa_signal_condition_t,
    pub(crate) operand: i64,
}

impl Condition {
    pub(crate) fn holds(self, value: i64) -> bool {
        match self.relation {
            HSA_SIGNAL_CONDITION_EQ => value == self.operand,
            HSA_SIGNAL_CONDITION_NE => value != self.operand,
            HSA_SIGNAL_CONDITION_LT => value < self.operand,
            HSA_SIGNAL_CONDITION_GTE => value >= self.operand,
            other => report::fault(format_args!("{other} is not a signal condition")),
        }
    }
}

#[derive(Default)]
struct Sleeper {
    woken: Mutex<bool>,
    alarm: Condvar,
}

impl Sleeper {
    fn sleep(&self, deadline: Option<Instant>) {
        let mut woken = self.woken.lock();
        match deadline {
            Some(deadline) => _ = self.alarm.wait_while_until(&mut woken, |it| !*it, deadline),
            None => self.alarm.wait_while(&mut woken, |it| !*it),
        }
        *woken = false;
    }
}

/// The threads that are waiting on one signal.
#[derive(Default)]
pub(super) struct Sleepers(Mutex<Vec<Arc<Sleeper>>>);

impl Sleepers {
    pub(super) fn wake(&self) {
        for sleeper in self.0.lock().iter() {
            *sleeper.woken.lock() = true;
            sleeper.alarm.notify_one();
        }
    }
}

/// The signals that must all be zero before a copy or a prefetch starts.
pub(crate) struct Dependencies(Vec<Arc<Signal>>);

impl Dependencies {
    pub(crate) fn of(signals: &Array<hsa_signal_t>, count: u32) -> Result<Self> {
        let signals = signals.items(count as usize)?.iter().copied().map(Signal::of);
        signals.collect::<Result<_>>().map(Self)
    }

    pub(crate) fn wait(&self) {
        wait(&self.0, || self.0.iter().all(|signal| signal.load() == 0));
    }
}

/// Returns when `ready` is true. It is asked again whenever one of `signals` is written.
pub(crate) fn wait<'a>(
    signals: impl IntoIterator<Item = &'a Arc<Signal>> + Clone,
    ready: impl FnMut() -> bool,
) {
    wait_until(signals, None, ready);
}

/// As [`wait`], but gives up at the deadline.
pub(super) fn wait_until<'a>(
    signals: impl IntoIterator<Item = &'a Arc<Signal>> + Clone,
    deadline: Option<Instant>,
    mut ready: impl FnMut() -> bool,
) {
    if ready() {
        return;
    }
    let sleeper = Arc::new(Sleeper::default());
    let mut must_poll = false;
    for signal in signals.clone() {
        signal.sleepers.0.lock().push(sleeper.clone());
        must_poll |= signal.is_exposed.load(SeqCst);
    }
    while !ready() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let poll = must_poll.then(|| Instant::now() + POLL);
        sleeper.sleep(deadline.into_iter().chain(poll).min());
    }
    for signal in signals {
        signal.sleepers.0.lock().retain(|other| !Arc::ptr_eq(other, &sleeper));
    }
}
