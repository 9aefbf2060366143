//! The texture and surface instructions. This file holds what they share.
//!
//! The handle of a texture or surface points to a record that the driver fills in, with AMD's
//! descriptors beside the sizes, format and modes. `abi::texture` describes it.

/// Loads a field of a texture's record, or of one of its levels.
macro_rules! field {
    ($record:expr, $structure:ident.$field:ident: $ty:expr) => {
        $record.load(std::mem::offset_of!(abi::texture::$structure, $field), $ty)
    };
}

mod cube;
mod fetch;
mod filter;
mod query;
mod surface;
mod texel;

use abi::texture::{Flag, Level, Texture};
use ptx_parser::tree::{Modifier, OperandKind};

pub use self::{
    fetch::{fetch, gather},
    query::{query, test_type},
    surface::{load, reduce, store},
};
use super::site::Site;
use crate::ir::*;

const TEXEL: Type = Type::I32.times(4);
const DESCRIPTOR: Type = Type::I32.times(8);
const MODE: FloatMode = FloatMode::NORMAL;

/// A pointer to a [`Texture`] or a [`Level`].
#[derive(Clone, Copy)]
struct Record<'a>(Expr<'a>);

impl<'a> Record<'a> {
    fn at(handle: Expr<'a>) -> Self {
        Self(handle.pointer(Space::Constant))
    }

    fn load(self, offset: usize, ty: Type) -> Expr<'a> {
        let access = Access { kind: AccessKind::ReadOnly, alignment: 4 };
        self.0.offset(offset as i64).apply(Op::Load(access), ty)
    }

    fn has(self, flag: Flag) -> Expr<'a> {
        (field!(self, Texture.flags: Type::I32) & flag as u32).ne(0)
    }

    fn level(self, number: Expr<'a>) -> Self {
        Self(self.first_level().0.index(number * size_of::<Level>() as u32))
    }

    fn first_level(self) -> Self {
        Self(self.0.offset(std::mem::offset_of!(Texture, levels) as i64))
    }

    /// The size of a mipmap level along an axis.
    fn size(self, axis: usize) -> Expr<'a> {
        field!(self, Level.size: Type::I32.times(3)).element(axis)
    }
}

/// The operand `[image, coordinates]`.
struct Target<'a> {
    record: Record<'a>,
    shape: Shape,
    is_cube: bool,
    /// The layer, if the texture is layered.
    layer: Option<Expr<'a>>,
    coordinates: Vec<Expr<'a>>,
}

impl<'a> Target<'a> {
    fn read(site: &Site<'a>, index: usize) -> Option<Self> {
        let geometry = site.choose(&[
            (Modifier::Geometry1d, (Shape::Plane, 1, false)),
            (Modifier::Geometry2d, (Shape::Plane, 2, false)),
            (Modifier::Geometry3d, (Shape::Volume, 3, false)),
            (Modifier::A1d, (Shape::Planes, 1, true)),
            (Modifier::A2d, (Shape::Planes, 2, true)),
            (Modifier::Cube, (Shape::Planes, 3, false)),
            (Modifier::Acube, (Shape::Planes, 3, true)),
        ]);
        let Some((shape, count, is_layered)) = geometry else {
            site.unsupported();
            return None;
        };
        let OperandKind::List(parts) = &site.operand(index).kind else { return None };
        let [image, coordinates] = &parts[..] else {
            site.refuse("a texture with a separate sampler");
            return None;
        };
        let mut values = match &coordinates.kind {
            OperandKind::Vector(elements) => elements.iter(),
            _ => std::slice::from_ref(coordinates).iter(),
        }
        .map(|operand| site.value(operand));
        Some(Self {
            record: Record::at(site.value(image)),
            shape,
            is_cube: shape == Shape::Planes && count == 3,
            layer: values.by_ref().take(is_layered.into()).next(),
            coordinates: values.take(count).collect(),
        })
    }
}

/// The coordinates that an image instruction takes. A one-dimensional image is a plane with one
/// row, which is at the coordinate `row`.
fn address<'a>(along: &[Expr<'a>], row: Expr<'a>, plane: Option<Expr<'a>>) -> Expr<'a> {
    let row = (along.len() == 1).then_some(row);
    along[0].builder.vector(&along.iter().copied().chain(row).chain(plane).collect::<Vec<_>>())
}

fn load_texel<'a>(shape: Shape, image: Expr<'a>, at: Expr<'a>) -> Expr<'a> {
    image.builder.emit(Op::Image(ImageOp::Load, shape), &[image, at], TEXEL)
}

fn to_float(integer: Expr) -> Expr {
    integer.cast(Cast::ToFloat(Sign::Signed), Type::F32)
}

fn round(value: Expr, rounding: Rounding) -> Expr {
    value.float_unary(FloatOp::Round, FloatMode { rounding, ..MODE })
}

fn to_integer(value: Expr, rounding: Rounding) -> Expr {
    round(value, rounding).cast(Cast::ToInteger(Sign::Signed), Type::I32)
}

fn times<'a>(value: Expr<'a>, factor: impl Operand<'a>) -> Expr<'a> {
    value.float_binary(FloatOp::Mul, MODE, factor)
}

fn plus<'a>(value: Expr<'a>, addend: impl Operand<'a>) -> Expr<'a> {
    value.float_binary(FloatOp::Add, MODE, addend)
}
