//! Assertions that several test suites share.

use std::panic::{self, AssertUnwindSafe};

use rayon::prelude::*;

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Checks each item, on all cores. What the pool's threads print goes to the first test that used them, and is lost
/// if that one passes. So a failure's message is raised again on the caller's thread.
#[track_caller]
pub fn check_each<T: Send>(items: impl Iterator<Item = T> + Send, check: impl Fn(T) + Send + Sync) {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| items.par_bridge().for_each(check)));
    if let Err(failure) = outcome {
        let formatted = failure.downcast_ref::<String>().map(String::as_str);
        panic!("{}", formatted.or(failure.downcast_ref().copied()).unwrap_or("a check failed"));
    }
}
