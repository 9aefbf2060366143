//! The messages between the driver and a compile worker.
//!
//! A message is a 64-bit little-endian length, followed by that many bytes in the `postcard` format.
//! The worker first sends the identity of its build, and then one [`Reply`] to each [`Request`].

use std::{
    borrow::Cow,
    fmt,
    io::{self, Read, Write},
};

use abi::Variant;
use fatbin::Ptx;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Failure;

/// How many parsed modules a worker keeps.
pub(crate) const SLOTS: usize = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<'a> {
    /// Where the worker keeps the module. The driver tracks what each slot holds.
    pub slot: usize,
    /// The module to put in the slot first, unless it is there already.
    pub ptx: Option<Cow<'a, Ptx<'a>>>,
    pub job: Cow<'a, Job>,
}

/// Everything about a request that changes its result, besides the module and the compiler.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Job {
    Summary,
    Kernel(KernelVariant),
    Symbols,
}

/// Names one code object of a module. Histories store this record, so a change to its layout needs
/// a new key in [`crate::history`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KernelVariant {
    pub name: String,
    /// HIP's `gcnArchName`.
    pub gpu: String,
    pub variant: Variant,
}

impl KernelVariant {
    pub fn new(name: &str, gpu: &str, variant: Variant) -> Self {
        Self { name: name.into(), gpu: gpu.into(), variant }
    }
}

/// The encoded summary or code object, which is also what the cache holds.
pub(crate) type Reply = Result<ByteBuf, Failure>;

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Summary => write!(formatter, "a module's summary"),
            Self::Symbols => write!(formatter, "the check of a module's symbols"),
            Self::Kernel(KernelVariant { name, gpu, variant }) => {
                let Variant { max_threads, guarded, piece, far } = variant;
                let guarded = if *guarded { ", guarded" } else { "" };
                let piece = if *piece { ", in pieces" } else { "" };
                let far = if *far { ", for far memory" } else { "" };
                write!(
                    formatter,
                    "kernel {name} ({gpu}, {max_threads} threads{guarded}{piece}{far})"
                )
            }
        }
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our messages are plain data")
}

pub(crate) fn send(to: impl Write, message: &impl Serialize) -> io::Result<()> {
    send_encoded(to, &encode(message))
}

pub(crate) fn send_encoded(mut to: impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

/// Reads one message, and leaves it encoded.
pub(crate) fn receive(mut from: impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
