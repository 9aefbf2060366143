//! Each kind of program, in pipelines of `programs.cu` and `other_module.cu`. The expected numbers follow
//! from reading those.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, Mutex},
};

use carmine_tests::{Error, Gpu, assert_holds, emulated_gpu, optix::*};

use crate::{
    model::{IDENTITY, Instance, Node, Part, Primitives},
    role, run_in_child, test_name,
    upload::Uploads,
};

const TRACE_DEPTH: u32 = 31;

/// The data of each record. Those of an array count up from here.
const START: f32 = 500_000.0;
const EXCEPTION: f32 = 600.0;
const MISS: f32 = 700.0;
const HIT: f32 = 800.0;
const CALLABLE: f32 = 10.0;

struct Pipeline {
    context: Context,
    pipeline: OptixPipeline,
    starts: BTreeMap<&'static str, OptixProgramGroup>,
    table: Table,
}

// SAFETY: OptiX's objects belong to no thread.
unsafe impl Send for Pipeline {}

static PIPELINE: LazyLock<Mutex<Pipeline>> =
    LazyLock::new(|| pipeline(&["index", "bounce", "judge", "objects", "callables"]).into());

/// With these ray generation programs, and all programs of the other kinds.
fn pipeline(starts: &[&'static str]) -> Pipeline {
    let options = OptixPipelineCompileOptions {
        traversableGraphFlags: OPTIX_TRAVERSABLE_GRAPH_FLAG_ALLOW_SINGLE_LEVEL_INSTANCING.0,
        numPayloadValues: 2,
        exceptionFlags: OPTIX_EXCEPTION_FLAG_TRACE_DEPTH.0 | OPTIX_EXCEPTION_FLAG_USER.0,
        pipelineLaunchParamsVariableName: c"parameters".as_ptr(),
        pipelineLaunchParamsSizeInBytes: 16,
        ..Default::default()
    };
    let (context, mut all) = (Context::default(), Vec::new());
    let [main, other] = ["programs", "other_module"].map(|name| {
        context
            .module(&options, &compile(&format!("tests/optix/{name}.cu"), "--ptx"))
            .unwrap_or_else(|_| panic!("{}", take_log()))
    });
    let mut group = |kind, module, names: &[&str]| {
        *all.push_mut(
            context
                .group(kind, &Vec::from_iter(names.iter().map(|&it| Some((module, it)))))
                .unwrap(),
        )
    };
    let starts = starts.iter().map(|&name| {
        (name, group(OPTIX_PROGRAM_GROUP_KIND_RAYGEN, main, &[&format!("__raygen__{name}")]))
    });
    let starts = starts.collect();
    let hits: [&[_]; 4] = [
        &["__closesthit__bounce"],
        &["__closesthit__inspect"],
        &["__closesthit__plain", "__anyhit__judge"],
        &["__closesthit__plain"],
    ];
    let hits = hits.map(|names| group(OPTIX_PROGRAM_GROUP_KIND_HITGROUP, main, names));
    let callables = [
        group(
            OPTIX_PROGRAM_GROUP_KIND_CALLABLES,
            main,
            &["__direct_callable__scale", "__continuation_callable__all"],
        ),
        group(OPTIX_PROGRAM_GROUP_KIND_CALLABLES, other, &["__direct_callable__scale"]),
    ];
    let array = |groups: &[OptixProgramGroup], first: f32| {
        Some(records(groups.iter().copied().zip(first as u64..)))
    };
    let table = Table {
        ray_generation: None,
        exception: array(
            &[group(OPTIX_PROGRAM_GROUP_KIND_EXCEPTION, main, &["__exception__report"])],
            EXCEPTION,
        ),
        miss: array(&[group(OPTIX_PROGRAM_GROUP_KIND_MISS, main, &["__miss__plain"])], MISS),
        hit: array(&hits, HIT),
        callables: array(&callables, CALLABLE),
    };
    let pipeline = context
        .pipeline(&options, [TRACE_DEPTH, 2], &all)
        .unwrap_or_else(|_| panic!("{}", take_log()));
    Pipeline { context, pipeline, starts, table }
}

/// The whole report of a launch.
fn launch(pipeline: &mut Pipeline, name: &str, size: [u32; 3]) -> Vec<f32> {
    let Pipeline { context, pipeline, starts, table } = pipeline;
    Gpu::get().driver();
    let walls = [1.0, -1.0].map(|z| [[-4.0, -4.0, z], [4.0, -4.0, z], [0.0, 4.0, z]]);
    let mut stretched = IDENTITY;
    stretched[0] = 2.0;
    let geometry = Node::Geometry(vec![Part {
        flags: vec![0],
        ..Part::opaque(Primitives::Triangles(walls.into()))
    }]);
    let mut uploads = Uploads::new(context, OPTIX_BUILD_FLAG_ALLOW_RANDOM_VERTEX_ACCESS.0);
    let scene = uploads.handle(&Node::Instances(vec![Instance::of(geometry, stretched, 42)]));
    let report = Gpu::get().buffer(&vec![0f32; 32 * size.iter().product::<u32>() as usize]);
    table.ray_generation = Some(records([(starts[name], START as u64)]));
    table.launch(*pipeline, [scene, report.address()], size).unwrap();
    report.read()
}

/// The numbers that each thread has reported.
fn reports(name: &str, threads: u32) -> Vec<Vec<f32>> {
    by_thread(launch(&mut PIPELINE.lock().unwrap(), name, [threads, 1, 1]))
}

fn by_thread(report: Vec<f32>) -> Vec<Vec<f32>> {
    report.chunks(32).map(|own| own[1..][..own[0] as usize].into()).collect()
}

#[test]
fn each_index_of_a_launch_runs_once() {
    let wanted =
        (0..5 * 7 * 3).map(|at| (10_000 * (at / 35) + 100 * (at / 5 % 7) + at % 5) as f32 + START);
    let report = launch(&mut PIPELINE.lock().unwrap(), "index", [5, 7, 3]);
    assert_eq!(report[..105], Vec::from_iter(wanted));
    assert!(report[105..].iter().all(|it| *it == 0.0));
}

#[test]
fn recursion_keeps_each_programs_ray_and_payload_up_to_the_depth_and_throws_beyond() {
    for (bounces, report) in (0..).zip(reports("bounce", TRACE_DEPTH + 2)) {
        // The walls take turns, and the first is half as far as the others.
        let sum: u32 =
            (0..=bounces).map(|hit| (bounces - hit) * (1 + hit % 2) + 1 + hit.min(1)).sum();
        match bounces < TRACE_DEPTH {
            true => assert_eq!(report, [sum as f32, bounces as f32, START]),
            false => {
                assert_eq!(report, [OPTIX_EXCEPTION_CODE_TRACE_DEPTH_EXCEEDED.0 as f32, EXCEPTION])
            }
        }
    }
}

#[test]
fn ignoring_terminating_and_throwing_do_not_return() {
    let wanted = [
        vec![-1.0, -2.0, HIT + 2.0],
        vec![MISS + 100.0],
        vec![HIT + 2.0],
        vec![77.0, EXCEPTION, 1234.0],
    ];
    assert_eq!(reports("judge", 8), [wanted.clone(), wanted].concat());
}

#[test]
fn hit_objects_are_inspected_stored_made_and_invoked() {
    let [nop, miss, hit] = [1.0, 2.0, 4.0];
    let wanted = [
        &[nop][..],
        &[hit, 0.0, 1.0, 1.0, 42.0, HIT + 1.0],
        &[miss, MISS + 7.0, nop],
        &[4.0, -1.0, OPTIX_TRANSFORM_TYPE_INSTANCE.0 as f32, 2.0, 0.5, 0.25, HIT + 1.0],
        &[5.0],
    ];
    assert_eq!(reports("objects", 1), [wanted.concat()]);
}

#[test]
fn callables_of_two_modules_each_see_their_own_record() {
    let rest = HIT + 3.0 + CALLABLE;
    let (first, second) = (CALLABLE, -(CALLABLE + 1.0));
    assert_eq!(
        reports("callables", 2),
        [[first * 4.0, first * 5.0 + rest, START], [second * 3.0, second * 4.0 + rest, START]]
    );
}

/// Launches one of the ray generation programs of `function_pointer.cu`, and gives the word that it stores.
fn launch_with_pointers(start: &str) -> Result<u32, Error> {
    let options = OptixPipelineCompileOptions {
        numPayloadValues: 2,
        pipelineLaunchParamsVariableName: c"parameters".as_ptr(),
        pipelineLaunchParamsSizeInBytes: 8,
        ..Default::default()
    };
    let (context, ptx) = (Context::default(), compile("tests/optix/function_pointer.cu", "--ptx"));
    let module = context.module(&options, &ptx).unwrap_or_else(|_| panic!("{}", take_log()));
    let groups @ [start, miss] = [
        (OPTIX_PROGRAM_GROUP_KIND_RAYGEN, start),
        (OPTIX_PROGRAM_GROUP_KIND_MISS, "__miss__pointer"),
    ]
    .map(|(kind, name)| context.group(kind, &[Some((module, name))]).unwrap());
    let pipeline =
        context.pipeline(&options, [2, 0], &groups).unwrap_or_else(|_| panic!("{}", take_log()));
    let table = Table {
        ray_generation: Some(records([(start, 0)])),
        miss: Some(records([(miss, 0)])),
        ..Table::default()
    };
    let result = Gpu::get().buffer(&[0u32]);
    table.launch(pipeline, result.address(), [1; 3]).map(|()| result.read::<u32>()[0])
}

/// The pipeline has no other program that traces within a trace.
#[test]
fn a_program_keeps_its_ray_across_a_trace_behind_a_function_pointer() {
    assert_eq!(launch_with_pointers("__raygen__pointer").unwrap(), 5);
}

/// It fails its context, and so has a process of its own.
#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA leaves this undefined")]
fn an_attribute_too_many_behind_a_function_pointer_fails_the_launch() {
    if role().is_none() {
        let outcome = run_in_child(&test_name(), &emulated_gpu(), "launch").success();
        return assert_holds(&outcome.stderr, &["numAttributeValues"]);
    }
    let error = launch_with_pointers("__raygen__attribute").unwrap_err();
    assert_eq!(error.code, cuda_types::CUDA_ERROR_ASSERT);
}

/// The compiler suspends the threads that wait for the lock, which moves their state to a frame of its own.
#[test]
fn a_hit_object_outlasts_a_wait_for_another_thread() {
    let reports = by_thread(launch(&mut pipeline(&["lock"]), "lock", [40, 1, 1]));
    for (thread, report) in reports.iter().enumerate() {
        assert_eq!(report[1..], [(thread % 2) as f32, HIT + 3.0, START]);
    }
    assert!((0..40).all(|turn| reports.iter().any(|it| it[0] == turn as f32)));
}
