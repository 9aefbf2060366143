//! The tables of functions, and what OptiX says of mistakes and of what it lacks.

use std::{ffi::CStr, fs, process::Command, ptr};

use carmine_tests::{Gpu, assert_holds, dist, emulated_gpu, execute, on_driver, optix, optix::*};

use crate::{
    model::{IDENTITY, Instance, Node, Part, Primitives},
    probe::{Probe, RECORDS, Ray},
    role, run_in_child, test_name,
};

const HEADER: &str = ".version 7.0\n.target sm_60\n.address_size 64\n";

#[track_caller]
fn assert_refused<T>(result: Result<T, OptixResult>, code: OptixResult, words: &[&str]) {
    assert_eq!(result.err(), Some(code));
    assert_holds(&take_log(), words);
}

fn module_with(context: &Context, name: &str, body: &str) -> Result<OptixModule, OptixResult> {
    let text = format!(
        "{HEADER}.const .b8 parameters[8];\n.entry {name}() {{ .reg .b32 r; .reg .f32 f;\n{body}\nret; }}"
    );
    context.module(&Default::default(), text.as_bytes())
}

/// For each ABI, the length of its table and the places of three functions, as NVIDIA's headers have them.
const TABLES: [(u32, usize, [usize; 3]); 8] = [
    (55, 43, [29, 34, 21]),
    (60, 43, [29, 34, 21]),
    (68, 47, [29, 38, 21]),
    (84, 48, [29, 39, 21]),
    (87, 48, [29, 39, 21]),
    (93, 50, [29, 39, 21]),
    (105, 52, [29, 41, 21]),
    (118, 60, [37, 49, 27]),
];

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's versions need not share their functions")]
fn each_version_gets_its_own_table() {
    let query = |abi, length: usize| {
        let mut table = vec![0usize; length];
        // SAFETY: the table has that size.
        (
            unsafe {
                QUERY(abi, 0, ptr::null(), ptr::null(), table.as_mut_ptr().cast(), 8 * length)
            },
            table,
        )
    };
    let wanted = [
        API.optixAccelCompact.unwrap() as usize,
        API.optixLaunch.unwrap() as usize,
        API.optixPipelineCreate.unwrap() as usize,
    ];
    for (abi, length, places) in TABLES {
        let (result, table) = query(abi, length);
        assert!(result == OPTIX_SUCCESS && !table.contains(&0), "{abi}");
        assert_eq!(places.map(|it| table[it]), wanted, "{abi}");
        assert_eq!(query(abi, length + 1).0, OPTIX_ERROR_FUNCTION_TABLE_SIZE_MISMATCH);
    }
    assert_eq!([47, 119].map(|abi| query(abi, 38).0), [OPTIX_ERROR_UNSUPPORTED_ABI_VERSION; 2]);
    // SAFETY: the name is terminated.
    let name = unsafe { CStr::from_ptr(API.optixGetErrorName.unwrap()(OptixResult(7251))) };
    assert_eq!(name, c"OPTIX_ERROR_PIPELINE_LINK_ERROR");
}

#[test]
fn a_faulty_module_is_refused_with_its_place() {
    let context = Context::default();
    let with = |name, body| module_with(&context, name, body);
    assert_refused(
        with("__raygen__a", "frobnicate r;"),
        OPTIX_ERROR_INVALID_INPUT,
        &["module:6:1", "frobnicate"],
    );
    assert_refused(
        with("__miss__a", "call _optix_terminate_ray, ();"),
        OPTIX_ERROR_INVALID_FUNCTION_USE,
        &["miss program `__miss__a` may not call"],
    );
    assert_refused(
        with("__closesthit__a", "call (f, f), _optix_get_ribbon_parameters, ();"),
        OPTIX_ERROR_NOT_SUPPORTED,
        &["flat curves"],
    );
    let old = "call (r), _rt_get_launch_index, (); // rti_internal_typeinfo";
    assert_refused(with("old", old), OPTIX_ERROR_NOT_SUPPORTED, &["OptiX 6"]);
    let binary = compile("tests/optix/probe.cu", "--optix-ir");
    assert_refused(
        context.module(&Default::default(), &binary),
        OPTIX_ERROR_NOT_SUPPORTED,
        &["OptiX-IR", "--ptx"],
    );

    let (mut log, mut size, mut module) = ([1; 8], 8, ptr::null_mut());
    let (options, pipeline) = Default::default();
    optix!(optixModuleCreate(
        context.0,
        &options,
        &pipeline,
        c"nonsense".as_ptr(),
        8,
        log.as_mut_ptr(),
        &mut size,
        &mut module
    ));
    assert!(log[7] == 0 && size == take_log().len() + 1);
}

