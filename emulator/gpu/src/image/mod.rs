//! Encodes and decodes image and sampler descriptors. They have the layout given in chapter 10 of
//! AMD's RDNA3 manual, because AMD's device library reads some of their fields.

mod format;

use anyhow::{Context as _, Result, bail, ensure};

pub use format::{Format, Number};

/// The lowest bit and the width of a field.
type Field = (usize, usize);

const BASE: Field = (0, 40);
const FORMAT: Field = (52, 8);
const WIDTH: Field = (62, 14);
const HEIGHT: Field = (78, 14);
const SELECTORS: Field = (96, 12);
const TYPE: Field = (124, 4);
/// A 1-D or 2-D image that is not an array keeps its pitch in this field.
const DEPTH: Field = (128, 14);

const CLAMPS: [Field; 3] = [(0, 3), (3, 3), (6, 3)];
const UNNORMALISED: Field = (15, 1);
const MAGNIFY: Field = (84, 2);

fn get(words: &[u32], (first, width): Field) -> u64 {
    (0..width).map(|at| u64::from(words[(first + at) / 32] >> ((first + at) % 32) & 1) << at).sum()
}

fn pack<const WORDS: usize>(fields: &[(Field, u64)]) -> [u32; WORDS] {
    let mut words = [0; WORDS];
    for &((first, width), value) in fields {
        for at in 0..width {
            words[(first + at) / 32] |= (value >> at & 1) as u32 * (1 << ((first + at) % 32));
        }
    }
    words
}

/// What the coordinates of an image mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    /// x.
    Line = 8,
    /// x and y.
    Plane = 9,
    /// x, y and z.
    Volume = 10,
    /// x and a layer.
    Lines = 12,
    /// x, y and a layer.
    Planes = 13,
}

impl Geometry {
    const ALL: [Self; 5] = [Self::Line, Self::Plane, Self::Volume, Self::Lines, Self::Planes];

    /// How many coordinates there are before any layer.
    pub(crate) fn axes(self) -> usize {
        match self {
            Self::Line | Self::Lines => 1,
            Self::Plane | Self::Planes => 2,
            Self::Volume => 3,
        }
    }

    /// For each coordinate, the index of its axis in [`Image::size`].
    pub(crate) fn places(self) -> &'static [usize] {
        match self {
            Self::Line => &[0],
            Self::Plane => &[0, 1],
            Self::Lines => &[0, 2],
            Self::Volume | Self::Planes => &[0, 1, 2],
        }
    }
}

/// An image, whose texels are stored linearly in rows and slices. Tiling is not modelled.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// The device address of the first texel, which is a multiple of [`Self::ALIGNMENT`].
    pub base: u64,
    /// The format of each texel.
    pub format: Format,
    /// The meaning of `size`.
    pub geometry: Geometry,
    /// The width, the height, and the depth or the layers.
    pub size: [u32; 3],
    /// The texels from one row to the next. Only a [`Geometry::Plane`] can have more than its width.
    pub pitch: u32,
}

impl Image {
    /// The alignment in bytes of an image's base, and of a row pitch that the program chooses.
    pub const ALIGNMENT: usize = 256;

    /// The image descriptor, as image instructions take it.
    pub fn encode(&self) -> [u32; 8] {
        let [width, height, depth] = match self.geometry {
            Geometry::Line | Geometry::Plane => [self.size[0], self.size[1], self.pitch],
            _ => self.size,
        }
        .map(|size| u64::from(size) - 1);
        pack(&[
            (BASE, self.base >> 8),
            (FORMAT, self.format.code()),
            (WIDTH, width),
            (HEIGHT, height),
            (SELECTORS, self.format.selectors()),
            (TYPE, self.geometry as u64),
            (DEPTH, depth),
        ])
    }

    pub(crate) fn decode(words: &[u32]) -> Result<Self> {
        let geometry = Geometry::ALL.into_iter().find(|&it| it as u64 == get(words, TYPE));
        let [width, height, depth] = [WIDTH, HEIGHT, DEPTH].map(|it| get(words, it) as u32 + 1);
        let image =
            geometry.zip(Format::with_code(get(words, FORMAT))).map(|(geometry, format)| {
                let (size, pitch) = match geometry {
                    Geometry::Line | Geometry::Plane => ([width, height, 1], depth),
                    _ => ([width, height, depth], width),
                };
                Self { base: get(words, BASE) << 8, format, geometry, size, pitch }
            });
        image.filter(|it| it.encode() == words).context("its image descriptor is not valid")
    }

    /// Where a texel is, if the image has it.
    pub(crate) fn address(&self, at: [i64; 3]) -> Option<u64> {
        let size = self.size.map(i64::from);
        let index = || (at[2] * size[1] + at[1]) * i64::from(self.pitch) + at[0];
        let is_inside = (0..3).all(|axis| (0..size[axis]).contains(&at[axis]));
        is_inside.then(|| self.base + index() as u64 * self.format.bytes() as u64)
    }
}

/// What a sampler makes of a coordinate outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clamp {
    /// The image repeats.
    Wrap = 0,
    /// The image and its reflection repeat.
    Mirror = 1,
    /// The nearest texel.
    Edge = 2,
    /// Zeros.
    Border = 6,
}

impl Clamp {
    pub(crate) fn apply(self, index: i64, size: i64) -> i64 {
        match self {
            Self::Wrap => index.rem_euclid(size),
            Self::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
            Self::Edge => index.clamp(0, size - 1),
            Self::Border => index,
        }
    }
}

/// How to sample. HSA 1.2 gives all axes the same rule.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// The address mode of all axes.
    pub clamp: Clamp,
    /// Whether coordinates run from 0 to 1.
    pub normalised: bool,
    /// Whether neighbouring texels are blended.
    pub linear: bool,
}

impl Sampler {
    /// The sampler descriptor, as image instructions take it.
    pub fn encode(&self) -> [u32; 4] {
        let [x, y, z] = CLAMPS.map(|field| (field, self.clamp as u64));
        pack(&[x, y, z, (UNNORMALISED, (!self.normalised).into()), (MAGNIFY, self.linear.into())])
    }

    pub(crate) fn decode(words: &[u32]) -> Result<Self> {
        let clamps = [Clamp::Wrap, Clamp::Mirror, Clamp::Edge, Clamp::Border];
        let (normalised, linear) = (get(words, UNNORMALISED) == 0, get(words, MAGNIFY) == 1);
        let samplers = clamps.map(|clamp| Self { clamp, normalised, linear });
        let Some(sampler) = samplers.into_iter().find(|it| it.encode() == words) else {
            bail!("its sampler descriptor is not valid")
        };
        let repeats = matches!(sampler.clamp, Clamp::Wrap | Clamp::Mirror);
        ensure!(normalised || !repeats, "its sampler repeats with unnormalised coordinates");
        Ok(sampler)
    }
}
