//! Occupancy: how many blocks of a function are resident on a multiprocessor at once.

use super::Function;
use crate::{
    base::{Result, valid},
    device::WARP_SIZE,
};

impl Function {
    /// How many blocks of `threads` a multiprocessor holds at once.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        valid(threads > 0)?;
        if threads > self.max_threads() {
            return Ok(0);
        }
        let shared_bytes = u32::try_from(shared_bytes).unwrap_or(u32::MAX);
        let code = self.code_with_shared(threads, shared_bytes)?;
        if shared_bytes > self.max_dynamic_shared_bytes(code.shared_variable_bytes) {
            return Ok(0);
        }
        if self.needs_slab(code, shared_bytes) {
            return Ok(1);
        }
        let gpu = &self.device().gpu;
        // HIP forgets that shared memory is allocated in granules, and counts blocks that do not fit.
        let own = code.static_shared_bytes as usize;
        let padded = (own + shared_bytes as usize).next_multiple_of(gpu.shared_granule()) - own;
        let blocks = gpu.while_selected(|| code.resident_blocks(threads, padded))?;
        Ok(blocks.min(self.device().max_resident_blocks()))
    }

    /// The most dynamic shared memory with which `blocks` blocks still fit on a multiprocessor.
    pub fn spare_shared_bytes(&self, blocks: u32, threads: u32) -> Result<usize> {
        valid(blocks > 0 && self.resident_blocks(threads, 0)? >= blocks)?;
        let (mut fits, mut too_much) = (0, self.device().max_shared_bytes() as usize + 1);
        while too_much - fits > 1 {
            let middle = usize::midpoint(fits, too_much);
            *if self.resident_blocks(threads, middle)? >= blocks {
                &mut fits
            } else {
                &mut too_much
            } = middle;
        }
        Ok(fits)
    }

    /// The block size that keeps the most threads resident, and how many such blocks fill the
    /// device. Of equals it takes the largest. A `limit` of zero means none.
    pub fn best_block(
        &self,
        limit: u32,
        shared_bytes: impl Fn(u32) -> usize,
    ) -> Result<(u32, u32)> {
        let limit = if limit == 0 { self.max_threads() } else { limit.min(self.max_threads()) };
        let (mut best_threads, mut best_blocks) = (0, 0);
        for warps in (1..=limit.div_ceil(WARP_SIZE)).rev() {
            let threads = limit.min(warps * WARP_SIZE);
            let blocks = self.resident_blocks(threads, shared_bytes(threads))?;
            if threads * blocks > best_threads * best_blocks {
                (best_threads, best_blocks) = (threads, blocks);
            }
        }
        Ok((best_threads, best_blocks * self.device().multiprocessors()))
    }
}
