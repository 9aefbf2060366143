//! Copies a tensor so that its channels are contiguous.
//!
//! The product is fast only with wide loads, and one of those cannot be partly in the padding. Along the channels
//! it never is. The copy moves the tensor once, where the product reads it once for each tap.

use blas::product::Input;
use kernels::*;

use super::*;
use crate::unfolded::{Cursor, Run};

/// The bytes of a load that is wide enough.
const WIDE: u32 = 8;

/// The elements that a block moves, and the most channels among them.
const TILE: u32 = 4096;
const TILE_CHANNELS: u32 = 64;

pub fn has_wide_loads(factor: &Unfolded) -> bool {
    factor.run(ROWS).max(factor.run(COLUMNS)) * factor.ty.bytes() >= WIDE
}

/// The channels that a copy needs, so that they divide into wide loads.
pub fn padded(tensor: &Tensor) -> i64 {
    (tensor.sizes[CHANNEL] as u64).next_multiple_of((WIDE / tensor.ty.bytes()).into()) as i64
}

/// A tensor of the caller's, and the one that the product reads.
pub struct Operand {
    pub source: Tensor,
    pub tensor: Tensor,
    is_copied: bool,
}

impl Operand {
    pub fn new(source: Tensor) -> Self {
        Self { source, tensor: source, is_copied: false }
    }

    /// The further channels are zero.
    pub fn plan_copy(&mut self, channels: i64) {
        let padded = self.source.slice(CHANNEL, 0, 1, channels);
        self.tensor = Tensor::packed(
            padded.ty,
            padded.shape(),
            [CHANNEL].into_iter().chain(PIXELS).chain([GROUP]),
        );
        self.is_copied = true;
    }

    pub fn workspace(&self) -> u64 {
        if self.is_copied { workspace_for(self.tensor.bytes()) } else { 0 }
    }

    /// Makes the copy that was planned, if any.
    pub fn copy<'a>(&mut self, queue: &'a Queue) -> Queued<Option<Scratch<'a>>> {
        if !self.is_copied {
            return Ok(None);
        }
        let scratch = queue.scratch(self.tensor.bytes())?;
        self.tensor.address = scratch.address();
        let axes = || [&PIXELS[..], &[CHANNEL], &[GROUP]].map(|it| self.tensor.digits(it));
        let [from, to] =
            [&self.source, &self.tensor].map(|it| Unfolded::new(it, axes(), [0; RANK]));
        let width = (to.extent(COLUMNS).min(TILE_CHANNELS.into()) as u32).next_power_of_two();
        let (size, extents) = ([TILE / width, width], [to.extent(ROWS), to.extent(COLUMNS)]);
        let tiles = [0, 1].map(|it| blocks_for(extents[it], size[it]));
        let axis = if from.stride(COLUMNS) < from.stride(ROWS) { COLUMNS } else { ROWS };
        queue.launch(tiles[0] * tiles[1] * to.extent(BATCH), |pass| Transpose {
            size,
            element: from.ty,
            sides: [
                (from.pass(pass), axis, from.even_run(axis)),
                (to.pass(pass), COLUMNS, to.even_run(COLUMNS)),
            ],
            extents: extents.map(|it| pass.long(it)),
            tiles: tiles.map(|it| Divisor::new(pass, Type::I32, it)),
        })?;
        Ok(Some(scratch))
    }
}

/// A block moves a tile of pixels by channels through shared memory.
#[derive(Hash)]
struct Transpose {
    size: [u32; 2],
    element: Type,
    /// The source and the target, each with the axis and the length of its runs.
    sides: [(Cursor, usize, u32); 2],
    extents: [Value; 2],
    tiles: [Divisor; 2],
}

impl Kernel for Transpose {
    fn name(&self) -> String {
        format!("channels_last_{}", self.element)
    }

    fn body(&self) {
        let [rest, across] = self.tiles[COLUMNS].divide(block_idx());
        let [group, down] = self.tiles[ROWS].divide(rest);
        let corner =
            [down.to(Type::I64) * self.size[ROWS], across.to(Type::I64) * self.size[COLUMNS]];
        // With an odd number of words in a row, a column lies in all banks.
        let leading = self.size[COLUMNS] + (4 / self.element.bytes()).max(1);
        let tile = shared(self.element, self.size[ROWS] * leading);
        // A thread's runs, each with the places of its elements in the tile. One past the edge repeats the last.
        let runs = |axis: usize, count: u32| {
            (0..TILE / count).step_by(THREADS as usize).map(move |first| {
                let (item, along) = (thread_idx() + first, self.size[axis] / count);
                let mut own = [item / along; 2];
                own[axis] = item % along * count;
                let last = |it: usize| self.extents[it] - if it == axis { count } else { 1 };
                let [row, column] = [ROWS, COLUMNS].map(|it| (corner[it] + own[it]).min(last(it)));
                let is_inside =
                    row.eq(corner[ROWS] + own[ROWS]) & column.eq(corner[COLUMNS] + own[COLUMNS]);
                let (start, step) = (
                    tile + (own[ROWS] * leading + own[COLUMNS]),
                    if axis == ROWS { leading } else { 1 },
                );
                (
                    Run { first: [row, column, group], axis, count },
                    is_inside,
                    (0..count).map(move |it| start + it * step),
                )
            })
        };
        let [(from, from_axis, from_count), (to, to_axis, to_count)] = &self.sides;
        let loaded = Vec::from_iter(
            runs(*from_axis, *from_count).map(|(run, _, places)| (from.load_run(run), places)),
        );
        keep_order();
        for (vector, places) in loaded {
            places.zip(vector.elements()).for_each(|(place, it)| place.store(it));
        }
        syncthreads();
        for (run, is_inside, places) in runs(*to_axis, *to_count) {
            when(is_inside, || to.set(run, &Vec::from_iter(places.map(Pointer::load))));
        }
    }
}
