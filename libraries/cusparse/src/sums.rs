//! Sums and products of sparse matrices. All terms are written out and sorted, and then those that have the same
//! place are added, in order.

use blas::Scalar;
use kernels::*;

use crate::{
    order::Order,
    scan::{self, scan},
    sparse::{Indices, Sparse, Storage, Values},
};

#[derive(Clone, Copy)]
pub struct Terms {
    order: Order,
    /// The value of each term, in the order before the sort.
    values: Values,
    /// For each sorted term, the entries of the result that start before it.
    ranks: u64,
}

impl Terms {
    pub fn bytes(count: i64, ty: Type) -> u64 {
        Order::bytes(count) + (count as u64 + 1) * u64::from(8 + ty.widened().bytes())
    }

    /// The memory at `address` has [`Self::bytes`].
    pub fn new(address: u64, count: i64, sizes: [i64; 2], ty: Type) -> Result<Self, Error> {
        let ranks = address + Order::bytes(count);
        Ok(Self {
            order: Order::new(address, count, sizes)?,
            values: Values::new(ranks + 8 * (count as u64 + 1), ty.widened()),
            ranks,
        })
    }

    /// Takes the entries of some matrices, each times its factor. Without factors it takes only their places.
    pub fn add(self, queue: &Queue, matrices: &[(Option<Scalar>, Sparse)]) -> Result<(), Error> {
        let mut start = 0;
        for &(factor, a) in matrices {
            let pass = |pass: &mut Arguments| {
                let values = factor
                    .map(|it| (it.pass(pass), [a.values, self.values].map(|it| it.pass(pass))));
                (pass.long(start), a.pass(pass), self.order.pass(pass), values)
            };
            queue.for_each(
                "spgeam_terms",
                a.entries,
                pass,
                |(start, a, order, values), entry| {
                    order.set(start + entry, a.place(entry));
                    if let Some((factor, [from, to])) = values {
                        to.pointer.set(
                            start + entry,
                            factor.get() * from.get(entry).to(to.pointer.element()),
                        );
                    }
                },
            )?;
            start += a.entries;
        }
        self.rank(queue)
    }

