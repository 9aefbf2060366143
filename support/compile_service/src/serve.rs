//! The worker's end of the protocol.

use std::{io, iter, sync::mpsc, thread};

use abi::{CodeObject, ModuleSummary, Variant};
use fatbin::Ptx;

use crate::{
    Error,
    identity::Build,
    platform,
    protocol::{self, Job, Reply, Request, SLOTS},
};

/// A parsed module, which the worker keeps between requests.
pub trait Handler: Sized {
    fn parse(ptx: &Ptx) -> Result<Self, Error>;
    fn summary(&self) -> Result<ModuleSummary, Error>;
    fn kernel(&self, name: &str, gpu: &str, variant: Variant) -> Result<CodeObject, Error>;
}

/// Answers a [`Compiler`](crate::Compiler) until it goes away, and then ends the process.
///
/// # Safety
/// Nothing in this process may own a file descriptor beyond the standard three.
pub unsafe fn serve<H: Handler>() -> io::Result<()> {
    // SAFETY: the caller's promise.
    let (incoming, replies) = unsafe { platform::attach() }?;
    let build = Build::of(&platform::own_executable()?).map_err(io::Error::other)?;
    protocol::send(&replies, &build.identity)?;

    // Reading goes on during a compilation, so that the program's end is ours at once.
    let (sender, requests) = mpsc::channel::<Request>();
    thread::spawn(move || {
        let read = || postcard::from_bytes(&protocol::receive(&incoming).ok()?).ok();
        _ = iter::from_fn(read).try_for_each(|request| sender.send(request));
        platform::end_at_once()
    });

    let mut modules: [Option<Result<H, Error>>; SLOTS] = Default::default();
    for Request { slot, ptx, job } in &requests {
        if let Some(ptx) = ptx {
            modules[slot] = None;
            modules[slot] = Some(H::parse(&ptx));
        }
        let module = modules[slot].as_ref().expect("the driver fills a slot before it uses it");
        let reply = module.as_ref().map_err(Clone::clone).and_then(|module| answer(module, &job));
        protocol::send(&replies, &reply)?;
    }
    Ok(())
}

fn answer(module: &impl Handler, job: &Job) -> Reply {
    let bytes = match job {
        Job::Summary => protocol::encode(&module.summary()?),
        Job::Kernel { name, gpu, variant } => {
            protocol::encode(&module.kernel(name, gpu, *variant)?)
        }
    };
    Ok(bytes.into())
}
