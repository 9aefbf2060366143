//! The surface instructions `suld`, `sust` and `sured`.
//!
//! Most of their forms count x in bytes, but AMD's image instructions count texels. So an access
//! may cover several texels, or only a part of one.

use abi::runtime::Failure;

use super::*;
use crate::lower::runtime;

const WIDE: Type = Type::integer(128);

/// A place that is inside a surface.
struct Place<'a> {
    record: Record<'a>,
    shape: Shape,
    /// The coordinates, with x in bytes.
    along: Vec<Expr<'a>>,
    plane: Option<Expr<'a>>,
    texel_bytes: Expr<'a>,
}

/// Applies the instruction's rule for coordinates outside the surface, and runs `access` if the
/// place is inside. If `bytes` is `None`, the access is to a whole texel.
fn within<'a>(site: &Site<'a>, index: usize, bytes: Option<u32>, access: impl FnOnce(&Place<'a>)) {
    use Modifier::{B, Ca, Cg, Clamp, Cs, Cv, P, Trap, V2, V4, Wb, Wt, Zero};
    site.ignore(&[B, V2, V4, Ca, Cg, Cs, Cv, Wb, Wt]);
    let Some(Target { record, shape, layer, coordinates, .. }) = Target::read(site, index) else {
        return;
    };
    let (builder, level) = (site.builder, record.first_level());
    let texel_bytes = field!(record, Texture.channels: Type::I32)
        * field!(record, Texture.channel_bytes: Type::I32);
    let bytes = bytes.map_or(texel_bytes, |bytes| builder.i32(bytes));
    let shift = bytes.unary(IntegerOp::TrailingZeros);

    let mut indices = coordinates;
    if !site.has(P) {
        indices[0] = indices[0].shift_right(Sign::Signed, shift);
    }
    let mut sizes: Vec<_> = (0..indices.len()).map(|axis| level.size(axis)).collect();
    sizes[0] = (sizes[0] * texel_bytes) >> shift;
    indices.extend(layer);
    sizes.push(field!(record, Texture.planes: Type::I32));
    let pairs = indices.iter().zip(&sizes);
    let mut is_inside =
        pairs.clone().fold(builder.bool(true), |all, (it, &size)| all & it.below(size));
    if site.has(Clamp) {
        indices =
            pairs.map(|(it, &size)| it.min(Sign::Signed, size - 1).max(Sign::Signed, 0)).collect();
        is_inside = builder.bool(true);
    } else if site.has(Trap) || !site.has(Zero) {
        builder.when(!is_inside, || {
            runtime::fail(site.context.unit, builder, Failure::OutsideSurface)
        });
    }
    indices[0] = indices[0] << shift;
    let plane = layer.and_then(|_| indices.pop());
    builder
        .when(is_inside, || access(&Place { record, shape, along: indices, plane, texel_bytes }));
}

impl<'a> Place<'a> {
    /// The coordinates of the texel that holds the byte at this offset from the place.
    fn address(&self, bytes: impl Operand<'a>) -> Expr<'a> {
        let mut along = self.along.clone();
        along[0] = (along[0] + bytes) >> self.texel_bytes.unary(IntegerOp::TrailingZeros);
        address(&along, along[0].literal(0), self.plane)
    }

    fn raw_image(&self) -> Expr<'a> {
        field!(self.record, Texture.raw_image: DESCRIPTOR)
    }

    fn write(&self, op: ImageOp, image: Expr<'a>, bytes: impl Operand<'a>, data: Expr<'a>) {
        image.builder.emit(
            Op::Image(op, self.shape),
            &[image, self.address(bytes), data],
            Type::VOID,
        );
    }

    /// Runs `each` with the offset of every texel that an access of so many bytes touches.
    fn for_texels(&self, bytes: u32, each: impl FnOnce(Expr<'a>)) {
        let shift = self.texel_bytes.unary(IntegerOp::TrailingZeros);
        let count = (shift.literal(bytes) >> shift).max(Sign::Unsigned, 1);
        shift.builder.count_to(count, |number, _| each(number << shift));
    }

    /// Fails the kernel unless the access `fits` the texels. AMD's instructions write whole texels,
    /// and other threads may be writing the rest of one.
    fn require(&self, site: &Site, fits: Expr) {
        site.builder
            .when(!fits, || runtime::fail(site.context.unit, site.builder, Failure::TexelSize));
    }
}

pub fn load(site: &Site) {
    let (builder, ty) = (site.builder, site.operand_type(0));
    let bytes = ty.total_bits() / 8;
    let result = builder.variable(builder.constant(WIDE, 0));
    within(site, 1, Some(bytes), |place| {
        let texel =
            |offset| load_texel(place.shape, place.raw_image(), place.address(offset)).packed();
        let by_texels = |offset: Expr| {
            let offset = builder.expr(offset.value);
            let spare = (-(place.texel_bytes * 8) + 128).low(128);
            let skipped = (place.along[0] & (place.texel_bytes - 1)) * 8;
            let part = texel(offset) << spare >> spare >> skipped.low(128);
            builder.set(result, builder.get(result) | part << (offset * 8).low(128));
        };
        builder.either(
            place.texel_bytes.eq(bytes),
            || builder.set(result, texel(builder.i32(0))),
            || place.for_texels(bytes, by_texels),
        );
    });
    site.write(0, builder.get(result).low(8 * bytes).reinterpret(ty));
}

pub fn store(site: &Site) {
    let data = site.read(1).packed();
    let (bytes, data) = (data.ty.bits() / 8, data.low(128));
    if site.has(Modifier::P) {
        return within(site, 0, None, |place| {
            let image = field!(place.record.first_level(), Level.image: DESCRIPTOR);
            place.write(ImageOp::Store, image, 0, data.reinterpret(TEXEL));
        });
    }
    within(site, 0, Some(bytes), |place| {
        let store = |offset, data: Expr<'_>| {
            place.write(
                ImageOp::Store,
                place.raw_image(),
                offset,
                site.builder.expr(data.value).reinterpret(TEXEL),
            );
        };
        // The hardware saturates what is too wide for a texel.
        let spare = (-(place.texel_bytes * 8) + 128).low(128);
        let by_texels = || {
            place.require(site, place.texel_bytes.below(bytes));
            place.for_texels(bytes, |at| store(at, data >> (at * 8).low(128) << spare >> spare));
        };
        site.builder.either(
            place.texel_bytes.eq(bytes),
            || store(site.builder.i32(0), data),
            by_texels,
        );
    });
}

pub fn reduce(site: &Site) {
    let operation = |sign| {
        site.choose(&[
            (Modifier::Add, AtomicOp::Add),
            (Modifier::And, AtomicOp::And),
            (Modifier::Or, AtomicOp::Or),
            (Modifier::Min, AtomicOp::Min(sign)),
            (Modifier::Max, AtomicOp::Max(sign)),
        ])
    };
    let value = site.read(1);
    let bytes = value.ty.bits() / 8;
    within(site, 0, Some(bytes), |place| {
        place.require(site, place.texel_bytes.eq(bytes));
        let update = |sign| match operation(sign) {
            Some(op) => place.write(ImageOp::Atomic(op), place.raw_image(), 0, value),
            None => site.unsupported(),
        };
        match site.has(Modifier::P) {
            true => {
                let is_signed = place.record.has(Flag::Signed);
                site.builder.either(is_signed, || update(Sign::Signed), || update(Sign::Unsigned));
            }
            false => update(site.sign()),
        }
    });
}
