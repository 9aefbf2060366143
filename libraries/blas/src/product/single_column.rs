//! The product of a matrix and a vector. Each element of the matrix is read once, straight into registers.

use kernels::*;

use super::{
    Axis, Input, Load, Output, Product, Store,
    output::{Depth, Partials, Problem},
    widest_run,
};

/// The loads of the matrix that each thread has in flight.
const LOADS: u32 = 4;

/// How a block covers the matrix.
#[derive(Clone, Copy, Hash)]
pub struct Shape {
    has_contiguous_rows: bool,
    /// The elements in one load.
    run: u32,
}

impl Shape {
    pub fn of(a: &impl Input) -> Self {
        let run = a.contiguous().map_or(1, |_| widest_run(a.element()));
        Self { has_contiguous_rows: a.contiguous() == Some(Axis::Columns), run }
    }

    /// The threads that lie side by side along the contiguous axis. Down a column they cover 256 bytes: more
    /// would leave too few blocks, unless the sums were split further.
    fn lanes(self) -> u32 {
        if self.has_contiguous_rows || self.run == 1 { 32 } else { 16 }
    }

    fn groups(self) -> u32 {
        THREADS / self.lanes()
    }

    /// The rows that a block computes, and the columns that one load of each thread covers.
    pub fn size(self) -> [u32; 2] {
        let (along, across) = (self.lanes() * self.run, self.groups());
        if self.has_contiguous_rows { [across, along] } else { [along, across] }
    }

    /// The columns in one round of a block's loop.
    pub fn depth(self) -> u32 {
        self.size()[1] * LOADS
    }
}

pub fn launch(
    queue: &Queue,
    product: &Product,
    a: &impl Input,
    x: &impl Input,
    c: &impl Output,
    partials: Partials,
) -> Result<(), Error> {
    let ([m, ..], shape) = (product.sizes, Shape::of(a));
    let tiles = blocks_for(m, shape.size()[0]);
    queue.launch(tiles * product.batches * partials.splits, |pass| SingleColumn {
        shape,
        element: a.element(),
        is_x_contiguous: x.contiguous() == Some(Axis::Columns),
        tiles: pass.int(tiles as i32),
        a: a.pass(pass),
        x: x.pass(pass),
        problem: Problem::new(pass, product, c, partials),
    })
}

#[derive(Hash)]
struct SingleColumn<A, X, C> {
    shape: Shape,
    element: Type,
    is_x_contiguous: bool,
    tiles: Value,
    a: A,
    x: X,
    problem: Problem<C>,
}

impl<A: Load, X: Load, C: Store> Kernel for SingleColumn<A, X, C> {
    fn name(&self) -> String {
        format!(
            "single_column_{}_{}",
            self.element,
            if self.shape.has_contiguous_rows { 'k' } else { 'r' }
        )
    }

    fn body(&self) {
        let (problem, [height, _]) = (&self.problem, self.shape.size());
        let (top, part) =
            ((block_idx() % self.tiles).to(Type::I64) * height, block_idx() / self.tiles);
        let (split, batch) = (part % problem.splits, part / problem.splits);
        let depth = problem.depth(split).used_by(&self.a, top, height);
        let (lane, group) = (thread_idx() % self.shape.lanes(), thread_idx() / self.shape.lanes());

        // Each row of the block ends up with this many partial sums, a column of `table` for each.
        let parts = if self.shape.has_contiguous_rows { 1 } else { self.shape.groups() };
        let table = shared(problem.sum(), height * parts);
        if self.shape.has_contiguous_rows {
            let sum = self.along_row(batch, (top + group).min(problem.m - 1), depth, lane);
            let sum = reduce_lanes(self.shape.lanes(), &[sum], |a, b| vec![a[0] + b[0]])[0];
            when(lane.eq(0), || table.set(group, sum));
        } else {
            let sums = self.down_columns(batch, top + lane * self.shape.run, depth, group);
            (table + thread_idx() * self.shape.run).store_vector(&Vector::of(sums));
        }
        syncthreads();

        let writer = problem.writer(batch, split);
        let (own, row) = (thread_idx() * writer.run, top + thread_idx() * writer.run);
        return_if(own.ge(height) | row.ge(problem.m));
        writer.write_at(row, Type::I64.zero(), |index, count| {
            let part = |part| {
                Vec::from_iter(
                    (table + (own + index + part * height)).load_vector(count).elements(),
                )
            };
            (1..parts).fold(part(0), |sums, it| {
                sums.into_iter().zip(part(it)).map(|(a, b)| a + b).collect()
            })
        });
    }
}

