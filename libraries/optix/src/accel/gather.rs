//! The kernels that turn a program's buffers into leaves, and find the box of each.
//!
//! A primitive or an instance is inactive if any of its numbers is not finite, or if it is inside out or singular.
//! Its box is then NaNs.

use std::{array, mem::offset_of};

use kernels::*;
use optix_pipeline::{
    layout::{self, Handle, Traversable, header, instance, leaf, row},
    require,
    shape::Shape,
    vector::{Affine, Vec3, Vec3Var, are_finite},
};
use optix_types::OptixInstance;

use super::input::{Coordinate, Indices, Part, Strided};
use crate::{Result, context::MAX_GRAPH_DEPTH};

/// A box grows by this part of its size and of its coordinates. That is several times what rounding can move a
/// hit, both in a primitive's test and in a transform.
const PADDING: f64 = 1.0 / (1 << 20) as f64;

/// Where the leaves and the boxes of one input go.
#[derive(Clone, Copy)]
pub struct Targets {
    pub leaves: u64,
    pub boxes: u64,
}

#[derive(Clone, Copy, Hash)]
struct Items {
    start: Pointer,
    stride: Value,
    /// The size of one number, if the items are indices.
    bytes: u32,
}

impl Items {
    fn pass(pass: &mut Arguments, items: Strided, bytes: u32) -> Self {
        Self {
            start: pass.pointer(items.address, Type::I8),
            stride: pass.long(items.stride.into()),
            bytes,
        }
    }

    fn at(self, index: Value, ty: Type) -> Pointer {
        (self.start + self.stride * index).cast(ty)
    }

    /// The number at a place within an item.
    fn unsigned(self, index: Value, place: u32) -> Value {
        unsigned(self.at(index, Type::I8) + place * self.bytes, self.bytes)
    }
}

fn unsigned(bytes: Pointer, count: u32) -> Value {
    match count {
        4 => bytes.cast(Type::I32).load(),
        _ => (0..count).fold(Type::I32.zero(), |sum, at| {
            sum | (bytes.at(at).to(Type::I32) & 0xff) << (8 * at)
        }),
    }
}

#[derive(Clone, Copy)]
struct Bounds([Vec3; 2]);

impl Bounds {
    fn load(from: Pointer) -> Self {
        Self([0, 3].map(|corner| Vec3::load(from.cast(Type::F32) + corner)))
    }

    /// The box around some spheres. A point is a sphere with a radius of zero.
    fn around(spheres: impl IntoIterator<Item = (Vec3, Value)>) -> Self {
        let each = spheres
            .into_iter()
            .map(|(centre, radius)| [centre - Vec3::splat(radius), centre + Vec3::splat(radius)]);
        Self(
            each.reduce(|a, b| [a[0].zip(b[0], Value::min), a[1].zip(b[1], Value::max)])
                .expect("there is one"),
        )
    }

    fn is_valid(self) -> Condition {
        let [low, high] = self.0;
        are_finite(&[low.0, high.0].concat()) & (high - low).smallest().ge(0)
    }

    /// The box around this one's image. A side that overflows is put at the largest float, so that one huge
    /// primitive does not make the whole instance inactive.
    fn transformed(self, matrix: Affine) -> Self {
        let [low, high] = self.0.map(|it| it * Type::F32.value(0.5));
        let absolute = Affine { rows: matrix.rows.map(|row| row.map(Value::abs)), ..matrix };
        // The terms of a coordinate may cancel, so the padding goes by their sizes.
        let error = (low + high).map(|it| it.abs() * PADDING);
        let (centre, half) = (matrix.point(low + high), absolute.direction(high - low + error));
        let is_valid = self.is_valid() & are_finite(&matrix.floats());
        Self([-1.0, 1.0].map(|sign| {
            centre.zip(half, |centre, half| {
                let corner = half.mul_add(sign, centre);
                let corner = are_finite(&[corner]).select(corner, sign * f64::from(f32::MAX));
                is_valid.select(corner, f64::NAN)
            })
        }))
    }

    fn store(self, to: Pointer, is_active: Condition) {
        let [low, high] = self.0;
        let size = (high * Type::F32.value(PADDING) - low * Type::F32.value(PADDING)).largest();
        let padding = low.zip(high, |low, high| low.abs().max(high.abs()).mul_add(PADDING, size));
        let corners = [(low - padding).0, (high + padding).0];
        let most = f64::from(f32::MAX);
        to.store_vector(&Vector::of(
            corners
                .as_flattened()
                .iter()
                .map(|it| is_active.select(it.min(most).max(-most), f64::NAN)),
        ));
    }
}

#[derive(Clone, Hash)]
struct Primitives {
    shape: Shape,
    format: (Coordinate, bool),
    points: Items,
    point_count: Value,
    radii: Items,
    indices: Items,
    transform: Pointer,

