//! Compares this build with the last release: what real kernels cost to run, and to compile.

pub mod blender;
mod execution;

use std::{env, fs, path::PathBuf, process::Command, time::Duration};

use carmine_tests::execute;

use crate::{clock, compiler};

/// One GPU of each wave width.
pub const GPUS: [&str; 2] = ["gfx1100", "gfx942"];

/// How many of llama.cpp's kernels are compiled. They are evenly spaced among all of them.
const SAMPLE: usize = 150;

/// The built release.
pub fn dist() -> PathBuf {
    env::var_os("CARMINE_TEST_RELEASE").expect("run this by `cargo xtask bench`").into()
}

fn builds() -> [PathBuf; 2] {
    [carmine_tests::dist(), dist()]
}

pub fn report() {
    execution::report();
    report_compiling();
}

/// The two builds take turns with each kernel, so that a busy spell of the machine slows both.
fn report_compiling() {
    let (modules, folder) = (compiler::modules(), tempfile::tempdir().unwrap());
    let kernels_of = |(index, ptx)| compiler::kernels(ptx).map(move |(_, name)| (index, name));
    let all: Vec<_> = modules.iter().map(String::as_str).enumerate().flat_map(kernels_of).collect();
    let sample: Vec<_> = (0..SAMPLE).map(|index| all[index * all.len() / SAMPLE]).collect();
    println!("\nCompiling {SAMPLE} of llama.cpp's {} kernels, in CPU time.\n", all.len());
    println!(
        "| GPU | This build | The release | Ratio | The worst kernel |\n|---|---|---|---|---|"
    );
    for gpu in GPUS {
        let times = |&(module, kernel): &(usize, &str)| {
            fs::write(folder.path().join("module.ptx"), &modules[module]).unwrap();
            builds().map(|build| {
                let mut command = Command::new(build.join("carmine"));
                command.args(["compile", "module.ptx", "--kernel", kernel, "--arch", gpu]);
                command.args(["-o", "code"]).current_dir(&folder);
                clock::of(|| drop(execute(&mut command).success())).cpu
            })
        };
        let times: Vec<_> = sample.iter().map(times).collect();
        let [ours, theirs] = [0, 1].map(|build| times.iter().map(|it| it[build]).sum::<Duration>());
        let worst = times.iter().map(|it| it[0].div_duration_f64(it[1])).fold(0.0, f64::max);
        let ratio = ours.div_duration_f64(theirs);
        println!("| {gpu} | {ours:.1?} | {theirs:.1?} | {ratio:.2} | {worst:.2} |");
    }
}
