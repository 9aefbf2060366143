//! Runs programs on the emulator with both builds, and compares each kernel's executed instructions and
//! its occupancy.

use std::{collections::BTreeMap, env, ffi::OsString, fs, path::Path, process::Command};

use carmine_tests::{Program, execute, llama};

use super::{GPUS, builds};
use crate::kernels::COUNTS;

/// A kernel is listed if it executes more than this many times the release's instructions.
const NOTABLE: f64 = 1.02;

#[derive(Default)]
struct Kernel {
    instructions: u64,
    /// How many of its largest blocks a SIMD has registers for. The release gives some kernels blocks
    /// of twice the size, with half of the lanes idle.
    blocks: f64,
    lds_bytes: u64,
}

/// Runs a command line, and returns the kernels that it launched, by name.
fn run(build: &Path, gpu: &str, words: &[OsString]) -> BTreeMap<String, Kernel> {
    let (dump, counts) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    // On one core the emulator is deterministic, and so is the number of times that a block polls.
    let mut command = Command::new("taskset");
    // SAFETY: the function has no parameters.
    command.args(["-c", &unsafe { libc::sched_getcpu() }.to_string()]).arg(build.join("carmine"));
    command.args(["run", &format!("--emulate={gpu}"), "--"]).args(words);
    // Both builds run on this one's emulator, since CUB sizes its grids by the GPU's occupancy.
    command.env("LD_PRELOAD", carmine_tests::dist().join("emulator/libhsa-runtime64.so.1"));
    command.env("CARMINE_TEST_DIST", build).env("CUDA_CACHE_DISABLE", "1");
    execute(command.env("CARMINE_DUMP_DIR", dump.path()).env(COUNTS, counts.path())).success();

    let files = fs::read_dir(&dump).unwrap().map(|entry| entry.unwrap().path());
    let assemblies = files.filter(|it| it.extension().is_some_and(|it| it == "s"));
    let mut kernels: BTreeMap<_, _> =
        assemblies.map(|path| describe(&fs::read_to_string(path).unwrap(), gpu)).collect();
    for line in fs::read_to_string(counts).unwrap().lines() {
        let fields: Vec<_> = line.split('\t').collect();
        // The other kernels are HIP's own.
        if let Some(kernel) = kernels.get_mut(fields[0]) {
            kernel.instructions += fields[1].parse::<u64>().unwrap();
        }
    }
    kernels.retain(|_, kernel| kernel.instructions > 0);
    kernels
}

/// Reads a kernel's name and its needs from the metadata in its assembly.
fn describe(assembly: &str, gpu: &str) -> (String, Kernel) {
    let field = |name| assembly.split_once(name).unwrap().1.split_whitespace().next().unwrap();
    let number = |name| field(name).parse::<u64>().unwrap();
    // A SIMD's vector registers, the unit in which a wave gets them, and its slots for waves.
    let (registers, unit, slots) = if gpu == "gfx942" { (512, 8, 8) } else { (1536, 24, 16) };
    let waves = (registers / number(".vgpr_count:").max(1).next_multiple_of(unit)).min(slots);
    let threads = waves * number(".wavefront_size:");
    let blocks = threads as f64 / number(".max_flat_workgroup_size:") as f64;
    let kernel =
        Kernel { instructions: 0, blocks, lds_bytes: number(".group_segment_fixed_size:") };
    (field(".amdhsa_kernel").into(), kernel)
}

fn compare(title: &str, gpu: &str, words: &[OsString], notes: &mut Vec<String>) {
    let [ours, theirs] = builds().map(|build| run(&build, gpu, words));
    assert!(ours.keys().eq(theirs.keys()), "{title} has launched other kernels");
    let total = |all: &BTreeMap<_, Kernel>| all.values().map(|it| it.instructions).sum::<u64>();
    let (mut worst, mut lowered) = (0.0, 0);
    for ((name, ours), theirs) in ours.iter().zip(theirs.values()) {
        let ratio = ours.instructions as f64 / theirs.instructions as f64;
        let is_lowered = ours.blocks < theirs.blocks || ours.lds_bytes > theirs.lds_bytes;
        (worst, lowered) = (ratio.max(worst), lowered + usize::from(is_lowered));
        if ratio > NOTABLE || is_lowered {
            let occupancy = ours.blocks / theirs.blocks;
            notes.push(format!("{gpu}: instructions {ratio:.3}, occupancy {occupancy:.2}: {name}"));
        }
    }
    let (count, ratio) = (ours.len(), total(&ours) as f64 / total(&theirs) as f64);
    println!("| {title} | {gpu} | {count} | {ratio:.3} | {worst:.3} | {lowered} |");
}

pub fn report() {
    let sorts = Program::nvcc(&["benches/speed/release/sorts.cu"], &["-arch=compute_86", "-w"]);
    let logits = llama::build();
    let mut llama = vec![logits.path().into(), llama::model("Q8_0").into(), "gpu".into()];
    llama.extend(llama::PROMPTS.map(|it| it.0.into()));
    let kernels = [env::current_exe().unwrap().into(), crate::EACH_KERNEL.into()];

    println!("\nInstructions executed on the emulator, over those of the release.\n");
    println!(
        "| Program | GPU | Kernels | In all | The worst kernel | Kernels with less occupancy |"
    );
    println!("|---|---|---|---|---|---|");
    let mut notes = Vec::new();
    for gpu in GPUS {
        compare("The benchmark's kernels", gpu, &kernels, &mut notes);
        compare("CUB's sorts and scan", gpu, &[sorts.path().into()], &mut notes);
    }
    // The release cannot launch llama.cpp's attention kernel on a GPU with 64-lane waves.
    compare("llama.cpp", GPUS[0], &llama, &mut notes);
    notes.iter().for_each(|note| println!("\n{note}"));
}
