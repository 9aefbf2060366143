//! A scene, and the hit of a ray in it by brute force, as OptiX's manual defines that.

use std::{array, rc::Rc};

use carmine_tests::optix::*;

use crate::probe::{Hit, Ray};

pub type Point = [f32; 3];
pub type Ball = [f32; 4];
pub type Matrix = [f32; 12];
type Vector = [f64; 3];

pub const IDENTITY: Matrix = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.];

/// The spheres by which a curve is approximated. Between two, the surface is off by less than 10⁻⁵.
const SAMPLES: usize = 2000;

#[derive(Clone)]
pub enum Primitives {
    Triangles(Vec<[Point; 3]>),
    /// The discs of `probe.cu`.
    Custom(Vec<Ball>),
    Spheres(Vec<Ball>),
    /// Control points, the first of each segment, and whether the ends are closed. A closed curve has one radius.
    Curves(OptixPrimitiveType, Vec<Ball>, Vec<u32>, bool),
}

#[derive(Clone)]
pub struct Part {
    pub primitives: Primitives,
    pub first_primitive: u32,
    /// The geometry flags for each record. Primitive `i` has record `i` modulo their number.
    pub flags: Vec<u32>,
}

#[derive(Clone)]
pub struct Instance {
    pub matrix: Matrix,
    pub id: u32,
    pub offset: u32,
    pub mask: u32,
    pub flags: u32,
    pub child: Rc<Node>,
}

#[derive(Clone)]
pub enum Node {
    Null,
    Geometry(Vec<Part>),
    Instances(Vec<Instance>),
    Transform(Matrix, Rc<Node>),
}

impl Part {
    pub fn opaque(primitives: Primitives) -> Self {
        Self { primitives, first_primitive: 0, flags: vec![OPTIX_GEOMETRY_FLAG_DISABLE_ANYHIT.0] }
    }
}

impl Instance {
    pub fn of(child: Node, matrix: Matrix, id: u32) -> Self {
        Self { matrix, id, offset: 0, mask: 255, flags: 0, child: child.into() }
    }
}

fn minus(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The `x` for which `columns` times `x` is `right`, by Cramer's rule.
fn solve([a, b, c]: [Vector; 3], right: Vector) -> Vector {
    [[right, b, c], [a, right, c], [a, b, right]]
        .map(|[p, q, r]| dot(p, cross(q, r)) / dot(a, cross(b, c)))
}

fn column(matrix: &Matrix, index: usize) -> Vector {
    array::from_fn(|row| matrix[4 * row + index].into())
}

pub fn inverse(matrix: &Matrix) -> Matrix {
    let rights = [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.], column(matrix, 3).map(|it| -it)];
    let columns = rights.map(|right| solve([0, 1, 2].map(|it| column(matrix, it)), right));
    array::from_fn(|at| columns[at % 4][at / 4] as f32)
}

/// A ray on its way down, with what it has learned of the instances above it.
#[derive(Clone, Copy)]
struct Walk<'a> {
    ray: &'a Ray,
    origin: Vector,
    direction: Vector,
    flags: u32,
    above: Hit,
}

/// A distance, whether it is a back face, and two attributes.
type Crossing = (f64, bool, [f64; 2]);

/// The nearest hit, with the origin moved by `shift`.
pub fn trace(scene: &Node, ray: &Ray, shift: Vector) -> Hit {
    let origin = minus(ray.origin.map(f64::from), shift);
    let mut nearest = Hit { distance: ray.tmax, ..Hit::default() };
    Walk { ray, origin, direction: ray.direction.map(f64::from), flags: 0, above: Hit::default() }
        .visit(scene, &mut nearest);
    nearest
}