impl<A: Load, X: Load, C: Store> SingleColumn<A, X, C> {
    fn elements(&self, source: &impl Load, loaded: &Vector) -> Vec<Value> {
        loaded.elements().map(|it| source.finish(it.to(self.problem.sum()))).collect()
    }

    fn load_x(&self, x: &X, column: Value, count: u32) -> Vector {
        match self.is_x_contiguous {
            true => load_at(x, Type::I64.zero(), column, count),
            false => Vector::joined(
                (0..count).map(|index| load_at(x, Type::I64.zero(), column + index, 1)),
            ),
        }
    }

    /// Goes through a thread's columns: `count` of every `step`, from `first`. `load` gives the elements of A and of x
    /// for those, and `add` adds up their products. Returns the first of the thread's columns that is left over.
    fn stream(
        &self,
        [first, end]: [Value; 2],
        [count, step]: [u32; 2],
        load: impl Fn(Value) -> [Vector; 2],
        add: impl Fn(&[Vector; 2]),
    ) -> Value {
        let column = var(first);
        for loads in [LOADS, 1] {
            let has_room = || (column.get() + ((loads - 1) * step + count)).le(end);
            while_loop(has_room, || {
                let loaded =
                    Vec::from_iter((0..loads).map(|index| load(column.get() + index * step)));
                keep_order();
                loaded.iter().for_each(&add);
                column.update(|it| it + loads * step);
            });
        }
        column.get()
    }

    /// A lane's share of the sum of one row.
    fn along_row(&self, batch: Value, row: Value, depth: Depth, lane: Value) -> Value {
        let (sum, run) = (var(self.problem.sum().zero()), self.shape.run);
        when(depth.start.lt(depth.end), || {
            let (a, x) = (self.a.in_batch(batch), self.x.in_batch(batch));
            let load =
                |column, count| [load_at(&a, row, column, count), self.load_x(&x, column, count)];
            let add = |[of_a, of_x]: &[Vector; 2]| {
                let pairs = self.elements(&a, of_a).into_iter().zip(self.elements(&x, of_x));
                sum.update(|sum| pairs.fold(sum, |sum, (a, x)| a.mul_add(x, sum)));
            };
            let rest = self.stream(
                [depth.start + lane * run, depth.end],
                [run, self.shape.lanes() * run],
                |it| load(it, run),
                add,
            );
            rolled_loop(rest, depth.end, 1, |column| add(&load(column, 1)));
        });
        sum.get()
    }

    /// A group's share of the sums of a run of rows.
    fn down_columns(&self, batch: Value, row: Value, depth: Depth, group: Value) -> Vec<Value> {
        let (m, run) = (self.problem.m, self.shape.run);
        let sums = Vec::from_iter((0..run).map(|_| var(self.problem.sum().zero())));
        when(depth.start.lt(depth.end), || {
            let (a, x) = (self.a.in_batch(batch), self.x.in_batch(batch));
            let add = |[of_a, of_x]: &[Vector; 2]| {
                let factor = self.elements(&x, of_x)[0];
                sums.iter()
                    .zip(self.elements(&a, of_a))
                    .for_each(|(sum, a)| sum.update(|it| a.mul_add(factor, it)));
            };
            let first = depth.start + group;
            let whole = || {
                let load = |column| [load_at(&a, row, column, run), self.load_x(&x, column, 1)];
                self.stream([first, depth.end], [1, self.shape.groups()], load, add);
            };
            // The rows past the edge repeat the last one.
            let at_edge = |column| {
                let rows = (0..run).map(|index| load_at(&a, (row + index).min(m - 1), column, 1));
                add(&[Vector::joined(rows), self.load_x(&x, column, 1)]);
            };
            match run {
                1 => when(row.lt(m), whole),
                _ => either((row + run).le(m), whole, || {
                    when(row.lt(m), || rolled_loop(first, depth.end, self.shape.groups(), at_edge))
                }),
            }
        });
        sums.into_iter().map(Var::get).collect()
    }
}

fn load_at(source: &impl Load, row: Value, column: Value, count: u32) -> Vector {
    source.load(row, [column, Type::I64.zero()], count)
}
