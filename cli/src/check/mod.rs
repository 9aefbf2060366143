//! `carmine check`, which parses each module and lowers each kernel to Carmine's IR to see whether
//! it translates. It does not run LLVM, which is where most of a compile's time goes.

mod needs;
mod optix;
mod report;

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::input;
use report::{Fault, Report};

/// The size of a main thread's stack, so that `check` can translate whatever a compile worker can.
const STACK_SIZE: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object, for other programs to read
    #[arg(long)]
    json: bool,
    /// PTX files, fatbins, cubins, executables, libraries, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
}

pub fn check(arguments: &Arguments) -> Result<ExitCode> {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build_global()?;
    let report = Report::merge(arguments.inputs.par_iter().map(|input| check_input(input)));
    let mut output = BufWriter::new(io::stdout().lock());
    if arguments.json {
        writeln!(output, "{}", report.json()?)?;
    } else {
        report.print(&mut output)?;
    }
    output.flush()?;
    Ok(if report.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_input(input: &Path) -> Report {
    let report = match input::files(input) {
        Ok(files) => Report::merge(files.par_iter().map(|file| {
            check_file(file).unwrap_or_else(|error| Report::unreadable(file.display(), error))
        })),
        Err(error) => Report::unreadable(input.display(), error),
    };
    // An input with no device code fails, because success would suggest that something was checked.
    if report.modules == 0 && report.faults.is_empty() && report.needs.is_empty() {
        return Report::unreadable(input.display(), "it holds no CUDA device code");
    }
    report
}

fn check_file(path: &Path) -> Result<Report> {
    let contents = input::read(path)?;
    if let Some(reason) = optix_pipeline::refuse_optix_ir(&contents) {
        bail!(reason);
    }
    let report = Report::merge(input::modules(path, &contents)?.par_iter().map(|module| {
        let report = match module.text() {
            Ok(text) if optix_pipeline::calls_optix(&text) => optix::check(&module.name, &text),
            Ok(text) => check_text(&module.name, &text),
            Err(error) => Report::unreadable(&module.name, error),
        };
        Report { modules: 1, ..report }
    }));
    Ok(Report { needs: Vec::from_iter(needs::of(path.display().to_string(), &contents)), ..report })
}

fn check_text(name: &str, text: &str) -> Report {
    let (tree, mut invalid) = ptx_parser::parse(text);
    if invalid.is_empty() {
        invalid.extend(ptx::summarise(&tree).err());
    }
    let kernels: Vec<_> = ptx::kernels(&tree).collect();
    let report = Report { kernels: kernels.len(), ..Report::default() };
    if !invalid.is_empty() {
        let diagnostics = invalid.into_iter().map(|diagnostic| (diagnostic, Vec::new()));
        return Report { faults: Fault::locate(diagnostics, name, text), ..report };
    }

    let refusals: Vec<_> = kernels
        .par_iter()
        .map(|&(id, kernel)| (kernel, ptx::refusals(&tree, id)))
        .filter(|(_, diagnostics)| !diagnostics.is_empty())
        .collect();
    let translated = kernels.len() - refusals.len();
    // Several kernels may reach one instruction, which is then reported once, with all of them.
    let mut places = BTreeMap::new();
    for (kernel, diagnostics) in refusals {
        for diagnostic in diagnostics {
            let place = places.entry((diagnostic.span, diagnostic.message.clone()));
            let (_, stopped) = place.or_insert((diagnostic, Vec::new()));
            stopped.push(kernel.to_owned());
        }
    }
    Report { translated, faults: Fault::locate(places.into_values(), name, text), ..report }
}
