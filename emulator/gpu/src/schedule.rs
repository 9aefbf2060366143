//! Schedules the workgroups of a dispatch on host threads.
//!
//! A workgroup that runs longer than its quantum may be waiting for one that has not started, so
//! the scheduler parks it and starts another. Each dispatch has its own threads. With a shared
//! pool, a kernel that waits for the host could occupy every thread, and starve a kernel that the
//! host is waiting for.

use std::{collections::VecDeque, mem, num::NonZero, sync::LazyLock, thread};

use anyhow::{Error, Result};
use parking_lot::Mutex;

use crate::{
    Counts, Dispatch, Kernel, Memory, Options, Outcome,
    caches::ScalarCache,
    estimate::Tally,
    program::Link,
    workgroup::{HostThread, TIME_SLICE, Workgroup},
};

/// How many workgroups of one dispatch can be running at once, and so can wait for each other.
pub const RESIDENT_WORKGROUPS: u32 = 256;

/// How long a workgroup runs before it is parked.
const QUANTUM: u64 = 256 * TIME_SLICE;
/// How long the calling thread works alone. A dispatch that ends sooner is not worth starting
/// threads for.
const HEAD_START: u64 = 4 * TIME_SLICE;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

struct Schedule<'a> {
    kernel: &'a Kernel,
    dispatch: &'a Dispatch,
    memory: &'a dyn Memory,
    options: Options,
    scalar_cache: &'a ScalarCache,
    /// The grid in workgroups.
    extent: [u128; 3],
    entry: Link,
    progress: Mutex<Progress<'a>>,
}

#[derive(Default)]
struct Progress<'a> {
    started: u128,
    parked: VecDeque<Workgroup<'a>>,
    counts: Counts,
    tally: Tally,
    fault: Option<Error>,
}

pub(crate) fn run(
    kernel: &Kernel,
    dispatch: &Dispatch,
    memory: &dyn Memory,
    options: Options,
) -> Result<Outcome> {
    let extent = std::array::from_fn(|axis| {
        dispatch.grid[axis].div_ceil(dispatch.workgroup[axis].into()).into()
    });
    let (entry, progress) = Default::default();
    let scalar_cache = &ScalarCache::new(!options.without_caches);
    let schedule =
        Schedule { kernel, dispatch, memory, options, scalar_cache, extent, entry, progress };
    schedule.work(HEAD_START);
    let threads = schedule.unfinished().min(*CORES as u128);
    if threads > 0 {
        thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(|| schedule.work(u64::MAX));
            }
            schedule.work(u64::MAX);
        });
    }
    let all = schedule.all() as f64;
    let Progress { counts, tally, fault, .. } = schedule.progress.into_inner();
    let estimate = options.estimate.then(|| tally.estimate(&kernel.descriptor, dispatch, all));
    fault.map_or(Ok(Outcome { counts, estimate }), Err)
}

impl<'a> Schedule<'a> {
    /// How many workgroups the grid has.
    fn all(&self) -> u128 {
        self.extent.iter().product()
    }

    /// How many workgroups run, which is fewer than all if only a sample does.
    fn total(&self) -> u128 {
        self.all().min(self.options.sample.map_or(u128::MAX, |it| it.get().into()))
    }

    /// The id of the workgroup that starts in this turn. A sample has the first and the last.
    fn id(&self, turn: u128) -> [u32; 3] {
        let index = match self.total() {
            total if total == self.all() => turn,
            total => turn * (self.all() - 1) / (total - 1).max(1),
        };
        let [width, height, _] = self.extent;
        [index % width, index / width % height, index / width / height].map(|it| it as u32)
    }

    /// The number of workgroups that are parked or not yet started.
    fn unfinished(&self) -> u128 {
        let progress = self.progress.lock();
        self.total() - progress.started + progress.parked.len() as u128
    }

    /// Runs workgroups until none is left for this thread, or for `duration`.
    fn work(&self, duration: u64) {
        #[cfg(target_arch = "x86_64")]
        let _environment = crate::float::host::DefaultEnvironment::enter();
        let mut host = HostThread::new(self.memory, self.options, self.scalar_cache);
        let outcome = self.run_workgroups(&mut host, duration);
        host.last_caches.drain();
        let mut progress = self.progress.lock();
        progress.counts += host.counts;
        progress.tally += host.tally;
        if let Err(fault) = outcome {
            progress.fault.get_or_insert(fault);
        }
    }

    fn run_workgroups(&self, host: &mut HostThread<'a>, deadline: u64) -> Result<()> {
        let mut workgroup = Workgroup::default();
        let mut finished = true;
        loop {
            let mut progress = self.progress.lock();
            if !finished {
                progress.parked.push_back(mem::take(&mut workgroup));
            }
            if progress.fault.is_some() || host.clock >= deadline {
                return Ok(());
            }
            // After a workgroup finishes, parked ones run before new ones, since they may have been
            // waiting for it.
            let room = if finished { 1 } else { RESIDENT_WORKGROUPS as usize };
            if progress.started < self.total() && progress.parked.len() < room {
                let id = self.id(progress.started);
                progress.started += 1;
                drop(progress);
                workgroup.start(self.kernel, self.dispatch, id, &self.entry, host)?;
            } else {
                let Some(parked) = progress.parked.pop_front() else { return Ok(()) };
                drop(progress);
                workgroup = parked;
            }
            finished = workgroup.run(self.kernel, host, deadline.min(host.clock + QUANTUM))?;
        }
    }
}
