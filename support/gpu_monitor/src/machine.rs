//! The list of GPUs, and the choice of a source for their memory and their processes.

use std::{
    path::{Path, PathBuf},
    process,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    Card, Identity, Process, driver, processes,
    survey::{self, Survey},
    sysfs,
};

/// How long a survey's figures for free memory are reused, so that polling starts few processes.
const SURVEY_LIFE: Duration = Duration::from_millis(500);

pub struct Machine {
    /// Such as 13050.
    pub cuda_version: i32,
    /// In the order of their PCI addresses.
    pub gpus: Vec<Gpu>,
    folder: PathBuf,
    latest: Mutex<(Instant, Survey)>,
}

pub struct Gpu {
    pub index: usize,
    pub identity: Identity,
    pub card: Card,
}

/// In bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    pub total: u64,
    pub free: u64,
    pub used: u64,
}

impl Memory {
    fn of(gpu: &Gpu, free: u64) -> Self {
        let total = gpu.identity.total_memory;
        Self { total, free: free.min(total), used: total.saturating_sub(free) }
    }
}

impl Machine {
    /// Lists the GPUs, with the `nvidia-smi` and the driver that lie in `folder`.
    pub fn survey(folder: &Path) -> Result<Self, survey::Error> {
        let survey = survey::run(folder)?;
        let gpus = survey.gpus.iter().enumerate().map(|(index, entry)| Gpu {
            index,
            identity: entry.identity.clone(),
            card: Card::find(sysfs::ROOT.as_ref(), &entry.identity),
        });
        Ok(Self {
            cuda_version: survey.cuda_version,
            gpus: gpus.collect(),
            folder: folder.into(),
            latest: Mutex::new((Instant::now(), survey)),
        })
    }

    pub fn memory(&self, gpu: &Gpu) -> Option<Memory> {
        let free = (gpu.card.free_memory())
            .or_else(|| driver::free_memory_in_own_context(&gpu.identity))
            .or_else(|| self.surveyed_free_memory(gpu))?;
        Some(Memory::of(gpu, free))
    }

    fn surveyed_free_memory(&self, gpu: &Gpu) -> Option<u64> {
        // The lock is not held while the child runs, since a fork of the program would inherit it locked.
        if self.latest.lock().0.elapsed() > SURVEY_LIFE {
            let survey = survey::run(&self.folder).ok()?;
            *self.latest.lock() = (Instant::now(), survey);
        }
        let latest = self.latest.lock();
        let entry = latest.1.gpus.get(gpu.index)?;
        entry.free_memory.filter(|_| entry.identity.uuid == gpu.identity.uuid)
    }

    /// The processes that compute on a GPU, or `None` if they cannot be known.
    pub fn processes(&self, gpu: &Gpu) -> Option<Vec<Process>> {
        if !gpu.identity.is_emulated() {
            return processes::on(sysfs::ROOT.as_ref(), gpu.identity.address);
        }
        // An emulated GPU exists within one process, so that process is its only user.
        let free = driver::free_memory_in_own_context(&gpu.identity)?;
        Some(vec![Process { id: process::id(), memory: Memory::of(gpu, free).used }])
    }
}
