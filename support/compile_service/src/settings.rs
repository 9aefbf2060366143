//! The environment variables that control compiling, and the parsing of their values.

use std::{
    env,
    fmt::Display,
    path::{self, PathBuf},
    str::FromStr,
    time::Duration,
};

use bytesize::ByteSize;

pub(crate) const DUMP_FOLDER: &str = "CARMINE_DUMP_DIR";
pub(crate) const TIME_LIMIT: &str = "CARMINE_COMPILE_TIMEOUT";
pub(crate) const MEMORY_LIMIT: &str = "CARMINE_COMPILE_MEMORY";

/// The largest kernels of real programs take under a minute.
const DEFAULT_SECONDS: u64 = 600;

/// Those kernels, with their parsed module, take well under a quarter of this.
const DEFAULT_MEMORY: ByteSize = ByteSize::gib(4);

pub(crate) struct Settings {
    pub time_limit: Duration,
    pub memory_limit: ByteSize,
    pub dump_folder: Option<PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Self {
        let seconds = parsed(TIME_LIMIT, "a number of seconds", DEFAULT_SECONDS);
        Self {
            time_limit: Duration::from_secs(seconds),
            memory_limit: memory_limit(),
            dump_folder: dump_folder(),
        }
    }
}

pub(crate) fn memory_limit() -> ByteSize {
    parsed(MEMORY_LIMIT, "a size such as 8GiB", DEFAULT_MEMORY)
}

/// The folder in which the user wants each stage of each kernel saved, from `CARMINE_DUMP_DIR`.
pub fn dump_folder() -> Option<PathBuf> {
    folder(DUMP_FOLDER)
}

/// The path is made absolute, because the program may change directory.
pub(crate) fn folder(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}

pub(crate) fn parsed<T: FromStr + Display>(name: &str, expected: &str, default: T) -> T {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return default };
    value.to_string_lossy().parse().unwrap_or_else(|_| {
        tracing::warn!("{name}={} is not {expected}; using {default}", value.display());
        default
    })
}
