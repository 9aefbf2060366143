//! One launch, which transforms lines along one axis.
//!
//! A line that is too long for a block takes several passes. Each is a stage of Stockham's method, as in
//! `stages`, whose butterfly is a whole block's transform. The inputs of one such butterfly are a "column".

use kernels::*;

use crate::{
    ends::{End, Execution, Form, PassedEnd},
    stages::{Exchange, Place, Shape},
    tables::Table,
};

/// A loop over lines, with its strides at both ends.
#[derive(Clone, Copy)]
struct Loop {
    count: i64,
    strides: [i64; 2],
}

/// A pass's part of a whole line.
#[derive(Clone, Copy)]
pub struct Part {
    pub whole: i64,
    pub radix: i64,
    /// The product of the radices of the passes before.
    pub done: i64,
}

pub struct Pass {
    shape: Shape,
    axis: usize,
    part: Part,
    ends: [End; 2],
    /// The loops over lines, from the innermost. A block takes several neighbouring lines of the first loop.
    loops: Vec<Loop>,
    /// Which of the loops goes over the columns, if the line takes several passes.
    columns: Option<usize>,
    filter: Option<Table>,
}

impl Pass {
    /// `extents` are those of the batch and all axes. With a `filter`, it convolves.
    pub fn new(
        extents: &[i64],
        axis: usize,
        part: Part,
        ends: [End; 2],
        filter: Option<Table>,
    ) -> Self {
        let strides = |axis: usize| ends.each_ref().map(|it| it.array.strides[axis]);
        let others = (0..extents.len()).filter(|&it| it != axis && extents[it] > 1);
        let mut loops =
            Vec::from_iter(others.map(|it| Loop { count: extents[it], strides: strides(it) }));
        loops.sort_by_key(|it| it.strides[0].min(it.strides[1]));
        loops.dedup_by(|outer, inner| {
            let continues = outer.strides == inner.strides.map(|it| it * inner.count);
            inner.count *= if continues { outer.count } else { 1 };
            continues
        });

        let (steps, count) = (strides(axis), part.whole / part.radix);
        let columns = (count > 1).then(|| loops.partition_point(|it| it.strides[0] < steps[0]));
        if let Some(place) = columns {
            loops.insert(place, Loop { count, strides: [0; 2] });
        } else if loops.is_empty() {
            loops.push(Loop { count: 1, strides: steps });
        }
        let goes_across = match columns {
            Some(0) => [true, part.done > 1],
            _ => [0, 1].map(|end| loops[0].strides[end] < steps[end]),
        };
        let ty = ends[0].array.ty.widened().complex();
        let shape =
            Shape::new(ty, part.radix as u32, loops[0].count, filter.is_some(), goes_across);
        Self { shape, axis, part, ends, loops, columns, filter }
    }

    /// The tables of the stages, the columns, the real transform and the convolution.
    fn own_tables(&self) -> [Option<Table>; 4] {
        let order = (self.part.done * self.part.radix) as u64;
        let folding = match self.ends.each_ref().map(|it| (it.form, it.length as u64)) {
            [(Form::Folded, length), _] => Some(Table::Fold(length)),
            [_, (Form::Folded, length)] => Some(Table::Unfold(length)),
            _ => None,
        };
        [
            Some(Table::Stages(self.shape.stages.clone())),
            (self.part.done > 1).then(|| Table::Roots { order, bits: self.root_bits() }),
            folding,
            self.filter.clone(),
        ]
    }

    fn root_bits(&self) -> u32 {
        (self.part.done * self.part.radix).ilog2() / 2
    }

    pub fn tables(&self) -> impl Iterator<Item = Table> {
        let factors = self.ends.each_ref().map(|it| it.factors.clone());
        self.own_tables().into_iter().chain(factors).flatten()
    }

    pub fn launch(&self, queue: &Queue, execution: &Execution) -> Result<(), Error> {
        let tiles = blocks_for(self.loops[0].count, self.shape.lines);
        queue.launch(tiles * self.loops[1..].iter().map(|it| it.count).product::<i64>(), |pass| {
            let [twiddles, roots, folding, filter] =
                self.own_tables().map(|table| table.map(|it| execution.tables.pass(&it, pass)));
            let twiddles = twiddles.expect("every pass has stages");
            Transform {
                shape: self.shape.clone(),
                ends: self.ends.each_ref().map(|it| it.pass(self.axis, execution, pass)),
                tiles: pass.int(tiles as i32),
                loops: Vec::from_iter(
                    self.loops.iter().map(|it| {
                        (pass.long(it.count), it.strides.map(|stride| pass.long(stride)))
                    }),
                ),
                columns: self.columns.map(|place| Columns {
                    place,
                    roots: roots.map(|it| {
                        (it, pass.int(self.root_bits() as i32), pass.int(self.part.done as i32))
                    }),
                }),
                twiddles,
                folding: folding.unwrap_or(twiddles),
                filter,
            }
        })
    }
}

