//! Runs random kernels whose threads wait for each other, with member masks, barriers, locks and flags.
//!
//! A `plan` says what the threads do together, in an order that has no race and no deadlock. The
//! `generator` hides that in control flow which takes each thread there by a way of its own. The result
//! is a kernel in a small `language`, which is printed as `ptx` for the driver, and run thread by
//! thread in an `interpreter`.

mod generator;
mod interpreter;
mod language;
mod plan;
mod ptx;

use std::{
    io::{self, Write},
    process,
    sync::mpsc,
    thread,
    time::Duration,
};

use carmine_tests::{Gpu, check_each, sweep};
use fastrand::Rng;

use self::{language::Kernel, plan::Plan};
use crate::random;

/// Each result is computed under this many schedules, which must agree.
const SCHEDULES: u64 = 2;

/// Each kernel has the next seed, so `CARMINE_TEST_SEED` can start with one that has failed.
#[test]
fn threads_wait_for_each_other_as_in_an_interpreter() {
    check_each((sweep::seed()..).take(random::cases_or(60, 5000) as usize), compare);
}

fn compare(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let plan = Plan::random(random);
    let kernel = generator::kernel(&plan, random);
    let (text, gpu) = (ptx::module(&kernel), Gpu::get());
    let wanted = expected(&kernel, seed);

    let memory = gpu.buffer(&vec![0u32; wanted.len()]);
    let (block, arguments) = ([kernel.threads, 1, 1], [memory.address(), kernel.argument.into()]);
    let _watch = abort_on_a_hang(format!("seed {seed}: the kernel does not end\n{text}"));
    let run = gpu.load(&*text).and_then(|module| module.launch("test", [1; 3], block, &arguments));
    assert!(run.is_ok(), "seed {seed}: {run:?}\n{text}");
    let wrong = memory.read::<u32>().iter().zip(&wanted).position(|(got, wanted)| got != wanted);
    assert!(wrong.is_none(), "seed {seed}: word {wrong:?} is wrong\n{text}");
}

/// Ends the process with a message unless the result is dropped in time. A kernel takes under a second.
fn abort_on_a_hang(message: String) -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        if receiver.recv_timeout(Duration::from_secs(120)) == Err(mpsc::RecvTimeoutError::Timeout) {
            // The test harness would keep what `eprintln` prints.
            _ = io::stderr().write_all(message.as_bytes());
            process::abort();
        }
    });
    sender
}

fn expected(kernel: &Kernel, seed: u64) -> Vec<u32> {
    let mut results = (0..SCHEDULES).map(|it| interpreter::run(kernel, Rng::with_seed(seed ^ it)));
    let first = results.next().unwrap();
    assert!(results.all(|it| it == first), "seed {seed}: the kernel has a race");
    first
}
