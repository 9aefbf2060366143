//! The back end: from the IR to machine code, through LLVM and lld.
//!
//! The IR reaches LLVM as text. A stock build of LLVM has no assertions, so its parser is the only
//! way in that checks types. Text also keeps the emitter free of unsafe code.

mod assembly;
mod edit;
mod errata;
mod instruction;
mod link;
mod llvm;
mod long_blocks;
mod module;
mod scalar_loads;
mod syntax;

use abi::symbols::STACK_END;

pub use self::llvm::Resource;
use self::llvm::{Compilation, Generated, Output};
use crate::ir::{self, Program};

/// Why translated kernels could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// LLVM reported these errors, one to a line. [`Error::exceeded`] classifies them.
    #[error("LLVM refused the kernel: {0}")]
    Refused(String),
    #[error("internal error in Carmine's compiler: {0}")]
    Internal(String),
    #[error("cannot use a temporary file for linking: {0}")]
    TemporaryFile(#[from] std::io::Error),
}

impl Error {
    /// The resource that the kernel needs more of than the GPU has, if that is why it failed.
    pub fn exceeded(&self) -> Option<Resource> {
        match self {
            Self::Refused(messages) => messages.lines().find_map(Resource::exceeded_in),
            Self::Internal(_) | Self::TemporaryFile(_) => None,
        }
    }
}

fn optimise(program: &Program) -> Result<Compilation, Error> {
    ir::verify(program).map_err(Error::Internal)?;
    let text = module::Module { program }.to_string();
    let compilation = Compilation::parse(&text, &program.target)?;
    compilation.optimise(&program.target)?;
    Ok(compilation)
}

fn generate(program: &Program, output: Output) -> Result<Generated, Error> {
    let needs_room =
        |errors: &str| errors.contains(&*errata::NO_ROOM_FOR_SCALARS.to_string_lossy());
    match optimise(program)?.generate(output) {
        Err(Error::Refused(errors)) if needs_room(&errors) => {
            let compilation = optimise(program)?;
            compilation.preserve_registers();
            compilation.generate(output)
        }
        outcome => outcome,
    }
}

pub fn llvm_text(program: &Program) -> Result<String, Error> {
    Ok(optimise(program)?.text())
}

pub fn assembly(program: &Program) -> Result<String, Error> {
    let bytes = generate(program, Output::Assembly)?.bytes;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn code_object(program: &Program) -> Result<abi::CodeObject, Error> {
    let Generated { bytes, frames } = generate(program, Output::Object)?;
    let (mut image, addresses) = (link::link(&bytes)?, module::imports(program));
    let offsets = link::locate(&image, addresses.iter().copied().map(syntax::import_name))?;
    let import = |(offset, address)| abi::Import { offset: offset as u64, address };
    let imports = offsets.into_iter().zip(addresses).map(import).collect();
    if module::named_imports(program).contains(STACK_END) {
        let at = link::locate(&image, [STACK_END.into()].into_iter())?[0];
        image[at..][..8].copy_from_slice(&stack_margin(program, &frames).to_le_bytes());
    }
    Ok(abi::CodeObject {
        image,
        imports,
        can_fail: program.can_fail,
        spreads_warps: false,
        near_arguments: program.device_memory_arguments.clone(),
    })
}

/// The most stack that a thread can use from one check to the next. It passes through each function at
/// most once, and then enters a recursive one. Aligning a frame may leave a gap before it.
fn stack_margin(program: &Program, frames: &[u64]) -> u64 {
    let slots = program.functions.values().flat_map(|it| it.slots.values());
    let gap = u64::from(slots.map(|it| it.alignment).max().unwrap_or(0));
    frames.iter().chain(frames.iter().max()).map(|bytes| bytes + gap).sum()
}
