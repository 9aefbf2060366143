//! Compares each kernel as nvcc and Carmine compile it with the same source as hipRTC compiles it.
//! On the emulator the cost is the number of instructions executed, and on a card it is time.

use std::{env, fs, ptr, time::Duration};

use carmine_tests::Gpu;

use crate::{
    cases::{self, Case},
    clock::{self, Times},
    routes::{self, Route, synchronise},
};

pub const COUNTS: &str = "CARMINE_EMULATOR_COUNTS";

const EMULATED: bool = cfg!(driver = "emulator");
/// How many launches are timed.
const LAUNCHES: u32 = if EMULATED { 3 } else { 100 };

#[derive(Default)]
struct Measured {
    /// All instructions, and the scalar, vector, memory and matrix ones. Zero on a card.
    counts: [u64; 5],
    /// The mean times of one launch.
    times: Times,
    scratch_bytes: i32,
    resident_blocks: i32,
}

fn measure(route: &Route, case: &Case) -> Measured {
    let kernel = route.kernel(case.name);
    let buffers: Vec<_> = case.buffers.iter().map(|it| Gpu::get().buffer(it)).collect();
    let values: Vec<_> =
        buffers.iter().map(|it| it.address()).chain(case.scalars.clone()).collect();
    let arguments: Vec<_> = values.iter().map(ptr::from_ref).collect();
    let run = |launches| {
        // SAFETY: a case holds what its kernel takes.
        (0..launches).for_each(|_| unsafe { kernel.launch(case.grid, case.block, &arguments) });
        synchronise();
    };
    run(1);
    let counts = env::var_os(COUNTS).map_or([0; 5], |file| {
        let lines = fs::read_to_string(file).unwrap();
        let line = lines.lines().rfind(|line| line.starts_with(case.name)).unwrap();
        let mut fields = line.split('\t').skip(1);
        [(); 5].map(|()| fields.next().unwrap().parse().unwrap())
    });
    assert!((case.is_right)(&buffers[0].read()), "{} gives a wrong result", case.name);
    let Times { wall, cpu } = clock::of(|| run(LAUNCHES));
    Measured {
        counts,
        times: Times { wall: wall / LAUNCHES, cpu: cpu / LAUNCHES },
        scratch_bytes: kernel.scratch_bytes(),
        resident_blocks: kernel.resident_blocks(case.block.iter().product()),
    }
}

/// Measures `case` on both routes and prints a row. Returns the ratio of their costs, and Carmine's
/// measurement.
fn compare(routes: &[Route; 2], case: &Case) -> (f64, Measured) {
    let both = routes.each_ref().map(|route| measure(route, case));
    let cost = |it: &Measured| match EMULATED {
        true => it.counts[0] as f64,
        false => it.times.wall.as_secs_f64() * 1e6,
    };
    let pair = |cell: &dyn Fn(&Measured) -> String| both.each_ref().map(cell).join(" / ");
    let ratio = cost(&both[0]) / cost(&both[1]);
    println!(
        "| {} | {} | {ratio:.2} | {} | {} | {} | {} |",
        case.name,
        pair(&|it| format!("{:.0}", cost(it))),
        pair(&|it| it.counts[3].to_string()),
        pair(&|it| it.counts[4].to_string()),
        pair(&|it| it.scratch_bytes.to_string()),
        pair(&|it| it.resident_blocks.to_string()),
    );
    let [ours, _] = both;
    (ratio, ours)
}

/// Runs each kernel through Carmine alone, and checks its result.
pub fn run_each() {
    let route = routes::through_carmine("kernels.cu");
    cases::all().iter().for_each(|case| _ = measure(&route, case));
    measure(&routes::through_carmine("cores.cu"), &cases::mma_product());
}

pub fn report() {
    let gpu = routes::gpu_name();
    let (place, cost) = match EMULATED {
        true => ("an emulated", "Instructions executed (not time)"),
        false => ("a", "Microseconds"),
    };
    println!(
        "\nOn {place} {gpu}. Each pair is nvcc and Carmine / hipRTC, from one source with the"
    );
    println!("same loop unrolling. A ratio above 1 means that Carmine's code costs more.\n");
    let counts = "Memory instructions | Matrix instructions";
    println!("| Kernel | {cost} | Ratio | {counts} | Scratch bytes | Resident blocks |");
    println!("|---|---|---|---|---|---|---|");
    let routes = routes::both("kernels.cu");
    let (ratios, ours): (Vec<_>, Vec<_>) =
        cases::all().iter().map(|it| compare(&routes, it)).unzip();
    if gpu.starts_with("gfx11") {
        compare(&routes::both("cores.cu"), &cases::mma_product());
    }

    let count = ratios.len();
    let mean = ratios.iter().product::<f64>().powf(1.0 / count as f64);
    let worst = ratios.into_iter().fold(0.0, f64::max);
    println!(
        "\nOver the {count} kernels that use no matrix instructions, the ratio has a geometric"
    );
    println!(
        "mean of {mean:.2} and a maximum of {worst:.2}. That says nothing of kernels that use"
    );
    println!("the matrix cores, which can cost several times more: see docs/performance.md.");
    if EMULATED {
        let instructions: u64 = ours.iter().map(|it| it.counts[0]).sum();
        let cpu: Duration = ours.iter().map(|it| it.times.cpu).sum();
        let rate = instructions as f64 / cpu.as_secs_f64() / 1e6;
        println!("The emulator ran {rate:.0} million wave instructions a second on each core.");
    }
}
