//! Prefix sums of `I64`s.

use kernels::*;

/// The neighbours that a thread adds up by itself.
const RUN: u32 = 8;

/// The workspace for that many counts, their total, and the sums of blocks.
pub fn bytes(count: i64) -> u64 {
    9 * count as u64 + 2048
}

/// Replaces each count by the sum of those before it, and writes the total after the last.
pub fn scan(queue: &Queue, address: u64, count: i64) -> Result<(), Error> {
    let blocks = blocks_for(count + 1, THREADS * RUN);
    let totals = (blocks > 1).then(|| queue.scratch(8 * (blocks as u64 + 1))).transpose()?;
    let arrays = [address, totals.as_ref().map_or(0, Scratch::address)];
    queue.launch(blocks, |pass| ScanBlocks {
        count: pass.long(count),
        arrays: arrays.map(|it| pass.pointer(it, Type::I64)),
    })?;
    if blocks == 1 {
        return Ok(());
    }
    scan(queue, arrays[1], blocks)?;
    let pass = |pass: &mut Arguments| arrays.map(|it| pass.pointer(it, Type::I64));
    queue.for_each("scan_add", count + 1, pass, |[sums, totals], index| {
        sums.set(index, sums.at(index) + totals.at(index / (THREADS * RUN)))
    })
}

/// Waits for the stream, and reads the total that a scan has written at this address.
pub fn read_total(queue: &Queue, address: u64) -> Result<i64, Error> {
    let mut bytes = [0; 8];
    queue.read(address, &mut bytes).map(|()| i64::from_le_bytes(bytes))
}

#[derive(Hash)]
struct ScanBlocks {
    count: Value,
    /// The counts, and the total of each block if that is wanted.
    arrays: [Pointer; 2],
}

impl Kernel for ScanBlocks {
    fn name(&self) -> String {
        "scan".into()
    }

    fn body(&self) {
        let ([counts, totals], thread, zero) = (self.arrays, thread_idx(), Type::I64.zero());
        let own = Vec::from_iter((0..RUN).map(|it| global_thread_idx() * RUN + it));
        let values =
            Vec::from_iter(own.iter().map(|&it| it.lt(self.count).then_or(|| counts.at(it), zero)));
        let (total, sums) =
            (values.iter().fold(zero, |sum, &it| sum + it), shared(Type::I64, THREADS));
        // Each step doubles the number of threads that a sum covers.
        let through_own =
            (0..THREADS.ilog2()).map(|step| 1 << step).fold(total, |sum, distance| {
                sums.set(thread, sum);
                syncthreads();
                let before = thread.ge(distance).select(sums.at((thread - distance).max(0)), 0);
                syncthreads();
                sum + before
            });
        when(thread.eq(THREADS - 1) & !totals.is_null(), || totals.set(block_idx(), through_own));
        own.into_iter().zip(values).fold(through_own - total, |sum, (index, value)| {
            when(index.le(self.count), || counts.set(index, sum));
            sum + value
        });
    }
}
