//! The trials of memory: whether the host, the GPU and its blocks see each other's stores and atomics, and
//! whether a range of addresses can grow.

use std::{sync::atomic::Ordering::SeqCst, thread};

use anyhow::{Result, ensure};
use cuda_types::*;
use driver_client::call;

use super::Fixture;

const BLOCKS: u32 = 16;
const THREADS: u32 = 256;

/// A kernel reports its failures and its output in host memory, while it runs.
pub fn mailbox(fixture: &Fixture) -> Result<String> {
    const ROUNDS: u32 = 200;
    let words = fixture.host_visible_words(false, 4)?;
    // SAFETY: there are four words, which are never freed.
    unsafe { fixture.start("answer", [1, 1], &[words.as_ptr() as u64, ROUNDS.into()]) }?;
    for round in 1..=ROUNDS {
        words[1].store(round * round, SeqCst);
        words[0].store(round, SeqCst);
        while words[2].load(SeqCst) != round {
            let is_alive = fixture.is_busy()? || words[2].load(SeqCst) == round;
            ensure!(is_alive, "the kernel has ended without answering message {round}");
            thread::yield_now();
        }
        let answer = words[3].load(SeqCst);
        ensure!(answer == !(round * round), "the answer to message {round} is {answer:#x}");
    }
    fixture.context.synchronise()?;
    Ok(format!("a running kernel has answered {ROUNDS} messages from the host"))
}

pub fn host_atomics(fixture: &Fixture) -> Result<String> {
    atomics(fixture, false)
}

pub fn managed_atomics(fixture: &Fixture) -> Result<String> {
    atomics(fixture, true)
}

/// The host adds to the first word too, if the device says that it may.
fn atomics(fixture: &Fixture, is_managed: bool) -> Result<String> {
    let has = |attribute| fixture.attribute(attribute).map(|it| it != 0);
    let with_host = has(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)?
        && (!is_managed || has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)?);
    let (words, all) = (fixture.host_visible_words(is_managed, 8)?, BLOCKS * THREADS);
    // SAFETY: there are eight words, which are aligned and never freed.
    unsafe { fixture.start("atomics", [BLOCKS, THREADS], &[words.as_ptr() as u64]) }?;
    let mut sum = all;
    while with_host && fixture.is_busy()? {
        words[0].fetch_add(1, SeqCst);
        sum = sum.wrapping_add(1);
    }
    fixture.context.synchronise()?;

    let double = f64::from(all).to_bits();
    let wanted = [
        ("add.u32", sum),
        ("max.u32", all - 1),
        ("or.b32", all - 1),
        ("inc.u32", all % 1000),
        ("add.f32", (all as f32).to_bits()),
        ("min.s32", 1u32.wrapping_sub(all)),
        ("add.f64", double as u32),
        ("add.f64", (double >> 32) as u32),
    ];
    for ((name, wanted), got) in wanted.into_iter().zip(words.iter().map(|it| it.load(SeqCst))) {
        ensure!(got == wanted, "`red.{name}` by {all} threads gives {got:#x}, not {wanted:#x}");
    }
    let beside = if with_host { "beside the host's" } else { "while the host waits" };
    Ok(format!("the atomics of {all} threads are right, {beside}"))
}

pub fn fences(fixture: &Fixture) -> Result<String> {
    const LINKS: u32 = 512;
    // SAFETY: the kernel takes 130 words.
    let words = unsafe { fixture.run("chain", [LINKS, 32], &[0; 130], &[]) }?;
    let counts: Vec<_> = words.into_iter().skip(64).step_by(2).collect();
    ensure!(counts.iter().all(|&it| it == LINKS), "{LINKS} blocks have counted to {counts:?}");
    Ok(format!("a message has passed through {LINKS} blocks"))
}

/// A pool that grows by pieces of different sizes, as llama.cpp's does.
pub fn growing_mapping(fixture: &Fixture) -> Result<String> {
    const SIZES: [usize; 5] = [2 << 20, 4 << 20, 2 << 20, 10 << 20, 6 << 20];
    if fixture.attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)? == 0 {
        return Ok("not tried, since this HIP has no virtual memory management that works".into());
    }
    let mut location = CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, ..Default::default() };
    location.__bindgen_anon_1.id = fixture.device;
    let kind = CUmemAllocationProp {
        type_: CU_MEM_ALLOCATION_TYPE_PINNED,
        location,
        ..Default::default()
    };
    let access = CUmemAccessDesc { location, flags: CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
    let (driver, mut start, mut handle) = (fixture.context.driver(), 0, 0);
    // SAFETY: the only pointer is to a local variable.
    unsafe { call!(driver, cuMemAddressReserve(&mut start, SIZES.iter().sum(), 0, 0, 0)) }?;

    let (mut mapped, mut visits) = (0, Vec::new());
    for size in SIZES {
        let end = start + mapped as u64;
        mapped += size;
        visits.iter_mut().for_each(|it| *it += 1);
        visits.resize(mapped >> 20, 1);
        let (count, arguments) = (visits.len() as u32, [start, (end - start) >> 20]);
        // SAFETY: the piece lies in the reserved range, and each thread has a mapped MiB and a word.
        let got = unsafe {
            call!(driver, cuMemCreate(&mut handle, size, &kind, 0))?;
            call!(driver, cuMemMap(end, size, 0, handle, 0))?;
            call!(driver, cuMemSetAccess(end, size, &access, 1))?;
            fixture.run("visit", [1, count], &vec![0; visits.len()], &arguments)
        }?;
        ensure!(got == visits, "after growing to {count} MiB, the range holds {got:?}");
    }
    Ok(format!("a range has grown to {} MiB in {} uneven pieces", mapped >> 20, SIZES.len()))
}
