//! Maps a direction to a face of a cubemap and a point on it, by the table in CUDA's programming
//! guide.

use super::*;

pub struct Face<'a> {
    /// Whether the direction's largest part is z, and else whether it is y.
    is_z: Expr<'a>,
    is_y: Expr<'a>,
    is_negative: Expr<'a>,
    /// The direction along the face's two axes, and towards it.
    direction: [Expr<'a>; 3],
}

impl<'a> Face<'a> {
    pub fn new(direction: &[Expr<'a>]) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| direction[axis]);
        let reaches = |a: Expr<'a>, b: Expr<'a>| {
            a.abs().relates(Relations::GREATER.or(Relations::EQUAL), Subnormals::Either, b.abs())
        };
        let (is_z, is_y) = (reaches(z, x) & reaches(z, y), reaches(y, x));
        let major = is_z.select(z, is_y.select(y, x));
        let is_negative = major.relates(Relations::LESS, Subnormals::Either, 0.0);
        let face = Self { is_z, is_y, is_negative, direction: [x, y, z] };
        Self { direction: face.project(direction), ..face }
    }

    fn project(&self, vector: &[Expr<'a>]) -> [Expr<'a>; 3] {
        let [x, y, z] = [0, 1, 2].map(|axis| vector[axis]);
        let pick = |for_x, for_y, for_z| self.is_z.select(for_z, self.is_y.select(for_y, for_x));
        let flipped = |value: Expr<'a>| value.unless(self.is_negative, value.negate());
        [
            pick(flipped(z).negate(), x, flipped(x)),
            pick(y.negate(), flipped(z), y.negate()),
            flipped(pick(x, y, z)),
        ]
    }

    pub fn number(&self) -> Expr<'a> {
        (self.is_y.low(32) * 2).unless(self.is_z, 4) + self.is_negative.low(32)
    }

    /// Normalised coordinates.
    pub fn point(&self) -> Vec<Expr<'a>> {
        (0..2).map(|axis| self.slope(axis).fma(MODE, 0.5, 0.5)).collect()
    }

    /// How the point moves with a small change of the direction.
    pub fn gradient(&self, change: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let change = self.project(change);
        let across = |axis| self.slope(axis).negate().fma(MODE, change[2], change[axis]);
        let width = times(self.direction[2], 2.0);
        (0..2).map(|axis| across(axis).float_binary(FloatOp::Div, MODE, width)).collect()
    }

    fn slope(&self, axis: usize) -> Expr<'a> {
        self.direction[axis].float_binary(FloatOp::Div, MODE, self.direction[2])
    }
}
