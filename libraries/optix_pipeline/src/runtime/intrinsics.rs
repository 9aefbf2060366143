//! The functions that NVIDIA's headers call from inline assembly. Names here are without their `_optix_`.
//!
//! A signature has a letter for each value, as that assembly has: `r` for 32 bits, `l` for 64, and `f` for a float.

use kernels::*;
use optix_types::*;
use strum::VariantArray;

use super::{
    Runtime, hit_objects, launch_index, launch_size, primitives, shading,
    state::{self, HitObject, Status, Verdict},
    transforms, traversal,
};
use crate::{
    Stage::{self, *},
    launch::Header,
    layout::{Handle, Traversable, instance, leaf},
    module::PREFIX,
    shape::Shape,
};

const ANY: &[Stage] = Stage::VARIANTS;
/// The programs that have an outgoing hit object.
const TRACING: &[Stage] = &[RayGeneration, ClosestHit, Miss, DirectCallable, ContinuationCallable];
const WITH_RAY: &[Stage] = &[Intersection, AnyHit, ClosestHit, Miss];
const WITH_PRIMITIVE: &[Stage] = &[Intersection, AnyHit, ClosestHit];
const WITH_HIT: &[Stage] = &[AnyHit, ClosestHit];
const NOT_EXCEPTION: &[Stage] =
    &[RayGeneration, Intersection, AnyHit, ClosestHit, Miss, DirectCallable, ContinuationCallable];

/// The words of a payload.
const PAYLOAD: &str = "rrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrr";

const ATTRIBUTE_CLAIM: &str = "an attribute's index is below the pipeline's numAttributeValues";

type Body = dyn Fn(&Runtime, &[Value]) -> Vec<Value>;

pub struct Intrinsic {
    /// The programs that may call it.
    pub stages: &'static [Stage],
    parameters: Vec<Type>,
    results: Vec<Type>,
    body: Box<Body>,
}

/// What the body of an intrinsic may return.
trait Results {
    fn values(self) -> Vec<Value>;
}

impl Results for () {
    fn values(self) -> Vec<Value> {
        Vec::new()
    }
}

impl Results for Value {
    fn values(self) -> Vec<Value> {
        vec![self]
    }
}

impl Results for Condition {
    fn values(self) -> Vec<Value> {
        vec![self.select(Type::I32.value(1), 0)]
    }
}

impl Results for Vec<Value> {
    fn values(self) -> Vec<Value> {
        self
    }
}

/// The signature is the parameters, a colon, and the results.
fn intrinsic<R: Results>(
    stages: &'static [Stage],
    signature: &str,
    body: impl Fn(&Runtime, &[Value]) -> R + 'static,
) -> Option<Intrinsic> {
    let ty = |letter| match letter {
        'l' => Type::I64,
        'f' => Type::F32,
        _ => Type::I32,
    };
    let (parameters, results) = signature.split_once(':')?;
    let [parameters, results] = [parameters, results].map(|it| it.chars().map(ty).collect());
    Some(Intrinsic {
        stages,
        parameters,
        results,
        body: Box::new(move |runtime, it| body(runtime, it).values()),
    })
}

impl Intrinsic {
    pub fn prototype(&self, name: &str) -> String {
        prototype(name, &self.parameters, &self.results)
    }

    pub fn define(&self, runtime: &Runtime, name: &str, unit: &mut Unit) {
        unit.function(&[PREFIX, name].concat(), &self.parameters, |arguments| {
            // Linking refuses such a call, unless it is behind a pointer or in another module's function.
            if attributes(name) > runtime.options.attribute_words {
                fail("OptiX", ATTRIBUTE_CLAIM);
            }
            (self.body)(runtime, arguments)
        });
    }
}

/// Splits an axis or a digit off the end of a name, as in `get_launch_index_y` and `get_attribute_1`.
fn split_number(name: &str) -> (&str, usize) {
    let number =
        |last: &str| ["x", "y", "z"].iter().position(|it| *it == last).or(last.parse().ok());
    let split = name
        .rsplit_once('_')
        .and_then(|(stem, last)| Some((stem, number(last).filter(|it| *it <= 8)?)));
    split.unwrap_or((name, 0))
}

/// Whether the program that calls this may have to end there.
pub fn may_end_program(name: &str) -> bool {
    matches!(split_number(name).0, "terminate_ray" | "ignore_intersection" | "report_intersection")
}

pub fn may_start_programs(name: &str) -> bool {
    name.starts_with("call_")
        || matches!(name, "trace_typed_32" | "hitobject_traverse" | "hitobject_invoke")
}

/// How many attributes a pipeline must have for this.
pub fn attributes(name: &str) -> u32 {
    match split_number(name) {
        ("report_intersection", count) => count as u32,
        ("get_attribute", index) => index as u32 + 1,
        _ => 0,
    }
}

