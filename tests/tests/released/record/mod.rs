//! Records a release, in a folder that is named after its commit. Two releases may have the same
//! version number.
//!
//! Run `cargo xtask build` in a git checkout of the release, and then, in this one:
//!
//! ```sh
//! CARMINE_TEST_RELEASE=CHECKOUT CARMINE_TEST_DIST=CHECKOUT/target/dist \
//!     cargo test --release --package released -- --ignored
//! ```
//!
//! Then add the commit to `releases!` in `rust_items.rs`, any new crate to this package's
//! dependencies, and a probe for any new setting to `settings.rs`.

mod items;
mod syntax;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::{dist, execute};
use serde_json::Value;

use crate::{
    cargo,
    commands::{add_from_help, architectures, build_xtask},
    features, files, json,
    listing::{self, Listing},
    settings,
};

/// The help leaves these out.
const HIDDEN_COMMANDS: [&str; 1] = ["carmine worker"];

/// These libraries serve only Carmine's own tests.
const NOT_RELEASED: [&str; 2] = ["carmine_tests", "test-bindings"];

/// The packages whose items one of ours exports with a `*`.
const REEXPORTED: [&str; 1] = ["llvm-sys"];

#[test]
#[ignore = "records a release; see the comment of this module"]
fn record() {
    let checkout =
        env::var_os("CARMINE_TEST_RELEASE").expect("CARMINE_TEST_RELEASE names a checkout");
    let checkout = Path::new(&checkout);
    let packages = features::packages(checkout);
    let mut git = Command::new("git");
    let commit = execute(git.args(["rev-parse", "--short=7", "HEAD"]).current_dir(checkout));
    let folder = listing::folder().join(commit.success().stdout.trim());
    fs::create_dir_all(&folder).unwrap();
    let write =
        |name, listing: Listing| fs::write(folder.join(name), listing::format(&listing)).unwrap();

    write("files.txt", files::files());
    write("exports.txt", files::exports());
    write("architectures.txt", architectures());
    write("json.txt", json::fields());
    write("features.txt", features::features(checkout));
    write("settings.txt", settings::documented(checkout));

    let mut commands = Listing::new();
    for command in ["carmine"].iter().chain(&HIDDEN_COMMANDS) {
        add_from_help(&mut commands, &dist().join("carmine"), command);
    }
    write("carmine.txt", commands);

    // An xtask that does not use clap has a help of another form, and its record is written by hand.
    let xtask = packages.iter().find(|package| package["name"] == "xtask").unwrap();
    if xtask["dependencies"].as_array().unwrap().iter().any(|it| it["name"] == "clap") {
        let mut commands = Listing::new();
        add_from_help(&mut commands, &build_xtask(&mut release_cargo(checkout, "build")), "xtask");
        write("xtask.txt", commands);
    }

    fs::write(folder.join("rust.rs"), rust_items(checkout, &packages)).unwrap();
}

/// The release is built apart, so that it does not displace the build of this checkout.
fn release_target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("released")
}

fn release_cargo(checkout: &Path, subcommand: &str) -> Command {
    let mut command = cargo(checkout, subcommand);
    command.env("CARGO_TARGET_DIR", release_target());
    command
}

/// Lists the items from rustdoc's JSON. That format is unstable, so a later Rust may need changes
/// here, but the result is plain Rust that any version can check.
fn rust_items(checkout: &Path, packages: &[Value]) -> String {
    let is_library = |target: &Value| {
        target["kind"].as_array().unwrap().iter().any(|kind| kind == "lib" || kind == "rlib")
    };
    let libraries =
        packages.iter().filter(|it| it["targets"].as_array().unwrap().iter().any(is_library));
    let mut names: Vec<_> = libraries.map(|package| package["name"].as_str().unwrap()).collect();
    names.retain(|name| !NOT_RELEASED.contains(name));
    names.sort_unstable();

    let mut doc = release_cargo(checkout, "doc");
    doc.arg("--no-deps").args(names.iter().chain(&REEXPORTED).flat_map(|name| ["--package", name]));
    doc.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json --document-hidden-items");
    execute(doc.env("RUSTC_BOOTSTRAP", "1")).success();

    let read = |name: &&str| {
        let path = release_target().join(format!("doc/{}.json", name.replace('-', "_")));
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    };
    let ours: Vec<_> = names.iter().map(read).collect();
    items::list(&ours, &REEXPORTED.each_ref().map(read))
}
