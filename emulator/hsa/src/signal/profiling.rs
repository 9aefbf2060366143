//! Reports when the dispatch or copy behind a completion signal started and ended. The times are
//! always recorded, so the calls that enable profiling do nothing.

use std::sync::atomic::Ordering::SeqCst;

use hsa_types::*;

use super::Signal;
use crate::boundary::{Out, status};

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_set_profiler_enabled(_queue: u64, _enable: i32) -> hsa_status_t {
    HSA_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_async_copy_enable(_enable: bool) -> hsa_status_t {
    HSA_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_dispatch_time(
    _agent: hsa_agent_t,
    signal: hsa_signal_t,
    start_and_end: Out<[u64; 2]>,
) -> hsa_status_t {
    hsa_amd_profiling_get_async_copy_time(signal, start_and_end)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_async_copy_time(
    signal: hsa_signal_t,
    start_and_end: Out<[u64; 2]>,
) -> hsa_status_t {
    status(|| {
        let shared = &Signal::of(signal)?.shared;
        start_and_end.set([shared.start.load(SeqCst), shared.end.load(SeqCst)])
    })
}
