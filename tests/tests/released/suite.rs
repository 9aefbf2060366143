//! Fails if anything that a release offers has disappeared, so that what users built on it keeps
//! working.
//!
//! Each release has a folder beside this file, named after its commit, with a record of its files,
//! exports, commands, settings, JSON fields, cargo features and public Rust items. The tests need
//! only those records and the current build. Adding to the interface never fails them, and a record
//! is never edited to make one pass. [`record`] says how to add a release.

mod commands;
mod features;
mod files;
mod json;
mod listing;
mod record;
mod rust_items;
mod settings;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::{dist, source, without_our_cargo};

/// The root of the checkout under test.
fn checkout() -> PathBuf {
    source("..")
}

fn carmine() -> Command {
    Command::new(dist().join("carmine"))
}

/// Cargo in a checkout, with the target folder of this test. It leaves `Cargo.lock` as it is.
fn cargo(checkout: &Path, subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    without_our_cargo(&mut cargo).current_dir(checkout).args([subcommand, "--locked"]);
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    cargo
}
