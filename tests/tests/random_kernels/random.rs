//! The settings that choose the random kernels, and how many of them run.

use std::env;

use fastrand::Rng;

/// A generator with the seed in `CARMINE_TEST_SEED`, or with a fixed one.
pub fn generator() -> Rng {
    Rng::with_seed(env::var("CARMINE_TEST_SEED").map_or(1, |it| it.parse().unwrap()))
}

/// How many cases to run. `CARMINE_TEST_SWEEP=long` runs twenty times the usual number.
pub fn cases(usual: u32) -> u32 {
    if env::var("CARMINE_TEST_SWEEP").is_ok_and(|it| it == "long") { 20 * usual } else { usual }
}
