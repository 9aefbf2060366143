//! The emulator's messages on standard error, and the two cases in which it aborts the process: a
//! GPU fault, and a panic in one of its own threads.

use std::{
    collections::BTreeSet,
    fmt::Display,
    io::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    process, thread,
};

use hsa_types::*;
use parking_lot::Mutex;

use crate::boundary::Result;

pub(crate) fn say(message: impl Display) {
    // One write keeps the line whole, and there is nowhere to report its failure.
    _ = io::stderr().write_all(format!("carmine emulator: {message}\n").as_bytes());
}

/// Names a feature that the emulator lacks, the first time that it is asked for.
pub(crate) fn unsupported(feature: impl Display) -> hsa_status_t {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().insert(feature.to_string()) {
        say(format_args!("{feature} is not supported"));
    }
    HSA_STATUS_ERROR_INVALID_ARGUMENT
}

/// Reports a GPU fault and aborts the process, as AMD's runtime does.
pub(crate) fn fault(message: impl Display) -> ! {
    say(message);
    process::abort()
}

/// Starts a thread that the program will wait for, so its panic must not pass unnoticed.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result {
    let guarded = || catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| process::abort());
    let thread = thread::Builder::new().name(name.into()).spawn(guarded);
    thread.map(drop).map_err(|_| HSA_STATUS_ERROR_OUT_OF_RESOURCES)
}
