//! The `carmine` executable. This file parses the command line, and each command has a module.
//!
//! The executable is also the driver's compiler: the driver starts it as `carmine worker`, a hidden
//! command. `docs/cli.md` is the user's reference.

mod cache;
mod check;
mod compile;
mod doctor;
mod driver;
mod dump;
mod input;
mod installation;
mod precompile;
mod run;
mod worker;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser};

/// This allocator replaces `malloc` for LLVM too, which spends a tenth of its time in `malloc`.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "carmine", version, about)]
enum Command {
    /// Run a CUDA program on Carmine
    Run(run::Arguments),
    /// Say whether CUDA code translates, and why not; needs no GPU
    Check(check::Arguments),
    /// Compile for an AMD GPU, without the cache
    Compile(compile::Arguments),
    /// Fill the cache with a program's kernels, on all cores
    Precompile(precompile::Arguments),
    /// Check the set-up, and say how to mend it
    Doctor(doctor::Arguments),
    /// Build the driver, the libraries and the emulator, which `cargo install` leaves out
    Setup,
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Manage the cache of compiled kernels
    #[command(subcommand)]
    Cache(cache::Action),
    /// Compile for the driver that started this process
    #[command(hide = true)]
    Worker,
}

fn main() -> ExitCode {
    // The libraries report a setting with a bad value as a logged warning.
    let log = tracing_subscriber::fmt().without_time().with_target(false).with_writer(io::stderr);
    log.with_max_level(tracing_subscriber::filter::LevelFilter::WARN).init();
    execute(Command::parse()).unwrap_or_else(|error| {
        eprintln!("carmine: {error:#}");
        ExitCode::FAILURE
    })
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => return run::run(&arguments),
        Command::Check(arguments) => return check::check(&arguments),
        Command::Precompile(arguments) => return precompile::precompile(&arguments),
        Command::Doctor(arguments) => return doctor::doctor(&arguments),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "carmine", &mut io::stdout());
        }
        Command::Setup => installation::set_up()?,
        Command::Compile(arguments) => compile::compile(&arguments)?,
        Command::Cache(action) => cache::manage(action)?,
        // SAFETY: this process has opened no file, so it owns no descriptor beyond the standard three.
        Command::Worker => unsafe { compile_service::run_worker::<worker::Parsed>() }?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A number with its noun, as in "1 kernel" or "2 kernels".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
