//! Chooses a product's tile, and the number of splits along its depth, by a rough model of the time.
//!
//! The choice depends only on the problem, the GPU and the size of the workspace, so a call always gives the
//! same bits.

use kernels::*;

use super::{
    Input, Product,
    output::Partials,
    single_column::Shape,
    tile::{Engine, PACK_BYTES, Tile},
};

/// A tile's rows and columns, its waves along each, and its packs. The lists are short, because each tile that
/// a program uses is compiled.
type Row = ([u32; 2], [u32; 2], u32);

const WMMA: &[Row] = &[
    ([256, 128], [4, 2], 4),
    ([128, 128], [2, 2], 4),
    ([128, 64], [2, 2], 4),
    ([64, 64], [2, 2], 4),
    ([32, 32], [2, 1], 4),
    ([64, 16], [4, 1], 8),
    ([16, 64], [1, 4], 8),
];

/// The first tile divides a result of 4096 by 4096 into 304 parts, one for each compute unit of an MI300X.
const MFMA: &[Row] = &[
    ([256, 224], [4, 2], 4),
    ([256, 128], [4, 2], 4),
    ([128, 128], [4, 2], 8),
    ([128, 128], [4, 2], 4),
    ([128, 64], [2, 2], 8),
    ([64, 64], [2, 2], 8),
    ([32, 32], [2, 2], 8),
    ([64, 16], [4, 1], 16),
    ([16, 64], [1, 4], 16),
];

/// For GPUs that use dot products or multiply-adds, by the lanes in a wave.
const PLAIN_32: &[Row] = &[
    ([128, 128], [2, 4], 4),
    ([128, 64], [2, 2], 4),
    ([64, 64], [1, 4], 4),
    ([32, 32], [1, 2], 4),
    ([64, 16], [2, 2], 8),
    ([16, 64], [1, 4], 8),
];

const PLAIN_64: &[Row] = &[
    ([128, 128], [2, 2], 4),
    ([64, 64], [2, 2], 4),
    ([32, 32], [1, 1], 4),
    ([64, 16], [2, 1], 8),
    ([16, 64], [1, 2], 8),
];

const SPLITS: [i64; 16] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 128, 256];

/// The most memory that the sums of a split product may take.
const MOST_PARTIALS: u64 = 32 << 20;

/// The most registers that a thread's sums may take. The factors need the other half.
const SUM_REGISTERS: u32 = 128;
const SHARED_BYTES: u32 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Plan {
    /// `None` for a product with one column.
    pub tile: Option<Tile>,
    pub splits: i64,
}

impl Plan {
    pub fn choose(gpu: &Gpu, product: &Product, a: &impl Input, workspace: u64) -> Self {
        let fits = |&splits: &i64| Partials::bytes(product, splits) <= workspace.min(MOST_PARTIALS);
        // No split may be left without a step.
        let splits = |depth: u32| {
            let steps = blocks_for(product.sizes[2], depth);
            SPLITS.into_iter().take_while(fits).take_while(move |&splits| splits <= steps.max(1))
        };
        if product.sizes[1] == 1 {
            let shape = Shape::of(a);
            let wanted = splits_of_one_column(gpu, product, shape);
            return Self {
                tile: None,
                splits: splits(shape.depth()).take_while(|&it| it <= wanted).last().unwrap_or(1),
            };
        }
        let engine = Engine::new(gpu, a.element(), product.sum);
        let timed = tiles(engine).flat_map(|tile| {
            let costs = Costs::new(tile, a.element());
            splits(tile.depth())
                .map(move |splits| (costs.cycles(gpu, product, splits), tile, splits))
        });
        let (_, tile, splits) = timed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("some tile fits");
        Self { tile: Some(tile), splits }
    }
}

/// Enough to give each compute unit several blocks, as long as each still has a few rounds of work.
fn splits_of_one_column(gpu: &Gpu, product: &Product, shape: Shape) -> i64 {
    let [m, _, k] = product.sizes;
    let blocks = (blocks_for(m, shape.size()[0]) * product.batches).max(1);
    blocks_for(4 * i64::from(gpu.compute_units()), blocks).min(k / 2 / i64::from(shape.depth()))
}

fn sum_registers(tile: Tile) -> u32 {
    tile.size[0] * tile.size[1] * tile.engine.sum.bytes() / 4 / tile.threads()
}

fn tiles(engine: Engine) -> impl Iterator<Item = Tile> {
    let rows = match (engine.cores(), engine.lanes) {
        (Some(_), 32) => WMMA,
        (Some(_), _) => MFMA,
        (None, 32) => PLAIN_32,
        (None, _) => PLAIN_64,
    };
    let all = rows.iter().map(move |&(size, waves, packs)| Tile { engine, size, waves, packs });
    all.filter(|&tile| sum_registers(tile) <= SUM_REGISTERS && tile.shared_bytes() <= SHARED_BYTES)
}

