//! The trials of what a running kernel is given: `printf`, `trap`, the clocks and a stack.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use cuda_types::*;

use super::Fixture;

/// The kernel itself prints the line that reports this trial, so output that is lost counts as a fault.
pub fn printing(fixture: &Fixture) -> Result<String> {
    // SAFETY: the kernel takes nothing.
    unsafe { fixture.start("print", [1, 1], &[]) }?;
    fixture.context.synchronise()?;
    Ok(String::new())
}

pub fn trap(fixture: &Fixture) -> Result<String> {
    // SAFETY: the kernel takes nothing.
    unsafe { fixture.start("fail", [8, 128], &[]) }?;
    expect_failure(fixture.context.synchronise(), CUDA_ERROR_LAUNCH_FAILED)?;
    Ok("a `trap` has stopped its kernel, and is reported".into())
}

fn expect_failure<T>(outcome: Result<T, driver_client::Error>, code: CUresult) -> Result<()> {
    let Err(error) = outcome else { anyhow::bail!("the kernel's failure is not reported") };
    if error.code == code { Ok(()) } else { Err(error.into()) }
}

/// The GPU's two clocks at one moment, and the host's times between which that moment lies.
struct Reading {
    before: Instant,
    /// `%globaltimer` and `%clock64`.
    ticks: [u64; 2],
    after: Instant,
}

/// The GPU reads its clocks twice, and the host reads its own before and after each time.
pub fn clocks(fixture: &Fixture) -> Result<String> {
    /// This is far more than a crystal drifts, and far less than a wrong rate would be off by.
    const TOLERANCE: f64 = 0.01;
    let read = || -> Result<Reading> {
        let before = Instant::now();
        // SAFETY: the kernel takes four words.
        let words = unsafe { fixture.run("clocks", [1, 1], &[0; 4], &[]) }?;
        let ticks = [0, 2].map(|at| u64::from(words[at]) | u64::from(words[at + 1]) << 32);
        Ok(Reading { before, ticks, after: Instant::now() })
    };
    // The first launch compiles the kernel, and so takes too long to give a close reading.
    read()?;
    let first = read()?;
    thread::sleep(Duration::from_millis(500));
    let second = read()?;
    let least = (second.before - first.after).as_secs_f64();
    let most = (second.after - first.before).as_secs_f64();
    let kilohertz = fixture.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?;
    let clocks = [("%globaltimer", 1e9), ("%clock64", 1e3 * f64::from(kilohertz))];
    for (index, (name, hertz)) in clocks.into_iter().enumerate() {
        let seconds = second.ticks[index].wrapping_sub(first.ticks[index]) as f64 / hertz;
        ensure!(
            (least * (1.0 - TOLERANCE)..most * (1.0 + TOLERANCE)).contains(&seconds),
            "{name} has counted {seconds:.3} s while the host counted {least:.3} to {most:.3} s"
        );
    }
    Ok(format!("both keep time with the host, and %clock64 runs at {} MHz", kilohertz / 1000))
}

/// Each thread recurses beside a local array, and then one launch recurses without end.
pub fn scratch(fixture: &Fixture) -> Result<String> {
    const DEPTH: u32 = 8;
    const SHAPE: [u32; 2] = [16, 256];
    let words = vec![0; (SHAPE[0] * SHAPE[1]) as usize];
    // SAFETY: there is a word for each thread.
    let run = |depth: u32| unsafe { fixture.run("recurse", SHAPE, &words, &[depth.into()]) };
    for (thread, got) in (0..).zip(run(DEPTH)?) {
        let wanted = (1..=DEPTH).fold(0, |sum, level| 3 * sum + thread + level) + thread;
        ensure!(got == wanted, "thread {thread} has computed {got}, not {wanted}");
    }
    expect_failure(run(u32::MAX), CUDA_ERROR_HARDWARE_STACK_ERROR)?;
    Ok("recursion beside a local array is right, and an overflow is reported".into())
}