    row_indices: Items,
    table: Pointer,
    /// The input's first row in the table, and its number of rows.
    rows: [Value; 2],
    first_primitive: Value,
    flags: Value,
    leaves: Pointer,
    boxes: Pointer,
}

/// `table` is the address of the structure's table, which must be written already.
pub fn primitives(
    queue: &Queue,
    shape: Shape,
    part: &Part,
    table: u64,
    first_row: u32,
    targets: Targets,
) -> Result {
    let pass = |pass: &mut Arguments| {
        let mut indices = |it: Indices| Items::pass(pass, it.items, it.bytes);
        Primitives {
            shape,
            format: part.format,
            indices: indices(part.indices),
            row_indices: indices(part.row_indices),
            points: Items::pass(pass, part.points, 0),
            point_count: pass.int(part.point_count as i32),
            radii: Items::pass(pass, part.radii, 0),
            transform: pass.pointer(part.transform, Type::F32),
            table: pass.pointer(table, Type::I32),
            rows: [first_row, part.rows.len() as u32].map(|it| pass.int(it as i32)),
            first_primitive: pass.int(part.first_primitive as i32),
            flags: pass.int(part.flags as i32),
            leaves: pass.pointer(targets.leaves, Type::I32),
            boxes: pass.pointer(targets.boxes, Type::F32),
        }
    };
    Ok(queue.for_each("optix_primitives", part.count.into(), pass, |it: Primitives, index| {
        it.write(index)
    })?)
}

impl Primitives {
    fn write(&self, index: Value) {
        let (floats, bounds, is_sound) = match self.shape {
            Shape::Triangle => self.triangle(index),
            Shape::Custom => (
                Vec::new(),
                Bounds::load(self.points.at(index, Type::F32)),
                Condition::constant(true),
            ),
            _ => self.round(index),
        };
        let is_active = is_sound & are_finite(&floats) & bounds.is_valid();
        bounds.store(self.boxes + index * 6, is_active);

        let own_row = self.row_indices.unsigned(index, 0);
        require(
            own_row.is_within(self.rows[1]),
            "each index in sbtIndexOffsetBuffer is below numSbtRecords",
        );
        let row = self.rows[0] + own_row;
        let flags = (self.table + row * row::WORDS).at(row::GEOMETRY_FLAGS) | self.flags;
        let mut words = vec![Type::I32.zero(); layout::leaf_words(self.shape) as usize];
        words[leaf::PRIMITIVE as usize] = self.first_primitive + index.to(Type::I32);
        words[leaf::ROW as usize] = row;
        words[leaf::FLAGS as usize] = is_active.select(flags, flags | leaf::INACTIVE);
        words[leaf::FLOATS as usize..]
            .iter_mut()
            .zip(floats)
            .for_each(|(to, it)| *to = it.reinterpret(Type::I32));
        (self.leaves + index * words.len()).store_vector(&Vector::of(words));
    }

    fn checked(&self, point: Value) -> Value {
        require(
            point.is_within(self.point_count),
            "each index of a build input is below numVertices",
        );
        point.unsigned_to(Type::I64)
    }

    fn vertex(&self, index: Value) -> Vec3 {
        let (coordinate, is_flat) = self.format;
        Vec3(array::from_fn(|axis| match coordinate {
            _ if is_flat && axis == 2 => Type::F32.zero(),
            Coordinate::Float => self.points.at(index, Type::F32).at(axis),
            Coordinate::Half => self.points.at(index, Type::F16).at(axis).to(Type::F32),
            Coordinate::Normalised => {
                let signed = unsigned(self.points.at(index, Type::I8) + 2 * axis, 2) << 16 >> 16;
                (signed.to(Type::F32) / 32767).max(-1)
            }
        }))
    }

    fn triangle(&self, index: Value) -> (Vec<Value>, Bounds, Condition) {
        let vertices = [0, 1, 2].map(|corner| match self.indices.bytes {
            0 => self.vertex(index * 3 + corner),
            _ => self.vertex(self.checked(self.indices.unsigned(index, corner))),
        });
        let moved = vertices.map(Vec3Var::new);
        when(!self.transform.is_null(), || {
            let matrix = Affine::load(self.transform);
            moved.into_iter().for_each(|vertex| vertex.set(matrix.point(vertex.get())));
        });
        let vertices = moved.map(Vec3Var::get);
        let bounds = Bounds::around(vertices.map(|it| (it, Type::F32.zero())));
        (vertices.into_iter().flat_map(|it| it.0).collect(), bounds, Condition::constant(true))
    }

