//! Instances and transforms: what a path through them does to a ray, and what a program can ask of them.

use kernels::*;
use optix_types::*;

use super::{is_set, require, state::HitObject};
use crate::{
    layout::{Handle, Traversable, header, instance, leaf, row},
    shape::Shape,
    vector::{Affine, Vec3, Vec3Var},
};

const ANY_HIT_FLAGS: u32 =
    OPTIX_INSTANCE_FLAG_DISABLE_ANYHIT.0 | OPTIX_INSTANCE_FLAG_ENFORCE_ANYHIT.0;

/// What lies at the end of a path.
pub struct PathEnd {
    pub handle: Handle,
    pub origin: Vec3,
    pub direction: Vec3,
    pub sbt_offset: Value,
    /// `OptixInstanceFlags`.
    pub flags: Value,
}

/// Follows an object's path from `top`. It always starts from the world's ray, so that a ray is the same when it
/// comes back to a level.
pub fn follow(object: &HitObject, top: Handle) -> PathEnd {
    let [origin, direction] = object.world_ray().map(Vec3Var::new);
    let [handle, sbt_offset, flags] = [top.0, Type::I32.zero(), Type::I32.zero()].map(var);
    object.for_each_level(|level| {
        let inverse = Affine::load(level.words() + instance::INVERSE);
        origin.set(inverse.point(origin.get()));
        direction.set(inverse.direction(direction.get()));
        handle.set(level.child().0);
        when(level.is(Traversable::Instance), || {
            sbt_offset.update(|it| it + level.words().at(instance::SBT_OFFSET));
            flags.update(|outer| combine(outer, level.words().at(instance::FLAGS)));
        });
    });
    PathEnd {
        handle: Handle(handle.get()),
        origin: origin.get(),
        direction: direction.get(),
        sbt_offset: sbt_offset.get(),
        flags: flags.get(),
    }
}

/// Two flips cancel, and the innermost instance that says anything of any-hit programs decides.
fn combine(outer: Value, inner: Value) -> Value {
    let outer = is_set(inner, ANY_HIT_FLAGS).select(outer & !ANY_HIT_FLAGS, outer);
    (outer | inner) ^ (outer & inner & OPTIX_INSTANCE_FLAG_FLIP_TRIANGLE_FACING.0)
}

/// A word of the innermost instance above a hit, or zero if there is none.
pub fn of_last_instance(object: &HitObject, word: u32) -> Value {
    let result = var(Type::I32.zero());
    object.for_each_level(|level| {
        when(level.is(Traversable::Instance), || result.set(level.words().at(word)));
    });
    result.get()
}

pub fn transform_type(handle: Handle) -> Value {
    let of_static = Type::I32.value(OPTIX_TRANSFORM_TYPE_STATIC_TRANSFORM.0);
    let other =
        handle.is(Traversable::StaticTransform).select(of_static, OPTIX_TRANSFORM_TYPE_NONE.0);
    handle.is(Traversable::Instance).select(Type::I32.value(OPTIX_TRANSFORM_TYPE_INSTANCE.0), other)
}

/// The address of a word of a traversable of this kind. It is null for any other.
pub fn address_in(handle: Handle, kind: Traversable, word: u32) -> Value {
    handle.is(kind).select((handle.words() + word).address(), 0)
}

pub fn instance_of(instances: Handle, index: Value) -> Handle {
    require(instances.is(Traversable::Instances), "the handle is that of a structure of instances");
    require(
        index.is_within(instances.words().at(header::LEAVES)),
        "the structure has that instance",
    );
    let words = instances.leaves() + index.to(Type::I64) * instance::WORDS;
    Handle(words.address() | Traversable::Instance as u32)
}

/// The leaf of a primitive, from the numbers by which a program knows it.
pub fn leaf_of(geometry: Handle, primitive: Value, row: Value) -> Pointer {
    const CLAIM: &str = "the handle is that of geometry which has that primitive";
    let words = geometry.words();
    require(geometry.is(Traversable::Geometry), CLAIM);
    require(row.is_within(words.at(header::ROWS)), CLAIM);
    let index = primitive + (words + words.at(header::TABLE) + row * row::WORDS).at(row::LEAF_BIAS);
    require(index.is_within(words.at(header::LEAVES)), CLAIM);
    geometry.leaves() + index.to(Type::I64) * words.at(header::LEAF_WORDS)
}

/// The vertices or control points in a leaf, which must have that shape.
pub fn floats_of(leaf: Pointer, shape: Shape) -> Vec<Value> {
    require(!leaf.is_null(), "the object is a hit");
    let own = (leaf.at(leaf::FLAGS) >> leaf::SHAPE_SHIFT) & 0xff;
    require(own.eq(shape as u32), "the primitive is of the type whose data is asked for");
    (leaf + leaf::FLOATS).cast(Type::F32).load_vector(shape.floats()).elements().collect()
}
