//! Runs a small language model with conda-forge's CUDA build of llama.cpp, with all layers on the
//! GPU and flash attention on. It compares the logits with those that the same library computes on
//! the CPU. `cargo xtask conformance llama` runs it.

use std::{fs, path::Path, time::Instant};

use carmine_tests::{
    Outcome, emulated_gpu, execute,
    llama::{PROMPTS, build, model},
    log::{compile_seconds, total_compile_seconds},
    on_driver,
};

/// The bound on the [`distance`] from the CPU's logits. It is wide because llama.cpp rounds each layer's
/// input to 8 bits, so a sum that differs in its last bit can move a value by a whole step.
const TOLERANCE: f64 = 0.15;

/// A sharper bound: on average, the GPU may be only this many times as far as the CPU from a run that
/// does not round.
const TIMES_THE_CPUS_ERROR: f64 = 1.25;

const LAYERS: usize = 30;

/// The logits of each line, and the likeliest token.
fn logits(run: &Outcome) -> Vec<(Vec<f64>, &str)> {
    let lines = run.stdout.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines
        .map(|(all, best)| (all.split(' ').map(|it| it.parse().unwrap()).collect(), best))
        .collect()
}

/// The root mean square of the difference, divided by the standard deviation of `wanted`.
fn distance(got: &[f64], wanted: &[f64]) -> f64 {
    assert_eq!(got.len(), wanted.len());
    let mean = wanted.iter().sum::<f64>() / wanted.len() as f64;
    let spread: f64 = wanted.iter().map(|it| (it - mean).powi(2)).sum();
    (got.iter().zip(wanted).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / spread).sqrt()
}

/// How many launches had a kernel of that name, and the matrix instructions that they executed.
fn launches(counts: &Path, kernel: &str) -> (usize, u64) {
    let counts = fs::read_to_string(counts).unwrap();
    let lines = counts.lines().filter(|line| line.contains(kernel));
    let matrix = lines.map(|line| line.rsplit('\t').next().unwrap().parse::<u64>().unwrap());
    matrix.fold((0, 0), |(launches, sum), each| (launches + 1, sum + each))
}

/// Prints what a run has compiled, and gives the number of compiles.
fn report_compiling(state: &str, log: &str) -> usize {
    let jobs = ["kernel", "a module"];
    let [kernels, modules] = jobs.map(|job| compile_seconds(log, job).len());
    let total: f64 = jobs.iter().map(|job| total_compile_seconds(log, job)).sum();
    println!("{state}: {kernels} kernels of {modules} modules compiled in {total:.1} s");
    kernels + modules
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn logits_agree_with_the_cpus() {
    let (program, folder) = (build(), tempfile::tempdir().unwrap());
    let run = |device: &str, name: &str| {
        let model = model(if name == "unrounded" { "F32" } else { "Q8_0" });
        let (mut command, start) = (on_driver(&emulated_gpu(), "30m"), Instant::now());
        command.arg(program.path()).arg(&model).arg(device).args(PROMPTS.map(|it| it.0));
        command.env("CARMINE_CACHE_DIR", folder.path().join("cache")).env("CARMINE_LOG", "info");
        let outcome = execute(command.env("CARMINE_EMULATOR_COUNTS", folder.path().join(name)));
        println!("{name}: ran for {:.1?}", start.elapsed());
        assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
        outcome
    };
    let [cold, warm, cpu] = [run("gpu", "cold"), run("gpu", "warm"), run("cpu", "cpu")];
    assert!(cold.stderr.contains(&format!("offloaded {0}/{0} layers to GPU", LAYERS + 1)));
    assert!(cold.stdout == warm.stdout);
    if cfg!(not(driver = "nvidia")) {
        assert!(report_compiling("cold", &cold.stderr) > 0);
        assert_eq!(report_compiling("warm", &warm.stderr), 0);
    }

    let (got, wanted) = (logits(&cold), logits(&cpu));
    assert_eq!([got.len(), wanted.len()], [2 * PROMPTS.len(); 2]);
    let unrounded = run("cpu", "unrounded");
    let unrounded = logits(&unrounded);
    let [between, ours, theirs] = [(&got, &wanted), (&got, &unrounded), (&wanted, &unrounded)]
        .map(|(a, b)| a.iter().zip(b).map(|(a, b)| distance(&a.0, &b.0)).collect::<Vec<_>>());
    println!("From GPU to CPU: {between:.3?}\nTo no rounding: {ours:.3?} and {theirs:.3?}");
    assert!(between.iter().all(|&it| it < TOLERANCE));
    assert!(ours.iter().sum::<f64>() < TIMES_THE_CPUS_ERROR * theirs.iter().sum::<f64>());
    for (lines, (_, word)) in got.chunks(2).zip(PROMPTS) {
        assert!(lines[1].1.ends_with(word), "{} is not {word}", lines[1].1);
    }

    if cfg!(driver = "emulator") {
        let [tiled, vector, attention] = ["mul_mat_q", "mul_mat_vec_q", "flash_attn_ext"]
            .map(|kernel| launches(&folder.path().join("cold"), kernel));
        println!(
            "Launches and matrix instructions: {tiled:?} of tiled products, {vector:?} of products with vectors, {attention:?} of attention"
        );
        // A layer has seven products, of which two may be fused.
        assert!(tiled.0 > 0 && tiled.0 + vector.0 >= 6 * LAYERS * got.len());
        assert_eq!(attention.0, LAYERS * got.len());
        assert_eq!(launches(&folder.path().join("cold"), "gemm").0, 0);
    }
}

/// llama.cpp multiplies an F16 model by more than 16 tokens with cuBLAS. It rounds each product's input and
/// result to 11 bits, which is an eighth of the error that [`TOLERANCE`] allows for.
#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn an_f16_model_agrees_through_cublas() {
    const PROMPT: &str =
        "January, February, March, April, May, June, July, August, September, October,";
    let (program, folder) = (build(), tempfile::tempdir().unwrap());
    let [gpu, cpu] = ["gpu", "cpu"].map(|device| {
        let mut command = on_driver(&emulated_gpu(), "30m");
        command.arg(program.path()).arg(model("F16")).args([device, PROMPT]);
        // For this batch, llama.cpp gives the last layer's fused kernel one buffer as input and as output.
        command.env("GGML_CUDA_DISABLE_FUSION", "1");
        command.env("CARMINE_CACHE_DIR", folder.path().join("cache"));
        execute(command.env("CARMINE_EMULATOR_COUNTS", folder.path().join(device))).success()
    });
    let (got, wanted) = (logits(&gpu), logits(&cpu));
    assert_eq!([got.len(), wanted.len()], [2; 2]);
    let distances = Vec::from_iter(got.iter().zip(&wanted).map(|(a, b)| distance(&a.0, &b.0)));
    println!("F16, from GPU to CPU: {distances:.4?}");
    assert!(distances.iter().all(|&it| it < TOLERANCE / 8.0));
    assert!(got[1].1.ends_with("November"), "{}", got[1].1);
    if cfg!(driver = "emulator") {
        let (products, _) = launches(&folder.path().join("gpu"), "carmine_product_f16");
        println!("Launches of our product: {products}");
        assert!(products >= 6 * LAYERS);
    }
}
