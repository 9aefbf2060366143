//! Products of a sparse matrix and dense ones.
//!
//! For a product with a vector, take the entries in order, and put a mark after each row. Every block gets an equal
//! tile of that sequence, so neither a long row nor many empty ones make one block slower than the rest. A second
//! kernel adds up the rows that span several tiles.

use blas::{Matrix, PassedMatrix, PassedScalar, Scalar};
use kernels::*;

use crate::{
    order::{by_rows, bytes_by_rows},
    sparse::{PassedIndices, PassedValues, Sparse},
};

/// The neighbouring entries that a thread multiplies.
const RUN: u32 = 8;
const TILE: u32 = THREADS * RUN;
const WARP: u32 = 32;

/// From this many columns on, a dense factor that is stored by rows gives each column to a thread.
const WIDE: i64 = 16;

/// `C = alpha * A * B + beta * C`, summed in the type of `alpha`.
#[derive(Clone, Copy)]
pub struct Product {
    pub factors: [Scalar; 2],
    pub a: Sparse,
    pub b: Matrix,
    pub c: Matrix,
    pub columns: i64,
}

impl Product {
    pub fn tiles(self) -> i64 {
        blocks_for(self.a.sizes()[0] + self.a.entries, TILE)
    }

    fn is_wide(self) -> bool {
        self.columns >= WIDE && self.b.t().has_contiguous_columns()
    }

    /// The bytes for the first row of each tile, and those for two partial sums of each tile and column.
    fn bytes_of_tiles(self) -> [u64; 2] {
        let sums = 2
            * (self.tiles() * self.columns) as u64
            * u64::from(self.factors[0].ty().widened().bytes());
        if self.is_wide() { [0; 2] } else { [8 * (self.tiles() as u64 + 1), sums] }
    }

    pub fn workspace(self) -> u64 {
        bytes_by_rows(self.a) + self.bytes_of_tiles().iter().sum::<u64>() + 512
    }

    fn pass_output(self, pass: &mut Arguments) -> Output {
        Output { factors: self.factors.map(|it| it.pass(pass)), c: self.c.pass_strided(pass) }
    }

    pub fn run(self, queue: &Queue) -> Result<(), Error> {
        let (a, _a) = by_rows(queue, self.a)?;
        if self.is_wide() {
            Self { a, ..self }.by_elements(queue)
        } else {
            Self { a, ..self }.by_tiles(queue)
        }
    }

    fn by_elements(self, queue: &Queue) -> Result<(), Error> {
        let pass = |pass: &mut Arguments| {
            (
                self.a.pass(pass),
                self.a.values.pass(pass),
                self.b.pass_strided(pass),
                self.pass_output(pass),
            )
        };
        let sizes = [self.columns, self.a.stored[0], 1];
        blas::each_element(
            queue,
            "spmm",
            (sizes, &[]),
            pass,
            |(a, values, b, output), [column, row, _]| {
                let sum = var(output.ty().zero());
                rolled_loop(a.rows.get(row), a.rows.get(row + 1), 1, |entry| {
                    let factor = b.alone().get(a.columns.get(entry), column).to(output.ty());
                    sum.update(|it| output.factor(values.get(entry)).mul_add(factor, it));
                });
                output.store(row, column, sum.get());
            },
        )
    }

    fn by_tiles(self, queue: &Queue) -> Result<(), Error> {
        let (a, tiles, [of_starts, of_sums]) = (self.a, self.tiles(), self.bytes_of_tiles());
        let scratch = queue.scratch(of_starts + of_sums)?;
        let pass = |pass: &mut Arguments| Tiles {
            sizes: [a.stored[0], a.entries].map(|it| pass.long(it)),
            counts: [tiles, self.columns].map(|it| pass.int(it as i32)),
            offsets: a.rows.pass(pass),
            starts: pass.pointer(scratch.address(), Type::I64),
            sums: pass.pointer(scratch.address() + of_starts, self.factors[0].ty().widened()),
            output: self.pass_output(pass),
        };
        queue.for_each(
            "spmv_starts",
            tiles + 1,
            pass,
            |Tiles { sizes: [rows, _], offsets, starts, .. }, tile| {
                let is_before = |row: Value| (offsets.get(row + 1) + row).lt(tile * TILE);
                starts.set(tile, partition_point(Type::I64.zero(), rows, is_before));
            },
        )?;
        queue.launch(tiles.saturating_mul(self.columns), |arguments| MultiplyTile {
            tiles: pass(arguments),
            columns: a.columns.pass(arguments).pointer,
            values: a.values.pass(arguments),
            b: self.b.from(-a.columns.base, 0).pass_by_columns(arguments),
        })?;
        queue.launch(blocks_for((tiles - 1).max(0) * self.columns, THREADS / WARP), |arguments| {
            FinishRows(pass(arguments))
        })
    }
}