/// Why there is no function of this name.
pub fn missing_feature(name: &str) -> &'static str {
    let features = [
        ("ribbon", "Carmine has no flat curves"),
        ("microtriangle", "Carmine has no micromaps"),
        ("footprint", "Carmine has no texture footprints"),
        ("vec", "Carmine has no cooperative vectors"),
        ("accumulate", "Carmine has no cooperative vectors"),
    ];
    let known = features.into_iter().find(|(word, _)| name.contains(word));
    known.map_or("Carmine serves the functions of OptiX 7.4 to 9.1", |(_, feature)| feature)
}

pub fn find(name: &str) -> Option<Intrinsic> {
    let (stem, number) = split_number(name);
    let of_outgoing = stem.strip_prefix("hitobject_get_");
    let of_current = stem.strip_prefix("get_").or(stem.strip_prefix("read_"));
    (control(stem, number).or_else(|| of_handle(stem)).or_else(|| vertex_data(stem)))
        .or_else(|| query(of_outgoing.or(of_current)?, number, of_outgoing.is_some()))
}

/// The launch, the payload, and all that starts or ends a program.
fn control(name: &str, number: usize) -> Option<Intrinsic> {
    const PAYLOAD_CLAIM: &str = "a payload value's index is below the pipeline's numPayloadValues";
    let words = "r".repeat(number);
    let decide = |verdict| {
        intrinsic(&[AnyHit], ":", move |it, _| it.control().verdict.store(verdict as u32))
    };
    let is = |status| intrinsic(TRACING, ":r", move |it, _| it.outgoing().is(status));
    let callable =
        |stages, stage| intrinsic(stages, "r:l", move |it, x| shading::callable(it, stage, x[0]));
    match name {
        "get_launch_index" if number < 3 => intrinsic(ANY, ":r", move |_, _| launch_index(number)),
        "get_launch_dimension" if number < 3 => {
            intrinsic(ANY, ":r", move |_, _| launch_size(number))
        }
        "get_sbt_data_ptr_64" => {
            intrinsic(ANY, ":l", |_, _| state::record().load() + size_of::<Header>())
        }
        "undef_value" => intrinsic(ANY, ":r", |_, _| Type::I32.zero()),

        "get_payload" => intrinsic(WITH_RAY, "r:r", |it, x| {
            it.payload().require_index(x[0], PAYLOAD_CLAIM);
            it.payload().get(x[0])
        }),
        "set_payload" => intrinsic(WITH_RAY, "rr:", |it, x| {
            it.payload().require_index(x[0], PAYLOAD_CLAIM);
            it.payload().set(x[0], x[1]);
        }),
        // Both only let NVIDIA's compiler and hardware do the same work faster.
        "set_payload_types" => intrinsic(WITH_RAY, "r:", |_, _| ()),
        "hitobject_reorder" => intrinsic(TRACING, "rr:", |_, _| ()),

        "trace_typed_32" | "hitobject_traverse" => {
            let (signature, invokes) =
                (format!("rlfffffffffrrrrrr{PAYLOAD}:{PAYLOAD}"), name == "trace_typed_32");
            intrinsic(TRACING, &signature, move |it, x| shading::trace(it, x, invokes))
        }
        "hitobject_invoke" => {
            intrinsic(TRACING, &format!("rr{PAYLOAD}:{PAYLOAD}"), shading::invoke)
        }
        "get_remaining_trace_depth" => {
            intrinsic(TRACING, ":r", |it, _| shading::remaining_depth(it))
        }
        "call_direct_callable" => callable(NOT_EXCEPTION, DirectCallable),
        "call_continuation_callable" => callable(TRACING, ContinuationCallable),

        "report_intersection" => intrinsic(&[Intersection], &format!("fr{words}:r"), |it, x| {
            traversal::report(it, x[0], x[1] & (primitives::BUILT_IN - 1), &x[2..])
        }),
        "ignore_intersection" => decide(Verdict::Ignore),
        "terminate_ray" => decide(Verdict::Terminate),

        "throw_exception" => intrinsic(NOT_EXCEPTION, &format!("r{words}:"), |it, x| {
            if it.options.exceptions & OPTIX_EXCEPTION_FLAG_USER.0 != 0 {
                shading::throw(x);
            }
        }),
        "get_exception_code" => {
            intrinsic(&[Exception], ":r", |_, _| state::exception().fields[0].load())
        }
        "get_exception_detail" if number < 8 => {
            intrinsic(&[Exception], ":r", move |_, _| state::exception().fields[1 + number].load())
        }
        // These describe exceptions that only NVIDIA's debug mode throws. For any other they give zeros.
        "get_exception_line_info" | "get_exception_invalid_traversable" => {
            zeros(&[Exception], ":l")
        }
        "get_exception_invalid_sbt_offset" => zeros(&[Exception], ":r"),
        "get_exception_invalid_ray" => zeros(&[Exception], ":fffffffff"),
        "get_exception_parameter_mismatch" => zeros(&[Exception], ":rrrl"),

        "hitobject_is_hit" => is(Status::Hit),
        "hitobject_is_miss" => is(Status::Miss),
        "hitobject_is_nop" => is(Status::Nop),
        "hitobject_make_nop" => intrinsic(TRACING, ":", |it, _| it.outgoing().clear()),
        "hitobject_make_miss" => intrinsic(TRACING, "rfffffffff:", hit_objects::make_miss),
        "hitobject_make_miss_v2" => intrinsic(TRACING, "rfffffffffr:", hit_objects::make_miss),
        "hitobject_make_hit" => {
            intrinsic(TRACING, "lfffffffffrrrlrrrrrrrrrrrrr:", hit_objects::make_hit)
        }
        "hitobject_make_hit_with_record" => {
            intrinsic(TRACING, "lfffffffffrrlrrrrrrrrrrrrr:", hit_objects::make_hit)
        }
        "hitobject_make_with_traverse_data_v2" => {
            let signature = format!("lffffffffr{}lr:", "r".repeat(hit_objects::DATA_WORDS));
            intrinsic(TRACING, &signature, hit_objects::make_from_data)
        }
        "hitobject_get_traverse_data" => {
            let signature = format!(":{}", "r".repeat(hit_objects::DATA_WORDS));
            intrinsic(TRACING, &signature, |it, _| it.outgoing().traverse_data())
        }
        "hitobject_get_sbt_data_pointer" => {
            intrinsic(TRACING, ":l", |it, _| it.outgoing().data_pointer())
        }
        "hitobject_get_sbt_record_index" => {
            intrinsic(TRACING, ":r", |it, _| it.outgoing().record.load())
        }
        "hitobject_set_sbt_record_index" => {
            intrinsic(TRACING, "r:", |it, x| it.outgoing().record.store(x[0]))
        }
        _ => None,
    }
}

