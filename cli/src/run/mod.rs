//! `carmine run`, which starts a program with Carmine's driver loaded ahead of any other.
//!
//! This file has the options and the environment that both platforms share. `unix.rs` and
//! `windows.rs` get the libraries into the program.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::{
    env,
    ffi::OsString,
    io,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::installation::Installation;

/// Tells the emulator which GPUs to present.
pub const EMULATED_GPUS_SETTING: &str = "CARMINE_EMULATOR_GPUS";

const NVCC_FLAGS: &str = "NVCC_APPEND_FLAGS";

#[derive(clap::Args)]
pub struct Emulation {
    /// Use a GPU emulated in software, in place of a real one. Several are separated by commas
    #[arg(
        long,
        value_name = "GFX",
        value_parser = PossibleValuesParser::new(manifest::EMULATED_GPUS),
        value_delimiter = ',',
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = manifest::DEFAULT_EMULATED_GPU
    )]
    pub emulate: Option<Vec<String>>,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    emulation: Emulation,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut command = platform::command(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    start(&mut command, &arguments.emulation)
}

/// Starts a program on Carmine. This returns only if the program did not start.
pub fn start(command: &mut Command, emulation: &Emulation) -> Result<ExitCode> {
    // These make the compilers that the program uses leave PTX in what they write.
    let nvcc_flags = [env::var_os(NVCC_FLAGS).unwrap_or_default(), "-lineinfo".into()];
    command.env(NVCC_FLAGS, nvcc_flags.join(" ".as_ref()));
    command.env("CUPY_COMPILE_WITH_PTX", "1").env_remove("TRITON_DISABLE_LINE_INFO");
    add_settings(command);

    let error = platform::start(command, &Installation::find()?, emulation.emulate.as_deref())?;
    eprintln!("carmine: cannot run {}: {error}", command.get_program().display());
    // These are a shell's exit codes for a program that is not found, and one that cannot be run.
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}

/// Gives the program the settings for all programs, and those for the name by which the user has started it.
///
/// The hooks apply the table too, but they see only the executable that runs in the end. That has another name
/// if the user's is a symbolic link or a wrapper script.
fn add_settings(command: &mut Command) {
    let program = command.get_program().to_owned();
    let files = [Path::new(&program), Path::new(manifest::EVERY_PROGRAM)];
    let settings = files.into_iter().flat_map(manifest::settings_for);
    command.envs(settings.filter(|(name, _)| env::var_os(name).is_none()));
}
