//! Chooses the random kernels, and how many of them run.

use carmine_tests::sweep;
use fastrand::Rng;

pub fn generator() -> Rng {
    Rng::with_seed(sweep::seed())
}

/// How many cases to run. A long sweep runs twenty times the usual number.
pub fn cases(usual: u32) -> u32 {
    cases_or(usual, 20 * usual)
}

pub fn cases_or(usual: u32, long: u32) -> u32 {
    if sweep::is_long() { long } else { usual }
}
