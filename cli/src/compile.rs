//! `carmine compile`, which compiles one module or kernel and writes out the chosen stage:
//! Carmine's IR, LLVM IR, assembly or a code object. It runs the compiler in this process and
//! ignores the cache, so it is the place to start when debugging the compiler.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};

use crate::{input, worker::Parsed};

#[derive(clap::Args)]
pub struct Arguments {
    /// A PTX file, fatbin, cubin, executable or library
    input: PathBuf,
    /// The GPU, such as gfx1100
    #[arg(long, value_name = "GFX")]
    arch: String,
    /// Compile only this kernel, and what it calls
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::CodeObject)]
    emit: Emit,
    /// Where to write it; - is standard output
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// Carmine's own IR
    Ir,
    /// LLVM IR
    Llvm,
    /// AMDGPU assembly
    Asm,
    /// An AMDGPU code object
    CodeObject,
}

pub fn compile(arguments: &Arguments) -> Result<()> {
    let Arguments { input, arch, kernel, emit, output } = arguments;
    let target = arch.parse::<ptx::Target>()?;
    let failure = || format!("cannot compile {}", input.display());
    let module = find_module(input, kernel.as_deref()).with_context(failure)?;
    let program = module
        .translate(kernel.as_deref(), target, abi::Variant::plain(abi::MAX_BLOCK_THREADS))
        .map_err(show)
        .with_context(failure)?;
    let bytes = match emit {
        Emit::Ir => program.to_string().into_bytes(),
        Emit::Llvm => program.llvm()?.into_bytes(),
        Emit::Asm => program.assembly()?.into_bytes(),
        Emit::CodeObject => program.code_object()?.image,
    };
    let written = match output.as_os_str() == "-" {
        true => io::stdout().write_all(&bytes),
        false => fs::write(output, bytes),
    };
    written.with_context(|| format!("cannot write {}", output.display()))
}

/// The first module that has `kernel`, or without one, the file's only module.
fn find_module(path: &Path, kernel: Option<&str>) -> Result<Parsed> {
    let contents = input::read(path)?;
    let modules = input::modules(path, &contents)?;
    let parse = |module: &input::Module, text| Parsed::new(module.name.clone(), text).map_err(show);
    let Some(kernel) = kernel else {
        return match &modules[..] {
            [] => bail!("it holds no CUDA device code"),
            [module] => parse(module, module.text()?),
            _ => bail!("it holds {} modules; choose a kernel with --kernel", modules.len()),
        };
    };
    // A module that cannot be read matters only if no other has the kernel.
    let mut failure = anyhow!("it has no kernel named {kernel}");
    for module in &modules {
        match module.text() {
            Ok(text) if text.contains(kernel) => {
                let parsed = parse(module, text)?;
                if parsed.has_kernel(kernel) {
                    return Ok(parsed);
                }
            }
            Ok(_) => {}
            Err(error) => failure = error.into(),
        }
    }
    Err(failure)
}

/// Rendered diagnostics take several lines, so they go out ahead of the one-line error.
fn show(diagnostics: compile_service::Failure) -> anyhow::Error {
    eprintln!("{diagnostics}\n");
    anyhow!("it has the faults above")
}
