//! The settings that choose the random kernels, and how many of them run.

use std::env;

use fastrand::Rng;

/// The seed in `CARMINE_TEST_SEED`, or a fixed one.
pub fn seed() -> u64 {
    env::var("CARMINE_TEST_SEED").map_or(1, |it| it.parse().unwrap())
}

pub fn generator() -> Rng {
    Rng::with_seed(seed())
}

/// How many cases to run. `CARMINE_TEST_SWEEP=long` runs twenty times the usual number.
pub fn cases(usual: u32) -> u32 {
    cases_or(usual, 20 * usual)
}

pub fn cases_or(usual: u32, long: u32) -> u32 {
    if env::var("CARMINE_TEST_SWEEP").is_ok_and(|it| it == "long") { long } else { usual }
}
