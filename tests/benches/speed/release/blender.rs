//! Times a cold start of Blender, with this build and with the last release.

use std::{path::Path, process::Command};

use carmine_tests::{execute, python, source};

use crate::clock;

/// The cold start is what a render with an empty cache takes more than the same with a filled one.
pub fn report() {
    let python = python::with_blender().join("bin/python");
    println!(
        "\n| Build | First render | Second render | Cold start | Its CPU time |\n|---|---|---|---|---|"
    );
    let measure = |name: &str, build: &Path| {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(build.join("carmine"));
        command.args(["run", "--emulate", "--"]).arg(&python);
        command.arg(source("benches/speed/release/render.py")).current_dir(&folder);
        // The release has no settings by program.
        command.env("CARMINE_COMPUTE_CAPABILITY", "8.0");
        command.env("CARMINE_CACHE_DIR", folder.path()).env_remove("CUDA_CACHE_DISABLE");
        let [first, second] =
            [(); 2].map(|()| clock::with_workers(|| drop(execute(&mut command).success())));
        let (wall, cpu) = (first.wall - second.wall, first.cpu - second.cpu);
        println!("| {name} | {:.0?} | {:.0?} | {wall:.0?} | {cpu:.0?} |", first.wall, second.wall);
        wall
    };
    let ours = measure("This build", &carmine_tests::dist());
    let ratio = measure("The release", &super::dist()).div_duration_f64(ours);
    println!("\nThis build starts {ratio:.2} times as fast.");
}
