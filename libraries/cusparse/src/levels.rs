//! The order in which the rows of a triangular problem can be worked on.
//!
//! A row's level is one more than that of any row which it needs. The host finds the levels once for a pattern. A
//! wide level then gets a launch, and a run of narrow ones gets one block, which has a barrier between them. So no
//! thread waits for another's flag, and no input can make a kernel hang.

use std::{hash::Hash, ops::Range};

use kernels::*;

use crate::sparse::Sparse;

/// The right-hand sides that a block takes.
const SIDES: i64 = 32;

/// The kernels count a level's items in 32 bits. An item is one row for one right-hand side.
pub const MOST_ITEMS: i64 = 1 << 30;

/// A level with more items than this is worth a launch of its own.
const NARROW: i64 = 4 * THREADS as i64;

/// The part of the matrix that is used. A row needs each other row in whose column it has an entry of that part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Lower,
    Upper,
    /// All entries are used, but only those below the diagonal make a row need another.
    Whole,
}

pub struct Levels {
    pub rows: i64,
    /// Where each level starts in the order of the rows, and where the last ends.
    starts: Vec<i64>,
    _memory: Allocation,
    /// The address of each array of [`PassedLevels`].
    arrays: [u64; 7],
}

#[derive(Clone, Copy, Hash)]
pub struct PassedLevels {
    /// The offsets and the columns are the pattern in CSR, with each row sorted by column.
    pub offsets: Pointer,
    pub columns: Pointer,
    /// The index of each entry's value in the program's matrix.
    pub origins: Pointer,
    /// Each row's first entry that is not below the diagonal.
    pub diagonals: Pointer,
    /// Not zero for a row whose pivot is missing or has been found to be zero.
    pub is_singular: Pointer,
    order: Pointer,
    starts: Pointer,
}

/// What is done to each row, for each right-hand side.
pub trait RowWork: Hash + 'static {
    fn name(&self) -> String;

    fn apply(&self, levels: PassedLevels, row: Value, side: Value);
}

impl Levels {
    /// Waits for the stream. `None` if an entry is outside the matrix.
    pub fn new(
        queue: &Queue,
        a: Sparse,
        part: Part,
        needs_diagonal: bool,
    ) -> Result<Option<Self>, Error> {
        let rows = a.stored[0] as usize;
        let mut entries = read_entries(queue, a)?;
        if entries.iter().any(|it| it[..2].iter().any(|&index| index as usize >= rows)) {
            return Ok(None);
        }
        entries.retain(|&[row, column, _]| match part {
            Part::Lower => column <= row,
            Part::Upper => column >= row,
            Part::Whole => true,
        });
        entries.sort();
        let start_of = |place: [i64; 2]| entries.partition_point(|it| it[..2] < place[..]) as i64;
        let offsets = Vec::from_iter((0..=rows as i64).map(|row| start_of([row, 0])));
        let diagonals = Vec::from_iter((0..rows as i64).map(|row| start_of([row, row])));
        let lacks_diagonal = |row: i64| {
            entries.get(diagonals[row as usize] as usize).is_none_or(|it| it[..2] != [row; 2])
        };
        let is_singular =
            (0..rows as i64).map(|row| i64::from(needs_diagonal && lacks_diagonal(row))).collect();

        let mut levels = vec![0; rows];
        let mut need = |&[row, column, _]: &[i64; 3]| {
            levels[row as usize] = levels[row as usize].max(levels[column as usize] + 1)
        };
        match part {
            Part::Upper => entries.iter().rev().filter(|it| it[1] > it[0]).for_each(&mut need),
            _ => entries.iter().filter(|it| it[1] < it[0]).for_each(&mut need),
        }
        let mut order = Vec::from_iter(0..rows as i64);
        order.sort_by_key(|&row| levels[row as usize]);
        let count = levels.iter().max().map_or(0, |it| it + 1);
        let starts = Vec::from_iter(
            (0..=count)
                .map(|level| order.partition_point(|&row| levels[row as usize] < level) as i64),
        );

        let [columns, origins] = [1, 2].map(|field| entries.iter().map(|it| it[field]).collect());
        let arrays = [offsets, columns, origins, diagonals, is_singular, order, starts.clone()];
        let memory =
            Allocation::new(queue.context(), arrays.iter().map(|it| 8 * it.len() as u64).sum())?;
        memory.write(bytemuck::cast_slice(&arrays.concat()))?;
        let mut next = memory.address();
        let arrays = arrays.map(|it| {
            next += 8 * it.len() as u64;
            next - 8 * it.len() as u64
        });
        Ok(Some(Self { rows: rows as i64, starts, _memory: memory, arrays }))
    }

