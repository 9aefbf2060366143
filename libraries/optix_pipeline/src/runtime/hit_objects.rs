//! What a program can ask of a hit object, and the ways in which it makes an outgoing one without a trace.

use kernels::*;

use super::{
    Runtime, require,
    state::{HitObject, Status},
    transforms,
};
use crate::{
    launch::{Header, Records},
    layout::{Handle, Traversable},
};

/// The words of `OptixTraverseData`.
pub const DATA_WORDS: usize = 20;

impl HitObject {
    pub fn leaf(&self) -> Pointer {
        Pointer::global(self.leaf.load(), Type::I32)
    }

    /// A word of the primitive's leaf, or zero unless the object is a hit.
    pub fn of_leaf(&self, word: u32) -> Value {
        (!self.leaf().is_null()).then_or(|| self.leaf().at(word), Type::I32.zero())
    }

    pub fn data_pointer(&self) -> Value {
        let index = self.record.load();
        let record = self
            .is(Status::Hit)
            .select(Records::HitGroup.address(index), Records::Miss.address(index));
        self.is(Status::Nop).select(Type::I64.zero(), record + size_of::<Header>())
    }

    /// The fields that `OptixTraverseData` holds. A program keeps the path and the ray itself.
    fn data_fields(&self) -> Vec<Pointer> {
        let scalars = [self.leaf, self.geometry, self.tmax, self.status, self.record, self.kind];
        [&scalars[..], &self.attributes.fields].concat()
    }

    pub fn traverse_data(&self) -> Vec<Value> {
        let words =
            self.data_fields().into_iter().map(Pointer::load).flat_map(|it| match it.ty() {
                Type::I64 => vec![it.to(Type::I32), (it >> 32).to(Type::I32)],
                _ => vec![it.reinterpret(Type::I32)],
            });
        words.chain(std::iter::repeat(Type::I32.zero())).take(DATA_WORDS).collect()
    }

    /// Copies the path from an array of handles, which may be in any state space.
    fn set_path(&self, handles: Value, count: Value) {
        require(
            count.is_within(self.path.fields.len() + 1),
            "a hit object has no more transforms than the pipeline allows",
        );
        self.depth.store(count);
        for (level, field) in self.path.fields.iter().enumerate() {
            when(count.gt(level), || field.store(Pointer::generic(handles, Type::I64).at(level)));
        }
    }
}

/// The arguments are the index of the record, the ray, and since OptiX 9 its flags.
pub fn make_miss(runtime: &Runtime, arguments: &[Value]) {
    let object = runtime.outgoing();
    object.clear();
    object.status.store(Status::Miss as u32);
    object.record.store(arguments[0]);
    object.set_ray(&arguments[1..]);
    arguments.get(10).inspect(|&&flags| object.flags.store(flags));
}

/// OptiX 9's `optixMakeHitObject`. Ten arguments give the scene and the ray, and the others are an
/// `OptixTraverseData` and the path.
pub fn make_from_data(runtime: &Runtime, arguments: &[Value]) {
    let (&[_handle, ref ray @ .., time, flags], &[ref data @ .., handles, count]) =
        arguments.split_at(10)
    else {
        unreachable!("the signature has those")
    };
    let (object, mut words) = (runtime.outgoing(), data.iter().copied());
    object.clear();
    object.set_ray(ray);
    object.time.store(time);
    object.flags.store(flags);
    let mut next = || words.next().expect("the fields fit");
    for field in object.data_fields() {
        field.store(match field.element() {
            Type::I64 => next().unsigned_to(Type::I64) | next().to(Type::I64) << 32,
            ty => next().reinterpret(ty),
        });
    }
    when(object.is(Status::Hit), || object.set_path(handles, count));
}

/// OptiX 8's `optixMakeHitObject`. Ten arguments give the scene and the ray, and the last 15 the hit. Between them
/// are the offset and the stride of the record, or else the record's own index.
pub fn make_hit(runtime: &Runtime, arguments: &[Value]) {
    let (head, &[instance, handles, count, row, primitive, kind, _, ref attributes @ ..]) =
        arguments.split_at(arguments.len() - 15)
    else {
        unreachable!("the signature has those")
    };
    let (object, top) = (runtime.outgoing(), Handle(head[0]));
    object.clear();
    object.set_ray(&head[1..10]);
    object.set_path(handles, count);
    when(count.eq(0) & top.is(Traversable::Instances), || {
        object.path.require_index(count, "the pipeline allows instances");
        object.path.set(count, transforms::instance_of(top, instance).0);
        object.depth.store(1);
    });
    let below = transforms::follow(&object, top);
    object.status.store(Status::Hit as u32);
    object.geometry.store(below.handle.0);
    object.leaf.store(transforms::leaf_of(below.handle, primitive, row).address());
    object.kind.store(kind);
    object.attributes.fill(attributes);
    object.record.store(match head[10..] {
        [offset, stride] => row * stride + offset + below.sbt_offset,
        _ => head[10],
    });
}