    /// A sphere, or a segment of a curve.
    fn round(&self, index: Value) -> (Vec<Value>, Bounds, Condition) {
        let points = Vec::from_iter((0..self.shape.floats() / 4).map(|point| {
            let index = match self.shape {
                Shape::Sphere => index,
                _ => self.checked(self.indices.unsigned(index, 0) + point),
            };
            let [x, y, z] = self.vertex(index).0;
            [x, y, z, self.radii.at(index, Type::F32).load()]
        }));
        let is_sound = points.iter().fold(Condition::constant(true), |all, it| all & it[3].ge(0));
        let hull =
            if self.shape.is_curve() { bezier_points(self.shape, &points) } else { points.clone() };
        (
            points.concat(),
            Bounds::around(hull.iter().map(|it| (Vec3::of(it), it[3].abs()))),
            is_sound,
        )
    }
}

/// A segment's control points in the Bézier basis. The segment lies in the hull of the spheres at those.
fn bezier_points(shape: Shape, points: &[[Value; 4]]) -> Vec<[Value; 4]> {
    let coordinates: [_; 4] = array::from_fn(|axis| {
        let [a, b, c, d] = shape.polynomial(&Vec::from_iter(points.iter().map(|it| it[axis])));
        [a, a + b / 3, a + (b * 2 + c) / 3, a + (b + c + d)]
    });
    (0..4).map(|point| coordinates.map(|it| it[point])).collect()
}

pub fn instances(
    queue: &Queue,
    items: Strided,
    count: u32,
    are_pointers: bool,
    targets: Targets,
) -> Result {
    let pass = |pass: &mut Arguments| {
        let targets =
            [pass.pointer(targets.leaves, Type::I32), pass.pointer(targets.boxes, Type::F32)];
        (Items::pass(pass, items, 0), pass.flag(are_pointers), targets)
    };
    type Passed = (Items, Condition, [Pointer; 2]);
    Ok(queue.for_each(
        "optix_instances",
        count.into(),
        pass,
        |(items, are_pointers, [leaves, boxes]): Passed, index| {
            let item = items.at(index, Type::I64);
            let source =
                Pointer::global(are_pointers.then_or(|| item.load(), item.address()), Type::I32);
            write_instance(
                source,
                index.to(Type::I32),
                leaves + index * instance::WORDS,
                boxes + index * 6,
            );
        },
    )?)
}

fn write_instance(source: Pointer, index: Value, to: Pointer, bounds_to: Pointer) {
    let field = |offset: usize| source + offset / 4;
    let child = Handle(field(offset_of!(OptixInstance, traversableHandle)).cast(Type::I64).load());
    let matrix = Affine::load(field(offset_of!(OptixInstance, transform)));
    let (inverse, bounds) = (matrix.inverse(), bounds_of(child).transformed(matrix));
    let is_active = bounds.is_valid() & are_finite(&inverse.floats());
    bounds.store(bounds_to, is_active);

    (to + instance::CHILD).cast(Type::I64).store(child.0);
    (to + instance::TRANSFORM).cast(Type::F32).store_vector(&Vector::of(matrix.floats()));
    (to + instance::INVERSE).cast(Type::F32).store_vector(&Vector::of(inverse.floats()));
    to.set(instance::ID, field(offset_of!(OptixInstance, instanceId)).load());
    to.set(instance::SBT_OFFSET, field(offset_of!(OptixInstance, sbtOffset)).load());
    to.set(
        instance::MASK,
        is_active.select(field(offset_of!(OptixInstance, visibilityMask)).load(), 0),
    );
    to.set(instance::FLAGS, field(offset_of!(OptixInstance, flags)).load());
    to.set(instance::INDEX, index);
}

/// The bounds of a structure under any number of static transforms. For a null handle they are NaNs.
fn bounds_of(top: Handle) -> Bounds {
    let below = |levels: Value| {
        let handle = var(top.0);
        rolled_loop(0, levels, 1, |_| handle.update(|it| Handle(it).child().0));
        Handle(handle.get())
    };
    let levels = var(Type::I32.zero());
    while_loop(
        || below(levels.get()).is(Traversable::StaticTransform) & levels.get().lt(MAX_GRAPH_DEPTH),
        || levels.update(|it| it + 1),
    );
    let corners = [Vec3::splat(Type::F32.value(f64::NAN)); 2].map(Vec3Var::new);
    let get = || Bounds(corners.map(Vec3Var::get));
    let set = |to: Bounds| corners.into_iter().zip(to.0).for_each(|(corner, it)| corner.set(it));
    let structure = below(levels.get());
    when(structure.0.ne(0), || {
        let is_known = structure.is(Traversable::Geometry) | structure.is(Traversable::Instances);
        require(is_known, "each instance has a handle that OptiX has given out");
        set(Bounds::load(structure.words() + header::BOUNDS));
    });
    rolled_loop(0, levels.get(), 1, |step| {
        set(get().transformed(Affine::load(
            below(levels.get() - 1 - step).words() + instance::TRANSFORM,
        )));
    });
    get()
}