/// The cycles that a load from memory takes, and that a second launch costs.
const LATENCY: f64 = 450.0;
const LAUNCH: f64 = 3000.0;

/// The bytes that a compute unit gets in a cycle, from shared memory and from L2.
const SHARED_RATE: f64 = 128.0;
const L2_RATE: f64 = 32.0;

/// What one block of a tile costs, in cycles of its compute unit.
#[derive(Clone, Copy)]
struct Costs {
    tile: Tile,
    element_bytes: f64,
    /// How long one step keeps the busiest unit busy.
    step: f64,
    /// How long it takes if no other block fills its waits.
    lone_step: f64,
    /// How long the units are busy with all that comes before and after the steps.
    ends: f64,
    /// How many blocks the compute unit holds at once.
    resident: f64,
}

impl Costs {
    fn new(tile: Tile, element: Type) -> Self {
        let (engine, [rows, columns], depth) =
            (tile.engine, tile.size.map(f64::from), f64::from(tile.depth()));
        let (threads, element_bytes) = (f64::from(tile.threads()), f64::from(element.bytes()));
        // A compute unit runs 64 lanes in a cycle. Besides the products, a thread has some instructions for each
        // pack that it loads.
        let instructions = |each: f64| each * threads / 64.0;
        let arithmetic = rows * columns * depth / products_per_cycle(engine)
            + instructions(10.0 + 8.0 * f64::from(tile.buffer_bytes() / PACK_BYTES) / threads);

        let [of_a, of_b] = tile.fragments();
        let packs_read =
            (of_a + of_b) * engine.packs_in_lane() * tile.packs / engine.packs_in_fragment();
        let in_shared =
            f64::from(packs_read * PACK_BYTES) * threads + f64::from(tile.buffer_bytes());
        let from_l2 = (rows + columns) * depth * element_bytes;

        let registers = f64::from(sum_registers(tile));
        let register_file =
            if engine.lanes == 64 && engine.cores().is_none() { 65536.0 } else { 131072.0 };
        let resident = (register_file / threads / (registers + 80.0))
            .min(f64::from(SHARED_BYTES / tile.shared_bytes()));
        let step = arithmetic.max(in_shared / SHARED_RATE).max(from_l2 / L2_RATE);
        // RDNA's compute unit has two SIMDs. The others have four, whose waves issue at a quarter of the rate.
        let (simds, stalls) = if engine.lanes == 32 { (2, 250.0) } else { (4, 450.0) };
        let one_wave = arithmetic / f64::from(tile.waves[0] * tile.waves[1]) * f64::from(simds);
        Self {
            tile,
            element_bytes,
            step,
            lone_step: step.max(one_wave + stalls).max(LATENCY),
            ends: instructions(400.0 + 8.0 * registers),
            resident: resident.floor().max(1.0),
        }
    }

    fn cycles(&self, gpu: &Gpu, product: &Product, splits: i64) -> f64 {
        let ([m, n, k], [rows, columns]) = (product.sizes, self.tile.size);
        let (units, batches) = (f64::from(gpu.compute_units()), product.batches as f64);
        let steps = blocks_for(k, i64::from(self.tile.depth()) * splits) as f64;
        let blocks =
            blocks_for(m, rows) as f64 * blocks_for(n, columns) as f64 * batches * splits as f64;
        let each = (blocks / units).ceil();
        let busy = steps * self.step + self.ends;
        let alone = steps * self.lone_step + self.ends + 6.0 * LATENCY;
        // Blocks that share a compute unit hide each other's waits, but never all of them.
        let together = each.min(self.resident);
        let computing =
            each / together * (alone + (together - 1.0) * busy * busy / alone).max(together * busy);

        let memory_rate = units * if self.tile.engine.lanes == 64 { 8.0 } else { 3.5 };
        let operands =
            ((m + n) as f64 * k as f64 + m as f64 * n as f64) * batches * self.element_bytes;
        let partials = Partials::bytes(product, splits) as f64 / memory_rate;
        let adding =
            if splits > 1 { LAUNCH + partials.max(splits as f64 * LATENCY / 8.0) } else { 0.0 };
        // If memory limits two plans to the same time, the small term prefers the one that computes less.
        computing.max(operands / memory_rate + partials) + computing / 16.0 + adding
    }
}

/// The multiply-adds that a compute unit does in a cycle, on the commonest GPU with this engine.
fn products_per_cycle(engine: Engine) -> f64 {
    let real = match engine.cores() {
        Some(cores) if cores.elements == 1 => 128,
        Some(cores) if cores.parts == 4 => 256 * cores.elements,
        Some(cores) => 256 * cores.parts,
        None if engine.sum.real() == Type::F64 => 4,
        None => 64 * engine.elements(),
    };
    f64::from(real) / if engine.sum.is_complex() { 4.0 } else { 1.0 }
}