#[test]
fn wrong_groups_pipelines_and_launches_are_refused() {
    let (context, invalid) = (Context::default(), OPTIX_ERROR_INVALID_VALUE);
    let module = module_with(&context, "__raygen__a", "").unwrap();
    let start = |name| context.group(OPTIX_PROGRAM_GROUP_KIND_RAYGEN, &[Some((module, name))]);
    assert_refused(start("__raygen__b"), invalid, &["`__raygen__b`", "does not define"]);
    assert_refused(start("__miss__a"), invalid, &["must start with `__raygen__`"]);
    let start = start("__raygen__a").unwrap();
    assert_refused(context.group(OptixProgramGroupKind(1), &[]), invalid, &["unknown kind"]);
    let blank = context.group(OptixProgramGroupKind(0), &[]).unwrap();

    let options = OptixPipelineCompileOptions {
        pipelineLaunchParamsVariableName: c"parameters".as_ptr(),
        ..Default::default()
    };
    assert_refused(context.pipeline(&options, [32, 0], &[start]), invalid, &["maxTraceDepth"]);
    assert_refused(context.pipeline(&options, [1, 0], &[]), invalid, &["no ray generation"]);
    let with_hit = |body| {
        let entry =
            Some((module_with(&context, "__closesthit__a", body).unwrap(), "__closesthit__a"));
        context.pipeline(
            &options,
            [1, 0],
            &[start, context.group(OPTIX_PROGRAM_GROUP_KIND_HITGROUP, &[entry]).unwrap()],
        )
    };
    assert_refused(
        with_hit("call (r), _optix_get_attribute_2, ();"),
        OPTIX_ERROR_INVALID_ATTRIBUTE_ACCESS,
        &["3 attributes"],
    );
    assert_refused(
        with_hit("call (r, r), _optix_get_ray_flags, ();"),
        OPTIX_ERROR_PIPELINE_LINK_ERROR,
        &["_optix_get_ray_flags"],
    );

    let pipeline = context.pipeline(&options, [1, 0], &[start, blank]).unwrap();
    let (table, parameters) = (
        Table { ray_generation: Some(records([(start, 0)])), ..Table::default() },
        Gpu::get().buffer(&[0u64; 2]),
    );
    let launch = |bytes, sbt, width| {
        Err::<(), _>(optix!(optixLaunch(
            pipeline,
            ptr::null_mut(),
            parameters.address(),
            bytes,
            &sbt,
            width,
            2,
            1
        )))
    };
    let sbt = table.describe();
    assert_refused(
        launch(16, sbt, 1),
        invalid,
        &["16 bytes of launch parameters for a variable of 8"],
    );
    assert_refused(launch(8, sbt, 1 << 30), invalid, &["2^30"]);
    assert_refused(
        launch(8, OptixShaderBindingTable { raygenRecord: sbt.raygenRecord + 8, ..sbt }, 1),
        invalid,
        &["raygenRecord"],
    );
    optix!(optixPipelineDestroy(pipeline)?);
    assert_eq!(launch(8, sbt, 1), Err(invalid));
}

/// The comment lies in the part of the header that goes when a kernel becomes a function.
#[test]
fn two_modules_may_share_a_name_that_a_comment_repeats() {
    let context = Context::default();
    let groups = ["", "ret;"].map(|body| {
        let text = format!("{HEADER}.entry __raygen__a() // @__raygen__a\n{{ {body} ret; }}");
        let module = context.module(&Default::default(), text.as_bytes()).unwrap();
        context.group(OPTIX_PROGRAM_GROUP_KIND_RAYGEN, &[Some((module, "__raygen__a"))]).unwrap()
    });
    assert!(context.pipeline(&Default::default(), [1, 0], &groups).is_ok(), "{}", take_log());
}

