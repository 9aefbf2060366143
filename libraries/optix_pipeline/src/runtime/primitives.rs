//! Intersects a ray with a triangle or a sphere.

use std::array;

use kernels::*;
use optix_types::*;

use crate::vector::Vec3;

/// The lowest hit kind of a built-in primitive. Above it, a kind has the low bits of the primitive's type, and then
/// one bit for a back face.
pub const BUILT_IN: u32 = 0x80;

/// A ray in the space of a primitive.
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
    pub tmin: Value,
    pub tmax: Value,
}

/// The nearest hit that a test has found. The distance is a NaN while there is none.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub distance: Var,
    pub is_back_face: Var,
    pub attributes: [Var; 2],
}

impl Candidate {
    pub fn none() -> Self {
        Self {
            distance: var(Type::F32.value(f64::NAN)),
            is_back_face: var(Type::I32.zero()),
            attributes: array::from_fn(|_| var(Type::F32.zero())),
        }
    }
}

impl Ray {
    pub fn covers(&self, distance: Value) -> Condition {
        distance.ge(self.tmin) & distance.le(self.tmax) & distance.lt(f64::INFINITY)
    }
}

/// The hit kind for the low byte of a primitive type. OptiX fixes the two kinds of triangles, above all others.
pub fn hit_kind(type_byte: Value, is_back_face: Value) -> Value {
    let is_other = type_byte.ne(OPTIX_PRIMITIVE_TYPE_TRIANGLE.0 & 0xff);
    is_other.select(type_byte * 2 + BUILT_IN, OPTIX_HIT_KIND_TRIANGLE_FRONT_FACE.0) + is_back_face
}

pub fn primitive_type(kind: Value) -> Value {
    let built_in = ((kind - BUILT_IN) >> 1).max(0) + OPTIX_PRIMITIVE_TYPE_CUSTOM.0;
    kind.lt(OPTIX_HIT_KIND_TRIANGLE_FRONT_FACE.0).select(built_in, OPTIX_PRIMITIVE_TYPE_TRIANGLE.0)
}

/// The rows of a matrix that takes the direction to the z axis, and keeps the winding of a triangle as it is seen
/// along the ray.
pub fn shear(direction: Vec3) -> [Vec3; 3] {
    let [x, y, z] = direction.map(Value::abs).0;
    let (is_x, is_y) = (x.ge(y) & x.ge(z), y.gt(x) & y.ge(z));
    let longest = [is_x, is_y, !(is_x | is_y)];
    let unit = |turns: usize| {
        Vec3(array::from_fn(|axis| longest[(axis + 3 - turns) % 3].select(Type::F32.value(1), 0)))
    };
    let along = unit(0).dot(direction);
    let forward = unit(0) * (Type::F32.value(1) / along);
    let [first, second] = [unit(1), unit(2)].map(|across| across - forward * across.dot(direction));
    [first * Type::F32.value(1).copysign(along), second, forward]
}

/// The test of Woop, Benthin and Wald (2013). Each vertex is sheared on its own, and the side of an edge on which
/// the ray lies is then found exactly. So two triangles that share the edge agree, and no ray slips between them.
pub fn triangle(ray: &Ray, shear: [Vec3; 3], floats: &[Value], hit: Candidate) {
    let [a, b, c] = [0, 3, 6].map(|vertex| {
        let relative = Vec3::of(&floats[vertex..]) - ray.origin;
        shear.map(|row| row.dot(relative))
    });
    let edges = [(c, b), (a, c), (b, a)];
    let areas = edges.map(|(from, to)| var(from[0] * to[1] - from[1] * to[0]));
    // Rounding cannot change the sign of a difference of products, but it can make that zero.
    when(Vec3(areas.map(Var::get)).map(Value::abs).smallest().eq(0), || {
        let error = |a: Value, b: Value| a.mul_add(b, -(a * b));
        for (area, (from, to)) in areas.into_iter().zip(edges) {
            area.update(|it| it.eq(0).select(error(from[0], to[1]) - error(from[1], to[0]), it));
        }
    });
    let weights = Vec3(areas.map(Var::get));
    when(weights.smallest().ge(0) | weights.largest().le(0), || {
        let total = weights.0[0] + weights.0[1] + weights.0[2];
        let [u, v] = [weights.0[1] / total, weights.0[2] / total];
        hit.distance.set(v.mul_add(c[2] - a[2], u.mul_add(b[2] - a[2], a[2])));
        hit.is_back_face.set(total.lt(0).select(Type::I32.value(1), 0));
        hit.attributes[0].set(u);
        hit.attributes[1].set(v);
    });
}

/// If the ray meets the sphere again before `end`, which is its `tmax` before any hit, the first attribute is that
/// second distance.
pub fn sphere(ray: &Ray, end: Value, floats: &[Value], hit: Candidate) {
    let (offset, radius) = (ray.origin - Vec3::of(floats), floats[3]);
    let speed_squared = ray.direction.dot(ray.direction);
    // Going by the nearest point loses no digits when the sphere is small and far.
    let middle = -offset.dot(ray.direction) / speed_squared;
    let nearest = offset.along(ray.direction, middle);
    let half = (radius.mul_add(radius, -nearest.dot(nearest)) / speed_squared).sqrt();
    let (entry, exit) = (middle - half, middle + half);
    let enters = ray.covers(entry);
    hit.distance.set(enters.select(entry, exit));
    hit.is_back_face.set(enters.select(Type::I32.zero(), 1));
    hit.attributes[0].set((enters & exit.le(end)).select(exit, 0));
}
