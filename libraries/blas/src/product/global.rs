//! The kernel of the tiled product. A block computes one tile of one matrix of the batch, over one split of
//! the depth.

use kernels::*;

use super::{
    Input, Load, Output, Product, Store,
    output::{Depth, LONGEST_RUN, Partials, Problem},
    stage::{Layout, Rows, Slab, Stage},
    tile::{Sums, Tile},
};

/// Neighbouring blocks take this many rows of tiles before they move on to the next column, so that they
/// share their factors in L2.
const GROUP: u32 = 8;

pub fn launch(
    queue: &Queue,
    product: &Product,
    tile: Tile,
    a: &impl Input,
    b: &impl Input,
    c: &impl Output,
    partials: Partials,
) -> Result<(), Error> {
    let [m, n, k] = product.sizes;
    let tiles = [blocks_for(m, tile.size[0]), blocks_for(n, tile.size[1])];
    queue.launch(tiles[0] * tiles[1] * product.batches * partials.splits, |pass| Tiled {
        tile,
        layouts: [Layout::new(tile, 0, a, [m, k]), Layout::new(tile, 1, b, [n, k])],
        tiles: tiles.map(|count| pass.int(count as i32)),
        a: a.pass(pass),
        b: b.pass(pass),
        problem: Problem::new(pass, product, c, partials),
    })
}

#[derive(Hash)]
struct Tiled<A, B, C> {
    tile: Tile,
    layouts: [Layout; 2],
    tiles: [Value; 2],
    a: A,
    b: B,
    problem: Problem<C>,
}

impl<A: Load, B: Load, C: Store> Kernel for Tiled<A, B, C> {
    fn name(&self) -> String {
        let Tile { engine, size: [rows, columns], .. } = self.tile;
        let [a, b] = self.layouts.map(Layout::letter);
        format!("product_{}_{rows}x{columns}x{}_{a}{b}", engine.factor, self.tile.depth())
    }

    fn threads(&self) -> u32 {
        self.tile.threads()
    }

    fn body(&self) {
        keep_to_one_compute_unit();
        let (problem, [down, across]) = (&self.problem, self.tiles);
        let (tile_index, part) = (block_idx() % (down * across), block_idx() / (down * across));
        let (split, batch) = (part % problem.splits, part / problem.splits);
        let group = down.min(GROUP);
        let top = tile_index / (across * group) * group;
        let (in_group, height) = (tile_index - top * across, (down - top).min(group));
        let rows = Rows::new(self.layouts[0], top + in_group % height, problem.m);
        let columns = Rows::new(self.layouts[1], in_group / height, problem.n);

        let is_below = (rows.first - (columns.first + columns.count - 1)).gt(problem.band.below);
        let is_above = (columns.first - (rows.first + rows.count - 1)).gt(problem.band.above);
        return_if(is_below | is_above);

        let depth = problem.depth(split);
        let depth = depth.used_by(&self.a, rows.first, self.tile.size[0]);
        let depth = depth.used_by(&self.b, columns.first, self.tile.size[1]);
        let (memory, sums) = (shared(Type::I8, self.tile.shared_bytes()), Sums::zeros(self.tile));
        when(depth.start.lt(depth.end), || {
            self.multiply(batch, [rows, columns], depth, memory, &sums)
        });
        self.write(batch, split, [rows, columns], memory, &sums);
    }
}