#[test]
fn wrong_builds_and_missing_features_are_refused() {
    let (context, vertices) = (Context::default(), Gpu::get().buffer(&[0f32; 9]));
    let (address, options) = (vertices.address(), build_options(0, OPTIX_BUILD_OPERATION_BUILD));
    let input = triangles(&address, 1, &0);
    let mut structure = context.allocate(0, &[input]);
    let mut build = |options, input| {
        Err::<(), _>(context.queue_build(ptr::null_mut(), options, &[input], &mut structure))
    };
    let moving = OptixMotionOptions { numKeys: 2, ..Default::default() };
    assert_refused(
        build(OptixAccelBuildOptions { motionOptions: moving, ..options }, input),
        OPTIX_ERROR_NOT_SUPPORTED,
        &["Motion blur"],
    );
    assert_refused(
        build(build_options(0, OPTIX_BUILD_OPERATION_UPDATE), input),
        OPTIX_ERROR_INVALID_VALUE,
        &["ALLOW_UPDATE"],
    );
    assert_refused(
        build(options, triangles(&address, 100, &0)),
        OPTIX_ERROR_INVALID_VALUE,
        &["outputBuffer of"],
    );
    assert_refused(
        build(options, triangles(&0, 1, &0)),
        OPTIX_ERROR_INVALID_VALUE,
        &["null buffer of vertices"],
    );
    let mut mapped = input;
    mapped.__bindgen_anon_1.triangleArray.opacityMicromap.indexingMode.0 = 1;
    assert_refused(build(options, mapped), OPTIX_ERROR_NOT_SUPPORTED, &["micromap"]);
    assert!(structure.memory.read::<u8>().iter().all(|it| *it == GUARD));
    let denoiser = optix!(optixDenoiserDestroy(ptr::null_mut()));
    assert_eq!(denoiser, OPTIX_ERROR_NOT_SUPPORTED);
}

/// Each fails its context, and so has a process of its own.
#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA leaves these undefined")]
fn what_only_a_kernel_can_see_fails_the_launch_and_says_why() {
    let Some(role) = role() else {
        for claim in [
            "within the shader binding table",
            "usesPrimitiveTypeFlags",
            "maxTraversableGraphDepth",
        ] {
            assert_holds(
                &run_in_child(&test_name(), &emulated_gpu(), claim).success().stderr,
                &[claim],
            );
        }
        return;
    };
    let wall = Node::Geometry(vec![Part::opaque(Primitives::Triangles(vec![[
        [1.0, -1.0, -1.0],
        [1.0, 1.0, -1.0],
        [1.0, 0.0, 1.0],
    ]]))]);
    let under = |child, offset| {
        Node::Instances(vec![Instance { offset, ..Instance::of(child, IDENTITY, 0) }])
    };
    let scene = match &role[..4] {
        "with" => under(wall, RECORDS),
        "uses" => {
            Node::Geometry(vec![Part::opaque(Primitives::Spheres(vec![[2.0, 0.0, 0.0, 1.0]]))])
        }
        _ => under(under(wall, 0), 0),
    };
    let probe = Probe::new(0, 2);
    let mut uploads = probe.uploads(0);
    let handle = uploads.handle(&scene);
    let error =
        probe.trace(&mut uploads, handle, &[Ray::towards([0.0; 3], [1.0, 0.0, 0.0])]).unwrap_err();
    assert_eq!(error.code, cuda_types::CUDA_ERROR_ASSERT);
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "it is about Carmine's command")]
fn the_command_judges_programs_and_names_optix_6() {
    let folder = tempfile::tempdir().unwrap();
    let check = |name: &str, contents: &[u8]| {
        fs::write(folder.path().join(name), contents).unwrap();
        execute(Command::new(dist().join("carmine")).args(["check", name]).current_dir(&folder))
    };
    assert_holds(
        &check("good.ptx", &compile("tests/optix/probe.cu", "--ptx")).success().stdout,
        &["5 of 5 kernels"],
    );
    assert_holds(
        &check("binary.optixir", &compile("tests/optix/probe.cu", "--optix-ir")).stdout,
        &["OptiX-IR"],
    );
    let callable = ".extern .func absent();\n.func __direct_callable__a() { .reg .b32 r;\ncall (r), _optix_get_launch_index_x, ();\ncall absent, (); }
        .entry __raygen__a() { .reg .b64 p; call (p), _optix_call_direct_callable, (0); t: .callprototype _(); call p, (), t; }";
    let outcome = check("bad.ptx", [HEADER, callable].concat().as_bytes());
    assert_eq!(outcome.code, Some(1));
    assert_holds(&outcome.stdout, &["bad.ptx:7:1", "`absent`"]);

    let old = execute(on_driver(&emulated_gpu(), "60s").args([
        "env",
        "LD_PRELOAD=liboptix.so.6",
        "true",
    ]));
    assert_holds(&old.stderr, &["OptiX 6 or older"]);
}
