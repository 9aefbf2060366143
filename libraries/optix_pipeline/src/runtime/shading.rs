//! Starts programs from other programs: a trace with its closest-hit or miss program, callables, and exceptions.

use kernels::*;
use optix_types::*;

use super::{
    ENTER_CALLABLE, LEAVE_CALLABLE, Runtime, VERDICT, exported_name, is_set, require,
    state::{self, Status, copy, preserving},
    traversal::TRAVERSE,
};
use crate::{Stage, launch::Records};

/// Runs the outgoing hit object's program, with that object as the current one.
const INVOKE: &str = "__optix_invoke";

/// Runs the exception program, and ends the thread.
const THROW: &str = "__optix_throw";

/// The pointer that a program gets for a callable has this bit, the index of its record, and in its low half the
/// function. Any other pointer is left as it is.
const CALLABLE: i64 = i64::MIN;

pub fn define(runtime: &Runtime, unit: &mut Unit) {
    unit.function(INVOKE, &[], |_| {
        invoke_outgoing(runtime);
        Vec::new()
    });
    unit.function(THROW, &[], |_| {
        require(
            Records::Exception.count().ne(0),
            "a launch that throws an exception has an exceptionRecord",
        );
        runtime.run(Stage::Exception, Records::Exception.at(Type::I32.zero()));
        exit();
        Vec::new()
    });
    unit.function(VERDICT, &[], |_| vec![runtime.control().verdict.load()]);
    unit.function(ENTER_CALLABLE, &[Type::I64], |arguments| {
        let (pointer, callers) = (arguments[0], state::record().load());
        let index = (pointer ^ CALLABLE).shr_unsigned(32).to(Type::I32);
        state::record().store(pointer.lt(0).select(Records::Callables.address(index), callers));
        vec![pointer.lt(0).select(pointer & i64::from(u32::MAX), pointer), callers]
    });
    unit.function(LEAVE_CALLABLE, &[Type::I64], |arguments| {
        state::record().store(arguments[0]);
        Vec::new()
    });
}

fn invoke_outgoing(runtime: &Runtime) {
    let (current, outgoing, depth) =
        (runtime.current(), runtime.outgoing(), runtime.control().trace_depth);
    copy(current.all(), outgoing.all());
    outgoing.clear();
    let (is_hit, is_miss, record) =
        (current.is(Status::Hit), current.is(Status::Miss), current.record.load());
    let skips_hit = is_set(current.flags.load(), OPTIX_RAY_FLAG_DISABLE_CLOSESTHIT.0);
    preserving(&[depth], || {
        depth.store(depth.load() + 1);
        when(is_hit & !skips_hit, || runtime.run(Stage::ClosestHit, Records::HitGroup.at(record)));
        when(is_miss, || runtime.run(Stage::Miss, Records::Miss.at(record)));
    });
    outgoing.clear();
}

/// Runs `body` with a payload, which is its length and 32 words, and returns those words as they are afterwards.
/// The caller then finds its own ray, payload and record again.
fn with_payload(runtime: &Runtime, arguments: &[Value], body: impl FnOnce()) -> Vec<Value> {
    let (payload, length, words) = (runtime.payload(), arguments[0], &arguments[1..]);
    require(
        length.le(payload.fields.len()),
        "a trace has no more payload values than the pipeline allows",
    );
    let mut own = vec![state::record()];
    if runtime.is_reentrant {
        own.extend([runtime.current().all(), payload.fields.clone()].concat());
    }
    preserving(&own, || {
        payload.fill(words);
        body();
        payload
            .fields
            .iter()
            .map(|word| word.load())
            .chain(words[payload.fields.len()..].iter().copied())
            .collect()
    })
}

/// `optixTrace`, or `optixTraverse` if it does not invoke.
pub fn trace(runtime: &Runtime, arguments: &[Value], invokes: bool) -> Vec<Value> {
    let (&[_payload_type, handle, ref ray @ .., mask, flags, offset, stride, miss], payload) =
        arguments.split_at(16)
    else {
        unreachable!("the signature has those")
    };
    if runtime.options.exceptions & OPTIX_EXCEPTION_FLAG_TRACE_DEPTH.0 != 0 {
        when(remaining_depth(runtime).eq(0), || {
            throw(&[Type::I32.value(OPTIX_EXCEPTION_CODE_TRACE_DEPTH_EXCEEDED.0)]);
        });
    }
    with_payload(runtime, payload, || {
        let current = runtime.current();
        current.set_ray(ray);
        current.mask.store(mask & 0xff);
        current.flags.store(flags);
        call(TRAVERSE, &[handle, offset, stride, miss], &[]);
        if invokes {
            call(INVOKE, &[], &[]);
        }
    })
}

pub fn invoke(runtime: &Runtime, arguments: &[Value]) -> Vec<Value> {
    with_payload(runtime, &arguments[1..], || _ = call(INVOKE, &[], &[]))
}

pub fn remaining_depth(runtime: &Runtime) -> Value {
    (-runtime.control().trace_depth.load() + runtime.options.trace_depth).max(0)
}

/// The pointer through which a program calls the callable in a record.
pub fn callable(runtime: &Runtime, stage: Stage, index: Value) -> Value {
    let (id, function) = (Records::Callables.at(index).at(stage as u32), var(Type::I64.zero()));
    runtime.choose(stage, id, &|program| {
        function.set(call(&exported_name(program), &[], &[Type::I64])[0])
    });
    function.get() | index.to(Type::I64) << 32 | CALLABLE
}

/// Throws an exception. The words are its code, and then its details.
pub fn throw(words: &[Value]) {
    state::exception().fill(words);
    call(THROW, &[], &[]);
}
