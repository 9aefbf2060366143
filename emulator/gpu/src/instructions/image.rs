//! Image instructions: loads, stores, atomics, and sampling with point or linear filtering.

use std::array;

use anyhow::{Context as _, Result, ensure};

use super::{Action, Table, action, address::Space, atomic};
use crate::{
    float::{Float, Half},
    gpu::Generation,
    image::{Geometry, Image, Sampler},
    memory::Global,
    operand::Place,
    statement::Statement,
    value::join,
    waits::{Completion, Counter, Registers},
    wave::{Wave, lanes},
};

const DIMENSIONS: [(&str, Geometry); 5] = [
    ("1D", Geometry::Line),
    ("2D", Geometry::Plane),
    ("3D", Geometry::Volume),
    ("1D_ARRAY", Geometry::Lines),
    ("2D_ARRAY", Geometry::Planes),
];

/// The sampler works on coordinates with eight bits of fraction.
const STEPS: i64 = 256;

const ATOMICS: [(&str, &str, char); 8] = [
    ("add", "add", 'u'),
    ("smin", "min", 'i'),
    ("umin", "min", 'u'),
    ("smax", "max", 'i'),
    ("umax", "max", 'u'),
    ("and", "and", 'b'),
    ("or", "or", 'b'),
    ("xor", "xor", 'b'),
];

pub(super) fn define(table: &mut Table) {
    table.add("image_load", |statement| fetch(false, statement));
    table.add("image_sample_lz", |statement| fetch(true, statement));
    table.add("image_store", store);
    for (name, rule, letter) in ATOMICS {
        let rule = atomic::integer_rule(rule, letter);
        table.add(format!("image_atomic_{name}"), move |statement| update(rule, statement));
    }
}

/// The operands and modifiers that say which texels an instruction accesses.
struct ImageOperands {
    /// The VGPRs with the coordinates. Each holds one, or two 16-bit ones if `narrow` is set.
    registers: Vec<usize>,
    narrow: bool,
    /// The `dim` modifier. It is `None` before RDNA, where the descriptor gives the geometry and
    /// the instruction says only whether it has a layer coordinate.
    dimensions: Option<Geometry>,
    has_layers: bool,
    descriptor: usize,
    /// The channels that `dmask` selects, in order.
    channels: Vec<usize>,
}

impl ImageOperands {
    fn decode(statement: &mut Statement) -> Result<Self> {
        let mut registers = statement.vgpr_list()?;
        let has_layers = statement.flag("da");
        // Before RDNA, the encoding does not say how many registers there are, and LLVM prints one.
        if statement.site.gpu.is_wave64() {
            registers = (registers[0]..statement.site.accum_offset).take(3).collect();
        }
        let descriptor = statement.scalar_destination()?.into();
        let name = statement.take(|word| word.strip_prefix("dim:SQ_RSRC_IMG_"));
        let dimensions = DIMENSIONS.iter().find(|it| Some(it.0) == name).map(|it| it.1);
        ensure!(dimensions.is_some() == name.is_some(), "this kind of image is not emulated");
        let mask = statement.number("dmask").unwrap_or(0);
        let channels = (0..4).filter(|channel| mask >> channel & 1 != 0).collect();
        for policy in ["slc", "dlc"] {
            statement.flag(policy);
        }
        Ok(Self {
            registers,
            narrow: statement.flag("a16"),
            dimensions,
            has_layers,
            descriptor,
            channels,
        })
    }

    /// Returns `None` if no lane is active, because the descriptor need not be valid then.
    fn image(&self, wave: &Wave) -> Result<Option<Image>> {
        (wave.exec() != 0).then(|| Image::decode(&wave.sgprs[self.descriptor..][..8])).transpose()
    }

    fn dimensions(&self, image: &Image) -> Geometry {
        self.dimensions.unwrap_or(match image.geometry {
            Geometry::Lines if !self.has_layers => Geometry::Line,
            Geometry::Planes if !self.has_layers => Geometry::Plane,
            same => same,
        })
    }

    fn coordinate(&self, wave: &Wave, lane: usize, axis: usize) -> u32 {
        match self.narrow {
            true => wave.vgprs[self.registers[axis / 2]][lane] >> (axis % 2 * 16) & 0xffff,
            false => wave.vgprs[self.registers[axis]][lane],
        }
    }

