//! What a thread knows of its rays. It lies in variables that all its functions share.
//!
//! Each field has a fixed place, and only the stack is indexed at run time. So the compiler can keep any other
//! variable in registers, if it inlines the functions that use it.

use std::array;

use kernels::*;

use super::{Runtime, require};
use crate::{
    layout::{Handle, MAX_WAITING},
    vector::Vec3,
};

enum Variable {
    Current,
    Outgoing,
    Control,
    Payload,
    Record,
    Exception,
    Stack,
}

/// Hands out the words of a variable in turn.
struct Fields(Pointer);

impl Fields {
    fn new(variable: Variable, words: u32) -> Self {
        Self(per_thread(variable as u32, Type::I32, words.max(1)))
    }

    fn next(&mut self, ty: Type) -> Pointer {
        let field = self.0.cast(ty);
        self.0 = (field + 1).cast(Type::I32);
        field
    }

    fn some<const N: usize>(&mut self, ty: Type) -> [Pointer; N] {
        array::from_fn(|_| self.next(ty))
    }

    fn list(&mut self, ty: Type, count: u32) -> List {
        List { ty, fields: (0..count).map(|_| self.next(ty)).collect() }
    }
}

/// A short array. An index is compared with each place in turn, so that the elements can stay in registers.
pub struct List {
    ty: Type,
    pub fields: Vec<Pointer>,
}

impl List {
    /// Zero if the index is too large.
    pub fn get(&self, index: Value) -> Value {
        (0..)
            .zip(&self.fields)
            .fold(self.ty.zero(), |rest, (at, it)| index.eq(at).select(it.load(), rest))
    }

    pub fn set(&self, index: Value, value: Value) {
        (0..)
            .zip(&self.fields)
            .for_each(|(at, it)| it.store(index.eq(at).select(value, it.load())));
    }

    /// Sets its first elements, and makes the rest zero.
    pub fn fill(&self, values: &[Value]) {
        for (index, field) in self.fields.iter().enumerate() {
            field.store(values.get(index).map_or(self.ty.zero(), |it| it.reinterpret(self.ty)));
        }
    }

    pub fn require_index(&self, index: Value, claim: &str) {
        require(index.is_within(self.fields.len()), claim);
    }
}

#[derive(Clone, Copy)]
pub enum Status {
    Nop,
    Miss,
    Hit,
}

/// A ray and what it has hit. OptiX calls the one that a trace leaves the outgoing hit object. The current one is
/// that for which the running program was started.
pub struct HitObject {
    pub origin: [Pointer; 3],
    pub direction: [Pointer; 3],
    pub tmin: Pointer,
    pub time: Pointer,
    pub flags: Pointer,
    pub mask: Pointer,

    pub tmax: Pointer,
    pub status: Pointer,
    /// The index of its record among the hit groups, or among those for a miss.
    pub record: Pointer,
    pub kind: Pointer,
    /// The address of the primitive's leaf, or zero.
    pub leaf: Pointer,
    pub geometry: Pointer,
    /// The handles of the instances and transforms above the primitive, from the top, and their number.
    pub path: List,
    pub depth: Pointer,
    pub attributes: List,
    has_time: bool,
}

impl HitObject {
    fn new(runtime: &Runtime, variable: Variable) -> Self {
        let (levels, attribute_words) = (runtime.options.levels, runtime.options.attribute_words);
        // Two addresses, nine floats and six integers take 19 words.
        let mut fields = Fields::new(variable, 19 + 2 * levels + attribute_words);
        let ([leaf, geometry], path) = (fields.some(Type::I64), fields.list(Type::I64, levels));
        let [origin, direction, [tmin, tmax, time]] = array::from_fn(|_| fields.some(Type::F32));
        let [flags, mask, status, record, kind, depth] = fields.some(Type::I32);
        let attributes = fields.list(Type::I32, attribute_words);
        Self {
            origin,
            direction,
            tmin,
            time,
            flags,
            mask,
            tmax,
            status,
            record,
            kind,
            leaf,
            geometry,
            path,
            depth,
            attributes,
            has_time: runtime.options.has_time,
        }
    }

    /// The fields that a trace does not change.
    pub fn ray(&self) -> Vec<Pointer> {
        [&self.origin[..], &self.direction, &[self.tmin, self.time, self.flags, self.mask]].concat()
    }

