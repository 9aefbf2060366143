//! `carmine doctor`, which checks in turn each thing that a CUDA program depends on: the compiler,
//! the cache, the driver, HIP and each GPU.
//!
//! Each line is printed as soon as it is known, because a faulty GPU may end the process.

mod machine;
mod rows;
mod sweep;

use std::{
    env,
    fmt::Display,
    process::{Command, ExitCode},
};

use abi::setup::{Gpu, Setup};
use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use compile_service::{Cache, Compiler, Module};

use crate::{
    driver::Driver,
    installation,
    run::{self, Emulation},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also try a range of instructions on each GPU, for a report to paste into an issue
    #[arg(long)]
    self_test: bool,
    #[command(flatten)]
    emulation: Emulation,
}

#[derive(Default)]
struct Report {
    faults: usize,
}

impl Report {
    fn line(&self, mark: &str, topic: &str, text: impl Display) {
        println!("{mark:<6}{topic:<14}{}", text.to_string().replace('\n', &format!("\n{:20}", "")));
    }

    fn check(&mut self, topic: &str, outcome: Result<impl Display>) -> bool {
        match &outcome {
            Ok(text) => self.line("ok", topic, text),
            Err(error) => self.line("FAULT", topic, format_args!("{error:#}")),
        }
        self.faults += usize::from(outcome.is_err());
        outcome.is_ok()
    }

    /// Like `check`, for a problem that does not stop a program and so does not count as a fault.
    fn note(&self, topic: &str, outcome: Result<String>) {
        match outcome {
            Ok(text) => self.line("ok", topic, text),
            Err(error) => self.line("note", topic, format_args!("{error:#}")),
        }
    }
}

pub fn doctor(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.emulation.emulate.is_some() {
        let mut again = Command::new(env::current_exe()?);
        again.arg("doctor").args(arguments.self_test.then_some("--self-test"));
        return run::start(&mut again, &arguments.emulation);
    }
    let mut report = Report::default();
    println!("Carmine {} on {}", env!("CARGO_PKG_VERSION"), machine::system());
    report.check("Compiler", compiler());
    report.note("Cache", cache());
    report.note("Other driver", machine::other_drivers());
    if cfg!(target_os = "linux") && env::var_os(run::EMULATED_GPUS_SETTING).is_none() {
        report.check("GPU access", machine::access("/dev".as_ref()));
    }
    match Driver::open().and_then(|driver| Ok((driver.setup()?, driver))) {
        Ok((setup, driver)) => examine(&mut report, &driver, setup, arguments.self_test),
        Err(error) => _ = report.check("Driver", Err::<&str, _>(error)),
    }
    match report.faults {
        0 => println!("\nCarmine is ready."),
        faults => {
            println!("\n{}; docs/troubleshooting.md says more.", crate::count(faults, "fault"))
        }
    }
    Ok(ExitCode::from(u8::from(report.faults > 0)))
}

fn examine(report: &mut Report, driver: &Driver, setup: Setup, self_test: bool) {
    let Setup { places, hip, gpus, fault } = setup;
    report.check("Driver", installation::driver().map(|path| path.display().to_string()));
    report.line("", "HIP's places", places.join("\n"));
    hip.iter().for_each(|hip| report.line("ok", "HIP", hip));
    if let Some(fault) = fault {
        report.check(if hip.is_some() { "GPU" } else { "HIP" }, Err::<&str, _>(anyhow!(fault)));
        if cfg!(target_os = "linux") {
            report.line("", "", "`carmine doctor --emulate` checks the rest without a GPU.");
        }
    }
    for (device, Gpu { name, architecture }) in (0..).zip(gpus) {
        let supported = match architecture.parse::<ptx::Target>() {
            Ok(_) => Ok(format!("{name}, {architecture}")),
            Err(error) => Err(anyhow!("{name}: {error}; hide it with CUDA_VISIBLE_DEVICES")),
        };
        if report.check(&format!("GPU {device}"), supported) {
            let advice = "this is a bug: please report it, with all that this command prints";
            let first = sweep::run(driver, device, &rows::ROWS[0]).context(advice);
            if report.check("Kernel", first.map(|()| "ran, with the right results")) && self_test {
                let try_row = |row: &&rows::Row| match sweep::run(driver, device, row) {
                    Ok(()) => true,
                    Err(error) => report.check("Self-test", Err::<&str, _>(error)),
                };
                let (passed, all) = (rows::ROWS.iter().filter(try_row).count(), rows::ROWS.len());
                report.line("", "Self-test", format_args!("{passed} of {all} tests pass"));
            }
        }
    }
}

/// Compiles a small kernel in a worker process, as the driver would.
fn compiler() -> Result<String> {
    let (path, text) = (env::current_exe()?, sweep::ptx(&rows::ROWS[0]));
    let module = Module::new(fatbin::Image::parse(text.as_bytes())?.select(86)?.into_owned());
    Compiler::with_cache(&path, None)
        .compile(&module, "test", "gfx1100", abi::Variant::plain(abi::MAX_BLOCK_THREADS))
        .context("check that the folder for temporary files (TMPDIR) exists and has room")?;
    Ok(path.display().to_string())
}

fn cache() -> Result<String> {
    const COST: &str = "so each run compiles its kernels again";
    let cache = Cache::from_environment().with_context(|| {
        format!(
            "it is off, {COST}; unset CUDA_CACHE_DISABLE, or name a folder in CARMINE_CACHE_DIR"
        )
    })?;
    let folder = cache.folder().display();
    let usage = cache.check().and_then(|()| cache.usage()).with_context(|| {
        format!("{folder} cannot be written, {COST}; name another folder in CARMINE_CACHE_DIR")
    })?;
    Ok(format!("{folder}, {} of {}", ByteSize(usage.bytes), ByteSize(cache.max_size())))
}
