//! Tests that the emulator exposes mistakes which hardware might let pass. Fresh state holds a poison
//! value. An access out of bounds, or a read of a result that was not waited for, aborts the process
//! with a message.

use emulated_gpu::POISON;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{
    child::{Outcome, in_child},
    hip::{Buffer, Module, hip, kernels},
};

kernels!("strictness.hip");

#[test]
fn fresh_registers_shared_memory_and_scratch_hold_poison() {
    let out = Buffer::from(&[0u32; 4]);
    KERNELS.launch("fresh_state", 1, 1).run(&[out.address(), 5]);
    assert_eq!(out.read(), [POISON; 4]);
}

#[test]
fn fresh_allocations_hold_poison() {
    for len in [1, 5000, (9 << 20) / 4 + 1] {
        for buffer in [Buffer::<u32>::fresh(len), Buffer::fresh_pinned(len)] {
            assert!(buffer.read() == vec![POISON; len]);
        }
    }
}

/// Runs `kernel` on the address that `memory` gives and on `index`, and checks that it aborts the
/// process with a line that names it. The child prints the address of the indexed word first.
fn faults_on(memory: fn() -> u64, kernel: &str, index: u64, gpus: &str) -> Outcome {
    let body = |code| {
        let (module, address) = (Module::load(code).unwrap(), memory());
        eprintln!("{:#x}", address + 4 * index);
        module.launch(kernel, 1, 1).run(&[address, index]);
    };
    let settings = [("CARMINE_EMULATOR_GPUS", gpus)];
    in_child(&settings, || CODE.clone(), body).died_of(libc::SIGABRT)
}

fn ten_words() -> u64 {
    Box::leak(Box::new(Buffer::from(&[0u32; 10]))).address()
}

fn faults(kernel: &str, index: u64, why: &str) {
    faults_on(ten_words, kernel, index, "gfx1100").said(&[kernel, why]);
}

fn cannot_reach(memory: fn() -> u64, kernel: &str, index: u64, gpus: &str) {
    let outcome = faults_on(memory, kernel, index, gpus);
    outcome.said(&[kernel, outcome.errors().lines().next().unwrap(), "outside"]);
}

#[test]
fn a_load_just_past_an_allocation() {
    cannot_reach(ten_words, "load", 10, "gfx1100");
}

#[test]
fn a_store_to_freed_memory() {
    let freed = || {
        let freed = Buffer::<u32>::fresh(10).address();
        ten_words();
        freed
    };
    cannot_reach(freed, "store", 0, "gfx1100");
}

#[test]
fn a_store_to_host_memory_that_is_not_locked() {
    cannot_reach(|| vec![0u32; 10].leak().as_ptr() as u64, "store", 0, "gfx1100");
}

#[test]
fn a_store_to_another_gpu_without_peer_access() {
    let on_second = || {
        hip!(hipSetDevice(1));
        let on_second = ten_words();
        hip!(hipSetDevice(0));
        on_second
    };
    cannot_reach(on_second, "store", 0, "gfx1100,gfx1100");
}

#[test]
fn the_host_touching_device_memory() {
    let body = |_| {
        let address = ten_words();
        eprintln!("allocated");
        // SAFETY: the address is reserved but inaccessible, so the read only ends the child with SIGSEGV.
        unsafe { (address as *const u32).read_volatile() };
    };
    assert_eq!(in_child(&[], Vec::new, body).died_of(libc::SIGSEGV).errors(), "allocated\n");
}

/// HIP sizes a dispatch from the metadata, so a descriptor that is changed to need more than that
/// gets too little. Its first two words give the bytes of shared memory and of scratch.
fn starve(kernel: &str, word: u64, why: &str) {
    let greedy = || {
        let (file, name) = (object::File::parse(&CODE[..]).unwrap(), format!("{kernel}.kd"));
        let descriptor = file.symbol_by_name(&name).unwrap();
        let section = file.section_by_index(descriptor.section_index().unwrap()).unwrap();
        let offset = descriptor.address() - section.address() + section.file_range().unwrap().0;
        let mut code = CODE.clone();
        code[(offset + 4 * word) as usize..][..4].copy_from_slice(&4000u32.to_le_bytes());
        code
    };
    let body = |code| Module::load(code).unwrap().launch(kernel, 1, 1).run(&[ten_words(), 0]);
    in_child(&[], greedy, body).died_of(libc::SIGABRT).said(&[kernel, "4000", why]);
}

#[test]
fn a_dispatch_with_too_little_shared_memory() {
    starve("shared_store", 0, "LDS");
}

#[test]
fn a_dispatch_with_too_little_scratch() {
    starve("scratch_store", 1, "of scratch");
}

macro_rules! faults {
    ($($kernel:ident($index:literal) => $why:literal,)*) => {$(
        #[test]
        fn $kernel() {
            faults(stringify!($kernel), $index, $why);
        }
    )*};
}

faults! {
    shared_store(256) => "beyond the 1024 bytes of LDS",
    scratch_store(1000) => "bytes of scratch",
    undeclared_register(0) => "v200",
    unknown_instruction(0) => "bfff0000",
    early_vector_read(0) => "wait",
    early_scalar_read(0) => "wait",
    early_shared_read(0) => "wait",
    trap(0) => "s_trap",
}

#[test]
fn a_native_float_atomic_in_host_memory_faults() {
    let pinned = || Box::leak(Box::new(Buffer::<u32>::fresh_pinned(1))).address();
    faults_on(pinned, "float_sum", 0, "gfx1100").said(&["float_sum", "fine-grained"]);
}
