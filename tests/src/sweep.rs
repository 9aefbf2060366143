//! The settings that choose how many random cases a test tries, and which.

use std::env;

/// Whether `CARMINE_TEST_SWEEP=long` asks for the tests at full length.
pub fn is_long() -> bool {
    env::var("CARMINE_TEST_SWEEP").is_ok_and(|it| it == "long")
}

/// The number in `CARMINE_TEST_SEED`, or else one.
pub fn seed() -> u64 {
    env::var("CARMINE_TEST_SEED").map_or(1, |it| it.parse().expect("a number in CARMINE_TEST_SEED"))
}
