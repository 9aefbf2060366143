//! OptiX: the time to build a tree beside Embree's, and the cost of a ray with and without the hardware's test.

use std::{array, f32::consts::PI, ptr};

use abi::native::has_box_test;
use carmine_tests::{Gpu, execute, optix::*};
use cuda_types::{CUstream, *};
use driver_client::call;

use crate::{RAYS, clock, embree};

pub type Point = [f32; 3];
pub type Triangle = [Point; 3];

/// A name, and what makes a scene of some size or the rays for a picture with some side.
type Named<T> = (&'static str, fn(usize) -> Vec<T>);

const SIZES: [usize; 2] = [10_000, 1_000_000];
const SCENES: [Named<Triangle>; 2] = [("surface", surface), ("soup", soup)];
const KINDS: [Named<[Point; 2]>; 2] = [("camera", camera_rays), ("random", random_rays)];
/// The sides of two pictures. The small one has too few rays to hide the reading of a large scene from memory.
const SMALL: usize = 256;
const LARGE: usize = 1024;
const OPAQUE: u32 = OPTIX_GEOMETRY_FLAG_DISABLE_ANYHIT.0;

/// A bumpy ball.
fn surface(count: usize) -> Vec<Triangle> {
    let steps = (count / 4).isqrt();
    let point = |row: usize, column: usize| {
        let (down, around) = (PI * row as f32 / steps as f32, PI * column as f32 / steps as f32);
        let radius = 0.9 + 0.1 * (9.0 * down).sin() * (7.0 * around).sin();
        [down.sin() * around.cos(), down.cos(), down.sin() * around.sin()].map(|it| it * radius)
    };
    let squares = (0..2 * steps * steps).map(|at| {
        [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[u, v]| point(at % steps + u, at / steps + v))
    });
    squares.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

/// Triangles all through a cube, each about as large as the space between them.
fn soup(count: usize) -> Vec<Triangle> {
    let (mut random, reach) = (fastrand::Rng::with_seed(1), 1.0 / (count as f32).cbrt());
    let mut near =
        |centre: Point, reach: f32| centre.map(|it| it + reach * (2.0 * random.f32() - 1.0));
    let one = |_| {
        let centre = near([0.0; 3], 1.0);
        array::from_fn(|_| near(centre, reach))
    };
    (0..count).map(one).collect()
}

fn camera_rays(side: usize) -> Vec<[Point; 2]> {
    let one = |index: usize| {
        let [x, y] = [index % side, index / side].map(|it| (it as f32 + 0.5) / side as f32 - 0.5);
        [[0.1, 0.2, 4.0], [0.5 * x, 0.5 * y, -1.0]]
    };
    (0..side * side).map(one).collect()
}

fn random_rays(side: usize) -> Vec<[Point; 2]> {
    let one = |index: usize| {
        let mut random = fastrand::Rng::with_seed(index as u64);
        array::from_fn(|_| array::from_fn(|_| 2.0 * random.f32() - 1.0))
    };
    (0..side * side).map(one).collect()
}

/// The triangles with the padding that Embree needs after them, and the indices of their vertices.
fn for_embree(triangles: &[Triangle]) -> (Vec<Triangle>, Vec<[u32; 3]>) {
    let indices = (0..triangles.len() as u32).map(|it| [0, 1, 2].map(|corner| 3 * it + corner));
    ([triangles, &[Triangle::default()]].concat(), indices.collect())
}

pub fn report() {
    report_builds();
    println!(
        "\nFor each ray, in {SIZES:?} triangles: instructions of a wave, and estimated cycles of the whole card"
    );
    for gpu in ["gfx1030", "gfx1100", "gfx1201", "gfx942"] {
        let [small, large] = [SMALL, LARGE].map(|side| costs(gpu, side, true));
        // A GPU without the instruction has run the software path already.
        let software = has_box_test(gpu).then(|| costs(gpu, SMALL, false));
        let cases = SCENES.iter().flat_map(|scene| KINDS.iter().map(move |kind| (scene.0, kind.0)));
        for (case, (scene, kind)) in cases.enumerate() {
            let instructions = small[case].map(|it| it.instructions);
            print!("{gpu:8} {scene:8} {kind:7} instructions {instructions:5.1?}");
            if let Some(software) = &software {
                let ratio = |size: usize| instructions[size] / software[case][size].instructions;
                print!(", {:.2?} of software's", [0, 1].map(ratio));
            }
            for (side, costs) in [(SMALL, &small), (LARGE, &large)] {
                let cycles = costs[case].map(|it| it.cycles);
                print!(
                    "; at {side}², cycles {cycles:.2?}, growing {:.2} times",
                    cycles[1] / cycles[0]
                );
            }
            println!();
        }
    }
}

fn report_builds() {
    println!("Building a million triangles, the median of 5 in ms");
    let (context, device) = (Context::default(), embree::Device::new());
    let median = |work: &mut dyn FnMut()| {
        clock::median((0..5).map(|_| clock::of(&mut *work).wall)).as_secs_f64() * 1e3
    };
    for (name, scene) in SCENES {
        let all = scene(SIZES[1]);
        let (vertices, (padded, indices)) = (Gpu::get().buffer(&all), for_embree(&all));
        let address = vertices.address();
        let input = [triangles(&address, all.len(), &OPAQUE)];
        for (quality, flags) in
            [("default", OPTIX_BUILD_FLAG_NONE), ("fast build", OPTIX_BUILD_FLAG_PREFER_FAST_BUILD)]
        {
            let mut structure = context.build(flags.0, &input);
            let options = build_options(flags.0, OPTIX_BUILD_OPERATION_BUILD);
            let build = Captured::new(|stream| {
                let status = context.queue_build(stream.cast(), options, &input, &mut structure);
                assert_eq!(status, OPTIX_SUCCESS);
            });
            let whole = median(&mut || build.run());
            // The boxes of the last run stay where the host reads them.
            build.disable_kernels();
            let ours = median(&mut || build.run());
            let mut scenes = Vec::new();
            let theirs = median(&mut || scenes.push(device.build(&padded, &indices, flags.0 != 0)));
            println!(
                "{name:8} {quality:11} Embree {theirs:4.0}; the host's step and the copies {ours:4.0}, ratio {:.2}; \
                 with the kernels {whole:4.0}, ratio {:.2}",
                ours / theirs,
                whole / theirs
            );
        }
    }
}

/// Work in a graph, where it can be timed without its kernels. Emulating those takes longer than all the rest.
struct Captured {
    stream: CUstream,
    graph: CUgraph,
    executable: CUgraphExec,
}

impl Captured {
    fn new(queue: impl FnOnce(CUstream)) -> Self {
        let driver = Gpu::get().driver();
        let (mut stream, mut graph, mut executable) = Default::default();
        // SAFETY: each result has a place to go.
        unsafe {
            call!(driver, cuStreamCreate(&mut stream, CU_STREAM_NON_BLOCKING)).unwrap();
            call!(driver, cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL)).unwrap();
            queue(stream);
            call!(driver, cuStreamEndCapture(stream, &mut graph)).unwrap();
            call!(driver, cuGraphInstantiateWithFlags(&mut executable, graph, 0)).unwrap();
        }
        Self { stream, graph, executable }
    }

    fn run(&self) {
        let driver = Gpu::get().driver();
        // SAFETY: the caller keeps the buffers of the work alive.
        unsafe {
            call!(driver, cuGraphLaunch(self.executable, self.stream)).unwrap();
            call!(driver, cuStreamSynchronize(self.stream)).unwrap();
        }
    }

    fn disable_kernels(&self) {
        let (driver, mut nodes, mut count) = (Gpu::get().driver(), [ptr::null_mut(); 64], 64);
        // SAFETY: each result has a place to go, and the nodes have room for the count.
        unsafe {
            call!(driver, cuGraphGetNodes(self.graph, nodes.as_mut_ptr(), &mut count)).unwrap();
            for &node in &nodes[..count] {
                let mut kind = CU_GRAPH_NODE_TYPE_EMPTY;
                call!(driver, cuGraphNodeGetType(node, &mut kind)).unwrap();
                if kind == CU_GRAPH_NODE_TYPE_KERNEL {
                    call!(driver, cuGraphNodeSetEnabled(self.executable, node, 0)).unwrap();
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Cost {
    instructions: f64,
    cycles: f64,
}

/// What a ray costs at each of the sizes, for each scene and each kind of ray.
fn costs(gpu: &str, side: usize, may_use_hardware: bool) -> Vec<[Cost; 2]> {
    let mut child = crate::job(RAYS);
    child.arg(side.to_string()).env("CARMINE_EMULATOR_GPUS", gpu);
    child.env("CARMINE_OPTIX_HARDWARE", u8::from(may_use_hardware).to_string());
    child.envs(["CARMINE_EMULATOR_COUNTS", "CARMINE_EMULATOR_ESTIMATES"].map(|it| (it, "-")));
    let log = execute(&mut child).success().stderr;
    // Each launch prints its counts, and then its estimate.
    let numbers = log.lines().filter(|it| it.starts_with("__optix_pipeline")).map(|line| {
        line.split('\t').nth(1).unwrap().parse::<f64>().unwrap() / (side * side) as f64
    });
    let numbers = Vec::from_iter(numbers);
    let launches = numbers.chunks(2).map(|it| Cost { instructions: it[0], cycles: it[1] });
    Vec::from_iter(launches).as_chunks().0.to_vec()
}

/// Traces each kind of ray through each scene, and checks the distances against Embree's.
pub fn trace_all(side: usize) {
    let options = OptixPipelineCompileOptions {
        traversableGraphFlags: OPTIX_TRAVERSABLE_GRAPH_FLAG_ALLOW_SINGLE_GAS.0,
        numPayloadValues: 2,
        pipelineLaunchParamsVariableName: c"parameters".as_ptr(),
        pipelineLaunchParamsSizeInBytes: 24,
        usesPrimitiveTypeFlags: OPTIX_PRIMITIVE_TYPE_FLAGS_TRIANGLE.0 as u32,
        ..Default::default()
    };
    let (context, device) = (Context::default(), embree::Device::new());
    let module = context.module(&options, &compile("benches/speed/rays.cu", "--ptx")).unwrap();
    let groups = [
        (OPTIX_PROGRAM_GROUP_KIND_RAYGEN, "__raygen__distance"),
        (OPTIX_PROGRAM_GROUP_KIND_MISS, "__miss__distance"),
        (OPTIX_PROGRAM_GROUP_KIND_HITGROUP, "__closesthit__distance"),
    ]
    .map(|(kind, name)| context.group(kind, &[Some((module, name))]).unwrap());
    let pipeline = context.pipeline(&options, [1, 1], &groups).unwrap();
    let [ray_generation, miss, hit] = groups.map(|group| Some(records([(group, 0)])));
    let table = Table { ray_generation, miss, hit, ..Table::default() };
    for (_, scene) in SCENES {
        let built = SIZES.map(scene).map(|all| {
            let (vertices, embree_input) = (Gpu::get().buffer(&all), for_embree(&all));
            let structure = context.build(0, &[triangles(&vertices.address(), all.len(), &OPAQUE)]);
            let judge = device.build(&embree_input.0, &embree_input.1, true);
            (structure, judge, vertices, embree_input)
        });
        for rays in KINDS.map(|(_, kind)| kind(side)) {
            let (on_device, distances) =
                (Gpu::get().buffer(&rays), Gpu::get().buffer(&vec![0f32; rays.len()]));
            for (structure, judge, ..) in &built {
                let parameters = [structure.handle, on_device.address(), distances.address()];
                table.launch(pipeline, parameters, [side as u32, side as u32, 1]).unwrap();
                // Rounding decides for a ray that passes within about 10⁻⁴ of a triangle's size from its edge.
                let agrees =
                    |&(&ray, ours): &(&[Point; 2], f32)| (ours - judge.distance(ray)).abs() <= 1e-3;
                let count = rays.len() - rays.iter().zip(distances.read()).filter(agrees).count();
                assert!(count < rays.len() / 1000, "{count} rays differ from Embree's");
            }
        }
    }
}