impl Walk<'_> {
    fn through(mut self, matrix: &Matrix) -> Self {
        let columns = [0, 1, 2].map(|it| column(matrix, it));
        self.origin = solve(columns, minus(self.origin, column(matrix, 3)));
        self.direction = solve(columns, self.direction);
        self.above.depth += 1;
        self
    }

    fn visit(self, node: &Node, nearest: &mut Hit) {
        match node {
            Node::Null => {}
            Node::Transform(matrix, child) => self.through(matrix).visit(child, nearest),
            Node::Instances(instances) => {
                for (index, it) in
                    (0..).zip(instances).filter(|(_, it)| it.mask & self.ray.mask != 0)
                {
                    // The tests give flags only to instances of geometry.
                    let mut inner = Self { flags: it.flags, ..self.through(&it.matrix) };
                    (inner.above.instance_id, inner.above.instance_index) = (it.id, index);
                    inner.above.record += it.offset;
                    inner.visit(&it.child, nearest);
                }
            }
            Node::Geometry(parts) => {
                let mut first_row = 0;
                for part in parts {
                    self.visit_part(part, first_row, nearest);
                    first_row += part.flags.len() as u32;
                }
            }
        }
    }

    fn visit_part(self, part: &Part, first_row: u32, nearest: &mut Hit) {
        let (ty, crossings): (_, Vec<_>) = match &part.primitives {
            Primitives::Triangles(all) => {
                (OPTIX_PRIMITIVE_TYPE_TRIANGLE, all.iter().map(|it| self.triangle(it)).collect())
            }
            Primitives::Custom(all) => {
                (OPTIX_PRIMITIVE_TYPE_CUSTOM, all.iter().map(|it| self.disc(it)).collect())
            }
            Primitives::Spheres(all) => {
                (OPTIX_PRIMITIVE_TYPE_SPHERE, all.iter().map(|it| self.sphere(it)).collect())
            }
            Primitives::Curves(ty, points, starts, is_closed) => (
                *ty,
                starts
                    .iter()
                    .map(|&it| self.curve(*ty, &points[it as usize..], *is_closed))
                    .collect(),
            ),
        };
        for (index, crossing) in (0..).zip(crossings) {
            let Some((distance, is_back_face, attributes)) =
                crossing.filter(|it| self.covers(it.0))
            else {
                continue;
            };
            let (primitive, row) = (part.first_primitive + index, index % part.flags.len() as u32);
            let is_triangle = ty == OPTIX_PRIMITIVE_TYPE_TRIANGLE;
            let is_back_face = is_back_face
                ^ (is_triangle && self.flags & OPTIX_INSTANCE_FLAG_FLIP_TRIANGLE_FACING.0 != 0);
            if distance < nearest.distance.into()
                && self.accepts(
                    part.flags[row as usize],
                    primitive,
                    is_triangle.then_some(is_back_face),
                )
            {
                *nearest = Hit {
                    distance: distance as f32,
                    attributes: attributes.map(|it| it as f32),
                    ty: ty.0,
                    is_back_face: is_back_face.into(),
                    primitive,
                    row: first_row + row,
                    record: self.above.record
                        + (first_row + row) * self.ray.stride
                        + self.ray.offset,
                    ..self.above
                };
            }
        }
    }

    /// Only a triangle has a face that can be culled.
    fn accepts(self, geometry: u32, primitive: u32, is_back_face: Option<bool>) -> bool {
        let ray = |flag: OptixRayFlags| self.ray.flags & flag.0 != 0;
        let instance = |flag: OptixInstanceFlags| self.flags & flag.0 != 0;
        let has_any_hit = match () {
            _ if instance(OPTIX_INSTANCE_FLAG_ENFORCE_ANYHIT) => true,
            _ if instance(OPTIX_INSTANCE_FLAG_DISABLE_ANYHIT) => false,
            _ => geometry & OPTIX_GEOMETRY_FLAG_DISABLE_ANYHIT.0 == 0,
        };
        let culls_faces = !instance(OPTIX_INSTANCE_FLAG_DISABLE_TRIANGLE_FACE_CULLING)
            && geometry & OPTIX_GEOMETRY_FLAG_DISABLE_TRIANGLE_FACE_CULLING.0 == 0;
        let is_culled = match is_back_face {
            Some(true) if culls_faces && ray(OPTIX_RAY_FLAG_CULL_BACK_FACING_TRIANGLES) => true,
            Some(false) if culls_faces && ray(OPTIX_RAY_FLAG_CULL_FRONT_FACING_TRIANGLES) => true,
            _ if has_any_hit => ray(OPTIX_RAY_FLAG_CULL_ENFORCED_ANYHIT),
            _ => ray(OPTIX_RAY_FLAG_CULL_DISABLED_ANYHIT),
        };
        let runs_any_hit = ray(OPTIX_RAY_FLAG_ENFORCE_ANYHIT)
            || has_any_hit && !ray(OPTIX_RAY_FLAG_DISABLE_ANYHIT);
        !is_culled && (!runs_any_hit || !primitive.is_multiple_of(3))
    }

    fn covers(self, distance: f64) -> bool {
        (self.ray.tmin.into()..=self.ray.tmax.into()).contains(&distance)
    }

    fn at(self, distance: f64) -> Vector {
        array::from_fn(|axis| self.origin[axis] + distance * self.direction[axis])
    }

    /// The front is where the vertices go round counterclockwise.
    fn triangle(self, vertices: &[Point; 3]) -> Option<Crossing> {
        let [a, b, c] = vertices.map(|it| it.map(f64::from));
        let (first, second) = (minus(b, a), minus(c, a));
        let [u, v, back] = solve([first, second, self.direction], minus(self.origin, a));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0)
            .then(|| (-back, dot(cross(first, second), self.direction) > 0.0, [u, v]))
    }

    fn disc(self, ball: &Ball) -> Option<Crossing> {
        let [x, y, z, radius] = ball.map(f64::from);
        let distance = (z - self.origin[2]) / self.direction[2];
        let [x, y, _] = minus(self.at(distance), [x, y, z]);
        (x.hypot(y) <= radius).then_some((distance, false, [x, y]))
    }

    /// Both are NaNs if the ray's line misses it.
    fn chord(self, [x, y, z, radius]: [f64; 4]) -> [f64; 2] {
        let offset = minus(self.origin, [x, y, z]);
        let [a, b, c] = [
            dot(self.direction, self.direction),
            dot(offset, self.direction),
            dot(offset, offset) - radius * radius,
        ];
        [-1.0, 1.0].map(|sign| (-b + sign * (b * b - a * c).sqrt()) / a)
    }

    fn sphere(self, ball: &Ball) -> Option<Crossing> {
        let [entry, exit] = self.chord(ball.map(f64::from));
        let second = if self.covers(exit) { exit } else { 0.0 };
        (ball[3] >= 0.0).then_some(if self.covers(entry) {
            (entry, false, [second, 0.0])
        } else {
            (exit, true, [0.0; 2])
        })
    }

    /// The surface is made of the spheres that the ray enters sooner than their neighbours.
    fn curve(self, ty: OptixPrimitiveType, points: &[Ball], is_closed: bool) -> Option<Crossing> {
        let ball = |u: f64| -> [f64; 4] {
            array::from_fn(|axis| {
                blend(ty, u)
                    .iter()
                    .zip(points)
                    .map(|(weight, it)| weight * f64::from(it[axis]))
                    .sum()
            })
        };
        // No segment in the tests moves and grows by 0.4 within a sixteenth of its parameter.
        let coarse = (0..=8).map(|it| ball(f64::from(it) / 8.0));
        if coarse.map(|[x, y, z, r]| self.chord([x, y, z, r + 0.4])[0]).all(f64::is_nan) {
            return None;
        }
        // A sample lies just inside each end, to show a minimum that is nearer to that end than to the next sample.
        let parameter = |sample: usize| match sample {
            1 => 1e-6,
            _ if sample == SAMPLES + 1 => 1.0 - 1e-6,
            _ => (sample.clamp(1, SAMPLES + 1) - 1) as f64 / SAMPLES as f64,
        };
        let end =
            if ty == OPTIX_PRIMITIVE_TYPE_ROUND_LINEAR { f64::INFINITY } else { f64::NEG_INFINITY };
        let entries =
            (0..=SAMPLES + 2).map(|it| self.chord(ball(parameter(it)))[0].min(f64::INFINITY));
        let entries = Vec::from_iter([end].into_iter().chain(entries).chain([end]));
        let minima =
            entries.windows(3).enumerate().filter(|(_, it)| it[1] < it[0] && it[1] <= it[2]);
        let mut crossings = Vec::from_iter(minima.map(|(sample, it)| (it[1], parameter(sample))));
        for (u, inside) in [(0.0, 1e-7), (1.0, 1.0 - 1e-7)].into_iter().filter(|_| is_closed) {
            let ([centre @ .., radius], [next @ .., _]) = (ball(u), ball(inside));
            let inward = minus(next, centre);
            let distance = dot(minus(centre, self.origin), inward) / dot(self.direction, inward);
            let offset = minus(self.at(distance), centre);
            crossings.extend(
                (dot(self.direction, inward) > 0.0 && dot(offset, offset) <= radius * radius)
                    .then_some((distance, u)),
            );
        }
        let nearest =
            crossings.into_iter().filter(|it| self.covers(it.0)).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map(|(distance, u)| (distance, false, [u, 0.0]))
    }
}

/// The weight of each control point of a segment.
pub fn blend(ty: OptixPrimitiveType, u: f64) -> [f64; 4] {
    let v = 1.0 - u;
    match ty {
        OPTIX_PRIMITIVE_TYPE_ROUND_LINEAR => [v, u, 0.0, 0.0],
        OPTIX_PRIMITIVE_TYPE_ROUND_QUADRATIC_BSPLINE => {
            [v * v / 2.0, 0.5 + u * v, u * u / 2.0, 0.0]
        }
        OPTIX_PRIMITIVE_TYPE_ROUND_CUBIC_BSPLINE => {
            [v * v * v, 4.0 - 3.0 * u * u * (2.0 - u), 4.0 - 3.0 * v * v * (2.0 - v), u * u * u]
                .map(|it| it / 6.0)
        }
        OPTIX_PRIMITIVE_TYPE_ROUND_CATMULLROM => {
            [-u * v * v, 2.0 - u * u * (5.0 - 3.0 * u), 2.0 - v * v * (5.0 - 3.0 * v), -v * u * u]
                .map(|it| it / 2.0)
        }
        _ => [v * v * v, 3.0 * u * v * v, 3.0 * u * u * v, u * u * u],
    }
}
