//! Texture fetches at integer coordinates. Nothing is filtered, and a texel outside the texture
//! reads as zero.

use super::{filter::Point, *};

/// Fetches one texel from a mipmap level, or from the first level if none is given.
pub fn fetch<'a>(
    record: Record<'a>,
    level: Option<Record<'a>>,
    shape: Shape,
    point: &Point<'a>,
) -> Expr<'a> {
    let (builder, level) = (record.0.builder, level.unwrap_or(record.first_level()));
    let along: Vec<_> =
        point.along.iter().enumerate().map(|(axis, &it)| point.offset(axis, it)).collect();
    let within = along.iter().enumerate().map(|(axis, index)| index.below(level.size(axis)));
    let is_inside = within.fold(builder.bool(true), |all, one| all & one);

    let texel = builder.variable(builder.constant(TEXEL, 0));
    let from_image = || {
        let at = address(&along, builder.i32(0), point.plane);
        builder.set(texel, load_texel(shape, field!(level, Level.image: DESCRIPTOR), at));
    };
    builder.when(is_inside, || match (shape, &along[..]) {
        (Shape::Plane, &[index]) => {
            let from_memory = || builder.set(texel, from_memory(record, index));
            builder.either(record.has(Flag::InMemory), from_memory, from_image);
        }
        _ => from_image(),
    });
    builder.get(texel)
}

/// Fetches from linear memory. Each channel is loaded separately, so that those which the kernel
/// does not use cost nothing. A channel that the format lacks reads as zero.
fn from_memory<'a>(record: Record<'a>, index: Expr<'a>) -> Expr<'a> {
    let builder = index.builder;
    let channels = field!(record, Texture.channels: Type::I32);
    let bytes = field!(record, Texture.channel_bytes: Type::I32);
    let base = field!(record, Texture.base: Type::I64);
    let start = base + index.low(64) * (channels * bytes).low(64);
    let addresses =
        [0, 1, 2, 3].map(|at| start + ((channels - 1).min(Sign::Unsigned, at) * bytes).low(64));
    let load =
        |address: Expr<'a>| address.pointer(Space::Global).load(AccessKind::ReadOnly, Type::I32);

    let words = [(); 4].map(|()| builder.new_register(Type::I32));
    let fill = |read: &dyn Fn(Expr<'a>) -> Expr<'a>| {
        words.iter().zip(addresses).for_each(|(&word, address)| builder.set(word, read(address)));
    };
    let narrow = |address: Expr<'a>| {
        widen(record, load(address & !3i64) >> ((address.low(32) & 3) * 8), bytes)
    };
    builder.either(bytes.eq(4), || fill(&load), || fill(&narrow));
    let present = |(at, &word): (u32, _)| builder.get(word).unless(channels.below(at + 1), 0);
    builder.vector(&(0..).zip(&words).map(present).collect::<Vec<_>>())
}

/// The channel of one or two bytes at the bottom of a word, as a fetch gives it.
fn widen<'a>(record: Record<'a>, word: Expr<'a>, bytes: Expr<'a>) -> Expr<'a> {
    let (is_signed, spare) = (record.has(Flag::Signed), -(bytes * 8) + 32);
    let top = word << spare;
    let integer = is_signed.select(top.shift_right(Sign::Signed, spare), top >> spare);
    let largest = word.literal(-1) >> (spare + is_signed.low(32));
    let fraction = to_float(integer).float_binary(FloatOp::Div, MODE, to_float(largest));
    let fraction = fraction.float_binary(FloatOp::Max, MODE, -1.0);
    let half =
        word.low(16).reinterpret(Type::F16).apply(Op::Float(FloatOp::Convert, MODE), Type::F32);
    integer
        .unless(record.has(Flag::Fractions), fraction.bits())
        .unless(record.has(Flag::Float), half.bits())
}
