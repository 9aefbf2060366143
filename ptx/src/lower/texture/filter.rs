//! Fetches at float coordinates, as "Texture Fetching" in CUDA's programming guide defines them.
//!
//! AMD's sampler serves the settings that it supports. For the others, the code loads each texel
//! and blends them itself.

use abi::texture::AddressMode;

use super::*;

/// Weights have eight bits of fraction.
const FRACTION_BITS: u32 = 8;
const STEPS: u32 = 1 << FRACTION_BITS;

pub struct Point<'a> {
    pub along: Vec<Expr<'a>>,
    /// The offsets in texels. There is one for each axis, or none at all.
    pub offsets: Vec<Expr<'a>>,
    pub plane: Option<Expr<'a>>,
}

impl<'a> Point<'a> {
    pub fn offset(&self, axis: usize, index: Expr<'a>) -> Expr<'a> {
        let add = IntegerOp::SaturatingAdd(Sign::Signed);
        self.offsets.get(axis).map_or(index, |&offset| index.binary(add, offset))
    }

    /// Calls a helper that gets the record, the point and one more argument.
    fn pass(
        &self,
        site: &Site<'a>,
        name: &str,
        (record, extra): (Record<'a>, Expr<'a>),
        define: impl for<'b> FnOnce(Record<'b>, &Point<'b>, Expr<'b>) -> Expr<'b>,
    ) -> Expr<'a> {
        let (axes, offsets) = (self.along.len(), self.offsets.len());
        let name = format!("texture.{name}.{axes}.{offsets}");
        let arguments = [&[record.0, extra], &*self.along, &self.offsets, self.plane.as_slice()];
        site.context.unit.call_helper(site.builder, &name, &arguments.concat(), |_, given| {
            let (along, rest) = given[2..].split_at(axes);
            let (offsets, plane) = (rest[..offsets].to_vec(), rest.get(offsets).copied());
            vec![define(
                Record(given[0]),
                &Point { along: along.to_vec(), offsets, plane },
                given[1],
            )]
        })[0]
    }
}

/// Fetches from a [native](Flag::Native) texture with the sampler. The sampler rounds a coordinate
/// before it chooses the nearest texel, but CUDA rounds down. So the sampler is given the centre of
/// the texel that CUDA would choose.
pub fn sample<'a>(
    record: Record<'a>,
    level: Record<'a>,
    shape: Shape,
    point: &Point<'a>,
) -> Expr<'a> {
    let builder = record.0.builder;
    let coordinate = |axis: usize| {
        let scale = field!(level, Level.scale: Type::F32.times(3)).element(axis);
        let inverse = field!(level, Level.inverse: Type::F32.times(3)).element(axis);
        let given = point.along[axis];
        let centre = times(plus(round(times(given, scale), Rounding::Down), 0.5), inverse);
        let chosen = record.has(Flag::BlendsTexels).select(given, centre);
        point.offsets.get(axis).map_or(chosen, |&it| to_float(it).fma(MODE, inverse, chosen))
    };
    let along: Vec<_> = (0..point.along.len()).map(coordinate).collect();
    let at = address(&along, builder.float(Type::F32, 0.5), point.plane.map(to_float));
    let operands =
        [field!(level, Level.image: DESCRIPTOR), at, field!(record, Texture.sampler: TEXEL)];
    builder.emit(Op::Image(ImageOp::Sample, shape), &operands, TEXEL)
}

fn limit<'a>(record: Record<'a>, detail: Expr<'a>) -> Expr<'a> {
    let limits = field!(record, Texture.level_limits: Type::F32.times(2));
    let biased = plus(detail, field!(record, Texture.level_bias: Type::F32));
    let least = biased.float_binary(FloatOp::Max, MODE, limits.element(0));
    least.float_binary(FloatOp::Min, MODE, limits.element(1))
}

pub fn nearest_level<'a>(record: Record<'a>, detail: Expr<'a>) -> Expr<'a> {
    to_integer(plus(limit(record, detail), 0.5), Rounding::Down)
}

/// The integer below a number, and the weight of the one above.
fn split(number: Expr) -> (Expr, Expr) {
    let steps = to_integer(times(number, f64::from(STEPS)), Rounding::Nearest);
    let weight = times(to_float(steps & (STEPS - 1)), 1.0 / f64::from(STEPS));
    (steps.shift_right(Sign::Signed, FRACTION_BITS), weight)
}

