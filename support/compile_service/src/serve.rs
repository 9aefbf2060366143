//! The compile worker's end of the protocol: a loop that answers the driver's requests.

use std::{io, iter, sync::mpsc, thread};

use abi::{CodeObject, ModuleSummary, Variant};
use bytesize::ByteSize;
use fatbin::Ptx;

use crate::{
    Failure, FailureKind,
    identity::Build,
    memory_limit, platform,
    protocol::{self, Job, KernelVariant, Reply, Request, SLOTS},
    settings,
};

/// The compiler proper, as a worker calls it. The worker keeps the most recently used values of
/// this type, so that the kernels of a module share one parse.
pub trait ParsedModule: Sized {
    fn parse(ptx: &Ptx) -> Result<Self, Failure>;
    /// Answers [`Compiler::summarise`](crate::Compiler::summarise).
    fn summarise(&self) -> Result<ModuleSummary, Failure>;
    /// Answers [`Compiler::compile`](crate::Compiler::compile).
    fn compile(&self, name: &str, gpu: &str, variant: Variant) -> Result<CodeObject, Failure>;
    /// Answers [`Compiler::check_symbols`](crate::Compiler::check_symbols).
    fn check_symbols(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// Answers the [`Compiler`](crate::Compiler) that started this process until it goes away, and then
/// ends the process.
///
/// # Safety
/// Nothing in this process may own a file descriptor beyond the standard three.
pub unsafe fn run_worker<M: ParsedModule>() -> io::Result<()> {
    // SAFETY: the caller makes the same promise.
    let (incoming, replies) = unsafe { platform::attach() }?;
    let build = Build::of(&platform::own_executable()?).map_err(io::Error::other)?;
    protocol::send(&replies, &build.identity)?;

    // A thread keeps reading during a compilation, so that the worker ends as soon as the program does.
    let (sender, requests) = mpsc::channel::<Request>();
    thread::spawn(move || {
        let read = || postcard::from_bytes(&protocol::receive(&incoming).ok()?).ok();
        _ = iter::from_fn(read).try_for_each(|request| sender.send(request));
        platform::end_at_once()
    });

    let limit = settings::memory_limit();
    let mut modules: [Option<Result<M, Failure>>; SLOTS] = Default::default();
    for Request { slot, ptx, job } in &requests {
        let stop = || {
            _ = protocol::send(&replies, &Reply::Err(out_of_memory(&job, limit)));
            platform::end_at_once()
        };
        let reply = memory_limit::watch(limit, stop, || {
            if let Some(ptx) = ptx {
                // The old module is freed first, so that the two do not count against the limit together.
                modules[slot] = None;
                modules[slot] = Some(M::parse(&ptx));
            }
            let module = modules[slot].as_ref().expect("the driver fills a slot before it uses it");
            module.as_ref().map_err(Clone::clone).and_then(|module| answer(module, &job))
        });
        protocol::send(&replies, &reply)?;
    }
    Ok(())
}

fn out_of_memory(job: &Job, limit: ByteSize) -> Failure {
    let message = format_args!(
        "the compiler failed on {job}: it needs more than {limit} of memory, the limit that {} sets",
        settings::MEMORY_LIMIT
    );
    Failure::new(FailureKind::OutOfMemory, message)
}

fn answer(module: &impl ParsedModule, job: &Job) -> Reply {
    let bytes = match job {
        Job::Summary => protocol::encode(&module.summarise()?),
        Job::Symbols => protocol::encode(&module.check_symbols()?),
        Job::Kernel(KernelVariant { name, gpu, variant }) => {
            protocol::encode(&module.compile(name, gpu, *variant)?)
        }
    };
    Ok(bytes.into())
}