#[derive(Clone, Copy, Hash)]
struct Output {
    factors: [PassedScalar; 2],
    c: PassedMatrix,
}

impl Output {
    fn ty(&self) -> Type {
        self.factors[0].get().ty()
    }

    /// A value of A in the precision of the sums. A real one stays real.
    fn factor(&self, value: Value) -> Value {
        value.map_parts(|it| it.to(self.ty().real()))
    }

    fn store(&self, row: Value, column: Value, sum: Value) {
        let (c, [alpha, beta]) = (self.c.alone(), self.factors.map(|it| it.get()));
        let product = alpha * sum;
        c.set(
            row,
            column,
            beta.ne(0).then_or(|| beta.mul_add(c.get(row, column).to(sum.ty()), product), product),
        );
    }
}

#[derive(Clone, Copy, Hash)]
struct Tiles {
    /// A's rows and entries.
    sizes: [Value; 2],
    /// The tiles, and the columns of B.
    counts: [Value; 2],
    offsets: PassedIndices,
    /// For each tile, the rows that end before it.
    starts: Pointer,
    sums: Pointer,
    output: Output,
}

impl Tiles {
    /// A tile's sum of the first row that ends in it, and that of the row which goes on after it.
    fn partial_sums(&self, tile: Value, column: Value) -> [Pointer; 2] {
        [0, 1].map(|which| self.sums + ((column.to(Type::I64) * 2 + which) * self.counts[0] + tile))
    }
}

#[derive(Hash)]
struct MultiplyTile {
    tiles: Tiles,
    columns: Pointer,
    values: PassedValues,
    b: PassedMatrix,
}

impl Kernel for MultiplyTile {
    fn name(&self) -> String {
        format!("spmv_{}", self.values.pointer.element())
    }

    fn body(&self) {
        let (tiles, thread, ty) = (self.tiles, thread_idx(), self.tiles.sums.element());
        let (tile, column, [rows, entries]) =
            (block_idx() / tiles.counts[1], block_idx() % tiles.counts[1], tiles.sizes);
        let [first_row, end_row] = [0, 1].map(|it| tiles.starts.at(tile + it));
        let first = tile.to(Type::I64) * TILE - first_row;
        let count = (entries.min((tile.to(Type::I64) + 1) * TILE - end_row) - first).to(Type::I32);

        // The products, then the sums of each 8, and those of each 64.
        let sums = shared(ty, TILE + THREADS + THREADS / RUN);
        let products = self.products(first + thread * RUN, (thread * RUN).lt(count), column);
        (sums + thread * RUN).store_vector(&Vector::of(products.iter().copied()));
        let of_run = products.into_iter().reduce(|sum, it| sum + it).expect("a run is not empty");
        sums.set(thread + TILE, of_run);
        sums.set(
            thread / RUN + TILE + THREADS,
            reduce_lanes(RUN, &[of_run], |a, b| vec![a[0] + b[0]])[0],
        );
        syncthreads();

        rolled_loop(first_row + thread, end_row + 1, THREADS, |row| {
            let [start, end] = [0, 1].map(|it| {
                (tiles.offsets.get(rows.min(row + it)) - first).max(0).min(count).to(Type::I32)
            });
            let (next, sum) = (var(start), var(ty.zero()));
            while_loop(
                || next.get().lt(end),
                || {
                    let at = next.get();
                    let [has_8, has_64] =
                        [RUN, RUN * RUN].map(|size| (at & (size - 1)).eq(0) & (at + size).le(end));
                    let index = has_64
                        .select((at >> 6) + (TILE + THREADS), has_8.select((at >> 3) + TILE, at));
                    sum.update(|it| it + sums.at(index));
                    next.set(has_64.select(at + RUN * RUN, has_8.select(at + RUN, at + 1)));
                },
            );
            let [of_first, of_last] = tiles.partial_sums(tile, column);
            either(
                row.eq(end_row),
                || of_last.store(sum.get()),
                || {
                    either(
                        row.eq(first_row) & tile.gt(0),
                        || of_first.store(sum.get()),
                        || tiles.output.store(row, column, sum.get()),
                    )
                },
            );
        });
    }
}

