//! The compiler as the driver sees it: a cache on disk in front of a pool of compile workers.
//!
//! LLVM ends its process on a fatal error, and the user's program may have loaded another LLVM, so
//! compiling happens in child processes that run `carmine worker`. [`Compiler`] is the driver's end
//! of that arrangement, and [`run_worker`] is the worker's end. A request is answered from the
//! [`Cache`] if possible; a cache that is damaged or cannot be written costs only speed.

mod ahead;
mod cache;
mod failure;
mod history;
mod identity;
mod memory_limit;
mod platform;
mod pool;
mod process;
mod protocol;
mod serve;
mod settings;
mod untyped;
mod worker;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Instant,
};

use abi::{CodeObject, ModuleSummary, Variant};
use fatbin::Ptx;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use ahead::Ahead;
use identity::Build;
use pool::Pool;
use protocol::{Job, KernelVariant, Reply};
use settings::Settings;

pub use cache::{Cache, Usage};
pub use failure::{Failure, FailureKind, Resource};
pub use serve::{ParsedModule, run_worker};
pub use settings::dump_folder;
pub use untyped::{Error, Handler, serve};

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

/// Compiles modules. Any number of threads may use it at once, and dropping it ends its workers.
pub struct Compiler(Arc<Service>);

struct Service {
    build: Result<Build, Failure>,
    cache: Option<Cache>,
    pool: Pool,
    running: Mutex<Running>,
    /// `None` unless the compiler was made by [`Compiler::new`].
    ahead: Option<Mutex<Ahead>>,
}

/// The jobs under way, for other threads to wait on. A forked child has none of the threads that
/// would finish them, so the process id is part of the key.
type Running = HashMap<(u32, blake3::Hash), Arc<OnceLock<Reply>>>;

impl Compiler {
    /// The compiler for a running program. It uses the user's cache, and compiles likely kernels
    /// ahead. It starts `executable` only when the cache misses; if that file is absent, every
    /// request fails.
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        // Code that came from the cache would be missing from the dump.
        let cache = Cache::from_environment().filter(|_| dump_folder().is_none());
        Self::start(executable.into(), cache, true)
    }

    /// A compiler that uses the given cache, and compiles only what it is asked for.
    pub fn with_cache(executable: impl Into<PathBuf>, cache: Option<Cache>) -> Self {
        Self::start(executable.into(), cache, false)
    }

    fn start(executable: PathBuf, cache: Option<Cache>, works_ahead: bool) -> Self {
        Self(Arc::new(Service {
            build: Build::of(&executable).map_err(Failure::from),
            cache,
            pool: Pool::new(Settings::from_environment()),
            running: Mutex::default(),
            ahead: works_ahead.then(Mutex::default),
        }))
    }

    /// Checks the whole module, and lists its kernels and variables.
    pub fn summarise(&self, module: &Module) -> Result<ModuleSummary, Failure> {
        self.wait_for(module, &Job::Summary)
    }

    /// Fails if one of the module's kernels reaches a function or a variable that nothing defines.
    pub fn check_symbols(&self, module: &Module) -> Result<(), Failure> {
        self.wait_for(module, &Job::Symbols)
    }

    /// Compiles a variant of one kernel for `gpu`, which is HIP's `gcnArchName`.
    pub fn compile(
        &self,
        module: &Module,
        name: &str,
        gpu: &str,
        variant: Variant,
    ) -> Result<CodeObject, Failure> {
        let kernel = KernelVariant::new(name, gpu, variant);
        self.0.wanted(module, &kernel);
        self.wait_for(module, &Job::Kernel(kernel))
    }

    /// Hints that [`Self::compile`] is likely to be called with these arguments. It does not wait.
    pub fn expect(&self, module: &Module, name: &str, gpu: &str, variant: Variant) {
        self.0.looked_up(module, KernelVariant::new(name, gpu, variant));
    }

    /// Hints that the program will wait for each of these kernels in turn, so that all cores may work on them.
    pub fn expect_all<'a>(
        &self,
        module: &Module,
        gpu: &str,
        kernels: impl IntoIterator<Item = (&'a str, Variant)>,
    ) {
        let guesses = kernels.into_iter().map(|(name, it)| KernelVariant::new(name, gpu, it));
        self.0.enqueue(module, guesses, pool::size());
    }

    /// The name, GPU and variant of each of the module's kernels that programs have asked for, from
    /// this build or another.
    pub fn used(&self, module: &Module) -> Vec<(String, String, Variant)> {
        let history = self.0.cache.iter().flat_map(|cache| history::read(cache, module));
        history.map(|it| (it.name, it.gpu, it.variant)).collect()
    }

    fn wait_for<T: DeserializeOwned>(&self, module: &Module, job: &Job) -> Result<T, Failure> {
        let reply = self.0.request(module, job, || self.0.missed(module, job))?;
        postcard::from_bytes(&reply).map_err(|error| {
            let message = format_args!("the compiler's answer for {job} cannot be read: {error}");
            Failure::new(FailureKind::CompilerFailed, message)
        })
    }
}

impl Service {
    /// Answers from the cache, or calls `on_miss` and asks a worker. Threads that make the same
    /// request at the same time share one answer.
    fn request(&self, module: &Module, job: &Job, on_miss: impl FnOnce()) -> Reply {
        let build = self.build.as_ref().map_err(Clone::clone)?;
        let key = blake3::hash(&protocol::encode(&(&build.identity, module.hash.as_bytes(), job)));
        let running = (std::process::id(), key);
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
