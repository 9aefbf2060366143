//! `cargo xtask`, which automates all work on a checkout: fetching the toolchain, building,
//! linting, testing, benchmarking and packaging. `docs/building.md` describes each command.

mod arguments;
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
use toolchain::{BUNDLES, CORPUS, LLAMA_CPP, RUFF};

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
        Task::Bench { parts } => bench(&parts),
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

fn bench(parts: &[String]) -> Result<()> {
    setup::ensure(&[&FOR_TESTS[..], &[CORPUS]].concat())?;
    dist::build(Platform::Host)?;
    let mut command = tests();
    command.args(["--bench", "speed", "--"]).args(parts);
    command.env("CARMINE_TEST_PROGRESS", shell::target().join("conformance"));
    let is_named = |name| parts.iter().any(|part| part == name);
    for (part, package) in [("blas", debian::ROCBLAS), ("fft", debian::ROCFFT)] {
        if is_named(part) {
            anyhow::ensure!(
                !(is_named("blas") && is_named("fft")),
                "`blas` and `fft` each need a run of their own"
            );
            command.env("CARMINE_TEST_HIP", package.fetch()?);
        }
    }
    if is_named("optix") {
        setup::ensure(&[toolchain::EMBREE])?;
    }
    if is_named("llama") {
        setup::ensure(&[LLAMA_CPP, toolchain::HIP_CLANG])?;
        command.env("CARMINE_TEST_GGML", ggml::fetch()?);
    }
    if is_named("release") {
        setup::ensure(&[LLAMA_CPP])?;
    }
    if is_named("blender") {
        setup::ensure(&[toolchain::MICROMAMBA])?;
    }
    if ["release", "blender", "growth"].into_iter().any(is_named) {
        command.env("CARMINE_TEST_RELEASE", release::build()?);
    }
    if demo::has_amd_gpu() && env::var_os("CARMINE_TEST_DRIVER").is_none() {
        command.env("CARMINE_TEST_DRIVER", "amd");
    }
    run(&mut command)
}
