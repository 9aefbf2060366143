//! Conversions from and to dense matrices.

use blas::{Matrix, PassedMatrix};
use kernels::*;

use crate::{
    scan::{self, scan},
    sparse::{Indices, Sparse, Storage},
};

/// The columns of a row that one thread looks at.
const PIECE: u32 = 32;

pub fn to_dense(queue: &Queue, a: Sparse, dense: Matrix) -> Result<(), Error> {
    let [m, n] = a.sizes();
    let (sizes, view) =
        if dense.has_contiguous_columns() { ([m, n, 1], dense) } else { ([n, m, 1], dense.t()) };
    blas::set_diagonal(queue, sizes, 0, view)?;
    let pass = |pass: &mut Arguments| (a.pass(pass), a.values.pass(pass), dense.pass_strided(pass));
    queue.for_each("to_dense", a.entries, pass, |(a, values, dense), entry| {
        let [row, column] = a.place(entry);
        dense.alone().set(row, column, values.get(entry));
    })
}

/// For each piece of each row of a dense matrix, how many elements before it are not zero.
pub struct Counts<'a> {
    queue: &'a Queue,
    dense: Matrix,
    sizes: [i64; 2],
    starts: Scratch<'a>,
}

#[derive(Clone, Copy, Hash)]
struct Pieces {
    dense: PassedMatrix,
    columns: Value,
    each_row: Value,
    starts: Pointer,
}

impl Pieces {
    fn start(self, row: Value, piece: impl Operand) -> Pointer {
        self.starts + (row * self.each_row + piece)
    }

    /// Runs `body` with the column and the value of each element of a piece that is not zero.
    fn each_nonzero(self, row: Value, piece: Value, body: impl FnOnce(Value, Value)) {
        rolled_loop(piece * PIECE, self.columns.min((piece + 1) * PIECE), 1, |column| {
            let value = self.dense.alone().get(row, column);
            when(value.ne(0), || body(column, value));
        });
    }
}

impl<'a> Counts<'a> {
    pub fn bytes([m, n]: [i64; 2]) -> u64 {
        scan::bytes(m * blocks_for(n, PIECE))
    }

    pub fn new(queue: &'a Queue, sizes: [i64; 2], dense: Matrix) -> Result<Self, Error> {
        let pieces = sizes[0] * blocks_for(sizes[1], PIECE);
        let counts = Self { queue, dense, sizes, starts: queue.scratch(8 * (pieces as u64 + 1))? };
        blas::each_element(
            queue,
            "count_nonzeros",
            (counts.grid(), &[dense]),
            |pass| counts.pass(pass),
            |pieces, [row, piece, _]| {
                let count = var(Type::I32.zero());
                pieces.each_nonzero(row, piece, |_, _| count.update(|it| it + 1));
                pieces.start(row, piece).store(count.get());
            },
        )?;
        scan(queue, counts.starts.address(), pieces).map(|()| counts)
    }

    fn grid(&self) -> [i64; 3] {
        [self.sizes[0], blocks_for(self.sizes[1], PIECE), 1]
    }

    fn pass(&self, pass: &mut Arguments) -> Pieces {
        let [columns, each_row] = [self.sizes[1], self.grid()[1]].map(|it| pass.long(it));
        Pieces {
            dense: self.dense.pass_strided(pass),
            columns,
            each_row,
            starts: pass.pointer(self.starts.address(), Type::I64),
        }
    }

    /// The address of the whole count, which is an `I64`.
    pub fn total(&self) -> u64 {
        self.starts.address() + 8 * self.grid().iter().product::<i64>() as u64
    }

    pub fn write_offsets(&self, offsets: Indices) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| (self.pass(pass), offsets.pass(pass));
        self.queue.for_each("dense_offsets", self.sizes[0] + 1, pass, |(pieces, offsets), row| {
            offsets.set(row, pieces.start(row, 0).load())
        })
    }

    pub fn write_lengths(&self, lengths: u64) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| (self.pass(pass), pass.pointer(lengths, Type::I32));
        self.queue.for_each("dense_lengths", self.sizes[0], pass, |(pieces, lengths), row| {
            lengths.set(row, pieces.start(row + 1, 0).load() - pieces.start(row, 0).load())
        })
    }

    /// Writes all of a matrix but its offsets, and no more entries than it has room for.
    pub fn write_entries(&self, to: Sparse) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| {
            let rows = (to.storage == Storage::Coordinates).then(|| to.rows.pass(pass));
            (
                self.pass(pass),
                pass.long(to.entries),
                rows,
                to.columns.pass(pass),
                to.values.pass(pass),
            )
        };
        blas::each_element(
            self.queue,
            "from_dense",
            (self.grid(), &[self.dense]),
            pass,
            |(pieces, room, rows, columns, values), [row, piece, _]| {
                let entry = var(pieces.start(row, piece).load());
                pieces.each_nonzero(row, piece, |column, value| {
                    return_if(entry.get().ge(room));
                    rows.inspect(|it| it.set(entry.get(), row));
                    columns.set(entry.get(), column);
                    values.pointer.set(entry.get(), value);
                    entry.update(|it| it + 1);
                });
            },
        )
    }
}
