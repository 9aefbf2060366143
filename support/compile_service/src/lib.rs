//! The compiler as the driver sees it: a cache on disk in front of worker processes.
//!
//! LLVM ends its process on a fatal error, and the program may hold another LLVM, so compiling
//! happens in `carmine worker`. [`Compiler`] is the driver's end and [`serve`] the worker's.

mod ahead;
mod cache;
mod identity;
mod platform;
mod pool;
mod protocol;
mod serve;
mod settings;
mod worker;

use std::{
    collections::HashMap,
    path::PathBuf,
    process,
    sync::{Arc, OnceLock},
    time::Instant,
};

use abi::{CodeObject, ModuleSummary, Variant};
use fatbin::Ptx;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use ahead::Ahead;
use identity::Build;
use pool::Pool;
use protocol::{Job, Reply};
use settings::Settings;

pub use cache::{Cache, Usage};
pub use serve::{Handler, serve};
pub use settings::dump_folder;

/// Why there is no summary or no code. Each message is complete, and ready to print.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// The module is not valid PTX. Holds rendered diagnostics.
    #[error("{0}")]
    InvalidPtx(String),
    /// The module is valid, but this kernel reaches something that we cannot translate. Holds
    /// rendered diagnostics.
    #[error("{0}")]
    Untranslatable(String),
    #[error("{0}")]
    UnsupportedGpu(String),
    /// The compiler is missing, could not start, or failed through no fault of the input.
    #[error("{0}")]
    Compiler(String),
}

/// A module's PTX, and its identity in the cache.
#[derive(Debug, Clone)]
pub struct Module {
    ptx: Arc<Ptx<'static>>,
    hash: blake3::Hash,
}

impl Module {
    pub fn new(ptx: Ptx<'static>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for unit in ptx.stored() {
            hasher.update(&unit.len().to_le_bytes()).update(unit);
        }
        Self { hash: hasher.finalize(), ptx: Arc::new(ptx) }
    }
}

/// Compiles modules, for any number of threads at once. Its workers end with it.
pub struct Compiler(Arc<Service>);

struct Service {
    build: Result<Build, Error>,
    cache: Option<Cache>,
    pool: Pool,
    running: Mutex<Running>,
    /// Only a program's compiler works ahead.
    ahead: Option<Mutex<Ahead>>,
}

/// The jobs under way, for other threads to wait on. A forked child has none of the threads that
/// would finish them, so the process id is part of the key.
type Running = HashMap<(u32, blake3::Hash), Arc<OnceLock<Reply>>>;

impl Compiler {
    /// A program's compiler, with the user's cache. It starts `executable` only when the cache
    /// misses, and reports a missing one at the first request.
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        // What comes from the cache would be missing from a dump.
        let cache = Cache::from_environment().filter(|_| dump_folder().is_none());
        Self::start(executable.into(), cache, true)
    }

    /// One that compiles only what it is asked for.
    pub fn with_cache(executable: impl Into<PathBuf>, cache: Option<Cache>) -> Self {
        Self::start(executable.into(), cache, false)
    }

    fn start(executable: PathBuf, cache: Option<Cache>, works_ahead: bool) -> Self {
        Self(Arc::new(Service {
            build: Build::of(&executable),
            cache,
            pool: Pool::new(Settings::from_environment()),
            running: Mutex::default(),
            ahead: works_ahead.then(Mutex::default),
        }))
    }

    /// Checks the whole module, and lists its kernels and variables.
    pub fn summary(&self, module: &Module) -> Result<ModuleSummary, Error> {
        self.wait_for(module, &Job::Summary)
    }

    /// One kernel's code for `gpu`, which is HIP's `gcnArchName`.
    pub fn kernel(
        &self,
        module: &Module,
        name: &str,
        gpu: &str,
        variant: Variant,
    ) -> Result<CodeObject, Error> {
        self.0.wanted(module, name);
        self.wait_for(module, &Job::Kernel { name: name.into(), gpu: gpu.into(), variant })
    }

    /// Says that such a call of [`Self::kernel`] may well come.
    pub fn expect(&self, module: &Module, name: &str, gpu: &str, variant: Variant) {
        self.0.looked_up(module, Job::Kernel { name: name.into(), gpu: gpu.into(), variant });
    }

    fn wait_for<T: DeserializeOwned>(&self, module: &Module, job: &Job) -> Result<T, Error> {
        let reply = self.0.request(module, job, || self.0.missed(module, job))?;
        postcard::from_bytes(&reply).map_err(|error| {
            Error::Compiler(format!("the compiler's answer for {job} cannot be read: {error}"))
        })
    }
}

impl Service {
    fn request(&self, module: &Module, job: &Job, on_miss: impl FnOnce()) -> Reply {
        let build = self.build.as_ref().map_err(Clone::clone)?;
        let key = blake3::hash(&protocol::encode(&(&build.identity, module.hash.as_bytes(), job)));
        let running = (process::id(), key);
        let shared = Arc::clone(self.running.lock().entry(running).or_default());
        let fetch_or_compile = || {
            if let Some(bytes) = self.cache.as_ref().and_then(|cache| cache.get(&key)) {
                tracing::debug!("found {job} in the cache");
                return Ok(bytes.into());
            }
            on_miss();
            let start = Instant::now();
            let bytes = self.pool.run(build, module, job)?;
            tracing::info!("compiled {job} in {:.3}s", start.elapsed().as_secs_f64());
            self.cache.iter().for_each(|cache| cache.put(&key, &bytes));
            Ok(bytes)
        };
        let reply = shared.get_or_init(|| {
            let reply = fetch_or_compile();
            self.running.lock().remove(&running);
            reply
        });
        reply.clone()
    }
}
