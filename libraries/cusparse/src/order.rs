//! Sorts entries by row and then by column, and writes the result in any format.
//!
//! The sort is a stable merge sort in which each entry finds its own place: it counts, by bisection, those that
//! come before it in each run of its group. If the entries are in order already, the passes do nothing.

use kernels::*;

use crate::sparse::{Indices, Sparse, Storage, Values};

/// Up to this many entries take one pass.
const FEW: i64 = 256;

/// How many runs are merged into one: in the first pass, whose runs have one entry each, and in the later passes.
const WAYS: [i64; 2] = [16, 4];

/// The memory of a sort: a flag and two buffers. Each buffer has a key and an origin for every entry. A key has the
/// row in its high bits and the column in its low ones.
#[derive(Clone, Copy)]
pub struct Order {
    address: u64,
    pub count: i64,
    rows: i64,
    column_bits: u32,
}

#[derive(Clone, Copy, Hash)]
pub struct PassedOrder {
    /// Not zero if the keys are out of order.
    needs_sorting: Pointer,
    pub keys: Pointer,
    /// The index that each entry had before the sort.
    pub origins: Pointer,
    pub count: Value,
    column_bits: Value,
}

impl PassedOrder {
    /// Describes an entry before the sort.
    pub fn set(self, index: Value, [row, column]: [Value; 2]) {
        self.keys.set(index, (row << self.column_bits) | column);
        self.origins.set(index, index);
        when(index.eq(0), || self.needs_sorting.store(0));
    }

    pub fn place(self, index: Value) -> [Value; 2] {
        let key = self.keys.at(index);
        [key >> self.column_bits, key - (key >> self.column_bits << self.column_bits)]
    }

    /// The first entry of a row, or of the next one that has any.
    pub fn start_of(self, row: Value) -> Value {
        partition_point(Type::I64.zero(), self.count, |it| {
            self.keys.at(it).lt(row << self.column_bits)
        })
    }
}

impl Order {
    pub fn bytes(count: i64) -> u64 {
        32 * count as u64 + 256
    }

    /// The memory at `address` has [`Self::bytes`].
    pub fn new(address: u64, count: i64, [rows, columns]: [i64; 2]) -> Result<Self, Error> {
        let bits = |size: i64| i64::BITS - size.leading_zeros();
        let column_bits = bits(columns.max(1) - 1);
        if bits(rows) + column_bits > 63 {
            Err(Error::TooLarge)
        } else {
            Ok(Self { address, count, rows, column_bits })
        }
    }

    /// Sorts the entries of a matrix.
    pub fn of(queue: &Queue, a: Sparse) -> Result<(Self, Scratch<'_>), Error> {
        let scratch = queue.scratch(Self::bytes(a.entries))?;
        let order = Self::new(scratch.address(), a.entries, a.sizes())?;
        let pass = |pass: &mut Arguments| (a.pass(pass), order.pass(pass));
        queue.for_each("sort_keys", a.entries, pass, |(a, order), entry| {
            order.set(entry, a.place(entry))
        })?;
        order.sort(queue).map(|()| (order, scratch))
    }

    /// The address of the keys in one of the buffers. The origins follow them.
    fn buffer(self, which: usize) -> u64 {
        self.address + 256 + 16 * which as u64 * self.count as u64
    }

    fn pass_buffer(self, which: usize, pass: &mut Arguments) -> PassedOrder {
        PassedOrder {
            needs_sorting: pass.pointer(self.address, Type::I32),
            keys: pass.pointer(self.buffer(which), Type::I64),
            origins: pass.pointer(self.buffer(which) + 8 * self.count as u64, Type::I64),
            count: pass.long(self.count),
            column_bits: pass.int(self.column_bits as i32),
        }
    }

    pub fn pass(self, pass: &mut Arguments) -> PassedOrder {
        self.pass_buffer(0, pass)
    }