    /// Takes the block of each entry of a matrix, for square blocks of this order.
    pub fn add_blocks(self, queue: &Queue, a: Sparse, order: i64) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| (a.pass(pass), pass.long(order), self.order.pass(pass));
        queue.for_each("block_terms", a.entries, pass, |(a, size, order), entry| {
            order.set(entry, a.place(entry).map(|it| it / size))
        })?;
        self.rank(queue)
    }

    /// After [`Self::add_blocks`], writes the columns and the values of the blocks. An element of a block for which
    /// the matrix has no entry becomes zero.
    pub fn write_blocks(self, queue: &Queue, a: Sparse, blocks: Sparse) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| {
            let is_by_rows = matches!(blocks.storage, Storage::Blocks { is_by_rows: true, .. });
            let numbers = (
                pass.long(blocks.block()[0]),
                pass.flag(is_by_rows),
                pass.pointer(self.ranks, Type::I64),
            );
            (
                self.order.pass(pass),
                numbers,
                [a, blocks].map(|it| (it.pass(pass), it.values.pass(pass).pointer)),
            )
        };
        queue.for_each(
            "write_blocks",
            a.entries,
            pass,
            |(order, (size, is_by_rows, ranks), [(a, from), (blocks, to)]), first| {
                let block = ranks.at(first);
                return_if(ranks.at(first + 1).eq(block));
                let (values, column) = (to + block * size * size, order.place(first)[1]);
                blocks.columns.set(block, column);
                rolled_loop(0, size * size, 1, |it| values.set(it, 0));
                let end = partition_point(first, order.count, |it| ranks.at(it + 1).eq(block + 1));
                rolled_loop(first, end, 1, |term| {
                    let [row, column] = a.place(order.origins.at(term)).map(|it| it % size);
                    values.set(
                        is_by_rows.select(row * size + column, column * size + row),
                        from.at(order.origins.at(term)),
                    );
                });
            },
        )
    }

    /// Takes the terms of `A * B`. B is in CSR.
    pub fn multiply(self, queue: &Queue, a: Sparse, b: Sparse) -> Result<(), Error> {
        let starts = term_starts(queue, a, b)?;
        let pass = |pass: &mut Arguments| {
            let starts = (pass.pointer(starts.address(), Type::I64), pass.long(a.entries));
            (
                starts,
                [a, b].map(|it| it.pass(pass)),
                [a.values, b.values, self.values].map(|it| it.pass(pass)),
                self.order.pass(pass),
            )
        };
        queue.for_each(
            "spgemm_terms",
            self.order.count,
            pass,
            |((starts, entries), [a, b], values, order), term| {
                let of_a =
                    partition_point(Type::I64.zero(), entries, |it| starts.at(it + 1).le(term));
                let [row, middle] = a.place(of_a);
                let of_b = b.rows.get(middle) + term - starts.at(of_a);
                order.set(term, [row, b.columns.get(of_b)]);
                values[2].pointer.set(term, values[0].get(of_a) * values[1].get(of_b));
            },
        )?;
        self.rank(queue)
    }

    /// Sorts the terms, and numbers the entries of the result.
    fn rank(self, queue: &Queue) -> Result<(), Error> {
        self.order.sort(queue)?;
        let pass =
            |pass: &mut Arguments| (self.order.pass(pass), pass.pointer(self.ranks, Type::I64));
        queue.for_each("first_terms", self.order.count, pass, |(order, ranks), term| {
            let is_first = term.eq(0) | order.keys.at(term).ne(order.keys.at((term - 1).max(0)));
            ranks.set(term, is_first.select(Type::I64.value(1), 0));
        })?;
        scan(queue, self.ranks, self.order.count)
    }

    /// The address of the number of entries in the result, which is an `I64`.
    pub fn entries(self) -> u64 {
        self.ranks + 8 * self.order.count as u64
    }

    pub fn write_offsets(self, queue: &Queue, rows: i64, offsets: Indices) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| {
            (self.order.pass(pass), pass.pointer(self.ranks, Type::I64), offsets.pass(pass))
        };
        queue.for_each("sum_offsets", rows + 1, pass, |(order, ranks, offsets), row| {
            offsets.set(row, ranks.at(order.start_of(row)))
        })
    }

    /// Writes the columns and the values of the result, times a factor.
    pub fn write_entries(self, queue: &Queue, factor: Scalar, c: Sparse) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| {
            let arrays = (
                pass.pointer(self.ranks, Type::I64),
                c.columns.pass(pass),
                [self.values, c.values].map(|it| it.pass(pass)),
            );
            (self.order.pass(pass), factor.pass(pass), arrays)
        };
        queue.for_each(
            "sum_entries",
            self.order.count,
            pass,
            |(order, factor, (ranks, columns, [terms, values])), first| {
                let (entry, term) =
                    (ranks.at(first), |index: Value| terms.get(order.origins.at(index)));
                return_if(ranks.at(first + 1).eq(entry));
                let (next, sum) = (var(first + 1), var(term(first)));
                while_loop(
                    || {
                        next.get().lt(order.count)
                            & ranks.at(order.count.min(next.get() + 1)).eq(entry + 1)
                    },
                    || {
                        sum.update(|it| it + term(next.get()));
                        next.update(|it| it + 1);
                    },
                );
                columns.set(entry, order.place(first)[1]);
                values
                    .pointer
                    .set(entry, factor.get().eq(1).select(sum.get(), factor.get() * sum.get()));
            },
        )
    }
}

/// For each entry of A, the terms of `A * B` that come from the entries before it.
fn term_starts(queue: &Queue, a: Sparse, b: Sparse) -> Result<Scratch<'_>, Error> {
    let starts = queue.scratch(8 * (a.entries as u64 + 1))?;
    let pass = |pass: &mut Arguments| {
        (pass.pointer(starts.address(), Type::I64), a.columns.pass(pass), b.rows.pass(pass))
    };
    queue.for_each("spgemm_counts", a.entries, pass, |(counts, columns, offsets), entry| {
        counts.set(entry, offsets.get(columns.get(entry) + 1) - offsets.get(columns.get(entry)))
    })?;
    scan(queue, starts.address(), a.entries).map(|()| starts)
}

/// Waits, and returns the number of terms in the product of two matrices in CSR.
pub fn count_terms(queue: &Queue, a: Sparse, b: Sparse) -> Result<i64, Error> {
    let starts = term_starts(queue, a, b)?;
    scan::read_total(queue, starts.address() + 8 * a.entries as u64)
}
