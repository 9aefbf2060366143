//! `carmine cache info` and `carmine cache clear`, which show and empty the cache of compiled
//! kernels.

use std::io::{self, Write};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use compile_service::{Cache, Usage};

#[derive(Clone, Copy, clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and how full
    Info,
    /// Remove every entry
    Clear,
}

pub fn open() -> Result<Cache> {
    Cache::from_environment()
        .context("the cache is off: CUDA_CACHE_DISABLE is set, or there is no folder for it")
}

pub fn manage(action: Action) -> Result<()> {
    let cache = open()?;
    let folder = cache.folder().display();
    let Usage { entries, bytes } =
        cache.usage().with_context(|| format!("cannot read {folder}"))?;
    let (size, limit) = (ByteSize(bytes), ByteSize(cache.max_size()));
    let report = match action {
        Action::Info => {
            format!("Folder:  {folder}\nEntries: {entries}\nSize:    {size} of {limit}")
        }
        Action::Clear => {
            cache.clear().with_context(|| format!("cannot clear {folder}"))?;
            format!("Removed {size} from {folder}")
        }
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}
