//! Helpers for finding the checkout's folders, and for running cargo and other programs in it.

use std::{
    env, fs,
    path::{self, Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use toolchain::LLVM_PREFIX_SETTING;

use crate::{dist, platform::Platform};

/// Everything but the tools. Every command selects the same packages in the same profile, so that
/// features resolve alike and nothing is compiled twice.
pub const PRODUCT: &[&str] =
    &["--release", "--workspace", "--exclude", "xtask", "--exclude", "bindings"];

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the checkout")
}

/// Cargo's target folder, however it was set: this program is its `debug/xtask`.
pub fn target() -> PathBuf {
    let program = env::current_exe().expect("a running program has a path");
    program.ancestors().nth(2).expect("xtask lies in a target folder").into()
}

pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.arg(subcommand).current_dir(root()).env("CARGO_TARGET_DIR", target());
    // Build scripts run in their own folders, where a relative path would be wrong.
    if let Some(Ok(prefix)) = env::var_os(LLVM_PREFIX_SETTING).map(path::absolute) {
        command.env(LLVM_PREFIX_SETTING, prefix);
    }
    command
}

/// `cargo test`, for the product as it was last built.
pub fn tests() -> Command {
    let mut command = cargo("test");
    command.args(PRODUCT).env("CARMINE_TEST_DIST", dist::folder(Platform::Host));
    // The tests load the driver from that folder. Cargo compiles it again only for its few unit tests.
    command.arg("--config=profile.release.package.zluda_driver.opt-level=0");
    command.envs(EXECUTABLES.as_ref().map(|folder| ("CARMINE_TEST_PROGRAMS", folder)));
    command
}

/// Where the tests keep the programs that they have compiled. It is empty when this process first needs it.
static EXECUTABLES: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = target().join("test-programs");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).ok().map(|()| folder)
});

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed with {status}", describe(command));
    Ok(())
}

/// What a program prints, if it is there and succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Copies a file or a folder. If `to` is a folder, the copy goes into it.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    run(Command::new("cp").args(["--recursive", "--no-dereference"]).args([from, to]))
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