/// A weighted sum of `count` texels. A single one keeps its bits, and so may be of integers.
fn mix<'a>(count: Expr<'a>, each: impl FnOnce(Expr<'a>) -> (Expr<'a>, Expr<'a>)) -> Expr<'a> {
    let builder = count.builder;
    let sum = builder.variable(builder.constant(TEXEL, 0));
    builder.count_to(count, |number, _| {
        let (texel, weight) = each(number);
        let [real, before] = [texel, builder.get(sum)].map(|it| it.reinterpret(Type::F32.times(4)));
        let counts = weight.relates(Relations::GREATER, Subnormals::Either, 0.0);
        let after = counts.select(real.fma(MODE, builder.vector(&[weight; 4]), before), before);
        builder.set(sum, count.eq(1).select(texel, after.bits()));
    });
    builder.get(sum)
}

/// `weight` for the upper of two neighbours, and the rest for the lower.
fn share<'a>(is_upper: Expr<'a>, weight: Expr<'a>) -> Expr<'a> {
    is_upper.select(weight, plus(weight.negate(), 1.0))
}

pub fn call_blend<'a>(
    site: &Site<'a>,
    record: Record<'a>,
    shape: Shape,
    point: &Point<'a>,
    detail: Expr<'a>,
) -> Expr<'a> {
    point.pass(site, &format!("blend.{shape}"), (record, detail), |record, point, detail| {
        let builder = detail.builder;
        let blends = record.has(Flag::BlendsLevels);
        let (below, weight) = split(limit(record, detail));
        let first = blends.select(below, nearest_level(record, detail));
        let has_two = blends & weight.relates(Relations::GREATER, Subnormals::Either, 0.0);
        mix(has_two.low(32) + 1, |number| {
            let (level, texel) = (record.level(first + number), builder.new_register(TEXEL));
            builder.either(
                record.has(Flag::Native),
                || builder.set(texel, sample(record, level, shape, point)),
                || builder.set(texel, Grid { record, level, shape, point }.blend()),
            );
            (builder.get(texel), share(number.ne(0), weight))
        })
    })
}

pub fn call_gather<'a>(
    site: &Site<'a>,
    record: Record<'a>,
    shape: Shape,
    point: &Point<'a>,
    channel: usize,
) -> Expr<'a> {
    let name = format!("gather.{shape}.{channel}");
    point.pass(site, &name, (record, site.builder.bool(true)), |record, point, blends| {
        let grid = Grid { record, level: record.first_level(), shape, point };
        let [x, y] = [0, 1].map(|axis| grid.place(axis, blends).0);
        let corners = [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]];
        blends.builder.vector(&corners.map(|corner| grid.texel(&corner).element(channel)))
    })
}

/// The texels of one level around a point.
struct Grid<'a, 'p> {
    record: Record<'a>,
    level: Record<'a>,
    shape: Shape,
    point: &'p Point<'a>,
}

impl<'a> Grid<'a, '_> {
    fn mode_is(&self, axis: usize, mode: AddressMode) -> Expr<'a> {
        field!(self.record, Texture.address_modes: Type::I32.times(3)).element(axis).eq(mode as u32)
    }

    fn repeats(&self, axis: usize) -> Expr<'a> {
        self.mode_is(axis, AddressMode::Wrap) | self.mode_is(axis, AddressMode::Mirror)
    }

    /// The first texel along an axis, and the weight of the next.
    fn place(&self, axis: usize, blends: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let given = self.point.along[axis];
        // Whole periods are subtracted first, so that a large coordinate does not overflow.
        let within = round(times(given, 0.5), Rounding::Zero).fma(MODE, -2.0, given);
        let scale = field!(self.level, Level.scale: Type::F32.times(3)).element(axis);
        let texels = times(self.repeats(axis).select(within, given), scale);
        let (below, weight) = split(plus(texels, -0.5));
        (self.point.offset(axis, blends.select(below, to_integer(texels, Rounding::Down))), weight)
    }

    fn texel(&self, indices: &[Expr<'a>]) -> Expr<'a> {
        let builder = self.record.0.builder;
        let mut is_border = builder.bool(false);
        let along = indices.iter().enumerate().map(|(axis, &index)| {
            let size = self.level.size(axis).max(Sign::Unsigned, 1);
            is_border =
                is_border | (self.mode_is(axis, AddressMode::Border) & index.at_least(size));
            let rest = index.binary(IntegerOp::Rem(Sign::Signed), size * 2);
            let phase = rest.unless(rest.is_negative(), rest + size * 2);
            let second =
                self.mode_is(axis, AddressMode::Wrap).select(phase - size, size * 2 - 1 - phase);
            let clamped = index.max(Sign::Signed, 0).min(Sign::Signed, size - 1);
            self.repeats(axis).select(phase.unless(phase.at_least(size), second), clamped)
        });
        let at = address(&along.collect::<Vec<_>>(), builder.i32(0), self.point.plane);
        let texel = load_texel(self.shape, field!(self.level, Level.image: DESCRIPTOR), at);
        texel.unless(is_border, field!(self.record, Texture.border: TEXEL))
    }

    fn blend(&self) -> Expr<'a> {
        let (blends, axes) = (self.record.has(Flag::BlendsTexels), self.point.along.len());
        let places: Vec<_> = (0..axes).map(|axis| self.place(axis, blends)).collect();
        mix(blends.select(blends.builder.i32(1 << axes), 1), |corner| {
            let steps = (0..axes as u32).map(|axis| corner >> axis & 1).zip(&places);
            let indices: Vec<_> = steps.clone().map(|(step, place)| place.0 + step).collect();
            let weight = steps.map(|(step, place)| share(step.ne(0), place.1)).reduce(times);
            (self.texel(&indices), weight.expect("a point has an axis"))
        })
    }
}
