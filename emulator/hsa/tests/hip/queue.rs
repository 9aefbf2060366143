//! Tests the queue packets and copies that HIP does not send to a gfx1100, by giving them to the HSA
//! interface directly. One more test checks the library's exports.

use std::{
    fs, ptr,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    time::Duration,
};

use hsa_types::*;
use object::{Object, ObjectSymbol};

use crate::support::{
    child::in_child,
    hip::emulator_path,
    hsa::{gpu, hsa, try_hsa},
};

const BRIEFLY: Duration = Duration::from_millis(20);
const LONG: Duration = Duration::from_secs(60);

fn signal(value: i64) -> hsa_signal_t {
    let mut signal = hsa_signal_t::default();
    hsa!(hsa_signal_create(value, 0, ptr::null(), &raw mut signal));
    signal
}

fn store(signal: hsa_signal_t, value: i64) {
    try_hsa!(hsa_signal_store_screlease(signal, value));
}

fn completes(signal: hsa_signal_t, within: Duration) -> bool {
    let (equal, timeout) = (HSA_SIGNAL_CONDITION_EQ, within.as_nanos() as u64);
    try_hsa!(hsa_signal_wait_scacquire(signal, equal, 0, timeout, HSA_WAIT_STATE_ACTIVE)) == 0
}

/// Sends a packet to a new queue, and returns its completion signal.
fn submit(header: u32, body: [u64; 6]) -> hsa_signal_t {
    let (mut queue, completion) = (ptr::null_mut(), signal(1));
    hsa!(hsa_queue_create(gpu(), 64, 0, None, ptr::null_mut(), 0, 0, &raw mut queue));
    assert_eq!(try_hsa!(hsa_queue_add_write_index_screlease(queue, 1)), 0);
    // SAFETY: the queue is live, and its first slot is ours.
    let (slot, queue) = unsafe { (&*(*queue).base_address.cast::<[AtomicU64; 8]>(), *queue) };
    let words =
        [header.into()].into_iter().chain(body).chain([completion.handle]).collect::<Vec<_>>();
    slot.iter().zip(words).rev().for_each(|(place, word)| place.store(word, SeqCst));
    store(queue.doorbell_signal, 0);
    completion
}

#[test]
fn barriers_wait_for_all_or_for_any() {
    let [first, second] = [1, 1].map(signal);
    let [all, any] = [HSA_PACKET_TYPE_BARRIER_AND, HSA_PACKET_TYPE_BARRIER_OR]
        .map(|kind| submit(kind, [first.handle, 0, 0, second.handle, 0, 0]));
    assert!(!completes(any, BRIEFLY));
    store(second, 0);
    assert!(completes(any, LONG) && !completes(all, BRIEFLY));
    store(first, 0);
    assert!(completes(all, LONG));
}

#[test]
fn a_value_barrier_compares_masked_bits() {
    let (watched, header) = (signal(0x102), HSA_AMD_PACKET_TYPE_BARRIER_VALUE << 16);
    let completion =
        submit(header, [watched.handle, 3, 0xff, HSA_SIGNAL_CONDITION_GTE.into(), 0, 0]);
    assert!(!completes(completion, BRIEFLY));
    store(watched, 4);
    assert!(completes(completion, LONG));
}

fn aborts(why: &str, start: impl FnOnce() -> hsa_signal_t) {
    let outcome = in_child(&[], Vec::new, |_| _ = completes(start(), LONG));
    outcome.died_of(libc::SIGABRT).said(&[why]);
}

#[test]
fn an_unknown_packet() {
    aborts("unknown type 9", || submit(9, [0; 6]));
}

#[test]
fn a_dispatch_of_no_kernel() {
    aborts("0x1240, where no kernel", || {
        submit(HSA_PACKET_TYPE_KERNEL_DISPATCH, [0, 0, 0, 0x1240, 0, 0])
    });
}

#[test]
fn a_copy_outside_every_allocation() {
    aborts("8 bytes at 0x1000 is outside every allocation", || {
        let (gpu, address, completion) = (gpu(), ptr::without_provenance_mut(0x1000), signal(1));
        hsa!(hsa_amd_memory_async_copy(address, gpu, address, gpu, 8, 0, ptr::null(), completion));
        completion
    });
}

/// The library holds an LLVM, which must not take the place of HIP's or the program's.
#[test]
fn only_hsa_names_are_exported() {
    let library = fs::read(emulator_path()).unwrap();
    let file = object::File::parse(&library[..]).unwrap();
    let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    let names = defined.map(|symbol| symbol.name().unwrap());
    assert_eq!(names.filter(|name| !name.starts_with("hsa_")).collect::<Vec<_>>(), [""; 0]);
}