/// An intrinsic whose results are all zero.
fn zeros(stages: &'static [Stage], signature: &str) -> Option<Intrinsic> {
    let results = intrinsic(stages, signature, |_, _| ())?.results;
    intrinsic(stages, signature, move |_, _| Vec::from_iter(results.iter().map(|ty| ty.zero())))
}

/// What a program can ask of the current hit object, and of the outgoing one.
fn query(name: &str, number: usize, is_outgoing: bool) -> Option<Intrinsic> {
    macro_rules! ask {
        ($stages:expr, $signature:literal, |$object:ident $(, $arguments:ident)?| $answer:expr) => {
            intrinsic(if is_outgoing { TRACING } else { $stages }, $signature, move |runtime, _arguments| {
                let $object = if is_outgoing { runtime.outgoing() } else { runtime.current() };
                $(let $arguments = _arguments;)?
                $answer
            })
        };
    }
    let float = |object: &HitObject, index: usize| {
        object.attributes.fields[index].load().reinterpret(Type::F32)
    };
    let in_object_space = |part: usize| {
        intrinsic(&[Intersection, AnyHit], ":f", move |it, _| {
            it.control().object_ray[part][number].load()
        })
    };
    match name {
        "world_ray_origin" if number < 3 => ask!(WITH_RAY, ":f", |it| it.origin[number].load()),
        "world_ray_direction" if number < 3 => {
            ask!(WITH_RAY, ":f", |it| it.direction[number].load())
        }
        "object_ray_origin" if number < 3 && !is_outgoing => in_object_space(0),
        "object_ray_direction" if number < 3 && !is_outgoing => in_object_space(1),
        "ray_tmin" => ask!(WITH_RAY, ":f", |it| it.tmin.load()),
        "ray_tmax" => ask!(WITH_RAY, ":f", |it| it.tmax.load()),
        "ray_time" => ask!(WITH_RAY, ":f", |it| it.time()),
        "ray_flags" => ask!(WITH_RAY, ":r", |it| it.flags.load()),
        "ray_visibility_mask" => ask!(WITH_RAY, ":r", |it| it.mask.load()),

        "primitive_idx" => ask!(WITH_PRIMITIVE, ":r", |it| it.of_leaf(leaf::PRIMITIVE)),
        "sbt_gas_idx" => ask!(WITH_PRIMITIVE, ":r", |it| it.of_leaf(leaf::ROW)),
        "gas_traversable_handle" => ask!(WITH_PRIMITIVE, ":l", |it| it.geometry.load()),
        "instance_id" => {
            ask!(WITH_PRIMITIVE, ":r", |it| transforms::of_last_instance(&it, instance::ID))
        }
        "instance_idx" => {
            ask!(WITH_PRIMITIVE, ":r", |it| transforms::of_last_instance(&it, instance::INDEX))
        }
        "transform_list_size" => ask!(WITH_PRIMITIVE, ":r", |it| it.depth.load()),
        "transform_list_handle" => ask!(WITH_PRIMITIVE, "r:l", |it, x| it.path.get(x[0])),

        "hit_kind" | "hitkind" => ask!(WITH_HIT, ":r", |it| it.kind.load()),
        "attribute" if is_outgoing => ask!(WITH_HIT, "r:r", |it, x| {
            it.attributes.require_index(x[0], ATTRIBUTE_CLAIM);
            it.attributes.get(x[0])
        }),
        "attribute" => ask!(WITH_HIT, ":r", |it| it.attributes.get(Type::I32.value(number))),
        "triangle_barycentrics" => ask!(WITH_HIT, ":ff", |it| vec![float(&it, 0), float(&it, 1)]),
        "curve_parameter" => ask!(WITH_HIT, ":f", |it| float(&it, 0)),
        // No primitive is in a cluster.
        "cluster_id" => ask!(WITH_HIT, ":r", |_it| Type::I32.value(u32::MAX)),
        _ => None,
    }
}