#[derive(Clone, Copy, Hash)]
struct Columns {
    place: usize,
    /// After the first pass: [`Table::Roots`], its bits, and [`Part::done`].
    roots: Option<(Pointer, Value, Value)>,
}

#[derive(Hash)]
struct Transform {
    shape: Shape,
    ends: [PassedEnd; 2],
    /// The number of blocks along the first loop.
    tiles: Value,
    /// The count and the two strides of each [`Loop`].
    loops: Vec<(Value, [Value; 2])>,
    columns: Option<Columns>,
    twiddles: Pointer,
    folding: Pointer,
    filter: Option<Pointer>,
}

/// One of a block's lines. A line beyond the end of the loop loads the last one again, and does not exist for stores.
struct Line {
    ends: [PassedEnd; 2],
    column: Value,
    exists: Condition,
}

impl Kernel for Transform {
    fn name(&self) -> String {
        format!("fft_{}_{}", self.shape.length, self.shape.ty)
    }

    fn threads(&self) -> u32 {
        self.shape.threads
    }

    fn body(&self) {
        let (length, mut shared) = (self.shape.length, Exchange::new(&self.shape));
        let filter = |k, value: Value| (value * self.filter.expect("it convolves").at(k)).conj();
        let results = self.shape.run(
            &mut shared,
            self.twiddles,
            |place, offset| self.load(place, offset),
            filter,
        );
        if self.ends[1].form != Form::Folded {
            for of_butterfly in
                results.chunks(self.shape.stages.last().map_or(1, |it| it.radix as usize))
            {
                let (place, line) = (of_butterfly[0].0, self.line(of_butterfly[0].0));
                when(place.is_live & line.exists, || {
                    of_butterfly
                        .iter()
                        .for_each(|&(_, offset, it)| self.store(&line, place, offset, it))
                });
            }
            return;
        }

        // The results are the spectrum of a real line's pairs. The results at `k` and at `length - k` together give
        // the real line's own spectrum at those two indices.
        let places = self.shape.places(length / 2 + 1, self.shape.goes_across[1]);
        let mirror =
            |it: Place| Place { index: it.index.eq(0).select(it.index, -it.index + length), ..it };
        let wanted = places.iter().flat_map(|&it| [(it, 0), (mirror(it), 0)]);
        for (&place, pair) in
            places.iter().zip(shared.exchange(&results, wanted, [length, 0]).chunks(2))
        {
            let (line, k, zero) = (self.line(place), place.index, Type::I32.zero());
            let even = (pair[0] + pair[1].conj()) * 0.5;
            let odd = (pair[0] - pair[1].conj()) * self.folding.at(k);
            when(place.is_live & line.exists, || {
                line.ends[1].store([k, zero], even + odd);
                line.ends[1].store([-k + length, zero], (even - odd).conj());
            });
        }
    }
}

impl Transform {
    fn line(&self, place: Place) -> Line {
        let first = (block_idx() % self.tiles).to(Type::I64) * self.shape.lines;
        let live = (self.loops[0].0 - first).min(self.shape.lines).to(Type::I32);
        let (mut indices, mut rest) = (vec![first], block_idx() / self.tiles);
        for (number, (count, _)) in self.loops.iter().enumerate().skip(1) {
            let count = count.to(Type::I32);
            indices.push(if number + 1 == self.loops.len() { rest } else { rest % count });
            rest = rest / count;
        }
        let own = place.line.min(live - 1);
        let ends = [0, 1].map(|end| {
            let terms = indices.iter().zip(&self.loops).map(|(&index, it)| index * it.1[end]);
            terms
                .fold(self.ends[end], PassedEnd::line)
                .line(own.unsigned_to(Type::I64) * self.loops[0].1[end])
        });
        let column = match self.columns.map(|it| it.place) {
            None => Type::I32.zero(),
            Some(0) => first.to(Type::I32) + own,
            Some(place) => indices[place].to(Type::I32),
        };
        Line { ends, column, exists: place.line.lt(live) }
    }

    fn load(&self, place: Place, offset: u32) -> Value {
        let line = self.line(place);
        let Some(Columns { place: number, roots }) = self.columns else {
            return line.ends[0].load([place.index, Type::I32.value(offset)], self.folding);
        };
        let count = self.loops[number].0.to(Type::I32);
        let value =
            line.ends[0].load([line.column + place.index * count, count * offset], self.folding);
        roots.map_or(value, |(roots, bits, done)| {
            let (exponent, low) =
                (line.column % done * (place.index + offset), Type::I32.value(1) << bits);
            value * (roots.at(exponent & (low - 1)) * roots.at(low + (exponent >> bits)))
        })
    }

    fn store(&self, line: &Line, place: Place, offset: u32, value: Value) {
        let done = self.columns.and_then(|it| it.roots).map_or(Type::I32.value(1), |it| it.2);
        let within = line.column % done;
        let start = (line.column - within) * self.shape.length + within;
        line.ends[1].store([start + place.index * done, done * offset], value);
    }
}
