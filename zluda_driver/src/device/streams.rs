//! The HIP streams of a context, so that it can wait for its own work and for no other context's.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::CONTEXTS;
use crate::{base::Result, hip};

#[derive(Default)]
pub struct Streams {
    /// A stream stays here after its owner has dropped it, until its work is done.
    kept: Mutex<Vec<Arc<hip::Stream>>>,
    /// A green context's streams, which its primary context keeps.
    borrowed: Mutex<Vec<Weak<hip::Stream>>>,
    /// A stream that only waits for the events of `cuCtxWaitEvent`. A stream that the program creates
    /// after that call starts by waiting for this one.
    pub gate: Mutex<Option<Arc<hip::Stream>>>,
}

impl Streams {
    pub fn add(&self, stream: &Arc<hip::Stream>) {
        self.kept.lock().push(Arc::clone(stream));
    }

    pub fn add_weakly(&self, stream: &Arc<hip::Stream>) {
        let mut borrowed = self.borrowed.lock();
        borrowed.retain(|it| it.strong_count() > 0);
        borrowed.push(Arc::downgrade(stream));
    }

    pub fn all(&self) -> Vec<Arc<hip::Stream>> {
        let mut all = self.kept.lock().clone();
        all.extend(self.borrowed.lock().iter().filter_map(Weak::upgrade));
        all
    }

    /// Lets go of the streams that have neither an owner nor work.
    pub fn prune(&self) {
        self.kept.lock().retain(|it| Arc::strong_count(it) > 1 || it.query().is_err());
    }

    pub fn synchronize(&self) -> Result {
        let finished = self.all().into_iter().try_for_each(|it| it.synchronize());
        finished.map(|()| self.prune())
    }
}

/// Lets HIP have the memory that has been freed so far, unless that would mean waiting for work on a GPU.
pub fn settle_frees() {
    hip::finish_releases(are_all_idle);
}

/// Like [`settle_frees`], for a call whose result depends on it. It waits for a short time even if a stream is
/// busy, because HIP calls an idle stream busy for a moment after a query or a free.
pub fn settle_frees_patiently() {
    let start = Instant::now();
    hip::finish_releases(|| {
        start.elapsed() < Duration::from_millis(100) && !hip::is_release_stuck() || are_all_idle()
    });
}

pub fn are_all_idle() -> bool {
    of_all_contexts().iter().all(|it| it.query().is_ok())
}

pub fn of_all_contexts() -> Vec<Arc<hip::Stream>> {
    CONTEXTS.all().iter().flat_map(|context| context.streams.all()).collect()
}
