//! The benchmarks behind `cargo xtask bench`: the cost of translated kernels, of the libraries, of
//! launches and of compiling. Each is measured beside its baseline in the same run.
//! docs/performance.md has the method and the results.

mod blas;
mod cases;
mod clock;
mod compiler;
mod convolution;
mod embree;
mod estimated;
mod graphs;
mod growth;
mod kernels;
mod launch;
mod llama;
mod math;
mod rays;
mod release;
mod routes;

use std::{
    env, fs,
    io::{self, Write},
    process::Command,
};

/// Private flags, with which the benchmark runs itself for a job that needs a process of its own.
const HIPRTC: &str = "--hiprtc";
const ON_ONE_GPU: &str = "--on-one-gpu";
const EACH_KERNEL: &str = "--each-kernel";
const LOAD: &str = "--load";
const RAYS: &str = "--rays";
const TRITON: &str = "--triton";
const PEAK: &str = "--peak";

/// A command that runs this benchmark again, for the job that one of those flags names.
fn job(flag: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(flag);
    command
}

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [HIPRTC, file, gpu] => {
            let code = carmine_tests::hiprtc::compile(&fs::read_to_string(file).unwrap(), gpu);
            io::stdout().write_all(&code).unwrap();
        }
        [ON_ONE_GPU] => kernels::report(),
        [EACH_KERNEL] => kernels::run_each(),
        [LOAD, file, kernel] => compiler::load(file, kernel),
        [RAYS, side] => rays::trace_all(side.parse().unwrap()),
        [TRITON, ref lines @ ..] => lines.iter().copied().for_each(llama::triton::launch),
        [PEAK, ref command @ ..] => clock::print_peak(command),
        [] => ["kernels", "launch", "compiler"].into_iter().for_each(part),
        ref parts => parts.iter().copied().for_each(part),
    }
}

fn part(name: &str) {
    match name {
        "kernels" if cfg!(driver = "emulator") => {
            ["gfx1100", "gfx942"].into_iter().for_each(emulate)
        }
        "kernels" => kernels::report(),
        "llama" => llama::report(),
        "blas" => blas::report(),
        "convolution" => convolution::report(),
        "fft" => math::report_transforms(),
        "math" => math::report_others(),
        "optix" => rays::report(),
        "launch" => launch::report(),
        "graphs" => graphs::report(),
        "compiler" => compiler::report(),
        "release" => release::report(),
        "blender" => release::blender::report(),
        "growth" => growth::report(),
        _ => panic!(
            "`{name}` is not one of kernels, llama, launch, graphs, compiler, blas, convolution, fft, math, optix, release, blender, growth"
        ),
    }
}

/// Estimating slows the emulator, so its speed is measured in a run of its own.
fn emulate(gpu: &str) {
    let settings = [kernels::COUNTS, kernels::ESTIMATES];
    for (flag, settings) in [(ON_ONE_GPU, &settings[..]), (EACH_KERNEL, &settings[..1])] {
        let (logs, mut child) = (tempfile::tempdir().unwrap(), job(flag));
        child.env("CARMINE_EMULATOR_GPUS", gpu);
        child.envs(settings.iter().map(|it| (it, logs.path().join(it))));
        assert!(child.status().unwrap().success());
    }
}
