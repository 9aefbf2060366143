//! `carmine precompile`, which compiles a program's kernels into the cache before it runs.
//!
//! It asks compile workers for the same things that the driver would. Finished kernels are in the
//! cache, so a run that is interrupted resumes when it is repeated.

use std::{
    collections::BTreeMap,
    env,
    fmt::Display,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use abi::Variant;
use anyhow::{Context, Result, ensure};
use compile_service::{Compiler, Failure, Module};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::{cache, count, driver::Driver, input};

#[derive(clap::Args)]
pub struct Arguments {
    /// The GPU as `carmine doctor` names it, such as gfx1100. The default is each of this machine's
    #[arg(long, value_name = "GFX")]
    arch: Option<String>,
    /// Compile only what earlier runs have used, in every variant that they used
    #[arg(long)]
    used: bool,
    /// PTX files, fatbins, cubins, executables, libraries, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// A kernel, and each GPU and variant to compile it for.
struct Job {
    name: String,
    forms: Vec<(String, Variant)>,
}

pub fn precompile(arguments: &Arguments) -> Result<ExitCode> {
    let mut gpus = match &arguments.arch {
        Some(gpu) => vec![gpu.clone()],
        None => Driver::open()
            .and_then(|driver| driver.architectures())
            .context("there is no GPU to compile for; name one with --arch")?,
    };
    gpus.sort();
    gpus.dedup();
    for gpu in &gpus {
        gpu.parse::<ptx::Target>()?;
    }
    let cache = cache::open()?;
    cache.check().with_context(|| format!("cannot write to {}", cache.folder().display()))?;
    let compiler = Compiler::with_cache(env::current_exe()?, Some(cache));

    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")?);
    let faults = AtomicUsize::new(0);
    let report = |place: &str, error: &dyn Display| {
        faults.fetch_add(1, Relaxed);
        bar.suspend(|| eprintln!("carmine: {place}: {error}"));
    };

    let mut modules = Vec::new();
    for path in &arguments.paths {
        for file in input::files(path)? {
            modules
                .extend(read_modules(&file, &report).with_context(|| file.display().to_string())?);
        }
    }
    ensure!(!modules.is_empty(), "there is no PTX to compile");

    start_phase(&bar, "Reading modules", modules.len());
    let jobs_of = |source @ (place, module): &(String, Module)| {
        let jobs = match arguments.used {
            true => used_kernels(&compiler, module, &gpus),
            false => all_kernels(&compiler, module, &gpus),
        };
        bar.inc(1);
        let source = source.clone();
        let jobs = jobs.inspect_err(|error| report(place, error)).unwrap_or_default();
        jobs.into_iter().map(move |job| (source.clone(), job))
    };
    let kernels: Vec<_> = modules.par_iter().flat_map_iter(jobs_of).collect();
    ensure!(
        !(arguments.used && kernels.is_empty()),
        "the cache has no record of a run that used this code"
    );

    start_phase(&bar, "Compiling kernels", kernels.len());
    // `par_bridge` hands the kernels out in order, so a worker keeps using the module it has parsed.
    let compiled = kernels.iter().par_bridge().filter(|((place, module), Job { name, forms })| {
        let compile = |(gpu, it): &(String, _)| compiler.compile(module, name, gpu, *it).map(drop);
        let result = forms.iter().try_for_each(compile);
        bar.inc(1);
        result.inspect_err(|error| report(place, error)).is_ok()
    });
    let compiled = compiled.count();
    bar.finish_and_clear();
    let (total, gpus) = (count(kernels.len(), "kernel"), gpus.join(" and "));
    println!("The cache holds {compiled} of {total} for {gpus}");
    Ok(if faults.into_inner() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Each kernel, for ordinary launches with each class of block size.
fn all_kernels(compiler: &Compiler, module: &Module, gpus: &[String]) -> Result<Vec<Job>, Failure> {
    let job = |kernel: abi::Kernel| {
        let variants = [1, abi::MAX_BLOCK_THREADS].map(|it| Variant::plain(kernel.block.class(it)));
        let forms = gpus.iter().flat_map(|gpu| variants.map(|it| (gpu.clone(), it)));
        Job { name: kernel.name, forms: forms.collect() }
    };
    Ok(compiler.summarise(module)?.kernels.into_iter().map(job).collect())
}

/// What earlier runs have used on any GPU. A module with no such kernel is not even parsed.
fn used_kernels(
    compiler: &Compiler,
    module: &Module,
    gpus: &[String],
) -> Result<Vec<Job>, Failure> {
    let mut kernels = BTreeMap::<_, Vec<_>>::new();
    for (name, used_on, variant) in compiler.used(module) {
        // Code that uses slabs is compiled for a target of its own, whose name ends in that feature.
        let target = |gpu: &String| match used_on.ends_with(abi::slabs::FEATURE) {
            true => format!("{gpu}:{}", abi::slabs::FEATURE),
            false => gpu.clone(),
        };
        kernels.entry(name).or_default().extend(gpus.iter().map(|gpu| (target(gpu), variant)));
    }
    // The driver asks for the summary before any kernel, so that must be in the cache too.
    if !kernels.is_empty() {
        compiler.summarise(module)?;
    }
    Ok(kernels.into_iter().map(|(name, forms)| Job { name, forms }).collect())
}

fn start_phase(bar: &ProgressBar, message: &'static str, length: usize) {
    bar.reset();
    bar.set_message(message);
    bar.set_length(length as u64);
}

/// The name and the PTX of each module in a file. A module that has no PTX is reported and left out.
fn read_modules(
    file: &Path,
    report: &impl Fn(&str, &dyn Display),
) -> Result<Vec<(String, Module)>> {
    let contents = input::read(file)?;
    let modules = input::modules(file, &contents)?.into_iter().filter_map(|module| {
        let ptx = module.ptx.inspect_err(|error| report(&module.name, error)).ok()?;
        Some((module.name, Module::new(ptx.into_owned())))
    });
    Ok(modules.collect())
}
