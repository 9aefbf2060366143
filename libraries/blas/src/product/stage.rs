//! Moves a slab of one factor, the rows of a tile by the depth of a step, from global memory through
//! registers to shared memory.
//!
//! Shared memory has one layout for every source: the first pack of each row, then the second, and so on.
//! A source whose rows are not contiguous is transposed in registers on the way.
//!
//! No load is guarded by a branch, or leaves the matrix. A row past the edge repeats an earlier one, and its
//! sums are never stored.

use kernels::*;

use super::{
    Axis, Input, Load,
    output::LONGEST_RUN,
    tile::{PACK_BYTES, Tile},
};

/// The packs that fill all banks of shared memory once.
const BANK_PACKS: u32 = 8;

/// How the threads divide a slab among them. Each piece is one pack deep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    tile: Tile,
    element: Type,
    rows: u32,
    has_contiguous_rows: bool,
    /// The rows of a piece. If it has several, they are contiguous, and one load takes a column of them.
    run: u32,
    /// Whether the factor has fewer columns than one pack.
    is_shallow: bool,
}

impl Layout {
    /// For the factor on that `side` of the product, which has this size.
    pub fn new(tile: Tile, side: usize, factor: &impl Input, [height, depth]: [i64; 2]) -> Self {
        let is_shallow = (1..tile.engine.pack().into()).contains(&depth);
        let (element, rows) = (factor.element(), tile.size[side]);
        let share =
            (rows * tile.packs / tile.threads()).clamp(4 / element.bytes().min(4), LONGEST_RUN);
        // Elements of 4 bytes or more are loaded one by one. They need no packing, and the compiler would wait for a
        // run of them right after its load, to move them to other registers.
        let has_runs = factor.contiguous() == Some(Axis::Rows) && element.bytes() < 4;
        let run = Some(1 << share.ilog2())
            .filter(|&it: &u32| has_runs && height >= it.into())
            .unwrap_or(1);
        let has_contiguous_rows = factor.contiguous() == Some(Axis::Columns) && !is_shallow;
        Self { tile, element, rows, has_contiguous_rows, run, is_shallow }
    }

    fn pack(self) -> u32 {
        self.tile.engine.pack()
    }

    /// A letter for the kernel's name.
    pub fn letter(self) -> char {
        if self.has_contiguous_rows { 'k' } else { 'r' }
    }

    /// The place of a pack. Each eight rows are permuted, so that neighbouring threads write to different banks
    /// whether they go along a row or take a run each. Reads cover all eight rows, so the order does not affect them.
    fn place(self, row: Value, pack: Value) -> Value {
        let turn = match self.has_contiguous_rows {
            true => (pack * (BANK_PACKS / self.tile.packs).max(1)) & (BANK_PACKS - 1),
            false => row / BANK_PACKS % self.run,
        };
        (row ^ turn) + pack * self.rows
    }

    /// The rows after which that permutation repeats.
    fn period(self) -> u32 {
        BANK_PACKS * self.run
    }

    pub fn bytes(self) -> u32 {
        self.rows * self.tile.packs * PACK_BYTES
    }
}

/// A slab in shared memory.
#[derive(Clone, Copy)]
pub struct Slab {
    pub layout: Layout,
    pub start: Pointer,
}

impl Slab {
    /// A pack of the row that is a constant number of `rows` below `row`. Whole periods of the permutation are added
    /// last, so that they become the instruction's constant offset and need no register.
    fn pointer(self, row: Value, rows: u32, pack: Value) -> Pointer {
        let (elements, within) = (self.layout.tile.engine.pack(), rows % self.layout.period());
        self.start + self.layout.place(row + within, pack) * elements + (rows - within) * elements
    }

    pub fn read(self, row: Value, rows: u32, pack: Value) -> Vector {
        self.pointer(row, rows, pack).load_vector(self.layout.tile.engine.pack())
    }
}

/// The rows of a factor that a tile covers.
#[derive(Clone, Copy)]
pub struct Rows {
    pub first: Value,
    /// How many of the tile's rows the factor has, as an `I32`.
    pub count: Value,
    run: u32,
}

impl Rows {
    pub fn new(layout: Layout, tile_index: Value, height: Value) -> Self {
        let first = tile_index.to(Type::I64) * layout.rows;
        Self { first, count: (height - first).min(layout.rows).to(Type::I32), run: layout.run }
    }