impl<A: Load, B: Load, C: Store> Tiled<A, B, C> {
    /// While the waves multiply the slabs in shared memory, the next two are on their way to the registers.
    /// Only the last slabs can be partial. They are loaded before the loop, so that its loads need no checks.
    fn multiply(
        &self,
        batch: Value,
        [rows, columns]: [Rows; 2],
        depth: Depth,
        memory: Pointer,
        sums: &Sums,
    ) {
        let (a, b, tile) = (self.a.in_batch(batch), self.b.in_batch(batch), self.tile);
        let stages = [Stage::new(self.layouts[0], rows), Stage::new(self.layouts[1], columns)];
        let last = depth.start + ((depth.end - depth.start - 1) & -i64::from(tile.depth()));
        let columns = (depth.end - last).to(Type::I32);
        stages[0].load_last(&a, last, columns);
        stages[1].load_last(&b, last, columns);

        let packs = var(columns.div_ceil(tile.engine.pack()));
        let buffer = var(Type::I32.zero());
        rolled_loop(depth.start, last + 1, tile.depth(), |next| {
            let slabs = [(0, 0), (1, self.layouts[0].bytes())].map(|(side, offset)| Slab {
                layout: self.layouts[side],
                start: (memory + buffer.get() + offset).cast(tile.engine.factor),
            });
            stages[0].store(&a, slabs[0]);
            stages[1].store(&b, slabs[1]);
            syncthreads();
            when(next.lt(last), || {
                stages[0].load(&a, next);
                stages[1].load(&b, next);
            });
            sums.add_product(slabs, packs.get());
            packs.set(tile.packs);
            buffer.update(|it| it ^ tile.buffer_bytes());
        });
    }

    /// The sums pass through shared memory, as many columns at a time as fit. So each thread stores whole runs
    /// whatever the engine's layout is, and the kernel has the output's code only once.
    fn write(
        &self,
        batch: Value,
        split: Value,
        [rows, columns]: [Rows; 2],
        memory: Pointer,
        sums: &Sums,
    ) {
        let (tile, matrix) = (self.tile, memory.cast(self.tile.engine.sum));
        let (all, fragments) = (tile.fragments()[1], tile.shared_bytes() / tile.fragment_bytes());
        let (width, writer) = (fragments * tile.stride()[1], self.problem.writer(batch, split));
        assert!(width.is_multiple_of(LONGEST_RUN), "a run of columns must stay in one round");

        let (run, band) = (writer.run, self.problem.band.in_tile(rows.first, columns.first));
        let write = |row: Value, column: Value, left: Value, count| {
            let place = if count == 1 { rows.place(row) } else { row };
            let sums = (matrix + (place + (columns.place(column) - left) * tile.leading()))
                .load_vector(count);
            writer.write(
                rows.first + row,
                columns.first + column,
                &Vec::from_iter(sums.elements()),
            );
        };
        // A thread keeps its run of rows, and goes through the columns in which that is whole.
        let (runs, row) = (tile.size[0] / run, thread_idx() % (tile.size[0] / run) * run);
        let (step, is_inside) = (tile.threads() / runs, (row + run).le(rows.in_order()));
        let first = row + (run - 1) - band.below;
        let end = (is_inside & thread_idx().lt(step * runs))
            .select(columns.count.min(row + band.above + 1), 0);

        rolled_loop(0, columns.count.div_ceil(width), 1, |round| {
            syncthreads();
            switch(round, all.div_ceil(fragments), |it| {
                sums.write(it * fragments..all.min((it + 1) * fragments), matrix)
            });
            syncthreads();
            let (left, right) = (round * width, (round + 1) * width);
            rolled_loop(left + thread_idx() / runs, end.min(right), step, |column| {
                when(column.ge(first), || write(row, column, left, run));
            });
            // The edge and the band may leave a few rows above and below those runs. A thread takes a column.
            rolled_loop(left + thread_idx(), columns.count.min(right), tile.threads(), |column| {
                let (top, bottom) =
                    ((column - band.above).max(0), (column + band.below + 1).min(rows.count));
                let above = ((top + (run - 1)) & -(run as i32)).min(bottom);
                let below = (bottom.min(rows.in_order()) & -(run as i32)).max(above);
                rolled_loop(top, bottom - (below - above), 1, |row| {
                    write(row.lt(above).select(row, row + (below - above)), column, left, 1);
                });
            });
        });
    }
}