    /// A lane's integer coordinates. The instruction's geometry may differ from the image's,
    /// because AMD's copy kernels treat every image as a 2-D array.
    fn texel(&self, image: &Image, wave: &Wave, lane: usize) -> [i64; 3] {
        let mut at = [0; 3];
        for (axis, &place) in self.dimensions(image).places().iter().enumerate() {
            at[place] = self.coordinate(wave, lane, axis).into();
        }
        at
    }

    /// A lane's floating-point coordinates. Those that the geometry lacks are zero.
    fn point(&self, image: &Image, wave: &Wave, lane: usize) -> [f32; 3] {
        let real = |bits| match self.narrow {
            true => Half(bits as u16).widen() as f32,
            false => f32::from_bits(bits),
        };
        let count = self.dimensions(image).places().len();
        array::from_fn(|it| if it < count { real(self.coordinate(wave, lane, it)) } else { 0.0 })
    }
}

/// `None` outside the image, where loads give zeros and stores are dropped.
fn locate(
    global: &mut Global,
    image: &Image,
    at: [i64; 3],
    writes: bool,
) -> Result<Option<*mut u8>> {
    let Some(address) = image.address(at) else { return Ok(None) };
    let region = global
        .region(address)
        .filter(|it| it.holds(address, image.format.bytes() as u64) && (it.writable || !writes))
        .with_context(|| format!("texel {at:?} at {address:#x} is outside every allocation"))?;
    Ok(Some(region.locate(address)))
}

fn load(global: &mut Global, image: &Image, at: [i64; 3]) -> Result<[u32; 4]> {
    let mut bytes = [0; 16];
    if let Some(pointer) = locate(global, image, at, false)? {
        // SAFETY: `locate` has checked a texel's bytes, which are at most 16.
        unsafe { pointer.copy_to_nonoverlapping(bytes.as_mut_ptr(), image.format.bytes()) };
    }
    Ok(image.format.unpack(u128::from_le_bytes(bytes)))
}

/// The two texels that a sample blends along one axis, each with its weight. The first weight is never zero.
type Taps = [(i64, f64); 2];

fn single_tap(index: i64) -> Taps {
    [(index, 1.0), (0, 0.0)]
}

/// A coordinate is first rounded to 1/256 of a texel, also for point sampling. So a coordinate just
/// below a texel's boundary selects the texel above it.
fn taps(image: &Image, sampler: &Sampler, axis: usize, coordinate: f32) -> Taps {
    let size = i64::from(image.size[axis]);
    let is_layer = axis >= image.geometry.axes();
    if is_layer {
        return single_tap((coordinate.round_ties_even() as i64).clamp(0, size - 1));
    }
    let scale = if sampler.normalised { size as f64 } else { 1.0 };
    let steps = ((f64::from(coordinate) * scale * STEPS as f64).round() as i64).max(i64::MIN / 2);
    let below = |steps: i64| sampler.clamp.apply(steps.div_euclid(STEPS), size);
    if !sampler.linear {
        return single_tap(below(steps));
    }
    let weight = (steps - STEPS / 2).rem_euclid(STEPS) as f64 / STEPS as f64;
    [(below(steps - STEPS / 2), 1.0 - weight), (below(steps.saturating_add(STEPS / 2)), weight)]
}

fn sample(
    global: &mut Global,
    image: &Image,
    sampler: &Sampler,
    point: [f32; 3],
) -> Result<[u32; 4]> {
    let mut along = [single_tap(0); 3];
    for (&axis, coordinate) in image.geometry.places().iter().zip(point) {
        along[axis] = taps(image, sampler, axis, coordinate);
    }
    // A single texel keeps its bits, which may be those of integers.
    if along.iter().all(|taps| taps[1].1 == 0.0) {
        return load(global, image, along.map(|taps| taps[0].0));
    }
    let weighted = |axis: usize| along[axis].into_iter().filter(|&(_, weight)| weight > 0.0);
    let mut sum = [0.0; 4];
    for (x, of_x) in weighted(0) {
        for (y, of_y) in weighted(1) {
            for (z, of_z) in weighted(2) {
                for (sum, word) in sum.iter_mut().zip(load(global, image, [x, y, z])?) {
                    *sum += of_x * of_y * of_z * f64::from(f32::from_bits(word));
                }
            }
        }
    }
    Ok(sum.map(|it| (it as f32).to_bits()))
}

/// RDNA4 implies `unorm` where it is needed.
fn takes_integers(statement: &mut Statement, needs_to: bool) -> bool {
    statement.flag("unorm") || needs_to && statement.site.gpu.generation == Generation::Rdna4
}

