//! Intersects a ray with a round curve: the surface that a sphere sweeps as it moves and grows along a polynomial.
//!
//! The ray enters the sphere at parameter `u` at some distance, if it meets that sphere. It enters the surface
//! where that distance has a local minimum. Those are the places where one continuous function of `u` rises through
//! zero, which are bracketed and then bisected. As in OptiX, a ray does not hit a curve from inside.

use std::array;

use kernels::*;

use super::{
    is_set,
    primitives::{Candidate, Ray},
    require,
};
use crate::{layout::leaf, shape::Shape, vector::Vec3};

/// A linear segment has one minimum at most. A curved one is taken to have at most one in each of these pieces.
const PIECES: u32 = 16;

/// Enough for all the digits of a parameter.
const BISECTIONS: u32 = 24;

/// The curve as the ray sees it. Each is a cubic: the way from the ray to the curve in three coordinates, the
/// distance along the ray, and the radius.
struct Curve([[Value; 4]; 5]);

/// The values of a [`Curve`]'s cubics at one parameter, or their derivatives.
struct Sphere {
    across: Vec3,
    along: Value,
    radius: Value,
}

impl Curve {
    fn at(&self, u: Value) -> [Sphere; 2] {
        let values = self.0.map(|[a, b, c, d]| d.mul_add(u, c).mul_add(u, b).mul_add(u, a));
        let slopes = self.0.map(|[_, b, c, d]| (d * 3).mul_add(u, c * 2).mul_add(u, b));
        [values, slopes].map(|it| Sphere { across: Vec3::of(&it), along: it[3], radius: it[4] })
    }

    /// Has the sign of the derivative of the distance at which the ray enters the sphere. Where the ray misses that,
    /// it has the sign of the derivative of the gap between them, so it is negative on the way to a hit there too.
    fn trend(&self, u: Value) -> Value {
        let [it, slope] = self.at(u);
        let (offset, half_chord) =
            (it.across.dot(it.across).sqrt(), it.chord_squared().max(0).sqrt());
        slope.along.mul_add(half_chord, it.across.dot(slope.across))
            - it.radius.max(offset) * slope.radius
    }

    /// The distance at which the ray enters the sphere at `u`, or a NaN if it misses it.
    fn entry(&self, u: Value) -> Value {
        let [it, _] = self.at(u);
        it.along - it.chord_squared().sqrt()
    }

    /// Where the ray enters through the disc that closes an end, or a NaN. The disc's rim is where the last sphere
    /// touches the surface.
    fn entry_through_end(&self, u: Value) -> Value {
        let [it, slope] = self.at(u);
        let depth = (it.across.dot(slope.across) - it.radius * slope.radius) / slope.along;
        let faces_ray = (slope.along * (u - 0.5)).lt(0);
        (faces_ray & (depth * depth).le(it.chord_squared())).select(it.along + depth, f64::NAN)
    }
}

impl Sphere {
    /// The square of half the length that the ray has within the sphere.
    fn chord_squared(&self) -> Value {
        self.radius.mul_add(self.radius, -self.across.dot(self.across))
    }
}

/// `shapes` are the curves that the pipeline allows. The first attribute is the curve's parameter.
pub fn intersect(ray: &Ray, words: Pointer, shapes: &[Shape], hit: Candidate) {
    let flags = words.at(leaf::FLAGS);
    let shape = (flags >> leaf::SHAPE_SHIFT) & 0xff;
    let inverse_speed = Type::F32.value(1) / ray.direction.dot(ray.direction).sqrt();
    let curve = load(ray, ray.direction * inverse_speed, words, shape, shapes);
    let offer = |u: Value, entry: Value| {
        let distance = entry * inverse_speed;
        when(ray.covers(distance) & !hit.distance.get().le(distance), || {
            hit.distance.set(distance);
            hit.attributes[0].set(u);
        });
    };

    let is_linear = shape.eq(Shape::Linear as u32);
    let pieces = is_linear.select(Type::I32.value(1), PIECES);
    let width = Type::F32.value(1) / pieces.to(Type::F32);
    let [start, end] = [0, 1].map(|it| Type::F32.value(it));
    let first_trend = curve.trend(start);
    let last_trend = var(first_trend);
    rolled_loop(0, pieces, 1, |piece| {
        let low = var(piece.to(Type::F32) * width);
        let (before, after) = (last_trend.get(), curve.trend(low.get() + width));
        last_trend.set(after);
        when(before.lt(0) & after.ge(0), || {
            let step = var(width);
            rolled_loop(0, BISECTIONS, 1, |_| {
                step.update(|it| it * 0.5);
                let middle = low.get() + step.get();
                low.update(|it| curve.trend(middle).lt(0).select(middle, it));
            });
            offer(low.get(), curve.entry(low.get()));
        });
    });

    when(is_linear & first_trend.ge(0), || offer(start, curve.entry(start)));
    when(is_linear & last_trend.get().lt(0), || offer(end, curve.entry(end)));
    when(is_set(flags, leaf::FLAT_ENDS), || {
        [start, end].into_iter().for_each(|u| offer(u, curve.entry_through_end(u)));
    });
}

fn load(ray: &Ray, forward: Vec3, words: Pointer, shape: Value, shapes: &[Shape]) -> Curve {
    let terms: [[Var; 4]; 4] = array::from_fn(|_| array::from_fn(|_| var(Type::F32.zero())));
    let mut is_known = Condition::constant(false);
    for &known in shapes {
        is_known = is_known | shape.eq(known as u32);
        when(shape.eq(known as u32), || {
            let floats = (words + leaf::FLOATS).cast(Type::F32).load_vector(known.floats());
            for (axis, terms) in terms.iter().enumerate() {
                let from_origin =
                    |it: Value| ray.origin.0.get(axis).map_or(it, |&origin| it - origin);
                let points =
                    Vec::from_iter(floats.elements().skip(axis).step_by(4).map(from_origin));
                terms.iter().zip(known.polynomial(&points)).for_each(|(to, it)| to.set(it));
            }
        });
    }
    require(is_known, super::traversal::SHAPE_IS_ALLOWED);
    let powers: [_; 4] = array::from_fn(|power| {
        let [x, y, z, radius] = terms.map(|it| it[power].get());
        let along = Vec3([x, y, z]).dot(forward);
        let [x, y, z] = Vec3([x, y, z]).along(forward, -along).0;
        [x, y, z, along, radius]
    });
    Curve(array::from_fn(|part| powers.map(|it| it[part])))
}
