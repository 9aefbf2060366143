//! `carmine doctor`, which checks in turn each thing that a CUDA program depends on: the compiler,
//! the cache, the driver, HIP and each GPU.
//!
//! Each line is printed as soon as it is known, because a faulty GPU may end the process.

mod machine;
mod report;
mod rows;
mod self_test;
mod sweep;

use std::{
    env,
    process::{Command, ExitCode},
};

use abi::setup::{Gpu, Setup};
use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use clap::builder::PossibleValuesParser;
use compile_service::{Cache, Compiler, Module};

use self::report::Report;
use crate::{
    driver::Driver,
    installation::{self, Installation},
    run::{self, Emulation},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also try all that Carmine assumes of each GPU, and print a summary to paste into a report
    #[arg(long)]
    self_test: bool,
    #[command(flatten)]
    emulation: Emulation,
    /// Run only this trial of the self-test, in this process
    #[arg(long, hide = true, conflicts_with = "emulate", value_parser = PossibleValuesParser::new(self_test::names()))]
    trial: Option<String>,
    #[arg(long, hide = true, requires = "trial", default_value_t)]
    device: i32,
}

pub fn doctor(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.emulation.emulate.is_some() {
        let mut again = Command::new(env::current_exe()?);
        again.arg("doctor").args(arguments.self_test.then_some("--self-test"));
        return run::start(&mut again, &arguments.emulation);
    }
    if let Some(name) = &arguments.trial {
        return self_test::run_here(name, arguments.device);
    }
    let mut report = Report::default();
    let versions = format!("{} on {}", env!("CARGO_PKG_VERSION"), machine::system());
    println!("Carmine {versions}");
    report.share("", "Carmine", versions);
    report.check("Compiler", compiler());
    report.note("Cache", cache());
    report.check("Libraries", libraries());
    report.note("Other driver", machine::other_drivers());
    if cfg!(target_os = "linux") && env::var_os(run::EMULATED_GPUS_SETTING).is_none() {
        report.check("GPU access", machine::access("/dev".as_ref()));
    }
    match Driver::open().and_then(|driver| Ok((driver.setup()?, driver))) {
        Ok((setup, driver)) => check_gpus(&mut report, &driver, setup, arguments.self_test),
        Err(error) => report.fault("Driver", error),
    }
    match report.faults {
        0 => println!("\nCarmine is ready."),
        faults => {
            println!("\n{}; docs/troubleshooting.md says more.", crate::count(faults, "fault"))
        }
    }
    if arguments.self_test {
        report.print_summary();
    }
    Ok(ExitCode::from(u8::from(report.faults > 0)))
}

/// Which of NVIDIA's libraries a program gets from Carmine.
fn libraries() -> Result<String> {
    if !manifest::replaces_libraries() {
        return Ok(format!("none is replaced, since {} is 0", manifest::REPLACE_LIBRARIES_SETTING));
    }
    Installation::find()?.check_main_archive()?;
    let replaced = manifest::NVIDIA_LIBRARIES.iter().filter(|it| it.is_replaced());
    Ok(format!("Carmine replaces: {}", Vec::from_iter(replaced.map(|it| it.title)).join(", ")))
}

/// Reports what the driver has found, and runs a kernel or the whole self-test on each GPU.
fn check_gpus(report: &mut Report, driver: &Driver, setup: Setup, self_test: bool) {
    let Setup { places, hip, gpus, fault } = setup;
    report.check("Driver", installation::driver().map(|path| path.display().to_string()));
    report.line("", "HIP's places", places.join("\n"));
    if let Some(hip) = &hip {
        report.line("ok", "HIP", hip);
        report.share("ok", "HIP", hip.split_once(',').unwrap_or_default().0);
    }
    if let Some(fault) = fault {
        report.fault(if hip.is_some() { "GPU" } else { "HIP" }, anyhow!(fault));
        if cfg!(target_os = "linux") {
            report.line("", "", "`carmine doctor --emulate` checks the rest without a GPU.");
        }
    }
    for (device, Gpu { name, architecture }) in (0..).zip(gpus) {
        let supported = match architecture.parse::<ptx::Target>() {
            Ok(_) => Ok(format!("{name}, {architecture}")),
            Err(error) => Err(anyhow!("{name}: {error}; hide it with CUDA_VISIBLE_DEVICES")),
        };
        if report.check_and_share(&format!("GPU {device}"), supported) {
            let advice = "this is a bug: please report it, with all that this command prints";
            let run = |context| sweep::run(&context, &rows::ROWS[0]);
            let first = driver.context(device).and_then(run).context(advice);
            if report.check("Kernel", first.map(|()| "ran, with the right results")) && self_test {
                self_test::names().for_each(|name| run_trial(report, name, device));
            }
        }
    }
}

fn run_trial(report: &mut Report, name: &str, device: i32) {
    let self_test::Verdict { outcome, messages } = self_test::run(name, device);
    if !report.check_and_share(name, outcome) && !messages.is_empty() {
        report.line("", "", messages);
    }
}

/// Compiles a small kernel in a worker process, as the driver would.
fn compiler() -> Result<String> {
    let (path, text) = (env::current_exe()?, sweep::ptx(&rows::ROWS[0]));
    let image = fatbin::Image::parse(text.as_bytes())?;
    // Plain PTX is selected at any compute capability.
    let module = Module::new(image.select(0)?.into_owned());
    Compiler::with_cache(&path, None)
        .compile(&module, sweep::KERNEL, "gfx1100", abi::Variant::plain(abi::MAX_BLOCK_THREADS))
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
