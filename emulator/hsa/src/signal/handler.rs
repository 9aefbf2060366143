//! Asynchronous signal handlers, which are callbacks that run when a signal's value satisfies a
//! condition. As in AMD's runtime, one thread runs them all.

use std::{
    iter,
    sync::{Arc, LazyLock},
};

use hsa_types::*;
use parking_lot::Mutex;

use super::{Condition, Signal, wait};
use crate::{
    boundary::{INVALID_ARGUMENT, Result, UserData, status},
    report,
};

/// Returns whether it wants to be called again.
type Callback = extern "C" fn(i64, UserData) -> bool;

struct Handler {
    signal: Arc<Signal>,
    condition: Condition,
    callback: Callback,
    data: UserData,
}

static HANDLERS: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

/// Counts the additions to [`HANDLERS`]. Its first use starts the thread.
static ADDITIONS: LazyLock<Result<Arc<Signal>>> = LazyLock::new(|| {
    let additions = Signal::create(0);
    let watched = additions.clone();
    report::spawn("signal handlers", move || serve(&watched))?;
    Ok(additions)
});

fn serve(additions: &Arc<Signal>) {
    loop {
        let seen = additions.load();
        let signals: Vec<_> = HANDLERS.lock().iter().map(|it| it.signal.clone()).collect();
        let mut due = None;
        wait(iter::once(additions).chain(&signals), || {
            due = take_due();
            due.is_some() || additions.load() != seen
        });
        // The callback may register handlers, so no lock is held.
        if let Some((handler, value)) = due
            && (handler.callback)(value, handler.data)
        {
            HANDLERS.lock().push(handler);
        }
    }
}

/// The oldest handler whose condition holds, with the value that satisfies it.
fn take_due() -> Option<(Handler, i64)> {
    let mut handlers = HANDLERS.lock();
    let (index, value) = (handlers.iter().map(|handler| handler.signal.load()).enumerate())
        .find(|&(index, value)| handlers[index].condition.holds(value))?;
    Some((handlers.remove(index), value))
}

pub(crate) fn forget_handlers() {
    HANDLERS.lock().clear();
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_async_handler(
    signal: hsa_signal_t,
    relation: hsa_signal_condition_t,
    operand: i64,
    callback: Option<Callback>,
    data: UserData,
) -> hsa_status_t {
    status(|| {
        let additions = ADDITIONS.clone()?;
        let (signal, callback) = (Signal::of(signal)?, callback.ok_or(INVALID_ARGUMENT)?);
        let condition = Condition { relation, operand };
        HANDLERS.lock().push(Handler { signal, condition, callback, data });
        additions.add(1);
        Ok(())
    })
}