    pub fn hit(&self) -> Vec<Pointer> {
        let scalars =
            [self.tmax, self.status, self.record, self.kind, self.leaf, self.geometry, self.depth];
        [&scalars[..], &self.path.fields, &self.attributes.fields].concat()
    }

    pub fn all(&self) -> Vec<Pointer> {
        [self.ray(), self.hit()].concat()
    }

    pub fn clear(&self) {
        self.all().into_iter().for_each(|field| field.store(0));
    }

    pub fn is(&self, status: Status) -> Condition {
        self.status.load().eq(status as u32)
    }

    /// From an origin, a direction, `tmin`, `tmax` and a time, in the order of OptiX's functions.
    pub fn set_ray(&self, values: &[Value]) {
        let fields =
            [&self.origin[..], &self.direction, &[self.tmin, self.tmax, self.time]].concat();
        fields.into_iter().zip(values).for_each(|(field, &value)| field.store(value));
    }

    pub fn time(&self) -> Value {
        if self.has_time { self.time.load() } else { Type::F32.zero() }
    }

    pub fn world_ray(&self) -> [Vec3; 2] {
        [self.origin, self.direction].map(|it| Vec3(it.map(Pointer::load)))
    }

    /// Runs `visit` for each handle in its path, from the top.
    pub fn for_each_level(&self, visit: impl Fn(Handle)) {
        let depth = self.depth.load();
        (0..)
            .zip(&self.path.fields)
            .for_each(|(level, it)| when(depth.gt(level), || visit(Handle(it.load()))));
    }
}

/// What an any-hit program has decided.
#[derive(Clone, Copy)]
pub enum Verdict {
    Accept,
    Ignore,
    Terminate,
}

pub struct Control {
    pub verdict: Pointer,
    /// How many closest-hit and miss programs are running.
    pub trace_depth: Pointer,
    pub is_traversing: Pointer,
    /// Whether the current primitive's hits go to its any-hit program.
    pub calls_any_hit: Pointer,
    /// The origin and the direction in the space of the current primitive.
    pub object_ray: [[Pointer; 3]; 2],
}

impl Control {
    pub fn clear(&self) {
        [self.verdict, self.trace_depth, self.is_traversing].into_iter().for_each(|it| it.store(0));
    }
}

impl Runtime<'_> {
    pub(super) fn current(&self) -> HitObject {
        HitObject::new(self, Variable::Current)
    }

    pub(super) fn outgoing(&self) -> HitObject {
        HitObject::new(self, Variable::Outgoing)
    }

    pub(super) fn control(&self) -> Control {
        let mut fields = Fields::new(Variable::Control, 10);
        let [verdict, trace_depth, is_traversing, calls_any_hit] = fields.some(Type::I32);
        let object_ray = array::from_fn(|_| fields.some(Type::F32));
        Control { verdict, trace_depth, is_traversing, calls_any_hit, object_ray }
    }

    pub(super) fn payload(&self) -> List {
        let words = self.options.payload_words;
        Fields::new(Variable::Payload, words).list(Type::I32, words)
    }

    /// The children that a traversal has yet to visit. No traversal starts within another, so one stack serves
    /// recursion of any depth. Each level has a marker beside its children, and a push may write one word ahead.
    pub(super) fn stack(&self) -> Pointer {
        Fields::new(Variable::Stack, (self.options.levels + 1) * (MAX_WAITING + 1) + 1)
            .next(Type::I32)
    }
}

/// The address of the running program's record.
pub fn record() -> Pointer {
    Fields::new(Variable::Record, 2).next(Type::I64)
}

/// The code of an exception, and its details.
pub fn exception() -> List {
    Fields::new(Variable::Exception, 9).list(Type::I32, 9)
}

pub fn copy(to: Vec<Pointer>, from: Vec<Pointer>) {
    to.into_iter().zip(from).for_each(|(to, from)| to.store(from.load()));
}

/// Runs `body`, and then gives these fields their values back.
pub fn preserving<T>(fields: &[Pointer], body: impl FnOnce() -> T) -> T {
    let saved = Vec::from_iter(fields.iter().map(|field| field.load()));
    let result = body();
    fields.iter().zip(saved).for_each(|(field, value)| field.store(value));
    result
}