/// What any program can ask of a handle or of a hit kind.
fn of_handle(name: &str) -> Option<Intrinsic> {
    let address = |kind, word| {
        intrinsic(ANY, "l:l", move |_, x| transforms::address_in(Handle(x[0]), kind, word))
    };
    let of_instance = |signature, ty: Type, word: u32| {
        intrinsic(ANY, signature, move |_, x| {
            let handle = Handle(x[0]);
            handle
                .is(Traversable::Instance)
                .then_or(|| (handle.words() + word).cast(ty).load(), ty.zero())
        })
    };
    match name.strip_prefix("get_")? {
        "transform_type_from_handle" => {
            intrinsic(ANY, "l:r", |_, x| transforms::transform_type(Handle(x[0])))
        }
        "static_transform_from_handle" => address(Traversable::StaticTransform, 0),
        "instance_transform_from_handle" => address(Traversable::Instance, instance::TRANSFORM),
        "instance_inverse_transform_from_handle" => {
            address(Traversable::Instance, instance::INVERSE)
        }
        "gas_ptr_from_handle" => address(Traversable::Geometry, 0),
        "instance_id_from_handle" => of_instance("l:r", Type::I32, instance::ID),
        "instance_child_from_handle" => of_instance("l:l", Type::I64, instance::CHILD),
        "instance_traversable_from_ias" => {
            intrinsic(ANY, "lr:l", |_, x| transforms::instance_of(Handle(x[0]), x[1]).0)
        }

        // Nothing moves, but NVIDIA's helpers for transforms hold these calls.
        "srt_motion_transform_from_handle" | "matrix_motion_transform_from_handle" => {
            zeros(ANY, "l:l")
        }
        "gas_motion_time_begin" | "gas_motion_time_end" => zeros(ANY, "l:f"),
        "gas_motion_step_count" => intrinsic(ANY, "l:r", |_, _| Type::I32.value(1)),

        "primitive_type_from_hit_kind" => {
            intrinsic(ANY, "r:r", |_, x| primitives::primitive_type(x[0]))
        }
        "backface_from_hit_kind" => {
            intrinsic(ANY, "r:r", |_, x| x[0].ge(primitives::BUILT_IN) & (x[0] & 1).ne(0))
        }
        _ => None,
    }
}

/// The vertices or control points of a hit's primitive, or of any other.
fn vertex_data(name: &str) -> Option<Intrinsic> {
    let (object, rest) = name.split_once("get_")?;
    let (shape, source) = rest.split_once("_vertex_data").or(rest.split_once("_data"))?;
    let shape = match shape.trim_end_matches("_rocaps") {
        "triangle" => Shape::Triangle,
        "sphere" => Shape::Sphere,
        "linear_curve" => Shape::Linear,
        "quadratic_bspline" => Shape::QuadraticBSpline,
        "cubic_bspline" => Shape::CubicBSpline,
        "catmullrom" => Shape::CatmullRom,
        "cubic_bezier" => Shape::CubicBezier,
        _ => return None,
    };
    let results = format!(":{}", "f".repeat(shape.floats() as usize));
    let floats = move |leaf| transforms::floats_of(leaf, shape);
    match (object, source) {
        ("hitobject_", "") => {
            intrinsic(TRACING, &results, move |it, _| floats(it.outgoing().leaf()))
        }
        ("", "_current_hit") => {
            intrinsic(WITH_PRIMITIVE, &results, move |it, _| floats(it.current().leaf()))
        }
        ("", "" | "_from_handle") => intrinsic(ANY, &format!("lrrf{results}"), move |_, x| {
            floats(transforms::leaf_of(Handle(x[0]), x[1], x[2]))
        }),
        _ => None,
    }
}
