//! Our cuFFT beside rocFFT, and cuSPARSE, cuRAND and cuSOLVER beside their goals, in estimated cycles.
//!
//! Only a sample of each launch's workgroups runs, so the results are not checked here: `tests/math` does that.

use carmine_tests::{Program, libraries};
use rayon::prelude::*;

use crate::estimated::{self, CARDS};

/// The kind, the precision, the batch and the lengths. Each is out of place, and has about 2^24 elements.
const TRANSFORMS: [&str; 18] = [
    "c2c f32 262144 64",
    "c2c f32 65536 256",
    "c2c f32 16384 1024",
    "c2c f32 4096 4096",
    "c2c f32 2048 8192",
    "c2c f32 16384 1000",
    "c2c f32 8192 2187",
    "c2c f32 16384 1009",
    "c2c f32 256 65536",
    "c2c f32 16 1048576",
    "c2c f32 16 1024 1024",
    "c2c f32 1 256 256 256",
    "r2c f32 4096 4096",
    "c2r f32 4096 4096",
    "r2c f32 16 96 100 108",
    "c2r f32 16 96 100 108",
    "c2c f64 16384 1024",
    "c2c f64 8 128 128 128",
];

const ROWS: f64 = (1 << 21) as f64;
const NUMBERS: f64 = (1 << 26) as f64;

/// The cases that memory bounds, each with the bytes that it must read and write. A sparse matrix has 16 entries
/// for each row on average, and each byte of it and of the vectors counts once.
const STREAMS: [(&str, f64); 8] = [
    ("spmv f32 even", ROWS * (16.0 * 8.0 + 12.0)),
    ("spmv f32 skewed", ROWS * (16.0 * 8.0 + 12.0)),
    ("spmv f64 even", ROWS * (16.0 * 12.0 + 20.0)),
    ("spmv f64 skewed", ROWS * (16.0 * 12.0 + 20.0)),
    ("uniform f32 XORWOW", NUMBERS * 4.0),
    ("uniform f64 XORWOW", NUMBERS * 8.0),
    ("uniform f32 Philox", NUMBERS * 4.0),
    ("uniform f32 MRG32k3a", NUMBERS * 4.0),
];

/// Each factorisation of order 4096, with its multiply-adds in units of the order cubed.
const FACTORISATIONS: [(&str, f64); 2] = [("getrf", 1.0 / 3.0), ("potrf", 1.0 / 6.0)];

fn build() -> Program {
    Program::build(libraries::compiler("benches/speed/math.cpp").arg("-O1"))
}

pub fn report_transforms() {
    let (program, cases) = (build(), TRANSFORMS.map(String::from));
    for card in CARDS {
        let cache = tempfile::tempdir().unwrap();
        let run = |library: &&str| {
            estimated::run(&program, (card.gpu, 16), library, &cases, cache.path())
        };
        let both: Vec<_> = ["cufft", "rocfft"].par_iter().map(run).collect();
        println!("\n{:24} {:>9} {:>9} {:>6}  Our bound", card.gpu, "Carmine", "rocFFT", "Ratio");
        let ratios =
            cases.iter().zip(both[0].iter().zip(&both[1])).map(|(case, (ours, theirs))| {
                let ratio = ours.microseconds / theirs.microseconds;
                println!(
                    "{case:24} {:9.1} {:9.1} {ratio:6.2}  {}",
                    ours.microseconds, theirs.microseconds, ours.bound
                );
                ratio
            });
        estimated::summarise(&Vec::from_iter(ratios));
    }
}

pub fn report_others() {
    let (program, cache) = (build(), tempfile::tempdir().unwrap());
    let run = |gpu, sample, cases: &[String]| {
        estimated::run(&program, (gpu, sample), "others", cases, cache.path())
    };
    // The sample is large enough for all of the kernel that finds each tile's rows.
    let all: Vec<_> =
        CARDS.par_iter().map(|card| run(card.gpu, 96, &STREAMS.map(|it| it.0.into()))).collect();
    for (card, outcomes) in CARDS.iter().zip(all) {
        println!("\n{}, share of the memory's bandwidth", card.gpu);
        for ((case, bytes), outcome) in STREAMS.iter().zip(outcomes) {
            let share = bytes / outcome.microseconds / 1e3 / card.gigabytes_per_second;
            println!("{case:22} {:4.0}%  {}", 100.0 * share, outcome.bound);
        }
    }
    let outcomes = run(CARDS[1].gpu, 1, &FACTORISATIONS.map(|it| it.0.into()));
    for ((name, cubes), outcome) in FACTORISATIONS.iter().zip(outcomes) {
        let share = multiply_adds_in_products(&outcome.log) / (cubes * 4096f64.powi(3));
        println!("\n{name} does {:.1}% of its arithmetic in products", 100.0 * share);
    }
}

/// Adds up the sizes of the matrix products that the libraries have logged. One for a triangle counts half.
fn multiply_adds_in_products(log: &str) -> f64 {
    let products = log.lines().filter_map(|line| Some(line.split_once("a product of ")?.1));
    let multiply_adds = |product: &str| {
        let sizes = product.split([' ', ',']).filter_map(|it| it.parse::<f64>().ok());
        sizes.product::<f64>() / if product.contains("triangle") { 2.0 } else { 1.0 }
    };
    products.map(multiply_adds).sum()
}
