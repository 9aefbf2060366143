//! The interface of release cd38232, whose [`Error`] tells only four causes apart.
//!
//! Programs that were written against it keep working. Each item here forwards to its counterpart
//! that uses [`Failure`], which new code should call instead.

use std::io;

use abi::{CodeObject, ModuleSummary, Variant};
use fatbin::Ptx;
use serde::{Deserialize, Serialize};

use crate::{Compiler, Failure, FailureKind, Module, ParsedModule, run_worker};

/// A coarser form of [`Failure`]. Each message is complete, and ready to print.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// [`FailureKind::InvalidPtx`].
    #[error("{0}")]
    InvalidPtx(String),
    /// [`FailureKind::Untranslatable`].
    #[error("{0}")]
    Untranslatable(String),
    /// [`FailureKind::UnsupportedGpu`].
    #[error("{0}")]
    UnsupportedGpu(String),
    /// Every other kind of failure.
    #[error("{0}")]
    Compiler(String),
}

// These are not `From` impls, because a second conversion into `Error` could stop the compiler from
// inferring a type in a program that uses `?`.
fn untyped(failure: Failure) -> Error {
    let variant = match failure.kind() {
        FailureKind::InvalidPtx => Error::InvalidPtx,
        FailureKind::Untranslatable => Error::Untranslatable,
        FailureKind::UnsupportedGpu => Error::UnsupportedGpu,
        _ => Error::Compiler,
    };
    variant(failure.to_string())
}

fn typed(error: Error) -> Failure {
    let kind = match error {
        Error::InvalidPtx(_) => FailureKind::InvalidPtx,
        Error::Untranslatable(_) => FailureKind::Untranslatable,
        Error::UnsupportedGpu(_) => FailureKind::UnsupportedGpu,
        Error::Compiler(_) => FailureKind::CompilerFailed,
    };
    Failure::new(kind, error)
}

impl Compiler {
    /// [`Self::summarise`], with the coarser error.
    pub fn summary(&self, module: &Module) -> Result<ModuleSummary, Error> {
        self.summarise(module).map_err(untyped)
    }

    /// [`Self::compile`], with the coarser error.
    pub fn kernel(
        &self,
        module: &Module,
        name: &str,
        gpu: &str,
        variant: Variant,
    ) -> Result<CodeObject, Error> {
        self.compile(module, name, gpu, variant).map_err(untyped)
    }
}

/// [`ParsedModule`], with the coarser error.
pub trait Handler: Sized {
    fn parse(ptx: &Ptx) -> Result<Self, Error>;
    fn summary(&self) -> Result<ModuleSummary, Error>;
    fn kernel(&self, name: &str, gpu: &str, variant: Variant) -> Result<CodeObject, Error>;
}

struct Adapter<H>(H);

impl<H: Handler> ParsedModule for Adapter<H> {
    fn parse(ptx: &Ptx) -> Result<Self, Failure> {
        H::parse(ptx).map(Self).map_err(typed)
    }

    fn summarise(&self) -> Result<ModuleSummary, Failure> {
        self.0.summary().map_err(typed)
    }

    fn compile(&self, name: &str, gpu: &str, variant: Variant) -> Result<CodeObject, Failure> {
        self.0.kernel(name, gpu, variant).map_err(typed)
    }
}

/// [`run_worker`] for a [`Handler`].
///
/// # Safety
/// Nothing in this process may own a file descriptor beyond the standard three.
pub unsafe fn serve<H: Handler>() -> io::Result<()> {
    // SAFETY: the caller makes the same promise.
    unsafe { run_worker::<Adapter<H>>() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails at every step, with the error that the kernel's name chooses.
    struct Failing;

    const VARIANTS: [fn(String) -> Error; 4] =
        [Error::InvalidPtx, Error::Untranslatable, Error::UnsupportedGpu, Error::Compiler];

    impl Handler for Failing {
        fn parse(_: &Ptx) -> Result<Self, Error> {
            Ok(Self)
        }

        fn summary(&self) -> Result<ModuleSummary, Error> {
            Err(Error::InvalidPtx("no summary".into()))
        }

        fn kernel(&self, name: &str, gpu: &str, _: Variant) -> Result<CodeObject, Error> {
            Err(VARIANTS[name.parse::<usize>().unwrap()](gpu.into()))
        }
    }

    #[test]
    fn the_errors_of_a_handler_reach_the_caller_unchanged() {
        let module = Adapter(Failing);
        assert_eq!(module.summarise().map_err(untyped), Failing.summary());
        for (index, variant) in VARIANTS.iter().enumerate() {
            let code = module.compile(&index.to_string(), "gfx1100", Variant::plain(256));
            assert_eq!(code.map_err(untyped), Err(variant("gfx1100".into())));
        }
    }
}