    pub fn pass(&self, pass: &mut Arguments) -> PassedLevels {
        let [offsets, columns, origins, diagonals, is_singular, order, starts] =
            self.arrays.map(|it| pass.pointer(it, Type::I64));
        PassedLevels { offsets, columns, origins, diagonals, is_singular, order, starts }
    }

    /// Waits, and returns the first row that is singular.
    pub fn first_singular(&self, queue: &Queue) -> Result<Option<i64>, Error> {
        let mut flags = vec![0_i64; self.rows as usize];
        queue.read(self.arrays[4], bytemuck::cast_slice_mut(&mut flags))?;
        Ok(flags.iter().position(|&it| it != 0).map(|it| it as i64))
    }

    pub fn sweep<W: RowWork>(
        &self,
        queue: &Queue,
        sides: i64,
        work: impl Fn(&mut Arguments) -> W,
    ) -> Result<(), Error> {
        if self.rows.saturating_mul(sides.min(SIDES)).max(sides) > MOST_ITEMS {
            return Err(Error::TooLarge);
        }
        let items = |level: usize| (self.starts[level + 1] - self.starts[level]) * sides.min(SIDES);
        let (count, mut first) = (self.starts.len() - 1, 0);
        while first < count {
            let narrow = (first..count).take_while(|&level| items(level) <= NARROW).count();
            let (levels, parts): (Range<_>, _) = if narrow > 0 {
                (first..first + narrow, 1)
            } else {
                (first..first + 1, blocks_for(items(first), THREADS))
            };
            first = levels.end;
            queue.launch(parts.saturating_mul(blocks_for(sides, SIDES)), |pass| Sweep {
                levels: self.pass(pass),
                range: [levels.start, levels.end].map(|it| pass.long(it as i64)),
                parts: pass.int(parts as i32),
                sides: pass.int(sides as i32),
                work: work(pass),
            })?;
        }
        Ok(())
    }
}

/// The row, the column and the index of each entry.
fn read_entries(queue: &Queue, a: Sparse) -> Result<Vec<[i64; 3]>, Error> {
    let (scratch, mut entries) =
        (queue.scratch(24 * a.entries as u64)?, vec![[0; 3]; a.entries as usize]);
    let pass = |pass: &mut Arguments| (a.pass(pass), pass.pointer(scratch.address(), Type::I64));
    queue.for_each("list_entries", a.entries, pass, |(a, list), entry| {
        (list + entry * 3).store_vector(&Vector::of(a.place(entry).into_iter().chain([entry])))
    })?;
    queue.read(scratch.address(), bytemuck::cast_slice_mut(&mut entries)).map(|()| entries)
}

#[derive(Hash)]
struct Sweep<W> {
    levels: PassedLevels,
    range: [Value; 2],
    /// The blocks that share the rows of a level. There is only one if there are several levels.
    parts: Value,
    sides: Value,
    work: W,
}

impl<W: RowWork> Kernel for Sweep<W> {
    fn name(&self) -> String {
        self.work.name()
    }

    fn body(&self) {
        let (part, first_side) = (block_idx() % self.parts, block_idx() / self.parts * SIDES);
        let sides = (self.sides - first_side).min(SIDES);
        rolled_loop(self.range[0], self.range[1], 1, |level| {
            let [start, end] = [0, 1].map(|it| self.levels.starts.at(level + it));
            rolled_loop(
                part * THREADS + thread_idx(),
                (end - start).to(Type::I32) * sides,
                self.parts * THREADS,
                |item| {
                    self.work.apply(
                        self.levels,
                        self.levels.order.at(start + item / sides),
                        first_side + item % sides,
                    );
                },
            );
            syncthreads();
        });
    }
}