    pub fn sort(self, queue: &Queue) -> Result<(), Error> {
        queue.for_each(
            "sort_check",
            (self.count - 1).max(0),
            |pass| self.pass(pass),
            |order, index| {
                when(order.keys.at(index).gt(order.keys.at(index + 1)), || {
                    order.needs_sorting.store(1)
                })
            },
        )?;
        let (mut run, mut from) = (1, 0);
        // A last pass may only bring the result back to the first buffer.
        while run < self.count || from == 1 {
            let ways = if self.count <= FEW { FEW } else { WAYS[usize::from(run > 1)] };
            let pass = |pass: &mut Arguments| {
                (
                    [run, run * ways].map(|it| pass.int(it.ilog2() as i32)),
                    [from, 1 - from].map(|it| self.pass_buffer(it, pass)),
                )
            };
            queue.for_each(
                "sort_merge",
                self.count,
                pass,
                |([run_bits, group_bits], [from, to]), index| {
                    return_if(from.needs_sorting.load().eq(0));
                    let [run, group] = [run_bits, group_bits].map(|it| Type::I64.value(1) << it);
                    let (key, own, first) = (from.keys.at(index), index & -run, index & -group);
                    let place = var(first + index - own);
                    rolled_loop(first, from.count.min(first + group), run, |start| {
                        // Equal keys keep their order.
                        let (bound, end) =
                            (start.lt(own).select(key + 1, key), from.count.min(start + run));
                        let end = partition_point(start, start.eq(own).select(start, end), |it| {
                            from.keys.at(it).lt(bound)
                        });
                        place.update(|it| it + end - start);
                    });
                    to.keys.set(place.get(), key);
                    to.origins.set(place.get(), from.origins.at(index));
                },
            )?;
            (run, from) = (run * ways, 1 - from);
        }
        Ok(())
    }

    /// Writes the rows and the columns of a matrix that is compressed or has coordinates.
    pub fn write_pattern(self, queue: &Queue, to: Sparse) -> Result<(), Error> {
        let has_coordinates = to.storage == Storage::Coordinates;
        let pass = |pass: &mut Arguments| (self.pass(pass), to.rows.pass(pass));
        queue.for_each(
            "write_offsets",
            if has_coordinates { 0 } else { self.rows + 1 },
            pass,
            |(order, offsets), row| offsets.set(row, order.start_of(row)),
        )?;
        let pass = |pass: &mut Arguments| {
            (self.pass(pass), has_coordinates.then(|| to.rows.pass(pass)), to.columns.pass(pass))
        };
        queue.for_each("write_indices", self.count, pass, |(order, rows, columns), entry| {
            let [row, column] = order.place(entry);
            rows.inspect(|it| it.set(entry, row));
            columns.set(entry, column);
        })
    }

    /// Copies an array that has an element for each entry, into the sorted order. `to` may be that array itself.
    pub fn gather(self, queue: &Queue, from: Values, to: u64) -> Result<(), Error> {
        let target = if from.address == to { self.buffer(1) } else { to };
        let pass = |pass: &mut Arguments| {
            (self.pass(pass), from.pass(pass), pass.pointer(target, from.ty))
        };
        queue.for_each("gather_sorted", self.count, pass, |(order, from, to), entry| {
            to.set(entry, from.get(order.origins.at(entry)))
        })?;
        queue.copy(to, target, if target == to { 0 } else { from.bytes(self.count) })
    }
}

/// The workspace of [`by_rows`].
pub fn bytes_by_rows(a: Sparse) -> u64 {
    if a.is_csr() { 0 } else { bytes_of_csr(a) + Order::bytes(a.entries) + 512 }
}

fn bytes_of_csr(a: Sparse) -> u64 {
    a.values.bytes(a.entries).next_multiple_of(8) + 8 * (a.entries as u64 + a.sizes()[0] as u64 + 1)
}

/// The matrix in CSR, and the memory of the copy if it needs one.
pub fn by_rows(queue: &Queue, a: Sparse) -> Result<(Sparse, Option<Scratch<'_>>), Error> {
    if a.is_csr() {
        return Ok((a, None));
    }
    let scratch = queue.scratch(bytes_of_csr(a))?;
    let columns = scratch.address() + a.values.bytes(a.entries).next_multiple_of(8);
    let indices = [columns + 8 * a.entries as u64, columns].map(Indices::wide);
    let (copy, (order, _order)) = (
        Sparse::csr(a.sizes(), a.entries, indices, Values::new(scratch.address(), a.values.ty)),
        Order::of(queue, a)?,
    );
    order.write_pattern(queue, copy)?;
    order.gather(queue, a.values, copy.values.address)?;
    Ok((copy, Some(scratch)))
}