    /// The rows before this one are in their own places in the tile. A run that would cross the edge is loaded
    /// from further up, so that it ends there.
    pub fn in_order(self) -> Value {
        self.count & -(self.run as i32)
    }

    /// The place in the tile of a row that the factor has, counted from the first.
    pub fn place(self, row: Value) -> Value {
        if self.run == 1 {
            return row;
        }
        row.lt(self.in_order()).select(row, row + (self.in_order() + self.run - self.count))
    }
}

/// A thread's piece of a slab, and the registers in which it waits.
struct Piece {
    row: Value,
    pack: Value,
    source_row: Value,
    loads: Vec<VectorVar>,
}

pub struct Stage {
    layout: Layout,
    pieces: Vec<Piece>,
}

impl Stage {
    pub fn new(layout: Layout, rows: Rows) -> Self {
        let Layout { tile, run, element, .. } = layout;
        let (runs, pack) = (layout.rows / run, tile.engine.pack());
        let piece = |first: u32| {
            // If there are too few pieces, some threads repeat the work of others.
            let index = (thread_idx() + first) % (runs * tile.packs);
            let (row, at, [loads, each]) = match layout.has_contiguous_rows {
                true => (index / tile.packs, index % tile.packs, [1, pack]),
                false => (index % runs * run, index / runs, [pack, run]),
            };
            let loads = (0..loads).map(|_| VectorVar::zeros(element, each)).collect();
            Piece { row, pack: at, source_row: rows.first + row.min(rows.count - run), loads }
        };
        Self {
            layout,
            pieces: (0..runs * tile.packs).step_by(tile.threads() as usize).map(piece).collect(),
        }
    }

    /// Starts to load the slab whose first column is `start`.
    pub fn load(&self, source: &impl Load, start: Value) {
        for piece in &self.pieces {
            let loaded = self.load_piece(source, piece, piece.pack * self.layout.pack(), start);
            piece.loads.iter().zip(loaded).for_each(|(load, it)| load.set(&it));
        }
    }

    /// [`Self::load`] for the last slab, which may have fewer `columns`. The rest of it is zero.
    ///
    /// A pack that would cross the edge is loaded from further left, so that it ends there, and the columns that
    /// it repeats are cleared. Both factors do the same, and the order of the columns does not matter.
    pub fn load_last(&self, source: &impl Load, start: Value, columns: Value) {
        let pack = self.layout.pack();
        for piece in &self.pieces {
            let first = (piece.pack * pack).min(columns - pack);
            let repeated = piece.pack * pack - first;
            let alone = |column| {
                let own = (first + column).max(0).to(Type::I64);
                source.load(piece.source_row, [own, start], self.layout.run)
            };
            let loaded = match self.layout.is_shallow {
                true => (0..pack).map(alone).collect(),
                false => self.load_piece(source, piece, first, start),
            };
            for ((column, load), loaded) in (0..).zip(&piece.loads).zip(loaded) {
                load.set(&match self.layout.has_contiguous_rows {
                    true => loaded.with_zeros_before(repeated),
                    false => loaded.or_zeros(repeated.le(column)),
                });
            }
        }
    }

    fn load_piece(
        &self,
        source: &impl Load,
        piece: &Piece,
        own: Value,
        common: Value,
    ) -> Vec<Vector> {
        let count =
            if self.layout.has_contiguous_rows { self.layout.pack() } else { self.layout.run };
        source.load_columns(
            piece.source_row,
            [own.to(Type::I64), common],
            count,
            piece.loads.len() as u32,
        )
    }

    /// Waits for the loads, and writes them to shared memory.
    pub fn store(&self, source: &impl Load, slab: Slab) {
        let Layout { tile, element, run, .. } = self.layout;
        let finish = |value: Value| source.finish(value.to(tile.engine.factor));
        for piece in &self.pieces {
            let loads = Vec::from_iter(piece.loads.iter().map(VectorVar::get));
            for row in 0..run {
                let pack = match self.layout.has_contiguous_rows {
                    true => loads[0].clone(),
                    false => Vector::of(loads.iter().map(|column| column.get(row))),
                };
                // Narrow elements that are multiplied as they are need no unpacking.
                let is_ready = element == tile.engine.factor && element != element.widened();
                let pack = if is_ready { pack } else { Vector::of(pack.elements().map(finish)) };
                slab.pointer(piece.row, row, piece.pack).store_vector(&pack);
            }
        }
    }
}
