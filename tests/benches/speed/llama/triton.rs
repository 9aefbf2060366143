//! Triton's kernels, from its PTX and from its own AMD back end. Each side takes the best of the same tiles.

use std::{fs, process::Command, ptr};

use carmine_tests::{Gpu, execute, progress, python, source};
use half::f16;

use crate::{
    estimated::{self, Outcome},
    routes::{self, Route},
};

const TOKENS: usize = 512;
const WIDTH: usize = 4096;
const HEAD: usize = 128;
const CONTEXT: usize = 2048;

/// For each kernel, Carmine's outcome and the native one.
pub fn measure(gpu: &str) -> [(&'static str, [Outcome; 2]); 2] {
    let environment = python::environment("triton", "benches/speed/llama/requirements.txt");
    let folder = progress().join("triton-kernels");
    fs::create_dir_all(&folder).unwrap();
    let side = |target, lanes: u32| {
        let mut python = Command::new(environment.join("bin/python"));
        python.arg(source("benches/speed/llama/kernels.py")).arg(&folder).arg(target);
        python.arg(lanes.to_string()).env("TRITON_HOME", &folder);
        let listing = execute(&mut python).success().stdout;
        let mut child = crate::job(crate::TRITON);
        child.args(listing.lines()).current_dir(&folder);
        estimated::outcomes(child.env("CARMINE_EMULATOR_GPUS", gpu), super::SAMPLE)
    };
    let sides = <[_; 2]>::from(rayon::join(|| side("cuda", 32), || side(gpu, super::lanes(gpu))));
    let best = |kernel| {
        sides.each_ref().map(|outcomes| {
            let own = outcomes.iter().filter(|it| it.kernel == kernel);
            own.min_by(|a, b| a.microseconds.total_cmp(&b.microseconds)).unwrap().clone()
        })
    };
    [("Triton, matrix product", best("product")), ("Triton, attention", best("attention"))]
}

/// Launches the kernel that a line of `kernels.py` describes. It checks the first tile of the result, which
/// every sample computes.
pub fn launch(line: &str) {
    let words: Vec<_> = line.split(' ').collect();
    let (image, name) = (fs::read(words[0]).unwrap(), words[1]);
    let [rows, columns, threads, shared_bytes] = [2, 3, 4, 5].map(|it| words[it].parse().unwrap());
    let route = match words[0].starts_with("cuda") {
        true => Route::Carmine(Gpu::get().load(image).unwrap()),
        false => Route::native(image),
    };
    let is_product = name == "product";
    let mut random = fastrand::Rng::with_seed(1);
    let [out, left, right] = [TOKENS, TOKENS, WIDTH].map(|rows| {
        Vec::from_iter((0..rows * WIDTH).map(|_| f16::from_f32(2.0 * random.f32() - 1.0).to_bits()))
    });
    let buffers = [&out, &left, &right].map(|it| Gpu::get().buffer(it));
    let length = if is_product { WIDTH } else { CONTEXT };
    // Triton adds two pointers to scratch memory, which these kernels do not use.
    let values = [&buffers.each_ref().map(|it| it.address())[..], &[length as u64, 0, 0]].concat();
    let grid = [TOKENS / rows, WIDTH / columns, 1].map(|it| it as u32);
    let arguments: Vec<_> = values.iter().map(ptr::from_ref).collect();
    // SAFETY: the buffers are large enough for either kernel.
    unsafe {
        route.kernel(name).launch(grid, [threads as u32, 1, 1], shared_bytes as u32, &arguments)
    };
    routes::synchronise();

    let floats =
        |bits: Vec<u16>| Vec::from_iter(bits.into_iter().map(|it| f16::from_bits(it).to_f64()));
    let (found, left, right) = (floats(buffers[0].read()), floats(left), floats(right));
    let width = if is_product { WIDTH } else { HEAD };
    for (found, row) in found.chunks(width).zip(left.chunks(width)).take(rows) {
        let terms = if is_product { product(row, &right, columns) } else { attention(row, &right) };
        for (found, terms) in found.iter().zip(terms) {
            // The result and attention's weights are rounded to `f16`, each by at most 2^-11 of a term. The
            // product's terms are exact, and its 4,096 additions in `f32` cost at most half of that again.
            let bound = terms.iter().map(|it| it.abs()).sum::<f64>() / 1024.0;
            assert!((found - terms.iter().sum::<f64>()).abs() <= bound, "{line} is wrong");
        }
    }
    eprintln!("done");
}

/// The terms that each of the first `columns` results in a row of the product is the sum of.
fn product(inputs: &[f64], weights: &[f64], columns: usize) -> Vec<Vec<f64>> {
    let terms = |weights: &[f64]| inputs.iter().zip(weights).map(|(a, b)| a * b).collect();
    weights.chunks(inputs.len()).take(columns).map(terms).collect()
}

/// The terms that each result of attention for one query is the sum of.
fn attention(query: &[f64], cache: &[f64]) -> Vec<Vec<f64>> {
    let power = |terms: Vec<f64>| (terms.iter().sum::<f64>() / (HEAD as f64).sqrt()).exp();
    let powers: Vec<_> = product(query, cache, CONTEXT).into_iter().map(power).collect();
    let (all, values) = (powers.iter().sum::<f64>(), cache[CONTEXT * HEAD..].chunks(HEAD));
    let terms =
        |at| powers.iter().zip(values.clone()).map(|(it, value)| it / all * value[at]).collect();
    (0..HEAD).map(|at: usize| terms(at)).collect()
}
