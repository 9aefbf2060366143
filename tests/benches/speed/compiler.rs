//! Times the compiler on llama.cpp's largest module, beside `ptxas` compiling that whole module.
//!
//! Only `precompile` does the same work as `ptxas`. Loading compiles one kernel, or none on a cache
//! hit, and `check` generates no code. Those times are reported because a user waits for them.

use std::{
    env, fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use carmine_tests::{Gpu, dist, execute, toolkit};

use crate::clock::{self, median};

/// The PTX of each module of llama.cpp.
pub fn modules() -> Vec<String> {
    let file = fs::read(toolchain::CORPUS.prefix().join("lib/libggml-cuda.so")).unwrap();
    let images = fatbin::images(&file).unwrap();
    images.iter().map(|image| image.select(86).unwrap().text().unwrap()).collect()
}

/// The length of each kernel's PTX, and its name.
pub fn kernels(ptx: &str) -> impl Iterator<Item = (usize, &str)> {
    ptx.split(".entry ").skip(1).map(|it| (it.len(), it.split('(').next().unwrap()))
}

/// Prints the seconds from a module's text to a kernel that is ready to launch.
pub fn load(file: &str, kernel: &str) {
    let (gpu, ptx) = (Gpu::with_cache(), fs::read(file).unwrap());
    // HIP compiles its own kernels at a process's first copy, whatever the program.
    gpu.buffer(&[0u8]);
    let start = Instant::now();
    let module = gpu.load(ptx).unwrap();
    let function = module.function(kernel).unwrap();
    // SAFETY: the function's module is loaded.
    unsafe { driver_client::call!(gpu.driver(), cuFuncLoad(function.handle())) }.unwrap();
    print!("{}", start.elapsed().as_secs_f64());
}

fn time(command: &mut Command) -> clock::Times {
    clock::of(|| drop(execute(command).success()))
}

pub fn report() {
    let (folder, ptx) =
        (tempfile::tempdir().unwrap(), modules().into_iter().max_by_key(String::len).unwrap());
    let (file, carmine) = (folder.path().join("module.ptx"), dist().join("carmine"));
    fs::write(&file, &ptx).unwrap();
    let with_cache = |program: &Path, cache: &str| {
        let mut command = Command::new(program);
        command
            .env("CARMINE_CACHE_DIR", folder.path().join(cache))
            .env_remove("CUDA_CACHE_DISABLE");
        command
    };
    let own = |arguments: &[&str]| -> f64 {
        let mut command = with_cache(&env::current_exe().unwrap(), "loads");
        execute(command.args(arguments)).success().stdout.parse().unwrap()
    };

    let mut ptxas = Command::new(toolkit("bin/ptxas"));
    let baseline = time(ptxas.args(["-arch=sm_86", "-o", "/dev/null"]).arg(&file)).cpu;
    let (bytes, kernels) = (ptx.len(), ptx.matches(".entry ").count());
    println!("\nThe module has {bytes} bytes and {kernels} kernels. ptxas compiles all of them in");
    println!(
        "{baseline:.1?} of CPU time. Only `precompile` does the same work; the other rows are"
    );
    println!("what a user waits for, and do not compare the speed of the two compilers.\n");
    println!("| Work | Kernels compiled | Time | ptxas's time over this |\n|---|---|---|---|");
    let row = |work: &str, compiled: usize, time: Duration| {
        let ratio = baseline.div_duration_f64(time);
        println!("| {work} | {compiled} of {kernels} | {time:.2?} | {ratio:.1} |");
    };

    let (name, (_, median_kernel)) = (file.to_str().unwrap(), median(self::kernels(&ptx)));
    let load = || Duration::from_secs_f64(own(&[crate::LOAD, name, median_kernel]));
    row("Loading the module and its median kernel, empty cache", 1, load());
    row("The same, as a cache hit", 0, median([(); 5].map(|()| load())));
    let mut precompile = with_cache(&carmine, "all");
    precompile.args(["precompile", "--arch=gfx1100", name]);
    let all = clock::with_workers(|| drop(execute(&mut precompile).success()));
    row("`precompile`, CPU time", kernels, all.cpu);
    row("`precompile`, wall time on all cores", kernels, all.wall);
    row(
        "`check`, which generates no machine code",
        0,
        median([(); 5].map(|()| time(Command::new(&carmine).args(["check", name])).wall)),
    );
    let peak = 1024.0 * own(&[crate::PEAK, carmine.to_str().unwrap(), "check", name]);
    println!("\nAt its peak `check` holds {:.1} times the input.", peak / bytes as f64);
}
