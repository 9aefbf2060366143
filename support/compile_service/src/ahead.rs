//! Compiles, on idle cores, the kernels that the program is likely to launch.
//!
//! The guesses are the kernels that the program has just looked up, the module's [`history`], and the
//! rest of a module that the program is going through. The work starts only once the program has had to
//! wait for the compiler, so a start with a warm cache runs no worker.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use crate::{
    Module, Service, history, pool,
    protocol::{Job, KernelVariant},
};

/// Look-ups are ignored while this many guesses wait. A program that looks up more kernels at once
/// says little about which of them it will launch.
const MAX_LOOKED_UP: usize = 64;

/// The pause before each guess is compiled. A launch often follows its look-up at once, and then
/// replaces the guess with the variant that it really needs.
const DELAY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Ahead {
    /// Whether any request has missed the cache.
    is_cold: bool,
    guesses: VecDeque<(Module, KernelVariant)>,
    /// How many threads are working through the guesses.
    threads: usize,
}

impl Service {
    /// Queues a guess about a kernel that the program has looked up.
    pub(crate) fn looked_up(self: &Arc<Self>, module: &Module, kernel: KernelVariant) {
        if self.ahead.as_ref().is_some_and(|ahead| ahead.lock().guesses.len() < MAX_LOOKED_UP) {
            self.enqueue(module, [kernel], spare_workers());
        }
    }

    /// Records a kernel that the program is asking for, and drops the guesses about it.
    pub(crate) fn wanted(&self, module: &Module, kernel: &KernelVariant) {
        let Some(ahead) = &self.ahead else { return };
        // The lock also keeps threads from overwriting each other's records.
        let mut ahead = ahead.lock();
        ahead.guesses.retain(|(of, guess)| of.hash != module.hash || guess.name != kernel.name);
        self.cache.iter().for_each(|cache| history::record(cache, module, kernel));
    }

    /// Notes that a job which the program waits for has missed the cache.
    pub(crate) fn missed(self: &Arc<Self>, module: &Module, job: &Job) {
        let (Some(ahead), Some(cache)) = (&self.ahead, &self.cache) else { return };
        ahead.lock().is_cold = true;
        // The module's code is then missing too, most likely because of an upgrade.
        if matches!(job, Job::Summary) {
            self.enqueue(module, history::read(cache, module), spare_workers());
        }
    }

    /// Queues guesses, for at most this many workers at once.
    pub(crate) fn enqueue(
        self: &Arc<Self>,
        module: &Module,
        kernels: impl IntoIterator<Item = KernelVariant>,
        workers: usize,
    ) {
        let Some(ahead) = &self.ahead else { return };
        let mut ahead = ahead.lock();
        if !ahead.is_cold {
            return;
        }
        ahead.guesses.extend(kernels.into_iter().map(|kernel| (module.clone(), kernel)));
        while ahead.threads < ahead.guesses.len().min(workers) {
            let service = Arc::downgrade(self);
            if thread::Builder::new().spawn(move || compile_guesses(&service)).is_err() {
                break;
            }
            ahead.threads += 1;
        }
    }
}

/// One worker stays free for what the program waits for.
fn spare_workers() -> usize {
    pool::size() - 1
}

/// Returns when no guess is left, or when the compiler has been dropped.
fn compile_guesses(service: &Weak<Service>) -> Option<()> {
    loop {
        thread::sleep(DELAY);
        let service = service.upgrade()?;
        let mut ahead = service.ahead.as_ref()?.lock();
        let Some((module, kernel)) = ahead.guesses.pop_front() else {
            ahead.threads -= 1;
            return None;
        };
        drop(ahead);
        // A failure is reported if the program asks for the kernel.
        _ = service.request(&module, &Job::Kernel(kernel), || {});
    }
}
