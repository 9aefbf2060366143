//! Fills the cache on idle cores with kernels that the program is likely to launch.
//!
//! This starts only once the program has had to wait for the compiler, so a warm start runs no worker.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use abi::Variant;

use crate::{
    Cache, Module, Service, pool,
    protocol::{self, Job},
};

/// A program that looks up more kernels at once says little about which it will launch.
const MAX_LOOKED_UP: usize = 64;
const MAX_REMEMBERED: usize = 1024;

/// A launch often follows its look-up at once, and then needs no guess at its block size.
const PATIENCE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Ahead {
    is_cold: bool,
    jobs: VecDeque<(Module, Job)>,
    threads: usize,
}

/// The kernel, the GPU, the class of blocks and whether it is guarded. Every build reads these, so
/// another layout needs another key.
type History = Vec<(String, String, u32, bool)>;

fn history(cache: &Cache, module: &Module) -> (blake3::Hash, History) {
    let key = blake3::keyed_hash(module.hash.as_bytes(), b"history 1");
    let kernels = cache.get(&key).and_then(|bytes| postcard::from_bytes(&bytes).ok());
    (key, kernels.unwrap_or_default())
}

impl Service {
    pub(crate) fn looked_up(self: &Arc<Self>, module: &Module, job: Job) {
        if self.ahead.as_ref().is_some_and(|ahead| ahead.lock().jobs.len() < MAX_LOOKED_UP) {
            self.enqueue(module, [job]);
        }
    }

    /// Drops the guesses about a kernel that the program now asks for.
    pub(crate) fn wanted(&self, module: &Module, kernel: &str) {
        let is_guess = |job: &Job| matches!(job, Job::Kernel { name, .. } if name == kernel);
        if let Some(ahead) = &self.ahead {
            ahead.lock().jobs.retain(|(of, job)| !(of.hash == module.hash && is_guess(job)));
        }
    }

    /// Notes a job that the program must wait for. If that is a summary, the module's kernels are
    /// gone from the cache too, most likely through an upgrade.
    pub(crate) fn missed(self: &Arc<Self>, module: &Module, job: &Job) {
        let (Some(ahead), Some(cache)) = (&self.ahead, &self.cache) else { return };
        ahead.lock().is_cold = true;
        let (key, mut kernels) = history(cache, module);
        let Job::Kernel { name, gpu, variant } = job.clone() else {
            let job = |(name, gpu, max_threads, guarded)| Job::Kernel {
                name,
                gpu,
                variant: Variant { guarded, ..Variant::plain(max_threads) },
            };
            return self.enqueue(module, kernels.into_iter().map(job));
        };
        let kernel = (name, gpu, variant.max_threads, variant.guarded);
        if kernels.len() < MAX_REMEMBERED && !kernels.contains(&kernel) {
            kernels.push(kernel);
            cache.put(&key, &protocol::encode(&kernels));
        }
    }

    fn enqueue(self: &Arc<Self>, module: &Module, jobs: impl IntoIterator<Item = Job>) {
        let Some(mut ahead) = self.ahead.as_ref().map(|it| it.lock()).filter(|it| it.is_cold)
        else {
            return;
        };
        ahead.jobs.extend(jobs.into_iter().map(|job| (module.clone(), job)));
        // One worker stays free for what the program waits for.
        while ahead.threads < ahead.jobs.len().min(pool::size() - 1) {
            let service = Arc::downgrade(self);
            if thread::Builder::new().spawn(move || work(&service)).is_err() {
                break;
            }
            ahead.threads += 1;
        }
    }
}

fn work(service: &Weak<Service>) -> Option<()> {
    loop {
        thread::sleep(PATIENCE);
        let service = service.upgrade()?;
        let mut ahead = service.ahead.as_ref()?.lock();
        let Some((module, job)) = ahead.jobs.pop_front() else {
            ahead.threads -= 1;
            return None;
        };
        drop(ahead);
        // A failure is reported if the program asks for the kernel.
        _ = service.request(&module, &job, || {});
    }
}
