//! `cargo xtask`, which automates all work on a checkout: fetching the toolchain, building,
//! linting, testing, benchmarking and packaging. `docs/building.md` describes each command.

mod arguments;
mod bench;
mod conformance;
mod debian;
mod demo;
mod dist;
mod fronts;
mod ggml;
mod gpus;
mod package;
mod platform;
mod release;
mod setup;
mod shell;
mod windows;

use std::{
    env,
    ffi::OsString,
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::{CommandFactory, Parser};
use toolchain::{BUNDLES, RUFF};

use arguments::{Arguments, Choice, Task};
use platform::Platform;
use setup::FOR_TESTS;
use shell::{PRODUCT, cargo, run, tests};

fn main() -> ExitCode {
    match dispatch(Arguments::parse().task) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(task: Option<Task>) -> Result<()> {
    let Some(task) = task else { return Ok(Arguments::command().print_help()?) };
    match task {
        Task::Setup => setup::ensure(&FOR_TESTS),
        Task::Build(Choice { target }) => dist::build(target),
        Task::Complete { executable } => dist::complete(&executable),
        Task::Package(Choice { target }) => package::package(target),
        Task::Demo { emulate } => {
            setup::ensure(&BUNDLES)?;
            dist::build(Platform::Host)?;
            demo::build_and_run(emulate, None)
        }
        Task::Test(arguments) => test(&arguments.into_words()),
        Task::Conformance { parts, sample } => conformance::run_parts(&parts, sample),
        Task::Bench { parts } => bench::run_parts(&parts),
        Task::Bindings => {
            setup::ensure(&FOR_TESTS)?;
            run(cargo("run").args(["--package", "bindings"]))
        }
    }
}

/// With arguments the user wants particular tests, so the other GPUs, xtask's own tests and the
/// demo are left out.
fn test(arguments: &[OsString]) -> Result<()> {
    const TOOLS: [&[&str]; 2] =
        [&["--package", "xtask", "--all-features"], &["--package", "bindings"]];

    setup::check_lint_tools()?;
    setup::ensure(&[&FOR_TESTS[..], &[RUFF]].concat())?;
    run(cargo("fmt").args(["--all", "--check"]))?;
    for check in [&["check"][..], &["format", "--check"]] {
        let mut ruff = Command::new(RUFF.prefix().join("python-scripts/ruff"));
        run(ruff.args(check).arg("--no-cache").arg(shell::root().join("tests")))?;
    }
    for packages in [PRODUCT].iter().chain(&TOOLS) {
        run(cargo("clippy").args(*packages).args(["--all-targets", "--", "--deny", "warnings"]))?;
    }
    windows::lint::run()?;
    dist::build(Platform::Host)?;
    run(tests().args(arguments))?;
    if arguments.is_empty() {
        if env::var("CARMINE_TEST_DRIVER").ok().is_none_or(|driver| driver == "emulator") {
            gpus::test_sample()?;
        }
        run(cargo("test").args(TOOLS[0]))?;
        demo::build_and_run(true, Some(&shell::target().join("demo/cache")))?;
    }
    Ok(())
}
