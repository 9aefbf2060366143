//! The settings that choose how many random cases a test tries, which, and on which GPUs.

use std::env;

/// Whether `CARMINE_TEST_SWEEP=long` asks for the tests at full length.
pub fn is_long() -> bool {
    env::var("CARMINE_TEST_SWEEP").is_ok_and(|it| it == "long")
}

/// The number in `CARMINE_TEST_SEED`, or else one.
pub fn seed() -> u64 {
    env::var("CARMINE_TEST_SEED").map_or(1, |it| it.parse().expect("a number in CARMINE_TEST_SEED"))
}

/// The GPUs that a test goes through by itself. On a card there is only one, whatever its name here.
pub fn all_gpus() -> &'static [&'static str] {
    let count = if cfg!(driver = "emulator") { manifest::EMULATED_GPUS.len() } else { 1 };
    &manifest::EMULATED_GPUS[..count]
}

/// The same at full length, and otherwise one GPU of each wave width. That suits code which has no other variants.
pub fn some_gpus() -> Vec<&'static str> {
    let is_chosen =
        |gpu: &&str| is_long() || [manifest::DEFAULT_EMULATED_GPU, "gfx942"].contains(gpu);
    all_gpus().iter().copied().filter(is_chosen).collect()
}
