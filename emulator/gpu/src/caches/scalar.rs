//! The scalar cache. No vector store reaches it, and no fence invalidates it.

use parking_lot::RwLock;

use super::line::{Cache, Line, Location};
use crate::memory::Global;

/// All waves of a dispatch share one, as they would if they ran on neighbouring compute units.
pub(crate) struct ScalarCache {
    is_on: bool,
    lines: RwLock<Cache<512>>,
}

impl ScalarCache {
    pub(crate) fn new(is_on: bool) -> Self {
        ScalarCache { is_on, lines: RwLock::default() }
    }

    /// The bytes must lie in one region.
    pub(crate) fn load(&self, mut at: Location, mut into: &mut [u8], global: &mut Global) {
        while !into.is_empty() {
            let hit = self.lines.read().find(at).map(|line| line.get(at, into));
            let count = hit.unwrap_or_else(|| {
                let mut fetch = || Line::fetch(at, global);
                match self.is_on {
                    true => self.lines.write().read(at, fetch).get(at, into),
                    false => fetch().get(at, into),
                }
            });
            (at, into) = (at.after(count), &mut into[count..]);
        }
    }

    pub(crate) fn invalidate(&self) {
        self.lines.write().0.clear();
    }
}
