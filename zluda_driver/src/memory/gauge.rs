//! The usage counters of pools and of graph memory.

use crate::base::{Result, valid};

/// A number of bytes, and its high-water mark.
#[derive(Default)]
pub struct Gauge {
    pub now: u64,
    pub highest: u64,
}

impl Gauge {
    pub fn add(&mut self, bytes: usize) {
        self.now += bytes as u64;
        self.highest = self.highest.max(self.now);
    }

    pub fn subtract(&mut self, bytes: usize) {
        self.now -= bytes as u64;
    }

    /// Resets the high-water mark. CUDA lets a program ask for that only with the value zero.
    pub fn reset(&mut self, value: u64) -> Result {
        valid(value == 0).map(|()| self.highest = self.now)
    }
}