fn fetch(samples: bool, statement: &mut Statement) -> Result<Action> {
    let destination = statement.place()?;
    let operands = ImageOperands::decode(statement)?;
    let sampler = samples.then(|| statement.scalar_destination()).transpose()?;
    ensure!(
        takes_integers(statement, !samples) != samples,
        "`unorm` is emulated on just the loads"
    );
    statement.flag("glc");
    let first = destination.vgprs(operands.channels.len())?;
    let loaded = Registers::vector(first, operands.channels.len());
    let is_apart = samples && statement.site.gpu.generation == Generation::Rdna4;
    statement.accesses(
        Completion::InOrder(if is_apart { &[Counter::Sample] } else { &[Counter::Vm] }),
        Some(loaded),
    );
    action(move |context| {
        let wave = &mut *context.wave;
        let Some(image) = operands.image(wave)? else { return Ok(()) };
        let sampler =
            sampler.map(|at| Sampler::decode(&wave.sgprs[at.into()..][..4])).transpose()?;
        if let Some(Sampler { linear, .. }) = sampler {
            ensure!(
                image.geometry == operands.dimensions(&image),
                "the image is a {:?}",
                image.geometry
            );
            ensure!(!linear || !image.format.is_integer(), "integers cannot be filtered");
        }
        for lane in lanes(wave.exec()) {
            let texel = match &sampler {
                Some(sampler) => {
                    sample(context.global, &image, sampler, operands.point(&image, wave, lane))
                }
                None => load(context.global, &image, operands.texel(&image, wave, lane)),
            }?;
            for (register, &channel) in wave.vgprs[first..].iter_mut().zip(&operands.channels) {
                register[lane] = texel[channel];
            }
        }
        Ok(())
    })
}

/// Gives the first register of the data.
fn decode_write(statement: &mut Statement) -> Result<(usize, ImageOperands)> {
    let data: Place = statement.used()?;
    let operands = ImageOperands::decode(statement)?;
    ensure!(takes_integers(statement, true), "`unorm` is missing");
    Space::Global.note_store(statement);
    Ok((data.vgprs(operands.channels.len())?, operands))
}

/// A store writes the whole texel, with zeros in the channels that it has no data for.
fn store(statement: &mut Statement) -> Result<Action> {
    let (first, operands) = decode_write(statement)?;
    statement.flag("glc");
    action(move |context| {
        let wave = &*context.wave;
        let Some(image) = operands.image(wave)? else { return Ok(()) };
        for lane in lanes(wave.exec()) {
            let mut words = [0; 4];
            for (register, &channel) in wave.vgprs[first..].iter().zip(&operands.channels) {
                words[channel] = register[lane];
            }
            let bytes = image.format.pack(words).context("sRGB cannot be stored")?.to_le_bytes();
            let at = operands.texel(&image, wave, lane);
            if let Some(pointer) = locate(context.global, &image, at, true)? {
                // SAFETY: `locate` has checked a texel's bytes, which are at most 16.
                unsafe { pointer.copy_from_nonoverlapping(bytes.as_ptr(), image.format.bytes()) };
            }
        }
        Ok(())
    })
}

/// An atomic ignores the image's format, but its data must be the size of a texel.
fn update(rule: atomic::IntegerRule, statement: &mut Statement) -> Result<Action> {
    let (first, operands) = decode_write(statement)?;
    let (words, returns) = (operands.channels.len(), statement.flag("glc"));
    if returns {
        let loaded = Registers::vector(first, words);
        statement.accesses(Completion::InOrder(&[Counter::Vm]), Some(loaded));
    }
    action(move |context| {
        let wave = &mut *context.wave;
        let Some(image) = operands.image(wave)? else { return Ok(()) };
        ensure!(image.format.bytes() == 4 * words, "a texel is not {words} word(s)");
        for lane in lanes(wave.exec()) {
            let data = join(wave.vgprs[first][lane], wave.vgprs[first + words - 1][lane]);
            let pointer = locate(context.global, &image, operands.texel(&image, wave, lane), true)?;
            // SAFETY: `locate` has checked the texel, and texels are aligned to their size.
            let old = pointer.map_or(0, |it| unsafe { rule.apply(it, words, data) });
            for word in (0..words).filter(|_| returns) {
                wave.vgprs[first + word][lane] = (old >> (32 * word)) as u32;
            }
        }
        Ok(())
    })
}
