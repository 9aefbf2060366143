//! The one matrix product, with pluggable loads and stores. docs/library-kernels.md describes it.
//!
//! | Module | Level |
//! |---|---|
//! | `plan` | Chooses the tile, and how far to split the sums. |
//! | `global` | A block's loop over the depth, and its place in the grid. |
//! | `stage` | Moves a slab of one factor from global memory to shared memory. |
//! | `tile` | A wave's sums, and the instructions that add to them. |
//! | `output` | Hands finished sums to the [`Store`], and adds up those that were split. |
//! | `single_column` | The product with one column, which has no use for tiles. |

mod global;
mod output;
mod plan;
mod scaled;
mod single_column;
mod stage;
mod tile;

use std::hash::Hash;

use kernels::*;

pub use self::scaled::Scaled;
use self::{
    output::{LONGEST_RUN, Partials},
    plan::Plan,
};
use crate::{Band, Scalar};

/// The index that changes from one element to its neighbour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Axis {
    Rows,
    Columns,
}

/// How many elements of this type a thread moves with one load or store, which has at most 16 bytes.
pub fn widest_run(element: Type) -> u32 {
    (16 / element.bytes()).min(LONGEST_RUN)
}

/// A factor, on the host. Both factors have a column for each step of the sum, so the second is B transposed.
pub trait Input {
    type Passed: Load;

    fn element(&self) -> Type;

    /// The axis along which one load can take several elements.
    fn contiguous(&self) -> Option<Axis>;

    fn pass(&self, pass: &mut Arguments) -> Self::Passed;
}

/// A factor, in the kernel. Indices are `I64`s, and always within the matrix.
pub trait Load: Hash + Sized + 'static {
    fn in_batch(&self, batch: Value) -> Self;

    /// Starts to load `count` elements along the contiguous axis. If there is none, `count` is 1.
    ///
    /// The column is a sum. Its first part does not change in a loop, and its second is the same for all
    /// threads, so an address costs little if they are kept apart.
    fn load(&self, row: Value, column: [Value; 2], count: u32) -> Vector;

    /// Starts that load in each of some neighbouring `columns`. A factor may find their addresses together.
    fn load_columns(
        &self,
        row: Value,
        [own, common]: [Value; 2],
        count: u32,
        columns: u32,
    ) -> Vec<Vector> {
        (0..columns).map(|column| self.load(row, [own, common + column], count)).collect()
    }

    /// Changes a loaded element, as by conjugating it. In `load` that would make the thread wait for memory.
    fn finish(&self, value: Value) -> Value {
        value
    }

    /// Given a first and a last row, the range of columns outside which those rows are all zero.
    fn columns_in_use(&self, _rows: [Value; 2]) -> Option<[Value; 2]> {
        None
    }
}

/// Where the product goes, on the host.
pub trait Output {
    type Passed: Store;

    /// How many rows it likes to get at once: 1, 2, 4 or 8. Such a run starts at a multiple of that. One
    /// thread has all of it, but at an edge it hands the rows over one by one, in order.
    fn run(&self) -> u32;

    fn pass(&self, pass: &mut Arguments) -> Self::Passed;
}

/// Where the product goes, in the kernel.
pub trait Store: Hash + 'static {
    /// The function that takes a row, a column, and the results from there down.
    fn in_batch(&self, batch: Value) -> impl Fn(Value, Value, &[Value]);
}

/// `alpha * A * B` for each of a batch. A and B are not read if `alpha` is zero.
#[derive(Debug, Clone, Copy)]
pub struct Product {
    pub(crate) sizes: [i64; 3],
    pub(crate) batches: i64,
    alpha: Scalar,
    sum: Type,
    pub(crate) band: Band,
}

impl Product {
    /// A is `m` by `k`, and B is `k` by `n`. The sums have the widened type of `alpha`.
    pub fn new([m, n, k]: [i64; 3], alpha: Scalar) -> Self {
        // An empty sum stays zero even if `alpha` is infinite.
        let (k, alpha) =
            if k == 0 || alpha.is(0.0) { (0, Scalar::real(alpha.ty(), 0.0)) } else { (k, alpha) };
        Self { sizes: [m, n, k], batches: 1, alpha, sum: alpha.ty().widened(), band: Band::WHOLE }
    }

    pub fn batched(self, batches: i64) -> Self {
        Self { batches, ..self }
    }

    /// Keeps the sums in another type, until they are multiplied by `alpha`.
    pub fn summed_in(self, sum: Type) -> Self {
        Self { sum, ..self }
    }

    /// Computes only this part of the result.
    pub fn only(self, band: Band) -> Self {
        Self { band, ..self }
    }

    /// The product of the transposes, in the other order.
    pub fn t(self) -> Self {
        let [m, n, k] = self.sizes;
        Self { sizes: [n, m, k], band: self.band.t(), ..self }
    }

    /// In how many parts it splits the sums, if it has this much workspace.
    pub fn splits(&self, gpu: &Gpu, a: &impl Input, workspace: u64) -> i64 {
        Plan::choose(gpu, self, a, workspace).splits
    }

    /// The bytes of workspace that it needs to split the sums in that many parts.
    pub fn workspace(&self, splits: i64) -> u64 {
        Partials::bytes(self, splits)
    }

    pub fn run(
        &self,
        queue: &Queue,
        a: &impl Input,
        b_transposed: &impl Input,
        c: &impl Output,
    ) -> Result<(), Error> {
        let [m, n, _] = self.sizes;
        match m.checked_mul(n).and_then(|it| it.checked_mul(self.batches)) {
            None => return Err(Error::TooLarge),
            Some(0) => return Ok(()),
            Some(_) => {}
        }
        let Plan { tile, splits } =
            Plan::choose(queue.gpu(), self, a, queue.workspace_left().unwrap_or(u64::MAX));
        let scratch =
            (splits > 1).then(|| queue.scratch(Partials::bytes(self, splits))).transpose()?;
        let step = tile.map_or(single_column::Shape::of(a).depth(), tile::Tile::depth).into();
        let partials =
            Partials { address: scratch.as_ref().map_or(0, Scratch::address), splits, step };
        match tile {
            Some(tile) => global::launch(queue, self, tile, a, b_transposed, c, partials),
            None => single_column::launch(queue, self, a, b_transposed, c, partials),
        }?;
        partials.add_up(queue, self, c)
    }
}
