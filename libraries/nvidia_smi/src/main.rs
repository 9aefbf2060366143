//! `nvidia-smi`, in the formats that scripts and package managers parse.

mod arguments;
mod csv;
mod failure;
mod fields;
mod report;
mod table;

use std::{
    env,
    fs::File,
    io::{self, Write},
    path::Path,
    process::ExitCode,
    thread,
};

use gpu_monitor::{DRIVER_VERSION, Gpu, Machine, NVML_VERSION, PciAddress, Uuid, survey};

use crate::{
    arguments::{Arguments, Mode},
    failure::Failure,
    fields::{Subject, cuda_version},
};

const CARMINE_VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Err(Failure::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("nvidia-smi (Carmine): {failure}");
            failure.exit_code().into()
        }
    }
}

fn run() -> Result<(), Failure> {
    let program = env::current_exe()?;
    let folder = program.parent().unwrap_or(Path::new(""));
    if env::args_os().nth(1).is_some_and(|it| it == survey::FLAG) {
        // HIP's log may have left a line unfinished, and the answer needs one of its own.
        return Ok(writeln!(io::stdout(), "\n{}", survey::serve(folder))?);
    }
    let arguments = Arguments::of_process();
    if let Some(mut fields) = arguments.fields_to_list() {
        return Ok(fields.try_for_each(|field| writeln!(io::stdout(), "{}", field.names))?);
    }
    let mode = arguments.mode()?;

    // Like NVML, the command asks the driver in a child process. So it holds no GPU while it loops,
    // and is not among the processes that it lists.
    let machine = Machine::survey(folder)?;
    let gpus = select(&machine, &arguments.id)?;
    let out: &mut dyn Write = match &arguments.filename {
        Some(path) => &mut File::create(path)?,
        None => &mut io::stdout(),
    };
    let mut is_first = true;
    loop {
        let subjects: Vec<_> = gpus.iter().map(|gpu| Subject::new(&machine, gpu)).collect();
        write(out, &mode, &machine, &subjects, is_first)?;
        let Some(period) = arguments.period() else { return Ok(()) };
        thread::sleep(period);
        is_first = false;
    }
}

/// The GPUs that `--id` names by index, UUID or PCI address, or else all of them.
fn select<'a>(machine: &'a Machine, ids: &[String]) -> Result<Vec<&'a Gpu>, Failure> {
    if machine.gpus.is_empty() {
        return Err(Failure::NoGpus);
    }
    if ids.is_empty() {
        return Ok(machine.gpus.iter().collect());
    }
    let find = |id: &String| {
        let is_named = |gpu: &&Gpu| {
            id.parse() == Ok(gpu.index)
                || Uuid::parse(id) == Some(gpu.identity.uuid)
                || PciAddress::parse(id) == Some(gpu.identity.address)
        };
        machine.gpus.iter().find(is_named).ok_or_else(|| Failure::NoSuchGpu(id.clone()))
    };
    ids.iter().map(find).collect()
}

fn write(
    out: &mut dyn Write,
    mode: &Mode,
    machine: &Machine,
    subjects: &[Subject],
    is_first: bool,
) -> Result<(), Failure> {
    match mode {
        Mode::Table => table::write(out, machine, subjects)?,
        Mode::List => {
            for Subject { gpu: Gpu { index, identity, .. }, .. } in subjects {
                writeln!(out, "GPU {index}: {} (UUID: {})", identity.name, identity.uuid)?;
            }
        }
        Mode::Report(report) => report.write(out, machine, subjects)?,
        Mode::Csv(query) => query.write(out, subjects, is_first)?,
        Mode::Versions => {
            writeln!(out, "NVIDIA-SMI version  : {DRIVER_VERSION}")?;
            writeln!(out, "NVML version        : {NVML_VERSION}")?;
            writeln!(out, "DRIVER version      : {DRIVER_VERSION}")?;
            writeln!(out, "CUDA Version        : {}", cuda_version(machine))?;
            writeln!(out, "Carmine version     : {CARMINE_VERSION}")?;
        }
    }
    Ok(())
}