impl MultiplyTile {
    /// The products of a run of entries. Those beyond the tile are never added to a row.
    fn products(&self, first: Value, is_needed: Condition, column: Value) -> Vec<Value> {
        let (entries, ty) = (self.tiles.sizes[1], self.tiles.sums.element());
        let products = Vec::from_iter((0..RUN).map(|_| var(ty.zero())));
        when(is_needed, || {
            let arrays = [self.columns, self.values.pointer];
            let [rows, values] = arrays.map(|it| VectorVar::zeros(it.element(), RUN));
            let load = |run: &dyn Fn(Pointer) -> Vector| {
                [&rows, &values].iter().zip(arrays).for_each(|(to, it)| to.set(&run(it)))
            };
            either(
                (first + RUN).le(entries),
                || load(&|array| (array + first).load_vector(RUN)),
                || {
                    load(&|array| {
                        Vector::of((0..RUN).map(|it| array.at((first + it).min(entries - 1))))
                    })
                },
            );
            for ((product, row), value) in
                products.iter().zip(rows.get().elements()).zip(values.get().elements())
            {
                let factor = self.b.alone().get(row, column).to(ty);
                product.set(self.tiles.output.factor(self.values.finish(value)) * factor);
            }
        });
        products.into_iter().map(Var::get).collect()
    }
}

/// A warp finishes the first row that ends in a tile, for each tile but the first.
#[derive(Hash)]
struct FinishRows(Tiles);

impl Kernel for FinishRows {
    fn name(&self) -> String {
        format!("spmv_finish_{}", self.0.sums.element())
    }

    fn body(&self) {
        let (tiles, [count, columns]) = (self.0, self.0.counts);
        let (warp, lane) =
            (block_idx() * (THREADS / WARP) + thread_idx() / WARP, thread_idx() % WARP);
        let (tile, column) = ((warp / columns + 1).min(count - 1), warp % columns);
        let row = tiles.starts.at(tile);
        let has_row = (warp / columns + 1).lt(count) & row.lt(tiles.starts.at(tile + 1));
        let (first, sum) = (
            ((row + tiles.offsets.get(row)) / TILE).to(Type::I32),
            var(tiles.sums.element().zero()),
        );
        rolled_loop(first + lane, has_row.select(tile, 0), WARP, |earlier| {
            sum.update(|it| it + tiles.partial_sums(earlier, column)[1].load())
        });
        let sum = reduce_lanes(WARP, &[sum.get()], |a, b| vec![a[0] + b[0]])[0];
        when(has_row & lane.eq(0), || {
            tiles.output.store(row, column, sum + tiles.partial_sums(tile, column)[0].load())
        });
    }
}

/// `C = alpha * A * B + beta * C`, for only the entries of a sparse C. A has `depth` columns.
pub fn sample(
    queue: &Queue,
    factors: [Scalar; 2],
    depth: i64,
    [a, b]: [Matrix; 2],
    c: Sparse,
) -> Result<(), Error> {
    let pass = |pass: &mut Arguments| {
        let output = Output {
            factors: factors.map(|it| it.pass(pass)),
            c: Matrix::new(c.values.address, c.values.ty, 0).pass_strided(pass),
        };
        (pass.long(depth), [a, b].map(|it| it.pass_strided(pass)), c.pass(pass), output)
    };
    queue.for_each("sddmm", c.entries, pass, |(depth, [a, b], c, output), entry| {
        let ([row, column], sum) = (c.place(entry), var(output.ty().zero()));
        rolled_loop(0, depth, 1, |k| {
            sum.update(|it| {
                output
                    .factor(a.alone().get(row, k))
                    .mul_add(b.alone().get(k, column).to(it.ty()), it)
            })
        });
        output.store(entry, Type::I64.zero(), sum.get());
    })
}
