//! Compares each kernel as nvcc and Carmine compile it with the same source as hipRTC compiles it.
//! On the emulator the cost is the number of instructions executed, and on a card it is time.

use std::{array, env, fs, ptr, time::Duration};

use carmine_tests::Gpu;

use crate::{
    cases::{self, Case},
    clock::{self, Times},
    estimated::mean_and_worst,
    routes::{self, Route, synchronise},
};

pub const COUNTS: &str = "CARMINE_EMULATOR_COUNTS";
pub const ESTIMATES: &str = "CARMINE_EMULATOR_ESTIMATES";

const EMULATED: bool = cfg!(driver = "emulator");
/// How many launches are timed.
const LAUNCHES: u32 = if EMULATED { 3 } else { 100 };

#[derive(Default)]
struct Measured {
    /// All instructions, and the scalar, vector, memory and matrix ones. Zero on a card.
    counts: [u64; 5],
    /// The emulator's estimate of the cycles, and what bounds them. Empty on a card.
    estimate: String,
    /// The mean times of one launch.
    times: Times,
    scratch_bytes: i32,
    resident_blocks: i32,
}

/// The fields that the emulator has logged for the kernel's last dispatch, in the file that `setting` names.
fn logged(setting: &str, kernel: &str) -> Option<Vec<String>> {
    let lines = fs::read_to_string(env::var_os(setting)?).unwrap();
    let line = lines.lines().rfind(|line| line.starts_with(kernel)).unwrap();
    Some(line.split('\t').skip(1).map(String::from).collect())
}

fn measure(route: &Route, case: &Case) -> Measured {
    let kernel = route.kernel(case.name);
    let buffers: Vec<_> = case.buffers.iter().map(|it| Gpu::get().buffer(it)).collect();
    let values: Vec<_> =
        buffers.iter().map(|it| it.address()).chain(case.scalars.clone()).collect();
    let arguments: Vec<_> = values.iter().map(ptr::from_ref).collect();
    let run = |launches| {
        // SAFETY: a case holds what its kernel takes.
        (0..launches).for_each(|_| unsafe { kernel.launch(case.grid, case.block, 0, &arguments) });
        synchronise();
    };
    run(1);
    let counts = logged(COUNTS, case.name)
        .map_or([0; 5], |fields| array::from_fn(|index| fields[index].parse().unwrap()));
    let estimate = logged(ESTIMATES, case.name).map(|it| format!("{} ({})", it[0], it[2]));
    assert!((case.is_right)(&buffers[0].read()), "{} gives a wrong result", case.name);
    let Times { wall, cpu } = clock::of(|| run(LAUNCHES));
    Measured {
        counts,
        estimate: estimate.unwrap_or_default(),
        times: Times { wall: wall / LAUNCHES, cpu: cpu / LAUNCHES },
        scratch_bytes: kernel.scratch_bytes(),
        resident_blocks: kernel.resident_blocks(case.block.iter().product()),
    }
}

/// Measures `case` on both routes and prints a row. Returns the ratio of their costs.
fn compare(routes: &[Route; 2], case: &Case) -> f64 {
    let both = routes.each_ref().map(|route| measure(route, case));
    let cost = |it: &Measured| match EMULATED {
        true => it.counts[0] as f64,
        false => it.times.wall.as_secs_f64() * 1e6,
    };
    let pair = |cell: &dyn Fn(&Measured) -> String| both.each_ref().map(cell).join(" / ");
    let ratio = cost(&both[0]) / cost(&both[1]);
    println!(
        "| {} | {} | {ratio:.2} | {} | {} | {} | {} | {} |",
        case.name,
        pair(&|it| format!("{:.0}", cost(it))),
        pair(&|it| it.estimate.clone()),
        pair(&|it| it.counts[3].to_string()),
        pair(&|it| it.counts[4].to_string()),
        pair(&|it| it.scratch_bytes.to_string()),
        pair(&|it| it.resident_blocks.to_string()),
    );
    ratio
}

/// Runs each kernel through Carmine alone, checks its result, and prints the emulator's speed.
pub fn run_each() {
    let route = routes::through_carmine("kernels.cu");
    let all: Vec<_> = cases::all().iter().map(|case| measure(&route, case)).collect();
    measure(&routes::through_carmine("cores.cu"), &cases::mma_product());
    let instructions: u64 = all.iter().map(|it| it.counts[0]).sum();
    let cpu: Duration = all.iter().map(|it| it.times.cpu).sum();
    let rate = instructions as f64 / cpu.as_secs_f64() / 1e6;
    println!("The emulator ran {rate:.0} million wave instructions a second on each core.");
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
    let counts = "Estimated cycles (a model) | Memory instructions | Matrix instructions";
    println!("| Kernel | {cost} | Ratio | {counts} | Scratch bytes | Resident blocks |");
    println!("|---|---|---|---|---|---|---|---|");
    let routes = routes::both("kernels.cu");
    let ratios: Vec<_> = cases::all().iter().map(|it| compare(&routes, it)).collect();
    if gpu.starts_with("gfx11") {
        compare(&routes::both("cores.cu"), &cases::mma_product());
    }

    let (count, (mean, worst)) = (ratios.len(), mean_and_worst(&ratios));
    println!(
        "\nOver the {count} kernels that use no matrix instructions, the ratio has a geometric"
    );
    println!("mean of {mean:.2} and a maximum of {worst:.2}.");
}
