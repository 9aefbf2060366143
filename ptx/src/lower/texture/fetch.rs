//! `tex` and `tld4`. This file reads their operands and chooses how to fetch: `texel.rs` serves
//! integer coordinates, and `filter.rs` float ones.

use ptx_parser::tree;

use super::{cube::Face, filter::Point, *};

pub fn fetch(site: &Site) {
    let Some(target) = Target::read(site, 1) else { return };
    let (builder, record, shape) = (site.builder, target.record, target.shape);
    let face = target.is_cube.then(|| Face::new(&target.coordinates));
    site.ignore(&[Modifier::Base]);
    let count = site.choose(&[(Modifier::Level, 1), (Modifier::Grad, 2)]).unwrap_or(0);
    let given: Vec<_> = (2..2 + count).map(|index| site.read(index)).collect();
    let point = point(site, &target, face.as_ref(), 2 + count);
    let detail = || match given[..] {
        [] => builder.float(Type::F32, 0.0),
        [level] if level.ty.is_float() => level,
        [level] => to_float(level),
        _ => detail(record, &given, point.along.len(), face.as_ref()),
    };

    let result = builder.variable(builder.constant(TEXEL, 0));
    if point.along[0].ty.is_integer() {
        let level = (count > 0).then(|| record.level(filter::nearest_level(record, detail())));
        builder.set(result, texel::fetch(record, level, shape, &point));
    } else {
        builder.either(
            record.has(Flag::Simple),
            || builder.set(result, filter::sample(record, record.first_level(), shape, &point)),
            || builder.set(result, filter::call_blend(site, record, shape, &point, detail())),
        );
    }
    write(site, builder.get(result));
}

pub fn gather(site: &Site) {
    let Some(target) = Target::read(site, 1) else { return };
    let channels = [(Modifier::R, 0), (Modifier::G, 1), (Modifier::B, 2), (Modifier::A, 3)];
    let channel = site.choose(&channels).unwrap_or(0);
    let face = target.is_cube.then(|| Face::new(&target.coordinates));
    let point = point(site, &target, face.as_ref(), 2);
    write(site, filter::call_gather(site, target.record, target.shape, &point, channel));
}

/// The point to fetch at. If the instruction has offsets, they are the operand at `index`.
fn point<'a>(
    site: &Site<'a>,
    target: &Target<'a>,
    face: Option<&Face<'a>>,
    index: usize,
) -> Point<'a> {
    let rest = &site.instruction.operands[index..];
    if rest.last().is_some_and(|operand| operand.ty == tree::Type::F32) {
        site.refuse("a fetch that compares with a depth");
    }
    let along = face.map_or_else(|| target.coordinates.clone(), Face::point);
    let offsets = site.read_optional(index).filter(|it| it.ty.is_integer());
    let last = || field!(target.record, Texture.layers: Type::I32).max(Sign::Unsigned, 1) - 1;
    let layer = target.layer.map(|layer| layer.min(Sign::Unsigned, last()));
    Point {
        offsets: offsets.iter().flat_map(|it| it.elements()).take(along.len()).collect(),
        along,
        plane: match face {
            Some(face) => Some(layer.map_or(face.number(), |layer| layer * 6 + face.number())),
            None => layer,
        },
    }
}

/// The level of detail for two gradients: the logarithm of the longer, in texels.
fn detail<'a>(
    record: Record<'a>,
    gradients: &[Expr<'a>],
    axes: usize,
    face: Option<&Face<'a>>,
) -> Expr<'a> {
    let scale = field!(record.first_level(), Level.scale: Type::F32.times(3));
    let [across, down] = [0, 1].map(|index| {
        let parts: Vec<_> = gradients[index].elements().collect();
        let parts = face.map_or(parts.clone(), |face| face.gradient(&parts));
        let texels = (0..axes).map(|axis| times(parts[axis], scale.element(axis)));
        texels.fold(parts[0].literal(0.0), |sum, part| part.fma(MODE, part, sum))
    });
    times(across.float_binary(FloatOp::Max, MODE, down).approximate(Approximation::Log2), 0.5)
}

/// Writes the result. The optional predicate is always true, because every texel is resident.
fn write(site: &Site, texel: Expr) {
    site.ignore(&[Modifier::V2, Modifier::V4]);
    let reals = texel.reinterpret(Type::F32.times(4));
    let value = match site.ty(0).scalar {
        Scalar::F16 => reals.apply(Op::Float(FloatOp::Convert, MODE), Type::F16.times(4)),
        _ => texel,
    };
    site.write_pair(value, || site.builder.bool(true));
}
